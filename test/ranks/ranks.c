#include "ranks.h"

#include "flow/ranks/team.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    pthread_barrier_t barrier;
    size_t count;
    const weir_buffer *sent[MAX_RANKS];
    uint64_t marks[MAX_RANKS];
    atomic_bool alarmed;
} post;

static void exchange_as(size_t rank, uint64_t mark, const weir_buffer *sent, uint64_t *marks,
                        weir_buffer *received)
{
    post.sent[rank] = sent;
    post.marks[rank] = mark;
    pthread_barrier_wait(&post.barrier);
    for (size_t other = 0; other < post.count; other++) {
        const weir_buffer *message = &post.sent[other][rank];
        marks[other] = post.marks[other];
        if (message->size > 0)
            weir_buffer_append(&received[other], message->data, message->size);
    }
    pthread_barrier_wait(&post.barrier);
}

/* A transport is not told which rank calls, so each has a function of its own. */
#define EACH_RANK(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_EXCHANGE(rank)                                                            \
    static void exchange_##rank(uint64_t mark, const weir_buffer *sent, uint64_t *marks, \
                                weir_buffer *received)                                   \
    {                                                                                    \
        exchange_as(rank, mark, sent, marks, received);                                  \
    }
EACH_RANK(DEFINE_EXCHANGE)

static void raise_alarm(unsigned run)
{
    (void)run;
    post.alarmed = true;
}

static bool is_alarmed(unsigned run)
{
    (void)run;
    return post.alarmed;
}

#define TRANSPORT(rank) {NULL, NULL, exchange_##rank, raise_alarm, is_alarmed},
static const weir_transport transports[MAX_RANKS] = {EACH_RANK(TRANSPORT)};

typedef struct process {
    pthread_t thread;
    weir_cluster cluster;
    weir_job *job;
    weir_execution *execution;
    weir_status status;
    weir_error error;
} process;

static void *run_process(void *arg)
{
    process *self = arg;

    self->status = weir_execution_run(self->execution, &self->error);
    return NULL;
}

static outcome read_outcome(const process *lead)
{
    outcome result = {lead->status, test_format("%s", lead->error.message),
                      weir_execution_progress(lead->execution).counts, "", ""};
    weir_stats *stats = weir_execution_stats(lead->execution);
    weir_statistic statistic;
    const char *text;

    for (size_t i = 0; (text = weir_execution_note(lead->execution, i)) != NULL; i++)
        result.notes = test_format("%s%s\n", result.notes, text);
    for (size_t i = 0; stats != NULL && weir_stats_at(stats, i, &statistic); i++) {
        result.statistics = test_format("%s%s=%ju\n", result.statistics, statistic.name,
                                        (uintmax_t)statistic.count);
        for (size_t at = 0; at < statistic.kept; at++)
            result.statistics = test_format("%s%s\n", result.statistics,
                                            weir_stats_entry(stats, statistic.name, at, NULL));
    }
    return result;
}

outcome run_trial(const char *job, size_t ranks, trial how)
{
    process all[MAX_RANKS] = {0};
    const char *path = test_write("job.yaml", job);

    post.count = ranks;
    post.alarmed = false;
    pthread_barrier_init(&post.barrier, NULL, (unsigned)ranks);
    for (size_t rank = 0; rank < ranks; rank++) {
        process *one = &all[rank];
        one->cluster = (weir_cluster){&transports[rank], rank, ranks, 0};
        one->job = weir_job_create();
        if (how.step != NULL)
            weir_job_define_step(one->job, "mine", how.step, NULL);
        if (how.module != NULL)
            weir_job_define_module(one->job, how.module, &one->execution);
        weir_job_read_file(one->job, path);
        how.options.cluster = &one->cluster;
        how.options.threads = 1 + (int)(rank % 2);
        one->execution = weir_execution_create(one->job, &how.options);
        cr_assert_eq(pthread_create(&one->thread, NULL, run_process, one), 0);
    }
    for (size_t rank = 0; rank < ranks; rank++)
        pthread_join(all[rank].thread, NULL);

    outcome result = read_outcome(&all[0]);
    for (size_t rank = 0; rank < ranks; rank++) {
        cr_assert_eq(all[rank].status, result.status, "rank %zu: %s; rank 0: %s", rank,
                     all[rank].error.message, result.message);
        weir_execution_destroy(all[rank].execution);
        weir_job_destroy(all[rank].job);
    }
    pthread_barrier_destroy(&post.barrier);
    return result;
}

outcome run_ranks(const char *job, size_t ranks)
{
    return run_trial(job, ranks, (trial){0});
}

const char *joined(const char *path)
{
    const char *text = "";
    char *rest = test_read(test_format("%s.manifest", path), NULL);

    for (const char *name; (name = strsep(&rest, "\n")) != NULL && *name != '\0';)
        text = test_format("%s%s", text, test_read(name, NULL));
    return text;
}

static const char *take_rejects(void)
{
    const char *text = test_exists("rejects.jsonl") ? test_read("rejects.jsonl", NULL) : "";

    unlink(test_path("rejects.jsonl"));
    return text;
}

void assert_as_one_machine(const char *job, const char *output, size_t ranks)
{
    outcome one = run_ranks(job, 1);
    cr_assert_eq(one.status, WEIR_OK, "%s", one.message);
    const char *expected = test_read(output, NULL), *rejects = take_rejects();

    outcome many = run_ranks(job, ranks);
    cr_assert_eq(many.status, WEIR_OK, "%zu ranks: %s", ranks, many.message);
    cr_assert_str_eq(joined(output), expected, "%zu ranks:\n%.2000s\none:\n%.2000s", ranks,
                     joined(output), expected);
    cr_assert_str_eq(take_rejects(), rejects);
    cr_assert_arr_eq(&many.counts, &one.counts, sizeof one.counts);
    cr_assert_str_eq(many.statistics, one.statistics);
}
