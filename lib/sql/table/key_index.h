/* Indexes on the key of an upsert. */
#ifndef WEIR_SQL_KEY_INDEX_H
#define WEIR_SQL_KEY_INDEX_H

#include "sql/connection/catalog.h"

/** Makes an index by which rows are found. */
weir_db_result weir__key_index_make(weir__connection *connection, const weir__table_name *table,
                                    const weir__column_set *key);

/** Makes the key unique, unless it is. That is refused if two rows share a key. */
weir_db_result weir__key_index_make_unique(weir__connection *connection,
                                           const weir__table_name *table,
                                           const weir__column_set *key);

/** Whether a primary key is sure to cover all of a value, if it has that many columns. */
bool weir__key_index_covers(const weir_value *value, size_t column_count);
/** For a new table, in a dialect whose indexes need prefixes: likewise, as its primary key. */
weir_db_result weir__key_index_make_primary(weir__connection *connection,
                                            const weir__table_name *table,
                                            const weir__column_set *key);

#endif
