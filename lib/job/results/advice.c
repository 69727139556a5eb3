#include "advice.h"

#include "job/plan/plan.h"

#include <string.h>
#include <weir/output.h>

/* A step whose calls are shorter than this spends much of its time on being called. */
enum { SHORT_CALL_NS = 2000 };

static const char *advise_on_reading(const weir__flow_plan *plan)
{
    const weir__source_plan *source = &plan->sources[0];
    const char *path = weir__option_text(&source->use, &source->type->about, "path");

    if (plan->source_count > 1)
        return NULL;
    if (weir_option_find(source->type->about.options, "query") != NULL)
        return "weir waits for the database, so ask it for fewer rows or columns";
    if (path == NULL)
        return NULL;
    if (strcmp(path, "-") == 0)
        return "weir waits for standard input";
    const char *compression = path + weir_path_size_unpacked(path);
    if (strcasecmp(compression, ".bz2") == 0 || strcasecmp(compression, ".xz") == 0)
        return "the input is slow to decompress, and zstd would be faster";
    return NULL;
}

static const char *advise_on_writing(const weir__flow_plan *plan)
{
    const weir__target_plan *target = &plan->targets[0];
    const weir_component *type = &target->type->about;
    const char *path = weir__option_text(&target->use, type, "path");

    if (plan->hooks.on_records != NULL)
        return "the hooks on records run on this one thread, so move their work into steps";
    if (plan->target_count > 1 || plan->settings.dry_run)
        return NULL;
    if (weir__option_text(&target->use, type, "commit_every") != NULL)
        return "weir waits for the database, and a higher commit_every may help";
    if (path == NULL)
        return NULL;
    if (strcmp(path, "-") == 0)
        return "weir waits for whatever reads its standard output";
    const char *compression = path + weir_path_size_unpacked(path);
    if (strcasecmp(compression, ".xz") == 0 || strcasecmp(compression, ".bz2") == 0)
        return "one thread compresses the output, where .gz and .zst use every core";
    return NULL;
}

static const weir__step_plan *find_step(const weir__step_plan *steps, size_t count,
                                        const char *label)
{
    const weir__step_plan *found = NULL;

    for (size_t i = 0; found == NULL && i < count; i++)
        found = steps[i].type != NULL && strcmp(steps[i].use.label, label) == 0
                    ? &steps[i]
                    : find_step(steps[i].steps, steps[i].step_count, label);
    return found;
}

static const char *advise_on_step(const weir__flow_plan *plan, const weir_instance *stage)
{
    const char *label = weir_label(stage);
    const weir__step_plan *step = find_step(plan->steps.steps, plan->steps.step_count, label);
    weir_figures figures = weir_figures_of(stage);

    for (size_t i = 0; step == NULL && i < plan->target_count; i++)
        step = find_step(plan->targets[i].steps, plan->targets[i].step_count, label);
    if (step == NULL)
        return NULL;
    if (figures.batches > 0 && figures.busy_ns / figures.batches < SHORT_CALL_NS)
        return "its calls are very short, so raise batch_size";
    if (figures.workers >= weir_thread_count(stage) || (step->type->flags & WEIR_STEP_SERIAL))
        return NULL;
    if (weir_option_find(step->type->about.options, "key") != NULL)
        return "it has one worker: give it a key if its state is for each key, or workers: all if "
               "it keeps none";
    return "it has fewer workers than threads: give it workers: all if it keeps no state";
}

const char *weir__advise(const weir__flow_plan *plan, const weir_instance *stage)
{
    weir_figures figures = weir_figures_of(stage);
    unsigned threads = weir_thread_count(stage);

    /* Beside the job's sources, the flow reads its spool and the results of blocking steps. */
    if (figures.kind == WEIR_STAGE_READ)
        return weir_path(stage)[0] != '(' ? advise_on_reading(plan) : NULL;
    if (figures.kind == WEIR_STAGE_WRITE || figures.kind == WEIR_STAGE_HAND_OVER)
        return advise_on_writing(plan);

    const char *advice = figures.kind == WEIR_STAGE_PROCESS ? advise_on_step(plan, stage) : NULL;
    if (advice == NULL && figures.workers >= threads && threads < weir_cpu_count())
        return "there are idle cores, so raise --threads";
    return advice;
}
