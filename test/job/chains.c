/* Documents that read what earlier ones write. */
#include "jobs.h"

TestSuite(chains, .timeout = 60);

#define CHAIN \
    SOURCE "target: {csv: mid.csv}\n---\nsource: {csv: mid.csv}\nsteps: [select: name]\n" TARGET

Test(chains, the_columns_of_a_file_about_to_be_replaced_do_not_count)
{
    test_write("mid.csv", "old\n");
    must_run(CHAIN, NULL);
    assert_file("out.csv", "name\nann\nbob\ncy\n");
}

Test(chains, a_mistake_after_such_a_document_is_still_found_first)
{
    test_write("mid.csv", "old\n");
    must_refuse(CHAIN "---\n" SOURCE "steps: [select: nmae]\ntarget: {csv: last.csv}\n", "nmae");
    assert_file("mid.csv", "old\n");
}

Test(chains, a_dry_run_ends_where_it_would_need_its_own_output)
{
    const weir_job_options dry = {.dry_run = true};

    cr_assert_eq(must_run(CHAIN, &dry).read, 3);
    test_write("mid.csv", "old\n");
    cr_assert_eq(must_run(CHAIN, &dry).read, 3);
    assert_file("mid.csv", "old\n");
    cr_assert_not(test_exists("out.csv"));
}

static const char *chain(const char *target, const char *source, const char *step)
{
    return test_format(SOURCE "target: {%s}\n---\nsource: {%s}\nsteps: [%s]\n" TARGET, target,
                       source, step);
}

Test(chains, a_mistake_about_an_earlier_documents_file_is_found_before_that_is_written)
{
    must_refuse(chain("csv: mid.csv", "csv: mid.csv", "select: nmae"),
                "job.yaml:5: there is no column \"nmae\"; the nearest is \"name\"");
    must_refuse(chain("csv: mid.csv, steps: [drop: id]", "csv: ./mid.csv", "drop: id"),
                "no column");
    must_refuse(chain("csv: mid.csv", "csv: mid.csv", "filter: r.id > 1"), "is text");
    must_refuse(chain("csv: {path: mid.csv, delimiter: ;}",
                      "csv: {path: [mid.csv], delimiter: ;, types: {di: integer}}", ""),
                "\"di\"");
    must_refuse(SOURCE "target: {csv: mid.csv}\n---\nsources: [csv: mid.csv, csv: in.csv]\n"
                       "target: {csv: new/mid.tsv.gz}\n---\nsource: {csv: new/mid.tsv.gz}\nsteps: "
                       "[select: nmae]\n" TARGET,
                "nmae");
    must_refuse(chain("csv: 'by/{id}.csv'", "csv: 'by/*.csv'", "select: nmae"), "nmae");
    cr_assert_not(test_exists("mid.csv") || test_exists("by"));
}

Test(chains, nothing_is_foreseen_that_the_reader_will_not_find)
{
    must_run(chain("csv: mid.csv", "csv: {path: mid.csv, header_row: 2}", "select: ann"), NULL);
    must_run(chain("csv: mid.csv", "csv: {path: mid.csv, columns: [a, b]}", "select: a"), NULL);
    must_run(chain("csv: {path: mid.csv, header: false}", "csv: {path: mid.csv, header_row: 1}",
                   "select: ann"),
             NULL);
    must_run(chain("csv: mid.csv, steps: [rename: {' x ': id}]", "csv: mid.csv", "select: x"),
             NULL);
    must_run(chain("csv: mid.csv", "csv: {path: mid.csv, line_column: n}", "select: n"), NULL);
    must_run(chain("jsonl: mid.jsonl", "jsonl: mid.jsonl", "filter: r.other == nil"), NULL);
    test_write("more.csv", "other\n1\n");
    must_run(chain("csv: mid.csv", "csv: [mid.csv, more.csv]", "select: other"), NULL);
    must_run(chain("csv: mid.csv", "csv: 'm*.csv'", "select: other"), NULL);
    must_run(SOURCE "target: {csv: mid.csv}\n---\nsource: {csv: more.csv}\ntarget: {csv: mid.csv}\n"
                    "---\nsource: {csv: mid.csv}\nsteps: [select: other]\n" TARGET,
             NULL);
}
