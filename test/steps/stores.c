/* Memory stores and lookups, in memory and past the budget. */
#include "jobs.h"

#include <stdlib.h>
#include <weir/buffer.h>

TestSuite(stores, .timeout = 120);

enum { STORED = 3000, PROBES = 2500, KEYS = 2000, COMMON_KEY = 7 };
enum { ERROR, FIRST, LAST, ALL };
enum { REJECT, KEEP, DROP };

static const char *const duplicates_names[] = {"error", "first", "last", "all"};
static const char *const missing_names[] = {"reject", "keep", "drop"};

typedef struct example {
    int duplicates, missing;
    bool is_even;                       /* no key is much more common in the store than another */
    int stored[STORED], probes[PROBES]; /* keys */
    weir_buffer output, rejected;       /* as they should be; the second is a list of raw lines */
} example;

/* One key holds half the stored rows. It also holds half the probes, unless each gets them all. */
static void make_inputs(example *made, test_random *random)
{
    weir_buffer store = {0}, input = {0};
    uint64_t rarity = made->duplicates == ALL ? 800 : 2;

    weir_buffer_printf(&store, "k,v,unused\n");
    for (int i = 0; i < STORED; i++) {
        made->stored[i] = !made->is_even && test_random_below(random, 2)
                              ? COMMON_KEY
                              : (int)test_random_below(random, KEYS);
        weir_buffer_printf(&store, "%d,v%d,x\n", made->stored[i], i);
    }
    weir_buffer_printf(&input, "k,n\n");
    for (int i = 0; i < PROBES; i++) {
        made->probes[i] =
            test_random_below(random, rarity) ? (int)test_random_below(random, KEYS) : COMMON_KEY;
        weir_buffer_printf(&input, "%d,%d\n", made->probes[i], i);
    }
    test_write("store.csv", test_keep(store.data));
    test_write("in.csv", test_keep(input.data));
}

static int find_row(const example *made, int key, int from, int step)
{
    while (from >= 0 && from < STORED && made->stored[from] != key)
        from += step;
    return from >= 0 && from < STORED ? from : -1;
}

static int kept_row(const example *made, int key)
{
    return made->duplicates == LAST ? find_row(made, key, STORED - 1, -1)
                                    : find_row(made, key, 0, 1);
}

static void join_naively(example *made)
{
    for (int i = 0; i < PROBES; i++) {
        int key = made->probes[i], row = kept_row(made, key);
        if (row < 0 && made->missing == KEEP)
            weir_buffer_printf(&made->output, "%d,%d,\n", key, i);
        if (row < 0 && made->missing == REJECT)
            weir_buffer_printf(&made->rejected, "%d,%d\n", key, i);
        for (; row >= 0; row = made->duplicates == ALL ? find_row(made, key, row + 1, 1) : -1)
            weir_buffer_printf(&made->output, "%d,%d,v%d\n", key, i, row);
    }
}

static void read_naively(example *made, weir_buffer *read)
{
    for (int i = 0; i < STORED; i++) {
        int key = made->stored[i];
        if (made->duplicates == ALL || find_row(made, key, 0, 1) == i)
            weir_buffer_printf(read, "%d,v%d,x\n", key,
                               made->duplicates == ALL ? i : kept_row(made, key));
        else if (made->duplicates == ERROR)
            weir_buffer_printf(&made->rejected, "%d,v%d,x\n", key, i);
    }
}

