#include "hook.h"

#include "failure.h"
#include "outbox.h"

void weir__hook_begin(weir__frame *frame, weir_instance *self)
{
    weir__pipeline *pipeline = self->pipeline;

    *frame = (weir__frame){.self = self, .first_later = self->first_later, .eager = self->eager};
    if (atomic_load(&pipeline->phase) == PHASE_RUNNING)
        frame->wait_style = pipeline->is_inline ? WAIT_HELPING : WAIT_ASLEEP;
    frame->since_ns = weir__now_ns();
    weir__frame_enter(frame);
}

void weir__hook_end(weir__frame *frame, const char *name, weir_status result)
{
    weir__check(frame->self, name, result);
    weir__outbox_flush(frame);
    weir__frame_count_busy(frame);
    weir__frame_leave(frame);
}

bool weir__hook_call(weir_instance *self, const char *name, weir_hook *hook, void *arg)
{
    weir__frame frame;

    if (hook == NULL)
        return true;
    weir__hook_begin(&frame, self);
    weir_status result = hook(self, arg);
    weir__hook_end(&frame, name, result);
    return result == WEIR_OK;
}

void weir__hook_call_on_end(weir_instance *self, weir_end_hook *on_end, weir_status outcome,
                            void *arg)
{
    weir__frame frame;

    if (on_end == NULL)
        return;
    weir__hook_begin(&frame, self);
    on_end(self, outcome, arg);
    weir__hook_end(&frame, "on_end", WEIR_OK);
}
