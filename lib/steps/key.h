/* Keys of one or more columns as bytes, which are equal when the values are. See
 * weir_value_to_key(). */
#ifndef WEIR_STEPS_KEY_H
#define WEIR_STEPS_KEY_H

#include "column_list.h"

/** Adds a value to a key's bytes, as its `index`th part. */
void weir__key_add(weir_buffer *key, size_t index, const weir_value *value);

/** Adds a whole key: those columns of the record, with null for one that it lacks. */
void weir__key_add_columns(weir_buffer *key, const weir__column_list *columns,
                           const weir_record *record);

/** Rejects the record, and sets `*status`, if it lacks a column of the key. Taken as null, a
 *  misspelt column would make every record a duplicate of the first. */
bool weir__key_is_lacking(weir_context *context, weir_record *record,
                          const weir__column_list *columns, weir_status *status);

/** Rejects the record with a reason that shows its key between `before` and `after`. */
weir_status weir__key_reject(weir_context *context, weir_record *record,
                             const weir__column_list *columns, const char *before,
                             const char *after);

#endif
