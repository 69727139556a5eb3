/* A source operator is a source in use. To the engine, its `read` fills blocks and its `decode`
 * sends their records on. */
#ifndef WEIR_FLOW_SOURCE_H
#define WEIR_FLOW_SOURCE_H

#include "operator.h"

typedef struct weir__source_op {
    weir__operator op;
    const weir__source_plan *plan;
    weir__operator *steps; /* one for each in the plan */
    weir_context context;
    weir__worker_contexts *worker; /* for decoding on the reading thread */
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
} weir__source_op;

/** Makes the source's operators, anew if it has them. Unmake it also if this fails. */
weir_status weir__source_op_make(weir__source_op *source, weir_error *error);
void weir__source_op_unmake(weir__source_op *source);

static inline size_t weir__source_op_input_count(const weir__source_op *source)
{
    return source->inputs.size / sizeof(weir_input_note);
}

/** The index, among the inputs of all sources, of the one that a block was just read from. */
size_t weir__source_op_find_input(weir__source_op *source, const weir__block *block);

weir_source weir__source_op_source(weir__source_op *source);

#endif
