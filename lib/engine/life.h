/* From the first work to the last close. weir_finish() and weir_run() share these steps. */
#ifndef WEIR_ENGINE_LIFE_H
#define WEIR_ENGINE_LIFE_H

#include "engine.h"

/* Takes the two steps below, unless another thread has. A failure stops the pipeline. */
void weir__start(weir__pipeline *pipeline);

/* The caller holds `starting`. The first gives the stages their places; the second opens them. */
void weir__lay_out(weir__pipeline *pipeline);
void weir__launch(weir__pipeline *pipeline);

/* Returns when nothing is queued or running, or the pipeline has stopped. */
void weir__flush(weir__pipeline *pipeline);

/* Closes each open segment in turn; after a stop, halts first. */
void weir__close_segments(weir__pipeline *pipeline);

/* Joins the threads and drops what is still queued. The pipeline is idle or has stopped. */
void weir__halt(weir__pipeline *pipeline);

/* Halts, and closes the state of every worker. */
void weir__wind_up(weir__pipeline *pipeline);

#endif
