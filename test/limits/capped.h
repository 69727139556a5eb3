/* Running the command with no more memory than the job should need. */
#ifndef TEST_LIMITS_CAPPED_H
#define TEST_LIMITS_CAPPED_H

#include "support/support.h"

#include <criterion/criterion.h>
#include <string.h>

/* Runs a line of sh, in which `weir` has two threads and that many MiB. */
static inline test_result capped(int mebibytes, const char *line)
{
#ifdef TEST_WITHOUT_CAP
    const char *cap = ":";
#else
    const char *cap = "ulimit -d";
#endif
    return test_shell(test_format("weir() (%s %d; exec weir \"$@\" --threads 2 --quiet)\n%s", cap,
                                  mebibytes * 1024, line));
}

static inline void expect_refusal(int mebibytes, const char *line, const char *limit)
{
    test_result result = capped(mebibytes, line);

    cr_expect((result.status == 1 || result.status == 2) && strstr(result.err, limit) != NULL,
              "%s\nended with %d: %s", line, result.status, result.err);
    cr_expect_not(test_exists("out.csv"), "%s", line);
}

static inline void expect_output(int mebibytes, const char *line, const char *output)
{
    test_result result = capped(mebibytes, line);

    cr_expect(result.status == 0 && strcmp(result.out, output) == 0, "%s\ngave %d: %.200s\n%s",
              line, result.status, result.out, result.err);
}

#endif
