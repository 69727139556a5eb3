/*
 * Telling the thread sanitizer what it cannot see.
 *
 * It never sees into Concurrency Kit's assembly, and in a program that links the ordinary library
 * it sees none of the engine's atomics either. So wherever memory passes from one thread to
 * another, the giver calls weir__given() and the receiver weir__received() on the same address.
 * The sanitizer's functions are weak symbols: without it, each call is one untaken branch.
 */
#ifndef WEIR_ENGINE_SANITIZER_H
#define WEIR_ENGINE_SANITIZER_H

#include <stddef.h>

__attribute__((weak)) void __tsan_release(void *address);
__attribute__((weak)) void __tsan_acquire(void *address);

static inline void weir__given(const volatile void *address)
{
    if (__builtin_expect(__tsan_release != NULL, 0))
        __tsan_release((void *)address);
}

static inline void weir__received(const volatile void *address)
{
    if (__builtin_expect(__tsan_acquire != NULL, 0))
        __tsan_acquire((void *)address);
}

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define WEIR_THREAD_SANITIZER
#endif
#endif

/* Hides a statement's reads and writes, where the engine itself is built with the sanitizer. */
#if defined(__SANITIZE_THREAD__) || defined(WEIR_THREAD_SANITIZER)
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
#define UNWATCHED(statement)                           \
    do {                                               \
        AnnotateIgnoreReadsBegin(__FILE__, __LINE__);  \
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__); \
        statement;                                     \
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);   \
        AnnotateIgnoreReadsEnd(__FILE__, __LINE__);    \
    } while (0)
#else
#define UNWATCHED(statement) statement
#endif

#endif
