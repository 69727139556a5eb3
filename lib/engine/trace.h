#ifndef WEIR_ENGINE_TRACE_H
#define WEIR_ENGINE_TRACE_H

#include "frame.h"

/* Notes a span from `began_ns` to the frame's last look at the clock, if a trace is kept. */
void weir__trace_add(const weir__frame *frame, uint64_t began_ns, uint64_t items);

#endif
