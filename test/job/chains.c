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
