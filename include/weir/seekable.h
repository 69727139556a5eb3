/* An input file that is read at any offset, for formats that keep their index at the end.
 *
 * A pipe, a compressed file or a member of an archive is first copied to a temporary file. Messages
 * name the file. */
#ifndef WEIR_SEEKABLE_H
#define WEIR_SEEKABLE_H

#include <weir/input.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Only weir makes one. The caller closes it. */
typedef struct weir_seekable {
    const char *name; /* lasts as long as the run */
    size_t index;     /* among the input's files */
    uint64_t size;
    uint64_t stored_size; /* what progress and the ranks' shares count; 0 for a pipe */
} weir_seekable;

/** In `describe`: opens a file for a first look, which leaves it to be read later. `*file` is NULL
 *  if it cannot be looked at yet, as with weir_input_peek(). The input must be `binary`. */
WEIR_API weir_status weir_seekable_peek(weir_context *context, weir_input *input, size_t index,
                                        weir_seekable **file);

/** In `read`: opens the file that weir_input_next() has moved to. */
WEIR_API weir_status weir_seekable_open(weir_context *context, weir_input *input,
                                        weir_seekable **file);

/** Reads bytes that lie within the file's `size`, and fails if the file has changed. Any thread may
 *  call. */
WEIR_API weir_status weir_seekable_read(const weir_seekable *file, uint64_t offset, void *into,
                                        size_t size, weir_error *error);

/** The descriptor, for a library that must read the file itself. Do not close it, and do not rely
 *  on its offset. */
WEIR_API int weir_seekable_descriptor(const weir_seekable *file);

/** `file` may be NULL. */
WEIR_API void weir_seekable_close(weir_seekable *file);

#ifdef __cplusplus
}
#endif

#endif
