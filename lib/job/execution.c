/* Running a job: all of its documents are planned and checked, then each runs in turn. */
#include "execution.h"

#include <stdlib.h>

enum { TRACE_SPANS = 200000 };

weir_execution *weir_execution_create_sized(const weir_job *job, size_t size,
                                            const weir_job_options *options)
{
    weir_execution *execution = calloc(1, sizeof *execution);

    if (execution == NULL || pthread_mutex_init(&execution->lock, NULL) != 0) {
        free(execution);
        return NULL;
    }
    execution->job = job;
    weir__take_struct(&execution->options, sizeof execution->options, options, size);
    return execution;
}

static void destroy_flow(weir__document_run *part)
{
    if (part->flow == NULL)
        return;
    weir__hooks_free(part);
    weir__flow_destroy(part->flow);
    part->flow = NULL;
}

void weir_execution_destroy(weir_execution *execution)
{
    if (execution == NULL)
        return;
    if (execution->session != NULL)
        weir__session_destroy(execution->session);
    if (execution->stats != NULL)
        weir_stats_destroy(execution->stats);
    weir_buffer_free(&execution->trace);
    weir_buffer_free(&execution->segments);
    weir_buffer_free(&execution->targets);
    weir_buffer_free(&execution->notes);
    weir_buffer_free(&execution->rejections);
    weir_pool_free(&execution->plan.pool);
    pthread_mutex_destroy(&execution->lock);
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

static weir_status start_session(weir_execution *execution, bool checking)
{
    weir_stats *stats = weir_stats_create(execution->plan.max_list);
    weir__session *session = stats != NULL ? weir__session_create(stats) : NULL;

    atomic_store(&execution->stats, stats);
    atomic_store(&execution->session, session);
    if (session == NULL)
        return weir_error_no_memory(&execution->error);
    if (atomic_load(&execution->cancelled))
        weir__session_cancel(session);
    return checking ? WEIR_OK
                    : weir__session_join(session, execution->options.cluster, &execution->error);
}

static weir_status make_plan(weir_execution *execution)
{
    const weir_error *earlier = weir_job_error(execution->job);

    if (earlier != NULL)
        return weir_error_set(&execution->error, earlier->status, "%s", earlier->message);
    return weir__plan_make(&execution->plan, execution->job, &execution->options,
                           &execution->error);
}

static weir_status make_flow(weir_execution *execution, size_t index, bool checking)
{
    weir__document_run *part = &execution->parts[index];
    const weir_job_options *options = &execution->options;

    *part = (weir__document_run){execution, &execution->plan.documents[index], .number = index + 1};
    weir__flow_plan *flow = &part->document->flow;
    flow->settings.checking = checking;
    flow->engine = (weir_options){.logger = options->logger,
                                  .logger_arg = options->logger_arg,
                                  .trace_capacity = options->trace_path != NULL ? TRACE_SPANS : 0};
    weir__hooks_attach(part);
    weir_status status =
        weir__flow_create(execution->session, flow, &part->flow, &execution->error);
    return status == WEIR_OK ? weir__hooks_compile(part, &execution->error) : status;
}

static weir_status make_flows(weir_execution *execution, bool checking)
{
    weir__plan *plan = &execution->plan;
    weir_status status = make_plan(execution);

    /* Other ranks may have had no such fault, and it takes a session to tell them. */
    if (status == WEIR_OK || execution->options.cluster != NULL) {
        weir_status started = start_session(execution, checking);
        status = status != WEIR_OK ? status : started;
    }
    if (status != WEIR_OK)
        return status;
    execution->parts = weir_pool_alloc(&plan->pool, plan->count, sizeof *execution->parts);
    if (execution->parts == NULL)
        return weir_error_no_memory(&execution->error);
    for (size_t i = 0; status == WEIR_OK && i < plan->count; i++)
        status = make_flow(execution, i, checking);
    return status;
}

/* Binds all that can be bound before anything has run. */
static weir_status bind_early(weir_execution *execution, bool checking)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < execution->plan.count; i++) {
        weir__feed feed = weir__feed_of(&execution->plan, i);
        weir__inputs inputs = feed == WEIR__STALE               ? WEIR__INPUTS_STALE
                              : checking || feed != WEIR__UNFED ? WEIR__INPUTS_AWAITED
                                                                : WEIR__INPUTS_DUE;
        status = weir__flow_bind(execution->parts[i].flow, inputs, &execution->error);
    }
    return status;
}

static weir_status run_part(weir__document_run *part)
{
    weir_error *error = &part->execution->error;
    weir_status status;

    if ((status = weir__flow_bind(part->flow, WEIR__INPUTS_DUE, error)) ||
        (status = weir__check_paths(part->execution, error)))
        return status;

    weir__results_begin(part);
    status = weir__flow_run(part->flow, error);
    /* From here on it is the data or the world that is wrong, not the job. */
    if (status == WEIR_INVALID)
        status = WEIR_FAILED;
    part->kept |= status == WEIR_OK;

    weir_error later;
    weir_status closed = weir__rejects_close(part, status, status == WEIR_OK ? error : &later);
    status = status != WEIR_OK ? status : closed;
    weir_status gathered = weir__results_gather(part, status == WEIR_OK ? error : &later);
    destroy_flow(part);
    status = status != WEIR_OK ? status : gathered;
    /* Whoever took this for a failed load would run it again, and add its rows twice. */
    if (status != WEIR_OK && part->kept && !part->execution->options.dry_run)
        weir_error_set(error, status, "the output is kept, but: %s", error->message);
    return status;
}

