#include "side_files.h"

#include "files/output/file_start.h"
#include "writers.h"

#include <string.h>

enum { START_ROOM = 80 };

static const struct {
    const char *noun;
    char start[START_ROOM]; /* of every such file */
} kinds[WEIR__SIDE_FILES] = {
    {"the statistics file", "{\n  \"status\": "},
    {"the trace file", "{\"traceEvents\":["},
    {"the report", "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta http-equiv="},
};

const char *weir__side_file_noun(weir__side_file file)
{
    return kinds[file].noun;
}

/* A slip of the hand, such as `--stats *.csv`, must not cost anyone a file. */
static weir_status refuse_other_kind(weir_context *context, const char *path, weir__side_file file,
                                     weir_error *error)
{
    size_t wanted = strlen(kinds[file].start), size;
    char start[START_ROOM];
    weir_status status = weir__read_file_start(context, path, start, wanted, &size);

    if (status != WEIR_OK)
        return weir_error_set(error, status, "%s", weir_context_error(context)->message);
    if (size == 0 || (size == wanted && memcmp(start, kinds[file].start, size) == 0))
        return WEIR_OK;
    return weir_error_set(error, WEIR_INVALID,
                          "%s, %s, would replace a file of another kind; remove that file, or "
                          "choose another name",
                          kinds[file].noun, path);
}

static weir_status open_file(weir_context *context, weir__side_files *files, weir__side_file file,
                             weir_error *error)
{
    weir_output *output;
    weir_status status =
        weir_output_open(NULL, files->paths[file], WEIR_OUTPUT_REPLACE, &output, error);

    if (status == WEIR_OK && !weir_output_is_direct(output))
        status = refuse_other_kind(context, files->paths[file], file, error);
    if (status == WEIR_OK)
        files->outputs[file] = output;
    else
        weir_output_close(output, false, NULL);
    return status;
}

weir_status weir__side_files_open(weir_context *context, weir__side_files *files,
                                  weir__results *results, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (weir__side_file file = WEIR__STATS; status == WEIR_OK && file <= WEIR__REPORT; file++)
        if (files->paths[file] != NULL)
            status = open_file(context, files, file, error);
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
