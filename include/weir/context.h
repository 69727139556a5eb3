/* What a source, step or target may ask of the run that it is part of.
 *
 * Each call into a component gets a context, which is valid only during that call and on its
 * thread. */
#ifndef WEIR_CONTEXT_H
#define WEIR_CONTEXT_H

#include <weir/options.h>
#include <weir/record.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_CONTEXT_FORMAT(at) __attribute__((format(printf, at, (at) + 1)))

typedef struct weir_context weir_context;

/** What became of the records: read + created = written + dropped + rejected. Those that an earlier
 *  run has loaded are skipped, and are in none of the other counts. */
typedef struct weir_job_counts {
    uint64_t read, created, written, dropped, rejected, skipped;
    uint64_t aggregated; /* of those dropped, the ones that a step such as aggregate summed up */
} weir_job_counts;

/** What the user asked of this run. */
typedef struct weir_settings {
    int threads;   /* as in weir_options */
    bool checking; /* nothing will run: connect to nothing, write nothing, leave stdin alone */
    bool dry_run;  /* records run, but targets are not opened */
    bool preview;  /* a dry run does open targets that can show their plan */
    bool limited;  /* only the first `limit` records are read */
    uint64_t limit;
    bool rejects;         /* a bad record is set aside, and does not stop the job */
    uint64_t max_rejects; /* one more fails the job */
    bool again;           /* load from the top, whatever progress is recorded */
    bool carry_on;        /* skip what is recorded as committed, though input or job has changed */
    uint64_t max_record, max_columns, max_depth, max_hops;
    uint64_t max_script_memory; /* of each Lua state */
    uint64_t max_memory;        /* the budget for held data; see <weir/spill.h> */
    uint64_t max_fetch;         /* bytes of one download, or unpacked from one archive */
    uint64_t max_silence;       /* seconds that a download may stall */
    const weir_node *params;    /* a map, or NULL */
    const char *identity;       /* steps, targets and parameters; no secrets or tuning */
} weir_settings;

WEIR_API const weir_settings *weir_context_settings(const weir_context *context);

/** The component's label, its node in the job, and the argument that it was registered with. */
WEIR_API const char *weir_context_label(const weir_context *context);
WEIR_API const weir_node *weir_context_node(const weir_context *context);
WEIR_API void *weir_context_arg(const weir_context *context);

/** What the job wrote for one of the component's options, or NULL if it is left to its default. */
WEIR_API const weir_node *weir_context_option(const weir_context *context, const char *name);

/** The state that the component's `worker_open` made for the calling worker. It is NULL in calls
 *  that have no worker state. */
WEIR_API void *weir_context_worker(const weir_context *context);

/** Whether the run has failed or was cancelled. A call that waits for a long time should ask, and
 *  then return WEIR_CANCELLED. Any thread may ask, while the call that got the context lasts. */
WEIR_API bool weir_context_stopped(const weir_context *context);

/** Sleeps, but returns false early if the run stops. With a NULL context it sleeps the whole
 *  time. */
WEIR_API bool weir_context_sleep(const weir_context *context, double seconds);

/* Failing. A component that returns a status other than WEIR_OK ends the run, with the message that
 * it left in its context. Before the run starts, WEIR_INVALID means a mistake in the job. */

/** Where the message goes, for handing to calls that fill a weir_error. */
WEIR_API weir_error *weir_context_error(weir_context *context);

/** Sets the message as given, and returns WEIR_FAILED. */
WEIR_API weir_status weir_context_fail(weir_context *context, const char *format, ...)
    WEIR_CONTEXT_FORMAT(2);

/** Like weir_context_fail(), but starts the message with the record's file and line and the
 *  component's path. */
WEIR_API weir_status weir_record_fail(weir_context *context, const weir_record *record,
                                      const char *format, ...) WEIR_CONTEXT_FORMAT(3);

/* What becomes of a record. These calls only mark the record, so it stays readable until the
 * component returns. The last mark counts. A record with no mark goes on to the next step. */

/**
 * Sets a bad record aside. Without `rejects`, the first one in input order stops the job.
 *
 * A target's `write` and `finish` may also pass a copy kept from an earlier `write`.
 * Returns: WEIR_OK to go on; anything else is for the component to return.
 */
WEIR_API weir_status weir_record_reject(weir_context *context, weir_record *record,
                                        const char *format, ...) WEIR_CONTEXT_FORMAT(3);

/** Removes the record, and counts it as dropped. */
WEIR_API void weir_record_drop(weir_record *record);

/** In a target's `finish`: counts a copy kept from an earlier `write` as dropped, not written. */
WEIR_API void weir_context_drop_kept(weir_context *context, const weir_record *kept);

/** The same for many copies. Any thread adds them to a sum of its own, which starts as all zeros,
 *  and `finish` then hands each sum in. */
typedef struct weir_drops {
    uint64_t of_target, of_job; /* private */
} weir_drops;

WEIR_API void weir_drops_add(weir_drops *drops, const weir_record *kept);
WEIR_API void weir_context_count_drops(weir_context *context, weir_drops drops);

