/* The xml target: an element for each record, with a child or an attribute for each value. */
#include "markup.h"
#include "schema.h"
#include "stream.h"
#include "text.h"

#include <inttypes.h>
#include <string.h>
#include <weir/output.h>

typedef struct xml_target {
    weir_file_target file;
    const char *root, *record, *namespace, *records_at;
    weir_column column; /* that holds a whole document */
    weir_texts attributes, xsd;
    xmlSchemaPtr schema;
    weir_buffer path; /* records_at, cut into names */
    bool chose_names;
} xml_target;

static weir_status begin(weir_context *context, void *self, const weir_columns *columns,
                         weir_buffer *header, weir_buffer *footer)
{
    const xml_target *target = self;

    (void)columns;
    weir_buffer_printf(header, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s", target->root);
    if (target->namespace != NULL) {
        xml_put(header, " xmlns=\"");
        if (xml_append_text(target->namespace, strlen(target->namespace), true, header) >= 0)
            return weir_context_fail(context, "namespace holds a control character");
        xml_put(header, "\"");
    }
    xml_put(header, ">\n");
    weir_buffer_printf(footer, "</%s>\n", target->root);
    return WEIR_OK;
}

/* Says for each of the record's columns whether `attributes` names it. NULL if memory ran out. */
static const bool *find_attributes(const xml_target *target, const weir_record *record)
{
    size_t count = record->columns->count;
    bool *named = weir_record_alloc(record, count + 1);

    if (named == NULL)
        return NULL;
    memset(named, 0, count);
    for (size_t i = 0; i < target->attributes.count; i++) {
        ptrdiff_t at = weir_columns_find(record->columns, target->attributes.items[i].text);
        if (at >= 0)
            named[at] = true;
    }
    return named;
}

/* Takes `price@currency` just after `price`, as the source gives them, for an attribute of it.
 * Returns the index of the last column that it wrote. */
static size_t put_child(const weir_record *record, const bool *is_attribute, size_t index,
                        xml_markup *markup)
{
    const weir_name *names = record->columns->names, *name = &names[index];
    const weir_value *value = &record->values[index];

    /* Elements would lose what is a number, so a JSON column keeps its text. */
    if (value->type == WEIR_JSON && !(value->flags & WEIR_SPELLED)) {
        xml_put_elements(markup, name->text, name->size, value);
        return index;
    }
    size_t next = index + 1;
    xml_put_tag(markup, name->text, name->size);
    for (size_t skip = name->size + 1; next < record->columns->count; next++) {
        const weir_value *own = &record->values[next];
        if (names[next].size <= skip || names[next].text[name->size] != '@' ||
            memcmp(names[next].text, name->text, name->size) != 0 || own->type == WEIR_JSON ||
            is_attribute[next] ||
            (own->type != WEIR_NULL &&
             !xml_put_attribute(markup, names[next].text + skip, names[next].size - skip, own)))
            break;
    }
    xml_put_rest(markup, name->text, name->size, value);
    return next - 1;
}

static weir_status put_fields(weir_context *context, const weir_record *record,
                              const bool *is_attribute, bool attributes, xml_markup *markup)
{
    weir_buffer *out = markup->out;

    for (size_t i = 0; i < record->columns->count; i++) {
        const weir_name *name = &record->columns->names[i];
        const weir_value *value = &record->values[i];
        if (value->type == WEIR_NULL || is_attribute[i] != attributes)
            continue;
        if (!attributes) {
            xml_put(out, "    ");
            i = put_child(record, is_attribute, i, markup);
            xml_put(out, "\n");
        } else if (!xml_put_attribute(markup, name->text, name->size, value)) {
            return weir_error_set(weir_context_error(context), WEIR_INVALID,
                                  "%s: cannot be the name of an attribute", name->text);
        }
        if (markup->refused)
            return weir_error_set(weir_context_error(context), WEIR_INVALID,
                                  "%s: holds the character U+%04X, which XML has no way to write",
                                  name->text, (unsigned)markup->character);
    }
    return WEIR_OK;
}

static weir_status encode(weir_context *context, void *self, const weir_rows *rows, size_t index,
                          weir_buffer *out)
{
    const xml_target *target = self;
    const weir_record *record = rows->records[index];
    const bool *is_attribute = find_attributes(target, record);
    xml_markup markup = {.out = out};

    if (is_attribute == NULL)
        return WEIR_NO_MEMORY;
    xml_put(out, "  <");
    xml_put(out, target->record);
    weir_status status = put_fields(context, record, is_attribute, true, &markup);
    size_t tag_end = out->size;
    xml_put(out, ">\n");
    if (status == WEIR_OK)
        status = put_fields(context, record, is_attribute, false, &markup);
    xml_markup_free(&markup);

    /* A schema may allow no content at all, not even white space. */
    if (out->size == tag_end + 2) {
        out->size = tag_end;
        xml_put(out, "/>\n");
    } else {
        xml_put(out, "  </");
        xml_put(out, target->record);
        xml_put(out, ">\n");
    }
    return status;
}

static weir_status encode_whole(weir_context *context, void *self, const weir_rows *rows,
                                size_t index, weir_buffer *out)
{
    weir_column *column = &((xml_target *)self)->column;
    const weir_value *value = weir_record_get(rows->records[index], column);

    if (value == NULL || (value->type != WEIR_TEXT && value->type != WEIR_BYTES))
        return weir_error_set(weir_context_error(context), WEIR_INVALID,
                              "there is no XML document in the column \"%s\"", column->name);
    weir_buffer_append(out, value->text, value->size);
    return WEIR_OK;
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
    if (status == WEIR_FAILED && state.records > 0 && ((xml_target *)self)->column.name == NULL) {
        weir_error *error = weir_context_error(context);
        weir_error_set(error, status, "%s (record %" PRIu64 " of the output)", error->message,
                       state.records);
    }
    xml_stream_close(&state.stream);
    weir_buffer_free(&portion);
    return status;
}

static weir_status configure_file(weir_context *context, xml_target *target)
{
    weir_file_format records = {
        .begin = begin, .encode = encode, .check = target->xsd.count > 0 ? check : NULL};
    weir_file_format whole = {.single = true, .encode = encode_whole, .check = check};

    weir_file_target_destroy(target);
    return weir_file_target_configure(context, target,
                                      target->column.name != NULL ? &whole : &records);
}

static weir_status take_records_at(weir_context *context, xml_target *target)
{
    weir_buffer_printf(&target->path, "%s", target->records_at + (target->records_at[0] == '/'));
    if (target->path.failed)
        return WEIR_NO_MEMORY;

    char *slash = strchr(target->path.data, '/');
    if (slash == NULL || strchr(slash + 1, '/') != NULL || target->root != NULL ||
        target->record != NULL)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "records_at stands for `root` and `record`, as in /orders/order");
    *slash = '\0';
    target->root = target->path.data;
    target->record = slash + 1;
    return WEIR_OK;
}

