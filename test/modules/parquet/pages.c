/* Files made byte by byte: what other writers produce and weir does not, and what nobody should. */
#include "declared.h"

#include "modules/parquet/format/numbers.h"
#include "modules/parquet/format/thrift.h"

#include <weir/pipeline.h>

TestSuite(pages, .timeout = 300);

typedef struct element {
    const char *name;
    int repetition, children;
    pq_physical physical;
    int length, converted, precision; /* `converted` is 0 for none; a decimal's scale is 2 */
} element;

enum { CONVERTED_ENUM = 4, CONVERTED_DECIMAL, CONVERTED_DATE, CONVERTED_JSON = 19 };

typedef struct page {
    const char *bytes;
    size_t size;
    int entries, type;
    pq_encoding encoding;
    bool has_old_levels;
    int repetitions_size, definitions_size, claimed_size;
} page;

#define BYTES(text) .bytes = (text), .size = sizeof(text) - 1

/* One column. Every leaf has the same pages, unless there are `second_pages` for the later ones. */
typedef struct file {
    element elements[5];
    page pages[3], second_pages[1];
    int rows;
    pq_codec codec;
    bool is_encrypted;
} file;

static void put_page(const page *each, weir_buffer *out)
{
    bool is_new = each->type == PQ_DATA_PAGE_V2;
    pq_struct header = {out, 0};

    pq_write_integer(&header, 1, PQ_WIRE_I32, each->type);
    pq_write_integer(&header, 2, PQ_WIRE_I32,
                     each->claimed_size ? each->claimed_size : (int)each->size);
    pq_write_integer(&header, 3, PQ_WIRE_I32, (int)each->size);
    pq_struct to = pq_write_struct(&header, is_new ? 8 : each->type == PQ_DICTIONARY_PAGE ? 7 : 5);
    pq_write_integer(&to, 1, PQ_WIRE_I32, each->entries);
    pq_write_integer(&to, is_new ? 4 : 2, PQ_WIRE_I32, each->encoding);
    int levels = each->has_old_levels ? PQ_BIT_PACKED : PQ_RLE;
    pq_write_integer(&to, is_new ? 5 : 3, PQ_WIRE_I32, is_new ? each->definitions_size : levels);
    pq_write_integer(&to, is_new ? 6 : 4, PQ_WIRE_I32, is_new ? each->repetitions_size : levels);
    pq_end_struct(&to);
    /* A field that a reader does not know: a map, and then a long text. */
    weir_buffer_append(out,
                       "\x0B\x28\x01\x17\x01"
                       "12345678",
                       13);
    header.last_id = 20;
    pq_write_binary(&header, 21, repeated("x", 300), 300);
    pq_end_struct(&header);
    weir_buffer_append(out, each->bytes, each->size);
}

static void put_element(const element *each, weir_buffer *out)
{
    pq_struct to = {out, 0};

    if (each->children == 0)
        pq_write_integer(&to, 1, PQ_WIRE_I32, each->physical);
    pq_write_integer(&to, 2, PQ_WIRE_I32, each->length);
    pq_write_integer(&to, 3, PQ_WIRE_I32, each->repetition);
    pq_write_binary(&to, 4, each->name, strlen(each->name));
    pq_write_integer(&to, 5, PQ_WIRE_I32, each->children);
    if (each->converted != 0)
        pq_write_integer(&to, 6, PQ_WIRE_I32, each->converted);
    pq_write_integer(&to, 7, PQ_WIRE_I32, 2);
    pq_write_integer(&to, 8, PQ_WIRE_I32, each->precision);
    pq_end_struct(&to);
}

static void put_chunk(const file *made, const element *leaf, bool is_first, weir_buffer *data,
                      weir_buffer *footer)
{
    bool is_other = !is_first && made->second_pages[0].bytes != NULL;
    const page *pages = is_other ? made->second_pages : made->pages;
    int64_t start = (int64_t)data->size, entries = 0;

    for (size_t i = 0; i < (is_other ? 1 : 3) && pages[i].bytes != NULL; i++) {
        put_page(&pages[i], data);
        entries += pages[i].type == PQ_DICTIONARY_PAGE ? 0 : pages[i].entries;
    }
    pq_struct chunk = {footer, 0}, to = pq_write_struct(&chunk, 3);
    pq_write_integer(&to, 1, PQ_WIRE_I32, leaf->physical);
    pq_write_integer(&to, 4, PQ_WIRE_I32, made->codec);
    pq_write_integer(&to, 5, PQ_WIRE_I64, entries);
    pq_write_integer(&to, 9, PQ_WIRE_I64, start);
    pq_end_struct(&to);
    if (made->is_encrypted)
        pq_write_empty(&chunk, 8);
    pq_end_struct(&chunk);
}

