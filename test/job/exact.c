/* Numbers that a double would change. */
#include "jobs.h"

TestSuite(exact, .timeout = 60);

Test(exact, lua_functions_keep_every_digit)
{
    test_write("in.csv", "n,d\n-9007199254740993,4.50\n");
    must_run("source: {csv: {path: in.csv, types: {n: integer, d: decimal}}}\n" TARGET
             "steps:\n  - set:\n"
             "      rest: math.fmod(r.n, 10)\n"
             "      whole: (math.modf(r.n - r.d))\n"
             "      filled: (string.gsub('n d', '%a', r))\n"
             "      put: (string.gsub('x', 'x', r.d))\n"
             "  - drop: [n, d]\n",
             NULL);
    assert_file("out.csv",
                "rest,whole,filled,put\n-3,-9007199254740997,-9007199254740993 4.50,4.50\n");
}

Test(exact, the_first_integer_past_64_bits_makes_a_new_column_text)
{
    test_write("in.csv", "n\n1\n9223372036854775808\n");
    must_run(SOURCE
             "target: {sqlite: {path: a.db, table: t}}\n---\n"
             "source: {sqlite: {path: a.db, query: 'select n, typeof(n) as t from t'}}\n" TARGET,
             NULL);
    assert_file("out.csv", "n,t\n1,text\n9223372036854775808,text\n");
}
