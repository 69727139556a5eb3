#include <weir/seekable.h>

#include "files/common/system.h"
#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <weir/output.h>

typedef struct seekable {
    weir_seekable public;
    weir__raw_reader raw; /* the file itself if `regular` is set, and else its copy */
} seekable;

static weir_status copy_to_scratch(weir_context *context, weir__stream *stream, seekable *file)
{
    weir_error *error = weir_context_error(context);
    char portion[64 << 10];
    size_t size = 0;
    weir_status status = weir_scratch_open(&file->raw.descriptor, error);

    while (status == WEIR_OK &&
           (status = weir__stream_read(context, stream, portion, sizeof portion, &size)) ==
               WEIR_OK &&
           size > 0) {
        status = weir_context_stopped(context)
                     ? WEIR_CANCELLED
                     : weir_write_all(file->raw.descriptor, "an input's temporary copy", portion,
                                      size, error);
        file->public.size += size;
    }
    return status;
}

static bool is_pipe(const weir__input_file *found)
{
    return !weir__input_file_is_regular(found);
}

weir_seekable *weir__seekable_adopt(weir__raw_reader file)
{
    seekable *made = malloc(sizeof *made);
    uint64_t size = (uint64_t)file.expected.st_size;

    if (made == NULL) {
        weir__raw_close(&file);
        return NULL;
    }
    *made = (seekable){{file.name, 0, size, size}, file};
    return &made->public;
}

static weir_status open_in_place(weir_context *context, const weir_input *input, seekable *file)
{
    file->public.size = file->public.stored_size;
    return weir__input_open_raw(context, input, file->public.index, &file->raw);
}

/* The stream has been peeked at, so it knows whether it is compressed. */
static weir_status open_from(weir_context *context, weir_input *input, size_t index,
                             weir__stream *stream, weir_seekable **made)
{
    const weir__input_file *found = &input->state->files[index];
    seekable *file = malloc(sizeof *file);
    uint64_t offset;

    if (file == NULL)
        return weir_error_no_memory(weir_context_error(context));
    *file = (seekable){{found->name, index, 0, is_pipe(found) ? 0 : (uint64_t)found->found.st_size},
                       {.name = found->name, .descriptor = -1, .expected = found->found}};

    weir_status status = !is_pipe(found) && weir__stream_text_offset(stream, &offset)
                             ? open_in_place(context, input, file)
                             : copy_to_scratch(context, stream, file);
    if (status == WEIR_OK)
        *made = &file->public;
    else
        weir_seekable_close(&file->public);
    return status;
}

/* A pipe that was drained is read from its copy from then on. */
static weir_status read_from_copy(weir_context *context, const seekable *file,
                                  weir__stream **stream)
{
    weir__stream_plan plan = {
        .file = {.name = file->public.name, .is_shared = true, .end = UINT64_MAX}, .binary = true};

    if ((plan.file.descriptor = fcntl(file->raw.descriptor, F_DUPFD_CLOEXEC, 0)) < 0)
        return weir__system_fail(weir_context_error(context), file->public.name, "read");
    return weir__stream_open(&plan, stream, weir_context_error(context));
}

weir_status weir_seekable_peek(weir_context *context, weir_input *input, size_t index,
                               weir_seekable **file)
{
    weir__input_file *found = &input->state->files[index];
    weir__stream **stream = is_pipe(found) ? &found->stream : &input->state->stream;
    weir_input_start start;
    weir_status status = weir_input_peek(context, input, index, 1, &start);

    *file = NULL;
    if (status != WEIR_OK || start.text == NULL)
        return status;
    status = open_from(context, input, index, *stream, file);
    weir__stream_close(*stream);
    *stream = NULL;
    if (status == WEIR_OK && is_pipe(found) &&
        (status = read_from_copy(context, (seekable *)*file, stream)) != WEIR_OK) {
        weir_seekable_close(*file);
        *file = NULL;
    }
    return status;
}

weir_status weir_seekable_open(weir_context *context, weir_input *input, weir_seekable **file)
{
    size_t index = weir__input_index(input);
    weir_input_start start;
    weir_status status = weir_input_peek(context, input, index, 1, &start);

    *file = NULL;
    return status == WEIR_OK ? open_from(context, input, index, input->state->stream, file)
                             : status;
}

weir_status weir_seekable_read(const weir_seekable *file, uint64_t offset, void *into, size_t size,
                               weir_error *error)
{
    const weir__raw_reader *raw = &((const seekable *)file)->raw;
    size_t done = 0;

    for (ssize_t got = 1; done < size && got != 0;) {
        got = pread(raw->descriptor, (char *)into + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return weir__system_fail(error, file->name, "read");
        done += got > 0 ? (size_t)got : 0;
    }

    weir_status status = raw->regular ? weir__raw_check(raw, error) : WEIR_OK;
    if (status == WEIR_OK && done < size)
        return weir_error_set(error, WEIR_FAILED, "%s: the file ends too soon", file->name);
    return status;
}

int weir_seekable_descriptor(const weir_seekable *file)
{
    return ((const seekable *)file)->raw.descriptor;
}

void weir_seekable_close(weir_seekable *file)
{
    if (file != NULL)
        weir__raw_close(&((seekable *)file)->raw);
    free(file);
}
