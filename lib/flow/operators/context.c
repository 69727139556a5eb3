/* What a component may ask of its context, and tell it. */
#include "operator.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

const weir_settings *weir_context_settings(const weir_context *context)
{
    return &context->op->common->plan->settings;
}

const char *weir_context_label(const weir_context *context)
{
    return context->op->use->label != NULL ? context->op->use->label : context->op->path;
}

const weir_node *weir_context_node(const weir_context *context)
{
    return context->op->use->node;
}

const weir_node *weir_context_option(const weir_context *context, const char *name)
{
    return weir_node_get(context->op->use->options, name);
}

void *weir_context_arg(const weir_context *context)
{
    return context->op->use->arg;
}

void *weir_context_worker(const weir_context *context)
{
    return context->worker;
}

bool weir_context_stopped(const weir_context *context)
{
    const weir__common *common = context->op->common;

    return common->session->cancelled ||
           (common->pipeline != NULL && weir_last_error(common->pipeline) != NULL);
}

/* A signal handler may stop a run, and can wake nobody, so this looks between short naps. */
bool weir_context_sleep(const weir_context *context, double seconds)
{
    const double longest_nap = 0.02, nanosecond = 1e-9;

    while (context == NULL || !weir_context_stopped(context)) {
        if (!(seconds > 0))
            return true;
        double nap = seconds < longest_nap ? seconds : longest_nap;
        struct timespec left = {.tv_nsec = (long)(nap / nanosecond)};
        while (nanosleep(&left, &left) != 0 && errno == EINTR)
            continue;
        seconds -= nap;
    }
    return false;
}

weir_error *weir_context_error(weir_context *context)
{
    return &context->error;
}

/* A byte longer than a message, so that weir_error_set() is the one to cut it, between letters. */
#define FORMAT_INTO(text, format)                           \
    char text[WEIR_MESSAGE_SIZE + 1];                       \
    va_list arguments;                                      \
    va_start(arguments, format);                            \
    (void)vsnprintf(text, sizeof(text), format, arguments); \
    va_end(arguments)

weir_status weir_context_fail(weir_context *context, const char *format, ...)
{
    FORMAT_INTO(text, format);
    return weir_error_set(&context->error, WEIR_FAILED, "%s", text);
}

weir_status weir_record_fail(weir_context *context, const weir_record *record, const char *format,
                             ...)
{
    const weir__operator *op = context->op;

    FORMAT_INTO(text, format);
    if (record == NULL)
        return weir_context_fail(context, "%s: %s", op->name, text);

    /* While a source reads, its block may not have a file's name yet, and never has a number. */
    const weir__record *whole = weir__record_of(record);
    weir_origin origin = {.line = whole->line};
    if (op->source == NULL)
        origin = weir_record_origin(record);
    else
        origin.file = whole->block->public.file != NULL ? whole->block->public.file : op->path;
    return weir__fail_at(&context->error, origin, op->source != NULL ? NULL : op->name, text);
}

/* These calls return nothing, to keep steps simple, yet a count must not go missing in silence. */
static void fail_unless_ok(const weir__operator *op, weir_status status)
{
    if (status != WEIR_OK)
        op->common->totals.ran_out_of_memory = true;
}

/* A source that is read more than once counts only the last time. */
static bool is_counted(weir_context *context)
{
    weir__common *common = context->op->common;

    return common->tracking.scanned == NULL && !common->is_replica &&
           (context->op->source == NULL || weir__pass_may_count(common));
}

void weir_context_count(weir_context *context, const char *name, int64_t amount)
{
    weir_stats *stats = context->op->common->session->stats;

    if (is_counted(context))
        fail_unless_ok(context->op, weir_stats_count(stats, name, (uint64_t)amount));
}

void weir_context_collect(weir_context *context, const char *name, const char *text, size_t size)
{
    weir_stats *stats = context->op->common->session->stats;

    if (is_counted(context))
        fail_unless_ok(context->op, weir_stats_collect(stats, name, text, size));
}

void weir__operator_tally(const weir__operator *op, const char *name, uint64_t amount)
{
    if (op->tallies != NULL)
        fail_unless_ok(op, weir_stats_count(*op->tallies, name, amount));
}

void weir_context_tally(weir_context *context, const char *name, uint64_t amount)
{
    if (context->op->target != NULL)
        weir__operator_tally(context->op, name, amount);
}

uint64_t weir_context_rejected(const weir_context *context)
{
    return context->op->common->rejects.reported;
}

void weir_context_delivered(weir_context *context, uint64_t count)
{
    context->op->common->totals.delivered += count;
}

void weir_context_transferred(weir_context *context, uint64_t count)
{
    weir__totals_add(&context->op->common->totals,
                     (weir_job_counts){.read = count, .written = count}, 0);
    weir_context_tally(context, "written", count);
}

void weir_context_note(weir_context *context, const char *format, ...)
{
    char *note = NULL;
    va_list arguments;

    va_start(arguments, format);
    int size = vasprintf(&note, format, arguments);
    va_end(arguments);
    if (size < 0)
        return;
    if (context->held_notes != NULL)
        weir_buffer_append(context->held_notes, note, (size_t)size + 1);
    else
        weir__session_add_note(context->op->common->session, note);
    free(note);
}

void weir_context_log(weir_context *context, const char *format, ...)
{
    const weir__common *common = context->op->common;

    FORMAT_INTO(text, format);
    if (common->pipeline != NULL)
        weir_log(common->pipeline, WEIR_LOG_WARN, "%s: %s", context->op->name, text);
}

const weir_columns *weir_context_columns(weir_context *context, const weir_name *names,
                                         size_t count)
{
    return weir__catalog_list(context->op->common->session->catalog, names, count, true);
}

weir_status weir_spill_create(weir_context *context, weir_spill **spill)
{
    *spill =
        weir__spill_create(&context->op->common->session->budget, weir_context_settings(context));
    return *spill != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

const weir_input_note *weir_context_inputs(const weir_context *context, size_t *count)
{
    const weir_buffer *inputs = &context->op->common->inputs;

    *count = inputs->size / sizeof(weir_input_note);
    return (const weir_input_note *)inputs->data;
}
