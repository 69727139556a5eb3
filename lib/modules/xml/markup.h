/* Values as XML: the reverse of what element.h makes of it. */
#ifndef WEIR_XML_MARKUP_H
#define WEIR_XML_MARKUP_H

#include <weir/buffer.h>
#include <weir/value.h>

/** Zero all but `out`. */
typedef struct xml_markup {
    weir_buffer *out;
    bool refused; /* a value holds `character`, which XML has no way to write */
    int character;
} xml_markup;

/** Appends `<name`, and returns where that starts. */
size_t xml_put_tag(xml_markup *markup, const char *name, size_t size);

/** Adds to the open tag at `tag`. Returns false, having added nothing, if the name is taken. */
bool xml_put_attribute(xml_markup *markup, size_t tag, const char *name, size_t size,
                       const weir_value *value);

/** Closes the open tag, and appends the value as text and the end tag. */
void xml_put_rest(xml_markup *markup, const char *name, size_t size, const weir_value *value);

/** Appends an element, or one for each item of an array. */
void xml_put_elements(xml_markup *markup, const char *name, size_t size, const weir_value *value);

#endif
