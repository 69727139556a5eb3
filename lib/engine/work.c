#include "work.h"

#include "failure.h"
#include "frontier.h"
#include "order.h"
#include "outbox.h"
#include "queue.h"
#include "route.h"
#include "schedule.h"
#include "trace.h"

#include <string.h>

/* Long enough to hide a claim and a hand-over, short enough to share the work out evenly. */
enum { RUN_NS = 50000 };

static bool has_lingered(weir_instance *process)
{
    if (process->linger_ns == 0)
        return false;
    weir__queue_renew_linger(process);
    return atomic_load(&process->queue.due_ns) <= weir__now_ns();
}

/* Under the flag: how many items a run may take. */
static size_t claimable(weir_instance *process, size_t batch_size)
{
    if (!weir__has_free_slot(process))
        return 0;
    /* The run that freed the slot may have given items back since the flag was won. They go first.
     */
    weir__queue_absorb_front(&process->queue);

    size_t held = process->queue.held;
    if (held == 0)
        return 0;
    size_t full = held / batch_size;
    if (full > 0)
        return batch_size *
               weir__least(full, atomic_load_explicit(&process->run_batches, memory_order_relaxed));
    if (process->pipeline->is_inline)
        return held;

    /* The count comes last: upstream may have sent more just before it finished. */
    bool wanted = weir__is_asked_for(process) || has_lingered(process);
    return wanted && held == weir__queued(process) ? held : 0;
}

/* A thread tries the same slot first each time, so that its state stays in that core's cache. */
static weir__slot *take_slot(weir_instance *process, const weir__worker *worker)
{
    unsigned index = worker != NULL ? worker->number % process->workers : 0;

    /* Acquire pairs with the release in finish(), and protects the state and the figures. */
    while (atomic_load_explicit(&process->slots[index].in_use, memory_order_acquire))
        index = (index + 1) % process->workers;
    atomic_store_explicit(&process->slots[index].in_use, true, memory_order_relaxed);
    atomic_fetch_add(&process->queue.running, 1);
    return &process->slots[index];
}

/* Under the flag: fills in what a frame has claimed, if anything. */
static void claim(weir__frame *frame, size_t batch_size)
{
    weir_instance *process = frame->self;
    weir__queue *queue = &process->queue;
    size_t count = claimable(process, batch_size);

    if (count == 0)
        return;
    if (queue->held > atomic_load_explicit(&queue->peak, memory_order_relaxed))
        atomic_store_explicit(&queue->peak, queue->held, memory_order_relaxed);
    frame->claimed = weir__queue_take(process, weir__frame_cache(frame), count, batch_size);
    if (frame->claimed == NULL) {
        weir__fail_memory(process);
        return;
    }

    frame->slot = take_slot(process, frame->worker);
    frame->batch.first_number = queue->numbered + 1;
    queue->numbered += frame->claimed->count;
    if (process->window.berths != NULL) {
        frame->ticket = atomic_fetch_add(&process->window.next_ticket, 1);
        frame->awaits_turn = true;
    }
    if (process->linger_ns != 0)
        weir__queue_renew_linger(process);
}

static void open_worker_state(weir__frame *frame)
{
    weir_instance *process = frame->self;
    void *state = NULL;

    if (frame->slot->opened || process->segment.worker_open == NULL)
        return;
    weir_status result = process->segment.worker_open(process, &state, process->segment.arg);
    weir__check(process, "worker_open", result);
    if (result == WEIR_OK) {
        frame->slot->opened = true;
        frame->slot->state = state;
    }
}

void weir__close_worker_states(weir_instance *process)
{
    for (unsigned i = 0; i < process->workers; i++) {
        weir__slot *slot = &process->slots[i];
        if (slot->opened && process->segment.worker_close != NULL)
            process->segment.worker_close(slot->state, process->segment.arg);
        slot->opened = false;
        slot->state = NULL;
    }
}

