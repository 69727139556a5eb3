/* The xlsx target. libxlsxwriter keeps one row in memory and packs the workbook into a scratch
 * file, which is read back and only then copied to the output. */
#include "cell.h"
#include "part.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/output.h>
#include <xlsxwriter.h>

enum {
    LONGEST_TEXT = 32767,
    MOST_DECIMALS = 30,
    DAY_SECONDS = 86400,
    CREATED = 315532800, /* 1980, as in the archive, so that equal records give equal bytes */
    COLUMN_WIDTH = 19,   /* a date that does not fit is shown as ##### */
};

typedef struct xlsx_target {
    const char *path, *sheet_name;
    int mode;

    weir_output *output;
    int scratch;
    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    lxw_format *header, *text, *date, *timestamp, *decimals[MOST_DECIMALS + 1];
    lxw_row_t row;
    weir_buffer escaped;
} xlsx_target;

static weir_status explain(weir_context *context, const xlsx_target *target, lxw_error error)
{
    if (error == LXW_NO_ERROR || error == LXW_ERROR_MEMORY_MALLOC_FAILED)
        return error == LXW_NO_ERROR ? WEIR_OK : WEIR_NO_MEMORY;
    return weir_context_fail(context, "%s: cannot write: %s", target->path, lxw_strerror(error));
}

static lxw_format *format_for(xlsx_target *target, lxw_format **place, const char *code, int size)
{
    char copy[MOST_DECIMALS + 3];

    if (*place == NULL && (*place = workbook_add_format(target->workbook)) != NULL) {
        snprintf(copy, sizeof copy, "%.*s", size, code);
        format_set_num_format(*place, copy);
    }
    return *place;
}

#define FORMAT(target, name, code) format_for(target, &(target)->name, code, (int)strlen(code))

static lxw_format *decimals_format(xlsx_target *target, int scale)
{
    static const char code[MOST_DECIMALS + 3] = "0.000000000000000000000000000000";

    return format_for(target, &target->decimals[scale], code, scale > 0 ? scale + 2 : 1);
}

/* Whether a cell can hold the value as a number and lose nothing. If so, how to show it. */
static bool as_number(xlsx_target *target, const weir_value *value, double *number,
                      lxw_format **format)
{
    char room[WEIR_VALUE_ROOM];
    size_t size = 0;

    switch (value->type) {
    case WEIR_FLOAT:
        *number = value->real;
        return isnormal(*number) || *number == 0;
    case WEIR_INTEGER:
    case WEIR_DECIMAL:
        if (!(value->flags & WEIR_SPELLED) && value->scale >= 0 && value->scale <= MOST_DECIMALS)
            *format = decimals_format(target, value->scale);
        const char *digits = weir_value_print(value, room, &size);
        return xlsx_significant_digits(digits, size) <= XLSX_DIGITS &&
               weir_value_to_double(value, number);
    case WEIR_DATE:
        *number = (double)value->integer + XLSX_SERIAL_1970;
        *format = FORMAT(target, date, "yyyy-mm-dd");
        return *number >= XLSX_MARCH_1900;
    case WEIR_TIMESTAMP:
        *number = ((double)value->integer + value->size / 1e9) / DAY_SECONDS + XLSX_SERIAL_1970;
        *format = FORMAT(target, timestamp, "yyyy-mm-dd hh:mm:ss");
        return *number >= XLSX_MARCH_1900 && !(value->flags & WEIR_ZONED) &&
               value->size % 1000000 == 0;
    default:
        return false;
    }
}

/* Leaves the value in `escaped`, and returns whether it fits a cell. Bytes become base64. */
static bool as_text(xlsx_target *target, const weir_value *value)
{
    weir_buffer *out = &target->escaped;
    char room[WEIR_VALUE_ROOM];
    size_t size = 0, units = 0;

    out->size = 0;
    if (value->type == WEIR_BYTES) {
        weir_buffer quoted = {0};
        weir_value_to_json(value, &quoted);
        out->failed |= quoted.failed;
        if (!quoted.failed)
            xlsx_escape(quoted.data + 1, quoted.size - 2, out);
        weir_buffer_free(&quoted);
    } else {
        const char *text = weir_value_print(value, room, &size);
        xlsx_escape(text, size, out);
    }
    for (size_t i = 0; out->size > LONGEST_TEXT && i < out->size; i++) {
        unsigned char byte = (unsigned char)out->data[i];
        units += (size_t)((byte & 0xC0) != 0x80) + (byte >= 0xF0);
    }
    return units <= LONGEST_TEXT;
}

