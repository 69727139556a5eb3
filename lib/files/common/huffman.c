#include "huffman.h"

enum {
    END_OF_BLOCK = 256,
    USED_LITERALS = 286,
    USED_DISTANCES = 30,
    SIZE_SYMBOLS = 19, /* of the code in which a header gives the sizes of the other two */
    SIZE_BITS = 7,
    REPEAT_LAST = 16,
};

static uint32_t meaning(unsigned value, unsigned extra_bits)
{
    return value << 16 | extra_bits;
}

static uint32_t literal_meaning(unsigned symbol)
{
    if (symbol <= END_OF_BLOCK)
        return symbol == END_OF_BLOCK ? WEIR__CODE_END : meaning(symbol, 0) | WEIR__CODE_LITERAL;
    if (symbol >= USED_LITERALS - 1)
        return symbol < USED_LITERALS ? meaning(258, 0) : WEIR__CODE_INVALID;

    unsigned rank = symbol - END_OF_BLOCK - 1, extra = rank < 4 ? 0 : rank / 4 - 1;
    return meaning(3 + (rank < 4 ? rank : (4 + rank % 4) << extra), extra);
}

static uint32_t distance_meaning(unsigned symbol)
{
    unsigned extra = symbol < 2 ? 0 : symbol / 2 - 1;

    if (symbol >= USED_DISTANCES)
        return WEIR__CODE_INVALID;
    return meaning(1 + (symbol < 2 ? symbol : (2 + symbol % 2) << extra), extra);
}

static uint32_t size_meaning(unsigned symbol)
{
    static const uint8_t extra_bits[SIZE_SYMBOLS] = {[REPEAT_LAST] = 2, 3, 7};

    return meaning(symbol, extra_bits[symbol]);
}

/* Codes are stored with their highest bit first, so the table's index counts from its other end. */
static unsigned next_index(unsigned index, unsigned size)
{
    unsigned zeros = ~index & ((1U << size) - 1);
    unsigned highest = 1U << (31 - __builtin_clz(zeros | 1));

    return (index & (highest - 1)) | highest;
}

static void build(weir__huffman *code, unsigned table_bits, const uint8_t *sizes, unsigned count,
                  uint32_t (*meaning_of)(unsigned))
{
    unsigned next[WEIR__LONGEST_CODE + 1] = {0};

    memset(code->counts, 0, sizeof code->counts);
    for (unsigned symbol = 0; symbol < count; symbol++)
        code->counts[sizes[symbol]]++;
    for (unsigned size = 1; size < WEIR__LONGEST_CODE; size++)
        next[size + 1] = next[size] + code->counts[size];
    for (unsigned symbol = 0; symbol < count; symbol++) {
        unsigned size = sizes[symbol];
        if (size > 0)
            code->sorted[next[size]++] = meaning_of(symbol) + (size << 8) + size;
    }

    /* The table for one more bit is the table so far, twice, and the codes of that size. */
    const uint32_t *entry = code->sorted;
    code->table[0] = WEIR__CODE_LONG;
    for (unsigned size = 1, index = 0; size <= table_bits; size++) {
        size_t half = (size_t)1 << (size - 1);
        memcpy(code->table + half, code->table, half * sizeof *code->table);
        for (unsigned i = 0; i < code->counts[size]; i++, index = next_index(index, size))
            code->table[index] = *entry++;
    }
}

void weir__huffman_build(const weir__code_sizes *sizes, weir__huffman *literals,
                         weir__huffman *distances)
{
    build(literals, WEIR__LITERAL_BITS, sizes->literals, WEIR__MOST_LITERALS, literal_meaning);
    build(distances, WEIR__DISTANCE_BITS, sizes->distances, WEIR__MOST_DISTANCES, distance_meaning);
}

uint32_t weir__huffman_long(const weir__huffman *code, uint64_t bits)
{
    const uint32_t *entries = code->sorted;

    for (unsigned size = 1, rank = 0; size <= WEIR__LONGEST_CODE; size++, bits >>= 1) {
        rank = 2 * rank + (unsigned)(bits & 1);
        if (rank < code->counts[size])
            return entries[rank];
        rank -= code->counts[size];
        entries += code->counts[size];
    }
    return WEIR__CODE_INVALID;
}

