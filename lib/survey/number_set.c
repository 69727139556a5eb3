#include "number_set.h"

#include <stdlib.h>

/* The first columns take up to 8 MiB between them, and each later one 2 KiB. */
enum {
    FIRST_COLUMNS = 64,
    FIRST_LIMIT = 10000,
    FIRST_SLOT_BITS = 14,
    LATER_LIMIT = 150,
    LATER_SLOT_BITS = 8,
};

weir__number_set *weir__number_set_create(size_t index)
{
    weir__number_set *set = calloc(1, sizeof *set);

    if (set != NULL) {
        set->limit = index < FIRST_COLUMNS ? FIRST_LIMIT : LATER_LIMIT;
        set->slot_bits = index < FIRST_COLUMNS ? FIRST_SLOT_BITS : LATER_SLOT_BITS;
    }
    return set;
}

void weir__number_set_free(weir__number_set *set)
{
    if (set != NULL)
        free(atomic_load(&set->slots));
    free(set);
}

static _Atomic uint64_t *make_slots(weir__number_set *set)
{
    _Atomic uint64_t *slots = atomic_load(&set->slots);

    if (slots != NULL)
        return slots;
    _Atomic uint64_t *made = calloc((size_t)1 << set->slot_bits, sizeof *made);
    if (made == NULL || atomic_compare_exchange_strong(&set->slots, &slots, made))
        return made;
    free(made);
    return slots;
}

weir__number_verdict weir__number_set_insert(weir__number_set *set, uint64_t entry)
{
    _Atomic uint64_t *slots = make_slots(set);
    size_t size = (size_t)1 << set->slot_bits, first = entry >> (64 - set->slot_bits);

    if (slots == NULL)
        return WEIR__NUMBER_NO_MEMORY;
    for (size_t step = 0; step < size; step++) {
        _Atomic uint64_t *slot = &slots[(first + step) & (size - 1)];
        uint64_t found = atomic_load(slot);

        if (found == 0 && atomic_compare_exchange_strong(slot, &found, entry))
            return atomic_fetch_add(&set->count, 1) < set->limit ? WEIR__NUMBER_KEPT
                                                                 : WEIR__NUMBER_IN_DOUBT;
        if ((found ^ entry) >> WEIR__DECIMALS_BITS == 0)
            return found == entry ? WEIR__NUMBER_KEPT : WEIR__NUMBER_IN_DOUBT;
    }
    return WEIR__NUMBER_IN_DOUBT;
}

void weir__number_set_list(const weir__number_set *set, weir_buffer *out)
{
    _Atomic uint64_t *slots = atomic_load(&set->slots);

    for (size_t i = 0; slots != NULL && i < (size_t)1 << set->slot_bits; i++) {
        uint64_t entry = atomic_load(&slots[i]);
        if (entry != 0)
            weir_buffer_append(out, &entry, sizeof entry);
    }
}
