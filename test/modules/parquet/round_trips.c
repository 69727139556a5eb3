/* Whatever is written reads back the same, with its type. */
#include "declared.h"

#include <glob.h>
#include <weir/buffer.h>

TestSuite(round_trips, .timeout = 300);

/* Each type's extremes, as weir writes them in JSON. Those that can be keys come first, and bytes,
 * which are base64 only inside JSON, come last. */
static const struct leaf {
    const char *type, *values[5];
} leaves[] = {
    {"string",
     {"''", "'007'", "'é\\n\\\"陽'", "'null'", "'a text that is longer than one padded move'"}},
    {"int32", {"0", "-2147483648", "2147483647", "7", "-1"}},
    {"date", {"'0001-01-01'", "'9999-12-31'", "'1969-12-31'", "'1970-01-01'", "'2024-02-29'"}},
    {"uuid", {"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'ffffffff-0000-0000-0000-000000000009'"}},
    {"boolean", {"true", "false"}},
    {"int8", {"-128", "127", "0"}},
    {"uint16", {"0", "65535"}},
    {"uint32", {"0", "4294967295", "2147483648"}},
    {"int64", {"-9223372036854775808", "9223372036854775807", "0", "1", "72057594037927936"}},
    {"uint64", {"0", "18446744073709551615", "9223372036854775808", "10000000000000000000"}},
    {"float16", {"0.5", "-65504", "0.000030517578125", "'NaN'", "'-Infinity'"}},
    {"float32", {"1.1", "-0.25", "3.4028235e+38", "1e-30", "'Infinity'"}},
    {"float64", {"0.1", "0", "1.7976931348623157e+308", "5e-324", "'NaN'"}},
    {"decimal(4,2)", {"0.00", "-99.99", "99.99", "0.05", "4.50"}},
    {"decimal(18,18)", {"0.999999999999999999", "-0.000000000000000001"}},
    {"decimal(19,0)", {"9999999999999999999", "-9999999999999999999", "0", "1000000000"}},
    {"decimal(38,20)",
     {"-999999999999999999.99999999999999999999", "0.00000000000000000000",
      "0.00000000010000000000", "100.00000000000000000000"}},
    {"time(3)", {"'00:00:00'", "'23:59:59.999'"}},
    {"timetz(9)", {"'12:00:00.000000001'", "'01:02:03.004005'"}},
    {"timestamp(3)", {"'0001-01-01T00:00:00'", "'1969-12-31T23:59:59.999'"}},
    {"timestamptz(6)", {"'9999-12-31T23:59:59.999999Z'", "'1970-01-01T00:00:00Z'"}},
    {"timestamp(9)", {"'1677-09-21T00:12:43.145224192'", "'2262-04-11T23:47:16.854775807'"}},
    {"int96", {"'9999-12-31T23:59:59.999999999'", "'0001-01-01T00:00:01'"}},
    {"interval", {"'P0M0DT0.000S'", "'P4294967295M2DT4294967.295S'"}},
    {"json", {"{'a':[1,2.50]}", "'text'", "12", "[]"}},
    {"enum", {"'red'", "'green'"}},
    {"binary", {"''", "'AP8='", "'AAECAwQ='"}},
    {"fixed(2)", {"'AP8='", "'//8='"}},
};

enum { LEAF_COUNT = sizeof leaves / sizeof *leaves, KEY_COUNT = 5, BYTES_COUNT = 2 };

typedef struct shape {
    enum { LEAF, LIST, MAP, STRUCT } kind;
    const struct leaf *leaf;
    bool is_required;
    struct shape *children[2];
} shape;

