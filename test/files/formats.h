/* Runs a source into JSON Lines, for the tests of each format. */
#ifndef TEST_FILES_FORMATS_H
#define TEST_FILES_FORMATS_H

#include "support/support.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* JSON is written here with ' for ", to keep the cases legible. */
static inline char *json(const char *text)
{
    char *copy = test_format("%s", text);

    for (char *quote = copy; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    return copy;
}

static inline test_result run_job(const char *job)
{
    test_write("job.yaml", job);
    return test_weir("run", "job.yaml");
}

/* Reads the file `in` into the file `out`. `rest` is more of the job. */
static inline test_result run_source(const char *format, const char *options, const char *rest)
{
    return run_job(test_format("source: {%s: {path: in, %s}}\ntarget: {jsonl: out}\n%s", format,
                               options, rest));
}

static inline void expect_records(test_result result, const char *expected)
{
    cr_assert_eq(result.status, 0, "%s", result.err);
    const char *written = test_read("out", NULL);
    cr_expect_str_eq(written, json(expected), "wrote\n%s\nand not\n%s", written, json(expected));
    remove(test_path("out"));
}

static inline void expect_failure(test_result result, const char *place, const char *cause)
{
    cr_expect_neq(result.status, 0, "no failure for: %s", cause);
    cr_expect(strstr(result.err, place) != NULL && strstr(result.err, cause) != NULL,
              "wanted [%s] and [%s] in: %s", place, cause, result.err);
    cr_expect_not(test_exists("out"));
    remove(test_path("out"));
}

static inline char *repeated(const char *text, size_t times)
{
    size_t size = strlen(text);
    char *all = test_keep(calloc(times * size + 1, 1));

    for (size_t i = 0; i < times; i++)
        memcpy(all + i * size, text, size + 1);
    return all;
}

#endif
