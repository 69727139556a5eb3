#include "numbers.h"

#include <engine/cgroup.h>
#include <engine/engine.h>
#include <sched.h>
#include <sys/stat.h>

TestSuite(profile, .timeout = 120);

HANDLER(keep_half)
{
    return weir_forward(self, count / 2);
}

static weir_status ignore(weir_instance *self, void *item, void *arg)
{
    (void)self, (void)item, (void)arg;
    return WEIR_OK;
}

static weir_instance *finished_run(int threads, size_t trace_capacity)
{
    const weir_segment shape = {
        .label = "main",
        .batch_size = 100,
        WEIR_CHILDREN(WEIR_PROCESS("\"half\"\\\n", keep_half, .allow = is_even, .workers = 2),
                      WEIR_PROCESS("off", pass, .disabled = true, .blocking = true))};
    weir_source source = {.read = count_up, .decode = copy, .arg = &(range){0, 7000}};
    weir_target target = weir_callback_target(ignore, NULL);
    weir_instance *root =
        start_with(&shape, (weir_options){.threads = threads, .trace_capacity = trace_capacity});

    cr_assert_eq(weir_elapsed_ns(root), 0);
    cr_assert_eq(weir_run(root, &source, 1, &target, 1), WEIR_OK);
    return root;
}

Test(profile, every_stage_has_its_figures)
{
    static const char *const expected[] = {"source 0 7000 0 1000",
                                           "source/decode 7000 7000 0 70",
                                           "main/\"half\"\\\n 3500 1750 3500 35",
                                           "main/off 0 0 5250 0",
                                           "target/encode 5250 5250 0 53",
                                           "target 5250 0 0 53"};
    weir_instance *root = finished_run(3, 0), *stage = NULL;
    size_t i = 0;

    for (; (stage = weir_stage(root, i)) != NULL; i++) {
        weir_figures figures = weir_figures_of(stage);
        cr_assert_str_eq(test_format("%s %d %d %d %d", weir_path(stage), (int)figures.items_in,
                                     (int)figures.items_out, (int)figures.skipped,
                                     (int)figures.batches),
                         expected[i]);
        cr_assert(figures.batch_size == 100 && figures.queued == 0);
        cr_assert_eq(figures.busy_ns > 0, figures.batches > 0);
    }
    cr_assert(i == 6 && weir_elapsed_ns(root) == weir_elapsed_ns(root));
    weir_destroy(root);
}

Test(profile, the_trace_holds_every_run_up_to_its_capacity)
{
    weir_instance *root = finished_run(3, 5000);
    uint64_t decoded = 0, written = 0;
    weir_span span;

    for (size_t i = 0; weir_trace_span(root, i, &span); i++) {
        decoded += span.stage == weir_stage(root, 1) ? span.items : 0;
        written += span.stage == weir_stage(root, 5) ? span.items : 0;
        cr_assert_eq(span.thread == 0, span.stage == weir_stage(root, 0));
        cr_assert_leq(span.start_ns + span.duration_ns, weir_elapsed_ns(root));
    }
    cr_assert(decoded == 7000 && written == 5250 && weir_trace_missed(root) == 0);
    weir_destroy(root);

    root = finished_run(WEIR_INLINE, 10);
    cr_assert(!weir_trace_span(root, 10, &span) && weir_trace_missed(root) > 1000);
    weir_destroy(root);
}

Test(profile, the_trace_is_json_whatever_the_labels)
{
    weir_instance *root = finished_run(2, 5000);
    FILE *file = fopen(test_path("trace.json"), "w"), *full = fopen("/dev/full", "w");
    weir_error error;

    cr_assert(weir_trace_write(root, file, &error) == WEIR_OK && fclose(file) == 0);
    test_result read =
        test_run("python3", "-c",
                 "import json; events = json.load(open('trace.json'))['traceEvents'];"
                 "print(sorted({e['name'] for e in events if e['dur'] >= 0})[0])");
    cr_assert_str_eq(read.out, "main/\"half\"\\\n\n");
    cr_assert_eq(weir_trace_write(root, full, &error), WEIR_FAILED);
    test_assert_contains(error.message, "cannot write the trace");
    (void)fclose(full);
    weir_destroy(root);
}

