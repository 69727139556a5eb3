/* The source and the target in jobs. */
#include "../../ranks/ranks.h"
#include "declared.h"

TestSuite(jobs, .timeout = 300);

static test_result succeed(const char *line)
{
    test_result result = test_shell(line);

    cr_assert_eq(result.status, 0, "%s: %s", line, result.err);
    return result;
}

#define expect_text(found, wanted)                           \
    do {                                                     \
        const char *text_ = found;                           \
        cr_expect_str_eq(text_, wanted, "found\n%s", text_); \
    } while (0)

Test(jobs, types_are_found_from_every_row)
{
    test_write(
        "in.csv",
        "id,code,price,wide,day,at,fine,note,none\n"
        "1,007,4.50,0.1,2024-01-31,2024-01-31T10:00:00Z,2024-01-31T10:00:00.000000001,\"\",\n"
        "2,12,19.99,123456789012345678.5,,2024-02-01T10:00:00Z,,,\n");
    test_assert_contains(succeed("weir load in.csv a.parquet").err, "price decimal(18,2)");
    expect_text(types_in("a.parquet"),
                "id: int64\ncode: string\nprice: decimal(18,2)\nwide: decimal(38,1)\nday: date\n"
                "at: timestamptz(6)\nfine: timestamp(9)\nnote: string\nnone: string\n");
    expect_text(succeed("weir load a.parquet - --to csv").out, test_read("in.csv", NULL));
}

Test(jobs, a_late_row_overturns_the_first_guess)
{
    test_write("in.csv", test_format("a,b\n%s007,1.25\n", repeated("1,2\n", 150000)));
    test_assert_contains(succeed("weir load in.csv a.parquet").err,
                         "is text because of in.csv:150002");
    expect_text(types_in("a.parquet"), "a: string\nb: decimal(18,2)\n");
    expect_text(succeed("weir load a.parquet - --to csv | tail -n 2").out, "1,2.00\n007,1.25\n");
}

