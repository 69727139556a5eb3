/* Makes records of a table's rows. */
#ifndef WEIR_XLSX_ROWS_H
#define WEIR_XLSX_ROWS_H

#include "table.h"

/** Fills the block from the row at which the sheet stands. `*ended` is set after the table's last.
 */
weir_status xlsx_rows_read(weir_context *context, xlsx_table *table,
                           const xlsx_table_options *options, weir_block *block, bool *ended);

#endif
