/* The digits of a number. */
#ifndef WEIR_SQL_DIGITS_H
#define WEIR_SQL_DIGITS_H

#include <weir/value.h>

typedef struct weir__digits {
    int whole;   /* before the point */
    int written; /* after it */
    int needed;  /* after it, without trailing zeros; negative for 1200 */
} weir__digits;

/** Of an integer or decimal. */
weir__digits weir__digits_of(const weir_value *number);

#endif
