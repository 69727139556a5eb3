/* Finding out whether a launcher has started several of this process, and joining them. */
#include "team.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <weir/module.h>

/* How many ranks the launcher says it has started; 0 if it does not say how many. SLURM_NTASKS is
 * no evidence, since a batch script has it too, and runs once. */
static size_t announced_ranks(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    const char *alone = getenv("WEIR_ALONE");

    if (alone != NULL && strcmp(alone, "1") == 0)
        return 1;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *count = getenv(names[i]);
        if (count != NULL)
            return strtoul(count, NULL, 10);
    }
    return getenv("PMIX_RANK") != NULL ? 0 : 1;
}

/* MPI starts threads, which must not take the signals that the caller waits for. */
static weir_status join_without_signals(weir_cluster *cluster, weir_error *error)
{
    sigset_t stopping, before;

    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    sigaddset(&stopping, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stopping, &before);
    weir_status status = cluster->transport->join(&cluster->rank, &cluster->count, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

weir_status weir_cluster_join(weir_cluster **cluster, weir_error *error)
{
    static weir_cluster only; /* MPI starts once in a process */
    size_t announced = announced_ranks();
    const void *transport = NULL;
    weir_error cause;

    *cluster = NULL;
    if (announced == 1)
        return WEIR_OK;
    if (only.transport != NULL)
        return weir_error_set(error, WEIR_INVALID, "a process can join a cluster only once");
    if (weir_module_symbol("mpi", "weir_mpi_transport", &transport, &cause) != WEIR_OK)
        return weir_error_set(error, WEIR_INVALID,
                              "started as one of several ranks, which would each do the whole "
                              "job, because %s",
                              cause.message);
    only.transport = transport;

    weir_status status = join_without_signals(&only, error);
    if (status != WEIR_OK)
        return status;
    if (announced == 0 || only.count == announced) {
        *cluster = &only;
        return WEIR_OK;
    }
    only.transport->leave();
    return weir_error_set(error, WEIR_INVALID,
                          "started as one of %zu ranks, but MPI finds %zu; use the mpirun of Open "
                          "MPI, or srun --mpi=pmix",
                          announced, only.count);
}

size_t weir_cluster_rank(const weir_cluster *cluster)
{
    return cluster != NULL ? cluster->rank : 0;
}

void weir_cluster_leave(weir_cluster *cluster)
{
    if (cluster != NULL)
        cluster->transport->leave();
}
