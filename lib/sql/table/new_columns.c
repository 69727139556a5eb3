/* The option new_columns: what becomes of the rows' columns that an existing table lacks. */
#include "table.h"

#include <stdlib.h>
#include <string.h>
#include <weir/ranks.h>

static const weir_columns *table_columns(weir_context *context, const weir__table_target *self)
{
    return weir_context_columns(context, self->found.names, self->found.count);
}

bool weir__table_may_add_columns(weir_context *context, const weir__table_target *self)
{
    if (self->is_new || self->options.new_columns != WEIR__ADD_COLUMNS)
        return false;

    const weir_columns *existing = table_columns(context, self);
    bool may_add = !self->schema.settled || existing == NULL;
    for (size_t i = 0; !may_add && i < self->schema.count; i++)
        may_add = weir_columns_find(existing, self->schema.columns[i].name) < 0;
    return may_add;
}

static weir_status plan_addition(weir_context *context, weir__table_target *self,
                                 const weir_columns *columns, size_t index, size_t ordinal)
{
    weir__statement alter = {.dialect = self->committer.connection->dialect};
    weir_db_new_column column = {.row_size = self->added.row_size};
    weir_buffer summary = {0};

    if (weir_rank_count(context) > 1)
        return weir_context_fail(context,
                                 "table \"%s\" has no column \"%s\", and ranks cannot add "
                                 "one in the transaction of their rows",
                                 self->table, self->loaded.names[index]);
    weir__statement_add(&alter, "ALTER TABLE %t ADD COLUMN ", &self->name);

    weir_status status =
        weir__table_define_column(context, self, columns, index, &column, &alter, &summary);
    self->added.row_size = column.row_size;
    self->added.names[ordinal] = self->loaded.names[index];
    if (status == WEIR_OK && (alter.text.failed || summary.failed ||
                              !(self->added.sql[ordinal] =
                                    weir_pool_text(&self->pool, alter.text.data, alter.text.size))))
        status = WEIR_NO_MEMORY;
    if (status == WEIR_OK)
        weir_context_note(context, "new column in table \"%s\": %s", self->table, summary.data);
    weir_buffer_free(&summary);
    weir__statement_free(&alter);
    return status;
}

static weir_status plan_additions(weir_context *context, weir__table_target *self,
                                  const weir_columns *columns, const weir_columns *existing)
{
    weir_status status = WEIR_OK;

    self->added.names = weir_pool_alloc(&self->pool, columns->count, sizeof(char *));
    self->added.sql = weir_pool_alloc(&self->pool, columns->count, sizeof(char *));
    if (self->added.names == NULL || self->added.sql == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < columns->count && status == WEIR_OK; i++)
        if (weir_columns_find(existing, self->loaded.names[i]) < 0)
            status = plan_addition(context, self, columns, i, self->added.count++);
    return status;
}

static weir_status leave_out(weir_context *context, weir__table_target *self,
                             const weir_columns *existing)
{
    weir__column_set *loaded = &self->loaded;
    size_t *ordinals = weir_pool_alloc(&self->pool, loaded->count, sizeof *ordinals), count = 0;

    if (ordinals == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < loaded->count; i++) {
        if (weir_columns_find(existing, loaded->names[i]) < 0) {
            if (self->options.new_columns == WEIR__IGNORE_COLUMNS)
                weir_context_note(context, "column \"%s\" was left out, as table \"%s\" lacks it",
                                  loaded->names[i], self->table);
            continue;
        }
        loaded->names[count] = loaded->names[i];
        ordinals[count++] = i;
    }
    if (count == 0 && loaded->count > 0 && self->options.new_columns == WEIR__IGNORE_COLUMNS)
        return weir_context_fail(context, "table \"%s\" has none of the records' columns",
                                 self->table);
    if (count < loaded->count)
        self->kept = (weir__ordinals){ordinals, count};
    loaded->count = count;
    return WEIR_OK;
}

weir_status weir__table_weigh_new_columns(weir_context *context, weir__table_target *self,
                                          const weir_columns *columns)
{
    const weir_columns *existing = table_columns(context, self);

    if (existing == NULL)
        return WEIR_NO_MEMORY;
    if (self->options.new_columns == WEIR__REFUSE_COLUMNS)
        return WEIR_OK;

    bool adds = self->options.new_columns == WEIR__ADD_COLUMNS &&
                self->committer.resume.course != WEIR__IS_DONE;
    weir_status status = adds ? plan_additions(context, self, columns, existing) : WEIR_OK;
    /* A dry run adds none, and so cannot fit values to them. */
    return status == WEIR_OK && (!adds || self->is_preview) ? leave_out(context, self, existing)
                                                            : status;
}

/* An earlier attempt, or another load, may have added some. */
weir_db_result weir__table_add_columns(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->committer.connection;
    weir_db_result result = WEIR_DB_OK;

    if (self->added.count == 0)
        return WEIR_DB_OK;
    result = weir__catalog_describe(connection, &self->name, &self->pool, &self->found);

    const weir_columns *existing = table_columns(self->committer.context, self);
    if (result == WEIR_DB_OK && existing == NULL)
        return weir_db_no_memory(connection->link);
    for (size_t i = 0; i < self->added.count && result == WEIR_DB_OK; i++)
        if (weir_columns_find(existing, self->added.names[i]) < 0)
            result = weir__execute(connection, self->added.sql[i]);
    return result == WEIR_DB_OK
               ? weir__catalog_describe(connection, &self->name, &self->pool, &self->found)
               : result;
}

weir_status weir__table_encode_kept(weir_context *context, weir__table_target *self,
                                    const weir_rows *rows)
{
    weir__ordinals kept = self->kept;

    if (self->loaded.count == 0)
        return WEIR_OK;
    if (kept.count == 0 || rows->count == 0)
        return weir__table_encode(context, self, rows);

    weir_value *values = malloc(rows->count * kept.count * sizeof *values);
    const weir_value **starts = malloc(rows->count * sizeof(weir_value *));
    weir_status status = values != NULL && starts != NULL ? WEIR_OK : WEIR_NO_MEMORY;
    weir_rows narrow = *rows;

    for (size_t row = 0; row < rows->count && status == WEIR_OK; row++) {
        starts[row] = values + row * kept.count;
        for (size_t i = 0; i < kept.count; i++)
            values[row * kept.count + i] = rows->values[row][kept.items[i]];
    }
    narrow.values = starts;
    if (status == WEIR_OK)
        status = weir__table_encode(context, self, &narrow);
    free(starts);
    free(values);
    return status;
}
