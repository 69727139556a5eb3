/* <weir/sql.h>: a flow on a thread of its own, whose source is the caller.
 *
 * The caller and the source meet only in the queue and its flags, under one lock, and every change
 * is broadcast on one condition. The flow's outcome is read after `ended` was seen under that lock.
 */
#include "record/flow/flow.h"
#include "record/options/node.h"
#include "sql/components.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weir/sql.h>

enum { QUEUE_SIZE = 1 << 20, STOP_CHECK_NS = 50000000, SECOND_NS = 1000000000 };

enum { MAX_COLUMNS = 32768, MAX_DEPTH = 256, MAX_SCRIPT_MEMORY = 1 << 30 }; /* as in a job */

/* Its values, then its names, then their bytes follow it in one allocation. */
typedef struct queued {
    struct queued *next;
    size_t count, size;
    weir_name *names;
    weir_value values[];
} queued;

struct weir_sql {
    weir_pool pool;
    weir_node options, params;
    weir__source_plan source;
    weir__target_plan target;
    weir__flow_plan plan;
    weir_stats *stats;
    weir__session *session;
    weir__flow *flow;
    pthread_t thread;
    bool has_thread;
    uint64_t taken; /* records that the source has read */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    queued *first, **last;
    size_t queued_size;
    bool reading, complete, ended;
    weir_error outcome;
};

static void announce(weir_sql *sql, bool *flag)
{
    pthread_mutex_lock(&sql->lock);
    *flag = true;
    pthread_cond_broadcast(&sql->changed);
    pthread_mutex_unlock(&sql->lock);
}

static weir_status open_source(weir_context *context, void *self)
{
    weir_sql *sql = weir_context_arg(context);

    (void)self;
    announce(sql, &sql->reading);
    return WEIR_OK;
}

/* It waits only briefly, as nothing tells it when the flow has failed. */
static queued *take_all(weir_sql *sql, bool *end)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + STOP_CHECK_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + STOP_CHECK_NS) % SECOND_NS;

    pthread_mutex_lock(&sql->lock);
    if (sql->first == NULL && !sql->complete)
        pthread_cond_timedwait(&sql->changed, &sql->lock, &until);
    queued *taken = sql->first;
    sql->first = NULL;
    sql->last = &sql->first;
    sql->queued_size = 0;
    *end = sql->complete;
    pthread_cond_broadcast(&sql->changed);
    pthread_mutex_unlock(&sql->lock);
    return taken;
}

static weir_status add_record(weir_sql *sql, weir_block *block, const queued *item)
{
    const weir_columns *columns = weir_block_columns(block, item->names, item->count);
    weir_record *record =
        columns == NULL ? NULL : weir_block_add(block, columns, ++sql->taken, NULL, 0);
    weir_status status = record == NULL ? WEIR_NO_MEMORY : WEIR_OK;

    for (size_t i = 0; i < item->count && status == WEIR_OK; i++) {
        record->values[i] = item->values[i];
        status = weir_record_adopt(record, &record->values[i]);
    }
    return status;
}

static weir_status read_source(weir_context *context, void *self, weir_block *block, bool *end)
{
    weir_sql *sql = weir_context_arg(context);
    weir_status status = weir_context_stopped(context) ? WEIR_CANCELLED : WEIR_OK;

    (void)self;
    block->file = "record";
    block->line = sql->taken + 1;
    for (queued *item = take_all(sql, end), *next; item != NULL; item = next) {
        next = item->next;
        if (status == WEIR_OK)
            status = add_record(sql, block, item);
        free(item);
    }
    return status;
}

static const weir_source_type caller = {
    .about = {.name = "caller"}, .open = open_source, .read = read_source};

static bool add_text(weir_sql *sql, weir_node *parent, const char *key, const char *text)
{
    weir_node node = {.kind = WEIR_NODE_TEXT, .key = key};

    if (text == NULL)
        return true;
    node.text = weir_pool_text(&sql->pool, text, strlen(text));
    return node.text != NULL && weir_node_append(&sql->pool, parent, node) != NULL;
}

