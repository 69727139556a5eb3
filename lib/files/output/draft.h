/* One regular file while it is being written. It has no name, so that not even a killed run leaves
 * anything. Where the file system has no such files, a hidden name stands in. */
#ifndef WEIR_FILES_DRAFT_H
#define WEIR_FILES_DRAFT_H

#include "claim.h"
#include "place.h"
#include "replace.h"

/** Set `name` and `mode`, and zero the rest. It must not move while it is open. */
typedef struct weir__draft {
    const char *name; /* the path as it was given */
    weir_output_mode mode;

    int descriptor; /* to write to */
    int lock;
    weir__claim claim;
    weir__place place;
    weir__copied copied;
    char spare[PATH_MAX]; /* its hidden name, or empty */
    bool made_folders;
} weir__draft;

/** `old` is the file that is there, or NULL. weir__draft_close() follows in any case. */
weir_status weir__draft_open(weir_context *context, weir__draft *draft, const struct stat *old,
                             weir_error *error);

/** Does all that can fail short of giving the file its name. */
weir_status weir__draft_finish(weir__draft *draft, weir_error *error);

/** After that: gives it its name, or leaves the path as it was. */
weir_status weir__draft_keep(weir__draft *draft, weir_error *error);

/** Removes all trace of a draft that was not kept. */
void weir__draft_close(weir__draft *draft);

#endif
