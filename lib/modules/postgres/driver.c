/* Running statements on PostgreSQL. Those that are queued travel in pipeline mode. */
#include "copier.h"
#include "postgres.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/component.h>

enum {
    PIPELINE_WINDOW = 4096, /* statements whose results may be unread */
    FIRST_FLUSH = 16,       /* statements after which an idle server is set to work */
};

typedef struct prepared {
    char name[sizeof "weir4294967295"];
    PGresult *description;
} prepared;

static weir_db_result run(postgres *self, const char *sql, PGresult **last)
{
    return PQsendQuery(self->connection, sql) ? postgres_finish(self, last) : postgres_fail(self);
}

static weir_db_result execute(weir_db_link *link, const char *sql)
{
    PGresult *answer = NULL;
    weir_db_result result = run((postgres *)link, sql, &answer);

    if (result == WEIR_DB_OK && strcmp(sql, "COMMIT") == 0 && strcmp(PQcmdStatus(answer), sql) != 0)
        result =
            weir_db_fail(link, WEIR_DB_FAILED, "the transaction had failed, and was rolled back");
    PQclear(answer);
    return result;
}

static weir_db_result check_deferred(weir_db_link *link)
{
    return execute(link, "SET CONSTRAINTS ALL IMMEDIATE");
}

static weir_db_result prepare(weir_db_link *link, weir_db_statement *statement)
{
    postgres *self = (postgres *)link;
    prepared *handle = statement->handle = calloc(1, sizeof *handle);

    if (handle == NULL)
        return weir_db_no_memory(link);
    if (!statement->once)
        snprintf(handle->name, sizeof handle->name, "weir%u", self->statements_named++);
    if (!PQsendPrepare(self->connection, handle->name, statement->sql, 0, NULL))
        return postgres_fail(self);
    weir_db_result result = postgres_finish(self, NULL);
    if (result != WEIR_DB_OK)
        return result;

    if (!PQsendDescribePrepared(self->connection, handle->name))
        return postgres_fail(self);
    result = postgres_finish(self, &handle->description);
    if (result != WEIR_DB_OK)
        return result;
    if ((size_t)PQnparams(handle->description) != statement->parameter_count)
        return weir_db_fail(link, WEIR_DB_FAILED, "a parameter has no value; use a marker");
    statement->column_count = (size_t)PQnfields(handle->description);
    return WEIR_DB_OK;
}

static void release(weir_db_link *link, weir_db_statement *statement)
{
    prepared *handle = statement->handle;

    (void)link;
    PQclear(handle->description);
    free(handle);
}

static const char *column_name(const weir_db_statement *statement, size_t column)
{
    return PQfname(((const prepared *)statement->handle)->description, (int)column);
}

static weir_db_result declare(weir_db_link *link, const weir_db_statement *statement,
                              weir_pool *pool, weir_db_output *outputs)
{
    return postgres_declare((postgres *)link, statement->sql,
                            ((const prepared *)statement->handle)->description, pool, outputs);
}

static weir_db_result send_statement(postgres *self, const weir_db_statement *statement,
                                     const weir_value *parameters)
{
    size_t count = statement->parameter_count;
    const char **texts =
        (const char **)weir_buffer_reserve(&self->pointers, (count + 1) * sizeof *texts);

    self->bytes.size = 0;
    for (size_t i = 0; i < count; i++) {
        const weir_value *value = &parameters[i];
        /* libpq would cut the text there, and say nothing. */
        if (value->type == WEIR_TEXT && value->size > 0 && memchr(value->text, '\0', value->size))
            return weir_db_fail(&self->link, WEIR_DB_REFUSED,
                                "a value holds a NUL character, which this database cannot store");
        postgres_print(value, &self->bytes);
        weir_buffer_append(&self->bytes, "", 1);
    }
    if (texts == NULL || self->bytes.failed)
        return weir_db_no_memory(&self->link);

    const char *text = self->bytes.data;
    for (size_t i = 0; i < count; text += strlen(text) + 1, i++)
        texts[i] = parameters[i].type == WEIR_NULL ? NULL : text;
    return PQsendQueryPrepared(self->connection, ((const prepared *)statement->handle)->name,
                               (int)count, texts, NULL, NULL, 0)
               ? WEIR_DB_OK
               : postgres_fail(self);
}

static weir_db_result start(weir_db_link *link, weir_db_statement *statement,
                            const weir_value *parameters)
{
    postgres *self = (postgres *)link;
    weir_db_result result = send_statement(self, statement, parameters);

    if (result == WEIR_DB_OK && !PQsetSingleRowMode(self->connection))
        result = postgres_fail(self);
    return result;
}

static weir_db_result start_with_arrays(weir_db_link *link, weir_db_statement *statement,
                                        const weir_db_array *arrays)
{
    postgres *self = (postgres *)link;
    const prepared *handle = statement->handle;
    weir_db_result result = postgres_send_arrays(self, handle->name, handle->description, arrays);

    if (result == WEIR_DB_OK && !PQsetSingleRowMode(self->connection))
        result = postgres_fail(self);
    return result;
}

