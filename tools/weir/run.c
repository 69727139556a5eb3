/* The commands that take a job file. */
#include "commands.h"
#include "memory.h"
#include "monitor.h"
#include "summary.h"
#include "terminal.h"

#include <string.h>
#include <weir/cluster.h>

static void log_line(const weir_instance *from, weir_log_level level, const char *message,
                     void *arg)
{
    (void)from;
    (void)level;
    (void)arg;
    say(TONE_PLAIN, "%s", message);
}

int read_options(const invocation *call, weir_job_options *options)
{
    const flag_values *flags = &call->flags;
    const char **params = allocate(2 * flags->set.count + 1, sizeof *params);

    for (size_t i = 0; i < flags->set.count; i++) {
        const char *setting = flags->set.items[i].text, *equals = strchr(setting, '=');
        if (equals == NULL || equals == setting)
            return refuse_usage("--set takes NAME=VALUE");
        params[2 * i] = format_text("%.*s", (int)(equals - setting), setting);
        params[2 * i + 1] = equals + 1;
    }
    if (flags->threads > WEIR_MAX_THREADS ||
        (flags->threads == 0 && flags->thread_counts.count == 0 &&
         weir_node_get(&call->own, "threads") != NULL))
        return refuse_usage("--threads must be from 1 to %d", WEIR_MAX_THREADS);
    *options = (weir_job_options){
        .threads = (int)flags->threads,
        .params = params,
        .overrides = call->overrides,
        .dry_run = flags->dry_run,
        .limited = weir_node_get(&call->own, "limit") != NULL,
        .limit = flags->limit,
        .again = flags->again,
        .carry_on = flags->carry_on,
        .stats_path = flags->stats,
        .trace_path = flags->trace,
        .report_path = flags->report,
        .logger = log_line,
    };
    return EXIT_DONE;
}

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
    weir_job_options options;
    int status = read_options(call, &options);

    if (status != EXIT_DONE)
        return status;
    weir_error error;
    if (weir_cluster_join(&options.cluster, &error) != WEIR_OK)
        return report_error(&error);
    weir_execution *execution = weir_execution_create(job, &options);
    if (execution == NULL)
        return report_error(&(weir_error){WEIR_NO_MEMORY, "out of memory"});
    status = run_watched(execution, &options,
                         call->flags.quiet || weir_cluster_rank(options.cluster) > 0);
    /* If it never ran, the other ranks wait for it in vain, until the launcher sees this one exit.
     */
    bool has_run = weir_execution_progress(execution).seconds > 0;
    weir_execution_destroy(execution);
    if (has_run)
        weir_cluster_leave(options.cluster);
    return status;
}

int with_job_file(const invocation *call, int (*act)(const weir_job *job, const invocation *call))
{
    weir_job *job = weir_job_create();

    weir_job_set_max_size(job, call->flags.max_job_size);
    weir_job_read_file(job, call->operands[0]);
    int status = act(job, call);
    weir_job_destroy(job);
    return status;
}

int run_command(const invocation *call)
{
    return with_job_file(call, run_job);
}

static int check_job(const weir_job *job, const invocation *call)
{
    weir_job_options options;
    weir_error error;
    int status = read_options(call, &options);

    if (status != EXIT_DONE)
        return status;
    weir_execution *execution = weir_execution_create(job, &options);
    if (weir_execution_check(execution, &error) == WEIR_OK) {
        say(TONE_PLAIN, "%s: no mistakes found", call->operands[0]);
        show_notes(execution);
    } else {
        status = report_error(&error);
    }
    weir_execution_destroy(execution);
    return status;
}

int check_command(const invocation *call)
{
    return with_job_file(call, check_job);
}

static int draw_job(const weir_job *job, const invocation *call)
{
    weir_job_options options;
    weir_buffer text = {0};
    weir_error error;
    int status = read_options(call, &options);

    if (status != EXIT_DONE)
        return status;
    weir_execution *execution = weir_execution_create(job, &options);
    if (weir_execution_draw(execution, (weir_drawing)call->flags.format, &text, &error) == WEIR_OK)
        status = deliver(&text, "-");
    else
        status = report_error(&error);
    weir_buffer_free(&text);
    weir_execution_destroy(execution);
    return status;
}

int graph_command(const invocation *call)
{
    return with_job_file(call, draw_job);
}
