/* Fitting a wide new table into the row size that the database allows.
 *
 * MySQL refuses to make a table if its widest possible row would not fit half a page. A user who
 * may lift that check gets the usual types. For others, the types are cut to the surveyed values,
 * and the room that is left is shared among the columns of text. */
#ifndef WEIR_SQL_NARROW_H
#define WEIR_SQL_NARROW_H

#include "table.h"

/** Whether a new table with that many columns may have to be narrowed. */
bool weir__table_may_be_too_wide(const weir__table_target *self, size_t column_count);
/** Makes room for the measures, once the table is known to be new. */
weir_status weir__table_start_measures(weir__table_target *self);
/** On any worker, without the committer entered. */
void weir__table_measure(weir__table_target *self, const weir_rows *rows);
/** Leaves each rank with the measures of all. */
weir_status weir__table_join_measures(weir_context *context, weir__table_target *self);
/** Narrows the `declared` type of each designed column, as far as is needed. */
weir_status weir__table_narrow(weir_context *context, weir__table_target *self);

#endif
