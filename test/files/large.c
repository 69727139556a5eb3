/* Files that are large enough for helper threads to read and write their ranges. A job with one
 * thread has no helpers, so that is what each outcome is held against. */
#include "support/support.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

TestSuite(large, .timeout = 120);

enum { SIZE = 7 << 20 };

static const char *output_of(const char *line)
{
    test_result result = test_shell(line);

    cr_assert_eq(result.status, 0, "%s\n%s%s", line, result.out, result.err);
    return result.out;
}

/* Most line ends lie in quotes, before text that looks like a row. Now and then a row is longer
 * than a range, or has too few fields. Returns how many rows are good. */
static int write_rows(const char *line_end, bool has_bad_rows)
{
    FILE *file = fopen(test_path("in.csv"), "w");
    test_random random = {strlen(line_end)};
    int good = 0;

    cr_assert_not_null(file);
    fprintf(file, "n,note,wide%s", line_end);
    while (ftell(file) < SIZE) {
        uint64_t kind = test_random_below(&random, 4000);

        if (kind < 4 && has_bad_rows)
            fprintf(file, "%d,\"bad,\"%s", good, line_end);
        fprintf(file, "%d,\"a,", good++);
        for (uint64_t lines = kind == 4 ? 30000 : kind % 4; lines > 0; lines--)
            fprintf(file, "%s7,\"\"b\"\",c", line_end);
        fprintf(file, "\",x%0150d%s", good, line_end);
    }
    cr_assert_eq(fclose(file), 0);
    return good;
}

static void assert_threads_agree(const char *arguments)
{
    output_of(test_format("for n in 1 3; do rm -f out$n; weir load %s out$n --to csv --threads $n"
                          " --rejects rejects$n; test -s rejects$n || exit; done;"
                          " cmp out1 out3 && cmp rejects1 rejects3",
                          arguments));
}

/* Blocks that are kept for the compressing threads mix with those that are too small or large. */
Test(large, gzip_is_the_same_for_any_threads)
{
    write_rows("\n", false);
    output_of("(printf '0,%01200000d,z\\n' 0; tail -n +2 in.csv) >more; cat more >>in.csv");
    output_of("weir load in.csv 1.csv.gz --threads 1 && weir load in.csv 3.csv.gz --threads 3 &&"
              " cmp 1.csv.gz 3.csv.gz && gzip -t 3.csv.gz && gzip -dc 3.csv.gz | cmp - in.csv");
}

Test(large, a_copy_is_the_same_file)
{
    write_rows("\n", false);
    output_of("weir load in.csv out.csv --threads 3 && cmp in.csv out.csv");
    output_of("weir load in.csv out.csv --threads 3 --mode append &&"
              " (cat in.csv; tail -n +2 in.csv) | cmp - out.csv");
}

Test(large, rows_and_their_lines_do_not_depend_on_the_ranges)
{
    static const char *const line_ends[] = {"\r\n", "\r"};

    for (size_t i = 0; i < sizeof line_ends / sizeof *line_ends; i++) {
        int good = write_rows(line_ends[i], true);

        assert_threads_agree("in.csv");
        cr_assert_str_eq(output_of("grep -c ',x0' out3"), test_format("%d\n", good));
    }
}

/* The same helpers serve each file, though its dialect differs and a small one comes between. */
Test(large, files_that_follow_each_other_keep_their_rows_apart)
{
    output_of("awk 'BEGIN { for (f = 1; f <= 4; f++) { d = f % 2 ? \",\" : \";\";"
              " print \"n\" d \"s\" >(f \".csv\"); for (i = f == 3 ? 9 : 4000; i > 0; i--)"
              " printf \"%d%s\\\"a\\nx%0300d\\\"\\n\", ++n, d, n >(f \".csv\") } }'");
    output_of("weir load '?.csv' out --to csv --threads 3 &&"
              " (echo n,s; tail -qn +2 ?.csv | tr ';' ,) | cmp - out");
}

