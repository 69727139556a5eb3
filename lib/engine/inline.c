#include "inline.h"

#include "queue.h"
#include "work.h"

/* How much a part-filled batch deserves to run; 0 is not at all. */
static size_t pressure(const weir_instance *process, size_t queued, weir__step_kind kind)
{
    if (queued == 0 || kind == STEP_FULL)
        return 0;
    if (kind == STEP_FULLEST)
        return weir__most(1, 100 * queued / atomic_load(&process->batch_size));
    return kind == STEP_UPSTREAM || process->linger_ns != 0;
}

static weir_instance *choose(const weir__pipeline *pipeline, weir__step_kind kind, size_t first)
{
    weir_instance *chosen = NULL;
    size_t highest = 1;

    for (size_t place = pipeline->flow_count; weir__step_to_occupied(pipeline, &place, first);) {
        weir_instance *process = weir__process_at(pipeline, place);
        size_t queued = weir__queued(process);

        if (queued >= atomic_load(&process->batch_size))
            return process;
        size_t own = pressure(process, queued, kind);
        if (own >= highest) {
            highest = own;
            chosen = process;
        }
    }
    return chosen;
}

bool weir__step(weir__pipeline *pipeline, weir__step_kind kind, size_t first)
{
    pthread_mutex_lock(&pipeline->stepping);
    weir_instance *process = weir__stopped(pipeline) ? NULL : choose(pipeline, kind, first);
    if (process != NULL)
        weir__work(process, &pipeline->inline_worker, NULL);
    pthread_mutex_unlock(&pipeline->stepping);
    return process != NULL;
}
