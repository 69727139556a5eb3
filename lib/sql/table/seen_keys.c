#include "seen_keys.h"

#include "key_index.h"
#include "sql/common/column_fit.h"
#include "sql/common/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>

weir_db_result weir__seen_keys_begin(weir__seen_keys *seen, weir__connection *connection,
                                     const weir__table_name *table, const weir__column_set *key)
{
    weir__statement create = {.dialect = connection->dialect};

    weir__seen_keys_free(seen);
    *seen = (weir__seen_keys){
        .connection = connection, .table = table, .key = key, .temporary = {"", seen->name}};
    snprintf(seen->name, sizeof seen->name, "weir_seen_%016" PRIx64,
             weir__hash_text(0, table->name));
    weir__inserter_make(&seen->inserter, connection->dialect, &seen->temporary, key->names,
                        key->types, key->count);

    weir__statement_add(&create,
                        "CREATE TEMPORARY TABLE IF NOT EXISTS %t AS SELECT %c FROM %t WHERE 1 = 0",
                        &seen->temporary, key, table);
    weir_db_result result = weir__execute_once(connection, &create);
    return result == WEIR_DB_OK ? weir__key_index_make(connection, &seen->temporary, key) : result;
}

/* Returns how many of the keys fit. The others are left out. */
static size_t gather(const weir__seen_keys *seen, weir_texts names, const weir_rows *rows,
                     weir_value *keys)
{
    const weir__column_set *key = seen->key;
    size_t count = 0, unused;

    for (size_t i = 0; i < key->count; i++) {
        ptrdiff_t at = weir_columns_find(rows->columns, names.items[i].text);
        for (size_t row = 0; row < rows->count; row++)
            keys[row * key->count + i] = at < 0 ? (weir_value){0} : rows->values[row][at];
    }
    for (size_t row = 0; row < rows->count; row++)
        count +=
            weir__fit_row(seen->connection->dialect, key->types, key->count, rows->records[row],
                          keys + row * key->count, keys + count * key->count, &unused) == NULL;
    return count;
}

weir_db_result weir__seen_keys_add(weir__seen_keys *seen, weir_texts names, const weir_rows *rows)
{
    weir_value *keys = (weir_value *)weir_buffer_reserve(
        &seen->values, rows->count * seen->key->count * sizeof *keys);

    if (keys == NULL)
        return weir_db_no_memory(seen->connection->link);

    size_t count = gather(seen, names, rows, keys);
    weir_db_result result =
        weir__inserter_run(&seen->inserter, seen->connection, keys, count, &(uint64_t){0});
    seen->lacks_one |= count < rows->count || result == WEIR_DB_REFUSED;
    return result == WEIR_DB_REFUSED ? WEIR_DB_OK : result;
}

weir_db_result weir__seen_keys_delete_others(weir__seen_keys *seen)
{
    weir__connection *connection = seen->connection;
    weir__statement delete = {.dialect = connection->dialect};

    weir__statement_add(&delete, "DELETE FROM %t WHERE NOT EXISTS (SELECT 1 FROM %t", seen->table,
                        &seen->temporary);
    for (size_t i = 0; i < seen->key->count; i++)
        weir__statement_add(&delete, " %s %t.%n = %t.%n", i == 0 ? "WHERE" : "AND", seen->table,
                            seen->key->names[i], &seen->temporary, seen->key->names[i]);
    weir__statement_add(&delete, ")");
    connection->link->changed = 0;
    weir_db_result result = weir__execute_once(connection, &delete);
    seen->deleted = connection->link->changed;
    return result;
}

void weir__seen_keys_free(weir__seen_keys *seen)
{
    weir__inserter_free(&seen->inserter);
    weir_buffer_free(&seen->values);
}
