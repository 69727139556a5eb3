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
ptrdiff_t weir__name_index_find(const weir__name_index *index, const weir_name *names,
                                weir_name name);

#endif
