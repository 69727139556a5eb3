#include "advice.h"

TestSuite(finder, .timeout = 120);

#define TABLE "day,item,sum\n2024-03-04,tea,4.5\n2024-03-05,jam,12\n"
#define RECORDS                                                                                   \
    "{'day':'2024-03-04','item':'tea','sum':'4.5'}\n{'day':'2024-03-05','item':'jam','sum':'12'}" \
    "\n"
#define THIRD "{'day':'2024-03-06','item':'oil','sum':'7'}\n"

Test(finder, passes_over_preambles)
{
    const char *preambles[] = {
        "Account:,0011\n\nFrom:,2024-03-01\nBalance:,812.40\n\n",
        "Account,Current\nOwner,Ann Lee\n",
        "Account,0011,\nOwner,Ann,\n,,\n",
        "# Gauge 17, east weir, left bank\n# Levels in metres\n",
        "// made by a tool\n% and another\n",
        "Report\n======\n",
        ",Report,\n",
        "Sales for March, by item, day, and shop\n",
        "```csv\n",
        repeated("One more line of a very long introduction\n", 3000),
        repeated("Setting:,on\nRate:,5\n", 400),
        repeated("# a remark, and more, and more\n", 300),
    };

    for (size_t i = 0; i < sizeof preambles / sizeof *preambles; i++)
        expect_read(test_format("%s" TABLE, preambles[i]), "", RECORDS);
    test_assert_contains(load_with("in.csv", "").err, "in.csv:4: skipped 297 more lines");
    expect_read("Model,X2\nPoints,2\n\nwave,share\n400,0.5\n401,0.7\n", "",
                "{'wave':'400','share':'0.5'}\n{'wave':'401','share':'0.7'}\n");
    expect_read("Bank:;Ann\nTown:;Ulm\nname;town;job\nBo;Kiel;cook\n", "",
                "{'name':'Bo','town':'Kiel','job':'cook'}\n");
    expect_read(
        test_format("%s\n7,9\n3,4\n",
                    repeated("# by day; not checked so far; in euros\n# gauge 17, east\n", 99)),
        "--skip 199 --header-row none",
        "{'column_1':'7','column_2':'9'}\n{'column_1':'3','column_2':'4'}\n");
    expect_read("# gauge 17, east bank, in metres\n7\n3\n", "--skip 1 --header-row none",
                "{'column_1':'7'}\n{'column_1':'3'}\n");
    expect_read("# a list of names\nname\nAnn\n", "", "{'name':'Ann'}\n");
}

Test(finder, passes_over_rules_and_the_end_of_a_dos_file)
{
    expect_read("id,name\r\n--,----\r\n1,bolt\r\n\x1A", "", "{'id':'1','name':'bolt'}\n");
    expect_read("id,name\n1,bolt\x1A", "", "{'id':'1','name':'bolt'}\n");
    expect_read("id,name\n-,-\n1,bolt\n", "", "{'id':'-','name':'-'}\n{'id':'1','name':'bolt'}\n");
}

Test(finder, takes_odd_headers_with_no_question)
{
    expect_read("land,2019,2020\nde,1500,1990\n", "",
                "{'land':'de','2019':'1500','2020':'1990'}\n");
    expect_read("2019,2020,2021\n2000,1990,2010\n", "",
                "{'2019':'2000','2020':'1990','2021':'2010'}\n");
    expect_read("shop,2024-01-31,Feb 2024\na,5,6\n", "",
                "{'shop':'a','2024-01-31':'5','Feb 2024':'6'}\n");
    expect_read(",0,1,2\nx,7,3,9\n", "", "{'column_1':'x','0':'7','1':'3','2':'9'}\n");
    expect_read("Q100,Q200\nA551,B552\n", "", "{'Q100':'A551','Q200':'B552'}\n");
    expect_read("wave,0.5,1.5\n400,7,3\n", "", "{'wave':'400','0.5':'7','1.5':'3'}\n");
    expect_read("## v2\n#chr,pos\n1,5\n", "", "{'#chr':'1','pos':'5'}\n");
    expect_read("# x, y\n1,5\n2,6\n", "", "{'# x':'1','y':'5'}\n{'# x':'2','y':'6'}\n");
    expect_read("#hex,name\n#f00,red\nblue,sky\n", "",
                "{'#hex':'#f00','name':'red'}\n{'#hex':'blue','name':'sky'}\n");
    expect_read("<DATE>,<OPEN>\n20240102,5\n", "", "{'<DATE>':'20240102','<OPEN>':'5'}\n");
    expect_read("[id],[name]\n1,x\n", "", "{'[id]':'1','[name]':'x'}\n");
    expect_read("a\x01"
                "b\n1\x01x,y\n",
                "", "{'a':'1','b':'x,y'}\n");
}