/*
 * Calls the handler on up to `batches` batches like the frame's, one after another, until anything
 * unusual happens. Returns how many. At batch size 1 this loop is all that the engine costs, so it
 * is kept out of line, with the registers to itself.
 */
__attribute__((noinline)) static size_t call_batches(weir__frame *frame, size_t batches,
                                                     unsigned version, weir_status *result)
{
    weir_instance *process = frame->self;
    const atomic_uint *current_version = &process->pipeline->routes_version;
    const size_t count = frame->batch.count, size = frame->batch.item_size;
    char *start = weir__chunk_item(frame->claimed, 0, size), *items = frame->batch.items;

    for (size_t left = batches;; frame->batch.first_number += count) {
        weir_status status = process->segment.handler(process, items, count, process->segment.arg);

        if (frame->forwarded > 0) {
            char *end = start + frame->kept * size;
            if (end != items)
                memmove(end, items, frame->forwarded * size);
            frame->kept += frame->forwarded;
            frame->forwarded = 0;
        }
        if (--left == 0 || status != WEIR_OK || frame->recycled != NULL ||
            atomic_load_explicit(current_version, memory_order_relaxed) != version) {
            *result = status;
            return batches - left;
        }
        frame->batch.items = items += count * size;
    }
}

/* Returns how many of the claimed items the handler was given. */
static size_t call_handler(weir__frame *frame, size_t batch_size, weir_status *result)
{
    weir_instance *process = frame->self;
    const size_t size = process->items.size, total = frame->claimed->count;
    const uint64_t first_number = frame->batch.first_number;
    size_t given = 0;

    while (given < total && *result == WEIR_OK) {
        unsigned version = atomic_load(&process->pipeline->routes_version);
        size_t now_wanted = atomic_load(&process->batch_size);

        /* A parallel process goes on, as items that it gave back would lose their place. */
        if (weir__stopped(process->pipeline) ||
            (process->workers == 1 && (frame->recycled != NULL || now_wanted != batch_size)))
            break;
        if (frame->eager)
            weir__route_kept(frame);

        size_t count = weir__least(now_wanted, total - given);
        frame->batch = (weir__batch){weir__chunk_item(frame->claimed, given, size), count, size,
                                     first_number + given, NULL};
        frame->forwardable = weir__is_target(process) ? 0 : count;

        /* A target's stage puts its parcel in the frame's batch, so each of its calls needs the
         * batch set anew, and is counted by what it left there. */
        bool alone = frame->eager || weir__is_target(process);
        size_t called = call_batches(frame, alone ? 1 : (total - given) / count, version, result);
        given += called * count;
        frame->items_in += called * frame->batch.count;
        frame->batches += frame->batch.count > 0 ? called : 0;
    }
    return given;
}

/* Disposes of the claimed chunk: the forwarded items move on, and those never given go back. */
static void settle_claim(weir__frame *frame, size_t given, bool failed)
{
    weir_instance *process = frame->self;
    weir__chunk *chunk = frame->claimed;
    size_t left = chunk->count - given;

    if (failed || weir__stopped(process->pipeline)) {
        weir__drop(&process->items, weir__chunk_item(chunk, given, process->items.size), left);
        left = 0;
    }

    weir_instance *to = frame->kept > 0 && left == 0 ? weir__plain_route(process->drain) : NULL;
    if (to != NULL) {
        chunk->count = frame->kept;
        frame->items_out += frame->kept;
        weir__outbox_add_chunk(frame, to, chunk);
    } else if (left == 0) {
        weir__route_kept(frame);
        weir__chunk_put(&process->pipeline->depot, weir__frame_cache(frame), chunk);
    } else {
        weir__route_kept(frame);
        chunk->begin += given;
        chunk->count = left;
        process->queue.numbered -= left; /* No claim can touch it: this run has the only slot. */
        weir__queue_push_front(process, chunk);
    }

    for (weir__chunk *next = weir__chunks_reverse(frame->recycled); next != NULL;) {
        weir__chunk *recycled = next;
        next = recycled->next;
        weir__queue_push_front(process, recycled);
    }
}