Test(jobs, a_value_that_does_not_fit_is_rejected)
{
    static const char *const cases[][3] = {
        {"int8", "128", "is out of range for int8"},
        {"uint32", "-1", "is out of range"},
        {"uint32", "4294967296", "is out of range"},
        {"uint64", "18446744073709551616", "is out of range"},
        {"uint64", "-9223372036854775809", "is out of range"},
        {"uint64", "1e30", "is out of range"},
        {"uint64", "1.5", "more decimals"},
        {"int64", "'x'", "\"x\""},
        {"int64", "' '", "is not a"},
        {"float32", "0.1234567890123", "more digits"},
        {"float16", "0.1", "more digits"},
        {"decimal(4,2)", "100", "is out of range for decimal(4,2)"},
        {"decimal(4,2)", "0.001", "more decimals"},
        {"decimal(30,2)", "1e28", "is out of range"},
        {"timestamp(3)", "'2024-01-01T00:00:00.0001'", "more decimals"},
        {"timestamp(9)", "'2300-01-01T00:00:00'", "is out of range"},
        {"timestamp(6)", "'2024-01-01T00:00:00Z'", "has an offset"},
        {"timestamptz(6)", "'2024-01-01T00:00:00'", "has no offset"},
        {"time(6)", "'838:59:59'", "is not a time(6)"},
        {"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1g'", "is not a uuid"},
        {"interval", "'P1D'", "is not an interval"},
        {"fixed(2)", "'abc'", "wrong length"},
        {"null", "1", "does not fit"},
        {"list<int8 not null>", "[1,null]", "null does not fit a required int8"},
        {"list<int8>", "{}", "does not fit list<int8>"},
        {"struct<\"x\": int8>", "{'y':1}", "does not fit struct"},
        {"struct<\"x\": int8>", "{'x':1,'y':1}", "does not fit struct"},
        {"map<list<int8> not null, int8>", "{'[1]':1,'x':1}", "does not fit list"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_write("in.jsonl",
                   json(test_format("{'n':1}\n{'n':2,'a':%s}\n{'n':3}\n", cases[i][1])));
        const char *job =
            test_format("source: {jsonl: in.jsonl}\nsteps: [declare: {n: int8, a: '%s'}]\n"
                        "target: {parquet: %zu.parquet}\n",
                        cases[i][0], i);
        const char *fault = run_declaring(job, 1);
        test_assert_contains(fault, "in.jsonl:2:");
        test_assert_contains(fault, cases[i][2]);
        cr_assert_not(test_exists(test_format("%zu.parquet", i)));

        cr_assert_str_empty(
            run_declaring(test_format("%srejects: {path: bad%zu, limit: 1}", job, i), 1));
        expect_text(records_in(test_format("%zu.parquet", i)),
                    json("{'n':1,'a':null}\n{'n':3,'a':null}\n"));
    }
}

Test(jobs, numbers_are_stored_by_their_worth)
{
    test_write("in.jsonl",
               json("{'a':1.5e1,'b':1200e-3,'c':1e19}\n{'a':-2.500,'b':-0.0,'c':'7'}\n"));
    cr_assert_str_empty(
        run_declaring("source: {jsonl: in.jsonl}\ntarget: {parquet: a.parquet}\n"
                      "steps: [declare: {a: 'decimal(4,2)', b: 'decimal(20,1)', c: uint64}]",
                      1));
    expect_text(records_in("a.parquet"),
                json("{'a':15.00,'b':1.2,'c':10000000000000000000}\n{'a':-2.50,'b':0.0,'c':7}\n"));
}

Test(jobs, a_split_reads_back_with_its_folders_as_columns)
{
    test_write("in.csv", test_format("id,land\n1,de\n%s3,de\n", repeated("2,fr\n", 20000)));
    succeed(
        "weir load in.csv 'out/year=2024/land={land}/part.parquet' --row-group-rows 9000\n"
        "mkdir -p 'out/year=a%2Fb%zz/land=x' out/year=__HIVE_DEFAULT_PARTITION__/plain\n"
        "printf 'id,more\\n4,x\\n' | weir load - 'out/year=a%2Fb%zz/land=x/p.parquet' --from csv\n"
        "cp out/year=2024/land=de/* out/year=__*/plain");
    expect_text(succeed("weir load 'out/*/*/*.parquet' - --to csv | uniq -c | tr -s ' '").out,
                " 1 id,land,year,more\n 1 1,de,2024,\n 1 3,de,2024,\n 20000 2,fr,2024,\n 1 1,de,,\n"
                " 1 3,de,,\n 1 4,x,a/b%zz,x\n");
    expect_text(succeed("weir load out/year=a*/*/* - --to csv --folder-columns=false").out,
                "id,more\n4,x\n");
}

Test(jobs, a_split_names_its_folders_as_hive_does)
{
    test_write("in.csv", "k\nDE\n\"\"\nNULL\na=b/c\n__HIVE_DEFAULT_PARTITION__\n");
    succeed("weir load in.csv 'out/v={k}/p.parquet'\n"
            "echo '{\"k\":null}' | weir load - 'out/v={k}/p.parquet' --from jsonl");
    expect_text(succeed("LC_ALL=C ls out").out,
                "v=\nv=%4EULL\nv=%5F_HIVE_DEFAULT_PARTITION__\nv=DE\n"
                "v=__HIVE_DEFAULT_PARTITION__\nv=a%3Db%2Fc\n");
    expect_text(succeed("weir load 'out/*/*.parquet' - --to csv | LC_ALL=C sort").out,
                "\"\",\"\"\n,\nDE,DE\nNULL,NULL\n"
                "__HIVE_DEFAULT_PARTITION__,__HIVE_DEFAULT_PARTITION__\na=b/c,a=b/c\nk,v\n");
}

Test(jobs, files_whose_types_differ_keep_every_value)
{
    succeed("printf 'a,b\\n1,1.5\\n' | weir load - 1.parquet --from csv\n"
            "printf 'a,b\\nx,1.25\\n' | weir load - 2.parquet --from csv\n"
            "weir load '[12].parquet' all.parquet");
    expect_text(records_in("all.parquet"), json("{'a':'1','b':1.50}\n{'a':'x','b':1.25}\n"));
}

Test(jobs, pipes_and_compressed_files_keep_their_types)
{
    test_write("in.jsonl", json("{'a':[1]}\n"));
    cr_assert_str_empty(
        run_declaring("source: {jsonl: in.jsonl}\nsteps: [declare: {a: 'list<int8>'}]\n"
                      "target: {parquet: a.parquet.gz}",
                      1));
    succeed("weir load a.parquet.gz - --to parquet | weir load - b.parquet --from parquet");
    expect_text(types_in("b.parquet"), "a: list<int8>\n");
    expect_text(records_in("b.parquet"), json("{'a':[1]}\n"));
}

/* One column is damaged, so a job succeeds only if it leaves that unread. */
Test(jobs, only_the_columns_that_are_used_are_read)
{
    static const struct {
        const char *rest, *records;
    } cases[] = {
        {"steps: [select: [a]]", "{'a':1}\n"},
        {"steps: [drop: bad_one]", "{'a':1,'c':2}\n"},
        {"steps: [filter: r.c == 2, set: {d: r.a + 1}, select: [d]]", "{'d':2}\n"},
        {"steps: [aggregate: {count: n}]", "{'n':1}\n"},
        {"steps: [rename: {c: a, a: c}, rename: {q: [z, a]}, select: [q]]", "{'q':2}\n"},
        {"", NULL},
        {"steps: [rename: {b: bad_one}, select: [b]]", NULL},
        {"steps: [select: [Bad One]]", NULL},
        {"steps: [filter: r.bad_one ~= 'x', select: [a]]", NULL},
        {"steps: [{filter: \"r['bad' .. '_one'] ~= 'x'\"}, select: [a]]", NULL},
        {"steps: [{select: [a], allow: r.c == 3}]", NULL},
        {"steps: [unique: {}, select: [a]]", NULL},
        {"steps: [select: [a]]\nrejects: bad.jsonl", NULL},
    };
    size_t size;

    test_write("in.csv", "a,bad_one,c\n1,damaged,2\n");
    succeed("weir load in.csv in --to parquet --compression none");
    char *bytes = test_read("in", &size);
    *(char *)memmem(bytes, size, "damaged", 7) = 'D';
    test_write_bytes("in", bytes, size);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_result result = run_source("parquet", "", cases[i].rest);
        if (cases[i].records != NULL)
            expect_records(result, cases[i].records);
        else
            expect_failure(result, "in: column \"bad_one\" is corrupt in row group 1", "checksum");
    }
}

