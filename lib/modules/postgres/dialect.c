/* PostgreSQL's SQL, and what its columns do to values. */
#include "postgres.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAME = 63, MICROSECOND_DIGITS = 6, CENT_DIGITS = 2 };

static bool is(const char *declared, const char *name)
{
    size_t size = strlen(name);

    return strncmp(declared, name, size) == 0 && (declared[size] == '\0' || declared[size] == '(');
}

static bool starts_with(const char *declared, const char *start)
{
    return strncmp(declared, start, strlen(start)) == 0;
}

/* Also of the elements of an array. */
static int decimals_kept(const char *declared)
{
    const char *open = strchr(declared, '('), *comma = strchr(declared, ',');

    if (starts_with(declared, "numeric(") && comma != NULL)
        return (int)strtol(comma + 1, NULL, 10);
    if (is(declared, "interval") || starts_with(declared, "interval ") ||
        (starts_with(declared, "time") && strstr(declared, " time zone") != NULL))
        return open == NULL ? MICROSECOND_DIGITS : (int)strtol(open + 1, NULL, 10);
    return is(declared, "money") ? CENT_DIGITS : WEIR_DB_ANY_SCALE;
}

/* Binary COPY checks no types, so a column gets one here only if it is exactly that. */
void postgres_classify(const char *declared, weir_db_column *column)
{
    static const struct {
        const char *name;
        weir_type type;
        uint32_t length;
    } plain[] = {{"text", WEIR_TEXT, 0},        {"smallint", WEIR_INTEGER, 2},
                 {"integer", WEIR_INTEGER, 4},  {"bigint", WEIR_INTEGER, 8},
                 {"real", WEIR_FLOAT, 4},       {"double precision", WEIR_FLOAT, 8},
                 {"boolean", WEIR_BOOLEAN, 0},  {"date", WEIR_DATE, 0},
                 {"bytea", WEIR_BYTES, 0},      {"json", WEIR_JSON, 0},
                 {"name", WEIR_TEXT, MAX_NAME}, {"bpchar", WEIR_TEXT, 0}};
    const char *open = strchr(declared, '(');
    int first = open == NULL ? -1 : (int)strtol(open + 1, NULL, 10);

    column->scale = decimals_kept(declared);
    if (strchr(declared, '[') != NULL)
        return;
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++) {
        if (strcmp(declared, plain[i].name) == 0)
            *column = (weir_db_column){plain[i].type, 0, plain[i].length, WEIR_DB_ANY_SCALE};
    }
    if (is(declared, "character varying") || is(declared, "character")) {
        *column =
            (weir_db_column){WEIR_TEXT, 0, first < 0 ? 0 : (uint32_t)first, WEIR_DB_ANY_SCALE};
    } else if (is(declared, "numeric")) {
        column->type = WEIR_DECIMAL;
    } else if (starts_with(declared, "timestamp") && strstr(declared, " time zone")) {
        column->type = WEIR_TIMESTAMP;
        column->traits = strstr(declared, " with ") ? WEIR_DB_ZONED : 0U;
    }
}

#define TABLE "to_regclass(concat(quote_ident(nullif($1, '')) || '.', quote_ident($2)))"

const weir_db_dialect postgres_dialect = {
    .flags = WEIR_DB_NUMBERED | WEIR_DB_LOWERS_NAMES | WEIR_DB_NO_NUL | WEIR_DB_NAN |
             WEIR_DB_DOLLAR_QUOTES,
    .quote = '"',
    .max_name = MAX_NAME,
    .max_columns = 1600,
    .rows_per_insert = 1,
    .types = {[WEIR_TEXT] = "text",
              [WEIR_INTEGER] = "bigint",
              [WEIR_DECIMAL] = "numeric",
              [WEIR_FLOAT] = "double precision",
              [WEIR_BOOLEAN] = "boolean",
              [WEIR_DATE] = "date",
              [WEIR_TIMESTAMP] = "timestamp",
              [WEIR_JSON] = "json",
              [WEIR_BYTES] = "bytea"},
    .zoned_type = "timestamptz",
    .max_digits = 131072,
    .max_scale = 16383,
    .table_options = "",
    .begin = "BEGIN",
    .insert = "INSERT",
    .update = "UPDATE",
    .read_latest = "",
    /* A plan that was made while the table was small would scan it for every row. */
    .use_indexes = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off",
    .differs = "%n IS DISTINCT FROM %?",
    /* Not every type has equality. The CASE gives the parameter the column's type. */
    .differs_untyped = "%n::text IS DISTINCT FROM (CASE WHEN false THEN %n ELSE %? END)::text",
    /* A domain is followed down to the type that it stands on. */
    .columns_query = "WITH RECURSIVE c (number, name, type, modifier) AS ("
                     " SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute"
                     "  WHERE attrelid = " TABLE " AND attnum > 0 AND NOT attisdropped"
                     " UNION ALL SELECT number, name, typbasetype, typtypmod"
                     "  FROM c JOIN pg_type t ON t.oid = type WHERE typtype = 'd')"
                     " SELECT name, format_type(type, modifier)"
                     " FROM c JOIN pg_type t ON t.oid = type WHERE typtype <> 'd' ORDER BY number",
    .uniques_query = "SELECT indexrelid, attname FROM pg_index"
                     " CROSS JOIN unnest(indkey[0:indnkeyatts - 1]) k"
                     " LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = k"
                     " WHERE indrelid = " TABLE " AND indisunique AND indisvalid AND indimmediate"
                     " AND indpred IS NULL ORDER BY 1",
    .cascades_query = "SELECT conrelid::regclass FROM pg_constraint WHERE confrelid = " TABLE
                      " AND conrelid <> confrelid AND confdeltype IN ('c', 'n', 'd')",
    .inert_query = "SELECT 1 FROM pg_class c WHERE c.oid = " TABLE " AND relkind = 'r'"
                   " AND NOT (relhastriggers OR relhasrules OR relrowsecurity) AND NOT EXISTS ("
                   "SELECT 1 FROM pg_depend part JOIN pg_depend used USING (classid, objid)"
                   " WHERE part.refobjid = c.oid AND used.refclassid = 'pg_proc'::regclass)",
    .home_query = "SELECT current_schema()",
    .schema_query = "SELECT 1 FROM pg_namespace WHERE nspname = $1",
    .stages_query =
        "SELECT n.nspname, relname FROM pg_class JOIN pg_namespace n"
        " ON n.oid = relnamespace WHERE relname LIKE 'weir\\_stage\\_%' AND relkind = 'r'",
};
