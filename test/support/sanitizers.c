/* Makes Criterion and the sanitizers work together. Criterion passes a test whose process exits
 * with a bad status after its last assertion, so every report has to end in a signal. */
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED const char *__asan_default_options(void)
{
    return "abort_on_error=1";
}

EXPORTED const char *__ubsan_default_options(void)
{
    return "abort_on_error=1:print_stacktrace=1";
}

EXPORTED const char *__tsan_default_options(void)
{
    return "halt_on_error=1:abort_on_error=1";
}

#if defined(TEST_THREAD_SANITIZER) && defined(__x86_64__)
/* Criterion picks addresses for its shared memory with rand_r(). This one keeps them in a range
 * that ThreadSanitizer leaves to the program, so tests must not call it. */
EXPORTED int rand_r(unsigned *seed)
{
    *seed = *seed * 1103515245U + 12345U;
    return (int)(0x350000 + (*seed >> 16 & 0x3fff));
}
#endif
