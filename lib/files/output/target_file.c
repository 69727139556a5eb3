/* What is done before the first row and after the last of each file that a file target writes. */
#include "target.h"

#include "files/input/input.h"

#include <string.h>

/* Reads a file through, which also shows that a compressed one is whole. */
static weir_status read_ends(weir_context *context, weir_input *old, size_t wanted,
                             weir_buffer *start, char *last)
{
    char portion[16 << 10];
    weir_status status;
    size_t size;

    while ((status = weir_input_read(context, old, portion, sizeof portion, &size)) == WEIR_OK &&
           size > 0) {
        if (start->size <= wanted)
            weir_buffer_append(start, portion, size);
        *last = portion[size - 1];
    }
    return start->failed ? weir_error_no_memory(weir_context_error(context)) : status;
}

/* `text` was read without its byte-order mark, so the header's does not count. */
static bool starts_with_line(const weir_buffer *text, const weir_buffer *line)
{
    size_t mark = line->size >= 3 && memcmp(line->data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;

    if (line->size == mark)
        return true;

    size_t size = line->size - mark - 1;
    return text->size >= size && memcmp(text->data, line->data + mark, size) == 0 &&
           (text->size == size || text->data[size] == '\n' || text->data[size] == '\r');
}

weir_status weir__file_target_lead_in(weir_context *context, const weir_file_target *target,
                                      const char *name, int descriptor, weir_buffer *out)
{
    const weir_buffer *header = &target->state->header;
    weir_buffer start = {0};
    weir_status status = WEIR_OK;
    struct stat found;
    char last = '\n';

    if (descriptor >= 0 && (fstat(descriptor, &found) != 0 || found.st_size > 0)) {
        weir_input old = {0};
        status = weir__input_read_back(context, &old, name, descriptor);
        if (status == WEIR_OK)
            status = read_ends(context, &old, header->size, &start, &last);
        weir_input_destroy(&old);
    }
    if (start.size == 0)
        weir_buffer_append(out, header->data, header->size);
    else if (status == WEIR_OK && header->size > 0 && !starts_with_line(&start, header))
        status =
            weir_context_fail(context, "%s: cannot append, because the file's header is not %.*s",
                              name, (int)header->size - 1, header->data);
    else if (last != '\n')
        weir_buffer_append(out, "\n", 1);
    weir_buffer_free(&start);
    return out->failed ? weir_error_no_memory(weir_context_error(context)) : status;
}

weir_status weir__file_target_check(weir_context *context, weir_file_target *target,
                                    const char *name, int descriptor)
{
    if (target->state->format.check == NULL)
        return WEIR_OK;

    weir_input written = {0};
    weir_status status = weir__input_read_back(context, &written, name, descriptor);
    if (status == WEIR_OK)
        status = target->state->format.check(context, target, &written);
    weir_input_destroy(&written);
    return status;
}