/* Sets the times, so that the advice does not depend on the machine. */
static const char *advice_when_busy(int threads, size_t index, uint64_t percent, uint64_t batches)
{
    weir_instance *root = finished_run(threads, 0), *stage = NULL;
    weir_bottleneck bottleneck;

    root->pipeline->ended_ns = root->pipeline->began_ns + 1000000000;
    for (size_t i = 0; (stage = weir_stage(root, i)) != NULL; i++)
        for (unsigned slot = 0; slot < stage->workers; slot++) {
            stage->slots[slot].busy_ns = i == index ? percent * 10000000 : 1000;
            stage->slots[slot].batches = batches;
        }
    weir_find_bottleneck(root, &bottleneck);
    cr_assert(bottleneck.stage == weir_stage(root, index) && bottleneck.load <= 1);
    weir_destroy(root);
    return test_format("%s", bottleneck.advice);
}

Test(profile, the_bottleneck_is_named_with_a_remedy)
{
    test_assert_contains(advice_when_busy(4, 0, 90, 9),
                         "source is the bottleneck, busy 90% of the time. Reading is serial");
    test_assert_contains(advice_when_busy(4, 1, 101, 0), "all the threads that it can get");
    test_assert_contains(advice_when_busy(4, 1, 50, 9), "all the threads that it can get");
    test_assert_contains(advice_when_busy(4, 2, 90, 9), "give it more workers; if not");
    test_assert_contains(advice_when_busy(4, 2, 90, 90000000), "raise its batch size");
    test_assert_contains(advice_when_busy(4, 3, 90, 9), "Its calls wait");
    test_assert_contains(advice_when_busy(4, 5, 90, 9), "Writing is serial");
    test_assert_contains(advice_when_busy(4, 5, 5, 9), "waits for its input");
    test_assert_contains(advice_when_busy(WEIR_INLINE, 2, 90, 9), "use a pool");

    weir_instance *root = start(&(weir_segment){.handler = pass}, 1);
    weir_bottleneck bottleneck;
    weir_find_bottleneck(root, &bottleneck);
    cr_assert_null(bottleneck.stage);
    weir_destroy(root);
}

static unsigned quota_for(const char *membership)
{
    return weir__cgroup_cpus(test_write("membership", membership), test_path("mount"));
}

static uint64_t memory_for(const char *membership)
{
    return weir__cgroup_memory(test_write("membership", membership), test_path("mount"));
}

Test(profile, the_memory_size_heeds_every_cgroup_above)
{
    cr_assert_eq(test_shell("mkdir -p mount/a/b/c mount/memory/pod/job").status, 0);
    test_write("mount/a/memory.max", "5000\n");
    test_write("mount/a/b/memory.max", "max\n");
    test_write("mount/a/b/c/memory.high", "4000\n");
    test_write("mount/memory/pod/memory.limit_in_bytes", "3000\n");
    test_write("mount/memory/pod/job/memory.limit_in_bytes", "9223372036854771712\n");
    cr_assert_eq(memory_for("0::/a/b\n"), 5000);
    cr_assert_eq(memory_for("0::/a/b/c\n"), 4000);
    cr_assert_eq(memory_for("4:memory:/pod/job\n0::/\n"), 3000);
    cr_assert_eq(memory_for("4:cpu:/pod/job\n0::/\n"), UINT64_MAX);
}

Test(profile, the_cpu_count_heeds_quotas_and_affinity)
{
    cr_assert_eq(test_shell("mkdir -p mount/a/b/c mount/cpu,cpuacct/job").status, 0);
    test_write("mount/a/cpu.max", "250000 100000\n");
    test_write("mount/a/b/cpu.max", "max 100000\n");
    test_write("mount/a/b/c/cpu.max", "");
    test_write("mount/cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n");
    test_write("mount/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
    cr_assert_eq(quota_for("0::/a/b/c\n"), 3);
    cr_assert_eq(quota_for("0::/\nnonsense\n"), UINT_MAX);
    cr_assert_eq(quota_for("5:memory:/a\n4:cpu,cpuacct:/job\n"), 1);
    test_write("mount/cpu.max", "200000 100000\n");
    cr_assert_eq(quota_for("0::/elsewhere\n"), 2);
    cr_assert_eq(weir__cgroup_cpus("absent", "absent"), UINT_MAX);

    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    cr_assert(sched_setaffinity(0, sizeof one, &one) == 0 && weir_cpu_count() == 1);
}
