/* Night after night, files arrive, are archived, moved, rotated and mended, and runs are killed, in
 * an order that a seed decides. Each record ends in the table once, or the run has stopped and
 * asked. WEIR_TEST_NIGHTS sets how many seeds are tried. */
#include "database.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(nights, .timeout = 1800);

enum { NIGHTS = 7, MOST_FILES = 40, MOST_RECORDS = 9 };

typedef struct drop {
    const char *name;
    int first, last;
    bool has_bad;   /* its first record is misspelt, and so rejected */
    bool is_loaded; /* a run has finished since it came */
    bool is_there;
} drop;

typedef struct world {
    database *db;
    test_random random;
    uint64_t seed;
    const char *folder;
    drop drops[MOST_FILES];
    int drop_count, next_record, rotations, moves;
    int missing; /* records that were rejected, and have not been mended */
    int rejects;
    bool has_edit; /* a loaded file was mended in place since the last question */
    const char *target;
} world;

static int below(world *it, int limit)
{
    return (int)test_random_below(&it->random, (uint64_t)limit);
}

static const char *path_of(const world *it, const char *name)
{
    return test_format("%s/%s", it->folder, name);
}

static void write_drop(const world *it, const drop *file)
{
    const char *path = path_of(it, file->name);

    write_numbered(path, "n\n", file->has_bad ? "x%d\n" : "%d\n", file->first, file->first);
    write_numbered(path, NULL, "%d\n", file->first + 1, file->last);
}

static void arrive(world *it, const char *name, bool has_bad)
{
    drop *file = &it->drops[it->drop_count++];

    *file = (drop){name, it->next_record, it->next_record + 2 + below(it, MOST_RECORDS), has_bad,
                   .is_there = true};
    it->next_record = file->last + 1;
    it->missing += has_bad;
    it->rejects += has_bad;
    write_drop(it, file);
}

static const char *new_name(world *it)
{
    return test_format("%c%d.csv", 'a' + below(it, 26), it->drop_count);
}

static drop *pick_loaded(world *it)
{
    drop *file = it->drop_count > 0 ? &it->drops[below(it, it->drop_count)] : NULL;

    return file != NULL && file->is_loaded && file->is_there && !it->has_edit ? file : NULL;
}

/* The user mends the file, and loads the mended record from a file of its own. */
static void mend(world *it, drop *file)
{
    file->has_bad = false;
    write_drop(it, file);
    it->drops[it->drop_count] = (drop){new_name(it), file->first, file->first, .is_there = true};
    write_drop(it, &it->drops[it->drop_count++]);
    it->missing--;
    it->has_edit = true;
}

static void grow_log(world *it)
{
    const char *path = path_of(it, "app.log");
    int first = it->next_record;

    it->next_record += 1 + below(it, MOST_RECORDS);
    write_numbered(path, test_exists(path) ? NULL : "n\n", "%d\n", first, it->next_record - 1);
}

static void rotate_log(world *it)
{
    static const char *const ways[] = {"mv app.log app.log.%d",
                                       "gzip <app.log >app.log.%d.gz; rm app.log",
                                       "cp app.log app.log.%d; echo n >app.log"};

    grow_log(it);
    const char *way = test_format(ways[below(it, 3)], ++it->rotations);
    cr_assert_eq(test_shell(test_format("cd %s; %s", it->folder, way)).status, 0);
    grow_log(it);
}

static void move_folder(world *it)
{
    const char *to = test_format("in%ju-%d", (uintmax_t)it->seed, ++it->moves);

    cr_assert_eq(test_shell(test_format(below(it, 2) ? "mv %s %s" : "cp -r %1$s %2$s; rm -r %1$s",
                                        it->folder, to))
                     .status,
                 0);
    it->folder = to;
}

static void pass_day(world *it)
{
    for (int events = 1 + below(it, 4); events > 0; events--) {
        drop *old = pick_loaded(it);
        int event = below(it, 8);

        if (event == 0) {
            grow_log(it);
        } else if (event == 1) {
            rotate_log(it);
        } else if (event == 2) {
            move_folder(it);
        } else if (old != NULL && old->has_bad) {
            mend(it, old);
        } else if (event <= 5 && old != NULL) {
            old->is_there = false;
            cr_assert_eq(unlink(path_of(it, old->name)), 0);
            if (event > 3)
                arrive(it, old->name, below(it, 2));
        } else {
            arrive(it, new_name(it), below(it, 2));
        }
    }
}

