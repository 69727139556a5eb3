#include "catalog.h"

#include "sql/common/fingerprint.h"

#include <stdio.h>
#include <string.h>

weir_db_result weir__catalog_ask(weir__connection *connection, const char *query,
                                 const weir__table_name *name, weir__row_reader *read, void *arg)
{
    if (query == NULL)
        return WEIR_DB_OK;
    return weir__ask(connection, query, (const char *[]){name->schema, name->name}, 2, read, arg);
}

static bool note_row(void *found, const weir_value *row, size_t width)
{
    (void)row, (void)width;
    *(bool *)found = true;
    return true;
}

weir_db_result weir__catalog_resolve(weir__connection *connection, weir_pool *pool,
                                     const char *text, weir__table_name *name)
{
    const char *dot = strchr(text, '.');
    bool found = false;

    *name = (weir__table_name){"", text};
    if (dot == NULL || connection->dialect->schema_query == NULL)
        return WEIR_DB_OK;

    const char *schema = weir_pool_text(pool, text, (size_t)(dot - text));
    if (schema == NULL)
        return weir_db_no_memory(connection->link);
    weir_db_result result =
        weir__ask(connection, connection->dialect->schema_query, &schema, 1, note_row, &found);
    if (found)
        *name = (weir__table_name){schema, dot + 1};
    return result;
}

weir_db_result weir__catalog_check_new_name(weir__connection *connection,
                                            const weir__table_name *name)
{
    const weir_db_dialect *dialect = connection->dialect;
    const char *dot = strchr(name->name, '.');
    weir_buffer twin = {0};

    /* A name such as "Sales Jan. 2024" is not meant to have a schema. */
    bool names_schema = name->name[strcspn(name->name, ". ")] == '.';
    if (names_schema && name->schema[0] == '\0' && dialect->schema_query != NULL)
        return weir_db_fail(connection->link, WEIR_DB_FAILED,
                            "there is no schema \"%.*s\" for table \"%s\"; if the dot is part of "
                            "the table's name, write its schema before it",
                            (int)(dot - name->name), name->name, dot + 1);
    if (dialect->twin_query == NULL)
        return WEIR_DB_OK;

    weir_db_result result = weir__ask_text(connection, dialect->twin_query,
                                           (const char *[]){name->schema, name->name}, 2, &twin);
    if (result == WEIR_DB_OK && twin.data != NULL)
        result = weir_db_fail(connection->link, WEIR_DB_FAILED,
                              "there is no table \"%s\", but there is \"%s\"; weir makes no table "
                              "whose name differs from another's only in letter case",
                              name->name, twin.data);
    weir_buffer_free(&twin);
    return result;
}

weir_db_result weir__catalog_hash_schema(weir__connection *connection, const char *schema,
                                         uint64_t *hash)
{
    weir_db_result result = WEIR_DB_OK;
    weir_buffer home = {0};

    if (schema[0] == '\0' && connection->dialect->schema_query != NULL)
        result = weir__ask_text(connection, connection->dialect->home_query, NULL, 0, &home);
    *hash = weir__hash_text(0, home.data == NULL ? schema : home.data);
    weir_buffer_free(&home);
    return result;
}

typedef struct description {
    const weir_db_driver *driver;
    weir_pool *pool;
    weir__catalog_table *table;
} description;

static bool read_column(void *arg, const weir_value *row, size_t width)
{
    const description *job = arg;
    weir__catalog_table *table = job->table;
    const char *name = weir__pool_value(job->pool, &row[0]);
    const char *declared = weir__pool_value(job->pool, &row[1]);
    weir_db_column column = {.scale = WEIR_DB_ANY_SCALE, .declared = declared};

    (void)width;
    if (name == NULL || declared == NULL)
        return false;
    job->driver->classify(declared, &column);
    weir_buffer_append(&table->name_list, &(weir_name){name, strlen(name)}, sizeof(weir_name));
    weir_buffer_append(&table->type_list, &column, sizeof column);
    return !table->name_list.failed && !table->type_list.failed;
}

weir_db_result weir__catalog_describe(weir__connection *connection, const weir__table_name *name,
                                      weir_pool *pool, weir__catalog_table *table)
{
    weir__catalog_table_free(table);
    weir_db_result result =
        weir__catalog_ask(connection, connection->dialect->columns_query, name, read_column,
                          &(description){connection->driver, pool, table});
    table->names = (const weir_name *)table->name_list.data;
    table->count = table->name_list.size / sizeof(weir_name);
    table->types = (const weir_db_column *)table->type_list.data;
    return result;
}

void weir__catalog_table_free(weir__catalog_table *table)
{
    weir_buffer_free(&table->name_list);
    weir_buffer_free(&table->type_list);
    *table = (weir__catalog_table){0};
}

