/* Rows in slices, for a block that would take far more memory as a table than as records.
 *
 * Records that each have a few of many columns do that. Blocks then shrink, so that the next ones
 * can be encoded whole on any worker. But those that are read or spooled already cannot, and nor
 * can the copies of one record; a target gets those as if they were several blocks. */
#ifndef WEIR_FLOW_SLICES_H
#define WEIR_FLOW_SLICES_H

#include "record/block.h"

bool weir__rows_need_slicing(const weir__block *block, const weir_rows *rows);

/** Takes the first rows off `rest`, which has some, with the inputs up to that of the last one. */
weir_rows weir__rows_take_slice(weir_rows *rest);

/** Ends the rows before the input of their first rejected record. False if there is none. */
bool weir__rows_cut_at_reject(weir_rows *rows);

/** Takes out the records that have been dropped or rejected since they arrived. */
void weir__rows_sift(weir_rows *rows);

#endif
