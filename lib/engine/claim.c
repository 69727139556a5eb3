#include "claim.h"

#include "capacity.h"
#include "failure.h"
#include "schedule.h"
#include "visit.h"

#include <sched.h>

/* Long enough to hide a claim and a hand-over, short enough to share the work out evenly. */
enum { RUN_NS = 100000 };

/* A run at most doubles in length, because the items ahead may be heavier. */
void weir__pace(weir_instance *process, size_t items, uint64_t busy_ns)
{
    size_t before = atomic_load_explicit(&process->run_items, memory_order_relaxed);
    size_t fitting = (size_t)(items * (uint64_t)RUN_NS / (busy_ns + 1));

    if (process->single || (fitting >= before / 2 && fitting <= before))
        return;
    size_t wanted = weir__least(fitting, weir__most(before, 2 * items));
    wanted = weir__least(wanted, atomic_load(&process->chunk_items));
    if (wanted != before)
        atomic_store_explicit(&process->run_items, wanted, memory_order_relaxed);
}

/* How many items a run should take, if there are that many. */
static size_t run_size(const weir_instance *process)
{
    size_t items = atomic_load_explicit(&process->run_items, memory_order_relaxed);

    if (process->single)
        return 0;

    /* A round is shared by all the workers. */
    if (process->partitions != NULL)
        items = weir__least(items * process->workers, atomic_load(&process->chunk_items));
    if (process->onward->capacity.is_strict)
        items = weir__least(items, weir__room(process->onward) / process->workers);
    return weir__least(items, weir__deferral_room(process) / process->workers);
}

static bool has_lingered(weir_instance *process)
{
    if (process->linger_ns == 0)
        return false;
    weir__queue_renew_linger(process);
    return atomic_load(&process->queue.due_ns) <= weir__now_ns();
}

static size_t claimable(weir_instance *process, size_t batch_size)
{
    if (!weir__may_claim(process))
        return 0;

    /* The run that freed the slot may have given items back since the flag was won. */
    weir__queue_absorb_front(&process->queue);
    size_t held = process->queue.held;
    if (held >= batch_size)
        return batch_size * weir__most(1, weir__least(held, run_size(process)) / batch_size);
    if (held == 0)
        return 0;
    if (process->pipeline->is_inline)
        return process->pipeline->steps_for_part ? held : 0;

    /* The count comes last: upstream may have sent more just before it finished. */
    bool wanted = weir__is_asked_for(process) || has_lingered(process);
    return wanted && held == weir__queued(process) ? held : 0;
}

/* Its load of `in_use` pairs with weir__slot_release(), and protects the state and the figures. */
static void take_slot(weir__frame *frame, unsigned index)
{
    weir_instance *process = frame->self;

    while (atomic_load(&process->slots[index].in_use))
        index = (index + 1) % process->workers;
    frame->slot = &process->slots[index];
    frame->state = process->partitions == NULL ? &process->states[index] : NULL;
    weir__received(frame->slot);
    atomic_store_explicit(&frame->slot->in_use, true, memory_order_relaxed);
    atomic_fetch_add(&process->queue.running, 1);
}

/* A thread tries the same slot first each time, so that its state stays in that core's cache. */
static void take_any_slot(weir__frame *frame)
{
    take_slot(frame, frame->worker != NULL ? frame->worker->number % frame->self->workers : 0);
}

void weir__slot_release(weir__frame *frame)
{
    weir__given(frame->slot);
    atomic_store_explicit(&frame->slot->in_use, false, memory_order_release);
    atomic_fetch_sub(&frame->self->queue.running, 1);
}

void weir__slots_seize(weir_instance *process)
{
    for (bool seized = false; !seized;) {
        weir__queue_lock(&process->queue);
        seized = atomic_load(&process->queue.running) == 0;
        if (seized)
            atomic_store(&process->queue.running, process->workers);
        weir__queue_unlock(&process->queue);
        if (!seized)
            sched_yield();
    }
    for (unsigned i = 0; i < process->workers; i++)
        weir__received(&process->slots[i]);
}

void weir__slots_return(weir_instance *process)
{
    for (unsigned i = 0; i < process->workers; i++)
        weir__given(&process->slots[i]);
    atomic_store(&process->queue.running, 0);
}

/* Returns whether the work needs a ticket. `worker_finish` does even in an unordered process. */
static bool take_ticket(weir_instance *process, weir__visit visit, uint64_t *ticket)
{
    if (process->window.berths == NULL || (process->segment.unordered && visit != VISIT_FINISH))
        return false;
    *ticket = atomic_fetch_add(&process->window.next_ticket, 1);
    return true;
}

