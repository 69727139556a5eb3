/*
 * The queue of a `keep_order` process also carries the items that skip it, or a pipe around it.
 * So it holds entries: an item, and after it a pointer to the segment that the item is skipping, or
 * NULL. A skipping item passes through every process of that segment, untouched and in its turn.
 */
#ifndef WEIR_ENGINE_ENTRY_H
#define WEIR_ENGINE_ENTRY_H

#include "engine.h"

static inline bool weir__holds_entries(const weir_instance *process)
{
    return process->segment.keep_order;
}

static inline weir_instance *weir__entry_skips(const weir_instance *process, const char *entry)
{
    weir_instance *skipped = NULL;

    memcpy(&skipped, entry + process->items.size - sizeof skipped, sizeof skipped);
    return skipped;
}

/* What the queue of such a process holds. */
weir__item_type weir__entry_type(weir_instance *process);

/* Copies items into the form that the queue of any process holds. */
void weir__entries_wrap(const weir_instance *process, const weir_instance *skipped, char *entries,
                        const char *items, size_t count);

/* Turns the first entries, as far as they skip the same segment, into items. Returns how many. */
size_t weir__entries_unwrap(const weir_instance *process, char *entries, size_t count);

#endif
