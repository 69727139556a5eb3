/* libxlsxwriter keeps one row in memory and packs the workbook at the end. */
#include "writer.h"

#include "cell.h"
#include "part.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/scratch.h>

enum {
    LONGEST_TEXT = 32767,
    CREATED = 315532800, /* 1980, as in the archive, so that equal records give equal bytes */
    COLUMN_WIDTH = 19,   /* a date that does not fit is shown as ##### */
};

static weir_status explain(weir_context *context, const xlsx_writer *writer, lxw_error error)
{
    if (error == LXW_NO_ERROR || error == LXW_ERROR_MEMORY_MALLOC_FAILED)
        return error == LXW_NO_ERROR ? WEIR_OK : WEIR_NO_MEMORY;
    return weir_context_fail(context, "%s: cannot write: %s", writer->path, lxw_strerror(error));
}

static lxw_format *format_for(xlsx_writer *writer, lxw_format **cached, const char *code, int size)
{
    char copy[XLSX_MOST_DECIMALS + 3];

    if (*cached == NULL && (*cached = workbook_add_format(writer->workbook)) != NULL) {
        snprintf(copy, sizeof copy, "%.*s", size, code);
        format_set_num_format(*cached, copy);
    }
    return *cached;
}

#define FORMAT(writer, name, code) format_for(writer, &(writer)->name, code, (int)strlen(code))

static lxw_format *decimals_format(xlsx_writer *writer, int scale)
{
    static const char code[XLSX_MOST_DECIMALS + 3] = "0.000000000000000000000000000000";

    return format_for(writer, &writer->decimals[scale], code, scale > 0 ? scale + 2 : 1);
}

/* libxlsxwriter stores 16 digits, one fewer than some floats need. */
static bool survives(double number)
{
    char stored[WEIR_VALUE_ROOM];

    snprintf(stored, sizeof stored, "%.16G", number);
    return number == 0 ||
           (isnormal(number) && strtod(stored, NULL) == number && xlsx_as_meant(number) == number);
}

/* Whether a cell can hold the value as a number and lose nothing. If so, how to show it. */
static bool as_number(xlsx_writer *writer, const weir_value *value, double *number,
                      lxw_format **format)
{
    char room[WEIR_VALUE_ROOM];
    size_t size = 0;

    switch (value->type) {
    case WEIR_FLOAT:
        *number = value->real;
        return survives(*number);
    case WEIR_INTEGER:
    case WEIR_DECIMAL:
        if (!(value->flags & WEIR_SPELLED) && value->scale >= 0 &&
            value->scale <= XLSX_MOST_DECIMALS)
            *format = decimals_format(writer, value->scale);
        const char *digits = weir_value_print(value, room, &size);
        return xlsx_significant_digits(digits, size) <= XLSX_DIGITS &&
               weir_value_to_double(value, number);
    case WEIR_DATE:
        *number = (double)value->integer + XLSX_SERIAL_1970;
        *format = FORMAT(writer, date, "yyyy-mm-dd");
        return *number >= XLSX_MARCH_1900;
    case WEIR_TIMESTAMP:
        *number =
            ((double)value->integer + value->size / 1e9) / WEIR_DAY_SECONDS + XLSX_SERIAL_1970;
        *format = FORMAT(writer, timestamp, "yyyy-mm-dd hh:mm:ss");
        return *number >= XLSX_MARCH_1900 && !(value->flags & WEIR_ZONED) &&
               value->size % 1000000 == 0;
    default:
        return false;
    }
}

/* Leaves the value in `out`, and returns whether it fits a cell. Bytes become base64. */
static bool as_text(const weir_value *value, weir_buffer *out)
{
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

static lxw_error write_text(xlsx_writer *writer, lxw_col_t column, const weir_value *value,
                            lxw_format *format)
{
    if (!as_text(value, &writer->escaped))
        return LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED;
    if (writer->escaped.failed || format == NULL)
        return LXW_ERROR_MEMORY_MALLOC_FAILED;
    return worksheet_write_string(writer->sheet, writer->row, column, writer->escaped.data, format);
}

/* The format @ keeps text as text even after someone has edited the cell. */
static lxw_error write_cell(xlsx_writer *writer, lxw_col_t column, const weir_value *value)
{
    lxw_format *format = NULL;
    double number = 0;

    if (value->type == WEIR_NULL || (value->type == WEIR_TEXT && value->size == 0))
        return LXW_NO_ERROR;
    if (value->type == WEIR_BOOLEAN)
        return worksheet_write_boolean(writer->sheet, writer->row, column, value->integer != 0,
                                       NULL);
    if (!as_number(writer, value, &number, &format))
        return write_text(writer, column, value, FORMAT(writer, text, "@"));
    if (format == NULL && (value->type == WEIR_DATE || value->type == WEIR_TIMESTAMP))
        return LXW_ERROR_MEMORY_MALLOC_FAILED;
    return worksheet_write_number(writer->sheet, writer->row, column, number, format);
}

weir_status xlsx_check_row(weir_context *context, const weir_columns *columns,
                           const weir_value *values)
{
    weir_buffer escaped = {0};
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < columns->count && status == WEIR_OK; i++)
        if (weir_value_has_bytes(&values[i]) && values[i].size > LONGEST_TEXT / 8 &&
            !as_text(&values[i], &escaped))
            status = weir_error_set(weir_context_error(context), WEIR_INVALID,
                                    "%s: is longer than the %d characters that a cell holds",
                                    columns->names[i].text, LONGEST_TEXT);
    weir_buffer_free(&escaped);
    return status;
}