void weir__huffman_build_fixed(weir__huffman *literals, weir__huffman *distances)
{
    weir__code_sizes sizes;

    for (unsigned symbol = 0; symbol < WEIR__MOST_LITERALS; symbol++)
        sizes.literals[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
    memset(sizes.distances, 5, sizeof sizes.distances);
    weir__huffman_build(&sizes, literals, distances);
}

/* Any bits must start with exactly one code, unless there is no code or a single one of one bit. */
static bool is_valid(const uint8_t *sizes, unsigned count)
{
    unsigned all = 1 << WEIR__LONGEST_CODE, taken = 0, total = 0;

    for (unsigned symbol = 0; symbol < count; symbol++) {
        taken += sizes[symbol] > 0 ? all >> sizes[symbol] : 0;
        total += sizes[symbol];
    }
    return taken == all || total <= 1;
}

/* The sizes of a header's first code, at three bits each, with zeros for those that it omits. */
static uint64_t first_sizes(const uint8_t *data, uint64_t place, unsigned *count)
{
    *count = 4 + (weir__bits_at(data, place + 10) & 15);
    return weir__bits_at(data, place + 14) & ((UINT64_C(1) << 3 * *count) - 1);
}

/* A code of n bits starts 128 >> n of the 128 strings of 7 bits, and all of them must be taken. A
 * search spends its time here, so a table has the sums for three codes. */
static bool is_complete(uint64_t sizes)
{
#define ONE(n) n, (n) + 64, (n) + 32, (n) + 16, (n) + 8, (n) + 4, (n) + 2, (n) + 1
#define TWO(n)                                                                                     \
    ONE(n), ONE((n) + 64), ONE((n) + 32), ONE((n) + 16), ONE((n) + 8), ONE((n) + 4), ONE((n) + 2), \
        ONE((n) + 1)
    static const uint8_t shares[] = {TWO(0), TWO(64), TWO(32), TWO(16),
                                     TWO(8), TWO(4),  TWO(2),  TWO(1)};
    unsigned taken = 0;

#pragma GCC unroll 7
    for (unsigned i = 0; i < SIZE_SYMBOLS; i += 3)
        taken += shares[sizes >> 3 * i & 511];
    return taken == 1 << SIZE_BITS;
}

static bool read_first_code(const uint8_t *data, uint64_t *place, weir__huffman *code)
{
    static const uint8_t order[SIZE_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t sizes[SIZE_SYMBOLS];
    unsigned count;
    uint64_t packed = first_sizes(data, *place, &count);

    if (!is_complete(packed))
        return false;
    for (unsigned i = 0; i < SIZE_SYMBOLS; i++)
        sizes[order[i]] = packed >> 3 * i & 7;
    build(code, SIZE_BITS, sizes, SIZE_SYMBOLS, size_meaning);
    *place += 14 + 3 * count;
    return true;
}

bool weir__huffman_read_sizes(const uint8_t *data, uint64_t *place, weir__code_sizes *sizes)
{
    uint64_t bits = weir__bits_at(data, *place);
    unsigned literals = END_OF_BLOCK + 1 + (bits & 31), distances = 1 + (bits >> 5 & 31);
    uint8_t all[USED_LITERALS + USED_DISTANCES] = {0};
    weir__huffman code;

    if (literals > USED_LITERALS || distances > USED_DISTANCES ||
        !read_first_code(data, place, &code))
        return false;
    for (unsigned count = 0; count < literals + distances;) {
        bits = weir__bits_at(data, *place);

        uint32_t entry = code.table[bits % (1 << SIZE_BITS)];
        unsigned symbol = entry >> 16, taken = entry & 255;
        *place += taken;
        if (symbol < REPEAT_LAST) {
            all[count++] = (uint8_t)symbol;
            continue;
        }

        unsigned times = (unsigned)(bits % (1U << taken) >> (entry >> 8 & 15)) +
                         (symbol == SIZE_SYMBOLS - 1 ? 11 : 3);
        if (count + times > literals + distances || (symbol == REPEAT_LAST && count == 0))
            return false;
        if (symbol == REPEAT_LAST)
            memset(all + count, all[count - 1], times);
        count += times;
    }
    *sizes = (weir__code_sizes){0};
    memcpy(sizes->literals, all, literals);
    memcpy(sizes->distances, all + literals, distances);
    return all[END_OF_BLOCK] > 0 && is_valid(sizes->distances, distances) &&
           is_valid(sizes->literals, literals);
}

/* A bit for each place, from a byte's start on, that is worth a closer look: the type is dynamic,
 * and neither count is 30 or 31. To save time it leaves out two rare cases, which are a first code
 * of under 12 sizes, and a member's last block unless that could also be its first. */
static uint64_t likely_starts(uint64_t bits)
{
    uint64_t ones = bits & bits >> 1 & bits >> 2 & bits >> 3;

    return (~bits | UINT64_C(0x0101010101010101)) & ~bits >> 1 & bits >> 2 & ~ones >> 4 &
           ~ones >> 9 & bits >> 16;
}

bool weir__huffman_would_find(const uint8_t *data, uint64_t place)
{
    return likely_starts(weir__bits_at(data, place / 8 * 8)) >> place % 8 & 1;
}

uint64_t weir__huffman_find_block(const uint8_t *data, size_t size)
{
    enum { STRIDE = 40 }; /* places, whose first 17 bits are all among the next 57 */
    weir__code_sizes sizes;

    for (uint64_t base = 0; base < size * 8; base += STRIDE) {
        uint64_t likely = likely_starts(weir__bits_at(data, base)) % (UINT64_C(1) << STRIDE);

        for (; likely != 0; likely &= likely - 1) {
            uint64_t start = base + (unsigned)__builtin_ctzll(likely), place = start + 3;
            if (is_complete(first_sizes(data, place, &(unsigned){0})) && start < size * 8 &&
                weir__huffman_read_sizes(data, &place, &sizes))
                return start;
        }
    }
    return size * 8;
}
