/* The ways of feeding a random pipeline and taking its results. Each returns its final status. */
#ifndef TEST_DRIVES_H
#define TEST_DRIVES_H

#include "trial.h"

/* With weir_enqueue(), weir_dequeue() and their kin. */
weir_status drive_by_hand(trial *trial);

/* With sources and targets. */
weir_status drive_by_run(trial *trial);

#endif
