#include "side_files.h"

#include "writers.h"

weir_status weir__side_files_open(weir__side_files *files, weir__results *results,
                                  weir_error *error)
{
    weir_status status = WEIR_OK;

    for (weir__side_file file = WEIR__STATS; status == WEIR_OK && file <= WEIR__REPORT; file++)
        if (files->paths[file] != NULL)
            status = weir_output_open(NULL, files->paths[file], WEIR_OUTPUT_REPLACE,
                                      &files->outputs[file], error);
    results->keeps_trace = files->outputs[WEIR__TRACE] != NULL;
    if (files->outputs[WEIR__REPORT] == NULL)
        return status;
    return weir__timeline_start(&files->timeline, results, error);
}

static weir_status write_file(weir__side_files *files, weir__results *results, weir__side_file file,
                              weir_error *error)
{
    weir_buffer made = {0};
    const weir_buffer *text = &made;

    if (file == WEIR__STATS)
        weir__write_stats(results, &made);
    else if (file == WEIR__REPORT)
        weir__write_report(results, &files->timeline, files->title, &made);
    else if (results->trace.size > 0)
        text = &results->trace;
    else
        weir_buffer_printf(&made, "{\"traceEvents\":[]}\n");

    weir_status status =
        text->failed ? weir_error_no_memory(error)
                     : weir_output_write(NULL, files->outputs[file], text->data, text->size, error);
    weir_buffer_free(&made);
    return status;
}

weir_status weir__side_files_close(weir__side_files *files, weir__results *results,
                                   weir_error *error)
{
    weir_status first = WEIR_OK;

    weir__timeline_stop(&files->timeline);
    for (weir__side_file file = WEIR__STATS; file <= WEIR__REPORT; file++) {
        if (files->outputs[file] == NULL)
            continue;
        weir_error *problem = first == WEIR_OK ? error : NULL;
        weir_status status = write_file(files, results, file, problem);
        weir_status closed = weir_output_close(files->outputs[file], status == WEIR_OK,
                                               status == WEIR_OK ? problem : NULL);
        files->outputs[file] = NULL;
        if (first == WEIR_OK)
            first = status != WEIR_OK ? status : closed;
    }
    return first;
}
