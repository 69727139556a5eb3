#include "jobs.h"

TestSuite(plan, .timeout = 60);

#define WITH_STEP(step) SOURCE "steps:\n  - " step "\n" TARGET

Test(plan, a_misspelt_name_gets_its_line_and_the_nearest)
{
    must_refuse(SOURCE "traget: {csv: out.csv}\n",
                "job.yaml:2: unknown key \"traget\"; the nearest is \"target\"");
    must_refuse("source: {cvs: in.csv}\n" TARGET,
                "1: unknown source \"cvs\"; the nearest is \"csv\"");
    must_refuse(WITH_STEP("fitler: r.id"), "3: unknown step \"fitler\"; the nearest is \"filter\"");
    must_refuse(WITH_STEP("{lable: a, filter: r.id}"),
                "unknown key \"lable\"; the nearest is \"label\"");
    must_refuse("source: {csv: {path: in.csv, tpyes: {}}}\n" TARGET, "the nearest is \"types\"");
    must_refuse("source: {csv: {path: in.csv, delim: x}}\n" TARGET, "the nearest is \"delimiter\"");
    must_refuse(SOURCE TARGET "rejects: {path: r, limt: 1}\n", "3: unknown option \"limt\"");
    must_refuse(SOURCE TARGET "hooks: {on_strat: x()}\n", "on_start");
    must_refuse(WITH_STEP("select: [nmae]"), "job.yaml:3:");
    must_refuse(WITH_STEP("{allow: r.nmae == 'a', drop: id}"), "the nearest is \"name\"");
    must_refuse(SOURCE "target: {csv: out.csv, allow: r.nmae == 'a'}\n", "job.yaml:2:");
    must_refuse(SOURCE TARGET "validate: written >\n", "job.yaml:3:");
}

Test(plan, a_wrong_shape_is_explained)
{
    must_refuse("source:\n  csv:\n  path: in.csv\n" TARGET, "3: path is an option of csv; indent");
    must_refuse(SOURCE "target: {csv: {path: out.csv, allow: 'true'}}\n", "belongs beside csv");
    must_refuse(WITH_STEP("{drop: id, select: name}"), "drop and select are both in one step");
    must_refuse(WITH_STEP("{drop: id, steps: []}"), "drop and steps are both in one step");
    must_refuse(WITH_STEP("label: alone"), "names no step");
    must_refuse(SOURCE "steps: {drop: id, select: name}\n" TARGET, "steps must be a list");
    must_refuse(SOURCE "sources: [{csv: in.csv}]\n" TARGET, "not both");
    must_refuse(SOURCE "targets: []\n", "has no target");
    must_refuse(TARGET, "has no source");
    must_refuse("source: csv\n" TARGET, "csv needs the option \"path\"");
    must_refuse("source: in.csv\n" TARGET, "as in source: {csv: orders.csv}");
    must_refuse(SOURCE "target: {type: csv, path: out.csv}\n", "the format is the key");
    must_refuse(SOURCE "target: {sqlite: a.db}\n", "not text; it needs path and table");
    must_refuse(SOURCE "output: {csv: out.csv}\n", "the nearest is \"target\"");
    must_refuse(SOURCE TARGET "threads: 2\n", "--threads");
    must_refuse(WITH_STEP("{drop: id, workers: 0}"), "workers must be");
    must_refuse(WITH_STEP("{drop: id, enabled: maybe}"), "enabled must be true or false");
    must_refuse(SOURCE TARGET "batch_size: -1\n", "3: batch_size must be a whole number");
    must_refuse(SOURCE TARGET "batch_size: 99999999999999999999\n", "must be a whole number");
    must_refuse(SOURCE TARGET "batch_size: 0\n", "3: batch_size must be at least 1");
    must_refuse(SOURCE TARGET "rejects: false\n", "rejects takes a path");
    must_refuse(SOURCE TARGET "rejects: {limit: 1}\n", "rejects needs a path");
    must_refuse(SOURCE "steps: [{drop: id}, {drop: id}]\nmax_steps: 2\n" TARGET, "max_steps");
}

