/*
 * The state of a pipeline, which the engine's modules share. docs/threads.md has the overview.
 *
 * Atomics are sequentially consistent unless they say otherwise: the protocols are argued, and
 * modelled, in those terms, and they are touched once a chunk, not once an item.
 */
#ifndef WEIR_ENGINE_ENGINE_H
#define WEIR_ENGINE_ENGINE_H

#include "chunk.h"
#include "counter.h"
#include "event.h"

#include <pthread.h>
#include <weir/weir.h>

typedef struct weir__pipeline weir__pipeline;

/* What a queue holds. The stages of sources and targets have items of their own. */
typedef struct {
    size_t size;
    weir_drop *drop;
    void *arg;
} weir__item_type;

/* See queue.h. */
typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t in;
    _Atomic uint64_t taken, done;
    _Atomic uint64_t asked_until; /* Part-filled batches may run while `taken` is below this. */
    _Atomic uint64_t due_ns;      /* When linger runs out; 0 if nothing lingers. */
    _Atomic uint64_t peak;
    atomic_uint running; /* Call slots in use. */
    atomic_bool locked;

    weir__stack back, front;
    weir__chunk *head, *tail; /* These four belong to whoever has set `locked`. */
    size_t held;
    uint64_t numbered; /* Items given to the handler so far. */

    _Alignas(CACHE_LINE) weir__event changed; /* Room in a process; items in the output. */
} weir__queue;

/* The results of a run that ended before its turn. See order.h. */
typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t mark; /* The run's ticket plus one; 0 if empty. */
    weir__chunk *outbox;
    size_t claimed;
} weir__berth;

typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t next_ticket;
    _Atomic uint64_t turn;
    weir__berth *berths; /* NULL unless the process is parallel and ordered. */
    size_t size;
} weir__window;

/* The right to call a handler. Only its holder writes to it, so figures need no shared counter. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_bool in_use;
    bool opened;
    void *state;
    _Atomic uint64_t items_in, items_out, batches, busy_ns, waiting_ns;
} weir__slot;

typedef enum { SWITCH_INHERIT, SWITCH_ON, SWITCH_OFF } weir__switch;

struct weir_instance {
    weir__pipeline *pipeline;
    weir_segment segment; /* With `arg` filled in, and no label or children. */
    weir_stage_kind kind;
    weir__item_type items; /* Those that enter it. */

    weir_instance *parent, *next, *drain;
    weir_instance *following; /* In tree order. */
    weir_instance *gatherer;  /* For a stage that takes whole batches, the one that makes them. */
    weir_instance **children;
    size_t child_count, depth;
    char *path;
    const char *label; /* The end of `path`. */
    char id[24];

    size_t position;    /* A process's place in the flow. */
    size_t first_later; /* Sends to processes from this place on go forwards. */
    weir__crew *crew;
    weir__slot *slots;
    unsigned workers;
    uint64_t linger_ns;
    size_t fixed_limit; /* If set, the queue's limit whatever the batch size. */
    bool eager;         /* Its sends are handed over at once. */
    bool single;        /* It claims one batch at a time. */
    bool opened;
    bool spent; /* A source that has ended, and may send no more. */

    /* Its own settings, then those in force. Both change only under the pipeline's `settings`. */
    atomic_size_t own_batch_size;
    weir__switch own_enabled;
    weir_log_level own_log_level;
    atomic_size_t batch_size;
    atomic_size_t chunk_items; /* How many travel together. */
    atomic_size_t queue_limit; /* A queue over this holds its senders back. */
    atomic_bool enabled;
    _Atomic weir_log_level log_level;

    _Alignas(CACHE_LINE) atomic_size_t run_batches; /* How many to claim at once. */
    weir__queue queue;
    weir__window window;
    weir__crew own_crew; /* If it is blocking. */
    weir__counter skipped;
    _Atomic uint64_t rejected;
};

