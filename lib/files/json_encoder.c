/* Most values are short text with nothing to escape. Those are copied and checked in one pass, and
 * keys are escaped once for each list of columns. Everything else goes to weir_value_to_json(). */
#include <weir/json.h>

#include <stdlib.h>
#include <string.h>

enum { LANE = 16, REMEMBERED_LISTS = 32 };

typedef unsigned char byte_lane __attribute__((vector_size(LANE)));
typedef uint32_t quarter_lane __attribute__((vector_size(LANE)));
typedef uint64_t word_lane __attribute__((vector_size(LANE)));

/* What goes before each value: `{"a":`, then `,"b":` and so on. */
typedef struct key_list {
    uint32_t id;
    weir_buffer text;  /* followed by a spare lane, so that keys are copied in whole lanes */
    weir_buffer sizes; /* a size_t for each key */
} key_list;

struct weir_json_encoder {
    key_list lists[REMEMBERED_LISTS];
};

weir_json_encoder *weir_json_encoder_create(void)
{
    return calloc(1, sizeof(weir_json_encoder));
}

void weir_json_encoder_destroy(weir_json_encoder *encoder)
{
    for (size_t i = 0; encoder != NULL && i < REMEMBERED_LISTS; i++) {
        weir_buffer_free(&encoder->lists[i].text);
        weir_buffer_free(&encoder->lists[i].sizes);
    }
    free(encoder);
}

static bool prepare_keys(key_list *keys, const weir_columns *columns)
{
    static const char spare[LANE];

    keys->text.size = keys->sizes.size = 0;
    for (size_t i = 0; i < columns->count; i++) {
        size_t start = keys->text.size;
        weir_buffer_append(&keys->text, i == 0 ? "{" : ",", 1);
        weir_text_to_json(columns->names[i].text, columns->names[i].size, &keys->text);
        weir_buffer_append(&keys->text, ":", 1);
        size_t size = keys->text.size - start;
        weir_buffer_append(&keys->sizes, &size, sizeof size);
    }
    weir_buffer_append(&keys->text, spare, LANE);

    bool prepared = !keys->text.failed && !keys->sizes.failed;
    keys->id = prepared ? columns->id : 0;
    return prepared;
}

static inline word_lane bytes_to_escape(byte_lane bytes)
{
    return (word_lane)((bytes < ' ') | (bytes == '"') | (bytes == '\\'));
}

static inline word_lane copy_lane(char *to, const char *from)
{
    byte_lane bytes;

    memcpy(&bytes, from, LANE);
    memcpy(to, &bytes, LANE);
    return bytes_to_escape(bytes);
}

static inline uint32_t copy_word(char *to, const char *from, size_t at)
{
    uint32_t word;

    memcpy(&word, from + at, sizeof word);
    memcpy(to + at, &word, sizeof word);
    return word;
}

static inline bool copy_byte(char *to, const char *from, size_t at)
{
    unsigned char byte = (unsigned char)(to[at] = from[at]);

    return (byte >= ' ') & (byte != '"') & (byte != '\\');
}

/* Returns whether the copy needs no escapes. It reads nothing outside the text. Pieces overlap, so
 * that a wide range of sizes takes one path and the branches are easy to predict. */
static inline bool copy_plain(char *to, const char *from, size_t size)
{
    word_lane found;

    if (size > LANE) {
        found = copy_lane(to, from) | copy_lane(to + size - LANE, from + size - LANE);
        for (size_t at = LANE; at < size - LANE; at += LANE)
            found |= copy_lane(to + at, from + at);
    } else if (size >= 4) {
        size_t step = (size - 1) / 8 * 4;
        quarter_lane words = {copy_word(to, from, 0), copy_word(to, from, step),
                              copy_word(to, from, size - 4 - step), copy_word(to, from, size - 4)};
        found = bytes_to_escape((byte_lane)words);
    } else {
        return size == 0 || (copy_byte(to, from, 0) & copy_byte(to, from, size / 2) &
                             copy_byte(to, from, size - 1));
    }
    return (found[0] | found[1]) == 0;
}

/* The end of a buffer, kept in registers: a store of bytes might otherwise change the buffer
 * itself, for all that the compiler knows. */
typedef struct cursor {
    char *at, *end;
} cursor;

static inline bool take_cursor(cursor *to, weir_buffer *out, size_t room)
{
    to->at = weir_buffer_reserve(out, room);
    to->end = to->at != NULL ? out->data + out->capacity : NULL;
    return to->at != NULL;
}

/* Leaves room for the object's end. */
static inline bool put_member(cursor *to, const char *key, size_t key_size, const weir_value *value,
                              weir_buffer *out)
{
    bool is_text = value->type == WEIR_TEXT;
    size_t size = is_text ? value->size : 0, room = key_size + size + 2 * LANE;

    if ((size_t)(to->end - to->at) < room) {
        out->size = (size_t)(to->at - out->data);
        if (!take_cursor(to, out, room))
            return false;
    }
    memcpy(to->at, key, LANE);
    for (size_t at = LANE; at < key_size; at += LANE)
        memcpy(to->at + at, key + at, LANE);
    to->at += key_size;

    if (is_text && copy_plain(to->at + 1, value->text, size)) {
        to->at[0] = to->at[size + 1] = '"';
        to->at += size + 2;
        return true;
    }
    out->size = (size_t)(to->at - out->data);
    weir_value_to_json(value, out);
    return take_cursor(to, out, LANE);
}

void weir_json_encode(weir_json_encoder *encoder, const weir_columns *columns,
                      const weir_value *values, char after, weir_buffer *out)
{
    key_list *keys = &encoder->lists[columns->id % REMEMBERED_LISTS];

    if ((columns->id == 0 || keys->id != columns->id) && !prepare_keys(keys, columns)) {
        out->failed = true;
        return;
    }

    const char *key = keys->text.data;
    const size_t *sizes = (const size_t *)keys->sizes.data;
    cursor to;
    if (!take_cursor(&to, out, LANE))
        return;
    if (columns->count == 0)
        *to.at++ = '{';
    for (size_t i = 0, count = columns->count; i < count; key += sizes[i++])
        if (!put_member(&to, key, sizes[i], &values[i], out))
            return;
    *to.at++ = '}';
    *to.at++ = after;
    out->size = (size_t)(to.at - out->data);
}
