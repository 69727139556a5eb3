#include "../../files/formats.h"
#include "server.h"

#include <signal.h>
#include <unistd.h>

TestSuite(http, .timeout = 60);

static void start(server *peer, const char *lines, const char *options, const char *rest)
{
    server_start(peer);
    test_write("in.csv", test_format("v\n%s", lines));
    test_write("job.yaml",
               test_format("source: {csv: in.csv}\n"
                           "target: {http: {url: 'http://ann:hunter2@127.0.0.1:%d/in?k=hunter2',"
                           " retry_wait: 0.001, %s}}\n%s",
                           peer->port, options, rest));
}

static test_result post(server *peer, const char *lines, const char *options, const char *rest)
{
    start(peer, lines, options, rest);
    test_result result = test_weir("run", "job.yaml");
    server_stop(peer);
    cr_expect_null(strstr(result.err, "hunter2"), "%s", result.err);
    return result;
}

static void expect_success(test_result result, const server *peer, size_t requests)
{
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_eq(peer->count, requests, "there were %zu requests", (size_t)peer->count);
}

static const char *key_of(const request *got)
{
    const char *header = strstr(got->text.data, "Idempotency-Key: ");

    cr_assert_not_null(header);
    return test_format("%.*s", (int)strcspn(header, "\r"), header);
}

Test(http, posts_batches_with_headers)
{
    server peer = {0};

    expect_success(post(&peer, "a\nb\nc\n", "batch_size: 2, headers: {X-Team: red}", ""), &peer, 2);
    cr_expect_str_eq(peer.requests[0].body, json("[{'v':'a'},{'v':'b'}]"));
    cr_expect_str_eq(peer.requests[1].body, json("[{'v':'c'}]"));
    test_assert_contains(peer.requests[0].text.data, "POST /in?k=");
    test_assert_contains(peer.requests[0].text.data, "\r\nX-Team: red\r\n");
    test_assert_contains(peer.requests[0].text.data, "\r\nContent-Type: application/json\r\n");
}

Test(http, cuts_batches_whatever_the_blocks)
{
    server peer = {0}, small = {0}, idle = {0};

    expect_success(
        post(&peer, repeated("some text\n", 100000), "batch_size: 30001, format: jsonl", ""), &peer,
        4);
    for (size_t i = 0; i < 4; i++)
        cr_expect(strcmp(peer.requests[i].body,
                         repeated(json("{'v':'some text'}\n"), i < 3 ? 30001 : 9997)) == 0);
    cr_expect_str_neq(key_of(&peer.requests[0]), key_of(&peer.requests[1]));
    expect_success(post(&small, "a\nb\nc\n", "max_body: 25", ""), &small, 2);
    expect_success(post(&idle, "", "", ""), &idle, 0);
}

Test(http, retries_with_the_same_key)
{
    server peer = {.answers = {"500 X", DROP, HANG, "429 X\r\nRetry-After: 1"}};

    expect_success(post(&peer, "a\n", "timeout: 0.5", ""), &peer, 5);
    for (size_t i = 1; i < 5; i++) {
        cr_expect_str_eq(peer.requests[i].body, peer.requests[0].body);
        cr_expect_str_eq(key_of(&peer.requests[i]), key_of(&peer.requests[0]));
    }
    cr_expect_geq(peer.requests[4].time - peer.requests[3].time, 1);
}

Test(http, repeats_keys_in_another_run_only_when_asked)
{
    server peers[4] = {0};

    for (int i = 0; i < 4; i++)
        expect_success(post(&peers[i], "a\n", i < 2 ? "" : "idempotency_seed: may", ""), &peers[i],
                       1);
    cr_expect_str_neq(key_of(peers[0].requests), key_of(peers[1].requests));
    cr_expect_str_eq(key_of(peers[2].requests), key_of(peers[3].requests));
}

Test(http, gives_up_and_counts_what_was_delivered)
{
    server peer = {.answers = {"200 X", "500 X", "500 X"}}, silent = {.answers = {HANG}};
    test_result result = post(&peer, "a\nb\nc\nd\n", "batch_size: 2, retries: 1", "rejects: bad");

    expect_failure(result, "in.csv:4", "answered 500");
    expect_failure(result, "2 tries", "2 records");
    test_assert_contains(result.err, "already");
    expect_failure(post(&silent, "a\n", "retries: 0, timeout: 0.2", ""), "in.csv:2", "timeout");
}

