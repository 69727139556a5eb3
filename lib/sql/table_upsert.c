/* Mode upsert. Each batch first inserts the rows whose key is absent, then updates those that
 * differ, in order. That ends as one row at a time would, also if a key comes twice, and a row that
 * is only updated need not fill the table's other columns. */
#include "fingerprint.h"
#include "fit.h"
#include "table.h"

#include <inttypes.h>
#include <string.h>

weir_status weir__upsert_find_key(weir_context *context, weir__table_target *self)
{
    const char **names = weir__pool_alloc(&self->pool, self->key.count, sizeof *names);

    if (names == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < self->key.count; i++)
        names[i] = self->key.items[i].text;
    return weir__table_match(context, self, names, self->key.count, &self->upsert.key);
}

static bool needs_prefix(const weir_db_dialect *dialect, const weir_db_column *column)
{
    return dialect->index_prefix != NULL && column->length == 0 &&
           (column->type == WEIR_TEXT || column->type == WEIR_BYTES);
}

static weir_db_result make_index(weir__table_target *self, const weir__table_name *table,
                                 bool unique)
{
    const weir__column_set *key = &self->upsert.key;
    weir__statement index = {.dialect = self->load.connection->dialect};
    uint64_t hash = weir__hash_text(unique, table->name);

    for (size_t i = 0; i < key->count; i++)
        hash = weir__hash_text(hash, key->names[i]);
    const char *name = weir__pool_format(&self->pool, "weir_key_%016" PRIx64, hash);
    if (name == NULL)
        return weir_db_no_memory(self->load.connection->link);

    weir__statement_add(&index, "CREATE %sINDEX %n ON %t (", unique ? "UNIQUE " : "", name, table);
    for (size_t i = 0; i < key->count; i++) {
        bool cut = !unique && needs_prefix(index.dialect, &key->types[i]);
        weir__statement_add(&index, "%n%s%s", key->names[i], cut ? index.dialect->index_prefix : "",
                            i + 1 < key->count ? ", " : ")");
    }
    return weir__execute_once(self->load.connection, &index);
}

weir_db_result weir__upsert_make_unique(weir__table_target *self)
{
    weir__connection *connection = self->load.connection;
    const weir__column_set *key = &self->upsert.key;
    bool unique, is_hashed = false;

    weir_db_result result =
        weir__catalog_is_unique(connection, self->filled, key->names, key->count, &unique);
    if (result != WEIR_DB_OK || unique)
        return result;
    result = make_index(self, self->filled, true);
    if (result == WEIR_DB_REFUSED)
        return weir_db_fail(connection->link, WEIR_DB_FAILED,
                            "the rows in table '%s' do not have a unique key: %s", self->table,
                            connection->link->error.message);

    /* A unique index on unlimited text is a hash, which no search can use. */
    for (size_t i = 0; i < key->count; i++)
        is_hashed |= needs_prefix(connection->dialect, &key->types[i]);
    return result == WEIR_DB_OK && is_hashed ? make_index(self, self->filled, false) : result;
}

static void pick(weir_buffer *picks, size_t place)
{
    weir_buffer_append(picks, &place, sizeof place);
}

static void add_key_test(const weir__upsert *upsert, weir__statement *statement, weir_buffer *picks)
{
    for (size_t i = 0; i < upsert->key.count; i++) {
        weir__statement_add(statement, " %s %n = %?", i == 0 ? "WHERE" : "AND",
                            upsert->key.names[i]);
        pick(picks, upsert->key_places[i]);
    }
}

static void write_insert(weir__table_target *self)
{
    weir__upsert *upsert = &self->upsert;
    weir__statement *insert = &upsert->insert;

    weir__statement_add(insert, "%s INTO %s%s SELECT ", insert->dialect->insert,
                        self->inserter.into.text.data, insert->dialect->overriding);
    for (size_t i = 0; i < self->loaded.count; i++) {
        weir__statement_add(insert, i == 0 ? "%?" : ", %?");
        pick(&upsert->insert_picks, i);
    }
    weir__statement_add(insert, " WHERE NOT EXISTS (SELECT 1 FROM %t", self->filled);
    add_key_test(upsert, insert, &upsert->insert_picks);
    weir__statement_add(insert, ")");
    if (!(insert->dialect->flags & WEIR_DB_ON_CONFLICT))
        return;
    /* For a key that another transaction adds at the same moment. */
    for (size_t i = 0; i < upsert->key.count; i++)
        weir__statement_add(insert, i == 0 ? " ON CONFLICT (%n" : ", %n", upsert->key.names[i]);
    weir__statement_add(insert, ") DO NOTHING");
}

