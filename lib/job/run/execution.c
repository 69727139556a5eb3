/* Running a job: all of its documents are planned and checked, then each runs in turn.
 *
 * Only the thread that runs it writes to an execution. Others may cancel it, which takes two
 * atomics (see weir_execution_cancel()), and may ask its results as results.h says. */
#include "declared_files.h"
#include "job/plan/feeds.h"
#include "job/results/writers.h"
#include "predicted_schema.h"

#include <stdlib.h>
#include <weir/ranks.h>

struct weir_execution {
    const weir_job *job;
    weir_job_options options;
    bool used;
    bool checking; /* nothing will run */
    weir__plan plan;
    weir__document_run *runs; /* one for each of the plan's documents, in its pool */
    weir__results results;
    weir__side_files side_files;

    _Atomic(weir__session *) session;
    atomic_bool cancelled;
};

weir_execution *weir_execution_create_sized(const weir_job *job, size_t size,
                                            const weir_job_options *given)
{
    weir_execution *execution = calloc(1, sizeof *execution);

    if (execution == NULL)
        return NULL;
    weir_job_options *options = &execution->options;
    weir__take_struct(options, sizeof *options, given, size);
    execution->job = job;
    weir__results_init(&execution->results, &execution->plan);
    if (weir_cluster_rank(options->cluster) == 0)
        execution->side_files =
            (weir__side_files){{options->stats_path, options->trace_path, options->report_path},
                               .title = job != NULL && job->path != NULL ? job->path : "job"};
    return execution;
}

void weir_execution_destroy(weir_execution *execution)
{
    if (execution == NULL)
        return;
    if (execution->session != NULL)
        weir__session_destroy(execution->session);
    weir__results_free(&execution->results);
    weir_pool_free(&execution->plan.pool);
    free(execution);
}

/* This stores `cancelled` and then loads `session`, and start_session() does the reverse. Both are
 * sequentially consistent, so at least one of them sees the other and cancels the session. */
void weir_execution_cancel(weir_execution *execution)
{
    atomic_store(&execution->cancelled, true);
    weir__session *session = atomic_load(&execution->session);
    if (session != NULL)
        weir__session_cancel(session);
}

static weir_status start_session(weir_execution *execution, weir_error *error)
{
    weir_stats *stats = weir_stats_create(execution->plan.max_list);
    weir__session *session = stats != NULL ? weir__session_create(stats) : NULL;

    atomic_store(&execution->results.stats, stats);
    atomic_store(&execution->session, session);
    if (session == NULL)
        return weir_error_no_memory(error);
    if (atomic_load(&execution->cancelled))
        weir__session_cancel(session);
    return execution->checking ? WEIR_OK
                               : weir__session_join(session, execution->options.cluster, error);
}

static weir_status make_plan(weir_execution *execution, weir_error *error)
{
    const weir_error *earlier = weir_job_error(execution->job);

    if (earlier != NULL)
        return weir_error_set(error, earlier->status, "%s", earlier->message);
    return weir__plan_make(&execution->plan, execution->job, &execution->options, error);
}

static weir_status make_flows(weir_execution *execution, weir_error *error)
{
    weir__plan *plan = &execution->plan;
    weir_status status = make_plan(execution, error);

    /* Other ranks may have had no such fault, and it takes a session to tell them. */
    if (status == WEIR_OK || execution->options.cluster != NULL) {
        weir_status started = start_session(execution, error);
        status = status != WEIR_OK ? status : started;
    }
    if (status != WEIR_OK)
        return status;
    execution->runs = weir_pool_alloc(&plan->pool, plan->count, sizeof *execution->runs);
    if (execution->runs == NULL)
        return weir_error_no_memory(error);
    weir__file_list *files = weir__session_files(execution->session);
    status = weir__declare_job_files(files, execution->job, &execution->side_files, error);
    for (size_t i = 0; status == WEIR_OK && i < plan->count; i++) {
        plan->documents[i].flow.document = i + 1;
        plan->documents[i].flow.settings.checking = execution->checking;
        execution->runs[i] = (weir__document_run){execution->job, &execution->options,
                                                  &execution->results, .index = i};
        status = weir__document_create(&execution->runs[i], execution->session, error);
        if (status == WEIR_OK)
            status = weir__declare_named_files(files, &plan->documents[i], error);
    }
    return status;
}

/* A run whose bind has failed still writes its statistics, so a clash takes the failure's place. */
static weir_status declare_inputs(weir_execution *execution, const weir__document_run *run,
                                  weir_status bound, weir_error *error)
{
    weir_status status = weir__declare_inputs(weir__session_files(execution->session), run, error);

    return status != WEIR_OK ? status : bound;
}

static weir_status bind_early(weir_execution *execution, weir_error *error)
{
    weir_status status = weir__feeds_index(&execution->plan, error);

    for (size_t i = 0; status == WEIR_OK && i < execution->plan.count; i++) {
        weir__document_run *run = &execution->runs[i];
        status = declare_inputs(execution, run, weir__bind_early(run, error), error);
    }
    if (status == WEIR_OK && weir_rank_count(weir__flow_context(execution->runs[0].flow)) > 1)
        return weir__refuse_reading_parts(&execution->plan, error);
    return status;
}

/* A dry run writes nothing, so it has nothing for a document that reads an earlier one's output. */
static size_t count_runnable(weir_execution *execution)
{
    for (size_t i = 0; execution->options.dry_run && i < execution->plan.count; i++) {
        if (!weir__is_fed(&execution->runs[i]))
            continue;
        weir__results_note(
            &execution->results,
            "the dry run ends before document %zu, which reads an earlier one's output", i + 1);
        return i;
    }
    return execution->plan.count;
}

