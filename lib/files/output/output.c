/* An output's bytes are compressed if its name says so. They then go to the draft of a regular
 * file, or to a receiver, such as a pipe or a device, which cannot give them back. */
#include "output.h"

#include "disk.h"
#include "files/common/compression.h"
#include "files/common/system.h"
#include "regular.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/file_use.h>

const char *const weir_output_modes[] = {"replace", "create", "append", NULL};

struct weir_output {
    char name[PATH_MAX];
    bool finished;
    weir__packer *packer; /* may be NULL */
    weir_buffer packed;

    bool regular;
    weir__regular file;
    weir__disk_writer disk;

    int receiver;
    int held; /* the temporary file in which its bytes wait, or -1 */
    weir__path_reservation reservation;
};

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

static weir_status open_inherited(weir_output *output, int inherited, weir_error *error)
{
    char path[WEIR__DESCRIPTOR_PATH_SIZE];
    struct stat found;

    if (inherited == STDOUT_FILENO)
        snprintf(output->name, sizeof output->name, "standard output");
    if (fstat(inherited, &found) != 0)
        return weir__system_fail(error, output->name, "write");
    /* A pipe of our own can be written without blocking, and so without missing a cancel. */
    if (S_ISFIFO(found.st_mode))
        output->receiver =
            open(weir__descriptor_path(inherited, path), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (output->receiver < 0 && (output->receiver = fcntl(inherited, F_DUPFD_CLOEXEC, 0)) < 0)
        return weir__system_fail(error, output->name, "write");

    output->reservation.path = output->name;
    return weir__reservation_take(&output->reservation, output->name, error);
}

static weir_status open_receiver(weir_context *context, weir_output *output,
                                 const struct stat *found, weir_error *error)
{
    const int flags = O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

    while ((output->receiver = open(output->name, flags)) < 0) {
        if (errno != ENXIO || !S_ISFIFO(found->st_mode))
            return weir__system_fail(error, output->name, "write");
        /* The pipe has no reader yet, and nothing but time tells when it has. */
        if (!weir_context_sleep(context, 0.01))
            return weir_error_set(error, WEIR_CANCELLED, "%s", weir_status_text(WEIR_CANCELLED));
    }
    return WEIR_OK;
}

static weir_status open_path(weir_context *context, weir_output *output, const char *path,
                             weir_output_mode mode, weir_error *error)
{
    weir__compression compression = weir__compression_of_path(path);
    int inherited = inherited_descriptor(path);

    if (snprintf(output->name, sizeof output->name, "%s", path) >= PATH_MAX)
        return weir_error_set(error, WEIR_FAILED, "%.60s...: the path is too long", path);
    if (compression != WEIR__PLAIN &&
        (output->packer = weir__packer_create(context, compression)) == NULL)
        return weir_error_no_memory(error);
    if (inherited >= 0)
        return open_inherited(output, inherited, error);

    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return weir__system_fail(error, path, "write");
    if (exists && !S_ISREG(old.st_mode))
        return open_receiver(context, output, &old, error);

    output->regular = true;
    output->file.name = output->name;
    output->file.mode = mode;

    weir_status status = weir__regular_open(context, &output->file, exists ? &old : NULL, error);
    if (status == WEIR_OK)
        output->disk = (weir__disk_writer){.descriptor = weir_draft_descriptor(output->file.draft),
                                           .name = output->name};
    return status;
}

static weir_status declare(weir_context *context, const char *path, weir_error *error)
{
    weir_status status = weir_context_use_file(context, path, WEIR_FILE_OUTPUT);

    if (status == WEIR_OK || error == weir_context_error(context))
        return status;
    return weir_error_set(error, status, "%s", weir_context_error(context)->message);
}

weir_status weir_output_open(weir_context *context, const char *path, weir_output_mode mode,
                             weir_output **output, weir_error *error)
{
    weir_output *made = calloc(1, sizeof *made);

    *output = NULL;
    if (made == NULL)
        return weir_error_no_memory(error);
    made->receiver = made->held = -1;

    weir_status status = context != NULL ? declare(context, path, error) : WEIR_OK;
    if (status == WEIR_OK)
        status = open_path(context, made, path, mode, error);
    if (status == WEIR_OK)
        *output = made;
    else
        weir_output_close(made, false, NULL);
    return status;
}

weir_status weir__output_hold(weir_output *output, weir_error *error)
{
    return weir_output_is_direct(output) ? weir_scratch_open(&output->held, error) : WEIR_OK;
}

int weir__output_descriptor(const weir_output *output)
{
    return output->regular ? weir_draft_descriptor(output->file.draft) : output->held;
}

bool weir__output_is_regular(const weir_output *output)
{
    return output->regular;
}

const char *weir__output_name(const weir_output *output)
{
    return output->name;
}

bool weir_output_is_direct(const weir_output *output)
{
    return weir__output_descriptor(output) < 0;
}

/* Final bytes are those that the file will hold: any compression is done. */
static weir_status write_final(weir_context *context, weir_output *output, const char *bytes,
                               size_t size, weir_error *error)
{
    if (output->regular)
        return weir__disk_write(context, &output->disk, bytes, size, error);
    return weir__write_all(context, output->held >= 0 ? output->held : output->receiver,
                           output->name, bytes, size, error);
}

static weir_status hand_over_final(weir_context *context, weir_output *output, weir_buffer *bytes,
                                   weir_error *error)
{
    if (bytes->failed)
        return weir_error_no_memory(error);

    weir_status status = output->regular
                             ? weir__disk_hand_over(context, &output->disk, bytes, error)
                             : write_final(context, output, bytes->data, bytes->size, error);
    bytes->size = 0;
    return status;
}

static weir_status put(weir_context *context, weir_output *output, const char *bytes, size_t size,
                       bool last, weir_error *error)
{
    if (output->packer == NULL)
        return write_final(context, output, bytes, size, error);
    weir__pack(output->packer, bytes, size, last, &output->packed);
    return hand_over_final(context, output, &output->packed, error);
}

weir_status weir_output_write(weir_context *context, weir_output *output, const void *bytes,
                              size_t size, weir_error *error)
{
    return put(context, output, bytes, size, false, error);
}

weir_status weir_output_hand_over(weir_context *context, weir_output *output, weir_buffer *bytes,
                                  weir_error *error)
{
    if (output->packer == NULL)
        return hand_over_final(context, output, bytes, error);
    weir__pack_buffer(output->packer, bytes, &output->packed);
    return hand_over_final(context, output, &output->packed, error);
}

static weir_status put_portion(weir_context *context, void *output, const char *bytes, size_t size,
                               weir_error *error)
{
    return put(context, output, bytes, size, false, error);
}

weir_status weir_output_copy(weir_context *context, weir_output *output, int descriptor,
                             weir_error *error)
{
    return weir__read_through(context, descriptor, output->name, put_portion, output, error);
}

weir_status weir_output_finish(weir_context *context, weir_output *output, weir_error *error)
{
    if (output->finished)
        return WEIR_OK;
    output->finished = true;

    weir_status status = put(context, output, NULL, 0, true, error);
    if (status == WEIR_OK)
        status = weir__disk_finish(&output->disk, error);
    return status == WEIR_OK && output->regular ? weir__regular_finish(&output->file, error)
                                                : status;
}

static weir_status keep_output(weir_output *output, weir_error *error)
{
    weir_status status = weir_output_finish(NULL, output, error);

    if (status != WEIR_OK)
        return status;
    if (output->regular)
        return weir__regular_keep(&output->file, error);
    if (output->held >= 0)
        status = weir__copy_file(NULL, output->held, output->receiver, output->name, error);
    if (close(output->receiver) != 0 && status == WEIR_OK)
        status = weir__system_fail(error, output->name, "write");
    output->receiver = -1;
    return status;
}

weir_status weir_output_close(weir_output *output, bool keep, weir_error *error)
{
    if (output == NULL)
        return WEIR_OK;

    weir_status status = keep ? keep_output(output, error) : WEIR_OK;
    weir__disk_writer_free(&output->disk);
    if (output->regular)
        weir__regular_close(&output->file);
    if (output->receiver >= 0)
        close(output->receiver);
    if (output->held >= 0)
        close(output->held);
    weir__reservation_release(&output->reservation);
    weir__packer_destroy(output->packer);
    weir_buffer_free(&output->packed);
    free(output);
    return status;
}
