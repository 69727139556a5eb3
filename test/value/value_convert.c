#include "values.h"

TestSuite(convert, .timeout = 60);

Test(convert, integers)
{
    EXPECT_EXAMPLES(
        WEIR_INTEGER, ANY, {"12", "12"}, {" 12\t", "12"}, {"\u00A012", "12"}, {"+12", "12"},
        {"\u221212", "-12"}, {"007", "7"}, {"-0", "0"}, {"12.0", "12"}, {"12.", "12"},
        {"1.2e3", "1200"}, {"1200E-2", "12"}, {"0e99999999999999999999", "0"}, {"", ""}, {"  ", ""},
        {"9223372036854775807", "9223372036854775807"},
        {"-9223372036854775808.00", "-9223372036854775808"},
        {"9007199254740993.0", "9007199254740993"}, {"9223372036854775808", "!use decimal"},
        {"18446744073709551617", "!64 bits"}, {"1e99999999999999999999", "!64 bits"},
        {"12.5", "!\"12.5\" is not an integer: it has a fraction"}, {"1e-1", "!fraction"},
        {"0x10", "!not an integer"}, {"1e", "!not"}, {"-", "!not"}, {".", "!not"}, {"+-1", "!not"},
        {"12 apples", "!not"}, {"NaN", "!not"}, {"5%", "!not"});
}

Test(convert, an_era_is_not_the_name_of_a_zone)
{
    EXPECT_EXAMPLES(WEIR_TIMESTAMP, ANY, {"0044-03-15 00:00:00+00 BC", "!not a timestamp"});
}

Test(convert, decimals_keep_their_digits)
{
    EXPECT_EXAMPLES(
        WEIR_DECIMAL, ANY, {"4.50", "4.50"}, {".5", "0.5"}, {"-.050", "-0.050"}, {"-0.00", "0.00"},
        {"1.5e-3", "0.0015"}, {"1.5E+3", "1500"}, {"1e25", "10000000000000000000000000"},
        {"0.00000000000000000000", "0.00000000000000000000"}, {"1e400", "1e400"},
        {"-15e-400", "-15e-400"},
        {"+00123456789012345678901234567890.12345678901234567890",
         "123456789012345678901234567890.12345678901234567890"},
        {"1e100000", "!100000 digits"}, {"1e-100001", "!100000 digits"}, {"inf", "!not a decimal"});
}

Test(convert, grouped_digits_are_taken_only_where_they_cannot_be_misread)
{
    EXPECT_EXAMPLES(WEIR_DECIMAL, ANY, {"1,234.50", "1234.50"}, {"1,234,567", "1234567"},
                    {"12,34,567", "1234567"}, {"1 234", "1234"}, {"1\u202F234.5", "1234.5"},
                    {"1'234", "1234"}, {"1,234", "!thousands_mark or decimal_mark"},
                    {"1,5", "!decimal_mark \",\""},
                    {"1.234,5", "!decimal_mark \",\" and thousands_mark \".\""},
                    {"1.234.567", "!thousands_mark"}, {"1,2,3", "!not"}, {"1 2", "!not"},
                    {"1,234 567", "!not"}, {"1234,567.0", "!not"}, {"123,45,678", "!not"},
                    {"1,234,56,789", "!not"}, {"1,234,", "!not"});
    EXPECT_EXAMPLES(WEIR_DECIMAL, MARKS(NULL, ","), {"1,234", "1234"}, {"-1,234.5", "-1234.5"},
                    {"1,5", "!decimal_mark"}, {"0,123", "!decimal_mark"}, {",123", "!not"});
    EXPECT_EXAMPLES(WEIR_DECIMAL, MARKS(",", NULL), {"1,234", "1.234"}, {"1.234,5", "1234.5"},
                    {"1.234", "!say what its point is"}, {"1.5", "!decimal_mark \".\""});
    EXPECT_EXAMPLES(WEIR_DECIMAL, MARKS(NULL, "."), {"1.234", "1234"}, {"1,5", "1.5"},
                    {"1.5", "!not"});
    EXPECT_EXAMPLES(WEIR_INTEGER, MARKS(",", " "), {"1\u00A0234 567,0", "1234567"},
                    {"1\u00A0234,0", "1234"});
}

Test(convert, a_sample_gives_the_marks)
{
    EXPECT_EXAMPLES(WEIR_DECIMAL, FORMAT("1.234,5"), {"9.876", "9876"}, {"0,5", "0.5"},
                    {"0.5", "!format"});
    EXPECT_EXAMPLES(WEIR_DECIMAL, FORMAT("#,##0.000"), {"9,876", "9876"}, {"9.876", "9.876"});
    EXPECT_EXAMPLES(WEIR_DECIMAL, FORMAT("#.###.###"), {"9.876", "9876"});
    EXPECT_EXAMPLES(WEIR_DECIMAL, FORMAT("0,00"), {"9,876", "9.876"});
    EXPECT_EXAMPLES(WEIR_DECIMAL, FORMAT("0.000"), {"9.876", "9.876"});
}

