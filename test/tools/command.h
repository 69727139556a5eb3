/* Running the command in the test's folder. */
#ifndef TEST_TOOLS_COMMAND_H
#define TEST_TOOLS_COMMAND_H

#include "support/support.h"

#include <criterion/criterion.h>
#include <string.h>

#define PEOPLE "id,name\n1,ann\n2,bob\n"

static inline void write_people(void)
{
    test_write("people.csv", PEOPLE);
}

/* Runs a line of sh, and fails the test unless it ends with that status. */
static inline test_result expect(int status, const char *line)
{
    test_result result = test_shell(line);

    cr_assert_eq(result.status, status, "%s\nended with %d: %s", line, result.status, result.err);
    return result;
}

#define assert_prints(line, text) cr_assert_str_eq(expect(0, line).out, text)
#define assert_says(status, line, part) test_assert_contains(expect(status, line).err, part)

#endif
