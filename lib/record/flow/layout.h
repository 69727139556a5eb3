/* A target's layout: the columns of the table that its records are laid out in. */
#ifndef WEIR_RECORD_LAYOUT_H
#define WEIR_RECORD_LAYOUT_H

#include "record/blocks/block.h"

enum { WEIR__LAYOUT_MEMORY = 256 };

/** Zeros are an empty layout. One thread at a time may change it. */
typedef struct weir__layout {
    const weir_columns *columns; /* as of the last weir__layout_publish() */
    weir_buffer names;           /* an array of weir_name */
    weir__name_index index;
    uint32_t seen[WEIR__LAYOUT_MEMORY]; /* ids of lists that add nothing */
} weir__layout;

void weir__layout_free(weir__layout *layout);

/** Adds the columns that a schema expects. */
weir_status weir__layout_expect(weir_context *context, weir__layout *layout,
                                const weir_schema *schema);

/** Adds a column unless it is there. `record` places an error, and may be NULL. */
weir_status weir__layout_add(weir_context *context, weir__layout *layout, const weir_record *record,
                             weir_name name);

/** Adds the columns that a record has and the layout lacks. */
weir_status weir__layout_cover(weir_context *context, weir__layout *layout,
                               const weir_record *record);

weir_status weir__layout_publish(weir_context *context, weir__layout *layout);

/** Fills in a share's `rows.values` from its records and `rows.columns`. Any worker may. */
weir_status weir__layout_fill(weir_context *context, weir__share *share);

#endif
