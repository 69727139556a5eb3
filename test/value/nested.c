#include "values.h"

#include <weir/nested.h>

TestSuite(nested, .timeout = 60);

static bool read_json(const char *text, size_t depth, weir_value *value)
{
    weir_value exact = text_value(text);

    return weir_nested_read(exact.text, exact.size, depth, value);
}

Test(nested, only_json_is_read_and_it_is_written_compact)
{
    static const example valid[] = {
        {" {\"a b\" :\t[ 1 , {} ,\r\n\"\\\" \\u00e9\" ] } ", "{\"a b\":[1,{},\"\\\" \\u00e9\"]}"},
        {"-0.10E+999", "-0.10E+999"},
        {" null", "null"},
        {"\"\"", "\"\""},
        {"[true,false]", "[true,false]"}};
    static const char *const invalid[] = {
        "",     " ",       "[",         "[1,]",   "[1 2]", "{\"a\"}", "{a:1}", "{\"a\":1]",
        "01",   "1.",      "-",         "1e",     "+1",    "tru",     "NaN",   "\"a",
        "\"\\", "\"\\x\"", "\"\\u12\"", "\"\n\"", "1 1",   "[[[[]]]]"};
    weir_value value;

    FOR_EACH (each, valid) {
        weir_buffer out = {0};
        cr_assert(read_json(each->text, 3, &value), "%s", each->text);
        weir_value_to_json(&value, &out);
        cr_expect_str_eq(printed(weir_value_text(out.data, out.size)), each->expected);
        weir_buffer_free(&out);
    }
    FOR_EACH (each, invalid)
        cr_expect_not(read_json(*each, 3, &value), "%s", *each);
}

Test(nested, parts_are_found_amid_white_space)
{
    static const example examples[] = {{" { \"a\" : [ 1 ] , \"b \" : true\n} ", "a|[ 1 ]|b |true|"},
                                       {"[ ]", ""},
                                       {"\"[1]\"", ""},
                                       {"1", ""}};
    weir_buffer scratch = {0};
    weir_value value, part;

    FOR_EACH (each, examples) {
        const char *parts = "";
        cr_assert(read_json(each->text, 2, &value));
        for (size_t at = 0; weir_nested_next(&value, &at, &part, &scratch);)
            parts = test_format("%s%s|", parts, printed(part));
        cr_expect_str_eq(parts, each->expected);
    }
    weir_buffer_free(&scratch);
}

Test(nested, a_key_repeats_only_within_its_object)
{
    static const example examples[] = {
        {"{\"a\":{\"a\":1},\"b\":[{\"a\":\"a\"},{\"a\":\":}\"}]}", "no"},
        {"{\"a\":{\"b\":1},\"a\" :2}", "yes"},
        {"[{\"é\":1,\"\\u00e9\":2}]", "yes"},
        {"\"a\"", "no"}};
    weir_buffer scratch = {0};
    weir_value value;

    FOR_EACH (each, examples) {
        cr_assert(read_json(each->text, 9, &value));
        cr_expect_str_eq(weir_nested_repeats_key(&value, &scratch) ? "yes" : "no", each->expected);
    }
    weir_buffer_free(&scratch);
}

Test(nested, text_converts_to_json_and_to_bytes)
{
    EXPECT_EXAMPLES(WEIR_JSON, ANY, {"[1, 2]", "[1, 2]"}, {" ", ""}, {"[1", "!not json"});
    EXPECT_EXAMPLES(WEIR_BYTES, ANY, {"\\x4a6B", "Jk"}, {"Zm9v", "foo"}, {"Zm8=", "fo"},
                    {"Zg==", "f"}, {"+/+/", "\xfb\xff\xbf"}, {"", ""}, {"Zg", "!base64"},
                    {"Zh==", "!not"}, {"Z===", "!not"}, {"a b!", "!not"}, {"\\x4", "!not"});
    EXPECT_EXAMPLES(WEIR_BYTES, FORMAT("hex"), {"4a6b", "Jk"}, {"\\x4a", "J"},
                    {"Zm9v", "!\"hex\""});
    EXPECT_EXAMPLES(WEIR_BYTES, FORMAT("base64"), {"4a6b", "\xe1\xae\x9b"}, {"\\x4a", "!not"});
    EXPECT_EXAMPLES(WEIR_BYTES, FORMAT("text"), {"\\x4a", "\\x4a"});
    cr_expect_eq(weir_spelling_check(&FORMAT("octal"), WEIR_BYTES, NULL), WEIR_INVALID);
}
