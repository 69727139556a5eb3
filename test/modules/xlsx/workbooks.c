#include "../../files/advice.h"

#include <weir/buffer.h>
#include <zip.h>

TestSuite(xlsx, .timeout = 120);

#define TEXT(text) "<c t='inlineStr'><is><t>" text "</t></is></c>"
#define TEXT_AT(cell, text) "<c r='" cell "' t='inlineStr'><is><t>" text "</t></is></c>"
#define NUMBER(text) "<c><v>" text "</v></c>"
#define ROW(cells) "<row>" cells "</row>"

typedef struct {
    const char *rows, *second_rows, *strings, *settings;
} workbook;

static void add_part(zip_t *zip, const char *name, const char *text)
{
    cr_assert_geq(zip_file_add(zip, name, zip_source_buffer(zip, text, strlen(text), 0), 0), 0);
}

static const char *or_empty(const char *text)
{
    return text != NULL ? text : "";
}

/* Styles: 1 a date, 2 a timestamp, 3 a time, 4 a duration, 5 five digits, 6 a number with words. */
static void write_workbook(workbook book)
{
    zip_t *zip = zip_open(test_path("in"), ZIP_CREATE | ZIP_TRUNCATE, NULL);

    add_part(zip, "_rels/.rels", "<R><R Type='t/officeDocument' Target='xl/book.xml'/></R>");
    add_part(zip, "xl/book.xml",
             test_format(
                 "<w xmlns:r='r'>%s<sheet name='One' r:id='a'/><sheet name='1999' r:id='b'/></w>",
                 or_empty(book.settings)));
    add_part(zip, "xl/_rels/book.xml.rels",
             "<R><R Id='b' Type='t/worksheet' Target='/xl/b.xml'/>"
             "<R Id='a' Type='t/worksheet' Target='a.xml'/><R Type='t/styles' Target='styles.xml'/>"
             "<R Type='t/sharedStrings' Target='strings.xml'/></R>");
    add_part(
        zip, "xl/styles.xml",
        "<s><numFmts><numFmt numFmtId='164' formatCode='[$-409]d\\.m\\.yyyy hh:mm'/>"
        "<numFmt numFmtId='165' formatCode='[h]:mm'/><numFmt numFmtId='166' formatCode='00000'/>"
        "<numFmt numFmtId='167' formatCode='\"days\"\\h 0 USD;[Red]0'/></numFmts>"
        "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs><xf/><xf numFmtId='14'/>"
        "<xf numFmtId='164'/><xf numFmtId='21'/><xf numFmtId='165'/><xf numFmtId='166'/>"
        "<xf numFmtId='167'/></cellXfs></s>");
    add_part(zip, "xl/strings.xml", test_format("<sst>%s</sst>", or_empty(book.strings)));
    add_part(zip, "xl/a.xml", test_format("<s><sheetData>%s</sheetData></s>", or_empty(book.rows)));
    add_part(zip, "xl/b.xml", test_format("<s>%s</s>", or_empty(book.second_rows)));
    cr_assert_eq(zip_close(zip), 0);
}

static test_result read_workbook(workbook book, const char *options)
{
    write_workbook(book);
    return run_source("xlsx", options, "");
}

static test_result read_rows(const char *rows)
{
    return read_workbook((workbook){.rows = rows}, "");
}

/* Each case is a cell, and what it gives. */
static void expect_cells(workbook book, const char *const cases[][2], size_t count)
{
    const char *expected = "";

    book.rows = ROW(TEXT("v"));
    for (size_t i = 0; i < count; i++) {
        book.rows = test_format("%s<row>%s</row>", book.rows, cases[i][0]);
        expected = test_format("%s{'v':%s}\n", expected, cases[i][1]);
    }
    expect_records(read_workbook(book, ""), expected);
}

Test(xlsx, reads_text_of_every_kind)
{
    const char *const cases[][2] = {
        {"<c t='s'><v>1</v></c>", "'rich text'"},
        {"<c t='s'><v>0</v></c>", "' 007\\r_x0041_😀'"},
        {"<x:c t='inlineStr'><x:is><x:r><x:t>a</x:t></x:r><x:r><x:t>&amp;</x:t></x:r></x:is></x:c>",
         "'a&'"},
        {"<c t='str'><f>A1</f><v>cached</v></c>", "'cached'"},
        {"<c t='e'><f>1/0</f><v>#DIV/0!</v></c>", "'#DIV/0!'"},
        {"<c t='b'><v>0</v></c>", "false"},
    };

    expect_cells((workbook){.strings = "<si><t> 007_x000D__x005F_x0041__xD83D__xDE00_</t></si>"
                                       "<si><r><rPr><b/></rPr><t>rich </t></r> <r><t>text</t></r>"
                                       "<rPh><t>guide</t></rPh></si>"},
                 cases, sizeof cases / sizeof *cases);
}

