#include "source.h"

#include "closing.h"
#include "hook.h"
#include "inline.h"
#include "pool.h"
#include "queue.h"
#include "schedule.h"
#include "trace.h"
#include "tree.h"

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
                                  .queue_limit = pipeline->root->segment.queue_limit,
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
    decode->takes = &decode->items;
    decode->can_forward = decode->takes->size == decode->gives->size;
    decode->capacity.batches = description->queue_batches;
    decode->concurrent = description->concurrent;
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

bool weir__source_read_once(weir__source *source)
{
    bool ended = false;
    weir_instance *self = source->read;
    const _Atomic uint64_t *sent = &self->slots->items_out;
    uint64_t sent_before = atomic_load_explicit(sent, memory_order_relaxed);
    weir__frame frame;

    if (weir__stopped(self->pipeline))
        return false;
    weir__hook_begin(&frame, self);
    uint64_t began_ns = frame.since_ns;
    frame.slot = self->slots;
    frame.batches = 1;
    weir__hook_end(&frame, "read", source->description.read(self, &ended, source->description.arg));
    weir__trace_add(&frame, began_ns,
                    atomic_load_explicit(sent, memory_order_relaxed) - sent_before);

    if (self->pipeline->is_inline)
        weir__steps_begin(self->pipeline);
    while (self->pipeline->is_inline && weir__step(self->pipeline, STEP_LINGERING, 0))
        continue;
    return !ended;
}

static bool is_drained(const void *arg)
{
    const weir_instance *decode = arg;

    return weir__stopped(decode->pipeline) || weir__is_finished(decode);
}

/* The stages after `decode` keep their part-filled batches, for the next source to fill. */
static void drain(weir_instance *decode)
{
    weir__pipeline *pipeline = decode->pipeline;

    atomic_store(&decode->queue.asked_until, UINT64_MAX);
    weir__notify(pipeline, NULL);
    while (pipeline->is_inline && !is_drained(decode))
        if (!weir__step(pipeline, STEP_UPSTREAM, 0))
            weir__step_or_sleep(pipeline, STEP_UPSTREAM, 0, is_drained, decode, NEVER);
    for (;;) {
        unsigned key = weir__event_announce(&pipeline->source);

        if (is_drained(decode))
            break;
        weir__sleep(&pipeline->source, key, NEVER);
    }
    weir__received(&pipeline->progress);
}

void weir__source_open(weir__source *source)
{
    const weir_source *description = &source->description;
    weir_instance *self = source->read;
    weir__pipeline *pipeline = self->pipeline;

    if (weir__stopped(pipeline))
        return;
    if (source->decode != NULL && !description->concurrent)
        atomic_store(&pipeline->flow[0], source->decode);
    source->started = true;
    weir__hook_call(self, "on_start", description->on_start, description->arg);
    if (!weir__stopped(pipeline))
        weir__hook_call(self, "validate", description->validate, description->arg);
    if (!weir__stopped(pipeline))
        source->opened = weir__hook_call(self, "open", description->open, description->arg);

    weir_log(self, WEIR_LOG_INFO, "reading");
}

void weir__source_drain(weir__source *source)
{
    if (source->decode != NULL && !weir__stopped(source->read->pipeline))
        drain(source->decode);
}

void weir__source_end(weir__source *source)
{
    const weir_source *description = &source->description;
    weir_instance *self = source->read;

    if (!source->started)
        return;
    if (source->decode != NULL)
        weir__close_states(source->decode);
    source->read->spent = true;
    if (source->opened)
        weir__hook_call(self, "close", description->close, description->arg);
    weir__hook_call_on_end(self, description->on_end, weir__status(self->pipeline),
                           description->arg);
    source->started = false;
}
