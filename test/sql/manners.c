/* A load in a database that others use: it can do what INSERT can, and leaves nothing in their
 * way. */
#include "users.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

TestSuite(manners, .timeout = 120);

#define APPEND(place, ...) test_weir("load", "t.csv", place, "--mode", "append", __VA_ARGS__)
#define REJECTS "--rejects", "rejects.jsonl"
#define ALL_ROWS "SELECT * FROM t ORDER BY 1"

ON_SERVERS(manners, the_right_to_insert_is_enough)
{
    db_run(db, "CREATE TABLE t (a INTEGER PRIMARY KEY)");
    const char *url = db_add_user(db, "INSERT ON t");

    test_write("t.csv", "a\n1\n1\n2\n");
    assert_failed(test_weir("load", "t.csv", url), "choose --mode append");
    assert_done(APPEND(url, REJECTS), "1 rejected");
    assert_rows(db, ALL_ROWS, "1\n2\n");
}

ON_POSTGRES(manners, policies_judge_each_row)
{
    db_run(db, "CREATE TABLE t (a int PRIMARY KEY, b text); INSERT INTO t VALUES (9, 'fixed');"
               "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY low ON t USING (a < 5);"
               "CREATE POLICY see ON t FOR SELECT USING (true)");
    const char *url = db_add_user(db, "ALL ON t");

    test_write("t.csv", "a,b\n1,x\n7,x\n");
    assert_done(APPEND(url, REJECTS), "row-level security");
    test_write("t.csv", "a,b\n1,y\n9,y\n");
    assert_done(test_weir("load", "t.csv", url, "--mode", "upsert", "--key", "a", REJECTS),
                "1 rejected");
    assert_rows(db, ALL_ROWS, "1|y\n9|fixed\n");
}

ON_SERVERS(manners, a_view_takes_inserts_and_upserts)
{
    db_run(db,
           "CREATE TABLE base (id %s, a INTEGER UNIQUE, b VARCHAR(9) DEFAULT 'usual');"
           "CREATE VIEW t AS SELECT * FROM base WHERE a < 5 WITH CHECK OPTION",
           db->identity);
    test_write("t.jsonl", "{\"a\":1}\n{\"a\":2,\"b\":\"x\",\"id\":50}\n{\"a\":7}\n");
    assert_done(test_weir("load", "t.jsonl", db->place, REJECTS), "1 rejected");
    test_write("t.csv", "a,b\n2,y\n3,z\n");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "a"),
                "1 inserted, 1 updated");
    assert_rows(db, "SELECT a, b FROM base WHERE id > 0 ORDER BY a", "1|usual\n2|y\n3|z\n");
}

ON_POSTGRES(manners, a_short_statement_timeout_does_not_end_a_load)
{
    db_run(db, "CREATE TABLE t (a int, waited text DEFAULT pg_sleep(0.02)::text)");
    write_numbered("t.csv", "a\n", "%d\n", 1, 30);
    assert_done(APPEND(test_format("%s%%20-cstatement_timeout%%3D500", db->place), STATS), "");
    cr_assert_eq(db_count(db, "t"), 30);
}

ON_SQLITE(manners, triggers_keep_their_own_conflict_rules)
{
    const char *tables[] = {"tag, n UNIQUE", "tag, n UNIQUE ON CONFLICT IGNORE"};

    test_write("t.csv", "tag,n\nred,1\nred,2\nblue,2\n");
    for (int i = 0; i < 2; i++) {
        db_run(db,
               "CREATE TABLE t (%s); CREATE TABLE tags (tag PRIMARY KEY);"
               "CREATE TRIGGER k AFTER INSERT ON t"
               " BEGIN INSERT OR IGNORE INTO tags VALUES (new.tag); END",
               tables[i]);
        assert_done(APPEND(db->place, REJECTS), "UNIQUE constraint failed");
        assert_rows(db, "SELECT * FROM t", "red|1\nred|2\n");
        db_run(db, "DROP TABLE t; DROP TABLE tags");
    }
}

