/* Values as XML: the reverse of what element.h makes of it. */
#ifndef WEIR_XML_MARKUP_H
#define WEIR_XML_MARKUP_H

#include "name_set.h"

#include <weir/value.h>

/** Zero all but `out`, and free it with xml_markup_free(). */
typedef struct xml_markup {
    weir_buffer *out;
    bool refused; /* a value holds `character`, which XML has no way to write */
    int character;
    xml_name_set attributes; /* of the open tag */
} xml_markup;

void xml_markup_free(xml_markup *markup);

/** Appends `<name`. */
void xml_put_tag(xml_markup *markup, const char *name, size_t size);

/** Adds to the open tag. Returns false, having added nothing, if the name is taken. */
bool xml_put_attribute(xml_markup *markup, const char *name, size_t size, const weir_value *value);

/** Closes the open tag, and appends the value as text and the end tag. */
void xml_put_rest(xml_markup *markup, const char *name, size_t size, const weir_value *value);

/** For a nested value: appends an element for an object, or one for each item of an array. */
void xml_put_elements(xml_markup *markup, const char *name, size_t size, const weir_value *value);

#endif
