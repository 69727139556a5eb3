#include "support/support.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <weir/output.h>

TestSuite(output, .timeout = 60);

static weir_error error;
static bool only_renames; /* as NFS does */

/* Takes the place of the C library's. */
int test_rename(int in, const char *from, int into, const char *to,
                unsigned flags) __asm__("renameat2");

int test_rename(int in, const char *from, int into, const char *to, unsigned flags)
{
    errno = EINVAL;
    return only_renames ? -1 : (int)syscall(SYS_renameat2, in, from, into, to, flags);
}

static weir_output *start(const char *path, weir_output_mode mode, const char *text)
{
    weir_output *output;

    test_folder();
    cr_assert_eq(weir_output_open(NULL, path, mode, &output, &error), WEIR_OK, "%s", error.message);
    cr_assert_eq(weir_output_write(NULL, output, text, strlen(text), &error), WEIR_OK);
    return output;
}

static void keep(weir_output *output)
{
    cr_assert_eq(weir_output_close(output, true, &error), WEIR_OK, "%s", error.message);
}

static void expect_refusal(const char *path, weir_output_mode mode, const char *cause)
{
    weir_output *output;

    cr_assert_eq(weir_output_open(NULL, path, mode, &output, &error), WEIR_FAILED);
    test_assert_contains(error.message, cause);
}

static const char *listing(void)
{
    return test_shell("find . -mindepth 1 | LC_ALL=C sort | xargs").out;
}

Test(output, shows_nothing_until_it_is_kept)
{
    test_write("a", "old");
    weir_output *output = start("a", WEIR_OUTPUT_REPLACE, "new");

    cr_assert_eq(weir_output_finish(NULL, output, &error), WEIR_OK);
    cr_assert_str_eq(test_read("a", NULL), "old");
    keep(output);
    cr_assert_str_eq(test_read("a", NULL), "new");
    cr_assert_str_eq(listing(), "./a\n");
}

Test(output, replaces_a_file_where_names_cannot_be_exchanged)
{
    only_renames = true;
    keep(start("a", WEIR_OUTPUT_CREATE, "1"));
    keep(start("a", WEIR_OUTPUT_REPLACE, "2"));
    keep(start("a", WEIR_OUTPUT_APPEND, "3"));
    cr_assert_str_eq(test_read("a", NULL), "23");
    cr_assert_str_eq(listing(), "./a\n");
}

Test(output, takes_its_new_folders_away_when_discarded)
{
    weir_output *first = start("x/y/a", WEIR_OUTPUT_REPLACE, "1");
    weir_output *second = start("x/y/b", WEIR_OUTPUT_REPLACE, "2");

    cr_assert_eq(weir_output_finish(NULL, first, &error), WEIR_OK);
    cr_assert_eq(weir_output_finish(NULL, second, &error), WEIR_OK);
    weir_output_close(first, false, NULL);
    weir_output_close(second, false, NULL);
    cr_assert_str_eq(listing(), "\n");
    keep(start("x/./y//a", WEIR_OUTPUT_REPLACE, "1"));
    cr_assert_str_eq(listing(), "./x ./x/y ./x/y/a\n");
}

Test(output, follows_links_and_keeps_permissions)
{
    test_shell(
        "echo old >real; chmod 640 real; ln -s real link; ln -s sub/new dangling; ln -s o o");
    keep(start("link", WEIR_OUTPUT_REPLACE, "1"));
    keep(start("dangling", WEIR_OUTPUT_REPLACE, "2"));
    cr_assert_str_eq(test_shell("cat real sub/new; stat -c %a real; readlink link").out,
                     "12640\nreal\n");
    expect_refusal("o", WEIR_OUTPUT_REPLACE, "symbolic links");
}

Test(output, refuses_what_it_should_not_write_over)
{
    weir_output *first = start("d/a", WEIR_OUTPUT_CREATE, "mine");

    expect_refusal("./d/../d/a", WEIR_OUTPUT_REPLACE, "two outputs");
    test_shell("mkdir d; printf theirs >d/a");
    cr_assert_eq(weir_output_close(first, true, &error), WEIR_FAILED);
    cr_assert_str_eq(test_read("d/a", NULL), "theirs");
    expect_refusal("d/a", WEIR_OUTPUT_CREATE, "already exists");
    expect_refusal("d", WEIR_OUTPUT_REPLACE, "directory");
    expect_refusal("d/a/b", WEIR_OUTPUT_REPLACE, "directory");
    expect_refusal("new/", WEIR_OUTPUT_REPLACE, "not the name of a file");
}

