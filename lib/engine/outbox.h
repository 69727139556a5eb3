/* Gathering a frame's sends into chunks, so that one hand-over carries many batches. */
#ifndef WEIR_ENGINE_OUTBOX_H
#define WEIR_ENGINE_OUTBOX_H

#include "frame.h"

/* A run may send this many chunks ahead of its turn before it waits. */
enum { MOST_CHUNKS_HELD = 24 };

/* Takes items for the queue of `to`, and may wait for room. With no memory, it drops and fails. */
void weir__outbox_add(weir__frame *frame, weir_instance *to, const char *items, size_t count);

/* Takes a whole chunk for the queue of `to`; if that is NULL, the chunk of a deferred result. */
void weir__outbox_add_chunk(weir__frame *frame, weir_instance *to, weir__chunk *chunk);

/* Hands everything over, waiting for the frame's turn and for room. */
void weir__outbox_flush(weir__frame *frame);

/* Empties the outbox into a list, oldest first. */
weir__chunk *weir__outbox_take(weir__frame *frame);

/*
 * Lends the room in the newest chunk for `to` to the call's `shortcut`, until the routes change
 * from `version`. What was put there is counted when the shortcut ends, as any call above ends it.
 */
void weir__shortcut_begin(weir__frame *frame, const weir_instance *to, unsigned version);

#endif
