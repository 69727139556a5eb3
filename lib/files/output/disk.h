/* Writing a regular file from start to end, so that little is left for its fsync. */
#ifndef WEIR_FILES_DISK_H
#define WEIR_FILES_DISK_H

#include <weir/context.h>

/** Zero it. Nothing else may write to its file, or move the file's position, once it has begun. */
typedef struct weir__disk_writer {
    uint64_t cached;             /* bytes that went through the page cache */
    bool asked;                  /* whether the file takes direct writes */
    struct weir__sender *sender; /* NULL unless it does */
} weir__disk_writer;

/** Some bytes, and a fault, may be held back until the `last`. `name` is for messages, and must
 * last as long as the writer. */
weir_status weir__disk_write(weir__disk_writer *writer, int descriptor, const char *name,
                             const char *bytes, size_t size, bool last, weir_error *error);

/** Before the file is closed. */
void weir__disk_writer_free(weir__disk_writer *writer);

#endif
