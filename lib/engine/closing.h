/*
 * Closing the segments, upstream first and a pipe after its children.
 *
 * Each step may send, so the pipeline must be idle again before the next. weir_finish() and
 * weir_run() wait for that on their own thread. After weir_end_input() nobody waits: a thread of
 * the pool that finds the pipeline idle takes the next step, as it would take any other work.
 */
#ifndef WEIR_ENGINE_CLOSING_H
#define WEIR_ENGINE_CLOSING_H

#include "engine.h"

/*
 * Takes the next step that does anything, and returns false if there is none. The caller has set
 * `closing.busy`, and the pipeline is idle or has halted.
 */
bool weir__closing_step(weir__pipeline *pipeline);

/* For a thread of the pool: takes that step if it is due, and ends the pipeline after the last. */
bool weir__closing_help(weir__pipeline *pipeline, weir__worker *worker);

/* Calls `worker_close` on every state of a process. */
void weir__close_states(weir_instance *process);

/* The very end: closes every state, and tells whoever waits that the pipeline has finished. */
void weir__closing_end(weir__pipeline *pipeline);

#endif
