#include "support.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void redirect(posix_spawn_file_actions_t *actions, int descriptor, const char *path)
{
    int flags = descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;

    cr_assert(posix_spawn_file_actions_addopen(actions, descriptor, path, flags, 0600) == 0);
}

/* A test runner started in the background ignores SIGINT, and its children would too. */
static void reset_signals(posix_spawnattr_t *attributes)
{
    sigset_t all;

    sigfillset(&all);
    cr_assert(posix_spawnattr_setsigdefault(attributes, &all) == 0);
    cr_assert(posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGDEF) == 0);
}

test_process test_start(const char *const *arguments)
{
    static int started;
    test_process process = {.out_path = test_format("%s.%d.out", test_folder(), started),
                            .err_path = test_format("%s.%d.err", test_folder(), started)};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    started++;
    cr_assert(posix_spawn_file_actions_init(&actions) == 0);
    cr_assert(posix_spawnattr_init(&attributes) == 0);
    redirect(&actions, STDIN_FILENO, "/dev/null");
    redirect(&actions, STDOUT_FILENO, process.out_path);
    redirect(&actions, STDERR_FILENO, process.err_path);
    reset_signals(&attributes);

    int error = posix_spawnp(&process.pid, arguments[0], &actions, &attributes,
                             (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    cr_assert(error == 0, "cannot start %s: %s", arguments[0], strerror(error));
    return process;
}

test_result test_wait(test_process process)
{
    test_result result = {0};
    int status = 0;

    cr_assert(TEMP_FAILURE_RETRY(waitpid(process.pid, &status, 0)) == process.pid);
    result.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    result.out = test_read(process.out_path, &result.out_size);
    result.err = test_read(process.err_path, NULL);
    cr_assert(unlink(process.out_path) == 0 && unlink(process.err_path) == 0);

    /* Otherwise a test that expects the program to fail would take a sanitizer's report for that.
     */
    cr_assert(strstr(result.err, "Sanitizer") == NULL && !strstr(result.err, ": runtime error: "),
              "%s", result.err);
    return result;
}

test_result test_shell(const char *line)
{
    return test_run("sh", "-c", test_format("PATH=\"${0%%/*}:$PATH\"\n%s", line),
                    test_command_path());
}
