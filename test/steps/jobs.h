/* Running small jobs through the command. */
#ifndef TEST_STEPS_JOBS_H
#define TEST_STEPS_JOBS_H

#include "support/support.h"

#include <criterion/criterion.h>
#include <string.h>

static inline test_result run_job(const char *job)
{
    test_write("job.yaml", job);
    return test_weir("run", "job.yaml", "--quiet", "--stats", "stats.json");
}

/* Input that starts with a brace is JSON Lines, and any other is CSV. The first step is on line 4.
 * Other keys of the job may follow the steps. */
static inline test_result run_steps(const char *input, const char *steps)
{
    const char *format = *input == '{' ? "jsonl" : "csv";

    test_write(test_format("in.%s", format), input);
    return run_job(test_format("source: {%s: in.%s}\ntarget: {jsonl: '-'}\nsteps:\n%s\n", format,
                               format, steps));
}

/* Expected JSON is written with single quotes. */
static inline char *quoted(const char *text)
{
    char *copy = test_format("%s", text);

    for (char *at = copy; (at = strchr(at, '\'')) != NULL;)
        *at = '"';
    return copy;
}

#define assert_output(run, expected)                                                         \
    do {                                                                                     \
        test_result result_ = (run);                                                         \
        const char *wanted_ = quoted(expected);                                              \
        cr_expect(result_.status == 0 && strcmp(result_.out, wanted_) == 0,                  \
                  "wanted\n%sgot status %d and\n%s%s", wanted_, result_.status, result_.out, \
                  result_.err);                                                              \
    } while (0)

#define assert_failure(run, wanted_status, part)                                           \
    do {                                                                                   \
        test_result result_ = (run);                                                       \
        cr_expect(result_.status == (wanted_status) && strstr(result_.err, part),          \
                  "wanted status %d and %s\ngot status %d and\n%s%s", wanted_status, part, \
                  result_.status, result_.out, result_.err);                               \
    } while (0)

#define assert_refused(run, part) assert_failure(run, 2, part)
#define assert_failed(run, part) assert_failure(run, 1, part)

/* The last run's statistics, with no white space. */
static inline char *statistics(void)
{
    char *text = test_read("stats.json", NULL), *end = text;

    for (const char *at = text; *at != '\0'; at++)
        if (*at != ' ' && *at != '\n')
            *end++ = *at;
    *end = '\0';
    return text;
}

#define assert_counts(read, created, written, dropped, rejected)                             \
    test_assert_contains(statistics(),                                                       \
                         "\"read\":" #read ",\"created\":" #created ",\"written\":" #written \
                         ",\"dropped\":" #dropped ",\"rejected\":" #rejected)

#define WITH_REJECTS "\nrejects: {path: rejects.jsonl, limit: 100}"

#endif
