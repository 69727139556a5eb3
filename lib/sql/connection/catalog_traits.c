/* What a table does to the rows that it is given. */
#include "catalog.h"

#include <string.h>

enum { MAX_VIEW_DEPTH = 16 };

static bool is_word(const weir_value *value, const char *word)
{
    return value->size == strlen(word) && memcmp(value->text, word, value->size) == 0;
}

static bool read_trait(void *arg, const weir_value *row, size_t width)
{
    weir__table_traits *traits = arg;

    (void)width;
    traits->is_view |= is_word(row, "view");
    traits->is_unreadable |= is_word(row, "unreadable");
    traits->hides_rows |= is_word(row, "hides");
    traits->has_triggers |= is_word(row, "triggers");
    traits->one_by_one |= is_word(row, "single");
    traits->resolves_conflicts |= is_word(row, "conflicts");
    return true;
}

weir_db_result weir__catalog_read_traits(weir__connection *connection, const weir__table_name *name,
                                         weir__table_traits *traits)
{
    const char *const *queries = connection->dialect->traits_queries;
    weir_db_result result = WEIR_DB_OK;

    *traits = (weir__table_traits){0};
    for (size_t i = 0; i < WEIR_DB_TRAITS_QUERIES && result == WEIR_DB_OK; i++)
        result = weir__catalog_ask(connection, queries[i], name, read_trait, traits);
    return result;
}

typedef struct default_search {
    const weir__column_set *columns;
    weir_pool *pool;
    weir__defaults *defaults;
} default_search;

static bool read_default(void *arg, const weir_value *row, size_t width)
{
    const default_search *search = arg;
    weir__defaults *defaults = search->defaults;
    ptrdiff_t place = weir__column_set_find(search->columns, (weir_name){row->text, row->size});

    (void)width;
    if (place < 0)
        return true;
    if (defaults->exist == NULL) {
        defaults->exist = weir_pool_alloc(search->pool, search->columns->count, sizeof(bool));
        defaults->sql = weir_pool_alloc(search->pool, search->columns->count, sizeof(char *));
    }
    if (defaults->exist == NULL || defaults->sql == NULL)
        return false;
    defaults->exist[place] = true;
    defaults->sql[place] = weir__pool_value(search->pool, &row[1]);
    return defaults->sql[place] != NULL;
}

weir_db_result weir__catalog_read_defaults(weir__connection *connection,
                                           const weir__table_name *name,
                                           const weir__column_set *columns, weir_pool *pool,
                                           weir__defaults *defaults)
{
    *defaults = (weir__defaults){0};
    return weir__catalog_ask(connection, connection->dialect->defaults_query, name, read_default,
                             &(default_search){columns, pool, defaults});
}

static weir_db_result refuse_engine(weir__connection *connection, const weir__table_name *name,
                                    const char *engine)
{
    return weir_db_fail(connection->link, WEIR_DB_FAILED,
                        "table \"%s\" uses %s, which cannot undo a failed load; change its engine "
                        "to InnoDB",
                        name->name, engine);
}

static weir_db_result probe_view(weir__connection *connection, const weir__table_name *view)
{
    weir__statement probe = {.dialect = connection->dialect};
    weir_buffer column = {0};
    weir_db_result result = weir__ask_text(connection, connection->dialect->columns_query,
                                           (const char *[]){view->schema, view->name}, 2, &column);

    if (result == WEIR_DB_OK && column.data != NULL) {
        weir__statement_add(&probe, connection->dialect->probe_view, view, column.data);
        result = probe.text.failed ? weir_db_no_memory(connection->link)
                                   : connection->driver->probe(connection->link, probe.text.data);
    }
    weir__statement_free(&probe);
    weir_buffer_free(&column);
    return result == WEIR_DB_REFUSED
               ? refuse_engine(connection, view, "an engine such as MyISAM, behind the view")
               : result;
}

static weir_db_result require_rollback(weir__connection *connection, const weir__table_name *name,
                                       unsigned depth);

static weir_db_result require_rollback_behind(weir__connection *connection,
                                              const weir__table_name *view, unsigned depth)
{
    weir_pool pool = {0};
    weir_buffer list = {0};
    weir_db_result result = weir__catalog_list_tables(connection, connection->dialect->behind_query,
                                                      view, &pool, &list);
    const weir__table_name *tables = (const weir__table_name *)list.data;

    if (result == WEIR_DB_OK && list.size == 0)
        result = probe_view(connection, view);
    for (size_t i = 0; i < list.size / sizeof *tables && result == WEIR_DB_OK; i++)
        result = require_rollback(connection, &tables[i], depth + 1);
    weir_buffer_free(&list);
    weir_pool_free(&pool);
    return result;
}

/* Renaming can make views that use each other, which the server then refuses to run. */
static weir_db_result require_rollback(weir__connection *connection, const weir__table_name *name,
                                       unsigned depth)
{
    weir_buffer engine = {0};
    weir_db_result result = weir__ask_text(connection, connection->dialect->forgetful_query,
                                           (const char *[]){name->schema, name->name}, 2, &engine);

    if (result == WEIR_DB_OK && engine.size > 0)
        result = refuse_engine(connection, name, engine.data);
    else if (result == WEIR_DB_OK && engine.data != NULL && depth < MAX_VIEW_DEPTH)
        result = require_rollback_behind(connection, name, depth);
    weir_buffer_free(&engine);
    return result;
}

weir_db_result weir__catalog_require_rollback(weir__connection *connection,
                                              const weir__table_name *name)
{
    return connection->dialect->forgetful_query == NULL ? WEIR_DB_OK
                                                        : require_rollback(connection, name, 0);
}
