/* A job as it was set up: documents that are parsed but not yet understood. */
#ifndef WEIR_JOB_JOB_H
#define WEIR_JOB_JOB_H

#include "options/node.h"
#include "options/registry.h"

#include <weir/job.h>

enum { WEIR__MAX_JOB_DEPTH = 256 };

struct weir_job {
    weir_pool pool;
    weir_node documents; /* a list */
    weir_node params;    /* a map, from weir_job_set() */
    const char *path;    /* of the first file read, or NULL */
    uint64_t max_size;
    weir__registry registry;
    weir_job_hooks hooks;
    weir_error error;
};

/** WEIR_OK if set-up may go on. */
weir_status weir__job_status(const weir_job *job);

/** Copies a caller's struct of `given_size` bytes, which may be NULL or of an earlier version. */
void weir__take_struct(void *into, size_t size, const void *given, size_t given_size);

/* callbacks.c */

/** The argument for one use of an entry, in a run whose own is `run_arg`. */
weir_status weir__entry_arg(weir_pool *pool, const weir__entry *entry, void *run_arg, void **arg,
                            weir_error *error);

/* passwords.c */

/** Hides the passwords in an error's message. */
void weir__hide_in_error(weir_error *error);

/* yaml_read.c */

/** Appends the documents in `text` that are not empty to job->documents. */
weir_status weir__yaml_read(weir_job *job, const char *file, const char *text, size_t size);

#endif
