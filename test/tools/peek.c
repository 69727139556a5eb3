#include "command.h"

TestSuite(peek, .timeout = 60);

Test(peek, shows_the_dialect_the_columns_and_some_records)
{
    test_write("a.csv", "Sales\n\nid;city;price;day\n9;東京;1.50;2024-01-31\n10;Ulm;;2023-12-01\n"
                        "11;;12.00;\n");
    assert_prints("weir peek a.csv --rows 2 && ls *.*",
                  "format     csv\n"
                  "delimiter  \";\"\n"
                  "header     line 3\n"
                  "skipped    2 lines\n"
                  "records    3\n"
                  "\n"
                  "column  type     nulls  least       greatest\n"
                  "id      integer      0  9           11\n"
                  "city    text         1  Ulm         東京\n"
                  "price   decimal      1  1.50        12.00\n"
                  "day     date         1  2023-12-01  2024-01-31\n"
                  "\n"
                  "id  city  price  day\n"
                  " 9  東京   1.50  2024-01-31\n"
                  "10  Ulm          2023-12-01\n"
                  "\n"
                  "a.csv:1: skipped the title \"Sales\"\n"
                  "a.csv\n");
}

Test(peek, json_has_typed_values_and_columns_that_come_late)
{
    assert_prints("printf '%s\\n' '{\"a\":2,\"s\":\"\"}' '{\"a\":10,\"b\":{\"c\":true}}' | "
                  "weir peek - --from jsonl --flatten --json | tr -d ' \\n'",
                  "{\"format\":\"jsonl\",\"delimiter\":null,\"header_line\":null,"
                  "\"skipped_lines\":0,\"records\":2,\"columns\":["
                  "{\"name\":\"a\",\"type\":\"integer\",\"nulls\":0,\"min\":2,\"max\":10},"
                  "{\"name\":\"s\",\"type\":\"text\",\"nulls\":1,\"min\":null,\"max\":null},"
                  "{\"name\":\"b.c\",\"type\":\"boolean\",\"nulls\":1,\"min\":true,\"max\":true}],"
                  "\"rows\":[{\"a\":2,\"s\":\"\",\"b.c\":null},{\"a\":10,\"s\":null,\"b.c\":true}],"
                  "\"notes\":[]}");
}

Test(peek, every_record_counts)
{
    expect(0, "(echo n,m; seq 200000 | sed 's/.*/&,&/'; echo -5,x) >a.csv");
    const char *out = expect(0, "weir peek a.csv --json -j 3").out;
    test_assert_contains(out, "\"integer\", \"nulls\": 0, \"min\": -5, \"max\": 200000}");
    test_assert_contains(out, "\"text\", \"nulls\": 0, \"min\": \"1\", \"max\": \"x\"}");
    test_assert_contains(expect(0, "weir peek a.csv --limit 7").out, "records    7\n");
}

Test(peek, reads_a_query_and_a_header_alone)
{
    write_people();
    test_assert_contains(
        expect(0, "weir load people.csv a.db && weir peek a.db --query 'SELECT * FROM people'").out,
        "name    text         0  ann    bob\n");
    test_assert_contains(expect(0, "echo id,name >a.csv; weir peek a.csv").out, "\nname    text");
    assert_says(2, "weir peek people.csv --commit-every 5", "no option of the csv source;");
    assert_says(2, "weir peek people.csv --rows 1001", "at most 1000");
    assert_says(1, "weir peek missing.csv", "missing.csv");
}

Test(peek, shows_the_records_before_a_bad_one_and_fails)
{
    test_write("a.jsonl", "{\"a\":1}\n{\"a\":2}\n{\n");
    test_result result = expect(1, "weir peek a.jsonl");
    test_assert_contains(result.out, "records    2\n");
    test_assert_contains(result.err, "a.jsonl:3");
}

Test(peek, no_control_character_is_printed_and_long_text_is_cut)
{
    test_write("a.jsonl", test_format("{\"a\\u001b[2J\":\"\\u009b\\u202e\\u007f\\u0000\\ntry: --\","
                                      "\"b\":\"%05000d\"}\n",
                                      0));
    const char *table = expect(0, "weir peek a.jsonl").out;
    const char *json = expect(0, "weir peek a.jsonl --json").out;

    test_assert_contains(table, "\\xc2\\x9b\\xe2\\x80\\xae\\x7f\\x00\\ntry");
    test_assert_contains(json, "\"\\u009b\\u202e\\u007f\\u0000\\ntry");
    test_assert_contains(json, "000...\"");
    for (const char *at = test_format("%s%s", table, json); *at != '\0'; at++)
        cr_assert(*at == '\n' || (*at >= ' ' && *at <= '~'));
}

/* Follows each piece of advice, and gives the values that result. */
static const char *follow_advice(const char *values)
{
    test_write("a.csv", test_format("id|it's\n%s", values));
    return expect(0, "weir peek a.csv --delimiter '|' | sed -n 's/.*would be .* with: //p' | "
                     "while read -r flags; do "
                     "eval \"weir load a.csv - --to tsv -q --delimiter '|' $flags\" | "
                     "tail -n +2 | cut -f 2 | paste -s -d ' '; done")
        .out;
}