static bool is_key(const weir__upsert *upsert, size_t place)
{
    for (size_t i = 0; i < upsert->key.count; i++) {
        if (upsert->key_places[i] == place)
            return true;
    }
    return false;
}

static void write_update(weir__table_target *self)
{
    weir__upsert *upsert = &self->upsert;
    weir__statement *update = &upsert->update;
    const weir_db_dialect *dialect = update->dialect;
    const char *separator = "SET";

    weir__statement_add(update, "%s %t", dialect->update, self->filled);
    for (size_t i = 0; i < self->loaded.count; i++) {
        if (is_key(upsert, i))
            continue;
        weir__statement_add(update, " %s %n = %?", separator, self->loaded.names[i]);
        pick(&upsert->update_picks, i);
        separator = ",";
    }
    add_key_test(upsert, update, &upsert->update_picks);
    if (dialect->differs == NULL)
        return;

    separator = " AND (";
    for (size_t i = 0; i < self->loaded.count; i++) {
        weir_type type = self->loaded.types[i].type;
        const char *name = self->loaded.names[i];
        if (is_key(upsert, i))
            continue;
        weir__statement_add(update, "%s", separator);
        weir__statement_add(update,
                            type == WEIR_NULL || type == WEIR_JSON ? dialect->differs_untyped
                                                                   : dialect->differs,
                            name, name);
        pick(&upsert->update_picks, i);
        separator = " OR ";
    }
    weir__statement_add(update, ")");
}

weir_status weir__upsert_plan(weir_context *context, weir__table_target *self)
{
    weir__upsert *upsert = &self->upsert;

    upsert->key_places = weir__pool_alloc(&self->pool, upsert->key.count, sizeof(size_t));
    if (upsert->key_places == NULL || self->inserter.into.text.failed)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < upsert->key.count; i++) {
        size_t *place = &upsert->key_places[i];
        while (*place < self->loaded.count &&
               strcmp(self->loaded.names[*place], upsert->key.names[i]) != 0)
            ++*place;
        if (*place == self->loaded.count)
            return weir_context_fail(context, "no record has the key column '%s'",
                                     upsert->key.names[i]);
    }

    upsert->insert.dialect = upsert->update.dialect = self->load.connection->dialect;
    write_insert(self);
    if (self->loaded.count > upsert->key.count)
        write_update(self);
    return upsert->insert_picks.failed || upsert->update_picks.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir_db_result run(weir__table_target *self, weir__statement *statement,
                          const weir_buffer *pick_list, const weir_value *values, size_t count,
                          uint64_t *changed)
{
    weir__connection *connection = self->load.connection;
    const size_t *picks = (const size_t *)pick_list->data;
    size_t width = pick_list->size / sizeof *picks;
    weir_value *parameters =
        (weir_value *)weir_buffer_reserve(&self->upsert.parameters, count * width * sizeof *values);

    if (parameters == NULL)
        return weir_db_no_memory(connection->link);
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width; i++)
            parameters[row * width + i] = values[row * self->loaded.count + picks[i]];
    }
    connection->link->changed = 0;
    weir_db_result result = weir__queue(connection, statement, parameters, count);
    if (result == WEIR_DB_OK)
        result = weir__drain(connection);
    *changed = connection->link->changed;
    return result;
}

weir_db_result weir__upsert_apply(weir__table_target *self, const weir_value *values, size_t count,
                                  weir__effects *effects)
{
    weir__upsert *upsert = &self->upsert;
    weir_db_result result =
        run(self, &upsert->insert, &upsert->insert_picks, values, count, &effects->inserted);

    if (result != WEIR_DB_OK || effects->inserted == count || upsert->update_picks.size == 0)
        return result;
    return run(self, &upsert->update, &upsert->update_picks, values, count, &effects->updated);
}

