#include "step.h"

#include <weir/ranks.h>

void *weir__step_op_search(const weir__step_op *step,
                           void *(*visit)(weir__step_op *step, void *arg), void *arg)
{
    void *found = visit((weir__step_op *)step, arg);

    for (size_t i = 0; found == NULL && step->children != NULL && i < step->plan->step_count; i++)
        found = weir__step_op_search(&step->children[i], visit, arg);
    return found;
}

static void *match_instance(weir__step_op *step, void *instance)
{
    return step->instance == instance ? step : NULL;
}

weir__step_op *weir__step_op_of(const weir__step_op *section, const weir_instance *instance)
{
    return instance == NULL ? NULL
                            : weir__step_op_search(section, match_instance, (void *)instance);
}

static void *unmake_step(weir__step_op *step, void *unused)
{
    (void)unused;
    weir__operator_unmake(&step->op);
    weir_buffer_free(&step->workers);
    if (step->gate != NULL)
        weir_buffer_free(&step->gate->records);
    return NULL;
}

void weir__step_op_unmake(weir__step_op *step)
{
    weir__step_op_search(step, unmake_step, NULL);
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
