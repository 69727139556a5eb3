/* Reading a pipeline's output, and waiting for it. */
#include "failure.h"
#include "frame.h"
#include "inline.h"
#include "life.h"
#include "pool.h"
#include "queue.h"
#include "schedule.h"
#include "wake.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

size_t weir_ready(const weir_instance *root)
{
    return weir__is_forked(root->pipeline) ? 0 : weir__queued(root->pipeline->output);
}

size_t weir_dequeue(weir_instance *root, void *items, size_t capacity)
{
    weir__pipeline *pipeline = root->pipeline;

    if (weir_ready(root) == 0)
        weir__advance(pipeline);
    if (atomic_load(&pipeline->output_announced))
        atomic_store(&pipeline->output_announced, false); /* See weir__announce_output(). */
    if (weir_ready(root) == 0)
        return 0;

    size_t count = weir__queue_copy_out(pipeline->output, items, capacity);
    if (pipeline->options.output_limit != 0 && atomic_load(&pipeline->phase) != PHASE_FINISHED) {
        weir__notify(pipeline, NULL);
        if (atomic_exchange(&pipeline->output->queue.wants_room, false))
            weir__signal_fd(pipeline);
    }
    return count;
}

bool weir_is_exhausted(weir_instance *root)
{
    return weir_prepare(root, 1) == 0;
}

static bool has_ended(const weir__pipeline *pipeline)
{
    return weir__stopped(pipeline) || atomic_load(&pipeline->ended_ns) != 0;
}

bool weir_is_finished(const weir_instance *root)
{
    if (!weir__is_forked(root->pipeline))
        weir__advance(root->pipeline);
    if (!has_ended(root->pipeline))
        return false;
    weir__received(&root->pipeline->progress);
    return true;
}

static bool has_news(const void *arg)
{
    const weir__pipeline *pipeline = arg;

    return weir__queued(pipeline->output) > 0 || has_ended(pipeline);
}

static bool has_news_or_closes(const void *pipeline)
{
    return has_news(pipeline) || weir__closing_is_due(pipeline);
}

static void await_inline(weir__pipeline *pipeline, uint64_t deadline_ns)
{
    weir__step_kind kind = atomic_load(&pipeline->closing.by_pool) ? STEP_FULLEST : STEP_LINGERED;

    weir__advance(pipeline);
    while (!has_news(pipeline) && weir__step(pipeline, kind, 0))
        if (deadline_ns != NEVER && weir__now_ns() >= deadline_ns)
            return;
    weir__step_or_sleep(pipeline, kind, 0, has_news_or_closes, pipeline, deadline_ns);
}

static void await_threads(weir__pipeline *pipeline, uint64_t deadline_ns)
{
    weir__event *arrival = &pipeline->output->queue.changed;
    unsigned key = weir__event_announce(arrival);

    if (!has_news(pipeline))
        weir__sleep(arrival, key, deadline_ns);
}

size_t weir_dequeue_wait(weir_instance *root, void *items, size_t capacity, int timeout_ms)
{
    weir__pipeline *pipeline = root->pipeline;
    size_t count = weir_dequeue(root, items, capacity);

    if (count > 0 || capacity == 0 || weir__frame_in(pipeline) != NULL)
        return count;

    /* It starts nothing, as another thread may be about to call weir_run(). */
    uint64_t deadline_ns =
        timeout_ms < 0 ? NEVER : weir__now_ns() + (uint64_t)timeout_ms * NS_PER_MS;
    for (bool is_last = false; count == 0 && !is_last;) {
        (pipeline->is_inline ? await_inline : await_threads)(pipeline, deadline_ns);
        is_last = has_ended(pipeline) || weir__now_ns() >= deadline_ns;
        count = weir_dequeue(root, items, capacity);
    }
    return count;
}

int weir_fd(weir_instance *root)
{
    weir__pipeline *pipeline = root->pipeline;
    int fd = atomic_load(&pipeline->fd), none = -1;

    if (weir__is_forked(pipeline)) {
        errno = EINVAL;
        return -1;
    }
    if (fd >= 0 || (fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0) {
        weir__received(&pipeline->fd);
        return fd;
    }
    weir__given(&pipeline->fd);
    if (!atomic_compare_exchange_strong(&pipeline->fd, &none, fd)) {
        (void)close(fd); /* Another thread was quicker. */
        return weir_fd(root);
    }
    if (has_news(pipeline) || atomic_load(&pipeline->has_refused))
        weir__signal_fd(pipeline);
    return fd;
}
