/* Writing a large regular file from several threads.
 *
 * The caller hands over buffers without copying them, and says which range of the file they are
 * for. A helper thread then builds that range's bytes from the buffers, and writes them. One thread
 * at a time may call. */
#ifndef WEIR_DISK_H
#define WEIR_DISK_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEIR_DISK_PAGE = 4096, /* ranges that start and end at multiples of this are written fastest */
    WEIR_DISK_RANGE = 1280 << 10, /* a good size for a range */
};

typedef struct weir_disk_range {
    uint64_t offset;
    size_t size;
    uint64_t note; /* the caller's own */
} weir_disk_range;

/** On a helper thread: fills the range's `bytes` from the buffers that were added for it. Small
 *  buffers that followed each other may have been joined. */
typedef void weir_disk_filler(weir_disk_range range, const weir_buffer *buffers, size_t count,
                              char *bytes);

typedef struct weir_disk weir_disk;

/** The descriptor stays the caller's. It and `name`, which is for messages, must outlast `disk`. */
WEIR_API weir_status weir_disk_open(weir_context *context, int descriptor, const char *name,
                                    weir_disk_filler *fill, weir_disk **disk);

/** Adds a buffer to the next range. `buffer` is left empty, and may have other memory. */
WEIR_API weir_status weir_disk_add(weir_disk *disk, weir_buffer *buffer, weir_error *error);

/** Starts writing a range from the buffers added so far, and waits if too many ranges are under
 *  way. The error may be that of an earlier range. */
WEIR_API weir_status weir_disk_send(weir_disk *disk, weir_disk_range range, weir_error *error);

/** Writes a few bytes at once. They must lie outside every range that is under way. */
WEIR_API weir_status weir_disk_write(weir_disk *disk, uint64_t offset, const char *bytes,
                                     size_t size, weir_error *error);

/** Likewise, but the bytes are copied and go with the next range, or else with weir_disk_drain().
 *  That spares the caller a wait for the file, which the helpers keep busy. */
WEIR_API weir_status weir_disk_attach(weir_disk *disk, uint64_t offset, const char *bytes,
                                      size_t size, weir_error *error);

/** Waits until every range is written. The caller still has to sync the file. */
WEIR_API weir_status weir_disk_drain(weir_disk *disk, weir_error *error);

/** Waits for the helpers, and frees `disk`, which may be NULL. */
WEIR_API void weir_disk_close(weir_disk *disk);

#ifdef __cplusplus
}
#endif
#endif
