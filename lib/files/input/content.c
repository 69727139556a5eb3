/* A file's name and content, as a position knows them. */
#include "input.h"

#include "files/common/compression.h"
#include "files/common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/reader.h>

/* Not every database takes a path that is not UTF-8. */
const char *weir__input_spell_path(weir_context *context, const char *path)
{
    weir_buffer text = {0};

    for (size_t size = strlen(path); size > 0;) {
        size_t valid = weir_text_valid_prefix(path, size);
        weir_buffer_printf(&text, "%.*s", (int)valid, path);
        if (valid < size)
            weir_buffer_printf(&text, "\\x%02x", (unsigned char)path[valid++]);
        path += valid;
        size -= valid;
    }
    const char *spelled =
        text.failed ? NULL : weir_context_text(context, text.size ? text.data : "");
    weir_buffer_free(&text);
    return spelled;
}

weir_status weir__input_offer_positions(weir_context *context, const weir_input *input)
{
    static const weir_position_calls calls = {.recognize = weir__input_recognize};
    weir_buffer key = {0};

    for (size_t i = 0; i < input->state->count; i++)
        if (input->state->files[i].standard || !S_ISREG(input->state->files[i].found.st_mode))
            return WEIR_OK;

    char *folder = getcwd(NULL, 0);
    key.failed = folder == NULL && errno == ENOMEM;
    for (size_t i = 0; i < input->path.count; i++) {
        const char *path = input->path.items[i].text;
        bool is_absolute = path[0] == '/' || weir_path_is_url(path);
        weir_buffer_printf(&key, "%s%s%s", i > 0 ? "\n" : "",
                           is_absolute || folder == NULL ? "" : folder, is_absolute ? "" : "/");
        weir_path_show(path, &key);
    }
    free(folder);

    const char *text =
        key.failed || key.size == 0 ? NULL : weir__input_spell_path(context, key.data);
    weir_buffer_free(&key);
    return text != NULL ? weir_source_offer_positions(context, text, &calls) : WEIR_NO_MEMORY;
}

static weir_status unpack(weir_context *context, weir__content *content)
{
    weir__stream_plan plan = {.file = content->file, .binary = true};

    content->file = (weir__raw_reader){.descriptor = -1};
    return weir__stream_open(&plan, &content->unpacked, weir_context_error(context));
}

weir_status weir__content_open(weir_context *context, const weir_input *input, size_t index,
                               weir__content *content)
{
    *content = (weir__content){.file.descriptor = -1};

    weir_status status = weir__input_open_raw(context, input, index, &content->file);
    if (status != WEIR_OK ||
        (!input->grows && weir__compression_of_path(content->file.name) == WEIR__PLAIN))
        return status;
    return unpack(context, content);
}

weir_status weir__content_open_path(weir_context *context, const char *path,
                                    const struct stat *found, weir__content *content)
{
    *content = (weir__content){.file = {.name = path,
                                        .descriptor = open(path, O_RDONLY | O_CLOEXEC),
                                        .regular = true,
                                        .expected = *found,
                                        .end = UINT64_MAX}};
    if (content->file.descriptor < 0)
        return weir__system_fail(weir_context_error(context), path, "read");
    return weir__compression_of_path(path) == WEIR__PLAIN ? WEIR_OK : unpack(context, content);
}

/* A file that cannot be read does not start so, and whoever then looks at it will say why. */
bool weir__input_starts_with(const weir_input *input, size_t index, const char *text, size_t size)
{
    static const char mark[] = "\xEF\xBB\xBF";
    const weir__input_file *file = &input->state->files[index];
    char start[16 << 10];
    size_t wanted = size + strlen(mark);

    if (!weir__input_file_is_regular(file) || file->holder != NULL || input->skip > 0 ||
        input->state->encoding != NULL || wanted > sizeof start)
        return false;

    int descriptor = open(file->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    ssize_t got = read(descriptor, start, wanted);
    close(descriptor);
    if (got == (ssize_t)wanted && memcmp(start, mark, strlen(mark)) == 0)
        return memcmp(start + strlen(mark), text, size) == 0;
    return got >= (ssize_t)size && memcmp(start, text, size) == 0;
}

weir_status weir__content_read(weir_context *context, weir__content *content, char *into,
                               size_t room, size_t *size)
{
    weir_error fault;

    *size = 0;
    if (weir_context_stopped(context))
        return WEIR_CANCELLED;
    if (content->unpacked != NULL)
        return weir__stream_read(context, content->unpacked, into, room, size);
    fault.status = WEIR_OK;
    *size = weir__raw_read(context, &content->file, into, room, true, &fault);
    if (fault.status != WEIR_OK)
        *weir_context_error(context) = fault;
    return fault.status;
}

void weir__content_close(weir__content *content)
{
    weir__stream_close(content->unpacked);
    weir__raw_close(&content->file);
}
