#include "../steps/jobs.h"

TestSuite(expression, .timeout = 60);

static const char record[] =
    "{\"t\":\" Straße "
    "\",\"i\":7,\"big\":9007199254740993,\"d\":4.50,\"none\":null,\"digits\":\"12\","
    "\"huge\":123456789012345678901234567890,\"day\":\"2024-02-28\","
    "\"at\":\"2024-02-28T23:30:00+01:00\",\"nested\":{\"z\":[1.10,null,{}],\"a\":9007199254740993}}"
    "\n";

static const char *const prelude = "- types: {day: date, at: timestamp}\n";

static test_result evaluate(const char *code)
{
    return run_steps(record, test_format("%s- set:\n    x: |-\n      %s\n- select: x\n"
                                         "params: {n: 7, zip: 12, word: abc, yes: true}",
                                         prelude, code));
}

/* Pairs of an expression and its result as JSON, all tried in one job. */
static void assert_results(const char *const *cases)
{
    const char *steps = "- set:\n", *names = "", *expected = "";

    for (int i = 0; cases[i] != NULL; i += 2) {
        steps = test_format("%s    x%d: |-\n      %s\n", steps, i / 2, cases[i]);
        names = test_format("%s%sx%d", names, i > 0 ? ", " : "", i / 2);
        expected = test_format("%s%s'x%d':%s", expected, i > 0 ? "," : "", i / 2, cases[i + 1]);
    }
    assert_output(run_steps(record, test_format("%s%s- select: [%s]\n"
                                                "params: {n: 7, zip: 12, word: abc, yes: true}",
                                                prelude, steps, names)),
                  test_format("{%s}\n", expected));
}
#define RESULTS(...) assert_results((const char *const[]){__VA_ARGS__, NULL})

// clang-format off
Test(expression, no_integer_loses_a_digit)
{
    RESULTS("r.big + 1", "9007199254740994",
            "return r.big + 1", "9007199254740994",
            "return 94906267 * 94906267", "9007199515875289",
            "r.big == 9007199254740992", "false",
            "return r.big > 9007199254740992", "true",
            "return -r.big", "-9007199254740993",
            "r.big % 10", "3",
            "r.huge % 97", "52",
            "r.huge * 10 + 1", "1234567890123456789012345678901",
            "tostring(r.big)", "'9007199254740993'",
            "return 123456789012345 .. ''", "'123456789012345'",
            "table.concat({r.big, 1e15}, ' ')", "'9007199254740993 1000000000000000'",
            "('%d %s %x'):format(r.big, 1e15, r.big)", "'9007199254740993 1000000000000000 20000000000001'",
            "string.sub(123456789012345, -2)", "'45'",
            "tonumber('9007199254740993')", "9007199254740993",
            "2 ^ 64", "18446744073709551616",
            "math.max(1, r.big)", "9007199254740993",
            "12LL + 1", "13",
            "0x10LL + 0x20000000000001", "9007199254741009",
            "tonumber('ffffffffffffffff', 16)", "18446744073709551615",
            "tonumber(' 0x20000000000001 ')", "9007199254740993",
            "tonumber('zz', 36)", "1295",
            "('%020d %.0f %s'):format(r.big .. '', r.big .. '', '09007199254740993')", "'00009007199254740993 9007199254740993 09007199254740993'",
            "('% d|%.18d'):format(r.big, -r.big)", "' 9007199254740993|-009007199254740993'",
            "math.fmod(r.big .. '', 10) .. ' ' .. math.modf(r.big .. '')", "'3 9007199254740993'",
            "('x123456789012345'):match(123456789012345)", "'123456789012345'",
            "6 / 2", "3",
            "7 / 2", "3.5");
}