Test(finder, takes_odd_records_with_no_question)
{
    expect_read(
        "item,qty\nbolt,some\nnut,5\nnail,7\n", "",
        "{'item':'bolt','qty':'some'}\n{'item':'nut','qty':'5'}\n{'item':'nail','qty':'7'}\n");
    expect_read("a,b,c\nx,1,2\n\nBob,,\n", "",
                "{'a':'x','b':'1','c':'2'}\n{'a':'Bob','b':'','c':''}\n");
    expect_read("id,note\n1,\"Mill St\n2, Bonn\"\n", "", "{'id':'1','note':'Mill St\\n2, Bonn'}\n");
    expect_read("full name\nAnn Lee\nBo Ek\n", "",
                "{'full name':'Ann Lee'}\n{'full name':'Bo Ek'}\n");
    expect_read("start time\n2024-01-02 10:00\n2024-01-03 11:30\n", "",
                "{'start time':'2024-01-02 10:00'}\n{'start time':'2024-01-03 11:30'}\n");
}

Test(finder, asks_about_a_missing_header)
{
    const char *none = "--header-row none";

    expect_read("1,5;x\n2,5;y\n", none,
                "{'column_1':'1,5','column_2':'x'}\n{'column_1':'2,5','column_2':'y'}\n");
    expect_read("Ann,1990\nBo,1985\n", none,
                "{'column_1':'Ann','column_2':'1990'}\n{'column_1':'Bo','column_2':'1985'}\n");
    expect_read("a@x.org\nb@y.org\n", none, "{'column_1':'a@x.org'}\n{'column_1':'b@y.org'}\n");
    expect_read("tea,4.5\n", none, "{'column_1':'tea','column_2':'4.5'}\n");
    expect_read("a,on\nb,on\nc,on\n", none,
                "{'column_1':'a','column_2':'on'}\n{'column_1':'b','column_2':'on'}\n{'column_1':'"
                "c','column_2':'on'}\n");
    expect_read("Readings of May\n\n7,9\n3,4\n", "--skip 2 --header-row none",
                "{'column_1':'7','column_2':'9'}\n{'column_1':'3','column_2':'4'}\n");
    expect_read("Rate,high\nGain,6.5\nUnit,bar\n\n7,9\n3,4\n", "--skip 4 --header-row none",
                "{'column_1':'7','column_2':'9'}\n{'column_1':'3','column_2':'4'}\n");
    expect_read("1\t\\N\n2\ta\\\\b\n", "--header-row none --escape backslash",
                "{'column_1':'1','column_2':null}\n{'column_1':'2','column_2':'a\\\\b'}\n");
    expect_read("10,50\n3,4\n", "--header-row 1", "{'10':'3','50':'4'}\n");
    expect_read(test_format("Model,X2\nPoints,9\nUnit,nm\nRate,5\n%s", repeated("1,2\n", 9)),
                "--skip 4 --header-row none", repeated("{'column_1':'1','column_2':'2'}\n", 9));
}

