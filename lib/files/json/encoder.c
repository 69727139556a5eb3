/* Most values are short text with nothing to escape. Those are copied and checked in one pass, and
 * keys are escaped once for each list of columns. Everything else goes to weir_value_to_json(). */
#include <weir/json.h>

#include "files/common/plain_text.h"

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

static const special_bytes escaped = {'"', '\\', ' ' - 1};

/* Where the writing of an object has got to. */
typedef struct members {
    const char *key;
    const size_t *key_size;
    const weir_value *value, *end;
} members;

/* Writes members for as long as they are short plain text, which takes no call and no look at the
 * room that is left. */
SHARED char *put_short_members(piece_copier *copy, char *out, members *next)
{
    for (; next->value < next->end; next->value++) {
        const char *text = next->value->text;
        size_t size = next->value->size, key_size = *next->key_size;
        if (next->value->type != WEIR_TEXT || (size | key_size) >= TEXT_PIECE ||
            !may_read_on(text, size))
            break;
        memcpy(out, next->key, TEXT_PIECE);
        char *quote = out + key_size;
        if (!copy(quote + 1, text, size, escaped))
            break;
        quote[0] = quote[size + 1] = '"';
        out = quote + size + 2;
        next->key += key_size;
        next->key_size++;
    }
    return out;
}

SHARED bool put_member(piece_copier *copy, cursor *to, members *next, weir_buffer *out)
{
    const weir_value *value = next->value++;
    size_t size = value->type == WEIR_TEXT ? value->size : 0, key_size = *next->key_size++;

    if (!make_room(to, out, key_size + size + TEXT_PIECE + 1))
        return false;
    for (size_t at = 0; at < key_size; at += TEXT_PIECE)
        memcpy(to->at + at, next->key + at, TEXT_PIECE);
    to->at += key_size;
    next->key += key_size;

    if (value->type == WEIR_TEXT && copy_plain(copy, to->at + 1, value->text, size, escaped)) {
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
    /* Enough for all members if they are short, and the object's end. */
    const size_t room = (2 * count + 1) * TEXT_PIECE;
    members next = {keys->text.data, (const size_t *)keys->sizes.data, values,
                    count > 0 ? values + count : values};
    cursor to;

    if (!take_cursor(&to, out, room))
        return;
    if (count == 0)
        *to.at++ = '{';
    for (;;) {
        to.at = put_short_members(copy, to.at, &next);
        if (next.value == next.end)
            break;
        if (!put_member(copy, &to, &next, out) || !make_room(&to, out, room))
            return;
    }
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

weir_status weir_json_encoder_open(weir_context *context, void *self, void **made)
{
    weir_json_encoder *encoder = calloc(1, sizeof *encoder);

    (void)context, (void)self;
    if (encoder == NULL)
        return WEIR_NO_MEMORY;
    encoder->put_object = portable_put_object;
#ifdef AVX2
    if (has_avx2())
        encoder->put_object = avx2_put_object;
#endif
    *made = encoder;
    return WEIR_OK;
}

void weir_json_encoder_close(void *self, void *made)
{
    weir_json_encoder *encoder = made;

    (void)self;
    for (size_t i = 0; i < REMEMBERED_LISTS; i++) {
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