Test(http, follows_only_redirects_that_keep_body_and_server)
{
    server found = {.answers = {"302 X\r\nLocation: /b"}};
    server moved = {.answers = {"307 X\r\nLocation: /b"}}, away = {0}, other = {0};

    expect_failure(post(&found, "a\n", "", ""), "answered 302", "not followed");
    cr_expect_eq(found.count, 1);
    expect_success(post(&moved, "a\n", "", ""), &moved, 2);
    test_assert_contains(moved.requests[1].text.data, "POST /b ");
    cr_expect_str_eq(moved.requests[1].body, moved.requests[0].body);

    server_start(&other);
    away.answers[0] = test_format("307 X\r\nLocation: http://127.0.0.1:%d/", other.port);
    expect_failure(post(&away, "a\n", "", ""), "answered 307", "not followed");
    server_stop(&other);
    cr_expect_eq(other.count, 0);
}

Test(http, a_redirect_to_the_same_server_keeps_the_credentials)
{
    server moved = {0};

    start(&moved, "a\n", "", "");
    __atomic_store_n(&moved.answers[0],
                     test_format("308 X\r\nLocation: http://127.0.0.1:%d/b", moved.port),
                     __ATOMIC_RELEASE);
    test_result result = test_weir("run", "job.yaml");
    server_stop(&moved);
    expect_success(result, &moved, 2);
    test_assert_contains(moved.requests[1].text.data, "POST /b ");
    for (size_t i = 0; i < 2; i++)
        test_assert_contains(moved.requests[i].text.data, "Authorization: Basic YW5uOmh1bnRlcjI=");
}

Test(http, finds_the_refused_record)
{
    server strict = {0}, lenient = {0}, locked = {.answers = {"401 X"}},
           tight = {.answers = {"413 X"}};

    expect_failure(post(&strict, "a\nb\nbad\nd\n", "", ""), "answered 422", "it says");
    cr_expect_eq(strict.count, 1);
    expect_success(post(&lenient, "a\nb\nbad\nd\n", "", "rejects: bad"), &lenient, 5);
    cr_expect_str_eq(lenient.requests[1].body, json("[{'v':'a'},{'v':'b'}]"));
    cr_expect_str_eq(lenient.requests[4].body, json("[{'v':'d'}]"));
    test_assert_contains(test_read("bad", NULL), json("'line':4"));
    expect_failure(post(&locked, "a\nb\n", "", "rejects: bad"), "in.csv:2", "answered 401");
    expect_success(post(&tight, "a\nb\n", "", ""), &tight, 3);
}

Test(http, keeps_to_the_rate_limit)
{
    server peer = {0};
    struct timespec before;

    clock_gettime(CLOCK_MONOTONIC, &before);
    expect_success(post(&peer, "a\nb\nc\nd\n", "batch_size: 1, rate_limit: 10", ""), &peer, 4);
    cr_expect_geq(peer.requests[3].time - (double)before.tv_sec - (double)before.tv_nsec / 1e9,
                  0.3);
}

Test(http, refuses_options_that_would_change_the_request)
{
    const char *cases[][2] = {
        {"headers: {A: \"hunter2\\r\\nB: c\"}", "line break"},
        {"headers: {'A: b': c}", "name"},
        {"headers: {content-length: 1}", "set by weir"},
        {"batch_size: 0", "at least 1"},
        {"timeout: 0", "timeout"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        server peer = {0};
        expect_failure(post(&peer, "a\n", cases[i][0], ""), "job.yaml:2", cases[i][1]);
        cr_expect_eq(peer.count, 0);
    }
    expect_failure(run_job("source: {csv: in.csv}\ntarget: {http: 'file:out'}"), "job.yaml:2",
                   "https://");
}

Test(http, notices_a_cancel)
{
    const char *answers[] = {HANG, "503 X\r\nRetry-After: 200"};

    for (size_t i = 0; i < 2; i++) {
        server peer = {.answers = {answers[i]}};
        start(&peer, "a\n", "timeout: 200", "");
        test_process process = test_weir_start("run", "job.yaml");
        while (peer.count == 0)
            usleep(5000);
        kill(process.pid, SIGINT);
        cr_expect_eq(test_wait(process).status, 128 + SIGINT);
        server_stop(&peer);
    }
}
