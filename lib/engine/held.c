#include "held.h"

#include "queue.h"
#include "schedule.h"

static weir_deferred *deferred_in(weir__chunk *chunk)
{
    return chunk->to == NULL ? (weir_deferred *)chunk->bytes : NULL;
}

static void absorb(weir__held *held)
{
    for (weir__chunk *chunk = weir__chunks_pop_all(&held->inbox); chunk != NULL;
         chunk = chunk->next) {
        *(held->head != NULL ? &held->tail->next : &held->head) = chunk;
        held->tail = chunk;
    }
}

static void push_all(const weir_instance *from, weir__chunk *chunks, weir__cache *cache)
{
    while (chunks != NULL) {
        weir__chunk *chunk = chunks;
        weir_instance *to = chunk->to;

        chunks = chunk->next;
        weir__queue_push(to, cache, chunk);
        weir__note_send(from->first_later, to);
    }
}

/* Returns false if the list is empty, or its head is still open. */
static bool release_head(weir_instance *process, weir__cache *cache)
{
    weir__chunk *head = process->held.head;
    weir_deferred *deferred = head != NULL ? deferred_in(head) : NULL;

    if (head == NULL || (deferred != NULL && atomic_load(&deferred->state) == DEFERRED_OPEN))
        return false;
    process->held.head = head->next;
    head->next = NULL;
    if (deferred == NULL) {
        push_all(process, head, cache);
        return true;
    }
    weir__received(deferred);
    push_all(process, deferred->results, cache);
    weir__chunk_put(&process->pipeline->depot, cache, head);
    return true;
}

static void release(weir_instance *process, weir__cache *cache)
{
    weir__held *held = &process->held;
    size_t seen = 0, released = 0;

    if (atomic_fetch_add(&held->requests, 1) != 0)
        return;
    weir__received(&held->requests);
    do {
        seen = atomic_load(&held->requests);
        absorb(held);
        while (release_head(process, cache))
            released++;
        weir__given(&held->requests);
    } while (atomic_fetch_sub(&held->requests, seen) != seen);
    weir__count_done(process, (weir__amount){.tasks = released}, NULL);
}

void weir__held_add(weir_instance *process, weir__chunk *chunks, weir__cache *cache)
{
    while (chunks != NULL) {
        weir__chunk *chunk = chunks;

        chunks = chunk->next;
        atomic_fetch_add(&process->queue.tasks_in, 1);
        weir__stack_push(&process->held.inbox, &chunk->link);
    }
    release(process, cache);
}

void weir__held_complete(weir_deferred *deferred, weir__chunk *results)
{
    weir_instance *process = deferred->process;
    weir__depot *depot = &process->pipeline->depot;
    bool is_live = results != NULL || !weir__stopped(process->pipeline);

    atomic_fetch_sub(&process->held.open, 1);
    if (process->segment.unordered) {
        weir__chunk_put(depot, NULL, deferred->chunk);
        push_all(process, results, NULL);
        if (is_live)
            weir__count_done(process, (weir__amount){.tasks = 1}, NULL);
        return;
    }

    deferred->results = results;
    weir__given(deferred);
    if (atomic_exchange(&deferred->state, DEFERRED_COMPLETE) == DEFERRED_ABANDONED)
        weir__chunk_put(depot, NULL, deferred->chunk);
    else if (is_live)
        release(process, NULL);
}

static void discard_all(weir__depot *depot, weir__chunk *chunks)
{
    while (chunks != NULL) {
        weir__chunk *chunk = chunks;
        weir_deferred *deferred = deferred_in(chunk);

        chunks = chunk->next;
        if (deferred == NULL) {
            const weir__item_type *type = &chunk->to->items;
            weir__drop(type, weir__chunk_item(chunk, 0, type->size), chunk->count);
        } else if (atomic_exchange(&deferred->state, DEFERRED_ABANDONED) == DEFERRED_OPEN) {
            continue;
        } else {
            weir__received(deferred);
            discard_all(depot, deferred->results);
        }
        weir__chunk_put(depot, NULL, chunk);
    }
}

void weir__held_discard(weir_instance *process)
{
    absorb(&process->held);
    weir__chunk *chunks = process->held.head;

    process->held.head = NULL;
    discard_all(&process->pipeline->depot, chunks);
}
