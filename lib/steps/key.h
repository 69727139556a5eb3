/* Keys as bytes, which are equal when the values are.
 *
 * A number stands as its shortest plain spelling and a timestamp as its time in UTC, so they
 * compare by worth, and equal the text that spells them so. Text stands as it is: 007 is not 7. */
#ifndef WEIR_STEPS_KEY_H
#define WEIR_STEPS_KEY_H

#include "column_list.h"
#include "key_table.h"

/** Adds a value to a key's bytes, as its `index`th part. */
void weir__key_add(weir_buffer *key, size_t index, const weir_value *value);

/** The key is good during the call. */
typedef weir_status weir__key_visitor(weir_context *context, void *self, weir_record *record,
                                      const weir__key *key);

/** Visits each record in turn with its key, which the visitor is about to look for in `table`.
 *  The key is made of those columns, with null for one that the record lacks. If `columns` is NULL
 *  it is made of the whole record, with its names but not their order. */
weir_status weir__keys_visit(weir_context *context, const weir__column_list *columns,
                             const weir__key_table *table, weir_record *const *records,
                             size_t count, weir__key_visitor *visit, void *self);

/** Rejects the record, and sets `*status`, if it lacks a column of the key. Taken as null, a
 *  misspelt column would make every record a duplicate of the first. */
bool weir__key_is_lacking(weir_context *context, weir_record *record,
                          const weir__column_list *columns, weir_status *status);

/** Rejects the record with a reason that shows its key between `before` and `after`. */
weir_status weir__key_reject(weir_context *context, weir_record *record,
                             const weir__column_list *columns, const char *before,
                             const char *after);

#endif
