/*
 * Concurrency Kit's lock-free stack, in the two ways that the engine uses it:
 *
 *  - as an inbox, where any thread pushes and one at a time takes everything;
 *  - as a free list, where any thread pops one entry. A pop may read an entry that another thread
 *    has just taken, so entries are freed only when the pipeline is.
 *
 * The thread sanitizer cannot see into the Kit's assembly. It is told that each entry passes from
 * its pusher to its popper, and nothing more, so that it still finds races on everything else.
 */
#ifndef WEIR_ENGINE_STACK_H
#define WEIR_ENGINE_STACK_H

#include "sanitizer.h"

/* The builtins, which the Kit picks under analysers, lack the pop for several consumers. */
#define CK_USE_CC_BUILTINS 0
#include <ck_pr.h>

/* The Kit counts a stack's generations in a pointer that starts null and is never followed. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <ck_stack.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

typedef struct {
    _Alignas(16) ck_stack_t entries; /* A pop swaps two words at once. */
} weir__stack;

/* `entry` is the first member of what is pushed. */
static inline void weir__stack_push(weir__stack *stack, ck_stack_entry_t *entry)
{
    weir__given(entry);
    UNWATCHED(ck_stack_push_mpmc(&stack->entries, entry));
}

static inline void *weir__stack_pop(weir__stack *stack)
{
    ck_stack_entry_t *entry;

    UNWATCHED(entry = ck_stack_pop_mpmc(&stack->entries));
    if (entry != NULL)
        weir__received(entry);
    return entry;
}

/* Returns the newest entry; each leads to the one before it. */
static inline ck_stack_entry_t *weir__stack_pop_all(weir__stack *stack)
{
    ck_stack_entry_t *newest;

    UNWATCHED(newest = ck_pr_load_ptr(&stack->entries.head));
    if (newest != NULL)
        UNWATCHED(newest = ck_stack_batch_pop_upmc(&stack->entries));
    for (ck_stack_entry_t *entry = newest; entry != NULL; entry = entry->next)
        weir__received(entry);
    return newest;
}

#endif
