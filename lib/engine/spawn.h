/* Starting the library's threads, and knowing when fork() has left them behind. */
#ifndef WEIR_ENGINE_SPAWN_H
#define WEIR_ENGINE_SPAWN_H

#include <pthread.h>

/*
 * Starts a thread named "weir-" and `role`, with the asynchronous signals blocked so that they go
 * to the program's own threads. Returns 0 or an errno value.
 */
int weir__spawn(pthread_t *thread, const char *role, void *(*main)(void *arg), void *arg);

/* A number, never 0, that is greater in a forked child than it was when any thread was spawned. */
unsigned weir__generation(void);

#endif
