/* Checks on a line of sh, for tests that use weir as its users do. */
#ifndef TEST_SUPPORT_LINES_H
#define TEST_SUPPORT_LINES_H

#include "support.h"

#include <criterion/criterion.h>

/* Both return what the line wrote to standard error. */
static inline const char *must_print(const char *line, const char *expected)
{
    test_result result = test_shell(line);

    cr_assert_eq(result.status, 0, "%s: %s", line, result.err);
    cr_assert_str_eq(result.out, expected, "%s gave [%s] and [%s]", line, result.out, result.err);
    return result.err;
}

/* A line that fails must leave no out.csv. */
static inline const char *must_fail(const char *line, const char *cause)
{
    test_result result = test_shell(line);

    cr_assert_neq(result.status, 0, "%s: %s", line, result.err);
    test_assert_contains(result.err, cause);
    cr_assert_not(test_exists("out.csv"));
    return result.err;
}

#endif
