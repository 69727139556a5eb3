/* aggregate and unique beside naive versions, with any threads and any budget. */
#include "jobs.h"

#include <stdlib.h>
#include <weir/buffer.h>

TestSuite(groups, .timeout = 300);

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { ROWS = 9000, KEYS = 3000, WORDS = 6000, BLANK = -1, BAD = -2 };

/* Key 0 holds half the rows. Each has a word, whose length follows from its number, and cents. */
typedef struct row {
    int key, word, cents;
    bool is_padded; /* its key and its cents are written with one more zero */
} row;

static row rows[ROWS];

static void add_cents(weir_buffer *out, const row *from)
{
    if (from->cents >= 0)
        weir_buffer_printf(out, "%d.%02d%s", from->cents / 100, from->cents % 100,
                           from->is_padded ? "0" : "");
    else
        weir_buffer_printf(out, "%s", from->cents == BAD ? "x" : "");
}

static void add_word(weir_buffer *out, const row *from)
{
    if (from->word != BLANK)
        weir_buffer_printf(out, "w%0*d", from->word % 70, from->word);
}

static void add_key(weir_buffer *out, const row *from)
{
    weir_buffer_printf(out, "%d%s", from->key, from->is_padded ? ".0" : "");
}

static void add_row(weir_buffer *out, const row *from)
{
    add_key(out, from);
    weir_buffer_printf(out, ",");
    add_word(out, from);
    weir_buffer_printf(out, ",");
    add_cents(out, from);
    weir_buffer_printf(out, "\n");
}

static void write_input(uint64_t seed)
{
    test_random random = {seed};
    weir_buffer text = {0};

    weir_buffer_printf(&text, "k,w,v\n");
    for (row *at = rows; at < rows + ROWS; at++) {
        *at = (row){test_random_below(&random, 2) ? 0 : (int)test_random_below(&random, KEYS),
                    (int)test_random_below(&random, WORDS),
                    (int)test_random_below(&random, 12) * 175, test_random_below(&random, 2)};
        if (test_random_below(&random, 8) == 0)
            at->word = BLANK;
        if (test_random_below(&random, 8) == 0)
            at->cents = test_random_below(&random, 8) == 0 ? BAD : BLANK;
        if (at > rows && test_random_below(&random, 6) == 0)
            *at = rows[test_random_below(&random, (uint64_t)(at - rows))];
        add_row(&text, at);
    }
    test_write("in.csv", text.data);
    weir_buffer_free(&text);
}

static size_t line_count(const char *text)
{
    size_t count = 0;

    for (; *text != '\0'; text++)
        count += *text == '\n';
    return count;
}

static void write_job(const char *steps)
{
    test_write("job.yaml", test_format("source: {csv: {path: in.csv, types: {k: decimal}}}\n"
                                       "steps: %s\ntarget: {csv: '-'}\n"
                                       "rejects: {path: rejects.jsonl, limit: 100000}\n",
                                       steps));
}

/* Takes over `expected`. The rejects must be the same in every run, and so many. */
static void assert_always(const char *steps, weir_buffer *expected, size_t rejected)
{
    static const char *const settings[] = {"--threads 1", "--threads 4 --max-memory 32KiB",
                                           "--threads 2 --max-memory 256KiB"};
    const char *first_rejects = NULL;

    write_job(steps);
    for (size_t i = 0; i < COUNT(settings); i++) {
        test_result run = test_shell(test_format("weir run job.yaml --quiet %s", settings[i]));
        const char *rejects = test_exists("rejects.jsonl") ? test_read("rejects.jsonl", NULL) : "";

        first_rejects = i == 0 ? rejects : first_rejects;
        cr_assert_eq(run.status, 0, "%s %s: %s", steps, settings[i], run.err);
        cr_assert(strcmp(run.out, expected->data) == 0, "%s %s", steps, settings[i]);
        cr_assert(strcmp(rejects, first_rejects) == 0, "%s %s", steps, settings[i]);
        cr_assert_eq(line_count(rejects), rejected, "%s %s", steps, settings[i]);
    }
    weir_buffer_free(expected);
}

static void for_each_seed(void (*check)(void))
{
    const char *more = getenv("WEIR_TEST_SEEDS");

    for (uint64_t seed = 1; seed <= (more != NULL ? strtoull(more, NULL, 10) : 1); seed++) {
        write_input(seed);
        check();
    }
}

