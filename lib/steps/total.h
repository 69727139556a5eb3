/* One result of `aggregate` for one key, as it builds up. A total is bytes in a group's state. It
 * starts as that of a single record, and two totals merge to the same one in either order. */
#ifndef WEIR_STEPS_TOTAL_H
#define WEIR_STEPS_TOTAL_H

#include <weir/value.h>

typedef enum weir__measure {
    WEIR__KEY, /* the first value, even if that is blank */
    WEIR__COUNT,
    WEIR__COUNT_DISTINCT,
    WEIR__SUM,
    WEIR__MEAN,
    WEIR__MIN,
    WEIR__MAX,
    WEIR__FIRST,
    WEIR__LAST,
} weir__measure;

/** How one column of the results is worked out. */
typedef struct weir__measurer {
    weir__measure measure;
    size_t output;       /* which column of the results it is */
    weir_spelling marks; /* for text that spells a number */
} weir__measurer;

/** Appends the total of one value, which is that of no value if it is blank. Both counts count any
 *  other value as one. WEIR_INVALID says why the value cannot be taken. */
weir_status weir__total_start(const weir__measurer *by, const weir_value *value, uint64_t position,
                              weir_buffer *out, weir_error *error);

/** Merges the state of another group into `own`, as weir__merger says. Each state has a total for
 *  every measurer, and the keys' are the last. Those are taken from the earlier group. */
void weir__totals_merge(const weir__measurer *by, size_t count, char *own, const char *other,
                        bool own_is_earlier, weir_buffer *out);

/** Takes a total off `*bytes` and gives its result, which may point into the total or `scratch`.
 *  WEIR_INVALID says why there is none. */
weir_status weir__total_result(const weir__measurer *by, const char **bytes, weir_value *result,
                               weir_buffer *scratch, weir_error *error);

#endif
