#include "../../files/formats.h"

TestSuite(xml_documents, .timeout = 120);

#define SCHEMA(body) "<s:schema xmlns:s='http://www.w3.org/2001/XMLSchema'>" body "</s:schema>"
#define STYLESHEET(top, body)                                                         \
    "<x:stylesheet version='1.0' xmlns:x='http://www.w3.org/1999/XSL/Transform'>" top \
    "<x:template match='/'>" body "</x:template></x:stylesheet>"

static void write_schema(void)
{
    test_write("a.xsd", SCHEMA("<s:element name='records'><s:complexType><s:sequence>"
                               "<s:element name='record' maxOccurs='unbounded'><s:complexType>"
                               "<s:attribute name='n' type='s:int'/></s:complexType></s:element>"
                               "</s:sequence></s:complexType></s:element>"));
}

Test(xml_documents, writes_any_name_and_text_so_that_it_reads_back)
{
    const char *records = "{'id':'a\\'\\n\\t<','1 st':' <&>\\r\\n]]> ','größe':'','_x0041_':'b',"
                          "'':'c','a:b😀':'d'}\n";

    test_write("records", json(records));
    cr_assert_eq(run_job("source: {jsonl: records}\n"
                         "target: {xml: {path: in, attributes: id, namespace: 'urn:a&b'}}")
                     .status,
                 0);
    test_assert_contains(test_read("in", NULL), "<_x0031__x0020_st>");
    expect_records(run_source("xml", "", ""), records);

    test_write("records", json("{}\n{'a':'\\u0001'}"));
    expect_failure(run_job("source: {jsonl: records}\ntarget: {xml: out}"), "records:2", "U+0001");
    expect_failure(run_job("source: {jsonl: records}\ntarget: {xml: {path: out, root: a b}}"),
                   "job.yaml:2", "\"a b\"");
}

Test(xml_documents, checks_input_against_a_schema)
{
    write_schema();
    test_write("in", "<records>\n<record n='1'/></records>");
    expect_records(run_source("xml", "xsd: a.xsd", ""), "{'n':'1'}\n");

    test_write("b.xsd", SCHEMA("<s:include schemaLocation='a.xsd'/>"));
    expect_records(run_source("xml", "xsd: [b.xsd, a.xsd]", ""), "{'n':'1'}\n");
    expect_failure(run_source("xml", "xsd: b.xsd", ""), "a.xsd", "does not name it");
    expect_failure(run_source("xml", "xsd: c.xsd", ""), "c.xsd", "No such file");

    test_write("in", test_format("<records>\n%s<record n='x'/></records>",
                                 repeated("<record n='1'/>\n", 70000)));
    expect_failure(run_source("xml", "xsd: a.xsd", "rejects: bad"), "in:70002",
                   "'x' is not a valid");
}

Test(xml_documents, checks_output_against_a_schema)
{
    const char *job =
        "source: {csv: in.csv}\ntarget: {xml: {path: out, attributes: n, xsd: a.xsd}}";

    write_schema();
    test_write("in.csv", "n\n1\n");
    expect_records(run_job(job), "<?xml version='1.0' encoding='UTF-8'?>\n"
                                 "<records>\n  <record n='1'/>\n</records>\n");
    test_write("in.csv", "n\n1\nx\n3\n");
    expect_failure(run_job(job), "out:4", "(record 2 of the output)");
}

static test_result transform(const char *stylesheet, const char *document, const char *options)
{
    test_write("a.xsl", stylesheet);
    test_write("in", document);
    return run_job(test_format("source: {document: in}\nsteps: [{xslt: {%s}}]\n"
                               "target: {document: out}",
                               options));
}

Test(xml_documents, transforms_validates_and_writes_a_whole_document)
{
    const char *stylesheet =
        STYLESHEET("<x:param name='p'/>", "<records><record n='{$p}{/a}'/></records>");

    write_schema();
    expect_records(transform(stylesheet, "<!DOCTYPE a [<!ENTITY e '2'>]><a>&e;</a>",
                             "stylesheet: a.xsl, xsd: a.xsd, params: {p: '01'}"),
                   "<?xml version='1.0'?>\n<records><record n='012'/></records>\n");
    expect_failure(transform(stylesheet, "<a>x</a>", "stylesheet: a.xsl, xsd: a.xsd"), "in:1",
                   "does not fit the schema");
    expect_failure(transform(stylesheet, "<a>\n</b>", "stylesheet: a.xsl"), "line 2", "mismatch");
    expect_failure(transform(STYLESHEET("", "<x:message terminate='yes'>no price</x:message>"),
                             "<a/>", "stylesheet: a.xsl"),
                   "in:1", "no price");
    expect_failure(transform(STYLESHEET("", "<x:value-of/>"), "<a/>", "stylesheet: a.xsl"), "a.xsl",
                   "select");
}

