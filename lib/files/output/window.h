/* A window holds rows in memory, and then stores those of each key as one run. See runs.h. */
#ifndef WEIR_FILES_WINDOW_H
#define WEIR_FILES_WINDOW_H

#include <weir/context.h>

/** Followed by the key and the rows' bytes. One that has no rows ends a window. */
typedef struct weir__run_heading {
    size_t key_size, rows, size;
} weir__run_heading;

/** All zeros is an empty window. One thread at a time may use it. */
typedef struct weir__window {
    size_t size;
    weir_buffer pieces; /* weir_buffers of whole rows; those after the first `count` are spare */
    size_t count;
    weir_buffer groups, slots, out; /* for storing */
} weir__window;

/** Both add whole rows, and return false if memory ran out. The second leaves `rows` empty, and may
 *  save a copy by giving it other memory. */
bool weir__window_copy(weir__window *window, const char *rows, size_t size);
bool weir__window_take(weir__window *window, weir_buffer *rows);

/** Writes the runs, in the order of their first rows, and empties the window. */
weir_status weir__window_store(weir__window *window, int descriptor, const char *name,
                               weir_error *error);

void weir__window_free(weir__window *window);

#endif
