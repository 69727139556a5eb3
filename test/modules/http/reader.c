/* URLs as inputs. The server answers GET /NAME with the very bytes of the file NAME.http. */
#include "support/lines.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int listener;
static pthread_t thread;

/* It adds each request to the file `requests`, and hangs up unless the name is `stall`. */
static void answer(int connection)
{
    char request[4096] = "", bytes[4096], name[256];
    size_t size = 0;

    for (ssize_t got = 1; got > 0 && strstr(request, "\r\n\r\n") == NULL; size += (size_t)got)
        if ((got = recv(connection, request + size, sizeof request - 1 - size, 0)) < 0)
            return;

    int log = open("requests", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dprintf(log, "%s", request);
    close(log);
    snprintf(name, sizeof name, "%.*s.http", (int)strcspn(request + 5, " ?"), request + 5);

    int file = open(name, O_RDONLY | O_CLOEXEC);
    for (ssize_t got; (got = read(file, bytes, sizeof bytes)) > 0;)
        send(connection, bytes, (size_t)got, MSG_NOSIGNAL);
    close(file);
    if (strcmp(name, "stall.http") == 0)
        recv(connection, bytes, 1, 0);
}

static void *serve(void *unused)
{
    for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        answer(connection);
        close(connection);
    }
    return unused;
}

/* Lines of sh find the server at $AT, and with a password at $SECRET. */
static void start_server(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    test_folder();
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
              listen(listener, 8) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    setenv("no_proxy", "*", 1);
    setenv("AT", test_format("http://127.0.0.1:%d", ntohs(address.sin_port)), 1);
    setenv("SECRET", test_format("http://ann:hunter2@127.0.0.1:%d", ntohs(address.sin_port)), 1);
    cr_assert_eq(pthread_create(&thread, NULL, serve, NULL), 0);
}

static void stop_server(void)
{
    shutdown(listener, SHUT_RDWR);
    pthread_join(thread, NULL);
    close(listener);
}

TestSuite(url, .init = start_server, .fini = stop_server, .timeout = 120);

static void respond(const char *name, const char *rest)
{
    test_write(test_format("%s.http", name), test_format("HTTP/1.1 %s", rest));
}

/* Runs a line that makes the file, and serves that. */
static void offer(const char *name, const char *line)
{
    must_print(
        test_format("n='%s'; %s; (printf 'HTTP/1.1 200 OK\\r\\nContent-Length: %%d\\r\\n\\r\\n' "
                    "$(wc -c <$n); cat $n) >$n.http",
                    name, line),
        "");
}

Test(url, takes_the_format_and_table_from_the_path_and_asks_once)
{
    offer("my%20rows.tsv.gz",
          "(printf 'id\\tv\\n'; seq 150000 | sed 's/$/\\t1/'; printf '0\\tx\\n') | gzip >$n");
    must_print("weir load \"$AT/my%20rows.tsv.gz?as=x.json\" t.db; grep -c GET requests;"
               "sqlite3 t.db 'select count(*), max(typeof(v)) from \"my rows\"'",
               "1\n150001|text\n");
    must_fail("weir load $AT t.db", "give --table");
    must_fail("weir load $AT/t.db out.csv --query 'select 1'", "takes no URL");
}

Test(url, serves_every_format_and_archives)
{
    test_write("a.csv", "id\n1\n");
    offer("a.xlsx", "weir load a.csv $n");
    offer("a.parquet", "weir load a.csv $n");
    offer("a.zip", "zip -q $n a.csv a.xlsx");
    offer("export", "zip -q one.zip a.csv; mv one.zip $n");
    must_print("weir load $AT/a.xlsx $AT/a.parquet \"$AT/a.zip/*.csv?k=1\" $AT/a.zip/a.xlsx "
               "$AT/export - --to csv",
               "id\n1\n1\n1\n1\n1\n");
}

Test(url, follows_redirects_but_keeps_the_password_from_other_servers)
{
    offer("a.csv", "printf 'id\\n1\\n' >$n");
    respond("near", "302 X\r\nLocation: /a.csv\r\nContent-Length: 4\r\n\r\nmove");
    respond("far", test_format("301 X\r\nLocation: http://localhost%s/a.csv\r\n\r\n",
                               strrchr(getenv("AT"), ':')));
    respond("loop", "302 X\r\nLocation: /loop\r\n\r\n");
    must_print("weir load $SECRET/near - --to csv; grep -c Authorization requests", "id\n1\n2\n");
    must_print("rm requests; weir load $SECRET/far - --to csv; grep -c Authorization requests",
               "id\n1\n1\n");
    must_fail("weir load $AT/loop out.csv", "redirected more than 10 times");
}

