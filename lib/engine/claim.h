/* Taking a call slot and some work of a process, and deciding how much. */
#ifndef WEIR_ENGINE_CLAIM_H
#define WEIR_ENGINE_CLAIM_H

#include "partition.h"

typedef enum {
    CLAIM_NOTHING,
    CLAIM_BATCHES, /* They are the frame's `claimed`. */
    CLAIM_VISIT,   /* To the frame's `state`. */
    CLAIM_ROUND,   /* Batches of a keyed process, to be split. */
    CLAIM_PIECES
} weir__claim_kind;

typedef struct {
    weir__claim_kind kind;
    size_t batch_size;
    weir__visit visit;
    weir__round *round;
    weir__pieces pieces;
} weir__claim;

/* Under the queue's flag. If it finds work, the frame gets a slot, and a ticket if it needs one. */
void weir__claim_work(weir__frame *frame, weir__claim *claim);

void weir__slot_release(weir__frame *frame);

/* Takes every slot of a process, once they are all free, and gives them back. */
void weir__slots_seize(weir_instance *process);
void weir__slots_return(weir_instance *process);

/* Sizes the next claims by how long this many items took. */
void weir__pace(weir_instance *process, size_t items, uint64_t busy_ns);

#endif
