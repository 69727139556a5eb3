#include "jobs.h"

#include <pthread.h>
#include <string.h>

TestSuite(executor, .timeout = 60);

static weir_status name_thread(weir_context *context, weir_record *record, void *thread)
{
    (void)context, (void)record;
    *(pthread_t *)thread = pthread_self();
    return WEIR_OK;
}

Test(executor, runs_of_a_job_share_its_thread)
{
    weir_executor *executor = weir_executor_create(1);
    weir_job *job = weir_job_create();
    pthread_t thread = pthread_self();
    char name[16];

    test_write("in.csv", INPUT);
    cr_assert_eq(weir_job_define_step(job, "name_thread", name_thread, &thread), WEIR_OK);
    cr_assert_eq(
        weir_job_read_file(job, test_write("job.yaml", SOURCE "steps: [name_thread]\n" TARGET)),
        WEIR_OK);
    for (int run = 0; run < 2; run++) {
        cr_assert_eq(run_job(job, &(weir_job_options){.executor = executor}).status, WEIR_OK);
        assert_file("out.csv", INPUT);

        /* The thread outlives the run, so it was not the run's own. */
        cr_assert_eq(pthread_getname_np(thread, name, sizeof name), 0);
        cr_assert_eq(strncmp(name, "weir-", 5), 0);
    }
    weir_job_destroy(job);
    weir_executor_destroy(executor);
}
