#include "files/output/template.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(split, .timeout = 120);

static const char *name_for(const char *path, const char *value)
{
    weir__template template;
    weir_buffer key = {0}, name = {0};
    uint32_t size = (uint32_t)strlen(value);

    cr_assert_eq(weir__template_parse(&template, path, NULL), WEIR_OK);
    for (size_t i = 0; i < template.count; i++) {
        weir_buffer_append(&key, &size, sizeof size);
        weir_buffer_append(&key, value, size);
    }
    weir__template_fill(&template, key.data, &name);
    weir__template_free(&template);
    weir_buffer_free(&key);
    return test_keep(name.data);
}

Test(split, names_a_file_by_its_value_alone)
{
    const char *cases[][2] = {
        {"de", "de"},
        {"DE", "DE~3"},
        {"New York", "New York~11"},
        {"", "~empty"},
        {"~empty", "%7Eempty"},
        {"..", "%2E%2E"},
        {"../x", "%2E.%2Fx"},
        {"a\n\\:", "a%0A%5C%3A"},
        {" 1.5 ", "%201.5%20"},
        {"Köln", "Köln~1"},
        {"東京", "東京"},
        {"o\xCC\x88", "o%CC%88"},
        {"ß", "%C3%9F"},
        {"\xE2\x84\xAA", "%E2%84%AA"},
        {"\xFF", "%FF"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(name_for("{v}", cases[i][0]), cases[i][1]);
    cr_assert_str_eq(name_for("{a}-{b}/{{{c}}}", "x-y"), "x%2Dy-x-y/{x-y}");
}

Test(split, shortens_long_values_and_keeps_them_apart)
{
    const char *first = name_for("{v}.csv", test_format("%0300d", 1));
    const char *second = name_for("{v}.csv", test_format("%0300d", 2));

    cr_assert_eq(strlen(first), 255);
    cr_assert_str_neq(first, second);
}

Test(split, refuses_an_ill_formed_path)
{
    const char *paths[] = {"a{", "a}", "{}", "{a{b}}", "{a}{b}", "{a}/../x", "{a}/", "{a}//b"};
    weir__template template;

    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        cr_expect_eq(weir__template_parse(&template, paths[i], NULL), WEIR_INVALID, "%s", paths[i]);
        weir__template_free(&template);
    }
}

static const char *contents(const char *folder)
{
    return test_shell(test_format("cd %s; grep -r '' . | LC_ALL=C sort -st: -k1,1 | xargs", folder))
        .out;
}

Test(split, gives_each_file_its_header_and_footer)
{
    test_write("in.csv", "k,n\na,1\nA,2\n,3\na,4\n");
    cr_assert_eq(test_weir("load", "in.csv", "o/{k}/x.csv").status, 0);
    cr_assert_str_eq(contents("o"), "./A~1/x.csv:k,n ./A~1/x.csv:A,2 ./a/x.csv:k,n ./a/x.csv:a,1 "
                                    "./a/x.csv:a,4 ./~empty/x.csv:k,n ./~empty/x.csv:,3\n");
    cr_assert_str_eq(
        test_shell("weir load in.csv '{k}.json.gz' && weir load a.json.gz - --to csv").out,
        "k,n\na,1\na,4\n");
    cr_assert_eq(test_weir("load", "in.csv", "{missing}.csv").status, 2);
}

Test(split, obeys_the_mode_and_changes_all_files_or_none)
{
    test_write("in.csv", "k,n\na,1\nb,2\n");
    test_shell("mkdir o; printf 'k,n\\nb,0\\n' >o/b.csv");
    test_assert_contains(test_weir("load", "in.csv", "o/{k}.csv").err, "b.csv: the file already");
    cr_assert_str_eq(test_shell("ls -A o").out, "b.csv\n");

    cr_assert_eq(test_weir("load", "in.csv", "o/{k}.csv", "--mode", "append").status, 0);
    cr_assert_str_eq(contents("o"),
                     "./a.csv:k,n ./a.csv:a,1 ./b.csv:k,n ./b.csv:b,0 ./b.csv:b,2\n");
    cr_assert_eq(test_weir("load", "in.csv", "o/{k}.csv", "--mode", "replace").status, 0);
    cr_assert_str_eq(contents("o"), "./a.csv:k,n ./a.csv:a,1 ./b.csv:k,n ./b.csv:b,2\n");
}

Test(split, does_not_append_to_a_file_that_another_run_is_appending_to)
{
    test_write("in.csv", "k\na\n");
    test_write("a.csv", "k\nold\n");
    test_assert_contains(test_shell("flock a.csv weir load in.csv '{k}.csv' --mode append").err,
                         "another run is appending");
    cr_assert_str_eq(test_read("a.csv", NULL), "k\nold\n");
}

Test(split, does_not_write_through_links_or_over_other_files_of_the_job)
{
    test_write("in.csv", "k,n\nin,1\n");
    test_shell("mkdir o away; ln -s ../away o/in; ln -s ../away/x o/in.csv");
    cr_assert_eq(test_weir("load", "in.csv", "o/{k}/x.csv", "--mode", "replace").status, 1);
    cr_assert_eq(test_weir("load", "in.csv", "o/{k}.csv", "--mode", "replace").status, 1);
    cr_assert_str_eq(test_shell("ls -A away").out, "");
    test_assert_contains(test_weir("load", "in.csv", "{k}.csv", "--mode", "replace").err,
                         "also an input");

    const char *others[] = {"p/in.csv", "p/{k}.csv"};
    for (size_t i = 0; i < 2; i++) {
        test_write("job.yaml", test_format("source: {csv: in.csv}\n"
                                           "targets: [{csv: 'p/{k}.csv'}, {csv: '%s'}]\n",
                                           others[i]));
        test_assert_contains(test_weir("run", "job.yaml").err, "two outputs");
        cr_assert_not(test_exists("p"));
    }
}

Test(split, writes_more_files_than_may_be_open_in_input_order)
{
    test_result result = test_shell(
        "set -e; (echo k,n; seq 150000 | awk '{print $1 % 100 \",\" $1}') >in.csv; ulimit -n 40;"
        "weir load in.csv 'o/{k}.csv'; ls -A o | wc -l; grep -E '^(k|7),' in.csv | cmp - o/7.csv");

    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_eq(result.out, "100\n");
}

/* Each key's run is long enough for a helper, and waits with its file open. */
Test(split, keeps_few_files_open)
{
    test_result result =
        test_shell("set -e; awk 'BEGIN { print \"k,n\"; for (n = 0; n < 20; n++)"
                   " printf \"%d,x%020000d\\n\", n, n }' >in.csv;"
                   "for n in 1 2; do prlimit --nofile=$(($(ls /proc/self/fd | wc -l) + 3 + 4 * n))"
                   " weir load in.csv \"o$n/{k}.csv\" --threads $n; done;"
                   "diff -r o1 o2; ls o2 | wc -l");

    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_eq(result.out, "20\n");
}

/* One key has long runs, which helpers add, and the others have short ones. */
Test(split, keeps_each_files_order_across_windows)
{
    test_result result =
        test_shell("set -e; awk 'BEGIN { print \"k,n\"; for (n = 1; n <= 13000; n++)"
                   " printf \"%d,x%02000d\\n\", n % 500 ? 0 : n % 1000 + 1, n }' >in.csv;"
                   "weir load in.csv 'o/{k}.csv' --threads 3; ls -A o;"
                   "for k in 0 1 501; do grep -E \"^(k|$k),\" in.csv | cmp - o/$k.csv; done");

    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_eq(result.out, "0.csv\n1.csv\n501.csv\n");

    result = test_shell("prlimit --fsize=20000000 weir load in.csv 'p/{k}.csv' --threads 3;"
                        "test ! -e p");
    test_assert_contains(result.err, "0.csv: cannot write: File too large");
    cr_assert_eq(result.status, 0);
}

Test(split, divides_runways_by_surface)
{
    cr_assert_eq(test_weir("run", test_shared_path("acceptance/jobs/split.yaml")).status, 0);
    cr_assert_str_eq(
        test_shell("ls -A surfaces | tr A-Z a-z | sort -u | wc -l; cat surfaces/* | wc -l").out,
        "665\n48849\n");
}

Test(split, clears_what_a_killed_run_left_but_not_what_a_live_one_holds)
{
    test_write("in.csv", "k\na\n");
    test_result result =
        test_shell("set -e; mkdir o; cd o; dead=.weir-000000000000000a live=.weir-000000000000000b;"
                   "mkdir -p $dead/new $live .weir-000000000000000c .weir-mine;"
                   "touch $dead/journal $dead/new/x.csv .weir-mine/journal;"
                   "flock $live/journal weir load ../in.csv '{k}.csv'; LC_ALL=C ls -A");

    cr_assert_str_eq(result.out,
                     ".weir-000000000000000b\n.weir-000000000000000c\n.weir-mine\na.csv\n");
}

/* The first key's run is shared among threads, the next has one helper, and the rest are short. */
Test(split, compresses_runs_of_any_length_alike_for_any_threads)
{
    test_result result =
        test_shell("set -e; awk 'BEGIN { print \"k,n\"; for (n = 0; n < 9500; n++)"
                   " printf \"%d,x%01000d\\n\", n % 1000 == 999 ? n : n % 10 == 1, n }' >in.csv;"
                   "weir load in.csv 'plain/{k}.csv';"
                   "for n in 1 3; do weir load in.csv \"o$n/{k}.csv.gz\" --threads $n; done;"
                   "diff -r o1 o3; gzip -d o3/*; diff -r plain o3; ls o3 | wc -l");

    cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
    cr_assert_str_eq(result.out, "11\n");
}
