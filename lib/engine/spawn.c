#include "spawn.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

enum { NAME_SIZE = 16 }; /* The kernel's limit. */

static atomic_uint generation = 1;

static void count_fork(void)
{
    atomic_fetch_add_explicit(&generation, 1, memory_order_relaxed);
}

__attribute__((constructor)) static void watch_forks(void)
{
    (void)pthread_atfork(NULL, NULL,
                         count_fork); /* It fails only if a new process has no memory. */
}

unsigned weir__generation(void)
{
    return atomic_load_explicit(&generation, memory_order_relaxed);
}

int weir__spawn(pthread_t *thread, const char *role, void *(*main)(void *arg), void *arg)
{
    /* A thread brings these on itself, or a profiler samples it with them. */
    static const int own[] = {SIGABRT, SIGBUS, SIGFPE,  SIGILL,  SIGPIPE,  SIGPROF,
                              SIGSEGV, SIGSYS, SIGTRAP, SIGXFSZ, SIGVTALRM};
    sigset_t blocked, before;
    char name[NAME_SIZE];

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        sigdelset(&blocked, own[i]);

    /* The thread inherits the mask, so there is no moment at which it could take a signal. */
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int cause = pthread_create(thread, NULL, main, arg);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    (void)snprintf(name, sizeof name, "weir-%.10s", role);
    if (cause == 0)
        (void)pthread_setname_np(*thread, name); /* Without /proc it goes unnamed. */
    return cause;
}
