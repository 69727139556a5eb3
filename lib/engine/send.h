/* What the sending calls share. */
#ifndef WEIR_ENGINE_SEND_H
#define WEIR_ENGINE_SEND_H

#include "frame.h"

typedef void weir__delivery(weir__frame *frame, weir_instance *to, const char *items, size_t count);

/* Delivers the items until the pipeline stops or finishes, and gives the rest to `drop`. */
weir_status weir__send_in(weir__frame *frame, weir__delivery *deliver, weir_instance *to,
                          const char *items, size_t count);

#endif
