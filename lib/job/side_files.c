/* The statistics, trace and report. They are opened before the run, so that a path that cannot be
 * written costs no work. */
#include "execution.h"

#include <inttypes.h>
#include <stdlib.h>

const char *weir__side_file_path(const weir_execution *execution, weir__side_file file)
{
    const weir_job_options *options = &execution->options;
    const char *const paths[] = {[WEIR__STATS] = options->stats_path,
                                 [WEIR__TRACE] = options->trace_path,
                                 [WEIR__REPORT] = options->report_path};
    return weir_cluster_rank(options->cluster) == 0 ? paths[file] : NULL;
}

weir_status weir__side_files_open(weir_execution *execution, weir_error *error)
{
    for (weir__side_file file = WEIR__STATS; file <= WEIR__REPORT; file++) {
        const char *path = weir__side_file_path(execution, file);
        weir_status status = path == NULL ? WEIR_OK
                                          : weir_output_open(NULL, path, WEIR_OUTPUT_REPLACE,
                                                             &execution->side_files[file], error);
        if (status != WEIR_OK)
            return status;
    }
    return WEIR_OK;
}

typedef struct namer {
    const weir__document_run *part;
    weir_buffer name;
} namer;

static const char *name_span(const weir_instance *stage, void *arg)
{
    namer *self = arg;

    self->name.size = 0;
    weir__name_segment(self->part, stage, &self->name);
    return self->name.failed ? weir_label(stage) : self->name.data;
}

weir_status weir__take_trace(const weir__document_run *part, const weir_instance *root,
                             weir_error *error)
{
    weir_execution *execution = part->execution;
    weir_buffer *trace = &execution->trace;

    if (execution->side_files[WEIR__TRACE] == NULL)
        return WEIR_OK;
    weir_buffer_free(trace);
    FILE *memory = open_memstream(&trace->data, &trace->size);
    if (memory == NULL)
        return weir_error_no_memory(error);
    namer names = {.part = part};
    weir_status status = weir_trace_write_named(root, name_span, &names, memory, error);
    weir_buffer_free(&names.name);
    if (fclose(memory) != 0 && status == WEIR_OK)
        status = weir_error_no_memory(error);
    trace->capacity = trace->size;
    if (weir_trace_missed(root) > 0)
        weir__results_note(execution,
                           "the trace was full before the end, and lacks %" PRIu64 " spans",
                           weir_trace_missed(root));
    return status;
}

static weir_status write_file(weir_execution *execution, weir__side_file file, weir_error *error)
{
    weir_buffer made = {0};
    const weir_buffer *text = &made;

    if (file == WEIR__STATS)
        weir__write_stats(execution, &made);
    else if (file == WEIR__REPORT)
        weir__write_report(execution, &made);
    else if (execution->trace.size > 0)
        text = &execution->trace;
    else
        weir_buffer_printf(&made, "{\"traceEvents\":[]}\n");

    weir_status status = text->failed ? weir_error_no_memory(error)
                                      : weir_output_write(NULL, execution->side_files[file],
                                                          text->data, text->size, error);
    weir_buffer_free(&made);
    return status;
}

weir_status weir__side_files_close(weir_execution *execution, weir_error *error)
{
    weir_status first = WEIR_OK;

    for (weir__side_file file = WEIR__STATS; file <= WEIR__REPORT; file++) {
        if (execution->side_files[file] == NULL)
            continue;
        weir_error *problem = first == WEIR_OK ? error : NULL;
        weir_status status = write_file(execution, file, problem);
        weir_status closed = weir_output_close(execution->side_files[file], status == WEIR_OK,
                                               status == WEIR_OK ? problem : NULL);
        execution->side_files[file] = NULL;
        if (first == WEIR_OK)
            first = status != WEIR_OK ? status : closed;
    }
    return first;
}
