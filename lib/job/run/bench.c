/* Timing dry runs of a job over a grid of settings. */
#include "job/setup/job.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_REPEATS = 3, MOST_DEFAULT_THREADS = 16 };

typedef struct bench {
    const weir_job *job;
    weir_job_options options;
    weir_sweep sweep;
    char batch_size[24];
    double *times;    /* one for each repeat */
    uint64_t records; /* that the first run read */
    weir_error *error;
} bench;

/* The caller's overrides, then one for the batch size, which being last wins. */
static const char **make_overrides(weir_pool *pool, const bench *self)
{
    const char *const *given = self->options.overrides;
    size_t count = 0;

    while (given != NULL && given[count] != NULL)
        count += 2;
    const char **pairs = weir_pool_alloc(pool, count + 3, sizeof *pairs);
    if (pairs == NULL)
        return NULL;
    for (size_t i = 0; i < count; i++)
        pairs[i] = given[i];
    pairs[count] = "batch_size";
    pairs[count + 1] = self->batch_size;
    return pairs;
}

static weir_status run_once(bench *self, weir_progress *progress)
{
    weir_execution *execution = weir_execution_create(self->job, &self->options);
    weir_status status = weir_execution_run(execution, self->error);

    if (status == WEIR_OK)
        *progress = weir_execution_progress(execution);
    weir_execution_destroy(execution);
    return status;
}

static int by_time(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static weir_status measure(bench *self, weir_trial *trial)
{
    self->options.threads = trial->threads;
    snprintf(self->batch_size, sizeof self->batch_size, "%zu", trial->batch_size);
    for (unsigned i = 0; i < self->sweep.repeats; i++) {
        weir_progress progress = {0};
        weir_status status = run_once(self, &progress);
        if (status != WEIR_OK)
            return status;
        if (progress.counts.read != self->records)
            return weir_error_set(self->error, WEIR_FAILED,
                                  "the job read another number of records when it ran again; a "
                                  "benchmark needs input that can be read many times, not a pipe");
        self->times[i] = progress.seconds;
    }
    qsort(self->times, self->sweep.repeats, sizeof *self->times, by_time);
    trial->records = self->records;
    trial->seconds = self->times[self->sweep.repeats / 2];
    return WEIR_OK;
}

static weir_status sweep_grid(bench *self, weir_trial *best)
{
    const weir_sweep *sweep = &self->sweep;
    weir_progress warm = {0};

    /* An untimed run brings the input into the cache, so that the first trial is not the worst. */
    snprintf(self->batch_size, sizeof self->batch_size, "%d", WEIR_DEFAULT_BATCH_SIZE);
    weir_status status = run_once(self, &warm);
    self->records = warm.counts.read;
    for (const int *threads = sweep->threads; status == WEIR_OK && *threads != 0; threads++) {
        for (const size_t *size = sweep->batch_sizes; *size != 0; size++) {
            weir_trial trial = {.threads = *threads, .batch_size = *size};
            if ((status = measure(self, &trial)) != WEIR_OK)
                break;
            if (best->threads == 0 || trial.seconds < best->seconds)
                *best = trial;
            if (sweep->on_trial != NULL && !sweep->on_trial(&trial, sweep->arg))
                return WEIR_OK;
        }
    }
    return status;
}

static void list_default_threads(int threads[MOST_DEFAULT_THREADS])
{
    int cpus = (int)weir_cpu_count(), count = 0;

    for (int power = 1; power < cpus && count < MOST_DEFAULT_THREADS - 2; power *= 2)
        threads[count++] = power;
    threads[count++] = cpus;
    threads[count] = 0;
}

weir_status weir_job_bench_sized(const weir_job *job, size_t options_size, size_t sweep_size,
                                 const weir_job_options *options, const weir_sweep *sweep,
                                 weir_trial *best, weir_error *error)
{
    static const size_t default_batch_sizes[] = {16, 200, 1000, 4096, 0};
    int default_threads[MOST_DEFAULT_THREADS];
    bench self = {.job = job, .error = error};
    weir_pool pool = {0};

    weir__take_struct(&self.options, sizeof self.options, options, options_size);
    weir__take_struct(&self.sweep, sizeof self.sweep, sweep, sweep_size);
    list_default_threads(default_threads);
    if (self.sweep.threads == NULL)
        self.sweep.threads = default_threads;
    if (self.sweep.batch_sizes == NULL)
        self.sweep.batch_sizes = default_batch_sizes;
    if (self.sweep.repeats == 0)
        self.sweep.repeats = DEFAULT_REPEATS;
    self.options.dry_run = true;
    self.options.preview = false;
    self.options.stats_path = self.options.trace_path = self.options.report_path = NULL;
    self.options.overrides = make_overrides(&pool, &self);
    self.times = weir_pool_alloc(&pool, self.sweep.repeats, sizeof *self.times);

    *best = (weir_trial){0};
    weir_status status = self.options.overrides != NULL && self.times != NULL
                             ? sweep_grid(&self, best)
                             : weir_error_no_memory(error);
    weir_pool_free(&pool);
    return status;
}
