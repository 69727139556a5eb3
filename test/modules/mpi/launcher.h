/* Running the command under mpirun, on this machine's loopback alone. */
#ifndef TEST_MPI_LAUNCHER_H
#define TEST_MPI_LAUNCHER_H

#include "../../sql/database.h"

/** `arguments` are words for the shell. Each rank leaves its process id in the file pid.RANK. */
test_process start_ranks(int count, const char *arguments);
test_result run_ranks(int count, const char *arguments);

void signal_rank(int rank, int signal_number);

#endif
