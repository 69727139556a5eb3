/* A file's name and content, as a position knows them. */
#include "input.h"

#include "files/common/compression.h"

#include <errno.h>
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

weir_status weir__content_open(weir_context *context, const weir_input *input, size_t index,
                               weir__content *content)
{
    *content = (weir__content){.file.descriptor = -1};

    weir_status status = weir__input_open_stored(context, input, index, &content->file);
    if (status != WEIR_OK ||
        (!input->grows && weir__compression_of_path(content->file.name) == WEIR__PLAIN))
        return status;

    weir__stream_plan plan = {.file = content->file, .binary = true};
    content->file = (weir__stored){.descriptor = -1};
    return weir__stream_open(&plan, &content->unpacked, weir_context_error(context));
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
    *size = weir__stored_read(context, &content->file, into, room, true, &fault);
    if (fault.status != WEIR_OK)
        *weir_context_error(context) = fault;
    return fault.status;
}

void weir__content_close(weir__content *content)
{
    weir__stream_close(content->unpacked);
    weir__stored_close(&content->file);
}
