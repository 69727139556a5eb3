/* A source with a cursor, on the calls of <weir/position.h> alone. */
#include "jobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/position.h>

TestSuite(positions, .timeout = 60);

/* The numbers up to `last`. Its cursor is the last one that it gave. */
typedef struct counter {
    int last, bad;
    int started_after, committed;
} counter;

static weir_status recognize(weir_context *context, void *self, weir_stored_position *stored,
                             size_t count, weir_input_match *match)
{
    (void)context, (void)self;
    *match = (weir_input_match){.name = "numbers", .identity = "counter"};
    for (size_t i = 0; i < count && match->likeness == WEIR_INPUT_NEW; i++) {
        if (strcmp(stored[i].position.identity, match->identity) == 0) {
            stored[i].is_taken = true;
            match->likeness = WEIR_INPUT_GROWN;
            match->stored = i;
        }
    }
    return WEIR_OK;
}

static int number_in(const char *cursor)
{
    return cursor != NULL ? (int)strtol(cursor, NULL, 10) : 0;
}

static weir_status committed(weir_context *context, void *self, size_t input, const char *cursor)
{
    (void)self, (void)input;
    ((counter *)weir_context_arg(context))->committed = number_in(cursor);
    return WEIR_OK;
}

static weir_status describe(weir_context *context, void *self, weir_schema *schema)
{
    static const weir_position_calls calls = {recognize, committed};
    weir_status status = weir_context_add_input(context, NULL, 0);

    (void)self, (void)schema;
    return status == WEIR_OK ? weir_source_offer_positions(context, "numbers", &calls) : status;
}

static weir_status read_numbers(weir_context *context, void *self, weir_block *block, bool *end)
{
    counter *numbers = weir_context_arg(context);
    const weir_columns *columns = weir_block_columns(block, &(weir_name){"n", 1}, 1);

    (void)self;
    numbers->started_after = number_in(weir_source_cursor(context, 0));
    for (int n = numbers->started_after + 1; n <= numbers->last; n++)
        weir_block_add(block, columns, 0, NULL, 0)->values[0] =
            weir_value_integer(n == numbers->bad ? 0 : n);
    *end = true;

    char cursor[16];
    snprintf(cursor, sizeof cursor, "%d", numbers->last);
    return weir_source_reach(context, 0, cursor);
}

#define INTO(table)                                                                        \
    "- sql: {dsn: 'dbi:SQLite:dbname=t.db', commit_every: 2, queries: 'INSERT INTO " table \
    " VALUES ($log->{n})', initialize: 'CREATE TABLE IF NOT EXISTS " table                 \
    " (n UNIQUE CHECK (n > 0))'}\n"

static outcome run_counter(counter *numbers, const char *targets)
{
    static const weir_source_type source = {
        .about = {.name = "counter"}, .describe = describe, .read = read_numbers};
    static const weir_source_type *const sources[] = {&source, NULL};
    static const weir_module module = {WEIR_MODULE_VERSION, .sources = sources};
    weir_job *job = weir_job_create();

    weir_job_define_module(job, &module, numbers);
    weir_job_read_text(job, test_format("source: counter\ntargets:\n%s", targets));
    outcome result = run_job(job, NULL);
    weir_job_destroy(job);
    return result;
}

Test(positions, a_cursor_is_stored_sought_and_confirmed)
{
    counter numbers = {.last = 3};

    cr_assert_eq(run_counter(&numbers, INTO("t")).counts.written, 3);
    cr_assert_eq(numbers.committed, 3);

    numbers = (counter){.last = 8, .bad = 7};
    cr_assert_eq(run_counter(&numbers, INTO("t")).status, WEIR_FAILED);
    cr_assert_eq(numbers.committed, 0);
    numbers.bad = 4;
    test_assert_contains(run_counter(&numbers, INTO("t")).message, "within the 2 records");

    numbers.bad = 0;
    weir_job_counts counts = run_counter(&numbers, INTO("t")).counts;
    cr_assert(counts.written == 3 && counts.skipped == 2);
    cr_assert(numbers.started_after == 3 && numbers.committed == 8);
    test_assert_contains(run_counter(&numbers, INTO("t") INTO("u")).message, "different places");
}

Test(positions, sorted_rows_that_were_committed_are_skipped)
{
    static const char job[] =
        "source: {csv: numbers.csv}\nsteps: [sort: n, check: {pattern: {n: '[^5]'}}]\n"
        "target: {sqlite: {path: out.db, table: t, mode: append, commit_every: 2}}\n";

    test_write("numbers.csv", "n\n7\n5\n3\n1\n6\n4\n2\n");
    must_run("source: {csv: numbers.csv}\nsteps: [filter: 'false']\n"
             "target: {sqlite: {path: out.db, table: t}}\n",
             NULL);
    test_assert_contains(test_weir("run", test_write("job.yaml", job)).err, "numbers.csv:3: ");

    weir_job_counts counts = must_run(test_format("%srejects: r.jsonl\n", job), NULL);
    cr_assert_str_eq(test_format("%d read, %d written, %d dropped, %d skipped", (int)counts.read,
                                 (int)counts.written, (int)counts.dropped, (int)counts.skipped),
                     "3 read, 2 written, 0 dropped, 4 skipped");
}
