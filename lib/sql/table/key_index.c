#include "key_index.h"

#include "sql/common/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>

/* An index has room for INDEX_CHARACTERS characters of four bytes each. A number or a time takes at
 * most NUMBER_CHARACTERS of them. */
enum { INDEX_CHARACTERS = 768, NUMBER_CHARACTERS = 8 };

static bool needs_prefix(const weir_db_dialect *dialect, const weir_db_column *column)
{
    return dialect->index_prefix != NULL && column->length == 0 &&
           (column->type == WEIR_TEXT || column->type == WEIR_BYTES);
}

static bool is_string(const weir_db_column *column)
{
    return column->type == WEIR_TEXT || column->type == WEIR_BYTES;
}

/* The key's strings share the room of an index, and a longer one is indexed by its start. */
static void add_longest_prefixes(weir__statement *index, const weir__column_set *key)
{
    int room = INDEX_CHARACTERS, strings = 0;

    for (size_t i = 0; i < key->count; i++) {
        strings += is_string(&key->types[i]);
        room -= is_string(&key->types[i]) ? 0 : NUMBER_CHARACTERS;
    }
    for (size_t i = 0; i < key->count; i++) {
        const weir_db_column *column = &key->types[i];

        weir__statement_add(index, "%n", key->names[i]);
        if (is_string(column) &&
            (column->length == 0 || column->length > (uint32_t)(room / strings)))
            weir__statement_add(index, "(%d)", room / strings);
        weir__statement_add(index, i + 1 < key->count ? ", " : ")");
    }
}

static void add_columns(weir__statement *index, const weir__column_set *key, bool unique)
{
    for (size_t i = 0; i < key->count; i++) {
        bool cut = !unique && needs_prefix(index->dialect, &key->types[i]);
        weir__statement_add(index, "%n%s%s", key->names[i], cut ? index->dialect->index_prefix : "",
                            i + 1 < key->count ? ", " : ")");
    }
}

static weir_db_result make_index(weir__connection *connection, const weir__table_name *table,
                                 const weir__column_set *key, bool unique)
{
    const weir_db_dialect *dialect = connection->dialect;
    weir__statement index = {.dialect = dialect};
    uint64_t hash = weir__hash_text(unique, table->name);
    char name[sizeof "weir_key_0123456789abcdef"];

    for (size_t i = 0; i < key->count; i++)
        hash = weir__hash_text(hash, key->names[i]);
    snprintf(name, sizeof name, "weir_key_%016" PRIx64, hash);

    if (dialect->before_create != NULL)
        weir__statement_add(&index, "%s", dialect->before_create);
    weir__statement_add(&index, "CREATE %sINDEX %n ON %t (", unique ? "UNIQUE " : "", name, table);
    if (dialect->flags & WEIR_DB_SHORT_KEYS)
        add_longest_prefixes(&index, key);
    else
        add_columns(&index, key, unique);
    return weir__execute_once(connection, &index);
}

weir_db_result weir__key_index_make(weir__connection *connection, const weir__table_name *table,
                                    const weir__column_set *key)
{
    return make_index(connection, table, key, false);
}

weir_db_result weir__key_index_make_unique(weir__connection *connection,
                                           const weir__table_name *table,
                                           const weir__column_set *key)
{
    bool unique, is_hashed = false;
    weir_db_result result = weir__catalog_is_unique(connection, table, key, &unique);

    if (result != WEIR_DB_OK || unique)
        return result;
    result = make_index(connection, table, key, true);
    if (connection->dialect->flags & WEIR_DB_SHORT_KEYS)
        return result;

    /* A unique index on unlimited text is a hash, which no search can use. */
    for (size_t i = 0; i < key->count; i++)
        is_hashed |= needs_prefix(connection->dialect, &key->types[i]);
    return result == WEIR_DB_OK && is_hashed ? weir__key_index_make(connection, table, key)
                                             : result;
}

bool weir__key_index_covers(const weir_value *value, size_t column_count)
{
    return !weir_value_has_bytes(value) || value->size <= INDEX_CHARACTERS / column_count;
}

weir_db_result weir__key_index_make_primary(weir__connection *connection,
                                            const weir__table_name *table,
                                            const weir__column_set *key)
{
    const weir_db_dialect *dialect = connection->dialect;
    weir__statement alter = {.dialect = dialect};
    bool unique;
    weir_db_result result = weir__catalog_is_unique(connection, table, key, &unique);

    if (result != WEIR_DB_OK || unique)
        return result;
    weir__statement_add(&alter, "%sALTER TABLE %t ADD PRIMARY KEY (", dialect->before_create,
                        table);
    add_longest_prefixes(&alter, key);
    return weir__execute_once(connection, &alter);
}
