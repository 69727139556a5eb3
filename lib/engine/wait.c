#include "wait.h"

#include "capacity.h"
#include "inline.h"
#include "pool.h"
#include "schedule.h"

#include <sched.h>

/* What a frame waits for: room in `to`, or `flag`, or if both are NULL its turn. */
typedef struct {
    weir__frame *frame;
    weir_instance *to;
    const atomic_bool *flag;
} need;

static bool is_met(const void *arg)
{
    const need *need = arg;

    if (weir__is_over(need->frame->self->pipeline))
        return true;
    if (need->flag != NULL)
        return atomic_load(need->flag);
    return need->to != NULL ? weir__room(need->to) > 0 : weir__has_turn(need->frame);
}

static weir__outlook later_work(const need *need)
{
    const weir__frame *frame = need->frame;
    weir__pipeline *pipeline = frame->self->pipeline;

    return weir__look(pipeline, pipeline->pool, frame->first_later, frame->worker);
}

static bool can_go_on(const void *need)
{
    return is_met(need) || later_work(need).process != NULL;
}

static void help(const need *need)
{
    weir__pipeline *pipeline = need->frame->self->pipeline;
    weir__event *senders = &pipeline->senders;
    weir_instance *process = later_work(need).process;

    if (process != NULL) {
        if (!pipeline->work(process, need->frame->worker, NULL))
            sched_yield();
    } else if (!weir__spin(&pipeline->spinning_senders, 0, can_go_on, need)) {
        unsigned key = weir__event_announce(senders);
        weir__outlook outlook = later_work(need);
        if (outlook.process == NULL && !is_met(need))
            weir__sleep(senders, key, outlook.deadline_ns);
    }
}

static void doze(const need *need)
{
    weir__pipeline *pipeline = need->frame->self->pipeline;
    bool for_process = need->to != NULL && need->to != pipeline->output;
    weir__event *event = for_process ? &need->to->queue.changed : &pipeline->senders;
    unsigned key = weir__event_announce(event);

    if (is_met(need))
        return;
    weir__sleep(event, key, NEVER);
    if (for_process && weir__is_at_rest(pipeline, need->to->position))
        weir__capacity_boost(need->to);
}

static void wait_until(const need *need)
{
    weir__frame *frame = need->frame;
    weir__pipeline *pipeline = frame->self->pipeline;

    weir__frame_count_busy(frame);
    while (!is_met(need)) {
        if (pipeline->is_inline) {
            if (!weir__step(pipeline, STEP_FULL, frame->first_later))
                weir__step_or_sleep(pipeline, STEP_FULL, frame->first_later, is_met, need, NEVER);
        } else if (frame->wait_style == WAIT_HELPING) {
            help(need);
        } else {
            doze(need);
        }
    }
    weir__frame_count_waiting(frame);
}

size_t weir__wait_for_room(weir__frame *frame, weir_instance *to)
{
    if (frame->wait_style == WAIT_NEVER || to->position < frame->first_later)
        return SIZE_MAX;

    /* Inline, making room means running handlers, which an enqueue does only if it was asked to. */
    if (frame->is_outsider && to->pipeline->is_inline && !to->capacity.is_strict)
        return SIZE_MAX;
    while (!weir__is_over(to->pipeline)) {
        size_t room = weir__room(to);
        if (room > 0)
            return room;
        wait_until(&(need){.frame = frame, .to = to});
    }
    return SIZE_MAX;
}

void weir__wait_for_turn(weir__frame *frame)
{
    if (!weir__has_turn(frame))
        wait_until(&(need){.frame = frame});
}

void weir__wait_for_flag(weir__frame *frame, const atomic_bool *flag)
{
    if (!atomic_load(flag))
        wait_until(&(need){.frame = frame, .flag = flag});
}