/* Returns NULL if there are none to take, or no memory. */
static weir__chunk *take_batches(weir__frame *frame, size_t batch_size)
{
    weir_instance *process = frame->self;
    weir__queue *queue = &process->queue;
    size_t count = claimable(process, batch_size);

    if (count == 0)
        return NULL;
    if (queue->held > atomic_load_explicit(&queue->peak, memory_order_relaxed))
        atomic_store_explicit(&queue->peak, queue->held, memory_order_relaxed);

    /* A keyed process's items go on waiting, and a sender must not see them as room meanwhile. */
    if (process->partitions != NULL)
        atomic_fetch_add(&queue->split, count);
    weir__chunk *chunk = weir__queue_take(process, weir__frame_cache(frame), count, batch_size);
    if (process->partitions != NULL)
        atomic_fetch_sub(&queue->split, count - (chunk != NULL ? chunk->count : 0));
    if (chunk == NULL) {
        weir__fail_memory(process);
        return NULL;
    }

    frame->batch.first_number = queue->numbered + 1;
    queue->numbered += chunk->count;
    if (process->linger_ns != 0)
        weir__queue_renew_linger(process);
    return chunk;
}

static bool visit_is_ready(const weir_instance *process, unsigned *index)
{
    return process->has_chores && (*index = weir__visit_find(process)) < process->state_count &&
           weir__may_begin(process);
}

static void claim_plain(weir__frame *frame, weir__claim *claim)
{
    weir_instance *process = frame->self;
    unsigned index = 0;

    if (visit_is_ready(process, &index)) {
        claim->kind = CLAIM_VISIT;
        claim->visit = weir__visit_begin(process, index);
        take_slot(frame, index);
    } else if ((frame->claimed = take_batches(frame, claim->batch_size)) != NULL) {
        claim->kind = CLAIM_BATCHES;
        take_any_slot(frame);
    } else {
        return;
    }
    frame->has_ticket = frame->awaits_turn = take_ticket(process, claim->visit, &frame->ticket);
}

static bool claim_pieces(weir__frame *frame, weir__claim *claim, const weir__worker *worker)
{
    claim->pieces = weir__pieces_claim(frame->self, worker);
    claim->kind = claim->pieces.bits != 0 ? CLAIM_PIECES : CLAIM_NOTHING;
    return claim->kind == CLAIM_PIECES;
}

/* Makes a round for each visit that is due. Returns whether there were any. */
static bool list_visits(const weir__frame *frame)
{
    weir_instance *process = frame->self;
    bool any = false;

    for (unsigned index = 0; visit_is_ready(process, &index); any = true) {
        weir__round *round = weir__round_create(frame, 0);
        if (round == NULL) {
            weir__fail_memory(process);
            break;
        }
        weir__round_set_visit(round, index, weir__visit_begin(process, index));
        round->has_ticket = take_ticket(process, round->visit, &round->ticket);
        weir__round_list(process, round);
    }
    return any;
}

static bool claim_round(weir__frame *frame, weir__claim *claim)
{
    weir_instance *process = frame->self;
    weir__chunk *chunk = take_batches(frame, claim->batch_size);

    if (chunk == NULL)
        return false;
    weir__round *round = weir__round_create(frame, chunk->count);
    if (round == NULL) {
        weir__fail_memory(process);
        weir__queue_push_front(process, chunk); /* The halt drops it. */
        return false;
    }

    atomic_store(&process->partitions->splitting, true);
    round->claimed = chunk;
    round->has_ticket = take_ticket(process, VISIT_NONE, &round->ticket);
    claim->kind = CLAIM_ROUND;
    claim->round = round;
    return true;
}

static void claim_keyed(weir__frame *frame, weir__claim *claim)
{
    if (atomic_load(&frame->self->queue.running) >= frame->self->workers)
        return;
    if (claim_pieces(frame, claim, frame->worker) ||
        (!list_visits(frame) && claim_round(frame, claim)) || claim_pieces(frame, claim, NULL))
        take_any_slot(frame);
}

void weir__claim_work(weir__frame *frame, weir__claim *claim)
{
    weir_instance *process = frame->self;
    void (*claim_any)(weir__frame *, weir__claim *) =
        process->partitions != NULL ? claim_keyed : claim_plain;
    weir__tick tick =
        process->has_chores ? weir__tick_rank(process, &(uint64_t){NEVER}) : TICK_NOT_DUE;

    *claim = (weir__claim){.batch_size = atomic_load(&process->batch_size)};
    if (tick != TICK_FIRST)
        claim_any(frame, claim);
    if (tick != TICK_NOT_DUE && claim->kind == CLAIM_NOTHING) {
        weir__visits_owe(process, VISIT_TICK);
        claim_any(frame, claim);
    }
}
