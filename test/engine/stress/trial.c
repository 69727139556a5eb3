#include "trial.h"

#include "completers.h"
#include "drives.h"
#include "mix.h"
#include "segments.h"
#include "watchdog.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

void trial_require(const trial *trial, bool condition, const char *fault)
{
    if (condition)
        return;
    (void)fprintf(stderr, "seed %" PRIu64 "%s: %s\n", watchdog_seed(),
                  trial->plan->seed != watchdog_seed() ? ", its neighbour" : "", fault);
    abort();
}

item trial_make(trial *trial, uint64_t value, unsigned hops, unsigned owner)
{
    item made = {value, (uint32_t)RAISE(&trial->made, 1), (uint16_t)hops, (uint16_t)owner};

    RAISE(&trial->serial_sum, mix(made.serial));
    RAISE(&trial->unsettled[owner], 1);
    return made;
}

item trial_load(const trial *trial, const void *items, size_t index, bool is_wide)
{
    wide_item loaded = {0};

    memcpy(&loaded, (const char *)items + index * item_size(is_wide), item_size(is_wide));
    trial_require(trial,
                  loaded.item.owner < OWNERS && (!is_wide || loaded.seal == ~loaded.item.value),
                  "an item is damaged, or of another type");
    return loaded.item;
}

void trial_settle(trial *trial, item settled)
{
    RAISE(&trial->serial_sum, -mix(settled.serial));
    RAISE(&trial->unsettled[settled.owner], UINT64_MAX);
    RAISE(&trial->settled, 1);
    if (trial->plan->drive == DRIVE_RUN && trial->plan->admits && !PEEK(&trial->over))
        weir_source_wake(trial->root);
}

void trial_drop_narrow(void *items, size_t count, void *args)
{
    for (size_t i = 0; i < count; i++)
        trial_settle(args, trial_load(args, items, i, false));
}

void trial_drop_wide(void *items, size_t count, void *args)
{
    for (size_t i = 0; i < count; i++)
        trial_settle(args, trial_load(args, items, i, true));
}

/* The rival's items are no progress, so a flush that they starve counts as a hang. */
void trial_tally(const trial *trial, tally *tally, item seen, bool in_order)
{
    uint64_t *sequence = &tally->sequences[trial->plan->producers > 1 ? seen.owner : 0];

    if (seen.owner == OWNER_RIVAL)
        return;
    watchdog_feed();
    RAISE(&tally->count, 1);
    RAISE(&tally->sum, mix(seen.value));
    if (in_order)
        *sequence = mix(*sequence ^ seen.value);
}

bool trial_should_fail(trial *trial)
{
    const plan *plan = trial->plan;

    if (trial->role != ROLE_SUBJECT || RAISE(&trial->calls, 1) + 1 != plan->stop_after)
        return false;
    if (plan->meddling == MEDDLE_CANCEL && plan->seed % 2)
        weir_cancel(trial->root);
    return plan->meddling == MEDDLE_FAIL;
}

bool trial_has_exact_limits(const trial *trial)
{
    const plan *plan = trial->plan;

    return trial->role == ROLE_SUBJECT && plan->straight && plan->producers == 1 &&
           !plan->has_rival && !plan->defers && plan->meddling == MEDDLE_NOT &&
           plan->threads != WEIR_INLINE && trial->executor == NULL;
}

/* Changes settings, reads figures and perhaps cancels, from outside. */
static void *meddle(void *arg)
{
    trial *trial = arg;
    const plan *plan = trial->plan;

    for (uint64_t random = plan->seed; !trial->over; usleep((useconds_t)draw(&random, 300))) {
        weir_instance *instance = trial->nodes[draw(&random, plan->node_count)].instance;
        weir_bottleneck bottleneck;

        weir_find_bottleneck(instance, &bottleneck);
        if (plan->meddling == MEDDLE_BATCH_SIZES)
            weir_set_batch_size(instance, draw(&random, draw(&random, 2) ? 4 : 300));
        else if (plan->meddling == MEDDLE_SWITCHES)
            weir_set_enabled(instance, draw(&random, 3) != 0);
        else if (plan->meddling == MEDDLE_CANCEL && draw(&random, 8) == 0)
            weir_cancel(instance);
    }
    return NULL;
}

static void build(trial *trial)
{
    const plan *plan = trial->plan;
    const bool is_subject = trial->role == ROLE_SUBJECT;
    const weir_segment shape = segments_shape(trial, 0);
    const weir_options options = {.item_size = plan->typed ? 0 : sizeof(item),
                                  .threads = is_subject ? plan->threads : WEIR_INLINE,
                                  .executor = trial->executor,
                                  .output_limit = is_subject ? plan->output_limit : 0,
                                  .args = trial,
                                  .drop = plan->typed ? NULL : trial_drop_narrow,
                                  .trace_capacity = plan->seed % 2 * 50};
    weir_error error;

    trial->root = weir_init(&shape, &options, &error);
    trial_require(trial, trial->root != NULL, error.message);
    for (size_t i = 0; i < plan->node_count; i++)
        trial->nodes[i].instance = weir_find(trial->root, plan->nodes[i].label);
}

void trial_run(trial *trial)
{
    const plan *plan = trial->plan;
    bool meddled = trial->role == ROLE_SUBJECT && plan->meddling != MEDDLE_NOT;
    pthread_t meddler;

    build(trial);
    if (trial->role == ROLE_SUBJECT && plan->defers)
        trial->completers = completers_start(trial);
    if (meddled)
        meddler = trial_start_thread(trial, meddle, trial);

    weir_status status = plan->drive == DRIVE_RUN ? drive_by_run(trial) : drive_by_hand(trial);
    trial->over = true;
    if (meddled)
        pthread_join(meddler, NULL);

    bool failed = meddled && plan->meddling == MEDDLE_FAIL && trial->calls >= plan->stop_after;
    bool cancelled = meddled && plan->meddling == MEDDLE_CANCEL && status == WEIR_CANCELLED;
    trial_require(trial, cancelled || status == (failed ? WEIR_FAILED : WEIR_OK), "a wrong status");
    trial_require(trial, status != WEIR_OK || trial->settled == trial->made, "items left behind");
    weir_destroy(trial->root);
    completers_end(trial->completers);
    trial_require(trial, trial->settled == trial->made && trial->serial_sum == 0,
                  "an item was lost or doubled");
    trial_require(trial, trial->open_things == 0, "something opened was not closed");
}

pthread_t trial_start_thread(const trial *trial, void *(*main)(void *arg), void *arg)
{
    pthread_t thread;

    trial_require(trial, pthread_create(&thread, NULL, main, arg) == 0, "cannot start a thread");
    return thread;
}

void *trial_grow(const trial *trial, void *array, size_t *capacity, size_t size)
{
    *capacity = 2 * *capacity + 8;
    array = realloc(array, *capacity * size);
    trial_require(trial, array != NULL, "no memory");
    return array;
}
