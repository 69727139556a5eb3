/* Lets Criterion run under qemu on a kernel that has not been told about it. Criterion starts each
 * test by executing its own program again, which here has to go through the emulator. */
#ifdef TEST_EMULATOR

#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 64 };

__attribute__((visibility("default"))) int execve(const char *path, char *const arguments[],
                                                  char *const environment[])
{
    const char *wrapped[MOST_ARGUMENTS] = {"env", TEST_EMULATOR, "-0", arguments[0], path};
    size_t count = 0;

    while (wrapped[count] != NULL)
        count++;
    for (size_t i = 1; arguments[i] != NULL && count < MOST_ARGUMENTS - 1; i++)
        wrapped[count++] = arguments[i];
    return (int)syscall(SYS_execve, "/usr/bin/env", wrapped, environment);
}

#endif
