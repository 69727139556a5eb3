/* What the files of the modes share. */
#ifndef WEIR_SQL_MODE_H
#define WEIR_SQL_MODE_H

#include "table.h"

extern const weir__table_mode weir__replace_mode, weir__upsert_mode, weir__mirror_mode;

weir_db_result weir__mode_insert(weir__table_target *self, const weir_value *values, size_t count,
                                 weir__effects *effects);
weir_status weir__mode_report_inserts(weir_context *context, weir__table_target *self);

/** For a mode that removes rows: these fail if the table's rows are not its own, and if there was
 *  no input. */
weir_status weir__mode_require_own_rows(weir_context *context, weir__table_target *self);
weir_status weir__mode_require_input(weir_context *context, const weir__table_target *self);

#endif
