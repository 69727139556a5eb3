/* MariaDB's TLS and option files. The suite's usual server has no TLS, so tests that need it start
 * one of their own, with certificates that they make. */
#include "database.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(tls, .timeout = 120);

#define IS_ENCRYPTED                                                                 \
    "SELECT variable_value > '' AS encrypted FROM information_schema.session_status" \
    " WHERE variable_name = 'ssl_cipher'"

static test_result query(const char *url, const char *sql)
{
    return test_weir("load", url, "-", "--to", "csv", "--query", sql);
}

#define assert_encrypted(url, answer) \
    cr_assert_str_eq(assert_done(query(url, IS_ENCRYPTED), "").out, "encrypted\n" answer "\n")
#define assert_no_session(url, why) assert_failed(query(url, "SELECT 1"), why)

static const char *with_file(const char *url, const char *text)
{
    return test_format("%s%cread_default_file=%s", url, strchr(url, '?') == NULL ? '?' : '&',
                       test_write("options.cnf", text));
}

/* Makes NAME.pem and NAME.key. With no `signer` it is an authority. */
static void make_certificate(const char *name, const char *signer, const char *host)
{
    const char *signing =
        signer == NULL ? ""
                       : test_format("-CA %1$s.pem -CAkey %1$s.key -addext subjectAltName=%2$s"
                                     " -addext basicConstraints=CA:FALSE",
                                     signer, host);

    assert_done(test_shell(test_format("openssl req -x509 -newkey ec -pkeyopt "
                                       "ec_paramgen_curve:prime256v1 -nodes -subj /CN=%1$s "
                                       "-keyout %1$s.key -out %1$s.pem %2$s",
                                       name, signing)),
                "");
}

static unsigned free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    cr_assert_eq(bind(probe, (struct sockaddr *)&address, sizeof address), 0);
    cr_assert_eq(getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    close(probe);
    return ntohs(address.sin_port);
}

static test_process server;

static void stop_server(void)
{
    if (server.pid > 0) {
        kill(server.pid, SIGKILL);
        test_wait(server);
    }
    server.pid = 0;
}

/* It has no accounts, so it needs no installing. Its address is not 127.0.0.1, for which
 * Connector/C 3.4 never compares the host's name. Returns its URL. */
static const char *start_server(const char *host)
{
    const char *url = NULL;

    make_certificate("ca", NULL, NULL);
    make_certificate("server", "ca", host);
    assert_done(test_shell("mkdir -p data/test"), "");
    /* Another program may take the port first, and the server then ends. */
    for (int tries = 0; url == NULL; tries++) {
        unsigned port = free_port();

        cr_assert_lt(tries, 5, "%s", test_read(server.err_path, NULL));
        stop_server();
        server = test_start((const char *[]){
            "sh", "-c",
            test_format(
                "PATH=$PATH:/usr/sbin exec setpriv --pdeathsig KILL mariadbd --no-defaults"
                " --user=$(id -un) --datadir=$PWD/data --socket=$PWD/socket --port=%u"
                " --bind-address=127.0.0.2 --skip-grant-tables --debug-no-sync"
                " --tmpdir=$PWD --innodb-log-file-size=32M --innodb-flush-method=nosync"
                " --ssl-ca=$PWD/ca.pem --ssl-cert=$PWD/server.pem --ssl-key=$PWD/server.key",
                port),
            NULL});
        for (const char *log = ""; url == NULL && strstr(log, "Aborting") == NULL; usleep(20000)) {
            log = test_read(server.err_path, NULL);
            if (strstr(log, "ready for connections") != NULL)
                url = test_format("mariadb://weir@127.0.0.2:%u/test", port);
        }
    }
    return url;
}

Test(tls, is_used_when_the_server_offers_it, .fini = stop_server)
{
    const char *url = start_server("IP:127.0.0.2");

    assert_encrypted(url, "1");
    assert_encrypted(test_format("%s?ssl=on", url), "1");
    assert_encrypted(test_format("%s?ssl=off", url), "0");
    assert_encrypted(test_format("%s?ssl=off&ssl_ca=ca.pem", url), "0");
    assert_encrypted(with_file(url, "[client]\nskip-ssl\n"), "0");
    assert_encrypted(with_file(url, "[client]\nssl-mode=DISABLED\n"), "0");
    assert_encrypted(with_file(test_format("%s?ssl=0", url), "[client]\nssl\nssl-ca=ca.pem\n"),
                     "0");

    make_certificate("stranger", NULL, NULL);
    assert_encrypted(test_format("%s?ssl_ca=ca.pem", url), "1");
    assert_no_session(test_format("%s?ssl_ca=stranger.pem", url), "certificate");
    assert_no_session(with_file(url, "[client]\nssl-ca=stranger.pem\n"), "certificate");
    assert_encrypted(
        with_file(test_format("%s?ssl_ca=ca.pem", url), "[client]\nssl=0\nssl-ca=stranger.pem\n"),
        "1");

    /* The server checks a client's certificate against its own authority. */
    make_certificate("client", "ca", "DNS:client.example");
    assert_encrypted(test_format("%s?ssl_cert=client.pem&ssl_key=client.key", url), "1");
    assert_no_session(test_format("%s?ssl_cert=stranger.pem&ssl_key=stranger.key", url), "");

    /* A value that is larger than the socket's buffers, each way. */
    test_result big = assert_done(query(url, "SELECT REPEAT('x', 12000000) AS a"), "");
    assert_done(test_weir("load", test_write("big.csv", big.out), url), "1 written");
    cr_assert_str_eq(query(url, "SELECT LENGTH(a) AS n FROM big").out, "n\n12000000\n");

    /* A wait inside TLS is shown and can be stopped, like any other. */
    test_write("in.csv", "a\n1\n");
    test_write("job.yaml",
               test_format("source: {csv: in.csv}\ntarget:\n  sql: {dsn: '%s', debug: 1,"
                           " resume: false, queries: DO SLEEP(600)}\n",
                           url));
    test_process process = test_weir_start("run", "job.yaml");
    while (strstr(test_read(process.err_path, NULL), "still waiting") == NULL) {
        cr_assert_null(strstr(test_read(process.err_path, NULL), "weir: "), "%s",
                       test_read(process.err_path, NULL));
        usleep(5000);
    }
    kill(process.pid, SIGTERM);
    cr_assert_neq(test_wait(process).status, 0);
}

