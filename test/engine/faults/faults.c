#include "faults.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_long requests, failing;
static atomic_bool lasts, spares_memory;
static _Atomic(const char *) struck;

void faults_arm(long number, bool lasting)
{
    requests = 0;
    struck = "";
    lasts = lasting;
    failing = number;
}

bool faults_disarm(void)
{
    return atomic_exchange(&failing, 0) <= requests;
}

long faults_requests(void)
{
    return requests;
}

const char *faults_struck(void)
{
    return struck;
}

void faults_spare_memory(bool spare)
{
    spares_memory = spare;
}

bool faults_strike(const char *call, int cause)
{
    bool memory = cause == ENOMEM;

    if (memory && atomic_load_explicit(&spares_memory, memory_order_relaxed))
        return false;
    long at = atomic_load_explicit(&failing, memory_order_relaxed);
    long number = atomic_fetch_add_explicit(&requests, 1, memory_order_relaxed) + 1;

    if (at == 0 || number < at || (number > at && !(lasts && memory)))
        return false;
    struck = call;
    errno = cause;
    return true;
}

WRAP(void *, malloc, ENOMEM, NULL, (size_t size), (size))
WRAP(void *, calloc, ENOMEM, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, ENOMEM, NULL, (void *old, size_t size), (old, size))
WRAP(void *, aligned_alloc, ENOMEM, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(int, pthread_create, EAGAIN, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *arg),
     (thread, attributes, run, arg))
WRAP(ssize_t, read, EIO, -1, (int file, void *bytes, size_t size), (file, bytes, size))
WRAP(ssize_t, write, EIO, -1, (int file, const void *bytes, size_t size), (file, bytes, size))
WRAP(int, fsync, EIO, -1, (int file), (file))
WRAP(int, rename, EIO, -1, (const char *from, const char *to), (from, to))
