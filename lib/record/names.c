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
    int32_t character = (uint8_t) * *text;

    if (character < 0x80) {
        ++*text;
        return character == '_' ? ' ' : character + (character >= 'A' && character <= 'Z' ? 32 : 0);
    }
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)*text, -1, &character);

    if (size < 0)
        return -(int32_t)(uint8_t) * (*text)++;
    *text += size;
    return utf8proc_tolower(character);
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

/* A slot may be filled while others search the names before it, who never follow it. */
static void fill_slot(weir__name_index *index, size_t at, size_t position)
{
    __atomic_store_n(&index->slots[at], (uint32_t)position + 1, __ATOMIC_RELAXED);
}

/* Names are added in order, so one that the searcher lacks stands where its index had a gap. */
static size_t read_slot(const weir__name_index *index, size_t at, size_t count)
{
    size_t number = __atomic_load_n(&index->slots[at & (index->slot_count - 1)], __ATOMIC_RELAXED);

    return number <= count ? number : 0;
}

void weir__name_index_add(weir__name_index *index, const weir_name *names, size_t position)
{
    size_t mask = index->slot_count - 1;
    size_t at = weir__name_hash(names[position], 0) & mask;

    while (index->slots[at] != 0)
        at = (at + 1) & mask;
    fill_slot(index, at, position);
}

ptrdiff_t weir__name_index_find(const weir__name_index *index, const weir_name *names, size_t count,
                                weir_name name)
{
    if (index->slot_count == 0)
        return -1;

    for (size_t at = weir__name_hash(name, 0), number; (number = read_slot(index, at, count)) != 0;
         at++)
        if (weir__name_equal(names[number - 1], name))
            return (ptrdiff_t)number - 1;
    return -1;
}

size_t weir__loose_index_slots(size_t name_count)
{
    enum { SHORT_ARRAY = 64 };

    return name_count <= SHORT_ARRAY ? 0 : weir__name_index_slots(name_count);
}

static size_t loose_slot(const weir__name_index *index, const char *name)
{
    uint64_t hash = 0;

    while (*name != '\0')
        hash = (hash ^ hash >> 29 ^ (uint32_t)take_folded(&name)) * 0x9e3779b97f4a7c15;
    return (hash >> 32) & (index->slot_count - 1);
}

void weir__loose_index_add(weir__name_index *index, const char *name, size_t position)
{
    size_t at = loose_slot(index, name);

    while (index->slots[at] != 0)
        at = (at + 1) & (index->slot_count - 1);
    fill_slot(index, at, position);
}

ptrdiff_t weir__loose_find(const weir__name_index *index, weir__name_array names, const char *name)
{
    bool indexed = index->slot_count > 0;
    size_t start = indexed ? loose_slot(index, name) : 0, alike = 0;
    ptrdiff_t found = -1;

    for (size_t i = 0; i < names.count; i++) {
        size_t number = indexed ? read_slot(index, start + i, names.count) : i + 1;
        if (number == 0)
            break;
        const char *other =
            *(const char *const *)((const char *)names.items + (number - 1) * names.item_size);
        if (!weir__name_alike(other, name))
            continue;
        found = (ptrdiff_t)number - 1;
        if (strcmp(other, name) == 0)
            return found;
        alike++;
    }
    return alike == 1 ? found : -1;
}