static weir_db_result fetch(weir_db_link *link, weir_db_statement *statement, weir_value *row,
                            bool *end)
{
    postgres *self = (postgres *)link;

    (void)statement;
    PQclear(self->row);
    weir_db_result result = postgres_next(self, &self->row);
    *end = result != WEIR_DB_OK || PQresultStatus(self->row) != PGRES_SINGLE_TUPLE;
    if (!*end)
        return postgres_read_row(self->row, row, &self->bytes) ? WEIR_DB_OK
                                                               : weir_db_no_memory(link);
    if (result != WEIR_DB_OK)
        return result;

    result = postgres_judge(self, self->row);
    weir_db_result rest = result == WEIR_DB_LOST ? result : postgres_finish(self, NULL);
    return rest == WEIR_DB_OK ? result : rest;
}

/* After an error the server skips the statements up to the sync, whose results are then ignored. */
static weir_db_result end_pipeline(postgres *self)
{
    weir_db_result result = WEIR_DB_OK;

    if (PQpipelineStatus(self->connection) == PQ_PIPELINE_OFF)
        return WEIR_DB_OK;
    self->in_pipeline = 0;
    if (!PQpipelineSync(self->connection))
        return postgres_fail(self);

    for (bool synced = false; !synced;) {
        PGresult *answer;
        weir_db_result waited = postgres_next(self, &answer);

        if (waited != WEIR_DB_OK)
            return waited;
        if (answer != NULL && result == WEIR_DB_OK)
            result = postgres_judge(self, answer);
        synced = PQresultStatus(answer) == PGRES_PIPELINE_SYNC;
        PQclear(answer);
        if (result == WEIR_DB_LOST || result == WEIR_DB_FAILED)
            return result;
        if (PQstatus(self->connection) == CONNECTION_BAD)
            return postgres_fail(self);
    }
    return PQexitPipelineMode(self->connection) ? result : postgres_fail(self);
}

static weir_db_result queue_one(postgres *self, const weir_db_statement *statement,
                                const weir_value *parameters)
{
    if (self->in_pipeline == 0 && !PQenterPipelineMode(self->connection))
        return postgres_fail(self);

    weir_db_result result = send_statement(self, statement, parameters);
    if (result == WEIR_DB_REFUSED) {
        weir_db_result earlier = end_pipeline(self);
        return earlier == WEIR_DB_OK ? result : earlier;
    }
    if (result != WEIR_DB_OK)
        return result;
    if (++self->in_pipeline == PIPELINE_WINDOW)
        return end_pipeline(self);
    /* Sending at 16, 32, 64 and so on keeps the server busy for few system calls. */
    bool is_due =
        self->in_pipeline >= FIRST_FLUSH && (self->in_pipeline & (self->in_pipeline - 1)) == 0;
    return is_due && PQflush(self->connection) < 0 ? postgres_fail(self) : WEIR_DB_OK;
}

static weir_db_result queue(weir_db_link *link, weir_db_statement *statement,
                            const weir_value *parameters, size_t count)
{
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < count && result == WEIR_DB_OK; i++)
        result =
            queue_one((postgres *)link, statement, parameters + i * statement->parameter_count);
    return result;
}

static weir_db_result drain(weir_db_link *link)
{
    postgres *self = (postgres *)link;

    return self->copying == POSTGRES_NO_COPY ? end_pipeline(self) : postgres_end_copy(self);
}

static weir_db_result call_lock(weir_db_link *link, const char *function, uint64_t key, bool *done)
{
    char sql[WEIR_VALUE_ROOM * 2];
    PGresult *answer = NULL;

    snprintf(sql, sizeof sql, "SELECT pg_catalog.%s('%" PRId64 "'::bigint)", function,
             (int64_t)key);
    weir_db_result result = run((postgres *)link, sql, &answer);
    *done = result == WEIR_DB_OK && PQntuples(answer) == 1 && *PQgetvalue(answer, 0, 0) == 't';
    PQclear(answer);
    return result;
}

static weir_db_result claim(weir_db_link *link, uint64_t key, bool *taken)
{
    return call_lock(link, "pg_try_advisory_lock", key, taken);
}

static weir_db_result unclaim(weir_db_link *link, uint64_t key)
{
    return call_lock(link, "pg_advisory_unlock", key, &(bool){false});
}

WEIR_API const weir_db_driver weir_db_driver_entry = {
    .version = WEIR_DB_VERSION,
    .name = "postgres",
    .link_size = sizeof(postgres),
    .dialect = &postgres_dialect,
    .check_address = postgres_check_address,
    .connect = postgres_connect,
    .disconnect = postgres_disconnect,
    .execute = execute,
    .check_deferred = check_deferred,
    .prepare = prepare,
    .release = release,
    .column_name = column_name,
    .start = start,
    .start_with_arrays = start_with_arrays,
    .fetch = fetch,
    .queue = queue,
    .copy = postgres_copy,
    .drain = drain,
    .claim = claim,
    .unclaim = unclaim,
    .classify = postgres_classify,
    .declare = declare,
    .name_type = postgres_name_type,
    .copier = &postgres_copier,
};

/* The source and the target are built in, and load this driver. */
WEIR_MODULE(.targets = NULL);
