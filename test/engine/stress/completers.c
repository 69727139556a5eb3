#include "completers.h"

#include "mix.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 2,
    AT_ONCE_ONE_IN = 8,
    EMPTY_ONE_IN = 5,
    LATE_RESULTS = 8, /* Each thread's first few, so that the pipeline has to wait for some. */
    DELAY_US = 200
};

typedef struct {
    trial_node *node;
    weir_deferred *deferred;
    wide_item result;
    size_t count;
} promise;

struct completers {
    trial *trial;
    pthread_t threads[THREADS];
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    promise *promises;
    size_t count, capacity;
    uint64_t random;
    bool is_paused, has_ended;
};

static weir_status fulfil(const promise *promise)
{
    RAISE(&promise->node->deferred, SIZE_MAX);
    return weir_complete(promise->deferred, &promise->result, promise->count);
}

static void *complete_all(void *arg)
{
    completers *all = arg;

    pthread_mutex_lock(&all->lock);
    for (unsigned completed = 0; !all->has_ended || all->count > 0;) {
        if (!all->has_ended && (all->count == 0 || all->is_paused)) {
            pthread_cond_wait(&all->changed, &all->lock);
            continue;
        }
        promise *place = &all->promises[draw(&all->random, all->count)], chosen = *place;
        *place = all->promises[--all->count];
        pthread_mutex_unlock(&all->lock);
        if (completed++ < LATE_RESULTS)
            usleep(DELAY_US);
        weir_status status = fulfil(&chosen);
        pthread_mutex_lock(&all->lock);
        all->is_paused |= status != WEIR_OK && all->trial->plan->seed / 2 % 2;
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

completers *completers_start(trial *trial)
{
    completers *all = malloc(sizeof *all);

    if (all == NULL)
        abort();
    *all = (completers){.trial = trial,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER,
                        .random = trial->plan->seed};
    for (size_t i = 0; i < THREADS; i++)
        all->threads[i] = trial_start_thread(trial, complete_all, all);
    return all;
}

static void add(completers *all, promise promise)
{
    pthread_mutex_lock(&all->lock);
    if (all->count == all->capacity)
        all->promises = trial_grow(all->trial, all->promises, &all->capacity, sizeof promise);
    all->promises[all->count++] = promise;
    pthread_cond_signal(&all->changed);
    pthread_mutex_unlock(&all->lock);
}

static void defer(trial_node *node, item result, size_t count)
{
    promise promise = {node, weir_defer(node->instance), item_widen(result), count};

    if (promise.deferred == NULL) {
        trial_require(node->trial, trial_has_stopped(node->trial), "weir_defer() gave nothing");
        if (count > 0)
            trial_settle(node->trial, result);
        return;
    }
    RAISE(&node->deferred, 1);
    if (mix(result.value) % AT_ONCE_ONE_IN == 0)
        fulfil(&promise);
    else
        add(node->trial->completers, promise);
}

void completers_emit(trial_node *node, item result)
{
    if (node->trial->completers == NULL) {
        wide_item sent = item_widen(result);
        weir_emit(node->instance, &sent, 1);
        return;
    }
    if (mix(result.value) % EMPTY_ONE_IN == 0)
        defer(node, result, 0);
    defer(node, result, 1);
}

void completers_end(completers *completers)
{
    if (completers == NULL)
        return;
    pthread_mutex_lock(&completers->lock);
    completers->has_ended = true;
    pthread_cond_broadcast(&completers->changed);
    pthread_mutex_unlock(&completers->lock);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(completers->threads[i], NULL);
    pthread_cond_destroy(&completers->changed);
    pthread_mutex_destroy(&completers->lock);
    free(completers->promises);
    free(completers);
}
