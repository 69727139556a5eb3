#include "drives.h"
#include "producer.h"

enum { ADMITTED = 20 };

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
    trial *trial = ((consumer *)arg)->trial;

    (void)self;
    trial->open_things++;
    weir_buffer_append(encoded, items, count * item_size(trial->plan->nodes[0].gives_wide));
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
    bool is_wide = consumer->trial->plan->nodes[0].gives_wide;

    (void)self;
    if (consumer->trial->plan->encodes)
        trial_require(consumer->trial,
                      encoded->size == count * item_size(is_wide) &&
                          memcmp(encoded->data, items, encoded->size) == 0,
                      "a write got another batch's product");
    for (size_t i = 0; i < count; i++)
        trial_tally(consumer->trial, consumer->results,
                    trial_load(consumer->trial, items, i, is_wide), true);
    return WEIR_OK;
}

static bool is_even(const void *candidate, void *arg)
{
    (void)arg;
    return ((const item *)candidate)->value % 2 == 0;
}

weir_status drive_by_run(trial *trial)
{
    const plan *plan = trial->plan;
    producer producers[MOST_PRODUCERS];
    weir_source sources[MOST_PRODUCERS];
    consumer consumers[MOST_TARGETS];
    weir_target targets[MOST_TARGETS];

    for (unsigned i = 0; i < plan->producers; i++) {
        producers[i] = producer_of(trial, i);
        sources[i] =
            (weir_source){.arg = &producers[i],
                          .read = read_some,
                          .decode = plan->decodes ? decode : NULL,
                          .batch_size = plan->stage_batch_size,
                          .queue_batches = (unsigned)(plan->seed % 4),
                          .concurrent = trial->role == ROLE_SUBJECT && plan->concurrent[i]};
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
