#include "support/support.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>
#include <weir/buffer.h>

TestSuite(csv_source, .timeout = 120);

/* Writes what it read with a bar between fields and single quotes, to keep the cases legible. */
static test_result run(const char *source_options, const char *rest)
{
    test_write("job.yaml",
               test_format("source: {csv: {%s}}\n"
                           "target: {csv: {path: '-', delimiter: '|', quote: \"'\"}}\n%s",
                           source_options, rest));
    return test_weir("run", "job.yaml");
}

static test_result read_with(const char *text, const char *options)
{
    test_write("in.csv", text);
    return run(test_format("path: in.csv, %s", options), "");
}

static void expect_with(const char *text, const char *options, const char *expected)
{
    test_result result = read_with(text, options);

    cr_expect_eq(result.status, 0, "[%s]: %s", text, result.err);
    cr_expect_str_eq(result.out, expected, "[%s] gave [%s]", text, result.out);
}

static void expect(const char *text, const char *expected)
{
    expect_with(text, "", expected);
}

static void expect_refusal(const char *text, const char *place, const char *cause)
{
    test_result result = read_with(text, "");

    cr_assert_eq(result.status, 1, "[%s] gave [%s]", text, result.out);
    test_assert_contains(result.err, place);
    test_assert_contains(result.err, cause);
}

Test(csv_source, finds_the_delimiter)
{
    expect("a;b\n1,5;2\n", "a|b\n1,5|2\n");
    expect("a\tb\nx, y\t2\n", "a|b\nx, y|2\n");
    expect("a|b\n1|2\n", "a|b\n1|2\n");
    expect("name;price, net\nx;1,5\ny;2,5\n", "name|'price, net'\nx|1,5\ny|2,5\n");
    expect("id,lat;lon,name\n1,5;6,x\n", "id|'lat;lon'|name\n1|5;6|x\n");
    expect("a,\"b;c\"\n1,x;y\n", "a|'b;c'\n1|x;y\n");
    expect("\"a,x\";\"b,y\"\n\"1,5\";\"2,5\"\n", "'a,x'|'b,y'\n1,5|2,5\n");
    expect("sep=;\r\na,x;b\r\n1,5;2\r\n", "'a,x'|b\n1,5|2\n");
    expect("\"sep=:\"\na:b\n1:2\n", "a|b\n1|2\n");
    expect("a;b\n", "a|b\n");
}

Test(csv_source, finds_spaces_after_delimiters_and_delimiters_at_line_ends)
{
    expect("a, b, c\n1, \"x, y\",  z\n2, ,\n", "a|b|c\n1|x, y| z\n2||\n");
    expect("a,b\n1, x\n2, y\n", "a|b\n1| x\n2| y\n");
    expect("a, b\n1,x\n2,y\n3, z\n", "a|b\n1|x\n2|y\n3| z\n");
    expect("a,b,\n1,2,\n3,,\n", "a|b\n1|2\n3|\n");
    expect("a, b, \n1, 2, \n", "a|b\n1|2\n");
    expect("a,b,\n1,2,\n3,4,x\n", "a|b|column_3\n1|2|\n3|4|x\n");
    expect("a;\nx;\ny;\n", "a\nx\ny\n");
}

Test(csv_source, passes_over_marks_line_ends_and_empty_rows)
{
    expect("\xEF\xBB\xBF\"a\",\"b\"\r1,2\r\n\n  \n3,4\n,\n\"\",\"\"\n,,,\n5,6",
           "a|b\n1|2\n3|4\n5|6\n");
    test_write("in.csv", "a,b\n1,2\n\n,\n");
    cr_assert_eq(test_weir("load", "in.csv", "out.csv", "--stats", "stats.json").status, 0);
    test_result counts = test_shell("tr -d ' \\n' <stats.json");
    test_assert_contains(counts.out, "\"read\":2,");
    test_assert_contains(counts.out, "\"dropped\":1,");
}

