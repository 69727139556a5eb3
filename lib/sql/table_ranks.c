/* Loading a table from several ranks. Rank 0 makes whatever must be made, and the others then add
 * their rows.
 *
 * Ranks cannot share a transaction. So unless the load commits in steps, they all fill a stage,
 * which has no keys for one to wait on another over. Rank 0 renames it if the table is new, and
 * otherwise moves its rows in one transaction. */
#include "table.h"

#include <string.h>
#include <weir/ranks.h>

enum { RANK_SHIFT = 44 };

weir_status weir__table_check_ranks(weir_context *context, const weir__table_target *self)
{
    if (self->address.driver->dialect->flags & WEIR_DB_IS_FILE)
        return weir_ranks_refuse(context, WEIR__ONE_WRITER);
    if (self->mode == WEIR__UPSERT)
        return weir_ranks_refuse(context, "with mode upsert the last record of a key must win, and "
                                          "ranks write in no order");
    return WEIR_OK;
}

bool weir__table_is_staged_by_ranks(const weir_context *context, const weir__table_target *self)
{
    return weir_rank_count(context) > 1 && self->load.options.commit_every == 0;
}

/* Each rank numbers its own records, so the rank goes in front to give the order of the input. */
static void pack_sighting(weir_buffer *message, weir__sighting sighting, size_t rank)
{
    const char *file = sighting.number != 0 ? sighting.file : "";

    sighting.number |= sighting.number != 0 ? (uint64_t)rank << RANK_SHIFT : 0;
    weir_buffer_append(message, &sighting, sizeof sighting);
    weir_message_add_text(message, file, strlen(file));
}

static bool take_sighting(weir_context *context, weir_buffer *message, weir__sighting *sighting)
{
    weir_message_take(message, sighting, sizeof *sighting);
    sighting->file = weir_context_text(context, weir_message_take_text(message).text);
    return sighting->file != NULL;
}

static void pack_survey(const weir__table_target *self, size_t rank, weir_buffer *message)
{
    const weir__finding *findings = (const weir__finding *)self->findings.data;

    weir_buffer_append(message, &self->surveyed, sizeof self->surveyed);
    for (size_t i = 0; i < self->findings.size / sizeof *findings; i++) {
        weir_name name = self->surveyed_columns->names[i];
        weir_message_add_text(message, name.text, name.size);
        weir_buffer_append(message, &findings[i], sizeof findings[i]);
        pack_sighting(message, findings[i].number, rank);
        pack_sighting(message, findings[i].text, rank);
        pack_sighting(message, findings[i].float_loss, rank);
    }
}

/* `columns` are those of all ranks, so each name is among them. */
static bool take_survey(weir_context *context, weir__table_target *self,
                        const weir_columns *columns, weir_buffer message)
{
    uint64_t surveyed;

    weir_message_take(&message, &surveyed, sizeof surveyed);
    self->surveyed += surveyed;
    while (message.size > 0) {
        ptrdiff_t index = weir_columns_find(columns, weir_message_take_text(&message).text);
        weir__finding other;

        weir_message_take(&message, &other, sizeof other);
        if (!take_sighting(context, &message, &other.number) ||
            !take_sighting(context, &message, &other.text) ||
            !take_sighting(context, &message, &other.float_loss))
            return false;
        weir__finding_merge((weir__finding *)self->findings.data + index, &other);
    }
    return true;
}

weir_status weir__table_join_surveys(weir_context *context, weir__table_target *self,
                                     const weir_columns *columns)
{
    const weir_buffer *received;
    weir_buffer message = {0};

    if (weir_rank_count(context) == 1)
        return WEIR_OK;
    pack_survey(self, weir_rank(context), &message);
    weir_status status = weir_ranks_gather(context, &message, &received);
    weir_buffer_free(&message);

    self->surveyed = self->findings.size = 0;
    for (size_t i = 0; i < columns->count; i++)
        weir_buffer_append(&self->findings, &(weir__finding){0}, sizeof(weir__finding));
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++)
        if (self->findings.failed || !take_survey(context, self, columns, received[rank]))
            status = WEIR_NO_MEMORY;
    return status;
}

static void add_columns(weir__statement *statement, const weir__column_set *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        weir__statement_add(statement, "%s%n", i > 0 ? ", " : "", columns->names[i]);
}

