#include "markup.h"

#include "text.h"

#include <string.h>
#include <weir/nested.h>

enum { LONGEST_TAG = 64 << 10 }; /* it is searched for each attribute */

static void put_base64(const weir_value *bytes, weir_buffer *out)
{
    size_t start = out->size;

    weir_value_to_json(bytes, out);
    if (!out->failed) {
        out->size -= 2;
        memmove(out->data + start, out->data + start + 1, out->size - start);
    }
}

static void put_text(xml_markup *markup, const weir_value *value, bool in_attribute)
{
    char room[WEIR_VALUE_ROOM];
    size_t size = 0;

    if (value->type == WEIR_BYTES) {
        put_base64(value, markup->out);
        return;
    }
    const char *text = weir_value_print(value, room, &size);
    int character = xml_append_text(text, size, in_attribute, markup->out);
    if (character >= 0 && !markup->refused)
        *markup = (xml_markup){markup->out, true, character};
}

size_t xml_put_tag(xml_markup *markup, const char *name, size_t size)
{
    size_t tag = markup->out->size;

    xml_put(markup->out, "<");
    xml_append_name(name, size, markup->out);
    return tag;
}

static void put_end_tag(xml_markup *markup, const char *name, size_t size)
{
    xml_put(markup->out, "</");
    xml_append_name(name, size, markup->out);
    xml_put(markup->out, ">");
}

static bool is_named(const char *name, size_t size, const char *wanted)
{
    return size == strlen(wanted) && memcmp(name, wanted, size) == 0;
}

bool xml_put_attribute(xml_markup *markup, size_t tag, const char *name, size_t size,
                       const weir_value *value)
{
    weir_buffer *out = markup->out;
    size_t start = out->size;

    if (start - tag > LONGEST_TAG || is_named(name, size, "xmlns"))
        return false;
    xml_put(markup->out, " ");
    if (is_named(name, size, "xml:lang"))
        xml_put(markup->out, "xml:lang");
    else
        xml_append_name(name, size, out);
    xml_put(markup->out, "=\"");
    if (!out->failed &&
        memmem(out->data + tag, start - tag, out->data + start, out->size - start)) {
        out->size = start;
        return false;
    }
    put_text(markup, value, true);
    xml_put(markup->out, "\"");
    return true;
}

void xml_put_rest(xml_markup *markup, const char *name, size_t size, const weir_value *value)
{
    xml_put(markup->out, ">");
    put_text(markup, value, false);
    put_end_tag(markup, name, size);
}

static bool is_array(const weir_value *value)
{
    return value->type == WEIR_JSON && value->text[0] == '[';
}

/* Keys that start with @ are attributes for as long as the tag can stay open. */
static void put_members(xml_markup *markup, size_t tag, const weir_value *object)
{
    weir_buffer key_room = {0}, value_room = {0};
    weir_value key, value;
    bool open = true;

    for (size_t at = 0; weir_nested_next(object, &at, &key, &key_room) &&
                        weir_nested_next(object, &at, &value, &value_room);) {
        if (value.type == WEIR_NULL ||
            (open && key.size > 1 && key.text[0] == '@' && value.type != WEIR_JSON &&
             xml_put_attribute(markup, tag, key.text + 1, key.size - 1, &value)))
            continue;
        xml_put(markup->out, open ? ">" : "");
        open = false;
        if (is_named(key.text, key.size, "#text") && value.type != WEIR_JSON)
            put_text(markup, &value, false);
        else
            xml_put_elements(markup, key.text, key.size, &value);
    }
    xml_put(markup->out, open ? ">" : "");
    markup->out->failed |= key_room.failed || value_room.failed;
    weir_buffer_free(&key_room);
    weir_buffer_free(&value_room);
}

/* Null is here only as an item of an array, where it must keep its place. */
static void put_element(xml_markup *markup, const char *name, size_t size, const weir_value *value)
{
    size_t tag = xml_put_tag(markup, name, size);

    if (value->type == WEIR_NULL)
        xml_put(markup->out,
                " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" xsi:nil=\"true\"");
    if (value->type != WEIR_JSON) {
        xml_put_rest(markup, name, size, value);
        return;
    }
    if (is_array(value)) {
        xml_put(markup->out, ">");
        xml_put_elements(markup, "item", strlen("item"), value);
    } else {
        put_members(markup, tag, value);
    }
    put_end_tag(markup, name, size);
}

void xml_put_elements(xml_markup *markup, const char *name, size_t size, const weir_value *value)
{
    weir_buffer room = {0};
    weir_value item;

    if (!is_array(value)) {
        put_element(markup, name, size, value);
        return;
    }
    for (size_t at = 0; weir_nested_next(value, &at, &item, &room);)
        put_element(markup, name, size, &item);
    markup->out->failed |= room.failed;
    weir_buffer_free(&room);
}