Test(csv_source, counts_the_blank_lines_of_one_column)
{
    test_write("in.csv", "a\nx\n\n\"\"\r\n\r\ny\n");
    cr_assert_eq(test_weir("load", "in.csv", "out.csv", "--stats", "stats.json").status, 0);
    test_result counts = test_shell("tr -d ' \\n' <stats.json");
    test_assert_contains(counts.out, "\"read\":5,");
    test_assert_contains(counts.out, "\"dropped\":2,");
}

Test(csv_source, skips_titles_and_names_them)
{
    expect("Fees\n\na;b\n1;2,5\n", "a|b\n1|2,5\n");
    expect(",,\nFees,,\nby port,,\na,b,c\n1,2,3\n", "a|b|c\n1|2|3\n");
    expect("Fees, 2024\na;b;c\n1;x;1,5\n2;y;2,5\n", "a|b|c\n1|x|1,5\n2|y|2,5\n");
    expect("\"Fees, by\nport\"\na,b\n1,2\n", "a|b\n1|2\n");
    expect("Fees\n\na,b\n", "a|b\n");
    expect(",price\nx,1\n", "column_1|price\nx|1\n");
    expect("t\nt\nt\nt\nt\nt\nt\nt\nt\nt\na;b\n1;2\n", "a|b\n1|2\n");
    expect("t\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\na;b\n1;2\n3;4\n", "a|b\n1|2\n3|4\n");
    expect("Fees, 2024\na,b,c\n1,2,3\n", "a|b|c\n1|2|3\n");
    test_assert_contains(read_with("\nFees\na,b\n1,2\n", "").err,
                         "in.csv:2: skipped the title \"Fees\"");
}

Test(csv_source, keeps_the_values_of_one_column)
{
    expect("name\nx\n\n\"\"\n  \n\" \"\n y\n\xC2\xA0\n", "name\nx\n''\n' '\n y\n\xC2\xA0\n");
    expect("note\nhello\na;b\nfoo\nbar\n", "note\nhello\n'a;b'\nfoo\nbar\n");
    expect("note\nhello\na|b\n", "note\nhello\n'a|b'\n");
    expect("name\n\"Doe, J\"\n\"Roe, K\"\n", "name\n'Doe, J'\n'Roe, K'\n");
    expect_refusal("price\n1,5\n2,5\n", "in.csv:2:", "try: --delimiter none");
    expect_refusal("name\nx\nDoe, J\n", "in.csv:3:", "2 fields");
}

Test(csv_source, asks_when_a_value_could_pass_for_a_header)
{
    const char *columns[] = {
        "name\nSmith, John\nDoe, Jane\n",
        "What is your name?\nSmith, John\nDoe, Jane\n",
        "name\n\nSmith, John\nDoe, Jane\n",
        "name\r\r\nSmith, John\r\r\nDoe, Jane\r\r\n",
        "name\nCher\nSmith, John\nDoe, Jane\n",
        "address\n1 High St, Leeds, UK\n22 Elm Rd, York, UK\n",
        "Position in degrees\n51.5;0.1\n48.8;2.3\n",
        "code\n1|a|b\n2|c|d\n",
    };

    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        expect_refusal(columns[i], "--skip ", "try: --delimiter none");
        cr_expect_eq(run("path: in.csv", "rejects: bad").status, 1, "%s", columns[i]);
    }
    expect_refusal(columns[0], "in.csv:2:", "try: --skip 1");
    expect_with(columns[0], "skip: 1", "Smith|John\nDoe|Jane\n");
    expect_with(columns[0], "delimiter: none", "name\n'Smith, John'\n'Doe, Jane'\n");
    expect_with("a\tb\nnone;\n\"x\ny\"\n", "delimiter: none", "'a\tb'\n'none;'\n'x\ny'\n");
}

