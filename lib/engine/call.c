#include "call.h"

#include "entry.h"
#include "failure.h"
#include "hand_over.h"
#include "outbox.h"
#include "queue.h"
#include "route.h"
#include "schedule.h"
#include "visit.h"

#include <string.h>

void weir__state_open(weir__frame *frame)
{
    weir_instance *process = frame->self;
    weir_worker_open *open = process->segment.worker_open;
    void *value = NULL;

    if (atomic_load_explicit(&frame->state->opened, memory_order_relaxed) ||
        weir__stopped(process->pipeline))
        return;
    weir_status result = open != NULL ? open(process, &value, process->segment.arg) : WEIR_OK;
    weir__check(process, "worker_open", result);
    if (result == WEIR_OK) {
        frame->state->value = value;
        atomic_store(&frame->state->opened, true);
    }
}

void weir__call_visit(weir__frame *frame, weir__visit visit)
{
    weir_instance *process = frame->self;
    bool is_tick = visit == VISIT_TICK;
    weir_hook *hook = is_tick ? process->segment.on_tick : process->segment.worker_finish;

    if (!weir__stopped(process->pipeline))
        weir__check(process, is_tick ? "on_tick" : "worker_finish",
                    hook(process, process->segment.arg));
    weir__visit_end(process, frame->state);
}

/* What the handler sent before it failed is there for whoever the failure wakes. */
static void fail_run(weir__frame *frame, weir_status result)
{
    if (weir__has_turn(frame))
        weir__hand_over_last(frame, weir__outbox_take(frame));
    weir__check(frame->self, "the handler", result);
}

static void send_forwarded(weir__frame *frame, weir_status result)
{
    size_t forwarded = frame->call.forwarded;

    if (result != WEIR_OK)
        frame->wait_style = WAIT_NEVER; /* The failure must not wait for a slow stage. */
    frame->call.forwarded = 0;
    frame->items_out += forwarded;
    if (forwarded > 0)
        weir__route(frame, frame->self->drain, frame->batch.items, forwarded);
}

void weir__call_settle(weir__frame *frame, weir_status result)
{
    send_forwarded(frame, result);
    if (result != WEIR_OK)
        fail_run(frame, result);
}

/* Takes the leading entries that all enter the process, or all skip it. Returns how many. */
static size_t call_stretch(weir__frame *frame, char *entries, size_t count, weir_status *result)
{
    weir_instance *skipped = weir__entry_skips(frame->self, entries);

    count = weir__entries_unwrap(frame->self, entries, count);
    if (skipped != NULL) {
        weir__route_past(frame, skipped, entries, count);
    } else {
        *result = weir__call(frame, entries, count);
        send_forwarded(frame, *result);
    }
    return count;
}

void weir__call_batch(weir__frame *frame, char *entries, size_t count)
{
    weir_instance *process = frame->self;

    weir__watch_changes(frame);
    while (count > 0 && !weir__stopped(process->pipeline)) {
        weir_status result = WEIR_OK;
        size_t given = count;

        if (weir__holds_entries(process))
            given = call_stretch(frame, entries, count, &result);
        else
            result = weir__call(frame, entries, count);
        weir__call_settle(frame, result);
        entries += given * process->items.size;
        count -= given;
    }
    weir__drop(&process->items, entries, count);
}

/*
 * Calls the handler on one batch after another, up to that at `last`, while each call forwards
 * `usual` items and nothing else happens. At batch size 1 this loop is all that the engine costs,
 * so it keeps no count that can be worked out from the batch's address.
 */
__attribute__((noinline, aligned(CACHE_LINE))) static weir_status
call_while_usual(weir__frame *frame, const char *last, size_t usual)
{
    const size_t bytes = frame->batch.count * frame->batch.item_size;
    weir_instance *process = frame->self;

    for (char *items = frame->batch.items;; frame->batch.items = items += bytes) {
        frame->call.forwarded = 0;
        weir_status status =
            process->segment.handler(process, items, frame->batch.count, process->segment.arg);
        unsigned changes =
            atomic_load(&process->pipeline->routes_version) ^ frame->call.changes_seen;

        if (((unsigned)status | changes | (frame->call.forwarded ^ usual)) != 0 || items == last)
            return status;
    }
}

