/* A target's layout: the columns of the table that its records are laid out in. */
#ifndef WEIR_FLOW_TABLE_H
#define WEIR_FLOW_TABLE_H

#include "record/block.h"

enum { WEIR__LAYOUT_MEMORY = 256 };

/** One thread at a time may change it. Each list that it has had stays good for the whole run. */
typedef struct weir__table_layout {
    const weir_columns *columns;                /* weir__no_columns to begin with */
    _Atomic uint32_t seen[WEIR__LAYOUT_MEMORY]; /* ids of lists that add nothing */
} weir__table_layout;

/** Any thread: true only if covering a record with these columns would add nothing. A layout only
 *  grows during a pass, so the answer stays true. */
static inline bool weir__layout_has_seen(const weir__table_layout *layout,
                                         const weir_columns *columns)
{
    return columns->id != 0 &&
           atomic_load_explicit(&layout->seen[columns->id % WEIR__LAYOUT_MEMORY],
                                memory_order_relaxed) == columns->id;
}

/** Adds the columns that a schema expects. */
weir_status weir__layout_expect(weir_context *context, weir__table_layout *layout,
                                const weir_schema *schema);

/** Adds a column unless it is there. `record` places an error, and may be NULL. */
weir_status weir__layout_add(weir_context *context, weir__table_layout *layout,
                             const weir_record *record, weir_name name);

/** Adds the columns that a record has and the layout lacks. */
weir_status weir__layout_cover(weir_context *context, weir__table_layout *layout,
                               const weir_record *record);

/** Gives the list an id, so that it is the very list of the records that have these columns. */
weir_status weir__layout_publish(weir_context *context, weir__table_layout *layout);

/** Fills in `rows->values`, in the batch's memory. Whoever holds the block may. */
weir_status weir__layout_fill(weir_context *context, weir__target_batch *batch, weir_rows *rows);

/** See slices.c. */
bool weir__rows_need_slicing(const weir__block *block, const weir_rows *rows);

/** Takes the first rows off `rest`, which has some, with the inputs up to that of the last one. */
weir_rows weir__rows_take_slice(weir_rows *rest);

/** Ends the rows before the input of their first rejected record. False if there is none. */
bool weir__rows_cut_at_reject(weir_rows *rows);

/** Takes out the records that have been dropped or rejected since they arrived. */
void weir__rows_sift(weir_rows *rows);

#endif
