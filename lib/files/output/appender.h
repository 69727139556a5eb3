/* Adds runs of rows to their files. Helper threads add the long ones. One thread at a time may call
 * these functions. */
#ifndef WEIR_FILES_APPENDER_H
#define WEIR_FILES_APPENDER_H

#include "runs.h"

typedef struct weir__appender weir__appender;

/** `is_final` says that the files will not be rewritten, so their bytes may go to the disk at once.
 *  With gzip, each run becomes a member of its own. Returns NULL if memory ran out. */
weir__appender *weir__appender_create(weir_tasks *tasks, bool is_final, bool is_gzip);

/** Takes over the descriptor, which must append, and closes it also after a failure. Each file gets
 *  its runs in the order of the calls. `lead_in` goes before the run. The error may be that of an
 *  earlier run. */
weir_status weir__appender_add(weir__appender *self, const weir_buffer *lead_in,
                               const weir__key_run *run, int descriptor, const char *path,
                               weir_error *error);

/** Waits until every run has been added. */
weir_status weir__appender_drain(weir__appender *self, weir_error *error);

/** Waits for the helpers too. `self` may be NULL. */
void weir__appender_destroy(weir__appender *self);

#endif