Test(csv_source, skips_a_title_above_a_table_of_text)
{
    expect("Kunden\nName;Ort\nAnna;Köln\n", "Name|Ort\nAnna|Köln\n");
    expect("Staff\nname,city\nAda,London\n", "name|city\nAda|London\n");
    expect("Staff\nname, city\nAda, London\nBo, Oslo\n", "name|city\nAda|London\nBo|Oslo\n");
    expect("Staff\n\nName,City\nAda,London\n", "Name|City\nAda|London\n");
    expect("Staff by city\nName,City\nAda,London\n", "Name|City\nAda|London\n");
    expect("Staff\nName,City,Job\nAda,London,Cook\n", "Name|City|Job\nAda|London|Cook\n");
    expect("Staff\nName\tCity\nAda\tLondon\n", "Name|City\nAda|London\n");
    expect("Staff\n\"Name\",\"City\"\nAda,London\n", "Name|City\nAda|London\n");
    expect("Staff\nName, Age\nAda, 36\n", "Name|Age\nAda|36\n");
}

Test(csv_source, finds_the_header_below_a_title_among_many_bad_rows)
{
    expect_refusal("Fees\na,b\n1,2\nx\ny\nz\n", "in.csv:4:", "1 field, not 2");
    expect_refusal("Fees\na;b\nx\ny\n1;2\nz\n", "in.csv:3:", "1 field, not 2");
    cr_assert_str_eq(run("path: in.csv", "rejects: bad").out, "a|b\n1|2\n");
    expect_refusal("Staff\nName,City\nAda,London\nx\ny\nz\n", "in.csv:2:", "try: --skip 1");
    expect_refusal("Fees\n\na,b\nx\ny\nz\n", "in.csv:3:", "try: --skip 2");
    expect("tags\nred;blue\ngreen;red\nblue\nblue\nred\n",
           "tags\n'red;blue'\n'green;red'\nblue\nblue\nred\n");
}

Test(csv_source, tidies_names)
{
    test_assert_contains(read_with("Size,,Price,\n1,2,3,4\n", "").err,
                         "in.csv:1: 2 columns have no name");
    expect(" tag ,tag,,tag_2,tag\n1,2,3,4,5\n", "tag|tag_3|column_3|tag_2|tag_4\n1|2|3|4|5\n");
    expect("\"a \"\"b\"\"\",\"c\nd\"\n1,2\n", "a \"b\"|'c\nd'\n1|2\n");
}

Test(csv_source, takes_odd_characters_as_text)
{
    expect("a,b\n3/4\" x,\"E:\\\"\n#1,\\N\n", "a|b\n3/4\" x|E:\\\n#1|\\N\n");
    expect("a,b\n\"x\r\n\n\" ,\"\"\"\"\n", "a|b\n'x\r\n\n'|\"\n");

    test_write_bytes("in.csv", "a,b\nx\0y,2\n", 10);
    test_result result = run("path: in.csv", "");
    cr_assert_eq(result.out_size, 10);
    cr_assert_arr_eq(result.out, "a|b\nx\0y|2\n", 10);
}

Test(csv_source, names_the_line_and_cause_of_a_bad_row)
{
    expect_refusal("a,b\n\"1\n\",2\n\n3\n4,5\n", "in.csv:5:", "1 field, not 2");
    expect_refusal("a,b\r1,2\r1,2,3\r", "in.csv:3:", "3 fields, not 2");
    expect_refusal("a,b\n1,2\n3,\"x\n4,y\n", "in.csv:3:", "never closes");
    expect_refusal("a,\"b\n1,2\n", "in.csv:1:", "never closes");
    expect_refusal("a,b\n1,\"long\" ladder\n", "in.csv:2:", "after its closing quote");
    expect_refusal("a,b\n1,2\ncr\xE8me,6\n", "in.csv:3:", "`encoding`");
    expect_refusal("caf\xE9,b\n1,2\n", "in.csv:1:", "`encoding`");

    test_write_bytes("in.csv", "a\0,\0b\0\n\0", 8);
    test_assert_contains(run("path: in.csv", "").err, "`encoding`");
}

