/* The jsonl and json targets. */
#include "files/common/formats.h"

#include <weir/json.h>
#include <weir/output.h>

static weir_status encode_object(weir_context *context, const weir_rows *rows, size_t index,
                                 char after, weir_buffer *out)
{
    const weir_record *record = rows->records[index];
    bool as_table = rows->values != NULL;

    weir_json_encode(weir_context_worker(context), as_table ? rows->columns : record->columns,
                     as_table ? rows->values[index] : record->values, after, out);
    return out->failed ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir_status encode_line(weir_context *context, void *self, const weir_rows *rows,
                               size_t index, weir_buffer *out)
{
    (void)self;
    return encode_object(context, rows, index, '\n', out);
}

/* The line break comes first, so that the comma between rows ends a line. */
static weir_status encode_element(weir_context *context, void *self, const weir_rows *rows,
                                  size_t index, weir_buffer *out)
{
    (void)self;
    weir_buffer_append(out, "\n", 1);
    weir_status status = encode_object(context, rows, index, ',', out);
    out->size -= status == WEIR_OK;
    return status;
}

static weir_status begin_array(weir_context *context, void *self, const weir_columns *columns,
                               weir_buffer *header, weir_buffer *footer)
{
    (void)context, (void)self, (void)columns;
    weir_buffer_append(header, "[", 1);
    weir_buffer_append(footer, "\n]\n", 3);
    return header->failed || footer->failed ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir_status configure_lines(weir_context *context, void *self)
{
    return weir_file_target_configure(context, self,
                                      &(weir_file_format){.appends = true, .encode = encode_line});
}

static weir_status configure_array(weir_context *context, void *self)
{
    return weir_file_target_configure(
        context, self,
        &(weir_file_format){.separator = ",", .begin = begin_array, .encode = encode_element});
}

/* Where the columns are known beforehand, every object gets them all. */
static weir_status open_target(weir_context *context, void *self, const weir_schema *schema,
                               unsigned *needs)
{
    weir_status status = weir_file_target_open(context, self, schema, needs);

    if (schema->settled && !schema->sparse)
        *needs |= WEIR_NEEDS_TABLE;
    return status;
}

static const weir_option options[] = {WEIR_FILE_TARGET_OPTIONS, {0}};

#define JSON_TARGET(its_name, its_help, its_configure)                                       \
    {                                                                                        \
        .about = {.name = (its_name),                                                        \
                  .help = (its_help),                                                        \
                  .options = options,                                                        \
                  .size = sizeof(weir_file_target),                                          \
                  .ranks = WEIR_RANKS_SHARED,                                                \
                  .configure = (its_configure),                                              \
                  .destroy = weir_file_target_destroy,                                       \
                  .worker_open = weir_json_encoder_open,                                     \
                  .worker_close = weir_json_encoder_close},                                  \
        .bind = weir_file_target_bind, .open = open_target, .begin = weir_file_target_begin, \
        .encode = weir_file_target_encode, .write = weir_file_target_write,                  \
        .finish = weir_file_target_finish, .close = weir_file_target_close,                  \
    }

const weir_target_type weir__jsonl_target =
    JSON_TARGET("jsonl", "writes each record as a JSON object on a line", configure_lines);
const weir_target_type weir__json_target =
    JSON_TARGET("json", "writes the records as one JSON array", configure_array);