ON_SQLITE(manners, an_upsert_overrides_the_tables_conflict_rules_and_not_its_triggers)
{
    db_run(db, "CREATE TABLE t (k INTEGER PRIMARY KEY, tag NOT NULL ON CONFLICT IGNORE,"
               " n UNIQUE ON CONFLICT REPLACE); CREATE TABLE last (tag PRIMARY KEY, k);"
               "CREATE TABLE log (k); INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3);"
               "CREATE TRIGGER u BEFORE UPDATE ON t BEGIN INSERT INTO log VALUES (new.k);"
               " INSERT OR REPLACE INTO last VALUES (new.tag, new.k); END");
    test_write("t.csv", "k,tag,n\n1,red,1\n2,red,2\n3,red,1\n4,,4\n");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "k", REJECTS),
                "2 updated");
    cr_assert_str_eq(rejected_lines(), "4 5 ");
    assert_rows(db, "SELECT * FROM t", "1|red|1\n2|red|2\n3|c|3\n");
    assert_rows(db, "SELECT * FROM last", "red|2\n");
    assert_rows(db, "SELECT * FROM log", "1\n2\n");
}

ON_SQLITE(manners, a_views_columns_have_the_types_of_those_behind_them)
{
    db_run(db, "CREATE TABLE base (plain, bytes BLOB); CREATE TABLE firm (free ANY) STRICT;"
               "CREATE VIEW inner_view AS SELECT * FROM base, firm;"
               "CREATE VIEW t AS SELECT plain, bytes AS \"b\"\"\", free FROM inner_view;"
               "CREATE TRIGGER i INSTEAD OF INSERT ON t BEGIN INSERT INTO firm VALUES (new.free);"
               " INSERT INTO base VALUES (new.plain, new.\"b\"\"\"); END");
    test_write("t.csv", "plain,\"b\"\"\",free\n\\x41,\\x41,007\n");
    assert_done(APPEND(db->place, STATS), "1 written");
    assert_rows(db, "SELECT quote(plain), quote(bytes), quote(free) FROM base, firm",
                "'\\x41'|X'41'|'007'\n");
}

ON_SQLITE(manners, an_upsert_into_a_view_is_counted)
{
    db_run(db, "CREATE TABLE base (k, v); INSERT INTO base VALUES ('a', 'x'), ('b', 'x');"
               "CREATE VIEW t AS SELECT * FROM base;"
               "CREATE TRIGGER i INSTEAD OF INSERT ON t"
               " BEGIN INSERT INTO base VALUES (new.k, new.v); END;"
               "CREATE TRIGGER u INSTEAD OF UPDATE ON t"
               " BEGIN UPDATE base SET v = new.v WHERE k = old.k; END");
    test_write("t.csv", "k,v\na,x\nb,y\nc,x\nd,x\n");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "k"),
                "2 inserted, 1 updated, 1 unchanged");
    assert_rows(db, "SELECT * FROM base", "a|x\nb|y\nc|x\nd|x\n");

    db_run(db, "DROP TRIGGER u");
    assert_failed(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "k"),
                  "it is a view");
    db_run(db, "DROP TRIGGER i");
    assert_failed(APPEND(db->place, STATS), "it is a view");
}

ON_SQLITE(manners, a_string_may_have_double_quotes_in_a_trigger_but_not_in_a_job)
{
    const char *job = "source: {csv: t.csv}\ntarget:\n  sql:\n    dsn: DSN\n"
                      "    initialize: %s\n    queries: %s\n";
    const char *check = "CREATE TABLE u (\"a\"\"`\" CHECK (1 <> \"text\"))";
    const char *insert = "INSERT /* \" */ INTO \"t\" SELECT '\"' || \"what\" FROM [log] LIMIT 1";

    db_run(db, "CREATE TABLE t (a); CREATE TABLE log (what); CREATE TRIGGER k AFTER INSERT ON t"
               " BEGIN INSERT INTO log VALUES (\"added\"); END");
    test_write("t.csv", "a\nx\n");
    assert_done(APPEND(db->place, STATS), "");
    assert_failed(
        run_job(db, test_format(job, check, "INSERT INTO t SELECT \"waht\" FROM log"), STATS),
        "no such column: waht");
    assert_failed(run_job(db, test_format(job, "DELETE FROM t WHERE \"b\" <> 1", insert), STATS),
                  "no such column: b");
    assert_done(run_job(db, test_format(job, check, insert), STATS), "");
    assert_rows(db, "SELECT * FROM t", "x\n\"added\n");
    assert_rows(db, "SELECT * FROM log", "added\nadded\n");
}

ON_ALL(manners, the_application_can_insert_after_a_load)
{
    db_run(db, "CREATE TABLE t (id %s, v TEXT)", db->identity);
    test_write("t.csv", "id,v\n2,a\n1,b\n");
    assert_done(test_weir("load", "t.csv", db->place), "");
    assert_rows(db, "INSERT INTO t (v) VALUES ('c3'); SELECT id FROM t WHERE v = 'c3'", "3\n");
    test_write("t.csv", "id,v\n1,a\n20,b\n");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "id"), "");
    assert_rows(db, "INSERT INTO t (v) VALUES ('c21'); SELECT id FROM t WHERE v = 'c21'", "21\n");
}

