/* The two types of item. A wide one starts with a narrow one, so one variable serves for both. */
#ifndef TEST_ITEM_H
#define TEST_ITEM_H

#include "plan.h"

#include <string.h>

/* An item's owner is the producer whose input it came of, or one of these. */
enum { OWNER_HOOK = MOST_PRODUCERS, OWNER_RIVAL, OWNERS };

enum { HOPS = 2, MOST_AT_ONCE = 200 };

typedef struct {
    uint64_t value;
    uint32_t serial;
    uint16_t hops; /* How many more times it may leave the straight road, or multiply. */
    uint16_t owner;
} item;

typedef struct {
    item item;
    uint64_t seal; /* Shows that the whole of it was copied. */
} wide_item;

static inline size_t item_size(bool is_wide)
{
    return is_wide ? sizeof(wide_item) : sizeof(item);
}

static inline wide_item item_widen(item narrow)
{
    return (wide_item){narrow, ~narrow.value};
}

static inline void item_store(void *items, size_t index, bool is_wide, item stored)
{
    wide_item wide = item_widen(stored);

    memcpy((char *)items + index * item_size(is_wide), &wide, item_size(is_wide));
}

#endif
