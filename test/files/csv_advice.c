#include "advice.h"

TestSuite(csv_advice, .timeout = 120);

Test(csv_advice, reads_other_quotes_and_escapes)
{
    expect_read("a,b\n\"3\\\" x\",\"C:\\temp\\\\\"\n", "--escape backslash-quote",
                "{'a':'3\\' x','b':'C:\\\\temp\\\\'}\n");
    expect_read("a\tb\n1\tx\\\ty\\n\n2\t\\N\n3\tp\\\nq\\\\\n", "--escape backslash",
                "{'a':'1','b':'x\\ty\\n'}\n{'a':'2','b':null}\n{'a':'3','b':'p\\nq\\\\'}\n");
    expect_read("\"a\",\"b\"\n\"the \"big\" one\",\"2\"\n", "--escape none",
                "{'a':'the \\'big\\' one','b':'2'}\n");
    expect_read("a,b\n\"big\" one,2\n", "--quote none", "{'a':'\\'big\\' one','b':'2'}\n");
    expect_read("'a','b'\n'1','x, y'\n", "--quote \"'\"", "{'a':'1','b':'x, y'}\n");
    expect_read("a,b\n1,x\n2,y\n3,'x, y'\n", "--quote \"'\"",
                "{'a':'1','b':'x'}\n{'a':'2','b':'y'}\n{'a':'3','b':'x, y'}\n");
    expect_read("a,b,c\n1,x, \"p, q\"\n", "--space-before-quote", "{'a':'1','b':'x','c':'p, q'}\n");
    expect_read("a,b,c\n1,x,  \"p\"\n", "--space-before-quote", "{'a':'1','b':'x','c':'p'}\n");
    expect_read("a,b,c\n1,x, \"p\"\n", "--as-is", "{'a':'1','b':'x','c':' \\'p\\''}\n");
}

Test(csv_advice, notices_a_quote_that_swallows_rows)
{
    const char *record = "{'id':'1','title':'x','year':'1950'}\n";

    expect_read(test_format("id,title,year\n%s2,\"Nights,1951\n3,The 12\",1952\n",
                            repeated("1,x,1950\n", 50000)),
                "--quote none",
                test_format("%s{'id':'2','title':'\\'Nights','year':'1951'}\n{'id':'3','title':'"
                            "The 12\\'','year':'1952'}\n",
                            repeated(record, 50000)));
    expect_read("a\tb\nx\t\"p\ny\tq\"\n", "--as-is", "{'a':'x','b':'p\\ny\\tq'}\n");
    expect_read("a\tb\n\"x\"\t\"p\ny\tq\"\n", "", "{'a':'x','b':'p\\ny\\tq'}\n");
}

Test(csv_advice, reads_comments_and_rows_of_other_widths)
{
    const char *records = "{'a':'1','b':'x'}\n{'a':'2','b':'y'}\n";

    expect_read("a,b\n1,x\n#it is \"wet\n2,y\n", "--comment '#'", records);
    expect_read("a,b\n1,x\n# wet, again\n2,y\n", "--comment '# '", records);
    expect_read("a,b\n1,x\n// wet\n2,y\n", "--comment //", records);
    expect_read("#,b\n# wet\n1,x\n", "--comment '# '", "{'#':'1','b':'x'}\n");
    expect_read("a,b,c\nx,1\ny,2,z\n", "--short-rows",
                "{'a':'x','b':'1','c':''}\n{'a':'y','b':'2','c':'z'}\n");
    expect_read("a,b\nr1,5,x\nr2,6,y\n", "--row-names",
                "{'column_1':'r1','a':'5','b':'x'}\n{'column_1':'r2','a':'6','b':'y'}\n");
    expect_read("a,b\n1,5,x\n", "--skip 1 --columns a,b,", "{'a':'1','b':'5','column_3':'x'}\n");
}

