/* What a database says about its tables. */
#ifndef WEIR_SQL_CATALOG_H
#define WEIR_SQL_CATALOG_H

#include "connection.h"

/** All zeros is a table that does not exist. */
typedef struct weir__catalog_table {
    size_t count; /* of columns */
    const weir_name *names;
    const weir_db_column *types;
    weir_buffer name_list, type_list;
} weir__catalog_table;

/** Takes `a.b` as table b of schema a if there is such a schema. The names lie in `pool`. */
weir_db_result weir__catalog_resolve(weir__connection *connection, weir_pool *pool,
                                     const char *text, weir__table_name *name);

/** Replaces what `table` held. Its text lies in `pool`. */
weir_db_result weir__catalog_describe(weir__connection *connection, const weir__table_name *name,
                                      weir_pool *pool, weir__catalog_table *table);
void weir__catalog_table_free(weir__catalog_table *table);

weir_db_result weir__catalog_exists(weir__connection *connection, const weir__table_name *name,
                                    bool *exists);
weir_db_result weir__catalog_has_rows(weir__connection *connection, const weir__table_name *name,
                                      bool *has_rows);

/** Whether it has more than `count` rows. No more than that many are read. */
weir_db_result weir__catalog_has_more_rows(weir__connection *connection,
                                           const weir__table_name *name, uint64_t count,
                                           bool *has_more);

/** What a load must know of a table besides its columns. All zeros is a plain one. */
typedef struct weir__table_traits {
    bool is_view;
    bool is_unreadable;      /* by this user */
    bool hides_rows;         /* a policy may, from this user */
    bool has_triggers;       /* or rules, which can tell how the rows came */
    bool one_by_one;         /* nothing faster does what an INSERT for each row does */
    bool resolves_conflicts; /* by clauses of its own, such as ON CONFLICT IGNORE */
} weir__table_traits;

weir_db_result weir__catalog_read_traits(weir__connection *connection, const weir__table_name *name,
                                         weir__table_traits *traits);

/** What some columns get when an INSERT leaves them out. Both are NULL if that is null for all. */
typedef struct weir__defaults {
    bool *exist;
    const char **sql; /* for another table to use; empty if there is no such SQL */
} weir__defaults;

/** The arrays have an item for each of `columns`, and lie in `pool`. */
weir_db_result weir__catalog_read_defaults(weir__connection *connection,
                                           const weir__table_name *name,
                                           const weir__column_set *columns, weir_pool *pool,
                                           weir__defaults *defaults);

/** For a table that is missing: fails if its name looks like a slip. */
weir_db_result weir__catalog_check_new_name(weir__connection *connection,
                                            const weir__table_name *name);

/** Runs one of the dialect's queries about a table. NULL gives no rows. */
weir_db_result weir__catalog_ask(weir__connection *connection, const char *query,
                                 const weir__table_name *name, weir__row_reader *read, void *arg);

/** For a query that gives schemas and tables: appends a weir__table_name for each to `list`, with
 *  its text in `pool`. `name` is NULL if the query has no parameters. */
weir_db_result weir__catalog_list_tables(weir__connection *connection, const char *query,
                                         const weir__table_name *name, weir_pool *pool,
                                         weir_buffer *list);

/** Whether one of the dialect's queries about a table, which may be NULL, gives a row. */
weir_db_result weir__catalog_test(weir__connection *connection, const char *query,
                                  const weir__table_name *name, bool *holds);

/** Whether an index makes exactly these columns unique. */
weir_db_result weir__catalog_is_unique(weir__connection *connection, const weir__table_name *name,
                                       const weir__column_set *columns, bool *unique);

/** Finds the places among `columns` of those that other rows may refer to, in `places`, which has
 *  room for all. `*count` is 0 if there are none, or if one is not among them. */
weir_db_result weir__catalog_find_referred(weir__connection *connection,
                                           const weir__table_name *name,
                                           const weir__column_set *columns, size_t *places,
                                           size_t *count);

/** Fails if the table, or one behind it if it is a view, cannot roll back. */
weir_db_result weir__catalog_require_rollback(weir__connection *connection,
                                              const weir__table_name *name);

/** A hash of a schema's name, or of the default schema's if that is empty. An advisory lock is seen
 *  from every schema, so this hash is part of its key. */
weir_db_result weir__catalog_hash_schema(weir__connection *connection, const char *schema,
                                         uint64_t *hash);

#endif