static shape *make_shape(test_random *random, int depth, size_t leaf_count)
{
    shape *made = test_keep(calloc(1, sizeof *made));

    made->kind = depth > 0 ? (unsigned)test_random_below(random, 4) : LEAF;
    made->leaf = &leaves[test_random_below(random, leaf_count)];
    made->is_required = test_random_below(random, 3) == 0;
    for (size_t i = 0; made->kind != LEAF && i < (made->kind == LIST ? 1 : 2); i++)
        made->children[i] = made->kind == MAP && i == 0 ? make_shape(random, 0, KEY_COUNT)
                                                        : make_shape(random, depth - 1, LEAF_COUNT);
    if (made->kind == MAP)
        made->children[0]->is_required = true;
    return made;
}

static const char *type_of(const shape *each, bool is_inner)
{
    const char *first = each->children[0] ? type_of(each->children[0], true) : "";
    const char *second = each->children[1] ? type_of(each->children[1], true) : "";
    const char *type = each->kind == LEAF   ? each->leaf->type
                       : each->kind == LIST ? test_format("list<%s>", first)
                       : each->kind == MAP
                           ? test_format("map<%s, %s>", first, second)
                           : test_format("struct<\"a\": %s, \">\"\"\": %s>", first, second);

    return test_format("%s%s", type, is_inner && each->is_required ? " not null" : "");
}

static void put_value(test_random *random, const shape *each, bool is_key, weir_buffer *out)
{
    size_t count = 0;

    if (!each->is_required && test_random_below(random, 5) == 0) {
        weir_buffer_printf(out, "null");
    } else if (each->kind == LEAF) {
        while (count < 5 && each->leaf->values[count] != NULL)
            count++;
        const char *value = each->leaf->values[test_random_below(random, count)];
        weir_buffer_printf(out, is_key && value[0] != '\'' ? "'%s'" : "%s", value);
    } else {
        weir_buffer_printf(out, each->kind == LIST ? "[" : "{");
        count = each->kind == STRUCT ? 2 : test_random_below(random, 4);
        for (size_t i = 0; i < count; i++) {
            weir_buffer_printf(out, "%s", i > 0 ? "," : "");
            if (each->kind == STRUCT)
                weir_buffer_printf(out, i == 0 ? "'a'" : "'>\\\"'");
            else if (each->kind == MAP)
                put_value(random, each->children[0], true, out);
            weir_buffer_printf(out, "%s", each->kind == LIST ? "" : ":");
            put_value(random, each->children[each->kind == STRUCT ? i : each->kind == MAP], false,
                      out);
        }
        weir_buffer_printf(out, each->kind == LIST ? "]" : "}");
    }
}

static void expect_same_text(const char *found, const char *wanted, const char *what)
{
    size_t at = 0;

    while (found[at] != '\0' && found[at] == wanted[at])
        at++;
    size_t from = at > 60 ? at - 60 : 0;
    cr_assert_eq(found[at], wanted[at], "%s:\n%.120s\nand not\n%.120s", what, found + from,
                 wanted + from);
}

static void round_trip(test_random *random, shape **columns, size_t count, size_t rows,
                       const char *options)
{
    const char *declared = "", *types = "";
    weir_buffer text = {0};

    for (size_t i = 0; i < count; i++) {
        declared = test_format("%sc%zu: '%s', ", declared, i, type_of(columns[i], false));
        types = test_format("%sc%zu: %s\n", types, i, type_of(columns[i], false));
    }
    for (size_t i = 0; i < rows * count; i++) {
        weir_buffer_printf(&text, "%s'c%zu':", i % count == 0 ? "{" : ",", i % count);
        put_value(random, columns[i % count], false, &text);
        weir_buffer_printf(&text, "%s", (i + 1) % count == 0 ? "}\n" : "");
    }
    const char *records = json(rows > 0 ? text.data : "");
    weir_buffer_free(&text);
    test_write("in.jsonl", records);

    const char *fault = run_declaring(
        test_format("source: {jsonl: in.jsonl}\nsteps: [declare: {%s}]\n"
                    "target: {parquet: {path: a.parquet, allow_empty: true, %s}}\n---\n"
                    "source: {parquet: a.parquet}\ntarget: {parquet: b.parquet}",
                    declared, options),
        2);
    cr_assert_str_empty(fault, "%s", fault);
    expect_same_text(types_in("b.parquet"), types, options);
    expect_same_text(records_in("b.parquet"), records, types);
}