Test(finder, asks_about_a_header_of_several_rows)
{
    const char *grouped = "id,A,,B,\n,x,y,x,y\n1,2,3,4,5\n";

    expect_read(grouped, "--header-row 1-2",
                "{'id':'1','A x':'2','A y':'3','B x':'4','B y':'5'}\n");
    expect_read(grouped, "--header-row 2",
                "{'column_1':'1','x':'2','y':'3','x_2':'4','y_2':'5'}\n");
    expect_read("site,depth\n,m\na,2\nb,3\n", "--header-row 1-2",
                "{'site':'a','depth m':'2'}\n{'site':'b','depth m':'3'}\n");
    expect_read("site,depth\n,m\na,2\nb,3\n", "--skip 2 --columns site,depth",
                "{'site':'a','depth':'2'}\n{'site':'b','depth':'3'}\n");
    expect_read("A,,B,\nx,,y,\np,q,p,q\n1,2,3,4\n", "--header-row 1-3",
                "{'A x p':'1','A x q':'2','B y p':'3','B y q':'4'}\n");
    expect_read("Who,,Where,\nname,job,town,land\nAnn,cook,Ulm,de\n", "--header-row 2",
                "{'name':'Ann','job':'cook','town':'Ulm','land':'de'}\n");
}

Test(finder, asks_about_a_second_table_and_a_repeated_header)
{
    const char *same = TABLE ",,\nShops,,\nshop,town,staff\nA,Ulm,3\n";

    expect_read(same, "--until '^Shops,,$'", RECORDS);
    expect_read(same, "--header-row 6", "{'shop':'A','town':'Ulm','staff':'3'}\n");
    expect_read(TABLE "\nshop,staff\nA,3\nB,4\n", "--until '^shop,staff$'", RECORDS);
    expect_read("shop,staff\nA,3\nB,4\n\n" TABLE, "--header-row 5", RECORDS);
    expect_read(TABLE "\xEF\xBB\xBF" TABLE, "--skip-headers", RECORDS RECORDS);
    expect_read(test_format(TABLE "%s" TABLE, repeated("2024-03-06,oil,7\n", 40000)),
                "--skip-headers", test_format(RECORDS "%s" RECORDS, repeated(THIRD, 40000)));
}

Test(finder, drops_plain_notes_below_a_table_and_asks_about_others)
{
    expect_read(TABLE "Source: the till,,\nand the books,,\n", "", RECORDS);
    test_assert_contains(load_with("in.csv", "").err, "in.csv:4: dropped the notes");
    test_assert_contains(load_with("in.csv", "--as-is").out, "and the books");
    expect_read(TABLE ",,\nAll sums are in euros,,\n", "", RECORDS);
    expect_read(TABLE "All sums are in euros,,\n", "--until '^All sums are in euros,,$'", RECORDS);
    expect_read(TABLE "Total,,16.5\n", "--until '^Total,,\\d+\\.\\d+$'", RECORDS);
    expect_read(TABLE "Total,,16.5\n", "--as-is",
                RECORDS "{'day':'Total','item':'','sum':'16.5'}\n");
    expect_read(TABLE "\n(2 rows affected)\n", "--until '^\\(\\d+ rows affected\\)$'", RECORDS);
    expect_read(TABLE "Closing balance,,16.5\n", "--until '^Closing balance,,\\d+\\.\\d+$'",
                RECORDS);
    expect_read(TABLE "Note: rain,,\n2024-03-06,oil,7\n", "",
                RECORDS "{'day':'Note: rain','item':'','sum':''}\n" THIRD);
}

Test(finder, finds_a_footer_wherever_the_blocks_fall)
{
    const char *records = test_format(RECORDS "%s", repeated(THIRD, 30000));
    const char *rows = test_format(TABLE "%s", repeated("2024-03-06,oil,7\n", 30000));

    expect_read(test_format("%sEnd of list\n", rows), "--until '^End of list$'", records);
    expect_read(test_format("%s\n%s", rows, repeated("All sums are in euros,,\r\n", 400)), "",
                records);
    cr_expect_str_eq(test_shell("dd if=in.csv bs=997 | weir load - - --to jsonl").out,
                     json(records));
}

Test(finder, never_offers_to_end_a_table_above_its_records)
{
    test_write("in.csv", test_format(TABLE "what now\n%s", repeated("2024-03-06,oil,7\n", 9)));
    expect_stop("in.csv", "in.csv:4: the row has 1 field, not 3");
    test_write("in.csv", TABLE "2024-03-06,oil, hot,7\n");
    expect_stop("in.csv", "4 fields, not 3");
    test_write("in.csv", TABLE "2024-03-06,\"oi");
    expect_stop("in.csv", "never closes");
}

