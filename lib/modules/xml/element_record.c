/* A gathered element as a record, with a column for each attribute and kind of child. */
#include "node.h"

#include <inttypes.h>
#include <string.h>
#include <weir/keys.h>

static bool add_column(xml_element *element, weir_block *block, const char *label, weir_value value)
{
    if (label == NULL || element->scratch.failed)
        return false;
    if (value.type != WEIR_NULL) {
        char *copy = weir_block_alloc(block, value.size + 1);
        if (copy == NULL)
            return false;
        value.text = memcpy(copy, value.text, value.size);
        value.flags = value.size == 0 ? WEIR_QUOTED : 0; /* null is left out, or is xsi:nil */
    }
    weir_buffer_append(&element->names, &(weir_name){label, strlen(label)}, sizeof(weir_name));
    weir_buffer_append(&element->values, &value, sizeof value);
    return !element->names.failed && !element->values.failed;
}

static bool add_text_column(xml_element *element, weir_block *block, const char *label,
                            xml_node *of)
{
    element->scratch.size = 0;
    return add_column(element, block, label, xml_node_text(element, of, &element->scratch));
}

/* <price currency="EUR">4.50</price> gives `price` and `price@currency`. */
static bool add_child_columns(xml_element *element, weir_block *block, xml_node *child)
{
    if (xml_node_is_list(element, child) || !xml_node_has_own_text(child)) {
        element->scratch.size = 0;
        xml_put_json_group(element, child, &element->scratch);
        weir_value value = weir_value_text(element->scratch.data, element->scratch.size);
        value.type = WEIR_JSON;
        return add_column(element, block, child->label, value);
    }

    bool added = add_text_column(element, block, child->label, child);
    for (xml_node *attribute = xml_first_child(element, child); attribute != NULL;
         attribute = xml_next_sibling(element, attribute)) {
        if (attribute->kind != XML_NODE_ATTRIBUTE || !added)
            break;
        element->scratch.size = 0;
        weir_buffer_printf(&element->scratch, "%s@%s", child->label, attribute->label);
        added = add_text_column(element, block, xml_intern_scratch(element), attribute);
    }
    return added;
}

static bool list_columns(xml_element *element, weir_block *block)
{
    xml_node *root = xml_node_at(element, 0);
    bool added = true;

    element->names.size = element->values.size = 0;
    xml_link_alike_children(element, root);
    for (xml_node *child = xml_first_child(element, root); child != NULL;
         child = xml_next_sibling(element, child)) {
        if (added && child->kind == XML_NODE_ATTRIBUTE)
            added = add_text_column(element, block, child->label, child);
        else if (added && child->kind == XML_NODE_ELEMENT && !child->is_repeat)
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