static bool add_count(weir_sql *sql, const char *key, uint64_t count)
{
    const char *text = weir_pool_format(&sql->pool, "%ju", (uintmax_t)count);

    return text != NULL && (count == 0 || add_text(sql, &sql->options, key, text));
}

static bool add_list(weir_sql *sql, const char *key, const char *const *texts)
{
    weir_node list = {.kind = WEIR_NODE_LIST, .key = key};

    for (; texts != NULL && *texts != NULL; texts++) {
        if (!add_text(sql, &list, NULL, *texts))
            return false;
    }
    return list.count == 0 || weir_node_append(&sql->pool, &sql->options, list) != NULL;
}

static bool copy_config(weir_sql *sql, const weir_sql_config *config)
{
    sql->options.kind = sql->params.kind = WEIR_NODE_MAP;
    for (const char *const *pair = config->params; pair && pair[0] && pair[1]; pair += 2) {
        const char *name = weir_pool_text(&sql->pool, pair[0], strlen(pair[0]));
        if (name == NULL || !add_text(sql, &sql->params, name, pair[1]))
            return false;
    }
    return add_text(sql, &sql->options, "dsn", config->dsn) &&
           add_text(sql, &sql->options, "user", config->user) &&
           add_text(sql, &sql->options, "pass", config->pass) &&
           add_count(sql, "debug", config->debug) &&
           add_count(sql, "commit_every", config->commit_every) &&
           add_count(sql, "max_retries", config->max_retries) &&
           add_list(sql, "initialize", config->initialize) &&
           add_list(sql, "queries", config->queries);
}

/* `*made` is to be destroyed also after a failure. */
static weir_status make(const weir_sql_config *given, size_t given_size, bool checking,
                        weir_sql **made, weir_error *error)
{
    weir_sql_config config = {0};
    weir_sql *sql = *made = malloc(sizeof *sql);

    if (sql == NULL)
        return weir_error_no_memory(error);
    *sql = (weir_sql){
        .source = {.use = {.label = "caller", .arg = sql}, .type = &caller},
        .target = {.use = {.label = "sql", .options = &sql->options}, .type = &weir__sql_target},
        .plan = {.settings = {.threads = 1,
                              .checking = checking,
                              .params = &sql->params,
                              .max_columns = MAX_COLUMNS,
                              .max_depth = MAX_DEPTH,
                              .max_script_memory = MAX_SCRIPT_MEMORY},
                 .sources = &sql->source,
                 .source_count = 1,
                 .targets = &sql->target,
                 .target_count = 1},
        .stats = weir_stats_create(0),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .last = &sql->first};
    sql->session = sql->stats == NULL ? NULL : weir__session_create(sql->stats);
    memcpy(&config, given, given_size < sizeof config ? given_size : sizeof config);
    if (sql->session == NULL || !copy_config(sql, &config))
        return weir_error_no_memory(error);

    weir_status status = weir__flow_create(sql->session, &sql->plan, &sql->flow, error);
    return status == WEIR_OK
               ? weir__flow_bind(sql->flow, checking ? WEIR__INPUTS_AWAITED : WEIR__INPUTS_DUE,
                                 error)
               : status;
}

weir_status weir_sql_check_sized(const weir_sql_config *config, size_t config_size,
                                 weir_error *error)
{
    weir_sql *sql;
    weir_status status = make(config, config_size, true, &sql, error);

    weir_sql_destroy(sql);
    return status;
}

static void *run_flow(void *arg)
{
    weir_sql *sql = arg;

    sql->outcome.status = weir__flow_run(sql->flow, &sql->outcome);
    announce(sql, &sql->ended);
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
    int cause = pthread_create(&sql->thread, NULL, run_flow, sql);

    if (cause != 0)
        return weir_error_set(error, WEIR_FAILED, "cannot start a thread: %s", strerror(cause));
    sql->has_thread = true;
    pthread_mutex_lock(&sql->lock);
    while (!sql->reading && !sql->ended)
        pthread_cond_wait(&sql->changed, &sql->lock);
    weir_status status = sql->ended ? outcome_of(sql, error) : WEIR_OK;
    pthread_mutex_unlock(&sql->lock);
    return status;
}

