#include "seen_keys.h"

#include "hidden_keys.h"
#include "key_index.h"
#include "reach.h"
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
             weir__hash_text(weir__hash_text(0, table->schema), table->name));
    weir__inserter_make(&seen->inserter, (weir__destination){.dialect = connection->dialect,
                                                             .table = &seen->temporary,
                                                             .columns = key});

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

/* Appends the test that the input has the key of `row`. */
static void add_seen_test(const weir__seen_keys *seen, weir__statement *statement,
                          const weir__table_name *keys, const weir__table_name *row)
{
    weir__statement_add(statement, "EXISTS (SELECT 1 FROM %t", keys);
    for (size_t i = 0; i < seen->key->count; i++)
        weir__statement_add(statement, " %s %t.%n = %t.%n", i == 0 ? "WHERE" : "AND", row,
                            seen->key->names[i], keys, seen->key->names[i]);
    weir__statement_add(statement, ")");
}

static void select_others(const weir__seen_keys *seen, weir__statement *query)
{
    weir__statement_add(query, "SELECT 1 FROM %t weir_row WHERE NOT ", seen->table);
    add_seen_test(seen, query, &seen->temporary, &(weir__table_name){"", "weir_row"});
}

static bool note_row(void *found, const weir_value *row, size_t width)
{
    (void)row, (void)width;
    *(bool *)found = true;
    return true;
}

static const weir__table_name second_copy = {"", "weir_seen_again"};

static weir_db_result copy_keys(const weir__seen_keys *seen)
{
    static const char *const steps[] = {"DROP TEMPORARY TABLE IF EXISTS %t",
                                        "CREATE TEMPORARY TABLE %t LIKE %t",
                                        "INSERT INTO %t SELECT * FROM %t"};
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < sizeof steps / sizeof *steps && result == WEIR_DB_OK; i++) {
        weir__statement step = {.dialect = seen->connection->dialect};
        weir__statement_add(&step, steps[i], &second_copy, &seen->temporary);
        result = weir__execute_once(seen->connection, &step);
    }
    return result;
}

/* A row of the table itself may follow the one that it refers to, if it is to go anyway. */
static weir_db_result find_followers(const weir__seen_keys *seen, const weir__cascade *cascade,
                                     bool *found)
{
    weir__statement query = {.dialect = seen->connection->dialect};
    bool needs_copy = cascade->is_own && (query.dialect->flags & WEIR_DB_OPENS_ONCE);
    weir_db_result result = needs_copy ? copy_keys(seen) : WEIR_DB_OK;

    *found = cascade->children[0] == '\0';
    if (*found || result != WEIR_DB_OK)
        return result;
    select_others(seen, &query);
    weir__statement_add(&query, " AND EXISTS (SELECT 1 FROM %s", cascade->children);
    if (cascade->is_own) {
        weir__statement_add(&query, " AND ");
        add_seen_test(seen, &query, needs_copy ? &second_copy : &seen->temporary,
                      &(weir__table_name){"", "weir_child"});
    }
    weir__statement_add(&query, "%s) LIMIT 1", query.dialect->read_latest);
    return weir__query_once(seen->connection, &query, NULL, note_row, found);
}

/* The rows are locked first, so that none gains a child after it was found to have none. */
static weir_db_result require_no_followers(const weir__seen_keys *seen, const char *asker,
                                           const weir__cascades *cascades)
{
    weir__statement lock = {.dialect = seen->connection->dialect};
    bool has_others = false, found = false;

    select_others(seen, &lock);
    weir__statement_add(&lock, "%s", lock.dialect->lock_rows);
    weir_db_result result = weir__query_once(seen->connection, &lock, NULL, note_row, &has_others);

    for (size_t i = 0; i < cascades->count && has_others && result == WEIR_DB_OK; i++) {
        result = find_followers(seen, &cascades->items[i], &found);
        if (result == WEIR_DB_OK && found)
            result = weir__reach_refuse(seen->connection, seen->table, asker, &cascades->items[i],
                                        "first delete those that refer to a missing key");
    }
    return result;
}

static weir_db_result check_reach(const weir__seen_keys *seen, const char *asker)
{
    weir__cascades cascades = {0};
    weir_db_result result =
        weir__reach_find_cascades(seen->connection, seen->table, asker, &cascades);

    if (result == WEIR_DB_OK && cascades.count > 0)
        result = require_no_followers(seen, asker, &cascades);
    weir__cascades_free(&cascades);
    return result;
}

weir_db_result weir__seen_keys_delete_others(weir__seen_keys *seen, const char *asker)
{
    weir__connection *connection = seen->connection;
    weir__statement delete = {.dialect = connection->dialect};
    weir_db_result result = check_reach(seen, asker);

    if (result != WEIR_DB_OK)
        return result;
    weir__statement_add(&delete, "DELETE FROM %t WHERE NOT ", seen->table);
    add_seen_test(seen, &delete, &seen->temporary, seen->table);
    result = weir__delete_rows(connection, &delete, seen->table, asker);
    seen->deleted = connection->link->changed;
    return result;
}

void weir__seen_keys_free(weir__seen_keys *seen)
{
    weir__inserter_free(&seen->inserter);
    weir_buffer_free(&seen->values);
}
