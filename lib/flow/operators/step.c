#include "step.h"

#include <weir/ranks.h>

weir__step_op *weir__step_op_of(const weir__step_op *section, const weir_instance *instance)
{
    weir__step_op *step = instance != NULL ? section->section : NULL;

    while (step != NULL && step->instance != instance)
        step = step->next;
    return step;
}

bool weir_step_is_parallel(const weir_context *context)
{
    const weir__step_op *step = context->op->step;

    return step != NULL && step->plan->workers != 0 && step->plan->workers != 1;
}

void weir_context_forgo_routes(weir_context *context)
{
    if (context->op->step != NULL)
        context->op->step->flags &= ~(unsigned)WEIR_STEP_ROUTES;
}

void weir_step_set_flags(weir_context *context, unsigned flags)
{
    if (context->op->step != NULL)
        context->op->step->flags = flags;
}

weir_status weir__step_op_open_worker(weir_context *context)
{
    weir__step_op *step = context->op->step;
    bool was_open = context->has_worker;
    weir_status status = weir__context_open_worker(context);

    if (was_open || !context->has_worker)
        return status;
    pthread_mutex_lock(&step->lock);
    weir__push_pointer(&step->workers, context->worker);
    status = step->workers.failed ? WEIR_NO_MEMORY : WEIR_OK;
    pthread_mutex_unlock(&step->lock);
    return status;
}