Test(url, keeps_nothing_of_a_download_that_fails)
{
    static const char *const cases[][3] = {
        {"gone", "404 X\r\nContent-Length: 5\r\n\r\nid\n1\n", "the server answered 404"},
        {"part", "206 X\r\nContent-Length: 5\r\n\r\nid\n1\n", "the server answered 206"},
        {"short", "200 X\r\nContent-Length: 50\r\n\r\nid\n1\n2\n", "was cut off"},
        {"chunks", "200 X\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nid\n1\n\r\n", "was cut off"},
        {"stall", "200 X\r\nContent-Length: 50\r\n\r\nid\n1\n2\n", "stalled for 1 s"},
    };

    must_print("sqlite3 t.db 'create table t (id)'", "");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        respond(cases[i][0], cases[i][1]);
        const char *said = must_fail(
            test_format("weir load \"$SECRET/%s?key=hunter2\" t.db --table t --mode append "
                        "--commit-every 1 --max-silence %d",
                        cases[i][0], strcmp(cases[i][0], "stall") == 0 ? 1 : 100),
            cases[i][2]);
        test_assert_contains(said, test_format("%s/%s: ", getenv("AT"), cases[i][0]));
        cr_assert_null(strstr(said, "hunter2"), "%s", said);
    }
    must_print("sqlite3 t.db 'select count(*) from t'", "0\n");
    respond("stall", "200 X\r\nContent-Length: 99999999999999\r\n\r\nid\n");
    must_fail("weir load $AT/stall out.csv", "`max_fetch`");
    respond("endless", "200 X\r\n\r\nid\n1\n2\n3\n");
    must_fail("weir load $AT/endless out.csv --max-fetch 5", "`max_fetch`");
    cr_assert_null(strstr(
        must_fail("weir load http://ann:hun/ter2@127.0.0.1/a out.csv", "well-formed"), "ter2"));
}

#define LOAD(token)                                                                            \
    "weir load \"$SECRET/t.csv?key=" token "\" t.db --mode append --once --rejects bad.jsonl " \
    "--type id=integer"
#define IDS "; sqlite3 t.db 'select group_concat(id) from t'"

Test(url, has_a_position_and_shows_no_secret)
{
    offer("t.csv", "printf 'id\\n1\\n2\\nx\\n' >$n");
    must_print(LOAD("hunter2") " --stats s.json --report r.html --trace t.json 2>said" IDS,
               "1,2\n");
    must_print(
        LOAD("hunter2") " --print-job >job.yaml; rm requests;"
                        "WEIR_SOURCE_URL=\"$SECRET/t.csv?hunter2\" weir check job.yaml 2>>said;"
                        "test ! -e requests && grep -c 'not fetched' said; grep -l hunter2 *; wc "
                        "-l <bad.jsonl",
        "1\n1\n");
    must_print(LOAD("renewed") IDS "; wc -l <bad.jsonl", "1,2\n1\n");
    offer("t.csv", "printf 'id\\n3\\n4\\n5\\n' >$n");
    must_print(LOAD("renewed") IDS "; wc -l <bad.jsonl", "1,2,3,4,5\n1\n");
    offer("t.csv", "echo 6 >>$n");
    must_fail(LOAD("renewed"), "t.csv has changed");
}

Test(url, tells_queries_apart_in_rejects)
{
    offer("t.csv", "printf 'id\\n1\\nx\\n' >$n");
    must_print("for day in 1 2 1; do weir load $AT/t.csv?day=$day - --to csv --type id=integer "
               "--rejects bad.jsonl >/dev/null; done; wc -l <bad.jsonl",
               "2\n");
}

Test(url, verifies_certificates)
{
    offer("a.csv", "printf 'id\\n1\\n' >$n");
    respond("down", test_format("302 X\r\nLocation: %s/a.csv\r\n\r\n", getenv("AT")));
    must_print("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key "
               "-out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1",
               "");

    test_process server =
        test_start((const char *const[]){"openssl", "s_server", "-accept", "127.0.0.1:0", "-key",
                                         "key", "-cert", "cert", "-HTTP", NULL});
    const char *port =
        test_shell(
            test_format("for try in $(seq 600); do grep -q ACCEPT %s && break; sleep 0.05; done;"
                        "sed -n 's/ACCEPT.*://p' %s | tr -d '\\n'",
                        server.out_path, server.out_path))
            .out;
    const char *load = "SSL_CERT_FILE=cert CURL_CA_BUNDLE= weir load https:";
    test_result trusted =
        test_shell(test_format("%s//127.0.0.1:%s/a.csv.http - --to csv", load, port));
    test_result unknown =
        test_shell(test_format("weir load https://127.0.0.1:%s/a.csv.http out.csv", port));
    test_result misnamed =
        test_shell(test_format("%s//localhost:%s/a.csv.http out.csv", load, port));
    test_result lowered = test_shell(test_format("%s//127.0.0.1:%s/down.http out.csv", load, port));
    kill(server.pid, SIGTERM);
    test_wait(server);

    cr_assert_str_eq(trusted.out, "id\n1\n", "%s", trusted.err);
    test_assert_contains(unknown.err, "certificate is not trusted");
    test_assert_contains(misnamed.err, "certificate is not trusted");
    test_assert_contains(lowered.err, "less safe");
    cr_assert_not(test_exists("out.csv"));
}