Test(csv_source, is_not_misled_by_a_bad_row)
{
    expect_refusal("a;b;c\n1;1,5\n2;y;2,5\n3;z;3,5\n", "in.csv:2:", "2 fields, not 3");
    expect_refusal("a,b\n1;2;3\n", "in.csv:2:", "1 field, not 2");
    expect_refusal("a,b\n1,2,3\n4,5,6\n", "in.csv:2:", "3 fields, not 2");
    expect_refusal("Fees\na;b\n1;2;3\n4;5\n", "in.csv:3:", "3 fields, not 2");
    expect_refusal("a,b,\n1,2,\n3,\n", "in.csv:3:", "2 fields, not 3");
}

Test(csv_source, sets_bad_rows_aside_as_they_stood)
{
    test_write("in.csv", "a,b\r\n1\r\n2,\xFF\r\n3,ok\r\n\"x\"\"\"y,4\r\n5,\"cut");
    test_result result = run("path: in.csv", "rejects: {path: bad.jsonl}");
    char *bad = test_read("bad.jsonl", NULL);

    cr_assert_str_eq(result.out, "a|b\n3|ok\n", "%s", result.err);
    test_assert_contains(bad, "\"raw\":\"1\"");
    test_assert_contains(bad, "\"line\":3");
    test_assert_contains(bad, "\"raw\":\"\\\"x\\\"\\\"\\\"y,4\"");
    test_assert_contains(bad, "\"raw\":\"5,\\\"cut\"");

    test_write("in.csv", "a,b\n1,\"open\n2,x\n3,y\n");
    cr_assert_eq(run("path: in.csv", "rejects: {path: bad.jsonl}").status, 1);
}

Test(csv_source, obeys_its_options)
{
    expect_with("a::b\n1:2::\"3::\"\n", "delimiter: '::'", "a|b\n1:2|3::\n");
    expect_with("a§b\n1¢§2\n", "delimiter: §", "a|b\n1¢|2\n");
    expect_with("a\tb\n\"x\t\"y\" z\n", "quote: none", "a|b\n\"x|\"y\" z\n");
    expect_with("a,b\n~x,~~y~,\"\n", "quote: '~'", "a|b\nx,~y|\"\n");
    expect_with("x,\"y\r\nz\ra,b\n1,2\n", "skip: 2", "a|b\n1|2\n");
    expect_with("1;2,5\n3;4,5\n", "columns: [a, b]", "a|b\n1|2,5\n3|4,5\n");
    expect_with("1,\n2,x\n", "columns: [a, b]", "a|b\n1|\n2|x\n");
    expect_with("a,b\n1,\"\n__\n\"\n__\r\n\"\xFF\n", "until: ^_+$", "a|b\n1|'\n__\n'\n");
    expect_with("a,b\n1,2\n\nx,y,z", "until: ^$", "a|b\n1|2\n");
    expect_with("a,b\n1,2\nTotal,2", "until: ^Total", "a|b\n1|2\n");
    expect_with("a,b\n1,2\n3,\"x\ny", "grows: true", "a|b\n1|2\n");
    test_assert_contains(read_with("x\ny\na,b\n1\n", "skip: 2").err, "in.csv:4:");
    cr_assert_eq(read_with("a\n", "until: '('").status, 2);
    cr_assert_eq(read_with("a\n", "delimiter: '\"'").status, 2);
    cr_assert_eq(read_with("a\n", "quote: ab").status, 2);
}

Test(csv_source, tries_until_on_a_line_of_any_length)
{
    expect_with(test_format("a,b\n1,2\n%020000d\n3,4\n", 0), "until: '^(0|_)+$'", "a|b\n1|2\n");
}

Test(csv_source, takes_a_tsv_name_to_mean_tabs)
{
    test_write("in.tsv", "name\nDoe, J\nRoe, K\n");
    cr_assert_str_eq(run("path: in.tsv", "").out, "name\n'Doe, J'\n'Roe, K'\n");
    test_write("in.tsv", "a,b\n1,2\n");
    cr_assert_str_eq(run("path: in.tsv", "").out, "a|b\n1|2\n");
}

Test(csv_source, reads_files_with_no_rows)
{
    expect("", "");
    expect("\n\r\n", "");
    expect("a,b", "a|b\n");
    expect_with("a,b\n", "skip: 5", "");
}

