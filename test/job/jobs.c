#include "jobs.h"

outcome run_job(const weir_job *job, const weir_job_options *options)
{
    weir_error error = {0};

    if (!test_exists("in.csv"))
        test_write("in.csv", INPUT);
    weir_execution *execution = weir_execution_create(job, options);
    weir_status status = weir_execution_run(execution, &error);
    outcome result = {status, test_format("%s", error.message),
                      weir_execution_progress(execution).counts};
    weir_execution_destroy(execution);
    return result;
}

outcome run_yaml(const char *yaml, const weir_job_options *options)
{
    weir_job *job = weir_job_create();

    test_write("job.yaml", yaml);
    weir_job_read_file(job, "job.yaml");
    outcome result = run_job(job, options);
    weir_job_destroy(job);
    return result;
}

weir_job_counts must_run(const char *yaml, const weir_job_options *options)
{
    outcome result = run_yaml(yaml, options);

    cr_assert_eq(result.status, WEIR_OK, "%s\n%s", result.message, yaml);
    return result.counts;
}

void must_refuse(const char *yaml, const char *part)
{
    outcome result = run_yaml(yaml, NULL);

    cr_assert_eq(result.status, WEIR_INVALID, "wanted '%s', got '%s'", part, result.message);
    test_assert_contains(result.message, part);
    cr_assert_not(test_exists("out.csv"));
}
