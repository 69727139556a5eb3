/* The document source: each whole file is one record. */
#include "files/common/formats.h"
#include "files/common/line_ends.h"

#include <inttypes.h>
#include <string.h>
#include <weir/input.h>

enum { NAME, CONTENT, COLUMN_COUNT };

static const weir_name column_names[COLUMN_COUNT] = {{"name", 4}, {"content", 7}};

static weir_status configure(weir_context *context, void *self)
{
    const weir_input *input = self;

    if (input->binary && input->encoding != NULL)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "give `binary` or `encoding`, not both");
    return weir_input_configure(context, self);
}

static weir_status describe(weir_context *context, void *self, weir_schema *schema)
{
    const weir_input *input = self;
    weir_status status = weir_input_describe(context, self, schema);

    if (status == WEIR_OK)
        status = weir_schema_add(context, schema, column_names[NAME].text, WEIR_TEXT);
    if (status == WEIR_OK)
        status = weir_schema_add(context, schema, column_names[CONTENT].text,
                                 input->binary ? WEIR_BYTES : WEIR_TEXT);
    schema->closed = schema->settled = status == WEIR_OK;
    return status;
}

static weir_status read_file(weir_context *context, void *self, weir_block *block, bool *end)
{
    bool found = false;
    weir_status status = weir_input_next(context, self, &found);

    *end = !found;
    block->line = 1;
    block->note = found ? self : NULL; /* tells an empty file from the end of the input */
    return status == WEIR_OK && found ? weir_input_fill_whole(context, self, block) : status;
}

static weir_status decode(weir_context *context, void *self, weir_block *block)
{
    const weir_input *input = self;

    if (block->note == NULL)
        return WEIR_OK;

    const char *slash = strrchr(block->file, '/'), *name = slash != NULL ? slash + 1 : block->file;
    size_t valid = input->binary ? block->size : weir_text_valid_prefix(block->data, block->size);
    uint64_t line =
        1 + (valid < block->size ? weir__count_line_ends(block->data, valid, false) : 0);
    const weir_columns *columns = weir_block_columns(block, column_names, COLUMN_COUNT);
    weir_record *record =
        columns != NULL ? weir_block_add(block, columns, line, block->data, block->size) : NULL;

    if (record == NULL)
        return WEIR_NO_MEMORY;
    if (valid < block->size)
        return weir_record_reject(context, record, WEIR_NOT_UTF8 ", or set `binary`",
                                  (unsigned char)block->data[valid]);
    if (name[weir_text_valid_prefix(name, strlen(name))] != '\0')
        return weir_record_reject(context, record, "the file's name is not UTF-8");
    record->values[NAME] = weir_value_text(name, strlen(name));
    record->values[CONTENT] = weir_value_text(block->data, block->size);
    if (input->binary)
        record->values[CONTENT].type = WEIR_BYTES;
    return WEIR_OK;
}

static const weir_option options[] = {
    WEIR_INPUT_OPTIONS,
    {"binary", WEIR_OPTION_FLAG, offsetof(weir_input, binary),
     "take the content as bytes, not as text", NULL, 0, NULL},
    {0},
};

const weir_source_type weir__document_source = {
    .about = {.name = "document",
              .help = "reads each whole file as one record, with `name` and `content`",
              .options = options,
              .size = sizeof(weir_input),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = weir_input_destroy},
    .describe = describe,
    .open = weir_input_open,
    .read = read_file,
    .decode = decode,
    .close = weir_input_close,
    .divide = weir_input_divide,
};
