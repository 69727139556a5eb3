/* A spool is a temporary file in which whole blocks wait for a later phase or pass, with their
 * records as they ended. Workers write and read the blocks' bytes. The consumer links the blocks in
 * input order, and a later reader follows those links. */
#ifndef WEIR_FLOW_SPOOL_H
#define WEIR_FLOW_SPOOL_H

#include "flow/common.h"

/** All zeros is closed. */
typedef struct weir__spool {
    weir__common *common;
    weir_spill *spill;
    /* The blocks' headers lie in pages, each of which ends with the offset of the next. */
    uint64_t first, end; /* offsets of the first page yet to be read, and of the next to come */
    weir_buffer reading, filling; /* pages in memory; the last is never written */
    size_t read;                  /* bytes of `reading` */
    uint64_t consumed;            /* bytes of input that its blocks stand for */
} weir__spool;

/** It makes no file until it is given a block. */
weir_status weir__spool_open(weir__spool *spool, weir__common *common);
void weir__spool_close(weir__spool *spool);

/* A failure of any of these stops the pipeline. */

/** Any worker: writes the block, and leaves in the empty `header` what the next call needs. */
weir_status weir__spool_put(weir__spool *spool, weir_instance *self, const weir__block *block,
                            weir_buffer *header);
weir_status weir__spool_link(weir__spool *spool, weir_instance *self, const weir_buffer *header);

/** For a source's `read`: admits the next block, or gives NULL after the last. */
weir_status weir__spool_next(weir__spool *spool, weir_instance *self, weir__block **admitted);
/** Any worker: gives that block its records, none of which is on its way. */
weir_status weir__spool_load(weir__spool *spool, weir_instance *self, weir__block *block);

/** Gives back blocks whose records have all ended for good. */
weir_source weir__spool_source(weir__spool *spool);

#endif
