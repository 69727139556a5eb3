/* Results at the very edge of a rule, where a small slip would not show in other tests. */
#include "jobs.h"

TestSuite(edges, .timeout = 60);

Test(edges, values_of_every_type_come_back_from_the_spool)
{
    test_write("in.csv", "d,t,f,b\n-4.50,2024-01-31T15:04:05.5-03:30,0.1,yes\n");
    test_write("in.jsonl", "{\"late\":[1]}\n");
    must_run("sources:\n"
             "- csv: {path: in.csv, types: {d: decimal, t: timestamp, f: float, b: boolean}}\n"
             "- jsonl: in.jsonl\n"
             "steps: [filter: 'true']\n" TARGET,
             NULL);
    assert_file("out.csv",
                "d,t,f,b,late\n-4.50,2024-01-31T15:04:05.500-03:30,0.1,true,\n,,,,[1]\n");
}

static weir_status loop(int times)
{
    return run_yaml(test_format(SOURCE TARGET
                                "max_hops: 3\nsteps:\n- script: |\n"
                                "    function each(self, r)\n"
                                "      r.n = (r.n or 0) + 1\n"
                                "      if r.n > %d then return r else self:recycle(r) end\n"
                                "    end\n",
                                times),
                    NULL)
        .status;
}

Test(edges, a_record_may_go_back_max_hops_times_and_no_more)
{
    cr_assert_eq(loop(3), WEIR_OK);
    cr_assert_eq(loop(4), WEIR_FAILED);
}

Test(edges, sqlite_is_never_given_nan_to_store_as_null)
{
    test_write("in.csv", "f\n1.5\nnan\n");
    cr_assert_eq(test_shell("sqlite3 a.db 'CREATE TABLE t (f REAL)'").status, 0);

    outcome result = run_yaml("source: {csv: {path: in.csv, types: {f: float}}}\n"
                              "target:\n"
                              "  sql:\n"
                              "    dsn: dbi:SQLite:dbname=a.db\n"
                              "    queries: ['INSERT INTO t VALUES ($log->{f})']\n",
                              NULL);
    cr_assert_eq(result.status, WEIR_FAILED);
    test_assert_contains(result.message, "NaN");
}
