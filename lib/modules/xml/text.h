/* Text and column names as XML. */
#ifndef WEIR_XML_TEXT_H
#define WEIR_XML_TEXT_H

#include <weir/buffer.h>

/** Appends markup as it is. */
void xml_put(weir_buffer *out, const char *markup);

/** Appends escaped text. Returns -1, or the first character that XML has no way to hold. */
int xml_append_text(const char *text, size_t size, bool in_attribute, weir_buffer *out);

/** Appends a column's name as an XML name. A character that names cannot hold is written as in
 *  SQL/XML and by Microsoft's programs: a space is _x0020_. */
void xml_append_name(const char *name, size_t size, weir_buffer *out);

/** The reverse. */
void xml_append_column_name(const char *name, weir_buffer *out);

bool xml_is_blank(const char *text, size_t size);

#endif
