#include "launcher.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

test_process start_ranks(int count, const char *arguments)
{
    const char *line = test_format("echo $$ > pid.$OMPI_COMM_WORLD_RANK; exec '%s' %s",
                                   test_command_path(), arguments);

    if (geteuid() == 0) {
        setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
        setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
    }
    /* clang-format off */
    return test_start((const char *const[]){
        MPIRUN, "-n", test_format("%d", count), "--oversubscribe", "--bind-to", "none",
        "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
#if MPIRUN_MAJOR < 5 /* later ones refuse loopback on a machine that has another interface */
        "--mca", "oob_tcp_if_include", "lo",
#endif
        "--mca", "odls_base_sigkill_timeout", "0", /* or each failure takes two seconds */
        "sh", "-c", line, NULL});
    /* clang-format on */
}

test_result run_ranks(int count, const char *arguments)
{
    return test_wait(start_ranks(count, arguments));
}

void signal_rank(int rank, int signal_number)
{
    long process = strtol(test_read(test_format("pid.%d", rank), NULL), NULL, 10);

    cr_assert(process > 1 && kill((pid_t)process, signal_number) == 0);
}
