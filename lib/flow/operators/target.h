/* An outlet is a target in use, with its own steps. A flow's outlets form an array. */
#ifndef WEIR_FLOW_TARGET_H
#define WEIR_FLOW_TARGET_H

#include "flow/sinks/table.h"
#include "step.h"

typedef struct weir__outlet {
    weir__part part;
    const weir__target_plan *plan;
    size_t index;
    char label[32]; /* of the pipe that holds its steps and its arrival */
    weir__step_plan steps_plan;
    weir__stage steps;
    weir_context context;
    weir_schema schema;
    weir__layout layout;
    unsigned needs, traits;
    /* If it stores positions: one for each input, its history's seed, and the ids that it had. */
    const weir_position *positions;
    uint64_t seed, *stored_ids;
    size_t stored_count;
    bool open;
    bool growing; /* its layout takes in the columns that records bring */
    weir__tallies tallies;
} weir__outlet;

/* Its life, in order, on the thread that runs the flow. A failure's message is in its context. */

void weir__outlet_clear(weir__outlet *outlet);
weir_status weir__outlet_open(weir__outlet *outlet);
weir_status weir__outlet_begin(weir__outlet *outlet);
weir_status weir__outlet_finish(weir__outlet *outlet);
weir_status weir__outlet_close(weir__outlet *outlet, bool keep);
void weir__outlet_unmake(weir__outlet *outlet);

/** Discards an open target's work, and opens a new one in its place. */
weir_status weir__outlet_start_over(weir__outlet *outlet);

/** Each hands rows of its share to the target. Whoever holds the block may, with a context of its
 *  own. */
weir_status weir__outlet_survey(weir_context *context, weir__share *share, weir_rows *rows);
weir_status weir__outlet_encode(weir_context *context, weir__share *share, weir_rows *rows);

/** A weir_worker_open whose argument is the array of outlets: a crew with a context for each. */
weir_status weir__crew_for_outlets(weir_instance *self, void **state, void *outlets);

#endif