Test(xml_documents, converts_an_encoding_once)
{
    test_write("a.xsl", STYLESHEET("<x:output method='text'/>", "<x:value-of select='a'/>"));
    test_write("in", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xE9</a>");
    for (int i = 0; i < 2; i++)
        expect_records(run_job(test_format("source: {document: {path: in, %s}}\n"
                                           "steps: [{xslt: a.xsl}]\ntarget: {document: out}",
                                           i == 0 ? "binary: true" : "encoding: latin1")),
                       "é");
}

Test(xml_documents, touches_only_the_files_that_the_job_names)
{
    const char *reads =
        STYLESHEET("<x:output method='text'/>", "<x:value-of select='document(\"b.xml\")'/>");

    test_write("b.xml", "<b>private</b>");
    expect_records(transform(reads, "<a/>", "stylesheet: [a.xsl, b.xml]"), "private");
    expect_failure(transform(reads, "<a/>", "stylesheet: a.xsl"), "b.xml", "does not name it");
    expect_failure(transform(STYLESHEET("", ""),
                             "<!DOCTYPE a [<!ENTITY e SYSTEM 'b.xml'>]><a>&e;</a>",
                             "stylesheet: a.xsl"),
                   "b.xml", "does not name it");
    expect_failure(
        transform(STYLESHEET("<x:include href='b.xml'/>", ""), "<a/>", "stylesheet: a.xsl"),
        "b.xml", "does not name it");
    expect_failure(transform(STYLESHEET("", "<x:document href='c.xml'><c/></x:document>"), "<a/>",
                             "stylesheet: a.xsl"),
                   "c.xml", "refused");
    cr_expect_not(test_exists("c.xml"));
}

Test(xml_documents, writes_nested_values_as_elements)
{
    const char *records = "{'p':'4.50','p@unit':'<','tag':['a',null,'b\\n'],"
                          "'to':{'@id':'1','a b':{'@k':'v','#text':'t'},'c':[{'d':'1'},'2']}}\n";

    test_write("records", json(records));
    cr_assert_eq(
        run_job("source: {jsonl: records}\ntarget: {xml: {path: in, records_at: /r/i}}").status, 0);
    test_assert_contains(test_read("in", NULL), "<p unit=\"&lt;\">4.50</p>");
    test_assert_contains(test_read("in", NULL), "<c><d>1</d></c><c>2</c></to>");
    expect_records(run_source("xml", "records_at: .//i", ""), records);

    test_write("records", json("{'a':{'@k':1,'@k':2,'@xmlns':3},'b':[[1,2],[]],'c':[]}"));
    cr_assert_eq(run_job("source: {jsonl: records}\ntarget: {xml: in}").status, 0);
    expect_records(run_source("xml", "records_at: record", ""),
                   "{'a':{'@k':'1','@k':'2','@xmlns':'3'},'b':[{'item':['1','2']},'']}\n");
    test_write("records", json("{'a':[{'b':'\\u0000'}]}"));
    expect_failure(run_job("source: {jsonl: records}\ntarget: {xml: out}"), "records:1", "U+0000");
}

Test(xml_documents, writes_a_transformed_document_whole_if_it_fits_the_schema)
{
    const char *job = "source: {document: in}\nsteps: [{xslt: a.xsl}]\n"
                      "target: {xml: {path: out, xsd: a.xsd}}";

    write_schema();
    test_write("a.xsl", STYLESHEET("", "<records><record n='{/a}'/></records>"));
    test_write("in", "<a>1</a>");
    expect_records(run_job(job), "<?xml version='1.0'?>\n<records><record n='1'/></records>\n");
    expect_records(run_job("source: {document: in}\ntarget: {xml: {path: out, column: content}}"),
                   "<a>1</a>");
    test_write("in", "<a>x</a>");
    expect_failure(run_job(job), "out:2", "does not fit the schema");
}

Test(xml_documents, stops_a_long_transformation_when_interrupted)
{
    const char *bodies[] = {
        "<x:value-of select='count(//b[count(//b[count(//b[count(//b) > 0]) > 0]) > 0])'/>",
        "<x:variable name='b' select='//b'/><x:for-each select='$b'><x:for-each select='$b'>"
        "<x:for-each select='$b'><x:for-each select='$b'><x:if test='0'/></x:for-each>"
        "</x:for-each></x:for-each></x:for-each>"};

    test_write("in", test_format("<a>%s</a>", repeated("<b/>", 2000)));
    test_write("job.yaml", "source: {document: in}\nsteps: [{xslt: a.xsl}]\n"
                           "target: {document: out}");
    for (size_t i = 0; i < 2; i++) {
        test_write("a.xsl", test_format(STYLESHEET("", "%s"), bodies[i]));
        cr_expect_eq(
            test_shell("timeout --preserve-status -s INT -k 40 1 weir run job.yaml").status, 130);
        cr_expect_not(test_exists("out"));
    }
}

Test(xml_documents, refuses_ever_new_names)
{
    test_shell("(echo '<r>'; seq -f '<i><n%.0f/></i>' 2000; echo '</r>') >in");
    expect_failure(run_source("xml", "", "max_columns: 300"), "1200 different names",
                   "max_columns");
    cr_expect_eq(run_source("xml", "", "").status, 0);
}
