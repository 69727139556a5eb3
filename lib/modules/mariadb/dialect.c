/* MariaDB's SQL, and what its columns do to values. */
#include "mariadb.h"

#include <stdlib.h>
#include <string.h>

static bool is_one_of(const char *declared, const char *names)
{
    size_t size = strcspn(declared, "( ");

    for (const char *end; (end = strchr(names, ' ')) != NULL; names = end + 1) {
        if ((size_t)(end - names) == size && strncmp(declared, names, size) == 0)
            return true;
    }
    return false;
}

static bool lists_a_number(const char *declared)
{
    for (const char *at = declared; (at = strchr(at, '\'')) != NULL;) {
        size_t size = strspn(++at, "0123456789+-.");
        if (size > 0 && at[size] == '\'')
            return true;
    }
    return false;
}

void maria_classify(const char *declared, weir_db_column *column)
{
    const char *open = strchr(declared, '('), *comma = strchr(declared, ',');
    int first = open == NULL ? 0 : (int)strtol(open + 1, NULL, 10);
    int scale = comma == NULL ? WEIR_DB_ANY_SCALE : (int)strtol(comma + 1, NULL, 10);

    if (is_one_of(declared, "bigint ") && strstr(declared, "unsigned") != NULL)
        *column = (weir_db_column){WEIR_DECIMAL, 0, 0, 0};
    else if (is_one_of(declared, "tinyint smallint mediumint int bigint bit "))
        column->type = WEIR_INTEGER;
    else if (is_one_of(declared, "year "))
        *column = (weir_db_column){WEIR_INTEGER, WEIR_DB_YEARS, 0, WEIR_DB_ANY_SCALE};
    else if (is_one_of(declared, "decimal "))
        *column = (weir_db_column){WEIR_DECIMAL, 0, 0, scale};
    else if (is_one_of(declared, "float double "))
        *column = (weir_db_column){WEIR_FLOAT, 0, declared[0] == 'f' ? 4 : 8, scale};
    else if (is_one_of(declared, "char varchar "))
        *column = (weir_db_column){WEIR_TEXT, declared[0] == 'c' ? WEIR_DB_TRIMS : 0U,
                                   (uint32_t)first, WEIR_DB_ANY_SCALE};
    else if (is_one_of(declared, "tinytext text mediumtext longtext "))
        column->type = WEIR_TEXT;
    else if (is_one_of(declared, "enum set "))
        *column = (weir_db_column){WEIR_TEXT,
                                   WEIR_DB_TRIMS | (lists_a_number(declared) ? 0U : WEIR_DB_PLACES),
                                   UINT32_MAX, WEIR_DB_ANY_SCALE};
    else if (is_one_of(declared, "binary varbinary tinyblob blob mediumblob longblob "))
        *column = (weir_db_column){WEIR_BYTES, 0, (uint32_t)first, WEIR_DB_ANY_SCALE};
    else if (is_one_of(declared, "date "))
        column->type = WEIR_DATE;
    else if (is_one_of(declared, "time "))
        column->scale = first;
    else if (is_one_of(declared, "datetime timestamp "))
        *column =
            (weir_db_column){WEIR_TIMESTAMP, declared[0] == 't' ? WEIR_DB_ZONED : 0U, 0, first};
}

#define SCHEMA "COALESCE(NULLIF(?, ''), DATABASE())"
#define TABLE " table_schema = " SCHEMA " AND table_name = ?"

const weir_db_dialect maria_dialect = {
    .flags =
        WEIR_DB_DDL_COMMITS | WEIR_DB_CASELESS_COLUMNS | WEIR_DB_BACKSLASHES | WEIR_DB_RENAME_MOVES,
    .quote = '`',
    .max_columns = 1017,
    .rows_per_insert = 1,
    .types = {[WEIR_TEXT] = "LONGTEXT",
              [WEIR_INTEGER] = "BIGINT",
              [WEIR_DECIMAL] = "DECIMAL",
              [WEIR_FLOAT] = "DOUBLE",
              [WEIR_BOOLEAN] = "BOOLEAN",
              [WEIR_DATE] = "DATE",
              [WEIR_TIMESTAMP] = "DATETIME",
              [WEIR_BYTES] = "LONGBLOB"},
    .fraction_type = "DATETIME(6)",
    .max_digits = 65,
    .max_scale = 38,
    .sized_decimals = true,
    /* Other collations take a and A, trailing spaces, or any two emoji for the same. */
    .table_options = " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin",
    /* Else a few hundred text columns are refused, for a row that could be too large. */
    .before_create = "SET STATEMENT innodb_strict_mode = OFF FOR ",
    .index_prefix = "(100)",
    .begin = "START TRANSACTION",
    .insert = "INSERT",
    .read_latest = " FOR UPDATE",
    .update = "UPDATE",
    .use_utc = "SET time_zone = '+00:00'",
    .columns_query = "SELECT column_name, column_type FROM information_schema.columns WHERE" TABLE
                     " ORDER BY ordinal_position",
    .uniques_query =
        "SELECT index_name, IF(sub_part IS NULL, column_name, '')"
        " FROM information_schema.statistics WHERE" TABLE " AND NOT non_unique ORDER BY 1",
    .cascades_query = "SELECT table_name FROM information_schema.referential_constraints"
                      " WHERE unique_constraint_schema = " SCHEMA " AND referenced_table_name = ?"
                      " AND table_name <> referenced_table_name"
                      " AND delete_rule NOT IN ('NO ACTION', 'RESTRICT')",
    .forgetful_query = "SELECT engine FROM information_schema.tables"
                       " JOIN information_schema.engines USING (engine)"
                       " WHERE" TABLE " AND transactions <> 'YES' AND temporary <> 'Y'",
    .home_query = "SELECT DATABASE()",
    .schema_query = "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?",
    .stages_query = "SELECT table_schema, table_name FROM information_schema.tables"
                    " WHERE table_name LIKE 'weir_stage_%'",
};
