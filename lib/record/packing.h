/* A block's ended records as bytes, for the spool.
 *
 * Text is mostly a reference into the block's input. Only this process unpacks the bytes, so what
 * lasts as long as the run, such as a list of columns, is stored as its address. */
#ifndef WEIR_RECORD_PACKING_H
#define WEIR_RECORD_PACKING_H

#include "block.h"

/** The caller checks packed->failed. */
void weir__block_pack(const weir__block *block, weir_buffer *packed);

/** Adds the records to a block whose data is that same input and then, from `note` on, the bytes.
 */
weir_status weir__block_unpack(weir__block *block);

#endif
