/* What a source, step or target needs to take part in a run that is spread over ranks: processes,
 * perhaps on many machines, that each run the same job on a share of the input. Rank 0 has the
 * first share, so the ranks' records, one rank after another, are those of one machine.
 *
 * A component says in its `ranks` field how it takes part. With nothing there, it is refused. */
#ifndef WEIR_RANKS_H
#define WEIR_RANKS_H

#include <weir/buffer.h>
#include <weir/component.h>

#ifdef __cplusplus
extern "C" {
#endif

/** On one machine these are 0 and 1, as they are in a document that every rank runs whole. */
WEIR_API size_t weir_rank(const weir_context *context);
WEIR_API size_t weir_rank_count(const weir_context *context);

/** For a `configure` whose options cannot be right across ranks: returns WEIR_INVALID with a
 *  message that names the component and ends in `reason`, or WEIR_OK if there is one rank. */
WEIR_API weir_status weir_ranks_refuse(weir_context *context, const char *reason);

/** Whether the job has given a step several workers, each of which sees only some of the records.
 */
WEIR_API bool weir_step_is_parallel(const weir_context *context);

/** In a source's `divide`: whether this rank's share touches the input that the source named
 *  `index`th, and which of its bytes. One rank has `*from` 0, and each other one starts at the
 *  `*to` of the one before it. */
WEIR_API bool weir_ranks_share(const weir_context *context, size_t index, uint64_t *from,
                               uint64_t *to);

/* Meetings. Every rank's copy of the component must come to the same ones in the same order, from
 * `divide`, `compare`, `plan`, `open` of a target, `begin`, `finish`, or a `close` that keeps. Each
 * waits for all ranks, and is only for runs that have more than one.
 *
 * A rank that fails just returns: the others' meetings then fail too, with its message in the
 * context. `*received` has a buffer from each rank, and is good until the next meeting. */

/** `sent` has a buffer for each rank, this one included. */
WEIR_API weir_status weir_ranks_exchange(weir_context *context, const weir_buffer *sent,
                                         const weir_buffer **received);

/** Sends the same to all. */
WEIR_API weir_status weir_ranks_gather(weir_context *context, const weir_buffer *sent,
                                       const weir_buffer **received);

/** Sends nothing. Unlike the other two, it may be called with one rank. */
WEIR_API weir_status weir_ranks_wait(weir_context *context);

/* Messages are made with weir_buffer_append() and the call below, and taken apart by passing a
 * copy of a received buffer to the two after it, in the same order. */

WEIR_API void weir_message_add_text(weir_buffer *message, const char *text, size_t size);
WEIR_API void weir_message_take(weir_buffer *message, void *into, size_t size);
/** The text lies in the message, with a NUL after it. */
WEIR_API weir_name weir_message_take_text(weir_buffer *message);

#ifdef __cplusplus
}
#endif

#endif
