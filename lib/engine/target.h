/*
 * The stages of a target. The first gathers a batch into a parcel and encodes it, on any worker.
 * Parcels then pass in order through the hand-over hooks, if there are any, to the consumer. That
 * gives the items on to the next target, so each has one owner all the way and needs no count.
 */
#ifndef WEIR_ENGINE_TARGET_H
#define WEIR_ENGINE_TARGET_H

#include "engine.h"

typedef struct {
    weir__stack spare_parcels;
    weir_target description;  /* With `label` and `arg` filled in. */
    const weir_target *given; /* The caller's own, for `validate`. */
    weir_instance *encode, *write;
    bool started, opened;
} weir__target;

/* What is wrong with the description, or NULL. */
const char *weir__target_fault(const weir_target *description, bool is_last);

/* Adds the target's stages to `stages`, which owns them. Returns false if there is no memory. */
bool weir__target_build(weir__target *target, weir__pipeline *pipeline, weir__stages *stages);

/* Once its queues are empty and no stage can run again. */
void weir__target_free_parcels(weir__target *target);

#endif
