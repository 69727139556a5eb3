/* Each chunk of 64 bytes becomes bit masks, with bit i for byte i. A running XOR over the quotes
 * then marks what is inside quotes, since a doubled quote closes and opens again at once.
 *
 * That is right as long as every quote that opens stands at a field's start or after one that
 * closed, which is checked for each chunk. Where one does not, it is a stray, and that chunk's
 * quotes are judged one by one. So nothing here is a guess. */
#include "vector.h"

#include "files/common/bit_masks.h"
#include "files/common/line_ends.h"
#include "files/common/processor.h"

#include <endian.h>
#include <string.h>

#if defined(__aarch64__) && defined(__ORDER_LITTLE_ENDIAN__) && \
    __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#include <arm_neon.h>
#define HAVE_NEON
#endif

/* The loops are written once, and compiled into each processor's functions with its own kit. */
typedef struct {
    uint64_t (*find)(const char *chunk, char byte);
    uint64_t (*running_xor)(uint64_t bits);
    uint64_t (*lowest)(uint64_t bits); /* the place of the lowest bit; anything if there is none */
    /* If there is one: writes the place of each bit, plus `base`, and perhaps more after them. */
    void (*list)(uint32_t *out, uint64_t bits, uint32_t base);
} kit;

typedef struct {
    const char *text;
    char delimiter, quote;
    uint64_t quoting; /* all ones, unless the dialect has no quote */
    /* What the last byte was: `inside` is all ones or none, the others are 1 or 0. */
    uint64_t inside, closed, carriage_return;
} scanner;

typedef struct {
    uint64_t delimiters, breaks; /* outside quotes; a break is any CR or LF */
    uint64_t line_ends;          /* anywhere */
    uint64_t after_closing;
} chunk_marks;

SHARED scanner start_scanner(const weir__csv_dialect *dialect, const char *text)
{
    return (scanner){.delimiter = dialect->delimiter[0],
                     .quote = (char)dialect->quote,
                     .quoting = dialect->quote == WEIR__CSV_NO_QUOTE ? 0 : UINT64_MAX,
                     .text = text};
}

SHARED bool follows_separator(const scanner *last, const char *at)
{
    return at == last->text || (at[-1] == last->delimiter) | (at[-1] == '\n') | (at[-1] == '\r');
}

static uint64_t without_strays(uint64_t quotes, uint64_t may_open, bool inside)
{
    for (uint64_t left = quotes; left != 0; left &= left - 1) {
        uint64_t quote = left & -left;
        if (inside)
            may_open |= quote << 1;
        if (inside || (may_open & quote) != 0)
            inside = !inside;
        else
            quotes ^= quote;
    }
    return quotes;
}

/* `valid` has a bit for each byte that is part of the text. */
SHARED chunk_marks mark_chunk(kit with, scanner *last, const char *chunk, uint64_t valid)
{
    uint64_t quotes = with.find(chunk, last->quote) & last->quoting & valid;
    uint64_t delimiters = with.find(chunk, last->delimiter) & valid;
    uint64_t returns = with.find(chunk, '\r') & valid;
    uint64_t feeds = with.find(chunk, '\n') & valid;
    chunk_marks marks = {
        .line_ends = returns | (feeds & ~(returns << 1 | last->carriage_return)),
        .after_closing = last->closed & valid,
    };
    uint64_t inside = last->inside, closing = 0;

    if (quotes != 0) {
        uint64_t may_open =
            (delimiters | returns | feeds) << 1 | last->closed | follows_separator(last, chunk);
        inside ^= with.running_xor(quotes);
        if (__builtin_expect((quotes & inside & ~(may_open | quotes << 1)) != 0, 0)) {
            quotes = without_strays(quotes, may_open, last->inside != 0);
            inside = with.running_xor(quotes) ^ last->inside;
        }
        closing = quotes & ~inside;
        marks.after_closing |= closing << 1 & valid;
        last->inside = -(inside >> 63);
    }
    marks.delimiters = delimiters & ~inside;
    marks.breaks = (returns | feeds) & ~inside;
    last->closed = closing >> 63;
    last->carriage_return = returns >> 63;
    return marks;
}

SHARED uint64_t first_bits(size_t count)
{
    return (UINT64_C(1) << count) - 1;
}

