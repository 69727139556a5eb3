#include "jobs.h"

#include <stdlib.h>
#include <string.h>

TestSuite(registry, .timeout = 60);

static void find_user_modules(void)
{
    setenv("WEIR_MODULE_PATH", ":/nowhere:" USER_MODULE_FOLDER, 1);
}

#define MASKING(options) SOURCE "steps: [{mask: " options "}]\n" TARGET

Test(registry, a_users_module_is_found_by_name, .init = find_user_modules)
{
    must_refuse(MASKING("nmae"), "the nearest is \"name\"");
    must_refuse(SOURCE "steps: [{maks: name}]\n" TARGET, "the nearest is \"mask\"");
    must_run(MASKING("{column: name, keep: 2}"), NULL);
    assert_file("out.csv", "id,name\n1,*nn\n2,*ob\n3,cy\n");
    test_assert_contains(test_weir("help", "mask").out, "characters to leave");
}

Test(registry, a_module_may_be_named_for_none_of_what_it_offers)
{
    cr_assert_eq(test_run("cp", USER_MODULE_FOLDER "/mask.so", "ours.so").status, 0);
    setenv("WEIR_MODULE_PATH", ":", 1);
    must_refuse(MASKING("name"), "unknown step \"mask\"");
    setenv("WEIR_MODULE_PATH", test_folder(), 1);
    must_run(MASKING("name"), NULL);
}

Test(registry, a_module_for_another_version_is_refused_by_name, .init = find_user_modules)
{
    must_refuse(SOURCE "steps: [stale]\n" TARGET, "job.yaml:2: the module \"stale\" (");
    must_refuse(SOURCE "steps: [stale]\n" TARGET, "was built for interface version");
}

Test(registry, a_name_is_never_a_path, .init = find_user_modules)
{
    must_refuse(SOURCE "steps: [../modules/stale]\n" TARGET, "unknown step");
}

Test(registry, a_file_that_is_no_library_is_named)
{
    test_write("broken.so", "text");
    setenv("WEIR_MODULE_PATH", test_folder(), 1);
    must_refuse(SOURCE "steps: [broken]\n" TARGET, "the module \"broken\" cannot be loaded");
}

Test(registry, only_a_users_module_may_count_under_any_name, .init = find_user_modules)
{
    test_write("job.yaml", MASKING("name") "validate: writen > 0\n");
    test_write("in.csv", INPUT);
    test_result checked = test_weir("check", "job.yaml");
    cr_assert_eq(checked.status, 0);
    test_assert_contains(checked.err, "unknown count \"writen\"");
    must_refuse(SOURCE TARGET "validate: writen > 0\n---\n" MASKING("name"), "unknown count");
}

Test(registry, a_misspelt_count_is_found_early_with_one_of_weirs_own_modules)
{
    if (!test_exists(test_format("%s/xml.so", test_module_folder())))
        cr_skip_test("the xml module is not built");
    setenv("WEIR_MODULE_PATH", test_module_folder(), 1);
    must_refuse(SOURCE "target: {xml: out.xml}\nvalidate: writen > 0\n", "unknown count");
}

static outcome run_with_rules(const char *yaml, const weir_job_options *options)
{
    static const weir_option table[] = {
        {"file", WEIR_OPTION_TEXT, .flags = WEIR_OPTION_MAIN | WEIR_OPTION_READS}, {0}};
    static const weir_step_type rules = {.about = {"rules", "", table, .size = sizeof(char *)}};
    static const weir_step_type *const steps[] = {&rules, NULL};
    weir_job *job = weir_job_create();

    weir_job_define_module(job, &(weir_module){WEIR_MODULE_VERSION, .steps = steps}, NULL);
    weir_job_read_text(job, test_format(SOURCE "steps: [steps: [rules: my.rules]]\n%s", yaml));
    outcome result = run_job(job, options);
    weir_job_destroy(job);
    return result;
}

Test(registry, no_output_replaces_a_file_that_an_option_reads)
{
    const weir_job_options stats = {.stats_path = "my.rules"};

    test_write("my.rules", "mine");
    test_assert_contains(run_with_rules(TARGET, &stats).message, "is also an input");
    test_assert_contains(run_with_rules(TARGET "rejects: my.rules\n", NULL).message,
                         "is also an input");
    test_assert_contains(run_with_rules("target: {csv: my.rules}\n", NULL).message,
                         "is also an input");
    assert_file("my.rules", "mine");
}

static weir_status drop_first(weir_context *context, void *self, weir_record **records,
                              size_t count)
{
    (void)context, (void)self, (void)count;
    weir_record_drop(records[0]);
    return WEIR_OK;
}

/* Runs a step whose tables have other sizes, as in a module that was built for another weir. */
static const char *run_sized(const void *step, size_t about_size, size_t size)
{
    const weir_step_type *const steps[] = {step, NULL};
    const weir_module module = {(unsigned)(WEIR_MODULE_REVISION | about_size / sizeof(void *) << 6 |
                                           size / sizeof(void *) << 18),
                                .steps = steps};
    weir_job *job = weir_job_create();
    weir_error error;

    weir_job_define_module(job, &module, NULL);
    weir_job_read_text(job, SOURCE "steps: [other]\n" TARGET);
    weir_status status = weir_job_run(job, NULL, &error);
    weir_job_destroy(job);
    return status == WEIR_OK ? test_read("out.csv", NULL) : test_format("%s", error.message);
}

Test(registry, a_module_from_before_a_call_was_added_still_runs)
{
    /* What follows its table must not be taken for calls. */
    weir_step_type older;

    memset(&older, 0xff, sizeof older);
    memcpy(&older, &(weir_step_type){{.name = "other"}, .process = drop_first},
           offsetof(weir_step_type, finish));
    test_write("in.csv", INPUT);
    cr_assert_str_eq(run_sized(&older, sizeof older.about, offsetof(weir_step_type, finish)),
                     "id,name\n2,bob\n3,cy\n");
}

Test(registry, a_newer_module_runs_unless_it_uses_what_is_new)
{
    struct {
        weir_component about;
        void *new_field;
        char calls[sizeof(weir_step_type) - sizeof(weir_component)];
        void *new_call;
    } newer = {.about = {.name = "other"}};
    const weir_step_type known = {.process = drop_first};
    size_t about_size = sizeof newer.about + sizeof newer.new_field;

    memcpy(newer.calls, (const char *)&known + sizeof known.about, sizeof newer.calls);
    test_write("in.csv", INPUT);
    cr_assert_str_eq(run_sized(&newer, about_size, sizeof newer), "id,name\n2,bob\n3,cy\n");
    newer.new_call = &newer;
    test_assert_contains(run_sized(&newer, about_size, sizeof newer),
                         "the step \"other\" needs a newer weir");
}