Test(large, lines_do_not_depend_on_the_ranges)
{
    output_of(
        "awk 'BEGIN { for (s = \"x\"; length(s) < 300000;) s = s s;"
        " for (n = 1; n <= 20000; n++) if (n % 997 == 0) print \"{\"; else printf"
        " \"{\\\"n\\\":%d,\\\"s\\\":\\\"%s\\\"}\\n\", n, substr(s, 1, n % 7000 ? 300 : 300000) }'"
        " > in.jsonl");
    assert_threads_agree("in.jsonl");
    cr_assert_str_eq(output_of("grep -c x out3"), "19980\n");
    test_assert_contains(output_of("tail -n 1 rejects3"), "\"line\":19940");
}

/* The pipe holds the job up until the file has been changed. */
Test(large, a_file_that_changes_is_noticed)
{
    write_rows("\n", false);
    test_result result =
        test_shell("weir load in.csv - --to csv --threads 2 | (head -c 999999 >/dev/null;"
                   " truncate -s 6000000 in.csv; cat >/dev/null)");
    test_assert_contains(result.err, "in.csv: the file shrank while it was being read");
}

Test(large, a_helper_that_cannot_write_fails_the_job)
{
    write_rows("\n", false);
    test_write("out.csv", "old\n");

    test_result result =
        test_shell("prlimit --fsize=6000000 weir load in.csv out.csv --mode replace --threads 2");
    cr_assert_eq(result.status, 1);
    test_assert_contains(result.err, "File too large");
    cr_assert_str_eq(test_read("out.csv", NULL), "old\n");
}

/* Strings hold brackets, escapes and the very text that starts a record, and so do nested arrays.
 * Now and then a record is longer than a range, or is bad. Returns how many are good. */
static int write_json(const char *start, const char *joint, const char *page_end, const char *end)
{
    static const char *const pieces[] = {
        "\\\\", "\\\"", "]", "},{\\\"n\\\":", "[", "é", "\\n", "ab"};
    FILE *file = fopen(test_path("in.json"), "w");
    test_random random = {strlen(joint)};
    int good = 0;

    cr_assert_not_null(file);
    for (const char *before = start; ftell(file) < 5 << 20;) {
        uint64_t kind = test_random_below(&random, 3000);

        fprintf(file, "%s{\"n\":%d,\"s\":\"", before, good);
        for (uint64_t left = kind == 9 ? 70000 : kind % 40; left > 0; left--)
            fputs(pieces[test_random_below(&random, sizeof pieces / sizeof *pieces)], file);
        fprintf(file, "\",\"in\":[{\"n\":1},\n{\"n\":%s}],\"wide\":\"x%0400d\"}",
                kind < 3 ? "bad" : "2", 0);
        good += kind >= 3;
        before = kind == 5 ? page_end : joint;
    }
    fputs(end, file);
    cr_assert_eq(fclose(file), 0);
    return good;
}

Test(large, json_records_and_their_lines_do_not_depend_on_the_ranges)
{
    static const char *const forms[][4] = {
        {"[", ",", "]\n[", "]"},
        {"", "\n\n", "\n[]", "\n"},
    };

    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        int good = write_json(forms[i][0], forms[i][1], forms[i][2], forms[i][3]);

        assert_threads_agree("in.json");
        cr_assert_str_eq(output_of("grep -c ',x0' out3"), test_format("%d\n", good));
    }
}

Test(large, a_fault_between_json_records_is_placed)
{
    output_of("awk 'BEGIN { print \"[\"; for (n = 2; n < 12000; n++) printf"
              " \"{\\\"s\\\":\\\"%0400d\\\"}%s\\n\", n, n == 9000 ? \"\" : \",\"; print \"{}]\" }'"
              " >in.json");
    test_assert_contains(test_shell("weir load in.json out.jsonl --threads 3").err,
                         "in.json:9001: not valid JSON: expected a comma or ]");
}
