/*
 * The state of a pipeline, which the engine's modules share. docs/engine-design.md has the
 * overview, and lists the modules so that each calls only those before it.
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
typedef struct weir__partitions weir__partitions;
typedef struct weir__seat weir__seat;

/* A type of item. A pipeline has one of these for each, so equal types have equal addresses. */
typedef struct weir__item_type {
    size_t size;
    weir_drop *drop;
    void *arg;
    char *name; /* NULL if no segment has named it. */
    struct weir__item_type *next;
} weir__item_type;

/* See queue.h. */
typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t in;
    _Atomic uint64_t taken, done;
    _Atomic uint64_t asked_until; /* Part-filled batches may run while `taken` is below this. */
    _Atomic uint64_t due_ns;      /* When linger runs out; 0 if nothing lingers. */
    atomic_size_t split;          /* Taken by a keyed process, and waiting for their partitions. */
    atomic_uint running;          /* Call slots in use. */
    atomic_bool locked;

    weir__stack back, front;
    weir__chunk *head, *tail; /* These four belong to whoever has set `locked`. */
    size_t held;
    uint64_t numbered; /* Items given to the handler so far. */

    /* Work that is not a queued item: visits, and results that are deferred or held. */
    _Alignas(CACHE_LINE) _Atomic uint64_t tasks_in;
    _Atomic uint64_t tasks_done;
    _Atomic uint64_t flush_mark; /* A flush wants waking when `done` reaches this. */
    _Atomic uint64_t peak;
    weir__event changed;    /* Room in a process; items in the output. */
    atomic_bool wants_room; /* A weir_try_enqueue() found too little. */
} weir__queue;

/* An amount of work. */
typedef struct {
    size_t items, tasks;
} weir__amount;

/* See capacity.h. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_size_t least;
    atomic_size_t most;
    atomic_size_t rate;  /* How many items leave in a period. */
    atomic_size_t boost; /* Enough items to keep the pipeline busy while a sender wakes. */
    size_t fixed;        /* If set, the limit whatever the batch size. */
    size_t batches;      /* Or if this is set, the limit in batches. */
    bool is_guarded;     /* Its only sender waits for room, so may start while the queue is full. */
    bool is_strict;      /* The user has set the limit, so even a run's last results wait. */

    /* When the period began, and two counts at that time. They belong to the queue's flag. */
    uint64_t began_ns, gone, arrived_onward;
} weir__capacity;

/* The results of a run that ended before its turn. See order.h. */
typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t mark; /* The run's ticket plus one; 0 if empty. */
    weir__chunk *outbox;
    size_t claimed;
} weir__berth;

enum { BERTHS_PER_WORKER = 4 };

typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t next_ticket;
    _Atomic uint64_t turn;
    _Atomic uint64_t start; /* The turn, as the last thread to stop handing over left it. */
    weir__berth *berths;    /* NULL if none of its runs takes a ticket. */
    size_t size;
} weir__window;

/* Results that wait behind deferred ones. See held.h. */
typedef struct {
    _Alignas(CACHE_LINE) weir__stack inbox;
    atomic_size_t requests;
    weir__chunk *head, *tail; /* These belong to whoever raised `requests` from 0. */
    atomic_size_t open;       /* Deferred, and not yet completed. */
    atomic_bool in_use;       /* The process has deferred at least once. */
} weir__held;

/* The right to call a handler. Only its holder writes to it, so figures need no shared counter. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_bool in_use;
    _Atomic uint64_t items_in, items_out, batches, busy_ns, waiting_ns;
} weir__slot;

/* A call of a hook on one state. See visit.h. */
typedef enum { VISIT_NONE, VISIT_TICK, VISIT_FINISH, VISIT_BEGUN } weir__visit;

/* What `worker_open` made, for a call slot or a partition. */
typedef struct {
    void *value;
    atomic_bool opened;
    _Atomic weir__visit owed;
} weir__state;

typedef enum { SWITCH_INHERIT, SWITCH_ON, SWITCH_OFF } weir__switch;

