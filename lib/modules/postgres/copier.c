/* Copying whole databases: sessions, snapshots, and rows as COPY gives and takes them. */
#include "copier.h"

#include "postgres.h"

#include <string.h>

enum { BINARY_HEADER_SIZE = 19 };

/* An address that sets the search path names the schemas that are meant. With row security off, a
 * policy that would hide rows makes the query fail. */
#define SET_UP                                                                                   \
    "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET jit = off;"     \
    " SET standard_conforming_strings = on; SET IntervalStyle = postgres; SET TimeZone = 'UTC';" \
    " SET xmloption = content; SET array_nulls = on; SET row_security = off;"                    \
    " SELECT set_config(name, '0', false) FROM pg_settings"                                      \
    "  WHERE name IN ('idle_session_timeout', 'transaction_timeout');"                           \
    " SELECT set_config('weir.schemas', coalesce(array_agg(nspname), '{}')::text, false)"        \
    "  FROM pg_namespace WHERE nspname !~ '^pg_|^information_schema$' AND (nspname = ANY ("      \
    "  current_schemas(false)) OR 'client' <> (SELECT source FROM pg_settings"                   \
    "  WHERE name = 'search_path'));"

/* The path is cut to its first schema, so that the catalog's SQL leaves out just that one, and fits
 * the other side. */
static const char set_up_source[] =
    SET_UP " SELECT set_config('search_path', coalesce(quote_ident(current_schema()), ''), false);"
           " SET synchronize_seqscans = off";

static const char set_up_target[] =
    SET_UP " SELECT set_config(name, '131072', false) FROM pg_settings"
           "  WHERE name = 'maintenance_work_mem' AND source = 'default'";

static weir_db_result set_up(weir_db_link *link, bool is_source)
{
    postgres *self = (postgres *)link;

    return PQsendQuery(self->connection, is_source ? set_up_source : set_up_target)
               ? postgres_finish(self, NULL)
               : postgres_fail(self);
}

static weir_db_result adopt_type(weir_db_link *link, const weir_declaration *declared,
                                 weir_pool *pool, const char **name, bool *keeps_collation)
{
    postgres *self = (postgres *)link;
    PGresult *answer = NULL;

    (void)pool, (void)keeps_collation;
    *name = declared->name;
    if (declared->kind != WEIR_KIND_OTHER)
        return WEIR_DB_OK;

    weir_db_result result =
        PQsendQueryParams(self->connection, "SELECT WHERE to_regtype($1) IS NOT NULL", 1, NULL,
                          &declared->name, NULL, NULL, 0)
            ? postgres_finish(self, &answer)
            : postgres_fail(self);
    if (PQntuples(answer) == 0)
        *name = NULL;
    PQclear(answer);
    return result;
}

static weir_db_result start_export(weir_db_link *link, const char *select, bool binary)
{
    postgres *self = (postgres *)link;
    weir_buffer sql = {0};

    weir_buffer_printf(&sql, "COPY (%s) TO STDOUT (FORMAT %s)", select, binary ? "binary" : "text");
    weir_db_result result =
        sql.failed ? weir_db_no_memory(link) : postgres_start_copy(self, sql.data, PGRES_COPY_OUT);
    weir_buffer_free(&sql);
    return result;
}

/* The server sends a message for each row. The binary form has a header before the first, and a
 * count of -1 columns after the last, and neither can be taken for a row's count of columns. */
static bool take_row(const char *data, size_t size, bool binary, weir_buffer *rows)
{
    if (binary && size >= BINARY_HEADER_SIZE && memcmp(data, "PGCOPY", strlen("PGCOPY")) == 0) {
        data += BINARY_HEADER_SIZE;
        size -= BINARY_HEADER_SIZE;
    }
    if (size == 0 || (binary && (unsigned char)data[0] == UINT8_MAX))
        return false;
    weir_buffer_append(rows, data, size);
    return true;
}

static weir_db_result export_rows(weir_db_link *link, bool binary, size_t wanted, weir_buffer *rows,
                                  uint64_t *count, bool *end)
{
    postgres *self = (postgres *)link;
    weir_db_result result = WEIR_DB_OK;

    *end = false;
    while (result == WEIR_DB_OK && !*end && rows->size < wanted) {
        char *data = NULL;
        int size = PQgetCopyData(self->connection, &data, 1);

        if (size > 0)
            *count += take_row(data, (size_t)size, binary, rows);
        else if (size == 0)
            result = postgres_await_input(self);
        else
            result = size == -1 ? postgres_finish(self, NULL) : postgres_fail(self);
        *end = size < 0;
        PQfreemem(data);
        if (rows->failed)
            return weir_db_no_memory(link);
    }
    return result;
}

static weir_db_result import_rows(weir_db_link *link, const char *into, bool binary,
                                  const weir_buffer *rows)
{
    return postgres_copy_bytes((postgres *)link, into,
                               binary ? POSTGRES_BINARY_COPY : POSTGRES_TEXT_COPY, rows);
}

const weir_copier postgres_copier = {
    .flags = WEIR_COPY_SCHEMAS | WEIR_COPY_CHECKS_KEYS | WEIR_COPY_DEFERS,
    .max_name = POSTGRES_MAX_NAME,
    .set_up = set_up,
    .restore_zone = "RESET TimeZone",
    .queries = {[WEIR_COPY_TABLES] = postgres_copy_tables,
                [WEIR_COPY_COLUMNS] = postgres_copy_columns,
                [WEIR_COPY_INDEXES] = postgres_copy_indexes,
                [WEIR_COPY_FOREIGN_KEYS] = postgres_copy_foreign_keys,
                [WEIR_COPY_OTHERS] = postgres_copy_others,
                [WEIR_COPY_NAMES] = postgres_copy_names,
                [WEIR_COPY_OBJECTS] = postgres_copy_objects,
                [WEIR_COPY_EXTENSIONS] = postgres_copy_extensions,
                [WEIR_COPY_OFFERED_EXTENSIONS] = postgres_copy_offered_extensions},
    .begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    .name_snapshot = "SELECT pg_export_snapshot()",
    .join_snapshot = "SET TRANSACTION SNAPSHOT %s",
    .hold_table = "LOCK TABLE %s%t IN ACCESS SHARE MODE",
    .page_range = "ctid >= '(%s,0)' AND ctid < '(%s,0)'",
    .adopt_type = adopt_type,
    .now = "CURRENT_TIMESTAMP",
    .today = "CURRENT_DATE",
    .clock = "LOCALTIME",
    .moment = "CURRENT_TIMESTAMP",
    .bytes_literal = "'\\x%s'",
    .add_counter = "ALTER TABLE %t ALTER %n ADD GENERATED %s AS IDENTITY (%s)",
    .start_export = start_export,
    .export_rows = export_rows,
    .import_rows = import_rows,
};
