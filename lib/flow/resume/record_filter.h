/* A Bloom filter of an input's records. A position's sample shows whether new content holds much of
 * the old; this shows whether the new holds little else, however small it is.
 *
 * Its text is stored, so it must stay readable: two hexadecimal digits for a level, and then the
 * bits, four to a digit. It covers the hashes whose top `level` bits are zero. */
#ifndef WEIR_FLOW_RECORD_FILTER_H
#define WEIR_FLOW_RECORD_FILTER_H

#include <weir/position.h>

enum { WEIR__FILTER_RECORDS = 8192, WEIR__FILTER_DIGITS = 4 /* for each record */ };

/** All zeros is empty. */
typedef struct weir__record_filter {
    unsigned level;
    size_t count;
    uint32_t hashes[WEIR__FILTER_RECORDS];
    char text[2 + WEIR__FILTER_RECORDS * WEIR__FILTER_DIGITS + 1];
} weir__record_filter;

void weir__record_filter_add(weir__record_filter *filter, uint32_t hash);

/** Returns its `text`, or NULL if there are so few records that a sample has them all. */
const char *weir__record_filter_spell(weir__record_filter *filter);

/** Whether most of a sample's records, as far as the filter covers them, are in it. */
bool weir__record_filter_holds(const char *text, const weir_sample *sample);

#endif
