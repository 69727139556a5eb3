#include "markup.h"

#include "text.h"

#include <string.h>
#include <weir/nested.h>

/* An offset in a nested value. Taking each part whole instead would read a deep value once for each
 * level. */
typedef struct cursor {
    const weir_value *whole;
    size_t at; /* of the bracket, comma or colon before the next part */
} cursor;

void xml_markup_free(xml_markup *markup)
{
    xml_name_set_free(&markup->attributes);
}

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
    if (character >= 0 && !markup->refused) {
        markup->refused = true;
        markup->character = character;
    }
}

void xml_put_tag(xml_markup *markup, const char *name, size_t size)
{
    xml_name_set_free(&markup->attributes);
    xml_put(markup->out, "<");
    xml_append_name(name, size, markup->out);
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

bool xml_put_attribute(xml_markup *markup, const char *name, size_t size, const weir_value *value)
{
    weir_buffer *out = markup->out;
    size_t start = out->size;

    if (is_named(name, size, "xmlns"))
        return false;
    xml_put(markup->out, " ");
    if (is_named(name, size, "xml:lang"))
        xml_put(markup->out, "xml:lang");
    else
        xml_append_name(name, size, out);
    xml_put(markup->out, "=\"");
    if (!xml_name_set_add(&markup->attributes, out, start + 1)) {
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

static char char_at(const cursor *cursor, size_t ahead)
{
    return cursor->whole->text[cursor->at + ahead];
}

/* Steps onto the opening bracket of the next part, if that is an array or an object. */
static bool enter(cursor *cursor)
{
    bool is_nested = char_at(cursor, 1) == '[' || char_at(cursor, 1) == '{';

    cursor->at += is_nested;
    return is_nested;
}

/* Whether the array or object has another part. If not, it steps past the closing bracket. */
static bool has_more(const xml_markup *markup, cursor *cursor)
{
    if (markup->out->failed)
        return false;
    cursor->at += char_at(cursor, 0) != ']' && char_at(cursor, 0) != '}' &&
                  (char_at(cursor, 1) == ']' || char_at(cursor, 1) == '}');
    bool ended = char_at(cursor, 0) == ']' || char_at(cursor, 0) == '}';
    cursor->at += ended;
    return !ended;
}

static bool take_plain(xml_markup *markup, cursor *cursor, weir_value *value, weir_buffer *room)
{
    markup->out->failed |= !weir_nested_next(cursor->whole, &cursor->at, value, room);
    return !markup->out->failed;
}

/* Null is here only as an item of an array, where it must keep its place. */
static void put_plain(xml_markup *markup, const char *name, size_t size, const weir_value *value)
{
    xml_put_tag(markup, name, size);
    if (value->type == WEIR_NULL)
        xml_put(markup->out,
                " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" xsi:nil=\"true\"");
    xml_put_rest(markup, name, size, value);
}

static void put_nested(xml_markup *markup, const char *name, size_t size, cursor *cursor);

static void close_tag(xml_markup *markup, bool *open)
{
    xml_put(markup->out, *open ? ">" : "");
    *open = false;
}

/* Keys that start with @ are attributes for as long as the tag can stay open. */
static void put_plain_member(xml_markup *markup, const weir_value *key, const weir_value *value,
                             bool *open)
{
    if (value->type == WEIR_NULL ||
        (*open && key->size > 1 && key->text[0] == '@' &&
         xml_put_attribute(markup, key->text + 1, key->size - 1, value)))
        return;
    close_tag(markup, open);
    if (is_named(key->text, key->size, "#text"))
        put_text(markup, value, false);
    else
        put_plain(markup, key->text, key->size, value);
}

static void put_object(xml_markup *markup, const char *name, size_t size, cursor *cursor)
{
    weir_buffer key_room = {0}, value_room = {0};
    weir_value key, value;
    bool open = true;

    xml_put_tag(markup, name, size);
    while (has_more(markup, cursor) && take_plain(markup, cursor, &key, &key_room)) {
        if (enter(cursor)) {
            close_tag(markup, &open);
            put_nested(markup, key.text, key.size, cursor);
        } else if (take_plain(markup, cursor, &value, &value_room)) {
            put_plain_member(markup, &key, &value, &open);
        }
    }
    close_tag(markup, &open);
    put_end_tag(markup, name, size);
    weir_buffer_free(&key_room);
    weir_buffer_free(&value_room);
}

static void put_items(xml_markup *markup, const char *name, size_t size, cursor *cursor)
{
    weir_buffer room = {0};
    weir_value item;

    while (has_more(markup, cursor)) {
        if (!enter(cursor)) {
            if (take_plain(markup, cursor, &item, &room))
                put_plain(markup, name, size, &item);
        } else if (char_at(cursor, 0) == '{') {
            put_object(markup, name, size, cursor);
        } else {
            xml_put_tag(markup, name, size);
            xml_put(markup->out, ">");
            put_items(markup, "item", strlen("item"), cursor);
            put_end_tag(markup, name, size);
        }
    }
    weir_buffer_free(&room);
}

static void put_nested(xml_markup *markup, const char *name, size_t size, cursor *cursor)
{
    if (char_at(cursor, 0) == '[')
        put_items(markup, name, size, cursor);
    else
        put_object(markup, name, size, cursor);
}

void xml_put_elements(xml_markup *markup, const char *name, size_t size, const weir_value *value)
{
    put_nested(markup, name, size, &(cursor){value, 0});
}
