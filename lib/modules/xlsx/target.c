/* The xlsx target. One workbook is written as its rows come, and copied to the output when it is
 * whole. Under a split path, the file target sorts the bare values into files, and each of those is
 * then made a workbook. */
#include "spool.h"
#include "writer.h"

#include <string.h>
#include <unistd.h>
#include <weir/file_use.h>
#include <weir/output.h>

typedef struct xlsx_target {
    weir_file_target file; /* it has a `state` only if the path is split */
    const char *sheet_name;

    const weir_columns *columns;
    weir_output *output;
    xlsx_writer writer;
} xlsx_target;

static weir_status encode_row(weir_context *context, void *self, const weir_rows *rows,
                              size_t index, weir_buffer *out)
{
    (void)self;
    xlsx_spool_row(rows->values[index], rows->columns->count, out);
    return xlsx_check_row(context, rows->columns, rows->values[index]);
}

static weir_status pack(weir_context *context, void *self, weir_input *rows, int packed)
{
    const xlsx_target *target = self;
    xlsx_writer writer = {.path = rows->name, .sheet_name = target->sheet_name, .file = packed};
    weir_status status = xlsx_writer_open(context, &writer, target->columns);

    if (status == WEIR_OK)
        status = xlsx_spool_replay(context, rows, target->columns->count, &writer);
    if (status == WEIR_OK)
        status = xlsx_writer_finish(context, &writer);
    xlsx_writer_close(&writer);
    return status;
}

static bool is_split(const xlsx_target *target)
{
    return target->file.state != NULL;
}

static weir_status bind(weir_context *context, void *self, const weir_schema *schema)
{
    return is_split(self) ? weir_file_target_bind(context, self, schema) : WEIR_OK;
}

static weir_status open_target(weir_context *context, void *self, const weir_schema *schema,
                               unsigned *needs)
{
    xlsx_target *target = self;
    weir_error *error = weir_context_error(context);

    if (is_split(target))
        return weir_file_target_open(context, self, schema, needs);
    *needs = WEIR_NEEDS_TABLE | (schema->settled ? 0 : WEIR_NEEDS_SURVEY);
    target->writer = (xlsx_writer){.path = target->file.path, .sheet_name = target->sheet_name};
    weir_status status = weir_output_open(
        context, target->file.path, (weir_output_mode)target->file.mode, &target->output, error);
    if (status == WEIR_OK && (status = weir_scratch_open(&target->writer.file, error)) != WEIR_OK)
        weir_output_close(target->output, false, NULL);
    return status;
}

static weir_status begin(weir_context *context, void *self, const weir_columns *columns)
{
    xlsx_target *target = self;

    if (!is_split(target))
        return xlsx_writer_open(context, &target->writer, columns);
    target->columns = weir_context_columns(context, columns->names, columns->count);
    return target->columns != NULL ? weir_file_target_begin(context, self, columns)
                                   : WEIR_NO_MEMORY;
}

static weir_status encode(weir_context *context, void *self, const weir_rows *rows)
{
    return is_split(self) ? weir_file_target_encode(context, self, rows) : WEIR_OK;
}

static weir_status write_row(weir_context *context, xlsx_target *target, const weir_rows *rows,
                             size_t index)
{
    weir_status status = xlsx_check_row(context, rows->columns, rows->values[index]);

    if (status == WEIR_OK)
        status =
            xlsx_writer_add(context, &target->writer, rows->values[index], rows->columns->count);
    if (status != WEIR_INVALID && status != WEIR_FAILED)
        return status;

    weir_error cause = *weir_context_error(context);
    return status == WEIR_INVALID
               ? weir_record_reject(context, rows->records[index], "%s", cause.message)
               : weir_record_fail(context, rows->records[index], "%s", cause.message);
}

static weir_status write_rows(weir_context *context, void *self, const weir_rows *rows)
{
    weir_status status = WEIR_OK;

    if (is_split(self))
        return weir_file_target_write(context, self, rows);
    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++)
        status = write_row(context, self, rows, i);
    return status;
}

static weir_status finish(weir_context *context, void *self)
{
    xlsx_target *target = self;
    weir_error *error = weir_context_error(context);

    if (is_split(target))
        return weir_file_target_finish(context, self);

    weir_status status = weir_file_target_check_empty(context, self, target->output);
    if (status == WEIR_OK)
        status = xlsx_writer_finish(context, &target->writer);
    if (status == WEIR_OK)
        status = weir_output_copy(context, target->output, target->writer.file, error);
    return status == WEIR_OK ? weir_output_finish(context, target->output, error) : status;
}

static weir_status close_target(weir_context *context, void *self, bool keep)
{
    xlsx_target *target = self;

    if (is_split(target))
        return weir_file_target_close(context, self, keep);
    close(target->writer.file);
    xlsx_writer_close(&target->writer);
    return weir_output_close(target->output, keep, weir_context_error(context));
}

static bool is_sheet_name(const char *name)
{
    size_t size = strlen(name);

    for (size_t i = 0; i < size; i++)
        if ((unsigned char)name[i] < ' ' || strchr("[]:*?/\\", name[i]) != NULL)
            return false;
    return size > 0 && lxw_utf8_strlen(name) <= LXW_SHEETNAME_MAX && name[0] != '\'' &&
           name[size - 1] != '\'';
}

static weir_status configure(weir_context *context, void *self)
{
    const xlsx_target *target = self;
    const weir_node *node = weir_context_node(context);
    weir_error *error = weir_context_error(context);

    if (target->file.mode == WEIR_OUTPUT_APPEND)
        return weir_node_refuse(node, error, "%s: mode append is not possible in this format",
                                target->file.path);
    if (!is_sheet_name(target->sheet_name))
        return weir_node_refuse(node, error,
                                "a sheet's name has 1 to 31 characters, none of [ ] : * ? / \\, "
                                "and no ' at either end");
    if (strchr(target->file.path, '{') == NULL)
        return weir_context_use_file(context, target->file.path, WEIR_FILE_OUTPUT);
    return weir_file_target_configure(
        context, self, &(weir_file_format){.table = true, .encode = encode_row, .pack = pack});
}

static const weir_option options[] = {
    WEIR_FILE_TARGET_OPTIONS,
    {"sheet", WEIR_OPTION_TEXT, offsetof(xlsx_target, sheet_name), "the sheet's name", "Sheet1", 0,
     NULL},
    {0},
};

const weir_target_type xlsx_target_type = {
    .about = {.name = "xlsx",
              .help = "writes an Excel workbook of one sheet, in which text stays text",
              .options = options,
              .size = sizeof(xlsx_target),
              .configure = configure,
              .destroy = weir_file_target_destroy},
    .bind = bind,
    .open = open_target,
    .begin = begin,
    .encode = encode,
    .write = write_rows,
    .finish = finish,
    .close = close_target,
};
