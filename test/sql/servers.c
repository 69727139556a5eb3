/* Starts the test program again under servers.sh, unless it runs there already. `--kills N`, as the
 * first arguments, sets how often each of the kill tests kills a load. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/internal/ordered-set.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Criterion has the main function, and glibc gives a constructor the same arguments. */
__attribute__((constructor)) static void run_with_servers(int count, char **arguments)
{
    int skipped = count > 2 && strcmp(arguments[1], "--kills") == 0 ? 2 : 0;

    if (skipped == 0 && getenv("WEIR_TEST_SERVERS") != NULL)
        return;

    char **line = calloc((size_t)count + 3, sizeof *line);
    if (line != NULL && (skipped == 0 || setenv("WEIR_TEST_KILLS", arguments[2], 1) == 0)) {
        line[0] = SERVERS_SCRIPT;
        line[1] = "run";
        line[2] = arguments[0];
        memcpy(line + 3, arguments + 1 + skipped, (size_t)(count - 1 - skipped) * sizeof *line);
        execv(line[0], line);
    }
    perror(SERVERS_SCRIPT);
    _exit(1);
}

static void leave_out_mysql(struct criterion_suite_set *suite)
{
    FOREACH_SET(struct criterion_test * test, suite->tests)
    {
        test->data->disabled |= strstr(test->name, "mysql") != NULL;
    }
}

/* Tests that skipped themselves would each cost a process. */
ReportHook(PRE_ALL)(struct criterion_test_set *all)
{
    if (getenv("WEIR_TEST_MYSQL") != NULL)
        return;
    FOREACH_SET(struct criterion_suite_set * suite, all->suites)
    {
        if (suite->tests != NULL)
            leave_out_mysql(suite);
    }
}
