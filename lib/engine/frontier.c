#include "frontier.h"

/* The frontier's low half is a place. Its high half counts retreats, so that a swap notices one. */
static const uint64_t RETREAT = UINT64_C(1) << 32;

static size_t place_of(uint64_t frontier)
{
    return (size_t)(frontier % RETREAT);
}

static uint64_t moved_to(uint64_t frontier, size_t place)
{
    return frontier - place_of(frontier) + place;
}

/* Returns the first place from `place` on that is unfinished, or `end`. */
static size_t pass_finished(const weir__pipeline *pipeline, size_t place, size_t end)
{
    while (place < end && weir__is_finished(weir__process_at(pipeline, place)))
        place++;
    return place;
}

weir_instance *weir__first_unfinished(const weir__pipeline *pipeline)
{
    size_t start = place_of(atomic_load(&pipeline->frontier));
    size_t place = pass_finished(pipeline, start, pipeline->flow_count);

    if (place == pipeline->flow_count && (place = pass_finished(pipeline, 0, start)) == start)
        return NULL;
    return weir__process_at(pipeline, place);
}

void weir__frontier_advance(weir__pipeline *pipeline)
{
    uint64_t frontier = atomic_load(&pipeline->frontier);
    size_t place = pass_finished(pipeline, place_of(frontier), pipeline->flow_count);

    if (place != place_of(frontier))
        atomic_compare_exchange_strong(&pipeline->frontier, &frontier, moved_to(frontier, place));
}

bool weir__frontier_pull_back(weir__pipeline *pipeline, size_t place)
{
    uint64_t frontier = atomic_load(&pipeline->frontier);

    while (place < place_of(frontier))
        if (atomic_compare_exchange_strong(&pipeline->frontier, &frontier,
                                           moved_to(frontier, place) + RETREAT))
            return true;
    return false;
}

void weir__frontier_reset(weir__pipeline *pipeline)
{
    uint64_t frontier = atomic_load(&pipeline->frontier);

    while (!atomic_compare_exchange_strong(&pipeline->frontier, &frontier,
                                           moved_to(frontier, 0) + RETREAT))
        continue;
}
