/* What a source, step or target needs to take part in a run that is spread over ranks. Ranks are
 * processes, perhaps on many machines, that each run the same job on a share of the input. The
 * shares are in rank order, so the records of rank 0, rank 1 and so on are those that one machine
 * would read.
 *
 * A component's `ranks` field says how it takes part. If that is not set, the component is
 * refused. */
#ifndef WEIR_RANKS_H
#define WEIR_RANKS_H

#include <weir/buffer.h>
#include <weir/component.h>

#ifdef __cplusplus
extern "C" {
#endif

/** This rank's number, and how many ranks there are. They are 0 and 1 on one machine, and in a
 *  document that every rank runs whole. */
WEIR_API size_t weir_rank(const weir_context *context);
WEIR_API size_t weir_rank_count(const weir_context *context);

/** In `configure`: refuses options that cannot work across ranks. It returns WEIR_INVALID with a
 *  message that names the component and ends in `reason`. With one rank it returns WEIR_OK. */
WEIR_API weir_status weir_ranks_refuse(weir_context *context, const char *reason);

/** Whether the job has given a step several workers, each of which sees only some of the records.
 */
WEIR_API bool weir_step_is_parallel(const weir_context *context);

/** In a source's `divide`: whether this rank gets any of the source's input number `index`, and
 *  which of its bytes. The shares leave no gap: one starts at 0, and each other starts at the `*to`
 *  of the one before it. */
WEIR_API bool weir_ranks_share(const weir_context *context, size_t index, uint64_t *from,
                               uint64_t *to);

/* Meetings. A meeting is a call that waits for all ranks, and is only for runs that have more than
 * one. Every rank's copy of the component must make the same calls in the same order. It may make
 * them from `divide`, `plan`, a target's `open`, `begin`, `finish`, or a `close` that keeps the
 * output.
 *
 * A rank that fails simply returns. The meetings of the other ranks then fail too, with its message
 * in their contexts. `*received` has a buffer from each rank, and is valid until the next
 * meeting. */

/** Sends sent[i] to each rank i, including this one. */
WEIR_API weir_status weir_ranks_exchange(weir_context *context, const weir_buffer *sent,
                                         const weir_buffer **received);

/** Sends one buffer to every rank. */
WEIR_API weir_status weir_ranks_gather(weir_context *context, const weir_buffer *sent,
                                       const weir_buffer **received);

/** Only waits for all ranks. Unlike the other two, it may be called with one rank. */
WEIR_API weir_status weir_ranks_wait(weir_context *context);

/* Build a message with weir_buffer_append() and weir_message_add_text(). To read one, copy the
 * received weir_buffer struct, and take the parts from the copy in the order that they were
 * added. */

WEIR_API void weir_message_add_text(weir_buffer *message, const char *text, size_t size);
WEIR_API void weir_message_take(weir_buffer *message, void *into, size_t size);
/** The text lies in the message, with a NUL after it. */
WEIR_API weir_name weir_message_take_text(weir_buffer *message);

#ifdef __cplusplus
}
#endif

#endif
