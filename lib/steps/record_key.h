/* A whole record as a key. It is made of the names and values of the columns, but not their order.
 */
#ifndef WEIR_STEPS_RECORD_KEY_H
#define WEIR_STEPS_RECORD_KEY_H

#include <weir/schema.h>

/** What one worker remembers of the columns that it met last. It starts as all zeros. */
typedef struct weir__record_keys {
    uint32_t columns_id;
    bool are_usual;
    weir_buffer sorted; /* pointers to their names, in alphabetical order */
} weir__record_keys;

/** Adds the record to `key`. Its names are left out if they are just those of `usual`, so keys are
 *  comparable only if they were made with the same schema. */
void weir__record_key_add(weir__record_keys *memory, const weir_schema *usual,
                          const weir_record *record, weir_buffer *key);

/** A hash that is equal for records with equal keys. */
uint64_t weir__record_key_hash(const weir_record *record, weir_buffer *scratch);

#endif
