/* This uses libxml2's SAX interface, because its trees record no line number past 65,535. libxml2's
 * fixed limits are lifted, and the job's own limits apply instead. */
#include "stream.h"

#include <inttypes.h>
#include <libxml/SAX2.h>
#include <string.h>
#include <sys/param.h>

/* libxml2 2.14 deprecates the members of its parser, but has no calls for those used here. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum {
    PORTION = 64 << 10,
    LARGEST_PORTION = 1 << 30,
    DEEPEST = 4096, /* records are built by recursion */
    /* Entities may add this many bytes, and this many times the size of the document. */
    FREE_EXPANSION = 4 << 20,
    EXPANSION_FACTOR = 10,
    REFERENCE_COST = 16,
    /* libxml2 keeps every name that it has seen, and gets slower with each. */
    LEAST_NAMES = 1024,
    NAMES_PER_COLUMN = 4,
};

static xml_stream *stream_of(void *parser)
{
    return ((xmlParserCtxtPtr)parser)->_private;
}

static unsigned line_of(const xml_stream *stream)
{
    return stream->parser->inputNr > 0 ? (unsigned)stream->parser->inputTab[0]->line : 0;
}

/* `parser` may be one that reads an entity. xmlStopParser() would free bytes that are in use. */
static bool goes_on(xml_stream *stream, xmlParserCtxtPtr parser)
{
    if (stream->status == WEIR_OK && !stream->guard.failed)
        return true;
    parser->wellFormed = stream->parser->wellFormed = 0;
    parser->disableSAX = stream->parser->disableSAX = 1;
    return false;
}

xml_name xml_tag_attribute(const xml_tag *tag, size_t index, const char **value, size_t *size)
{
    const char **parts = (const char **)tag->attributes + 5 * index;

    *value = parts[3];
    *size = (size_t)(parts[4] - parts[3]);
    return (xml_name){.local = parts[0], .prefix = parts[1], .uri = parts[2]};
}

bool xml_is_instance_name(const xml_name *name)
{
    return name->uri != NULL && strcmp(name->uri, "http://www.w3.org/2001/XMLSchema-instance") == 0;
}

/* Before version 2.12, libxml2 compares each attribute of a tag with all the others. */
static void limit_attributes(xml_stream *stream, size_t count)
{
    uint64_t columns = stream->settings->max_columns;
    uint64_t limit = columns > LEAST_NAMES ? columns : LEAST_NAMES;

    if (count > limit)
        xml_guard_fail(&stream->guard, line_of(stream),
                       "a tag has more than %" PRIu64 " attributes; `max_columns` raises the limit",
                       limit);
}

static void on_start(void *parser, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    xml_stream *stream = stream_of(parser);
    uint64_t limit = stream->settings->max_depth < DEEPEST ? stream->settings->max_depth : DEEPEST;
    xml_tag tag = {{(const char *)local, (const char *)prefix, (const char *)uri},
                   (size_t)attribute_count,
                   attributes};

    (void)namespace_count, (void)namespaces, (void)defaulted_count;
    stream->after_cr = false;
    limit_attributes(stream, tag.attribute_count);
    if (++stream->depth > limit)
        xml_guard_fail(&stream->guard, line_of(stream),
                       "nested deeper than the limit of %" PRIu64 "%s", limit,
                       limit < DEEPEST ? "; `max_depth` raises it" : "");
    if (goes_on(stream, parser) && stream->handler.start != NULL)
        stream->status = stream->handler.start(stream->handler.arg, &tag);
}

static void on_end(void *parser, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri)
{
    xml_stream *stream = stream_of(parser);

    (void)local, (void)prefix, (void)uri;
    stream->depth--;
    if (goes_on(stream, parser) && stream->handler.end != NULL)
        stream->status = stream->handler.end(stream->handler.arg);
}

static void on_text(void *parser, const xmlChar *text, int size)
{
    xml_stream *stream = stream_of(parser);

    if (goes_on(stream, parser) && stream->handler.text != NULL && size > 0)
        stream->status =
            stream->handler.text(stream->handler.arg, (const char *)text, (size_t)size);
}

/* When it is fed in portions, libxml2 leaves the line ends of a CDATA section as they are. */
static void on_cdata(void *parser, const xmlChar *text, int size)
{
    xml_stream *stream = stream_of(parser);

    for (const xmlChar *end = text + size; text < end;) {
        text += stream->after_cr && *text == '\n';
        const xmlChar *cr = memchr(text, '\r', (size_t)(end - text));
        on_text(parser, text, (int)((cr != NULL ? cr : end) - text));
        if (cr != NULL)
            on_text(parser, BAD_CAST "\n", 1);
        stream->after_cr = cr != NULL;
        text = cr != NULL ? cr + 1 : end;
    }
}

