/* What all operators of one flow have in common. It knows none of them. */
#ifndef WEIR_FLOW_COMMON_H
#define WEIR_FLOW_COMMON_H

#include "flow/order/ledger.h"
#include "flow/resume/tracking.h"
#include "flow/sinks/rejects.h"
#include "session.h"
#include "totals.h"

/* Labels of the flow's own stages, by which they are found again. */
#define WEIR__COLLECT_LABEL "(collect)"
#define WEIR__SPOOL_LABEL "(spool)"
#define WEIR__TARGETS_LABEL "targets"

/** Which columns a flow uses. Changed only while the flow binds. All zeros uses nothing. */
typedef struct weir__usage {
    bool is_binding;
    bool uses_all;
    weir_schema names; /* of which no two are alike */
} weir__usage;

/** A pass is one run of an engine pipeline. This says what becomes of its blocks. */
typedef struct weir__pass {
    /* Any worker: hands a block's rows to the targets, to be surveyed or encoded. */
    weir_status (*prepare)(weir_instance *self, weir__block *block, weir__flow *flow);
    bool writes;  /* the targets write the blocks */
    bool spools;  /* the blocks wait in the spool for the next pass */
    bool replays; /* they come from that spool, and not from the sources and steps */
} weir__pass;

/** While records run, only the fields from `ledger` on change, and each says who may change it. */
typedef struct weir__common {
    weir__session *session;
    const weir__flow_plan *plan;
    weir_buffer inputs; /* an array of weir_input_note, of all sources */
    bool lenient;       /* a first binding only gathers columns, and refuses none */
    weir__usage usage;
    struct weir__team *team; /* NULL unless the input is divided among ranks */
    bool is_replica;         /* it repeats rank 0's flow, only to fill this rank's memory store */
    const weir__pass *pass;
    weir_instance *pipeline; /* of that pass */

    weir__ledger ledger;
    weir__totals totals;
    weir__reject_state rejects;
    weir__tracking tracking;
    uint64_t records_left; /* under a limit; the reader's */
    atomic_bool cut_short; /* any thread may set it, and then this pass reads and writes no more */
} weir__common;

/** For a source that has something to count: whether no later pass reads the input again. */
bool weir__pass_may_count(weir__common *common);

#endif
