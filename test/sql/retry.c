/* Real deadlocks, locks, restarts and cut connections. */
#include "database.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(retry, .timeout = 120);

#define SQL "source: {csv: t.csv}\ntarget:\n  sql:\n    dsn: DSN\n    debug: 1\n"

static void make_counters(database *db, int count)
{
    const char *rows = "(1, 0)";

    for (int i = 2; i <= count; i++)
        rows = test_format("%s, (%d, 0)", rows, i);
    db_run(db, "CREATE TABLE t (k INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES %s", rows);
    write_numbered("t.csv", "k\n", "%d\n", 1, count);
}

static void await_log(test_process process, const char *part)
{
    while (strstr(test_read(process.err_path, NULL), part) == NULL) {
        cr_assert_null(strstr(test_read(process.err_path, NULL), " read, "), "it ended first");
        usleep(5000);
    }
}

/* Both stop at the row in the middle, each holding the rows that the other needs next. */
ON_SERVERS(retry, two_jobs_deadlock)
{
    const char *counting = "hooks: {on_write: 'self:count(\"seen\")'}\n";

    make_counters(db, 21);
    job_write(
        db, "up.yaml",
        test_format(SQL "    queries: UPDATE t SET n = n + 1 WHERE k = $log->{k}\n%s", counting));
    job_write(
        db, "down.yaml",
        test_format(
            SQL "    queries: UPDATE t SET n = n + 100 WHERE k = <<< 22 - tonumber(log.k) >>>\n%s",
            counting));
    test_write("first.csv", "k\n0\n");
    assert_done(run_job(db,
                        "source: {csv: first.csv}\ntarget: {sql: {dsn: DSN, queries: SELECT 1}}",
                        STATS),
                "");

    db_run(db, "BEGIN; SELECT n FROM t WHERE k = 11 FOR UPDATE");
    test_process up = test_weir_start("run", "up.yaml", "--stats", "up.json");
    test_process down = test_weir_start("run", "down.yaml", "--stats", "down.json");
    db_await_waiters(db, 2);
    db_run(db, "COMMIT");
    test_result results[] = {assert_done(test_wait(up), ""), assert_done(test_wait(down), "")};

    assert_rows(db, "SELECT min(n), max(n) FROM t", "101|101\n");
    cr_assert_gt(stat_of("up.json", "retries") + stat_of("down.json", "retries"), 0);
    cr_assert_eq(stat_of("up.json", "seen") + stat_of("down.json", "seen"), 42);
    test_assert_contains(test_format("%s%s", results[0].err, results[1].err),
                         "commit of 1 records");
}

/* Each is one transaction, so the loser starts again from its first row. */
ON_SERVERS(retry, two_upserts_deadlock)
{
    make_counters(db, 3);
    test_write("up.csv", "k,n\n1,1\n2,1\n3,1\n");
    test_write("down.csv", "k,n\n3,2\n2,2\n1,2\n");
    db_run(db, "BEGIN; SELECT n FROM t WHERE k = 2 FOR UPDATE");
    test_process up = test_weir_start("load", "up.csv", db->place, "--table", "t", "--mode",
                                      "upsert", "--key", "k", "--stats", "up.json");
    test_process down = test_weir_start("load", "down.csv", db->place, "--table", "t", "--mode",
                                        "upsert", "--key", "k", "--stats", "down.json");
    db_await_waiters(db, 2);
    db_run(db, "COMMIT");
    assert_done(test_wait(up), "3 updated");
    assert_done(test_wait(down), "3 updated");
    assert_rows(db, "SELECT count(DISTINCT n) FROM t", "1\n");
    cr_assert_gt(stat_of("up.json", "retries") + stat_of("down.json", "retries"), 0);
}

ON_SERVERS(retry, an_upsert_updates_a_key_that_was_just_added)
{
    make_counters(db, 1);
    db_run(db, "BEGIN; INSERT INTO t VALUES (2, 0)");
    test_process process = test_weir_start("load", test_write("t.csv", "k,n\n2,5\n"), db->place,
                                           "--mode", "upsert", "--key", "k");
    db_await_waiters(db, 1);
    db_run(db, "COMMIT");
    assert_done(test_wait(process), "1 updated");
    assert_rows(db, "SELECT n FROM t WHERE k = 2", "5\n");
}

/* Locks that stop, in turn, any reading, the BEGIN and the COMMIT. */
ON_SQLITE(retry, a_busy_file)
{
    const char *locks[] = {"BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN; SELECT * FROM t"};

    make_counters(db, 20);
    job_write(db, "job.yaml", SQL "    queries: UPDATE t SET n = n + 1 WHERE k = $log->{k}\n");
    for (int i = 0; i < 3; i++) {
        db_run(db, "%s", locks[i]);
        test_process process = test_weir_start("run", "job.yaml", "--again", STATS);
        await_log(process, "retry 1");
        db_run(db, "COMMIT");
        assert_done(test_wait(process), "locked");
        cr_assert_gt(stat_of("stats.json", "retries"), 0);
    }
    assert_rows(db, "SELECT min(n), max(n) FROM t", "3|3\n");

    db_run(db, "BEGIN IMMEDIATE");
    assert_failed(run_job(db, SQL "    max_retries: 1\n    queries: DELETE FROM t\n", STATS),
                  "max_retries");
}

