/* The jobs that go through a module, whose own requests fail too. */
#include "sql/database.h"
#include "sweep.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(modules, .timeout = 1800);

#define TYPED "source: {csv: {path: in.csv, types: {id: integer, price: decimal, day: date}}}\n"
#define INTO_JSON "target: {jsonl: out/a.jsonl}"
#define SCHEMA(content)                                                                 \
    "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'><xs:element name='records'" \
    " type='xs:" content "'/></xs:schema>"

Test(modules, xml_source)
{
    test_write("any.xsd", SCHEMA("anyType"));
    sweep((swept_job){.yaml = "source: {xml: {path: in.xml, xsd: any.xsd}}\n" INTO_JSON,
                      .before = "weir load in.jsonl in.xml"});
}

Test(modules, xml_target)
{
    test_write("any.xsd", SCHEMA("anyType"));
    sweep((swept_job){.yaml = "source: {jsonl: in.jsonl}\n"
                              "target: {xml: {path: out/a.xml, attributes: [id], xsd: any.xsd}}",
                      .before = "echo old >out/a.xml"});
}

Test(modules, xslt)
{
    test_write("count.xsd", SCHEMA("positiveInteger"));
    test_write("count.xsl",
               "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>"
               "<xsl:param name='more'/><xsl:template match='/'><records>"
               "<xsl:value-of select='count(//id) + $more'/></records></xsl:template>"
               "</xsl:stylesheet>");
    sweep((swept_job){.yaml = "source: {document: in.xml}\n"
                              "steps: [xslt: {stylesheet: count.xsl, params: {more: 2},"
                              " xsd: count.xsd}]\n"
                              "target: {document: out/a.xml}",
                      .before = "weir load in.csv in.xml"});
}

Test(modules, xlsx_source)
{
    sweep((swept_job){.yaml = "source: {xlsx: in.xlsx}\n" INTO_JSON,
                      .before = "weir load in.csv in.xlsx --type day=date --type price=decimal"});
}

/* A workbook holds the time that it was made, so its cells stand for it. */
static void read_workbook(void)
{
    if (test_exists("out/a.xlsx") && test_weir("load", "out/a.xlsx", "out/cells.jsonl").status == 0)
        cr_assert_eq(unlink("out/a.xlsx"), 0);
}

Test(modules, xlsx_target)
{
    sweep((swept_job){.yaml = TYPED "target: {xlsx: out/a.xlsx}", .observe = read_workbook});
}

Test(modules, parquet_source)
{
    sweep((swept_job){.yaml = "source: {parquet: in.parquet.gz}\n" INTO_JSON,
                      .before = "weir load in.jsonl in.parquet.gz"});
}

Test(modules, parquet_target)
{
    sweep((swept_job){.yaml = "source: {csv: in.csv}\ntarget: {parquet: out/a.parquet}",
                      .before = "echo old >out/a.parquet"});
}

Test(modules, parquet_nested_and_split)
{
    const char *nested = test_source_path("test/fuzz/seeds/parquet/nested");

    sweep((swept_job){.yaml = "source: {parquet: in.parquet}\n"
                              "target: {parquet: 'out/{flag}.parquet'}",
                      .before = test_format("cp %s in.parquet", nested)});
}

Test(modules, zip)
{
    sweep((swept_job){.yaml = "source: {csv: 'in.zip/*.csv'}\n" INTO_JSON,
                      .before = "zip -q in.zip in.csv in.jsonl"});
}

/* The job has %s in place of the server's port. */
static void sweep_with_server(const char *job, bool keeps_early)
{
    test_process receiver = test_start(
        (const char *const[]){"python3", test_source_path("test/faults/receiver.py"), NULL});
    const char *place = strstr(job, "%s");

    while (!test_exists("port"))
        usleep(10000);
    setenv("no_proxy", "*", 1);
    sweep((swept_job){.yaml = test_format("%.*s%s%s", (int)(place - job), job,
                                          test_read("port", NULL), place + 2),
                      .keeps_early = keeps_early});
    kill(receiver.pid, SIGTERM);
    test_wait(receiver);
}

Test(modules, http)
{
    sweep_with_server(
        TYPED "target: {http: {url: 'http://127.0.0.1:%s/in', headers: {X-Team: red}}}", true);
}

Test(modules, url)
{
    sweep_with_server("source: {csv: 'http://127.0.0.1:%s/a?b'}\n" INTO_JSON, false);
}

static database db;

static void read_table(void)
{
    /* MariaDB cannot take back the making of a table, and an empty one of these says nothing. */
    if (strstr(db_tables(&db), "weir_progress") != NULL && db_count(&db, "weir_progress") == 0)
        db_run(&db, "DROP TABLE weir_progress");
    test_write("out/table",
               test_format("%s%s", db_tables(&db), db_run(&db, "SELECT * FROM t ORDER BY id")));
}

static void reset_table(void)
{
    db_run(&db, "DROP TABLE IF EXISTS weir_progress; DELETE FROM t; INSERT INTO t VALUES"
                " (1, 'old', 1, '2020-01-01', 'x'), (99, 'gone', 2, '2020-01-02', NULL)");
}

static void sweep_on(database_kind kind, const char *yaml)
{
    db = database_open(kind);
    db_run(&db, "CREATE TABLE t (id integer PRIMARY KEY, kind text, price decimal(9, 2), day date,"
                " tags text)");
    sweep((swept_job){.yaml = test_read(job_write(&db, "job.yaml", yaml), NULL),
                      .observe = read_table,
                      .reset = reset_table});
    database_disconnect(&db);
}

#define ON_EACH_SERVER(name, yaml) \
    Test(modules, name##_postgres) \
    {                              \
        sweep_on(POSTGRES, yaml);  \
    }                              \
    Test(modules, name##_mariadb)  \
    {                              \
        sweep_on(MARIADB, yaml);   \
    }

ON_EACH_SERVER(upsert, TYPED "target: {TABLE{table: t, mode: upsert, key: id, missing: delete}}")
ON_EACH_SERVER(query, "source: {TABLE{query: SELECT * FROM t ORDER BY id}}\n" INTO_JSON)
ON_EACH_SERVER(statements,
               TYPED "target:\n"
                     "  sql:\n"
                     "    dsn: DSN\n"
                     "    queries:\n"
                     "    - |\n"
                     "      INSERT INTO t (id, kind) VALUES ($log->{id}, <<< upper(log.kind) >>>)\n"
                     "      SKIP-CONDITION: SELECT 1 FROM t WHERE id = $log->{id}\n")
ON_EACH_SERVER(shared, TYPED "targets:\n"
                             "- {TABLE{table: t, mode: replace}}\n"
                             "- sql:\n"
                             "    dsn: DSN\n"
                             "    queries: UPDATE t SET tags = 'seen' WHERE id = $log->{id}\n")
