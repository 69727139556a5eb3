/* Generated jobs give the same bytes and counts on any number of threads, and lose no record. */
#include "jobs.h"

#include <inttypes.h>
#include <string.h>

TestSuite(random_jobs, .timeout = 300);

enum { JOBS = 24, ROWS = 700, MOST_TARGETS = 3 };

typedef struct generator {
    test_random random;
    bool loops; /* a job has backward routes or steps with state, since a loop has no order */
    int labels;
} generator;

static int below(generator *make, int limit)
{
    return (int)test_random_below(&make->random, (uint64_t)limit);
}

static const char *condition(generator *make)
{
    int modulus = 2 + below(make, 6), remainder = below(make, modulus);
    return test_format("'(r.id + r.n) %% %d %s %d'", modulus,
                       below(make, 3) ? "~=" : "==", remainder);
}

static const char *script(generator *make, const char *body)
{
    const char *workers = make->loops && below(make, 2) ? ", workers: all" : "";
    return test_format("script: 'local seen = 0 function each(self, r) %s end'%s", body, workers);
}

/* `earlier` is the label of a step before this one in its pipe, or 0. */
static const char *routing_step(generator *make, int earlier)
{
    const char *route = "self:recycle(r)";

    if (!make->loops)
        return script(make, "seen = seen + 1 r.n = r.n + seen % 3 "
                            "if seen % 5 == 0 then self:eject(r) else return r end");
    if (earlier != 0 && below(make, 3) > 0)
        route = test_format("self:inject_%s(\"s%d\", r)", below(make, 2) ? "at" : "after", earlier);
    else if (below(make, 2))
        route = "self:inject(r)";
    return script(make, test_format("if r.hops < 2 and r.id %% %d == 0 then "
                                    "r.hops = r.hops + 1 %s else return r end",
                                    2 + below(make, 4), route));
}

static const char *make_steps(generator *make, int depth);

static const char *step_body(generator *make, int depth, int earlier)
{
    switch (below(make, depth < 3 ? 9 : 7)) {
    case 0:
        return test_format("filter: %s", condition(make));
    case 1:
        return test_format("set: {n: '(r.n * 3 + %d) %% 1000'}", below(make, 9));
    case 2:
        return "explode: {column: tags, separator: '|'}";
    case 3:
        return make->loops ? "set: {tags: upper(r.tags)}" : "unique: [n, tags]";
    case 4:
        return script(make, "if r.n % 11 == 0 then self:reject(r, \"eleven\") "
                            "elseif r.n % 7 == 0 then self:emit(r) self:emit(r) else return r end");
    case 5:
    case 6:
        return routing_step(make, earlier);
    default:
        return test_format("steps: %s", make_steps(make, depth + 1));
    }
}

static const char *make_steps(generator *make, int depth)
{
    const char *list = "";

    for (int count = 1 + below(make, 4), earlier = 0; count > 0; count--) {
        int label = ++make->labels;
        const char *body = step_body(make, depth, earlier);
        const char *allow = below(make, 3) ? "" : test_format(", allow: %s", condition(make));
        const char *batch =
            below(make, 3) ? "" : test_format(", batch_size: %d", 1 + below(make, 90));
        list = test_format("%s\n {label: s%d, %s%s%s%s},", list, label, body, allow, batch,
                           below(make, 12) ? "" : ", enabled: false");
        earlier = label;
    }
    return test_format("[%s]", list);
}

static const char *make_job(generator *make, int targets)
{
    const char *job = test_format("batch_size: %d\nrejects: out0\n", 1 + below(make, 300));

    job = test_format("%ssource: {csv: {path: [in.csv, in.csv, in.csv],\n"
                      "  types: {id: integer, n: integer, hops: integer}}}\nsteps: %s\ntargets:\n",
                      job, make_steps(make, 0));
    for (int i = 1; i <= targets; i++) {
        const char *allow = below(make, 2) ? "" : test_format(", allow: %s", condition(make));
        const char *steps = below(make, 2) ? "" : test_format(", steps: %s", make_steps(make, 2));
        job = test_format("%s- {csv: out%d%s%s}\n", job, i, allow, steps);
    }
    return job;
}

static void write_input(generator *make)
{
    static const char *const tags[] = {"a", "a|b", "c|d|e", "b"};
    weir_buffer text = {0};

    weir_buffer_printf(&text, "id,n,hops,tags\n");
    for (int id = 0; id < ROWS; id++) {
        int n = below(make, 200);
        weir_buffer_printf(&text, "%d,%d%s,0,%s\n", id, n, n == 0 ? "x" : "", tags[below(make, 4)]);
    }
    test_write("in.csv", text.data);
    weir_buffer_free(&text);
}

static const char *result_with(const char *job, int targets, int threads, weir_job_counts *counts)
{
    *counts = must_run(job, &(weir_job_options){.threads = threads});
    cr_assert_eq(counts->read, 3 * ROWS);
    cr_assert_eq(counts->read + counts->created,
                 counts->written + counts->dropped + counts->rejected, "%s", job);

    const char *result = test_format("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", counts->written,
                                     counts->dropped, counts->rejected);
    for (int i = 0; i <= targets; i++)
        result = test_format("%s%s", result, test_read(test_format("out%d", i), NULL));
    return result;
}

static uint64_t lines_of(const char *name)
{
    uint64_t count = 0;

    for (const char *at = test_read(name, NULL); *at != '\0'; at++)
        count += *at == '\n';
    return count;
}

Test(random_jobs, output_is_the_same_for_any_threads_and_every_record_is_counted)
{
    weir_job_counts counts, total = {0};

    for (uint64_t seed = 1; seed <= JOBS; seed++) {
        generator make = {{seed}, .loops = seed % 2 == 0};
        int targets = 1 + below(&make, MOST_TARGETS);
        write_input(&make);
        const char *job = make_job(&make, targets);

        const char *serial = result_with(job, targets, 1, &counts);
        cr_assert(strcmp(result_with(job, targets, 2, &counts), serial) == 0, "%s", job);
        cr_assert(strcmp(result_with(job, targets, 7, &counts), serial) == 0, "%s", job);
        if (targets == 1 && counts.written > 0) {
            cr_assert_eq(lines_of("out1"), 1 + counts.written, "%s", job);
            cr_assert_eq(lines_of("out0"), counts.rejected, "%s", job);
        }
        total.created += counts.created;
        total.written += counts.written;
        total.dropped += counts.dropped;
    }
    cr_assert(total.created > 0 && total.written > 0 && total.dropped > 0);
}
