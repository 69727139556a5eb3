#include "wake.h"

#include "pool.h"

#include <errno.h>
#include <sys/eventfd.h>

void weir__wake_everyone(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);
    weir__seat *seat = atomic_load(&pipeline->seat);

    if (seat != NULL)
        atomic_store(&seat->due_ns, 0);
    weir__wait_group_wake_all(pipeline->pool);
    weir__event_wake(&pipeline->senders);
    weir__event_wake(&pipeline->progress);
    weir__event_wake(&pipeline->source);
    weir__event_wake(&pipeline->output->queue.changed);
    for (size_t i = 0; i < stages->count; i++) {
        weir__wait_group_wake_all(&stages->at[i]->own_group);
        weir__event_wake(&stages->at[i]->queue.changed);
    }
    weir__wake_producers(pipeline);
}

void weir__wake_producers(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);
    bool is_wanted = atomic_exchange(&pipeline->output->queue.wants_room, false);

    weir__event_wake(&pipeline->gate);
    for (size_t i = 0; i < stages->count; i++)
        is_wanted |= atomic_exchange(&stages->at[i]->queue.wants_room, false);
    if (is_wanted)
        weir__signal_fd(pipeline);
}

void weir__signal_fd(weir__pipeline *pipeline)
{
    int fd = atomic_load(&pipeline->fd), saved = errno;

    if (fd < 0)
        return;
    weir__received(&pipeline->fd);
    (void)eventfd_write(fd, 1); /* It fails only if the count is full, and so readable. */
    errno = saved;
}

/*
 * A dequeue clears `output_announced` before it counts the items. So it either takes these too, or
 * they are announced. One system call then serves all that arrives between two dequeues.
 */
void weir__announce_output(weir__pipeline *pipeline)
{
    weir__event_wake(&pipeline->output->queue.changed);
    if (pipeline->is_inline)
        weir__event_wake(&pipeline->senders); /* Inline, every wait sleeps there. */
    if (atomic_load(&pipeline->fd) >= 0 && !atomic_exchange(&pipeline->output_announced, true))
        weir__signal_fd(pipeline);
}
