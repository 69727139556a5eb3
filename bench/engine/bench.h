/* A source, some stages and an in-order sink. Every contestant makes the same calls. */
#ifndef BENCH_ENGINE_H
#define BENCH_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LARGEST_BATCH = 4096, MOST_STAGES = 32 };

typedef struct {
    const char *name;
    size_t batch_size, batches;
    int stages;
    bool parallel;
    int rounds, third_stage_rounds;
} workload;

void work_source(const workload *work, uint64_t *items, size_t batch_number);
void work_stage(const workload *work, uint64_t *items, size_t count, int stage);
uint64_t work_sink(const uint64_t *items, size_t count, uint64_t sum);

/* Each returns the sink's sum, or 0 after a failure. */
uint64_t run_loop(const workload *work, int unused);
uint64_t run_tbb(const workload *work, int token_count);
uint64_t run_rings(const workload *work, int unused);
uint64_t run_weir(const workload *work, int threads);
uint64_t run_weir_enqueued(const workload *work, int threads);

/* Fills `latencies_us` for items that trickle in. Returns false after a failure. */
bool run_trickle(unsigned linger_ms, double *latencies_us, size_t count);

double now_ns(void);

#endif
