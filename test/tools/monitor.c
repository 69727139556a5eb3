#include "command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(monitor, .init = write_people, .timeout = 60);

/* Sends the signal once the job has begun, which its Lua shows by printing. */
static void interrupt(const char *step, int signal_number)
{
    test_write("job.yaml", test_format("source: {csv: people.csv}\nsteps:\n  - script: |\n"
                                       "      function each(self, r) print('begun') %s end\n"
                                       "targets: [{csv: out.csv}, {sqlite: {path: x.db, table: "
                                       "people, mode: append}}]\nrejects: r.jsonl\n",
                                       step));
    expect(0, "weir load people.csv x.db --mode replace && cp x.db before");
    test_process process = test_weir_start("run", "job.yaml");
    while (strstr(test_read(process.err_path, NULL), "begun") == NULL)
        usleep(1000);
    kill(process.pid, signal_number);

    test_result result = test_wait(process);
    cr_assert_eq(result.status, 128 + signal_number, "%s", result.err);
    assert_prints("cmp x.db before && ls -A", "before\njob.yaml\npeople.csv\nx.db\n");
}

Test(monitor, a_signal_ends_an_endless_loop_and_nothing_is_kept)
{
    interrupt("while true do pcall(function() while true do end end) end", SIGINT);
    interrupt("while true do end", SIGTERM);
}

Test(monitor, the_watchdog_ends_what_cannot_be_cancelled)
{
    interrupt("string.find(('a'):rep(99), ('a-'):rep(50) .. 'b')", SIGINT);
}

Test(monitor, a_signal_ends_a_wait_for_input)
{
    cr_assert_eq(mkfifo(test_path("pipe"), 0600), 0);
    test_process process = test_weir_start("load", "pipe", "out.csv", "--stats", "s.json");
    int descriptor = open("pipe", O_WRONLY);

    cr_assert_gt(write(descriptor, PEOPLE, strlen(PEOPLE)), 0);
    kill(process.pid, SIGINT);
    cr_assert_eq(test_wait(process).status, 130);
    cr_assert_not(test_exists("out.csv"));
    test_assert_contains(test_read("s.json", NULL), "\"status\": \"cancelled\"");
    close(descriptor);
}

Test(monitor, a_closed_pipe_and_a_size_limit_are_errors)
{
    expect(0, "(echo n; seq 2 200000) > many.csv");
    assert_says(0, "(weir load many.csv - --to csv; echo status $? >&2) | head -c 1", "status 1");
    assert_says(1, "ulimit -f 64; weir load many.csv out.csv", "out.csv");
    cr_assert_not(test_exists("out.csv"));
}

/* What a command shows on a terminal while its input takes its time. */
static const char *on_terminal(const char *environment)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    char *shown = test_keep(calloc(1, 1 << 16));
    size_t size = 0;
    ssize_t got;

    cr_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    test_process process = test_start((const char *const[]){
        "sh", "-c",
        test_format("(cat people.csv; until [ -e seen ]; do sleep 0.02; done; rm seen) | "
                    "TERM=xterm %s '%s' load - - --to csv 2> %s",
                    environment, test_command_path(), ptsname(terminal)),
        NULL});
    /* Reading fails when the command has ended. */
    for (bool seen = false; (got = read(terminal, shown + size, (1 << 16) - 1 - size)) > 0;) {
        size += (size_t)got;
        if (!seen && (seen = strstr(shown, "/s") != NULL))
            test_write("seen", "");
    }
    cr_assert_str_eq(test_wait(process).out, PEOPLE);
    close(terminal);
    return shown;
}

Test(monitor, progress_and_colour_are_for_a_terminal_alone)
{
    test_assert_contains(on_terminal("NO_COLOR="), "/s\r\033[K\033[1m2 read, 2 written");
    test_assert_contains(on_terminal("NO_COLOR=1"), "/s\r\033[K2 read, 2 written");
    cr_assert_null(strpbrk(expect(0, "weir load people.csv out.csv").err, "\r\033"));
}

Test(monitor, a_message_holds_nothing_that_a_terminal_acts_on)
{
    test_result result = test_weir("load", "a\033]0;b\a\n\xc2\x9b\xff\xe2\x80\xaeé.csv", "out.csv");
    test_assert_contains(result.err, "a\\x1b]0;b\\x07\\n\\xc2\\x9b\\xff\\xe2\\x80\\xaeé.csv");
}
