#include "bottleneck.h"

#include "advice.h"
#include "naming.h"
#include "sql/common/components.h"

#include <string.h>

/* Below this share of the time, no stage is what the job waits for. */
static const double IDLE_LOAD = 0.25;

/* Any run has some fixed costs and idle moments, and a shorter one than this is mostly those. */
static const double LONG_SECONDS = 1;

/* Work that is spread over many stages can fill the cores though no one stage is busy for long. */
static double load_of_all(const weir_instance *root)
{
    const weir_instance *stage;
    double busy_ns = 0;

    for (size_t i = 0; (stage = weir_stage(root, i)) != NULL; i++)
        busy_ns += (double)weir_figures_of(stage).busy_ns;
    return busy_ns / ((double)weir_elapsed_ns(root) + 1) / weir_thread_count(root);
}

const char *weir__explain_bottleneck(weir_pool *pool, const weir__flow_plan *plan,
                                     const weir__flow *flow, const weir_instance *root,
                                     double seconds, double in_passes)
{
    double moving = in_passes / seconds;
    weir_bottleneck found;

    /* A copy moves its rows without any stage. */
    if (plan->targets->type == &weir__database_target)
        return NULL;
    weir_find_bottleneck(root, &found);
    const char *name = found.stage != NULL ? weir__segment_mention(pool, flow, found.stage) : NULL;
    int percent = (int)(100 * found.load + 0.5);
    bool idle = found.load < IDLE_LOAD && load_of_all(root) < IDLE_LOAD;
    if (name == NULL || ((idle || moving < 0.5) && seconds < LONG_SECONDS))
        return NULL;
    if (moving < 0.5)
        return weir_pool_format(pool,
                                "bottleneck: opening and committing the targets, %d%% of the time",
                                (int)(100 * (1 - moving)));
    if (idle)
        return weir_pool_format(pool, "no bottleneck: %s is the busiest, at %d%% of the time", name,
                                percent);
    const char *advice = weir__advise(plan, found.stage);
    return weir_pool_format(pool, "bottleneck: %s, busy %d%% of the time%s%s", name, percent,
                            advice != NULL ? "; " : "", advice != NULL ? advice : "");
}
