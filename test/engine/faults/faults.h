/* Makes one of the engine's requests to the system fail. The linker sends them all through here. */
#ifndef TEST_FAULTS_H
#define TEST_FAULTS_H

#include <stdbool.h>

/* Fails request `number` from now, counting from 1; if `lasting`, every later allocation too. */
void faults_arm(long number, bool lasting);

/* Returns whether the fault happened. */
bool faults_disarm(void);

/* How many requests there have been since faults_arm(). */
long faults_requests(void);

#endif
