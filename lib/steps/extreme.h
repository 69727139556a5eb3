/* The order in which `aggregate` and `unique` look for the least or the greatest value.
 *
 * Text that spells a number stands for that number, so that 9 comes before 10 in a column with no
 * type. Other text comes after all else. */
#ifndef WEIR_STEPS_EXTREME_H
#define WEIR_STEPS_EXTREME_H

#include <math.h>
#include <weir/value.h>

#define WEIR__NAN_HAS_NO_ORDER "NaN has no order"
#define WEIR__NO_ORDER "values that have no order between them, such as a number and a boolean"

static inline bool weir__is_nan(const weir_value *value)
{
    return value->type == WEIR_FLOAT && isnan(value->real);
}

/** Sets `*order` as strcmp() would, for two values that are neither null nor NaN. Returns
 *  WEIR_INVALID, with an `*order` of 0, if their types have no order between them. */
weir_status weir__extreme_compare(const weir_value *a, const weir_value *b,
                                  const weir_spelling *marks, int *order);

/** Whether the value is text that spells no number. Such text is greater than any other value, so
 *  it is the greatest even if the others have no order between them. */
bool weir__extreme_is_words(const weir_value *value, const weir_spelling *marks);

#endif
