/* The sql target: statements of the job's own, for each record. */
#include "target.h"

#include "sql/common/components.h"
#include "sql/common/options.h"

#include <string.h>

static const weir__committer_work work = {.on_reconnect = weir__sql_on_reconnect,
                                          .initialize_ahead = weir__sql_initialize_ahead,
                                          .initialize = weir__sql_initialize,
                                          .apply = weir__sql_apply,
                                          .spoil = weir__sql_spoil};

/* Whether it makes a temporary table, or sets a variable such as @total or app.tenant. */
static bool names_a_thing(const weir__sql_item *item)
{
    const char *text = item->node->text;

    return item->template.verb == WEIR__MAKES_TEMP ||
           (item->template.verb == WEIR__SETS && strcspn(text, "@.") < strcspn(text, "='"));
}

static weir_status configure(weir_context *context, void *arg)
{
    weir__sql_job *self = arg;

    self->committer.work = &work;
    self->committer.target = self;
    if (self->query_texts.count == 0)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "queries needs at least one statement");
    weir_status status = weir__address_read(context, &self->address, NULL, self->address_text);
    if (status == WEIR_OK)
        status = weir__sql_compile(context, self);
    for (size_t i = 0; i < self->initialize.count && status == WEIR_OK; i++)
        self->committer.names_things |= names_a_thing(&self->initialize.items[i]);
    if (status == WEIR_OK)
        weir__sql_declare(context, self);
    return status == WEIR_OK ? weir__sql_check_ranks(context, self) : status;
}

static void destroy(void *arg)
{
    weir__sql_job *self = arg;

    weir__sql_list_free(&self->initialize);
    weir__sql_list_free(&self->queries);
    weir__statement_free(&self->fold.statement);
    weir__last_ids_free(&self->ids);
    weir_buffer_free(&self->values);
    weir_buffer_free(&self->empty_text.values);
    weir_buffer_free(&self->scratch);
    weir_pool_free(&self->pool);
}

static weir_status bind_columns(weir_context *context, void *self, const weir_schema *schema)
{
    return weir__sql_bind(context, &((weir__sql_job *)self)->queries, schema);
}

static void free_statements(weir__sql_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        weir__sql_template *template = &list->items[i].template;
        for (size_t at = 0; at < template->clause_count; at++)
            weir__statement_free(&template->clauses[at].statement);
    }
}

/* Called with the committer entered. */
static void release(weir__sql_job *self)
{
    free_statements(&self->initialize);
    free_statements(&self->queries);
    weir__committer_close(&self->committer);
}

static weir_status open_target(weir_context *context, void *arg, const weir_schema *schema,
                               unsigned *needs)
{
    weir__sql_job *self = arg;
    weir__committer *committer = &self->committer;
    weir_status status =
        weir__sql_evaluate(context, self, &self->initialize, NULL, self->initial_values);

    weir__sql_choose_steps(context, self);
    if (status == WEIR_OK)
        status = weir__committer_connect(context, committer, &self->address);
    if (status != WEIR_OK)
        return status;

    weir__committer_enter(context, committer);
    committer->width = self->queries.width;
    /* A survey lets a source finish with the file before this target writes to it. */
    *needs = weir__connection_is_read(context, committer->connection) ? WEIR_NEEDS_SURVEY : 0;
    status = weir__committer_retry(committer, weir__sql_start_session);
    if (status == WEIR_OK)
        status = weir__sql_consult_history(context, self, schema);
    if (status == WEIR_OK)
        weir__committer_leave(committer);
    else
        release(self);
    return status;
}

static weir_status begin(weir_context *context, void *arg, const weir_columns *columns)
{
    weir__sql_job *self = arg;
    const weir__sql_list *initialize = &self->initialize;
    /* If the database has kept all of `initialize` by itself, a rerun must not repeat it. */
    bool is_kept = initialize->count > 0 &&
                   weir__sql_commits_by_itself(self, &initialize->items[initialize->count - 1]);

    (void)columns;
    weir__committer_enter(context, &self->committer);
    weir_status status = weir__committer_begin(&self->committer, is_kept);
    if (status == WEIR_OK)
        status = weir__sql_share_ids(context, self);
    if (status == WEIR_OK && self->committer.resume.course != WEIR__STARTS)
        status = weir__committer_retry(&self->committer, weir__sql_restore_session);
    weir__committer_leave(&self->committer);
    return status;
}

/* Markers are computed here, once and in input order, and never again for a retry. */
static weir_status write_rows(weir_context *context, void *arg, const weir_rows *rows)
{
    weir__sql_job *self = arg;
    size_t width = self->queries.width;
    weir_value *values = (weir_value *)weir_buffer_reserve(
        &self->values, (rows->count * width + 1) * sizeof *values);
    weir_status status = values == NULL ? WEIR_NO_MEMORY : WEIR_OK;

    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++)
        status =
            weir__sql_evaluate(context, self, &self->queries, rows->records[i], values + i * width);
    if (status != WEIR_OK)
        return status;

    weir__committer_enter(context, &self->committer);
    status = weir__committer_write(&self->committer, rows, values);
    weir__committer_leave(&self->committer);
    return status;
}

static weir_status finish(weir_context *context, void *arg)
{
    weir__sql_job *self = arg;

    weir__committer_enter(context, &self->committer);
    weir_status status = weir__committer_finish(&self->committer);
    weir__committer_leave(&self->committer);
    return status;
}

static weir_status close_target(weir_context *context, void *arg, bool keep)
{
    weir__sql_job *self = arg;

    weir__committer_enter(context, &self->committer);
    weir_status status = keep ? weir__committer_keep(&self->committer) : WEIR_OK;
    release(self);
    return status;
}

static const weir_option options[] = {
    WEIR__OPTION(weir__sql_job, address_text, "dsn", TEXT,
                 "dbi:SQLite:dbname=FILE, dbi:Pg:..., dbi:MariaDB:..., dbi:mysql:... or a URL",
                 .flags = WEIR_OPTION_REQUIRED | WEIR_OPTION_SECRET),
    WEIR__LOGIN_OPTIONS(weir__sql_job),
    WEIR__OPTION(weir__sql_job, initialize_texts, "initialize", TEXTS,
                 "statements that run once for each load", .flags = WEIR_OPTION_CODE),
    WEIR__OPTION(weir__sql_job, query_texts, "queries", TEXTS,
                 "statements that run for each record",
                 .flags = WEIR_OPTION_REQUIRED | WEIR_OPTION_CODE),
    WEIR__OPTION(weir__sql_job, per_rank, "per_rank", FLAG,
                 "across ranks, the order in which records are applied does not matter",
                 .flags = WEIR_OPTION_TUNING),
    WEIR__COMMIT_OPTIONS(weir__sql_job, "1000"),
    {0}};

const weir_target_type weir__sql_target = {
    .about = {.name = "sql",
              .help = "runs SQL statements for each record",
              .options = options,
              .size = sizeof(weir__sql_job),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .bind = bind_columns,
    .open = open_target,
    .begin = begin,
    .write = write_rows,
    .finish = finish,
    .close = close_target,
};
