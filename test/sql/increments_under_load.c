/* Increments run while several sessions write, hold their transactions open, commit out of order
 * and roll back, and most runs are killed. In the end the target has exactly the source's rows.
 * There is no overlap to hide a fault. WEIR_TEST_NIGHTS sets how many seeds are tried. */
#include "database.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(increments_under_load, .timeout = 1800);

enum { WRITERS = 3, RUNS = 5, MOST_WRITES = 60 };

typedef struct writer {
    database session;
    bool is_open;
} writer;

typedef struct world {
    test_random random;
    writer writers[WRITERS];
    int writer_count, clock, next_id;
} world;

/* Each table is loaded by a document of its own: by key, by an id, and with no key and many ties.
 */
static const char job[] =
    "source: {TABLE{table: item, incremental: {column: at, overlap: 0}}}\n"
    "target: {%s table: item_copy, mode: upsert, key: id, commit_every: %d}}\n---\n"
    "source: {TABLE{query: 'SELECT id, v FROM item', incremental: {column: id, overlap: 0}}}\n"
    "target: {%s table: id_copy, mode: append}}\n---\n"
    "source: {TABLE{table: event, incremental: {column: at, overlap: 0}}}\n"
    "target: {%s table: event_copy, mode: append, commit_every: %d}}\n";

static int below(world *it, int limit)
{
    return (int)test_random_below(&it->random, (uint64_t)limit);
}

/* A writer changes only rows of its own, so that none waits for another. */
static void write_once(world *it)
{
    int who = below(it, it->writer_count), choice = below(it, 10);
    writer *own = &it->writers[who];

    it->clock += below(it, 4) == 0;
    const char *at = test_format("'2020-01-01 %02d:%02d:00'", it->clock / 60, it->clock % 60);
    if (!own->is_open)
        db_run(&own->session, "BEGIN");
    own->is_open = choice >= 2;
    if (choice < 2)
        db_run(&own->session, below(it, 5) == 0 ? "ROLLBACK" : "COMMIT");
    else if (choice < 5)
        db_run(&own->session, "INSERT INTO item VALUES (%d, 0, %s)", ++it->next_id * WRITERS + who,
               at);
    else if (choice < 7)
        db_run(&own->session, "UPDATE item SET v = v + 1, at = %s WHERE id = %d", at,
               below(it, it->next_id + 1) * WRITERS + who);
    else
        db_run(&own->session, "INSERT INTO event VALUES (%d, %s), (1, %s)", below(it, 2), at,
               below(it, 8) == 0 ? "NULL" : at);
}

static test_process start_run(world *it, const database *from, const database *to)
{
    const char *target = test_format("%s: {%s,", to->name, to->option);
    const char *text = test_format(job, target, below(it, 3), target, target, below(it, 3));

    return test_weir_start("run", job_write(from, "job.yaml", text));
}

static void run_once(world *it, const database *from, const database *to)
{
    test_process process = start_run(it, from, to);
    bool is_killed = below(it, 3) > 0;

    for (int writes = below(it, MOST_WRITES); writes > 0; writes--) {
        write_once(it);
        usleep((unsigned)below(it, from->kind == POSTGRES ? 12000 : 3000));
    }
    if (is_killed)
        kill(process.pid, SIGKILL);

    test_result result = test_wait(process);
    cr_assert(result.status == 0 || (is_killed && result.status == 128 + SIGKILL), "%s",
              result.err);
}

static void compare(database *from, database *to, const char *query, const char *table,
                    const char *copy, uint64_t seed)
{
    cr_assert_gt(db_count(from, table), 0);
    cr_assert_str_eq(db_run(to, "%s", test_format(query, copy)),
                     db_run(from, "%s", test_format(query, table)), "%s with seed %ju", copy,
                     (uintmax_t)seed);
}

static void try_seed(database *from, database *to, uint64_t seed)
{
    const char *type = from->kind == MARIADB ? "DATETIME" : "TIMESTAMP";
    world it = {{seed}, .writer_count = from->kind == SQLITE ? 1 : WRITERS};

    db_run(from, "CREATE TABLE item (id INT PRIMARY KEY, v INT, at %s)", type);
    db_run(from, "CREATE TABLE event (kind INT, at %s)", type);
    for (int i = 0; i < it.writer_count; i++) {
        it.writers[i].session = *from;
        database_connect(&it.writers[i].session);
        if (from->kind == MARIADB)
            db_run(&it.writers[i].session,
                   "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    }
    for (int run = 0; run < RUNS; run++)
        run_once(&it, from, to);
    for (int i = 0; i < it.writer_count; i++) {
        if (it.writers[i].is_open)
            db_run(&it.writers[i].session, "COMMIT");
        database_disconnect(&it.writers[i].session);
    }
    assert_done(test_wait(start_run(&it, from, to)), "");

    compare(from, to, "SELECT id, v FROM %s ORDER BY 1", "item", "item_copy", seed);
    compare(from, to, "SELECT id FROM %s ORDER BY 1", "item", "id_copy", seed);
    compare(from, to, "SELECT kind, count(*), count(at) FROM %s GROUP BY 1 ORDER BY 1", "event",
            "event_copy", seed);
    db_run(from, "DROP TABLE item; DROP TABLE event");
    db_run(to, "DROP TABLE item_copy; DROP TABLE id_copy; DROP TABLE event_copy");
}

/* Each kind of database is a source once, and a target once. */
ON_ALL(increments_under_load, the_target_ends_with_the_rows_of_the_source)
{
    const char *seeds = getenv("WEIR_TEST_NIGHTS");
    database to = database_open(db->kind == SQLITE     ? MARIADB
                                : db->kind == POSTGRES ? SQLITE
                                                       : POSTGRES);

    if (db->kind == SQLITE)
        db_run(db, "PRAGMA journal_mode = WAL");
    for (uint64_t seed = 1; seed <= (seeds != NULL ? strtoull(seeds, NULL, 10) : 1); seed++)
        try_seed(db, &to, seed);
    database_disconnect(&to);
}
