/* The rejects file: one JSON line for each bad record.
 *
 * It is no target. When a job fails, its rejects are what the user needs to mend it, so they are
 * kept. But a run that failed with none, or was cancelled, leaves the last run's file alone. */
#ifndef WEIR_JOB_REJECTS_H
#define WEIR_JOB_REJECTS_H

#include "job/results/results.h"

#include <stdio.h>

/** One document's. Set the first three fields, and zero the rest. */
typedef struct weir__rejects {
    weir__results *results;
    const char *path; /* NULL if only the caller's hook takes them */
    bool appends;     /* an earlier document of this run has started the file */
    weir_output *output;
    weir_buffer lines; /* not yet written */
    FILE *held;        /* on a rank other than 0, those that it has yet to hand over */
    uint64_t count;
    bool kept;
} weir__rejects;

weir_status weir__rejects_open(weir_context *context, weir__rejects *file);
weir_status weir__rejects_add(weir_context *context, weir__rejects *file,
                              const weir__rejection *rejection);
/** Does all that can fail short of keeping the file. */
weir_status weir__rejects_finish(weir_context *context, weir__rejects *file);
/** Keeps or discards the file. `outcome` is WEIR_OK if the targets kept their work. */
weir_status weir__rejects_close(weir__rejects *file, weir_status outcome, weir_error *error);

/* rejects_ranks.c */

weir_status weir__rejects_hold(weir_context *context, weir__rejects *file,
                               const weir_rejection *rejection);
/** On every rank at once: hands those that are held to the `on_reject` of rank 0. */
weir_status weir__rejects_gather(weir_context *context, weir__rejects *file,
                                 const weir__flow_hooks *hooks);

#endif