Test(expression, decimals_are_exact)
{
    RESULTS("r.d * r.i", "31.50",
            "r.d * 0.1", "0.450",
            "return 0.1 + r.d", "4.60",
            "r.d == 4.5", "true",
            "return r.d == nil", "false",
            "decimal('0.1') + decimal('0.2') == decimal('0.3')", "true",
            "r.digits * '0.1'", "1.2",
            "round(r.d / 7, 2)", "0.64",
            "round(2.675, 2)", "2.68",
            "math.floor(-r.d) .. ' ' .. math.ceil(r.d) .. ' ' .. math.abs(-r.d)", "'-5 5 4.50'",
            "math.sqrt(r.d * 2)", "3",
            "('%07.3f|%-4d|%.0f'):format(r.d, r.d, r.d)", "'004.500|4   |5'",
            "local t = {[r.d] = 1, [9] = 2} return t[decimal('4.5')] + t[r.d * 2]", "3",
            "local n = 0 for i = 1, r.d * 2 do n = i end return n", "9",
            "({[4.5] = 'found'})[r.d]", "'found'",
            "('ab'):rep(r.d * 2 - 7):sub(r.d * 2 - 7) .. utf8.sub('éa', r.d * 2 - 7)", "'baba'",
            "('%s'):format(1234567.123456789)", "'1234567.123456789'",
            "type(r.d)", "'number'",
            "tonumber(r.d)", "4.5",
            "tonumber('nan')", "null");
}

Test(expression, text)
{
    RESULTS("upper(trim(r.t))", "'STRASSE'",
            "return lower('ÉA'), 1", "'éa'",
            "r.t:trim():upper()", "'STRASSE'",
            "upper(r.none)", "null",
            "utf8.len(r.t) .. utf8.sub(r.t, -3, -2)", "'8ße'",
            "split('a,,b')", "['a','','b']",
            "r.absent == nil and r.none == nil", "true",
            "log.i", "7");
}

Test(expression, dates_and_timestamps)
{
    RESULTS("r.day + 2", "'2024-03-01'",
            "date('2024-03-01') - r.day", "2",
            "r.day >= '2024-02-28' and r.day < '2024-03-01' and r.day == '2024-02-28'", "true",
            "({['2024-02-28'] = 'found'})[r.day]", "'found'",
            "r.day.year * 100 + r.day.month + r.day.weekday", "202405",
            "r.at + 1800.5", "'2024-02-29T00:00:00.500+01:00'",
            "r.at - timestamp('2024-02-28T22:29:59.5Z')", "0.5",
            "r.at:format('%d.%m.%Y %H:%M %z')", "'28.02.2024 23:30 +0100'",
            "date(r.at) .. ''", "'2024-02-28'",
            "date('1/2/2024', '%d/%m/%Y')", "'2024-02-01'");
}

Test(expression, nested_values)
{
    RESULTS("r.nested.a + 1", "9007199254740994",
            "r.nested.z", "[1.10,null,{}]",
            "return r.nested", "{'z':[1.10,null,{}],'a':9007199254740993}",
            "{z = 1, a = {r.d, 'x'}, n = r.none}", "{'z':1,'a':[4.50,'x'],'n':null}",
            "{[2024] = 1}", "{'2024':1}",
            "local n = 0 for i in ipairs(r.nested.z) do n = i end return n + #r.nested.z", "6",
            "json.encode({})", "'[]'");
}

Test(expression, parameters_equal_their_text_and_their_worth)
{
    RESULTS("r.i == params.n", "true",
            "r.digits == params.zip", "true",
            "params.zip ~= r.digits", "false",
            "r.i + params.n", "14",
            "params.word .. params.n", "'abc7'",
            "params.yes", "true");
}

Test(expression, rewriting_keeps_the_meaning_of_lua)
{
    RESULTS("-2 ^ 2 + 2 ^ -1 - -1", "-2.5",
            "2 ^ 3 ^ 2 % 7 * 3 .. 1 + 1", "'32'",
            "not 1 == 2", "false",
            "#'a--b' + --[==[ ]] + ]==] 0x10 + 1e+1 + .5 -- the end", "30.5",
            "[[a\"]] .. '\\'' == \"a\\\"'\"", "true",
            "local function f(t) return t.a end return f{a = 1} + f {a = 2}", "3",
            "local function two() return 1, 2 end return 1 + two()", "2",
            "local n = 0 for i = 1, 4 do if i % 2 == 0 then goto on end n = n + i ::on:: end return n", "4",
            "local n = 0 repeat local m = n + 1; n = m until m > 2 while n < 5 do n = n + 1 end return n", "5",
            "local v = setmetatable({n = 1}, {__add = function(a, b) return a.n + b end}) return v + 2", "3",
            "local t, k = {{}, function(u) u.x = 2 end}, 1 t[k][k] = 1 t[2](t[k]); (t)[k].y = 3 return(t)[k]", "{'1':1,'x':2,'y':3}",
            "local r = {x = 1} return r.x", "1",
            "getmetatable({a = 1})", "null");
}
// clang-format on

