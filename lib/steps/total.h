/* One result of `aggregate` for one key, as it builds up. */
#ifndef WEIR_STEPS_TOTAL_H
#define WEIR_STEPS_TOTAL_H

#include "key_table.h"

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

/** Works out one column of the results. A value goes into a total in two moves, so that a record
 *  which is rejected for a later column has changed none. */
typedef struct weir__measurer {
    weir__measure measure;
    weir_spelling marks; /* for text that spells a number */
    bool passes_over;    /* the value that was tried last is blank */
    bool inexact;        /* it is a float */
    weir_value next;     /* the total's value with it, which may point into it or `scratch` */
    weir_buffer scratch;
} weir__measurer;

/** The first move. WEIR_INVALID says why the value cannot be taken. */
weir_status weir__total_try(const weir__total *total, weir__measurer *by, const weir_value *value,
                            weir_error *error);

/** The second move. `record`, which may be NULL, is blamed if max_memory is passed. */
weir_status weir__total_take(weir_context *context, weir__key_table *table,
                             const weir_record *record, weir__total *total,
                             const weir__measurer *by);

/** The result, which may point into the total or the measurer. */
weir_status weir__total_result(const weir__total *total, weir__measurer *by, weir_value *result,
                               weir_error *error);

/** Across ranks: joins the totals of a table whose payloads have one for each measurer. `firsts`
 *  gets a bool for each entry: whether this rank now has that key's whole totals. */
weir_status weir__totals_join(weir_context *context, weir__key_table *groups,
                              weir__measurer *measurers, weir_buffer *firsts);

#endif
