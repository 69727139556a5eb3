/* One document of a job, from making its flow to gathering its results. */
#ifndef WEIR_JOB_DOCUMENT_H
#define WEIR_JOB_DOCUMENT_H

#include "rejects.h"

/** Set the first four fields, and zero the rest. A run's documents lie in one array, in order. */
typedef struct weir__document_run {
    const weir_job *job;
    const weir_job_options *options;
    weir__results *results;
    size_t index;

    weir__document *document;
    weir__flow *flow; /* NULL once it has run */
    weir_script_hooks *script;
    weir__rejects rejects;
    bool kept; /* its targets kept their work */
} weir__document_run;

/** It must be destroyed whatever this returns. */
weir_status weir__document_create(weir__document_run *run, weir__session *session,
                                  weir_error *error);
/** Frees the flow and what hangs on it. It may be called again, and on one that is all zeros. */
void weir__document_destroy(weir__document_run *run);

/** Runs a document that is bound to its inputs, gathers its results, and destroys it. */
weir_status weir__document_execute(weir__document_run *run, weir_error *error);

#endif
