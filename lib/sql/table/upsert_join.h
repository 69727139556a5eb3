/* An upsert's updates for many rows at once, where each statement would cost a round trip. The rows
 * are inserted into a temporary table with the same types, and one UPDATE joins that.
 *
 * So each value is converted as an assignment to its column would convert it. */
#ifndef WEIR_SQL_UPSERT_JOIN_H
#define WEIR_SQL_UPSERT_JOIN_H

#include "inserter.h"

/** It must stay where it was made. What it points to must outlive it. */
typedef struct weir__upsert_join {
    const weir__destination *to;
    weir__table_name temporary;
    char name[sizeof "weir_rows_0123456789abcdef"];
    weir__statement drop, create, count_keys, update;
    bool is_usable;
    weir_buffer values;
} weir__upsert_join;

void weir__upsert_join_make(weir__upsert_join *self, const weir__destination *to,
                            const weir__ordinals *key);
/** The rows have every column, and keys that the table spells as they do. Adds those that changed
 *  to `*updated`. If it leaves `*is_done` false, it has changed none. */
weir_db_result weir__upsert_join_update(weir__upsert_join *self, weir__connection *connection,
                                        const weir_value *const *rows, size_t count,
                                        uint64_t *updated, bool *is_done);
void weir__upsert_join_free(weir__upsert_join *self);

#endif