weir_db_result weir__catalog_has_rows(weir__connection *connection, const weir__table_name *name,
                                      bool *has_rows)
{
    weir__statement query = {.dialect = connection->dialect};

    *has_rows = false;
    weir__statement_add(&query, "SELECT 1 FROM %t LIMIT 1", name);
    return weir__query_once(connection, &query, NULL, note_row, has_rows);
}

weir_db_result weir__catalog_has_more_rows(weir__connection *connection,
                                           const weir__table_name *name, uint64_t count,
                                           bool *has_more)
{
    weir__statement query = {.dialect = connection->dialect};
    char number[WEIR_VALUE_ROOM];

    *has_more = false;
    (void)snprintf(number, sizeof number, "%ju", (uintmax_t)count);
    weir__statement_add(&query, "SELECT 1 FROM %t LIMIT 1 OFFSET %s", name, number);
    return weir__query_once(connection, &query, NULL, note_row, has_more);
}

typedef struct index_search {
    const weir__column_set *columns;
    weir_pool pool;
    const char *index;    /* whose columns are being read */
    size_t seen, matched; /* of them */
    bool found;           /* among the indexes before it */
} index_search;

static bool is_match(const index_search *search)
{
    return search->found ||
           (search->seen == search->columns->count && search->matched == search->seen);
}

static bool read_index_column(void *arg, const weir_value *row, size_t width)
{
    index_search *search = arg;
    const char *index = weir__pool_value(&search->pool, &row[0]);
    const char *column = weir__pool_value(&search->pool, &row[1]);

    (void)width;
    if (index == NULL || column == NULL)
        return false;
    if (strcmp(index, search->index) != 0) {
        search->found = is_match(search);
        search->index = index;
        search->seen = search->matched = 0;
    }
    search->seen++;
    search->matched +=
        weir__column_set_find(search->columns, (weir_name){column, strlen(column)}) >= 0;
    return true;
}

weir_db_result weir__catalog_is_unique(weir__connection *connection, const weir__table_name *name,
                                       const weir__column_set *columns, bool *unique)
{
    index_search search = {.columns = columns, .index = ""};
    weir_db_result result = weir__catalog_ask(connection, connection->dialect->uniques_query, name,
                                              read_index_column, &search);

    *unique = is_match(&search);
    weir_pool_free(&search.pool);
    return result;
}

weir_db_result weir__catalog_test(weir__connection *connection, const char *query,
                                  const weir__table_name *name, bool *holds)
{
    *holds = false;
    return weir__catalog_ask(connection, query, name, note_row, holds);
}

typedef struct table_search {
    weir_pool *pool;
    weir_buffer *list;
} table_search;

static bool read_table(void *arg, const weir_value *row, size_t width)
{
    const table_search *search = arg;
    weir__table_name table = {weir__pool_value(search->pool, &row[0]),
                              weir__pool_value(search->pool, &row[1])};

    (void)width;
    if (table.schema == NULL || table.name == NULL)
        return false;
    weir_buffer_append(search->list, &table, sizeof table);
    return !search->list->failed;
}

weir_db_result weir__catalog_list_tables(weir__connection *connection, const char *query,
                                         const weir__table_name *name, weir_pool *pool,
                                         weir_buffer *list)
{
    table_search search = {pool, list};

    return name == NULL ? weir__ask(connection, query, NULL, 0, read_table, &search)
                        : weir__catalog_ask(connection, query, name, read_table, &search);
}

weir_db_result weir__catalog_exists(weir__connection *connection, const weir__table_name *name,
                                    bool *exists)
{
    return weir__catalog_test(connection, connection->dialect->columns_query, name, exists);
}

typedef struct referred_search {
    const weir__column_set *columns;
    size_t *places, count;
    bool lacks_one;
} referred_search;

static bool read_referred(void *arg, const weir_value *row, size_t width)
{
    referred_search *search = arg;
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *name = weir_value_print(&row[0], room, &size);
    ptrdiff_t place = weir__column_set_find(search->columns, (weir_name){name, size});

    (void)width;
    search->lacks_one |= place < 0;
    if (place >= 0 && search->count < search->columns->count)
        search->places[search->count++] = (size_t)place;
    return true;
}

weir_db_result weir__catalog_find_referred(weir__connection *connection,
                                           const weir__table_name *name,
                                           const weir__column_set *columns, size_t *places,
                                           size_t *count)
{
    const char *query = connection->dialect->referred_query;
    referred_search search = {.columns = columns};

    search.places = places;
    weir_db_result result = weir__catalog_ask(connection, query, name, read_referred, &search);
    *count = search.lacks_one ? 0 : search.count;
    return result;
}
