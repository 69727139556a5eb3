/* The sqlite, postgres and mariadb targets: one implementation over three drivers. */
#include "narrow.h"
#include "route_paged.h"
#include "sql/common/components.h"
#include "table.h"

#include <weir/ranks.h>

enum { BULK_INPUT_SIZE = 8 << 20 };

static weir_status bind_key(weir_context *context, void *self, const weir_schema *schema)
{
    weir_texts key = ((const weir__table_target *)self)->options.key;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < key.count && status == WEIR_OK; i++)
        status = weir_schema_require(context, schema, &key.items[i], key.items[i].text, NULL);
    return status;
}

static bool is_bulk(const weir_context *context, const weir__table_target *self)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);
    uint64_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += inputs[i].size;
    return !self->mode->by_key && self->committer.options.commit_every == 0 &&
           size >= BULK_INPUT_SIZE;
}

/* Called with the committer entered. */
static void release(weir__table_target *self)
{
    weir__pages_close(self->pages);
    weir__lanes_close(&self->lanes);
    if (self->lock_holder != NULL) {
        if (self->filled == &self->staging.table)
            weir__staging_discard(self->committer.connection, &self->staging, self->lock_key);
        *self->lock_holder = NULL;
    }
    weir__upsert_free(&self->upsert);
    weir__seen_keys_free(&self->seen);
    weir__sequences_free(&self->sequences);
    weir__inserter_free(&self->inserter);
    weir__statement_free(&self->create);
    weir__committer_close(&self->committer);
    weir_survey_free(self->survey.types);
    weir_schema_free(&self->schema);
    weir__catalog_table_free(&self->found);
    weir_pool_free(&self->pool);
}

static unsigned needs_of(weir_context *context, const weir__table_target *self)
{
    /* A survey also lets a source finish with the file before this target writes to it. */
    if (self->mode->survey != NULL || weir__connection_is_read(context, self->committer.connection))
        return WEIR_NEEDS_SURVEY;
    if (weir__table_is_declared(self))
        return WEIR_NEEDS_TABLE;
    if (weir__table_is_made_at_once(self))
        return WEIR_NEEDS_SURVEY | WEIR_MAY_GUESS;
    return self->survey.finds_types || !self->schema.settled ? WEIR_NEEDS_SURVEY : WEIR_NEEDS_TABLE;
}

static weir_status open_table(weir_context *context, void *arg, const weir_schema *schema,
                              unsigned *needs)
{
    weir__table_target *self = arg;

    if (self->is_preview)
        return weir__preview_open(context, self, schema, needs);
    self->address.where.bulk = is_bulk(context, self);
    self->address.where.may_draft = weir__table_may_draft(context, self);
    weir_status status = weir__committer_connect(context, &self->committer, &self->address);
    if (status != WEIR_OK)
        return status;
    weir__committer_enter(context, &self->committer);
    self->address.driver = self->committer.connection->driver;
    self->survey.types = weir_survey_create(self->address.driver->dialect->storage);
    status = self->survey.types == NULL ? WEIR_NO_MEMORY : weir_schema_copy(&self->schema, schema);
    if (status == WEIR_OK)
        status = weir__table_open(context, self);
    if (status == WEIR_OK)
        status = weir__table_start_measures(self);
    self->survey.finds_types = self->is_new || weir__table_may_add_columns(context, self);
    *needs = needs_of(context, self);
    if (status != WEIR_OK) {
        release(self);
        return status;
    }
    weir__committer_leave(&self->committer);
    weir__turns_pass(context, self);
    return WEIR_OK;
}

static weir_status survey(weir_context *context, void *self, const weir_rows *rows)
{
    weir__table_measure_keys(self, rows);
    return weir__table_survey(context, self, rows);
}

static weir_status begin(weir_context *context, void *arg, const weir_columns *columns)
{
    weir__table_target *self = arg;

    if (self->is_preview)
        return weir__preview_begin(context, self, columns);
    weir__committer_enter(context, &self->committer);
    weir_status status = weir__table_begin(context, self, columns);
    weir__committer_leave(&self->committer);
    return status;
}

