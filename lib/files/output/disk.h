/* Writing a regular file from start to end, so that little is left for its fsync. */
#ifndef WEIR_FILES_DISK_H
#define WEIR_FILES_DISK_H

#include <weir/disk.h>

/** Set the first two, which must last as long as it does, and zero the rest. Nothing else may write
 *  to its file, or move the file's position, between its first bytes and its finish. */
typedef struct weir__disk_writer {
    int descriptor;
    const char *name; /* for messages */

    uint64_t written;      /* by the caller's own thread */
    weir_disk *ranges;     /* NULL until the file proves large */
    weir_disk_range range; /* that is being gathered */
    weir_buffer spare;
} weir__disk_writer;

/** Some bytes, and a fault, may be held back until the finish. `context` may be NULL. */
weir_status weir__disk_write(weir_context *context, weir__disk_writer *writer, const char *bytes,
                             size_t size, weir_error *error);
/** Likewise, but it may take the buffer's memory and leave other memory there. */
weir_status weir__disk_hand_over(weir_context *context, weir__disk_writer *writer,
                                 weir_buffer *bytes, weir_error *error);
weir_status weir__disk_finish(weir__disk_writer *writer, weir_error *error);

/** Before the file is closed. */
void weir__disk_writer_free(weir__disk_writer *writer);

#endif