weir_status xlsx_writer_add(weir_context *context, xlsx_writer *writer, const weir_value *values,
                            size_t count)
{
    lxw_error error = LXW_NO_ERROR;

    if (writer->row == XLSX_MOST_ROWS)
        return weir_context_fail(context,
                                 "%s: a sheet holds no more than %d rows, its header included",
                                 writer->path, XLSX_MOST_ROWS);
    for (size_t i = 0; i < count && error == LXW_NO_ERROR; i++)
        error = write_cell(writer, (lxw_col_t)i, &values[i]);
    writer->row++;
    if (error == LXW_NO_ERROR && ferror(writer->sheet->optimize_tmpfile))
        return weir_context_fail(context, "%s: cannot write a temporary file: %s", writer->path,
                                 strerror(errno));
    return explain(context, writer, error);
}

static weir_status write_header(weir_context *context, xlsx_writer *writer,
                                const weir_columns *columns)
{
    lxw_error error = LXW_NO_ERROR;

    if (columns->count > XLSX_MOST_COLUMNS)
        return weir_context_fail(context, "%s: a sheet holds %d columns, and there are %zu",
                                 writer->path, XLSX_MOST_COLUMNS, columns->count);
    if (FORMAT(writer, header, "@") == NULL)
        return WEIR_NO_MEMORY;
    format_set_bold(writer->header);
    worksheet_freeze_panes(writer->sheet, 1, 0);
    if (columns->count > 0)
        error = worksheet_set_column(writer->sheet, 0, (lxw_col_t)(columns->count - 1),
                                     COLUMN_WIDTH, NULL);
    for (size_t i = 0; i < columns->count && error == LXW_NO_ERROR; i++) {
        weir_value name = weir_value_text(columns->names[i].text, columns->names[i].size);
        error = write_text(writer, (lxw_col_t)i, &name, writer->header);
    }
    writer->row = 1;
    return explain(context, writer, error);
}

/* libxlsxwriter does not notice when a write to one of its temporary files fails. */
static weir_status read_back(weir_context *context, const xlsx_writer *writer)
{
    xlsx_archive archive = {.name = writer->path, .max_expansion = UINT64_MAX};
    weir_status status = xlsx_archive_open(context, &archive, writer->file);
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
        context, "%s: cannot write: the folder for temporary files may be full", writer->path);
}

static weir_status start_workbook(weir_context *context, xlsx_writer *writer)
{
    char name[sizeof "/proc/self/fd/" + 16];
    lxw_workbook_options options = {.constant_memory = LXW_TRUE,
                                    .tmpdir = (char *)weir_scratch_folder()};

    snprintf(name, sizeof name, "/proc/self/fd/%d", writer->file);
    if ((writer->workbook = workbook_new_opt(name, &options)) == NULL)
        return WEIR_NO_MEMORY;
    if ((writer->sheet = workbook_add_worksheet(writer->workbook, writer->sheet_name)) == NULL)
        return explain(context, writer, LXW_ERROR_CREATING_TMPFILE);
    return explain(
        context, writer,
        workbook_set_properties(writer->workbook, &(lxw_doc_properties){.created = CREATED}));
}

weir_status xlsx_writer_open(weir_context *context, xlsx_writer *writer,
                             const weir_columns *columns)
{
    weir_status status = start_workbook(context, writer);

    return status == WEIR_OK ? write_header(context, writer, columns) : status;
}

weir_status xlsx_writer_finish(weir_context *context, xlsx_writer *writer)
{
    /* Some programs cannot read the larger form of archive, so it is used only where it must be. */
    writer->workbook->options.use_zip64 = ftello(writer->sheet->optimize_tmpfile) > INT32_MAX;
    weir_status status = explain(context, writer, workbook_close(writer->workbook));
    writer->workbook = NULL;
    return status == WEIR_OK ? read_back(context, writer) : status;
}

void xlsx_writer_close(xlsx_writer *writer)
{
    if (writer->workbook != NULL) {
        if (writer->sheet != NULL && writer->sheet->optimize_tmpfile != NULL)
            (void)fclose(writer->sheet->optimize_tmpfile); /* its rows are not wanted */
        lxw_workbook_free(writer->workbook);
    }
    weir_buffer_free(&writer->escaped);
    *writer = (xlsx_writer){.file = -1};
}
