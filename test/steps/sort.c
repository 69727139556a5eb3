/* sort, and through it the sorter and the spill store. */
#include "jobs.h"
#include "record/spill/spill.h"
#include "steps/sort_key.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

TestSuite(sort, .timeout = 120);

#define COUNT(array) (sizeof(array) / sizeof *(array))

Test(sort, is_stable_and_puts_nulls_last_in_both_directions)
{
    static const char input[] = "who,price,n\nb,9,1\na,,2\nb,10,3\na,2.50,4\nb,9.0,5\na,2.5,6\n";
    static const char job[] = "- types: {price: decimal}\n- sort: %s\n- select: n";

    assert_output(run_steps(input, test_format(job, "price")),
                  "{'n':'4'}\n{'n':'6'}\n{'n':'1'}\n{'n':'5'}\n{'n':'3'}\n{'n':'2'}\n");
    assert_output(run_steps(input, test_format(job, "-price")),
                  "{'n':'3'}\n{'n':'1'}\n{'n':'5'}\n{'n':'4'}\n{'n':'6'}\n{'n':'2'}\n");
    assert_output(run_steps(input, test_format(job, "{by: [who, -price], limit: 4}")),
                  "{'n':'4'}\n{'n':'6'}\n{'n':'2'}\n{'n':'3'}\n");
    assert_counts(6, 0, 4, 2, 0);
    assert_output(run_steps(input, test_format(job, "{by: who, limit: 0}")), "");
    assert_output(run_steps("v\n9\n10\né\nZ\na\n", "- sort: v"),
                  "{'v':'10'}\n{'v':'9'}\n{'v':'Z'}\n{'v':'a'}\n{'v':'é'}\n");
    assert_output(run_steps("v,w\n", "- sort: v"), "");
}

Test(sort, takes_an_empty_cell_as_null_and_empty_quotes_as_text)
{
    static const char input[] = "n,v\n1,\n2,b\n3,\"\"\n4,a\n5,\n";

    assert_output(run_steps(input, "- sort: v\n- select: n"),
                  "{'n':'3'}\n{'n':'4'}\n{'n':'2'}\n{'n':'1'}\n{'n':'5'}\n");
    assert_output(run_steps(input, "- sort: n\n- sort: -v\n- select: n\nmax_memory: 1"),
                  "{'n':'2'}\n{'n':'4'}\n{'n':'3'}\n{'n':'1'}\n{'n':'5'}\n");
    assert_output(run_steps("k,v\n1,\n1,b\n1,\n", "- unique: {key: k, keep: {min: v}}"),
                  "{'k':'1','v':'b'}\n");
}

Test(sort, keeps_every_type_and_spelling)
{
    static const char input[] =
        "n,t,d,f,b,x\n2,2024-01-01T12:00:00.5+01:00,1e5,-0.0,true,\"{\"\"a\"\":[1]}\"\n"
        "1,2024-01-01T11:30:00Z,1.500,nan,false,\n";
    static const char types[] =
        "- types: {t: timestamp, d: decimal, f: float, b: boolean, x: json}";

    assert_output(run_steps(input, test_format("%s\n- sort: n\n- sort: t\nmax_memory: 1", types)),
                  run_steps(input, types).out);
}

Test(sort, finds_columns_by_path_and_with_a_minus)
{
    assert_output(run_steps(quoted("{'a':{'b':2}}\n{'c':1}\n{'a':{'b':1}}\n"), "- sort: a.b"),
                  "{'a':{'b':1}}\n{'a':{'b':2}}\n{'c':1}\n");
    assert_output(run_steps("-v,w\n2,\n1,\n", "- sort: -v\n- drop: w"), "{'-v':'1'}\n{'-v':'2'}\n");
    assert_refused(run_steps("price,n\n1,2\n", "- sort: -prise"), "nearest is \"price\"");
    assert_refused(run_steps("price,n\n1,2\n", "- sort: []"), "sort");
    test_assert_contains(run_steps("{\"price\":1}\n", "- sort: prise").status == 0
                             ? test_weir("run", "job.yaml").err
                             : "",
                         "no record has the column \"prise\"");
}

