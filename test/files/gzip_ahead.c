/* Helpers inflate a gzip file with weir's own decoder, so zlib judges them. Sections are tiny here,
 * so that a small file has many. WEIR_TEST_SEEDS asks for more files. */
#include "files/input/gzip_ahead.h"

#include "files/common/line_ends.h"
#include "flow/common.h"
#include "flow/operators/operator.h"
#include "support/support.h"

#define ZLIB_CONST
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

TestSuite(gzip_ahead, .timeout = 300);

enum { GZIP = 16 + MAX_WBITS, RAW = -MAX_WBITS };

static test_random dice;

static size_t below(size_t limit)
{
    return (size_t)test_random_below(&dice, limit);
}

static uint64_t seeds(uint64_t usual)
{
    const char *more = getenv("WEIR_TEST_SEEDS");

    return more != NULL ? strtoull(more, NULL, 10) : usual;
}

static void add_rows(weir_buffer *text, size_t size)
{
    for (size += text->size; text->size < size;)
        weir_buffer_printf(text, "%zu,name %zu,%.*s\n", text->size, below(50), (int)below(40),
                           "leave it at the front desk, or next door");
}

/* Rare bytes get codes that are too long for the tables. */
static void add_skewed_bytes(weir_buffer *text, size_t size)
{
    for (; size > 0; size--) {
        size_t rarity = (size_t)__builtin_ctzll(test_random_next(&dice) | 1 << 15);
        weir_buffer_append(text, &(char){(char)(16 * rarity + below(rarity + 1))}, 1);
    }
}

static void deflate_into(weir_buffer *file, z_stream *zlib, const weir_buffer *text, int flush)
{
    zlib->next_in = (const Bytef *)text->data;
    zlib->avail_in = (uInt)text->size;
    zlib->avail_out = (uInt)(2 * text->size + 1000);
    zlib->next_out = (Bytef *)weir_buffer_reserve(file, zlib->avail_out);
    deflate(zlib, flush);
    file->size = (size_t)((char *)zlib->next_out - file->data);
}

static void add_member(weir_buffer *file, const weir_buffer *text, int level, int memory)
{
    z_stream zlib = {0};

    cr_assert_eq(deflateInit2(&zlib, level, Z_DEFLATED, GZIP, memory, Z_DEFAULT_STRATEGY), Z_OK);
    deflate_into(file, &zlib, text, Z_FINISH);
    deflateEnd(&zlib);
}

static void make_text(weir_buffer *text, size_t size)
{
    weir_buffer inner = {0};

    text->size = 0;
    switch (below(12)) {
    case 0: /* It is stored as it is, so its blocks are false starts. */
        add_rows(&inner, size);
        add_member(text, &inner, 6, 1);
        weir_buffer_free(&inner);
        break;
    case 1:
        for (size_t i = 0, period = 1 + below(20); i < size; i++)
            weir_buffer_append(text, &(char){(char)(i % period)}, 1);
        break;
    case 2:
        add_skewed_bytes(text, size);
        break;
    default:
        add_rows(text, size);
    }
}

static void add_random_member(weir_buffer *file, size_t size)
{
    static const int flushes[] = {Z_BLOCK, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH};
    static const int strategies[] = {Z_FIXED, Z_RLE, Z_HUFFMAN_ONLY, Z_FILTERED};
    gz_header header = {
        .name = (Bytef *)"rows.csv", .extra = (Bytef *)"BC\0\0", .extra_len = 4, .hcrc = 1};
    weir_buffer text = {0};
    z_stream zlib = {0};

    cr_assert_eq(deflateInit2(&zlib, below(12) == 0 ? 0 : 1 + (int)below(9), Z_DEFLATED, GZIP,
                              1 + (int)below(1 + below(8)),
                              below(4) == 0 ? strategies[below(4)] : Z_DEFAULT_STRATEGY),
                 Z_OK);
    if (below(2) == 0)
        deflateSetHeader(&zlib, &header);
    for (; size > 0; size -= MIN(size, text.size)) {
        make_text(&text, 1 + below(size));
        deflate_into(file, &zlib, &text, flushes[below(4)]);
    }
    make_text(&text, below(2) * below(2000));
    deflate_into(file, &zlib, &text, Z_FINISH);
    deflateEnd(&zlib);
    weir_buffer_free(&text);
}

static weir_buffer make_file(size_t size)
{
    weir_buffer file = {0};

    for (size_t members = 1 + below(2) * below(12), i = 0; i < members; i++) {
        add_random_member(&file, below(8) == 0 ? 0 : size / members);
        for (size_t zeros = below(4) == 0 ? below(1 + below(2000)) : 0; zeros > 0; zeros--)
            weir_buffer_append(&file, "", 1);
    }
    return file;
}

