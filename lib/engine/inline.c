#include "inline.h"

#include "capacity.h"
#include "frontier.h"
#include "pool.h"
#include "schedule.h"

/* How much a part-filled batch deserves to run; 0 is not at all. */
static size_t pressure(const weir_instance *process, size_t queued, weir__step_kind kind,
                       uint64_t *deadline_ns)
{
    switch (kind) {
    case STEP_LINGERED:
        return weir__has_lingered(process, deadline_ns);
    case STEP_LINGERING:
        return process->linger_ns != 0;
    case STEP_UPSTREAM:
    case STEP_FULLEST:
        if (process->pipeline->is_mid_closing)
            return weir__has_lingered(process, deadline_ns);

        /* The batches of a keyed process shape its output, so they are cut as threads cut them. */
        if (process->partitions != NULL && weir__first_unfinished(process->pipeline) != process)
            return weir__has_lingered(process, deadline_ns);
        if (kind == STEP_UPSTREAM)
            return 1;
        return weir__most(1, 100 * queued / atomic_load(&process->batch_size));
    default:
        return 0;
    }
}

/* With `would_sleep` it also considers last resorts. */
static weir__outlook choose(weir__pipeline *pipeline, weir__step_kind kind, size_t first,
                            bool would_sleep)
{
    weir__outlook outlook = {.deadline_ns = NEVER};
    size_t highest = 1;

    pipeline->steps_for_part = false;
    if (weir__is_over(pipeline) || atomic_load(&pipeline->phase) == PHASE_FRESH ||
        weir__output_is_full(pipeline))
        return outlook;
    for (size_t place = pipeline->flow_count; weir__step_to_occupied(pipeline, &place, first);) {
        weir_instance *process = weir__process_at(pipeline, place);
        size_t queued = weir__queued(process);
        bool may_claim = queued > 0 && weir__may_claim(process);

        if (weir__has_chore(process, &outlook.deadline_ns) ||
            (may_claim && queued >= atomic_load(&process->batch_size))) {
            pipeline->steps_for_part = false;
            outlook.process = process;
            break;
        }
        size_t own = may_claim ? pressure(process, queued, kind, &outlook.deadline_ns) : 0;
        if (own >= highest) {
            pipeline->steps_for_part = true;
            highest = own;
            outlook.process = process;
        } else if (outlook.process == NULL && would_sleep && weir__has_last_resort(process)) {
            outlook.process = process;
        }
        if (weir__room(process) == 0)
            break; /* It waits for deferred results. */
    }
    return outlook;
}

static weir__outlook step(weir__pipeline *pipeline, weir__step_kind kind, size_t first,
                          bool would_sleep)
{
    pthread_mutex_lock(&pipeline->stepping);
    weir__outlook outlook = choose(pipeline, kind, first, would_sleep);
    if (outlook.process != NULL)
        pipeline->work(outlook.process, &pipeline->inline_worker, NULL);
    pthread_mutex_unlock(&pipeline->stepping);
    return outlook;
}

void weir__steps_note_closing(weir__pipeline *pipeline, bool is_mid_closing)
{
    if (!pipeline->is_inline)
        return;
    pthread_mutex_lock(&pipeline->stepping);
    pipeline->is_mid_closing = is_mid_closing;
    pthread_mutex_unlock(&pipeline->stepping);
}

bool weir__step(weir__pipeline *pipeline, weir__step_kind kind, size_t first)
{
    return step(pipeline, kind, first, false).process != NULL;
}

void weir__step_or_sleep(weir__pipeline *pipeline, weir__step_kind kind, size_t first,
                         bool (*is_met)(const void *arg), const void *arg, uint64_t deadline_ns)
{
    unsigned key = weir__event_announce(&pipeline->senders);

    if (is_met(arg))
        return;
    weir__outlook outlook = step(pipeline, kind, first, true);
    if (outlook.process == NULL)
        weir__sleep(&pipeline->senders, key,
                    deadline_ns < outlook.deadline_ns ? deadline_ns : outlook.deadline_ns);
}
