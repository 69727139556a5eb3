#include "../../files/formats.h"

TestSuite(xml_source, .timeout = 120);

static test_result read_xml(const char *text, const char *options)
{
    test_write("in", text);
    return run_source("xml", options, "");
}

static void expect_element(const char *element, const char *expected)
{
    expect_records(read_xml(test_format("<all>%s</all>", element), "records_at: /all/*"),
                   test_format("%s\n", expected));
}

Test(xml_source, makes_columns_of_attributes_and_children)
{
    expect_element("<r id='1 &amp; 2'>\n <a> 007 </a><b/><id>x</id>\n</r>",
                   "{'id':'1 & 2','a':' 007 ','b':'','id_2':'x'}");
    expect_element("<r><p c='EUR'>4.50</p></r>", "{'p':'4.50','p@c':'EUR'}");
    expect_element("<r k='1'>own</r>", "{'k':'1','r':'own'}");
    expect_element("<r><a>x<!-- c --><![CDATA[<&\r\n]]>&#233;<?p?>\r\n</a></r>",
                   "{'a':'x<&\\né\\n'}");
    expect_element("<r xmlns:i='http://www.w3.org/2001/XMLSchema-instance'><a i:nil='true'/></r>",
                   "{'a':null}");
}

Test(xml_source, loses_nothing_that_is_repeated_nested_or_mixed)
{
    expect_element("<r><t>a</t><u/><t k='1'>b</t></r>",
                   "{'t':['a',{'@k':'1','#text':'b'}],'u':''}");
    expect_element("<r><n k='1'> <m>a</m> <m>b</m> <o><p/></o> </n></r>",
                   "{'n':{'@k':'1','m':['a','b'],'o':{'p':''}}}");
    expect_element("<r><p>a &lt; <b k='v'>b</b> c<br/></p></r>",
                   "{'p':'a &lt; <b k=\\'v\\'>b</b> c<br/>'}");
    expect_element("<r>a<b>c</b></r>", "{'b':'c','r':'a<b>c</b>'}");
    expect_records(read_xml("<rs><r><t>a</t></r></rs>", "lists: t"), "{'t':['a']}\n");
}

Test(xml_source, keeps_only_the_prefixes_of_other_namespaces)
{
    expect_element("<r xmlns='u' xmlns:d='v'><t>1</t><d:t>2</d:t></r>", "{'t':'1','d:t':'2'}");
    expect_records(read_xml("<p:a xmlns:p='u'><p:r><p:t>1</p:t></p:r></p:a>", "records_at: /q:a/r"),
                   "{'t':'1'}\n");
}

Test(xml_source, follows_the_encoding)
{
    const char *latin = "<?xml version='1.0' encoding='ISO-8859-1'?><rs><r a='\xE9'/></rs>";

    expect_records(read_xml(latin, ""), "{'a':'é'}\n");
    expect_records(read_xml(latin, "encoding: latin1"), "{'a':'é'}\n");
    expect_failure(read_xml("<rs>\n<r><a>\xE9t\xE9</a></r></rs>", ""), "in:2", "`encoding`");
    test_shell("printf '<rs><r a=\"é\"/></rs>' | iconv -f utf-8 -t utf-16 > in");
    expect_records(run_source("xml", "", ""), "{'a':'é'}\n");
}

Test(xml_source, finds_the_records)
{
    expect_records(
        read_xml("<rss v='2'><c><title>t</title><i><a>1</a></i><i a='2'/></c></rss>", ""),
        "{'a':'1'}\n{'a':'2'}\n");
    expect_records(read_xml("<orders><order><i k='1'/><i k='2'/></order></orders>", ""),
                   "{'i':[{'@k':'1'},{'@k':'2'}]}\n");
    expect_records(read_xml("<data><row><a>1</a><b>2</b></row></data>", ""), "{'a':'1','b':'2'}\n");
    expect_records(read_xml("<l><n>a</n><n>b</n></l>", ""), "{'n':'a'}\n{'n':'b'}\n");
    expect_records(read_xml("<one><a>1</a></one>", ""), "{'a':'1'}\n");
    expect_records(read_xml("<none/>", ""), "");
    expect_records(read_xml("<a><r k='1'/><b><r k='2'/></b></a>", "records_at: //r"),
                   "{'k':'1'}\n{'k':'2'}\n");
    expect_records(read_xml("<a><title>t</title></a>", "records_at: /a/r"), "");
    expect_failure(read_xml("<a><r k=''/><r k=''/><s k=''/><s k=''/></a>", ""), "/a/s",
                   "`records_at`");
    expect_failure(read_xml("<a><r k=''/><r k=''/></a>", "records_at: /a/row"), "/a/row",
                   "at /a/r");
    expect_failure(read_xml("<a/>", "records_at: 'a[1]'"), "job.yaml:1", "element names");
}

