/* Keys as bytes, which are equal when the values are.
 *
 * A number stands as its shortest plain spelling and a timestamp as its time in UTC, so they
 * compare by worth, and equal the text that spells them so. Text stands as it is: 007 is not 7. */
#ifndef WEIR_STEPS_KEY_H
#define WEIR_STEPS_KEY_H

#include "picks.h"
#include "table.h"

/** Adds one value to a key. */
void weir__key_add(weir_buffer *key, const weir_value *value);

/** Makes `key` of the record's values in those columns, taking one that it lacks as null. */
void weir__key_make(weir_buffer *key, const weir__picks *columns, const weir_record *record);

/** For speed alone, before the key of records[at] is looked for: now and then starts fetching the
 *  entries of the next few. `key` is room to work in. */
void weir__key_look_ahead(weir_buffer *key, const weir__picks *columns, const weir__table *table,
                          weir_record *const *records, size_t count, size_t at);

/** Rejects the record with a reason that shows its key between `before` and `after`. */
weir_status weir__key_reject(weir_context *context, weir_record *record, const weir__picks *columns,
                             const char *before, const char *after);

/** Appends a value for a message. */
void weir__value_quote(const weir_value *value, weir_buffer *out);

#endif
