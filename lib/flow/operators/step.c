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
        context->op->step->routes = false;
}
