/* One result of `aggregate` for one key, as it builds up. */
#ifndef WEIR_STEPS_TOTAL_H
#define WEIR_STEPS_TOTAL_H

#include "table.h"

typedef enum weir__measure {
    WEIR__KEY, /* the first value, even if that is blank */
    WEIR__COUNT,
    WEIR__SUM,
    WEIR__MEAN,
    WEIR__MIN,
    WEIR__MAX,
    WEIR__FIRST,
    WEIR__LAST,
} weir__measure;

/** All zeros before the first value. */
typedef struct weir__total {
    weir_value value; /* its bytes, if any, are in `room` */
    char *room;       /* from the table's memory */
    uint32_t room_size;
    bool inexact; /* a float went into the sum */
    int64_t count;
} weir__total;

/** Works out, in `next`, what the total's value would be with one more that is not null. It may
 *  point into `value` or `scratch`. WEIR_INVALID says why the value cannot be taken. */
weir_status weir__total_try(const weir__total *total, weir__measure measure,
                            const weir_value *value, weir_value *next, weir_buffer *scratch,
                            weir_error *error);

/** Takes what weir__total_try() gave for a value of the record. */
weir_status weir__total_take(weir_context *context, weir__table *table, const weir_record *record,
                             weir__total *total, const weir_value *next);

/** The result, which may point into the total or `scratch`. */
weir_status weir__total_result(const weir__total *total, weir__measure measure, weir_value *result,
                               weir_buffer *scratch, weir_error *error);

/** Across ranks: joins the totals of a table whose payloads have one for each measure. `firsts`
 * gets a bool for each entry: whether this rank now has that key's whole totals. */
weir_status weir__totals_join(weir_context *context, weir__table *groups,
                              const weir__measure *measures, weir_buffer *firsts);

#endif
