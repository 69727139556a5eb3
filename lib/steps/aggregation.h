/* What the options of `aggregate` ask for: the key, and the columns of the results. */
#ifndef WEIR_STEPS_AGGREGATION_H
#define WEIR_STEPS_AGGREGATION_H

#include "column_list.h"
#include "total.h"

typedef struct weir__aggregation {
    const weir_node *nodes[WEIR__LAST + 1]; /* the options, by measure */
    weir__column_list key;
    weir__column_list outputs; /* these start with the key; a count of records reads no column */
    weir__measurer *measurers; /* for each output, in the order of the totals in a state */
} weir__aggregation;

/** For a step whose `self` starts with a weir__aggregation. */
extern const weir_option weir__aggregation_options[];

/** These do the work of a step's `configure`, `bind` and `destroy`. */
weir_status weir__aggregation_read(weir_context *context, weir__aggregation *self);
weir_status weir__aggregation_bind(weir_context *context, weir__aggregation *self,
                                   weir_schema *schema);
void weir__aggregation_free(weir__aggregation *self);

/** The columns of the results, or NULL if memory ran out. */
const weir_columns *weir__aggregation_columns(weir_context *context, const weir__aggregation *self);

#endif
