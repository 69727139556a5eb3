#include "values.h"

TestSuite(decimal, .timeout = 60);

static const char SIGNS[] = "+-*/%r";

Test(decimal, arithmetic)
{
    static const struct {
        const char *a, *sign, *b, *expected;
    } cases[] = {
        {"0.1", "+", "0.2", "0.3"},
        {"1.50", "-", "2", "-0.50"},
        {"4.50", "*", "0.2", "0.900"},
        {"9223372036854775807", "+", "1", "9223372036854775808"},
        {"0.0000000001", "*", "0.0000000001", "0.00000000000000000001"},
        {"99999999999999999999", "*", "-99999999999999999999",
         "-9999999999999999999800000000000000000001"},
        {"7", "/", "2", "3.5"},
        {"6.00", "/", "2", "3.00"},
        {"1", "/", "0.01", "100"},
        {"0", "/", "7", "0"},
        {"2", "/", "3", "0.6666666666666666666666666667"},
        {"-200", "/", "3", "-66.66666666666666666666666667"},
        {"1e30", "/", "3", "333333333333333333333333333300"},
        {"1", "/", "1125899906842624", "0.00000000000000088817841970012523233890533447265625"},
        {"-9223372036854775808", "/", "-1", "9223372036854775808"},
        {"-9223372036854775808", "%", "-1", "0"},
        {"-7", "%", "3", "2"},
        {"7", "%", "-3", "-2"},
        {"5.5", "%", "2", "1.5"},
        {"2.675", "r", "2", "2.68"},
        {"-2.5", "r", "0", "-3"},
        {"-0.004", "r", "2", "0.00"},
        {"1.5", "r", "2", "1.50"},
        {"5", "r", "2", "5"},
        {"1250", "r", "-2", "1300"},
        {"1.25", "r", "1.0", "1.3"},
        {"1", "/", "0.0", "!division by zero"},
        {"1", "%", "0", "!division by zero"},
        {"1.5", "r", "0.5", "!whole number"},
        {"1.5", "r", "1000000000", "!100000 digits"},
        {"1e999999999", "+", "1", "!100000 digits"},
        {"1e60000", "*", "1e60000", "!100000 digits"},
    };
    weir_buffer scratch = {0};
    weir_error error;

    FOR_EACH (each, cases) {
        weir_value a = number_value(each->a), b = number_value(each->b), result = {0};
        weir_operation operation = (weir_operation)strcspn(SIGNS, each->sign);
        weir_status status = weir_value_compute(operation, &a, &b, &result, &scratch, &error);
        expect_outcome(test_format("%s %s %s", each->a, each->sign, each->b), status, result,
                       &error, each->expected);
    }
    weir_buffer_free(&scratch);
}

Test(decimal, two_integers_give_an_integer_where_one_can_hold_it)
{
    weir_value six = weir_value_integer(6), four = weir_value_integer(-4), text = text_value("6"),
               result;
    weir_buffer scratch = {0};

    for (weir_operation operation = WEIR_ADD; operation <= WEIR_ROUND; operation++) {
        cr_assert_eq(weir_value_compute(operation, &six, &four, &result, &scratch, NULL), WEIR_OK);
        cr_assert_eq(result.type, operation == WEIR_DIVIDE ? WEIR_DECIMAL : WEIR_INTEGER);
        cr_assert_eq(weir_value_compute(operation, &six, &text, &result, &scratch, NULL),
                     WEIR_INVALID);
    }
    weir_buffer_free(&scratch);
}

static weir_value random_decimal(test_random *random)
{
    int64_t units = (int64_t)test_random_next(random) >> test_random_below(random, 64);

    return (weir_value){.integer = units,
                        .type = WEIR_DECIMAL,
                        .scale = (int16_t)test_random_below(random, WEIR_DECIMAL_SCALE + 1)};
}

Test(decimal, the_64_bit_path_agrees_with_gmp)
{
    test_random random = {2};
    weir_buffer scratch = {0};

    for (int round = 0; round < 30000; round++) {
        weir_operation operation = (weir_operation)(round % 6);
        weir_value a = random_decimal(&random), b = random_decimal(&random), quick, wide;
        weir_value spelled = text_value(printed(a));

        if (operation == WEIR_ROUND)
            b = weir_value_integer(b.scale);
        else if (b.integer == 0)
            continue;
        spelled.type = WEIR_DECIMAL;
        spelled.flags = WEIR_SPELLED;
        weir_status status = weir_value_compute(operation, &a, &b, &quick, &scratch, NULL);
        const char *expected = status == WEIR_OK ? printed(quick) : "";
        if (weir_value_compute(operation, &spelled, &b, &wide, &scratch, NULL) != WEIR_OK ||
            strcmp(printed(wide), expected) != 0)
            cr_assert_fail("%s %c %s gave %s", printed(a), SIGNS[operation], printed(b), expected);
    }
    weir_buffer_free(&scratch);
}