/* Gives the text up to any fault, and returns whether the file is valid. */
static bool ask_zlib(const weir_buffer *file, weir_buffer *text)
{
    z_stream zlib = {.next_in = (const Bytef *)file->data, .avail_in = (uInt)file->size};
    int result;

    cr_assert_eq(inflateInit2(&zlib, GZIP), Z_OK);
    do {
        zlib.avail_out = 1 << 16;
        zlib.next_out = (Bytef *)weir_buffer_reserve(text, zlib.avail_out);
        result = inflate(&zlib, Z_NO_FLUSH);
        text->size = (size_t)((char *)zlib.next_out - text->data);
        for (; result == Z_STREAM_END && zlib.avail_in > 0 && *zlib.next_in == 0; zlib.avail_in--)
            zlib.next_in++;
        if (result == Z_STREAM_END && zlib.avail_in > 0)
            result = inflateReset(&zlib);
    } while (result == Z_OK);
    inflateEnd(&zlib);
    return result == Z_STREAM_END;
}

static weir__stretch find_lines(const void *unused, const char *text, size_t size)
{
    size_t whole = weir__whole_lines(text, size, false);

    (void)unused;
    return (weir__stretch){whole, weir__count_line_ends(text, whole, false)};
}

/* Takes ranges and copies text by turns. Returns false if no more came. */
static bool read_some(weir__gzip_ahead *ahead, size_t whole_size, weir_buffer *text)
{
    weir__record_finder finder = {.find = find_lines};
    weir__range *range =
        below(3) > 0 ? weir__gzip_ahead_take(ahead, 1 + below(30000), finder) : NULL;

    if (range == NULL) {
        size_t room = 1 + below(20000);
        size_t size = weir__gzip_ahead_read(ahead, weir_buffer_reserve(text, room), room);
        text->size += size;
        return size > 0;
    }

    weir__stretch lines = find_lines(NULL, range->bytes.data, range->bytes.size);
    weir_buffer_append(text, range->bytes.data, range->bytes.size);
    if (lines.size != range->records.size || lines.lines != range->records.lines ||
        text->size + WEIR__AHEAD_MARGIN > whole_size)
        cr_assert_fail("a wrong range ends at byte %zu", text->size);
    weir_buffer_free(&range->bytes);
    return true;
}

/* Fails unless the helpers give a start of zlib's text, and claim the end only of a valid file.
 * Returns whether they came to the end. */
static bool agrees_with_zlib(const weir_buffer *file, size_t section_text, uint64_t seed)
{
    weir__flow_plan plan = {.settings = {.threads = 3, .max_memory = 1 << 30}};
    weir__common common = {.plan = &plan};
    weir_context context = {.op = &(weir__operator){.common = &common}};
    weir__raw_reader raw = {.name = "in.gz", .regular = true, .end = UINT64_MAX};
    weir_buffer expected = {0}, text = {0};
    bool is_valid = ask_zlib(file, &expected);

    raw.descriptor = memfd_create(raw.name, MFD_CLOEXEC);
    cr_assert_eq(write(raw.descriptor, file->data, file->size), (ssize_t)file->size);
    cr_assert_eq(fstat(raw.descriptor, &raw.expected), 0);

    weir__gzip_ahead *ahead = weir__gzip_ahead_start(&context, &raw, section_text);
    while (read_some(ahead, expected.size, &text))
        continue;

    weir__gzip_progress progress = weir__gzip_ahead_progress(ahead);
    cr_assert(text.size == progress.text && text.size <= expected.size &&
                  (text.size == 0 || memcmp(text.data, expected.data, text.size) == 0) &&
                  (!progress.has_ended ||
                   (is_valid && text.size == expected.size && progress.stored == file->size)),
              "seed %ju", (uintmax_t)seed);
    weir__gzip_ahead_free(ahead);
    close(raw.descriptor);
    weir_buffer_free(&expected);
    weir_buffer_free(&text);
    return progress.has_ended;
}

Test(gzip_ahead, valid_files_give_zlibs_text)
{
    uint64_t count = seeds(40), ended = 0;

    for (uint64_t seed = 0; seed < count; seed++) {
        dice = (test_random){seed};

        weir_buffer file = make_file(1 + below(200000));
        ended += agrees_with_zlib(&file, (size_t)1024 << below(6), seed);
        cr_assert(agrees_with_zlib(&file, 128 << 10, seed), "seed %ju", (uintmax_t)seed);
        weir_buffer_free(&file);
    }
    cr_assert(ended > count / 2 && ended < count, "%ju of %ju", (uintmax_t)ended, (uintmax_t)count);
}

