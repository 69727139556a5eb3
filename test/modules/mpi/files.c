/* The command under mpirun, from files to files. test/ranks has the finer cases. */
#include "launcher.h"

#include <string.h>

TestSuite(files, .timeout = 120);

static const char job[] =
    "source: {csv: names.csv}\ntarget: {memory: {name: names, key: k}}\n---\n"
    "source: {csv: t.csv}\nsteps: [{lookup: {from: names, key: k, take: name}}]\n"
    "target: {jsonl: lookup.jsonl}\n---\n"
    "source: {csv: t.csv}\nsteps: [{aggregate: {key: note, count: rows, sum: n}}, {unique: "
    "sum_n}]\n"
    "target: {xml: aggregate.xml}\n---\n"
    "source: {csv: {path: t.csv, types: {n: integer}}}\n"
    "steps: [{filter: r.k ~= '3'}, {set: {twice: r.n * 2}}]\n"
    "target: {csv: transform.csv}\nrejects: rejects.jsonl\n";

static void write_input(void)
{
    write_numbered("names.csv", "k,name\n", "%d,name %d\n", 0, 9);
    cr_assert_eq(
        test_shell(
            "{ echo n,k,note; seq 20000 | "
            "sed -E 's/.*(..)(.)$|.*(.)$/&,\\2\\3,\"one\\n\\1\"/; 0~999s/^[0-9]*/&.5/'; } > t.csv")
            .status,
        0);
}

static void assert_once(const char *text, const char *part)
{
    test_assert_contains(text, part);
    cr_assert_null(strstr(strstr(text, part) + 1, part), "%s", text);
}

Test(files, equal_those_of_one_machine)
{
    static const char *const outputs[] = {"lookup.jsonl", "aggregate.xml", "transform.csv",
                                          "rejects.jsonl"};
    static const int counts[] = {1, 5, 3, 2};
    const char *expected[4];

    write_input();
    test_write("job.yaml", job);
    assert_done(test_weir("run", "job.yaml"), "20,000 read");
    for (size_t i = 0; i < 4; i++)
        expected[i] = test_read(outputs[i], NULL);

    for (size_t run = 0; run < 4; run++) {
        assert_once(assert_done(run_ranks(counts[run], "run job.yaml --stats stats.json"), "").err,
                    "20,000 read");
        cr_assert_eq(stat_of("stats.json", "rejected"), 20);
        for (size_t i = 0; i < 4; i++) {
            const char *line = counts[run] > 1 && i < 3 ? "cat $(cat %s.manifest)" : "cat %s";
            cr_assert(strcmp(test_shell(test_format(line, outputs[i])).out, expected[i]) == 0,
                      "%s from %d ranks", outputs[i], counts[run]);
        }
    }
}

Test(files, a_failure_is_told_once_and_nothing_is_kept)
{
    write_numbered("t.csv", "n\n", "%d\n", 1, 900);
    write_numbered("t.csv", NULL, "%d,%d\n", 1, 1);
    assert_once(assert_failed(run_ranks(3, "load t.csv out.jsonl"), "(on rank 2)").err,
                "t.csv:902:");
    cr_assert_str_eq(test_shell("ls -A | grep out").out, "");
}

Test(files, several_ranks_are_refused_without_the_module)
{
    write_numbered("t.csv", "n\n", "%d\n", 1, 3);
    const char *line =
        test_format("mkdir -p bin lib && cp '%s' bin && cp -P '%s'/../libweir*.so* lib && "
                    "LD_LIBRARY_PATH=$PWD/lib WEIR_MODULE_PATH= ",
                    test_command_path(), test_module_folder());

    assert_refused(
        test_shell(test_format("%s SLURM_STEP_NUM_TASKS=2 bin/weir load t.csv a.csv", line)),
        "the module \"mpi\" is not installed");
    cr_assert_not(test_exists("a.csv"));
    assert_done(
        test_shell(test_format("%s PMI_SIZE=2 WEIR_ALONE=1 bin/weir load t.csv b.csv", line)),
        "3 written");
    assert_done(test_shell(test_format(
                    "%s SLURM_NTASKS=2 OMPI_COMM_WORLD_SIZE=1 bin/weir load t.csv a.csv", line)),
                "3 written");
}