static xmlEntityPtr admit_entity(void *parser, xmlEntityPtr entity)
{
    xml_stream *stream = stream_of(parser);

    if (entity != NULL && entity->SystemID != NULL)
        xml_guard_fail(&stream->guard, line_of(stream),
                       "the entity \"%s\" stands for another file, which is never read",
                       entity->name);
    stream->expanded += REFERENCE_COST + (entity != NULL ? (uint64_t)entity->length : 0);
    if (stream->expanded > FREE_EXPANSION + EXPANSION_FACTOR * stream->fed)
        xml_guard_fail(&stream->guard, line_of(stream),
                       "entities expand to more than %d times the document's size",
                       EXPANSION_FACTOR);
    return goes_on(stream, parser) ? entity : NULL;
}

static xmlEntityPtr on_entity(void *parser, const xmlChar *name)
{
    xml_stream *stream = stream_of(parser);
    xmlEntityPtr entity = admit_entity(parser, xmlGetDocEntity(stream->parser->myDoc, name));

    /* Given NULL, libxml2 would look the refused entity up itself, and go on expanding it. */
    return !goes_on(stream, parser) ? xmlGetPredefinedEntity(BAD_CAST "gt") : entity;
}

static xmlEntityPtr on_parameter_entity(void *parser, const xmlChar *name)
{
    return admit_entity(parser, xmlSAX2GetParameterEntity(parser, name));
}

static int locate(void *stream, const char **file, unsigned long *line)
{
    *file = ((xml_stream *)stream)->file;
    *line = line_of(stream);
    return 0;
}

static bool start_parser(xml_stream *stream)
{
    xmlSAXHandler calls = {
        .initialized = XML_SAX2_MAGIC,
        .startDocument = xmlSAX2StartDocument,
        .internalSubset = xmlSAX2InternalSubset,
        .entityDecl = xmlSAX2EntityDecl,
        .getEntity = on_entity,
        .getParameterEntity = on_parameter_entity,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_cdata,
    };

    stream->parser = xmlCreatePushParserCtxt(&calls, NULL, NULL, 0, NULL);
    if (stream->parser == NULL)
        return false;
    stream->parser->_private = stream;
    xmlCtxtUseOptions(stream->parser, XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE |
                                          (stream->is_utf8 ? XML_PARSE_IGNORE_ENC : 0));
    if (stream->schema == NULL)
        return true;

    stream->validator = xmlSchemaNewValidCtxt(stream->schema);
    if (stream->validator == NULL)
        return false;
    xmlSchemaValidateSetLocator(stream->validator, locate, stream);
    stream->plug =
        xmlSchemaSAXPlug(stream->validator, &stream->parser->sax, &stream->parser->userData);
    return stream->plug != NULL;
}

/* The bytes of a tag, comment or CDATA section whose end has not come yet. */
static size_t held_back(const xml_stream *stream)
{
    const xmlParserInput *input = stream->parser != NULL ? stream->parser->input : NULL;

    return input != NULL ? (size_t)(input->end - input->cur) : 0;
}

/* How many values an unfinished start tag has so far. */
static size_t count_held_attributes(const xml_stream *stream)
{
    size_t count = 0,
           size = stream->parser->instate == XML_PARSER_START_TAG ? held_back(stream) : 0;
    xmlChar quote = 0;

    for (size_t i = 0; i < size; i++) {
        xmlChar byte = stream->parser->input->cur[i];
        if (quote == 0 && (byte == '"' || byte == '\'')) {
            quote = byte;
            count++;
        } else if (byte == quote) {
            quote = 0;
        }
    }
    return count;
}

static void parse(xml_stream *stream, const char *bytes, size_t size)
{
    bool ended = size == 0;

    /* For these two faults libxml2 only says "extra content", so they get messages of their own. */
    if (ended && stream->depth > 0) {
        xml_guard_fail(&stream->guard, line_of(stream), "the document ends inside <%s>",
                       stream->parser->name);
        return;
    }
    if (ended && stream->fed == 0) {
        xml_guard_fail(&stream->guard, 1, "the document is empty");
        return;
    }
    stream->fed += size;
    int result = xmlParseChunk(stream->parser, bytes, (int)size, ended);
    if (result != 0 && stream->parser->wellFormed == 0)
        xml_guard_fail(&stream->guard, line_of(stream), "the document is not well-formed XML");
    limit_attributes(stream, count_held_attributes(stream));
    if (ended && stream->validator != NULL && xmlSchemaIsValid(stream->validator) != 1)
        xml_guard_fail(&stream->guard, line_of(stream), "the document does not fit the schema");
}

