#include "values.h"

#include <inttypes.h>
#include <math.h>

TestSuite(value, .timeout = 60);

Test(value, a_number_prints_back_digit_for_digit)
{
    static const char *const plain[] = {"0",
                                        "-1",
                                        "0.0",
                                        "4.50",
                                        "-0.001",
                                        "9223372036854775807",
                                        "-9223372036854775808",
                                        "0.000000000000000001",
                                        "-922337203685477580.8"};
    static const char *const spelled[] = {"-0",
                                          "-0.0",
                                          "9223372036854775808",
                                          "-9223372036854775809",
                                          "18446744073709551617",
                                          "0.0000000000000000001",
                                          "123456789012345678901234567890.5"};
    static const char *const others[] = {"",    "-",  "007", "+1",    "1.", ".5",
                                         "1e5", " 1", "1 ",  "1.2.3", "-01"};
    weir_value value;

    FOR_EACH (each, plain) {
        cr_assert(weir_value_read_plain_number(text_value(*each).text, strlen(*each), &value), "%s",
                  *each);
        cr_expect(!weir_value_has_bytes(&value) && !strcmp(printed(value), *each), "%s", *each);
        cr_expect_eq(value.type, strchr(*each, '.') ? WEIR_DECIMAL : WEIR_INTEGER);
    }
    FOR_EACH (each, spelled) {
        cr_assert(weir_value_read_plain_number(text_value(*each).text, strlen(*each), &value), "%s",
                  *each);
        cr_expect(weir_value_has_bytes(&value) && !strcmp(printed(value), *each), "%s", *each);
    }
    FOR_EACH (each, others)
        cr_expect_not(weir_value_read_plain_number(text_value(*each).text, strlen(*each), &value),
                      "%s", *each);
}

Test(value, integers_and_floats_survive_printing)
{
    test_random random = {3};

    for (int64_t power = 1; power <= INT64_MAX / 10;) {
        power *= 10;
        cr_expect_str_eq(printed(weir_value_integer(power)), test_format("%" PRId64, power));
        cr_expect_str_eq(printed(weir_value_integer(1 - power)),
                         test_format("%" PRId64, 1 - power));
    }
    for (int round = 0; round < 20000; round++) {
        weir_value bits = {.integer = (int64_t)test_random_next(&random), .type = WEIR_FLOAT};
        int64_t integer = bits.integer >> round % 64;

        if (strcmp(printed(weir_value_integer(integer)), test_format("%" PRId64, integer)) != 0 ||
            (!isnan(bits.real) && strtod(printed(bits), NULL) != bits.real))
            cr_assert_fail("%" PRId64, bits.integer);
    }
}

Test(value, to_double_tells_whether_the_worth_is_kept)
{
    static const struct {
        const char *text;
        bool kept;
    } cases[] = {{"0.1", true},
                 {"4.50", true},
                 {"-0", true},
                 {"1e300", true},
                 {"9007199254740992", true},
                 {"0.30000000000000004", true},
                 {"9007199254740993", false},
                 {"0.12345678901234567890", false},
                 {"9223372036854775807", false},
                 {"-1e999", false},
                 {"1e-999", false}};

    FOR_EACH (each, cases) {
        weir_value value = number_value(each->text);
        double real;
        cr_expect_eq(weir_value_to_double(&value, &real), each->kept, "%s", each->text);
        cr_expect_eq(real, strtod(each->text, NULL), "%s", each->text);
    }
}

static void expect_rising(const weir_value *values, int count)
{
    for (int i = 0; i < count * count; i++) {
        int a = i / count, b = i % count, order = 2;
        cr_expect(weir_value_compare(&values[a], &values[b], &order) && order == (a > b) - (a < b),
                  "%s and %s", printed(values[a]), printed(values[b]));
    }
}

static weir_value time_value(const char *text)
{
    weir_value value;

    cr_assert(weir_value_read_iso_time(text, strlen(text), &value));
    return value;
}

Test(value, order)
{
    const weir_value numbers[] = {weir_value_float(-INFINITY),
                                  number_value("-1e999"),
                                  number_value("-1.5"),
                                  number_value("-1"),
                                  weir_value_float(0),
                                  number_value("1e-999"),
                                  weir_value_float(0.1),
                                  number_value("0.10000000000000000001"),
                                  weir_value_float(9007199254740992.0),
                                  number_value("9007199254740993"),
                                  number_value("9223372036854775808"),
                                  number_value("1e999999999"),
                                  weir_value_float(INFINITY)};
    const weir_value times[] = {time_value("2024-01-31T00:30+01:00"), time_value("2024-01-31"),
                                time_value("2024-01-31T00:00:00.5Z")};
    const weir_value texts[] = {text_value(""), text_value("Z"), text_value("a"), text_value("ab"),
                                text_value("é")};
    const weir_value tenths[] = {number_value("0.10"), number_value("1e-1"), weir_value_float(0.1)};
    weir_value nan = weir_value_float(NAN);
    int order;

    expect_rising(numbers, sizeof numbers / sizeof *numbers);
    expect_rising(times, sizeof times / sizeof *times);
    expect_rising(texts, sizeof texts / sizeof *texts);
    FOR_EACH (each, tenths)
        cr_expect(weir_value_compare(each, tenths, &order) && order == 0);
    cr_expect_not(weir_value_compare(numbers, texts, &order));
    cr_expect_not(weir_value_compare(numbers, &nan, &order));
}

Test(value, json)
{
    const weir_value values[] = {{.type = WEIR_NULL},
                                 weir_value_boolean(true),
                                 number_value("-4.50"),
                                 number_value("1E5"),
                                 weir_value_float(NAN),
                                 time_value("2024-01-31"),
                                 text_value("a\"b"),
                                 {.text = "[1]", .size = 3, .type = WEIR_JSON},
                                 {.text = "\xff\0ab", .size = 4, .type = WEIR_BYTES}};
    weir_buffer out = {0};

    FOR_EACH (each, values) {
        weir_value_to_json(each, &out);
        weir_buffer_printf(&out, " ");
    }
    cr_assert_str_eq(out.data,
                     "null true -4.50 1E5 \"NaN\" \"2024-01-31\" \"a\\\"b\" [1] \"/wBhYg==\" ");
    weir_buffer_free(&out);
}

Test(value, type_names)
{
    weir_value_type found;

    for (weir_value_type type = WEIR_TEXT; type <= WEIR_BYTES; type++)
        cr_expect(weir_type_find(weir_type_name(type), &found) && found == type);
    cr_expect_not(weir_type_find("number", &found));
}
