/* Values as bytes.
 *
 * A value starts with a tag. Most values are short text with no flags, and their tag is their size.
 * Any other tag holds the type, and the flags and the rest follow it.
 *
 * Where a record's raw text is at hand, values that lie in it refer to it. Most of those follow the
 * one before after a separator, and then their size is all that they need. */
#include "pack.h"

#include <string.h>

enum { TAG_NEXT_IN_RAW = 0x80, TAG_TYPED = 0xE0, TAG_IN_RAW = 0xF0, TAG_TYPE = 0x0F };
enum { VALUE_ROOM = 2 + 3 * WEIR__NUMBER_ROOM };

/* Text is so common that it is worth sparing it the call. */
static bool has_bytes(const weir_value *value)
{
    return value->type == WEIR_TEXT || weir_value_has_bytes(value);
}

/* Most values are a few bytes long, and a call to memcpy() would cost more than the copy. */
static inline char *put_bytes(char *at, const char *bytes, size_t size)
{
    if (size > 32) {
        memcpy(at, bytes, size);
    } else if (size >= 16) {
        memcpy(at, bytes, 16);
        memcpy(at + size - 16, bytes + size - 16, 16);
    } else if (size >= 8) {
        memcpy(at, bytes, 8);
        memcpy(at + size - 8, bytes + size - 8, 8);
    } else if (size >= 4) {
        memcpy(at, bytes, 4);
        memcpy(at + size - 4, bytes + size - 4, 4);
    } else if (size > 0) {
        at[0] = bytes[0];
        at[size / 2] = bytes[size / 2];
        at[size - 1] = bytes[size - 1];
    }
    return at + size;
}

static char *put_signed(char *at, int64_t number)
{
    return weir__put_number(at, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

/* `*next` is the offset in `raw` at which the next value is expected. */
static char *put_value(char *at, const weir_value *value, weir_name raw, size_t *next)
{
    size_t offset = (uintptr_t)value->text - (uintptr_t)raw.text, expected = *next;
    bool is_in_raw = offset < raw.size && has_bytes(value) && value->size <= raw.size - offset;
    bool is_plain = value->type == WEIR_TEXT && value->flags == 0;

    if (is_in_raw) {
        *next = offset + value->size + 1;
    } else if (is_plain && value->size < TAG_NEXT_IN_RAW) {
        *at = (char)value->size;
        return put_bytes(at + 1, value->text, value->size);
    }
    if (is_in_raw && is_plain && offset == expected && value->size < TAG_TYPED - TAG_NEXT_IN_RAW) {
        *at = (char)(TAG_NEXT_IN_RAW + value->size);
        return at + 1;
    }
    *at++ = (char)((is_in_raw ? TAG_IN_RAW : TAG_TYPED) | value->type);
    *at++ = (char)value->flags;
    if (value->type == WEIR_NULL)
        return at;
    at = weir__put_number(at, value->size);
    if (value->type != WEIR_TEXT)
        at = put_signed(at, value->scale);
    if (is_in_raw)
        return weir__put_number(at, offset);
    return has_bytes(value) ? put_bytes(at, value->text, value->size)
                            : put_signed(at, value->integer);
}

void weir__put_values(const weir_value *values, size_t count, weir_name raw, weir_buffer *out)
{
    size_t room = count * VALUE_ROOM, next = 0;

    for (size_t i = 0; i < count; i++)
        room += has_bytes(&values[i]) ? values[i].size : 0;

    char *at = weir_buffer_reserve(out, room);
    if (at == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        at = put_value(at, &values[i], raw, &next);
    out->size = (size_t)(at - out->data);
}

void weir_values_pack(const weir_value *values, size_t count, weir_buffer *out)
{
    weir__put_values(values, count, (weir_name){0}, out);
}

static int64_t take_signed(const char **at)
{
    uint64_t number = weir__take_number(at);

    return (int64_t)(number >> 1 ^ (number & 1 ? UINT64_MAX : 0));
}

static const char *take_typed(const char *at, uint8_t tag, const char *raw, weir_value *value)
{
    *value = (weir_value){.type = tag & TAG_TYPE, .flags = (uint8_t)*at++};
    if (value->type == WEIR_NULL)
        return at;
    value->size = (uint32_t)weir__take_number(&at);
    if (value->type != WEIR_TEXT)
        value->scale = (int16_t)take_signed(&at);
    if (tag >= TAG_IN_RAW) {
        value->text = raw + weir__take_number(&at);
    } else if (has_bytes(value)) {
        value->text = at;
        at += value->size;
    } else {
        value->integer = take_signed(&at);
    }
    return at;
}

const char *weir__take_values(const char *at, const char *raw, weir_value *values, size_t count)
{
    size_t next = 0;

    for (size_t i = 0; i < count; i++) {
        weir_value *value = &values[i];
        uint8_t tag = (uint8_t)*at++;
        if (tag < TAG_NEXT_IN_RAW) {
            *value = (weir_value){.text = at, .size = tag, .type = WEIR_TEXT};
            at += tag;
        } else if (tag < TAG_TYPED) {
            *value = (weir_value){
                .text = raw + next, .size = (uint32_t)(tag - TAG_NEXT_IN_RAW), .type = WEIR_TEXT};
            next += value->size + 1;
        } else {
            at = take_typed(at, tag, raw, value);
            next = tag >= TAG_IN_RAW ? (size_t)(value->text - raw) + value->size + 1 : next;
        }
    }
    return at;
}

const char *weir_values_unpack(const char *bytes, weir_value *values, size_t count)
{
    return weir__take_values(bytes, NULL, values, count);
}