static weir_status configure(weir_context *context, void *self)
{
    xml_target *target = self;
    const weir_node *node = weir_context_node(context);
    weir_status status = target->records_at != NULL ? take_records_at(context, target) : WEIR_OK;

    if (status != WEIR_OK)
        return status;
    target->chose_names = target->root != NULL || target->record != NULL ||
                          target->namespace != NULL || target->attributes.count > 0;
    if (target->chose_names && target->column.name != NULL)
        return weir_node_refuse(node, weir_context_error(context),
                                "with `column`, the document is written as it is, and has its own "
                                "elements and attributes");
    target->root = target->root != NULL ? target->root : "records";
    target->record = target->record != NULL ? target->record : "record";

    const char *names[] = {target->root, target->record};
    for (size_t i = 0; i < 2; i++)
        if (xmlValidateNCName(BAD_CAST names[i], 0) != 0)
            return weir_node_refuse(node, weir_context_error(context),
                                    "\"%s\" cannot be the name of an XML element", names[i]);
    return configure_file(context, target);
}

/* Whether the records are those of the `document` source, with `content` from the `xslt` step. */
static bool gets_documents(const weir_context *context, const weir_schema *schema)
{
    return weir_context_shared(context, XML_TRANSFORMED) != NULL && schema->closed &&
           schema->count == 2 && weir_schema_find(schema, "name") == 0 &&
           weir_schema_find(schema, "content") == 1 && schema->columns[1].type == WEIR_NULL;
}

static weir_status bind(weir_context *context, void *self, const weir_schema *schema)
{
    xml_target *target = self;
    weir_status status = xml_schema_load(context, target->xsd, &target->schema);

    if (status == WEIR_OK && target->column.name == NULL && !target->chose_names &&
        gets_documents(context, schema)) {
        target->column.name = "content";
        status = configure_file(context, target);
    }
    if (status == WEIR_OK && target->column.name != NULL)
        status = weir_schema_require(context, schema, weir_context_node(context),
                                     target->column.name, NULL);
    for (size_t i = 0; i < target->attributes.count && status == WEIR_OK; i++) {
        const weir_node *name = &target->attributes.items[i];
        status = weir_schema_require(context, schema, name, name->text, NULL);
    }
    return status == WEIR_OK ? weir_file_target_bind(context, self, schema) : status;
}

static void destroy(void *self)
{
    xmlSchemaFree(((xml_target *)self)->schema);
    weir_buffer_free(&((xml_target *)self)->path);
    weir_file_target_destroy(self);
}

static const weir_option options[] = {
    WEIR_FILE_TARGET_OPTIONS,
    {"root", WEIR_OPTION_TEXT, offsetof(xml_target, root),
     "the outermost element's name; by default records", NULL, 0, NULL},
    {"record", WEIR_OPTION_TEXT, offsetof(xml_target, record),
     "the name of each record's element; by default record", NULL, 0, NULL},
    {"records_at", WEIR_OPTION_TEXT, offsetof(xml_target, records_at),
     "both at once, as /orders/order", NULL, 0, NULL},
    {"column", WEIR_OPTION_TEXT, offsetof(xml_target, column.name),
     "a column that holds a whole document, to be written as it is", NULL, 0, NULL},
    {"attributes", WEIR_OPTION_TEXTS, offsetof(xml_target, attributes),
     "columns to write as attributes", NULL, 0, NULL},
    {"namespace", WEIR_OPTION_TEXT, offsetof(xml_target, namespace), "the elements' namespace",
     NULL, 0, NULL},
    {"xsd", WEIR_OPTION_TEXTS, offsetof(xml_target, xsd), XML_XSD_HELP, NULL, WEIR_OPTION_READS,
     NULL},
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
