/* A node's content as one value. A child that repeats or has children of its own becomes JSON, and
 * text that is mixed with elements stays XML, so no part of the element is left out. */
#include "node.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

static int by_label(const void *left, const void *right)
{
    const xml_node *a = *(xml_node *const *)left, *b = *(xml_node *const *)right;

    if (a->label != b->label)
        return (uintptr_t)a->label < (uintptr_t)b->label ? -1 : 1;
    return a < b ? -1 : a > b;
}

void xml_link_alike_children(xml_element *element, xml_node *parent)
{
    element->order.size = 0;
    for (xml_node *child = xml_first_child(element, parent); child != NULL;
         child = xml_next_sibling(element, child))
        if (child->kind == XML_NODE_ELEMENT)
            weir_buffer_append(&element->order, &child, sizeof child);

    xml_node **order = (xml_node **)element->order.data;
    size_t count = element->order.size / sizeof *order;
    if (count > 1)
        qsort(order, count, sizeof *order, by_label);
    for (size_t i = 1; i < count; i++) {
        order[i]->is_repeat = order[i]->label == order[i - 1]->label;
        if (order[i]->is_repeat)
            order[i - 1]->next_alike = order[i];
    }
}

bool xml_node_is_list(const xml_element *element, const xml_node *first)
{
    for (size_t i = 0; i < element->lists.count; i++)
        if (strcmp(element->lists.items[i].text, first->label) == 0)
            return true;
    return first->next_alike != NULL;
}

static void put_name(const xml_node *named, weir_buffer *out)
{
    if (named->name.prefix != NULL)
        weir_buffer_printf(out, "%s:", named->name.prefix);
    xml_put(out, named->name.local);
}

/* All but the closing bracket. */
static void put_start_tag(const xml_element *element, xml_node *of, weir_buffer *out)
{
    xml_put(out, "<");
    put_name(of, out);
    for (xml_node *child = xml_first_child(element, of);
         child != NULL && child->kind == XML_NODE_ATTRIBUTE;
         child = xml_next_sibling(element, child)) {
        xml_put(out, " ");
        put_name(child, out);
        xml_put(out, "=\"");
        xml_append_text(element->text.data + child->text, child->size, true, out);
        xml_put(out, "\"");
    }
}

static void put_markup(const xml_element *element, xml_node *parent, weir_buffer *out)
{
    for (xml_node *child = xml_first_child(element, parent); child != NULL;
         child = xml_next_sibling(element, child)) {
        if (child->kind == XML_NODE_TEXT)
            xml_append_text(element->text.data + child->text, child->size, false, out);
        if (child->kind != XML_NODE_ELEMENT)
            continue;
        put_start_tag(element, child, out);
        if (child->size == 0 && !child->has_elements) {
            xml_put(out, "/>");
            continue;
        }
        xml_put(out, ">");
        put_markup(element, child, out);
        xml_put(out, "</");
        put_name(child, out);
        xml_put(out, ">");
    }
}

bool xml_node_has_own_text(const xml_node *of)
{
    return !of->has_elements || of->has_words;
}

weir_value xml_node_text(const xml_element *element, xml_node *of, weir_buffer *room)
{
    if (of->has_elements) {
        put_markup(element, of, room);
        return weir_value_text(room->data, room->size);
    }
    if (of->is_nil && !of->has_words)
        return (weir_value){0};
    return weir_value_text(element->text.data + of->text, of->size);
}

static void put_json(xml_element *element, xml_node *of, weir_buffer *out);

void xml_put_json_group(xml_element *element, xml_node *first, weir_buffer *out)
{
    bool listed = xml_node_is_list(element, first);

    for (xml_node *each = first; each != NULL; each = each->next_alike) {
        xml_put(out, each != first ? "," : listed ? "[" : "");
        put_json(element, each, out);
    }
    xml_put(out, listed ? "]" : "");
}

static void put_json_text(xml_element *element, xml_node *of, weir_buffer *out)
{
    weir_buffer room = {0};
    weir_value value = xml_node_text(element, of, &room);

    weir_value_to_json(&value, out);
    out->failed |= room.failed;
    weir_buffer_free(&room);
}

/* An attribute's key starts with @. */
static void put_key(const xml_node *of, weir_buffer *out)
{
    size_t start = out->size;

    xml_put(out, of->kind == XML_NODE_ATTRIBUTE ? "\"" : "");
    weir_text_to_json(of->label, strlen(of->label), out);
    if (of->kind == XML_NODE_ATTRIBUTE && !out->failed)
        out->data[start + 1] = '@'; /* over the second of two opening quotes */
    xml_put(out, ":");
}

static void put_json(xml_element *element, xml_node *of, weir_buffer *out)
{
    const char *before = "{";

    if (xml_node_has_own_text(of) && !of->has_attributes) {
        put_json_text(element, of, out);
        return;
    }
    xml_link_alike_children(element, of);
    for (xml_node *child = xml_first_child(element, of); child != NULL;
         child = xml_next_sibling(element, child)) {
        if (child->kind == XML_NODE_TEXT || child->is_repeat ||
            (child->kind == XML_NODE_ELEMENT && xml_node_has_own_text(of)))
            continue;
        xml_put(out, before);
        before = ",";
        put_key(child, out);
        if (child->kind == XML_NODE_ATTRIBUTE)
            put_json_text(element, child, out);
        else
            xml_put_json_group(element, child, out);
    }
    if (xml_node_has_own_text(of) && (of->size > 0 || of->is_nil)) {
        xml_put(out, ",\"#text\":");
        put_json_text(element, of, out);
    }
    xml_put(out, "}");
}
