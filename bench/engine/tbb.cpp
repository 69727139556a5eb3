// oneTBB at its best: batched by hand, with recycled buffers.
extern "C" {
#include "bench.h"
}

#include <oneapi/tbb/cache_aligned_allocator.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <vector>

uint64_t run_tbb(const workload *work, int token_count)
{
    using namespace oneapi::tbb;
    const auto tokens = static_cast<size_t>(token_count); // A power of two.
    const size_t stride = (work->batch_size + 15) / 16 * 16;
    const auto serial = filter_mode::serial_in_order;
    std::vector<uint64_t, cache_aligned_allocator<uint64_t>> buffers(tokens * stride);
    alignas(128) size_t next = 0;
    alignas(128) uint64_t sum = 0;

    auto chain = make_filter<void, uint64_t *>(serial, [&](flow_control &flow) -> uint64_t * {
        if (next == work->batches) {
            flow.stop();
            return nullptr;
        }
        uint64_t *items = &buffers[(next & (tokens - 1)) * stride];
        work_source(work, items, next++);
        return items;
    });
    for (int stage = 0; stage < work->stages; stage++)
        chain = chain & make_filter<uint64_t *, uint64_t *>(
                            work->parallel ? filter_mode::parallel : serial, [=](uint64_t *items) {
                                work_stage(work, items, work->batch_size, stage);
                                return items;
                            });
    parallel_pipeline(tokens, chain & make_filter<uint64_t *, void>(serial, [&](uint64_t *items) {
                                  sum = work_sink(items, work->batch_size, sum);
                              }));
    return sum;
}
