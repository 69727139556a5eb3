/* Looking at a file before it is replaced. */
#ifndef WEIR_FILES_FILE_START_H
#define WEIR_FILES_FILE_START_H

#include <weir/context.h>

/** Reads the first `room` bytes of a regular file, unpacked. `*size` is less only if the file is
 *  shorter, and 0 if there is none. WEIR_FAILED means that it is there but cannot be read. */
weir_status weir__read_file_start(weir_context *context, const char *path, char *into, size_t room,
                                  size_t *size);

#endif
