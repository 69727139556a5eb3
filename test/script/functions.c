/* json.decode, sha256 and match. */
#include "../steps/jobs.h"

TestSuite(functions, .timeout = 60);

static test_result evaluate(const char *code)
{
    return run_steps("{\"t\":\"Straße 12b\",\"o\":{\"a\":1}}\n",
                     test_format("- set:\n    x: |-\n      %s\n- select: x", code));
}

#define assert_gives(code, json) assert_output(evaluate(code), "{'x':" json "}\n")

Test(functions, json_decode_keeps_digits_and_order)
{
    assert_gives("json.decode(' {\"z\": [1.10, null], \"a\": 9007199254740993}')",
                 "{'z':[1.10,null],'a':9007199254740993}");
    assert_gives("{json.decode('\"a\\\\n\"'), json.decode(r.o).a, json.decode('') == nil}",
                 "['a\\n',1,true]");
    assert_failed(evaluate("json.decode('{\"a\":')"), "is not JSON");
    assert_failed(evaluate("json.decode(('['):rep(9999) .. (']'):rep(9999))"), "max_depth");
}

/* The digest is that of FIPS 180-2's first example. */
Test(functions, sha256_gives_hexadecimal_digits)
{
    assert_gives("sha256('abc')",
                 "'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'");
    assert_gives("{sha256(r.none) == nil, sha256(12) == sha256('12')}", "[true,true]");
}

Test(functions, match_gives_the_groups_or_the_whole)
{
    assert_gives("match(r.t, [[\\d+(?=b)]])", "'12'");
    assert_gives("{match(r.t, [[^(.{6}) (\\d+)]])}", "['Straße','12']");
    assert_gives("select(2, match(r.t, '(x)|(b)'))", "'b'");
    assert_gives("select(1, match(r.t, '(x)|(b)')) == nil", "true");
    assert_gives("{match(r.t, 'x') == nil, match(r.none, 'x') == nil}", "[true,true]");
    assert_gives("local n = 0 for i = 1, 200 do n = n + #match(i, '^' .. i) end return n", "492");
    assert_failed(evaluate("match(r.t, '(')"), "missing closing parenthesis");
    assert_failed(evaluate("match(r.t)"), "takes a text and a pattern");
}
