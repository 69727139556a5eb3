#include "work.h"

#include "call.h"
#include "capacity.h"
#include "claim.h"
#include "keyed.h"
#include "order.h"
#include "pool.h"
#include "schedule.h"
#include "trace.h"

/* On a shared thread, a run may send this many more items than it took before it waits for room. */
enum { SHARED_ALLOWANCE = 64 };

static weir__amount run_batches(weir__frame *frame, size_t batch_size)
{
    weir_instance *process = frame->self;
    uint64_t began_ns = frame->since_ns;
    size_t claimed = frame->claimed->count;
    size_t given = weir__call_claimed(frame, batch_size);
    uint64_t items = weir__is_target(process) ? frame->items_in : given;

    weir__frame_count_busy(frame);
    weir__trace_add(frame, began_ns, items);
    if (given < claimed)
        atomic_store_explicit(&process->run_items, 0, memory_order_relaxed);
    else if (given >= batch_size)
        weir__pace(process, given, frame->busy_ns);
    return weir__order_finish(frame, claimed);
}

static weir__amount run_visit(weir__frame *frame, weir__visit visit)
{
    uint64_t began_ns = frame->since_ns;

    weir__call_visit(frame, visit);
    weir__frame_count_busy(frame);
    weir__trace_add(frame, began_ns, 0);
    return weir__order_finish(frame, 0);
}

static weir__amount run_split(weir__frame *frame, const weir__claim *claim)
{
    weir_instance *process = frame->self;

    weir__round_split(claim->round, process, process->partitions->tallies, claim->batch_size,
                      frame->batch.first_number);
    weir__frame_count_busy(frame);
    weir__round_offer(process, claim->round);
    return (weir__amount){0};
}

static weir__amount run_pieces(weir__frame *frame, const weir__pieces *pieces)
{
    uint64_t began_ns = frame->since_ns;
    size_t items = weir__keyed_call(frame, pieces);

    weir__frame_count_busy(frame);
    weir__trace_add(frame, began_ns, items);
    if (atomic_load(&pieces->round->has_paused))
        atomic_store_explicit(&frame->self->run_items, 0, memory_order_relaxed);
    else if (items > 0)
        weir__pace(frame->self, items, frame->busy_ns);
    return weir__keyed_finish(frame, pieces);
}

static weir__amount run(weir__frame *frame, const weir__claim *claim)
{
    switch (claim->kind) {
    case CLAIM_BATCHES:
        return run_batches(frame, claim->batch_size);
    case CLAIM_VISIT:
        return run_visit(frame, claim->visit);
    case CLAIM_ROUND:
        return run_split(frame, claim);
    default:
        return run_pieces(frame, &claim->pieces);
    }
}

static weir__wait_style wait_style_of(const weir_instance *process)
{
    if (process->pipeline->is_inline)
        return WAIT_NEVER;
    return process->segment.blocking ? WAIT_ASLEEP : WAIT_HELPING;
}

static size_t allowance_of(const weir__frame *frame, const weir__claim *claim)
{
    const weir__chunk *claimed =
        claim->kind == CLAIM_PIECES ? claim->pieces.round->claimed : frame->claimed;

    if (weir__own_executor == NULL)
        return 0;
    return SHARED_ALLOWANCE + (claimed != NULL ? claimed->count : 0);
}

bool weir__work(weir_instance *process, weir__worker *worker, const weir__wait_group *looking)
{
    weir__pipeline *pipeline = process->pipeline;
    weir__frame frame = {.self = process,
                         .worker = worker,
                         .first_later = process->first_later,
                         .wait_style = wait_style_of(process),
                         .eager = process->eager};
    weir__claim claim;

    if (!weir__queue_try_lock(&process->queue))
        return false;
    frame.since_ns = weir__now_ns();
    if (!pipeline->is_inline)
        weir__capacity_measure(process, frame.since_ns);
    weir__claim_work(&frame, &claim);
    weir__queue_unlock(&process->queue);

    /* Even a claim that finds nothing may have raised the limit, or set a timer. */
    weir__offer_room(process);
    weir__notify(pipeline, claim.kind == CLAIM_NOTHING ? looking : NULL);
    if (claim.kind == CLAIM_NOTHING)
        return false;
    if (process->concurrent)
        atomic_store(&pipeline->source_turn, process->position + 1);

    frame.allowance = allowance_of(&frame, &claim);
    weir__frame_enter(&frame);
    weir__amount finished = run(&frame, &claim);
    weir__frame_leave(&frame);
    weir__slot_release(&frame);
    weir__count_done(process, finished, looking);
    return true;
}
