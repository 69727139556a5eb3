/* A run's parameters, and filling them in. */
#ifndef WEIR_JOB_PARAMS_H
#define WEIR_JOB_PARAMS_H

#include "job/setup/dictionary.h"
#include "job/setup/job.h"

typedef struct weir__param {
    weir_node value;
    enum { WEIR__WRITTEN, WEIR__FILLING, WEIR__SETTLED } state; /* of the markers in it */
    bool is_used;
} weir__param;

typedef struct weir__params {
    const weir_job *job;
    weir_pool *pool;
    weir_error *error;
    weir_node map;            /* each parameter's value */
    weir__dictionary by_name; /* of weir__param */
    uint64_t interpolated;    /* bytes so far, which count against the job's size limit */
} weir__params;

/** Settles every parameter, from `pairs` (which may be NULL), else the job's settings, else its
 *  documents. Set the first three fields and zero the rest; free it whatever this returns. */
weir_status weir__params_settle(weir__params *params, const char *const *pairs);
void weir__params_free(weir__params *params);

/** Whether the parameter has been filled in anywhere. */
bool weir__params_was_used(const weir__params *params, const char *name);

/** Whether code reads the parameter, as params.name or params["name"]. */
bool weir__code_reads_param(const char *code, const char *name);

/* interpolation.c */

/** Replaces ${name} and ${env:NAME} in a node and all under it. The job's own tree is not changed.
 */
weir_status weir__params_fill(weir__params *params, weir_node *node);

/** Likewise for options, as their table says: code is left as it is. */
weir_status weir__params_fill_options(weir__params *params, const weir_option *table,
                                      weir_node *options);

/** Likewise for a parameter's own value. */
weir_status weir__params_fill_default(weir__params *params, weir__param *entry);

/** Names the nearest parameter. `node` holds the marker, or is NULL for one that was set. */
weir_status weir__params_refuse_unknown(const weir__params *params, const weir_node *node,
                                        const char *name);

#endif
