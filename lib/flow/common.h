/* What all operators of one flow have in common. It knows none of them. */
#ifndef WEIR_FLOW_COMMON_H
#define WEIR_FLOW_COMMON_H

#include "flow/order/ledger.h"
#include "flow/resume/tracking.h"
#include "flow/sinks/rejects.h"
#include "session.h"
#include "totals.h"
#include "usage.h"

/** Targets that survey their rows get two passes. */
typedef enum weir__pass {
    WEIR__DELIVER,  /* sources to targets */
    WEIR__SURVEY,   /* sources to surveys; then WEIR__DELIVER */
    WEIR__SAMPLE,   /* a survey that is cut short if the input is long; then WEIR__GUESS */
    WEIR__GUESS,    /* sources to surveys and targets; if it is cut short, then WEIR__SURVEY */
    WEIR__SPOOL,    /* sources to surveys and a temporary file; then WEIR__REPLAY */
    WEIR__REPLAY,   /* that file to targets */
    WEIR__REHEARSE, /* across ranks, before any of those: sources to nowhere */
} weir__pass;

/** While records run, only the last seven change, and each says who may change it. */
typedef struct weir__common {
    weir__session *session;
    const weir__flow_plan *plan;
    weir_buffer inputs; /* an array of weir_input_note, of all sources */
    bool lenient;       /* a first binding only gathers columns, and refuses none */
    weir__usage usage;
    struct weir__team *team; /* NULL unless the input is divided among ranks */
    bool is_echo;            /* it repeats rank 0's flow, only to fill this rank's memory */
    weir__pass pass;
    weir_instance *pipeline; /* of that pass */

    weir__ledger ledger;
    weir__totals totals;
    weir__reject_state rejects;
    weir__tracking tracking;
    uint64_t records_left; /* under a limit; the reader's */
    uint64_t sampled;      /* the consumer's */
    atomic_bool cut_short; /* any thread may set it, and then no more is read in this pass */
} weir__common;

static inline bool weir__pass_delivers(weir__pass pass)
{
    return pass == WEIR__DELIVER || pass == WEIR__GUESS || pass == WEIR__REPLAY;
}

#endif
