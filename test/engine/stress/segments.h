/* The callbacks of a random pipeline's segments. They decide item by item. */
#ifndef TEST_SEGMENTS_H
#define TEST_SEGMENTS_H

#include "trial.h"

/* The shape of the plan's node, with its callbacks. */
weir_segment segments_shape(trial *trial, size_t index);

#endif