Test(csv_source, lines_up_the_columns_of_several_files)
{
    test_write("1.csv", "id,Full name\n1,x\n");
    test_write("2.csv", "");
    test_write("3.csv", "full_name;id\ny;2\n");
    test_write("4.csv", "id,age\n3,40\n");

    test_result result = run("path: '*.csv'", "");
    cr_assert_str_eq(result.out, "id|Full name|age\n1|x|\n2|y|\n3||40\n");
    test_assert_contains(result.err, "4.csv: its columns differ");
}

Test(csv_source, refuses_what_is_past_a_limit)
{
    const char *endless[] = {"printf 'a,b\\n1,2\\n3,\"'", "printf 'a,\"'", "printf 'a;b\\n\"'"};

    for (size_t i = 0; i < sizeof endless / sizeof *endless; i++) {
        test_result result = test_shell(
            test_format("(%s; yes) | weir load - out.csv --max-record 3MiB", endless[i]));
        cr_assert_eq(result.status, 1, "%s", result.err);
        test_assert_contains(result.err, "max_record");
    }
    test_assert_contains(test_shell("seq -s, 32769 | weir load - out.csv").err, "max_columns");
    cr_assert_eq(test_shell("seq -s, 32768 | weir load - out.csv").status, 0);
}

static void add_field(test_random *random, weir_buffer *written, weir_buffer *expected)
{
    static const char *const forms[][2] = {
        {"plain", "plain"},       {"", ""},
        {"\"\"", "\"\""},         {"\"quoted\"", "quoted"},
        {"\"a,b\"", "\"a,b\""},   {"\"x\"\"y\"", "\"x\"\"y\""},
        {"3\" é", "\"3\"\" é\""}, {"\"l\r\n1,2,3\n\"", "\"l\r\n1,2,3\n\""},
    };
    const char *const *form = forms[test_random_below(random, sizeof forms / sizeof *forms)];

    weir_buffer_printf(written, ",%s", form[0]);
    weir_buffer_printf(expected, ",%s", form[1]);
}