static lxw_error write_text(xlsx_target *target, lxw_col_t column, const weir_value *value,
                            lxw_format *format)
{
    if (!as_text(target, value))
        return LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED;
    if (target->escaped.failed || format == NULL)
        return LXW_ERROR_MEMORY_MALLOC_FAILED;
    return worksheet_write_string(target->sheet, target->row, column, target->escaped.data, format);
}

/* The format @ keeps text as text even after someone has edited the cell. */
static lxw_error write_cell(xlsx_target *target, lxw_col_t column, const weir_value *value)
{
    lxw_format *format = NULL;
    double number = 0;

    if (value->type == WEIR_NULL || (value->type == WEIR_TEXT && value->size == 0))
        return LXW_NO_ERROR;
    if (value->type == WEIR_BOOLEAN)
        return worksheet_write_boolean(target->sheet, target->row, column, value->integer != 0,
                                       NULL);
    if (!as_number(target, value, &number, &format))
        return write_text(target, column, value, FORMAT(target, text, "@"));
    if (format == NULL && (value->type == WEIR_DATE || value->type == WEIR_TIMESTAMP))
        return LXW_ERROR_MEMORY_MALLOC_FAILED;
    return worksheet_write_number(target->sheet, target->row, column, number, format);
}

static weir_status write_row(weir_context *context, xlsx_target *target, const weir_rows *rows,
                             size_t index)
{
    const weir_value *values = rows->values[index];
    lxw_error error = LXW_NO_ERROR;

    for (size_t i = 0; i < rows->columns->count; i++)
        if (weir_value_has_bytes(&values[i]) && values[i].size > LONGEST_TEXT / 8 &&
            !as_text(target, &values[i]))
            return weir_record_reject(context, rows->records[index],
                                      "%s: is longer than the %d characters that a cell holds",
                                      rows->columns->names[i].text, LONGEST_TEXT);
    if (target->row == XLSX_MOST_ROWS)
        return weir_record_fail(context, rows->records[index],
                                "%s: a sheet holds no more than %d rows, its header included",
                                target->path, XLSX_MOST_ROWS);
    for (size_t i = 0; i < rows->columns->count && error == LXW_NO_ERROR; i++)
        error = write_cell(target, (lxw_col_t)i, &values[i]);
    target->row++;
    return explain(context, target, error);
}

static weir_status write_rows(weir_context *context, void *self, const weir_rows *rows)
{
    xlsx_target *target = self;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++)
        status = write_row(context, target, rows, i);
    if (status == WEIR_OK && ferror(target->sheet->optimize_tmpfile))
        return weir_context_fail(context, "%s: cannot write a temporary file: %s", target->path,
                                 strerror(errno));
    return status;
}

static weir_status begin(weir_context *context, void *self, const weir_columns *columns)
{
    xlsx_target *target = self;
    lxw_error error = LXW_NO_ERROR;

    if (columns->count > XLSX_MOST_COLUMNS)
        return weir_context_fail(context, "%s: a sheet holds %d columns, and there are %zu",
                                 target->path, XLSX_MOST_COLUMNS, columns->count);
    if (FORMAT(target, header, "@") == NULL)
        return WEIR_NO_MEMORY;
    format_set_bold(target->header);
    worksheet_freeze_panes(target->sheet, 1, 0);
    if (columns->count > 0)
        error = worksheet_set_column(target->sheet, 0, (lxw_col_t)(columns->count - 1),
                                     COLUMN_WIDTH, NULL);
    for (size_t i = 0; i < columns->count && error == LXW_NO_ERROR; i++) {
        weir_value name = weir_value_text(columns->names[i].text, columns->names[i].size);
        error = write_text(target, (lxw_col_t)i, &name, target->header);
    }
    target->row = 1;
    return explain(context, target, error);
}

/* libxlsxwriter does not notice when a write to one of its temporary files fails. */
static weir_status read_back(weir_context *context, const xlsx_target *target)
{
    xlsx_archive archive = {.name = target->path, .max_expansion = UINT64_MAX};
    weir_status status = xlsx_archive_open(context, &archive, target->scratch);
    zip_int64_t parts = status == WEIR_OK ? zip_get_num_entries(archive.zip, 0) : 0;

    for (zip_int64_t i = 0; i < parts && status == WEIR_OK; i++) {
        const char *path = zip_get_name(archive.zip, (zip_uint64_t)i, 0);
        status = path != NULL ? xlsx_part_read_whole(context, &archive, path, (xlsx_handler){0})
                              : WEIR_NO_MEMORY;
    }
    xlsx_archive_close(&archive);
    if (status != WEIR_FAILED)
        return status;
    return weir_context_fail(
        context, "%s: cannot write: the folder for temporary files may be full", target->path);
}

