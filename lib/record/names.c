#include "names.h"

#include <string.h>
#include <utf8proc.h>
#include <xxhash.h>

uint64_t weir__name_hash(weir_name name, uint64_t seed)
{
    return XXH3_64bits_withSeed(name.text, name.size, seed);
}

bool weir__name_equal(weir_name a, weir_name b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.text, b.text, a.size) == 0);
}

/* Takes one character off the text, folded. A byte that is not UTF-8 stands for itself. */
static int32_t take_folded(const char **text)
{
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)*text, -1, &character);

    if (size < 0)
        return -(int32_t)(uint8_t) * (*text)++;
    *text += size;
    return character == '_' ? ' ' : utf8proc_tolower(character);
}

bool weir__name_alike(const char *a, const char *b)
{
    while (*a != '\0' && *b != '\0')
        if (take_folded(&a) != take_folded(&b))
            return false;
    return *a == *b;
}

size_t weir__name_index_slots(size_t name_count)
{
    size_t slots = 2;

    while (slots < 2 * name_count)
        slots *= 2;
    return slots;
}

void weir__name_index_add(weir__name_index *index, const weir_name *names, size_t position)
{
    size_t mask = index->slot_count - 1;
    size_t at = weir__name_hash(names[position], 0) & mask;

    while (index->slots[at] != 0)
        at = (at + 1) & mask;
    index->slots[at] = (uint32_t)position + 1;
}

ptrdiff_t weir__name_index_find(const weir__name_index *index, const weir_name *names,
                                weir_name name)
{
    if (index->slot_count == 0)
        return -1;

    size_t mask = index->slot_count - 1;
    for (size_t at = weir__name_hash(name, 0) & mask; index->slots[at] != 0; at = (at + 1) & mask)
        if (weir__name_equal(names[index->slots[at] - 1], name))
            return (ptrdiff_t)index->slots[at] - 1;
    return -1;
}
