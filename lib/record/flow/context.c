/* What a component may ask of its context, and tell it. */
#include "schema.h"
#include "works.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

const weir_settings *weir_context_settings(const weir_context *context)
{
    return &context->part->flow->plan->settings;
}

const char *weir_context_label(const weir_context *context)
{
    return context->part->use->label != NULL ? context->part->use->label : context->part->path;
}

const weir_node *weir_context_node(const weir_context *context)
{
    return context->part->use->node;
}

void *weir_context_arg(const weir_context *context)
{
    return context->part->use->arg;
}

void *weir_context_worker(const weir_context *context)
{
    return context->worker;
}

bool weir_context_stopped(const weir_context *context)
{
    const weir__flow *flow = context->part->flow;

    return flow->session->cancelled ||
           (flow->pipeline != NULL && weir_last_error(flow->pipeline) != NULL);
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

/* One byte longer than a message, so that weir_error_set() is the one to cut it, and cuts it well.
 */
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

weir_status weir__fail_at(weir_error *error, weir_origin origin, const char *segment,
                          const char *text)
{
    char line[24] = "";

    if (origin.line > 0)
        (void)snprintf(line, sizeof line, ":%" PRIu64, origin.line);
    return weir_error_set(error, WEIR_FAILED, "%s%s: %s%s%s", origin.file, line,
                          segment != NULL ? segment : "", segment != NULL ? ": " : "", text);
}

weir_status weir_record_fail(weir_context *context, const weir_record *record, const char *format,
                             ...)
{
    const weir__part *part = context->part;

    FORMAT_INTO(text, format);
    if (record == NULL)
        return weir_context_fail(context, "%s: %s", part->path, text);

    /* While a source reads, its block may not have a file's name yet, and never has a number. */
    const weir__record *whole = weir__record_of(record);
    weir_origin origin = {.line = whole->line};
    if (part->inlet == NULL)
        origin = weir_record_origin(record);
    else
        origin.file = whole->block->public.file != NULL ? whole->block->public.file : part->path;
    return weir__fail_at(&context->error, origin, part->inlet != NULL ? NULL : part->path, text);
}

weir_status weir_schema_require(weir_context *context, const weir_schema *schema,
                                const weir_node *node, const char *name, ptrdiff_t *index)
{
    ptrdiff_t found = weir_schema_find(schema, name);

    if (index != NULL)
        *index = found;
    if (found >= 0 || !schema->closed || context->part->flow->lenient)
        return WEIR_OK;
    return weir__schema_refuse(schema, node != NULL ? node : weir_context_node(context), name,
                               &context->error);
}

/* These calls return nothing, to keep steps simple, yet a count must not go missing in silence. */
static void fail_unless_ok(const weir_context *context, weir_status status)
{
    weir__flow *flow = context->part->flow;

    if (status != WEIR_OK)
        atomic_store_explicit(&flow->lost_statistic, true, memory_order_relaxed);
}

static bool is_counted(const weir__flow *flow)
{
    return flow->pass != WEIR__REHEARSE && !flow->is_echo;
}

void weir_context_count(weir_context *context, const char *name, int64_t amount)
{
    weir_stats *stats = context->part->flow->session->stats;

    if (is_counted(context->part->flow))
        fail_unless_ok(context, weir_stats_count(stats, name, (uint64_t)amount));
}

void weir_context_collect(weir_context *context, const char *name, const char *text, size_t size)
{
    weir_stats *stats = context->part->flow->session->stats;

    if (is_counted(context->part->flow))
        fail_unless_ok(context, weir_stats_collect(stats, name, text, size));
}

void weir_context_tally(weir_context *context, const char *name, uint64_t amount)
{
    weir__outlet *outlet = context->part->outlet;
    size_t at = 0;

    if (outlet == NULL)
        return;
    pthread_mutex_lock(&outlet->part.flow->lock);
    while (at < outlet->tally_count && strcmp(outlet->tallies[at].name, name) != 0)
        at++;
    if (at == outlet->tally_count && at < WEIR__MAX_TALLIES)
        outlet->tallies[outlet->tally_count++].name = name;
    if (at < WEIR__MAX_TALLIES)
        outlet->tallies[at].value += amount;
    pthread_mutex_unlock(&outlet->part.flow->lock);
}

uint64_t weir_context_rejected(const weir_context *context)
{
    return context->part->flow->refusals;
}

void weir_context_delivered(weir_context *context, uint64_t count)
{
    weir__flow *flow = context->part->flow;

    pthread_mutex_lock(&flow->lock);
    flow->delivered += count;
    pthread_mutex_unlock(&flow->lock);
}

void weir_context_note(weir_context *context, const char *format, ...)
{
    weir_error note;

    FORMAT_INTO(text, format);
    weir_error_set(&note, WEIR_OK, "%s", text);
    weir__session_add_note(context->part->flow->session, note.message);
}

void weir_context_log(weir_context *context, const char *format, ...)
{
    const weir__flow *flow = context->part->flow;

    FORMAT_INTO(text, format);
    if (flow->pipeline != NULL)
        weir_log(flow->pipeline, WEIR_LOG_WARN, "%s: %s", context->part->path, text);
}

const char *weir_context_text(weir_context *context, const char *text)
{
    return weir__session_text(context->part->flow->session, text);
}

const weir_columns *weir_context_columns(weir_context *context, const weir_name *names,
                                         size_t count)
{
    return weir__catalog_list(context->part->flow->session->catalog, names, count, true);
}

weir_status weir_context_share(weir_context *context, const char *name, void *object,
                               void (*destroy)(void *object))
{
    return weir__session_share(context->part->flow->session, name, object, destroy);
}

void *weir_context_shared(const weir_context *context, const char *name)
{
    return weir__session_shared(context->part->flow->session, name);
}

weir_status weir_context_add_input(weir_context *context, const char *path, uint64_t size)
{
    weir__inlet *inlet = context->part->inlet;
    weir_input_note note = {.path = path == NULL ? NULL : weir_context_text(context, path),
                            .size = size};

    if (inlet == NULL)
        return weir_error_set(&context->error, WEIR_INVALID, "only a source has inputs");
    if (path == NULL && context->part->flow->session->team != NULL)
        return weir__spread_refuse(
            context->part, "only one process can read a pipe or standard input; name a file",
            &context->error);
    weir_buffer_append(&inlet->inputs, &note, sizeof note);
    inlet->has_pipe = inlet->has_pipe || path == NULL;
    return inlet->inputs.failed || (path != NULL && note.path == NULL) ? WEIR_NO_MEMORY : WEIR_OK;
}

void weir_context_input_grows(weir_context *context)
{
    const weir__inlet *inlet = context->part->inlet;

    if (inlet != NULL && inlet->inputs.size > 0)
        ((weir_input_note *)(inlet->inputs.data + inlet->inputs.size))[-1].grows = true;
}

const weir_input_note *weir_context_inputs(const weir_context *context, size_t *count)
{
    const weir_buffer *inputs = &context->part->flow->inputs;

    *count = inputs->size / sizeof(weir_input_note);
    return (const weir_input_note *)inputs->data;
}
