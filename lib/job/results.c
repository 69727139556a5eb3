/* What a run has done: its progress while it goes, and its figures afterwards. */
#include "execution.h"

#include <stdarg.h>
#include <string.h>
#include <time.h>

double weir__seconds_now(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* With the lock held. */
static void refresh(weir_execution *execution)
{
    if (execution->running == NULL)
        return;
    weir__progress now = weir__flow_progress(execution->running);
    weir_progress *progress = &execution->progress;
    progress->counts = now.counts;
    progress->consumed = now.consumed;
    progress->total = now.total;
    progress->surveying = now.surveying;
}

weir_progress weir_execution_progress(weir_execution *execution)
{
    pthread_mutex_lock(&execution->lock);
    refresh(execution);
    weir_progress progress = execution->progress;
    if (progress.seconds == 0 && execution->started != 0)
        progress.seconds = weir__seconds_now() - execution->started;
    pthread_mutex_unlock(&execution->lock);
    return progress;
}

void weir__results_begin(weir__document_run *part)
{
    weir_execution *execution = part->execution;

    part->started = weir__seconds_now();
    pthread_mutex_lock(&execution->lock);
    execution->running = part->flow;
    execution->progress.document = part->number;
    execution->progress.documents = execution->plan.count;
    pthread_mutex_unlock(&execution->lock);
}

static const char *keep_text(weir_execution *execution, const char *text)
{
    return weir_pool_text(&execution->plan.pool, text, strlen(text));
}

static bool gather_targets(weir__document_run *part)
{
    weir_execution *execution = part->execution;
    const weir__flow_plan *flow = &part->document->flow;

    for (size_t i = 0; i < flow->target_count; i++) {
        const weir__target_plan *target = &flow->targets[i];
        size_t count = 0;
        const weir_tally *tallies = weir__flow_tallies(part->flow, i, &count);
        weir_tally *copies = weir_pool_alloc(&execution->plan.pool, count, sizeof *copies);
        if (copies == NULL)
            return false;
        memcpy(copies, tallies, count * sizeof *copies);
        bool kept = part->kept && (!flow->settings.dry_run || target->type->internal);
        weir_target_result result = {
            part->number, target->use.label, target->type->about.name, kept, copies, count};
        weir_buffer_append(&execution->targets, &result, sizeof result);
    }
    return !execution->targets.failed;
}

static bool gather_segment(weir__document_run *part, const weir_instance *segment)
{
    weir_segment_result result = {part->number, part->pass, weir__segment_name(part, segment),
                                  weir_figures_of(segment)};

    if (result.path != NULL)
        weir_buffer_append(&part->execution->segments, &result, sizeof result);
    return result.path != NULL;
}

/* Adds the job's own pipes that start with this segment, outermost first. The pipe that holds a
 * document's or a target's steps stands directly in one of the flow's, and is left out. */
static bool gather_pipes(weir__document_run *part, const weir_instance *segment)
{
    const weir_instance *pipe = weir_parent(segment);

    if (pipe == NULL || weir_child(pipe, 0) != segment || weir_label(pipe)[0] == '(' ||
        weir_label(weir_parent(pipe))[0] == '(')
        return true;
    return gather_pipes(part, pipe) && gather_segment(part, pipe);
}

static bool gather_segments(weir__document_run *part, const weir_instance *root)
{
    const weir_instance *stage;

    for (size_t i = 0; (stage = weir_stage(root, i)) != NULL; i++) {
        bool is_step = weir_figures_of(stage).kind == WEIR_STAGE_PROCESS;
        if ((is_step && !gather_pipes(part, stage)) || !gather_segment(part, stage))
            return false;
    }
    return !part->execution->segments.failed;
}

/* The bottleneck and the trace are those of the pass that took longest. */
static weir_status gather_passes(weir__document_run *part, weir_error *error)
{
    weir_execution *execution = part->execution;
    double seconds = weir__seconds_now() - part->started, in_passes = 0;
    const weir_instance *root, *longest = NULL;

    while ((root = weir__flow_pass(part->flow, part->pass++)) != NULL) {
        if (!gather_segments(part, root))
            return weir_error_no_memory(error);
        in_passes += (double)weir_elapsed_ns(root) / 1e9;
        if (longest == NULL || weir_elapsed_ns(root) > weir_elapsed_ns(longest))
            longest = root;
    }
    if (longest == NULL || seconds <= execution->slowest)
        return WEIR_OK;
    execution->slowest = seconds;
    execution->bottleneck = weir__explain_bottleneck(part, longest, in_passes / seconds);
    return weir__take_trace(part, longest, error);
}

weir_status weir__results_gather(weir__document_run *part, weir_error *error)
{
    weir_execution *execution = part->execution;

    pthread_mutex_lock(&execution->lock);
    refresh(execution);
    execution->running = NULL;
    pthread_mutex_unlock(&execution->lock);

    return gather_targets(part) ? gather_passes(part, error) : weir_error_no_memory(error);
}

/* A note that there is no memory for is left out: it is no reason to fail a load that is done. */
static void add_note(weir_execution *execution, weir_buffer *notes, const char *text)
{
    weir_buffer hidden = {0};

    weir_hide_passwords(text, "***", &hidden);
    const char *note = hidden.failed ? NULL : keep_text(execution, hidden.data);
    if (note != NULL)
        weir_buffer_append(notes, &note, sizeof note);
    weir_buffer_free(&hidden);
}

void weir__results_note(weir_execution *execution, const char *format, ...)
{
    char text[2 * WEIR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    add_note(execution, &execution->notes, text);
}

void weir__results_end(weir_execution *execution)
{
    weir_buffer notes = {0};
    const char *note;

    for (size_t i = 0;
         execution->session != NULL && (note = weir__session_note(execution->session, i)) != NULL;
         i++)
        add_note(execution, &notes, note);
    if (execution->notes.size > 0)
        weir_buffer_append(&notes, execution->notes.data, execution->notes.size);
    weir_buffer_free(&execution->notes);
    execution->notes = notes;

    pthread_mutex_lock(&execution->lock);
    execution->progress.seconds = weir__seconds_now() - execution->started;
    pthread_mutex_unlock(&execution->lock);
}

static bool take_item(const weir_buffer *array, size_t index, void *item, size_t size)
{
    if (index >= array->size / size)
        return false;
    memcpy(item, array->data + index * size, size);
    return true;
}

bool weir_execution_segment(const weir_execution *execution, size_t index,
                            weir_segment_result *result)
{
    return take_item(&execution->segments, index, result, sizeof *result);
}

bool weir_execution_target(const weir_execution *execution, size_t index,
                           weir_target_result *result)
{
    return take_item(&execution->targets, index, result, sizeof *result);
}

const char *weir_execution_note(const weir_execution *execution, size_t index)
{
    const char *note = NULL;

    take_item(&execution->notes, index, &note, sizeof note);
    return note;
}

const char *weir_execution_bottleneck(const weir_execution *execution)
{
    return execution->bottleneck;
}

weir_stats *weir_execution_stats(weir_execution *execution)
{
    return atomic_load(&execution->stats);
}
