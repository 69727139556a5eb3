/* Each open output reserves its path, so that no other output of this process writes there too. A
 * job checks its own list of files, but that list cannot show a clash between two runs, between two
 * split paths, or on standard output. */
#ifndef WEIR_FILES_RESERVATION_H
#define WEIR_FILES_RESERVATION_H

#include <weir/output.h>

/** It reserves `path`. If `drafts` is set, both are folders, and it reserves each path under the
 *  first for which a file exists at the same place under the second. */
typedef struct weir__path_reservation {
    const char *path, *drafts;
    struct weir__path_reservation *next;
} weir__path_reservation;

/** Any thread may call these. Taking a single path fails if that is reserved already. Releasing
 *  twice does no harm. */
weir_status weir__reservation_take(weir__path_reservation *reservation, const char *name,
                                   weir_error *error);
void weir__reservation_release(weir__path_reservation *reservation);

/** Refuses a path that a reservation other than `own` holds. */
weir_status weir__reservation_check(const weir__path_reservation *own, const char *path,
                                    weir_error *error);

#endif
