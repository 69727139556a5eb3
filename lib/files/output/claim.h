/* The outputs that are open in this process. It keeps apart those that no job's list of files can:
 * those of two runs, of two splits, and two on standard output. */
#ifndef WEIR_FILES_CLAIM_H
#define WEIR_FILES_CLAIM_H

#include <weir/output.h>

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