Test(csv_advice, reads_columns_with_no_usual_delimiter)
{
    const char *records = "{'site':'A1','depth':'10'}\n{'site':'B2','depth':'200'}\n";

    expect_read("  site depth\n  A1 \t 10 \n  B2   200\n", "--delimiter spaces", records);
    expect_read("site:depth\nA1:10\nB2:200\n", "--delimiter ':'", records);
    expect_read("site~depth\nA1~10\nB2~200\n", "--delimiter '~'", records);
    expect_read("town       folk\nBad Tölz     19\n\nUlm         126\nKiel\n", "--widths 11,4",
                "{'town':'Bad "
                "Tölz','folk':'19'}\n{'town':'Ulm','folk':'126'}\n{'town':'Kiel','folk':''}\n");
    expect_read("street name\n12 High\n3 Elm\n", "--delimiter none",
                "{'street name':'12 High'}\n{'street name':'3 Elm'}\n");
    expect_read("tags\nred|blue\ngrey|pink\n", "--delimiter none",
                "{'tags':'red|blue'}\n{'tags':'grey|pink'}\n");
    test_write("in", "a\x02"
                     "b\n1\x02x\n");
    expect_records(run_source("csv", "delimiter: '\\x02'", ""), "{'a':'1','b':'x'}\n");
}

Test(csv_advice, offers_an_encoding_with_what_else_the_file_needs)
{
    expect_read("dish;price\ncr\xE8me;6\nsoup;4\n\nPrices of May\n",
                "--encoding windows-1252 --until '^Prices of May$'",
                "{'dish':'crème','price':'6'}\n{'dish':'soup','price':'4'}\n");
    test_write_bytes("in.txt",
                     "\xFF\xFE"
                     "a\0\t\0b\0\n\0"
                     "1\0\t\0\xF6\0\n\0",
                     18);
    expect_file_read("in.txt", "--encoding utf-16", json("{'a':'1','b':'ö'}\n"));
    test_write("in.csv", "dish,price\ncrème fraîche,6\nbr\xFBl\xE9\x65,4\n");
    expect_stop("in.csv", "`encoding`");
}

Test(csv_advice, keeps_text_from_the_file_out_of_the_shell)
{
    expect_read("a,b\n1,2\n\n'$(touch x)`\x1B\n", "--until '^'\\''\\$\\(touch x\\)`\\x1b$'",
                "{'a':'1','b':'2'}\n");
    cr_expect_not(test_exists("x"));
}

Test(csv_advice, names_other_formats)
{
    const char *files[][2] = {
        {"\n<table border=1><tr><td>a,b</td></tr></table>", "is HTML"},
        {"<!DOCTYPE html>\n<p>Not found", "is HTML"},
        {"<?xml version=\"1.0\"?>\n<a/>", "is XML"},
        {"<rows>\n<row a=\"1\"/>\n</rows>", "is XML"},
        {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "old .xls"},
        {"7z\xBC\xAF\x27\x1C", "7-Zip"},
        {"%PDF-1.7\n", "PDF"},
    };

    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        test_write("in.csv", files[i][0]);
        expect_stop("in.csv", files[i][1]);
    }
    expect_read(json("{'a':1}\n{'a':2}\n"), "--from jsonl", "{'a':1}\n{'a':2}\n");
    expect_read(json("[\n {'a':1}\n]"), "--from json", "{'a':1}\n");
    expect_read(json("{'n':1,'d':{'list':[{'a':1}]}}"), "--from json --records-at /d/list",
                "{'a':1}\n");
    test_write("in", json("{'a':1}\n{'a':2}\n"));
    cr_expect_eq(run_source("csv", "columns: [line], quote: none", "").status, 0);
}

Test(csv_advice, refuses_options_that_make_no_sense)
{
    const char *options[] = {"header_row: x",     "header_row: 3-2",           "header_row: 1-20",
                             "widths: [3, 0]",    "widths: [3], delimiter: x", "comment: ''",
                             "delimiter: '\\x00'"};

    test_write("in", "a,b\n1,2\n");
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        cr_expect_eq(run_source("csv", options[i], "").status, 2, "%s", options[i]);
    expect_records(run_source("csv", "header_row: 1, columns: [x, y]", ""), "{'x':'1','y':'2'}\n");
}
