/* An output that is a regular file: a draft, the checks of its mode, and its reserved path. */
#ifndef WEIR_FILES_REGULAR_H
#define WEIR_FILES_REGULAR_H

#include "replace.h"
#include "reservation.h"

#include <weir/draft.h>

/** Set `name` and `mode`, and zero the rest. It must not move while it is open. */
typedef struct weir__regular {
    const char *name; /* the path as it was given */
    weir_output_mode mode;

    weir_draft *draft;
    int lock;
    weir__path_reservation reservation;
    weir_place place;
    weir__copied copied;
} weir__regular;

/** `old` is the file that is there, or NULL. weir__regular_close() follows in any case. */
weir_status weir__regular_open(weir_context *context, weir__regular *file, const struct stat *old,
                               weir_error *error);

/** Does all that can fail short of giving the file its name. */
weir_status weir__regular_finish(weir__regular *file, weir_error *error);

/** After that: gives it its name, or leaves the path as it was. */
weir_status weir__regular_keep(weir__regular *file, weir_error *error);

/** Removes all trace of a file that was not kept. */
void weir__regular_close(weir__regular *file);

#endif
