/* The system calls that the file layer makes in more than one place. */
#ifndef WEIR_FILES_SYSTEM_H
#define WEIR_FILES_SYSTEM_H

#include <sys/stat.h>
#include <weir/context.h>

/** Sets "name: cannot <action>: <errno in words>". */
weir_status weir__system_fail(weir_error *error, const char *name, const char *action);

/** Waits for poll() `events`, or until the run stops. `context` may be NULL. */
weir_status weir__wait_for(weir_context *context, int descriptor, short events, weir_error *error);

weir_status weir__write_all(weir_context *context, int descriptor, const char *name,
                            const void *bytes, size_t size, weir_error *error);

typedef weir_status weir__byte_sink(weir_context *context, void *arg, const char *bytes,
                                    size_t size, weir_error *error);

/** Gives all of an open regular file to `sink`, a portion at a time. */
weir_status weir__read_through(weir_context *context, int from, const char *name,
                               weir__byte_sink *sink, void *arg, weir_error *error);

/** Adds all of one to another open file. */
weir_status weir__copy_file(weir_context *context, int from, int to, const char *name,
                            weir_error *error);

bool weir__same_file(const struct stat *a, const struct stat *b);

enum { WEIR__DESCRIPTOR_PATH_SIZE = 32 };

/** Fills and returns a path that leads to an open file, even one that has no name. */
const char *weir__descriptor_path(int descriptor, char path[WEIR__DESCRIPTOR_PATH_SIZE]);

#endif
