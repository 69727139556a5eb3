/* A random pipeline, and what is to be done with it. The same seed gives the same plan. */
#ifndef TEST_PLAN_H
#define TEST_PLAN_H

#include <weir/weir.h>

enum {
    MOST_NODES = 14,
    MOST_CHILDREN = 4,
    RULES = 3,
    MOST_PRODUCERS = 3,
    MOST_TARGETS = 2,
    MOST_KEYS = 96
};

/* Those before RULE_EJECT send only to the drain. From RULE_FAN_OUT on, they spend a hop. */
typedef enum {
    RULE_EMIT,
    RULE_FORWARD,
    RULE_CONSUME,
    RULE_DEFER,
    RULE_KEEP, /* In the state, until a tick or `worker_finish`. */
    RULE_FAN_OUT,
    RULE_EJECT,
    RULE_INJECT,
    RULE_INJECT_AT,
    RULE_INJECT_AFTER,
    RULE_RECYCLE,
    RULE_POST,
    RULE_KINDS
} rule;

typedef struct {
    char label[8];
    weir_segment segment; /* Its settings, without callbacks. */
    size_t children[MOST_CHILDREN], child_count;
    size_t parent; /* The root is its own. */
    rule rules[RULES];
    size_t other;    /* The process that its rules name. */
    unsigned one_in; /* If set, `allow` refuses one item in so many. */
    unsigned keys;   /* If set, it has a `key` with so many values. */
    unsigned sent_on_close;
    bool takes_wide, gives_wide;
    bool finishes; /* It has a `worker_finish`. */

    bool keeps_order; /* These two are its own settings or inherited ones. */
    size_t queue_limit;
} plan_node;

typedef enum {
    DRIVE_FLUSH,
    DRIVE_PREPARE,
    DRIVE_LINGER,
    DRIVE_POLL, /* weir_fd() and weir_try_enqueue(), on one thread. */
    DRIVE_WAIT, /* weir_dequeue_wait() and weir_end_input(). */
    DRIVE_RUN,
    DRIVE_KINDS
} drive;

typedef enum {
    MEDDLE_NOT,
    MEDDLE_BATCH_SIZES,
    MEDDLE_SWITCHES, /* From here on, the results need not be those of the inline run. */
    MEDDLE_CANCEL,
    MEDDLE_FAIL
} meddling;

typedef struct {
    uint64_t seed;
    plan_node nodes[MOST_NODES]; /* In tree order. */
    size_t node_count;
    bool straight; /* No item overtakes another, so each producer's must keep their order. */
    bool steady;   /* Also, timing cuts no batch, so keyed results must have one order too. */
    bool typed, defers, ticks, limited;
    int threads;
    bool shares_threads; /* With other pipelines, through an executor. */
    unsigned shake_one_in;
    drive drive;
    meddling meddling;
    size_t item_count, producers, most_at_once, output_limit;
    size_t stop_after; /* The call of a handler or hook that cancels or fails. */
    bool has_rival;    /* A thread enqueues without end while the producers flush. */

    bool decodes, encodes, hooks, admits, concurrent[MOST_PRODUCERS];
    size_t targets, stage_batch_size;
} plan;

void plan_make(plan *plan, uint64_t seed);

/* Whether ticks send what was kept, which they may do at any moment. */
static inline bool plan_ticks_send(const plan *plan)
{
    return plan->ticks && !plan->straight;
}

#endif
