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

/** These fail if the table cannot roll back, and if emptying it would change another table. */
weir_db_result weir__catalog_require_rollback(weir__connection *connection,
                                              const weir__table_name *name);
weir_db_result weir__catalog_require_no_cascade(weir__connection *connection,
                                                const weir__table_name *name);

/** A hash of a schema's name, or of the usual one's if that is empty. Claims can be seen from every
 *  schema, so this is part of their keys. */
weir_db_result weir__catalog_hash_schema(weir__connection *connection, const char *schema,
                                         uint64_t *hash);

#endif
