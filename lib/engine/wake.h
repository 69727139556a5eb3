/* Wake-ups that need no look at the queues. All are safe in a signal handler. */
#ifndef WEIR_ENGINE_WAKE_H
#define WEIR_ENGINE_WAKE_H

#include "engine.h"

/* Makes every sleeper look again. */
void weir__wake_everyone(weir__pipeline *pipeline);

/* Only those that wait at the gate, or that weir_try_enqueue() has turned away. */
void weir__wake_producers(weir__pipeline *pipeline);

/* Makes the descriptor of weir_fd() readable, if there is one. */
void weir__signal_fd(weir__pipeline *pipeline);

/* After items were counted into the output. */
void weir__announce_output(weir__pipeline *pipeline);

#endif
