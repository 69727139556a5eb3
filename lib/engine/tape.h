/*
 * A tape records the sends of a partition's calls. Partitions run in any order, so their tapes are
 * played back afterwards, call by call, in the order that the input fixed. One thread has it at a
 * time.
 */
#ifndef WEIR_ENGINE_TAPE_H
#define WEIR_ENGINE_TAPE_H

#include "frame.h"

typedef struct weir__tape {
    weir__chunk *head, *tail; /* Their `begin` and `count` are in bytes. */
    struct weir__recording *last;
    size_t new_bytes; /* Recorded since its owner last set this to 0. */
    uint32_t call;    /* The call that is being recorded. */
} weir__tape;

typedef struct weir__recording {
    weir_instance *to; /* NULL for a deferred result, whose one item points to its chunk. */
    uint32_t call, count;
    _Alignas(16) char items[];
} weir__recording;

/* Adds to the frame's tape. Returns how many of the items it took: none if there is no memory. */
size_t weir__tape_add(weir__frame *frame, weir_instance *to, const void *items, size_t count);

/* Removes the next recording if it belongs to `call`. It lasts until this is called again. */
const weir__recording *weir__tape_next(const weir__frame *frame, weir__tape *tape, uint32_t call);

#endif