Test(xlsx, reads_numbers_with_the_digits_that_are_shown)
{
    const char *const cases[][2] = {
        {NUMBER("1.1000000000000001"), "1.1"},
        {NUMBER("-0.30000000000000004"), "-0.3"},
        {NUMBER("2.9999999999999996"), "3"},
        {NUMBER("3.1415926535897931"), "3.141592653589793"},
        {NUMBER("1.000000000000001E+15"), "1000000000000001"},
        {NUMBER("7.0000000000000007E-2"), "0.07"},
        {NUMBER("1.5E+20"), "150000000000000000000"},
        {NUMBER("4.9999999999999998E-7"), "0.0000005"},
        {NUMBER("-1.5E+22"), "-15000000000000000000000"},
        {NUMBER("1.25E-300"), "1.25e-300"},
        {NUMBER("12.0"), "12"},
        {NUMBER("0.0"), "0"},
        {NUMBER("-0.0"), "0"},
        {NUMBER("12345678901234567890"), "12345678901234567890"},
        {"<c><f>1+1</f><v>2</v></c>", "2"},
        {"<c s='5'><v>123</v></c>", "'00123'"},
        {"<c s='6'><v>3</v></c>", "3"},
    };

    expect_cells((workbook){0}, cases, sizeof cases / sizeof *cases);
}

Test(xlsx, reads_dates_in_both_epochs)
{
    const char *const cases[][2] = {
        {"<c s='1'><v>45351</v></c>", "'2024-02-29'"},
        {"<c s='1'><v>45351.5</v></c>", "'2024-02-29T12:00:00'"},
        {"<c s='2'><v>45351.999999999</v></c>", "'2024-03-01T00:00:00'"},
        {"<c s='1'><v>59</v></c>", "'1900-02-28'"},
        {"<c s='1'><v>61</v></c>", "'1900-03-01'"},
        {"<c s='3'><v>0.3541666666666667</v></c>", "'08:30:00'"},
        {"<c s='4'><v>1.5</v></c>", "'36:00:00'"},
        {"<c t='d'><v>2024-02-29</v></c>", "'2024-02-29'"},
    };
    const char *const later[][2] = {{"<c s='1'><v>43889</v></c>", "'2024-02-29'"}};

    expect_cells((workbook){0}, cases, sizeof cases / sizeof *cases);
    expect_cells((workbook){.settings = "<workbookPr date1904='1'/>"}, later, 1);
}

