/* The ledger knows which blocks are in flight, and how many records each still has on their way.
 * From that it tells when a gate may open, when a block may be written, and when the source may
 * read another. Any thread may call, unless a comment says otherwise. */
#ifndef WEIR_FLOW_LEDGER_H
#define WEIR_FLOW_LEDGER_H

#include "record/block.h"

#include <weir/weir.h>

typedef struct weir__ledger {
    /* Set by the owner while no block is in flight. */
    weir__block_kind kind;
    weir_instance **gates; /* the processes to nudge */
    weir_instance *reorder;
    size_t window;       /* the most blocks in flight */
    size_t low_water;    /* blocks that keep every worker busy while the source wakes */
    size_t batch_demand; /* records that it takes to fill every batch */
    size_t max_bytes;

    pthread_mutex_t lock; /* guards the rest */
    weir__block *oldest, *newest, *unnumbered, *spare;
    size_t in_flight, records_in_flight, wanted;
    uint64_t sequences, numbers;
} weir__ledger;

void weir__ledger_init(weir__ledger *ledger);

/** Frees every block, in flight or not, and counts anew. No other call may be under way. */
void weir__ledger_clear(weir__ledger *ledger);
void weir__ledger_free(weir__ledger *ledger);

/** Frees the spare blocks on helper threads, if they are many. No other call may be under way. */
void weir__ledger_free_spare(weir__ledger *ledger, weir_context *context);

/** For a source's `read`: waits until there is room, and gives an empty block that is next in input
 *  order. It stays in flight until weir__ledger_let_go() at least. */
weir_status weir__ledger_admit(weir__ledger *ledger, weir_instance *self, weir__block **block);

/** For a source's `read`: waits until every block has been written. */
weir_status weir__ledger_drain(weir__ledger *ledger, weir_instance *self);

/** After a run that succeeded: fails if any block was left in flight. */
weir_status weir__ledger_check_empty(weir__ledger *ledger, weir_error *error);

/** Counts and numbers the records that were added to the block. They start behind `gates_passed`
 *  gates. */
void weir__ledger_fill(weir__ledger *ledger, weir_instance *self, weir__block *block,
                       size_t gates_passed);

/** Only numbers them, for a block whose records have all ended. */
void weir__ledger_number(weir__ledger *ledger, weir_instance *self, weir__block *block);

/** Waiting for room holds a source back, but not a step that multiplies the records it has. False
 *  once the records in flight take `allowance` bytes more than `max_bytes`. The caller holds a
 *  record of the block. */
bool weir__ledger_may_grow(weir__ledger *ledger, weir__block *block, uint64_t allowance);

/** Counts one more record as on its way. The caller holds the block, or another of its records. */
void weir__ledger_add(const weir__record *copy);

/** Whoever admitted the block has sent its records on. */
weir_status weir__ledger_let_go(weir__ledger *ledger, weir_instance *self, weir__block *block);

/** A gate has let the block through. */
weir_status weir__ledger_gate_done(weir__ledger *ledger, weir_instance *self, weir__block *block);

/** The block with that place in input order, or NULL if it is not yet admitted. The caller must
 *  know that it cannot be retired meanwhile. */
weir__block *weir__ledger_block(weir__ledger *ledger, uint64_t sequence);

/** Takes the oldest block out of flight. */
void weir__ledger_retire(weir__ledger *ledger, weir_instance *self, weir__block *block);

/** Reports records that have come as far as `to` gates, or whose way has ended, with one atomic
 *  step for each run of records from one block. Fill in the first four fields. */
typedef struct weir__passage {
    weir__ledger *ledger;
    weir_instance *self;
    size_t to;
    bool ends; /* then the caller may not touch the records again */
    weir__block *block;
    size_t from, count;
    weir_status status;
} weir__passage;

/** Reports what is gathered. Returns the first failure so far. */
weir_status weir__passage_report(weir__passage *passage);

static inline weir__passage weir__passage_to_end(weir__ledger *ledger, weir_instance *self)
{
    return (weir__passage){
        .ledger = ledger, .self = self, .to = ledger->kind.gate_count, .ends = true};
}

static inline void weir__passage_add(weir__passage *passage, weir__record *record)
{
    if (!passage->ends && record->gates_passed >= passage->to)
        return;
    if (record->block != passage->block || record->gates_passed != passage->from) {
        (void)weir__passage_report(passage);
        passage->block = record->block;
        passage->from = record->gates_passed;
    }
    record->gates_passed = (uint16_t)passage->to;
    passage->count++;
}

/** A gate puts records back in input order for the step behind it. */
typedef struct weir__gate {
    weir__ledger *ledger;
    size_t index;
    size_t step; /* the place in tree order of the one behind it */
    bool pauses; /* until the reader, with no block in flight, says otherwise */
    const char *label;
    uint64_t sequence;  /* of the block whose turn it is */
    weir__block *block; /* that block, once it is known */
    weir_buffer records;
} weir__gate;

/** Starts the gate anew, for a pipeline that is being made. */
weir_segment weir__gate_segment(weir__gate *gate);

#endif