struct weir_instance {
    weir__pipeline *pipeline;
    weir_segment segment; /* With defaults filled in, and no label or children. */
    weir_stage_kind kind;
    const weir__item_type *takes, *gives;
    weir__item_type items; /* What its queue holds: what it takes, or a wrapping of that. */

    weir_instance *parent, *next, *drain;
    weir_instance *following; /* In tree order. */
    weir_instance *onward;    /* The next process in the flow, or the output. */
    weir_instance *gatherer;  /* For a stage that takes whole batches, the one that makes them. */
    weir_instance **children;
    size_t child_count, depth;
    char *path;
    const char *label; /* The end of `path`. */
    char id[24];

    size_t position;    /* A process's place in the flow. */
    size_t first_later; /* Sends to processes from this place on go forwards. */
    weir__wait_group *group;
    weir__slot *slots;
    weir__state *states;
    weir__partitions *partitions; /* NULL unless it has a key. */
    unsigned workers, state_count;
    uint64_t linger_ns, tick_ns;
    bool eager;      /* Its sends are handed over at once. */
    bool single;     /* It claims one batch at a time. */
    bool will_defer; /* The user has set its `deferred_limit`. */
    bool can_forward;
    bool has_chores; /* It can have work while its queue is empty. */
    bool concurrent; /* It belongs to a source that is read beside others. */
    bool opened;
    bool spent; /* A source that has ended, and may send no more. */

    /* Its own settings, then those in force. Both change only under the pipeline's `settings`. */
    atomic_size_t own_batch_size;
    weir__switch own_enabled;
    weir_log_level own_log_level;
    atomic_size_t batch_size;
    atomic_size_t chunk_items; /* The most that travel together. */
    atomic_bool enabled;
    _Atomic weir_log_level log_level;

    _Alignas(CACHE_LINE) atomic_size_t run_items; /* How many to claim at once. */
    _Atomic uint64_t tick_due_ns;                 /* NEVER if it does not tick. */
    _Atomic uint64_t ticked_at;                   /* See visit.h. */
    atomic_uint visits_owed, next_visit;
    weir__queue queue;
    weir__capacity capacity;
    weir__window window;
    weir__held held;
    weir__wait_group own_group; /* If it is blocking. */
    weir__counter skipped;
    _Atomic uint64_t rejected;
    _Atomic uint64_t completed; /* Items given to weir_complete(). */
};

