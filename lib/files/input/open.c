/* Opens one of a source's files as it is stored: on disk, in a download, or in an archive. */
#include "input.h"

#include "archive.h"
#include "files/common/system.h"

#include <fcntl.h>
#include <unistd.h>

enum { PIPE_CAPACITY = 1 << 20 };

/* For a member, this opens its archive. */
static weir_status open_descriptor(const weir__input_file *file, const char *name,
                                   weir__raw_reader *raw, weir_error *error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer past any cancel. */
    int descriptor = file->standard || file->is_download
                         ? fcntl(file->standard ? STDIN_FILENO : file->download, F_DUPFD_CLOEXEC, 0)
                         : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

    *raw = (weir__raw_reader){.name = name,
                              .descriptor = descriptor,
                              .regular = weir__input_file_is_regular(file),
                              .is_shared = file->is_download,
                              .expected = file->found};
    if (descriptor < 0)
        return weir__system_fail(error, name, "read");
    if (S_ISFIFO(file->found.st_mode))
        (void)fcntl(descriptor, F_SETPIPE_SZ, PIPE_CAPACITY); /* only a matter of speed */
    return WEIR_OK;
}

weir_status weir__input_open_archive(weir_context *context, const weir_input *input,
                                     const weir__input_file *file)
{
    struct weir_input_state *state = input->state;
    weir__raw_reader raw;

    /* Each archive's name is a copy of its own, though two URLs may be shown alike. */
    if (state->archive != NULL && state->archive->location.archive->name == file->holder &&
        file->is_member)
        return WEIR_OK;
    weir__archive_release(state->archive);
    state->archive = NULL;

    weir_status status = open_descriptor(file, file->holder, &raw, weir_context_error(context));
    raw.expected.st_size = file->holder_size;
    return status == WEIR_OK ? weir__archive_open(raw, &state->archive, weir_context_error(context))
                             : status;
}

static weir_status open_member(weir_context *context, const weir_input *input,
                               const weir__input_file *file, weir__raw_reader *raw)
{
    weir_error *error = weir_context_error(context);
    weir_status status = weir__input_open_archive(context, input, file);
    weir__archive *archive = input->state->archive;

    *raw = (weir__raw_reader){.name = file->name,
                              .descriptor = -1,
                              .regular = true,
                              .expected = file->found,
                              .end = UINT64_MAX};
    if (status != WEIR_OK)
        return status;
    status = archive->reader->start(context, archive->self, file->member, &raw->member,
                                    &(uint64_t){UINT64_MAX}, error);
    if (status != WEIR_OK)
        return weir__reader_fail(status, file->name, error);
    raw->archive = archive;
    archive->users++;
    return WEIR_OK;
}

static weir_status open_whole(const weir_input *input, const weir__input_file *file,
                              weir__raw_reader *raw, weir_error *error)
{
    weir_status status = open_descriptor(file, file->name, raw, error);

    raw->grows = input->grows && raw->regular;
    raw->offset = file->range.from;
    raw->end = raw->grows           ? (uint64_t)file->found.st_size
               : file->range.to > 0 ? file->range.to
                                    : UINT64_MAX;
    return status;
}

weir_status weir__input_open_raw(weir_context *context, const weir_input *input, size_t index,
                                 weir__raw_reader *raw)
{
    const weir__input_file *file = &input->state->files[index];

    return file->is_member ? open_member(context, input, file, raw)
                           : open_whole(input, file, raw, weir_context_error(context));
}

bool weir__input_copy_start(weir_context *context, const weir_input *input, size_t index,
                            size_t wanted, weir_buffer *text, bool *is_whole)
{
    const weir__input_file *file = &input->state->files[index];
    weir__stream_plan plan = {.encoding = input->state->encoding, input->binary, input->skip};
    weir_error unused;

    return weir__input_file_is_regular(file) && file->holder == NULL &&
           open_whole(input, file, &plan.file, &unused) == WEIR_OK &&
           weir__stream_copy_start(context, &plan, wanted, text, is_whole);
}
