/* A document of any size, parsed and perhaps validated as its bytes come. */
#ifndef WEIR_XML_STREAM_H
#define WEIR_XML_STREAM_H

#include "guard.h"

#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <weir/input.h>

/** The run shares something under this name once an `xslt` step is bound. */
#define XML_TRANSFORMED "xml: transformed"

/** Equal strings here have one address, and last as long as the stream. */
typedef struct xml_name {
    const char *local, *prefix, *uri; /* the last two may be NULL */
} xml_name;

typedef struct xml_tag {
    xml_name name;
    size_t attribute_count;
    const xmlChar **attributes;
} xml_tag;

xml_name xml_tag_attribute(const xml_tag *tag, size_t index, const char **value, size_t *size);

/** Whether an attribute is one of XML Schema's own, such as xsi:nil. */
bool xml_is_instance_name(const xml_name *name);

/** Each may be NULL. A status other than WEIR_OK ends the parse, with its own message. */
typedef struct xml_handler {
    weir_status (*start)(void *arg, const xml_tag *tag);
    weir_status (*text)(void *arg, const char *text, size_t size);
    weir_status (*end)(void *arg);
    void *arg;
} xml_handler;

/** Set the first group, and zero the rest. It must not move while it is open. */
typedef struct xml_stream {
    const char *file;
    xml_handler handler;
    xmlSchemaPtr schema; /* may be NULL */
    bool is_utf8;        /* whatever the document declares */

    xml_guard guard;
    weir_status status;
    const weir_settings *settings;
    xmlParserCtxtPtr parser;
    xmlSchemaValidCtxtPtr validator;
    xmlSchemaSAXPlugPtr plug;
    uint64_t fed, expanded, depth;
    bool after_cr;
} xml_stream;

/** Parses the next bytes; none means that the document ends. A fault in the document gives
 *  WEIR_FAILED, and a message with file and line. */
weir_status xml_stream_feed(weir_context *context, xml_stream *stream, const char *bytes,
                            size_t size);

/** Likewise, with the next bytes of the input's file, read into `portion`. */
weir_status xml_stream_feed_from(weir_context *context, xml_stream *stream, weir_input *input,
                                 weir_buffer *portion, bool *ended);

/** In a handler's `start`: the line on which the tag begins. */
uint64_t xml_stream_tag_line(const xml_stream *stream);

/** Leaves all zeros. */
void xml_stream_close(xml_stream *stream);

#endif
