/* The requests that a job makes beyond those of the engine. */
#ifndef TEST_FAULTS_REQUESTS_H
#define TEST_FAULTS_REQUESTS_H

#include "engine/faults/faults.h"

/* Lets SQLite's own allocations, reads and writes fail too. Call it before any other use of it. */
void faults_include_sqlite(void);

#endif