static void check_example(uint64_t seed, const char *budget, const char *threads)
{
    static const char rejects[] = "rejects: {path: %s.jsonl, limit: 10000}\n";
    example *made = test_keep(calloc(1, sizeof *made));
    test_random random = {seed};
    weir_buffer read = {0};
    bool is_read = seed % 5 < 2; /* else the store keeps only the column that is taken */

    made->duplicates = (int)(seed % 4);
    made->missing = (int)(seed % 3);
    made->is_even = seed == 7;
    make_inputs(made, &random);
    weir_buffer_printf(&read, "k,v,unused\n");
    weir_buffer_printf(&made->output, "k,n,v\n");
    weir_buffer_printf(&made->rejected, "%s", "");
    read_naively(made, &read);
    join_naively(made);
    test_write("job.yaml",
               test_format("source: {csv: store.csv}\n%s"
                           "target: {memory: {name: m, key: k, duplicates: %s}}\n---\n"
                           "source: {csv: in.csv}\n%s"
                           "steps: [lookup: {from: m, take: v, missing: %s}]\n"
                           "target: {csv: '-'}\n%s",
                           test_format(rejects, "a"), duplicates_names[made->duplicates],
                           test_format(rejects, "b"), missing_names[made->missing],
                           is_read ? "---\nsource: {memory: m}\ntarget: {csv: read.csv}" : ""));

    test_result result = test_shell(test_format(
        "rm -f a.jsonl b.jsonl; weir run job.yaml --max-memory %s --threads %s", budget, threads));
    const char *rejected =
        test_shell("cat a.jsonl b.jsonl | sed 's/.*\"raw\":\"\\([^\"\\\\]*\\).*/\\1/'").out;
    cr_assert(result.status == 0 && strcmp(result.out, test_keep(made->output.data)) == 0,
              "seed %d: %s", (int)seed, result.err);
    cr_assert(strcmp(rejected, test_keep(made->rejected.data)) == 0, "seed %d: %.200s", (int)seed,
              rejected);
    test_keep(read.data);
    cr_assert(!is_read || strcmp(test_read("read.csv", NULL), read.data) == 0, "seed %d",
              (int)seed);
}

Test(stores, agree_with_a_naive_join_for_any_threads_and_budget)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        check_example(seed, seed < 8 ? "16KiB" : "150KiB", seed % 2 ? "3" : "2");
        if (seed < 4)
            check_example(seed, "1GiB", "1");
    }
}

/* The store has enough records for three partitions. A quarter of them share one key, and some of
 * the other keys come twice. */
Test(stores, a_store_that_is_built_in_partitions_has_every_key)
{
    static const struct {
        const char *duplicates, *budget;
        const char *matches; /* in awk: those of a key that had `old`, after one more record */
    } cases[] = {
        {"first", "1GiB", "old"}, {"last", "400KiB", "$0"}, {"all", "100KiB", "old RS $0"}};

    test_shell("(echo k,v; seq 36000 | awk '{print ($1 % 4 ? $1 % 29989 : \"hot\") \",\" $1}') "
               ">store.csv; (echo k; seq 31000) >in.csv");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_write("job.yaml",
                   test_format("source: {csv: store.csv}\n"
                               "target: {memory: {name: m, key: k, duplicates: %s}}\n---\n"
                               "source: {csv: in.csv}\nsteps: [lookup: {from: m, missing: drop}]\n"
                               "target: {csv: out.csv}\n",
                               cases[i].duplicates));
        test_write("join.awk", test_format("NR > FNR && $1 in found { print found[$1] }\n"
                                           "NR == FNR && $1 != \"hot\" { old = found[$1]\n"
                                           "  found[$1] = old == \"\" ? $0 : %s }\n",
                                           cases[i].matches));

        test_result result =
            test_shell(test_format("weir run job.yaml --threads 3 --max-memory %s &&\n"
                                   "awk -F, -f join.awk store.csv in.csv | cmp - out.csv",
                                   cases[i].budget));
        cr_assert_eq(result.status, 0, "case %zu: %s%s", i, result.out, result.err);
    }
}

/* With `first`, the last of the three ranges of positions has no record left. */
Test(stores, a_store_that_is_built_in_partitions_is_read_in_input_order)
{
    static const struct {
        const char *duplicates, *budget, *expected;
    } cases[] = {{"first", "1GiB", "awk -F, '!seen[$1]++' store.csv"},
                 {"all", "1MiB", "cat store.csv"}};

    test_shell("(echo k,v; seq 33000 | awk '{print $1 % 20011 \",\" $1}') >store.csv");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_write("job.yaml",
                   test_format("source: {csv: store.csv}\n"
                               "target: {memory: {name: m, key: k, duplicates: %s}}\n---\n"
                               "source: {memory: m}\ntarget: {csv: out.csv}\n",
                               cases[i].duplicates));

        test_result result = test_shell(
            test_format("weir run job.yaml --threads 3 --max-memory %s && %s | cmp - out.csv",
                        cases[i].budget, cases[i].expected));
        cr_assert_eq(result.status, 0, "case %zu: %s%s", i, result.out, result.err);
    }
}

/* The table has three partitions, each with entries, further records and a directory. The second
 * document waits at a full pipe while the files are counted. */
