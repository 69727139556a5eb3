/* What tests in every folder need. A function that cannot do its job fails the test.
 *
 * Criterion runs each test in a process of its own. Every string returned here lasts until that
 * process ends and is never freed by the caller. Call these from the test's own thread. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Text */

char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Takes over memory from malloc(), to be freed when the test ends. */
void *test_keep(void *memory);

#define test_assert_contains(text, part) test_assert_contains_at(text, part, __FILE__, __LINE__)
void test_assert_contains_at(const char *text, const char *part, const char *file, int line);

/* Files. A relative name is taken from the test's folder. */

/* The test's own folder: made, and made the working directory, by the first call that needs it,
 * and removed when the test ends. */
const char *test_folder(void);
const char *test_path(const char *name);
bool test_exists(const char *name);

/* Both return the file's full path. */
const char *test_write(const char *name, const char *text);
const char *test_write_bytes(const char *name, const void *bytes, size_t size);

/* The file's bytes, followed by a zero. `size` may be NULL. */
char *test_read(const char *name, size_t *size);

/* A path in the source tree, such as "examples/orders.csv". */
const char *test_source_path(const char *name);

/* A path in the optional folder ../shared, such as "data/runways.csv". Skips the test if the file
 * is not there. */
const char *test_shared_path(const char *name);

const char *test_command_path(void);
const char *test_module_folder(void);

/* Programs. They run in the test's folder, with an empty standard input. */

typedef struct {
    int status; /* the exit status, or 128 + the signal that ended it */
    char *out, *err;
    size_t out_size;
} test_result;

typedef struct {
    pid_t pid;
    const char *out_path, *err_path;
} test_process;

/* `arguments` ends with NULL; the program is looked for in PATH. */
test_process test_start(const char *const *arguments);
test_result test_wait(test_process process);

#define test_run(...) test_wait(test_start((const char *const[]){__VA_ARGS__, NULL}))
#define test_weir(...) test_run(test_command_path(), __VA_ARGS__)
#define test_weir_start(...) \
    test_start((const char *const[]){test_command_path(), __VA_ARGS__, NULL})

/* Runs a line of sh, in which `weir` is the command that was just built. */
test_result test_shell(const char *line);

/* Random numbers: the same for the same seed, on any machine. Any thread may own a generator.
 *
 *     test_random random = {42};
 */

typedef struct {
    uint64_t state;
} test_random;

uint64_t test_random_next(test_random *random);
uint64_t test_random_below(test_random *random, uint64_t limit);

#endif