/* Some of libxml2's messages, which differ by version, do not tell a user what to do. */
static const char *in_plain_words(const char *cause)
{
    if (strstr(cause, "not proper UTF-8") != NULL || strstr(cause, "Invalid bytes in") != NULL)
        return "text is not UTF-8; declare the file's encoding in it, or set `encoding`";
    if (strstr(cause, "entity amplification") != NULL)
        return "entities expand to many times the document's size";
    return cause;
}

static weir_status report_fault(weir_context *context, const xml_stream *stream)
{
    const xml_guard *guard = &stream->guard;

    return weir_context_fail(
        context, "%s:%u: %s%s", stream->file, guard->line > 0 ? guard->line : line_of(stream),
        guard->invalid ? "does not fit the schema: " : "", in_plain_words(guard->cause));
}

weir_status xml_stream_feed(weir_context *context, xml_stream *stream, const char *bytes,
                            size_t size)
{
    stream->settings = weir_context_settings(context);
    xml_guard_enter(&stream->guard);
    if (stream->parser == NULL && !start_parser(stream))
        stream->status = WEIR_NO_MEMORY;
    for (size_t part; stream->status == WEIR_OK && !stream->guard.failed; bytes += part) {
        /* The bytes go in small portions, so that a tag which is past its limit is refused before
         * libxml2 has all of it. */
        part = MIN(size, MIN(PORTION + held_back(stream) / 2, LARGEST_PORTION));
        parse(stream, bytes, part);
        if ((size -= part) == 0)
            break;
    }
    xml_guard_leave(&stream->guard);

    if (stream->status != WEIR_OK)
        return stream->status;
    if (stream->guard.failed)
        return report_fault(context, stream);
    uint64_t names = (uint64_t)xmlDictSize(stream->parser->dict);
    if (names > LEAST_NAMES && names / NAMES_PER_COLUMN > stream->settings->max_columns)
        return weir_context_fail(context,
                                 "%s:%u: the document has more than %" PRIu64
                                 " different names; `max_columns` raises the limit",
                                 stream->file, line_of(stream),
                                 NAMES_PER_COLUMN * stream->settings->max_columns);
    if (held_back(stream) > stream->settings->max_record)
        return weir_input_too_long(context, stream->file, line_of(stream));
    return WEIR_OK;
}

weir_status xml_stream_feed_from(weir_context *context, xml_stream *stream, weir_input *input,
                                 weir_buffer *portion, bool *ended)
{
    /* What is held back is searched anew for each portion, so portions must grow with it. */
    size_t least = held_back(stream) / 2, size = 0;

    portion->size = 0;
    do {
        char *into = weir_buffer_reserve(portion, PORTION);
        weir_status status =
            into != NULL ? weir_input_read(context, input, into, PORTION, &size) : WEIR_NO_MEMORY;
        if (status != WEIR_OK)
            return status;
        portion->size += size;
    } while (size > 0 && portion->size < least);

    *ended = size == 0;
    weir_status status = WEIR_OK;
    if (portion->size > 0)
        status = xml_stream_feed(context, stream, portion->data, portion->size);
    return status == WEIR_OK && *ended ? xml_stream_feed(context, stream, NULL, 0) : status;
}

uint64_t xml_stream_tag_line(const xml_stream *stream)
{
    const xmlParserInput *input = stream->parser->input;
    uint64_t line = line_of(stream);
    bool in_entity = stream->parser->depth > 0;

    for (const xmlChar *at = input->cur; !in_entity && at > input->base && *--at != '<';)
        line -= *at == '\n';
    return line;
}

void xml_stream_close(xml_stream *stream)
{
    if (stream->parser != NULL) {
        xml_guard_enter(&stream->guard);
        if (stream->plug != NULL)
            xmlSchemaSAXUnplug(stream->plug);
        xmlSchemaFreeValidCtxt(stream->validator);
        xmlFreeDoc(stream->parser->myDoc);
        xmlFreeParserCtxt(stream->parser);
        xml_guard_leave(&stream->guard);
    }
    *stream = (xml_stream){0};
}