Test(plan, a_section_that_is_empty_or_null_is_none)
{
    must_run(SOURCE TARGET "params: ~\nsteps: null\nhooks:\nrejects: null\n", NULL);
    cr_assert_not(test_exists("null"));
}

Test(plan, a_mistake_in_a_later_document_stops_the_first)
{
    must_refuse(SOURCE TARGET "---\n" SOURCE "steps: [{select: nmae}]\ntarget: {csv: b.csv}\n",
                "job.yaml:5:");

    outcome missing =
        run_yaml(SOURCE TARGET "---\nsource: {csv: absent.csv}\ntarget: {csv: b.csv}\n", NULL);
    cr_assert_neq(missing.status, WEIR_OK);
    test_assert_contains(missing.message, "absent.csv");
    cr_assert_not(test_exists("out.csv"));
}

Test(plan, a_document_reads_what_an_earlier_one_wrote_not_what_was_there)
{
    static const char job[] = SOURCE "target: {csv: middle/a.csv}\n---\n"
                                     "source: {csv: '%s'}\nsteps: [{select: name}]\n" TARGET;

    must_run(test_format(job, "middle/a.csv"), NULL);
    test_write("middle/a.csv", "other\nstale\n");
    must_run(test_format(job, "./middle/a.csv"), NULL);
    test_write("middle/a.csv", "other\nstale\n");
    must_run(test_format(job, "middle/*.csv"), NULL);
    assert_file("out.csv", "name\nann\nbob\ncy\n");
}

Test(plan, labels_are_checked_or_made_unique)
{
    must_refuse(WITH_STEP("{label: a, drop: id}\n  - {label: a, drop: name}"),
                "job.yaml:4: the label \"a\" is already used on line 3");
    must_refuse(WITH_STEP("{label: a/b, drop: id}"), "hold a /");

    must_run(WITH_STEP("set: {a: 1}\n  - set: {b: 1}\n  - steps: [{label: set, drop: id}]"),
             &(weir_job_options){.stats_path = "stats.json"});
    const char *stats = test_read("stats.json", NULL);
    test_assert_contains(stats, "\"path\": \"set_2\"");
    test_assert_contains(stats, "\"path\": \"set_3\"");
    test_assert_contains(stats, "\"path\": \"steps/set\"");
}

Test(plan, sources_are_read_in_turn_and_each_target_has_its_own_steps)
{
    test_write("more.csv", "id,name\n4,di\n");
    weir_job_counts counts =
        must_run("sources: [{csv: {path: in.csv, types: {id: integer}}},\n"
                 "          {csv: {path: more.csv, types: {id: integer}}}]\n"
                 "targets:\n"
                 "  - {csv: even.csv, allow: r.id % 2 == 0, steps: [{select: name}]}\n"
                 "  - {csv: late.csv, allow: r.id > 2, validate: written == 2}\n",
                 NULL);

    assert_file("even.csv", "name\nbob\ndi\n");
    assert_file("late.csv", "id,name\n3,cy\n4,di\n");
    cr_assert(counts.read == 4 && counts.written == 3 && counts.dropped == 1);
}

Test(plan, a_limit_spares_the_document_that_fills_a_store)
{
    test_write("keys.csv", "id\n3\n2\n1\n");
    must_run(SOURCE "target: {memory: {name: people, key: id}}\n---\nsource: {csv: keys.csv}\n"
                    "steps: [{lookup: {from: people, key: id, take: {name: name}}}]\n" TARGET,
             &(weir_job_options){.limited = true, .limit = 1});
    assert_file("out.csv", "id,name\n3,cy\n");
}

Test(plan, an_override_takes_the_place_of_a_key)
{
    static const char job[] = SOURCE TARGET "max_columns: 1\n";
    const char *raised[] = {"max_columns", "2", NULL}, *wrong[] = {"steps", "2", NULL};

    test_assert_contains(run_yaml(job, NULL).message, "max_columns");
    must_run(job, &(weir_job_options){.overrides = raised});
    cr_assert_eq(run_yaml(job, &(weir_job_options){.overrides = wrong}).status, WEIR_INVALID);
}