/* A failure suggests that nothing was kept. Whoever believed that would run the job again, and add
 * its rows twice. */
static void mention_kept(const weir_execution *execution, weir_error *error)
{
    size_t last = 0;

    for (size_t i = 0; !execution->options.dry_run && i < execution->plan.count; i++)
        if (execution->runs[i].kept && !weir__only_fills_stores(&execution->plan.documents[i]))
            last = i + 1;
    if (last == execution->plan.count)
        weir_error_set(error, error->status, "%s (the output was already kept)", error->message);
    else if (last > 0)
        weir_error_set(error, error->status, "%s (the output up to document %zu was already kept)",
                       error->message, last);
}

static weir_status run_documents(weir_execution *execution, weir_error *error)
{
    size_t count = count_runnable(execution);
    weir_status status = WEIR_OK;

    for (weir__document_run *run = execution->runs; run < execution->runs + count; run++) {
        /* Its inputs may be new since the early bind, and so may what its globs find. */
        if ((status = weir__flow_bind(run->flow, WEIR__INPUTS_DUE, error)) ||
            (status = declare_inputs(execution, run, WEIR_OK, error)) ||
            (status = weir__document_execute(run, error))) {
            mention_kept(execution, error);
            break;
        }
    }
    return status;
}

static weir_status run(weir_execution *execution, weir_error *error)
{
    weir_status status = make_flows(execution, error);

    if (status != WEIR_OK || (status = bind_early(execution, error)) == WEIR_INVALID)
        return status;

    /* An input that cannot be read is a failed run, which has statistics like any other. */
    weir_error problem;
    weir_status ready =
        weir__side_files_open(weir__flow_context(execution->runs[0].flow), &execution->side_files,
                              &execution->results, &problem);
    if (status != WEIR_OK)
        return status;
    if (ready != WEIR_OK)
        return weir_error_set(error, ready, "%s", problem.message);
    return run_documents(execution, error);
}

static weir_status begin(weir_execution *execution, weir_error *error)
{
    if (execution == NULL)
        return weir_error_no_memory(error);
    if (execution->used)
        return weir_error_set(error, WEIR_INVALID, "this execution has been used; make another");
    execution->used = true;
    weir__results_start_clock(&execution->results);
    return WEIR_OK;
}

/* The message of a `status` that is a failure is in the results' outcome. */
static weir_status conclude(weir_execution *execution, weir_status status, weir_error *error)
{
    weir__results *results = &execution->results;

    for (size_t i = 0; execution->runs != NULL && i < execution->plan.count; i++)
        weir__document_destroy(&execution->runs[i]);
    if (execution->session != NULL)
        status = weir__session_agree(execution->session, status, &results->outcome);
    results->outcome.status = status;
    weir__hide_in_error(&results->outcome);
    weir__results_end(results, execution->session);

    weir_error problem;
    weir_status written = weir__side_files_close(&execution->side_files, results, &problem);
    if (status == WEIR_OK && written != WEIR_OK)
        return weir_error_set(error, written, "the job is done and its output kept, but: %s",
                              problem.message);
    if (status != WEIR_OK)
        weir_error_set(error, status, "%s", results->outcome.message);
    return status;
}

weir_status weir_execution_run(weir_execution *execution, weir_error *error)
{
    weir_status status = begin(execution, error);

    if (status != WEIR_OK)
        return status;
    return conclude(execution, run(execution, &execution->results.outcome), error);
}

weir_status weir_execution_check(weir_execution *execution, weir_error *error)
{
    weir_status status = begin(execution, error);

    if (status != WEIR_OK)
        return status;
    weir_error *outcome = &execution->results.outcome;
    execution->checking = true;
    if ((status = make_flows(execution, outcome)) == WEIR_OK)
        status = bind_early(execution, outcome);
    return conclude(execution, status, error);
}

weir_status weir_execution_draw(weir_execution *execution, weir_drawing format, weir_buffer *out,
                                weir_error *error)
{
    weir_status status = begin(execution, error);

    if (status != WEIR_OK)
        return status;
    weir_error *outcome = &execution->results.outcome;
    execution->checking = true;
    if ((status = make_flows(execution, outcome)) == WEIR_OK) {
        weir__write_graph(&execution->plan, format, out);
        status = out->failed ? weir_error_no_memory(outcome) : WEIR_OK;
    }
    return conclude(execution, status, error);
}

weir_status weir_job_run_sized(const weir_job *job, size_t size, const weir_job_options *options,
                               weir_error *error)
{
    weir_execution *execution = weir_execution_create_sized(job, size, options);
    weir_status status = weir_execution_run(execution, error);

    weir_execution_destroy(execution);
    return status;
}

weir_progress weir_execution_progress(weir_execution *execution)
{
    return weir__results_progress(&execution->results);
}

weir_stats *weir_execution_stats(weir_execution *execution)
{
    return atomic_load(&execution->results.stats);
}

bool weir_execution_segment(const weir_execution *execution, size_t index,
                            weir_segment_result *result)
{
    const weir_segment_result *found = weir__segment_at(&execution->results, index);

    if (found != NULL)
        *result = *found;
    return found != NULL;
}

bool weir_execution_target(const weir_execution *execution, size_t index,
                           weir_target_result *result)
{
    const weir_target_result *found = weir__target_at(&execution->results, index);

    if (found != NULL)
        *result = *found;
    return found != NULL;
}

const char *weir_execution_target_name(const weir_execution *execution, size_t index)
{
    return weir__target_name_at(&execution->results, index);
}

const char *weir_execution_note(const weir_execution *execution, size_t index)
{
    return weir__note_at(&execution->results, index);
}

const char *weir_execution_bottleneck(const weir_execution *execution)
{
    return execution->results.bottleneck;
}
