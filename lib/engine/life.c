#include "life.h"

#include "closing.h"
#include "failure.h"
#include "flush.h"
#include "frontier.h"
#include "held.h"
#include "hook.h"
#include "inline.h"
#include "partition.h"
#include "pool.h"
#include "queue.h"
#include "schedule.h"
#include "threads.h"
#include "work.h"

#include <sched.h>

/* The sources that are read one after another share the first place. Each other `decode` has one.
 */
static void place_sources(weir__pipeline *pipeline, const weir__stages *stages)
{
    for (size_t i = 0; i < stages->count; i++) {
        weir_instance *stage = stages->at[i];

        if (stage->kind != WEIR_STAGE_READ && stage->kind != WEIR_STAGE_DECODE)
            break;
        if (i == 0)
            atomic_store(&pipeline->flow[pipeline->flow_count++], stage);
        if (stage->concurrent && stage->kind == WEIR_STAGE_DECODE) {
            stage->position = pipeline->flow_count;
            atomic_store(&pipeline->flow[pipeline->flow_count++], stage);
        }
    }
    pipeline->source_places = pipeline->flow_count;
}

static void place(weir__pipeline *pipeline, weir_instance *stage)
{
    if (stage->kind == WEIR_STAGE_READ)
        return;
    if (stage->kind == WEIR_STAGE_DECODE) {
        stage->first_later = pipeline->source_places;
        return;
    }

    stage->position = pipeline->flow_count;
    atomic_store(&pipeline->flow[pipeline->flow_count++], stage);
    for (weir_instance *at = stage; at != NULL; at = at->parent)
        at->first_later = pipeline->flow_count;
    if (stage->segment.blocking && !pipeline->is_inline)
        pipeline->blocking[pipeline->blocking_count++] = stage;
    if (stage->has_chores)
        weir__queue_watch(stage);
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

    place_sources(pipeline, stages);
    for (size_t i = 0; i < stages->count; i++)
        place(pipeline, stages->at[i]);
    for (size_t i = 0; i < stages->count; i++) {
        weir_instance *stage = stages->at[i];
        stage->onward = stage->first_later < pipeline->flow_count
                            ? weir__process_at(pipeline, stage->first_later)
                            : pipeline->output;
    }
}

void weir__launch(weir__pipeline *pipeline)
{
    for (weir_instance *at = pipeline->root; at != NULL && !weir__stopped(pipeline);
         at = at->following) {
        at->opened = weir__hook_call(at, "open", at->segment.open, at->segment.arg);
        if (at->tick_ns != 0)
            atomic_store(&at->tick_due_ns, weir__now_ns() + at->tick_ns);
    }
    if (!pipeline->is_inline && !weir__stopped(pipeline))
        weir__threads_start(pipeline);
    weir__given(&pipeline->phase);
    atomic_store(&pipeline->phase, PHASE_RUNNING);
}

bool weir__start(weir__pipeline *pipeline)
{
    if (weir__is_forked(pipeline))
        return false;
    if (atomic_load(&pipeline->phase) == PHASE_FRESH && weir__frame_in(pipeline) == NULL) {
        pthread_mutex_lock(&pipeline->starting);
        if (atomic_load(&pipeline->phase) == PHASE_FRESH) {
            weir__lay_out(pipeline);
            weir__launch(pipeline);
        }
        pthread_mutex_unlock(&pipeline->starting);
    }
    weir__received(&pipeline->phase);
    return true;
}

/* Whether the caller may wait for the pipeline, which has then started. */
static bool may_wait(weir__pipeline *pipeline)
{
    return weir__frame_in(pipeline) == NULL && weir__start(pipeline);
}

static weir_status refuse_wait(const weir__pipeline *pipeline)
{
    return weir__stopped(pipeline) ? weir__status(pipeline) : WEIR_INVALID;
}

weir_status weir_flush(weir_instance *root)
{
    if (!may_wait(root->pipeline))
        return refuse_wait(root->pipeline);
    weir__flush(root->pipeline);
    return weir__status(root->pipeline);
}

size_t weir_prepare(weir_instance *root, size_t count)
{
    size_t limit = root->pipeline->options.output_limit;

    if (may_wait(root->pipeline))
        weir__drive(root->pipeline, limit != 0 ? weir__least(count, limit) : count);
    return weir_ready(root);
}

void weir__halt(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);

    atomic_store(&pipeline->phase, PHASE_FINISHED);
    weir__threads_join(pipeline);
    while (atomic_load(&pipeline->completers) > 0)
        sched_yield();
    weir__received(&pipeline->completers);

    /* After a stop, running a piece drops its items, and brings out those that wait for it. */
    for (size_t i = 0; i < stages->count; i++)
        while (stages->at[i]->partitions != NULL && weir__pieces_are_ready(stages->at[i], NULL))
            weir__work(stages->at[i], NULL, NULL);
    for (size_t i = 0; i < stages->count; i++) {
        weir__held_discard(stages->at[i]);
        weir__queue_discard(stages->at[i]);
    }
}

static void await_pool(weir__pipeline *pipeline)
{
    for (;;) {
        unsigned key = weir__event_announce(&pipeline->progress);
        if (weir__is_over(pipeline))
            return;
        weir__sleep(&pipeline->progress, key, NEVER);
    }
}

static void settle(weir__pipeline *pipeline)
{
    weir__drive(pipeline, SIZE_MAX);
    if (weir__is_over(pipeline))
        weir__halt(pipeline);
}

void weir__close_segments(weir__pipeline *pipeline)
{
    weir__closing *closing = &pipeline->closing;

    if (atomic_exchange(&closing->begun, true) && !pipeline->is_inline)
        await_pool(pipeline);
    settle(pipeline);
    while (atomic_exchange(&closing->busy, true))
        sched_yield(); /* Inline, another thread's call may be taking a step. */
    while (weir__closing_step(pipeline))
        settle(pipeline);
    atomic_store(&closing->busy, false);
}

void weir__wind_up(weir__pipeline *pipeline)
{
    weir__halt(pipeline);
    weir__closing_end(pipeline);
}

weir_status weir_finish(weir_instance *root)
{
    weir__pipeline *pipeline = root->pipeline;

    if (!may_wait(pipeline))
        return refuse_wait(pipeline);
    weir__close_segments(pipeline);
    weir__wind_up(pipeline);
    return weir__status(pipeline);
}

void weir__advance(weir__pipeline *pipeline)
{
    bool is_ending = atomic_load(&pipeline->closing.by_pool);

    if (!pipeline->is_inline || (!is_ending && atomic_load(&pipeline->fd) < 0) ||
        atomic_load(&pipeline->phase) != PHASE_RUNNING || weir__frame_in(pipeline) != NULL)
        return;
    weir__steps_begin(pipeline);
    while (weir__step(pipeline, is_ending ? STEP_FULLEST : STEP_LINGERING, 0) ||
           weir__closing_help(pipeline, NULL))
        continue;
}

weir_status weir_end_input(weir_instance *root)
{
    weir__pipeline *pipeline = root->pipeline;

    if (!weir__start(pipeline))
        return weir__status(pipeline);
    if (pipeline->is_run)
        return refuse_wait(pipeline);
    if (!weir__stopped(pipeline) && !atomic_exchange(&pipeline->closing.begun, true)) {
        weir__given(&pipeline->progress);
        weir__frontier_reset(pipeline);
        atomic_fetch_add(&pipeline->demand, 1);
        atomic_store(&pipeline->closing.by_pool, true);
        weir__notify(pipeline, NULL);
    }
    weir__advance(pipeline);
    return weir__status(pipeline);
}