Test(output, appends_all_or_nothing)
{
    keep(start("a", WEIR_OUTPUT_APPEND, "1"));
    weir_output_close(start("a", WEIR_OUTPUT_APPEND, "2"), false, NULL);
    keep(start("a", WEIR_OUTPUT_APPEND, "3"));

    weir_output *overtaken = start("a", WEIR_OUTPUT_APPEND, "4");
    test_shell("printf 5 >>a");
    cr_assert_eq(weir_output_close(overtaken, true, &error), WEIR_FAILED);
    cr_assert_str_eq(test_read("a", NULL), "135");
}

Test(output, appends_rows_only_under_the_same_header)
{
    test_write("in.csv", "a,b\n3,4\n");
    test_write("out.csv", "a,b\r\n1,2");
    test_write("other.csv", "b,a\n");
    test_shell("gzip -k out.csv");

    cr_assert_eq(test_weir("load", "in.csv", "out.csv", "--mode", "append").status, 0);
    cr_assert_eq(test_weir("load", "in.csv", "out.csv.gz", "--mode", "append").status, 0);
    cr_assert_str_eq(test_read("out.csv", NULL), "a,b\r\n1,2\n3,4\n");
    cr_assert_str_eq(test_shell("zcat out.csv.gz").out, "a,b\r\n1,2\n3,4\n");
    test_assert_contains(test_weir("load", "in.csv", "other.csv", "--mode", "append").err,
                         "header is not a,b");
    cr_assert_eq(test_weir("load", "in.csv", "out.json", "--mode", "append").status, 2);
}

Test(output, compresses_to_the_same_bytes_on_any_threads)
{
    test_result result =
        test_shell("set -e; (echo n; seq 200000) >in.csv; for x in gz zst; do weir load in.csv "
                   "1.csv.$x --threads 1;"
                   "cat in.csv | weir load - 8.csv.$x --threads 8; cmp 1.csv.$x 8.csv.$x; done;"
                   "gzip -dc 1.csv.gz | cmp - in.csv; zstd -dc 1.csv.zst | cmp - in.csv");

    cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
}

Test(output, a_file_too_large_for_the_cache_is_whole_or_absent)
{
    test_result result = test_shell(
        "set -e; { echo a,b; seq -f %1000g,b 25000; } >in.csv; printf 'a,b\\n1,2\\n' >out.csv;"
        "{ cat out.csv; tail -n +2 in.csv; } >wanted; weir load in.csv out.csv --mode append;"
        "cmp out.csv wanted; weir load in.csv copy.csv; cmp in.csv copy.csv");

    cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
    /* In blocks of 512 bytes: part of the way through a direct write. */
    result = test_shell("ulimit -f 43001; weir load in.csv cut.csv");
    cr_assert_eq(result.status, 1, "%s", result.err);
    test_assert_contains(result.err, "too large");
    cr_assert_not(test_exists("cut.csv"));
}

Test(output, is_never_an_input)
{
    const char *lines[] = {"weir load in.csv in.csv --mode replace",
                           "ln in.csv twin.csv; weir load in.csv twin.csv --mode replace",
                           "weir load - in.csv --mode replace <in.csv",
                           "weir load in.csv - --to csv >>in.csv"};

    test_write("in.csv", "a;b\n1;2\n");
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        test_assert_contains(test_shell(lines[i]).err, "also an input");
    cr_assert_str_eq(test_read("in.csv", NULL), "a;b\n1;2\n");
}

Test(output, reports_a_full_disk_a_size_limit_and_a_closed_pipe)
{
    test_shell("(echo n; seq 300000) >in.csv; echo old >out.csv");
    test_assert_contains(test_shell("weir load in.csv - --to csv >/dev/full").err, "No space left");
    test_assert_contains(test_shell("weir load in.csv - --to csv | true").err, "Broken pipe");
    test_assert_contains(test_shell("ulimit -f 64; weir load in.csv out.csv --mode replace").err,
                         "out.csv: cannot write: File too large");
    cr_assert_str_eq(test_read("out.csv", NULL), "old\n");
}

Test(output, leaves_nothing_when_killed)
{
    const char *paths[] = {"new/out.csv", "new/{a}.csv"};

    for (size_t i = 0; i < 2; i++) {
        test_shell(test_format("mkfifo in; weir load in '%s' & exec 3>in;"
                               "(echo a,b; yes 1,2 | head -c 6000000) >&3; kill -9 $!; wait; rm in",
                               paths[i]));
        cr_assert_str_eq(listing(), "\n");
    }
}
