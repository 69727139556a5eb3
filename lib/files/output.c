/* A regular file is written with no name, so that not even a killed run leaves anything, and gets
 * its name in one step once it is on the disk. Where the file system has no such files, a hidden
 * name stands in. */
#include "output.h"

#include "claim.h"
#include "compression.h"
#include "disk.h"
#include "place.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { COPY_PORTION = 256 << 10, DESCRIPTOR_PATH_SIZE = 32 };

const char *const weir_output_modes[] = {"replace", "create", "append", NULL};

struct weir_output {
    char name[PATH_MAX];
    weir_output_mode mode;
    int descriptor;
    int receiver; /* the pipe or device that a held output goes to, else -1 */
    bool special, finished;
    weir__packer *packer;
    weir_buffer packed;
    weir__disk_writer disk;

    weir__claim claim;
    weir__place place;
    char hidden[PATH_MAX]; /* the name that the file has for now, if any */
    int extended;          /* the locked file that is being appended to, else -1 */
    struct stat old;
};

static const char *descriptor_path(int descriptor, char path[DESCRIPTOR_PATH_SIZE])
{
    snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", descriptor);
    return path;
}

/* The descriptor that a path stands for, or -1. Opening it anew would truncate or misplace. */
static int inherited_descriptor(const char *path)
{
    static const char numbered[] = "/dev/fd/";
    char *end;

    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    if (strncmp(path, numbered, sizeof numbered - 1) != 0)
        return -1;
    long number = strtol(path + sizeof numbered - 1, &end, 10);
    return *end == '\0' && number > 0 && number < INT_MAX ? (int)number : -1;
}

