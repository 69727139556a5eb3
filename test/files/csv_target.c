#include "support/support.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weir/buffer.h>

TestSuite(csv_target, .timeout = 60);

static test_result write_with(const char *records, const char *options)
{
    test_write("in.jsonl", records);
    test_write("job.yaml",
               test_format("source: {jsonl: in.jsonl}\ntarget: {csv: {%s}}\n", options));
    return test_weir("run", "job.yaml");
}

Test(csv_target, writes_values_as_they_are)
{
    const char *record = "{\"a\":\" =1 \",\"b\":4.50,\"c\":null,\"d\":[1,\"x\"],\"e\":\"\\r\"}\n";

    cr_assert_str_eq(write_with(record, "path: '-'").out,
                     "a,b,c,d,e\n =1 ,4.50,,\"[1,\"\"x\"\"]\",\"\r\"\n");
    cr_assert_str_eq(
        write_with("{\"a\":1.5,\"b\":2}", "path: '-', delimiter: ., header: false").out,
        "\"1.5\".2\n");
    cr_assert_eq(write_with("{\"a\":\"1,5\",\"b\":2}", "path: out.tsv").status, 0);
    cr_assert_str_eq(test_read("out.tsv", NULL), "a\tb\n1,5\t2\n");
}

Test(csv_target, finds_a_special_byte_at_any_place_in_any_length)
{
    weir_buffer text = {0};

    weir_buffer_printf(&text, "a,b\n");
    for (int size = 1; size <= 50; size++) {
        weir_buffer_printf(&text, "%0*d,\n", size, 7);
        for (int at = 0; at < size; at++)
            weir_buffer_printf(&text, "\"%*s%c%*s\",\n", at, "", ",\n\r"[at % 3], size - at - 1,
                               "");
    }
    test_write("in.csv", test_keep(text.data));
    cr_assert(strcmp(test_weir("load", "in.csv", "-", "--to", "csv").out, text.data) == 0);
}

Test(csv_target, writes_what_reads_back_the_same)
{
    const char *cases[] = {
        "{\"a\":\"\"}\n{\"a\":\"x\"}\n{\"a\":\"\"}\n",
        "{\"a\":\"x;y\"}\n{\"a\":\"z;w\"}\n{\"a\":\"p\\tq\"}\n",
        "{\"a;b;c\":\"1;2;3\",\"d\":\"4\"}\n",
        "{\"a\":\"1\",\"b\":\" x\"}\n{\"a\":\"\\\"\",\"b\":\" y\"}\n",
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_eq(write_with(cases[i], "path: out.csv").status, 0);
        cr_expect_str_eq(test_weir("load", "out.csv", "-", "--to", "jsonl").out, cases[i]);
    }
}

Test(csv_target, makes_room_for_a_column_that_comes_late)
{
    test_result result = test_shell("(yes '{\"a\":1}' | head -n 100000; echo '{\"b\":2}') | "
                                    "weir load - - --from jsonl --to csv | uniq");

    cr_assert_str_eq(result.out, "a,b\n1,\n,2\n");
}

Test(csv_target, rejects_what_it_cannot_write_without_quotes)
{
    test_result result = write_with("{\"a\":\"x\\\"\",\"b\":1}\n{\"a\":\"x,y\",\"b\":2}\n",
                                    "path: out.csv, quote: none");

    cr_assert_eq(result.status, 1);
    test_assert_contains(result.err, "in.jsonl:2:");
    cr_assert_not(test_exists("out.csv"));
}

Test(csv_target, keeps_empty_text_and_null_apart)
{
    const char *table = "a,b,c\n\"\",,x\n,\"\",\"y\"\"\"\n\"\",,\n";

    cr_assert_str_eq(write_with("{\"a\":\"\",\"b\":null}\n", "path: '-'").out, "a,b\n\"\",\n");
    cr_assert_str_eq(write_with("{\"a\":\"\"}\n{\"a\":null}\n", "path: '-'").out, "a\n\"\"\n\n");
    test_write("in.csv", table);
    cr_assert_str_eq(test_weir("load", "in.csv", "-", "--to", "csv").out, table);
    cr_assert_str_eq(test_weir("load", "in.csv", "-", "--to", "csv", "--until", "^end").out, table);
}

Test(csv_target, keeps_the_record_of_a_null_number_that_is_alone)
{
    test_write("in.csv", "n\n1\n\"\"\n");
    cr_assert_str_eq(test_weir("load", "in.csv", "-", "--to", "csv", "--type", "n=integer").out,
                     "n\n1\n\"\"\n");
}

Test(csv_target, spells_bytes_in_hexadecimal)
{
    test_result result = test_shell("echo a | weir load - in.db --table t && weir load in.db - "
                                    "--to csv --query \"select 1 n, x'00ff2c' v, x'' e\"");

    cr_assert_str_eq(result.out, "n,v,e\n1,\\x00ff2c,\\x\n", "%s", result.err);
}

Test(csv_target, keeps_text_from_running_in_a_spreadsheet)
{
    const char *records = "{\"=a\":\"=1+1\",\"b\":\"-4.50\",\"c\":-3}\n"
                          "{\"=a\":\" @x,y\",\"b\":\"-1+cmd\",\"c\":\"a;=b\"}\n";
    const char *rows = "'=1+1,-4.50,-3\n\"' @x,y\",'-1+cmd,\"a;=b\"\n";

    for (int run = 0; run < 2; run++) {
        test_result result = write_with(records, "path: out.csv, excel: true, mode: append");
        cr_assert_eq(result.status, 0, "%s", result.err);
    }
    cr_assert_str_eq(test_read("out.csv", NULL),
                     test_format("\xEF\xBB\xBF'=a,b,c\n%s%s", rows, rows));
}
