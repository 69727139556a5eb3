#include "capacity.h"

#include "wake.h"

enum {
    PERIOD_NS = 3000000,
    SPARE_CHUNKS = 8,
    HAND_OVERS_PER_QUEUE = 4,
    BOOST_DECAY = 8 /* A boost loses this part of itself in each period. */
};

static size_t times(size_t batch_size, size_t batches)
{
    return batch_size > SIZE_MAX / 4 / batches ? SIZE_MAX / 4 : batch_size * batches;
}

void weir__capacity_set_bounds(weir_instance *instance, size_t batch_size)
{
    weir__capacity *capacity = &instance->capacity;
    size_t workers = weir__most(1, instance->workers);
    size_t fitting = weir__most(1, CHUNK_BYTES / instance->items.size);
    size_t chunk_items = fitting < batch_size ? fitting : fitting - fitting % batch_size;
    size_t spare = weir__most(SPARE_CHUNKS, 2 * workers) * fitting;

    /* A source's or a target's items may be heavy, so they are counted in batches alone. */
    if (weir__is_hidden(instance)) {
        chunk_items = weir__least(chunk_items, batch_size);
        spare = weir__least(spare, times(batch_size, workers));
    }

    size_t least = times(batch_size, 2 * workers), most = times(batch_size, workers + 1) + spare;
    if (capacity->fixed != 0)
        least = most = capacity->fixed;
    else if (capacity->batches != 0)
        least = most = times(batch_size, capacity->batches);
    else if (instance->segment.queue_limit != 0)
        least = most = weir__most(instance->segment.queue_limit, times(batch_size, workers));
    else if (instance->pipeline->is_inline)
        most = least; /* Nobody needs waking, and the order of the calls must not follow a clock. */
    atomic_store(&instance->chunk_items, chunk_items);
    atomic_store(&capacity->least, least);
    atomic_store(&capacity->most, most);
}

/* How many items can leave the process in a period without filling the next queue. */
static double onward_cap(const weir_instance *process, uint64_t gone, uint64_t arrived)
{
    const weir__capacity *onward = &process->onward->capacity;
    size_t rate = weir__most(atomic_load(&onward->rate), atomic_load(&onward->least));

    return arrived == 0 ? (double)gone : (double)rate * (double)gone / (double)arrived;
}

void weir__capacity_measure(weir_instance *process, uint64_t now_ns)
{
    weir__capacity *capacity = &process->capacity;
    uint64_t all_gone = atomic_load(&process->queue.done);
    uint64_t gone = all_gone - capacity->gone;
    uint64_t elapsed_ns = now_ns > capacity->began_ns ? now_ns - capacity->began_ns : 0;
    size_t before = atomic_load(&capacity->rate);
    bool period_is_over = elapsed_ns >= PERIOD_NS;

    if (!period_is_over && gone <= before)
        return;
    uint64_t all_arrived = atomic_load(&process->onward->queue.in);
    double cap = onward_cap(process, gone, all_arrived - capacity->arrived_onward);
    double own = period_is_over ? (double)gone * PERIOD_NS / (double)elapsed_ns : (double)gone;
    size_t rate = (size_t)(own < cap ? own : cap);

    if (period_is_over || rate > before)
        atomic_store(&capacity->rate, rate);
    if (period_is_over) {
        size_t boost = atomic_load(&capacity->boost);
        atomic_store(&capacity->boost, boost - (boost + BOOST_DECAY - 1) / BOOST_DECAY);
        capacity->began_ns = now_ns;
        capacity->gone = all_gone;
        capacity->arrived_onward = all_arrived;
    }
}

/* For how long the busiest process from this one on has kept each of its workers busy. */
static double longest_busy_ns(const weir_instance *process)
{
    double longest_ns = 0;

    for (; process != process->pipeline->output; process = process->onward) {
        double busy_ns = 0;
        for (unsigned i = 0; i < process->workers; i++)
            busy_ns +=
                (double)atomic_load_explicit(&process->slots[i].busy_ns, memory_order_relaxed);
        if (busy_ns / process->workers > longest_ns)
            longest_ns = busy_ns / process->workers;
    }
    return longest_ns;
}

void weir__capacity_boost(weir_instance *process)
{
    size_t doubled = times(weir__limit(process), 2);
    double taken = (double)atomic_load(&process->queue.taken);

    if ((double)doubled * longest_busy_ns(process) <= PERIOD_NS * taken)
        atomic_store(&process->capacity.boost, doubled);
}

/* A sender is woken only once it has room for many sends, which takes at most half a period. */
void weir__offer_room(weir_instance *process)
{
    weir__queue *queue = &process->queue;

    if (!weir__event_is_awaited(&queue->changed) && !atomic_load(&queue->wants_room))
        return;
    size_t limit = weir__limit(process), waiting = weir__waiting(process);
    size_t worthwhile = weir__least(limit, atomic_load(&process->capacity.rate)) / 2;

    /* With less than a batch left, there may be no later claim to do it. */
    if (waiting >= limit ||
        (limit - waiting < worthwhile && waiting >= atomic_load(&process->batch_size)))
        return;
    weir__event_wake(&queue->changed);
    if (atomic_exchange(&queue->wants_room, false))
        weir__signal_fd(process->pipeline);
}

size_t weir__hand_over_size(const weir_instance *to)
{
    size_t most = atomic_load(&to->chunk_items), share = weir__limit(to) / HAND_OVERS_PER_QUEUE;

    if (share >= most)
        return most;
    size_t batch_size = atomic_load(&to->batch_size);
    return weir__least(most, weir__most(batch_size, share - share % batch_size));
}
