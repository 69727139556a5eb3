/* The layers of packing: numbers, values, and records. block.c packs whole blocks with them. */
#ifndef WEIR_RECORD_PACK_H
#define WEIR_RECORD_PACK_H

#include "record/block.h"
#include "spill.h"

/** A number takes seven bits a byte, and so at most this many bytes. */
enum { WEIR__NUMBER_ROOM = 10 };

static inline char *weir__put_number(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static inline uint64_t weir__take_number(const char **at)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t)(*at)[0];
        ++*at;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

/** As weir_values_pack() and weir_values_unpack(), for values that may refer to a raw text. */
void weir__put_values(const weir_value *values, size_t count, weir_name raw, weir_buffer *out);
const char *weir__take_values(const char *at, const char *raw, weir_value *values, size_t count);

/** What becomes of the text that a record was read from. */
typedef enum weir__raw_text {
    WEIR__RAW_LEFT_OUT,
    WEIR__RAW_PACKED,
    WEIR__RAW_SHARED, /* the record is a copy, and the one packed before it has the same text */
} weir__raw_text;

/** Packs the origin of `record` with the columns and values of `content`. */
void weir__record_pack(weir_spill *spill, const weir_record *record, const weir_record *content,
                       weir__raw_text raw_text, weir_buffer *out);

/** Makes the record the block's last, as a new input or as a copy of the one before. Returns the
 * end of its bytes, or NULL if memory ran out. */
const char *weir__record_unpack(const weir_spill *spill, const char *bytes, weir__block *block,
                                bool is_copy);

#endif
