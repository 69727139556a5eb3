/* The sql target's `initialize`. It runs once for each load, but those of its statements that set
 * up a session run on each connection. */
#include "target.h"

#include <strings.h>

bool weir__sql_is_temporary(const weir__sql_job *self, const weir__table_name *table)
{
    for (size_t i = 0; i < self->initialize.count && table->name != NULL; i++) {
        const weir__sql_template *made = &self->initialize.items[i].template;
        if (made->verb == WEIR__MAKES_TEMP && made->table.name != NULL &&
            strcasecmp(made->table.name, table->name) == 0)
            return true;
    }
    return false;
}

static weir_db_result run_initializer(weir__sql_job *self, size_t index)
{
    weir__sql_item *item = &self->initialize.items[index];
    weir_db_link *link = self->committer.connection->link;
    uint64_t unused = 0;
    weir_db_result result = weir__sql_run_item(self, item, self->initial_values, &unused);

    if (result == WEIR_DB_OK)
        result = weir__drain(self->committer.connection);
    if (result == WEIR_DB_OK || link->error.status == WEIR_NO_MEMORY)
        return result;
    return weir_db_fail(link, result, "statement %zu of initialize: %s", index + 1,
                        link->error.message);
}

static bool starts_session(const weir__sql_job *self, size_t index)
{
    return index < self->leading || self->initialize.items[index].template.verb == WEIR__SETS_EARLY;
}

weir_db_result weir__sql_start_session(void *arg)
{
    weir__sql_job *self = arg;
    weir_db_result result = WEIR_DB_OK;

    /* If the database was busy, this goes on from the statement that failed, because ATTACH cannot
     * be repeated. */
    while (self->next_in_session < self->initialize.count && result == WEIR_DB_OK) {
        if (starts_session(self, self->next_in_session))
            result = run_initializer(self, self->next_in_session);
        self->next_in_session += result == WEIR_DB_OK;
    }
    return result;
}

void weir__sql_try_settings(weir__sql_job *self)
{
    for (size_t i = self->leading; i < self->initialize.count; i++) {
        if (self->initialize.items[i].template.verb == WEIR__SETS)
            (void)run_initializer(self, i);
    }
}

weir_db_result weir__sql_restore_session(void *arg)
{
    weir__sql_job *self = arg;
    bool initialized = self->committer.commits > 0 || self->committer.resume.course != WEIR__STARTS;
    size_t end = initialized ? self->initialize.count : self->next_initializer;
    weir_db_result result = weir__sql_recall_ids(self);

    for (size_t i = self->leading; i < end && result == WEIR_DB_OK; i++) {
        const weir__sql_template *template = &self->initialize.items[i].template;
        if (template->verb == WEIR__SETS || template->verb == WEIR__MAKES_TEMP ||
            weir__sql_is_temporary(self, &template->table))
            result = run_initializer(self, i);
    }
    return result;
}

weir_db_result weir__sql_on_reconnect(void *arg)
{
    weir__sql_job *self = arg;

    self->next_in_session = 0;
    weir_db_result result = weir__sql_start_session(self);
    return result == WEIR_DB_OK ? weir__sql_restore_session(self) : result;
}

bool weir__sql_commits_by_itself(const weir__sql_job *self, const weir__sql_item *item)
{
    weir__verb verb = item->template.verb;

    return (self->address.driver->dialect->flags & WEIR_DB_DDL_COMMITS) &&
           !weir__verb_takes_rows(verb) && verb != WEIR__SETS && verb != WEIR__SETS_EARLY;
}

/* The database may have committed the statements before `next` by itself. This makes that certain,
 * so that a retry can start after them. */
static weir_db_result start_afresh(weir__sql_job *self, size_t next)
{
    weir__committer *committer = &self->committer;
    weir_db_result result = weir__execute(committer->connection, "COMMIT");

    if (result != WEIR_DB_OK)
        return result;
    self->next_initializer = next;
    weir__last_ids_write(&self->ids, &committer->committed_memory);
    return weir__execute(committer->connection, committer->connection->dialect->begin);
}

static weir_db_result require_rollback(weir__sql_job *self)
{
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < self->queries.count && result == WEIR_DB_OK; i++) {
        const weir__table_name *table = &self->queries.items[i].template.table;
        if (table->name != NULL)
            result = weir__catalog_require_rollback(self->committer.connection, table);
    }
    return result;
}

static weir_db_result initialize_up_to(weir__sql_job *self, size_t end)
{
    weir_db_result result = weir__sql_recall_ids(self);

    for (size_t i = self->next_initializer; i < end && result == WEIR_DB_OK; i++) {
        if (starts_session(self, i))
            continue;
        result = run_initializer(self, i);
        if (result == WEIR_DB_OK && weir__sql_commits_by_itself(self, &self->initialize.items[i]))
            result = start_afresh(self, i + 1);
    }
    weir__last_ids_write(&self->ids, &self->committer.memory);
    return result;
}

weir_db_result weir__sql_initialize_ahead(void *arg)
{
    weir__sql_job *self = arg;
    size_t end = self->initialize.count;

    while (end > 0 && !weir__sql_commits_by_itself(self, &self->initialize.items[end - 1]))
        end--;
    return initialize_up_to(self, end);
}

weir_db_result weir__sql_initialize(void *arg)
{
    weir__sql_job *self = arg;
    weir_db_result result = initialize_up_to(self, self->initialize.count);

    return result == WEIR_DB_OK ? require_rollback(self) : result;
}
