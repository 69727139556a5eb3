/* Jobs take records from sources through steps into targets, as a job file describes.
 *
 * One thread sets a job up. After that the job is only read, so any number of threads may run it at
 * once. Text that is passed in is copied.
 *
 * You may ignore the results of the set-up calls. The first failure is remembered, later calls do
 * nothing, and checking or running the job reports it. They also accept the NULL that
 * weir_job_create() returns when memory runs out. */
#ifndef WEIR_JOB_H
#define WEIR_JOB_H

#include <weir/catalog.h>
#include <weir/execution.h>
#include <weir/expression.h>
#include <weir/output.h>
#include <weir/pool.h>

#ifdef __cplusplus
extern "C" {
#endif

WEIR_API weir_job *weir_job_create(void);

/** Call it after destroying all the job's executions. `job` may be NULL. */
WEIR_API void weir_job_destroy(weir_job *job);

/** The error of the first set-up call that failed, or NULL. It lasts as long as the job. */
WEIR_API const weir_error *weir_job_error(const weir_job *job);

/* Describing the job. */

/** Sets the largest size of a job file, with its aliases expanded. The default is 16 MiB. */
WEIR_API void weir_job_set_max_size(weir_job *job, uint64_t bytes);

/** Adds the documents of a job file, or of standard input if `path` is "-". */
WEIR_API weir_status weir_job_read_file(weir_job *job, const char *path);

/** Adds the documents of a string of YAML, which messages call "job". */
WEIR_API weir_status weir_job_read_text(weir_job *job, const char *yaml);

/** Adds a document from a tree, which is copied. With NULL, it starts an empty one. */
WEIR_API weir_status weir_job_add_document(weir_job *job, const weir_node *document);

/**
 * Adds to a section of the last document. For "sources", "steps" or "targets", it adds one entry.
 * For "params", "hooks" or "rejects", it adds keys. With "", it adds keys to the document itself.
 *
 * The arguments are pairs of key and value, then NULL. A '/' in a key leads into a map, and a key
 * given twice makes a list. Values are read as in a job file, ${name} included:
 *
 *     weir_job_add(job, "sources", "csv/path", "${input}", "csv/types/price", "decimal", NULL);
 */
WEIR_API weir_status weir_job_add(weir_job *job, const char *section, ...)
    __attribute__((sentinel));

/** Sets a parameter for every run. ${name} in the value is not expanded. */
WEIR_API weir_status weir_job_set(weir_job *job, const char *name, const char *value);

/** Appends the documents as YAML, with their parameters not filled in. */
WEIR_API weir_status weir_job_print(const weir_job *job, weir_buffer *out, weir_error *error);

/* Your own functions, which the job can then name like any built-in component. If `arg` is NULL,
 * the function gets the `arg` of each run's options, so concurrent runs need not share any
 * state. */

/** Adds records to a block, as a source's `read` does. */
typedef weir_status weir_source_function(weir_context *context, weir_block *block, bool *end,
                                         void *arg);

/** Changes, marks or routes a record. Records come one at a time and in input order, unless the job
 *  gives the step more `workers`. */
typedef weir_status weir_step_function(weir_context *context, weir_record *record, void *arg);

/** Gets each record in input order, and may reject it. */
typedef weir_status weir_target_function(weir_context *context, weir_record *record, void *arg);

WEIR_API weir_status weir_job_define_source(weir_job *job, const char *name,
                                            weir_source_function *function, void *arg);
WEIR_API weir_status weir_job_define_step(weir_job *job, const char *name,
                                          weir_step_function *function, void *arg);
WEIR_API weir_status weir_job_define_target(weir_job *job, const char *name,
                                            weir_target_function *function, void *arg);

/** Defines components with options and all the calls of <weir/component.h>. Their tables must
 *  outlive the job, and they get `arg` from weir_context_arg(). */
WEIR_API weir_status weir_job_define_module(weir_job *job, const weir_module *module, void *arg);

typedef struct weir_rejection {
    weir_origin origin;
    const char *segment, *reason;
} weir_rejection;

/** Each hook may be NULL. It runs for each document, after the job's Lua hook of the same name.
 *  Calls for one run never overlap. A status other than WEIR_OK fails the run. */
typedef struct weir_job_hooks {
    void *arg;
    weir_status (*on_start)(weir_context *context, void *arg);
    /** For each record and each target that it reaches, in input order. */
    weir_status (*on_loading)(weir_context *context, const weir_record *record, void *arg);
    weir_status (*on_loaded)(weir_context *context, const weir_record *record, void *arg);
    weir_status (*on_write)(weir_context *context, const weir_record *record, void *arg);
    /** Gets each bad record of a document that has `rejects`. With this hook, `rejects` need not
     *  name a file. */
    weir_status (*on_reject)(weir_context *context, const weir_rejection *rejection, void *arg);
    /** Runs when every target has finished, and before any is kept. */
    weir_status (*validate)(weir_context *context, const weir_job_counts *counts, void *arg);
    /** Runs when the targets are closed. `failure` is NULL on success. */
    weir_status (*on_end)(weir_context *context, const weir_error *failure, void *arg);
} weir_job_hooks;

/** weir_job_set_hooks(job, &hooks) copies the hooks, in place of any earlier ones. */
#define weir_job_set_hooks(job, ...) \
    weir_job_set_hooks_sized(job, sizeof(weir_job_hooks), __VA_ARGS__)
WEIR_API weir_status weir_job_set_hooks_sized(weir_job *job, size_t size,
                                              const weir_job_hooks *hooks);

/* For showing results. Any thread may call. */

typedef struct weir_digits {
    char text[32];
} weir_digits;

/** A number with commas between its thousands, as notes and the report have it. */
WEIR_API weir_digits weir_group_digits(uint64_t number);

/** Appends `text` with `mask` for the password in any URL or connection string. Every message that
 * a job gives has been through it. A NUL follows, which `out->size` does not count. */
WEIR_API void weir_hide_passwords(const char *text, const char *mask, weir_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
