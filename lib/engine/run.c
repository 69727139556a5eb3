/* weir_run(): the order in which sources, segments and targets open and close. */
#include "failure.h"
#include "flush.h"
#include "hook.h"
#include "life.h"
#include "reading.h"
#include "settings.h"
#include "source.h"
#include "target.h"
#include "tree.h"

#include <inttypes.h>
#include <stdlib.h>

enum { STAGES_PER_SOURCE = 2, STAGES_PER_TARGET = 3 };

typedef struct {
    weir__pipeline *pipeline;
    weir__source *sources;
    size_t source_count;
    weir__target *targets;
    size_t target_count;
} run;

static void refuse(const run *run, const char *label, const char *fault)
{
    weir_error error;

    weir_error_set(&error, WEIR_INVALID, "%s: %s", label, fault);
    weir_fail_with(run->pipeline->root, &error);
}

static void copy_sources(run *run, const char *given, size_t size)
{
    for (size_t i = 0; i < run->source_count; i++) {
        weir_source *source = &run->sources[i].description;

        weir__copy_sized(source, sizeof *source, given + i * size, size);
        source->label = source->label != NULL ? source->label : "source";
        source->arg = source->arg != NULL ? source->arg : run->pipeline->options.args;
        const char *fault = weir__source_fault(source);
        if (fault != NULL)
            refuse(run, source->label, fault);
    }
}

static void copy_targets(run *run, const char *given, size_t size)
{
    for (size_t i = 0; i < run->target_count; i++) {
        weir_target *target = &run->targets[i].description;

        run->targets[i].given = (const weir_target *)(given + i * size);
        weir__copy_sized(target, sizeof *target, given + i * size, size);
        target->label = target->label != NULL ? target->label : "target";
        target->arg = target->arg != NULL ? target->arg : run->pipeline->options.args;
        const char *fault = weir__target_fault(target, i + 1 == run->target_count);
        if (fault != NULL)
            refuse(run, target->label, fault);
    }
}

static bool build_stages(run *run, weir__stages *stages)
{
    const weir__stages *shape = run->pipeline->shape_stages;

    for (size_t i = 0; i < run->source_count; i++)
        if (!weir__source_build(&run->sources[i], run->pipeline, stages))
            return false;
    for (size_t i = 0; i < shape->count; i++)
        stages->at[stages->count++] = shape->at[i];
    for (size_t i = 0; i < run->target_count; i++) {
        if (!weir__target_build(&run->targets[i], run->pipeline, stages))
            return false;
        if (i > 0)
            run->targets[i - 1].write->drain = run->targets[i].encode;
    }
    return true;
}

/* Puts the stages of the sources and targets around the shape. The pipeline then owns them. */
static void attach(run *run)
{
    weir__pipeline *pipeline = run->pipeline;
    weir__stages *stages =
        weir__stages_create(STAGES_PER_SOURCE * run->source_count + pipeline->shape_stages->count +
                            STAGES_PER_TARGET * run->target_count);

    if (stages == NULL || !build_stages(run, stages))
        weir__fail_memory(pipeline->root);
    if (stages == NULL)
        return;

    pthread_mutex_lock(&pipeline->settings);
    for (size_t i = 0; i < stages->count; i++)
        weir__settings_apply_to(stages->at[i]);
    weir__given(&pipeline->stages);
    atomic_store(&pipeline->stages, stages);
    pthread_mutex_unlock(&pipeline->settings);

    for (weir_instance *at = pipeline->root; at != NULL; at = at->following)
        if (at->drain == pipeline->output && run->target_count > 0 && !weir__stopped(pipeline))
            at->drain = run->targets[0].encode;
}

static void open_targets(run *run)
{
    for (size_t i = 0; i < run->target_count && !weir__stopped(run->pipeline); i++) {
        weir__target *target = &run->targets[i];
        const weir_target *description = &target->description;

        target->started = true;
        weir__hook_call(target->write, "on_start", description->on_start, description->arg);
        if (!weir__stopped(run->pipeline))
            target->opened =
                weir__hook_call(target->write, "open", description->open, description->arg);
    }
}

static void read_sources(run *run)
{
    weir__read_sources(run->pipeline, run->sources, run->source_count);
    weir__close_segments(run->pipeline);
    for (size_t i = 0; i < run->source_count; i++)
        weir__source_end(&run->sources[i]);
    weir__drive(run->pipeline, SIZE_MAX);
}

