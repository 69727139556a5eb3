#include "inflate.h"

#include "processor.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>

#define RARELY(condition) __builtin_expect((condition) != 0, 0)

enum {
    STORED,
    FIXED,
    DYNAMIC,
    COPY = 16,                /* symbols that are copied at once */
    OVERRUN = 258 + 2 * COPY, /* symbols that the last step may write beyond the room */
    ALL_SYMBOLS =
        sizeof(weir__deflate_window), /* which are listed, in order, before a part's own */
    GZIP_WINDOW = 16 + MAX_WBITS,
    GZIP_AT_BLOCK = 128,
};

typedef struct inflater {
    const uint8_t *data;
    uint64_t place, end; /* bits of the data */
    weir__gzip_position *position;
    weir__inflated *part;
    uint16_t *out, *out_end;
    const uint16_t *member; /* where its symbols start, or the part's if it started before */
    weir__huffman literals, distances;
    bool has_fixed_codes; /* A log that is flushed after each line has them in every block. */
} inflater;

/* As for the serial reader, zeros may pad a member, and zlib judges a header. */
static bool read_member_header(inflater *self)
{
    const uint8_t *start = self->data + self->place / 8;
    z_stream header = {.next_in = start,
                       .avail_in = (uInt)((self->end - self->place) / 8 + WEIR__DEFLATE_SLACK),
                       .next_out = &(Bytef){0}};

    if (*start == 0) {
        self->place += 8;
        return true;
    }
    if (inflateInit2(&header, GZIP_WINDOW) != Z_OK)
        return false;

    bool is_read = inflate(&header, Z_BLOCK) == Z_OK && (header.data_type & GZIP_AT_BLOCK);
    self->place += 8 * header.total_in;
    self->position->state = WEIR__AT_BLOCK;
    inflateEnd(&header);
    return is_read;
}

static uint32_t read_whole_word(inflater *self)
{
    self->place = (self->place + 7) / 8 * 8 + 32;
    return (uint32_t)weir__bits_at(self->data, self->place - 32);
}

static bool read_trailer(inflater *self)
{
    weir__member_end end = {.symbols = (size_t)(self->out - self->part->symbols)};

    end.crc = read_whole_word(self);
    end.size = read_whole_word(self);
    weir_buffer_append(&self->part->ends, &end, sizeof end);
    self->member = self->out;
    self->position->state = WEIR__AT_MEMBER;
    return !self->part->ends.failed;
}

static bool read_block_header(inflater *self)
{
    weir__gzip_position *position = self->position;
    unsigned type = weir__bits_at(self->data, self->place + 1) & 3;

    position->is_last_block = weir__bits_at(self->data, self->place) & 1;
    position->state = type == STORED ? WEIR__IN_STORED : WEIR__IN_CODED;
    self->place += 3;
    if (type == STORED) {
        uint32_t size_twice = read_whole_word(self);
        position->stored_left = size_twice & 0xFFFF;
        return position->stored_left == ~size_twice >> 16;
    }
    position->is_fixed = type == FIXED;
    return type == FIXED || (type == DYNAMIC &&
                             weir__huffman_read_sizes(self->data, &self->place, &position->sizes));
}

static void end_block(weir__gzip_position *position)
{
    position->state = position->is_last_block ? WEIR__AT_TRAILER : WEIR__AT_BLOCK;
}

static bool read_stored(inflater *self)
{
    const uint8_t *bytes = self->data + self->place / 8;
    size_t size = MIN((self->end - self->place) / 8, (size_t)(self->out_end - self->out));

    size = MIN(size, self->position->stored_left);
    for (size_t i = 0; i < size; i++)
        self->out[i] = bytes[i];
    self->out += size;
    self->place += 8 * size;
    if ((self->position->stored_left -= size) == 0)
        end_block(self->position);
    return true;
}

/* After a refill, all 64 bits are the data's, though `count` tells only of whole bytes. */
typedef struct bit_reader {
    const uint8_t *next;
    uint64_t bits;
    unsigned count;
} bit_reader;

SHARED void refill(bit_reader *in)
{
    in->bits |= weir__bits_at(in->next, 0) << in->count;
    in->next += (63 - in->count) / 8;
    in->count |= 56;
}

SHARED void skip(bit_reader *in, unsigned size)
{
    in->bits >>= size;
    in->count -= size;
}

SHARED size_t take_value(bit_reader *in, uint32_t entry)
{
    uint64_t own = in->bits & ((UINT64_C(1) << (entry & 63)) - 1);

    skip(in, entry & 63);
    return (entry >> 16) + (own >> (entry >> 8 & 63));
}

SHARED uint32_t look_up(const weir__huffman *code, unsigned table_bits, const bit_reader *in)
{
    return code->table[in->bits % (1U << table_bits)];
}

typedef uint16_t group __attribute__((vector_size(2 * COPY), aligned(2), may_alias));

/* For a match that is too near to be copied in groups: its first group recurs. */
SHARED void repeat(uint16_t *out, size_t distance, size_t length)
{
    const uint16_t *from = out - distance;

    for (size_t i = 0; i < MIN(length, COPY); i++)
        out[i] = from[i];
    if (length > COPY) {
        group first = *(const group *)out;
        for (size_t step = COPY - COPY % distance, done = step; done < length; done += step)
            *(group *)(out + done) = first;
    }
}

