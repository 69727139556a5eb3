/* Writes one workbook of one sheet, a row at a time. */
#ifndef WEIR_XLSX_WRITER_H
#define WEIR_XLSX_WRITER_H

#include <weir/context.h>
#include <xlsxwriter.h>

enum { XLSX_MOST_DECIMALS = 30 };

/** Set the first group, and zero the rest. xlsx_writer_close() follows in any case. */
typedef struct xlsx_writer {
    const char *path, *sheet_name; /* the first is for messages */
    int file;                      /* empty, and the caller's to close */

    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    lxw_format *header, *text, *date, *timestamp, *decimals[XLSX_MOST_DECIMALS + 1];
    lxw_row_t row;
    weir_buffer escaped;
} xlsx_writer;

/** Writes the header. */
weir_status xlsx_writer_open(weir_context *context, xlsx_writer *writer,
                             const weir_columns *columns);

/** Gives WEIR_INVALID, with the reason in the context, for a row that is too long for its cells. */
weir_status xlsx_check_row(weir_context *context, const weir_columns *columns,
                           const weir_value *values);

/** Takes a row that has passed that check. */
weir_status xlsx_writer_add(weir_context *context, xlsx_writer *writer, const weir_value *values,
                            size_t count);

/** After this, the file is whole. */
weir_status xlsx_writer_finish(weir_context *context, xlsx_writer *writer);
void xlsx_writer_close(xlsx_writer *writer);

#endif
