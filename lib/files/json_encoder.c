/* Most values are short text with nothing to escape. Those are copied and checked in one pass, and
 * keys are escaped once for each list of columns. Everything else goes to weir_value_to_json(). */
#include <weir/json.h>

#include <stdlib.h>
#include <string.h>

enum { LANE = 16, REMEMBERED_LISTS = 32 };

typedef unsigned char byte_lane __attribute__((vector_size(LANE)));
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

/* Copies the first and the last `width` bytes, which between them are all of the text. */
static inline word_lane copy_ends(char *to, const char *from, size_t size, size_t width)
{
    uint64_t head = 0, tail = 0;

    memcpy(&head, from, width);
    memcpy(&tail, from + size - width, width);
    memcpy(to, &head, width);
    memcpy(to + size - width, &tail, width);

    uint64_t used = 0;
    memset(&used, 0xff, width);
    return bytes_to_escape((byte_lane)(word_lane){head, tail}) & (word_lane){used, used};
}

/* Returns whether the copy needs no escapes. It reads nothing outside the text. */
static inline bool copy_plain(char *to, const char *from, size_t size)
{
    word_lane found = {0};

    if (size >= LANE) {
        for (size_t at = 0; at < size - LANE; at += LANE)
            found |= copy_lane(to + at, from + at);
        found |= copy_lane(to + size - LANE, from + size - LANE);
    } else if (size >= 8) {
        found = copy_ends(to, from, size, 8);
    } else if (size >= 4) {
        found = copy_ends(to, from, size, 4);
    } else if (size >= 2) {
        found = copy_ends(to, from, size, 2);
    } else if (size == 1) {
        found = copy_ends(to, from, size, 1);
    }
    return (found[0] | found[1]) == 0;
}

static inline char *room_for(weir_buffer *out, size_t size)
{
    return out->capacity - out->size >= size ? out->data + out->size
                                             : weir_buffer_reserve(out, size);
}

static inline void put_member(const char *key, size_t key_size, const weir_value *value,
                              weir_buffer *out)
{
    bool is_text = value->type == WEIR_TEXT;
    size_t size = is_text ? value->size : 0;
    size_t key_end = out->size + key_size;
    char *to = room_for(out, key_size + size + LANE);

    if (to == NULL)
        return;
    for (size_t at = 0; at < key_size; at += LANE)
        memcpy(to + at, key + at, LANE);
    to += key_size;

    if (is_text && copy_plain(to + 1, value->text, size)) {
        to[0] = to[size + 1] = '"';
        out->size = key_end + size + 2;
    } else {
        out->size = key_end;
        weir_value_to_json(value, out);
    }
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
    size_t count = columns->count;
    if (count == 0)
        weir_buffer_append(out, "{", 1);
    for (size_t i = 0; i < count; key += sizes[i++])
        put_member(key, sizes[i], &values[i], out);

    char *end = room_for(out, 2);
    if (end != NULL) {
        end[0] = '}';
        end[1] = after;
        out->size += 2;
    }
}
