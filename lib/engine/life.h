/* From the first work to the last close. weir_finish() and weir_run() share these steps. */
#ifndef WEIR_ENGINE_LIFE_H
#define WEIR_ENGINE_LIFE_H

#include "engine.h"

/*
 * Takes the two steps below, unless they have been taken. A failure stops the pipeline. Returns
 * false in a forked child, where the caller must touch nothing more.
 */
bool weir__start(weir__pipeline *pipeline);

/* The caller holds `starting`. The first gives the stages their places; the second opens them. */
void weir__lay_out(weir__pipeline *pipeline);
void weir__launch(weir__pipeline *pipeline);

/* Closes each open segment in turn; after a stop, halts first. */
void weir__close_segments(weir__pipeline *pipeline);

/* Joins the threads and drops what is still inside. The pipeline is idle or has stopped. */
void weir__halt(weir__pipeline *pipeline);

/* Halts, and closes the state of every worker. */
void weir__wind_up(weir__pipeline *pipeline);

/* Inline, under an event loop: does all that can be done without waiting. Otherwise nothing. */
void weir__advance(weir__pipeline *pipeline);

#endif