static void write_file(const file *made)
{
    weir_buffer data = {0}, footer = {0};
    pq_struct to = {&footer, 0}, group = {&footer, 0};
    size_t count = 0, leaves = 0;

    for (; count < 5 && made->elements[count].name != NULL; count++)
        leaves += made->elements[count].children == 0;
    weir_buffer_printf(&data, PQ_MAGIC);
    pq_write_list(&to, 2, PQ_WIRE_STRUCT, count + 1);
    put_element(&(element){.name = "root", .children = 1}, &footer);
    for (size_t i = 0; i < count; i++)
        put_element(&made->elements[i], &footer);
    pq_write_list(&to, 4, PQ_WIRE_STRUCT, 1);
    pq_write_list(&group, 1, PQ_WIRE_STRUCT, leaves);
    for (size_t i = 0; i < count; i++)
        if (made->elements[i].children == 0)
            put_chunk(made, &made->elements[i], data.size == PQ_MAGIC_SIZE, &data, &footer);
    pq_write_integer(&group, 3, PQ_WIRE_I64, made->rows);
    pq_end_struct(&group);
    pq_end_struct(&to);
    weir_buffer_append(&data, footer.data, footer.size);
    pq_put_number(&data, footer.size, 4);
    weir_buffer_printf(&data, PQ_MAGIC);
    test_write_bytes("in", data.data, data.size);
    weir_buffer_free(&data);
    weir_buffer_free(&footer);
}

/* `values` are those of the column, with spaces between them. */
static void expect_values(file made, const char *values)
{
    const char *records = "";

    for (char *rest = test_format("%s", values), *value; (value = strsep(&rest, " ")) != NULL;)
        records = test_format("%s{'a':%s}\n", records, value);
    write_file(&made);
    expect_records(run_source("parquet", "", "max_memory: 1"), records);
}

static void expect_refusal(file made, const char *cause)
{
    write_file(&made);
    expect_failure(run_source("parquet", "", "max_memory: 1MiB\nmax_record: 1MiB"), "in:", cause);
}

#define FLAT(...) .elements = {{.name = "a", .physical = __VA_ARGS__}}
#define TEXTS FLAT(PQ_BYTE_ARRAY, .converted = CONVERTED_ENUM)
#define ONE "\1\0\0\0"
#define TWO "\2\0\0\0"
/* Two numbers as deltas: the first and their difference, each in zigzag. */
#define DELTAS(first, difference) "\x80\1\4\2" first difference "\0\0\0\0"

Test(pages, encodings_that_weir_does_not_write)
{
    expect_values((file){TEXTS, .rows = 2,
                         .pages = {{BYTES(DELTAS("\0", "\4") DELTAS("\x08", "\3") "axisle"), 2,
                                    .encoding = PQ_DELTA_BYTE_ARRAY}}},
                  "'axis' 'axle'");
    expect_values(
        (file){FLAT(PQ_FLOAT32), .rows = 2,
               .pages = {{BYTES("\0\0\0\0\x80\x20\x3F\xC0"), 2, .encoding = PQ_BYTE_STREAM_SPLIT}}},
        "1 -2.5");
    expect_values((file){FLAT(PQ_BIT, .repetition = PQ_OPTIONAL), .rows = 3,
                         .pages = {{BYTES("\3\5" TWO "\3\2"), 3, PQ_DATA_PAGE_V2, PQ_RLE,
                                    .definitions_size = 2}}},
                  "false null true");
    expect_values((file){FLAT(PQ_INT32, .repetition = PQ_OPTIONAL), .rows = 3,
                         .pages = {{BYTES("\x60" ONE TWO), 3, .has_old_levels = true}}},
                  "null 1 2");
    expect_values((file){FLAT(PQ_INT32), .rows = 3,
                         .pages = {{BYTES(TWO), 1, PQ_DICTIONARY_PAGE, PQ_PLAIN_DICTIONARY},
                                   {BYTES("\0\4"), 2, .encoding = PQ_PLAIN_DICTIONARY},
                                   {BYTES(ONE), 1}}},
                  "2 2 1");
    expect_values((file){FLAT(PQ_BYTE_ARRAY, .converted = CONVERTED_DECIMAL, .precision = 30),
                         .rows = 2,
                         .pages = {{BYTES(ONE "\xFF"
                                              "\x0A\0\0\0"
                                              "\0\1\0\0\0\0\0\0\0\0"),
                                    2}}},
                  "-0.01 184467440737095516.16");
    expect_values((file){FLAT(PQ_INT32), .rows = 2, .codec = PQ_OLD_LZ4,
                         .pages = {{BYTES("\0\0\0\4\0\0\0\5\x40" ONE), 1, .claimed_size = 4},
                                   {BYTES("\x40" TWO), 1, .claimed_size = 4}}},
                  "1 2");
}