static weir_status encode(weir_context *context, void *arg, const weir_rows *rows)
{
    weir__table_target *self = arg;

    if (self->pages != NULL)
        return weir__paged_encode(context, self, rows);
    return self->is_preview ? weir__preview_encode(context, self, rows)
                            : weir__table_encode_kept(context, self, rows);
}

static weir_status write_rows(weir_context *context, void *arg, const weir_rows *rows)
{
    weir__table_target *self = arg;
    const weir_value *values = (const weir_value *)rows->encoded->data;
    weir_status status;

    if (self->is_preview)
        return WEIR_OK;
    if (self->pages != NULL)
        return weir__paged_write(context, self, rows);
    weir__committer_enter(context, &self->committer);
    if (self->lanes.count > 0) {
        weir__committer_count_bypass(&self->committer, rows->count);
        status = weir__lanes_send(context, &self->lanes, values, rows->count);
    } else {
        status = weir__committer_write(&self->committer, rows, values);
    }
    weir__committer_leave(&self->committer);
    return status;
}

static weir_status count_all_rows(weir_context *context, weir__table_target *self)
{
    uint64_t *rows = &self->all_rows;
    const weir_buffer *received;

    *rows = self->committer.effects.applied;
    if (weir_rank_count(context) == 1)
        return WEIR_OK;

    weir_status status = weir_ranks_gather(
        context, &(weir_buffer){.data = (char *)rows, .size = sizeof *rows}, &received);
    *rows = 0;
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++)
        *rows += *(const uint64_t *)received[rank].data;
    return status;
}

static weir_status finish(weir_context *context, void *arg)
{
    weir__table_target *self = arg;

    if (self->is_preview)
        return weir__preview_finish(context, self);
    weir__committer_enter(context, &self->committer);
    weir_status status = weir__lanes_drain(context, &self->lanes);
    if (status == WEIR_OK)
        status = weir__committer_finish(&self->committer);
    if (status == WEIR_OK)
        status = count_all_rows(context, self);
    if (status == WEIR_OK)
        status = self->mode->finish(context, self);
    if (status == WEIR_OK && self->route->finish != NULL)
        status = self->route->finish(context, self);
    if (status == WEIR_OK)
        status = weir__table_move_sequences(context, self);
    if (status == WEIR_OK && self->after.texts.count > 0)
        status = weir__committer_conclude(&self->committer);
    weir__committer_leave(&self->committer);
    return status == WEIR_OK ? weir__table_advise(context, self) : status;
}

static weir_status close_table(weir_context *context, void *arg, bool keep)
{
    weir__table_target *self = arg;

    if (self->is_preview) {
        weir__preview_close(self);
        return WEIR_OK;
    }
    weir__committer_enter(context, &self->committer);
    weir_status status = keep ? self->route->keep(context, self) : WEIR_OK;
    release(self);
    return status;
}

#define TABLE_TARGET(driver, options_, help_)                                \
    static weir_status configure_##driver(weir_context *context, void *self) \
    {                                                                        \
        return weir__table_configure(context, self, #driver);                \
    }                                                                        \
    const weir_target_type weir__##driver##_target = {                       \
        .about = {.name = #driver,                                           \
                  .help = (help_),                                           \
                  .options = (options_),                                     \
                  .size = sizeof(weir__table_target),                        \
                  .ranks = WEIR_RANKS_SHARED,                                \
                  .configure = configure_##driver,                           \
                  .destroy = weir__table_destroy},                           \
        .previews = true,                                                    \
        .bind = bind_key,                                                    \
        .open = open_table,                                                  \
        .survey = survey,                                                    \
        .begin = begin,                                                      \
        .encode = encode,                                                    \
        .write = write_rows,                                                 \
        .finish = finish,                                                    \
        .close = close_table}

TABLE_TARGET(sqlite, weir__sqlite_table_options, "loads a table of a SQLite file");
TABLE_TARGET(postgres, weir__server_table_options, "loads a PostgreSQL table");
TABLE_TARGET(mariadb, weir__server_table_options, "loads a MariaDB table");
TABLE_TARGET(mysql, weir__server_table_options, "loads a MySQL table");
