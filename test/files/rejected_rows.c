/* Rejects in a CSV file, which users mend and load. */
#include "support/lines.h"

TestSuite(rejected_rows, .timeout = 120);

#define INTO " ok.jsonl --mode replace --type n=integer --rejects bad.csv"

Test(rejected_rows, are_as_they_were_read)
{
    test_write("in.csv",
               "\"id\";n\r\n1;1\r\n\"a\r\nb\";x\r\n3;3;3\r\n4;\"4\"4\r\n5;\xff\r\n6;6\r\n7;y");
    test_assert_contains(
        must_print("weir load in.csv" INTO
                   " --delimiter ';'; cat bad.csv; wc -l <bad.csv.reasons.jsonl",
                   "\"id\";n\r\n\"a\r\nb\";x\r\n3;3;3\r\n4;\"4\"4\r\n5;\xff\r\n7;y\r\n5\n"),
        "5 rejected records are in bad.csv");
    test_assert_contains(test_read("bad.csv.reasons.jsonl", NULL), "\\\"x\\\" is not an integer");
    must_print("printf 'id;n\\n1;1\\n' >in.csv; weir load in.csv" INTO "; cat bad.csv*", "");
}

Test(rejected_rows, load_with_the_same_flags_once_mended)
{
    static const char *const cases[][3] = {
        {"v,n\\na,1\\né,X\\n", "cp1252", ""},
        {"v\\tn\\r\\na\\t1\\r\\né\\tX\\r\\n", "utf-16", ""},
        {"title\\nmore\\nv,n\\na,1\\né,X\\n", "utf-8", "--skip 2"},
        {"title\\nmore\\nv,n\\na,1\\né,X\\n", "utf-8", "--header-row 3"},
        {"Report\\n\\nv,n\\na,1\\nb,2\\né,X\\n", "utf-8", ""},
        {"p|q\\na|1\\né|X\\n", "utf-8", "--header-row 1 --columns v,n"},
        {"a 1\\né X\\n", "utf-8", "--widths 2,1 --columns v,n"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *encoding = cases[i][1];
        const char *flags = test_format("--encoding %s %s", encoding, cases[i][2]);
        must_print(
            test_format("printf '%s' | iconv -f utf-8 -t %s >in.csv; weir load in.csv" INTO " %s;"
                        "iconv -f %s -t utf-8 bad.csv | tr X 7 | iconv -f utf-8 -t %s >mended.csv;"
                        "weir load mended.csv - --to jsonl --type n=integer %s",
                        cases[i][0], encoding, flags, encoding, encoding, flags),
            "{\"v\":\"é\",\"n\":7}\n");
    }
}

Test(rejected_rows, of_other_headers_get_other_files)
{
    test_write("a.csv", "v,n\na,1\nb,x\n");
    test_write("b.csv", "n;v\n1;a\ny;b\n");
    test_write("c.csv", "v,n\na,1\nc,z\n");
    must_print("weir load a.csv b.csv c.csv" INTO "; cat bad.csv bad.2.csv",
               "v,n\nb,x\nc,z\nn;v\ny;b\n");
    must_print("weir load a.csv" INTO "; cat bad.csv bad.2.csv", "v,n\nc,z\nb,x\nn;v\ny;b\n");
    must_print("sed -i s/y/2/ b.csv; weir load b.csv" INTO "; ls bad*",
               "bad.csv\nbad.csv.reasons.jsonl\n");
    must_print("for n in $(seq 33); do printf 'n,c%s\\n1,1\\nx,1\\n' $n >many$n.csv; done;"
               "weir load 'many*.csv'" INTO
               " 2>&1 | grep -c '2 rejected records are in bad.csv.reasons.jsonl only'",
               "1\n");
}

#define NIGHT \
    "weir load 'in*.csv' t.db --table t --mode append --once --type n=integer --rejects bad.csv;"

Test(rejected_rows, stay_from_night_to_night_until_they_are_taken)
{
    must_print("printf 'n\\n1\\na\\n' >in1.csv;" NIGHT "printf 'n\\n2\\nb\\n' >in2.csv;" NIGHT NIGHT
               "cat bad.csv",
               "n\na\nb\n");
    test_assert_contains(must_print("sed -i s/a/5/ bad.csv; printf 'n\\n3\\nc\\n' >in3.csv;" NIGHT
                                    "cat bad.csv bad.2.csv",
                                    "n\n5\nb\nn\nc\n"),
                         "bad.csv is not as weir wrote it");
    must_print("mv bad.csv mended.csv; echo note >>bad.2.csv; printf 'n\\n4\\nd\\n' >in4.csv;" NIGHT
               "cat bad.csv bad.2.csv; wc -l <bad.csv.reasons.jsonl",
               "n\nd\nn\nc\nnote\n2\n");
}

Test(rejected_rows, take_no_other_files_place)
{
    test_write("in.csv", "n\n1\nx\n");
    must_fail("echo mine >bad.csv; weir load in.csv" INTO, "bad.csv is not a rejects file");
    must_fail("mv bad.csv bad.csv.reasons.jsonl; weir load in.csv" INTO, "is not a rejects file");
    must_fail("rm bad*; weir load in.csv bad.csv.reasons.jsonl --rejects bad.csv",
              "is also a target");
    must_fail("printf 'n,m\\n1,1\\nx,1\\n' >o.csv; weir load in.csv o.csv bad.2.csv --type "
              "n=integer --rejects bad.csv",
              "bad.2.csv, is also a target");
    must_print("rm -f bad*; echo mine >bad.2.csv; weir load in.csv o.csv" INTO
               "; cat bad.2.csv bad.3.csv",
               "mine\nn,m\nx,1\n");
}

Test(rejected_rows, are_kept_by_a_run_that_fails)
{
    must_fail("printf 'n\\n1\\nx\\ny\\n' | weir load -" INTO ".gz --max-rejects 1", "limit of 1");
    must_print("printf 'n\\n1\\nz\\n' >in.csv; weir load in.csv" INTO ".gz; gzip -dc bad.csv.gz",
               "n\nx\ny\nz\n");
}

Test(rejected_rows, appear_once_and_are_shared_by_documents)
{
    test_write("a.csv", "n\n1\nx\n");
    test_write("b.csv", "n\n1\ny\n");
    test_write("job.yaml", "source: {csv: a.csv}\nrejects: bad.csv\ntargets:\n"
                           "- {sqlite: {path: t.db, table: t, mode: append}}\n"
                           "- {sqlite: {path: u.db, table: t, mode: append}}\n---\n"
                           "source: {csv: {path: b.csv, types: {n: integer}}}\nrejects: bad.csv\n"
                           "target: {jsonl: out}\n");
    must_print("for db in t u; do sqlite3 $db.db 'create table t (n integer) strict'; done;"
               "weir run job.yaml; weir run job.yaml; cat bad.csv; wc -l <bad.csv.reasons.jsonl",
               "n\nx\ny\n3\n");
}

Test(rejected_rows, of_other_sources)
{
    must_print("sqlite3 t.db 'create table t (v)'; weir load t.db" INTO
               " --query \"select 'a\\\"b' v, 'x' n, null e, '' t\"; cat bad.csv",
               "v,n,e,t\n\"a\"\"b\",x,,\"\"\n");
    test_assert_contains(
        must_print("rm bad.csv; echo '{\"n\":\"x\"}' >in.jsonl; weir load in.jsonl" INTO
                   "; cat bad.csv; wc -l <bad.csv.reasons.jsonl",
                   "1\n"),
        "is in bad.csv.reasons.jsonl only");
}
