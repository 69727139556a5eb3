/* In a file of their own, so that no contestant can inline them. */
#include "bench.h"

void work_source(const workload *work, uint64_t *items, size_t batch_number)
{
    for (size_t i = 0, count = work->batch_size; i < count; i++)
        items[i] = batch_number * count + i;
}

void work_stage(const workload *work, uint64_t *items, size_t count, int stage)
{
    int rounds = stage == 2 ? work->third_stage_rounds : work->rounds;

    for (size_t i = 0; i < count; i++) {
        uint64_t x = items[i];
        for (int round = 0; round < rounds; round++) {
            x += (uint64_t)(stage + 1) * 0x9E3779B97F4A7C15U;
            x = (x ^ x >> 32) * 0xD6E8FEB86659FD93U;
            x ^= x >> 32;
        }
        items[i] = x;
    }
}

uint64_t work_sink(const uint64_t *items, size_t count, uint64_t sum)
{
    for (size_t i = 0; i < count; i++)
        sum = sum * 31 + items[i];
    return sum;
}
