/* The SQL is MySQL's. `t` is the table, and `u` has the rows. */
#include "upsert_join.h"

#include "sql/common/fingerprint.h"
#include "updater.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { FEWEST_ROWS = 32 };

/* Returns false if the key is all that there is. */
static bool write_update(weir__upsert_join *self, const weir__ordinals *key)
{
    const weir__column_set *columns = self->to->columns;
    weir__statement *sql = &self->update;
    size_t set = 0;

    weir__statement_add(sql, "UPDATE %t u STRAIGHT_JOIN %t t", &self->temporary, self->to->table);
    for (size_t i = 0; i < key->count; i++) {
        const char *name = columns->names[key->items[i]];
        weir__statement_add(sql, " %s t.%n = u.%n", i == 0 ? "ON" : "AND", name, name);
    }
    for (size_t i = 0; i < columns->count; i++) {
        if (!weir__is_key(key, i))
            weir__statement_add(sql, "%s t.%n = u.%n", set++ == 0 ? " SET" : ",", columns->names[i],
                                columns->names[i]);
    }
    return set > 0;
}

void weir__upsert_join_make(weir__upsert_join *self, const weir__destination *to,
                            const weir__ordinals *key)
{
    weir__statement empty = {.dialect = to->dialect};

    *self = (weir__upsert_join){.to = to,
                                .temporary = {to->table->schema, self->name},
                                .drop = empty,
                                .create = empty,
                                .count_keys = empty,
                                .update = empty};
    snprintf(self->name, sizeof self->name, "weir_rows_%016" PRIx64,
             weir__hash_text(0, to->table->name));
    weir__statement_add(&self->drop, "DROP TEMPORARY TABLE IF EXISTS %t", &self->temporary);
    weir__statement_add(&self->create,
                        "CREATE TEMPORARY TABLE %t ENGINE = InnoDB AS SELECT %c FROM %t LIMIT 0",
                        &self->temporary, to->columns, to->table);
    for (size_t i = 0; i < key->count; i++)
        weir__statement_add(&self->count_keys, "%s%n", i == 0 ? "SELECT count(DISTINCT " : ", ",
                            to->columns->names[key->items[i]]);
    weir__statement_add(&self->count_keys, ") FROM %t", &self->temporary);
    self->is_usable = write_update(self, key) && !to->traits.is_view && !to->traits.has_triggers;
}

static weir_db_result execute(weir__connection *connection, const weir__statement *statement)
{
    return statement->text.failed ? weir_db_no_memory(connection->link)
                                  : weir__execute(connection, statement->text.data);
}

/* It is made anew for each batch, since a scan would have to step over all deleted rows until the
 * commit. The user may lack the privilege, and that failure leaves the transaction as it was. */
static weir_db_result make_temporary(weir__upsert_join *self, weir__connection *connection)
{
    weir_db_result result = execute(connection, &self->drop);

    if (result == WEIR_DB_OK)
        result = execute(connection, &self->create);
    if (result != WEIR_DB_FAILED && result != WEIR_DB_REFUSED)
        return result;
    self->is_usable = false;
    return WEIR_DB_OK;
}

static weir_db_result fill_temporary(weir__upsert_join *self, weir__connection *connection,
                                     const weir_value *const *rows, size_t count)
{
    size_t width = self->to->columns->count;
    weir_value *values =
        (weir_value *)weir_buffer_reserve(&self->values, count * width * sizeof *values);
    weir__inserter inserter;

    if (values == NULL)
        return weir_db_no_memory(connection->link);
    for (size_t row = 0; row < count; row++)
        memcpy(values + row * width, rows[row], width * sizeof *values);
    weir__inserter_make(&inserter, (weir__destination){.dialect = self->to->dialect,
                                                       .table = &self->temporary,
                                                       .columns = self->to->columns});

    weir_db_result result =
        weir__inserter_run(&inserter, connection, values, count, &(uint64_t){0});
    weir__inserter_free(&inserter);
    return result;
}

static bool read_count(void *count, const weir_value *row, size_t width)
{
    (void)width;
    *(size_t *)count = (size_t)row[0].integer;
    return true;
}

weir_db_result weir__upsert_join_update(weir__upsert_join *self, weir__connection *connection,
                                        const weir_value *const *rows, size_t count,
                                        uint64_t *updated, bool *is_done)
{
    size_t keys = 0;

    if (!self->is_usable || count < FEWEST_ROWS)
        return WEIR_DB_OK;
    weir_db_result result = make_temporary(self, connection);
    if (result == WEIR_DB_OK && self->is_usable)
        result = fill_temporary(self, connection, rows, count);
    if (result == WEIR_DB_OK && self->is_usable)
        result = weir__query(connection, &self->count_keys, NULL, read_count, &keys);
    /* Of two rows whose keys the database takes for the same, a join would use either. */
    if (result != WEIR_DB_OK || keys != count)
        return result;

    connection->link->changed = 0;
    result = weir__queue(connection, &self->update, &(weir_value){0}, 1);
    if (result == WEIR_DB_OK)
        result = weir__drain(connection);
    *updated += connection->link->changed;
    *is_done = true;
    return result;
}

void weir__upsert_join_free(weir__upsert_join *self)
{
    weir__statement_free(&self->drop);
    weir__statement_free(&self->create);
    weir__statement_free(&self->count_keys);
    weir__statement_free(&self->update);
    weir_buffer_free(&self->values);
}
