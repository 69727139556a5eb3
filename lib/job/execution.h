/* An execution's parts.
 *
 * Only the thread that runs it writes to an execution. Others come in by three ways: the cancel,
 * which is two atomics (see weir_execution_cancel()); `stats`, which is set once; and the progress,
 * for which `lock` keeps the running flow from being destroyed while it is asked. */
#ifndef WEIR_JOB_EXECUTION_H
#define WEIR_JOB_EXECUTION_H

#include "plan.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct weir__rejects_file {
    weir_output *output;
    weir_buffer lines; /* not yet written */
    FILE *held;        /* on a rank other than 0, those that it has yet to hand over */
    uint64_t count;
    bool kept;
} weir__rejects_file;

/** One document, as it runs. */
typedef struct weir__document_run {
    weir_execution *execution;
    weir__document *document;
    size_t number; /* from 1 */
    weir__flow *flow;
    weir_script_hooks *script;
    weir__rejects_file rejects;
    size_t pass; /* whose figures are being gathered, from 1 */
    double started;
    bool kept; /* its targets kept their work */
} weir__document_run;

typedef struct weir__sample {
    double seconds;
    size_t document;
    uint64_t read;
    bool surveying;
} weir__sample;

enum { WEIR__SAMPLES = 256, WEIR__SHOWN_REJECTS = 100 };

/** The progress at even intervals, taken by a thread of its own. */
typedef struct weir__timeline {
    pthread_t thread;
    int wake; /* an eventfd */
    weir__sample samples[WEIR__SAMPLES];
    size_t count;
} weir__timeline;

typedef enum weir__side_file { WEIR__STATS, WEIR__TRACE, WEIR__REPORT } weir__side_file;
enum { WEIR__SIDE_FILES = WEIR__REPORT + 1 };

struct weir_execution {
    const weir_job *job;
    weir_job_options options;
    bool used;
    weir__plan plan;
    weir__document_run *parts; /* one for each of the plan's documents */
    weir_error error;

    _Atomic(weir_stats *) stats;
    _Atomic(weir__session *) session;
    atomic_bool cancelled;

    pthread_mutex_t lock;
    weir__flow *running;    /* or NULL, and then `progress` is all that there is */
    weir_progress progress; /* `seconds` is 0 until the run has ended */
    double started;

    weir_output *side_files[WEIR__SIDE_FILES];
    weir__timeline timeline;
    weir_buffer trace;

    /* Arrays, whose texts lie in the plan's pool. */
    weir_buffer segments;   /* of weir_segment_result */
    weir_buffer targets;    /* of weir_target_result */
    weir_buffer notes;      /* of const char * */
    weir_buffer rejections; /* of weir_rejection: the first few */
    uint64_t rejected;      /* by all documents */
    const char *bottleneck;
    double slowest; /* seconds of the document that it is for */
};

/* results.c */

double weir__seconds_now(void);

/** Makes the part the one whose progress is shown. */
void weir__results_begin(weir__document_run *part);

/** Copies all that is wanted of a flow that has run, so that it can be destroyed. */
weir_status weir__results_gather(weir__document_run *part, weir_error *error);

/** Stops the clock, and takes the session's notes. */
void weir__results_end(weir_execution *execution);

void weir__results_note(weir_execution *execution, const char *format, ...) WEIR_PRINTF(2, 3);

/* bottleneck.c */

/** Appends the stage's name as a job's author knows it. */
void weir__name_segment(const weir__document_run *part, const weir_instance *stage,
                        weir_buffer *name);

/** Each lies in the plan's pool, or is NULL if memory ran out. */
const char *weir__segment_name(const weir__document_run *part, const weir_instance *stage);
/** Also NULL if too little ran. `in_passes` is the share of the document's time that records moved.
 */
const char *weir__explain_bottleneck(const weir__document_run *part, const weir_instance *root,
                                     double in_passes);

/* counts.c */

/** Appends a weir_named_count for each count that Lua sees. `test` is NULL for a hook. */
weir_status weir__list_counts(weir_context *context, const weir__document_run *part,
                              const weir__test *test, const weir_job_counts *counts,
                              weir_buffer *list);
/** Refuses a name that will be no count, where all of them can be foreseen. */
weir_status weir__bind_validator(weir_context *context, const weir__document_run *part,
                                 const weir__test *test);

/* hooks.c */

/** Before the flow is made. */
void weir__hooks_attach(weir__document_run *part);

/** After it is made: compiles the document's own Lua. */
weir_status weir__hooks_compile(weir__document_run *part, weir_error *error);
void weir__hooks_free(weir__document_run *part);

/* rejects.c */

weir_status weir__rejects_open(weir_context *context, weir__document_run *part);
weir_status weir__rejects_add(weir_context *context, weir__document_run *part,
                              const weir__rejection *rejection);
/** Does all that can fail short of keeping the file. */
weir_status weir__rejects_finish(weir_context *context, weir__document_run *part);
/** Keeps or discards the file, by how the document ended. */
weir_status weir__rejects_close(weir__document_run *part, weir_status outcome, weir_error *error);

/* rejects_ranks.c */

weir_status weir__rejects_hold(weir_context *context, weir__rejects_file *file,
                               const weir_rejection *rejection);
/** The flow's `gather` hook, whose argument is the weir__document_run. */
weir_status weir__rejects_gather(weir_context *context, void *arg);

/* paths.c */

/** Whether two paths name one regular file, which need not exist yet. */
bool weir__same_path(const char *a, const char *b);

/** Refuses a rejects or side file that would take the place of something else of the job's. */
weir_status weir__check_paths(const weir_execution *execution, weir_error *error);

typedef enum weir__feed {
    WEIR__UNFED,      /* no earlier document writes its inputs */
    WEIR__MAY_BE_FED, /* one that is missing may yet be written */
    WEIR__FED,        /* one that is missing has the name of an earlier output */
    WEIR__STALE,      /* what is there now is not what it will read */
} weir__feed;

weir__feed weir__feed_of(const weir__plan *plan, size_t document);

/* side_files.c */

const char *weir__side_file_path(const weir_execution *execution, weir__side_file file);
weir_status weir__side_files_open(weir_execution *execution, weir_error *error);
/** Writes those that are open, and closes them. */
weir_status weir__side_files_close(weir_execution *execution, weir_error *error);
/** Keeps a pipeline's trace in place of any earlier one, if a trace is wanted. */
weir_status weir__take_trace(const weir__document_run *part, const weir_instance *root,
                             weir_error *error);

/* timeline.c */

weir_status weir__timeline_start(weir_execution *execution, weir_error *error);
void weir__timeline_stop(weir_execution *execution);

/* stats_json.c, report.c, report_chart.c, graph.c */

void weir__write_stats(weir_execution *execution, weir_buffer *out);
void weir__write_report(weir_execution *execution, weir_buffer *out);
void weir__draw_throughput(const weir__timeline *timeline, weir_buffer *out);
void weir__draw(const weir__plan *plan, weir_drawing format, weir_buffer *out);

#endif