/* One row of two entries, whose levels are 0 and 1 for repetition and 1 for definition. */
#define TWO_ITEMS .rows = 1, .pages = {{BYTES(TWO "\3\2" TWO "\4\1" ONE TWO), 2}}
#define GROUP(text, how, count, annotation)                                                 \
    {                                                                                       \
        .name = (text), .repetition = (how), .children = (count), .converted = (annotation) \
    }
#define INTEGER(text, how)                                        \
    {                                                             \
        .name = (text), .repetition = (how), .physical = PQ_INT32 \
    }
#define LIST GROUP("a", PQ_REQUIRED, 1, PQ_CONVERTED_LIST)

Test(pages, old_ways_to_write_lists_and_maps)
{
    expect_values((file){.elements = {INTEGER("a", PQ_REPEATED)}, TWO_ITEMS}, "[1,2]");
    expect_values((file){.elements = {LIST, INTEGER("x", PQ_REPEATED)}, TWO_ITEMS}, "[1,2]");
    expect_values(
        (file){.elements = {LIST, GROUP("bag", PQ_REPEATED, 1, 0), INTEGER("x", 0)}, TWO_ITEMS},
        "[1,2]");
    expect_values(
        (file){.elements = {LIST, GROUP("a_tuple", PQ_REPEATED, 1, 0), INTEGER("x", 0)}, TWO_ITEMS},
        "[{'x':1},{'x':2}]");
    expect_values(
        (file){.elements = {GROUP("a", 0, 1, PQ_CONVERTED_PAIRS), GROUP("map", PQ_REPEATED, 2, 0),
                            INTEGER("k", 0), INTEGER("v", 0)},
               TWO_ITEMS},
        "{'1':1,'2':2}");
    /* A row may go on in the next page. */
    expect_values((file){.elements = {INTEGER("a", PQ_REPEATED)},
                         .rows = 2,
                         .pages = {{BYTES(TWO "\2\0" TWO "\2\1" ONE), 1},
                                   {BYTES(TWO "\3\1" TWO "\3\1" TWO), 2}}},
                  "[1,2] []");
}

Test(pages, bad_pages_are_named)
{
    expect_refusal((file){FLAT(PQ_INT32), .rows = 2, .pages = {{BYTES(ONE), 2}}},
                   "values cannot be read");
    expect_refusal((file){TEXTS, .rows = 1, .pages = {{BYTES("\xFF\xFF\xFF\x7Fx"), 1}}},
                   "values cannot be read");
    expect_refusal((file){FLAT(PQ_INT32), .rows = 1,
                          .pages = {{BYTES(TWO), 1, PQ_DICTIONARY_PAGE},
                                    {BYTES("\1\2\1"), 1, .encoding = PQ_RLE_DICTIONARY}}},
                   "values cannot be read");
    expect_refusal((file){FLAT(PQ_INT32), .rows = 1,
                          .pages = {{BYTES(TWO), INT32_MAX, PQ_DICTIONARY_PAGE}, {BYTES(ONE), 1}}},
                   "dictionary cannot be read");
    expect_refusal((file){FLAT(PQ_INT32, .repetition = PQ_OPTIONAL), .rows = 1,
                          .pages = {{BYTES(TWO "\2\2" ONE), 1}}},
                   "levels cannot be read");
    expect_refusal((file){FLAT(PQ_INT32), .rows = 1, .pages = {{BYTES(ONE), 1, .encoding = 77}}},
                   "encoding 77");
    expect_refusal((file){FLAT(PQ_INT32), .rows = 1, .codec = PQ_ZSTD, .pages = {{BYTES(ONE), 1}}},
                   "cannot be decompressed");
    expect_refusal((file){FLAT(PQ_INT32), .rows = 1, .codec = PQ_ZSTD,
                          .pages = {{BYTES(ONE), 1, .claimed_size = INT32_MAX}}},
                   "`max_memory`");
    expect_refusal((file){.elements = {INTEGER("a", PQ_REPEATED)},
                          .rows = 2,
                          .pages = {{BYTES(TWO "\3\2" TWO "\4\1" ONE TWO), 2}}},
                   "as many rows");
    expect_refusal(
        (file){.elements = {GROUP("a", PQ_REPEATED, 2, 0), INTEGER("x", 0), INTEGER("y", 0)},
               TWO_ITEMS,
               .second_pages = {{BYTES(TWO "\2\0" TWO "\2\1" ONE), 1}}},
        "do not fit together");
    /* A few bytes that stand for one list of two thousand million nulls. */
    expect_refusal(
        (file){.elements = {LIST, GROUP("list", PQ_REPEATED, 1, 0), INTEGER("x", PQ_OPTIONAL)},
               .rows = 1,
               .pages = {{BYTES("\x08\0\0\0\2\0\xFE\xFF\xFF\xFF\x0F\1"
                                "\6\0\0\0\xFE\xFF\xFF\xFF\x0F\1"),
                          INT32_MAX}}},
        "`max_memory`");
}

