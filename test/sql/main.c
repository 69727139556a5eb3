/* Runs the tests under servers.sh. `--kills N`, as the first arguments, sets how often each of the
 * kill tests kills a load. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int run_with_servers(int count, char **arguments)
{
    char **line = calloc((size_t)count + 3, sizeof *line);

    if (line != NULL) {
        line[0] = SERVERS_SCRIPT;
        line[1] = "run";
        memcpy(line + 2, arguments, (size_t)count * sizeof *line);
        execv(line[0], line);
    }
    perror(SERVERS_SCRIPT);
    free(line);
    return 1;
}

int main(int count, char **arguments)
{
    if (getenv("WEIR_TEST_SERVERS") == NULL)
        return run_with_servers(count, arguments);
    if (count > 2 && strcmp(arguments[1], "--kills") == 0) {
        setenv("WEIR_TEST_KILLS", arguments[2], 1);
        arguments[2] = arguments[0];
        arguments += 2;
        count -= 2;
    }

    struct criterion_test_set *tests = criterion_initialize();
    bool passed = !criterion_handle_args(count, arguments, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return !passed;
}
