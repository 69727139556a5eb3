/* Finding, across ranks, the first rank that has each key.
 *
 * Each key belongs to the rank that its hash names. That rank takes the key's entries in rank
 * order, which is input order, merges them, and answers each. No rank holds more than its own keys
 * and its share of everyone's. */
#ifndef WEIR_STEPS_KEY_RANKS_H
#define WEIR_STEPS_KEY_RANKS_H

#include "key_table.h"

typedef struct weir__exchange {
    void *arg;
    /* These two may be NULL, if only the keys matter. */
    void (*pack)(void *arg, const void *payload, weir_buffer *message);
    /** Takes what `pack` added from the message, and merges it into a payload of `table`. */
    weir_status (*merge)(weir_context *context, void *arg, weir__key_table *table, void *payload,
                         weir_buffer *message);
    /** Called for each of this rank's entries. If it `is_first`, and there is a `pack`, the message
     *  starts with the merged payload, to be taken. */
    weir_status (*settle)(weir_context *context, void *arg, void *payload, bool is_first,
                          weir_buffer *message);
} weir__exchange;

/** Meets the other ranks twice. */
weir_status weir__exchange_keys(weir_context *context, weir__key_table *table,
                                const weir__exchange *how);

#endif
