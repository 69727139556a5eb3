/* A program of someone else's that runs a job, with a script in it and a module. */
#include <stdio.h>
#include <weir/job.h>

static const char text[] = "source: {csv: {path: orders.csv}}\n"
                           "steps: [{set: {shout: upper(r.status)}}]\n"
                           "target: {xml: {path: orders.xml}}\n";

int main(void)
{
    weir_job *job = weir_job_create();
    weir_error error;

    weir_job_read_text(job, text);
    weir_status status = weir_job_run(job, NULL, &error);
    weir_job_destroy(job);
    if (status != WEIR_OK)
        fprintf(stderr, "%s\n", error.message);
    return status != WEIR_OK;
}
