/* An inlet is a source in use. To the engine, its `read` fills blocks and its `decode` sends their
 * records on. */
#ifndef WEIR_FLOW_SOURCE_H
#define WEIR_FLOW_SOURCE_H

#include "worker.h"

typedef struct weir__inlet {
    weir__part part;
    const weir__source_plan *plan;
    weir__part *steps; /* one for each in the plan */
    weir_context context;
    weir__crew *crew; /* for decoding on the reading thread */
    weir_schema schema;
    weir_buffer inputs;               /* an array of weir_input_note */
    weir_buffer names;                /* their paths, at the addresses that the source gave */
    uint64_t read;                    /* records, in this pass */
    const weir_position_calls *calls; /* NULL unless its inputs have positions */
    const char *key;
    size_t first_input; /* the index of its first among those of all sources */
    size_t reading;     /* the reader's: the one that its last block was of */
    bool described, has_pipe, open, steps_open;

    /* Across ranks, with the inputs of all sources laid end to end: */
    uint64_t *starts;              /* where each of this one's starts, and the last one ends */
    uint64_t share_from, share_to; /* the stretch that this rank reads */
    bool is_elsewhere;             /* another rank reads all of this source */
} weir__inlet;

/** Makes the source's parts, anew if it has them. Unmake it also if this fails. */
weir_status weir__inlet_make(weir__inlet *inlet, weir_error *error);
void weir__inlet_unmake(weir__inlet *inlet);

static inline size_t weir__inlet_input_count(const weir__inlet *inlet)
{
    return inlet->inputs.size / sizeof(weir_input_note);
}

/** The index, among the inputs of all sources, of the one that a block was just read from. */
size_t weir__inlet_find_input(weir__inlet *inlet, const weir__block *block);

weir_source weir__inlet_source(weir__inlet *inlet);

#endif
