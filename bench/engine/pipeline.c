/* The chain in weir, fed by a handler or from outside. */
#include "bench.h"

#include <weir/weir.h>

typedef struct {
    const workload *work;
    int stage;
} stage_arg;

static weir_status send_all(const workload *work, weir_instance *self,
                            weir_status (*send)(weir_instance *, const void *, size_t))
{
    uint64_t items[LARGEST_BATCH];
    weir_status status = WEIR_OK;

    for (size_t batch = 0; batch < work->batches && status == WEIR_OK; batch++) {
        work_source(work, items, batch);
        status = send(self, items, work->batch_size);
    }
    return status;
}

static weir_status source(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)items, (void)count;
    return send_all(((stage_arg *)arg)->work, self, weir_emit);
}

static weir_status stage(weir_instance *self, void *items, size_t count, void *arg)
{
    work_stage(((stage_arg *)arg)->work, items, count, ((stage_arg *)arg)->stage);
    return weir_forward(self, count);
}

static weir_status sink(weir_instance *self, void *items, size_t count, void *sum)
{
    (void)self;
    *(uint64_t *)sum = work_sink(items, count, *(uint64_t *)sum);
    return WEIR_OK;
}

static uint64_t run(const workload *work, int threads, bool from_outside)
{
    struct {
        _Alignas(128) uint64_t value;
    } sum = {0};
    stage_arg args[MOST_STAGES] = {{work, 0}};
    weir_segment chain[MOST_STAGES + 2] = {{.handler = source, .arg = args}};

    for (int i = 0; i < work->stages; i++) {
        args[i] = (stage_arg){work, i};
        chain[i + 1] = (weir_segment){
            .handler = stage, .arg = &args[i], .workers = work->parallel ? WEIR_ALL_WORKERS : 1};
    }
    chain[work->stages + 1] = (weir_segment){.handler = sink, .arg = &sum.value};

    const weir_segment shape = {.batch_size = work->batch_size,
                                .children = chain + from_outside,
                                .child_count = (size_t)work->stages + 2 - from_outside};
    weir_instance *root =
        weir_init(&shape, &(weir_options){.item_size = sizeof(uint64_t), .threads = threads}, NULL);
    if (root == NULL)
        return 0;
    if (from_outside)
        send_all(work, root, weir_enqueue);
    else
        weir_enqueue(root, &(uint64_t){0}, 1);
    weir_status status = weir_flush(root);
    weir_destroy(root);
    return status == WEIR_OK ? sum.value : 0;
}

uint64_t run_weir(const workload *work, int threads)
{
    return run(work, threads, false);
}

uint64_t run_weir_enqueued(const workload *work, int threads)
{
    return run(work, threads, true);
}