static void add_totals(weir_buffer *out, const row *start)
{
    const row *least = NULL, *greatest = NULL, *first = NULL, *last = NULL;
    int count = 0, distinct = 0, sum = 0;
    bool is_padded = false, has_word[WORDS] = {0};

    for (const row *at = start; at < rows + ROWS; at++) {
        if (at->key != start->key || at->cents == BAD)
            continue;
        count++;
        if (at->word != BLANK) {
            distinct += !has_word[at->word];
            has_word[at->word] = true;
            first = first == NULL ? at : first;
            last = at;
        }
        if (at->cents != BLANK) {
            sum += at->cents;
            is_padded |= at->is_padded;
            least = least == NULL || at->cents < least->cents ? at : least;
            greatest = greatest == NULL || at->cents > greatest->cents ? at : greatest;
        }
    }

    const row none = {.word = BLANK, .cents = BLANK},
              total = {.cents = sum, .is_padded = is_padded};
    const row *const cents[] = {least != NULL ? &total : NULL, least, greatest};
    add_key(out, start);
    weir_buffer_printf(out, ",%d,%d", count, distinct);
    for (size_t i = 0; i < COUNT(cents); i++) {
        weir_buffer_printf(out, ",");
        add_cents(out, cents[i] != NULL ? cents[i] : &none);
    }
    weir_buffer_printf(out, ",");
    add_word(out, first != NULL ? first : &none);
    weir_buffer_printf(out, ",");
    add_word(out, last != NULL ? last : &none);
    weir_buffer_printf(out, "\n");
}

static void check_aggregate(void)
{
    weir_buffer expected = {0};
    bool is_done[KEYS] = {0};
    size_t rejected = 0;

    weir_buffer_printf(&expected, "k,n,count_distinct_w,sum_v,min_v,max_v,first_w,last_w\n");
    for (const row *at = rows; at < rows + ROWS; at++) {
        rejected += at->cents == BAD;
        if (at->cents == BAD || is_done[at->key])
            continue;
        is_done[at->key] = true;
        add_totals(&expected, at);
    }
    assert_always("[aggregate: {key: k, count: n, count_distinct: w, sum: v, min: v, max: v, "
                  "first: w, last: w}]",
                  &expected, rejected);
}

Test(groups, aggregate_agrees_with_a_naive_one)
{
    for_each_seed(check_aggregate);
}

/* Text that is no number is greater than any number. */
static int worth(const row *of)
{
    return of->cents == BAD ? INT32_MAX : of->cents;
}

static bool replaces(const char *keep, const row *later, const row *kept)
{
    if (*keep != '{')
        return strcmp(keep, "last") == 0;
    if (later->cents == BLANK || kept->cents == BLANK)
        return later->cents != BLANK;
    return strstr(keep, "max") != NULL ? worth(later) > worth(kept) : worth(later) < worth(kept);
}

static void check_keep(const char *keep, bool rejects)
{
    const row *kept[KEYS] = {0};
    weir_buffer expected = {0};

    for (const row *at = rows; at < rows + ROWS; at++)
        if (kept[at->key] == NULL || replaces(keep, at, kept[at->key]))
            kept[at->key] = at;
    weir_buffer_printf(&expected, "k,w,v\n");
    for (const row *at = rows; at < rows + ROWS; at++)
        if (kept[at->key] == at)
            add_row(&expected, at);
    assert_always(test_format("[unique: {key: k, keep: %s, duplicates: %s}]", keep,
                              rejects ? "reject" : "drop"),
                  &expected, rejects ? ROWS + 1 - line_count(expected.data) : 0);
}

static void check_keeps(void)
{
    check_keep("first", true);
    check_keep("last", false);
    check_keep("{max: v}", true);
    check_keep("{min: v}", false);
}

Test(groups, unique_agrees_with_a_naive_one)
{
    for_each_seed(check_keeps);
}

/* The script numbers the records, so it shows the order in which the next step sees them. */
static void check_whole_records(void)
{
    weir_buffer expected = {0};
    int number = 0;

    weir_buffer_printf(&expected, "k,w,v,n\n");
    for (const row *at = rows; at < rows + ROWS; at++) {
        const row *same = rows;
        while (same->word != at->word || same->key != at->key || same->cents != at->cents ||
               (at->cents >= 0 && same->is_padded != at->is_padded))
            same++;
        if (same != at)
            continue;
        add_row(&expected, at);
        expected.size--;
        weir_buffer_printf(&expected, ",%d\n", ++number);
    }
    assert_always("[unique: {}, script: 'local n = 0 "
                  "function each(self, r) n = n + 1 r.n = n return r end']",
                  &expected, 0);
}

