/* The ranks of one run, and their meetings.
 *
 * All meetings are the same exchange, so any one matches any other. A rank that fails comes to one
 * more, with its failure; the others hear of it in whichever they come to next; and after that no
 * rank goes to another, since each now has the same failure to return. So no rank waits for one
 * that has left. An alarm cancels the ranks that are still at work, to bring them there soon. */
#ifndef WEIR_FLOW_RANKS_TEAM_H
#define WEIR_FLOW_RANKS_TEAM_H

#include "flow/session.h"

#include <weir/cluster.h>

struct weir_cluster {
    const weir_transport *transport;
    size_t rank, count;
    unsigned runs;
};

typedef struct weir__team {
    const weir_transport *transport;
    size_t rank, count;
    unsigned run;
    weir__session *session;
    weir_error failure;   /* that all ranks know of */
    bool agreed;          /* and each has been given it as its outcome */
    weir_stats *reported; /* what rank 0 has been told of this rank's statistics */

    weir_buffer *sent, *received; /* one for each rank */
    uint64_t *marks;

    /* The watcher passes a cancel on as an alarm, and an alarm as a cancel. */
    pthread_t watcher;
    int wake; /* an eventfd; -1 once the watcher has ended */
    atomic_bool alarmed, has_alarmed;
} weir__team;

enum { WEIR__ALL_RANKS = -1 };

/** Ranks that come with another `purpose` fail. `sent` has a buffer for each rank. */
weir_status weir__team_exchange(weir__team *team, const char *purpose, const weir_buffer *sent,
                                weir_error *error);

/** Likewise, with one message for one rank, or for WEIR__ALL_RANKS. */
weir_status weir__team_send(weir__team *team, const char *purpose, const weir_buffer *message,
                            ptrdiff_t to, weir_error *error);

/** A failure that all ranks know of ends their meetings. Between these two, which all must call,
 *  they meet again as if there had been none. */
void weir__team_set_failure_aside(weir__team *team);
void weir__team_restore_failure(weir__team *team, const weir_error *failure);

/** `team` may be NULL. */
void weir__team_destroy(weir__team *team);

#endif
