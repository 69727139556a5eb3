/* A job with a source, a step and a target of the program's own, beside built-in steps. */
#include <inttypes.h>
#include <stdio.h>
#include <weir/job.h>

static const char description[] = "params: {least: 0}\n"
                                  "source: numbers\n"
                                  "steps:\n"
                                  "  - filter: r.n >= params.least\n"
                                  "  - square\n"
                                  "target: sum\n"
                                  "validate: written > 0\n";

static weir_status numbers(weir_context *context, weir_block *block, bool *end, void *arg)
{
    const weir_columns *columns = weir_context_columns(context, &(weir_name){"n", 1}, 1);

    (void)arg;
    for (int64_t n = 1; n <= 100; n++) {
        weir_record *record = columns != NULL ? weir_block_add(block, columns, 0, NULL, 0) : NULL;
        if (record == NULL)
            return WEIR_NO_MEMORY;
        record->values[0] = weir_value_integer(n);
    }
    *end = true;
    return WEIR_OK;
}

static weir_status square(weir_context *context, weir_record *record, void *arg)
{
    weir_value *n = weir_record_get(record, &(weir_column){.name = "n"});

    (void)arg;
    weir_context_count(context, "odd", n->integer % 2);
    n->integer *= n->integer;
    return WEIR_OK;
}

static weir_status sum(weir_context *context, weir_record *record, void *total)
{
    (void)context;
    *(int64_t *)total += record->values[0].integer;
    return WEIR_OK;
}

static bool run_from(const weir_job *job, const char *least)
{
    int64_t total = 0;
    const char *params[] = {"least", least, NULL};
    weir_job_options options = {.params = params, .arg = &total};
    weir_execution *execution = weir_execution_create(job, &options);
    weir_error error;
    bool done = weir_execution_run(execution, &error) == WEIR_OK;

    if (done)
        printf("from %s: %" PRIu64 " squares, %" PRIu64 " of them odd, add up to %" PRId64 "\n",
               least, weir_execution_progress(execution).counts.written,
               weir_stats_counter(weir_execution_stats(execution), "odd"), total);
    else
        fprintf(stderr, "%s\n", error.message);
    weir_execution_destroy(execution);
    return done;
}

int main(void)
{
    weir_job *job = weir_job_create();

    /* A mistake in these calls is reported when the job runs. */
    weir_job_read_text(job, description);
    weir_job_define_source(job, "numbers", numbers, NULL);
    weir_job_define_step(job, "square", square, NULL);
    weir_job_define_target(job, "sum", sum, NULL);

    bool done = run_from(job, "1") && run_from(job, "91");
    weir_job_destroy(job);
    return done ? 0 : 1;
}
