/* The end of a record's way: the fan-out to the targets that allow it, and its arrival at one. */
#ifndef WEIR_FLOW_COLLECT_H
#define WEIR_FLOW_COLLECT_H

#include "flow/operators/target.h"

weir_segment weir__fan_out_segment(weir__target_op *targets);
weir_segment weir__collect_segment(weir__target_op *target);

#endif
