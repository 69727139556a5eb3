/* A stage as a segment of the engine: calling its step, and acting on what that did. */
#ifndef WEIR_RECORD_STAGE_SEGMENT_H
#define WEIR_RECORD_STAGE_SEGMENT_H

#include "stage.h"

/** A pipe that has steps gets no handler, and its children are left to the caller. */
weir_segment weir__stage_segment(weir__stage *stage);

#endif
