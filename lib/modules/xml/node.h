/* The inside of an xml_element, for the files that gather it and make a record of it. */
#ifndef WEIR_XML_NODE_H
#define WEIR_XML_NODE_H

#include "element.h"

typedef enum xml_node_kind { XML_NODE_ELEMENT, XML_NODE_ATTRIBUTE, XML_NODE_TEXT } xml_node_kind;

/** Nodes lie in document order. An element's attributes are its first children. */
typedef struct xml_node {
    xml_node_kind kind;
    bool has_attributes, has_elements, has_words, is_nil;
    bool is_repeat; /* an earlier sibling has its label */
    xml_name name;
    const char *label;  /* the name of its column or key; equal labels have one address */
    size_t text, size;  /* of an attribute, of text, or of an element with only text */
    size_t parent, end; /* `end` is the first node after its descendants */
    struct xml_node *next_alike;
} xml_node;

static inline xml_node *xml_node_at(const xml_element *element, size_t index)
{
    return (xml_node *)element->nodes.data + index;
}

/** These give NULL where there is none. */
static inline xml_node *xml_first_child(const xml_element *element, xml_node *parent)
{
    return parent + 1 < xml_node_at(element, parent->end) ? parent + 1 : NULL;
}

static inline xml_node *xml_next_sibling(const xml_element *element, const xml_node *node)
{
    return node->end < xml_node_at(element, node->parent)->end ? xml_node_at(element, node->end)
                                                               : NULL;
}

/** The element's `scratch` as a label, or NULL if memory ran out. */
const char *xml_intern_scratch(xml_element *element);

/** Sets the children's `is_repeat` and `next_alike`, which the next two calls need. */
void xml_link_alike_children(xml_element *element, xml_node *parent);

/** Whether the children with this one's label make an array, and their value as JSON. */
bool xml_node_is_list(const xml_element *element, const xml_node *first);
void xml_put_json_group(xml_element *element, xml_node *first, weir_buffer *out);

/** Whether a node's content is one value and not a set of children; and that value, which may lie
 *  in `room`. */
bool xml_node_has_own_text(const xml_node *of);
weir_value xml_node_text(const xml_element *element, xml_node *of, weir_buffer *room);

#endif
