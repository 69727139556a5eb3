/* Steps that do the same work in several ways, so that each way can be checked against the plain
 * one. */
#ifndef TEST_FLOW_BLOCKING_STEPS_H
#define TEST_FLOW_BLOCKING_STEPS_H

#include "flow/flow.h"

enum { KEYS = 5 };

typedef enum way {
    PLAIN,       /* one worker, and nothing is held */
    HOLDING,     /* every record is held */
    HOLDING_LATE /* records are streamed at first */
} way;

typedef struct method {
    const way *way;
    int64_t keys;  /* a record's key is n modulo this, at most KEYS */
    int64_t start; /* with HOLDING_LATE: so many of a key are streamed, plus the key */
    /* Only for the sorting step, when it holds: */
    bool gives_back; /* it does not drop what it absorbs */
    size_t limit;    /* it gives no more, if this is not 0 */
    bool fails;      /* in `combine` */
} method;

/* Writes each record's place among those with its key, and rejects every 41st. */
extern const weir_step_type numbering_step;

/* Gives the n of each record, ordered by key and then by input order, with "KEY.txt" as its file.
 */
extern const weir_step_type sorting_step;

#endif
