#include "command.h"

TestSuite(load, .init = write_people, .timeout = 60);

Test(load, formats_follow_extensions_and_flags)
{
    expect(0, "weir load people.csv a.TSV.gz && weir load a.TSV.gz b.ndjson && "
              "weir load b.ndjson c.json && weir load c.json d.txt --to csv");
    assert_prints("gzip -dc a.TSV.gz", "id\tname\n1\tann\n2\tbob\n");
    assert_prints("weir load d.txt - --to csv", PEOPLE);
    assert_prints("weir load - - --from jsonl --to tsv < b.ndjson", "id\tname\n1\tann\n2\tbob\n");
    assert_prints("weir load people.csv people.csv b.ndjson - --to csv",
                  PEOPLE "1,ann\n2,bob\n1,ann\n2,bob\n");
}

Test(load, nothing_is_overwritten_without_a_mode)
{
    test_write("out.csv", "id,name\n0,kept\n");
    assert_says(1, "weir load people.csv out.csv", "mode");
    expect(0, "weir load people.csv out.csv --mode append");
    assert_prints("cat out.csv", "id,name\n0,kept\n1,ann\n2,bob\n");
    assert_prints("weir load people.csv out.csv --mode=replace && cat out.csv", PEOPLE);
    cr_assert_neq(test_shell("weir load people.csv people.csv --mode replace").status, 0);
}

Test(load, a_table_is_named_for_the_input_and_takes_a_mode_and_key)
{
    test_write("later.csv", "id,name\n2,bo\n3,cy\n");
    expect(0, "gzip people.csv && weir load people.csv.gz x.db");
    assert_says(1, "weir load later.csv x.db --table people", "mode");
    assert_says(0, "weir load later.csv x.db --table people --mode upsert --key id", "1 updated");
    assert_prints("weir load x.db - --to csv --query 'SELECT * FROM people ORDER BY id'",
                  "id,name\n1,ann\n2,bo\n3,cy\n");
    assert_says(2, "weir load '*.csv' y.db", "--table");
}

#define ODD_FLAGS                                                                        \
    " --skip 1 --columns day,n --delimiter ';' --decimal-mark , --nulls - --trim "       \
    "--type n=decimal --type day=date:%d.%m.%Y --to csv --to-delimiter '|' --no-header " \
    "--rejects 'r #1' --max-rejects 1 --max-hops 5"

Test(load, options_are_flags_and_the_printed_job_does_the_same)
{
    static const char wanted[] = "2024-02-01|1.50\n2024-02-03|\n";

    test_write("${odd}: [1].csv", "title\n01.02.2024; 1,50\nbad;1\n03.02.2024;-\n");
    assert_prints("weir load '${odd}: [1].csv' -" ODD_FLAGS, wanted);
    expect(0,
           "mv 'r #1' first && weir load '${odd}: [1].csv' - --print-job" ODD_FLAGS " > job.yaml");
    cr_assert_not(test_exists("r #1"));
    assert_prints("weir run job.yaml && cmp first 'r #1'", wanted);
    test_assert_contains(test_read("job.yaml", NULL), "max_hops: 5");
}

Test(load, one_flag_may_give_several_types)
{
    test_write("in.csv", "a,\"b,c\",d\n1,2,\"May 3, 2024\"\n");
    assert_prints("weir load in.csv - --to jsonl --type 'a=integer,b,c=integer,d=date:%b %d, %Y'",
                  "{\"a\":1,\"b,c\":2,\"d\":\"2024-05-03\"}\n");
}

Test(load, wrong_usage_has_its_own_status_and_a_way_out)
{
    assert_says(2, "weir load people.csv", "usage: weir load INPUT... TARGET");
    assert_says(2, "weir load people.csv -", "--to FORMAT");
    assert_says(2, "weir load people.csv out.orc", "--to FORMAT");
    assert_says(2, "weir load people.csv - --to cvs", "the nearest is");
    assert_says(2, "weir load people.csv a.csv --delimter x", "the nearest is --delimiter");
    assert_says(2, "weir load people.csv a.csv --table t", "--table is no option");
    assert_says(2, "weir load people.csv a.csv --type id", "COLUMN=TYPE");
    assert_says(2, "weir load people.csv a.csv --type di=integer", "the nearest is");
    assert_says(2, "weir load people.csv a.csv --threads many", "--threads must be a whole number");
    assert_says(2, "weir load people.csv a.csv --max-hops x", "--max-hops must be a whole number");
    assert_says(2, "weir load people.csv a.csv --limit", "--limit needs a value");
    assert_says(2, "weir load people.csv a.csv --again --continue", "not both");
    assert_says(2, "weir load people.csv a.csv --threads 0", "--threads must be from 1");
    assert_says(2, "weir load - a.csv --rejects people.csv < people.csv", "is also an input");
    assert_says(1, "weir load people.csv - --to csv >&-", "standard output");
    assert_says(2, "weir load people.csv a.csv --force", "give --mode replace");
    assert_says(2, "weir load people.csv a.csv --format combined", "--from lines");
    assert_says(2, "weir load x.db a.csv", "either a table or a query");
    assert_says(2, "weir people.csv a.csv", "the nearest is \"load\"");
    assert_says(2, "weir run job.yaml input=a.csv", "--set NAME=VALUE");
    assert_says(2, "weir laod", "the nearest is");
    assert_says(2, "weir", "usage");
    assert_says(1, "weir load absent.csv a.csv", "absent.csv");
    cr_assert_not(test_exists("a.csv"));
}

Test(load, no_password_is_shown)
{
    static const char *const lines[] = {
        "weir load people.csv postgresql://me:s3cret@localhost/db --print-job",
        "weir load people.csv mariadb://me:s3cret@localhost/db --print-job",
        "weir load people.csv 'postgresql:///db?password=s3cret' --print-job",
        "weir load people.csv 'postgresql://me:my s3cret@localhost/db' --print-job",
        "weir load people.csv odd://me:s3cret@localhost/db",
        "weir postgresql://me:s3cret@localhost/db",
        "weir run postgresql://me:s3cret@localhost/db",
    };

    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        test_result result = test_shell(lines[i]);
        cr_assert_null(strstr(result.out, "s3cret"), "%s", result.out);
        cr_assert_null(strstr(result.err, "s3cret"), "%s", result.err);
        if (result.status == 0)
            test_assert_contains(result.out, "${env:WEIR_PASSWORD}");
    }
}

Test(load, limit_dry_run_and_quiet)
{
    assert_prints("weir load people.csv - --to csv --limit 1 -j3", "id,name\n1,ann\n");
    assert_prints("weir load people.csv - --to csv --limit 0", "id,name\n");
    assert_says(0, "weir load people.csv a.db --dry-run", "dry run: 2 read, 2 would be written");
    cr_assert_not(test_exists("a.db"));
    cr_assert_str_eq(expect(0, "weir load -q -- people.csv a.csv").err, "");
}
