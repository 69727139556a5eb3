/* A block's `live` count is its records on their way, plus one for whoever is filling it, plus one
 * for each gate that has yet to let it through. A gate's `upstream` count is the records that have
 * neither reached nor passed it, plus one for the filler. A count only rises while the caller holds
 * a unit of it, so it reaches zero once, and stays there.
 *
 * Every decrement is a release, so the thread that reads zero with acquire sees all that was done
 * to the records. Whoever brings a count to zero then nudges the process that waits for it; that
 * one looks at the counts again, so a nudge carries nothing and an extra one does no harm. `live`
 * always falls last, because at zero the block may be written and used again. */
#include "ledger.h"

#define RECORDS_MISSING "records went missing on their way; this is a fault in weir"

enum {
    FIRST_WANTED = 8 << 10,
    LEAST_WANTED = 1 << 10,
    MOST_WANTED = 128 << 10,
    AIMED_OVERHEAD = 1 << 20,
    WEIGHING_STEP = 2 * AIMED_OVERHEAD,
};

void weir__ledger_init(weir__ledger *ledger)
{
    *ledger = (weir__ledger){.wanted = FIRST_WANTED};
    pthread_mutex_init(&ledger->lock, NULL);
}

static void destroy_blocks(weir__block *block)
{
    for (weir__block *next; block != NULL; block = next) {
        next = block->next;
        weir__block_destroy(block);
    }
}

void weir__ledger_clear(weir__ledger *ledger)
{
    destroy_blocks(ledger->oldest);
    destroy_blocks(ledger->spare);
    ledger->oldest = ledger->newest = ledger->unnumbered = ledger->spare = NULL;
    ledger->in_flight = ledger->records_in_flight = 0;
    ledger->sequences = ledger->numbers = 0;
}

void weir__ledger_free(weir__ledger *ledger)
{
    weir__ledger_clear(ledger);
    pthread_mutex_destroy(&ledger->lock);
}

static bool needs_more_for_batches(const weir__ledger *ledger)
{
    return ledger->unnumbered == NULL && ledger->records_in_flight < ledger->batch_demand;
}

static size_t bytes_in_flight(const weir__ledger *ledger)
{
    size_t bytes = 0;

    /* The source is the one that asks, so no block's buffer is growing. */
    for (const weir__block *block = ledger->oldest; block != NULL; block = block->next)
        bytes += block->capacity + weir__block_taken(block);
    return bytes;
}

static bool has_room(void *arg)
{
    weir__ledger *ledger = arg;

    pthread_mutex_lock(&ledger->lock);
    bool room = ledger->in_flight < 2 ||
                ((ledger->in_flight < ledger->window || needs_more_for_batches(ledger)) &&
                 bytes_in_flight(ledger) < ledger->max_bytes);
    pthread_mutex_unlock(&ledger->lock);
    return room;
}

static bool is_empty(void *arg)
{
    weir__ledger *ledger = arg;

    pthread_mutex_lock(&ledger->lock);
    bool empty = ledger->in_flight == 0;
    pthread_mutex_unlock(&ledger->lock);
    return empty;
}

static void enter(weir__ledger *ledger, weir__block *block)
{
    atomic_store_explicit(&block->live, 1 + ledger->kind.gate_count, memory_order_relaxed);
    for (size_t gate = 0; gate < ledger->kind.gate_count; gate++) {
        atomic_store_explicit(&block->gates[gate].upstream, 1, memory_order_relaxed);
        block->gates[gate].parked = 0;
    }
    atomic_store_explicit(&block->weighed, 0, memory_order_relaxed);
    atomic_store_explicit(&block->has_held, false, memory_order_relaxed);
    atomic_store_explicit(&block->first_waiter, WEIR__NO_STEP, memory_order_relaxed);
    block->public.wanted = ledger->wanted;
    block->sequence = ledger->sequences++;
    block->next = NULL;
    if (ledger->oldest == NULL)
        ledger->oldest = block;
    else
        ledger->newest->next = block;
    ledger->newest = block;
    if (ledger->unnumbered == NULL)
        ledger->unnumbered = block;
    ledger->in_flight++;
}

static weir_status wait_for(weir__ledger *ledger, weir_instance *self, bool (*ready)(void *ledger))
{
    weir_status status = weir_source_wait(self, ready, ledger);

    return status == WEIR_STALLED ? weir_fail(self, RECORDS_MISSING) : status;
}

