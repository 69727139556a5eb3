/* An upsert's key: making it unique, and deleting the rows whose key the input lacks. */
#include "fingerprint.h"
#include "fit.h"
#include "table.h"

#include <inttypes.h>

weir_status weir__upsert_find_key(weir_context *context, weir__table_target *self)
{
    const char **names = weir_pool_alloc(&self->pool, self->key.count, sizeof *names);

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
    const char *name = weir_pool_format(&self->pool, "weir_key_%016" PRIx64, hash);
    if (name == NULL)
        return weir_db_no_memory(self->load.connection->link);

    if (index.dialect->before_create != NULL)
        weir__statement_add(&index, "%s", index.dialect->before_create);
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
                            "the rows in table \"%s\" do not have a unique key: %s", self->table,
                            connection->link->error.message);

    /* A unique index on unlimited text is a hash, which no search can use. */
    for (size_t i = 0; i < key->count; i++)
        is_hashed |= needs_prefix(connection->dialect, &key->types[i]);
    return result == WEIR_DB_OK && is_hashed ? make_index(self, self->filled, false) : result;
}

weir_db_result weir__upsert_begin_keys(weir__table_target *self)
{
    weir__upsert *upsert = &self->upsert;
    weir__connection *connection = self->load.connection;
    weir__statement create = {.dialect = connection->dialect};

    upsert->seen = (weir__table_name){"", weir_pool_format(&self->pool, "weir_seen_%016" PRIx64,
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
    weir_db_result result = weir__inserter_run(&upsert->seen_inserter, connection, keys,
                                               gather_keys(self, rows, keys), &(uint64_t){0});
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
