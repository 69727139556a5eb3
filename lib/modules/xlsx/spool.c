/* A row is a line feed, so that no file seems compressed; then its values; then their bytes. */
#include "spool.h"

void xlsx_spool_row(const weir_value *values, size_t count, weir_buffer *out)
{
    weir_buffer_append(out, "\n", 1);
    weir_buffer_append(out, values, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        if (weir_value_has_bytes(&values[i]))
            weir_buffer_append(out, values[i].text, values[i].size);
}

/* Leaves `into` short only at the end of the file. */
static weir_status read_bytes(weir_context *context, weir_input *rows, size_t wanted,
                              weir_buffer *into)
{
    into->size = 0;
    weir_status status = weir_buffer_reserve(into, wanted + 1) != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    for (size_t size = 1; status == WEIR_OK && size > 0 && into->size < wanted; into->size += size)
        status =
            weir_input_read(context, rows, into->data + into->size, wanted - into->size, &size);
    return status;
}

static weir_status read_row(weir_context *context, weir_input *rows, size_t count,
                            weir_buffer *cells, weir_buffer *bytes)
{
    weir_status status = read_bytes(context, rows, count * sizeof(weir_value), cells);
    weir_value *values = (weir_value *)cells->data;
    size_t size = 0;

    if (status != WEIR_OK)
        return status;
    for (size_t i = 0; i < cells->size / sizeof *values; i++)
        size += weir_value_has_bytes(&values[i]) ? values[i].size : 0;
    if ((status = read_bytes(context, rows, size, bytes)) != WEIR_OK)
        return status;
    if (cells->size < count * sizeof *values || bytes->size < size)
        return weir_context_fail(context, "%s: a temporary file is cut off", rows->name);

    const char *at = bytes->data;
    for (size_t i = 0; i < count; i++) {
        if (weir_value_has_bytes(&values[i])) {
            values[i].text = at;
            at += values[i].size;
        }
    }
    return WEIR_OK;
}

weir_status xlsx_spool_replay(weir_context *context, weir_input *rows, size_t count,
                              xlsx_writer *writer)
{
    weir_buffer cells = {0}, bytes = {0};
    weir_status status = WEIR_OK;

    while (status == WEIR_OK && (status = read_bytes(context, rows, 1, &bytes)) == WEIR_OK &&
           bytes.size > 0 && (status = read_row(context, rows, count, &cells, &bytes)) == WEIR_OK)
        status = xlsx_writer_add(context, writer, (const weir_value *)cells.data, count);
    weir_buffer_free(&cells);
    weir_buffer_free(&bytes);
    return status;
}
