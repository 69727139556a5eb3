/* The different numbers of a column, kept to find two that differ only in their trailing zeros.
 *
 * Any threads may add at once. A slot is filled once, by compare-and-swap, and never changes, so
 * two spellings of one number meet in the same slot whichever comes first. Whether a set has met
 * such a pair, or more numbers than its limit, therefore does not depend on the order. */
#ifndef WEIR_SURVEY_NUMBER_SET_H
#define WEIR_SURVEY_NUMBER_SET_H

#include <stdatomic.h>
#include <weir/value.h>

/* An entry is a hash of a number's worth, with the decimals that it was written with below. */
enum { WEIR__DECIMALS_BITS = 5 };

typedef struct weir__number_set {
    _Atomic(_Atomic uint64_t *) slots; /* NULL until the first number; a free slot is 0 */
    atomic_uint count;
    unsigned limit, slot_bits;
} weir__number_set;

typedef enum weir__number_verdict {
    WEIR__NUMBER_KEPT,
    WEIR__NUMBER_IN_DOUBT, /* it was written in another way before, or the set is full */
    WEIR__NUMBER_NO_MEMORY,
} weir__number_verdict;

/** For the column at `index`. NULL if memory ran out. */
weir__number_set *weir__number_set_create(size_t index);
void weir__number_set_free(weir__number_set *set);

weir__number_verdict weir__number_set_insert(weir__number_set *set, uint64_t entry);

/** Appends each entry as a uint64_t. No thread may be adding. */
void weir__number_set_list(const weir__number_set *set, weir_buffer *out);

/** `digits` has `needed` decimals and no trailing zero among them. */
static inline uint64_t weir__number_entry(int64_t digits, int32_t needed, int32_t written)
{
    uint64_t worth = (uint64_t)digits << WEIR__DECIMALS_BITS | (uint64_t)needed;
    uint64_t hash = worth * UINT64_C(0x9E3779B97F4A7C15);

    return hash >> WEIR__DECIMALS_BITS << WEIR__DECIMALS_BITS | (uint64_t)(written + 1);
}

/** Most numbers of a column that is not yet full have been seen before, and take no call. */
static inline weir__number_verdict weir__number_set_add(weir__number_set *set, uint64_t entry)
{
    /* Acquire pairs with the swap in make_slots(), so that the slots are seen as zeros. */
    _Atomic uint64_t *slots = atomic_load_explicit(&set->slots, memory_order_acquire);

    if (slots != NULL &&
        atomic_load_explicit(&slots[entry >> (64 - set->slot_bits)], memory_order_relaxed) == entry)
        return WEIR__NUMBER_KEPT;
    return weir__number_set_insert(set, entry);
}

#endif
