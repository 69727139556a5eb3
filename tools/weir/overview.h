/* What `weir peek` finds out about an input, and the target that finds it. */
#ifndef WEIR_COMMAND_OVERVIEW_H
#define WEIR_COMMAND_OVERVIEW_H

#include <weir/header.h>
#include <weir/job.h>

/** Text is cut after about this many bytes, so that memory does not depend on the values. */
enum { LONGEST_KEPT_TEXT = 1000 };

/** A value with bytes of its own. */
typedef struct kept_value {
    weir_value value;
    weir_buffer bytes;
} kept_value;

/** Until its type is known, a column is ordered both ways. */
typedef enum ordering { BY_WORTH, BY_TEXT, ORDERINGS } ordering;

typedef struct column_overview {
    const char *name;
    weir_value_type type; /* WEIR_NULL if it has only nulls */
    uint64_t filled;      /* values that are not null */
    uint64_t quoted;      /* empty texts, which are null unless the column is text */
    kept_value least[ORDERINGS], greatest[ORDERINGS];
} column_overview;

typedef struct sample_row {
    kept_value *values;
    size_t count; /* later records may bring more columns */
} sample_row;

/** Set `wanted_rows` and zero the rest. Names last as long as the execution. */
typedef struct overview {
    uint64_t wanted_rows;
    bool is_ready;                /* the rest has been filled in, though perhaps the run failed */
    const weir_table_info *table; /* of the first file, if its source has one */
    uint64_t records;
    column_overview *columns;
    size_t column_count;
    weir_buffer rows; /* an array of sample_row */
} overview;

/** Has the target "overview", whose argument is the overview to fill in. */
extern const weir_module overview_module;

void overview_free(overview *seen);

/** For a column whose type is known. The ends are null if its values have no order. */
uint64_t count_nulls(const overview *seen, const column_overview *column);
weir_value least_of(const column_overview *column);
weir_value greatest_of(const column_overview *column);

/** Text as a load would store it in a column of that type. The result may point into the value. */
weir_value typed_as(weir_value value, weir_value_type type);

#endif
