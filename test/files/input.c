#include "support/support.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(input, .timeout = 60);

static void expect_output(const char *line, const char *expected)
{
    test_result result = test_shell(line);

    cr_expect_eq(result.status, 0, "%s: %s", line, result.err);
    cr_expect_str_eq(result.out, expected, "%s gave [%s]", line, result.out);
}

static void expect_failure(const char *line, const char *cause)
{
    test_result result = test_shell(line);

    cr_assert_eq(result.status, 1, "%s: %s", line, result.err);
    test_assert_contains(result.err, cause);
    cr_assert_not(test_exists("out.csv"));
}

Test(input, reads_globs_in_order_of_bytes_and_odd_names_literally)
{
    expect_output("mkdir d.csv; for n in b a B; do printf 'v\\n%s\\n' $n >$n.csv; done;"
                  "weir load '*.csv' a.csv - --to csv",
                  "v\nB\na\nb\na\n");
    expect_output("printf 'v\\nown\\n' >'[a].csv'; weir load '[a].csv' - --to csv", "v\nown\n");
    test_assert_contains(test_weir("load", "x*.csv", "out.csv").err, "x*.csv: no file matches");
    test_assert_contains(test_weir("load", "x.csv", "out.csv").err, "x.csv: no such file");
    test_assert_contains(test_weir("load", "d.csv", "out.csv").err, "d.csv: is a folder");
}

Test(input, reads_pipes_that_are_written_one_after_another)
{
    expect_output("mkfifo p q; ((echo a; seq 300000) >p; printf 'a\\nlast\\n' >q) &"
                  "weir load p q - --to csv | sed -n '1p;300001,$p'",
                  "a\n300000\nlast\n");
}

Test(input, decompresses_all_members_by_name_or_content)
{
    test_write("1", "a,b\n1,");
    test_write("2", "2\n");
    expect_output(
        "(gzip <1; gzip <2; head -c 9 /dev/zero) >in.csv.gz; weir load in.csv.gz - --to csv",
        "a,b\n1,2\n");
    expect_output("(zstd <1; zstd <2) | weir load - - --to csv", "a,b\n1,2\n");
}

Test(input, refuses_compressed_data_that_is_cut_off_or_corrupt)
{
    expect_output("(echo n; seq 2 400000) >n; gzip -1 <n >n.gz; zstd <n >n.zst", "");
    expect_failure("head -c -1 n.gz >in.gz; weir load in.gz out.csv",
                   "in.gz:400001: the gzip data is cut off");
    expect_failure("head -c -1 n.zst >in.zst; weir load in.zst out.csv", "zstd data is cut off");
    expect_failure(": >in.gz; weir load in.gz out.csv", "in.gz:1: the gzip data is cut off");
    expect_failure("(head -c -8 n.gz; printf 12345678) >in.gz; weir load in.gz out.csv",
                   "in.gz:400001: not valid gzip data");
    expect_failure("(head -c -4 n.zst; printf 1234) >in.zst; weir load in.zst out.csv",
                   "not valid zstd data");
}

Test(input, converts_encodings)
{
    expect_output("printf 'a\\ncr\\350me \\200\\n' | weir load - - --to csv --encoding cp1252",
                  "a\ncrème €\n");
    expect_output("(echo a; yes 'é😀' | head -n 50000) | iconv -f utf-8 -t utf-16 | gzip |"
                  "weir load - - --to csv --encoding utf-16 | uniq -c | tr -d ' '",
                  "1a\n50000é😀\n");
    expect_output("printf '\\377\\376a\\0' | weir load - - --to csv --encoding utf-16le", "a\n");
    expect_output("printf '\\376\\377\\0a' | weir load - - --to csv --encoding utf-16", "a\n");
    expect_failure("printf 'a\\nb\\n\\201\\n' | weir load - out.csv --encoding cp1252",
                   "standard input:3: the text is not valid cp1252");
    expect_failure("printf 'a\\0\\n\\0b' | weir load - out.csv --encoding utf-16le",
                   "ends inside a character");
    cr_assert_eq(test_weir("load", "-", "out.csv", "--encoding", "nonesuch").status, 2);
}

/* The output pipe holds the run back until the input has been changed. */
static const char *while_reading(const char *change, const char *flags)
{
    return test_format(
        "(echo n; seq 2 3000000) >in.csv; (weir load in.csv - --to csv %s; echo $? >status) |"
        "(read first; %s; tail -n 1); exit $(cat status)",
        flags, change);
}

Test(input, refuses_a_file_that_changes_while_it_is_read)
{
    expect_failure(while_reading(": >in.csv", ""), "in.csv: the file shrank");
    expect_failure(while_reading("echo 1 >>in.csv", ""), "in.csv: the file changed");
    expect_output(while_reading("echo 1 >>in.csv", "--grows"), "3000000\n");
}

Test(input, numbers_lines_and_leaves_an_unfinished_one_if_the_file_grows)
{
    expect_failure("(yes '{}' | head -n 200000; echo '{') | weir load - o.jsonl --from jsonl",
                   "standard input:200001:");
    expect_output("printf '{\"a\":1}\\n{\"a\":2' >in.jsonl; weir load in.jsonl - --to csv --grows",
                  "a\n1\n");
    expect_failure(
        "(echo '{}'; cat /dev/zero) | weir load - o.jsonl --from jsonl --max-record 1MiB",
        "standard input:2: a record is longer");
}

Test(input, hands_on_what_a_slow_pipe_has_given_and_can_be_interrupted)
{
    char text[16] = {0};

    cr_assert(mkfifo(test_path("in"), 0600) == 0 && mkfifo(test_path("out.csv"), 0600) == 0);
    test_process weir = test_weir_start("load", "in", "out.csv");
    int in = open("in", O_WRONLY);
    cr_assert_eq(write(in, "a,b\n1,2\n3,", 10), 10);

    int out = open("out.csv", O_RDONLY);
    for (ssize_t size = 0, more; size < 8; size += more)
        cr_assert_gt(more = read(out, text + size, 8), 0);
    cr_assert_str_eq(text, "a,b\n1,2\n");

    kill(weir.pid, SIGINT);
    cr_assert_eq(test_wait(weir).status, 128 + SIGINT);
    close(in);
    close(out);
}

Test(input, names_archives_that_it_does_not_unpack)
{
    expect_failure("printf 'PK\\3\\4\\237' >in; weir load in out.csv", "in: is a zip archive");
}
