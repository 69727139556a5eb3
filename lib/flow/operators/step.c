#include "step.h"

#include <weir/ranks.h>

void *weir__stage_search(const weir__stage *stage, void *(*visit)(weir__stage *stage, void *arg),
                         void *arg)
{
    void *found = visit((weir__stage *)stage, arg);

    for (size_t i = 0; found == NULL && stage->children != NULL && i < stage->plan->step_count; i++)
        found = weir__stage_search(&stage->children[i], visit, arg);
    return found;
}

static void *match_instance(weir__stage *stage, void *instance)
{
    return stage->instance == instance ? stage : NULL;
}

weir__stage *weir__stage_of(const weir__stage *section, const weir_instance *instance)
{
    return instance == NULL ? NULL : weir__stage_search(section, match_instance, (void *)instance);
}

static void *unmake_stage(weir__stage *stage, void *unused)
{
    (void)unused;
    weir__part_unmake(&stage->part);
    if (stage->gate != NULL)
        weir_buffer_free(&stage->gate->records);
    return NULL;
}

void weir__stage_unmake(weir__stage *stage)
{
    weir__stage_search(stage, unmake_stage, NULL);
}

bool weir_step_is_parallel(const weir_context *context)
{
    const weir__stage *stage = context->part->stage;

    return stage != NULL && stage->plan->workers != 0 && stage->plan->workers != 1;
}

void weir_context_forgo_routes(weir_context *context)
{
    if (context->part->stage != NULL)
        context->part->stage->routes = false;
}
