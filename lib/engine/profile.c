/* The figures of each stage, and what they say about the pipeline's speed. */
#include "queue.h"

/* Above this share of the time, a stage or the pool counts as full; below the other, as idle. */
static const double FULL_LOAD = 0.85, IDLE_LOAD = 0.25;

/* A call shorter than this spends much of its time on being called. */
enum { SHORT_CALL_NS = 100, SHORT_HAND_OVER_NS = 5000 };

static uint64_t figure(const _Atomic uint64_t *value)
{
    return atomic_load_explicit(value, memory_order_relaxed);
}

weir_figures weir_figures_of(const weir_instance *self)
{
    weir_figures figures = {.kind = self->kind,
                            .workers = self->workers,
                            .batch_size = weir_batch_size(self),
                            .items_out = figure(&self->completed),
                            .skipped = weir__counter_sum(&self->skipped),
                            .rejected = figure(&self->rejected),
                            .queued = weir_pending(self),
                            .peak_queued = figure(&self->queue.peak)};

    for (unsigned i = 0; i < self->workers; i++) {
        const weir__slot *slot = &self->slots[i];
        figures.items_in += figure(&slot->items_in);
        figures.items_out += figure(&slot->items_out);
        figures.batches += figure(&slot->batches);
        figures.busy_ns += figure(&slot->busy_ns);
        figures.waiting_ns += figure(&slot->waiting_ns);
    }
    if (figures.queued > figures.peak_queued)
        figures.peak_queued = figures.queued;
    return figures;
}

weir_instance *weir_stage(const weir_instance *root, size_t index)
{
    const weir__stages *stages = atomic_load(&root->pipeline->stages);

    weir__received(&root->pipeline->stages);
    return index < stages->count ? stages->at[index] : NULL;
}

uint64_t weir_elapsed_ns(const weir_instance *root)
{
    uint64_t began_ns = atomic_load(&root->pipeline->began_ns);
    uint64_t ended_ns = atomic_load(&root->pipeline->ended_ns);

    return began_ns == 0 ? 0 : (ended_ns != 0 ? ended_ns : weir__now_ns()) - began_ns;
}

static const char *remedy(const weir_instance *stage, bool pool_is_full)
{
    weir_figures figures = weir_figures_of(stage);
    uint64_t call_ns = figures.busy_ns / (figures.batches > 0 ? figures.batches : 1);

    if (stage->pipeline->is_inline)
        return "Everything runs on one thread: use a pool.";
    if (stage->kind == WEIR_STAGE_READ)
        return "Reading is serial: move work from read into decode, or read from a faster place.";
    if (call_ns < (stage->single ? SHORT_HAND_OVER_NS : SHORT_CALL_NS))
        return "Its calls are very short: raise its batch size.";
    if (stage->kind == WEIR_STAGE_WRITE || stage->kind == WEIR_STAGE_HAND_OVER)
        return "Writing is serial: move work into encode, try larger batches, or speed up the "
               "destination.";
    if (stage->segment.blocking)
        return "Its calls wait: give it more workers.";
    if (pool_is_full || stage->workers == stage->pipeline->threads)
        return "It has all the threads that it can get: do less in it, or use more cores.";
    return "If its calls are independent, give it more workers; if not, split it in two.";
}

void weir_find_bottleneck(const weir_instance *root, weir_bottleneck *bottleneck)
{
    const weir__pipeline *pipeline = root->pipeline;
    double elapsed_ns = (double)weir_elapsed_ns(root) + 1;
    double pool_load = 0;
    weir_instance *stage = NULL;
    weir_error advice;

    /* A stage's load is the share of its own workers' time that it uses. */
    *bottleneck = (weir_bottleneck){0};
    for (size_t i = 0; (stage = weir_stage(root, i)) != NULL; i++) {
        double busy = (double)weir_figures_of(stage).busy_ns / elapsed_ns;
        if (stage->kind != WEIR_STAGE_READ && stage->group == pipeline->pool)
            pool_load += busy / pipeline->threads;
        if (busy / stage->workers > bottleneck->load) {
            bottleneck->stage = stage;
            bottleneck->load = busy / stage->workers;
        }
    }

    stage = bottleneck->stage;
    if (bottleneck->load > 1)
        bottleneck->load = 1;
    if (stage == NULL)
        weir_error_set(&advice, WEIR_OK, "Nothing has run.");
    else if (bottleneck->load < IDLE_LOAD && pool_load < IDLE_LOAD)
        weir_error_set(&advice, WEIR_OK,
                       "No stage is busy for long (%s the most, %.0f%% of the time): the pipeline "
                       "waits for its input, or for opening and closing.",
                       stage->path, 100 * bottleneck->load);
    else
        weir_error_set(&advice, WEIR_OK, "%s is the bottleneck, busy %.0f%% of the time. %s",
                       stage->path, 100 * bottleneck->load, remedy(stage, pool_load > FULL_LOAD));
    (void)snprintf(bottleneck->advice, sizeof bottleneck->advice, "%s", advice.message);
}