Test(tls, a_certificate_for_another_host_is_refused, .fini = stop_server)
{
    const char *url = start_server("DNS:other.example");

    assert_encrypted(url, "1");
    assert_no_session(test_format("%s?ssl_ca=ca.pem", url), "TLS/SSL error");
    assert_no_session(with_file(url, "[client]\nssl_ca = ca.pem\n"), "TLS/SSL error");
    assert_no_session(with_file(url, "[client]\nssl-verify-server-cert\n"), "TLS/SSL error");
    assert_no_session(
        with_file(test_format("%s?ssl_ca=ca.pem", url), "[client]\nskip-ssl-verify-server-cert\n"),
        "TLS/SSL error");
    assert_encrypted(test_format("%s?ssl_ca=ca.pem&ssl_verify_server_cert=off", url), "1");

    /* Only the name is let off. The authority and the fingerprint still count. */
    const char *any_host = test_format("%s?ssl_verify_server_cert=off", url);
    make_certificate("stranger", NULL, NULL);
    assert_no_session(test_format("%s&ssl_ca=stranger.pem", any_host), "certificate");
    assert_no_session(
        with_file(any_host, test_format("[client]\nssl-ca=ca.pem\nssl-fp=%040d\n", 0)),
        "ingerprint");
}

ON_MARIADB(tls, a_demand_is_never_met_in_the_clear)
{
    const char *settings[] = {"ssl=on", "ssl_ca=ca.pem", "ssl_verify_server_cert=1",
                              "ssl_cert=ca.pem&ssl_key=ca.key"};
    const char *files[] = {"[client]\nssl\nssl-verify-server-cert\n",
                           "[client]\nssl\n",
                           "[weir]\n  loose_ssl = TRUE  # always\r\n",
                           "[client-server]\nssl-mode=REQUIRED\n",
                           "[client]\nssl-cert=ca.pem\nssl-key=ca.key\n",
                           "!include inner.cnf\n",
                           "!includedir .d\n"};

    make_certificate("ca", NULL, NULL);
    test_write("inner.cnf", "[client-mariadb]\nenable-ssl\n");
    assert_done(
        test_shell("mkdir .d && cp inner.cnf .d/b.cnf && printf '[client]\\nssl=0' >.d/a.cnf"
                   " && cp .d/a.cnf .d/c.old"),
        "");
    assert_encrypted(db->place, "0");
    assert_encrypted(with_file(db->place, "[mysqld]\nssl\n[client]\n# ssl\npager\n"), "0");
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        assert_no_session(test_format("%s?%s", db->place, settings[i]), "TLS");
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        assert_no_session(with_file(db->place, files[i]), "TLS");

    test_write(".my.cnf", "[client]\nssl\n");
    setenv("HOME", test_folder(), 1);
    assert_no_session(db->place, "TLS");
}

ON_MARIADB(tls, unclear_settings_are_refused)
{
    assert_refused(query(test_format("%s?ssl=perhaps", db->place), "SELECT 1"),
                   "ssl must be on or off");
    cr_assert_neq(query(with_file(db->place, "[client]\nssl-mode=some\n"), "SELECT 1").status, 0);
    assert_no_session(test_format("%s?read_default_file=none.cnf", db->place),
                      "cannot read the option file none.cnf");
    assert_no_session(with_file(db->place, "!include options.cnf\n"), "include each other");
}

ON_MARIADB(tls, option_files_give_what_the_address_lacks)
{
    const char *url = with_file(
        test_format("mariadb://localhost:%u/%s?read_default_group=mine", db->port, db->own_name),
        "[client]\nuser = nobody\ndatabase = other\nsocket = no.socket\ncompress\n[mine]\nuser = "
        "weir\n"
        "password = \"" DATABASE_PASSWORD "\" # quoted\ninit-command = 'SET @a = \"x #\\sy\"'\n");

    cr_assert_str_eq(
        assert_done(query(url, "SELECT DATABASE() AS d, CONVERT(@a, CHAR) AS a"), "").out,
        test_format("d,a\n%s,x # y\n", db->own_name));
}