static weir_status open_inherited(weir_context *context, weir_output *output, int inherited,
                                  weir_error *error)
{
    char path[DESCRIPTOR_PATH_SIZE];

    output->special = true;
    if (inherited == STDOUT_FILENO)
        snprintf(output->name, sizeof output->name, "standard output");
    if (fstat(inherited, &output->old) != 0)
        return weir__system_fail(error, output->name, "write");
    /* A pipe of our own can be written without blocking, and so without missing a cancel. */
    if (S_ISFIFO(output->old.st_mode))
        output->descriptor =
            open(descriptor_path(inherited, path), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (output->descriptor < 0 && (output->descriptor = fcntl(inherited, F_DUPFD_CLOEXEC, 0)) < 0)
        return weir__system_fail(error, output->name, "write");

    output->claim.path = output->name;
    weir_status status = weir__claim_take(&output->claim, output->name, error);
    return status == WEIR_OK ? weir__check_one_old(context, output->name, &output->old,
                                                   WEIR_OUTPUT_REPLACE, error)
                             : status;
}

static weir_status open_special(weir_context *context, weir_output *output, weir_error *error)
{
    output->special = true;
    while ((output->descriptor = open(output->name, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) <
           0) {
        if (errno != ENXIO || !S_ISFIFO(output->old.st_mode))
            return weir__system_fail(error, output->name, "write");
        /* The pipe has no reader yet, and nothing but time tells when it has. */
        if (!weir_context_sleep(context, 0.01))
            return weir_error_set(error, WEIR_CANCELLED, "%s", weir_status_text(WEIR_CANCELLED));
    }
    return WEIR_OK;
}

static bool open_temporary(weir_output *output, mode_t permissions)
{
    const char *folder = output->place.anchor;

    /* Without /proc, a nameless file could never be given a name. */
    if (access("/proc/self/fd", X_OK) == 0 &&
        (output->descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, permissions)) >= 0)
        return true;
    if (weir__hidden_name(folder, output->hidden))
        output->descriptor =
            open(output->hidden, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, permissions);
    if (output->descriptor < 0)
        output->hidden[0] = '\0';
    return output->descriptor >= 0;
}

static weir_status copy_extended(weir_context *context, weir_output *output, weir_error *error)
{
    output->extended = open(output->place.path, O_RDWR | O_CLOEXEC);
    if (output->extended < 0)
        return weir__system_fail(error, output->name, "append");
    if (flock(output->extended, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return weir_error_set(error, WEIR_FAILED, "%s: another run is appending to this file",
                              output->name);
    return weir__copy_file(context, output->extended, output->descriptor, output->name, error);
}

static weir_status open_regular(weir_context *context, weir_output *output, bool exists,
                                weir_error *error)
{
    const char *name = output->name;

    if (name[0] == '\0' || name[strlen(name) - 1] == '/')
        return weir_error_set(error, WEIR_FAILED, "\"%s\" is not the name of a file", name);
    if (!weir__place_find(&output->place, name))
        return weir__system_fail(error, name, "write");
    output->claim.path = output->place.path;

    weir_status status = weir__claim_take(&output->claim, name, error);
    if (status == WEIR_OK && exists)
        status = weir__check_one_old(context, output->name, &output->old, output->mode, error);
    if (status != WEIR_OK)
        return status;
    if ((exists && access(name, W_OK) != 0) || !open_temporary(output, exists ? 0600 : 0666) ||
        (exists && !weir__inherit(output->descriptor, &output->old)))
        return weir__system_fail(error, name, "write");

    if (output->mode == WEIR_OUTPUT_APPEND && !exists)
        output->mode = WEIR_OUTPUT_CREATE;
    return output->mode == WEIR_OUTPUT_APPEND ? copy_extended(context, output, error) : WEIR_OK;
}

static weir_status open_path(weir_context *context, weir_output *output, const char *path,
                             weir_error *error)
{
    weir__compression compression = weir__compression_of_path(path);
    int inherited = inherited_descriptor(path);
    int threads = context != NULL ? weir_context_settings(context)->threads : 0;

    if (snprintf(output->name, sizeof output->name, "%s", path) >= PATH_MAX)
        return weir_error_set(error, WEIR_FAILED, "%.60s...: the path is too long", path);
    if (compression != WEIR__PLAIN &&
        (output->packer = weir__packer_create(compression, threads)) == NULL)
        return weir_error_no_memory(error);
    if (inherited >= 0)
        return open_inherited(context, output, inherited, error);

    bool exists = stat(path, &output->old) == 0;
    if (!exists && errno != ENOENT)
        return weir__system_fail(error, path, "write");
    if (exists && !S_ISREG(output->old.st_mode))
        return open_special(context, output, error);
    return open_regular(context, output, exists, error);
}

weir_status weir_output_open(weir_context *context, const char *path, weir_output_mode mode,
                             weir_output **output, weir_error *error)
{
    weir_output *made = calloc(1, sizeof *made);

    *output = NULL;
    if (made == NULL)
        return weir_error_no_memory(error);
    made->mode = mode;
    made->descriptor = made->receiver = made->extended = -1;

    weir_status status = open_path(context, made, path, error);
    if (status == WEIR_OK)
        *output = made;
    else
        weir_output_close(made, false, NULL);
    return status;
}

weir_status weir__output_hold(weir_output *output, weir_error *error)
{
    if (!weir_output_is_direct(output))
        return WEIR_OK;
    output->receiver = output->descriptor;
    return weir_scratch_open(&output->descriptor, error);
}

int weir__output_descriptor(const weir_output *output)
{
    return output->descriptor;
}

bool weir_output_is_direct(const weir_output *output)
{
    return output->special && output->receiver < 0;
}

static weir_status put(weir_context *context, weir_output *output, const char *bytes, size_t size,
                       bool last, weir_error *error)
{
    if (output->packer != NULL) {
        output->packed.size = 0;
        weir__pack(output->packer, bytes, size, last, &output->packed);
        if (output->packed.failed)
            return weir_error_no_memory(error);
        bytes = output->packed.data;
        size = output->packed.size;
    }

    if (output->special)
        return weir__write_all(context, output->descriptor, output->name, bytes, size, error);
    return weir__disk_write(&output->disk, output->descriptor, output->name, bytes, size, last,
                            error);
}

weir_status weir_output_write(weir_context *context, weir_output *output, const void *bytes,
                              size_t size, weir_error *error)
{
    return put(context, output, bytes, size, false, error);
}

/* Into `output` if there is one, else into `to`. */
static weir_status copy(weir_context *context, int from, weir_output *output, int to,
                        const char *name, weir_error *error)
{
    char *portion = malloc(COPY_PORTION);
    weir_status status = portion == NULL ? weir_error_no_memory(error) : WEIR_OK;

    for (ssize_t offset = 0, size = 1; size > 0 && status == WEIR_OK; offset += size) {
        size = pread(from, portion, COPY_PORTION, offset);
        if (size < 0)
            status = weir__system_fail(error, name, "copy");
        else if (output != NULL)
            status = weir_output_write(context, output, portion, (size_t)size, error);
        else
            status = weir__write_all(context, to, name, portion, (size_t)size, error);
    }
    free(portion);
    return status;
}

weir_status weir_output_copy(weir_context *context, weir_output *output, int descriptor,
                             weir_error *error)
{
    return copy(context, descriptor, output, -1, output->name, error);
}

weir_status weir__copy_file(weir_context *context, int from, int to, const char *name,
                            weir_error *error)
{
    return copy(context, from, NULL, to, name, error);
}

/* Whether the name is still as it was found, where the mode depends on that. */
static weir_status check_undisturbed(const weir_output *output, weir_error *error)
{
    struct stat now;
    bool exists = lstat(output->place.path, &now) == 0;

    if (output->mode == WEIR_OUTPUT_APPEND
            ? exists && weir__same_content(&now, &output->old)
            : !exists || (output->mode == WEIR_OUTPUT_REPLACE && !S_ISDIR(now.st_mode)))
        return WEIR_OK;
    return weir_error_set(error, WEIR_FAILED, "%s: something else wrote this file during the run",
                          output->name);
}

weir_status weir_output_finish(weir_context *context, weir_output *output, weir_error *error)
{
    if (output->finished)
        return WEIR_OK;
    output->finished = true;

    weir_status status = put(context, output, NULL, 0, true, error);
    if (status != WEIR_OK || output->special)
        return status;
    if (fsync(output->descriptor) != 0)
        return weir__system_fail(error, output->name, "write");
    if (!weir__place_make_folders(&output->place))
        return weir__system_fail(error, output->name, "make its folder");
    return check_undisturbed(output, error);
}

typedef enum { NOT_NAMED, ADDED, EXCHANGED, OVERWROTE } naming;

static naming name_file(weir_output *output)
{
    const char *path = output->place.path;
    char own[DESCRIPTOR_PATH_SIZE];

    if (output->hidden[0] == '\0') {
        descriptor_path(output->descriptor, own);
        if (linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
            return ADDED;
        if (errno != EEXIST || output->mode == WEIR_OUTPUT_CREATE ||
            !weir__hidden_name(output->place.anchor, output->hidden) ||
            linkat(AT_FDCWD, own, AT_FDCWD, output->hidden, AT_SYMLINK_FOLLOW) != 0)
            return NOT_NAMED;
    }
    /* An exchange keeps the old file at hand until the new name is known to last. */
    if (renameat2(AT_FDCWD, output->hidden, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
        return EXCHANGED;
    if (errno != ENOENT && errno != EINVAL && errno != ENOSYS)
        return NOT_NAMED;
    naming result = access(path, F_OK) == 0 ? OVERWROTE : ADDED;
    return rename(output->hidden, path) == 0 ? result : NOT_NAMED;
}

static weir_status keep_file(weir_output *output, weir_error *error)
{
    weir_status status = check_undisturbed(output, error);

    if (status != WEIR_OK)
        return status;
    naming named = name_file(output);
    if (named != NOT_NAMED && weir__place_sync(&output->place))
        return WEIR_OK;

    status = weir__system_fail(error, output->name, "save");
    if (named == OVERWROTE || (named == ADDED && unlink(output->place.path) != 0) ||
        (named == EXCHANGED && rename(output->hidden, output->place.path) != 0))
        weir_error_set(error, status, "%s: was written, but may not outlast a power cut",
                       output->name);
    return status;
}

weir_status weir_output_close(weir_output *output, bool keep, weir_error *error)
{
    if (output == NULL)
        return WEIR_OK;

    weir_status status = keep ? weir_output_finish(NULL, output, error) : WEIR_OK;
    if (keep && status == WEIR_OK && !output->special)
        status = keep_file(output, error);
    if (keep && status == WEIR_OK && output->receiver >= 0)
        status = weir__copy_file(NULL, output->descriptor, output->receiver, output->name, error);

    weir__disk_writer_free(&output->disk);
    if (output->hidden[0] != '\0')
        unlink(output->hidden);
    if ((!keep || status != WEIR_OK) && output->finished && !output->special)
        weir__place_remove_folders(&output->place);
    /* A regular file's faults have all been reported by fsync. */
    if (output->descriptor >= 0 && close(output->descriptor) != 0 && output->special && keep &&
        status == WEIR_OK)
        status = weir__system_fail(error, output->name, "write");
    if (output->receiver >= 0)
        close(output->receiver);
    if (output->extended >= 0)
        close(output->extended);
    weir__claim_release(&output->claim);
    weir__packer_destroy(output->packer);
    weir_buffer_free(&output->packed);
    free(output);
    return status;
}