SHARED void add_rows(chunk_marks marks, size_t at, weir__stretch *rows)
{
    size_t end = at + WEIR__CSV_CHUNK - (size_t)__builtin_clzll(marks.breaks | 1);

    /* Chosen by a mask, because a branch here could not be predicted. */
    rows->size ^= (rows->size ^ end) & -(size_t)(marks.breaks != 0);
    rows->lines += (uint64_t)__builtin_popcountll(marks.line_ends);
}

SHARED weir__stretch find_rows(kit with, const weir__csv_dialect *dialect, const char *text,
                               size_t size)
{
    scanner last = start_scanner(dialect, text);
    weir__stretch rows = {0};
    size_t at = 0;

    /* A CR at the very end proves nothing, since an LF may follow. */
    size -= size > 0 && text[size - 1] == '\r';
    for (; size - at >= WEIR__CSV_CHUNK; at += WEIR__CSV_CHUNK)
        add_rows(mark_chunk(with, &last, text + at, UINT64_MAX), at, &rows);
    add_rows(mark_chunk(with, &last, text + at, first_bits(size - at)), at, &rows);
    rows.lines -= weir__count_line_ends(text + rows.size, size - rows.size, true);
    return rows;
}

/* Writes `usual` offsets whether there are so many or not, to spare a branch for each. */
SHARED uint32_t *list_bits(kit with, uint32_t *out, uint64_t bits, size_t base, int usual)
{
    uint32_t *end = out + __builtin_popcountll(bits);

    if (with.list != NULL && usual > 2) {
        with.list(out, bits, (uint32_t)base);
        return end;
    }
    do {
#pragma GCC unroll 10
        for (int i = 0; i < usual; i++, bits &= bits - 1)
            out[i] = (uint32_t)base + (uint32_t)with.lowest(bits);
        out += usual;
    } while (bits != 0);
    return end;
}

SHARED void add_offsets(kit with, chunk_marks marks, size_t at, weir__csv_index *out)
{
    uint64_t separators = marks.delimiters | (marks.breaks & marks.line_ends);
    uint64_t oddities = marks.after_closing & ~separators;

    out->separators = list_bits(with, out->separators, separators, at, 10);
    out->line_ends = list_bits(with, out->line_ends, marks.line_ends, at, 2);
    if (oddities != 0)
        out->oddities = list_bits(with, out->oddities, oddities, at, 2);
}

SHARED void make_index(kit with, const weir__csv_dialect *dialect, const char *text, size_t size,
                       weir__csv_index *index)
{
    scanner last = start_scanner(dialect, text);
    weir__csv_index out = *index;
    size_t at = 0;

    for (; size - at >= WEIR__CSV_CHUNK; at += WEIR__CSV_CHUNK)
        add_offsets(with, mark_chunk(with, &last, text + at, UINT64_MAX), at, &out);
    add_offsets(with, mark_chunk(with, &last, text + at, first_bits(size - at)), at, &out);
    *out.separators = *out.line_ends = *out.oddities = UINT32_MAX;
    index->separator_count = (size_t)(out.separators - index->separators);
}

static inline uint64_t portable_lowest(uint64_t bits)
{
    return (uint64_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
}

static inline uint64_t portable_find(const char *chunk, char byte)
{
    const uint64_t ones = 0x0101010101010101, low = 0x7F * ones, gather = 0x0002040810204081;
    uint64_t bits = 0;

    for (unsigned at = 0; at < WEIR__CSV_CHUNK; at += 8) {
        uint64_t word;
        memcpy(&word, chunk + at, sizeof word);
        word = le64toh(word) ^ (unsigned char)byte * ones;
        uint64_t zeros = ~(((word & low) + low) | word | low); /* the top bit of each zero byte */
        bits |= zeros * gather >> 56 << at;
    }
    return bits;
}

static weir__stretch portable_find_rows(const weir__csv_dialect *dialect, const char *text,
                                        size_t size)
{
    return find_rows((kit){portable_find, portable_running_xor, portable_lowest, NULL}, dialect,
                     text, size);
}

static void portable_index(const weir__csv_dialect *dialect, const char *text, size_t size,
                           weir__csv_index *index)
{
    make_index((kit){portable_find, portable_running_xor, portable_lowest, NULL}, dialect, text,
               size, index);
}

static const weir__csv_vector portable = {portable_find_rows, portable_index};

#if defined(AVX2)

AVX2 static inline uint64_t avx2_find(const char *chunk, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)chunk), wanted);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(chunk + 32)), wanted);

    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 static inline uint64_t avx2_lowest(uint64_t bits)
{
    return _tzcnt_u64(bits);
}