Test(xlsx, names_a_bad_cell)
{
    const char *cases[][2] = {
        {"<c s='1'><v>60</v></c>", "no day"},
        {"<c><f>1+1</f><v/></c>", "formula"},
        {"<c t='s'><v>9</v></c>", "string"},
        {NUMBER("x"), "number"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_failure(read_rows(test_format(ROW(TEXT("v")) "<row r='7'>%s</row>", cases[i][0])),
                       "cell A7", cases[i][1]);
    expect_failure(read_rows(test_format(ROW(TEXT("v")) "%s" ROW(NUMBER("1") NUMBER("2")),
                                         repeated(ROW(NUMBER("1")), 200))),
                   "cell B202", "no header");
}

Test(xlsx, finds_the_header)
{
    test_result result = read_rows(ROW(TEXT("Report")) "<row r='3'><c s='1'/></row>" ROW(
        TEXT_AT("B4", " a ") TEXT("a") TEXT_AT("E4", "b"))
                                       ROW(TEXT_AT("C5", "x")) "<row r='9'>" TEXT_AT("B9", "y")
                                           TEXT_AT("D9", "z") "</row>");

    test_assert_contains(result.err, "skipped the title");
    expect_records(result, "{'a':null,'a_2':'x','column_3':null,'b':null}\n"
                           "{'a':'y','a_2':null,'column_3':'z','b':null}\n");
    expect_records(read_rows(ROW(TEXT_AT("B1", "p")) ROW(TEXT("x") NUMBER("1"))),
                   "{'column_1':'x','p':1}\n");
    expect_records(read_workbook((workbook){.rows = ROW(TEXT("t")) ROW(NUMBER("1"))},
                                 "skip: 1, columns: [a, b]"),
                   "{'a':1,'b':null}\n");
    expect_records(read_rows(test_format("%s" ROW(TEXT("a") TEXT("b")) ROW(NUMBER("1") NUMBER("2")),
                                         repeated(ROW(TEXT("t")), 300))),
                   "{'a':1,'b':2}\n");

    workbook grouped = {.rows = ROW(TEXT("g") TEXT_AT("C1", "h")) ROW(TEXT("a") TEXT("b") TEXT("c"))
                            ROW(NUMBER("1") NUMBER("2"))};
    expect_failure(read_workbook(grouped, ""), "in:2:", "try: --header-row 2");
    expect_records(read_workbook(grouped, "header_row: 2"), "{'a':1,'b':2,'c':null}\n");
    expect_records(read_rows(""), "");
}

Test(xlsx, picks_a_sheet)
{
    workbook book = {.rows = ROW(TEXT("a")) ROW(NUMBER("1")),
                     .second_rows = ROW(TEXT("b")) ROW(NUMBER("2"))};

    expect_records(read_workbook(book, "sheet: one"), "{'a':1}\n");
    expect_records(read_workbook(book, "sheet: 2"), "{'b':2}\n");
    expect_records(read_workbook(book, "sheet: 1999"), "{'b':2}\n");
    expect_failure(read_workbook(book, "sheet: 3"), "no sheet", "1999");
    expect_failure(read_workbook(book, ""), "`sheet`", "1999");
    expect_records(
        read_workbook(
            (workbook){.rows = book.rows, .second_rows = ROW(TEXT("b") TEXT("c")) ROW(NUMBER("2"))},
            ""),
        "{'b':2,'c':null}\n");
    book.rows = NULL;
    expect_records(read_workbook(book, ""), "{'b':2}\n");
    expect_records(test_shell("gzip < in | weir load - - --from xlsx --to jsonl > out"),
                   "{'b':2}\n");
}

Test(xlsx, joins_the_columns_of_several_workbooks)
{
    write_workbook((workbook){.rows = ROW(TEXT("a")) ROW(NUMBER("1"))});
    cr_assert_eq(rename(test_path("in"), test_path("first")), 0);
    write_workbook((workbook){.rows = ROW(TEXT("b") TEXT("A")) ROW(NUMBER("2") NUMBER("3"))});
    expect_records(run_job("source: {xlsx: [first, in]}\ntarget: {jsonl: out}"),
                   "{'a':1,'b':null}\n{'a':3,'b':2}\n");
}

Test(xlsx, refuses_what_is_no_workbook_or_past_a_limit)
{
    expect_failure(read_rows(repeated("          ", 1000000)), "zip bomb", "max_expansion");
    expect_records(run_source("xlsx", "max_expansion: 2000", ""), "");
    expect_failure(read_rows("<row>"), "xl/a.xml", "damaged");
    test_write("in", "a,b\n");
    expect_failure(run_source("xlsx", "", ""), "in", "not an xlsx workbook");
}

Test(xlsx, shared_strings_may_be_repetitive_while_they_can_be_held)
{
    const char *strings = repeated(test_format("<si><t>%s</t></si>", repeated("a", 30000)), 400);

    write_workbook((workbook){.rows = ROW(TEXT("v")) ROW(NUMBER("1")), .strings = strings});
    expect_records(run_source("xlsx", "", ""), "{'v':1}\n");
    expect_failure(run_source("xlsx", "", "max_memory: 1MiB"), "zip bomb", "max_expansion");
}

Test(xlsx, a_repetitive_workbook_of_its_own_can_be_read)
{
    test_result result = test_shell(
        test_format("(echo id,terms; seq -f '%%g,%s' 6000) >t.csv\n"
                    "weir load t.csv t.xlsx && weir load t.xlsx out.csv && cmp t.csv out.csv",
                    repeated("Terms apply.", 160)));

    cr_assert_eq(result.status, 0, "%s", result.err);
}

static test_result write_from(const char *records, const char *options, const char *path)
{
    test_write("records", json(records));
    return run_job(
        test_format("source: {jsonl: {path: records, %s}}\ntarget: {xlsx: %s}", options, path));
}

Test(xlsx, writes_every_value_so_that_it_reads_back)
{
    cr_assert_eq(write_from("{'t':'=1+1','n':4.50,'d':'2024-02-29','s':'2024-02-29 08:30:00.25'}\n"
                            "{'t':' 007\\r\\u0000_x0041_','n':9007199254740993,'d':'1850-01-01'}\n"
                            "{'t':'<r>x</r>','n':-12,'s':'2024-02-29T08:30:00+01:00','b':true}\n",
                            "types: {d: date, s: timestamp}", "in")
                     .status,
                 0);
    expect_records(
        run_source("xlsx", "", ""),
        "{'t':'=1+1','n':4.5,'d':'2024-02-29','s':'2024-02-29T08:30:00.250','b':null}\n"
        "{'t':' 007\\r\\u0000_x0041_','n':'9007199254740993','d':'1850-01-01','s':null,'b':null}\n"
        "{'t':'<r>x</r>','n':-12,'d':null,'s':'2024-02-29T08:30:00+01:00','b':true}\n");
}

Test(xlsx, refuses_what_a_sheet_cannot_hold)
{
    expect_failure(write_from(test_format("{}\n{'a':'%s'}", repeated("é", 32768)), "", "out"),
                   "records:2", "32767");
    cr_expect_eq(write_from(test_format("{'a':'%s'}", repeated("é", 32767)), "", "in").status, 0);
    expect_failure(write_from("{}", "", "{path: out, sheet: a/b}"), "job.yaml:2", "sheet's name");

    test_write("in", repeated("\n", 1048576));
    expect_failure(run_job("source: {lines: in}\ntarget: {xlsx: out}"), "in:1048576", "rows");
    test_write("in", test_format("a%s\n", repeated(",a", 16384)));
    expect_failure(run_job("source: {csv: in}\ntarget: {xlsx: out}"), "out", "16384 columns");
}

Test(xlsx, keeps_nothing_when_a_temporary_file_fills)
{
    test_write("in.csv", repeated("some text\n", 20000));
    expect_failure(test_shell("ulimit -f 1000; weir load in.csv out --to xlsx"), "out",
                   "cannot write");
}

Test(xlsx, finds_shared_strings_that_do_not_fit_in_memory)
{
    weir_buffer strings = {0}, rows = {0}, expected = {0};

    for (int i = 0; i < 40000; i++)
        weir_buffer_printf(&strings, "<si><t>string number %d</t></si>", i);
    for (int i = 0; i < 500; i++) {
        weir_buffer_printf(&rows, ROW("<c t='s'><v>%d</v></c>"), i * 7919 % 40000);
        weir_buffer_printf(&expected, "{'a':'string number %d'}\n", i * 7919 % 40000);
    }
    write_workbook((workbook){.rows = test_keep(rows.data), .strings = test_keep(strings.data)});
    expect_records(run_source("xlsx", "columns: a", "max_memory: 16KiB"), test_keep(expected.data));
}

Test(xlsx, writes_a_float_as_text_if_a_cell_would_change_it)
{
    cr_assert_eq(write_from("{'f':0.07}\n{'f':3.141592653589793}\n{'f':0.30000000000000004}\n"
                            "{'f':0.7999999999999999}\n{'f':1.2345678901234567}\n",
                            "types: {f: float}", "in")
                     .status,
                 0);
    expect_records(run_source("xlsx", "", ""),
                   "{'f':0.07}\n{'f':3.141592653589793}\n{'f':'0.30000000000000004'}\n"
                   "{'f':'0.7999999999999999'}\n{'f':'1.2345678901234567'}\n");
}

Test(xlsx, writes_a_workbook_for_each_value)
{
    const char *records = "{'k':'a','n':1.5}\n{'k':'b','t':'=x'}\n{'k':'a','t':'é','n':1e3}\n";
    test_result result = write_from(records, "", "'o/{k}.xlsx'");

    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_eq(test_shell("ls -A o").out, "a.xlsx\nb.xlsx\n");
    expect_records(run_job("source: {xlsx: o/*}\ntarget: {jsonl: out}"),
                   "{'k':'a','n':1.5,'t':null}\n{'k':'a','n':1000,'t':'é'}\n"
                   "{'k':'b','n':null,'t':'=x'}\n");
    expect_failure(write_from(records, "", "'{k}.xlsx.gz'"), "job.yaml:2", "compressed");
    expect_failure(write_from(test_format("{'k':'%s'}", repeated("x", 32768)), "", "'p/{k}.xlsx'"),
                   "records:1", "32767");
}

static void expect_sheet(const char *rows, const char *flags, const char *records)
{
    write_workbook((workbook){.rows = rows});
    cr_assert_eq(rename(test_path("in"), test_path("in.xlsm")), 0);
    expect_file_read("in.xlsm", flags, json(records));
}

#define HEADER ROW(TEXT("n") TEXT("item"))
#define BODY ROW(NUMBER("1") TEXT("x")) ROW(NUMBER("2") TEXT("y"))
#define RECORDS "{'n':1,'item':'x'}\n{'n':2,'item':'y'}\n"

Test(xlsx, finds_the_table_as_in_csv)
{
    expect_sheet(ROW(TEXT("Sales")) ROW(NUMBER("2023") NUMBER("2024")) ROW(NUMBER("1") NUMBER("2")),
                 "", "{'2023':1,'2024':2}\n");
    expect_sheet(ROW(TEXT("Shop:") TEXT("Ulm")) ROW(TEXT("Till:") NUMBER("4"))
                     HEADER ROW(TEXT("---") TEXT("---")) BODY,
                 "", RECORDS);
    expect_sheet(BODY, "--header-row none",
                 "{'column_1':1,'column_2':'x'}\n{'column_1':2,'column_2':'y'}\n");
    expect_sheet(ROW(TEXT("A") TEXT_AT("C1", "B")) ROW(TEXT("p") TEXT("q") TEXT("p"))
                     ROW(NUMBER("1") NUMBER("2") NUMBER("3")),
                 "--header-row 1-2", "{'A p':1,'A q':2,'B p':3}\n");
    expect_sheet(HEADER BODY "<row r='6'>" TEXT("k") TEXT("name") "</row>" BODY, "--last-row 5",
                 RECORDS);
    expect_sheet(HEADER BODY HEADER BODY, "--skip-headers", RECORDS RECORDS);
}

Test(xlsx, drops_plain_notes_below_a_table_and_asks_about_others)
{
    expect_sheet(HEADER BODY ROW(TEXT("Source: the till")), "", RECORDS);
    expect_sheet(HEADER BODY ROW(TEXT("Total") NUMBER("3")), "--last-row 3", RECORDS);
    expect_sheet(HEADER BODY ROW(TEXT("Total") NUMBER("3")), "--as-is",
                 RECORDS "{'n':'Total','item':3}\n");
    expect_sheet(HEADER ROW(TEXT("Note: rain")) "<row r='5'/>" BODY, "",
                 "{'n':'Note: rain','item':null}\n" RECORDS);
    test_assert_contains(load_with("in.xlsm", "").err, "in.xlsm:3: passed over this empty row");
}

Test(xlsx, offers_only_flags_that_read_the_rows_too)
{
    expect_sheet(BODY BODY ROW(TEXT("Total") NUMBER("3")), "--header-row none --last-row 4",
                 repeated("{'column_1':1,'column_2':'x'}\n{'column_1':2,'column_2':'y'}\n", 2));
    expect_sheet(HEADER BODY HEADER BODY ROW(TEXT("Total") NUMBER("6")),
                 "--skip-headers --last-row 6", RECORDS RECORDS);
    expect_sheet(test_format(HEADER "%s<row r='303'>" TEXT("k") TEXT("name") "</row>" BODY,
                             repeated(BODY, 150)),
                 "--last-row 302", repeated(RECORDS, 150));
}

Test(xlsx, takes_inline_text_and_not_the_value_beside_it)
{
    expect_sheet(HEADER ROW("<c t='inlineStr'><v>2</v><is><t>2.</t></is></c><c "
                            "t='inlineStr'><is><t>x</t></is><v>9</v></c>"),
                 "", "{'n':'2.','item':'x'}\n");
}

Test(xlsx, finds_parts_that_are_named_with_backslashes)
{
    write_workbook((workbook){.rows = ROW("<c t='s'><v>0</v></c>") ROW(NUMBER("1")),
                              .strings = "<si><t>n</t></si>"});

    zip_t *zip = zip_open(test_path("in"), 0, NULL);
    for (zip_uint64_t i = 0; i < (zip_uint64_t)zip_get_num_entries(zip, 0); i++) {
        char *name = test_format("%s", zip_get_name(zip, i, 0));
        for (char *slash = name; (slash = strchr(slash, '/')) != NULL;)
            *slash = '\\';
        cr_assert_eq(zip_file_rename(zip, i, name, 0), 0);
    }
    cr_assert_eq(zip_close(zip), 0);
    expect_records(run_source("xlsx", "", ""), "{'n':1}\n");
}
