/* Whole jobs on real data, which is not part of the project; without it they are skipped. */
#include "jobs.h"

#include <stdio.h>
#include <string.h>

TestSuite(real_data, .timeout = 120);

static const int thread_counts[] = {1, 2, 7};

/* Runs it with each thread count, wants the same bytes each time, and gives the last counts. */
static weir_job_counts run_shared(const char *name, const char *output)
{
    const char *path = test_shared_path(test_format("acceptance/jobs/%s", name)), *first = NULL;
    weir_job *job = weir_job_create();
    outcome result = {0};
    size_t size = 0, first_size = 0;

    weir_job_read_file(job, path);
    for (size_t i = 0; i < sizeof thread_counts / sizeof *thread_counts; i++) {
        remove(test_path(output));
        result = run_job(job, &(weir_job_options){thread_counts[i], .stats_path = "stats.json"});
        cr_assert_eq(result.status, WEIR_OK, "%s", result.message);
        const char *bytes = test_read(output, &size);
        if (i == 0) {
            first = bytes;
            first_size = size;
        }
        cr_assert(size == first_size && memcmp(bytes, first, size) == 0);
    }
    weir_job_destroy(job);
    return result.counts;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0, size = strlen(part);

    for (; *text != '\0'; text++)
        count += *text == *part && strncmp(text, part, size) == 0;
    return count;
}

Test(real_data, join)
{
    weir_job_counts counts = run_shared("join.yaml", "geo.db");
    const char *rejects = test_read("rejects.jsonl", NULL);

    cr_assert(counts.read == 3987 && counts.written == 3977 && counts.rejected == 10);
    cr_assert_eq(occurrences(rejects, "\"segment\":\"country\""), 10);
    cr_assert_eq(occurrences(rejects, ",\\\"XK\\\","), 8);
    must_run("source: {sqlite: {path: geo.db, query: \"SELECT DISTINCT country FROM regions "
             "WHERE code LIKE 'NA-%'\"}}\n" TARGET,
             NULL);
    assert_file("out.csv", "country\nNamibia\n");
}

Test(real_data, routes)
{
    weir_job_counts counts = run_shared("routes.yaml", "runways.csv");
    const char *rows = test_read("runways.csv", NULL);
    const struct {
        const char *ending;
        size_t count;
    } kinds[] = {{",paved\n", 22055}, {",grass\n", 12987}, {",other\n", 8233},
                 {",gravel\n", 2540}, {",water\n", 855},   {",unknown\n", 452}};

    cr_assert(counts.read == 48184 && counts.written == 47122 && counts.dropped == 1062);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        cr_assert_eq(occurrences(rows, kinds[i].ending), kinds[i].count, "%s", kinds[i].ending);
    test_assert_contains(test_read("stats.json", NULL), "\"unmapped\": 8233");
    test_assert_contains(test_read("stats.json", NULL), "\"surfaces\": 8233");
}

Test(real_data, orders)
{
    test_random random = {3};
    weir_buffer input = {0}, wanted = {0};

    weir_buffer_printf(&input, "id,ordered_at,customer,country,status,quantity,price,note\n");
    weir_buffer_printf(&wanted, "id,ordered_at,customer,country,total,note\n");
    for (int id = 0; id < 30000; id++) {
        int quantity = 1 + (int)test_random_below(&random, 20);
        int cents = (int)test_random_below(&random, 100000), total = quantity * cents;
        bool cancelled = test_random_below(&random, 8) == 0;
        weir_buffer_printf(&input, "%d,2024-01-02,007,de,%s,%d,%d.%02d,\"a, \"\"b\"\"\"\n", id,
                           cancelled ? "cancelled" : "paid", quantity, cents / 100, cents % 100);
        if (!cancelled)
            weir_buffer_printf(&wanted, "%d,2024-01-02,007,DE,%d.%02d,\"a, \"\"b\"\"\"\n", id,
                               total / 100, total % 100);
    }
    test_write("orders.csv", test_keep(input.data));
    test_keep(wanted.data);
    run_shared("orders.yaml", "totals.csv");
    cr_assert(strcmp(test_read("totals.csv", NULL), wanted.data) == 0);
}
