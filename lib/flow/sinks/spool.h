/* The temporary file in which finished blocks wait while targets survey their rows. The consumer of
 * one pass writes it, and the reader of the next reads it. */
#ifndef WEIR_FLOW_SPOOL_H
#define WEIR_FLOW_SPOOL_H

#include "flow/order/ledger.h"

#include <stdio.h>

typedef struct weir__spool {
    FILE *file; /* NULL unless it is open */
    weir__ledger *ledger;
} weir__spool;

weir_status weir__spool_open(weir__spool *spool, weir__ledger *ledger, weir_error *error);
void weir__spool_close(weir__spool *spool);

/** `packed` is from weir__block_pack(). A failure stops the pipeline. */
weir_status weir__spool_write(weir__spool *spool, weir_instance *self, const weir__block *block,
                              const weir_buffer *packed);

/** Gives the blocks back, with their records ended as they were. */
weir_source weir__spool_source(weir__spool *spool);

#endif
