/* The Huffman codes of a deflate block (RFC 1951), and the header that describes them.
 *
 * A place in the data is a number of bits. The functions check no bounds: WEIR__DEFLATE_SLACK bytes
 * must be readable after any place that they are given. */
#ifndef WEIR_FILES_HUFFMAN_H
#define WEIR_FILES_HUFFMAN_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    WEIR__DEFLATE_SLACK = 1 << 10, /* more than the longest header of a block */
    WEIR__LONGEST_CODE = 15,
    WEIR__MOST_LITERALS = 288, /* with the end of a block and the lengths of matches */
    WEIR__MOST_DISTANCES = 32,
    WEIR__LITERAL_BITS = 11,
    WEIR__DISTANCE_BITS = 9,
};

/* An entry says what a code means. From its lowest bits up, it has 8 for the size of the code with
 * the extra bits that follow it, 4 for the size without them, 4 for these flags, and 16 for the
 * value to which the extra bits are added. An entry with no flag is a length or a distance. */
enum {
    WEIR__CODE_LITERAL = 1 << 12,
    WEIR__CODE_END = 1 << 13,
    WEIR__CODE_LONG = 1 << 14, /* ask weir__huffman_long() */
    WEIR__CODE_INVALID = 1 << 15,
};

typedef struct weir__huffman {
    uint32_t table[1 << WEIR__LITERAL_BITS]; /* entries, by the next bits of the data */
    uint32_t sorted[WEIR__MOST_LITERALS];    /* entries, in the order of their codes */
    uint16_t counts[WEIR__LONGEST_CODE + 1]; /* of the codes of each size */
} weir__huffman;

/** The size of each symbol's code, or 0 if it has none. */
typedef struct weir__code_sizes {
    uint8_t literals[WEIR__MOST_LITERALS], distances[WEIR__MOST_DISTANCES];
} weir__code_sizes;

/** At least the next 57 bits. */
static inline uint64_t weir__bits_at(const uint8_t *data, uint64_t place)
{
    uint64_t word;

    memcpy(&word, data + place / 8, sizeof word);
    return le64toh(word) >> place % 8;
}

/** Reads what follows the first three bits of a dynamic block. It refuses all that zlib does. */
bool weir__huffman_read_sizes(const uint8_t *data, uint64_t *place, weir__code_sizes *sizes);

/** The first place that looks like the start of a dynamic block, or else `size * 8`. */
uint64_t weir__huffman_find_block(const uint8_t *data, size_t size);

/** Whether that search would find the valid block that starts here. */
bool weir__huffman_would_find(const uint8_t *data, uint64_t place);

void weir__huffman_build(const weir__code_sizes *sizes, weir__huffman *literals,
                         weir__huffman *distances);
void weir__huffman_build_fixed(weir__huffman *literals, weir__huffman *distances);

/** The entry for bits that the table is too small for. */
uint32_t weir__huffman_long(const weir__huffman *code, uint64_t bits);

#endif