/* Aims the next run at RUN_NS. It at most doubles, as the items ahead may be heavier. */
static void pace(weir_instance *process, size_t items, size_t batch_size, uint64_t busy_ns)
{
    size_t batches = items / batch_size;
    size_t before = atomic_load_explicit(&process->run_batches, memory_order_relaxed);
    size_t fitting = (size_t)(batches * (uint64_t)RUN_NS / (busy_ns + 1));
    size_t wanted = before;

    if (fitting < before / 2 || fitting > before)
        wanted = weir__least(fitting, weir__most(before, 2 * batches));
    wanted = weir__most(1, weir__least(wanted, atomic_load(&process->chunk_items) / batch_size));
    if (wanted != before)
        atomic_store_explicit(&process->run_batches, wanted, memory_order_relaxed);
}

static void finish(weir__frame *frame, size_t claimed, const weir__crew *looking)
{
    weir_instance *process = frame->self;
    size_t finished = weir__order_finish(frame, claimed);

    atomic_store_explicit(&frame->slot->in_use, false, memory_order_release);
    atomic_fetch_sub(&process->queue.running, 1);
    atomic_fetch_add(&process->queue.done, finished);
    if (atomic_load(&process->pipeline->demand) > 0)
        weir__frontier_advance(process->pipeline);
    weir__notify(process->pipeline, looking);
    weir__notify_finished(process);
}

static void run(weir__frame *frame, size_t batch_size, const weir__crew *looking)
{
    weir_instance *process = frame->self;
    size_t claimed = frame->claimed->count;
    weir_status result = WEIR_OK;

    weir__frame_enter(frame);
    uint64_t began_ns = frame->since_ns;
    open_worker_state(frame);
    size_t given = call_handler(frame, batch_size, &result);
    if (result != WEIR_OK)
        frame->wait_style = WAIT_NEVER; /* The failure must not wait for a slow stage. */
    settle_claim(frame, given, result != WEIR_OK);
    if (result != WEIR_OK) {
        /* What it sent before it failed is there for whoever the failure wakes. */
        if (weir__has_turn(frame))
            weir__outbox_hand_over(weir__outbox_take(frame), weir__frame_cache(frame));
        weir__check(process, "the handler", result);
    }

    uint64_t items = frame->items_in;
    weir__frame_count_busy(frame);
    weir__trace_add(frame, began_ns, weir__is_target(process) ? items : given);
    if (!process->single && given < claimed)
        atomic_store_explicit(&process->run_batches, 1, memory_order_relaxed);
    else if (!process->single && given >= batch_size)
        pace(process, given, batch_size, frame->busy_ns);
    weir__frame_leave(frame);
    finish(frame, claimed, looking);
}

static weir__wait_style wait_style_of(const weir_instance *process)
{
    if (process->pipeline->is_inline)
        return WAIT_NEVER;
    return process->segment.blocking ? WAIT_ASLEEP : WAIT_HELPING;
}

bool weir__work(weir_instance *process, weir__worker *worker, const weir__crew *looking)
{
    weir__frame frame = {.self = process,
                         .worker = worker,
                         .first_later = process->first_later,
                         .wait_style = wait_style_of(process),
                         .eager = process->eager};

    if (!weir__queue_try_lock(&process->queue))
        return false;
    size_t batch_size = atomic_load(&process->batch_size);
    claim(&frame, batch_size);
    weir__queue_unlock(&process->queue);
    if (frame.claimed == NULL)
        return false;

    /* Producers sleep until half the queue is free, so that one wake-up buys many sends. */
    if (weir__queued(process) <= atomic_load(&process->queue_limit) / 2)
        weir__event_wake(&process->queue.changed);
    weir__notify(process->pipeline, NULL);
    run(&frame, batch_size, looking);
    return true;
}
