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
    uint64_t stored_size; /* which progress and the ranks' shares go by; 0 for a pipe */
} weir_seekable;

/** In `describe`: opens a file without spending it. `*file` is NULL if it may not be looked at, as
 *  for weir_input_peek(). The input must be `binary`. */
WEIR_API weir_status weir_seekable_peek(weir_context *context, weir_input *input, size_t index,
                                        weir_seekable **file);

/** In `read`: opens the file that weir_input_next() came to. */
WEIR_API weir_status weir_seekable_open(weir_context *context, weir_input *input,
                                        weir_seekable **file);

/** Any thread: reads bytes that lie within `size`. It fails if the file has changed. */
WEIR_API weir_status weir_seekable_read(const weir_seekable *file, uint64_t offset, void *into,
                                        size_t size, weir_error *error);

/** For a library that must read the file itself. It stays the file's, and its offset is anyone's.
 */
WEIR_API int weir_seekable_descriptor(const weir_seekable *file);

/** `file` may be NULL. */
WEIR_API void weir_seekable_close(weir_seekable *file);

#ifdef __cplusplus
}
#endif

#endif