static weir_counts count_run(const run *run)
{
    weir_counts counts = {0};
    const weir_instance *stage = NULL;

    for (size_t i = 0; i < run->source_count; i++) {
        const weir__source *source = &run->sources[i];
        counts.read += weir_figures_of(source->decode ? source->decode : source->read).items_out;
    }
    for (size_t i = 0; (stage = weir_stage(run->pipeline->root, i)) != NULL; i++)
        counts.rejected += atomic_load(&stage->rejected);
    for (stage = run->pipeline->root; stage != NULL; stage = stage->following)
        counts.rejected += stage->kind == WEIR_STAGE_PIPE ? atomic_load(&stage->rejected) : 0;
    return counts;
}

static void validate_target(const weir__target *target, weir_counts counts)
{
    const weir_target *description = &target->description;
    weir_figures encode = weir_figures_of(target->encode), write = weir_figures_of(target->write);
    weir__frame frame;

    counts.skipped = encode.skipped;
    counts.written = write.items_in - weir__least(write.items_in, encode.rejected + write.rejected);
    counts.batches = write.batches;
    weir_log(target->write, WEIR_LOG_INFO, "wrote %" PRIu64 " items", counts.written);
    if (description->validate == NULL)
        return;
    weir__hook_begin(&frame, target->write);
    weir__hook_end(&frame, "validate",
                   description->validate(target->write, target->given, &counts, description->arg));
}

/* A cancel that comes while targets are being kept is too late, unless a `close` heeds it. */
static weir_status close_target(const weir__target *target, weir_status outcome)
{
    const weir_target *description = &target->description;
    weir__frame frame;

    if (!target->opened || description->close == NULL)
        return outcome;
    weir__hook_begin(&frame, target->write);
    weir_status result = description->close(target->write, outcome == WEIR_OK, description->arg);
    weir__hook_end(&frame, "close", result);

    weir_status status = weir__status(target->write->pipeline);
    return result == WEIR_OK && status == WEIR_CANCELLED ? outcome : status;
}

static weir_status end_targets(run *run)
{
    weir_counts counts = weir__stopped(run->pipeline) ? (weir_counts){0} : count_run(run);

    for (size_t i = 0; i < run->target_count && !weir__stopped(run->pipeline); i++)
        validate_target(&run->targets[i], counts);

    weir_status outcome = weir__status(run->pipeline);
    for (size_t i = 0; i < run->target_count; i++)
        outcome = close_target(&run->targets[i], outcome);

    for (size_t i = 0; i < run->target_count; i++) {
        weir__target *target = &run->targets[i];
        if (target->started)
            weir__hook_call_on_end(target->write, target->description.on_end, outcome,
                                   target->description.arg);
        weir__target_free_parcels(target);
    }
    return outcome;
}

/* Takes `starting` if the pipeline has done nothing yet. */
static bool reserve(weir__pipeline *pipeline)
{
    if (weir__frame_in(pipeline) != NULL || weir__is_forked(pipeline))
        return false;
    pthread_mutex_lock(&pipeline->starting);
    if (atomic_load(&pipeline->phase) == PHASE_FRESH)
        return true;
    pthread_mutex_unlock(&pipeline->starting);
    return false;
}

weir_status weir_run_sized(size_t source_size, size_t target_size, weir_instance *root,
                           const weir_source *sources, size_t source_count,
                           const weir_target *targets, size_t target_count)
{
    weir__pipeline *pipeline = root->pipeline;

    if ((sources == NULL && source_count > 0) || (targets == NULL && target_count > 0))
        return weir__fail(root, WEIR_INVALID, "weir_run() has a count, but no array");
    if (!reserve(pipeline))
        return weir__fail(root, WEIR_INVALID, "weir_run() needs a pipeline that has not started");

    run run = {pipeline, weir__allocate_lines(source_count, sizeof(weir__source)), source_count,
               weir__allocate_lines(target_count, sizeof(weir__target)), target_count};
    if (run.sources == NULL || run.targets == NULL) {
        weir__fail_memory(root);
        run.source_count = run.target_count = 0;
    }
    pipeline->is_run = true;
    copy_sources(&run, (const char *)sources, source_size);
    copy_targets(&run, (const char *)targets, target_size);
    if (!weir__stopped(pipeline))
        attach(&run);
    weir__lay_out(pipeline);
    open_targets(&run);
    weir__launch(pipeline);
    pthread_mutex_unlock(&pipeline->starting);

    read_sources(&run);
    weir__wind_up(pipeline);
    weir_status outcome = end_targets(&run);
    atomic_store(&pipeline->ended_ns, weir__now_ns());
    free(run.sources);
    free(run.targets);
    return outcome;
}