ON_POSTGRES(manners, a_sequence_moves_with_each_commit_and_never_back);
ON_MARIADB(manners, a_sequence_moves_with_each_commit_and_never_back)
{
    const char *next = db->kind == POSTGRES ? "nextval('s')" : "NEXTVAL(s)";

    db_run(db, "CREATE SEQUENCE s START WITH 100; CREATE TABLE t (id INTEGER DEFAULT %s)", next);
    test_write("t.csv", "id\n5\n");
    assert_done(APPEND(db->place, STATS), "");
    cr_assert_str_eq(db_run(db, "SELECT %s", next), "100\n");
    test_write("t.csv", "id\n900000\nbad\n");
    assert_failed(APPEND(db->place, STATS), "t.csv:3");
    cr_assert_str_eq(db_run(db, "SELECT %s", next), "101\n");
    test_write("t.csv", "id\n5000\nbad\n");
    assert_failed(APPEND(db->place, "--commit-every", "1"), "t.csv:3");
    cr_assert_str_eq(db_run(db, "SELECT %s", next), "5001\n");
}

ON_POSTGRES(manners, a_sequence_may_fall_or_be_out_of_reach)
{
    db_run(db, "CREATE SEQUENCE s INCREMENT -1; CREATE TABLE t (id int DEFAULT nextval('s'))");
    test_write("t.csv", "id\n-7\n-3\n12\n");
    assert_done(APPEND(db_add_user(db, "INSERT ON t"), STATS), "may not update sequence");
    assert_done(APPEND(db->place, STATS), "");
    assert_rows(db, "SELECT nextval('s')", "-8\n");
}

ON_MARIADB_AND_MYSQL(manners, a_staging_table_that_a_restart_left_is_dropped_by_the_next_load)
{
    const char *job = "source: {csv: t.csv}\ntarget: {TABLE{table: t}}\n"
                      "hooks:\n  on_write: while true do end\n";

    database_reserve_server(db);
    test_write("t.csv", "a\n1\n");
    test_process load = test_weir_start("run", job_write(db, "job.yaml", job));
    while (db_tables(db)[0] == '\0')
        usleep(2000);
    kill(load.pid, SIGSTOP); /* short of its hook, it would reconnect and claim the table again */
    database_disconnect(db);
    assert_done(test_run(SERVERS_SCRIPT, "restart", db->name), "");
    test_assert_contains(db_tables(db), "weir_stage_");

    test_result next = test_weir("load", "t.csv", db->place, "--table", "other");
    kill(load.pid, SIGKILL);
    test_wait(load);
    assert_done(next, "");
    cr_assert_str_eq(db_tables(db), "other\n");
}

/* A publication covers a whole database, so the test makes one. */
ON_POSTGRES(manners, a_replica_gets_every_row_and_hears_of_no_staging_table)
{
    const char *changes = "SELECT count(*) FILTER (WHERE position('weir_' IN data) > 0),"
                          " count(*) FILTER (WHERE get_byte(data, 0) = ascii('I'))"
                          " FROM pg_logical_slot_get_binary_changes(current_database(), NULL, NULL,"
                          " 'proto_version', '1', 'publication_names', 'everything')";
    const char *path = strstr(db->place, "/postgres?");

    db_run(db, "CREATE DATABASE %s", db->own_name);
    database_disconnect(db);
    db->place = test_format("%.*s/%s%s", (int)(path - db->place), db->place, db->own_name,
                            strchr(path, '?'));
    db_run(db, "CREATE PUBLICATION everything FOR ALL TABLES");
    db_run(db, "SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput', true)");

    write_numbered("large.csv", "a\n", "%d\n", 1, 100000);
    assert_done(test_weir("load", "large.csv", db->place, "--threads", "2"), "");
    assert_rows(db, changes, "0|100000\n");

    /* A published table takes updates and deletes only if it has a primary key. */
    test_write("t.csv", "a,b\n1,x\n1,y\n");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "a"), "");
    db_run(db, "CREATE TABLE child (a bigint REFERENCES t); INSERT INTO child VALUES (1)");
    test_write("t.csv", "a,b\n1,z\n");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "replace"), "");
    assert_rows(db, changes, "0|3\n");
}
