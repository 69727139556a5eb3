/* No file of a job takes the place of another, whatever it is and however it is spelt. */
#include "jobs.h"

#include <stdlib.h>
#include <unistd.h>
#include <weir/file_use.h>

TestSuite(touched_files, .timeout = 120);

#define QUERY "source: {sqlite: {path: shop.db, query: select * from a}}\n"
#define SQL(dsn, more) "{sql: {dsn: '" dsn "', queries: SELECT 1, " more "}}"
#define ATTACHING(file) SQL("dbi:SQLite:dbname=main.db", "initialize: \"" file "\"")

static void make_shop(void)
{
    must_run(SOURCE "target: {sqlite: {path: shop.db, table: a}}", NULL);
}

static void expect_shop(void)
{
    must_run(QUERY "target: {csv: back.csv}", NULL);
    assert_file("back.csv", INPUT);
}

Test(touched_files, a_file_target_never_replaces_a_database_of_the_job)
{
    static const char *const users[] = {
        "{sqlite: {path: shop.db, table: n}}",
        "{sqlite: {path: link.db, table: n}}",
        "{sqlite: {path: 'file:sh%6fp.db?cache=private', table: n}}",
        SQL("dbi:SQLite:dbname=./shop.db", ""),
        SQL("sqlite://shop.db", ""),
        ATTACHING("attach 'shop.db' as s"),
        ATTACHING("/* old */ ATTACH DATABASE [shop.db] AS s"),
        ATTACHING("ATTACH <<< 'shop' .. '.db' >>> AS s"),
    };
    static const char *const outputs[] = {"shop.db",     "twin.db",     "new/../shop.db",
                                          "shop.db-wal", "shop.db-shm", "shop.db-journal"};

    make_shop();
    cr_assert(link("shop.db", "twin.db") == 0 && symlink("shop.db", "link.db") == 0);
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        must_refuse(test_format(QUERY "target: {csv: %s}", outputs[i]), "database");
        for (size_t j = 0; j < sizeof users / sizeof *users; j++) {
            must_refuse(test_format(SOURCE "targets: [%s, {csv: %s}]", users[j], outputs[i]),
                        "database");
            must_refuse(test_format(SOURCE "target: {csv: %s}\n---\n" SOURCE "target: %s",
                                    outputs[i], users[j]),
                        "database");
        }
    }
    expect_shop();
}

Test(touched_files, a_database_that_is_yet_to_be_made_is_spared_too)
{
    must_refuse(SOURCE "targets: [{csv: ./new.db}, {sqlite: {path: new.db, table: a}}]",
                "the target, ./new.db, is also a target's database");
    must_refuse(SOURCE
                "targets: [{sqlite: {path: a, table: a}}, {sqlite: {path: a-wal, table: a}}]",
                "journal");
    cr_assert_not(test_exists("new.db"));
}

Test(touched_files, side_files_and_splits_spare_the_rest)
{
    make_shop();
    must_refuse(QUERY TARGET "rejects: shop.db-wal", "journal");
    test_assert_contains(
        run_yaml(QUERY TARGET, &(weir_job_options){.trace_path = "shop.db"}).message,
        "the trace file, shop.db, is also a database");

    static const char *const names[] = {"shop.db", "shop.db-wal", "job.yaml", "bad", "stats"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *job = test_format(
            QUERY "steps: [set: {k: '\"%s\"'}]\ntarget: {csv: '{k}'}\nrejects: bad", names[i]);
        test_assert_contains(run_yaml(job, &(weir_job_options){.stats_path = "stats"}).message,
                             "is also");
    }
    expect_shop();
}

Test(touched_files, uses_that_do_no_harm_go_together)
{
    make_shop();
    must_run(QUERY "target: {sqlite: {path: shop.db, table: b}}", NULL);
    must_run(SOURCE "target: {csv: a.csv}\nrejects: bad\n---\n"
                    "source: {csv: a.csv}\ntarget: {csv: in.csv}\nrejects: ./bad\n---\n" SOURCE
                    "target: {csv: {path: a.csv, mode: append}}\n---\n"
                    "source: {jsonl: bad}\ntargets: [{jsonl: /dev/null}, {csv: /dev/null}]",
             NULL);
    assert_file("a.csv", INPUT "1,ann\n2,bob\n3,cy\n");
}

/* Each replaced file frees an inode, which the next new one is likely to get. */
Test(touched_files, a_long_chain_of_documents_runs_again)
{
    enum { DOCUMENTS = 40 };
    const char *job = SOURCE "target: {csv: 0.csv}\n";

    for (int i = 0; i < DOCUMENTS; i++)
        job = test_format("%s---\nsource: {csv: %d.csv}\ntarget: {csv: %d.csv}\nrejects: %d.bad\n",
                          job, i, i + 1, i);
    must_run(job, NULL);
    must_run(job, NULL);
    assert_file(test_format("%d.csv", DOCUMENTS), INPUT);
}

static weir_status use_rules(weir_context *context, void *self)
{
    (void)self;
    return weir_context_use_file(context, "my.rules", WEIR_FILE_READ);
}

Test(touched_files, a_module_may_declare_its_own)
{
    static const weir_step_type rules = {.about = {"rules", "", .configure = use_rules}};
    static const weir_step_type *const steps[] = {&rules, NULL};
    weir_job *job = weir_job_create();

    test_write("my.rules", "mine");
    weir_job_define_module(job, &(weir_module){WEIR_MODULE_VERSION, .steps = steps}, NULL);
    weir_job_read_text(job, SOURCE "steps: [rules: {}]\ntarget: {csv: my.rules}");
    test_assert_contains(run_job(job, NULL).message, "is also an input");
    weir_job_destroy(job);
    assert_file("my.rules", "mine");
}

Test(touched_files, a_side_file_replaces_only_its_own_kind)
{
    const weir_job_options mistakes[] = {
        {.stats_path = "notes"}, {.trace_path = "notes"}, {.report_path = "notes"}};
    const weir_job_options all = {.stats_path = "s.gz", .trace_path = "t", .report_path = "r"};

    test_write("notes", "keep me\n");
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        test_assert_contains(run_yaml(SOURCE TARGET, &mistakes[i]).message, "of another kind");
    assert_file("notes", "keep me\n");
    cr_assert_not(test_exists("out.csv"));

    test_write("t", "");
    must_run(SOURCE TARGET, &all);
    must_run(SOURCE TARGET, &all);
    cr_assert_eq(test_shell("weir run job.yaml --stats /dev/stdout >>notes").status, 0);
}

static size_t count_file_calls(int documents)
{
    test_result result = test_shell(test_format(
        "for i in $(seq %d); do printf -- '---\\nsource: {csv: [in.csv, 1.csv]}\\n"
        "target: {csv: x%%s.csv}\\nrejects: %%s.bad\\n' $i $i; done >job.yaml\n"
        "ASAN_OPTIONS=detect_leaks=0 strace -o calls -e trace=%%file weir check job.yaml >&2 && "
        "wc -l <calls",
        documents));

    cr_assert_eq(result.status, 0, "%s", result.err);
    return strtoul(result.out, NULL, 10);
}

Test(touched_files, the_work_of_checking_grows_in_step_with_the_job)
{
    if (test_shell("strace -o calls true").status != 0)
        cr_skip_test("strace cannot run here");
    test_write("in.csv", INPUT);
    test_write("1.csv", INPUT);
    cr_assert_lt(count_file_calls(200), 5 * count_file_calls(50));
}