/* The flags of the reading that gives a table's rows back as they are. */
static void expect_rows(const char *text, const char *flags, const char *rows)
{
    test_write("rows.csv", rows);
    test_write("in.csv", text);
    expect_file_read("in.csv", flags, load_with("rows.csv", "--header-row 1 --as-is").out);
}

static void expect_whole(const char *text, const char *flags)
{
    expect_rows(text, flags, text);
}

Test(finder, never_drops_a_row_that_could_be_a_record)
{
    expect_whole("task,owner\nCall Bob,Ann\nNote: buy milk,\nWash car,\n", "--as-is");
    expect_whole("task,due\r\r\nCall,2024-01-02\r\r\nPay,2024-01-03\r\r\nSource: mail,\r\r\n",
                 "--as-is");
    expect_whole("firm,land,sales\nBP,UK,12\nEni,Italy,7\nShell,UK,10\nTotal,France,9\n", "");
    expect_whole("key,value,\nmode,fast,\nlevel,high,see docs\na,1,\nb,2,\nc,3,\n",
                 "--header-row 1 --as-is");
    expect_whole("word,\ncat,katze\ndog,hund\n", "--header-row 1 --as-is");
}

Test(finder, takes_numbered_columns_and_words_for_a_gap_with_no_question)
{
    expect_whole("id,1,2,3\nA,5,4,7\nB,1,2,2\n", "");
    expect_whole(",0\n0,5.5\n1,3.3\n", "");
    expect_whole("name,score,rank\nAnn,absent,absent\nBo,4,2\nCy,5,1\nDi,3,3\n", "");
    expect_whole("item,unit,qty\nsand,kg,some\nlime,kg,5\noil,l,7\n", "");
}

Test(finder, asks_about_a_first_row_that_has_the_form_of_the_others)
{
    const char *tables[] = {
        "Ann,5 kg\nBo,7 kg\nCy,12 kg\n",
        "AB123,Ulm\nCD456,Rome\nEF789,Linz\n",
        "1990,Ann\n1,Bo\n5,Cy\n",
        "1,unknown\n2,5\n3,6\n4,7\n",
    };

    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        expect_rows(tables[i], "--header-row none",
                    test_format("column_1,column_2\n%s", tables[i]));
}

Test(finder, finds_every_row_of_a_tall_header)
{
    const char *rows = "2024-03-04,1,2.5\n2024-03-05,2,3.5\n2024-03-06,3,1.5\n";

    expect_rows("site,depth\nname,m\na,2\nb,3\n", "--header-row 1-2",
                "site name,depth m\na,2\nb,3\n");
    expect_rows(",a,a\n,x,y\nkey,,\np,1,2\nq,3,4\n", "--header-row 1-3",
                "key,a x,a y\np,1,2\nq,3,4\n");
    expect_rows(test_format("TOA5,Mast,CR1000,1234,Std\nday,n,temp\nTS,RN,degC\n,,Avg\n%s", rows),
                "--skip 1 --header-row 2-4", test_format("day TS,n RN,temp degC Avg\n%s", rows));
}

Test(finder, asks_about_what_is_set_apart_far_below_the_header)
{
    const char *rows = test_format(TABLE "%s", repeated("2024-03-06,oil,7\n", 30000));
    const char *second = test_format("%s,,\nShops,,\nshop,town,staff\nA,Ulm,3\n", rows);
    const char *years = test_format("land,2023,2024\n%s", repeated("de,5,7\n", 200));

    expect_rows(second, "--until '^Shops,,$'", rows);
    expect_rows(second, "--header-row 30006", "shop,town,staff\nA,Ulm,3\n");
    expect_rows(test_format("%s\nBalance,,5\n", rows), "--until '^Balance,,5$'", rows);
    expect_rows(test_format("%s\nland,2013,2014\nde,1,2\n", years), "--until '^land,\\d+,\\d+$'",
                years);
    expect_rows(test_format("%s\nWomen,,\n%s", years, years), "--until '^Women,,$'", years);
    expect_rows(test_format("%s\nNotes,,\n(a) Rounded,,\n", years), "--until '^Notes,,$'", years);
    expect_whole(test_format("%s\nfr,1,2\n", years), "");
}
