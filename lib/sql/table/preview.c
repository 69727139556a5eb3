/* A table target in a dry run: it shows the table that would be made, or fits the rows to the one
 * that is there.
 *
 * It has a read-only connection of its own and no committer, so it takes no advisory lock, records
 * no progress and sweeps no staging table. */
#include "mode.h"
#include "narrow.h"
#include "sql/common/column_fit.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

/* A file that is not there has no tables, like an empty database in memory. */
static weir_status connect_to_read(weir_context *context, weir__table_target *self)
{
    weir__address address = self->address;

    address.where.read_only = true;
    if ((address.driver->dialect->flags & WEIR_DB_IS_FILE) &&
        access(address.where.place, F_OK) != 0 && errno == ENOENT) {
        char *path = weir_pool_format(&self->pool, "%s", address.where.place);
        if (path == NULL)
            return WEIR_NO_MEMORY;
        if (access(dirname(path), W_OK) != 0)
            return weir_context_fail(context, "%s cannot be made: %m", address.where.place);
        address.where.place = ":memory:";
    }
    return weir__connection_open(context, &address, &self->committer.connection);
}

static weir_status inspect(weir_context *context, weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    bool resumes = weir__table_tracks(context, self) && self->committer.options.resume;

    self->filled = &self->name;
    weir_status status = weir__connection_status(context, connection, weir__table_inspect(self));
    bool finds_cursor =
        resumes && weir__inputs_have_cursor(context) && !weir_context_settings(context)->limited;
    if (status == WEIR_OK && finds_cursor)
        status =
            weir__resume_preview(context, &self->committer.resume, connection, &self->schema,
                                 &self->name, &(weir__resume_facts){.by_key = self->mode->by_key});
    if (status != WEIR_OK || self->is_new)
        return status;
    if (resumes && !finds_cursor)
        weir_context_note(context, "a dry run also counts what earlier runs have loaded");
    if (self->mode->by_key)
        return weir__upsert_mode.open(context, self);
    return self->options.mode == WEIR__CREATE && !resumes ? self->mode->open(context, self)
                                                          : WEIR_OK;
}

void weir__preview_close(weir__table_target *self)
{
    weir__statement_free(&self->create);
    weir__resume_close(&self->committer.resume);
    weir__connection_close(self->committer.connection);
    weir_survey_free(self->survey.types);
    weir_schema_free(&self->schema);
    weir__catalog_table_free(&self->found);
    weir_pool_free(&self->pool);
}

weir_status weir__preview_open(weir_context *context, weir__table_target *self,
                               const weir_schema *schema, unsigned *needs)
{
    weir_status status = weir_schema_copy(&self->schema, schema);

    if (status == WEIR_OK)
        status = connect_to_read(context, self);
    if (status == WEIR_OK) {
        self->address.driver = self->committer.connection->driver;
        self->survey.types = weir_survey_create(self->address.driver->dialect->storage);
        status = self->survey.types == NULL ? WEIR_NO_MEMORY : WEIR_OK;
    }
    if (status == WEIR_OK) {
        weir__connection_enter(self->committer.connection, context);
        status = inspect(context, self);
        weir__connection_leave(self->committer.connection);
    }
    if (status == WEIR_OK)
        status = weir__table_start_measures(self);
    if (status != WEIR_OK) {
        weir__preview_close(self);
        return status;
    }
    self->survey.finds_types = self->is_new || weir__table_may_add_columns(context, self);

    bool knows = self->survey.finds_types ? weir__table_is_declared(self) : schema->settled;
    *needs = knows ? WEIR_NEEDS_TABLE : WEIR_NEEDS_SURVEY;
    return WEIR_OK;
}

static weir_status require_key(weir_context *context, weir__table_target *self,
                               const weir_columns *columns)
{
    weir_texts key = self->options.key;
    size_t *ordinals = weir_pool_alloc(&self->pool, key.count, sizeof *ordinals);

    if (ordinals == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < key.count; i++) {
        ptrdiff_t ordinal = weir_columns_find(columns, key.items[i].text);
        if (ordinal < 0)
            return weir_context_fail(context, "the records have no column \"%s\" for the key",
                                     key.items[i].text);
        ordinals[i] = (size_t)ordinal;
        for (size_t at = 0; at < self->kept.count; at++)
            if (self->kept.items[at] == (size_t)ordinal)
                ordinals[i] = at;
    }
    self->required = (weir__ordinals){ordinals, key.count};
    return WEIR_OK;
}

weir_status weir__preview_begin(weir_context *context, weir__table_target *self,
                                const weir_columns *columns)
{
    weir_status status = weir__table_settle_columns(context, self, &columns);

    if (status == WEIR_OK && !self->is_new) {
        weir__connection_enter(self->committer.connection, context);
        status = weir__table_weigh_new_columns(context, self, columns);
        weir__connection_leave(self->committer.connection);
    }
    if (status == WEIR_OK && columns->count > 0)
        status = require_key(context, self, columns);
    if (status != WEIR_OK)
        return status;
    if (!self->is_new)
        return weir__table_match(context, self, &self->loaded);

    weir__connection_enter(self->committer.connection, context);
    status = weir__table_design(context, self, columns);
    weir__connection_leave(self->committer.connection);
    return status;
}

/* A table that is designed for the rows takes them all, unless they lack their key. */
weir_status weir__preview_encode(weir_context *context, weir__table_target *self,
                                 const weir_rows *rows)
{
    weir_status status = WEIR_OK;

    if (!self->is_new)
        return weir__table_encode_kept(context, self, rows);
    for (size_t row = 0; row < rows->count && status == WEIR_OK; row++) {
        for (size_t i = 0; i < self->required.count; i++) {
            size_t ordinal = self->required.items[i];
            if (!weir__is_blank(&rows->values[row][ordinal]))
                continue;
            status = weir_record_reject(context, rows->records[row],
                                        "column \"%s\": \"\" is empty, and a key cannot be",
                                        self->loaded.names[ordinal]);
            break;
        }
    }
    return status;
}

weir_status weir__preview_finish(weir_context *context, weir__table_target *self)
{
    if (!self->is_new)
        weir_context_note(context,
                          "table \"%s\" exists; the records were checked against its columns, "
                          "but not its constraints",
                          self->table);
    if (weir__table_has_own_statements(self))
        weir_context_note(context, "a dry run does not run `before` or `after`");
    return weir__table_advise(context, self);
}
