/* Attributes and children become columns. A child that repeats or has children of its own becomes
 * JSON, and text that is mixed with elements stays XML, so no part of the element is left out. */
#include "element.h"

#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/keys.h>

typedef enum node_kind { ELEMENT, ATTRIBUTE, TEXT } node_kind;

/* Nodes lie in document order, an element's attributes first. */
typedef struct node {
    node_kind kind;
    bool has_attributes, has_elements, has_words, is_nil;
    bool is_repeat; /* an earlier sibling has its label */
    xml_name name;
    const char *label;  /* the name of its column or key; equal labels have one address */
    size_t text, size;  /* of an attribute, of text, or of an element with only text */
    size_t parent, end; /* `end` is the first node after its descendants */
    struct node *next_alike;
} node;

static node *node_at(const xml_element *element, size_t index)
{
    return (node *)element->nodes.data + index;
}

static size_t node_count(const xml_element *element)
{
    return element->nodes.size / sizeof(node);
}

#define FOR_EACH_CHILD(child, element, parent)                                     \
    for (node * (child) = (parent) + 1; (child) < node_at(element, (parent)->end); \
         (child) = node_at(element, (child)->end))

/* Gathering. */

static const char *intern_scratch(xml_element *element)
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
                   name->uri != node_at(element, 0)->name.uri;

    if (!foreign && strstr(name->local, "_x") == NULL)
        return name->local;
    element->scratch.size = 0;
    if (foreign)
        weir_buffer_printf(&element->scratch, "%s:", name->prefix);
    xml_append_column_name(name->local, &element->scratch);
    return intern_scratch(element);
}

static bool add_node(xml_element *element, node_kind kind, const xml_name *name, const char *text,
                     size_t size)
{
    node added = {.kind = kind,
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
        node_at(element, element->current)->has_elements = true;
    }
    if (weir_buffer_reserve(&element->text, 1) == NULL ||
        !add_node(element, ELEMENT, &tag->name, NULL, 0))
        return WEIR_NO_MEMORY;
    element->current = node_count(element) - 1;

    for (size_t i = 0; i < tag->attribute_count; i++) {
        const char *value;
        size_t size;
        xml_name name = xml_tag_attribute(tag, i, &value, &size);
        node *owner = node_at(element, element->current);
        if (xml_is_instance_name(&name) && strcmp(name.local, "type") != 0) {
            owner->is_nil |= strcmp(name.local, "nil") == 0 && size > 0 && strchr("t1", value[0]);
            continue;
        }
        owner->has_attributes = true;
        if (!add_node(element, ATTRIBUTE, &name, value, size))
            return WEIR_NO_MEMORY;
    }
    node_at(element, element->current)->text = element->text.size;
    return WEIR_OK;
}

