/* Making and freeing a pipeline, and reading its output. */
#include "life.h"
#include "logging.h"
#include "queue.h"
#include "tree.h"

#include <stdlib.h>

static weir_status configure(weir__pipeline *pipeline, weir_error *error)
{
    weir_options *options = &pipeline->options;

    if (options->threads < WEIR_INLINE || options->threads > WEIR_MAX_THREADS)
        return weir_error_set(error, WEIR_INVALID,
                              "threads is %d, but must be WEIR_INLINE or from 0 to %d",
                              options->threads, WEIR_MAX_THREADS);
    if (options->item_size > WEIR_MAX_ITEM_SIZE)
        return weir_error_set(error, WEIR_INVALID, "item_size is %zu, but must be at most %d",
                              options->item_size, WEIR_MAX_ITEM_SIZE);
    if (options->item_size == 0)
        options->item_size = sizeof(void *);
    pipeline->is_inline = options->threads == WEIR_INLINE;
    pipeline->threads = pipeline->is_inline     ? 1
                        : options->threads == 0 ? weir_cpu_count()
                                                : (unsigned)options->threads;
    /* Threads beyond the cores often find that another took their work. To yield then costs far
     * less than to sleep and be woken again. */
    if (options->threads > 0)
        pipeline->surplus =
            pipeline->threads - (unsigned)weir__least(pipeline->threads, weir_cpu_count());
    pipeline->forced_log_level = weir__log_level_from_environment();

    pipeline->stats = options->stats != NULL ? options->stats : weir_stats_create(0);
    if (options->trace_capacity > 0)
        pipeline->trace = calloc(options->trace_capacity, sizeof *pipeline->trace);
    if (pipeline->stats == NULL || (options->trace_capacity > 0 && pipeline->trace == NULL))
        return weir_error_no_memory(error);
    return WEIR_OK;
}

static void free_pipeline(weir__pipeline *pipeline)
{
    weir__tree_free(pipeline);
    weir__cache_free(&pipeline->inline_worker.cache);
    weir__depot_free(&pipeline->depot);
    if (pipeline->options.stats == NULL)
        weir_stats_destroy(pipeline->stats);
    pthread_mutex_destroy(&pipeline->starting);
    pthread_mutex_destroy(&pipeline->settings);
    pthread_mutex_destroy(&pipeline->logging);
    pthread_mutex_destroy(&pipeline->stepping);
    free(pipeline->flow);
    free(pipeline->blocking);
    free(pipeline->occupied);
    free(pipeline->trace);
    free(pipeline);
}

weir_instance *weir_init_sized(size_t segment_size, size_t options_size, const weir_segment *shape,
                               const weir_options *options, weir_error *error)
{
    if (shape == NULL) {
        weir_error_set(error, WEIR_INVALID, "there is no shape");
        return NULL;
    }
    weir__pipeline *pipeline = weir__allocate_lines(1, sizeof *pipeline);
    if (pipeline == NULL) {
        weir_error_no_memory(error);
        return NULL;
    }

    pipeline->starting = pipeline->settings = pipeline->logging = pipeline->stepping =
        (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (options != NULL)
        weir__copy_sized(&pipeline->options, sizeof pipeline->options, options, options_size);
    if (configure(pipeline, error) == WEIR_OK &&
        weir__tree_build(pipeline, shape, segment_size, error) == WEIR_OK)
        return pipeline->root;
    free_pipeline(pipeline);
    return NULL;
}

void weir_destroy(weir_instance *root)
{
    if (root == NULL)
        return;
    weir__pipeline *pipeline = root->pipeline;
    const weir__stages *stages = atomic_load(&pipeline->stages);

    weir_cancel(root);
    weir__halt(pipeline);
    weir__queue_discard(pipeline->output);
    weir__close_segments(pipeline);
    weir__wind_up(pipeline);

    /* An enqueue that raced with weir_finish() may have left items behind the halt. */
    for (size_t i = 0; i < stages->count; i++)
        weir__queue_discard(stages->at[i]);
    free_pipeline(pipeline);
}

size_t weir_ready(const weir_instance *root)
{
    return weir__queued(root->pipeline->output);
}

size_t weir_dequeue(weir_instance *root, void *items, size_t capacity)
{
    return weir_ready(root) > 0 ? weir__queue_copy_out(root->pipeline->output, items, capacity) : 0;
}

bool weir_is_exhausted(weir_instance *root)
{
    return weir_prepare(root, 1) == 0;
}
