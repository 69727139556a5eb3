/* Counting, in the same snapshot, the source's tables that were read in pieces.
 *
 * A task does it while the target builds its indexes. From its start until it has been waited for,
 * it alone uses the source's connection and the `recount`. */
#include "copy.h"

#include <inttypes.h>

struct weir__recount {
    weir_task task;
    const weir__copy_job *copy;
    weir_db_result result;
    const weir__copy_table *table; /* the last that it counted */
    uint64_t count;
};

static bool read_count(void *count, const weir_value *row, size_t width)
{
    (void)width;
    *(uint64_t *)count = (uint64_t)row->integer;
    return true;
}

static void count_tables(void *arg)
{
    weir__recount *self = arg;
    const weir__side *source = &self->copy->source;

    for (size_t i = 0; i < self->copy->table_count; i++) {
        const weir__copy_table *table = self->copy->tables[i];
        weir__statement query = {.dialect = source->dialect};

        if (!table->is_divided)
            continue;
        self->table = table;
        weir__statement_add(&query, "SELECT count(*) FROM %s%t", table->only, &table->name);
        self->result = weir__query_once(source->connection, &query, NULL, read_count, &self->count);
        if (self->result != WEIR_DB_OK || self->count != table->rows)
            return;
    }

    /* The snapshot and its locks need not wait for the indexes. */
    weir__statement end = {.dialect = source->dialect};
    weir__statement_add(&end, "COMMIT");
    (void)weir__execute_once(source->connection, &end);
}

weir__recount *weir__start_recount(weir__copy_job *copy)
{
    weir__recount *self = weir__copy_alloc(copy, 1, sizeof *self);

    if (copy->status != WEIR_OK)
        return NULL;
    *self = (weir__recount){.task = {.run = count_tables, .arg = self}, .copy = copy};
    weir_tasks_start(copy->tasks, &self->task);
    return self;
}

void weir__finish_recount(weir__copy_job *copy, weir__recount *recount)
{
    if (recount == NULL)
        return;
    weir_tasks_wait(copy->tasks, &recount->task);
    copy->table = recount->table;
    if (weir__side_check(&copy->source, copy->source.connection, recount->result) &&
        copy->table != NULL && recount->count != copy->table->rows)
        weir__copy_fail(copy, "it has %" PRIu64 " rows in the source, but %" PRIu64 " were read",
                        recount->count, (uint64_t)copy->table->rows);
    copy->table = NULL;
}
