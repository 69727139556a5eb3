/* Nodes into YAML that reads back as the same nodes. */
#include "job.h"

#include <string.h>
#include <yaml.h>

static int take_output(void *out, unsigned char *bytes, size_t size)
{
    weir_buffer_append(out, bytes, size);
    return !((weir_buffer *)out)->failed;
}

/* libyaml adds quotes where plain text would not read back. */
static bool emit_text(yaml_emitter_t *emitter, const char *text, bool quoted)
{
    yaml_event_t event;
    yaml_scalar_style_t style = strchr(text, '\n') != NULL ? YAML_LITERAL_SCALAR_STYLE
                                : quoted || strcmp(text, "<<") == 0
                                    ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                    : YAML_ANY_SCALAR_STYLE;

    return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, -1, true, true,
                                        style) &&
           yaml_emitter_emit(emitter, &event);
}

static bool holds_only_text(const weir_node *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind != WEIR_NODE_TEXT)
            return false;
    return true;
}

static bool emit_node(yaml_emitter_t *emitter, const weir_node *node)
{
    yaml_event_t event;
    bool is_map = node->kind == WEIR_NODE_MAP;

    if (node->kind == WEIR_NODE_TEXT)
        return emit_text(emitter, node->text, node->quoted);
    if (is_map)
        yaml_mapping_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_MAPPING_STYLE);
    else
        yaml_sequence_start_event_initialize(&event, NULL, NULL, true,
                                             holds_only_text(node) ? YAML_FLOW_SEQUENCE_STYLE
                                                                   : YAML_BLOCK_SEQUENCE_STYLE);
    if (!yaml_emitter_emit(emitter, &event))
        return false;
    for (size_t i = 0; i < node->count; i++)
        if ((is_map && !emit_text(emitter, node->items[i].key, false)) ||
            !emit_node(emitter, &node->items[i]))
            return false;
    if (is_map)
        yaml_mapping_end_event_initialize(&event);
    else
        yaml_sequence_end_event_initialize(&event);
    return yaml_emitter_emit(emitter, &event);
}

static bool emit_documents(yaml_emitter_t *emitter, const weir_node *documents)
{
    yaml_event_t event;

    yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
    if (!yaml_emitter_emit(emitter, &event))
        return false;
    for (size_t i = 0; i < documents->count; i++)
        if (!yaml_document_start_event_initialize(&event, NULL, NULL, NULL, i == 0) ||
            !yaml_emitter_emit(emitter, &event) || !emit_node(emitter, &documents->items[i]) ||
            !yaml_document_end_event_initialize(&event, true) ||
            !yaml_emitter_emit(emitter, &event))
            return false;
    yaml_stream_end_event_initialize(&event);
    return yaml_emitter_emit(emitter, &event);
}

weir_status weir_job_print(const weir_job *job, weir_buffer *out, weir_error *error)
{
    const weir_error *earlier = weir_job_error(job);
    yaml_emitter_t emitter;

    if (earlier != NULL)
        return weir_error_set(error, earlier->status, "%s", earlier->message);
    if (!yaml_emitter_initialize(&emitter))
        return weir_error_no_memory(error);
    yaml_emitter_set_output(&emitter, take_output, out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);

    bool done = emit_documents(&emitter, &job->documents);
    bool exhausted = out->failed || emitter.error == YAML_MEMORY_ERROR;
    yaml_emitter_delete(&emitter);
    if (exhausted)
        return weir_error_no_memory(error);
    if (!done)
        return weir_error_set(error, WEIR_INVALID,
                              "the job holds text that is not UTF-8, which YAML cannot hold");
    return WEIR_OK;
}
