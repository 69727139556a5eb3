/*
 * Waiting for work to be done, while part-filled batches are allowed to run.
 *
 * Other threads may go on enqueuing, so a flush cannot simply wait until the pipeline is idle.
 * It sweeps the processes in order instead. At each it notes how many items have come in, and
 * waits until that many are done. Their results have then been counted into later queues, which
 * the sweep has yet to reach.
 *
 * That proves nothing if an item went backwards meanwhile, or where items finish out of order. Then
 * the flush closes a gate, which holds new input back, and waits until the pipeline is idle.
 */
#ifndef WEIR_ENGINE_FLUSH_H
#define WEIR_ENGINE_FLUSH_H

#include "engine.h"

/* Each needs a pipeline that has started, and also returns when it stops. */
void weir__flush(weir__pipeline *pipeline);

/* Returns when `wanted` items are in the output, or the pipeline is idle. SIZE_MAX wants that. */
void weir__drive(weir__pipeline *pipeline, size_t wanted);

/* For outside producers, while the gate is closed. */
void weir__wait_at_gate(weir__pipeline *pipeline);

static inline bool weir__gate_is_closed(const weir__pipeline *pipeline)
{
    return atomic_load(&pipeline->gate_holders) > 0;
}

#endif