AVX2 static inline uint64_t avx2_running_xor(uint64_t bits)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);

    return (uint64_t)_mm_cvtsi128_si64(product);
}

AVX2 static weir__stretch avx2_find_rows(const weir__csv_dialect *dialect, const char *text,
                                         size_t size)
{
    return find_rows((kit){avx2_find, avx2_running_xor, avx2_lowest, NULL}, dialect, text, size);
}

AVX2 static void avx2_index(const weir__csv_dialect *dialect, const char *text, size_t size,
                            weir__csv_index *index)
{
    make_index((kit){avx2_find, avx2_running_xor, avx2_lowest, NULL}, dialect, text, size, index);
}

AVX512 static inline uint64_t avx512_find(const char *chunk, char byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(chunk), _mm512_set1_epi8(byte));
}

AVX512 static inline void avx512_list(uint32_t *out, uint64_t bits, uint32_t base)
{
    enum { AT_ONCE = 16 };
    const long long first = 0x0706050403020100, step = 0x0808080808080808;
    const __m512i all =
        _mm512_set_epi64(first + 7 * step, first + 6 * step, first + 5 * step, first + 4 * step,
                         first + 3 * step, first + 2 * step, first + step, first);
    __m512i places = _mm512_maskz_compress_epi8(bits, all);
    int left = __builtin_popcountll(bits);

    do {
        __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
        _mm512_storeu_si512(out, _mm512_add_epi32(wide, _mm512_set1_epi32((int)base)));
        places = _mm512_alignr_epi32(places, places, AT_ONCE / sizeof *out);
        out += AT_ONCE;
    } while ((left -= AT_ONCE) > 0);
}

AVX512 static weir__stretch avx512_find_rows(const weir__csv_dialect *dialect, const char *text,
                                             size_t size)
{
    return find_rows((kit){avx512_find, avx2_running_xor, avx2_lowest, avx512_list}, dialect, text,
                     size);
}

AVX512 static void avx512_index(const weir__csv_dialect *dialect, const char *text, size_t size,
                                weir__csv_index *index)
{
    make_index((kit){avx512_find, avx2_running_xor, avx2_lowest, avx512_list}, dialect, text, size,
               index);
}

const weir__csv_vector *const *weir__csv_vectors(void)
{
    static const weir__csv_vector avx512 = {avx512_find_rows, avx512_index};
    static const weir__csv_vector avx2 = {avx2_find_rows, avx2_index};
    static const weir__csv_vector *const all[] = {&avx512, &avx2, &portable, NULL};

    return all + !has_avx512() + !has_avx2();
}

#elif defined(HAVE_NEON)

static inline uint64_t neon_find(const char *chunk, char byte)
{
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t found[4];

    for (size_t i = 0; i < 4; i++) {
        uint8x16_t bytes = vld1q_u8((const uint8_t *)chunk + 16 * i);
        found[i] = vandq_u8(vceqq_u8(bytes, vdupq_n_u8((uint8_t)byte)), weights);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(found[0], found[1]), vpaddq_u8(found[2], found[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static weir__stretch neon_find_rows(const weir__csv_dialect *dialect, const char *text, size_t size)
{
    return find_rows((kit){neon_find, portable_running_xor, portable_lowest, NULL}, dialect, text,
                     size);
}

static void neon_index(const weir__csv_dialect *dialect, const char *text, size_t size,
                       weir__csv_index *index)
{
    make_index((kit){neon_find, portable_running_xor, portable_lowest, NULL}, dialect, text, size,
               index);
}

const weir__csv_vector *const *weir__csv_vectors(void)
{
    static const weir__csv_vector neon = {neon_find_rows, neon_index};
    static const weir__csv_vector *const all[] = {&neon, &portable, NULL};

    return all;
}

#else

const weir__csv_vector *const *weir__csv_vectors(void)
{
    static const weir__csv_vector *const all[] = {&portable, NULL};

    return all;
}

#endif

const weir__csv_vector *weir__csv_vector_for(const weir__csv_dialect *dialect)
{
    return dialect->delimiter_size == 1 && !dialect->spaced && weir__csv_is_ordinary(dialect)
               ? *weir__csv_vectors()
               : NULL;
}