Test(stores, a_spilled_table_keeps_one_file_open)
{
    test_write("job.yaml", "source: {csv: store.csv}\n"
                           "target: {memory: {name: m, key: k, duplicates: all}}\n---\n"
                           "source: {lines: store.csv}\ntarget: {lines: pipe}\n---\n"
                           "source: {csv: in.csv}\nsteps: [lookup: m]\ntarget: {csv: '-'}\n");
    assert_output(
        test_shell(
            "(echo k,v; seq 33000 | awk '{print $1 % 20011 \",\" $1}') >store.csv\n"
            "printf 'k\\n7\\n' >in.csv; mkdir spills; mkfifo pipe\n"
            "TMPDIR=spills weir run job.yaml --threads 3 --max-memory 100KiB &\n"
            "{ read -r line; ls -l /proc/$!/fd | grep -c /spills/; cat >rest; } <pipe; wait $!"),
        "1\nk,v\n7,7\n7,20018\n");
}

/* Runs a job with room to spare and with none, and returns the outcome, which must be the same. */
static test_result run_both_ways(const char *job)
{
    test_result roomy = run_job(job);
    test_result tight =
        test_weir("run", "job.yaml", "--quiet", "--stats", "stats.json", "--max-memory", "1");

    cr_expect_eq(tight.status, roomy.status, "%s", tight.err);
    cr_expect_str_eq(tight.out, roomy.out);
    cr_expect_str_eq(tight.err, roomy.err);
    return tight;
}

static test_result look_up(const char *store, const char *input, const char *steps)
{
    test_write("store.jsonl", quoted(store));
    test_write("in.jsonl", quoted(input));
    return run_both_ways(
        test_format("source: {jsonl: store.jsonl}\n"
                    "target: {memory: {name: m, key: k}}\n---\n"
                    "source: {jsonl: in.jsonl}\ntarget: {jsonl: '-'}\nsteps:\n%s\n",
                    steps));
}

Test(stores, a_key_is_tried_before_its_twin)
{
    assert_output(
        look_up("{'k':'4.50','v':1}\n{'k':'4.5','v':2}\n{'k':'7.0','v':3}\n{'k':'','v':4}\n",
                "{'k':4.50}\n{'k':7.0}\n{'k':''}\n", "- lookup: m"),
        "{'k':4.50,'v':2}\n{'k':7.0,'v':3}\n{'k':'','v':4}\n");
}

Test(stores, keep_the_columns_and_paths_that_any_lookup_takes)
{
    static const char store[] = "{'k':1,'a':{'b':'x'},'c':2,'C':3}\n{'k':2,'d':4}\n";

    assert_output(
        look_up(store, "{'k':1}\n{'k':2}\n",
                "- lookup: {from: m, take: {p: a.b, q: c}}\n"
                "- lookup: {from: m, take: {r: C, s: d}}"),
        "{'k':1,'p':'x','q':2,'r':3,'s':null}\n{'k':2,'p':null,'q':null,'r':null,'s':4}\n");
    assert_output(look_up(store, "{'k':1}\n",
                          "- lookup: {from: m, take: {p: a.b}}\n"
                          "- lookup: m\n- select: [p, c]"),
                  "{'p':'x','c':2}\n");
}

Test(stores, a_spilled_lookup_fails_and_skips_as_any_does)
{
    static const char store[] = "{'k':1,'v':2}\n", input[] = "{'k':1}\n{'k':5}\n{'k':1}\n";

    assert_failed(look_up(store, input, "- lookup: m"), "in.jsonl:2");
    assert_output(look_up(store, input, "- lookup: {from: m, take: v}\n  allow: r.k == 1"),
                  "{'k':1,'v':2}\n{'k':5}\n{'k':1,'v':2}\n");
}

Test(stores, a_route_may_bring_a_record_back_to_a_spilled_lookup)
{
    assert_output(look_up("{'k':1,'up':2}\n{'k':2,'up':3}\n{'k':3,'up':0}\n", "{'k':1}\n{'k':3}\n",
                          "- lookup: {from: m, take: up}\n  label: top\n"
                          "- script: |\n    function each(self, r)\n"
                          "      if r.up == 0 then return r end\n"
                          "      r.k = r.up self:inject_at('top', r)\n    end"),
                  "{'k':3,'up':0}\n{'k':3,'up':0}\n");
}

Test(stores, one_record_may_have_more_matches_than_the_budget_holds)
{
    test_write("in.csv", "k,m\na,\n");
    test_write("job.yaml",
               "source: {csv: '-'}\ntarget: {memory: {name: m, key: k, duplicates: all}}\n"
               "---\nsource: {csv: in.csv}\nsteps: [lookup: m]\ntarget: {csv: '-'}\n");
    assert_output(
        test_shell("(echo k,n; seq -f a,%0999.0f 50000) |\n"
                   "weir run job.yaml --max-memory 1MiB --threads 2 | sed -n '$s/,0*/ /gp'"),
        "a  50000\n");
}