weir_db_result weir__upsert_begin_keys(weir__table_target *self)
{
    weir__upsert *upsert = &self->upsert;
    weir__connection *connection = self->load.connection;
    weir__statement create = {.dialect = connection->dialect};

    upsert->seen = (weir__table_name){"", weir__pool_format(&self->pool, "weir_seen_%016" PRIx64,
                                                            weir__hash_text(0, self->table))};
    if (upsert->seen.name == NULL)
        return weir_db_no_memory(connection->link);
    weir__inserter_free(&upsert->seen_inserter);
    weir__inserter_make(&upsert->seen_inserter, connection->dialect, &upsert->seen,
                        upsert->key.names, upsert->key.types, upsert->key.count);

    weir__statement_add(&create, "CREATE TEMPORARY TABLE IF NOT EXISTS %t AS SELECT ",
                        &upsert->seen);
    for (size_t i = 0; i < upsert->key.count; i++)
        weir__statement_add(&create, i == 0 ? "%n" : ", %n", upsert->key.names[i]);
    weir__statement_add(&create, " FROM %t WHERE 1 = 0", &self->name);
    weir_db_result result = weir__execute_once(connection, &create);
    return result == WEIR_DB_OK ? make_index(self, &upsert->seen, false) : result;
}

/* A key that does not fit is left out: its row is then rejected, which fails the load. */
static size_t gather_keys(weir__table_target *self, const weir_rows *rows, weir_value *keys)
{
    const weir__column_set *key = &self->upsert.key;
    size_t count = 0, unused;

    for (size_t i = 0; i < key->count; i++) {
        ptrdiff_t at = weir_columns_find(rows->columns, self->key.items[i].text);
        for (size_t row = 0; row < rows->count; row++)
            keys[row * key->count + i] = at < 0 ? (weir_value){0} : rows->values[row][at];
    }
    for (size_t row = 0; row < rows->count; row++) {
        weir_value *fitted = keys + count * key->count;
        bool fits =
            weir__fit_row(self->load.connection->dialect, key->types, key->count,
                          rows->records[row], keys + row * key->count, fitted, &unused) == NULL;
        self->upsert.key_refused |= !fits;
        count += fits;
    }
    return count;
}

weir_status weir__upsert_add_keys(weir_context *context, weir__table_target *self,
                                  const weir_rows *rows)
{
    weir__upsert *upsert = &self->upsert;
    weir__connection *connection = self->load.connection;
    weir_value *keys = (weir_value *)weir_buffer_reserve(
        &upsert->parameters, (rows->count + 1) * upsert->key.count * sizeof *keys);

    if (keys == NULL)
        return WEIR_NO_MEMORY;
    weir_db_result result = weir__inserter_send(&upsert->seen_inserter, connection, keys,
                                                gather_keys(self, rows, keys));
    if (result == WEIR_DB_OK)
        result = weir__drain(connection);
    upsert->key_refused |= result == WEIR_DB_REFUSED;
    return result == WEIR_DB_REFUSED ? WEIR_OK
                                     : weir__connection_status(context, connection, result);
}

weir_db_result weir__upsert_delete_missing(weir__table_target *self)
{
    weir__upsert *upsert = &self->upsert;
    weir__connection *connection = self->load.connection;
    weir__statement delete = {.dialect = connection->dialect};

    weir__statement_add(&delete, "DELETE FROM %t WHERE NOT EXISTS (SELECT 1 FROM %t", &self->name,
                        &upsert->seen);
    for (size_t i = 0; i < upsert->key.count; i++)
        weir__statement_add(&delete, " %s %t.%n = %t.%n", i == 0 ? "WHERE" : "AND", &self->name,
                            upsert->key.names[i], &upsert->seen, upsert->key.names[i]);
    weir__statement_add(&delete, ")");
    connection->link->changed = 0;
    weir_db_result result = weir__execute_once(connection, &delete);
    upsert->deleted = connection->link->changed;
    return result;
}

void weir__upsert_free(weir__upsert *upsert)
{
    weir__statement_free(&upsert->insert);
    weir__statement_free(&upsert->update);
    weir_buffer_free(&upsert->insert_picks);
    weir_buffer_free(&upsert->update_picks);
    weir_buffer_free(&upsert->parameters);
    weir__inserter_free(&upsert->seen_inserter);
}
