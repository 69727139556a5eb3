/* Inflating a part of a gzip file without the text before it, which the libraries cannot do. The
 * output is the symbols of window.h, with placeholders for the window at the part's start. */
#ifndef WEIR_FILES_INFLATE_H
#define WEIR_FILES_INFLATE_H

#include "huffman.h"
#include "window.h"

#include <weir/buffer.h>

/** All that is needed to go on from a place in a file. Zeros are the file's start. */
typedef struct weir__gzip_position {
    uint64_t bit;
    enum {
        WEIR__AT_MEMBER,
        WEIR__AT_BLOCK,
        WEIR__IN_STORED,
        WEIR__IN_CODED,
        WEIR__AT_TRAILER
    } state;
    bool is_last_block, is_fixed;
    size_t stored_left;
    weir__code_sizes sizes; /* of a block whose codes are not the fixed ones */
} weir__gzip_position;

typedef struct weir__member_end {
    size_t symbols;     /* of the part, before this end */
    uint32_t crc, size; /* as the trailer states them */
} weir__member_end;

/** Zeros are an empty part. It may be filled many times. */
typedef struct weir__inflated {
    uint16_t *symbols; /* those for the window itself come before the first */
    size_t count;
    size_t reach;     /* how many of the window's last bytes it needs */
    weir_buffer ends; /* of weir__member_end; nothing has checked them */
} weir__inflated;

typedef struct weir__inflate_plan {
    const uint8_t *data; /* from the position's byte on, and then WEIR__DEFLATE_SLACK more bytes */
    size_t size;
    uint64_t stop_bit; /* in the file */
    size_t room;       /* for symbols; the same whenever one part is filled */
} weir__inflate_plan;

/**
 * Inflates up to the first block at `stop_bit` or later that a search would find, or until the data
 * or the room is used up. The position may then lie in the slack.
 *
 * Returns false if the data is not valid or memory ran out.
 */
bool weir__inflate(const weir__inflate_plan *plan, weir__gzip_position *position,
                   weir__inflated *part);

void weir__inflated_free(weir__inflated *part);

#endif
