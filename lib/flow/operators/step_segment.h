/* A step as a segment of the engine: calling its step, and acting on what that did. */
#ifndef WEIR_FLOW_STEP_SEGMENT_H
#define WEIR_FLOW_STEP_SEGMENT_H

#include "step.h"

/** A pipe that has steps gets no handler, and its children are left to the caller. */
weir_segment weir__step_op_segment(weir__step_op *step);

/** For a keyed step: the segment that goes in front of it. */
weir_segment weir__key_segment(weir__step_op *step);

#endif
