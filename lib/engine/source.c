#include "source.h"

#include "failure.h"
#include "hook.h"
#include "inline.h"
#include "life.h"
#include "outbox.h"
#include "queue.h"
#include "schedule.h"
#include "trace.h"
#include "tree.h"
#include "work.h"

const char *weir__source_fault(const weir_source *description)
{
    if (description->read == NULL)
        return "it has no read";
    if (description->item_size > WEIR_MAX_ITEM_SIZE)
        return "its item_size is over WEIR_MAX_ITEM_SIZE";
    if (description->decode == NULL &&
        (description->item_size != 0 || description->worker_open != NULL))
        return "it has an item_size or worker state, but no decode";
    return NULL;
}

static weir_instance *create_decode(const weir_source *description, weir__pipeline *pipeline)
{
    const weir_segment segment = {.label = "decode",
                                  .handler = description->decode,
                                  .arg = description->arg,
                                  .batch_size = description->batch_size,
                                  .workers = WEIR_ALL_WORKERS,
                                  .linger_ms = pipeline->root->segment.linger_ms,
                                  .worker_open = description->worker_open,
                                  .worker_close = description->worker_close};
    weir_instance *decode =
        weir__instance_create(pipeline, &segment, WEIR_STAGE_DECODE, description->label);

    if (decode == NULL)
        return NULL;
    decode->drain = pipeline->root;
    if (description->item_size != 0)
        decode->items.size = description->item_size;
    if (description->item_size != 0 || description->drop != NULL) {
        decode->items.drop = description->drop;
        decode->items.arg = description->arg;
    }
    return decode;
}

bool weir__source_build(weir__source *source, weir__pipeline *pipeline, weir__stages *stages)
{
    const weir_source *description = &source->description;
    const weir_segment segment = {.label = description->label,
                                  .batch_size = description->batch_size,
                                  .linger_ms = pipeline->root->segment.linger_ms};

    source->read = weir__instance_create(pipeline, &segment, WEIR_STAGE_READ, NULL);
    if (source->read == NULL)
        return false;
    stages->at[stages->count++] = source->read;
    source->read->drain = pipeline->root;
    if (description->decode == NULL)
        return true;

    source->decode = create_decode(description, pipeline);
    if (source->decode == NULL)
        return false;
    stages->at[stages->count++] = source->decode;
    source->read->drain = source->decode;
    source->read->items = source->decode->items;
    return true;
}

static void read_once(weir__source *source, bool *ended)
{
    weir_instance *self = source->read;
    const _Atomic uint64_t *sent = &self->slots->items_out;
    uint64_t sent_before = atomic_load_explicit(sent, memory_order_relaxed);
    weir__frame frame;

    weir__hook_begin(&frame, self);
    uint64_t began_ns = frame.since_ns;
    frame.slot = self->slots;
    frame.batches = 1;
    weir__hook_end(&frame, "read", source->description.read(self, ended, source->description.arg));
    weir__trace_add(&frame, began_ns,
                    atomic_load_explicit(sent, memory_order_relaxed) - sent_before);

    while (self->pipeline->is_inline && weir__step(self->pipeline, STEP_LINGERING, 0))
        continue;
}

/* The stages after `decode` keep their part-filled batches, for the next source to fill. */
static void drain(weir_instance *decode)
{
    weir__pipeline *pipeline = decode->pipeline;

    atomic_store(&decode->queue.asked_until, UINT64_MAX);
    weir__notify(pipeline, NULL);
    for (;;) {
        unsigned key = weir__event_announce(&pipeline->source);

        if (weir__stopped(pipeline) || weir__is_finished(decode))
            return;
        if (pipeline->is_inline)
            weir__step(pipeline, STEP_UPSTREAM, 0);
        else
            weir__event_sleep(&pipeline->source, key, NEVER);
    }
}

void weir__source_read(weir__source *source)
{
    const weir_source *description = &source->description;
    weir_instance *self = source->read;
    weir__pipeline *pipeline = self->pipeline;

    if (weir__stopped(pipeline))
        return;
    if (source->decode != NULL)
        atomic_store(&pipeline->flow[0], source->decode);
    source->started = true;
    weir__hook_call(self, "on_start", description->on_start, description->arg);
    if (!weir__stopped(pipeline))
        weir__hook_call(self, "validate", description->validate, description->arg);
    if (!weir__stopped(pipeline))
        source->opened = weir__hook_call(self, "open", description->open, description->arg);

    weir_log(self, WEIR_LOG_INFO, "reading");
    for (bool ended = false; !ended && !weir__stopped(pipeline);)
        read_once(source, &ended);
    if (source->decode != NULL && !weir__stopped(pipeline))
        drain(source->decode);
}

void weir__source_end(weir__source *source)
{
    const weir_source *description = &source->description;
    weir_instance *self = source->read;

    if (!source->started)
        return;
    if (source->decode != NULL)
        weir__close_worker_states(source->decode);
    source->read->spent = true;
    if (source->opened)
        weir__hook_call(self, "close", description->close, description->arg);
    weir__hook_call_on_end(self, description->on_end, weir__status(self->pipeline),
                           description->arg);
    source->started = false;
}

/* Lets the first part-filled batch run. Returns false if there is none. */
static bool ask_upstream(weir__pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->flow_count; i++) {
        weir_instance *process = weir__process_at(pipeline, i);
        if (weir__queued(process) > 0) {
            atomic_store(&process->queue.asked_until, atomic_load(&process->queue.in));
            weir__notify(pipeline, NULL);
            return true;
        }
    }
    return false;
}

/* The pipeline's state is read before `ready`, so that what its last run did is seen. */
static weir_status await(weir__pipeline *pipeline, bool (*ready)(void *arg), void *arg)
{
    for (;;) {
        unsigned key = weir__event_announce(&pipeline->source);
        bool at_rest = weir__is_at_rest(pipeline, 0);
        bool idle = at_rest && weir__is_idle(pipeline);

        if (weir__stopped(pipeline) || ready(arg))
            return weir__status(pipeline);
        if (idle)
            return WEIR_STALLED;
        if (pipeline->is_inline)
            weir__step(pipeline, STEP_UPSTREAM, 0);
        else if (!at_rest || ask_upstream(pipeline))
            weir__event_sleep(&pipeline->source, key, NEVER);
    }
}

weir_status weir_source_wait(weir_instance *self, bool (*ready)(void *arg), void *arg)
{
    weir__pipeline *pipeline = self->pipeline;
    weir__frame *frame = weir__frame_in(pipeline);

    if (frame == NULL || frame->self->kind != WEIR_STAGE_READ)
        return weir__fail(self, WEIR_INVALID, "weir_source_wait() is only for a source's read");
    weir__outbox_flush(frame);
    if (weir__stopped(pipeline) || ready(arg))
        return weir__status(pipeline);

    weir__frame_count_busy(frame);
    weir_status status = await(pipeline, ready, arg);
    weir__frame_count_waiting(frame);
    return status;
}

void weir_source_wake(weir_instance *self)
{
    /* Always a write, so that it orders the caller's change however weakly that was made. */
    atomic_fetch_add(&self->pipeline->source.epoch, 1);
    weir__event_wake(&self->pipeline->source);
}
