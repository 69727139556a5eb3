/* Folders with enough CSV files for helper threads to guess their layouts. A job with one thread
 * has no helpers, so that is what each outcome is held against. */
#include "support/support.h"

#include <criterion/criterion.h>

TestSuite(csv_folder, .timeout = 120);

static const char *output_of(const char *line)
{
    test_result result = test_shell(line);

    cr_assert_eq(result.status, 0, "%s\n%s%s", line, result.out, result.err);
    return result.out;
}

/* Among them are files with titles, other columns, another delimiter, no rows, and a first row that
 * is longer than a first look. */
static void write_folder(void)
{
    output_of(
        "awk 'BEGIN { for (f = 10; f < 80; f++) { name = f \".csv\"; d = f % 3 ? \",\" : \";\";"
        " if (f % 11 == 0) { printf \"\" >name; continue }"
        " if (f % 7 == 0) print \"Orders of day \" f \"\\n\" >name;"
        " print \"n\" d \"s\" d (f % 13 ? \"t\" : \"u\" f) >name;"
        " for (s = \"x\"; f == 50 && length(s) < 100000;) s = s s;"
        " for (i = 0; i < 20; i++) { print ++n d s d \"y\" >name; s = \"x\" } close(name) } }'"
        " && gzip 2?.csv");
}

static const char *assert_threads_agree(void)
{
    return output_of("for n in 1 3; do weir load '??.csv*' - --to jsonl --threads $n >out$n 2>err;"
                     " grep '\\.csv' err >said$n; done; cmp out1 out3 && cmp said1 said3 &&"
                     " wc -l <out3 && cat said3");
}

Test(csv_folder, each_file_gets_its_own_layout_and_notes)
{
    write_folder();

    const char *said = assert_threads_agree();
    test_assert_contains(said, "1260\n");
    test_assert_contains(said, "70.csv:1: skipped the title");
    test_assert_contains(said, "77.csv: has no header and no records");
}

Test(csv_folder, the_first_faulty_file_is_reported)
{
    write_folder();
    output_of("echo '[{\"a\": 1}]' >61.csv");
    test_assert_contains(assert_threads_agree(), "61.csv: is JSON, not CSV");
    output_of("printf 'n,caf\\351\\n1,2\\n' >60.csv");
    test_assert_contains(assert_threads_agree(), "60.csv:1: byte 0xE9 is not UTF-8");
    output_of("truncate -s 30 25.csv.gz");
    test_assert_contains(assert_threads_agree(), "the gzip data is cut off");
}
