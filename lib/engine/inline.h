/* WEIR_INLINE: one batch at a time on the caller's thread, in an order that can be repeated. */
#ifndef WEIR_ENGINE_INLINE_H
#define WEIR_ENGINE_INLINE_H

#include "engine.h"

/* Which batch runs when none is full. */
typedef enum {
    STEP_FULL,      /* None. */
    STEP_LINGERED,  /* The first whose linger has run out. */
    STEP_LINGERING, /* The first that has a linger, as no timer runs after the call returns. */
    STEP_UPSTREAM,  /* The first. */
    STEP_FULLEST    /* The first of the fullest, in whole percent. */
} weir__step_kind;

/* At the start of a call from outside that will take steps: lets each process tick once more. */
static inline void weir__steps_begin(weir__pipeline *pipeline)
{
    atomic_fetch_add(&pipeline->inline_calls, 1);
}

/*
 * Before and after a step of closing. In between, other threads' calls run a part-filled batch only
 * for its linger, as the step may yet fill it. The caller must take steps or notify afterwards.
 */
void weir__steps_note_closing(weir__pipeline *pipeline, bool is_mid_closing);

/* Runs one batch from the place `first` on. Returns false if none is due, or after a stop. */
bool weir__step(weir__pipeline *pipeline, weir__step_kind kind, size_t first);

/*
 * After that has returned false: unless `is_met`, sleeps until a timer rings, `deadline_ns` comes,
 * or another thread changes something. If a batch has become due meanwhile, it runs that instead.
 */
void weir__step_or_sleep(weir__pipeline *pipeline, weir__step_kind kind, size_t first,
                         bool (*is_met)(const void *arg), const void *arg, uint64_t deadline_ns);

#endif
