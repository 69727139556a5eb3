/* The ways of driving a random pipeline. */
#include "trial.h"

#include "mix.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { HOPS = 2, MOST_AT_ONCE = 200, ADMITTED = 20 };

/* One thread's or one source's share of the input. */
typedef struct {
    trial *trial;
    size_t next, end;
    uint64_t random;
    pthread_t thread;
} producer;

static producer share(trial *trial, size_t index)
{
    const plan *plan = trial->plan;

    return (producer){.trial = trial,
                      .next = plan->item_count * index / plan->producers,
                      .end = plan->item_count * (index + 1) / plan->producers,
                      .random = plan->seed + index};
}

static size_t produce(producer *producer, item items[MOST_AT_ONCE])
{
    size_t wanted = 1 + draw(&producer->random, producer->trial->plan->most_at_once), count = 0;

    while (count < wanted && producer->next < producer->end)
        items[count++] = trial_make(producer->trial, mix(producer->next++), HOPS);
    return count;
}

static void *enqueue_all(void *arg)
{
    producer *producer = arg;
    item items[MOST_AT_ONCE];

    for (size_t count; (count = produce(producer, items)) > 0;)
        weir_enqueue(producer->trial->root, items, count);
    if (producer->trial->plan->drive == DRIVE_FLUSH)
        weir_flush(producer->trial->root);
    return NULL;
}

static size_t dequeue_some(trial *trial)
{
    item items[MOST_AT_ONCE];
    size_t count = weir_dequeue(trial->root, items, MOST_AT_ONCE);

    trial_tally(&trial->results[0], items, count, true);
    trial_settle(items, count, trial);
    return count;
}

static bool is_empty(trial *trial)
{
    uint64_t settled = trial->settled;

    return weir_last_error(trial->root) != NULL || settled == trial->made;
}

static weir_status drive_by_hand(trial *trial)
{
    const plan *plan = trial->plan;
    producer producers[MOST_PRODUCERS];

    for (size_t i = 0; i < plan->producers; i++) {
        producers[i] = share(trial, i);
        trial_require(trial,
                      pthread_create(&producers[i].thread, NULL, enqueue_all, &producers[i]) == 0,
                      "cannot start a producer");
    }
    for (size_t i = 0; i < plan->producers; i++)
        pthread_join(producers[i].thread, NULL);

    if (plan->drive == DRIVE_FLUSH)
        trial_require(trial, weir_last_error(trial->root) || weir_pending(trial->root) == 0,
                      "a flush returned early");
    while (plan->drive == DRIVE_PREPARE && weir_prepare(trial->root, 1 + plan->seed % 40) > 0)
        trial_require(trial, dequeue_some(trial) > 0, "ready items could not be dequeued");
    while (plan->drive == DRIVE_LINGER && !trial->is_reference && !is_empty(trial))
        if (dequeue_some(trial) == 0)
            usleep(200);
    if (plan->drive == DRIVE_PREPARE)
        trial_require(trial, is_empty(trial), "a prepare returned early");

    weir_status status = weir_finish(trial->root);
    while (status == WEIR_OK && dequeue_some(trial) > 0)
        continue;
    return status;
}

static bool has_room(void *arg)
{
    trial *trial = arg;
    uint64_t settled = trial->settled;

    return trial->made - settled < ADMITTED;
}

static weir_status read_some(weir_instance *self, bool *ended, void *arg)
{
    producer *producer = arg;
    item items[MOST_AT_ONCE];

    if (producer->trial->plan->admits)
        trial_require(producer->trial,
                      weir_source_wait(self, has_room, producer->trial) != WEIR_STALLED,
                      "a source stalled with items in flight");
    size_t count = produce(producer, items);
    *ended = count == 0;
    return weir_emit(self, items, count);
}

static weir_status decode(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)items, (void)arg;
    return weir_forward(self, count);
}

typedef struct {
    trial *trial;
    tally *results;
    uint64_t loading, loaded;
} consumer;

static weir_status encode(weir_instance *self, void *items, size_t count, weir_buffer *encoded,
                          void *arg)
{
    (void)self;
    ((consumer *)arg)->trial->open_things++;
    weir_buffer_append(encoded, items, count * sizeof(item));
    return WEIR_OK;
}

static void release(weir_buffer *encoded, void *arg)
{
    (void)encoded;
    ((consumer *)arg)->trial->open_things--;
}