static void write_job(const world *it)
{
    job_write(it->db, "job.yaml",
              test_format("sources:\n- {csv: {path: '%1$s/*.csv', types: {n: integer}}}\n"
                          "- {csv: {path: '%1$s/app.log*', grows: true, types: {n: integer}}}\n"
                          "rejects: rejects.jsonl\ntarget: %2$s\n",
                          it->folder, it->target));
}

/* With `debug`, the run logs each commit, so the kill can come after any number of them. */
static test_result run_and_kill(world *it)
{
    test_process run = test_weir_start("run", "job.yaml");
    off_t log_size = (off_t)below(it, 4) * 30;
    siginfo_t ended = {0};
    struct stat log;

    while (waitid(P_PID, (id_t)run.pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ended.si_pid == 0 && (stat(run.err_path, &log) != 0 || log.st_size <= log_size))
        usleep(100);
    kill(run.pid, SIGKILL);
    return test_wait(run);
}

static void check_table(world *it, bool is_whole)
{
    long count = db_count(it->db, "t");

    cr_assert_str_eq(db_run(it->db, "SELECT n FROM t GROUP BY n HAVING count(*) > 1"), "",
                     "seed %ju doubled a record", (uintmax_t)it->seed);
    cr_assert(!is_whole || count == it->next_record - 1 - it->missing,
              "seed %ju: %ld of %d records", (uintmax_t)it->seed, count,
              it->next_record - 1 - it->missing);
}

static void pass_night(world *it, bool may_kill)
{
    write_job(it);

    test_result result = may_kill ? run_and_kill(it) : test_weir("run", "job.yaml");
    if (it->has_edit && result.status != 128 + SIGKILL) {
        assert_failed(result, "--continue");
        check_table(it, false);
        result = test_weir("run", "job.yaml", "--continue");
        it->has_edit = false;
    }
    cr_assert(result.status == 0 || result.status == 128 + SIGKILL, "seed %ju: %s",
              (uintmax_t)it->seed, result.err);
    check_table(it, result.status == 0);
    for (int i = 0; result.status == 0 && i < it->drop_count; i++)
        it->drops[i].is_loaded = true;
}

static int count_lines(const char *text)
{
    int count = 0;

    for (; *text != '\0'; text++)
        count += *text == '\n';
    return count;
}

ON_ALL(nights, leave_each_record_once)
{
    static const char *const targets[] = {
        "{TABLE{table: t, mode: append, commit_every: 3, debug: 1}}",
        "{sql: {dsn: DSN, commit_every: 2, debug: 1, queries: 'INSERT INTO t VALUES ($log->{n})'}}",
        "{TABLE{table: t, mode: append, once: true, debug: 1}}"};
    const char *wanted = getenv("WEIR_TEST_NIGHTS");

    for (uint64_t seed = 0; seed < (wanted != NULL ? strtoull(wanted, NULL, 10) : 3); seed++) {
        world it = {db,
                    {seed * 3 + db->kind + 1},
                    seed,
                    test_format("in%ju", (uintmax_t)seed),
                    .next_record = 1,
                    .target = targets[seed % 3]};

        db_run(db, "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS weir_progress; CREATE TABLE t (n "
                   "INTEGER)");
        cr_assert_eq(test_shell(test_format("rm -f rejects.jsonl; mkdir %s", it.folder)).status, 0);
        arrive(&it, new_name(&it), true);
        for (int night = 0; night < NIGHTS; night++) {
            pass_day(&it);
            pass_night(&it, below(&it, 2));
        }
        pass_night(&it, false);
        cr_assert_eq(count_lines(test_read("rejects.jsonl", NULL)), it.rejects, "seed %ju: %s",
                     (uintmax_t)seed, test_read("rejects.jsonl", NULL));
    }
}
