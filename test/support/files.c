#include "support.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *folder;
static pid_t folder_owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    if (getpid() == folder_owner && nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        perror(folder);
}

const char *test_folder(void)
{
    if (folder == NULL) {
        const char *parent = getenv("TMPDIR");

        folder = test_format("%s/weir-test-XXXXXX", parent != NULL ? parent : "/tmp");
        folder_owner = getpid();
        cr_assert(mkdtemp(folder) != NULL && chdir(folder) == 0, "cannot make %s", folder);
        cr_assert(atexit(remove_folder) == 0);
    }
    return folder;
}

const char *test_path(const char *name)
{
    return name[0] == '/' ? name : test_format("%s/%s", test_folder(), name);
}

bool test_exists(const char *name)
{
    return access(test_path(name), F_OK) == 0;
}

const char *test_write_bytes(const char *name, const void *bytes, size_t size)
{
    const char *path = test_path(name);
    FILE *file = fopen(path, "we");

    cr_assert(file != NULL, "cannot create %s", path);
    bool written = fwrite(bytes, 1, size, file) == size;
    bool closed = fclose(file) == 0;
    cr_assert(written && closed, "cannot write %s", path);
    return path;
}

const char *test_write(const char *name, const char *text)
{
    return test_write_bytes(name, text, strlen(text));
}

char *test_read(const char *name, size_t *size)
{
    const char *path = test_path(name);
    FILE *file = fopen(path, "re");
    struct stat status = {0};

    cr_assert(file != NULL && fstat(fileno(file), &status) == 0, "cannot open %s", path);
    char *bytes = test_keep(calloc((size_t)status.st_size + 1, 1));
    size_t count = fread(bytes, 1, (size_t)status.st_size, file);
    cr_assert(!ferror(file) && fclose(file) == 0, "cannot read %s", path);
    if (size != NULL)
        *size = count;
    return bytes;
}

const char *test_source_path(const char *name)
{
    return test_format("%s/%s", TEST_SOURCE_FOLDER, name);
}

const char *test_shared_path(const char *name)
{
    const char *shared = getenv("WEIR_SHARED");
    const char *path =
        test_format("%s/%s", shared != NULL ? shared : TEST_SOURCE_FOLDER "/../shared", name);

    if (access(path, F_OK) != 0)
        cr_skip_test("%s is not there", path);
    return path;
}

const char *test_command_path(void)
{
    return TEST_COMMAND;
}

const char *test_module_folder(void)
{
    return TEST_MODULE_FOLDER;
}
