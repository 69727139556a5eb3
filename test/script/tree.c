/* An expression is evaluated in C where it can be, and a body with `return` always in Lua. */
#include "../steps/jobs.h"

TestSuite(tree, .timeout = 120);

static test_random generator = {20240229};

#define PICK(...)                                           \
    ((const char *const[]){__VA_ARGS__})[test_random_below( \
        &generator, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))]

static const char *any_text(int depth);

static const char *any_number(int depth)
{
    if (depth == 0 || test_random_below(&generator, 4) == 0)
        return PICK("r.a", "r.b", "(r.maybe or 0)", "3", "-7", "0.25", "94906267", "params.n",
                    "9007199254740993", "decimal('1.10')");
    const char *left = any_number(depth - 1), *sign = PICK("+", "-", "*");
    return test_format("(%s %s %s)", left, sign, any_number(depth - 1));
}

static const char *any_text(int depth)
{
    if (depth == 0 || test_random_below(&generator, 4) == 0)
        return PICK("r.s", "r.t", "''", "'a'", "' É'");
    const char *left = any_text(depth - 1);
    switch (test_random_below(&generator, 4)) {
    case 3:
        return test_format("(match(%s, [[%s]]) or '-')", left,
                           PICK(".", "(.)$", "(a)|(.)", "^", "(x*)", "\\s(\\S)(.*)", "é|ß", "z"));
    case 0:
        return test_format("%s(%s)", PICK("upper", "lower", "trim"), left);
    case 1:
        return test_format("(%s .. %s)", left, any_text(depth - 1));
    default:
        return test_format("(%s .. %s)", left, any_number(depth - 1));
    }
}

static const char *any_truth(int depth)
{
    const char *(*any)(int) = test_random_below(&generator, 2) ? any_number : any_text;
    const char *sign = PICK("==", "~=", "<", "<=", ">", ">=");

    if (depth == 0)
        return PICK("r.maybe", "r.maybe == nil", "r.flag", "r.flag == true", "r.s ~= r.maybe",
                    "match(r.maybe, '5')", "match(r.s, '(a)|(b)')");
    if (test_random_below(&generator, 2)) {
        const char *left = any(depth - 1);
        return test_format("%s %s %s", left, sign, any(depth - 1));
    }
    const char *left = any_truth(depth - 1), *word = PICK("and", "or", "and not");
    return test_format("(%s) %s (%s)", left, word, any_truth(depth - 1));
}

static const char *number_value(void)
{
    return PICK("0", "1", "-3", "3.00", "0.25", "-4.50", "94906266", "9007199254740991", "1e2",
                "-9007199254740993", "9223372036854775807", "123456789012345678901.5");
}

static const char *text_value(void)
{
    return PICK("", "a", "A", " é ", "ß", "b c", "ǆ");
}

static void write_input(void)
{
    const char *input = "";

    for (int i = 0; i < 150; i++) {
        input = test_format("%s{\"a\":%s,", input, number_value());
        input = test_format("%s\"b\":%s,", input, number_value());
        input = test_format("%s\"s\":\"%s\",", input, text_value());
        input = test_format("%s\"t\":\"%s\",", input, text_value());
        input = test_format("%s\"flag\":%s", input, PICK("true", "false", "null"));
        input = test_format("%s%s}\n", input, PICK("", ",\"maybe\":null", ",\"maybe\":2.5"));
    }
    test_write("in.jsonl", input);
}

static char *results(const char *const *codes, size_t count, const char *prefix)
{
    const char *job = "params: {n: 2.5}\nsource: {jsonl: in.jsonl}\ntarget: {jsonl: '-'}\n"
                      "steps:\n- set:\n";

    for (size_t i = 0; i < count; i++)
        job = test_format("%s    x%zu: |-\n      %s%s\n", job, i, prefix, codes[i]);
    test_result result = run_job(job);
    cr_assert_eq(result.status, 0, "%s", result.err);
    return result.out;
}

Test(tree, c_and_lua_agree)
{
    enum { COUNT = 240 };
    const char *codes[COUNT];

    write_input();
    for (size_t i = 0; i < COUNT; i++)
        codes[i] = (i % 3 == 0 ? any_number : i % 3 == 1 ? any_text : any_truth)(3);
    const char *from_c = results(codes, COUNT, ""), *from_lua = results(codes, COUNT, "return ");
    size_t same = 0;
    while (from_c[same] != '\0' && from_c[same] == from_lua[same])
        same++;
    cr_assert_gt(same, 100);
    cr_assert_eq(from_c[same], from_lua[same], "C: %.120s\nLua: %.120s", from_c + same - 60,
                 from_lua + same - 60);
}

Test(tree, text_too_long_for_c_goes_to_lua)
{
    assert_output(
        run_steps(test_format("a,b\n%90000s,y\n", "x"), "- set: {a: trim(upper(r.a) .. r.b)}"),
        "{'a':'Xy','b':'y'}\n");
}
