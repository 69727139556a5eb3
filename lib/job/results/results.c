#include "results.h"

#include "bottleneck.h"
#include "naming.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { KEPT_REJECTIONS = 100, KEPT_RAW = 400 };

static double seconds_now(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void weir__results_init(weir__results *results, const weir__plan *plan)
{
    *results = (weir__results){.plan = plan, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void weir__results_free(weir__results *results)
{
    if (results->stats != NULL)
        weir_stats_destroy(results->stats);
    weir_buffer_free(&results->segments);
    weir_buffer_free(&results->targets);
    weir_buffer_free(&results->names);
    weir_buffer_free(&results->notes);
    weir_buffer_free(&results->rejections);
    weir_buffer_free(&results->trace);
    weir_pool_free(&results->pool);
    pthread_mutex_destroy(&results->lock);
}

void weir__results_start_clock(weir__results *results)
{
    pthread_mutex_lock(&results->lock);
    results->started = seconds_now();
    pthread_mutex_unlock(&results->lock);
}

/* With the lock held. */
static void refresh(weir__results *results)
{
    if (results->running == NULL)
        return;
    weir__progress now = weir__flow_progress(results->running);
    weir_progress *progress = &results->progress;
    progress->counts = now.counts;
    progress->consumed = now.consumed;
    progress->total = now.total;
    progress->surveying = now.surveying;
}

weir_progress weir__results_progress(weir__results *results)
{
    pthread_mutex_lock(&results->lock);
    refresh(results);
    weir_progress progress = results->progress;
    if (progress.seconds == 0 && results->started != 0)
        progress.seconds = seconds_now() - results->started;
    pthread_mutex_unlock(&results->lock);
    return progress;
}

void weir__results_follow(weir__results *results, size_t document, weir__flow *flow)
{
    results->document_started = seconds_now();
    pthread_mutex_lock(&results->lock);
    results->running = flow;
    results->progress.document = document + 1;
    results->progress.documents = results->plan->count;
    pthread_mutex_unlock(&results->lock);
}

/* NULL if memory ran out. */
static weir_tally *copy_tallies(weir_pool *pool, weir_stats *tallies, size_t *count)
{
    weir_statistic each;

    while (weir_stats_at(tallies, *count, &each))
        ++*count;

    weir_tally *copies = weir_pool_alloc(pool, *count, sizeof *copies);
    for (size_t i = 0; copies != NULL && i < *count && weir_stats_at(tallies, i, &each); i++) {
        copies[i] = (weir_tally){weir_pool_format(pool, "%s", each.name), each.count};
        if (copies[i].name == NULL)
            return NULL;
    }
    return copies;
}

static bool gather_targets(weir__results *results, const weir__flow *flow, bool kept)
{
    size_t document = results->progress.document;
    const weir__flow_plan *plan = &results->plan->documents[document - 1].flow;

    for (size_t i = 0; i < plan->target_count; i++) {
        const weir__target_plan *target = &plan->targets[i];
        size_t count = 0;
        weir_tally *copies = copy_tallies(&results->pool, weir__flow_tallies(flow, i), &count);
        const char *name = target->use.name != NULL ? target->use.name : target->use.label;
        if (copies == NULL)
            return false;
        bool opened = !plan->settings.dry_run || target->type->internal;
        weir_target_result result = {
            document, target->use.label, target->type->about.name, kept && opened, copies, count};
        weir_buffer_append(&results->targets, &result, sizeof result);
        weir_buffer_append(&results->names, &name, sizeof name);
    }
    return !results->targets.failed && !results->names.failed;
}

/* One pass of a flow. */
typedef struct pass {
    weir__results *results;
    const weir__flow *flow;
    size_t number; /* from 1 */
} pass;

static bool gather_segment(const pass *of, const weir_instance *segment)
{
    weir__results *results = of->results;
    weir_segment_result result = {results->progress.document, of->number,
                                  weir__segment_name(&results->pool, of->flow, segment),
                                  weir_figures_of(segment)};

    if (result.path != NULL)
        weir_buffer_append(&results->segments, &result, sizeof result);
    return result.path != NULL && !results->segments.failed;
}

/* Adds the job's own pipes that start with this segment, outermost first. The pipe that holds a
 * document's or a target's steps stands directly in one of the flow's, and is left out. */
static bool gather_pipes(const pass *of, const weir_instance *segment)
{
    const weir_instance *pipe = weir_parent(segment);

    if (pipe == NULL || weir_child(pipe, 0) != segment || weir_label(pipe)[0] == '(' ||
        weir_label(weir_parent(pipe))[0] == '(')
        return true;
    return gather_pipes(of, pipe) && gather_segment(of, pipe);
}

static bool gather_segments(const pass *of, const weir_instance *root)
{
    const weir_instance *stage;

    for (size_t i = 0; (stage = weir_stage(root, i)) != NULL; i++) {
        bool is_step = weir_figures_of(stage).kind == WEIR_STAGE_PROCESS;
        if ((is_step && !gather_pipes(of, stage)) || !gather_segment(of, stage))
            return false;
    }
    return true;
}

/* The bottleneck and the trace are those of the pass that took longest. */
static weir_status gather_passes(weir__results *results, const weir__flow *flow, weir_error *error)
{
    double seconds = seconds_now() - results->document_started, in_passes = 0;
    const weir_instance *root, *longest = NULL;

    for (size_t i = 0; (root = weir__flow_pass(flow, i)) != NULL; i++) {
        if (!gather_segments(&(pass){results, flow, i + 1}, root))
            return weir_error_no_memory(error);
        in_passes += (double)weir_elapsed_ns(root) / 1e9;
        if (longest == NULL || weir_elapsed_ns(root) > weir_elapsed_ns(longest))
            longest = root;
    }
    if (longest == NULL || seconds <= results->slowest)
        return WEIR_OK;
    results->slowest = seconds;
    results->bottleneck = weir__explain_bottleneck(
        &results->pool, &results->plan->documents[results->progress.document - 1].flow, flow,
        longest, seconds, in_passes);
    if (!results->keeps_trace)
        return WEIR_OK;
    if (weir_trace_missed(longest) > 0)
        weir__results_note(results,
                           "the trace was full before the end, and lacks %" PRIu64 " spans",
                           weir_trace_missed(longest));
    weir_buffer_free(&results->trace);
    return weir__take_trace(flow, longest, &results->trace, error);
}

weir_status weir__results_gather(weir__results *results, bool kept, weir_error *error)
{
    const weir__flow *flow = results->running;

    pthread_mutex_lock(&results->lock);
    refresh(results);
    results->running = NULL;
    pthread_mutex_unlock(&results->lock);

    return gather_targets(results, flow, kept) ? gather_passes(results, flow, error)
                                               : weir_error_no_memory(error);
}

bool weir__results_reject(weir__results *results, weir_rejection rejection)
{
    weir_pool *pool = &results->pool;
    weir_origin *origin = &rejection.origin;

    if (results->rejected++ >= KEPT_REJECTIONS)
        return true;
    if (origin->raw_size > KEPT_RAW)
        origin->raw_size = KEPT_RAW;
    origin->raw = weir_pool_text(pool, origin->raw, origin->raw_size);
    rejection.segment = weir_pool_format(pool, "%s", rejection.segment);
    rejection.reason = weir_pool_format(pool, "%s", rejection.reason);
    if (origin->raw == NULL || rejection.segment == NULL || rejection.reason == NULL)
        return false;
    weir_buffer_append(&results->rejections, &rejection, sizeof rejection);
    return !results->rejections.failed;
}

/* A note that there is no memory for is left out: it is no reason to fail a load that is done. */
static void add_note(weir__results *results, weir_buffer *notes, const char *text)
{
    weir_buffer hidden = {0};

    weir_hide_passwords(text, "***", &hidden);
    const char *note =
        hidden.failed ? NULL : weir_pool_text(&results->pool, hidden.data, hidden.size);
    if (note != NULL)
        weir_buffer_append(notes, &note, sizeof note);
    weir_buffer_free(&hidden);
}

void weir__results_note(weir__results *results, const char *format, ...)
{
    char text[2 * WEIR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    add_note(results, &results->notes, text);
}

void weir__results_end(weir__results *results, weir__session *session)
{
    weir_buffer notes = {0};
    const char *note;

    for (size_t i = 0; session != NULL && (note = weir__session_note(session, i)) != NULL; i++)
        add_note(results, &notes, note);
    if (results->notes.size > 0)
        weir_buffer_append(&notes, results->notes.data, results->notes.size);
    weir_buffer_free(&results->notes);
    results->notes = notes;

    pthread_mutex_lock(&results->lock);
    results->progress.seconds = seconds_now() - results->started;
    pthread_mutex_unlock(&results->lock);
}

static const void *item_at(const weir_buffer *array, uint64_t index, size_t size)
{
    return index < array->size / size ? array->data + index * size : NULL;
}

const weir_segment_result *weir__segment_at(const weir__results *results, size_t index)
{
    return item_at(&results->segments, index, sizeof(weir_segment_result));
}

const weir_target_result *weir__target_at(const weir__results *results, size_t index)
{
    return item_at(&results->targets, index, sizeof(weir_target_result));
}

const weir_rejection *weir__rejection_at(const weir__results *results, uint64_t index)
{
    return item_at(&results->rejections, index, sizeof(weir_rejection));
}

const char *weir__target_name_at(const weir__results *results, size_t index)
{
    const char *const *name = item_at(&results->names, index, sizeof *name);

    return name != NULL ? *name : NULL;
}

const char *weir__note_at(const weir__results *results, size_t index)
{
    const char *const *note = item_at(&results->notes, index, sizeof *note);
    return note != NULL ? *note : NULL;
}
