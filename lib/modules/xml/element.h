/* One element, gathered from a stream and turned into a record. */
#ifndef WEIR_XML_ELEMENT_H
#define WEIR_XML_ELEMENT_H

#include "stream.h"

/** Set `lists`, and zero the rest. */
typedef struct xml_element {
    weir_texts lists; /* children that are a list even where there is only one */

    size_t depth; /* 0 before and after an element */
    size_t current;
    weir_buffer nodes, text;
    weir_buffer order, names, values, scratch;
    xmlDictPtr dictionary;
} xml_element;

/** These take a stream's events, from the element's start until `depth` is 0 again. */
weir_status xml_element_start(xml_element *element, const xml_stream *stream, const xml_tag *tag);
weir_status xml_element_text(xml_element *element, const char *text, size_t size);
void xml_element_end(xml_element *element);

/** About how many bytes of XML have been gathered. */
size_t xml_element_size(const xml_element *element);

/** Adds the finished element to the block. `*recent` is NULL, or the columns that this call last
 *  left there for the same block. */
weir_status xml_element_add(weir_context *context, xml_element *element, weir_block *block,
                            uint64_t line, const weir_columns **recent);

void xml_element_free(xml_element *element);

#endif
