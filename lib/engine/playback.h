/*
 * Sending on what the pieces of a round have recorded, in the round's sequence of calls.
 *
 * Usually the thread that finishes the last piece plays back the whole round. But tapes would then
 * grow with all that a round sends, however slow the next process is. So long tapes are dealt with
 * early, in one of two ways.
 *
 * In a sorted round, such as one of a single batch, a call that adds to long tapes waits until the
 * round has its turn and every earlier piece is done. It then plays back everything up to its own
 * last send, waiting for room like any sender. One thread plays at a time, because a piece is done
 * only after it has handed over what it played. partition.h says why the wait ends.
 *
 * In any other round that wait could be for a call that no thread is free to make. There each piece
 * pauses before its next call instead, and its partition stays busy. The thread that finishes the
 * round makes the remaining calls itself, in sequence and with no tape. Later rounds start again
 * from a single batch.
 */
#ifndef WEIR_ENGINE_PLAYBACK_H
#define WEIR_ENGINE_PLAYBACK_H

#include "partition.h"

/* After a send to the frame's tape: if the tapes are long, plays back early or pauses the piece. */
void weir__playback_if_long(weir__frame *frame);

/* Whether a piece that is about to begin should pause at once. */
bool weir__playback_wants_pause(const weir__frame *frame, const weir__round *round);

/* Sends on the results of the piece's next call, which has been made. */
void weir__playback_call(weir__frame *frame, weir__piece *piece);

/* After the last call of a piece in a sorted round. Another thread may then take its results. */
void weir__playback_piece_done(const weir__frame *frame, weir__piece *piece);

/* Once all calls are made. Forwarded items go into the frame's `claimed`, as kept items. */
void weir__playback_rest(weir__frame *frame, weir__round *round);

#endif
