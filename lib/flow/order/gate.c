/* A gate parks each record that comes for the first time. Once no record of the oldest block that
 * it has not let through can still come, it sends that block's parked records on in list order. A
 * record that has been this far before is in a loop, and goes straight through; so a record only
 * ever waits for records that have not come as far, and no cycle can close. The gate holds a unit
 * of each block's `live` count until then, which keeps the block and its list in place.
 *
 * Once an earlier step holds a record for `revisit`, no later record may overtake it here. The gate
 * then pauses its records, which wait in the spool with the held ones and come to it again. */
#include "ledger.h"

static weir_status pause_records(weir__gate *gate, weir_instance *self)
{
    weir__passage ended = weir__passage_to_end(gate->ledger, self);
    weir__record **records = (weir__record **)gate->records.data;

    for (size_t i = 0; i < gate->records.size / sizeof(weir__record *); i++) {
        records[i]->mark = WEIR__PAUSED;
        records[i]->holder = gate;
        weir__passage_add(&ended, records[i]);
    }
    return weir__passage_report(&ended);
}

static weir_status let_through(weir__gate *gate, weir_instance *self, weir__block *block)
{
    size_t parked = block->gates[gate->index].parked;

    gate->records.size = 0;
    for (weir__record *record = block->first; parked > 0; record = weir__record_next(record)) {
        if (atomic_load_explicit(&record->parked_at, memory_order_relaxed) == gate->index + 1) {
            weir__push_pointer(&gate->records, record);
            parked--;
        }
    }
    if (gate->records.failed)
        return WEIR_NO_MEMORY;

    weir_status status = WEIR_OK;
    gate->pauses |= atomic_load_explicit(&block->first_waiter, memory_order_relaxed) < gate->step;
    if (gate->pauses)
        status = pause_records(gate, self);
    else if (gate->records.size > 0)
        status = weir_emit(self, gate->records.data, gate->records.size / sizeof(weir__record *));
    return status == WEIR_OK ? weir__ledger_gate_done(gate->ledger, self, block) : status;
}

static weir_status open_for_ready_blocks(weir__gate *gate, weir_instance *self)
{
    weir_status status = WEIR_OK;

    while (status == WEIR_OK) {
        if (gate->block == NULL)
            gate->block = weir__ledger_block(gate->ledger, gate->sequence);
        /* Acquire pairs with the ledger's count_down(). */
        if (gate->block == NULL || atomic_load_explicit(&gate->block->gates[gate->index].upstream,
                                                        memory_order_acquire) > 0)
            break;
        status = let_through(gate, self, gate->block);
        gate->block = NULL;
        gate->sequence++;
    }
    return status;
}

static weir_status receive(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__gate *gate = arg;
    weir__record *record = *(weir__record **)items;

    if (record == NULL)
        return open_for_ready_blocks(gate, self);
    if (record->gates_passed > gate->index)
        return weir_forward(self, count);

    weir__passage passage = {.ledger = gate->ledger, .self = self, .to = gate->index + 1};
    atomic_store_explicit(&record->parked_at, (uint16_t)(gate->index + 1), memory_order_relaxed);
    record->block->gates[gate->index].parked++;
    weir__passage_add(&passage, record);
    return weir__passage_report(&passage);
}

/* With batches of one, neither a nudge nor a block's last record ever waits for company. */
weir_segment weir__gate_segment(weir__gate *gate)
{
    gate->sequence = 0;
    return (weir_segment){.label = gate->label, .handler = receive, .arg = gate, .batch_size = 1};
}