/* Calls the handler up to `batches` times, until a call is interrupted. Returns how many times. */
static size_t call_batches(weir__frame *frame, size_t batches, weir_status *result)
{
    const size_t count = frame->batch.count, size = frame->batch.item_size;
    char *start = weir__chunk_item(frame->claimed, 0, size), *first = frame->batch.items;
    const char *last = first + (batches - 1) * count * size;

    frame->batch.numbered_from = first;
    for (;; frame->batch.items += count * size) {
        bool all_are_kept = frame->kept > 0 && start + frame->kept * size == frame->batch.items;

        if (all_are_kept)
            frame->kept = ALL_KEPT;
        *result = call_while_usual(frame, last, all_are_kept ? count : 0);
        if (batches == 1 && frame->call.forwarded == 0 && !all_are_kept)
            return 1; /* A target's stage may have put its parcel in the frame's batch. */

        char *items = frame->batch.items;
        frame->kept = weir__kept(frame);
        if (frame->call.forwarded > 0 && start + frame->kept * size != items)
            memmove(start + frame->kept * size, items, frame->call.forwarded * size);
        frame->kept += frame->call.forwarded;
        frame->call.forwarded = 0;
        if (frame->kept > 0)
            weir__shortcut_end(frame); /* What is emitted next must not overtake them. */
        if (*result != WEIR_OK || items == last || weir__has_changed(frame))
            return (size_t)(items - first) / (count * size) + 1;
    }
}

/* Calls the handler on some of the `left` items, a batch at a time. Returns how many. */
static size_t call_some(weir__frame *frame, char *items, size_t count, size_t left,
                        weir_status *result)
{
    /* A target's stage puts its parcel in the frame's batch, so each of its calls needs the batch
     * set anew, and is counted by what it left there. */
    bool alone = frame->eager || weir__is_target(frame->self);

    if (frame->eager)
        weir__route_kept(frame);
    weir__call_prepare(frame, items, count);
    size_t called = call_batches(frame, alone ? 1 : left / count, result);
    frame->items_in += called * frame->batch.count;
    frame->batches += frame->batch.count > 0 ? called : 0;
    return called * count;
}

/* A parallel process goes on, as items that it gave back would lose their place. */
static bool ends_early(const weir__frame *frame, size_t given, bool batch_size_changed)
{
    const weir_instance *process = frame->self;
    bool has_deferred_enough =
        given > 0 && atomic_load(&process->held.open) >= process->segment.deferred_limit;

    return process->workers == 1 &&
           (batch_size_changed || frame->recycled != NULL || has_deferred_enough);
}

static size_t call_handler(weir__frame *frame, size_t batch_size, weir_status *result)
{
    weir_instance *process = frame->self;
    const size_t total = frame->claimed->count;
    const uint64_t first_number = frame->batch.first_number;
    size_t given = 0;

    while (given < total && *result == WEIR_OK) {
        weir__watch_changes(frame);
        size_t now_wanted = atomic_load(&process->batch_size);

        if (weir__stopped(process->pipeline) || ends_early(frame, given, now_wanted != batch_size))
            break;
        char *items = weir__chunk_item(frame->claimed, given, process->items.size);
        size_t left = total - given;
        frame->batch =
            (weir__batch){.item_size = process->takes->size, .first_number = first_number + given};
        if (weir__holds_entries(process))
            given += call_stretch(frame, items, weir__least(now_wanted - given % now_wanted, left),
                                  result);
        else
            given += call_some(frame, items, weir__least(now_wanted, left), left, result);
    }
    return given;
}

static void give_back(weir__frame *frame, weir__chunk *chunk)
{
    weir__queue_push_front(frame->self, chunk);
    weir__note_send(frame->first_later, frame->self);
}

/* Disposes of the claimed chunk: the forwarded items move on, and those never given go back. */
static void settle_claim(weir__frame *frame, size_t given, bool failed)
{
    weir_instance *process = frame->self;
    weir__chunk *chunk = frame->claimed;
    size_t left = chunk->count - given;

    if (left == 0 || failed || weir__stopped(process->pipeline)) {
        weir__drop(&process->items, weir__chunk_item(chunk, given, process->items.size), left);
        weir__route_claimed(frame);
    } else {
        weir__route_kept(frame);
        chunk->begin += given;
        chunk->count = left;
        process->queue.numbered -= left; /* No claim can touch it: this run has the only slot. */
        give_back(frame, chunk);
    }

    for (weir__chunk *next = weir__chunks_reverse(frame->recycled); next != NULL;) {
        weir__chunk *recycled = next;
        next = recycled->next;
        give_back(frame, recycled);
    }
}

size_t weir__call_claimed(weir__frame *frame, size_t batch_size)
{
    weir_status result = WEIR_OK;

    weir__state_open(frame);
    frame->in_handler = true;
    size_t given = call_handler(frame, batch_size, &result);
    weir__call_end(frame);
    if (result != WEIR_OK)
        frame->wait_style = WAIT_NEVER; /* The failure must not wait for a slow stage. */
    settle_claim(frame, given, result != WEIR_OK);
    if (result != WEIR_OK)
        fail_run(frame, result);
    return given;
}