/* The common key makes each record search the file by itself. The shell's count of bytes read
 * includes those of the commands that it has waited for. */
Test(stores, a_search_reads_little_of_a_store_that_is_far_past_the_budget)
{
    test_write("job.yaml",
               "source: {csv: store.csv}\ntarget: {memory: {name: m, key: k, duplicates: all}}\n"
               "---\nsource: {csv: in.csv}\nsteps: [lookup: m]\ntarget: {csv: out.csv}\n");

    test_result result = test_shell(
        "(echo k,v; seq -f %.0f,x 20000; seq -f hot,%.0f 2000) >store.csv\n"
        "(echo k; seq 5000) >in.csv; weir run job.yaml --max-memory 4KiB --threads 2 &&\n"
        "(echo k,v; seq -f %.0f,x 5000) | cmp - out.csv && sed -n 's/^rchar: //p' /proc/$$/io");
    cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
    cr_assert_lt(strtoull(result.out, NULL, 10), 50 << 20, "%s", result.out);
}

/* Records that waited would come back in blocks too large for their matches, and the matches would
 * pass through a temporary file far larger than the store. */
Test(stores, large_matches_are_read_as_the_records_pass)
{
    test_write("job.yaml", "source: {csv: store.csv}\ntarget: {memory: {name: m, key: k}}\n---\n"
                           "source: {csv: in.csv}\nsteps: [lookup: m, aggregate: {count: {n: v}}]\n"
                           "target: {csv: '-'}\n");
    assert_output(test_shell("(echo k,v; seq 100 | sed \"s/$/,$(printf %04000d 1)/\") >store.csv\n"
                             "(echo k; for i in $(seq 50); do seq 100; done) >in.csv\n"
                             "trap '' XFSZ; ulimit -f 8000; weir run job.yaml --max-memory 200KiB"),
                  "n\n5000\n");
}

Test(stores, duplicates_are_counted_and_named)
{
    static const char job[] =
        "source: {csv: in.csv}\ntarget: {memory: {name: m, key: k, duplicates: %s}}\n%s";

    test_write("in.csv", "k,v\na,1\nb,2\nb,3\na,4\n");
    assert_failed(run_both_ways(test_format(job, "error", "")),
                  "in.csv:4: memory: k \"b\" is a duplicate of the key at in.csv:3");
    assert_output(run_both_ways(test_format(job, "error", WITH_REJECTS)), "");
    assert_counts(4, 0, 2, 0, 2);
    assert_output(run_both_ways(test_format(job, "first", "")), "");
    assert_counts(4, 0, 2, 2, 0);
}

Test(stores, records_keep_their_files_and_lines)
{
    static const char source[] = "source: {csv: '?.csv'}\n", end[] = "target: {csv: out}\n";

    test_write("a.csv", "k,v\n1,ok\n4,ok\n");
    test_write("b.csv", "k,v\n2,ok\n3,bad\n");
    assert_failed(
        run_both_ways(test_format("%ssteps: [sort: k, check: r.v == 'ok']\n%s", source, end)),
        "b.csv:3");
    assert_failed(run_both_ways(test_format("%starget: {memory: m}\n---\nsource: {memory: m}\n"
                                            "steps: [check: r.v == 'ok']\n%s",
                                            source, end)),
                  "b.csv:3");
}

Test(stores, a_record_that_is_larger_than_a_block_is_read_whole)
{
    test_shell("(echo v; seq 9; printf '%02000000d\\n' 1; seq 9) >in.csv");
    assert_output(run_both_ways("source: {csv: in.csv}\ntarget: {memory: m}\n---\n"
                                "source: {memory: m}\ntarget: {csv: '-'}\n"),
                  test_read("in.csv", NULL));
}

Test(stores, a_full_temporary_disk_keeps_nothing)
{
    test_write("job.yaml", "source: {csv: '-'}\ntarget: {memory: m}\n---\n"
                           "source: {memory: m}\ntarget: {csv: out.csv}\n");
    assert_failed(test_shell("(echo n; seq 200000) | (trap '' XFSZ; ulimit -f 1000\n"
                             "weir run job.yaml --max-memory 256KiB)"),
                  "cannot write a temporary file");
    cr_assert_not(test_exists("out.csv"));
}
