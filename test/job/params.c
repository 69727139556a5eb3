#include "jobs.h"

#include <stdlib.h>

TestSuite(params, .timeout = 60);

#define SETTING(...) (&(weir_job_options){.params = (const char *const[]){__VA_ARGS__, NULL}})

Test(params, values_are_filled_in_after_parsing)
{
    static const char job[] = "params: {out: '${stem}.csv', stem: '${env:STEM}', kept: [name]}\n"
                              "source: {csv: '${job_dir}/in.csv'}\n"
                              "steps: [{select: '${kept}'}]\n"
                              "target: {csv: '${out}'}\n";

    setenv("STEM", "first", 1);
    must_run(job, NULL);
    assert_file("first.csv", "name\nann\nbob\ncy\n");
    must_run(job, SETTING("stem", "a: b, #c", "kept", "id"));
    assert_file("a: b, #c.csv", "id\n1\n2\n3\n");
}

Test(params, a_value_that_is_set_is_never_expanded_or_run)
{
    must_run("params: {text: x}\n" SOURCE "steps: [{set: {name: params.text}}]\n" TARGET,
             SETTING("text", "${env:HOME}' .. error() .. '"));
    test_assert_contains(test_read("out.csv", NULL), "1,${env:HOME}' .. error() .. '\n");
}

Test(params, a_doubled_dollar_is_the_text_itself)
{
    test_write("${a}$$.csv", INPUT);
    cr_assert_eq(must_run("source: {csv: '$${a}$$.csv'}\n" TARGET, NULL).read, 3);
}

Test(params, unknown_and_unset_ones_are_mistakes)
{
    must_refuse("params: {input: a}\nsource: {csv: '${inptu}'}\n" TARGET,
                "job.yaml:2: unknown parameter \"inptu\"; the nearest is \"input\"");
    must_refuse("params:\n  input:\n" SOURCE TARGET, "2: the parameter \"input\" has no default");
    must_refuse("source: {csv: '${env:WEIR_UNSET}'}\n" TARGET, "WEIR_UNSET is not set");
    must_refuse("source: {csv: '${a'}\n" TARGET, "never closed");
    must_refuse("params: {a: '${b}', b: '${a}'}\n" SOURCE TARGET, "depends on itself");
    must_refuse("params: {a: [b]}\nsource: {csv: 'x${a}'}\n" TARGET, "is a list, not text");
    must_refuse("params: {a: 1}\n---\nparams: {a: 2}\n" SOURCE TARGET, "another default on line 1");

    outcome misspelt = run_yaml("params: {input: a}\n" SOURCE TARGET, SETTING("inptu", "b"));
    test_assert_contains(misspelt.message, "the nearest is \"input\"");
    must_run("source: {csv: '${input}'}\n" TARGET, SETTING("input", "in.csv"));
}

Test(params, a_marker_in_code_is_refused_not_left_as_text)
{
    static const char *const places[] = {
        "steps: [{filter: 'r.name == \"${who}\"'}]\n",
        "steps: [{set: {a: '\"${who}\"'}}]\n",
        "steps: [{allow: 'r.name == \"${who}\"', drop: id}]\n",
        "validate: 'written > ${who}'\n",
        "hooks: {on_start: 'self:count(\"${who}\")'}\n",
    };

    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        must_refuse(test_format("params: {who: 1}\n" SOURCE TARGET "%s", places[i]),
                    "job.yaml:4: ${who} is never pasted");
}

Test(params, a_bomb_of_parameters_meets_the_size_limit)
{
    char *texts = "params:\n  p0: x\n", *lists = texts;

    for (int i = 1; i < 60; i++) {
        texts = test_format("%s  p%d: '${p%d}${p%d}'\n", texts, i, i - 1, i - 1);
        lists = test_format("%s  p%d: ['${p%d}', '${p%d}']\n", lists, i, i - 1, i - 1);
    }
    must_refuse(texts, "--max-job-size");
    must_refuse(lists, "--max-job-size");
}

static weir_status keep_identity(weir_context *context, void *identity)
{
    weir_buffer_printf(identity, "%s", weir_context_settings(context)->identity);
    return WEIR_OK;
}

static const char *identity_of(const char *name, const char *value)
{
    static const weir_option options[] = {
        {"pass", WEIR_OPTION_TEXT, .flags = WEIR_OPTION_SECRET},
        {"table", .kind = WEIR_OPTION_TEXT},
        {0},
    };
    static const weir_target_type vault = {.about = {"vault", "", options, .size = sizeof(char *)}};
    static const weir_target_type *const targets[] = {&vault, NULL};
    weir_buffer identity = {0};
    weir_job *job = weir_job_create();

    weir_job_read_text(job, "params: {pass: hunter2, table: a, day: 1, size: 9, in: in.csv}\n"
                            "batch_size: ${size}\nsource: {csv: '${in}'}\n"
                            "steps: [{set: {day: params.day}, batch_size: '${size}'}]\n"
                            "target: {vault: {pass: '${pass}', table: '${table}'}}\n");
    weir_job_define_module(job, &(weir_module){WEIR_MODULE_VERSION, .targets = targets}, NULL);
    weir_job_set_hooks(job, &(weir_job_hooks){&identity, .on_start = keep_identity});
    weir_job_set(job, name, value);
    outcome result = run_job(job, &(weir_job_options){.dry_run = true});
    cr_assert_eq(result.status, WEIR_OK, "%s", result.message);
    weir_job_destroy(job);
    return test_keep(identity.data);
}

Test(params, the_identity_has_what_changes_rows_and_no_secret_or_tuning)
{
    const char *usual = identity_of("day", "1");

    cr_assert_str_eq(identity_of("pass", "other"), usual);
    cr_assert_str_eq(identity_of("size", "10"), usual);
    cr_assert_str_eq(identity_of("in", "./in.csv"), usual);
    cr_assert_str_neq(identity_of("day", "2"), usual);
    cr_assert_str_neq(identity_of("table", "b"), usual);
}

Test(params, passwords_are_hidden_wherever_they_stand)
{
    static const char *const cases[][2] = {
        {"at postgresql://me:s3cret@db/x now", "at postgresql://me:***@db/x now"},
        {"mariadb://me:a@b/c:d@db:3306/x", "mariadb://me:***@db:3306/x"},
        {"postgresql://db/x?password=s3;cret&a=b", "postgresql://db/x?password=***&a=b"},
        {"dbi:Pg:dbname=x;Password=s3&cret;a=b", "dbi:Pg:dbname=x;Password=***;a=b"},
        {"password='two words' host=x", "password='***' host=x"},
        {"http://host:80/a and me@example.org", "http://host:80/a and me@example.org"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        weir_buffer hidden = {0};
        weir_hide_passwords(cases[i][0], "***", &hidden);
        cr_assert_str_eq(hidden.data, cases[i][1]);
        weir_buffer_free(&hidden);
    }
}
