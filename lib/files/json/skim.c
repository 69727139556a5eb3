/* Each chunk becomes bit masks, with bit i for byte i. A running XOR over the quotes that are not
 * escaped marks what is inside strings, and the brackets outside them are then counted. */
#include "skim.h"

#include "files/common/bit_masks.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CHUNK = 64, LANE = 16, CASE_BIT = 0x20 /* all that tells [ from {, and ] from } */ };

_Static_assert((int)CHUNK <= (int)WEIR_BLOCK_PADDING, "a text's last chunk is read whole");

typedef signed char lane __attribute__((vector_size(LANE)));

typedef struct chunk_marks {
    uint64_t quotes, backslashes, feeds, openers, closers;
} chunk_marks;

/* Each byte of `matches` is all ones or none. */
static inline uint64_t bits_of(lane matches)
{
#ifdef __SSE2__
    return (uint64_t)_mm_movemask_epi8((__m128i)matches);
#else
    const uint64_t tops = 0x8080808080808080, gather = 0x0002040810204081;
    uint64_t halves[2];

    memcpy(halves, &matches, sizeof halves);
    return (le64toh(halves[0]) & tops) * gather >> 56 |
           (le64toh(halves[1]) & tops) * gather >> 56 << 8;
#endif
}

static inline chunk_marks mark_chunk(const char *chunk, size_t left)
{
    uint64_t valid = left < CHUNK ? (UINT64_C(1) << left) - 1 : UINT64_MAX;
    chunk_marks all = {0};

    for (unsigned at = 0; at < CHUNK; at += LANE) {
        lane bytes;
        memcpy(&bytes, chunk + at, sizeof bytes);
        all.quotes |= bits_of((lane)(bytes == '"')) << at;
        all.backslashes |= bits_of((lane)(bytes == '\\')) << at;
        all.feeds |= bits_of((lane)(bytes == '\n')) << at;
        all.openers |= bits_of((lane)((bytes | CASE_BIT) == '{')) << at;
        all.closers |= bits_of((lane)((bytes | CASE_BIT) == '}')) << at;
    }
    return (chunk_marks){all.quotes & valid, all.backslashes & valid, all.feeds & valid,
                         all.openers & valid, all.closers & valid};
}

/* `*carry` is 1 if the chunk's first byte is escaped, and then says so of the next chunk's. */
static uint64_t find_escaped(uint64_t backslashes, uint64_t *carry)
{
    uint64_t escaped = *carry;

    *carry = 0;
    for (uint64_t left = backslashes & ~escaped; left != 0;) {
        uint64_t first = left & -left;
        escaped |= first << 1;
        *carry = first >> 63;
        left &= ~(first | first << 1);
    }
    return escaped;
}

/* There are few, and not every processor has an instruction for this. */
static uint64_t count_bits(uint64_t bits)
{
    uint64_t count = 0;

    for (; bits != 0; bits &= bits - 1)
        count++;
    return count;
}

weir__stretch weir__json_skim(const char *text, size_t size)
{
    uint64_t inside = 0, carry = 0, lines = 0;
    size_t depth = 0;

    for (size_t at = 0; at < size; at += CHUNK) {
        chunk_marks marks = mark_chunk(text + at, size - at);
        uint64_t quotes = marks.quotes & ~find_escaped(marks.backslashes, &carry);

        inside = portable_running_xor(quotes) ^ -(inside >> 63);

        uint64_t unusual = (marks.backslashes & ~inside) | (marks.feeds & inside);
        uint64_t before_unusual = (unusual & -unusual) - 1;
        for (uint64_t left = (marks.openers | marks.closers) & ~inside & before_unusual; left != 0;
             left &= left - 1) {
            uint64_t bracket = left & -left;
            if ((bracket & marks.openers) != 0)
                depth++;
            else if (--depth == 0)
                return (weir__stretch){at + (size_t)__builtin_ctzll(bracket) + 1,
                                       lines + count_bits(marks.feeds & (bracket - 1))};
        }
        if (unusual != 0)
            break;
        lines += count_bits(marks.feeds);
    }
    return (weir__stretch){0};
}

/* Returns the next byte that is not white space, or NUL at the end. */
static char pass_spaces(const char *text, size_t size, weir__stretch *done)
{
    for (; done->size < size; done->size++) {
        if (!weir__json_is_space(text[done->size]))
            return text[done->size];
        done->lines += text[done->size] == '\n';
    }
    return '\0';
}

bool weir__json_series_next(const weir__json_series *series, const char *text, size_t size,
                            weir__stretch *done, weir__json_span *span)
{
    weir__stretch before = *done;

    if (series->is_in_array) {
        if (pass_spaces(text, size, &before) != ',')
            return false;
        before.size++;
    }

    char first = pass_spaces(text, size, &before);
    if (first != '{' && (first != '[' || !series->is_in_array))
        return false;

    weir__stretch value = weir__json_skim(text + before.size, size - before.size);
    if (value.size == 0 || value.size > series->max_record)
        return false;
    *span = (weir__json_span){.start = before.size, .size = value.size, .line = before.lines};
    *done = (weir__stretch){before.size + value.size, before.lines + value.lines};
    return true;
}

void weir__json_series_learn(weir__json_series *series, const char *record, size_t size)
{
    size_t length = 0;

    while (length < MIN(size, sizeof series->opening) && record[length] != ':' &&
           (length == 0 || record[length - 1] != '['))
        length++;
    memcpy(series->opening, record, length);
    series->opening_size = length;
}

static weir__stretch find_records(const void *series, const char *text, size_t size)
{
    weir__stretch done = {0};
    weir__json_span unused;

    while (weir__json_series_next(series, text, size, &done, &unused))
        continue;
    return done;
}

static size_t likely_start(const void *arg, const char *text, size_t size)
{
    const weir__json_series *series = arg;

    for (size_t at = size - MIN(size, series->opening_size); at > 0; at--) {
        if ((text[at - 1] | CASE_BIT) == '}' &&
            memcmp(text + at, series->opening, series->opening_size) == 0)
            return at;
    }
    return 0;
}

weir__record_finder weir__json_series_finder(const weir__json_series *series)
{
    return (weir__record_finder){.find = find_records, .arg = series, .likely_start = likely_start};
}
