/* The archives are made by Info-ZIP's zip. */
#include "support/lines.h"

#include <string.h>

TestSuite(zip, .timeout = 120);

#define TWO_TABLES "printf 'id\\n1\\n' >a.csv; printf 'id\\n2\\n' >b.csv;"

static void replace_in(const char *name, const char *old, const char *with)
{
    size_t size, length = strlen(old);
    char *bytes = test_read(name, &size), *at = memmem(bytes, size, old, length);

    cr_assert_not_null(at);
    for (; at != NULL; at = memmem(at, size - (size_t)(at - bytes), old, length))
        memcpy(at, with, length);
    test_write_bytes(name, bytes, size);
}

Test(zip, reads_a_lone_member_among_litter_and_documentation)
{
    must_print(
        "mkdir d __MACOSX; echo '{\"a\":1}' >d/x.jsonl; echo x | tee README.txt d/.DS_Store "
        "__MACOSX/._x.jsonl; ln -s x.jsonl d/link; zip -qry orders.zip d __MACOSX README.txt",
        "x\n");
    test_assert_contains(
        must_print("weir load orders.zip t.db; sqlite3 t.db 'select a from orders'", "1\n"),
        "orders.zip: read d/x.jsonl");
    must_print("weir load 'orders.zip/*/*.jsonl' u.db; sqlite3 u.db 'select a from orders'", "1\n");
    must_print("weir load orders.zip/d/x.jsonl v.db; sqlite3 v.db 'select a from x'", "1\n");
}

Test(zip, joins_members_only_when_asked)
{
    must_fail(TWO_TABLES "zip -q t.zip b.csv a.csv; weir load t.zip out.csv",
              "It has a.csv, b.csv");
    must_print("weir load 't.zip/*.csv' - --to csv", "id\n1\n2\n");
    must_print("zip -q u.zip b.csv; weir load '*.zip/a.*' '*.zip/b.*' - --to csv", "id\n1\n2\n2\n");
    must_print("mkdir f.zip; cp a.csv f.zip; weir load 'f.zip/*.csv' '*.zip/a.csv' - --to csv",
               "id\n1\n1\n1\n");
    must_fail("weir load t.zip/c.csv out.csv",
              "t.zip: no member matches c.csv; it has a.csv, b.csv");
    must_fail("weir load none.zip/c.csv out.csv", "none.zip: no such file");
    replace_in("t.zip", "b.csv", "a.csv");
    must_fail("weir load t.zip/a.csv out.csv", "two members named a.csv");
}

Test(zip, refuses_what_is_damaged_or_too_large)
{
    must_print("(echo id; seq 200000; echo last) >a.csv; zip -q0 a.zip a.csv", "");
    must_fail("weir load a.zip out.csv --max-fetch 1KiB", "`max_fetch`");
    must_fail("head -c -30 a.zip >cut.zip; weir load cut.zip out.csv", "cut.zip: is not a zip");
    must_fail("echo a >s.csv; zip -q -P word s.zip s.csv; weir load s.zip out.csv",
              "has a password");
    must_fail("mkdir d; zip -q d.zip d; weir load d.zip out.csv", "d.zip: holds no file");
    replace_in("a.zip", "last", "lost");
    must_fail("weir load a.zip out.csv", "a.zip/a.csv: is corrupt: its checksum is wrong");
    must_fail("weir load a.zip out.csv --until '^9$'", "checksum");
    must_fail("sqlite3 t.db 'create table a (id text)';"
              "weir load a.zip t.db --mode append --commit-every 100",
              "checksum");
    must_print("sqlite3 t.db 'select count(*) from a'", "0\n");
}

Test(zip, names_a_method_that_it_cannot_unpack)
{
    enum { DEFLATE64 = 9, LOCAL_METHOD_AT = 8, CENTRAL_METHOD_AT = 10 };
    size_t size;

    must_print(TWO_TABLES "zip -q0 a.zip a.csv", "");
    char *bytes = test_read("a.zip", &size), *central = memmem(bytes, size, "PK\1\2", 4);
    cr_assert_not_null(central);
    bytes[LOCAL_METHOD_AT] = central[CENTRAL_METHOD_AT] = DEFLATE64;
    test_write_bytes("a.zip", bytes, size);
    must_fail("weir load a.zip out.csv", "such as Deflate64; unpack it first");
}

Test(zip, serves_every_format)
{
    must_print(
        "printf 'id,v\\n1,x\\n' >a.csv; for f in xlsx parquet json csv.gz; do weir load a.csv "
        "m.$f; zip -q $f.1.zip m.$f; weir load $f.1.zip - --to csv; done | sort | uniq -c | tr -d "
        "' '",
        "41,x\n4id,v\n");
    must_print("cp m.xlsx book.zip; weir load book.zip - --from xlsx --to csv", "id,v\n1,x\n");
}

Test(zip, keeps_the_archive_from_being_replaced)
{
    must_fail(TWO_TABLES "zip -q t.zip a.csv; weir load t.zip/a.csv t.zip --to csv --mode replace",
              "is also an input");
    must_fail(": >e.csv; zip -q e.zip e.csv; weir load e.zip b.csv --mode replace", "allow_empty");
    must_print(
        "echo id >e.csv; zip -q e.zip e.csv; weir load e.zip b.csv --mode replace; cat b.csv",
        "id\n");
}

#define ONCE " t.db --table t --mode append --once;"
#define IDS "sqlite3 t.db 'select group_concat(id) from t'"

Test(zip, gives_each_member_a_position)
{
    must_print("mkdir x y;" TWO_TABLES "mv a.csv x/n.csv; mv b.csv y/n.csv; zip -qr t.zip x y;"
               "weir load t.zip/x/n.csv" ONCE "weir load t.zip/y/n.csv" ONCE
               "weir load 't.zip/*/*.csv'" ONCE IDS,
               "1,2\n");
    must_print("printf 'id\\n3\\n' >x/m.csv; zip -qr t.zip x; mv t.zip u.zip;"
               "weir load 'u.zip/*/*.csv'" ONCE IDS,
               "1,2,3\n");
    must_fail("echo 4 >>x/m.csv; zip -q u.zip x/m.csv; weir load 'u.zip/*/*.csv'" ONCE,
              "u.zip/x/m.csv has changed");
}
