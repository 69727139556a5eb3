#include "record_filter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { TURNS = 8 /* bits that a record sets */, TOP_LEVEL = 32 };

static const char digits[] = "0123456789abcdef";

static bool is_covered(uint32_t hash, unsigned level)
{
    return (uint64_t)hash >> (TOP_LEVEL - level) == 0;
}

void weir__record_filter_add(weir__record_filter *filter, uint32_t hash)
{
    while (filter->count == WEIR__FILTER_RECORDS && filter->level < TOP_LEVEL) {
        filter->level++;
        filter->count = 0;
        for (size_t i = 0; i < WEIR__FILTER_RECORDS; i++)
            if (is_covered(filter->hashes[i], filter->level))
                filter->hashes[filter->count++] = filter->hashes[i];
    }
    if (is_covered(hash, filter->level) && filter->count < WEIR__FILTER_RECORDS)
        filter->hashes[filter->count++] = hash;
}

static size_t bit_of(uint32_t hash, uint64_t turn, size_t digit_count)
{
    uint64_t mixed = XXH3_64bits_withSeed(&hash, sizeof hash, turn) >> 32;

    return (size_t)(mixed * (4 * digit_count) >> 32);
}

const char *weir__record_filter_spell(weir__record_filter *filter)
{
    size_t size = filter->count * WEIR__FILTER_DIGITS;
    char *bits = filter->text + 2;

    if (filter->count <= WEIR_SAMPLE_SIZE)
        return NULL;
    (void)snprintf(filter->text, sizeof filter->text, "%02x", filter->level);
    memset(bits, 0, size + 1);
    for (size_t i = 0; i < filter->count; i++) {
        for (uint64_t turn = 0; turn < TURNS; turn++) {
            size_t bit = bit_of(filter->hashes[i], turn, size);
            bits[bit / 4] = (char)(bits[bit / 4] | 1 << bit % 4);
        }
    }
    for (size_t i = 0; i < size; i++)
        bits[i] = digits[(size_t)bits[i]];
    return filter->text;
}

static bool has(const char *bits, size_t size, uint32_t hash)
{
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        size_t bit = bit_of(hash, turn, size);
        const char *digit = strchr(digits, bits[bit / 4]);
        if (digit == NULL || !((digit - digits) >> bit % 4 & 1))
            return false;
    }
    return true;
}

bool weir__record_filter_holds(const char *text, const weir_sample *sample)
{
    size_t size = text != NULL ? strlen(text) : 0, tried = 0, hits = 0;

    if (size <= 2)
        return false;

    unsigned long level = strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    for (; level <= TOP_LEVEL && tried < sample->count &&
           is_covered(sample->hashes[tried], (unsigned)level);
         tried++)
        hits += has(text + 2, size - 2, sample->hashes[tried]);
    /* One record says too little of an input that has others. */
    return 2 * hits > tried && (hits > 1 || sample->count == 1);
}