Test(groups, distinct_records_reach_the_next_step_in_input_order)
{
    for_each_seed(check_whole_records);
}

/* This also proves that the small budgets above make the steps spill. */
Test(groups, only_a_step_that_spills_needs_the_temporary_folder)
{
    static const char *const steps[] = {"[aggregate: {key: k, last: w}]",
                                        "[aggregate: {count_distinct: w}]", "[unique: {}]"};

    write_input(1);
    for (size_t i = 0; i < COUNT(steps); i++) {
        write_job(steps[i]);
        assert_failed(test_shell("TMPDIR=nowhere weir run job.yaml --max-memory 256KiB"),
                      "nowhere");
        cr_assert_eq(test_shell("TMPDIR=nowhere weir run job.yaml").status, 0, "%s", steps[i]);
    }
}

Test(groups, a_state_may_grow_far_past_the_budget)
{
    assert_output(
        run_job("source:\n  script: |\n    function read(self)\n"
                "      for i = 1, 300 do self:emit{k = i % 3, w = string.rep('x', i * i)} end\n"
                "    end\nmax_memory: 1\ntarget: {csv: '-'}\n"
                "steps: [aggregate: {key: k, last: w}, set: {last_w: '#r.last_w'}]"),
        "k,last_w\n1,88804\n2,89401\n0,90000\n");
}

Test(groups, count_distinct_compares_as_keys_do_and_passes_over_blanks)
{
    assert_output(run_steps(quoted("{'k':'a','v':4.5,'w':1}\n{'k':'a','v':4.50,'w':4.5}\n"
                                   "{'k':'b','v':null}\n{'k':'a','v':'4.5'}\n{'k':'a','v':'04.5'}\n"
                                   "{'k':'b','v':''}\n{'k':'a4','v':'.5'}\n"),
                            "- aggregate: {key: k, count_distinct: v, ws: {count_distinct: w}}"),
                  "{'k':'a','count_distinct_v':2,'ws':2}\n{'k':'b','count_distinct_v':0,'ws':0}\n"
                  "{'k':'a4','count_distinct_v':1,'ws':0}\n");
    assert_output(run_steps("k,v\n", "- aggregate: {count_distinct: {n: v}}"), "{'n':0}\n");
}

Test(groups, a_result_that_cannot_be_worked_out_is_rejected)
{
    const char *mixed = quoted("{'k':1,'v':1}\n{'k':1,'v':true}\n{'k':2,'v':3}\n");

    assert_failed(run_steps(mixed, "- aggregate: {key: k, max: v}"), "no order between them");
    assert_output(run_steps(mixed, "- aggregate: {key: k, min: v}" WITH_REJECTS),
                  "{'k':2,'min_v':3}\n");
    assert_output(run_steps(test_format("%s{\"v\":\"text\"}\n", mixed), "- aggregate: {max: v}"),
                  "{'max_v':'text'}\n");
    assert_failed(run_steps("v\n9e99999\n9e99999\n", "- aggregate: {sum: v}"), "digits");
    assert_failed(run_steps(mixed, "- unique: {key: k, keep: {max: v}}"), "no order between them");
}

Test(groups, keep_explains_its_mistakes_and_rejects)
{
    static const char input[] = "k,v\n1,nan\n1,2\n";

    assert_refused(run_steps(input, "- unique: {key: k, keep: latest}"), "keep must be first");
    assert_refused(run_steps(input, "- unique: {key: k, keep: {most: v}}"), "keep must be first");
    assert_refused(run_steps(input, "- unique: {key: k, keep: {max: vv}}"), "nearest is \"v\"");
    assert_failed(run_steps(input, "- types: {v: float}\n- unique: {key: k, keep: {min: v}}"),
                  "in.csv:2: unique: column \"v\": NaN has no order");
    assert_failed(run_steps(input, "- unique: {key: k, keep: last, duplicates: reject}"),
                  "in.csv:2: unique: k \"1\" comes again later");
    assert_output(run_steps(input, "- unique: {key: k, keep: last}"), "{'k':'1','v':'2'}\n");
    assert_counts(2, 0, 1, 1, 0);
}
