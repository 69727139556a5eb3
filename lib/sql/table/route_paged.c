/* The load runs as one in place does, but on the stand-in, and its rows go to the pages instead.
 *
 * Nothing locks a file that does not exist, so someone else may create it meanwhile. The load then
 * starts again in that file, and inserts the rows that it has written to its pages. */
#include "route_paged.h"

#include "sql/commit/stand_in.h"
#include "sql/sqlite/sqlite.h"

#include <string.h>

bool weir__table_may_draft(const weir_context *context, const weir__table_target *self)
{
    return self->address.driver == &weir__sqlite_driver && self->options.key.count == 0 &&
           !weir__table_has_own_statements(self) && !weir__table_tracks(context, self);
}

bool weir__table_has_stand_in(const weir__table_target *self)
{
    const weir__connection *connection = self->committer.connection;

    return connection->where.may_draft && weir__pages_has_stand_in(connection->link);
}

static weir_status begin_paged(weir_context *context, weir__table_target *self)
{
    const weir__connection *connection = self->committer.connection;
    const char *path = connection->where.place;
    weir_status status = weir__committer_begin(&self->committer, false);

    if (status == WEIR_OK && weir__pages_path_is_free(path))
        status = weir__pages_open(context, connection->link, path, &self->pages);
    return status == WEIR_OK && self->pages == NULL ? weir__stand_in_leave(&self->committer)
                                                    : status;
}

/* Rows are fitted one at a time, so that their values never leave the nearest cache. */
weir_status weir__paged_encode(weir_context *context, weir__table_target *self,
                               const weir_rows *rows)
{
    weir_buffer fitted = {0};
    weir_rows one = {.count = 1, .columns = rows->columns, .encoded = &fitted};
    weir_status status = WEIR_OK;

    weir__pages_start_group(rows->encoded, rows->count);
    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        one.records = &rows->records[i];
        one.values = &rows->values[i];
        fitted.size = 0;
        status = weir__table_encode(context, self, &one);
        if (status != WEIR_OK || fitted.size == 0)
            continue;

        const char *refusal =
            weir__pages_encode(self->pages, (const weir_value *)fitted.data, rows->encoded);
        if (refusal != NULL)
            status = weir_record_reject(context, rows->records[i], "%s", refusal);
    }
    weir_buffer_free(&fitted);
    return status == WEIR_OK && rows->encoded->failed ? WEIR_NO_MEMORY : status;
}

weir_status weir__paged_write(weir_context *context, weir__table_target *self,
                              const weir_rows *rows)
{
    if (rows->count == 0)
        return WEIR_OK;
    weir__committer_count_bypass(&self->committer, rows->count);
    return weir__pages_add(self->pages, rows->encoded, weir_context_error(context));
}

/* The rows were fitted to the types of the new table, and another type could change them. */
static weir_status require_same_types(weir_context *context, weir__table_target *self)
{
    weir__column_set found = self->loaded;
    weir_status status = weir__table_match(context, self, &found);

    for (size_t i = 0; i < found.count && status == WEIR_OK; i++) {
        if (found.types[i].type != self->loaded.types[i].type)
            return weir_context_fail(context,
                                     "%s: another program made table \"%s\" during this load, "
                                     "with another type for column \"%s\"; nothing was loaded",
                                     self->address.where.place, self->table, found.names[i]);
    }
    return status;
}

static weir_db_result insert_row(void *arg, const weir_value *row)
{
    weir__table_target *self = arg;
    weir_db_link *link = self->committer.connection->link;

    if (weir_db_stopped(link))
        return weir_db_fail(link, WEIR_DB_FAILED, "stopped");
    self->committer.effects.applied++;
    return self->mode->apply(self, row, 1, &self->committer.effects);
}

static weir_status move_to_file(weir_context *context, weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_status status = weir__stand_in_leave(&self->committer);

    if (status == WEIR_OK)
        status = require_same_types(context, self);
    weir__committer_count_bypass(&self->committer, 0); /* a replay would not move the rows */
    if (status == WEIR_OK)
        status = weir__connection_status(
            context, connection, weir__pages_read(self->pages, connection->link, insert_row, self));
    weir__pages_close(self->pages);
    self->pages = NULL;
    return status;
}

static weir_status finish_paged(weir_context *context, weir__table_target *self)
{
    if (self->pages == NULL)
        return WEIR_OK;

    weir_status status = weir__pages_finish(self->pages, weir_context_error(context));
    return status == WEIR_OK && !weir__pages_path_is_free(self->address.where.place)
               ? move_to_file(context, self)
               : status;
}

/* The stand-in's commit comes last, since it counts the rows as delivered. */
static weir_status keep_paged(weir_context *context, weir__table_target *self)
{
    weir_status status = WEIR_OK;
    bool is_taken = false;

    if (self->pages != NULL)
        status = weir__pages_keep(self->pages, self->committer.connection->link, &is_taken,
                                  weir_context_error(context));
    if (status == WEIR_OK && is_taken)
        status = move_to_file(context, self);
    return status == WEIR_OK ? weir__committer_keep(&self->committer) : status;
}

const weir__table_route weir__paged_route = {
    .begin = begin_paged, .finish = finish_paged, .keep = keep_paged};