weir_status weir__ledger_admit(weir__ledger *ledger, weir_instance *self, weir__block **block)
{
    weir_status status = wait_for(ledger, self, has_room);

    if (status != WEIR_OK)
        return status;
    pthread_mutex_lock(&ledger->lock);
    *block = ledger->spare;
    if (*block != NULL)
        ledger->spare = (*block)->next;
    else
        *block = weir__block_create(&ledger->kind);
    if (*block != NULL)
        enter(ledger, *block);
    pthread_mutex_unlock(&ledger->lock);
    return *block == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

weir_status weir__ledger_drain(weir__ledger *ledger, weir_instance *self)
{
    return wait_for(ledger, self, is_empty);
}

weir_status weir__ledger_check_empty(weir__ledger *ledger, weir_error *error)
{
    return is_empty(ledger) ? WEIR_OK : weir_error_set(error, WEIR_FAILED, RECORDS_MISSING);
}

static size_t added_count(const weir__block *block)
{
    size_t count;

    weir__block_added(block, &count);
    return count;
}

/* Blocks are decoded in any order but their records go on in input order, so by the time that a
 * step sees a record, whoever filled the last block before it has given it its number. */
static void number_filled_blocks(weir__ledger *ledger)
{
    for (; ledger->unnumbered != NULL && ledger->unnumbered->filled;
         ledger->unnumbered = ledger->unnumbered->next) {
        if (ledger->unnumbered->first_number > 0)
            continue; /* it has come back from a spool */
        ledger->unnumbered->first_number = ledger->numbers + 1;
        ledger->numbers += added_count(ledger->unnumbered);
    }
}

void weir__ledger_fill(weir__ledger *ledger, weir_instance *self, weir__block *block,
                       size_t gates_passed)
{
    size_t count;
    weir_record **records = weir__block_added(block, &count);

    for (size_t i = 0; gates_passed > 0 && i < count; i++)
        weir__record_of(records[i])->gates_passed = (uint16_t)gates_passed;
    for (size_t gate = gates_passed; gate < ledger->kind.gate_count; gate++)
        atomic_fetch_add_explicit(&block->gates[gate].upstream, count, memory_order_relaxed);
    atomic_fetch_add_explicit(&block->live, count, memory_order_relaxed);
    weir__ledger_number(ledger, self, block);
}

void weir__ledger_number(weir__ledger *ledger, weir_instance *self, weir__block *block)
{
    pthread_mutex_lock(&ledger->lock);
    block->filled = true;
    ledger->records_in_flight += added_count(block);
    number_filled_blocks(ledger);
    bool wake = needs_more_for_batches(ledger);
    pthread_mutex_unlock(&ledger->lock);
    if (wake)
        weir_source_wake(self);
}

bool weir__ledger_may_grow(weir__ledger *ledger, weir__block *block, uint64_t allowance)
{
    size_t own = weir__block_taken(block), all = 0;

    if (own < atomic_load_explicit(&block->weighed, memory_order_relaxed) + WEIGHING_STEP)
        return true;
    pthread_mutex_lock(&ledger->lock);
    for (const weir__block *each = ledger->oldest; each != NULL; each = each->next)
        all += weir__block_taken(each);
    pthread_mutex_unlock(&ledger->lock);
    if (all > ledger->max_bytes && all - ledger->max_bytes > allowance)
        return false;
    atomic_store_explicit(&block->weighed, own, memory_order_relaxed);
    return true;
}

void weir__ledger_add(const weir__record *copy)
{
    weir__block *block = copy->block;

    for (size_t gate = copy->gates_passed; gate < block->kind->gate_count; gate++)
        atomic_fetch_add_explicit(&block->gates[gate].upstream, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&block->live, 1, memory_order_relaxed);
}

static void count_down(weir__passage *passage, atomic_size_t *count, weir_instance *waiter)
{
    static const void *const nudge = NULL;

    if (atomic_fetch_sub_explicit(count, passage->count, memory_order_acq_rel) != passage->count)
        return;

    weir_status status = weir_post(passage->self, waiter, &nudge, 1);
    if (passage->status == WEIR_OK)
        passage->status = status;
}

weir_status weir__passage_report(weir__passage *passage)
{
    if (passage->count == 0)
        return passage->status;
    for (size_t gate = passage->from; gate < passage->to; gate++)
        count_down(passage, &passage->block->gates[gate].upstream, passage->ledger->gates[gate]);
    if (passage->ends)
        count_down(passage, &passage->block->live, passage->ledger->reorder);
    passage->count = 0;
    return passage->status;
}

static weir_status release(weir__ledger *ledger, weir_instance *self, weir__block *block,
                           size_t first_gate)
{
    weir__passage passage = weir__passage_to_end(ledger, self);

    passage.block = block;
    passage.from = first_gate;
    passage.count = 1;
    return weir__passage_report(&passage);
}

weir_status weir__ledger_let_go(weir__ledger *ledger, weir_instance *self, weir__block *block)
{
    return release(ledger, self, block, 0);
}

weir_status weir__ledger_gate_done(weir__ledger *ledger, weir_instance *self, weir__block *block)
{
    return release(ledger, self, block, ledger->kind.gate_count);
}

weir__block *weir__ledger_block(weir__ledger *ledger, uint64_t sequence)
{
    pthread_mutex_lock(&ledger->lock);
    weir__block *block = sequence < ledger->sequences ? ledger->oldest : NULL;
    while (block != NULL && block->sequence != sequence)
        block = block->next;
    pthread_mutex_unlock(&ledger->lock);
    return block;
}

/* Tiny rows, and steps that multiply records, take far more memory than their input. So blocks
 * start small, and each one that is retired sizes the next by what it grew to. */
static size_t next_wanted(const weir__block *block)
{
    size_t overhead = weir__block_overhead(block);
    size_t wanted = overhead < AIMED_OVERHEAD / 2
                        ? 2 * block->public.wanted
                        : block->public.wanted * AIMED_OVERHEAD / overhead;

    return wanted < LEAST_WANTED ? LEAST_WANTED : wanted > MOST_WANTED ? MOST_WANTED : wanted;
}

void weir__ledger_retire(weir__ledger *ledger, weir_instance *self, weir__block *block)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->wanted = next_wanted(block);
    ledger->oldest = block->next;
    ledger->in_flight--;
    ledger->records_in_flight -= added_count(block);
    weir__block_reset(block);
    block->next = ledger->spare;
    ledger->spare = block;
    /* Behind a slow target, a source that refills in bursts lets the workers sleep in between. */
    bool wake = ledger->in_flight <= ledger->low_water || needs_more_for_batches(ledger);
    pthread_mutex_unlock(&ledger->lock);
    if (wake)
        weir_source_wake(self);
}