static weir_value random_number(test_random *random)
{
    static const char *const wholes[] = {"0",
                                         "1",
                                         "9",
                                         "10",
                                         "99",
                                         "100",
                                         "9007199254740993",
                                         "9223372036854775807",
                                         "9223372036854775808",
                                         "123456789012345678901234567890"};
    static const char *const fractions[] = {"",    "",    ".0",  ".1",
                                            ".10", ".01", ".99", ".00000000000000000000001"};
    static const char *const exponents[] = {"",      "",     "",     "e1",    "E-2",
                                            "e+125", "e126", "e400", "e-126", "e-400"};
    const char *whole = wholes[test_random_below(random, COUNT(wholes))];
    const char *fraction = fractions[test_random_below(random, COUNT(fractions))];
    const char *exponent = exponents[test_random_below(random, COUNT(exponents))];
    const char *text =
        test_format("%s%s%s%s", test_random_below(random, 2) ? "-" : "", whole, fraction, exponent);

    return test_random_below(random, 4) == 0 ? weir_value_float(strtod(text, NULL))
                                             : weir_value_number(text, strlen(text));
}

static weir_value random_time(test_random *random)
{
    int64_t day = (int64_t)test_random_below(random, 5) - 2;
    int64_t second = day * WEIR_DAY_SECONDS + (int64_t)test_random_below(random, 3) - 1;

    if (test_random_below(random, 2) == 0)
        return (weir_value){.type = WEIR_DATE, .integer = day};
    return (weir_value){.type = WEIR_TIMESTAMP,
                        .integer = second,
                        .size = (uint32_t)test_random_below(random, 3) * 499999999};
}

static weir_value random_bytes(test_random *random)
{
    char *bytes = test_format("...");

    for (size_t i = 0; i < 3; i++)
        bytes[i] = "\0\1\2\xFF"[test_random_below(random, 4)];
    return (weir_value){
        .type = WEIR_BYTES, .text = bytes, .size = (uint32_t)test_random_below(random, 4)};
}

static int order_of_keys(const weir_value *a, const weir_value *b, bool descending)
{
    weir_buffer x = {0}, y = {0};

    weir__sort_key_add(&x, a, descending);
    weir__sort_key_add(&y, b, descending);

    int order = memcmp(x.data, y.data, x.size < y.size ? x.size : y.size);
    if (order == 0 && x.size != y.size)
        cr_assert_fail("one key starts with another");
    weir_buffer_free(&x);
    weir_buffer_free(&y);
    return (order > 0) - (order < 0);
}

Test(sort, keys_compare_as_their_values_do)
{
    static weir_value (*const makers[])(test_random *) = {random_number, random_time, random_bytes};
    test_random random = {7};
    weir_value values[300];

    for (size_t kind = 0; kind < COUNT(makers); kind++) {
        for (size_t i = 0; i < COUNT(values); i++)
            values[i] = makers[kind](&random);
        for (size_t i = 0; i < COUNT(values) * COUNT(values); i += 3) {
            const weir_value *a = &values[i / COUNT(values)], *b = &values[i % COUNT(values)];
            int order = 2;
            if (!weir_value_compare(a, b, &order) || order_of_keys(a, b, false) != order ||
                order_of_keys(a, b, true) != -order)
                cr_assert_fail("kind %zu, pair %zu", kind, i);
        }
    }

    weir_value nan = weir_value_float(NAN), infinity = weir_value_float(INFINITY);
    cr_assert_eq(order_of_keys(&nan, &infinity, false), 1);
}

/* JSON values in ascending order. Those of one rank are equal, and the last rank is null. */
static const struct ranked {
    int rank;
    const char *json;
} pool[] = {
    {0, "false"},
    {1, "true"},
    {2, "-1e30"},
    {3, "-2"},
    {3, "-2.00"},
    {4, "0"},
    {4, "-0.0"},
    {5, "9007199254740992"},
    {6, "9007199254740993"},
    {7, "1e30"},
    {8, "\"\""},
    {9, "\"10\""},
    {10, "\"9\""},
    {11, "\"a long text that several values share\""},
    {12, "\"a long text that several values share\\u0000\""},
    {13, "\"a long text that several values share, and more\""},
    {14, "[1]"},
    {15, "{\"a\":1}"},
    {16, "null"},
};

typedef struct row {
    const char *line;
    int a, b; /* ranks in the order asked for */
    size_t position;
} row;

static int compare_rows(const void *left, const void *right)
{
    const row *x = left, *y = right;

    if (x->a != y->a)
        return x->a - y->a;
    return x->b != y->b ? x->b - y->b : (x->position > y->position) - (x->position < y->position);
}