static weir_status finish(weir_context *context, void *self)
{
    xlsx_target *target = self;
    weir_error *error = weir_context_error(context);

    /* Some programs cannot read the larger form of archive, so it is used only where it must be. */
    target->workbook->options.use_zip64 = ftello(target->sheet->optimize_tmpfile) > INT32_MAX;
    weir_status status = explain(context, target, workbook_close(target->workbook));
    target->workbook = NULL;
    if (status == WEIR_OK)
        status = read_back(context, target);
    if (status == WEIR_OK)
        status = weir_output_copy(context, target->output, target->scratch, error);
    return status == WEIR_OK ? weir_output_finish(context, target->output, error) : status;
}

static weir_status close_target(weir_context *context, void *self, bool keep)
{
    xlsx_target *target = self;

    if (target->workbook != NULL) {
        if (target->sheet != NULL && target->sheet->optimize_tmpfile != NULL)
            (void)fclose(target->sheet->optimize_tmpfile); /* its rows are not wanted */
        lxw_workbook_free(target->workbook);
    }
    if (target->scratch >= 0)
        close(target->scratch);
    weir_buffer_free(&target->escaped);
    return weir_output_close(target->output, keep, weir_context_error(context));
}

static weir_status start_workbook(weir_context *context, xlsx_target *target)
{
    char name[sizeof "/proc/self/fd/" + 16];
    lxw_workbook_options options = {.constant_memory = LXW_TRUE, .tmpdir = getenv("TMPDIR")};

    snprintf(name, sizeof name, "/proc/self/fd/%d", target->scratch);
    if ((target->workbook = workbook_new_opt(name, &options)) == NULL)
        return WEIR_NO_MEMORY;
    if ((target->sheet = workbook_add_worksheet(target->workbook, target->sheet_name)) == NULL)
        return explain(context, target, LXW_ERROR_CREATING_TMPFILE);
    return explain(
        context, target,
        workbook_set_properties(target->workbook, &(lxw_doc_properties){.created = CREATED}));
}

static weir_status open_target(weir_context *context, void *self, const weir_schema *schema,
                               unsigned *needs)
{
    xlsx_target *target = self;
    weir_error *error = weir_context_error(context);

    *needs = WEIR_NEEDS_TABLE | (schema->settled ? 0 : WEIR_NEEDS_SURVEY);
    target->scratch = -1;
    weir_status status = weir_output_open(context, target->path, (weir_output_mode)target->mode,
                                          &target->output, error);
    if (status != WEIR_OK)
        return status;
    status = weir_scratch_open(&target->scratch, error);
    if (status == WEIR_OK)
        status = start_workbook(context, target);
    if (status != WEIR_OK)
        close_target(context, self, false);
    return status;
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

    if (target->mode == WEIR_OUTPUT_APPEND)
        return weir_node_refuse(node, error, "%s: mode append is not possible in this format",
                                target->path);
    if (strchr(target->path, '{') != NULL)
        return weir_node_refuse(node, error, "%s: workbooks cannot be split by {column}",
                                target->path);
    if (!is_sheet_name(target->sheet_name))
        return weir_node_refuse(node, error,
                                "a sheet's name has 1 to 31 characters, none of [ ] : * ? / \\, "
                                "and no ' at either end");
    return WEIR_OK;
}

static const weir_option options[] = {
    {"path", WEIR_OPTION_TEXT, offsetof(xlsx_target, path), "the file, or - for standard output",
     NULL, WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN, NULL},
    {"mode", WEIR_OPTION_CHOICE, offsetof(xlsx_target, mode),
     "what to do about a file that is there: create refuses it", "replace", 0, weir_output_modes},
    {"sheet", WEIR_OPTION_TEXT, offsetof(xlsx_target, sheet_name), "the sheet's name", "Sheet1", 0,
     NULL},
    {0},
};

const weir_target_type xlsx_target_type = {
    .about = {.name = "xlsx",
              .help = "writes an Excel workbook of one sheet, in which text stays text",
              .options = options,
              .size = sizeof(xlsx_target),
              .configure = configure},
    .open = open_target,
    .begin = begin,
    .write = write_rows,
    .finish = finish,
    .close = close_target,
};
