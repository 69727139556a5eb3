/* What outlives each flow of a run. Any thread may call. */
#ifndef WEIR_FLOW_SESSION_H
#define WEIR_FLOW_SESSION_H

#include "flow.h"
#include "record/arena.h"
#include "record/columns.h"
#include "record/spill/spill.h"

struct weir__session {
    weir_stats *stats;
    weir__catalog *catalog;
    weir__arena texts;
    weir__budget budget;
    weir__file_list files;
    size_t flows_run;
    struct weir__team *team; /* NULL unless there are several ranks */

    pthread_mutex_t lock; /* guards these two */
    weir_buffer notes;    /* an array of texts */
    struct weir__shared *shared;

    atomic_bool cancelled;
    _Atomic(weir_instance *) running;
    atomic_uint cancelling; /* calls that may be looking at `running` */
};

void weir__session_add_note(weir__session *session, const char *note);

/** Fails if the session has been cancelled. */
weir_status weir__session_check(const weir__session *session, weir_error *error);

/** Names the pipeline that a cancel stops. After NULL, no cancel touches the last one any more. */
void weir__session_watch(weir__session *session, weir_instance *pipeline);

#endif
