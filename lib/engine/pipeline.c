/* Making and freeing a pipeline. */
#include "pipeline.h"

#include "failure.h"
#include "life.h"
#include "logging.h"
#include "pool.h"
#include "queue.h"
#include "tree.h"
#include "types.h"
#include "work.h"

#include <stdlib.h>
#include <unistd.h>

static void choose_pool(weir__pipeline *pipeline)
{
    weir_options *options = &pipeline->options;

    pipeline->is_inline = options->threads == WEIR_INLINE;
    pipeline->pool = &pipeline->own_pool;
    if (pipeline->is_inline) {
        options->executor = NULL;
        pipeline->threads = 1;
    } else if (options->executor != NULL) {
        pipeline->pool = &options->executor->group;
        pipeline->threads = options->executor->size;
        pipeline->generation = options->executor->generation;
    } else {
        /* Threads beyond the cores often find that another took their work. To yield then costs far
         * less than to sleep and be woken again. */
        unsigned cores = weir_cpu_count();
        pipeline->threads = options->threads > 0 ? (unsigned)options->threads : cores;
        pipeline->surplus = pipeline->threads > cores ? pipeline->threads - cores : 0;
    }
}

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
    pipeline->input_type =
        (weir__item_type){.size = options->item_size != 0 ? options->item_size : sizeof(void *),
                          .drop = options->drop,
                          .arg = options->args};
    choose_pool(pipeline);
    if (weir__is_forked(pipeline))
        return weir_error_set(error, WEIR_INVALID, "the executor's threads did not survive fork()");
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
    weir__types_free(pipeline);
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

void weir__pipeline_release(weir__pipeline *pipeline)
{
    weir__given(&pipeline->references);
    if (atomic_fetch_sub(&pipeline->references, 1) == 1) {
        weir__received(&pipeline->references);
        free_pipeline(pipeline);
    }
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
    pipeline->work = weir__work;
    pipeline->fd = -1;
    pipeline->references = 1;
    if (options != NULL)
        weir__copy_sized(&pipeline->options, sizeof pipeline->options, options, options_size);
    if (configure(pipeline, error) != WEIR_OK ||
        weir__tree_build(pipeline, shape, segment_size, error) != WEIR_OK) {
        free_pipeline(pipeline);
        return NULL;
    }
    if (pipeline->options.executor != NULL)
        atomic_fetch_add(&pipeline->options.executor->references, 1);
    return pipeline->root;
}

void weir_destroy(weir_instance *root)
{
    /* In a forked child, any part of it may have been half changed. */
    if (root == NULL || weir__is_forked(root->pipeline))
        return;
    weir__pipeline *pipeline = root->pipeline;

    weir_cancel(root);
    weir__halt(pipeline);
    weir__queue_discard(pipeline->output);
    weir__close_segments(pipeline);
    weir__wind_up(pipeline);

    int fd = atomic_exchange(&pipeline->fd, -1);
    if (fd >= 0)
        (void)close(fd); /* An eventfd has nothing to lose. */
    weir_executor_destroy(pipeline->options.executor);
    weir__pipeline_release(pipeline);
}