Test(round_trips, every_flat_type_with_every_codec)
{
    static const char *const options[] = {"compression: zstd",
                                          "compression: snappy, delta_encodings: false",
                                          "compression: gzip, row_group_rows: 7",
                                          "compression: lz4, row_group_rows: 25",
                                          "compression: brotli",
                                          "compression: none"};
    test_random random = {1};
    shape *columns[LEAF_COUNT - BYTES_COUNT];

    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        columns[i] = make_shape(&random, 0, 1);
        columns[i]->leaf = &leaves[i];
    }
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        round_trip(&random, columns, sizeof columns / sizeof *columns, 200, options[i]);
    round_trip(&random, columns, sizeof columns / sizeof *columns, 0, "");
}

Test(round_trips, random_nested_types)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        test_random random = {seed};
        shape *columns[6];
        for (size_t i = 0; i < 6; i++)
            columns[i] = make_shape(&random, 4, LEAF_COUNT - BYTES_COUNT);
        round_trip(&random, columns, 6, 1 + test_random_below(&random, 300),
                   test_format("row_group_rows: %d", 1 + (int)test_random_below(&random, 200)));
    }
}

Test(round_trips, rows_that_are_longer_than_a_vector)
{
    const char *list = repeated("[1,null,-70000],null,[],", 60000);
    const char *records =
        json(test_format("{'a':[%s[2]]}\n{'a':null}\n{'a':[%s[]]}\n", list, list));

    test_write("in.jsonl", records);
    cr_assert_str_empty(run_declaring("source: {jsonl: in.jsonl}\n"
                                      "steps: [declare: {a: 'list<list<int64>>'}]\n"
                                      "target: {parquet: in}",
                                      2));
    expect_same_text(records_in("in"), records, "long lists");
    expect_failure(run_source("parquet", "", "max_record: 1000"), "in:1:", "`max_record`");
}

Test(round_trips, the_file_is_the_same_for_any_threads)
{
    test_random random = {3};
    weir_buffer text = {0};
    size_t size, other_size;

    weir_buffer_printf(&text, "id,wide,word,few\n");
    for (int row = 0; row < 110000; row++)
        weir_buffer_printf(&text, "%d,%jd,w%ju,%s\n", row * 3, (intmax_t)test_random_next(&random),
                           (uintmax_t)test_random_below(&random, 99999),
                           row % 900 < 500 ? "" : "x");
    test_write("in.csv", test_keep(text.data));
    for (int threads = 1; threads <= 3; threads += 2)
        cr_assert_eq(test_weir("load", "in.csv", test_format("%d.parquet", threads),
                               "--row-group-rows=70001", test_format("--threads=%d", threads))
                         .status,
                     0);

    const char *first = test_read("1.parquet", &size);
    cr_assert_arr_eq(test_read("3.parquet", &other_size), first, size);
    expect_same_text(test_weir("load", "3.parquet", "-", "--to=csv").out, text.data, "as CSV");
}

Test(round_trips, the_public_samples)
{
    glob_t samples;

    cr_assert_eq(glob(test_format("%s/*.parquet", test_shared_path("data/parquet-testing")), 0,
                      NULL, &samples),
                 0);
    for (char **path = samples.gl_pathv; *path != NULL; path++) {
        test_result copied = test_weir("load", *path, "copy.parquet", "--mode=replace");
        if (strstr(*path, "int96_from_spark") != NULL) {
            test_assert_contains(copied.err, ":6: a value in column \"a\" is outside the years");
            continue;
        }
        cr_assert_eq(copied.status, 0, "%s", copied.err);
        expect_same_text(records_in("copy.parquet"), records_in(*path), *path);
    }
    globfree(&samples);
}
