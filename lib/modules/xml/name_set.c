#include "name_set.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { FIRST_SLOTS = 16 };

/* The slot that has the name, or the empty one where it belongs. */
static size_t *slot_for(const xml_name_set *set, const char *text, size_t start)
{
    const char *name = text + start;
    size_t size = (size_t)((const char *)rawmemchr(name, '=') - name) + 1;

    for (size_t at = XXH3_64bits(name, size);; at++) {
        size_t *slot = &set->slots[at & (set->slot_count - 1)];
        if (*slot == 0 || strncmp(text + *slot, name, size) == 0)
            return slot;
    }
}

static bool grow(xml_name_set *set, const char *text)
{
    xml_name_set larger = {.slot_count = set->count > 0 ? 2 * set->slot_count : FIRST_SLOTS,
                           .count = set->count};

    if ((larger.slots = calloc(larger.slot_count, sizeof *larger.slots)) == NULL)
        return false;
    for (size_t i = 0; i < set->slot_count; i++)
        if (set->slots[i] != 0)
            *slot_for(&larger, text, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = larger;
    return true;
}

bool xml_name_set_add(xml_name_set *set, weir_buffer *out, size_t start)
{
    if (out->failed || (2 * set->count >= set->slot_count && !grow(set, out->data))) {
        out->failed = true;
        return false;
    }

    size_t *slot = slot_for(set, out->data, start);
    if (*slot != 0)
        return false;
    *slot = start;
    set->count++;
    return true;
}

void xml_name_set_free(xml_name_set *set)
{
    free(set->slots);
    *set = (xml_name_set){0};
}
