#include "life.h"

#include "failure.h"
#include "frontier.h"
#include "hook.h"
#include "inline.h"
#include "queue.h"
#include "schedule.h"
#include "threads.h"
#include "work.h"

#include <stdlib.h>

static void place(weir__pipeline *pipeline, weir_instance *stage)
{
    bool is_source = stage->kind == WEIR_STAGE_READ || stage->kind == WEIR_STAGE_DECODE;

    if (!is_source || pipeline->flow_count == 0)
        atomic_store(&pipeline->flow[pipeline->flow_count++], stage);
    stage->position = pipeline->flow_count - 1;
    stage->first_later = stage->kind == WEIR_STAGE_READ ? 0 : pipeline->flow_count;
    for (weir_instance *pipe = stage->parent; pipe != NULL; pipe = pipe->parent)
        pipe->first_later = stage->first_later;
    if (stage->segment.blocking && !pipeline->is_inline)
        pipeline->blocking[pipeline->blocking_count++] = stage;
}

void weir__lay_out(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);

    atomic_store(&pipeline->began_ns, weir__now_ns());
    pipeline->flow = weir__allocate_lines(stages->count, sizeof *pipeline->flow);
    pipeline->blocking = weir__allocate_lines(stages->count, sizeof(weir_instance *));
    pipeline->occupied = weir__allocate_lines(stages->count / 64 + 1, sizeof *pipeline->occupied);
    if (pipeline->flow == NULL || pipeline->blocking == NULL || pipeline->occupied == NULL) {
        weir__fail_memory(pipeline->root);
        return;
    }
    for (size_t i = 0; i < stages->count; i++)
        place(pipeline, stages->at[i]);
}

void weir__launch(weir__pipeline *pipeline)
{
    for (weir_instance *at = pipeline->root; at != NULL && !weir__stopped(pipeline);
         at = at->following)
        at->opened = weir__hook_call(at, "open", at->segment.open, at->segment.arg);
    if (!pipeline->is_inline && !weir__stopped(pipeline))
        weir__threads_start(pipeline);
    atomic_store(&pipeline->phase, PHASE_RUNNING);
}

void weir__start(weir__pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->starting);
    if (atomic_load(&pipeline->phase) == PHASE_FRESH) {
        weir__lay_out(pipeline);
        weir__launch(pipeline);
    }
    pthread_mutex_unlock(&pipeline->starting);
}

static bool is_satisfied(const weir__pipeline *pipeline, size_t wanted)
{
    return weir__stopped(pipeline) || weir__queued(pipeline->output) >= wanted;
}

/* Asks for part-filled batches until `wanted` items are ready or nothing is left to do. */
static void drive(weir__pipeline *pipeline, size_t wanted)
{
    weir__event *event = wanted == SIZE_MAX ? &pipeline->idle : &pipeline->output->queue.changed;

    if (atomic_load(&pipeline->phase) == PHASE_FRESH)
        weir__start(pipeline);
    if (pipeline->is_inline) {
        while (!is_satisfied(pipeline, wanted) && weir__step(pipeline, STEP_FULLEST, 0))
            continue;
        return;
    }
    if (is_satisfied(pipeline, wanted) || atomic_load(&pipeline->phase) == PHASE_FINISHED)
        return;

    weir__frontier_reset(pipeline);
    atomic_fetch_add(&pipeline->demand, 1);
    weir__notify(pipeline, NULL);
    for (;;) {
        unsigned key = weir__event_announce(event);
        if (is_satisfied(pipeline, wanted) || weir__is_idle(pipeline))
            break;
        weir__event_sleep(event, key, NEVER);
    }
    atomic_fetch_sub(&pipeline->demand, 1);
}

void weir__flush(weir__pipeline *pipeline)
{
    drive(pipeline, SIZE_MAX);
}

static weir_status refuse_own_callback(const weir__pipeline *pipeline)
{
    return weir__stopped(pipeline) ? weir__status(pipeline) : WEIR_INVALID;
}

weir_status weir_flush(weir_instance *root)
{
    if (weir__frame_in(root->pipeline) != NULL)
        return refuse_own_callback(root->pipeline);
    weir__flush(root->pipeline);
    return weir__status(root->pipeline);
}

size_t weir_prepare(weir_instance *root, size_t count)
{
    if (weir__frame_in(root->pipeline) == NULL)
        drive(root->pipeline, count);
    return weir_ready(root);
}

void weir__halt(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);

    if (atomic_exchange(&pipeline->phase, PHASE_FINISHED) == PHASE_FINISHED)
        return;
    weir__threads_join(pipeline);
    for (size_t i = 0; i < stages->count; i++)
        weir__queue_discard(stages->at[i]);
}

/* Takes every slot meanwhile, so that items sent back cannot start the handler beside `close`. */
static void call_close(weir_instance *instance)
{
    weir__frame frame;

    atomic_fetch_add(&instance->queue.running, instance->workers);
    weir__hook_begin(&frame, instance);
    frame.slot = instance->slots;
    weir__hook_end(&frame, "close", instance->segment.close(instance, instance->segment.arg));
    atomic_fetch_sub(&instance->queue.running, instance->workers);
}

static void settle(weir__pipeline *pipeline)
{
    weir__flush(pipeline);
    if (weir__stopped(pipeline))
        weir__halt(pipeline);
}

static void close_tree(weir_instance *instance)
{
    for (size_t i = 0; i < instance->child_count; i++)
        close_tree(instance->children[i]);
    if (instance->opened && instance->segment.close != NULL) {
        settle(instance->pipeline);
        call_close(instance);
    }
    instance->opened = false;
}

void weir__close_segments(weir__pipeline *pipeline)
{
    close_tree(pipeline->root);
    settle(pipeline);
}

void weir__wind_up(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);
    uint64_t never_ended = 0;

    weir__halt(pipeline);
    for (size_t i = 0; i < stages->count; i++)
        weir__close_worker_states(stages->at[i]);
    atomic_compare_exchange_strong(&pipeline->ended_ns, &never_ended, weir__now_ns());
}

weir_status weir_finish(weir_instance *root)
{
    weir__pipeline *pipeline = root->pipeline;

    if (weir__frame_in(pipeline) != NULL)
        return refuse_own_callback(pipeline);
    weir__start(pipeline);
    weir__close_segments(pipeline);
    weir__wind_up(pipeline);
    return weir__status(pipeline);
}
