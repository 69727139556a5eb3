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

bool weir__same_file(const struct stat *a, const struct stat *b);

/** Whether it is the same file, and was not written to in between. */
bool weir__same_content(const struct stat *a, const struct stat *b);

#endif
