#include "hash_bag.h"

#include <stdlib.h>
#include <string.h>

/* A letter holds six bits, counted from the character 0. So it is never a space. */
enum { LETTER_BITS = 6, LETTER_MASK = (1 << LETTER_BITS) - 1 };

void weir__hash_spell(uint64_t hash, weir_buffer *text)
{
    char *to = weir_buffer_reserve(text, WEIR__HASH_LETTERS + 1);

    if (to == NULL)
        return;
    for (size_t i = 0; i < WEIR__HASH_LETTERS; i++, hash >>= LETTER_BITS)
        to[i] = (char)('0' + (hash & LETTER_MASK));
    to[WEIR__HASH_LETTERS] = '\0';
    text->size += WEIR__HASH_LETTERS;
}

void weir__hash_bag_add(weir__hash_bag *bag, uint64_t hash)
{
    weir_buffer_append(&bag->hashes, &hash, sizeof hash);
}

void weir__hash_bag_read(weir__hash_bag *bag, const char *text)
{
    for (size_t count = strcspn(text, " ") / WEIR__HASH_LETTERS; count > 0; count--) {
        uint64_t hash = 0;

        for (size_t i = 0; i < WEIR__HASH_LETTERS; i++)
            hash |= (uint64_t)((unsigned)(*text++ - '0') & LETTER_MASK) << (i * LETTER_BITS);
        weir__hash_bag_add(bag, hash);
    }
}

int weir__by_hash(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

    return (x > y) - (x < y);
}

bool weir__hash_bag_seal(weir__hash_bag *bag)
{
    uint64_t *hashes = (uint64_t *)bag->hashes.data;
    size_t count = bag->hashes.size / sizeof *hashes, distinct = 0;

    if (count == 0 || bag->hashes.failed)
        return !bag->hashes.failed;
    bag->counts = calloc(count, sizeof *bag->counts);
    if (bag->counts == NULL)
        return false;
    qsort(hashes, count, sizeof *hashes, weir__by_hash);
    for (size_t i = 0; i < count; i++) {
        if (distinct == 0 || hashes[i] != hashes[distinct - 1])
            hashes[distinct++] = hashes[i];
        bag->counts[distinct - 1]++;
    }
    bag->hashes.size = distinct * sizeof *hashes;
    bag->left = count;
    return true;
}

static uint32_t *find(const weir__hash_bag *bag, uint64_t hash)
{
    const uint64_t *hashes = (const uint64_t *)bag->hashes.data;
    const uint64_t *found = bag->left == 0 ? NULL
                                           : bsearch(&hash, hashes, bag->hashes.size / sizeof hash,
                                                     sizeof hash, weir__by_hash);

    return found != NULL ? &bag->counts[found - hashes] : NULL;
}

uint32_t weir__hash_bag_count(const weir__hash_bag *bag, uint64_t hash)
{
    const uint32_t *count = find(bag, hash);

    return count != NULL ? *count : 0;
}

bool weir__hash_bag_take(weir__hash_bag *bag, uint64_t hash)
{
    uint32_t *count = find(bag, hash);

    if (count == NULL || *count == 0)
        return false;
    --*count;
    bag->left--;
    return true;
}

bool weir__hash_bag_has_repeats(const weir__hash_bag *bag)
{
    return bag->left > bag->hashes.size / sizeof(uint64_t);
}

void weir__hash_bag_free(weir__hash_bag *bag)
{
    weir_buffer_free(&bag->hashes);
    free(bag->counts);
    *bag = (weir__hash_bag){0};
}
