/* What an output may not write over: an input, a file that its mode spares, or another output. */
#ifndef WEIR_FILES_CLAIM_H
#define WEIR_FILES_CLAIM_H

#include <sys/stat.h>
#include <weir/output.h>

/** Adds the run's input files to an empty buffer, for weir__check_old(). */
weir_status weir__list_inputs(weir_context *context, weir_buffer *inputs, weir_error *error);

/** Refuses to write to a file that is there, if it is an input or `mode` forbids it. */
weir_status weir__check_old(const weir_buffer *inputs, const char *name, const struct stat *old,
                            weir_output_mode mode, weir_error *error);

/** Both of those, for a caller with one file to check. */
weir_status weir__check_one_old(weir_context *context, const char *name, const struct stat *old,
                                weir_output_mode mode, weir_error *error);

/** An output's hold on a path, or with `stage`, on whatever has a twin in that folder. */
typedef struct weir__claim {
    const char *path, *stage;
    struct weir__claim *next;
} weir__claim;

/** Any thread. A claim on one path is refused if that is held. Releasing twice does no harm. */
weir_status weir__claim_take(weir__claim *claim, const char *name, weir_error *error);
void weir__claim_release(weir__claim *claim);

/** Refuses a path that a claim other than `own` holds. */
weir_status weir__claim_check(const weir__claim *own, const char *path, weir_error *error);

#endif