weir_status xml_element_text(xml_element *element, const char *text, size_t size)
{
    node *owner = node_at(element, element->current);
    node *last = node_at(element, node_count(element) - 1);

    owner->has_words = owner->has_words || !xml_is_blank(text, size);
    owner->size += size;
    if (last->kind != TEXT || last->parent != element->current)
        return add_node(element, TEXT, NULL, text, size) ? WEIR_OK : WEIR_NO_MEMORY;
    last->size += size;
    weir_buffer_append(&element->text, text, size);
    return element->text.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

void xml_element_end(xml_element *element)
{
    node *ended = node_at(element, element->current);

    ended->end = node_count(element);
    element->current = ended->parent;
    element->depth--;
}

size_t xml_element_size(const xml_element *element)
{
    return element->text.size + node_count(element) * sizeof "<a></a>";
}

/* Children that share a label. */

static int by_label(const void *left, const void *right)
{
    const node *a = *(node *const *)left, *b = *(node *const *)right;

    if (a->label != b->label)
        return (uintptr_t)a->label < (uintptr_t)b->label ? -1 : 1;
    return a < b ? -1 : a > b;
}

static void link_alike_children(xml_element *element, node *parent)
{
    element->order.size = 0;
    FOR_EACH_CHILD(child, element, parent)
    if (child->kind == ELEMENT)
        weir_buffer_append(&element->order, &child, sizeof child);

    node **order = (node **)element->order.data;
    size_t count = element->order.size / sizeof *order;
    if (count > 1)
        qsort(order, count, sizeof *order, by_label);
    for (size_t i = 1; i < count; i++) {
        order[i]->is_repeat = order[i]->label == order[i - 1]->label;
        if (order[i]->is_repeat)
            order[i - 1]->next_alike = order[i];
    }
}

static bool is_list(const xml_element *element, const node *first)
{
    for (size_t i = 0; i < element->lists.count; i++)
        if (strcmp(element->lists.items[i].text, first->label) == 0)
            return true;
    return first->next_alike != NULL;
}

/* Values. */

static void put(weir_buffer *out, const char *text)
{
    weir_buffer_append(out, text, strlen(text));
}

static void put_name(const node *named, weir_buffer *out)
{
    if (named->name.prefix != NULL)
        weir_buffer_printf(out, "%s:", named->name.prefix);
    put(out, named->name.local);
}

static void put_markup(const xml_element *element, node *parent, weir_buffer *out)
{
    FOR_EACH_CHILD(child, element, parent)
    {
        if (child->kind == TEXT)
            xml_append_text(element->text.data + child->text, child->size, false, out);
        if (child->kind != ELEMENT)
            continue;
        put(out, "<");
        put_name(child, out);
        FOR_EACH_CHILD(attribute, element, child)
        {
            if (attribute->kind != ATTRIBUTE)
                break;
            put(out, " ");
            put_name(attribute, out);
            put(out, "=\"");
            xml_append_text(element->text.data + attribute->text, attribute->size, true, out);
            put(out, "\"");
        }
        if (child->size == 0 && !child->has_elements) {
            put(out, "/>");
            continue;
        }
        put(out, ">");
        put_markup(element, child, out);
        put(out, "</");
        put_name(child, out);
        put(out, ">");
    }
}

/* Whether an element's content is one value, and not a set of children. */
static bool has_own_text(const node *of)
{
    return !of->has_elements || of->has_words;
}

/* The result may lie in `room`. */
static weir_value own_text(const xml_element *element, node *of, weir_buffer *room)
{
    if (of->has_elements) {
        put_markup(element, of, room);
        return weir_value_text(room->data, room->size);
    }
    if (of->is_nil && !of->has_words)
        return (weir_value){0};
    return weir_value_text(element->text.data + of->text, of->size);
}

static void put_json(xml_element *element, node *of, weir_buffer *out);

static void put_json_group(xml_element *element, node *first, weir_buffer *out)
{
    bool listed = is_list(element, first);

    for (node *each = first; each != NULL; each = each->next_alike) {
        put(out, each != first ? "," : listed ? "[" : "");
        put_json(element, each, out);
    }
    put(out, listed ? "]" : "");
}

static void put_json_text(xml_element *element, node *of, weir_buffer *out)
{
    weir_buffer room = {0};
    weir_value value = own_text(element, of, &room);

    weir_value_to_json(&value, out);
    out->failed |= room.failed;
    weir_buffer_free(&room);
}

static void put_json(xml_element *element, node *of, weir_buffer *out)
{
    const char *before = "{";

    if (of->kind == ATTRIBUTE || (has_own_text(of) && !of->has_attributes)) {
        put_json_text(element, of, out);
        return;
    }
    link_alike_children(element, of);
    FOR_EACH_CHILD(child, element, of)
    {
        if (child->kind == TEXT || child->is_repeat || (child->kind == ELEMENT && has_own_text(of)))
            continue;
        put(out, before);
        before = ",";
        size_t key = out->size;
        put(out, child->kind == ATTRIBUTE ? "\"" : "");
        weir_text_to_json(child->label, strlen(child->label), out);
        if (child->kind == ATTRIBUTE && !out->failed)
            out->data[key + 1] = '@'; /* over the second of two opening quotes */
        put(out, ":");
        (child->kind == ATTRIBUTE ? put_json : put_json_group)(element, child, out);
    }
    if (has_own_text(of) && (of->size > 0 || of->is_nil)) {
        put(out, ",\"#text\":");
        put_json_text(element, of, out);
    }
    put(out, "}");
}

/* Columns. */

static bool add_column(xml_element *element, weir_block *block, const char *label, weir_value value)
{
    if (label == NULL || element->scratch.failed)
        return false;
    if (value.type != WEIR_NULL) {
        char *copy = weir_block_alloc(block, value.size + 1);
        if (copy == NULL)
            return false;
        value.text = memcpy(copy, value.text, value.size);
    }
    weir_buffer_append(&element->names, &(weir_name){label, strlen(label)}, sizeof(weir_name));
    weir_buffer_append(&element->values, &value, sizeof value);
    return !element->names.failed && !element->values.failed;
}

static bool add_text_column(xml_element *element, weir_block *block, const char *label, node *of)
{
    element->scratch.size = 0;
    return add_column(element, block, label, own_text(element, of, &element->scratch));
}

/* <price currency="EUR">4.50</price> gives `price` and `price@currency`. */
static bool add_child_columns(xml_element *element, weir_block *block, node *child)
{
    if (is_list(element, child) || !has_own_text(child)) {
        element->scratch.size = 0;
        put_json_group(element, child, &element->scratch);
        weir_value value = weir_value_text(element->scratch.data, element->scratch.size);
        value.type = WEIR_JSON;
        return add_column(element, block, child->label, value);
    }

    bool added = add_text_column(element, block, child->label, child);
    FOR_EACH_CHILD(attribute, element, child)
    {
        if (attribute->kind != ATTRIBUTE || !added)
            break;
        element->scratch.size = 0;
        weir_buffer_printf(&element->scratch, "%s@%s", child->label, attribute->label);
        added = add_text_column(element, block, intern_scratch(element), attribute);
    }
    return added;
}

static bool list_columns(xml_element *element, weir_block *block)
{
    node *root = node_at(element, 0);
    bool added = true;

    element->names.size = element->values.size = 0;
    link_alike_children(element, root);
    FOR_EACH_CHILD(child, element, root)
    {
        if (added && child->kind == ATTRIBUTE)
            added = add_text_column(element, block, child->label, child);
        else if (added && child->kind == ELEMENT && !child->is_repeat)
            added = add_child_columns(element, block, child);
    }
    if (added && root->has_words)
        added = add_text_column(element, block, root->label, root);
    return added && !element->order.failed;
}

weir_status xml_element_add(weir_context *context, xml_element *element, weir_block *block,
                            uint64_t line, const weir_columns **recent)
{
    if (!list_columns(element, block))
        return WEIR_NO_MEMORY;

    const weir_name *names = (const weir_name *)element->names.data;
    size_t count = element->names.size / sizeof *names;
    uint64_t limit = weir_context_settings(context)->max_columns;
    if (count > limit)
        return weir_context_fail(context,
                                 "%s:%" PRIu64 ": a record has %zu columns, more than the limit of "
                                 "%" PRIu64 "; `max_columns` raises it",
                                 block->file, line, count, limit);

    if (*recent == NULL || !weir_keys_match(*recent, names, count))
        *recent = weir_keys_columns(block, names, count);
    weir_record *record = *recent != NULL ? weir_block_add(block, *recent, line, NULL, 0) : NULL;
    if (record == NULL)
        return WEIR_NO_MEMORY;
    if (count > 0)
        memcpy(record->values, element->values.data, element->values.size);
    return WEIR_OK;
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