Test(pages, bad_values_are_bad_records)
{
    expect_refusal((file){TEXTS, .rows = 2, .pages = {{BYTES(ONE "\xC3" ONE "\xA9"), 2}}},
                   "in:1: a value in column \"a\" is not UTF-8");
    expect_refusal((file){FLAT(PQ_BYTE_ARRAY, .converted = CONVERTED_JSON), .rows = 2,
                          .pages = {{BYTES(ONE "1" ONE "{"), 2}}},
                   "in:2: a value in column \"a\" is not JSON");
    write_file(&(file){FLAT(PQ_INT32, .repetition = PQ_REPEATED, .converted = CONVERTED_DATE),
                       .rows = 2,
                       .pages = {{BYTES(TWO "\3\2" TWO "\6\1"
                                            "\xFF\xFF\xFF\x7F" ONE TWO),
                                  3}}});
    expect_records(run_source("parquet", "", "rejects: {path: bad, limit: 1}"),
                   "{'a':['1970-01-03']}\n");
    test_assert_contains(test_read("bad", NULL), "outside the years 1 to 9999");
}

Test(pages, bad_footers_are_named)
{
    expect_refusal(
        (file){FLAT(PQ_INT32), .rows = 1, .pages = {{BYTES(ONE), 1}}, .is_encrypted = true},
        "encrypted");
    expect_refusal((file){FLAT(PQ_INT32), .rows = 1, .pages = {{BYTES(ONE), 1}}, .codec = PQ_LZO},
                   "LZO");
    expect_refusal((file){FLAT(PQ_INT32), .rows = 9, .pages = {{BYTES(ONE), 1}}},
                   "differ in length");
    expect_refusal((file){FLAT(PQ_FIXED_ARRAY)}, "has no type");
    expect_refusal((file){FLAT(PQ_INT32, .converted = CONVERTED_DECIMAL, .precision = 1)},
                   "impossible precision");
    expect_refusal((file){FLAT(PQ_BYTE_ARRAY, .converted = CONVERTED_DECIMAL, .precision = 77)},
                   "limit of 76");
    expect_refusal((file){.elements = {GROUP("a", 0, INT32_MAX, 0)}}, "corrupt in its schema");
    expect_refusal((file){.elements = {INTEGER("\xFF", 0)}}, "not UTF-8");

    write_file(&(file){
        .elements = {GROUP("a", PQ_REPEATED, 2, 0), INTEGER("x", 0), INTEGER("y", 0)}, TWO_ITEMS});
    expect_failure(run_source("parquet", "", "max_columns: 1"), "in:", "`max_columns`");
    expect_failure(run_source("parquet", "", "max_depth: 2"), "in:", "`max_depth`");
    expect_failure(run_source("parquet", "", "max_memory: 50\nmax_record: 50"), "in: the footer",
                   "`max_memory`");

    static const char *const files[][2] = {
        {"", "empty"},
        {"a,b\n1,2\n3,4\n5,6\n", "not a Parquet file"},
        {"PAR1 and no more", "cut off"},
        {"PARE............PARE", "encrypted"},
        {"PAR1............PAR1", "larger than the file"},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        test_write("in", files[i][0]);
        expect_failure(run_source("parquet", "", ""), "in:", files[i][1]);
    }
}

/* Names and types have no checksum, so a change there may go unseen. One in the values may not. */
Test(pages, no_cut_or_changed_byte_does_harm)
{
    const char *job = "source: {parquet: in}\ntarget: {jsonl: /dev/null}";
    size_t size;

    test_write("in.jsonl", json(repeated("{'a':['needle',null],'b':7}\n", 20)));
    cr_assert_str_empty(
        run_declaring("source: {jsonl: in.jsonl}\nsteps: [declare: {a: 'list<string>', b: int32}]\n"
                      "target: {parquet: {path: whole, compression: none}}",
                      1));
    char *bytes = test_read("whole", &size), *value = memmem(bytes, size, "needle", 6);
    for (size_t at = 0; at < size; at++) {
        test_write_bytes("in", bytes, at);
        test_assert_contains(run_declaring(job, WEIR_INLINE), "in: ");
        bytes[at] ^= (char)(1 << at % 8);
        test_write_bytes("in", bytes, size);
        bytes[at] ^= (char)(1 << at % 8);

        const char *fault = run_declaring(job, WEIR_INLINE);
        if (bytes + at >= value && bytes + at < value + 6)
            test_assert_contains(fault, "checksum");
        else if (*fault != '\0')
            test_assert_contains(fault, "in:");
    }
}