weir_status weir_sql_create_sized(const weir_sql_config *config, size_t config_size, weir_sql **sql,
                                  weir_error *error)
{
    weir_status status = make(config, config_size, false, sql, error);

    if (status == WEIR_OK)
        status = start(*sql, error);
    if (status != WEIR_OK) {
        weir_sql_destroy(*sql);
        *sql = NULL;
    }
    return status;
}

static weir_status check_fields(const weir_sql_field *fields, size_t count, size_t *size,
                                weir_error *error)
{
    *size = sizeof(queued) + count * (sizeof(weir_value) + sizeof(weir_name));
    for (size_t i = 0; i < count; i++) {
        const weir_value *value = &fields[i].value;

        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(fields[earlier].name, fields[i].name) == 0)
                return weir_error_set(error, WEIR_INVALID, "field \"%s\" comes twice",
                                      fields[i].name);
        }
        if (value->type == WEIR_TEXT &&
            weir_text_valid_prefix(value->text, value->size) != value->size)
            return weir_error_set(error, WEIR_INVALID, "field \"%s\" is not UTF-8", fields[i].name);
        *size += strlen(fields[i].name) + (weir_value_has_bytes(value) ? value->size : 0);
    }
    return WEIR_OK;
}

static queued *copy_fields(const weir_sql_field *fields, size_t count, size_t size)
{
    queued *item = malloc(size);

    if (item == NULL)
        return NULL;
    *item = (queued){.count = count, .size = size, .names = (weir_name *)(item->values + count)};
    char *bytes = (char *)(item->names + count);
    for (size_t i = 0; i < count; i++) {
        item->names[i] = (weir_name){bytes, strlen(fields[i].name)};
        bytes = mempcpy(bytes, fields[i].name, item->names[i].size);
        item->values[i] = fields[i].value;
        if (weir_value_has_bytes(&fields[i].value) && fields[i].value.size > 0) {
            item->values[i].text = bytes;
            bytes = mempcpy(bytes, fields[i].value.text, fields[i].value.size);
        }
    }
    return item;
}

weir_status weir_sql_add(weir_sql *sql, const weir_sql_field *fields, size_t count,
                         weir_error *error)
{
    size_t size = 0;
    weir_status status = sql->complete
                             ? weir_error_set(error, WEIR_INVALID, "the writer is finished")
                             : check_fields(fields, count, &size, error);

    if (status != WEIR_OK)
        return status;
    queued *item = copy_fields(fields, count, size);
    if (item == NULL)
        return weir_error_no_memory(error);

    pthread_mutex_lock(&sql->lock);
    while (sql->queued_size > QUEUE_SIZE && !sql->ended)
        pthread_cond_wait(&sql->changed, &sql->lock);
    if (sql->ended) {
        status = outcome_of(sql, error);
        free(item);
    } else {
        *sql->last = item;
        sql->last = &item->next;
        sql->queued_size += size;
        pthread_cond_broadcast(&sql->changed);
    }
    pthread_mutex_unlock(&sql->lock);
    return status;
}

static void join(weir_sql *sql)
{
    if (sql->has_thread)
        pthread_join(sql->thread, NULL);
    sql->has_thread = false;
}

weir_status weir_sql_finish(weir_sql *sql, uint64_t *rows, weir_error *error)
{
    announce(sql, &sql->complete);
    join(sql);
    if (rows != NULL)
        *rows = sql->outcome.status == WEIR_OK ? weir__flow_progress(sql->flow).counts.written : 0;
    return outcome_of(sql, error);
}

void weir_sql_destroy(weir_sql *sql)
{
    if (sql == NULL)
        return;
    if (sql->has_thread)
        weir__session_cancel(sql->session);
    join(sql);
    for (queued *item = sql->first, *next; item != NULL; item = next) {
        next = item->next;
        free(item);
    }
    if (sql->flow != NULL)
        weir__flow_destroy(sql->flow);
    if (sql->session != NULL)
        weir__session_destroy(sql->session);
    if (sql->stats != NULL)
        weir_stats_destroy(sql->stats);
    pthread_cond_destroy(&sql->changed);
    pthread_mutex_destroy(&sql->lock);
    weir_pool_free(&sql->pool);
    free(sql);
}
