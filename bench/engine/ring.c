/* The usual hand-made pipeline: a thread for each stage, and a ring of batches between each two. */
#include "bench.h"

#include <ck_ring.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { RING_SIZE = 256, BUFFERS = 128 };

typedef struct {
    _Alignas(128) ck_ring_t ring;
    ck_ring_buffer_t slots[RING_SIZE];
} channel;

/* The stages form a circle: the sink gives each buffer back to the source. */
typedef struct {
    _Alignas(128) const workload *work;
    int stage; /* -1 is the source. */
    channel *in, *out;
    uint64_t sum;
    pthread_t thread;
} station;

static void *serve(void *arg)
{
    station *self = arg;
    const workload *work = self->work;

    for (size_t batch = 0; batch < work->batches; batch++) {
        void *items = NULL;
        while (!ck_ring_dequeue_spsc(&self->in->ring, self->in->slots, &items))
            sched_yield();
        if (self->stage < 0)
            work_source(work, items, batch);
        else if (self->stage < work->stages)
            work_stage(work, items, work->batch_size, self->stage);
        else
            self->sum = work_sink(items, work->batch_size, self->sum);
        ck_ring_enqueue_spsc(&self->out->ring, self->out->slots, items); /* It is never full. */
    }
    return NULL;
}

uint64_t run_rings(const workload *work, int unused)
{
    static channel channels[MOST_STAGES + 2];
    static _Alignas(128) uint64_t buffers[BUFFERS * LARGEST_BATCH];
    station stations[MOST_STAGES + 2];
    size_t stride = (work->batch_size + 15) / 16 * 16;
    int count = work->stages + 2;

    (void)unused;
    for (int i = 0; i < count; i++)
        ck_ring_init(&channels[i].ring, RING_SIZE);
    for (size_t i = 0; i < BUFFERS; i++)
        ck_ring_enqueue_spsc(&channels[0].ring, channels[0].slots, &buffers[i * stride]);
    for (int i = 0; i < count; i++) {
        stations[i] = (station){work, i - 1, &channels[i], &channels[(i + 1) % count], 0, 0};
        if (pthread_create(&stations[i].thread, NULL, serve, &stations[i]) != 0) {
            (void)fputs("cannot start a thread\n", stderr);
            exit(EXIT_FAILURE);
        }
    }
    for (int i = 0; i < count; i++)
        pthread_join(stations[i].thread, NULL);
    return stations[count - 1].sum;
}
