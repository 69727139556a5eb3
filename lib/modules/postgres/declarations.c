/* The types of a query's columns, and those of a new table. */
#include "postgres.h"

#include <stdlib.h>
#include <string.h>

enum { MICROSECOND_DIGITS = 6, LONGEST_VARCHAR = 10485760, LARGEST_PRECISION = 1000 };
enum { UNSIGNED_DIGITS = 20 };

/* A type that no column can have, such as `record`, gets no name. A child table may have dropped
 * its parent's NOT NULL, and a foreign table does not enforce it. */
static const char outputs_query[] =
    "SELECT CASE WHEN typtype <> 'p' THEN pg_catalog.format_type(type, modifier) END,"
    " attnotnull AND (relkind = 'p' OR relkind = 'r' AND NOT relhassubclass)"
    " FROM (VALUES %s) o (place, type, modifier, source, number)"
    " LEFT JOIN pg_catalog.pg_type t ON t.oid = type"
    " LEFT JOIN pg_catalog.pg_class c ON c.oid = source"
    " LEFT JOIN pg_catalog.pg_attribute ON attrelid = source AND attnum = number ORDER BY place";

/* A scale may be negative, or larger than the precision. */
static void read_digits(const char *open, weir_declaration *declared)
{
    char *comma;
    int precision = (int)strtol(open + 1, &comma, 10), scale = (int)strtol(comma + 1, NULL, 10);

    declared->scale = scale < 0 ? 0 : scale;
    declared->precision = scale < 0 ? precision - scale : scale > precision ? scale : precision;
}

static weir_declaration declaration_of(Oid oid, const char *name)
{
    weir_declaration declared = postgres_type_of(oid);
    const char *open = strchr(name, '(');

    declared.name = name;
    declared.system = postgres_dialect.storage.system;
    if (declared.kind == WEIR_KIND_OTHER)
        return declared;
    if (declared.type == WEIR_TIMESTAMP || declared.kind == WEIR_KIND_TIME ||
        declared.kind == WEIR_KIND_INTERVAL)
        declared.scale = open == NULL ? MICROSECOND_DIGITS : (int)strtol(open + 1, NULL, 10);
    else if (declared.type == WEIR_DECIMAL && open != NULL)
        read_digits(open, &declared);
    else if (open != NULL)
        declared.length = (uint32_t)strtoul(open + 1, NULL, 10);
    return declared;
}

static weir_db_result ask(postgres *self, const PGresult *description, PGresult **answer)
{
    weir_buffer rows = {0}, sql = {0};

    for (int i = 0; i < PQnfields(description); i++)
        weir_buffer_printf(&rows, "%s(%d, %u::oid, %d, %u::oid, %d)", i == 0 ? "" : ",", i,
                           PQftype(description, i), PQfmod(description, i),
                           PQftable(description, i), PQftablecol(description, i));
    /* The other styles may be read back as another interval. */
    weir_buffer_printf(&sql, "SET IntervalStyle = postgres; ");
    if (!rows.failed)
        weir_buffer_printf(&sql, outputs_query, rows.data);

    weir_db_result result = rows.failed || sql.failed ? weir_db_no_memory(&self->link)
                            : PQsendQuery(self->connection, sql.data)
                                ? postgres_finish(self, answer)
                                : postgres_fail(self);
    weir_buffer_free(&rows);
    weir_buffer_free(&sql);
    return result;
}

weir_db_result postgres_declare(postgres *self, const char *sql, const PGresult *description,
                                weir_pool *pool, weir_db_output *outputs)
{
    bool adds_nulls = weir_db_may_add_nulls(sql);
    PGresult *answer = NULL;
    weir_db_result result = ask(self, description, &answer);

    for (int i = 0; result == WEIR_DB_OK && i < PQnfields(description); i++) {
        if (PQgetisnull(answer, i, 0))
            continue;

        const char *name =
            weir_pool_text(pool, PQgetvalue(answer, i, 0), (size_t)PQgetlength(answer, i, 0));
        if (name == NULL)
            result = weir_db_no_memory(&self->link);
        else
            outputs[i] = (weir_db_output){true, !adds_nulls && *PQgetvalue(answer, i, 1) == 't',
                                          declaration_of(PQftype(description, i), name)};
    }
    PQclear(answer);
    return result;
}

static void name_integer(const weir_declaration *declared, weir_buffer *sql)
{
    unsigned bits = (declared->bits == 0 ? 64 : declared->bits) + declared->is_unsigned;

    if (bits > 64)
        weir_buffer_printf(sql, "numeric(%d,0)", UNSIGNED_DIGITS);
    else
        weir_buffer_printf(sql, bits <= 16 ? "smallint" : bits <= 32 ? "integer" : "bigint");
}

static void name_time(const char *name, const weir_db_new_column *column, weir_buffer *sql)
{
    weir_buffer_printf(sql, column->declared.zoned ? "%stz" : "%s", name);
    if (!column->surveyed && column->declared.scale < MICROSECOND_DIGITS)
        weir_buffer_printf(sql, "(%d)", column->declared.scale);
}

static void name_text(const weir_db_new_column *column, weir_buffer *sql)
{
    const weir_declaration *declared = &column->declared;

    if (declared->kind == WEIR_KIND_UUID)
        weir_buffer_printf(sql, "uuid");
    else if (declared->kind == WEIR_KIND_TIME && declared->scale <= MICROSECOND_DIGITS)
        name_time("time", column, sql);
    else if (declared->length > 0 && declared->length <= LONGEST_VARCHAR)
        weir_buffer_printf(sql, declared->kind == WEIR_KIND_FIXED ? "char(%u)" : "varchar(%u)",
                           declared->length);
    else
        weir_buffer_printf(sql, "text");
}

void postgres_name_type(weir_db_new_column *column, weir_buffer *sql)
{
    const weir_declaration *declared = &column->declared;

    if (declared->name != NULL)
        weir_buffer_printf(sql, "%s", declared->name);
    else if (declared->type == WEIR_INTEGER)
        name_integer(declared, sql);
    else if (declared->type == WEIR_DECIMAL && !column->surveyed && declared->precision > 0 &&
             declared->precision <= LARGEST_PRECISION)
        weir_buffer_printf(sql, "numeric(%d,%d)", declared->precision, declared->scale);
    else if (declared->type == WEIR_FLOAT && declared->bits == 32)
        weir_buffer_printf(sql, "real");
    else if (declared->type == WEIR_TIMESTAMP)
        name_time("timestamp", column, sql);
    else if (declared->type == WEIR_TEXT || declared->type == WEIR_NULL)
        name_text(column, sql);
    else
        weir_buffer_printf(sql, "%s", postgres_dialect.types[declared->type]);
}