typedef struct {
    _Alignas(CACHE_LINE) weir__cache cache;
    weir__pipeline *pipeline;
    weir_instance *process; /* The blocking process that it serves; NULL in the pool. */
    unsigned number;
    pthread_t thread;
} weir__worker;

/* Every stage, in the order that items pass them. It never changes once others can see it. */
typedef struct {
    size_t count;
    weir_instance *at[];
} weir__stages;

typedef struct {
    atomic_bool complete;
    weir_span span;
} weir__trace_entry;

typedef enum { PHASE_FRESH, PHASE_RUNNING, PHASE_FINISHED } weir__phase;

struct weir__pipeline {
    /* Read by every send, and seldom written. */
    _Atomic(const weir_error *) error;
    atomic_uint routes_version; /* Rises when a remembered route may be wrong, or on a stop. */
    _Atomic weir__phase phase;
    bool is_inline;
    unsigned threads, surplus; /* The pool's, and how many of them are more than the cores. */
    weir_options options;
    weir_instance *root, *output;

    /* The processes to schedule. All sources share the first place, one after another. */
    _Atomic(weir_instance *) *flow;
    size_t flow_count;
    _Atomic uint64_t *occupied; /* A bit for each place whose queue may hold items. */
    weir_instance **blocking;
    size_t blocking_count;

    _Atomic(weir__stages *) stages;
    weir__stages *shape_stages;
    weir__worker *workers;
    size_t worker_count;
    weir__worker inline_worker;

    weir__crew pool;
    /* Read whenever a thread looks for work, so apart from the events, which are often written. */
    _Alignas(CACHE_LINE) atomic_uint demand;  /* The flushes and prepares that are waiting. */
    _Atomic uint64_t frontier;                /* See frontier.h. */
    _Alignas(CACHE_LINE) weir__event senders; /* Callbacks that wait inside a send. */
    weir__event idle;                         /* Flushes. */
    _Alignas(CACHE_LINE) weir__event source;  /* weir_run(), between reads. */
    _Alignas(CACHE_LINE) atomic_uint spinning_senders;
    _Alignas(CACHE_LINE) weir__depot depot;

    pthread_mutex_t starting, settings, logging;
    pthread_mutex_t stepping; /* Inline, handlers run one at a time whoever calls. */
    atomic_bool failing;      /* Set by whoever fills `failure`. */
    weir_error failure;
    weir_log_level forced_log_level;
    weir_stats *stats;
    _Atomic uint64_t began_ns, ended_ns;
    weir__trace_entry *trace;
    _Alignas(CACHE_LINE) _Atomic uint64_t spans;
};

static inline weir_status weir__status(const weir__pipeline *pipeline)
{
    const weir_error *error = atomic_load(&pipeline->error);

    return error == NULL ? WEIR_OK : error->status;
}

static inline bool weir__stopped(const weir__pipeline *pipeline)
{
    return atomic_load(&pipeline->error) != NULL;
}

static inline weir_instance *weir__process_at(const weir__pipeline *pipeline, size_t place)
{
    return atomic_load(&pipeline->flow[place]);
}

/* Whether nothing was queued or running in it, at the instant between the two reads. */
static inline bool weir__is_finished(const weir_instance *process)
{
    uint64_t done = atomic_load(&process->queue.done);

    return done == atomic_load(&process->queue.in);
}

/* Whether it is a stage of a source or a target, and so no part of the user's shape. */
static inline bool weir__is_hidden(const weir_instance *instance)
{
    return instance->kind > WEIR_STAGE_PIPE;
}

static inline bool weir__is_target(const weir_instance *instance)
{
    return instance->kind >= WEIR_STAGE_ENCODE;
}

static inline size_t weir__least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t weir__most(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* A sending call takes its items, so `drop` may have them although they came as const. */
static inline void weir__drop(const weir__item_type *type, const void *items, size_t count)
{
    if (type->drop != NULL && count > 0)
        type->drop((void *)items, count, type->arg);
}

#endif
