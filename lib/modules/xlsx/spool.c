/* A row is a line feed, so that no file seems compressed; then a size; then its packed values. */
#include "spool.h"

#include <stdlib.h>
#include <string.h>
#include <weir/spill.h>

enum { HEAD_SIZE = 1 + sizeof(size_t) };

void xlsx_spool_row(const weir_value *values, size_t count, weir_buffer *out)
{
    size_t start = out->size;

    weir_buffer_append(out, (const char[HEAD_SIZE]){'\n'}, HEAD_SIZE);
    weir_values_pack(values, count, out);
    if (!out->failed)
        memcpy(out->data + start + 1, &(size_t){out->size - start - HEAD_SIZE}, sizeof(size_t));
}

/* Leaves `into` empty at the end of the file. */
static weir_status read_bytes(weir_context *context, weir_input *rows, size_t wanted, bool may_end,
                              weir_buffer *into)
{
    into->size = 0;
    weir_status status = weir_buffer_reserve(into, wanted + 1) != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    for (size_t size = 1; status == WEIR_OK && size > 0 && into->size < wanted; into->size += size)
        status =
            weir_input_read(context, rows, into->data + into->size, wanted - into->size, &size);
    if (status == WEIR_OK && into->size < wanted && !(may_end && into->size == 0))
        return weir_context_fail(context, "%s: a temporary file is cut off", rows->name);
    return status;
}

weir_status xlsx_spool_replay(weir_context *context, weir_input *rows, size_t count,
                              xlsx_writer *writer)
{
    weir_value *values = calloc(count + 1, sizeof *values);
    weir_status status = values != NULL ? WEIR_OK : WEIR_NO_MEMORY;
    weir_buffer bytes = {0};
    size_t size;

    while (status == WEIR_OK &&
           (status = read_bytes(context, rows, HEAD_SIZE, true, &bytes)) == WEIR_OK &&
           bytes.size > 0) {
        memcpy(&size, bytes.data + 1, sizeof size);
        if ((status = read_bytes(context, rows, size, false, &bytes)) != WEIR_OK)
            break;
        weir_values_unpack(bytes.data, values, count);
        status = xlsx_writer_add(context, writer, values, count);
    }
    free(values);
    weir_buffer_free(&bytes);
    return status;
}
