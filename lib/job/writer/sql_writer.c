/* <weir/sql.h>: a job that runs on a thread of its own, from an inbox into the sql target. Its
 * outcome is read only after the inbox was found closed, or the thread joined. */
#include "inbox.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/job.h>

struct weir_sql {
    weir__inbox inbox;
    weir_job *job;
    weir_execution *execution;
    pthread_t thread;
    bool has_thread;
    weir_error outcome;
};

/* The target's options, as a map. */
typedef struct describing {
    weir_pool pool;
    weir_node options;
    bool failed;
} describing;

static void add(describing *work, weir_node *parent, weir_node item)
{
    work->failed |= weir_node_append(&work->pool, parent, item) == NULL;
}

/* A password may hold a ${, which a job would take for a parameter. */
static void add_literal(describing *work, const char *key, const char *text)
{
    if (text == NULL)
        return;
    char *escaped = weir_pool_alloc(&work->pool, 2 * strlen(text) + 1, 1);
    work->failed |= escaped == NULL;
    for (char *at = escaped; at != NULL && *text != '\0'; *at++ = *text++)
        if (strncmp(text, "${", 2) == 0)
            *at++ = '$';
    add(work, &work->options, (weir_node){.key = key, .text = escaped, .quoted = true});
}

static void add_count(describing *work, const char *key, uint64_t count)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRIu64, count);
    add_literal(work, key, count > 0 ? text : NULL);
}

static void add_statements(describing *work, const char *key, const char *const *texts)
{
    weir_node list = {WEIR_NODE_LIST, .key = key};

    for (; texts != NULL && *texts != NULL; texts++)
        add(work, &list, (weir_node){.text = *texts});
    if (list.count > 0)
        add(work, &work->options, list);
}

enum { USUAL_STEP = 1000 };

/* A failure of the job's own calls is told by its execution. False if memory ran out. */
static bool describe(weir_job *job, const weir_sql_config *config)
{
    describing work = {.options = {WEIR_NODE_MAP, .key = "sql"}};
    weir_node params = {WEIR_NODE_MAP, .key = "params"};

    for (const char *const *pair = config->params; pair && pair[0] && pair[1]; pair += 2) {
        add(&work, &params, (weir_node){.key = pair[0], .text = ""});
        weir_job_set(job, pair[0], pair[1]);
    }
    add_literal(&work, "dsn", config->dsn);
    add_literal(&work, "user", config->user);
    add_literal(&work, "pass", config->pass);
    add_count(&work, "debug", config->debug);
    add_count(&work, "commit_every", config->commit_every > 0 ? config->commit_every : USUAL_STEP);
    add_count(&work, "max_retries", config->max_retries);
    add_statements(&work, "initialize", config->initialize);
    add_statements(&work, "queries", config->queries);

    const weir_node keys[] = {params,
                              {.key = "source", .text = "caller"},
                              {WEIR_NODE_MAP, "target", .items = &work.options, .count = 1}};
    if (!work.failed)
        weir_job_add_document(
            job, &(weir_node){WEIR_NODE_MAP, .items = keys, .count = sizeof keys / sizeof *keys});
    weir_pool_free(&work.pool);
    return !work.failed;
}

/* NULL if memory ran out. */
static weir_sql *make(const weir_sql_config *given, size_t given_size)
{
    weir_sql_config config = {0};
    weir_sql *sql = calloc(1, sizeof *sql);

    if (sql == NULL)
        return NULL;
    memcpy(&config, given, given_size < sizeof config ? given_size : sizeof config);
    weir__inbox_init(&sql->inbox);
    sql->job = weir_job_create();
    weir_job_define_module(sql->job, &weir__inbox_module, &sql->inbox);
    if (describe(sql->job, &config))
        sql->execution = weir_execution_create(sql->job, &(weir_job_options){.threads = 1});
    if (sql->execution != NULL)
        return sql;
    weir_sql_destroy(sql);
    return NULL;
}

weir_status weir_sql_check_sized(const weir_sql_config *config, size_t config_size,
                                 weir_error *error)
{
    weir_sql *sql = make(config, config_size);
    weir_status status =
        sql != NULL ? weir_execution_check(sql->execution, error) : weir_error_no_memory(error);

    weir_sql_destroy(sql);
    return status;
}

static void *run(void *arg)
{
    weir_sql *sql = arg;

    sql->outcome.status = weir_execution_run(sql->execution, &sql->outcome);
    weir__inbox_close(&sql->inbox);
    return NULL;
}

static weir_status outcome_of(const weir_sql *sql, weir_error *error)
{
    return sql->outcome.status == WEIR_OK
               ? WEIR_OK
               : weir_error_set(error, sql->outcome.status, "%s", sql->outcome.message);
}

static weir_status start(weir_sql *sql, weir_error *error)
{
    int cause = pthread_create(&sql->thread, NULL, run, sql);

    if (cause != 0)
        return weir_error_set(error, WEIR_FAILED, "cannot start a thread: %s", strerror(cause));
    sql->has_thread = true;
    return weir__inbox_await_reader(&sql->inbox) ? WEIR_OK : outcome_of(sql, error);
}

weir_status weir_sql_create_sized(const weir_sql_config *config, size_t config_size, weir_sql **sql,
                                  weir_error *error)
{
    *sql = make(config, config_size);
    weir_status status = *sql != NULL ? start(*sql, error) : weir_error_no_memory(error);

    if (status != WEIR_OK) {
        weir_sql_destroy(*sql);
        *sql = NULL;
    }
    return status;
}

weir_status weir_sql_add(weir_sql *sql, const weir_sql_field *fields, size_t count,
                         weir_error *error)
{
    if (!sql->has_thread)
        return weir_error_set(error, WEIR_INVALID, "the writer is finished");

    weir_status status = weir__inbox_send(&sql->inbox, fields, count, error);
    return status == WEIR_CANCELLED ? outcome_of(sql, error) : status;
}

static void join(weir_sql *sql)
{
    if (sql->has_thread)
        pthread_join(sql->thread, NULL);
    sql->has_thread = false;
}

weir_status weir_sql_finish(weir_sql *sql, uint64_t *rows, weir_error *error)
{
    weir__inbox_complete(&sql->inbox);
    join(sql);
    if (rows != NULL)
        *rows = sql->outcome.status == WEIR_OK
                    ? weir_execution_progress(sql->execution).counts.written
                    : 0;
    return outcome_of(sql, error);
}

void weir_sql_destroy(weir_sql *sql)
{
    if (sql == NULL)
        return;
    if (sql->has_thread)
        weir_execution_cancel(sql->execution);
    join(sql);
    weir_execution_destroy(sql->execution);
    weir_job_destroy(sql->job);
    weir__inbox_free(&sql->inbox);
    free(sql);
}
