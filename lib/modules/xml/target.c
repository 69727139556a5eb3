/* The xml target: an element for each record, with a child or an attribute for each value. */
#include "stream.h"
#include "text.h"

#include <inttypes.h>
#include <string.h>
#include <weir/output.h>

typedef struct xml_target {
    weir_file_target file;
    const char *root, *record, *namespace;
    weir_texts attributes, xsd;
    xmlSchemaPtr schema;
} xml_target;

static void put(weir_buffer *out, const char *text)
{
    weir_buffer_append(out, text, strlen(text));
}

static weir_status begin(weir_context *context, void *self, const weir_columns *columns,
                         weir_buffer *header, weir_buffer *footer)
{
    const xml_target *target = self;

    (void)columns;
    weir_buffer_printf(header, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s", target->root);
    if (target->namespace != NULL) {
        put(header, " xmlns=\"");
        if (xml_append_text(target->namespace, strlen(target->namespace), true, header) >= 0)
            return weir_context_fail(context, "namespace holds a control character");
        put(header, "\"");
    }
    put(header, ">\n");
    weir_buffer_printf(footer, "</%s>\n", target->root);
    return WEIR_OK;
}

static void put_base64(const weir_value *bytes, weir_buffer *out)
{
    size_t start = out->size;

    weir_value_to_json(bytes, out);
    if (!out->failed) {
        out->size -= 2;
        memmove(out->data + start, out->data + start + 1, out->size - start);
    }
}

static weir_status put_value(weir_context *context, const weir_name *name, const weir_value *value,
                             bool in_attribute, weir_buffer *out)
{
    char room[WEIR_VALUE_ROOM];
    size_t size = 0;

    if (value->type == WEIR_BYTES) {
        put_base64(value, out);
        return WEIR_OK;
    }
    const char *text = weir_value_print(value, room, &size);
    int character = xml_append_text(text, size, in_attribute, out);
    if (character < 0)
        return WEIR_OK;
    return weir_error_set(weir_context_error(context), WEIR_INVALID,
                          "%s: holds the character U+%04X, which XML has no way to write",
                          name->text, (unsigned)character);
}

static bool is_attribute(const xml_target *target, const weir_columns *columns, size_t index)
{
    for (size_t i = 0; i < target->attributes.count; i++)
        if (weir_columns_find(columns, target->attributes.items[i].text) == (ptrdiff_t)index)
            return true;
    return false;
}

static weir_status put_fields(weir_context *context, const xml_target *target,
                              const weir_record *record, bool attributes, weir_buffer *out)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < record->columns->count && status == WEIR_OK; i++) {
        const weir_name *name = &record->columns->names[i];
        if (record->values[i].type == WEIR_NULL ||
            is_attribute(target, record->columns, i) != attributes)
            continue;
        put(out, attributes ? " " : "    <");
        xml_append_name(name->text, name->size, out);
        put(out, attributes ? "=\"" : ">");
        status = put_value(context, name, &record->values[i], attributes, out);
        put(out, attributes ? "\"" : "</");
        if (!attributes) {
            xml_append_name(name->text, name->size, out);
            put(out, ">\n");
        }
    }
    return status;
}

static weir_status encode(weir_context *context, void *self, const weir_rows *rows, size_t index,
                          weir_buffer *out)
{
    const xml_target *target = self;

    put(out, "  <");
    put(out, target->record);
    weir_status status = put_fields(context, target, rows->records[index], true, out);
    size_t tag_end = out->size;
    put(out, ">\n");
    if (status == WEIR_OK)
        status = put_fields(context, target, rows->records[index], false, out);

    /* A schema may allow no content at all, not even white space. */
    if (out->size == tag_end + 2) {
        out->size = tag_end;
        put(out, "/>\n");
    } else {
        put(out, "  </");
        put(out, target->record);
        put(out, ">\n");
    }
    return status;
}

typedef struct checker {
    xml_stream stream;
    uint64_t records;
} checker;

static weir_status count_record(void *arg, const xml_tag *tag)
{
    checker *state = arg;

    (void)tag;
    state->records += state->stream.depth == 2;
    return WEIR_OK;
}

static weir_status check(weir_context *context, void *self, weir_input *written)
{
    checker state = {.stream = {.file = written->name,
                                .handler = {.start = count_record, .arg = &state},
                                .schema = ((xml_target *)self)->schema}};
    weir_buffer portion = {0};
    weir_status status = WEIR_OK;

    for (bool ended = false; status == WEIR_OK && !ended;)
        status = xml_stream_feed_from(context, &state.stream, written, &portion, &ended);
    if (status == WEIR_FAILED && state.records > 0) {
        weir_error *error = weir_context_error(context);
        weir_error_set(error, status, "%s (record %" PRIu64 " of the output)", error->message,
                       state.records);
    }
    xml_stream_close(&state.stream);
    weir_buffer_free(&portion);
    return status;
}

static weir_status configure(weir_context *context, void *self)
{
    const xml_target *target = self;
    const char *names[] = {target->root, target->record};

    for (size_t i = 0; i < 2; i++)
        if (xmlValidateNCName(BAD_CAST names[i], 0) != 0)
            return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                    "'%s' cannot be the name of an XML element", names[i]);
    return weir_file_target_configure(
        context, self,
        &(weir_file_format){
            .begin = begin, .encode = encode, .check = target->xsd.count > 0 ? check : NULL});
}

static weir_status bind(weir_context *context, void *self, const weir_schema *schema)
{
    xml_target *target = self;
    weir_status status = xml_schema_load(context, target->xsd, &target->schema);

    for (size_t i = 0; i < target->attributes.count && status == WEIR_OK; i++) {
        const weir_node *name = &target->attributes.items[i];
        status = weir_schema_require(context, schema, name, name->text, NULL);
    }
    return status == WEIR_OK ? weir_file_target_bind(context, self, schema) : status;
}

static void destroy(void *self)
{
    xmlSchemaFree(((xml_target *)self)->schema);
    weir_file_target_destroy(self);
}

static const weir_option options[] = {
    WEIR_FILE_TARGET_OPTIONS,
    {"root", WEIR_OPTION_TEXT, offsetof(xml_target, root), "the outermost element's name",
     "records", 0, NULL},
    {"record", WEIR_OPTION_TEXT, offsetof(xml_target, record), "the name of each record's element",
     "record", 0, NULL},
    {"attributes", WEIR_OPTION_TEXTS, offsetof(xml_target, attributes),
     "columns to write as attributes", NULL, 0, NULL},
    {"namespace", WEIR_OPTION_TEXT, offsetof(xml_target, namespace), "the elements' namespace",
     NULL, 0, NULL},
    {"xsd", WEIR_OPTION_TEXTS, offsetof(xml_target, xsd), XML_XSD_HELP, NULL, 0, NULL},
    {0},
};

const weir_target_type xml_target_type = {
    .about = {.name = "xml",
              .help = "writes each record as an XML element",
              .options = options,
              .size = sizeof(xml_target),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .bind = bind,
    .open = weir_file_target_open,
    .begin = weir_file_target_begin,
    .encode = weir_file_target_encode,
    .write = weir_file_target_write,
    .finish = weir_file_target_finish,
    .close = weir_file_target_close,
};