/* A failure suggests that nothing was kept, so it must say where that is not so. */
static void mention_kept(weir_execution *execution)
{
    weir_error *error = &execution->error;
    size_t last = 0;

    for (size_t i = 0; !execution->options.dry_run && i < execution->plan.count; i++)
        if (execution->parts[i].kept && !weir__only_fills_stores(&execution->plan.documents[i]))
            last = i + 1;
    if (last == execution->plan.count)
        weir_error_set(error, error->status, "%s (the output was already kept)", error->message);
    else if (last > 0)
        weir_error_set(error, error->status, "%s (the output up to document %zu was already kept)",
                       error->message, last);
}

/* A dry run writes nothing, so it has nothing for a document that reads an earlier one's output. */
static size_t count_runnable(weir_execution *execution)
{
    for (size_t i = 0; execution->options.dry_run && i < execution->plan.count; i++) {
        if (weir__feed_of(&execution->plan, i) < WEIR__FED)
            continue;
        weir__results_note(
            execution, "the dry run ends before document %zu, which reads an earlier one's output",
            i + 1);
        return i;
    }
    return execution->plan.count;
}

static weir_status run_parts(weir_execution *execution)
{
    bool sampled = execution->options.report_path != NULL;
    weir_status status = sampled ? weir__timeline_start(execution, &execution->error) : WEIR_OK;

    if (status != WEIR_OK)
        return status;
    size_t count = count_runnable(execution);
    for (size_t i = 0; status == WEIR_OK && i < count; i++)
        status = run_part(&execution->parts[i]);
    if (status != WEIR_OK)
        mention_kept(execution);
    if (sampled)
        weir__timeline_stop(execution);
    return status;
}

static weir_status run(weir_execution *execution)
{
    weir_status status = make_flows(execution, false);

    if (status != WEIR_OK || (status = bind_early(execution, false)) == WEIR_INVALID)
        return status;

    /* An input that cannot be read is a failed run, which has statistics like any other. */
    weir_error problem;
    weir_status ready = weir__check_paths(execution, &problem);
    if (ready == WEIR_OK)
        ready = weir__side_files_open(execution, &problem);
    if (status != WEIR_OK)
        return status;
    if (ready != WEIR_OK)
        return weir_error_set(&execution->error, ready, "%s", problem.message);
    return run_parts(execution);
}

static weir_status begin(weir_execution *execution, weir_error *error)
{
    if (execution == NULL)
        return weir_error_no_memory(error);
    if (execution->used)
        return weir_error_set(error, WEIR_INVALID, "this execution has been used; make another");
    execution->used = true;
    pthread_mutex_lock(&execution->lock);
    execution->started = weir__seconds_now();
    pthread_mutex_unlock(&execution->lock);
    return WEIR_OK;
}

static weir_status conclude(weir_execution *execution, weir_status status, weir_error *error)
{
    for (size_t i = 0; execution->parts != NULL && i < execution->plan.count; i++)
        destroy_flow(&execution->parts[i]);
    if (execution->session != NULL)
        status = weir__session_agree(execution->session, status, &execution->error);
    execution->error.status = status;
    weir__hide_in_error(&execution->error);
    weir__results_end(execution);

    weir_error problem;
    weir_status written = weir__side_files_close(execution, &problem);
    if (status == WEIR_OK && written != WEIR_OK)
        return weir_error_set(error, written, "the job is done and its output kept, but: %s",
                              problem.message);
    if (status != WEIR_OK)
        weir_error_set(error, status, "%s", execution->error.message);
    return status;
}

weir_status weir_execution_run(weir_execution *execution, weir_error *error)
{
    weir_status status = begin(execution, error);
    return status == WEIR_OK ? conclude(execution, run(execution), error) : status;
}

weir_status weir_execution_check(weir_execution *execution, weir_error *error)
{
    weir_status status = begin(execution, error);

    if (status != WEIR_OK)
        return status;
    if ((status = make_flows(execution, true)) == WEIR_OK &&
        (status = bind_early(execution, true)) == WEIR_OK)
        status = weir__check_paths(execution, &execution->error);
    return conclude(execution, status, error);
}

weir_status weir_execution_draw(weir_execution *execution, weir_drawing format, weir_buffer *out,
                                weir_error *error)
{
    weir_status status = begin(execution, error);

    if (status != WEIR_OK)
        return status;
    if ((status = make_flows(execution, true)) == WEIR_OK) {
        weir__draw(&execution->plan, format, out);
        status = out->failed ? weir_error_no_memory(&execution->error) : WEIR_OK;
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