ON_SERVERS(retry, a_restarted_server)
{
    database_reserve_server(db);
    const char *job =
        SQL "    commit_every: 10\n"
            "    initialize:\n"
            "      - UPDATE t SET n = n + 10 WHERE k = 1\n"
            "      - CREATE TEMPORARY TABLE step AS SELECT 1 AS size\n"
            "    queries: UPDATE t SET n = n + (SELECT size FROM step) WHERE k = $log->{k}\n";

    make_counters(db, 300);
    write_numbered("u.csv", "k\n", "%d\n", 1, 300);
    db_run(db, "CREATE TABLE u (k INTEGER PRIMARY KEY)");
    db_run(db, "BEGIN; SELECT n FROM t WHERE k = 25 FOR UPDATE; INSERT INTO u VALUES (25)");
    test_process updates =
        test_weir_start("run", job_write(db, "t.yaml", job), "--stats", "t.json");
    db_await_waiters(db, 1);
    test_process rows = test_weir_start(
        "run",
        job_write(db, "u.yaml",
                  "source: {csv: u.csv}\ntarget: {TABLE{table: u, commit_every: 10}}"),
        "--stats", "u.json");
    db_await_waiters(db, 2);

    /* Held still, they cannot slip through between the end of our lock and of the server. */
    kill(updates.pid, SIGSTOP);
    kill(rows.pid, SIGSTOP);
    test_process restart = test_start((const char *[]){SERVERS_SCRIPT, "restart", db->name, NULL});
    struct pollfd ours = {.fd = db_socket(db), .events = POLLRDHUP};
    cr_assert_eq(poll(&ours, 1, -1), 1);
    usleep(50000);
    kill(updates.pid, SIGCONT);
    kill(rows.pid, SIGCONT);
    database_disconnect(db);
    assert_done(test_wait(restart), "");

    assert_done(test_wait(updates), "300 written");
    assert_done(test_wait(rows), "300 written");
    assert_rows(db, "SELECT min(n), max(n), sum(n) FROM t", "1|11|310\n");
    cr_assert_eq(db_count(db, "u"), 300);
    cr_assert_gt(stat_of("t.json", "retries"), 0);
    cr_assert_gt(stat_of("u.json", "retries"), 0);
}

static struct sockaddr_in loopback(unsigned port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* Passes one connection on to the server, and cuts it at its `cut`th COMMIT, which the server gets
 * only if `delivers`. The client never hears the answer. */
static void relay(int listener, unsigned port, int cut, bool delivers)
{
    struct sockaddr_in server = loopback(port);
    struct pollfd ends[] = {{accept(listener, NULL, NULL), POLLIN, 0},
                            {socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0}};
    char bytes[1 << 16];

    cr_assert_eq(connect(ends[1].fd, (struct sockaddr *)&server, sizeof server), 0);
    for (bool open = true; open && poll(ends, 2, -1) > 0;) {
        int from = ends[0].revents == 0;
        ssize_t size = read(ends[from].fd, bytes, sizeof bytes);

        open = size > 0 && !(from == 0 && memmem(bytes, (size_t)size, "COMMIT", 6) && --cut == 0);
        if (size > 0 && (open || delivers))
            cr_assert_eq(send(ends[!from].fd, bytes, (size_t)size, MSG_NOSIGNAL), size);
    }
    close(ends[0].fd);
    close(ends[1].fd);
}

/* Relays the run's connections until it ends, and cuts the first. On a machine that stalls, the
 * server may drop a login, so there need not be just two. */
static test_result relay_run(test_process process, int listener, unsigned port, int cut,
                             bool delivers)
{
    siginfo_t ended = {0};

    while (waitid(P_PID, (id_t)process.pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ended.si_pid == 0) {
        if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, 5) > 0) {
            relay(listener, port, cut, delivers);
            cut = 0;
        }
    }
    return test_wait(process);
}

ON_SERVERS(retry, a_commit_whose_answer_is_lost)
{
    struct sockaddr_in address = loopback(0);
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    database relayed = *db;

    cr_assert_eq(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    cr_assert_eq(listen(listener, 1), 0);
    cr_assert_eq(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}),
                 0);
    const char *host = strchr(db->dsn, '@');
    relayed.dsn =
        test_format("%.*s@127.0.0.1:%d%s%s", (int)(host - db->dsn), db->dsn,
                    ntohs(address.sin_port), strchr(host, '/'), db->is_mysql ? "?ssl=off" : "");
    make_counters(db, 10);
    job_write(&relayed, "job.yaml",
              SQL "    commit_every: 4\n    queries: UPDATE t SET n = n + 1 WHERE k = $log->{k}\n");

    /* The first commit and the last, each lost on its way there and on its way back. */
    for (int round = 0; round < 4; round++) {
        test_process process = test_weir_start("run", "job.yaml", "--again", STATS);
        assert_done(relay_run(process, listener, db->port, round < 2 ? 1 : 3, round % 2),
                    "10 written");
        cr_assert_eq(stat_of("stats.json", "retries"), 1);
        assert_rows(db, "SELECT min(n), max(n) FROM t",
                    test_format("%d|%d\n", round + 1, round + 1));
    }

    test_process process = test_weir_start("run", "job.yaml", "--limit", "10");
    assert_failed(relay_run(process, listener, db->port, 1, true),
                  "not known whether its 4 records");
    close(listener);
}
