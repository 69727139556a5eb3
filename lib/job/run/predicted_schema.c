#include "predicted_schema.h"

#include "job/plan/feeds.h"
#include "job/plan/paths.h"

#include <stdlib.h>
#include <string.h>
#include <weir/header.h>
#include <weir/reader.h>

static weir__feed feed_of(const weir__document_run *run, size_t source)
{
    return weir__feed_of(run->results->plan, run->index, &run->document->sources[source]);
}

bool weir__is_fed(const weir__document_run *run)
{
    for (size_t i = 0; i < run->document->flow.source_count; i++)
        if (feed_of(run, i) == WEIR__FED)
            return true;
    return false;
}

/* A check passes without its inputs, and must not seem to have checked more than it could. */
static void note_missing(const weir__document_run *run, const weir__source_plan *source)
{
    weir_texts paths = weir__source_paths(source);

    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i].text;
        weir_buffer shown = {0};
        weir_path_show(path, &shown);
        if (!shown.failed && weir__finds_nothing(path))
            weir__results_note(run->results, "%s is not %s, so no column of it was checked",
                               shown.data, weir_path_is_url(path) ? "fetched" : "there");
        weir_buffer_free(&shown);
    }
}

/* Adds the columns that a source will find in the header that is written from `written`. */
static weir_status add_header(weir_context *context, const weir_schema *written,
                              weir_value_type type, weir_schema *schema)
{
    weir_name *names = calloc(written->count, sizeof *names);
    const weir_columns *columns = NULL;
    bool is_first = schema->count == 0;

    if (names == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < written->count; i++)
        names[i] = (weir_name){written->columns[i].name, strlen(written->columns[i].name)};
    weir_status status = weir_header_columns(context, names, written->count, &columns);
    for (size_t i = 0; status == WEIR_OK && i < columns->count; i++)
        status = (is_first ? weir_schema_add : weir_schema_set)(context, schema,
                                                                columns->names[i].text, type);
    free(names);
    return status;
}

/* Fills an empty schema for a source that is fed. It is left open unless all is known. */
static weir_status predict(const weir__document_run *run, const weir__source_plan *source,
                           weir_schema *schema)
{
    const weir__document_run *first = run - run->index;
    weir_buffer list = {0};
    bool known = weir__list_feeders(run->results->plan, run->index, source, &list);
    const weir__feeder *feeders = (const weir__feeder *)list.data;
    weir_status status = list.failed ? WEIR_NO_MEMORY : WEIR_OK;

    for (size_t i = 0; known && status == WEIR_OK && i < list.size / sizeof *feeders; i++) {
        const weir_schema *written =
            weir__flow_target_schema(first[feeders[i].document].flow, feeders[i].target);
        known = written != NULL && written->count > 0;
        if (known)
            status = add_header(weir__flow_context(run->flow), written, feeders[i].type, schema);
    }
    schema->closed = known && status == WEIR_OK;
    weir_buffer_free(&list);
    /* Any other failure will come again, with its place, when the real header is read. */
    return status == WEIR_NO_MEMORY ? status : WEIR_OK;
}

/* `schemas` has an empty one for each source. */
static weir_status bind_predicted(weir__document_run *run, weir_schema *schemas, weir_error *error)
{
    bool checking = run->document->flow.settings.checking;
    weir__inputs inputs = checking ? WEIR__INPUTS_AWAITED : WEIR__INPUTS_DUE;

    for (size_t i = 0; i < run->document->flow.source_count; i++) {
        weir__source_plan *source = &run->document->sources[i];
        weir__feed feed = feed_of(run, i);
        if (feed != WEIR__UNFED)
            inputs = WEIR__INPUTS_AWAITED;
        if (feed == WEIR__FED && predict(run, source, &schemas[i]) != WEIR_OK)
            return weir_error_no_memory(error);
        if (feed == WEIR__FED)
            source->predicted = &schemas[i];
        else if (checking)
            note_missing(run, source);
    }
    return weir__flow_bind(run->flow, inputs, error);
}

weir_status weir__bind_early(weir__document_run *run, weir_error *error)
{
    size_t count = run->document->flow.source_count;
    weir_schema *schemas = calloc(count, sizeof *schemas);

    if (schemas == NULL)
        return weir_error_no_memory(error);
    weir_status status = bind_predicted(run, schemas, error);
    for (size_t i = 0; i < count; i++) {
        run->document->sources[i].predicted = NULL;
        weir_schema_free(&schemas[i]);
    }
    free(schemas);
    return status;
}
