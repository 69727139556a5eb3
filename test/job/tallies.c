#include "jobs.h"

#include <stdio.h>

TestSuite(tallies, .timeout = 60);

enum { NAME_COUNT = 40 };

static char names[NAME_COUNT][sizeof "tally 99"];

static weir_status tally_all(weir_context *context, weir_record *record, void *arg)
{
    (void)record, (void)arg;
    for (unsigned i = 0; i < NAME_COUNT; i++)
        weir_context_tally(context, names[i], i);
    return WEIR_OK;
}

Test(tallies, a_target_may_have_any_number)
{
    weir_job *job = weir_job_create();
    weir_target_result target;

    for (unsigned i = 0; i < NAME_COUNT; i++)
        snprintf(names[i], sizeof names[i], "tally %u", i);
    weir_job_define_target(job, "tally_all", tally_all, NULL);
    weir_job_add(job, "sources", "csv", test_write("in.csv", "a\n1\n2\n"), NULL);
    weir_job_add(job, "targets", "", "tally_all", NULL);

    weir_execution *execution = weir_execution_create(job, NULL);
    cr_assert_eq(weir_execution_run(execution, NULL), WEIR_OK);
    cr_assert(weir_execution_target(execution, 0, &target));
    cr_assert_eq(target.tally_count, 2 + NAME_COUNT);
    for (unsigned i = 0; i < NAME_COUNT; i++) {
        cr_assert_str_eq(target.tallies[2 + i].name, names[i]);
        cr_assert_eq(target.tallies[2 + i].value, 2 * i);
    }
    weir_execution_destroy(execution);
    weir_job_destroy(job);
}