static void damage(weir_buffer *file)
{
    cr_assert_not_null(file->data);

    size_t span = below(2) == 0 ? file->size : MIN(file->size, 12);
    size_t at = below(4) == 0 ? below(MIN(file->size, 100)) : file->size - 1 - below(span);

    switch (below(6)) {
    case 0:
        file->size = MAX(at, 1);
        break;
    case 1:
        weir_buffer_append(file, "\x1f\x8b\x08junk", 1 + below(7));
        break;
    default: /* Zeros at the very start would not be taken for gzip. */
        file->data[MAX(at, 2)] ^= (char)(1 << below(8));
    }
}

Test(gzip_ahead, damaged_files_give_no_more_than_zlib_does)
{
    for (uint64_t seed = 0; seed < seeds(200); seed++) {
        dice = (test_random){seed};

        weir_buffer file = make_file(1 + below(1 + below(20000)));
        damage(&file);
        agrees_with_zlib(&file, (size_t)2048 << below(3), seed);
        weir_buffer_free(&file);
    }
}

/* The second member's checksum is right for a reader that lets it copy from the first. It does so
 * after more and more text of its own, so that a section starts between the two. */
Test(gzip_ahead, a_member_cannot_copy_from_the_one_before)
{
    for (size_t own = 0; own < 16000; own += 2000) {
        weir_buffer file = {0}, first = {0}, second = {0};
        z_stream zlib = {0};

        add_skewed_bytes(&first, 300);
        add_member(&file, &first, 6, 1);
        add_rows(&second, own);
        weir_buffer_append(&second, first.data, first.size);
        weir_buffer_append(&file, "\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
        cr_assert_eq(deflateInit2(&zlib, 6, Z_DEFLATED, RAW, 2, Z_DEFAULT_STRATEGY), Z_OK);
        deflateSetDictionary(&zlib, (Bytef *)first.data, (uInt)first.size);
        deflate_into(&file, &zlib, &second, Z_FINISH);
        deflateEnd(&zlib);

        uint32_t crc = (uint32_t)crc32(0, (Bytef *)second.data, (uInt)second.size);
        weir_buffer_append(&file, (uint32_t[]){htole32(crc), htole32((uint32_t)second.size)}, 8);
        cr_assert_not(agrees_with_zlib(&file, 4096, own));
        weir_buffer_free(&file);
        weir_buffer_free(&first);
        weir_buffer_free(&second);
    }
}

Test(gzip_ahead, only_a_file_whose_blocks_are_found_is_read_to_its_end)
{
    weir_buffer text = {0}, file = {0};

    add_rows(&text, 200000);
    for (int level = 0; level < 2; level++, file.size = 0) {
        add_member(&file, &text, level, 2);
        cr_assert_eq(agrees_with_zlib(&file, 8192, 0), level > 0);
    }
    memset(text.data, 0, text.size);
    add_member(&file, &text, 6, 8);
    cr_assert_not(agrees_with_zlib(&file, 8192, 0));
    weir_buffer_free(&text);
    weir_buffer_free(&file);
}

Test(gzip_ahead, no_helpers_start_in_little_memory)
{
    weir__flow_plan plan = {.settings = {.threads = 8, .max_memory = 100 << 20}};
    weir__common common = {.plan = &plan};
    weir_context context = {.op = &(weir__operator){.common = &common}};

    cr_assert_null(weir__gzip_ahead_start(&context, &(weir__raw_reader){0}, 1 << 20));
}

static test_result load(const char *arguments)
{
    return test_shell(test_format("weir load --quiet %s - --to csv --threads 4", arguments));
}

Test(gzip_ahead, a_job_gets_every_row_and_the_line_of_a_fault)
{
    weir_buffer text = {0}, file = {0};
    size_t rows = 0;

    weir_buffer_printf(&text, "n,note\n");
    for (; text.size < 5 << 20; rows++) {
        weir_buffer_printf(&text, "%zu,\"a\n", rows);
        for (int i = 0; i < 12; i++)
            weir_buffer_printf(&text, "%016jx", (uintmax_t)test_random_next(&dice));
        weir_buffer_printf(&text, "\"\n");
    }
    add_member(&file, &text, 1, 8);
    cr_assert_gt(file.size, 2 << 20);
    test_write_bytes("in.csv.gz", file.data, file.size);
    test_write_bytes("cut.csv.gz", file.data, file.size - 1);
    cr_assert(strcmp(load("in.csv.gz").out, text.data) == 0);
    cr_assert(strcmp(load("in.csv.gz --encoding latin1").out, text.data) == 0);
    test_assert_contains(load("cut.csv.gz").err,
                         test_format("cut.csv.gz:%zu: the gzip data is cut off", 2 * rows + 2));
    weir_buffer_free(&text);
    weir_buffer_free(&file);
}