static weir_db_result make_stage_like_table(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->load.connection;
    weir__statement create = {.dialect = connection->dialect};
    weir_db_result result = weir__stage_drop(connection, self->filled);

    if (result != WEIR_DB_OK)
        return result;
    weir__statement_add(&create, "CREATE TABLE %t%s AS SELECT ", self->filled,
                        connection->dialect->table_options);
    add_columns(&create, &self->loaded);
    weir__statement_add(&create, " FROM %t WHERE 1 = 0", &self->name);
    return weir__execute_once(connection, &create);
}

weir_status weir__table_stage_rows(weir_context *context, weir__table_target *self)
{
    weir_status status = WEIR_OK;

    if (self->is_new || !weir__table_is_staged_by_ranks(context, self))
        return WEIR_OK;
    weir__stage_name(&self->stage, &self->name, self->claim);
    self->filled = &self->stage.table;
    if (weir_rank(context) == 0)
        status = weir__load_persist(&self->load, make_stage_like_table);
    return status == WEIR_OK ? weir_ranks_wait(context) : status;
}

weir_status weir__table_count_ranks_rows(weir_context *context, weir__table_target *self)
{
    uint64_t *rows = &self->all_rows;
    const weir_buffer *received;

    *rows = self->load.effects.applied;
    if (weir_rank_count(context) == 1)
        return WEIR_OK;

    weir_status status = weir_ranks_gather(
        context, &(weir_buffer){.data = (char *)rows, .size = sizeof *rows}, &received);
    *rows = 0;
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++)
        *rows += *(const uint64_t *)received[rank].data;
    return status;
}

static weir_db_result move_rows(weir__table_target *self)
{
    weir__connection *connection = self->load.connection;
    weir__statement insert = {.dialect = connection->dialect};

    weir__statement_add(&insert, "INSERT INTO %t (", &self->name);
    add_columns(&insert, &self->loaded);
    weir__statement_add(&insert, ") SELECT ");
    add_columns(&insert, &self->loaded);
    weir__statement_add(&insert, " FROM %t", &self->stage.table);
    return weir__execute_once(connection, &insert);
}

/* Does, short of the commit, what one machine does in its one transaction. */
static weir_db_result fill_from_stage(weir__table_target *self)
{
    weir__connection *connection = self->load.connection;
    const weir__table_name *filled = self->filled;
    weir_db_result result = weir__begin(connection);

    self->filled = &self->name;
    if (result == WEIR_DB_OK)
        result = weir__resume_tidy(&self->load.resume);
    if (result == WEIR_DB_OK)
        result = weir__table_work.initialize(self);
    self->filled = filled;
    if (result == WEIR_DB_OK && self->loaded.count > 0)
        result = move_rows(self);
    if (result == WEIR_DB_OK && connection->driver->check_deferred != NULL)
        result = connection->driver->check_deferred(connection->link);
    return result;
}

weir_status weir__table_finish_stage(weir_context *context, weir__table_target *self)
{
    weir__load *load = &self->load;

    if (!weir__table_is_staged_by_ranks(context, self))
        return WEIR_OK;
    weir_status status = weir__load_keep(load);
    if (status != WEIR_OK || weir_rank(context) > 0 || self->is_new)
        return status;

    weir_db_result result = fill_from_stage(self);
    if (result != WEIR_DB_REFUSED)
        return weir__connection_status(context, load->connection, result);
    return weir_context_fail(context,
                             "table \"%s\" is unchanged, because it refused a row: %s; with "
                             "commit_every, ranks can name or reject such a row",
                             self->table, load->connection->link->error.message);
}

weir_status weir__table_keep_stage(weir_context *context, weir__table_target *self)
{
    weir__connection *connection = self->load.connection;
    weir_db_result result = WEIR_DB_OK;

    if (weir_rank(context) > 0)
        return WEIR_OK;
    connection->link->context = NULL;
    if (!self->is_new)
        result = weir__commit(connection);
    else if (self->filled == &self->stage.table)
        result = weir__stage_publish(connection, &self->stage, &self->name);
    if (result == WEIR_DB_OK)
        weir_context_delivered(context, self->all_rows);
    return weir__connection_status(context, connection, result);
}
