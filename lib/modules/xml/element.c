/* Gathers an element's nodes as a stream's events come. */
#include "node.h"
#include "text.h"

#include <string.h>

static size_t node_count(const xml_element *element)
{
    return element->nodes.size / sizeof(xml_node);
}

const char *xml_intern_scratch(xml_element *element)
{
    weir_buffer *scratch = &element->scratch;

    if (weir_buffer_reserve(scratch, 1) == NULL)
        return NULL;
    return (const char *)xmlDictLookup(element->dictionary, BAD_CAST scratch->data,
                                       (int)scratch->size);
}

/* A name keeps its prefix only if its namespace is not the record's. */
static const char *label_for(xml_element *element, const xml_name *name)
{
    bool foreign = name->prefix != NULL && node_count(element) > 0 &&
                   name->uri != xml_node_at(element, 0)->name.uri;

    if (!foreign && strstr(name->local, "_x") == NULL)
        return name->local;
    element->scratch.size = 0;
    if (foreign)
        weir_buffer_printf(&element->scratch, "%s:", name->prefix);
    xml_append_column_name(name->local, &element->scratch);
    return xml_intern_scratch(element);
}

static bool add_node(xml_element *element, xml_node_kind kind, const xml_name *name,
                     const char *text, size_t size)
{
    xml_node added = {.kind = kind,
                      .text = element->text.size,
                      .size = size,
                      .parent = element->current,
                      .end = node_count(element) + 1};

    if (name != NULL) {
        added.name = *name;
        if ((added.label = label_for(element, name)) == NULL)
            return false;
    }
    weir_buffer_append(&element->text, text, size);
    weir_buffer_append(&element->nodes, &added, sizeof added);
    return !element->text.failed && !element->nodes.failed;
}

weir_status xml_element_start(xml_element *element, const xml_stream *stream, const xml_tag *tag)
{
    if (element->depth++ == 0) {
        element->nodes.size = element->text.size = element->current = 0;
        element->dictionary = stream->parser->dict;
    } else {
        xml_node_at(element, element->current)->has_elements = true;
    }
    if (weir_buffer_reserve(&element->text, 1) == NULL ||
        !add_node(element, XML_NODE_ELEMENT, &tag->name, NULL, 0))
        return WEIR_NO_MEMORY;
    element->current = node_count(element) - 1;

    for (size_t i = 0; i < tag->attribute_count; i++) {
        const char *value;
        size_t size;
        xml_name name = xml_tag_attribute(tag, i, &value, &size);
        xml_node *owner = xml_node_at(element, element->current);
        if (xml_is_instance_name(&name) && strcmp(name.local, "type") != 0) {
            owner->is_nil |= strcmp(name.local, "nil") == 0 && size > 0 && strchr("t1", value[0]);
            continue;
        }
        owner->has_attributes = true;
        if (!add_node(element, XML_NODE_ATTRIBUTE, &name, value, size))
            return WEIR_NO_MEMORY;
    }
    xml_node_at(element, element->current)->text = element->text.size;
    return WEIR_OK;
}

weir_status xml_element_text(xml_element *element, const char *text, size_t size)
{
    xml_node *owner = xml_node_at(element, element->current);
    xml_node *last = xml_node_at(element, node_count(element) - 1);

    owner->has_words = owner->has_words || !xml_is_blank(text, size);
    owner->size += size;
    if (last->kind != XML_NODE_TEXT || last->parent != element->current)
        return add_node(element, XML_NODE_TEXT, NULL, text, size) ? WEIR_OK : WEIR_NO_MEMORY;
    last->size += size;
    weir_buffer_append(&element->text, text, size);
    return element->text.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

void xml_element_end(xml_element *element)
{
    xml_node *ended = xml_node_at(element, element->current);

    ended->end = node_count(element);
    element->current = ended->parent;
    element->depth--;
}

size_t xml_element_size(const xml_element *element)
{
    return element->text.size + node_count(element) * sizeof "<a></a>";
}

void xml_element_free(xml_element *element)
{
    weir_buffer_free(&element->nodes);
    weir_buffer_free(&element->text);
    weir_buffer_free(&element->order);
    weir_buffer_free(&element->names);
    weir_buffer_free(&element->values);
    weir_buffer_free(&element->scratch);
}