/** Removes the record without counting it. Use it when a copy takes the record's place, or on a
 *  copy that turned out not to be needed. */
WEIR_API void weir_record_retract(weir_record *record);

/** Where a step can send a record. Each matches a call in <weir/send.h>. */
typedef enum weir_route {
    WEIR_EMIT,
    WEIR_EJECT,
    WEIR_INJECT,
    WEIR_INJECT_AT,
    WEIR_INJECT_AFTER,
    WEIR_RECYCLE,
} weir_route;

/** In `configure` of a step with WEIR_STEP_ROUTES: says that with these options it never routes.
 *  Otherwise the job's columns are uncertain, and a table must wait for the last record. */
WEIR_API void weir_context_forgo_routes(weir_context *context);

/** In a step that routes: chooses where the record goes. `location` is for WEIR_INJECT_AT and
 *  WEIR_INJECT_AFTER. An unknown one gives WEIR_NOT_FOUND and a message with the nearest label. */
WEIR_API weir_status weir_record_send(weir_context *context, weir_record *record, weir_route route,
                                      const char *location);

/** In a step's `process`: makes an unmarked copy with the same origin, columns and values. In the
 *  output, it follows `record` and any earlier copies of it from this call. Returns NULL if memory
 *  ran out. It also does if copies have used up max_memory, and the run's message then names that
 *  limit. */
WEIR_API weir_record *weir_record_copy(weir_context *context, weir_record *record);

/** In a step's `bind`: checks that a location can be found from the step. An error gives the file
 *  and line of `node`. */
WEIR_API weir_status weir_context_check_location(weir_context *context, const weir_node *node,
                                                 const char *location);

/* Reporting. */

/** Add to the run's named counters and lists. */
WEIR_API void weir_context_count(weir_context *context, const char *name, int64_t amount);
WEIR_API void weir_context_collect(weir_context *context, const char *name, const char *text,
                                   size_t size);

typedef struct weir_tally {
    const char *name;
    uint64_t value;
} weir_tally;

/** Adds to one of a target's own statistics, such as "inserted". `name` must be a constant. */
WEIR_API void weir_context_tally(weir_context *context, const char *name, uint64_t amount);

/** In a target's `finish`: how many records were refused, by anything in this document. */
WEIR_API uint64_t weir_context_rejected(const weir_context *context);

/** Says that a target has delivered this many more records that it cannot take back. If the run
 *  fails, its message gives the total. */
WEIR_API void weir_context_delivered(weir_context *context, uint64_t count);

/** Counts records as read and written, for a target that moves them itself and not through the
 *  steps. Any thread may call, while the call that got the context lasts. */
WEIR_API void weir_context_transferred(weir_context *context, uint64_t count);

/** In a target's `survey`, after its `begin`: see WEIR_MAY_GUESS. */
WEIR_API void weir_context_guessed_wrong(weir_context *context);

/** Adds a line to the summary, unless the same line is there. */
WEIR_API void weir_context_note(weir_context *context, const char *format, ...)
    WEIR_CONTEXT_FORMAT(2);

/** Writes a line to the run's log at once. */
WEIR_API void weir_context_log(weir_context *context, const char *format, ...)
    WEIR_CONTEXT_FORMAT(2);

/* Things that last as long as the run, through all of a job's documents. */

/** A copy of the text. NULL if memory ran out. */
WEIR_API const char *weir_context_text(weir_context *context, const char *text);

/** As weir_record_columns(), but never with id 0. */
WEIR_API const weir_columns *weir_context_columns(weir_context *context, const weir_name *names,
                                                  size_t count);

/** Stores an object under a name, for weir_context_shared() to find. It hides any earlier object of
 *  that name. `destroy` is called when the run ends, or at once if this call fails. */
WEIR_API weir_status weir_context_share(weir_context *context, const char *name, void *object,
                                        void (*destroy)(void *object));
WEIR_API void *weir_context_shared(const weir_context *context, const char *name);

/** One input of a document. */
typedef struct weir_input_note {
    const char *path; /* NULL for what cannot be read twice, such as a pipe */
    uint64_t size;    /* as stored, or 0 if it is not known */
    bool grows;       /* a log: the next run will find the same content and more */
} weir_input_note;

/** In a source's `describe`: names one of its inputs, in the order of reading. A source whose
 *  inputs are all regular files may be opened and read twice. */
WEIR_API weir_status weir_context_add_input(weir_context *context, const char *path, uint64_t size);

/** Says that the input which was added last is a log that is still being written. */
WEIR_API void weir_context_input_grows(weir_context *context);

/** Whether a source has named an input that is no regular file, such as a pipe. */
WEIR_API bool weir_context_has_pipe(const weir_context *context);

/** The inputs of all the document's sources. A source that named no input and has no positions gets
 *  one entry with no path. */
WEIR_API const weir_input_note *weir_context_inputs(const weir_context *context, size_t *count);

#ifdef __cplusplus
}
#endif

#endif
