/* Writing a regular file from start to end, so that little is left for its fsync. */
#ifndef WEIR_FILES_DISK_H
#define WEIR_FILES_DISK_H

#include <pthread.h>
#include <weir/context.h>

/** Zero it. Nothing else may write to its file, or move the file's position, once it has begun. */
typedef struct weir__disk_writer {
    uint64_t cached;  /* bytes that went through the page cache */
    bool asked;       /* whether the file takes direct writes */
    char *stretch;    /* NULL unless it does */
    size_t used, due; /* bytes in the stretch, and from its start to the next whole one's */

    uint64_t unflushed; /* bytes written since the last flush began */
    bool flushing;      /* then the three below are the flusher's, until it is joined */
    pthread_t flusher;
    int descriptor, flush_error;
} weir__disk_writer;

/** Some bytes may be held back until the `last`. `name` is for messages. */
weir_status weir__disk_write(weir__disk_writer *writer, int descriptor, const char *name,
                             const char *bytes, size_t size, bool last, weir_error *error);

/** Before the file is closed. */
void weir__disk_writer_free(weir__disk_writer *writer);

#endif