Test(jobs, ranks_share_the_row_groups)
{
    succeed("(echo n; seq 1000) >in.csv; weir load in.csv 1.parquet --row-group-rows 70\n"
            "weir load in.csv 2.parquet");
    for (size_t ranks = 2; ranks <= 8; ranks += 3)
        assert_as_one_machine("source: {parquet: {path: '[12].parquet', line_column: row}}\n"
                              "target: {csv: out.csv}",
                              "out.csv", ranks);

    outcome shared = run_ranks("source: {parquet: 1.parquet}\ntarget: {parquet: out.parquet}", 3);
    cr_assert_eq(shared.status, WEIR_OK, "%s", shared.message);
    cr_assert_str_not_empty(records_in("out.part-00002.parquet"));
    expect_text(records_in("out.part-*.parquet"), records_in("1.parquet"));

    test_write("in.csv", test_format("n\n%s0.5\n", repeated("1\n", 99)));
    cr_assert_eq(run_ranks("source: {csv: in.csv}\ntarget: {parquet: out.parquet}", 3).status,
                 WEIR_OK);
    expect_text(types_in("out.part-00000.parquet"), "n: decimal(18,1)\n");

    test_write("in.csv", test_format("n,price\n1.10,7.50\n%s1.1,1.1\n", repeated("2,2\n", 99)));
    cr_assert_eq(run_ranks("source: {csv: in.csv}\ntarget: {parquet: out.parquet}", 3).status,
                 WEIR_OK);
    expect_text(types_in("out.part-00000.parquet"), "n: string\nprice: decimal(18,2)\n");
}

Test(jobs, what_cannot_be_written_is_refused)
{
    test_write("in.jsonl", "{}\n");
    expect_failure(test_weir("load", "in.jsonl", "out", "--to=parquet"), "in.jsonl:1",
                   "no columns");
    expect_failure(test_weir("load", "in.jsonl", "out", "--to=parquet", "--mode=append"), "out",
                   "append");
    expect_failure(test_weir("load", "in.jsonl", "out", "--to=parquet", "--row-group-rows=0"),
                   "row_group_rows", "at least 1");
    test_assert_contains(run_declaring("source: {jsonl: in.jsonl}\nsteps: [declare: {a: 'list<'}]\n"
                                       "target: {parquet: out}",
                                       1),
                         "list< is not a Parquet type");
}
