/* An upsert's lookups and updates for many rows at once, where the driver can send each column as
 * an array. One such statement costs the server far less than a statement for each row. */
#ifndef WEIR_SQL_UPSERT_ARRAYS_H
#define WEIR_SQL_UPSERT_ARRAYS_H

#include "inserter.h"

/** It must stay where it was made. What it points to must outlive it. */
typedef struct weir__upsert_arrays {
    const weir__destination *to;
    const weir__ordinals *key;
    weir__statement find, find_in_range, update;
    weir_buffer arrays, answer, ids;
} weir__upsert_arrays;

/* What a lookup says of each row. */
enum { WEIR__KEY_MISSING = '0', WEIR__KEY_PRESENT, WEIR__KEY_SPELLED_OTHERWISE };

void weir__upsert_arrays_make(weir__upsert_arrays *self, const weir__destination *to,
                              const weir__ordinals *key);
/** Whether these rows are worth sending as arrays, and the table could not tell the difference. */
bool weir__upsert_arrays_suit(const weir__upsert_arrays *self, const weir__connection *connection,
                              const weir_value *const *rows, size_t count);
/** Points `*answers` at one answer for each row, or at NULL if the database takes two of the keys
 *  for the same. They last until the next call. */
weir_db_result weir__upsert_arrays_find(weir__upsert_arrays *self, weir__connection *connection,
                                        const weir_value *const *rows, size_t count,
                                        const char **answers);
/** The rows have every column, and different keys that the table spells as they do. Adds those that
 *  changed to `*updated`. */
weir_db_result weir__upsert_arrays_update(weir__upsert_arrays *self, weir__connection *connection,
                                          const weir_value *const *rows, size_t count,
                                          uint64_t *updated);
void weir__upsert_arrays_free(weir__upsert_arrays *self);

#endif