/* A thread's own part of a pipeline. */
typedef struct {
    _Alignas(CACHE_LINE) weir__cache cache;
    weir__pipeline *pipeline;
    weir_instance *process; /* The blocking process that it serves; NULL in the pool. */
    unsigned number;
    bool is_running; /* The pipeline has started `thread`, and must join it. */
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

/* How far the segments have closed. See closing.h. */
typedef struct {
    atomic_bool begun;
    atomic_bool by_pool; /* weir_end_input() has asked the pool to do it. */
    atomic_bool busy;    /* A thread of the pool is at it, and owns the next two. */
    weir_instance *at;
    unsigned step;
} weir__closing;

struct weir__pipeline {
    /* Read by every send, and seldom written. */
    _Atomic(const weir_error *) error;
    atomic_uint routes_version; /* Rises when a remembered route may be wrong, or on a stop. */
    _Atomic weir__phase phase;
    atomic_uint generation;   /* See spawn.h. 0 while it has no threads. */
    atomic_uint gate_holders; /* See flush.h. */
    _Atomic uint64_t gate_closed_ns;
    atomic_int fd; /* -1 until weir_fd(). */
    bool is_inline;
    bool is_run;               /* weir_run() drives it. */
    unsigned threads, surplus; /* The pool's, and how many of them are more than the cores. */
    weir_options options;
    weir_instance *root, *output;
    weir__item_type input_type; /* The first of a list of all its types. */
    weir__closing closing;

    /* weir__work(), for a send that waits: the one call from a lower module to a higher one. */
    bool (*work)(weir_instance *process, weir__worker *worker, const weir__wait_group *looking);

    /* The processes to schedule. Sources that are read one after another share a place. */
    _Atomic(weir_instance *) *flow;
    size_t flow_count, source_places;
    _Atomic uint64_t *occupied; /* A bit for each place that may have work. */
    weir_instance **blocking;
    size_t blocking_count;

    _Atomic(weir__stages *) stages;
    weir__stages *shape_stages;
    weir__worker *workers; /* First the pool's, then those of each blocking process. */
    size_t worker_count;
    weir__worker inline_worker;

    weir__wait_group *pool; /* `own_pool`, or the executor's. */
    _Atomic(weir__seat *) seat;
    weir__wait_group own_pool;

    /* Read whenever a thread looks for work, so apart from the events, which are often written. */
    _Alignas(CACHE_LINE) atomic_uint demand;  /* The flushes and prepares that are waiting. */
    _Atomic uint64_t frontier;                /* See frontier.h. */
    _Alignas(CACHE_LINE) weir__event senders; /* Callbacks that wait inside a send. */
    weir__event progress;                     /* Flushes, and whoever waits for the end. */
    weir__event gate;
    _Alignas(CACHE_LINE) weir__event source; /* weir_run(), between reads. */
    atomic_uint readers;                     /* Sources that are being read, and not waiting. */
    atomic_uint waiters;                     /* Those that are. */
    _Atomic uint64_t source_changes, stuck;  /* See source_wait.c. */
    atomic_size_t source_turn;               /* The sources' place to look at first. */
    _Alignas(CACHE_LINE) atomic_uint spinning_senders;
    _Atomic uint64_t backward_sends; /* Counted only while there is demand. */
    atomic_bool output_announced;    /* The descriptor was signalled since the last dequeue. */
    atomic_bool has_refused;         /* A weir_try_enqueue() has come up short. */
    atomic_uint completers;          /* Threads inside weir_complete(). */
    atomic_size_t references;        /* The owner's, and one for each open deferred result. */
    _Alignas(CACHE_LINE) weir__depot depot;

    _Atomic uint64_t inline_calls; /* See visit.c. */
    bool steps_for_part; /* Under `stepping`: the step in hand is for a part-filled batch. */
    bool is_mid_closing; /* Under `stepping`: a step of closing may yet send more. */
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

/* Whether no handler will be called again. */
static inline bool weir__is_over(const weir__pipeline *pipeline)
{
    return weir__stopped(pipeline) || atomic_load(&pipeline->phase) == PHASE_FINISHED;
}

static inline weir_instance *weir__process_at(const weir__pipeline *pipeline, size_t place)
{
    return atomic_load(&pipeline->flow[place]);
}

static inline weir_instance *weir__first_process(weir_instance *instance)
{
    while (instance->child_count > 0)
        instance = instance->children[0];
    return instance;
}

static inline uint64_t weir__open_tasks(const weir_instance *process)
{
    uint64_t done = atomic_load(&process->queue.tasks_done); /* First, so never more than `in`. */

    return atomic_load(&process->queue.tasks_in) - done;
}

/* Whether nothing was queued, running or deferred in it, at an instant between the reads. */
static inline bool weir__is_finished(const weir_instance *process)
{
    const weir__queue *queue = &process->queue;
    uint64_t done = atomic_load(&queue->done), tasks_done = atomic_load(&queue->tasks_done);

    return done == atomic_load(&queue->in) && tasks_done == atomic_load(&queue->tasks_in);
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

static inline size_t weir__round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* Each returns whether it changed the value. */
static inline bool weir__raise_to(_Atomic uint64_t *value, uint64_t wanted)
{
    for (uint64_t seen = atomic_load(value); seen < wanted;)
        if (atomic_compare_exchange_strong(value, &seen, wanted))
            return true;
    return false;
}

static inline bool weir__lower_to(_Atomic uint64_t *value, uint64_t wanted)
{
    for (uint64_t seen = atomic_load(value); seen > wanted;)
        if (atomic_compare_exchange_strong(value, &seen, wanted))
            return true;
    return false;
}

static inline const char *weir__type_name(const weir__item_type *type)
{
    return type->name != NULL ? type->name : "items with no type";
}

/* A sending call takes its items, so `drop` may have them although they came as const. */
static inline void weir__drop(const weir__item_type *type, const void *items, size_t count)
{
    if (type->drop != NULL && count > 0)
        type->drop((void *)items, count, type->arg);
}

#endif
