/* Most values are short text with nothing to escape. Those are copied and checked in one pass, and
 * keys are escaped once for each list of columns. Everything else goes to weir_value_to_json(). */
#include <weir/json.h>

#include "plain_text.h"

#include <stdlib.h>

enum { REMEMBERED_LISTS = 32 };

/* What goes before each value: `{"a":`, then `,"b":` and so on. */
typedef struct key_list {
    uint32_t id;
    weir_buffer text;  /* followed by a spare piece, so that keys are copied in whole pieces */
    weir_buffer sizes; /* a size_t for each key */
} key_list;

struct weir_json_encoder {
    void (*put_object)(const key_list *keys, const weir_value *values, size_t count, char after,
                       weir_buffer *out);
    key_list lists[REMEMBERED_LISTS];
};

static bool prepare_keys(key_list *keys, const weir_columns *columns)
{
    static const char spare[TEXT_PIECE];

    keys->text.size = keys->sizes.size = 0;
    for (size_t i = 0; i < columns->count; i++) {
        size_t start = keys->text.size;
        weir_buffer_append(&keys->text, i == 0 ? "{" : ",", 1);
        weir_text_to_json(columns->names[i].text, columns->names[i].size, &keys->text);
        weir_buffer_append(&keys->text, ":", 1);
        size_t size = keys->text.size - start;
        weir_buffer_append(&keys->sizes, &size, sizeof size);
    }
    weir_buffer_append(&keys->text, spare, sizeof spare);

    bool prepared = !keys->text.failed && !keys->sizes.failed;
    keys->id = prepared ? columns->id : 0;
    return prepared;
}

/* Leaves room for the object's end. */
SHARED bool put_member(piece_copier *copy, cursor *to, const char *key, size_t key_size,
                       const weir_value *value, weir_buffer *out)
{
    const special_bytes escaped = {'"', '\\', ' ' - 1};
    const char *text = value->text;
    bool is_text = value->type == WEIR_TEXT;
    size_t size = is_text ? value->size : 0;

    if (!make_room(to, out, key_size + size + TEXT_PIECE + 1))
        return false;
    memcpy(to->at, key, TEXT_PIECE);
    if (__builtin_expect(key_size > TEXT_PIECE, 0))
        memcpy(to->at, key, key_size);
    to->at += key_size;

    if (__builtin_expect(is_text && copy_plain(copy, to->at + 1, text, size, escaped), 1)) {
        to->at[0] = to->at[size + 1] = '"';
        to->at += size + 2;
        return true;
    }
    leave_cursor(*to, out);
    weir_value_to_json(value, out);
    return take_cursor(to, out, TEXT_PIECE);
}

SHARED void put_object(piece_copier *copy, const key_list *keys, const weir_value *values,
                       size_t count, char after, weir_buffer *out)
{
    const char *key = keys->text.data;
    const size_t *size = (const size_t *)keys->sizes.data;
    cursor to;

    if (!take_cursor(&to, out, TEXT_PIECE))
        return;
    if (count == 0)
        *to.at++ = '{';
    for (; count > 0; count--, key += *size++)
        if (!put_member(copy, &to, key, *size, values++, out))
            return;
    *to.at++ = '}';
    *to.at++ = after;
    leave_cursor(to, out);
}

static void portable_put_object(const key_list *keys, const weir_value *values, size_t count,
                                char after, weir_buffer *out)
{
    put_object(copy_piece, keys, values, count, after, out);
}

#ifdef AVX2
AVX2 static void avx2_put_object(const key_list *keys, const weir_value *values, size_t count,
                                 char after, weir_buffer *out)
{
    put_object(avx2_copy_piece, keys, values, count, after, out);
}
#endif

weir_json_encoder *weir_json_encoder_create(void)
{
    weir_json_encoder *encoder = calloc(1, sizeof *encoder);

    if (encoder == NULL)
        return NULL;
    encoder->put_object = portable_put_object;
#ifdef AVX2
    if (has_avx2())
        encoder->put_object = avx2_put_object;
#endif
    return encoder;
}

void weir_json_encoder_destroy(weir_json_encoder *encoder)
{
    for (size_t i = 0; encoder != NULL && i < REMEMBERED_LISTS; i++) {
        weir_buffer_free(&encoder->lists[i].text);
        weir_buffer_free(&encoder->lists[i].sizes);
    }
    free(encoder);
}

void weir_json_encode(weir_json_encoder *encoder, const weir_columns *columns,
                      const weir_value *values, char after, weir_buffer *out)
{
    key_list *keys = &encoder->lists[columns->id % REMEMBERED_LISTS];

    if ((columns->id == 0 || keys->id != columns->id) && !prepare_keys(keys, columns))
        out->failed = true;
    else
        encoder->put_object(keys, values, columns->count, after, out);
}