static int rank_of(const struct ranked *value, bool descending)
{
    return descending && value != &pool[COUNT(pool) - 1] ? -value->rank : value->rank;
}

static const char *joined(const row *rows, size_t count)
{
    weir_buffer text = {0};

    weir_buffer_printf(&text, "%s", "");
    for (size_t i = 0; i < count; i++)
        weir_buffer_printf(&text, "%s", rows[i].line);
    return test_keep(text.data);
}

/* One key holds half the rows, and a few rows are larger than the smaller budgets. */
static row random_row(test_random *random, size_t position, bool a_descends, bool b_descends)
{
    bool is_common = test_random_below(random, 2) == 0;
    const struct ranked *a = &pool[is_common ? 11 : test_random_below(random, COUNT(pool))];
    const struct ranked *b = &pool[is_common ? 3 : test_random_below(random, COUNT(pool))];
    int width = (int)test_random_below(random, test_random_below(random, 500) == 0 ? 70000 : 60);

    return (row){test_format("{\"a\":%s,\"b\":%s,\"n\":%zu,\"pad\":\"%*s\"}\n", a->json, b->json,
                             position, width, ""),
                 rank_of(a, a_descends), rank_of(b, b_descends), position};
}

Test(sort, agrees_with_a_naive_sort_for_any_threads_and_budget)
{
    static const char *const budgets[] = {"1", "40KiB", "300KiB", "1GiB"};
    static const size_t limits[] = {SIZE_MAX, 7, SIZE_MAX, 900, SIZE_MAX};
    static row rows[4000];

    for (uint64_t seed = 0; seed < 12; seed++) {
        test_random random = {seed};
        bool a_descends = test_random_below(&random, 2), b_descends = test_random_below(&random, 2);
        size_t count = COUNT(rows) - test_random_below(&random, 1000);
        size_t limit = limits[seed % COUNT(limits)];

        for (size_t i = 0; i < count; i++)
            rows[i] = random_row(&random, i, a_descends, b_descends);
        test_write("in.jsonl", joined(rows, count));
        test_write("job.yaml", test_format("source: {jsonl: in.jsonl}\ntarget: {jsonl: '-'}\n"
                                           "steps: [sort: {by: [%sa, %sb]%s}]\n%s",
                                           a_descends ? "-" : "", b_descends ? "-" : "",
                                           limit < count ? test_format(", limit: %zu", limit) : "",
                                           seed % 2 ? WITH_REJECTS : ""));
        qsort(rows, count, sizeof *rows, compare_rows);

        test_result result = test_weir("run", "job.yaml", "--max-memory", budgets[seed % 4],
                                       "--threads", test_format("%d", (int)(1 + seed % 3)));
        cr_assert(result.status == 0 &&
                      strcmp(result.out, joined(rows, limit < count ? limit : count)) == 0,
                  "seed %d: %s", (int)seed, result.err);
    }
}

/* Lists of columns that are too many for the run to remember are packed with their records. */
static const char *long_rows(size_t count, size_t width, size_t stride)
{
    weir_buffer text = {0};

    for (size_t i = 0; i < count; i++) {
        size_t number = i * stride % count;
        weir_buffer_printf(&text, "{\"n\":%zu,\"pad\":\"%*zu\"}\n", number,
                           (int)(number % (2 * width)), number);
    }
    return test_keep(text.data);
}

/* Runs of several megabytes give back their memory while later parts of them are still read. The
 * smaller budget leaves some runs in memory and puts others in the file. */
Test(sort, merges_long_runs_that_are_shuffled_or_in_order)
{
    enum { ROWS = 20000, WIDTH = 1000 };
    static const struct {
        size_t stride; /* which shares no factor with ROWS */
        const char *budget;
    } cases[] = {{7919, "1GiB"}, {1, "1GiB"}, {7919, "24MiB"}};
    const char *sorted = long_rows(ROWS, WIDTH, 1);

    test_write("job.yaml", "source: {jsonl: in.jsonl}\ntarget: {jsonl: '-'}\nsteps: [sort: n]\n");
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_write("in.jsonl", long_rows(ROWS, WIDTH, cases[i].stride));

        test_result result =
            test_weir("run", "job.yaml", "--max-memory", cases[i].budget, "--threads", "2");
        cr_assert(result.status == 0 && strcmp(result.out, sorted) == 0, "case %zu: %s", i,
                  result.err);
    }
}

