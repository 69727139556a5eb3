/* The weir command. It is a client of the public headers like any other. */
#include "arguments.h"
#include "memory.h"
#include "terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static int show_help(const char *topic)
{
    invocation call = {.operands = &topic, .operand_count = topic != NULL, .flags.output = "-"};
    return help_command(&call);
}

static int show_version(void)
{
    weir_buffer text = {0};

    weir_buffer_printf(&text, "weir %s\n", WEIR_BUILD_VERSION);
    return deliver(&text, "-");
}

static int refuse_command(const char *name)
{
    weir_nearest nearest = {.wanted = name};

    for (const command *known = commands; known->name != NULL; known++)
        weir_nearest_offer(&nearest, known->name);
    /* A file where the command should be. */
    if (weir_path_has_extension(name, ".yaml") || weir_path_has_extension(name, ".yml"))
        nearest.best = "run";
    else if (strpbrk(name, "./") != NULL)
        nearest.best = "load";
    if (nearest.best == NULL)
        return refuse_usage("unknown command \"%s\"; `weir help` lists them", name);
    return refuse_usage("unknown command \"%s\"; the nearest is \"%s\"", name, nearest.best);
}

static int run_invocation(invocation *call)
{
    /* A job remembers that it could not be read, and says so when it is used. */
    if (call->command->reads_job) {
        call->job = weir_job_create();
        weir_job_set_max_size(call->job, call->flags.max_job_size);
        weir_job_read_file(call->job, call->operands[0]);
    }
    int status = call->command->run(call);
    weir_job_destroy(call->job);
    return status;
}

static int dispatch(char **arguments)
{
    const char *name = arguments[0];

    if (name == NULL)
        return refuse_usage(
            "usage: weir load|copy|peek|run|check|graph|bench|help ...; `weir help` says more");
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        return show_help(NULL);
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0 || strcmp(name, "version") == 0)
        return show_version();

    invocation call = {.command = find_command(name)};
    if (call.command == NULL)
        return refuse_command(name);
    int status = read_arguments(&call, arguments + 1);
    if (status != EXIT_DONE)
        return status;
    return call.wants_help ? show_help(name) : run_invocation(&call);
}

/* Otherwise an output could be given a closed one's number, and get the messages meant for it. Each
 * is opened the wrong way round, so that using it still fails. */
static bool fill_standard_descriptors(void)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0 &&
            open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return false;
    return true;
}

int main(int count, char **arguments)
{
    if (!fill_standard_descriptors())
        return EXIT_FAILED;
    /* A closed pipe or a file-size limit is then an error of the write, and is cleaned up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    int status = dispatch(arguments + (count > 0));
    free_memory();
    return status;
}
