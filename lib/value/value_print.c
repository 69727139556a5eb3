/* Values as text and as JSON. */
#include "moment.h"
#include "nested.h"
#include "number.h"

#include <math.h>
#include <string.h>

const char *weir_value_print(const weir_value *value, char room[WEIR_VALUE_ROOM], size_t *size)
{
    if (weir_value_has_bytes(value)) {
        *size = value->size;
        return value->size > 0 ? value->text : "";
    }
    switch (value->type) {
    case WEIR_INTEGER:
    case WEIR_DECIMAL:
        *size = weir__plain_print(value->integer, weir__scale_of(value), room);
        return room;
    case WEIR_FLOAT:
        *size = weir__float_print(value->real, false, room);
        return room;
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        *size = weir__time_print(value, room);
        return room;
    case WEIR_BOOLEAN:
        *size = value->integer ? strlen("true") : strlen("false");
        return value->integer ? "true" : "false";
    default:
        *size = 0;
        return "";
    }
}

static void append_base64(const unsigned char *bytes, size_t size, weir_buffer *out)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    weir_buffer_append(out, "\"", 1);
    for (size_t at = 0; at < size; at += 3) {
        size_t count = size - at < 3 ? size - at : 3;
        char group[] = "====";
        uint32_t bits = 0;

        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            group[i] = alphabet[bits >> (18 - 6 * i) & 63];
        weir_buffer_append(out, group, 4);
    }
    weir_buffer_append(out, "\"", 1);
}

static bool is_json_string(const weir_value *value)
{
    return value->type == WEIR_DATE || value->type == WEIR_TIMESTAMP ||
           (value->type == WEIR_FLOAT && !isfinite(value->real));
}

void weir_value_to_json(const weir_value *value, weir_buffer *out)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;

    if (value->type == WEIR_TEXT) {
        weir_text_to_json(value->text, value->size, out);
    } else if (weir__is_plain(value)) {
        char *end = weir_buffer_reserve(out, WEIR_VALUE_ROOM);
        if (end != NULL)
            out->size += weir__plain_print(value->integer, weir__scale_of(value), end);
    } else if (value->type == WEIR_NULL) {
        weir_buffer_append(out, "null", 4);
    } else if (value->type == WEIR_JSON && (value->flags & WEIR_SPELLED)) {
        weir__nested_compact(value, out);
    } else if (value->type == WEIR_BYTES) {
        append_base64((const unsigned char *)value->text, value->size, out);
    } else {
        const char *text = weir_value_print(value, room, &size);
        if (is_json_string(value))
            weir_text_to_json(text, size, out);
        else
            weir_buffer_append(out, text, size);
    }
}
