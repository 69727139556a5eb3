/* Makes one of weir's requests to the system fail. The linker sends them all through here. */
#ifndef TEST_FAULTS_H
#define TEST_FAULTS_H

#include <stdbool.h>

/* Fails request `number` from now, counting from 1; if `lasting`, every later allocation too. */
void faults_arm(long number, bool lasting);

/* Returns whether the fault happened. */
bool faults_disarm(void);

/* How many requests there have been since faults_arm(). */
long faults_requests(void);

/* Whether allocations are left out, and so neither counted nor failed. */
void faults_spare_memory(bool spare);

/* Counts a request. Returns whether it is to fail, with `cause` in errno. */
bool faults_strike(const char *call, int cause);

/* The call that has failed since faults_arm(), or "". */
const char *faults_struck(void);

/* The labels give the functions the names that the linker's --wrap expects. Modules call them too.
 */
#define WRAPPER(type, name, parameters) \
    __attribute__((visibility("default"))) type wrap_##name parameters __asm__("__wrap_" #name)

#define WRAP(type, name, cause, failure, parameters, arguments)                 \
    type real_##name parameters __asm__("__real_" #name);                       \
    WRAPPER(type, name, parameters);                                            \
    type wrap_##name parameters                                                 \
    {                                                                           \
        return faults_strike(#name, cause) ? (failure) : real_##name arguments; \
    }

#endif
