#include "formats.h"

TestSuite(document, .timeout = 60);

Test(document, reads_each_file_as_a_record)
{
    test_write("a.txt", "one\r\ntwo");
    test_write("b.txt", "");
    expect_records(run_job("source: {document: './*.txt'}\ntarget: {jsonl: out}"),
                   "{'name':'a.txt','content':'one\\r\\ntwo'}\n{'name':'b.txt','content':''}\n");
}

Test(document, copies_bytes_only_when_asked)
{
    test_write("in", "a\n\xFF");
    expect_failure(run_source("document", "", ""), "in:2", "`binary`");
    expect_records(run_job("source: {document: {path: in, binary: true}}\ntarget: {document: out}"),
                   "a\n\xFF");
    test_write("in", repeated("x", 2000));
    expect_failure(run_source("document", "", "max_record: 1KiB"), "in:1", "max_record");
}

Test(document, writes_one_record_to_each_file)
{
    test_write("in.csv", "name,content\na,one\nb,two\n");
    expect_failure(run_job("source: {csv: in.csv}\ntarget: {document: out}"), "in.csv:3", "second");
    cr_assert_eq(run_job("source: {csv: in.csv}\ntarget: {document: 'pages/{name}.txt'}").status,
                 0);
    cr_assert_str_eq(test_read("pages/b.txt", NULL), "two");

    test_write("in.csv", "name,content\n");
    expect_failure(run_job("source: {csv: in.csv}\ntarget: {document: out}"), "out", "no record");
}