/* It writes up to 2 * COPY symbols too many. Most matches then need no second turn of the loop. */
SHARED void copy_groups(uint16_t *out, const uint16_t *from, size_t length)
{
    size_t done = COPY;

    *(group *)out = *(const group *)from;
    do
        *(group *)(out + done) = *(const group *)(from + done);
    while (RARELY((done += COPY) < length));
}

/* Only the member in which the part starts may copy from before its own symbols. */
static bool reach_back(inflater *self, size_t reach)
{
    self->part->reach = MAX(self->part->reach, reach);
    return self->part->ends.size == 0;
}

/* No processor can predict whether a literal or a match comes next. So a literal goes the same way,
 * as a match of one symbol from the list of all literals, whose distance takes no bits.
 *
 * A match takes at most 48 bits, so the next entry can be looked up before the next refill. */
SHARED bool read_codes(inflater *self)
{
    const uint16_t *all_literals = self->part->symbols - ALL_SYMBOLS;
    const uint8_t *last = self->data + self->end / 8 + sizeof(uint64_t);
    const uint16_t *member = self->member, *out_end = self->out_end;
    bit_reader in = {.next = self->data + self->place / 8};
    uint16_t *out = self->out;

    refill(&in);
    skip(&in, self->place % 8);
    for (uint32_t entry = look_up(&self->literals, WEIR__LITERAL_BITS, &in);
         in.next <= last && out < out_end;) {
        refill(&in);
        if (RARELY(entry & (WEIR__CODE_LONG | WEIR__CODE_END | WEIR__CODE_INVALID))) {
            if (entry & WEIR__CODE_INVALID)
                return false;
            if (entry & WEIR__CODE_LONG) {
                entry = weir__huffman_long(&self->literals, in.bits);
                continue;
            }
            skip(&in, entry & 63);
            end_block(self->position);
            break;
        }

        size_t if_match = (size_t)((entry & WEIR__CODE_LITERAL) != 0) - 1; /* all ones or zeros */
        size_t value = take_value(&in, entry), length = 1 + ((value - 1) & if_match);
        entry = look_up(&self->distances, WEIR__DISTANCE_BITS, &in) & (uint32_t)if_match;
        if (RARELY(entry & (WEIR__CODE_LONG | WEIR__CODE_INVALID)) &&
            ((entry = weir__huffman_long(&self->distances, in.bits)) & WEIR__CODE_INVALID))
            return false;

        size_t distance = take_value(&in, entry), own = (size_t)(out - member);
        entry = look_up(&self->literals, WEIR__LITERAL_BITS, &in);
        if (RARELY(distance > own) && !reach_back(self, distance - own))
            return false;

        size_t match = (size_t)(out - all_literals) - distance;
        const uint16_t *from = all_literals + (value ^ ((value ^ match) & if_match));
        if (RARELY(distance - 1 < COPY - 1))
            repeat(out, distance, length);
        else
            copy_groups(out, from, length);
        out += length;
    }
    self->out = out;
    self->place = 8 * (uint64_t)(in.next - self->data) - in.count;
    return true;
}

#if defined(__x86_64__)
AVX2 static bool read_codes_avx2(inflater *self)
{
    return read_codes(self);
}
#endif

static bool read_coded(inflater *self)
{
    weir__gzip_position *position = self->position;

    if (!position->is_fixed)
        weir__huffman_build(&position->sizes, &self->literals, &self->distances);
    else if (!self->has_fixed_codes)
        weir__huffman_build_fixed(&self->literals, &self->distances);
    self->has_fixed_codes = position->is_fixed;
#if defined(__x86_64__)
    if (has_avx2())
        return read_codes_avx2(self);
#endif
    return read_codes(self);
}

static bool make_room(weir__inflated *part, size_t room)
{
    uint16_t *all = malloc((ALL_SYMBOLS + room + OVERRUN) * sizeof *all);

    if (all == NULL)
        return false;
    for (size_t i = 0; i < ALL_SYMBOLS; i++)
        all[i] = (uint16_t)i;
    part->symbols = all + ALL_SYMBOLS;
    return true;
}

bool weir__inflate(const weir__inflate_plan *plan, weir__gzip_position *position,
                   weir__inflated *part)
{
    static bool (*const steps[])(inflater *) = {
        [WEIR__AT_MEMBER] = read_member_header, [WEIR__AT_BLOCK] = read_block_header,
        [WEIR__IN_STORED] = read_stored,        [WEIR__IN_CODED] = read_coded,
        [WEIR__AT_TRAILER] = read_trailer,
    };
    uint64_t base = position->bit / 8 * 8;

    if (part->symbols == NULL && !make_room(part, plan->room))
        return false;
    part->reach = part->ends.size = 0;

    inflater self = {.data = plan->data,
                     .place = position->bit - base,
                     .end = 8 * (uint64_t)plan->size,
                     .position = position,
                     .part = part,
                     .out = part->symbols,
                     .out_end = part->symbols + plan->room,
                     .member = part->symbols};
    while (self.place < self.end && self.out < self.out_end &&
           !(position->state == WEIR__AT_BLOCK && base + self.place >= plan->stop_bit &&
             weir__huffman_would_find(self.data, self.place))) {
        if (!steps[position->state](&self))
            return false;
    }
    position->bit = base + self.place;
    part->count = (size_t)(self.out - part->symbols);
    return true;
}

void weir__inflated_free(weir__inflated *part)
{
    if (part->symbols != NULL)
        free(part->symbols - ALL_SYMBOLS);
    weir_buffer_free(&part->ends);
}
