/* The lines and document targets, which write one column as it is. */
#include "files/common/formats.h"
#include "files/output/target.h"

#include <string.h>

typedef struct text_target {
    weir_file_target file;
    weir_column column;
    bool takes_any; /* no column was named, so a record's only one will do */
} text_target;

static weir_status append_value(weir_context *context, text_target *target,
                                const weir_record *record, weir_buffer *out)
{
    const weir_value *value = target->takes_any && record->columns->count == 1
                                  ? &record->values[0]
                                  : weir_record_get(record, &target->column);
    char room[WEIR_VALUE_ROOM];
    size_t size = 0;

    if (value == NULL)
        return weir_error_set(weir_context_error(context), WEIR_INVALID,
                              "the record has no column \"%s\"; `column` names the one to write",
                              target->column.name);
    const char *text = weir_value_print(value, room, &size);
    weir_buffer_append(out, text, size);
    return WEIR_OK;
}

static weir_status encode_document(weir_context *context, void *self, const weir_rows *rows,
                                   size_t index, weir_buffer *out)
{
    return append_value(context, self, rows->records[index], out);
}

static weir_status encode_line(weir_context *context, void *self, const weir_rows *rows,
                               size_t index, weir_buffer *out)
{
    size_t start = out->size;
    weir_status status = append_value(context, self, rows->records[index], out);

    if (out->size > start && memchr(out->data + start, '\n', out->size - start) != NULL)
        return weir_error_set(weir_context_error(context), WEIR_INVALID,
                              "the value holds a line break, so it would become two lines");
    weir_buffer_append(out, "\n", 1);
    return status;
}

static weir_status configure(weir_context *context, text_target *target, const char *usual_column,
                             const weir_file_format *format)
{
    target->takes_any = target->column.name == NULL;
    if (target->takes_any)
        target->column.name = usual_column;
    return weir_file_target_configure(context, target, format);
}

static weir_status configure_lines(weir_context *context, void *self)
{
    return configure(context, self, "line",
                     &(weir_file_format){.appends = true, .encode = encode_line});
}

static weir_status configure_document(weir_context *context, void *self)
{
    return configure(context, self, "content",
                     &(weir_file_format){.single = true, .encode = encode_document});
}

static weir_status bind(weir_context *context, void *self, const weir_schema *schema)
{
    const text_target *target = self;
    const weir_node *node = weir_context_node(context);
    weir_status status = WEIR_OK;

    if (!target->takes_any)
        status = weir_schema_require(context, schema, node, target->column.name, NULL);
    else if (schema->settled && schema->count > 1 &&
             weir_schema_find(schema, target->column.name) < 0)
        status = weir_node_refuse(node, weir_context_error(context),
                                  "one column is written, and there are %zu; name it in `column`",
                                  schema->count);
    return status == WEIR_OK ? weir_file_target_bind(context, self, schema) : status;
}

/* An empty file must not take the place of a document because its record was rejected. */
static weir_status finish_document(weir_context *context, void *self)
{
    const weir_file_target *target = self;

    if (target->state->split == NULL && target->state->rows == 0)
        return weir_context_fail(context, "%s: no record came to be written as the document",
                                 target->path);
    return weir_file_target_finish(context, self);
}

static const weir_option options[] = {
    WEIR_FILE_TARGET_OPTIONS,
    {"column", WEIR_OPTION_TEXT, offsetof(text_target, column.name),
     "the column to write, if there are several", NULL, 0, NULL},
    {0},
};

#define TEXT_TARGET(its_name, its_help, its_configure, its_finish)                    \
    {                                                                                 \
        .about = {.name = (its_name),                                                 \
                  .help = (its_help),                                                 \
                  .options = options,                                                 \
                  .size = sizeof(text_target),                                        \
                  .ranks = WEIR_RANKS_SHARED,                                         \
                  .configure = (its_configure),                                       \
                  .destroy = weir_file_target_destroy},                               \
        .bind = bind, .open = weir_file_target_open, .begin = weir_file_target_begin, \
        .encode = weir_file_target_encode, .write = weir_file_target_write,           \
        .finish = (its_finish), .close = weir_file_target_close,                      \
    }

const weir_target_type weir__lines_target =
    TEXT_TARGET("lines", "writes one column of each record as a line", configure_lines,
                weir_file_target_finish);
const weir_target_type weir__document_target =
    TEXT_TARGET("document", "writes one column of a record as a whole file", configure_document,
                finish_document);
