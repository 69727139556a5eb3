/* A dry run shows or checks the table, and changes nothing. */
#include "database.h"

#include <string.h>

TestSuite(dry_run, .timeout = 120);

#define DRY_RUN(...) test_weir("load", "t.csv", db->place, "--dry-run", __VA_ARGS__)

static const char *table_note(test_result result)
{
    const char *note = strstr(assert_done(result, "new table").err, "new table");

    return test_format("%.*s", (int)strcspn(note, "\n"), note);
}

ON_ALL(dry_run, shows_the_table_that_a_load_then_makes)
{
    test_write("t.csv", "id,price,day,note\n1,1.50,2024-01-31,$5\n2,20.25,2024-02-01,$6\n");
    const char *shown = table_note(assert_done(DRY_RUN("--once"), "--type 'note=integer:$1,234'"));
    cr_expect_str_eq(db_tables(db), "");
    cr_expect_str_eq(table_note(test_weir("load", "t.csv", db->place)), shown);
}

ON_ALL(dry_run, checks_a_table_that_exists)
{
    db_run(db, "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (9, 9)");
    test_write("t.csv", "id,n\n1,1\n");
    assert_failed(DRY_RUN("-q"), "already holds rows");
    assert_done(DRY_RUN("--mode", "replace"), "table \"t\" exists");
    assert_done(DRY_RUN("--mode", "upsert", "--key", "id", "--missing", "delete"), "1 would be");
    assert_done(DRY_RUN("--commit-every", "1"), "also counts");

    test_write("t.csv", "id,n\n1,1\n2,1.5\n,3\n");
    assert_failed(DRY_RUN("--mode", "append"), "t.csv:3");
    assert_done(DRY_RUN("--mode", "upsert", "--key", "id", "--rejects", "r.jsonl"), "2 rejected");
    test_write("t.csv", "id,other\n1,1\n");
    assert_failed(DRY_RUN("--mode", "append"), "has no column \"other\"");
    assert_rows(db, "SELECT * FROM t", "9|9\n");
    cr_expect_str_eq(db_tables(db), "t\n");
    cr_expect_not(test_exists("r.jsonl"));
}

Test(dry_run, makes_no_file)
{
    test_write("t.csv", "id,n\n1,1\n,2\n");
    assert_done(test_weir("load", "t.csv", "new.db", "--dry-run"), "id INTEGER, n INTEGER");
    assert_failed(
        test_weir("load", "t.csv", "new.db", "--dry-run", "--mode", "upsert", "--key", "id"),
        "a key cannot be");
    cr_expect_not(test_exists("new.db"));
    assert_failed(test_weir("load", "t.csv", "no/new.db", "--dry-run"), "cannot be made");
}

Test(dry_run, shows_all_of_a_wide_table)
{
    assert_done(test_shell("(seq -s, -f 'column_%g' 300; seq -s, 300) >t.csv; "
                           "weir load t.csv new.db --dry-run"),
                "column_300 INTEGER");
}