Test(expression, errors_name_the_record_the_code_and_the_cause)
{
    assert_failed(evaluate("r.none + 1"), "in.jsonl:1");
    assert_failed(evaluate("r.none + 1"), "job.yaml:7: r.none is null");
    assert_failed(evaluate("r.t .. r.none"), "(r.none or \"\")");
    assert_failed(evaluate("r.none > 1"), "r.none is null");
    assert_failed(evaluate("r.t * 2"), "r.t is the text \" Straße \", not a number");
    assert_failed(evaluate("r.digits == 12"), "`types`");
    assert_failed(evaluate("r.digits > 1"), "`types`");
    assert_failed(evaluate("r.d / 0"), "zero");
    assert_failed(evaluate("r.t:sub(1, 6)"), "not valid UTF-8");
    assert_failed(evaluate("r.none[r.i]"), "job.yaml:7: r.none is null");
    assert_failed(evaluate("print"), "a function is not a value");
    assert_failed(evaluate("r.day.yaer"), "\"year\"");
    assert_failed(evaluate("r.day + 1e9"), "years 1 to 9999");
    assert_failed(evaluate("local t = {} t[1] = t return t"), "holds itself");
}

Test(expression, mistakes_are_refused_before_the_run)
{
    static const char csv[] = "status,n\npaid,5\n";

    assert_refused(run_steps(csv, "- filter: r.n =="), "job.yaml:4: bad Lua");
    assert_refused(run_steps(csv, "- filter: r.status = 'x'"), "write ==");
    assert_refused(run_steps(csv, "- filter: r.status != 'x'"), "~=");
    assert_refused(run_steps(csv, "- filter: |\n    r.n and\n    r.staus"),
                   "job.yaml:6: there is no column \"staus\"; the nearest is \"status\"");
    assert_refused(run_steps(csv, "- filter: status == 'x'"), "the column is r.status");
    assert_refused(run_steps(csv, "- set: {kind: unknown}"), "unknown name unknown");
    assert_refused(run_steps(csv, "- filter: r.n == 5"), "types");
    assert_refused(run_steps(csv, "- filter: -1.5 < r['n']"), "types");
    assert_refused(run_steps(csv, "- {allow: r.n >= 5, drop: n}"), "types");
    assert_refused(run_steps(csv, "- filter: r.n > params.low\nparams: {low: 1}"), "types");
    assert_refused(run_steps(csv, "- types: {n: integer}\n- filter: r.n ~= ''"), "nil");
    assert_refused(run_steps(csv, "- filter: params.lwo\nparams: {low: 1}"), "\"low\"");
    assert_refused(run_steps(csv, "- filter: seen = 1 return seen"), "keeps no state");
    assert_refused(run_steps(csv, "- filter: r.n = '1' return true"), "cannot change the record");
    assert_failed(run_steps(csv, "- filter: r['sta' .. 'us']"), "nearest is \"status\"");
}

Test(expression, a_computed_name_must_be_a_column_by_then)
{
    static const char csv[] = "a,b\n1,2\n";

    assert_failed(run_steps(csv, "- set:\n    c: r['d' .. '']\n    d: '1'\n    e: r['c' .. '']"),
                  "there is no column \"d\"");
    assert_failed(run_steps(csv, "- filter: r['b' .. '']\n- drop: b\n- filter: r['b' .. '']"),
                  "there is no column \"b\"");
    assert_output(run_steps(csv, "- {allow: 'false', set: {c: '1'}}\n"
                                 "- set:\n    d: r['C' .. '']\n    e: r['c' .. ''] or 5"),
                  "{'a':'1','b':'2','c':null,'d':null,'e':5}\n");
}