Test(convert, floats)
{
    EXPECT_EXAMPLES(WEIR_FLOAT, ANY, {"0.1", "0.1"}, {"100000", "100000"}, {"-0.0", "-0"},
                    {"0.30000000000000004", "0.30000000000000004"},
                    {"0.1000000000000000000001", "0.1"}, {"1E21", "1e+21"},
                    {"-922352080854775800", "-922352080854775800"},
                    {"1e20", "100000000000000000000"}, {"5e-324", "5e-324"}, {"-INF", "-Infinity"},
                    {"nan", "NaN"}, {"1234567890123456800", "1234567890123456800"},
                    {"9007199254740993", "!lose digits"}, {"1e999", "!range"}, {"1e-999", "!range"},
                    {"info", "!not a float"});
}

Test(convert, booleans)
{
    EXPECT_EXAMPLES(WEIR_BOOLEAN, ANY, {"TRUE", "true"}, {" No ", "false"}, {"y", "true"},
                    {"F", "false"}, {"on", "true"}, {"1", "true"}, {"0.0", "false"},
                    {"2", "!format"}, {"yes?", "!not a boolean"});
    EXPECT_EXAMPLES(WEIR_BOOLEAN, FORMAT("sí / no"), {"SÍ", "true"}, {"No", "false"},
                    {"s", "!sí / no"});
}

Test(convert, between_types)
{
    expect_converted(number_value("1.5"), WEIR_FLOAT, MARKS(",", "."), "1.5");
    expect_converted(number_value("1.000"), WEIR_INTEGER, MARKS(",", "."), "1");
    expect_converted(number_value("1e3"), WEIR_INTEGER, ANY, "1000");
    expect_converted(number_value("4.50"), WEIR_TEXT, ANY, "4.50");
    expect_converted(number_value("20240131"), WEIR_DATE, ANY, "2024-01-31");
    expect_converted(number_value("86400"), WEIR_TIMESTAMP, FORMAT("%s"), "1970-01-02T00:00:00Z");
    expect_converted(weir_value_float(0.1), WEIR_DECIMAL, ANY, "0.1");
    expect_converted(weir_value_float(2.5), WEIR_INTEGER, ANY, "!fraction");
    expect_converted(weir_value_boolean(true), WEIR_INTEGER, ANY, "!not an integer");
    expect_converted(text_value(""), WEIR_TEXT, ANY, "");
    expect_converted(text_value(" a "), WEIR_TEXT, ANY, " a ");
    expect_converted((weir_value){.type = WEIR_NULL}, WEIR_DATE, ANY, "");
    expect_converted((weir_value){.text = "\xff", .size = 1, .type = WEIR_BYTES}, WEIR_TEXT, ANY,
                     "!UTF-8");
}

Test(convert, a_spelling_that_makes_no_sense_is_refused)
{
    const struct {
        weir_value_type type;
        weir_spelling spelling;
        const char *message;
    } cases[] = {
        {WEIR_DATE, {.format = "dd/mm/yyyy"}, "no year"},
        {WEIR_DATE, {.format = "%Y-%M-%d"}, "no month"},
        {WEIR_DATE, {.format = "%Y%"}, "unknown directive"},
        {WEIR_DATE, {.format = "%Y %Q"}, "unknown directive"},
        {WEIR_TIMESTAMP, {.format = "%F %I:%M"}, "%p"},
        {WEIR_TIMESTAMP, {.format = "%F %H:%m"}, "minute"},
        {WEIR_BOOLEAN, {.format = "ja"}, "ja/nein"},
        {WEIR_DECIMAL, {.format = "%.2f"}, "marks"},
        {WEIR_DECIMAL, {.decimal_mark = ",", .thousands_mark = ","}, "differ"},
        {WEIR_DECIMAL, {.decimal_mark = "comma"}, "letter"},
        {WEIR_TEXT, {.format = "%Y"}, "no format"},
    };
    weir_error error;

    FOR_EACH (each, cases) {
        cr_assert_eq(weir_spelling_check(&each->spelling, each->type, &error), WEIR_INVALID);
        test_assert_contains(error.message, each->message);
    }
}

/* Whatever is made of jumbled text, it prints as something that reads back the same. */
Test(convert, jumbled_text)
{
    static const char *const pieces[] = {"0",   "1",  "12", "31", "2024", "999",        "-",    "+",
                                         ".",   ",",  ":",  "/",  " ",    "e",          "T",    "Z",
                                         "Jan", "pm", "(",  ")",  "\xe2", "2024-01-31", "10:30"};
    test_random random = {1};
    weir_buffer scratch = {0};
    int taken = 0;

    for (int round = 0; round < 20000; round++) {
        char text[128] = "", *end = text;
        for (uint64_t count = 1 + test_random_below(&random, 7); count > 0; count--)
            end = stpcpy(end, pieces[test_random_below(&random, sizeof pieces / sizeof *pieces)]);

        weir_value original = text_value(text);
        for (weir_value_type type = WEIR_INTEGER; type <= WEIR_TIMESTAMP; type++) {
            weir_value value = original;
            if (weir_value_convert(&value, type, NULL, &scratch, NULL) != WEIR_OK)
                continue;
            expect_converted(text_value(printed(value)), type, ANY, printed(value));
            taken++;
        }
    }
    cr_assert_gt(taken, 1000);
    weir_buffer_free(&scratch);
}
