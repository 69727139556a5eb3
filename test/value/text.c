#include "values.h"

TestSuite(text, .timeout = 60);

static const char *through(void (*append)(const char *, size_t, weir_buffer *), const char *text)
{
    weir_buffer out = {0};

    append(text_value(text).text, strlen(text), &out);
    weir_buffer_append(&out, "", 1);
    return test_keep(out.data);
}

Test(text, letter_case)
{
    cr_expect_str_eq(through(weir_text_upper, "@az[`{ straße ﬁ é ı İ ǆ \xff"),
                     "@AZ[`{ STRASSE FI É I İ Ǆ \xff");
    cr_expect_str_eq(through(weir_text_lower, "@AZ[`{ É ΟΔΟΣ ΣΑΣ Σ İ \xff"),
                     "@az[`{ é οδος σας σ i\u0307 \xff");
    cr_expect_str_eq(through(weir_text_upper, ""), "");
}

Test(text, trim)
{
    static const example examples[] = {
        {" \t\r\na b\u00A0\u3000", "a b"}, {"  ", ""}, {"à", "à"}, {"\xa0", "\xa0"}};

    FOR_EACH (each, examples) {
        const char *text = text_value(each->text).text;
        size_t size = strlen(each->text);
        weir_text_trim(&text, &size);
        cr_expect_str_eq(printed(weir_value_text(text, size)), each->expected);
    }
}

Test(text, json_escapes_at_every_position)
{
    static const example examples[] = {
        {"", ""},      {"\"", "\\\""},      {"\\", "\\\\"},
        {"\n", "\\n"}, {"\x1f", "\\u001f"}, {"\x7f", "\x7f"},
        {"é😀", "é😀"},  {"\xff", "\uFFFD"},  {"\xe2\x82", "\uFFFD\uFFFD"}};
    static const char filler[] = "the quick, brown fox";

    FOR_EACH (each, examples) {
        for (int i = 0; i < 400; i++) {
            int before = i / 20, after = i % 20;
            cr_expect_str_eq(
                through(weir_text_to_json,
                        test_format("%.*s%s%.*s", before, filler, each->text, after, filler)),
                test_format("\"%.*s%s%.*s\"", before, filler, each->expected, after, filler));
        }
    }
}

Test(text, a_quote_is_short_and_safe_on_a_terminal)
{
    cr_expect_str_eq(through(weir_text_quote, "é\x1b[2J\u202C\xff\""),
                     "\"é\\u001b[2J\\u202c\\xff\\\"\"");
    cr_expect_str_eq(through(weir_text_quote, test_format("%0500d", 0)),
                     test_format("\"%048d...\"", 0));
}

Test(text, valid_prefix_finds_the_first_bad_byte)
{
    static const char *const faults[] = {"\x80", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                                         "\xe2\x82"};
    enum { SIZE = 21000 };
    static char text[SIZE];

    for (size_t at = 0; at < SIZE; at++)
        text[at] = "€"[at % 3];
    cr_expect_eq(weir_text_valid_prefix(text, SIZE), SIZE);
    cr_expect_eq(weir_text_valid_prefix(text, SIZE - 1), SIZE - 3);
    cr_expect_eq(weir_text_valid_prefix(NULL, 0), 0);
    FOR_EACH (fault, faults) {
        for (size_t at = 8181; at < 8202; at += 3) {
            char *copy = test_keep(memcpy(malloc(SIZE), text, SIZE));
            memset(copy + at, ' ', 6);
            memmove(copy + at, *fault, strlen(*fault));
            cr_expect_eq(weir_text_valid_prefix(copy, SIZE), at);
        }
    }
}
