/* A source, steps and a target for tests that drive a flow directly. */
#ifndef TEST_FLOW_COMPONENTS_H
#define TEST_FLOW_COMPONENTS_H

#include "flow/flow.h"

/* Makes records with n = 1..count and a text, from "numbers.txt" at line n. */
typedef struct numbers {
    int64_t count;
    int64_t bad;      /* the source rejects this one */
    int64_t fails_at; /* `read` fails once it has made this many */
    bool is_file;     /* it may be read twice */
    bool ragged;      /* each record has a column of its own as well */
    size_t wide;      /* the first record has this many more columns, all null */
    int64_t blank;    /* the source drops this many at the start */
    int64_t counts;   /* from this one on, it counts them as "numbers" */
    unsigned opened;
    int64_t made; /* in the last reading */
} numbers;

extern const weir_source_type numbers_source;

/* What a step does to the records whose n is a multiple of `every`. */
typedef enum action { CHANGE, DROP, REJECT, COPY, MOVE, SEND, SEND_FOREVER, FAIL, COUNT } action;

typedef struct rule {
    action action;
    int64_t every;
    weir_route route;
    const char *location;
    const char *needs; /* a column that `bind` requires */
    int64_t at_finish; /* records that it makes at the end */
} rule;

/* The second keeps state: with COUNT, it writes each record's place among those that it saw. */
extern const weir_step_type rule_step, ordered_rule_step, routing_rule_step;

/* A condition that holds unless n is a multiple of the int64_t at `arg`. */
weir_status unless_multiple(weir_context *context, void *arg, const weir_record *record,
                            bool *holds);

/* Writes "number:line value value ...", a line for each record. */
typedef struct listing {
    unsigned needs;
    int64_t refuses_in_encode, refuses_in_write, refuses_late; /* by n */
    int64_t late_at; /* the record in whose `write` it refuses the late one; 0 for in `finish` */
    weir_buffer text;
    uint64_t inputs, last_written; /* how many `write` was shown, and the last n that it accepted */
    size_t most_cells;             /* in one `write` */
    _Atomic uint64_t surveyed;
    size_t columns_at_begin;
    uint64_t surveyed_at_begin;
    unsigned opened;
    double nap; /* in seconds, before it refuses in `write` */
    bool closed, kept;
    weir_record *held;
} listing;

extern const weir_target_type listing_target;

typedef struct outcome {
    weir_status status;
    weir_error error;
    weir_job_counts counts;
    uint64_t counted;    /* as "numbers" */
    const char *rejects; /* "line segment reason", a line for each */
} outcome;

/* Fills in the plan's limits and hooks, and runs it. */
outcome run_flow(weir__flow_plan plan);

/* Takes the listing's text, and leaves it ready for another run. */
const char *take_text(listing *listing);

#endif
