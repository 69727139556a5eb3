/* Lists of 64-bit hashes: as text for weir_progress, and as a multiset to tick off. */
#ifndef WEIR_SQL_HASH_BAG_H
#define WEIR_SQL_HASH_BAG_H

#include <stdint.h>
#include <weir/buffer.h>

enum { WEIR__HASH_LETTERS = 11 };

/** Appends that many letters, with a NUL after them that `size` does not count. */
void weir__hash_spell(uint64_t hash, weir_buffer *text);

/** For qsort() and bsearch(), on items that start with a uint64_t. */
int weir__by_hash(const void *a, const void *b);

/** All zeros is an empty bag. Add to it, seal it, and then look and take. */
typedef struct weir__hash_bag {
    weir_buffer hashes; /* once sealed, sorted and distinct */
    uint32_t *counts;
    uint64_t left; /* the sum of the counts */
} weir__hash_bag;

void weir__hash_bag_add(weir__hash_bag *bag, uint64_t hash);
/** Adds the hashes that are spelled in the text, up to its first space or its end. */
void weir__hash_bag_read(weir__hash_bag *bag, const char *text);
/** Returns false if memory ran out, now or while adding. */
bool weir__hash_bag_seal(weir__hash_bag *bag);

uint32_t weir__hash_bag_count(const weir__hash_bag *bag, uint64_t hash);
/** Takes out one such hash, if there is one. */
bool weir__hash_bag_take(weir__hash_bag *bag, uint64_t hash);
/** Before any is taken: whether some hash is there more than once. */
bool weir__hash_bag_has_repeats(const weir__hash_bag *bag);

void weir__hash_bag_free(weir__hash_bag *bag);

#endif
