#include "wait.h"

#include "inline.h"
#include "order.h"
#include "queue.h"
#include "schedule.h"
#include "work.h"

#include <sched.h>

/* Room for `headroom` more items in `to` or, if that is NULL, the frame's turn. */
typedef struct {
    weir__frame *frame;
    weir_instance *to;
    size_t headroom;
} need;

static bool is_met(const need *need)
{
    if (weir__stopped(need->frame->self->pipeline))
        return true;
    if (need->to == NULL)
        return weir__has_turn(need->frame);
    return weir__queued(need->to) + need->headroom <= atomic_load(&need->to->queue_limit);
}

static weir__outlook later_work(const need *need)
{
    weir__pipeline *pipeline = need->frame->self->pipeline;

    return weir__look(pipeline, &pipeline->pool, need->frame->first_later);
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
        if (!weir__work(process, need->frame->worker, NULL))
            sched_yield();
    } else if (!weir__spin(&pipeline->spinning_senders, 0, can_go_on, need)) {
        unsigned key = weir__event_announce(senders);
        weir__outlook outlook = later_work(need);
        if (outlook.process == NULL && !is_met(need))
            weir__event_sleep(senders, key, outlook.deadline_ns);
    }
}

static void doze(const need *need)
{
    weir__event *event =
        need->to != NULL ? &need->to->queue.changed : &need->frame->self->pipeline->senders;
    unsigned key = weir__event_announce(event);

    if (!is_met(need))
        weir__event_sleep(event, key, NEVER);
}

static void wait_until(const need *need)
{
    weir__frame *frame = need->frame;
    weir__pipeline *pipeline = frame->self->pipeline;

    weir__frame_count_busy(frame);
    while (!is_met(need)) {
        if (pipeline->is_inline)
            weir__step(pipeline, STEP_FULL, frame->first_later);
        else if (frame->wait_style == WAIT_HELPING)
            help(need);
        else
            doze(need);
    }
    weir__frame_count_waiting(frame);
}

void weir__wait_for_room(weir__frame *frame, weir_instance *to, size_t headroom)
{
    need room = {frame, to, headroom};

    if (frame->wait_style != WAIT_NEVER && to != to->pipeline->output &&
        to->position >= frame->first_later && !is_met(&room))
        wait_until(&room);
}

void weir__wait_for_turn(weir__frame *frame)
{
    if (!weir__has_turn(frame))
        wait_until(&(need){.frame = frame});
}