Test(xml_source, knows_lines_in_a_long_file)
{
    char *many = repeated("<r n='1'/>\n", 70000);

    expect_failure(read_xml(test_format("<a>\n%s<r\n n='x'\n/></a>", many), "types: {n: integer}"),
                   "in:70002", "integer");
    expect_failure(read_xml(test_format("<a>\n%s<r></s></a>", many), ""), "in:70002", "mismatch");
    expect_failure(read_xml(test_format("<a>\n%s", many), ""), "in:7000", "ends inside <a>");
    expect_failure(read_xml("", ""), "in:1", "empty");
}

Test(xml_source, expands_entities_or_says_why_not)
{
    test_write("other.txt", "private");
    expect_records(
        read_xml("<!DOCTYPE rs SYSTEM 'other.txt' [<!ENTITY e 'x&amp;y'><!ENTITY m '<b>&e;</b>'>"
                 "<!ATTLIST r d CDATA 'z'>]><rs><r a='&e;'>&m;</r><r>&m;</r></rs>",
                 ""),
        "{'a':'x&y','d':'z','b':'x&y'}\n{'d':'z','b':'x&y'}\n");
    expect_failure(read_xml("<!DOCTYPE r [<!ENTITY e SYSTEM 'other.txt'>]>\n<r>&e;</r>", ""),
                   "in:2", "another file");
    expect_failure(read_xml("<!DOCTYPE r [<!ENTITY % e SYSTEM 'other.txt'>%e;]><r/>", ""), "in:1",
                   "another file");
    expect_failure(read_xml("<!DOCTYPE r SYSTEM 'other.txt'>\n<r>&nbsp;</r>", ""), "in:2", "nbsp");
}

Test(xml_source, refuses_what_is_past_a_limit_by_name)
{
    char *entities = "<!ENTITY e0 'text'>";

    for (int i = 1; i < 12; i++)
        entities = test_format("%s<!ENTITY e%d '%s'>", entities, i,
                               repeated(test_format("&e%d;", i - 1), 10));
    expect_failure(read_xml(test_format("<!DOCTYPE r [%s]><r>&e11;</r>", entities), ""), "in:1",
                   "entities expand");
    expect_failure(read_xml(test_format("<!DOCTYPE r [%s]><r a='&e11;'/>", entities), ""), "in:1",
                   "entities expand");
    expect_failure(read_xml(repeated("<a>", 300), ""), "in:1", "max_depth");

    test_write("in", test_format("<rs>\n<r a='' b=''>%s</r></rs>", repeated("x", 2000)));
    expect_failure(run_source("xml", "", "max_record: 1KiB"), "in:2", "max_record");
    expect_failure(run_source("xml", "", "max_columns: 2"), "in:2", "max_columns");
    test_write("in", test_format("<rs><!--%s", repeated("x", 200000)));
    expect_failure(run_source("xml", "", "max_record: 1KiB"), "in:1", "max_record");
}

Test(xml_source, reads_a_real_file)
{
    const char *path = test_shared_path("data/cf-standard-names-v7.xml");
    test_result result = run_job(test_format(
        "source: {xml: {path: '%s', records_at: /standard_name_table/entry, xsd: '%s'}}\n"
        "target: {jsonl: out}",
        path, test_shared_path("data/CFStandardNameTable-1.1.xsd")));

    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_eq(test_shell("wc -l < out").out, "909\n");
    test_assert_contains(test_read("out", NULL),
                         json("{'id':'air_density','canonical_units':'kg m-3','description':''}"));
}
