#include "failure.h"

#include "frame.h"
#include "message.h"
#include "spawn.h"
#include "wake.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>

enum { PLACE_SIZE = 64 };

static void stop(weir__pipeline *pipeline, const weir_error *error)
{
    const weir_error *none = NULL;

    if (atomic_compare_exchange_strong(&pipeline->error, &none, error)) {
        atomic_fetch_add(&pipeline->routes_version, 1);
        weir__wake_everyone(pipeline);
        weir__signal_fd(pipeline);
    }
}

/* It wakes nobody: there is nobody to wake, and the descriptor is also the parent's. */
bool weir__is_forked(weir__pipeline *pipeline)
{
    static const weir_error forked = {
        WEIR_INVALID, "the pipeline's threads did not survive fork(): make a new one in the child"};
    unsigned generation = atomic_load_explicit(&pipeline->generation, memory_order_relaxed);

    if (generation == 0 || generation == weir__generation())
        return false;
    atomic_store(&pipeline->error, &forked);
    return true;
}

void weir_cancel(weir_instance *root)
{
    static const weir_error cancelled = {WEIR_CANCELLED, "cancelled"};

    if (root != NULL && !weir__is_forked(root->pipeline))
        stop(root->pipeline, &cancelled);
}

const weir_error *weir_last_error(const weir_instance *root)
{
    (void)weir__is_forked(root->pipeline);
    const weir_error *error = atomic_load(&root->pipeline->error);

    if (error != NULL)
        weir__received(&root->pipeline->error);
    return error;
}

weir_status weir_fail_with(weir_instance *self, const weir_error *error)
{
    weir__pipeline *pipeline = self->pipeline;

    if (!weir__is_forked(pipeline) && !atomic_exchange(&pipeline->failing, true)) {
        pipeline->failure = *error;
        if (error->status == WEIR_OK)
            pipeline->failure.status = WEIR_FAILED;
        weir__given(&pipeline->error);
        stop(pipeline, &pipeline->failure);
    }
    while (!weir__stopped(pipeline))
        sched_yield(); /* Another thread is copying its error in. */
    return weir__status(pipeline);
}

static uint64_t number_at(const weir__batch *batch, size_t index)
{
    if (batch->numbers != NULL)
        return batch->numbers[index];
    if (batch->numbered_from != NULL)
        index += (size_t)(batch->items - batch->numbered_from) / batch->item_size;
    return batch->first_number + index;
}

/* Says which item, or else which items, `self` has in hand; nothing if it has none. */
static void describe_place(const weir_instance *self, const void *item, char place[PLACE_SIZE])
{
    const weir__frame *frame = weir__frame_in(self->pipeline);

    place[0] = '\0';
    if (frame == NULL || frame->self != self || frame->batch.count == 0)
        return;

    const weir__batch *batch = &frame->batch;
    size_t index = ((uintptr_t)item - (uintptr_t)batch->items) / batch->item_size;
    uint64_t first = number_at(batch, index < batch->count ? index : 0);
    uint64_t last = number_at(batch, index < batch->count ? index : batch->count - 1);
    if (first == last)
        (void)snprintf(place, PLACE_SIZE, "item %" PRIu64 ": ", first);
    else
        (void)snprintf(place, PLACE_SIZE, "items %" PRIu64 " to %" PRIu64 ": ", first, last);
}

WEIR_PRINTF(3, 0)
static weir_status fail(weir_instance *self, weir_status status, const char *format,
                        va_list arguments)
{
    weir_error error;
    char place[PLACE_SIZE];

    weir__format(error.message, format, arguments);
    describe_place(self, NULL, place);
    weir_error_set(&error, status, "%s: %s%s", self->path, place, error.message);
    return weir_fail_with(self, &error);
}

weir_status weir__fail(weir_instance *self, weir_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    status = fail(self, status, format, arguments);
    va_end(arguments);
    return status;
}

weir_status weir_fail(weir_instance *self, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    weir_status status = fail(self, WEIR_FAILED, format, arguments);
    va_end(arguments);
    return status;
}

weir_status weir_fail_batch(weir_instance *self, const char *format, ...)
{
    weir__frame *frame = weir__frame_of(self);
    va_list arguments;

    va_start(arguments, format);
    weir_status status = fail(self, WEIR_FAILED, format, arguments);
    va_end(arguments);

    /* A target only borrows its items, and they go to `drop` anyway. */
    if (frame != NULL && frame->in_handler && frame->dropped != frame->batch.items &&
        !weir__is_target(self)) {
        frame->dropped = frame->batch.items;
        frame->call.forwarded = frame->call.forwardable = 0;
        weir__drop(self->takes, frame->batch.items, frame->batch.count);
    }
    return status;
}

weir_status weir__fail_memory(weir_instance *self)
{
    return weir__fail(self, WEIR_NO_MEMORY, "%s", weir_status_text(WEIR_NO_MEMORY));
}

weir_status weir__check(weir_instance *self, const char *name, weir_status result)
{
    if (result == WEIR_OK || weir__stopped(self->pipeline))
        return weir__status(self->pipeline);
    return weir__fail(self, result, "%s returned \"%s\"", name, weir_status_text(result));
}

weir_status weir_reject(weir_instance *self, const void *item, const char *format, ...)
{
    weir_error reject;
    char place[PLACE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    weir__format(reject.message, format, arguments);
    va_end(arguments);
    describe_place(self, item, place);

    atomic_fetch_add_explicit(&self->rejected, 1, memory_order_relaxed);
    weir_log(self, WEIR_LOG_WARN, "%s%s", place, reject.message);
    weir_error_set(&reject, WEIR_OK, "%s: %s%s", self->path, place, reject.message);
    return weir_collect(self, WEIR_REJECTS, reject.message, strlen(reject.message));
}
