/* An execution is one run of a job: its checks, its progress and its results.
 *
 * One thread uses it at a time, except for the calls that say "any thread". What it hands out lasts
 * until it is destroyed. The job must outlive it. */
#ifndef WEIR_EXECUTION_H
#define WEIR_EXECUTION_H

#include <weir/buffer.h>
#include <weir/context.h>
#include <weir/pipeline.h>
#include <weir/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_job weir_job;
typedef struct weir_execution weir_execution;

/** Zero is every field's default. What the fields point to must outlive the execution. */
typedef struct weir_job_options {
    int threads;                  /* as in weir_options */
    const char *const *params;    /* pairs of name and value, then NULL */
    const char *const *overrides; /* likewise, for `batch_size` and `max_...` in each document */
    void *arg;                    /* for functions that were defined with a NULL `arg` */

    bool dry_run; /* records run, but no target or rejects file is opened */
    bool limited; /* read only `limit` records, except to fill a memory store */
    uint64_t limit;
    bool again;    /* load from the top, whatever progress a database has recorded */
    bool carry_on; /* skip what it has recorded, though the input or the job has changed */

    /* Files to write when the run ends, whether it failed or not. */
    const char *stats_path;  /* JSON */
    const char *trace_path;  /* the Chrome trace format, of the slowest document */
    const char *report_path; /* HTML */

    weir_logger *logger; /* default: a line on standard error */
    void *logger_arg;

    struct weir_cluster *cluster; /* the ranks to spread the run over: see <weir/cluster.h> */
    weir_executor *executor;      /* as in weir_options */

    /* In a dry run, lets table targets connect and read. The notes then show the table that would
     * be made, or the records are checked against the one that exists. */
    bool preview;
} weir_job_options;

/** weir_job_run(job, options, error) makes an execution, runs it and destroys it. */
#define weir_job_run(job, ...) weir_job_run_sized(job, sizeof(weir_job_options), __VA_ARGS__)
WEIR_API weir_status weir_job_run_sized(const weir_job *job, size_t size,
                                        const weir_job_options *options, weir_error *error);

/** weir_execution_create(job, options) does no work yet. `options` may be NULL. It returns NULL if
 *  memory ran out. You need not check: running, checking or drawing NULL reports the failure, and
 *  destroying NULL does nothing. */
#define weir_execution_create(job, ...) \
    weir_execution_create_sized(job, sizeof(weir_job_options), __VA_ARGS__)
WEIR_API weir_execution *weir_execution_create_sized(const weir_job *job, size_t size,
                                                     const weir_job_options *options);
WEIR_API void weir_execution_destroy(weir_execution *execution);

/* Call only one of the next three, and only once for each execution. WEIR_INVALID means a mistake
 * in the job. */

/** Checks every document, then runs them in order. */
WEIR_API weir_status weir_execution_run(weir_execution *execution, weir_error *error);

/** Only checks. It reads the headers of the input files that are there, connects to nothing and
 *  writes nothing. */
WEIR_API weir_status weir_execution_check(weir_execution *execution, weir_error *error);

typedef enum weir_drawing { WEIR_DRAW_TEXT, WEIR_DRAW_DOT, WEIR_DRAW_MERMAID } weir_drawing;

/** Appends a drawing of the pipeline. It reads no input. */
WEIR_API weir_status weir_execution_draw(weir_execution *execution, weir_drawing format,
                                         weir_buffer *out, weir_error *error);

/** Makes the run end with WEIR_CANCELLED, and discards its targets. Any thread or signal handler
 *  may call, before or during the run. */
WEIR_API void weir_execution_cancel(weir_execution *execution);

typedef struct weir_progress {
    weir_job_counts counts;   /* of the document that runs, or ran last */
    uint64_t consumed, total; /* bytes of its input; total is 0 if it is not known */
    bool surveying;           /* the input is being read to find a new table's types */
    size_t document;          /* from 1; 0 until the first starts */
    size_t documents;
    double seconds; /* since the run began */
} weir_progress;

/** Any thread may call, during or after the run. */
WEIR_API weir_progress weir_execution_progress(weir_execution *execution);

/** The counters and lists, to read with <weir/stats.h>. It is NULL until the job has been read. Any
 *  thread may call. */
WEIR_API weir_stats *weir_execution_stats(weir_execution *execution);

/* Results, after the run. Each call that takes an index gives false or NULL past the last. */

typedef struct weir_segment_result {
    size_t document;
    size_t pass;      /* from 1; there are two if a target must first learn its columns */
    const char *path; /* labels joined by '/' */
    weir_figures figures;
} weir_segment_result;

WEIR_API bool weir_execution_segment(const weir_execution *execution, size_t index,
                                     weir_segment_result *result);

typedef struct weir_target_result {
    size_t document;
    const char *label, *type;
    bool kept;
    const weir_tally *tallies; /* "written", "rejected", then its own, such as "inserted" */
    size_t tally_count;
} weir_target_result;

WEIR_API bool weir_execution_target(const weir_execution *execution, size_t index,
                                    weir_target_result *result);

/** What the summary calls that target: the label that the job gives it, or its table or file. */
WEIR_API const char *weir_execution_target_name(const weir_execution *execution, size_t index);

/** The lines of the summary: skipped titles, the types chosen, where the rejects went. */
WEIR_API const char *weir_execution_note(const weir_execution *execution, size_t index);

/** A sentence on what limited the speed of the slowest document and what to change, or NULL. */
WEIR_API const char *weir_execution_bottleneck(const weir_execution *execution);

/* Finding the best settings. */

typedef struct weir_trial {
    int threads;
    size_t batch_size;
    uint64_t records; /* read by the last document */
    double seconds;   /* the median of the repeats */
} weir_trial;

typedef struct weir_sweep {
    const int *threads;        /* ends with 0; default: powers of two up to every CPU */
    const size_t *batch_sizes; /* ends with 0; default: 16, 200, 1000 and 4096 */
    unsigned repeats;          /* default: 3 */
    /** Gets each result, and returns false to stop. May be NULL. */
    bool (*on_trial)(const weir_trial *trial, void *arg);
    void *arg;
} weir_sweep;

/** weir_job_bench(job, options, sweep, &best, error) times dry runs of the job for each pair of
 *  settings. The input must be the same each time. `options` and `sweep` may be NULL. */
#define weir_job_bench(job, ...) \
    weir_job_bench_sized(job, sizeof(weir_job_options), sizeof(weir_sweep), __VA_ARGS__)
WEIR_API weir_status weir_job_bench_sized(const weir_job *job, size_t options_size,
                                          size_t sweep_size, const weir_job_options *options,
                                          const weir_sweep *sweep, weir_trial *best,
                                          weir_error *error);

#ifdef __cplusplus
}
#endif

#endif
