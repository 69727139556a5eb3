/* A random pipeline, and what is to be done with it. The same seed gives the same plan. */
#ifndef TEST_PLAN_H
#define TEST_PLAN_H

#include <weir/weir.h>

enum { MOST_NODES = 14, MOST_CHILDREN = 4, RULES = 3, MOST_PRODUCERS = 3, MOST_TARGETS = 2 };

/* The first four send only to the drain. The others spend one of the item's hops. */
typedef enum {
    RULE_EMIT,
    RULE_FORWARD,
    RULE_CONSUME,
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
    rule rules[RULES];
    size_t other;    /* The process that its rules name. */
    unsigned one_in; /* If set, `allow` refuses one item in so many. */
    unsigned sent_on_close;
} plan_node;

typedef enum { DRIVE_FLUSH, DRIVE_PREPARE, DRIVE_LINGER, DRIVE_RUN, DRIVE_KINDS } drive;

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
    bool straight; /* Every item takes the same route, so the order must match too. */
    int threads;
    unsigned shake_one_in;
    drive drive;
    meddling meddling;
    size_t item_count, producers, most_at_once;
    size_t stop_after; /* The handler call that cancels or fails. */

    bool decodes, encodes, hooks, admits;
    size_t targets, stage_batch_size;
} plan;

void plan_make(plan *plan, uint64_t seed);

#endif
