/* Finding a column by its name: a hash index for exact matches, and the rule for loose ones. */
#ifndef WEIR_RECORD_NAMES_H
#define WEIR_RECORD_NAMES_H

#include <weir/record.h>

/** An index over an array of names. Each slot holds a name's position plus one, or 0. */
typedef struct weir__name_index {
    uint32_t *slots;
    size_t slot_count; /* from weir__name_index_slots(); the owner allocates and zeroes them */
} weir__name_index;

uint64_t weir__name_hash(weir_name name, uint64_t seed);
bool weir__name_equal(weir_name a, weir_name b);

/** Whether two names differ only by letter case and by space against underscore. */
bool weir__name_alike(const char *a, const char *b);

size_t weir__name_index_slots(size_t name_count);
void weir__name_index_add(weir__name_index *index, const weir_name *names, size_t position);
ptrdiff_t weir__name_index_find(const weir__name_index *index, const weir_name *names, size_t count,
                                weir_name name);

/** Names as they stand in any array whose items each begin with a pointer to one. */
typedef struct weir__name_array {
    const void *items;
    size_t item_size, count;
} weir__name_array;

/* A loose index puts names that are alike together. A short array is as quickly searched without
 * one, so for that this gives 0. */
size_t weir__loose_index_slots(size_t name_count);
void weir__loose_index_add(weir__name_index *index, const char *name, size_t position);

/** The first name that is the same, else the only one that is alike, else -1. */
ptrdiff_t weir__loose_find(const weir__name_index *index, weir__name_array names, const char *name);

#endif