static weir_status on_loading(weir_instance *self, const void *items, size_t count, void *arg)
{
    (void)self, (void)items;
    ((consumer *)arg)->loading += count;
    return WEIR_OK;
}

static weir_status on_loaded(weir_instance *self, const void *items, size_t count, void *arg)
{
    consumer *consumer = arg;

    (void)self, (void)items;
    consumer->loaded += count;
    trial_require(consumer->trial, consumer->loaded == consumer->loading, "hooks out of step");
    return WEIR_OK;
}

static weir_status write_batch(weir_instance *self, void *items, size_t count,
                               const weir_buffer *encoded, void *arg)
{
    consumer *consumer = arg;

    (void)self;
    if (consumer->trial->plan->encodes)
        trial_require(consumer->trial,
                      encoded->size == count * sizeof(item) &&
                          memcmp(encoded->data, items, encoded->size) == 0,
                      "a write got another batch's product");
    trial_tally(consumer->results, items, count, true);
    return WEIR_OK;
}

static bool is_even(const void *candidate, void *arg)
{
    (void)arg;
    return ((const item *)candidate)->value % 2 == 0;
}

static weir_status drive_by_run(trial *trial)
{
    const plan *plan = trial->plan;
    producer producers[MOST_PRODUCERS];
    weir_source sources[MOST_PRODUCERS];
    consumer consumers[MOST_TARGETS];
    weir_target targets[MOST_TARGETS];

    for (size_t i = 0; i < plan->producers; i++) {
        producers[i] = share(trial, i);
        sources[i] = (weir_source){.arg = &producers[i],
                                   .read = read_some,
                                   .decode = plan->decodes ? decode : NULL,
                                   .batch_size = plan->stage_batch_size};
    }
    for (size_t i = 0; i < plan->targets; i++) {
        consumers[i] = (consumer){.trial = trial, .results = &trial->results[i]};
        targets[i] = (weir_target){.arg = &consumers[i],
                                   .allow = i + 1 < plan->targets ? is_even : NULL,
                                   .batch_size = plan->stage_batch_size + i,
                                   .queue_batches = plan->seed % 3,
                                   .encode = plan->encodes ? encode : NULL,
                                   .release = release,
                                   .on_loading = plan->hooks ? on_loading : NULL,
                                   .on_loaded = plan->hooks ? on_loaded : NULL,
                                   .write = write_batch};
    }
    return weir_run(trial->root, sources, plan->producers, targets, plan->targets);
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

void trial_run(trial *trial)
{
    const plan *plan = trial->plan;
    const weir_segment shape = trial_shape(trial, 0);
    const weir_options options = {.item_size = sizeof(item),
                                  .threads = trial->is_reference ? WEIR_INLINE : plan->threads,
                                  .args = trial,
                                  .drop = trial_settle,
                                  .trace_capacity = plan->seed % 2 * 50};
    bool meddled = !trial->is_reference && plan->meddling != MEDDLE_NOT;
    pthread_t meddler;
    weir_error error;

    trial->root = weir_init(&shape, &options, &error);
    trial_require(trial, trial->root != NULL, error.message);
    for (size_t i = 0; i < plan->node_count; i++)
        trial->nodes[i].instance = weir_find(trial->root, plan->nodes[i].label);
    if (meddled)
        trial_require(trial, pthread_create(&meddler, NULL, meddle, trial) == 0,
                      "cannot start the meddler");

    weir_status status = plan->drive == DRIVE_RUN ? drive_by_run(trial) : drive_by_hand(trial);
    trial->over = true;
    if (meddled)
        pthread_join(meddler, NULL);

    bool failed = meddled && plan->meddling == MEDDLE_FAIL && trial->calls >= plan->stop_after;
    bool cancelled = meddled && plan->meddling == MEDDLE_CANCEL && status == WEIR_CANCELLED;
    trial_require(trial, cancelled || status == (failed ? WEIR_FAILED : WEIR_OK), "a wrong status");
    trial_require(trial, status != WEIR_OK || trial->settled == trial->made, "items left behind");
    weir_destroy(trial->root);
    trial_require(trial, trial->settled == trial->made && trial->serial_sum == 0,
                  "an item was lost or doubled");
    trial_require(trial, trial->open_things == 0, "something opened was not closed");
}
