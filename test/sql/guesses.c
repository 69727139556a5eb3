/* A long load begins on a sample of its rows. With `rejects` it never does, so that is what each
 * outcome is held against. */
#include "database.h"

#include <stdlib.h>
#include <string.h>

TestSuite(guesses, .timeout = 120);

/* A sample runs over by the blocks that are in flight, which few threads and wide rows bound. */
enum { PAST_THE_SAMPLE = 140000 };
#define WIDE "................................................................"
#define load(...) test_weir("load", "--threads", "2", __VA_ARGS__)

/* The summary's lines on the table and its columns. */
static const char *notes_of(test_result result)
{
    const char *first = strchr(result.err, '\n'), *last = strstr(result.err, "new table");

    cr_assert(first != NULL && last != NULL, "%s", result.err);
    return test_format("%.*s", (int)(strchr(last, '\n') - first), first);
}

static const char *table_of(database *db)
{
    return test_format("%s%s%s%s", db_tables(db), db_types(db, "t"),
                       db_run(db, "SELECT count(*), count(DISTINCT n), count(a) FROM t"),
                       db_run(db, "SELECT * FROM t WHERE n IN (0, 1, 130000) ORDER BY n"));
}

static void expect_as_after_a_whole_survey(database *db, const char *file, const char *table_part)
{
    const char *count = test_format("%d,001 written", PAST_THE_SAMPLE / 1000);
    const char *notes = notes_of(assert_done(load(file, db->place), count));
    const char *table = table_of(db);

    test_assert_contains(table, table_part);
    db_run(db, "DROP TABLE t");
    test_result whole = assert_done(load(file, db->place, "--rejects", "r"), count);
    cr_assert_str_eq(notes, notes_of(whole));
    cr_assert_str_eq(table, table_of(db));
}

static void expect_last_value(database *db, const char *format, const char *last)
{
    write_numbered("t.csv", "n,a,wide\n", test_format("%s," WIDE "\n", format), 1, PAST_THE_SAMPLE);
    write_numbered("t.csv", NULL, test_format("%%d,%s,\n", last), 0, 0);
    expect_as_after_a_whole_survey(db, "t.csv", test_format("\n0|%s", last));
}

ON_ALL(guesses, text_after_numbers)
{
    expect_last_value(db, "%d,%d", "007");
}

ON_ALL(guesses, more_decimals_at_the_end)
{
    expect_last_value(db, "%d,%d.50", "1.125");
}

ON_POSTGRES(guesses, a_value_after_none)
{
    expect_last_value(db, "%d,", "2024-02-29");
}

ON_SQLITE(guesses, a_key_at_the_end)
{
    write_numbered("t.jsonl", "", "{\"n\":%d,\"a\":\"" WIDE "\"}\n", 1, PAST_THE_SAMPLE);
    write_numbered("t.jsonl", NULL, "{\"n\":%d,\"b\":\"late\"}\n", 0, 0);
    expect_as_after_a_whole_survey(db, "t.jsonl", "\n0|NULL|late\n");

    assert_done(load("t.jsonl", "out.csv"), "140,001 written");
    cr_assert_str_eq(test_shell("sed -n '1,2p;$p;$=' out.csv").out,
                     "n,a,b\n1," WIDE ",\n0,,late\n140002\n");
}

ON_SQLITE(guesses, a_note_on_the_last_row_keeps_its_place)
{
    write_numbered("t.csv", "n,a,wide\n", "%d,x," WIDE "\n", 1, PAST_THE_SAMPLE);
    write_numbered("t.csv", NULL, "Total,%d\n", 0, 0);
    test_assert_contains(notes_of(load("t.csv", db->place, "--until", "Total")),
                         "`until` ends the data here\n  new table");
}

ON_SQLITE(guesses, a_right_one_spares_the_rest_of_a_pass)
{
    write_numbered("t.csv", "n,a,wide\n", "%d,x," WIDE "\n", 1, 2 * PAST_THE_SAMPLE);
    assert_done(load("t.csv", db->place, STATS), "280,000 written");
    cr_assert_eq(db_count(db, "t"), 280000);

    const char *first_pass = strstr(test_read("stats.json", NULL), "(collect)");
    long sampled = strtol(strstr(first_pass, "\"in\":") + strlen("\"in\":"), NULL, 10);
    cr_assert(sampled >= 100000 && sampled < PAST_THE_SAMPLE, "%ld", sampled);
}

ON_ALL(guesses, a_bad_last_row_leaves_no_table)
{
    write_numbered("t.csv", "n,a,wide\n", "%d,x," WIDE "\n", 1, PAST_THE_SAMPLE);
    write_numbered("t.csv", NULL, "%d,x\n", 0, 0);
    test_result result = load("t.csv", db->place, STATS);
    assert_failed(result, "t.csv:140002: the row has 2 fields");
    cr_assert_null(strstr(result.err, "new table"), "%s", result.err);
    cr_assert_eq(stat_of("stats.json", "written"), 0);
    cr_assert_str_eq(db_tables(db), "");
}