Test(csv_source, reads_many_blocks_alike_on_any_threads_and_from_a_pipe)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r", "\n\n"};
    weir_buffer written = {0}, expected = {0};
    test_random random = {7};

    weir_buffer_printf(&written, "n,a,b\n");
    weir_buffer_printf(&expected, "n,a,b\n");
    for (int row = 0; row < 60000; row++) {
        weir_buffer_printf(&written, "%d", row);
        weir_buffer_printf(&expected, "%d", row);
        add_field(&random, &written, &expected);
        add_field(&random, &written, &expected);
        weir_buffer_printf(&written, "%s", line_ends[test_random_below(&random, 4)]);
        weir_buffer_printf(&expected, "\n");
    }
    test_write("in.csv", test_keep(written.data));
    test_keep(expected.data);

    const char *commands[] = {"weir load in.csv - --to csv --threads 1",
                              "weir load in.csv - --to csv --threads 8",
                              "weir load in.csv - --to csv --until ^never",
                              "dd if=in.csv bs=997 | weir load - - --to csv"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        cr_assert(strcmp(test_shell(commands[i]).out, expected.data) == 0, "%s", commands[i]);

    size_t line = 1;
    for (const char *at = written.data; *at != '\0'; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    test_assert_contains(test_shell("echo short >>in.csv; weir load in.csv out.csv").err,
                         test_format("in.csv:%zu:", line));
}

static void check_case(const char *input)
{
    const char *folder = test_format("%.*s", (int)(strrchr(input, '/') - input), input);
    const char *expected = test_format("%s/expected.jsonl", folder);
    test_result result = test_weir("load", input, "-", "--to", "jsonl");

    if (test_exists(expected)) {
        cr_assert_str_eq(result.out, test_read(expected, NULL), "%s", input);
        return;
    }
    char *word = test_read(test_format("%s/expected.error", folder), NULL);
    word[strcspn(word, "\n")] = '\0';
    cr_assert_eq(result.status, 1, "%s", input);
    test_assert_contains(result.err, word);
}

Test(csv_source, reads_the_awkward_inputs)
{
    glob_t inputs;

    cr_assert_eq(glob(test_format("%s/*/input.csv", test_shared_path("acceptance/inputs")), 0, NULL,
                      &inputs),
                 0);
    for (size_t i = 0; i < inputs.gl_pathc; i++)
        check_case(inputs.gl_pathv[i]);
    globfree(&inputs);
}

Test(csv_source, reads_csv_spectrum)
{
    test_write("compare.py", "import json, sys\n"
                             "assert json.load(sys.stdin) == json.load(open(sys.argv[1]))\n");
    test_result result = test_shell(test_format(
        "set -e; for f in '%s'/csvs/*.csv; do weir load \"$f\" - --to json | "
        "python3 compare.py \"${f%%/csvs/*}/json/$(basename \"$f\" .csv).json\"; echo; done",
        test_shared_path("data/csv-spectrum")));

    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_eq(result.out_size, 11);
}

Test(csv_source, reads_published_tables)
{
    test_result titled =
        run(test_format("path: '%s'", test_shared_path("data/va-education-fy10.csv")), "");
    cr_assert_eq(titled.status, 0);
    cr_assert(strncmp(titled.out, "State Name|State Abbreviate|", 28) == 0);

    cr_assert_eq(test_weir("run", test_shared_path("acceptance/jobs/export.yaml")).status, 0);
    cr_assert_str_eq(
        test_shell("wc -l <areas.jsonl; grep -c :null areas.jsonl; head -1 areas.jsonl").out,
        "526\n77\n"
        "{\"day\":\"2015-12-31\",\"key\":\"DG\",\"name\":\"Deutschland\",\"area\":357385.71}\n");
}

Test(csv_source, tells_titles_from_headers_that_look_like_them)
{
    expect("Sales, by region\nname;price, net\nx;1,5\ny;2,5\n",
           "name|'price, net'\nx|1,5\ny|2,5\n");
    expect("name, tags\nx,a;b\ny,c;d\n", "name|tags\nx|a;b\ny|c;d\n");
    expect("name, tags\nx, a;b\ny, c;d\n", "name|tags\nx|a;b\ny|c;d\n");
    expect("Sales\n2023;2024\n1;2\n", "2023|2024\n1|2\n");
    expect("a,\n1,2\n", "a|column_2\n1|2\n");
    expect("Sales,2024\nname;price\nx;1,5\ny;2,5\n", "name|price\nx|1,5\ny|2,5\n");
}

Test(csv_source, names_a_missing_quote_that_a_later_one_seems_to_close)
{
    expect_refusal("a,b\n\"1,2\n3,\"4\"\n", "in.csv:2", "closing quote may be missing");
}

Test(csv_source, names_too_many_empty_lines_above_the_header)
{
    test_shell("(yes '' | head -n 3000000; echo a,b; echo 1,2) >in.csv");
    test_assert_contains(run("path: in.csv", "max_record: 1KiB").err, "only empty lines");
    cr_assert_str_eq(run("path: in.csv, skip: 3000000", "max_record: 1KiB").out, "a|b\n1|2\n");
}

Test(csv_source, passes_over_a_last_delimiter_of_the_header_or_of_the_rows)
{
    expect("a,b\n1,2,\n3,4,\n", "a|b\n1|2\n3|4\n");
    expect_with("a,b\n1,2,\n3,4,\n", "columns: [a, b], skip: 1", "a|b\n1|2\n3|4\n");
    expect("a,b,\n1,2\n3,4\n", "a|b\n1|2\n3|4\n");
    expect_refusal("a,b\n1,2\n3,,4\n5,6,\n", "in.csv:3", "3 fields, not 2");
}

Test(csv_source, finds_spaces_after_delimiters_among_many_bad_rows)
{
    test_write("in.csv", "a, b\n1, x\nbad\nbad\nbad\n");
    cr_assert_str_eq(run("path: in.csv", "rejects: bad").out, "a|b\n1|x\n");
}
