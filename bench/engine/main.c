/*
 * The engine beside its peers.
 *
 *   bench-engine [ROUNDS [WORKLOAD [CONTESTANT]]]
 *
 * Prints tab-separated lines under a heading: the minimum and median of interleaved rounds, and
 * the median CPU time. A wrong answer ends it. oneTBB gets its best token count in each round.
 */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { MOST_ROUNDS = 101, TRICKLED = 1000, MOST_SETTINGS = 4 };

typedef struct {
    const char *name;
    uint64_t (*run)(const workload *work, int setting);
    int settings[MOST_SETTINGS]; /* The first is always tried, the others if they are set. */
} contestant;

static const workload workloads[] = {
    {"light/1", 1, 400000, 4, false, 1, 1},     {"light/16", 16, 400000, 4, false, 1, 1},
    {"light/200", 200, 120000, 4, false, 1, 1}, {"light/4096", 4096, 6000, 4, false, 1, 1},
    {"deep", 200, 20000, 32, false, 1, 1},      {"parallel/16", 16, 400000, 4, true, 1, 1},
    {"heavy", 200, 1500, 4, true, 64, 64},      {"skewed", 200, 1500, 4, true, 1, 200},
};

static const contestant contestants[] = {
    {"loop", run_loop, {0}},
    {"rings", run_rings, {0}},
#ifdef HAVE_TBB
    {"oneTBB", run_tbb, {2, 8, 32, 128}},
#endif
    {"weir", run_weir, {0}},
    {"weir-2-threads", run_weir, {2}},
    {"weir-16-threads", run_weir, {16}},
    {"weir-enqueued", run_weir_enqueued, {0}},
};

static double clock_ns(clockid_t clock)
{
    struct timespec now = {0};

    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

double now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t run_loop(const workload *work, int unused)
{
    uint64_t items[LARGEST_BATCH], sum = 0;

    (void)unused;
    for (size_t batch = 0; batch < work->batches; batch++) {
        work_source(work, items, batch);
        for (int stage = 0; stage < work->stages; stage++)
            work_stage(work, items, work->batch_size, stage);
        sum = work_sink(items, work->batch_size, sum);
    }
    return sum;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double percentile(double *values, size_t count, size_t percent)
{
    qsort(values, count, sizeof *values, compare);
    return values[count * percent / 100];
}

static void give_up(const char *name)
{
    (void)fprintf(stderr, "%s gave a wrong answer\n", name);
    exit(EXIT_FAILURE);
}

static void measure(const workload *work, const contestant *who, uint64_t answer, double *wall,
                    double *cpu)
{
    double items = (double)(work->batches * work->batch_size);

    for (size_t i = 0; i < MOST_SETTINGS && (i == 0 || who->settings[i] != 0); i++) {
        double began = now_ns(), cpu_began = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        if (who->run(work, who->settings[i]) != answer)
            give_up(who->name);
        double taken = (now_ns() - began) / items;
        if (i == 0 || taken < *wall) {
            *wall = taken;
            *cpu = (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_began) / items;
        }
    }
}

static bool is_chosen(const char *name, const char *choice)
{
    return choice == NULL || strcmp(name, choice) == 0;
}

static void race(const workload *work, size_t rounds, const char *choice)
{
    static double wall[COUNT_OF(contestants)][MOST_ROUNDS], cpu[COUNT_OF(contestants)][MOST_ROUNDS];
    uint64_t answer = run_loop(work, 0);

    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < COUNT_OF(contestants); i++)
            if (is_chosen(contestants[i].name, choice))
                measure(work, &contestants[i], answer, &wall[i][round], &cpu[i][round]);
    for (size_t i = 0; i < COUNT_OF(contestants); i++)
        if (is_chosen(contestants[i].name, choice))
            printf("%s\t%s\tns/item\t%.2f\t%.2f\t%.2f\n", work->name, contestants[i].name,
                   percentile(wall[i], rounds, 0), percentile(wall[i], rounds, 50),
                   percentile(cpu[i], rounds, 50));
}

/* With no linger, the batch size is 1. */
static void trickle(size_t rounds)
{
    static const unsigned lingers_ms[] = {0, 1, 10};
    static const size_t percents[] = {50, 90, 99};
    static double found[COUNT_OF(lingers_ms)][COUNT_OF(percents)][MOST_ROUNDS], all[TRICKLED];

    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < COUNT_OF(lingers_ms); i++) {
            if (!run_trickle(lingers_ms[i], all, TRICKLED))
                give_up("weir");
            for (size_t j = 0; j < COUNT_OF(percents); j++)
                found[i][j][round] = percentile(all, TRICKLED, percents[j]);
        }
    for (size_t i = 0; i < COUNT_OF(lingers_ms); i++)
        for (size_t j = 0; j < COUNT_OF(percents); j++)
            printf("latency/linger-%u/p%zu\tweir\tus\t%.0f\t%.0f\t\n", lingers_ms[i], percents[j],
                   percentile(found[i][j], rounds, 0), percentile(found[i][j], rounds, 50));
}

int main(int argc, char **argv)
{
    size_t rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 5;
    const char *choice = argc > 2 ? argv[2] : NULL;

    if (rounds < 1 || rounds > MOST_ROUNDS || argc > 4) {
        (void)fputs("usage: bench-engine [ROUNDS [WORKLOAD [CONTESTANT]]]\n", stderr);
        return 2;
    }
#ifndef HAVE_TBB
    (void)fputs("oneTBB is not installed, so it is left out\n", stderr);
#endif
    puts("workload\tcontestant\tunit\tminimum\tmedian\tcpu");
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        if (is_chosen(workloads[i].name, choice))
            race(&workloads[i], rounds, argc > 3 ? argv[3] : NULL);
    if (is_chosen("latency", choice))
        trickle(rounds);
    return 0;
}