Test(peek, advice_works_as_it_is_printed)
{
    static const char *const cases[][2] = {
        {"1|1,5\n2|1.234,25\n", "1.5 1234.25\n"},
        {"1|$1,234.50\n2|-$3.00\n3|N/A\n", "1234.50 -3.00 \n"},
        {"1|12,50 €\n2|3 €\n", "12.50 3\n"},
        {"1|CHF 1'200.50\n", "1200.50\n"},
        {"1|$5\n2|$6\n", "5 6\n"},
        {"1|$1,200.00\n2|($4.50)\n3|$ (0.25)\n4|-$3\n", "1200.00 -4.50 -0.25 -3\n"},
        {"1|1.200,00\n2|45,10-\n", "1200.00 -45.10\n"},
        {"1|£2,100.00 CR\n2|£145.10DR\n3|£1.00 Dr\n", "2100.00 -145.10 -1.00\n"},
        {"1|1,200.50 IDR\n", "1200.50\n"},
        {"1|1,234\n", "1234\n1.234\n"},
        {"1|7\n2|NULL\n3|\\N\n4|-\n", "7   \n"},
        {"1|2024-01-31\n2|NA\n", "2024-01-31 \n"},
        {"1|01/02/2024\n", "2024-02-01\n2024-01-02\n"},
        {"1|01/02/2024\n2|13/02/2024\n", "2024-02-01 2024-02-13\n"},
        {"1|1/31/2024 3:04 PM\n", "2024-01-31T15:04:00\n"},
        {"1|Jan 31, 2024\n", "2024-01-31\n"},
        /* These are text, or numbers already. */
        {"1|007\n2|12\n", ""},
        {"1|$5\n2|€5\n", ""},
        {"1|1,5\n2|2.5\n", ""},
        {"1|555 123 456\n", ""},
        {"1|ABC123\n", ""},
        {"1|NULL\n", ""},
        {"1|(1)\n2|(2)\n", ""},
        {"1|(1.50)\n2|2.50-\n", ""},
        {"1|1.50 CR\n2|2.50\n", ""},
        {"1|1.5\n", ""},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(follow_advice(cases[i][0]), cases[i][1], "%s", cases[i][0]);
}

Test(peek, a_load_gives_the_advice_only_if_it_holds_to_the_last_record)
{
    expect(0, "(echo 'a;b'; seq 150000 | sed 's/.*/&,5;&,5/'; echo '1,5;x') >a.csv");
    const char *summary = expect(0, "weir load a.csv a.db --delimiter ';'").err;
    test_assert_contains(summary, "--type a=decimal:1.234,5");
    cr_expect_null(strstr(summary, "--type b"));
    cr_expect_null(strstr(expect(0, "weir peek a.csv --delimiter ';' --type a=text").out, "would"));
}

Test(peek, a_format_takes_only_its_own_currency)
{
    test_write("a.csv", "id,p\n1,$-1.50\n2,2 $\n3,3\n");
    assert_prints("weir load a.csv - --to csv --type 'p=decimal:$#,##0.00'",
                  "id,p\n1,-1.50\n2,2\n3,3\n");
    assert_says(1, "weir load a.csv - --to csv --type 'p=decimal:1,234.5 €'", "in the format");
    assert_says(1, "weir load a.csv - --to csv --type p=decimal", "its currency sign");
    test_write("a.csv", "id,p\n1,-$-1\n");
    assert_says(1, "weir load a.csv - --to csv --type 'p=decimal:$1.5'", "in the format");
}

Test(peek, a_format_shows_how_an_amount_is_negative)
{
    test_write("a.csv", "id,p\n1,1.50 CR\n2,2.00 DR\n3,3\n");
    assert_prints("weir load a.csv - --to csv --type 'p=decimal:1,234.5 CR'",
                  "id,p\n1,-1.50\n2,2.00\n3,3\n");
    assert_says(1, "weir load a.csv - --to csv --type 'p=decimal:(1,234.5)'", "in the format");
    test_write("a.csv", "id,p\n1,($1.50)\n2,(-2)\n");
    assert_says(1, "weir load a.csv - --to csv --type p=decimal", "such as \"($1,234.5)\"");
    assert_says(1, "weir load a.csv - --to csv --type 'p=decimal:$1.5'", "a negative amount");
    assert_says(1, "weir load a.csv - --to csv --type 'p=decimal:(1.5)'", "a.csv:2");
    assert_says(1, "weir load a.csv - --to csv --type 'p=decimal:($1.5)'", "a.csv:3");
}

Test(peek, a_total_that_until_misses_is_no_record)
{
    test_write("a.csv", "day,amount\n2024-01-01,1.5\n2024-01-02,2.5\n\"Closing balance\",4.0\n");
    assert_says(1, "weir peek a.csv --until ^Closing", "try: --until '^\"Closing balance\"");
    assert_prints("weir load a.csv - --to csv --until '^\"Closing'",
                  "day,amount\n2024-01-01,1.5\n2024-01-02,2.5\n");
}
