/* How long an item takes through two processes when input is too slow to fill a batch. */
#include "bench.h"

#include <unistd.h>
#include <weir/weir.h>

enum { PAUSE_US = 200 };

typedef struct {
    double *latencies_us;
    size_t count;
} arrivals;

static weir_status pass(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)items, (void)arg;
    return weir_forward(self, count);
}

static weir_status arrive(weir_instance *self, void *sent_ns, size_t count, void *arg)
{
    arrivals *seen = arg;
    double arrived_ns = now_ns();

    (void)self;
    for (size_t i = 0; i < count; i++)
        seen->latencies_us[seen->count++] = (arrived_ns - ((double *)sent_ns)[i]) / 1e3;
    return WEIR_OK;
}

bool run_trickle(unsigned linger_ms, double *latencies_us, size_t count)
{
    arrivals seen = {latencies_us, 0};
    const weir_segment shape = {
        .linger_ms = linger_ms,
        .batch_size = linger_ms == 0 ? 1 : 0,
        WEIR_CHILDREN({.handler = pass}, {.handler = arrive, .arg = &seen})};
    weir_instance *root = weir_init(&shape, &(weir_options){.item_size = sizeof(double)}, NULL);

    if (root == NULL)
        return false;
    weir_flush(root); /* Starts the threads. */
    for (size_t i = 0; i < count; i++) {
        weir_enqueue(root, &(double){now_ns()}, 1);
        usleep(PAUSE_US);
    }
    usleep(linger_ms * 2000);
    weir_status status = weir_flush(root);
    weir_destroy(root);
    return status == WEIR_OK && seen.count == count;
}
