/* An open file as a table: its footer, and its columns with those of its folders. */
#ifndef PQ_TABLE_H
#define PQ_TABLE_H

#include "footer.h"

typedef struct pq_table {
    weir_seekable *bytes;
    pq_footer footer;
    weir_pool pool;
    const weir_columns *columns; /* its own, and then those of its folders */
    weir_value *constants;       /* the values of those */
} pq_table;

/** Fills a table that has only its `bytes`. `all` is as for weir_header_merge(). */
weir_status pq_table_open(weir_context *context, bool folder_columns, const weir_columns **all,
                          pq_table *opened);

/** Widens a source's schema so that it holds for this file too. */
weir_status pq_table_describe(weir_context *context, const pq_table *opened, bool is_first,
                              weir_schema *schema);

/** Closes its bytes and leaves it zeroed, also after a failure. */
void pq_table_close(pq_table *opened);

#endif