/* A run's index has only the start of a key, which must still tell these apart. */
Test(sort, takes_long_keys_that_start_alike)
{
    test_write("job.yaml", "source: {csv: in.csv}\ntarget: {csv: out.csv}\nsteps: [sort: k]\n");

    test_result result = test_shell(
        "seq 1500 | awk '{printf \"%0\" $1 % 7 * 900 + 1 \"d,%d\\n\", $1 * 37 % 101, $1}' >rows\n"
        "(echo k,n; cat rows) >in.csv; (echo k,n; LC_ALL=C sort -st, -k1,1 rows) >sorted\n"
        "for budget in 200KiB 2MiB 1GiB; do\n"
        "  weir run job.yaml --max-memory $budget --threads 2 && cmp sorted out.csv || exit\n"
        "done");
    cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
}

Test(sort, takes_records_that_all_have_different_columns)
{
    test_result result = test_shell(
        "seq 1000 3999 | awk '{printf \"{\\\"n\\\":%d,\\\"%04000d\\\":1}\\n\", $1, $1}' >in.jsonl\n"
        "echo '{source: {jsonl: in.jsonl}, steps: [sort: -n], target: {jsonl: out.jsonl}}' |\n"
        "weir run - --max-memory 4MiB && tac in.jsonl | cmp - out.jsonl");

    cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
}

static test_result sort_numbers(const char *before, const char *options)
{
    test_write("job.yaml", test_format("source: {csv: '-'}\n"
                                       "steps: [sort: {by: %s}]\nmax_memory: 256KiB\n"
                                       "target: {csv: out.csv}",
                                       options));
    return test_shell(test_format("mkdir -p spills; export TMPDIR=spills\n"
                                  "(echo n; seq 50000) | (%s; weir run job.yaml)",
                                  before));
}

Test(sort, a_full_temporary_disk_keeps_nothing)
{
    assert_failed(sort_numbers("trap '' XFSZ; ulimit -f 1000", "n"),
                  "cannot write a temporary file in spills");
    assert_failed(sort_numbers("TMPDIR=absent", "n"), "TMPDIR chooses the folder");
    cr_assert_not(test_exists("out.csv"));
    cr_assert_str_empty(test_shell("ls -A spills").out);
}

/* Pieces are discarded a little out of order, as workers would, and a few are never discarded. */
Test(sort, discarding_frees_the_disk_and_spares_the_neighbours)
{
    enum { PIECES = 1024, SIZE = 9001, SPARED = 13 };
    static char piece[SIZE], read[SIZE];
    weir__budget budget = {0};
    weir_spill *spill = weir__spill_create(&budget, &(weir_settings){0});
    struct stat file;
    weir_error error;

    memset(piece, 'x', SIZE);
    for (size_t i = 0; i < PIECES; i++)
        cr_assert_eq(weir_spill_write(spill, weir_spill_extend(spill, SIZE), piece, SIZE, &error),
                     WEIR_OK);
    for (size_t i = 0; i < PIECES; i++)
        if ((i ^ 5) % SPARED != 0 || i >= PIECES * 2 / 3)
            weir_spill_discard(spill, (i ^ 5) * SIZE, SIZE);
    for (size_t i = 0; i < PIECES * 2 / 3; i++) {
        if ((i ^ 5) % SPARED == 0) {
            cr_assert_eq(weir_spill_read(spill, (i ^ 5) * SIZE, read, SIZE, &error), WEIR_OK);
            cr_assert_arr_eq(read, piece, SIZE);
        }
    }
    cr_assert_eq(fstat(spill->file, &file), 0);
    cr_assert_lt(file.st_blocks * 512, file.st_size * 2 / 3);
    weir_spill_destroy(spill);
}

Test(sort, with_a_limit_needs_no_temporary_file)
{
    cr_assert_eq(sort_numbers("TMPDIR=absent", "-n, limit: 2").status, 0);
    cr_assert_str_eq(test_read("out.csv", NULL), "n\n9999\n9998\n");
}

Test(sort, many_runs_take_few_files)
{
    cr_assert_eq(sort_numbers("ulimit -n 32", "n").status, 0);
    cr_assert_eq(test_shell("(echo n; seq 50000 | LC_ALL=C sort) | cmp - out.csv").status, 0);
}
