#include "bottleneck.h"

#include "naming.h"

/* Below this share of the time, no stage is what the job waits for. */
static const double IDLE_LOAD = 0.25;

/* Any run has some fixed costs and idle moments, and a shorter one than this is mostly those. */
static const double LONG_SECONDS = 1;

/* A step whose calls are shorter than this spends much of its time on being called. */
enum { SHORT_CALL_NS = 2000 };

static const char *remedy(const weir_instance *stage)
{
    weir_figures figures = weir_figures_of(stage);
    unsigned threads = weir_thread_count(stage);

    if (figures.kind == WEIR_STAGE_READ)
        return "one thread reads, so use a faster disk, query or compression";
    if (figures.kind == WEIR_STAGE_WRITE || figures.kind == WEIR_STAGE_HAND_OVER)
        return "one thread writes, so use a faster disk or server, fewer indexes or commits, or "
               "no hooks on records";
    if (figures.kind == WEIR_STAGE_PROCESS && figures.batches > 0 &&
        figures.busy_ns / figures.batches < SHORT_CALL_NS)
        return "its calls are very short, so raise batch_size";
    if (figures.workers < threads)
        return "if it keeps no state, give it workers: all; if it does, move other work out of it";
    if (threads < weir_cpu_count())
        return "there are idle cores, so raise --threads";
    if (figures.kind == WEIR_STAGE_DECODE)
        return "it has every core, so give types only to the columns that need them, or add cores";
    if (figures.kind == WEIR_STAGE_ENCODE)
        return "it has every core, so write fewer columns, or add cores";
    return "it has every core, so filter before it, do less in it, or add cores";
}

/* Work that is spread over many stages can fill the cores though no one stage is busy for long. */
static double load_of_all(const weir_instance *root)
{
    const weir_instance *stage;
    double busy_ns = 0;

    for (size_t i = 0; (stage = weir_stage(root, i)) != NULL; i++)
        busy_ns += (double)weir_figures_of(stage).busy_ns;
    return busy_ns / ((double)weir_elapsed_ns(root) + 1) / weir_thread_count(root);
}

const char *weir__explain_bottleneck(weir_pool *pool, const weir__flow *flow,
                                     const weir_instance *root, double seconds, double in_passes)
{
    double moving = in_passes / seconds;
    weir_bottleneck found;

    weir_find_bottleneck(root, &found);
    const char *name = found.stage != NULL ? weir__segment_name(pool, flow, found.stage) : NULL;
    int percent = (int)(100 * found.load + 0.5);
    bool idle = found.load < IDLE_LOAD && load_of_all(root) < IDLE_LOAD;
    if (name == NULL || ((idle || moving < 0.5) && seconds < LONG_SECONDS))
        return NULL;
    if (moving < 0.5)
        return weir_pool_format(pool,
                                "bottleneck: opening and keeping the targets, %d%% of the time; "
                                "load more in one run, or use a faster disk or server",
                                (int)(100 * (1 - moving)));
    if (idle)
        return weir_pool_format(pool, "no bottleneck: %s is the busiest, at %d%% of the time", name,
                                percent);
    return weir_pool_format(pool, "bottleneck: %s, busy %d%% of the time; %s", name, percent,
                            remedy(found.stage));
}
