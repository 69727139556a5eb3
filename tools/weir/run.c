/* `weir run`, `check` and `graph`: the three things that an execution can do. */
#include "commands.h"
#include "monitor.h"
#include "summary.h"
#include "terminal.h"

#include <weir/cluster.h>

static int run_watched(weir_execution *execution, const weir_job_options *options, bool quiet)
{
    monitor watcher = {execution, .shows_progress = !quiet && status_width() > 0,
                       .limit = options->limit};
    weir_error error;

    if (monitor_start(&watcher, &error) != WEIR_OK)
        return report_error(&error);
    weir_status outcome = weir_execution_run(execution, &error);
    int caught = monitor_stop(&watcher);

    /* A signal that came too late to stop the run must not make kept work look discarded. */
    if (outcome == WEIR_OK) {
        if (!quiet)
            show_summary(execution, options);
        return EXIT_DONE;
    }
    /* All ranks have the same failure, and the first one tells it. */
    int status =
        weir_cluster_rank(options->cluster) == 0 ? report_error(&error) : exit_status_of(&error);
    if (!quiet && weir_execution_progress(execution).counts.rejected > 0)
        show_notes(execution);
    return caught != 0 ? EXIT_SIGNALLED + caught : status;
}

int run_job(const weir_job *job, const invocation *call)
{
    weir_job_options options = call->options;
    weir_error error;

    if (weir_cluster_join(&options.cluster, &error) != WEIR_OK)
        return report_error(&error);
    weir_execution *execution = weir_execution_create(job, &options);
    if (execution == NULL)
        return report_error(&(weir_error){WEIR_NO_MEMORY, "out of memory"});
    int status = run_watched(execution, &options,
                             call->flags.quiet || weir_cluster_rank(options.cluster) > 0);
    /* If it never ran, the other ranks wait for it in vain, until the launcher sees this one exit.
     */
    bool has_run = weir_execution_progress(execution).seconds > 0;
    weir_execution_destroy(execution);
    if (has_run)
        weir_cluster_leave(options.cluster);
    return status;
}

int run_command(const invocation *call)
{
    return run_job(call->job, call);
}

int check_command(const invocation *call)
{
    weir_execution *execution = weir_execution_create(call->job, &call->options);
    weir_error error;
    int status =
        weir_execution_check(execution, &error) == WEIR_OK ? EXIT_DONE : report_error(&error);

    if (status == EXIT_DONE) {
        say(TONE_PLAIN, "%s: no mistakes found", call->operands[0]);
        show_notes(execution);
    }
    weir_execution_destroy(execution);
    return status;
}

int graph_command(const invocation *call)
{
    weir_execution *execution = weir_execution_create(call->job, &call->options);
    weir_buffer text = {0};
    weir_error error;
    weir_status drawn =
        weir_execution_draw(execution, (weir_drawing)call->flags.format, &text, &error);
    int status = drawn == WEIR_OK ? deliver(&text, "-") : report_error(&error);

    weir_buffer_free(&text);
    weir_execution_destroy(execution);
    return status;
}

static int print_job(const weir_job *job, bool hid_secret)
{
    weir_buffer text = {0};
    weir_error error;

    if (hid_secret)
        weir_buffer_printf(
            &text, "# Secrets are left out. Set the environment variables in their place.\n");
    if (weir_job_print(job, &text, &error) == WEIR_OK)
        return deliver(&text, "-");
    weir_buffer_free(&text);
    return report_error(&error);
}

int run_or_print(const weir_node *document, const invocation *call, bool hid_secret)
{
    weir_job *job = weir_job_create();

    weir_job_add_document(job, document);
    int status = call->flags.print_job ? print_job(job, hid_secret) : run_job(job, call);
    weir_job_destroy(job);
    return status;
}
