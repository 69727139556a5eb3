/* The numbers of SQLite's file format: https://www.sqlite.org/fileformat.html */
#ifndef WEIR_SQL_SQLITE_FORMAT_H
#define WEIR_SQL_SQLITE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

enum {
    WEIR__PAGE_SIZE = 4096,
    /* SQLite locks bytes of the page at 1 GiB, so that page holds nothing. The first page is 1. */
    WEIR__LOCK_PAGE = (1 << 30) / WEIR__PAGE_SIZE + 1,
    WEIR__PAGE_NUMBER_SIZE = 4,
    WEIR__CELL_POINTER_SIZE = 2,
    WEIR__LONGEST_VARINT = 9,
};

static inline uint64_t weir__page_after(uint64_t page)
{
    return page + 1 + (page + 1 == WEIR__LOCK_PAGE);
}

static inline uint64_t weir__page_offset(uint64_t page)
{
    return (page - 1) * WEIR__PAGE_SIZE;
}

/** Writes the low `size` bytes of a number, highest first, and returns their end. */
static inline char *weir__put_number(char *to, uint64_t number, size_t size)
{
    for (size_t i = size; i > 0; i--, number >>= 8U)
        to[i - 1] = (char)number;
    return to + size;
}

/* A varint has seven bits in each byte, highest first, and the top bit says that more follow. These
 * two are for numbers below 2^56, which sizes and row numbers are. */

static inline size_t weir__varint_size(uint64_t number)
{
    return (size_t)(63 - __builtin_clzll(number | 1U)) / 7 + 1;
}

static inline char *weir__put_varint(char *to, uint64_t number)
{
    if (number > 0x7F) {
        for (size_t shift = 7 * (weir__varint_size(number) - 1); shift > 0; shift -= 7)
            *to++ = (char)(number >> shift | 0x80U);
    }
    *to = (char)(number & 0x7FU);
    return to + 1;
}

/** Fills in the start of a b-tree page that has no gaps among its cells. */
static inline void weir__put_page_header(char *page, unsigned kind, size_t cells, size_t content)
{
    page = weir__put_number(page, kind, 1);
    page = weir__put_number(page, 0, 2); /* the first free block */
    page = weir__put_number(page, cells, 2);
    page = weir__put_number(page, content, 2);
    weir__put_number(page, 0, 1); /* fragments */
}

#endif
