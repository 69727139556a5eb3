/* Joining the other processes that a launcher, such as mpirun or srun, has started. */
#ifndef WEIR_CLUSTER_H
#define WEIR_CLUSTER_H

#include <stdint.h>
#include <weir/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_cluster weir_cluster;

/**
 * Loads the `mpi` module and waits for all ranks, if this process is one of several. Otherwise, or
 * if WEIR_ALONE is 1, it sets `*cluster` to NULL. Call it once in a process that does not use MPI
 * itself.
 *
 * Every rank then runs the same jobs, one at a time, with the cluster in weir_job_options.
 * Returns: WEIR_INVALID if there are several ranks and the module is missing or cannot find them.
 */
WEIR_API weir_status weir_cluster_join(weir_cluster **cluster, weir_error *error);

/** This process's rank, or 0 if `cluster` is NULL. Rank 0 has the results of the whole run, and
 *  writes the files that report on it. */
WEIR_API size_t weir_cluster_rank(const weir_cluster *cluster);

/** Waits for all ranks, on the thread that joined. `cluster` may be NULL. */
WEIR_API void weir_cluster_leave(weir_cluster *cluster);

/** What the `mpi` module exports, as `weir_mpi_transport`. Calls may come from any thread. Only
 *  `alarm` and `is_alarmed` may run at the same time as another call. A fault after `join` ends all
 *  ranks. */
typedef struct weir_transport {
    weir_status (*join)(size_t *rank, size_t *count, weir_error *error);
    void (*leave)(void);
    /** Sends `mark` and sent[i] to each rank i. What rank i sent arrives in marks[i] and
     *  received[i], which must be empty. */
    void (*exchange)(uint64_t mark, const weir_buffer *sent, uint64_t *marks,
                     weir_buffer *received);
    /** Tells the other ranks to stop the run with this number. It does not wait for them. */
    void (*alarm)(unsigned run);
    bool (*is_alarmed)(unsigned run);
} weir_transport;

#ifdef __cplusplus
}
#endif

#endif
