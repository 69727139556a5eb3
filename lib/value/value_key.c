/* Values as keys. */
#include <weir/value.h>

#include <string.h>
#include <xxhash.h>

/* This byte is not found in UTF-8. */
static const char NOTHING = '\xFE';

static void add_number(weir_buffer *key, weir_value number)
{
    char room[WEIR_VALUE_ROOM];
    weir_buffer scratch = {0};
    size_t size;

    /* Going through text writes out any exponent. What is too large for that stays as it is. */
    if (number.type == WEIR_FLOAT || (number.flags & WEIR_SPELLED)) {
        const char *spelled = weir_value_print(&number, room, &size);
        weir_value plain = weir_value_text(spelled, size);
        if (weir_value_convert(&plain, WEIR_DECIMAL, NULL, &scratch, NULL) == WEIR_OK)
            number = plain;
    }
    const char *text = weir_value_print(&number, room, &size);
    if (memchr(text, '.', size) != NULL && memchr(text, 'e', size) == NULL &&
        memchr(text, 'E', size) == NULL) {
        while (text[size - 1] == '0')
            size--;
        size -= text[size - 1] == '.';
    }
    bool is_minus_zero = size == 2 && memcmp(text, "-0", 2) == 0;
    weir_buffer_append(key, text + is_minus_zero, size - is_minus_zero);
    key->failed |= scratch.failed;
    weir_buffer_free(&scratch);
}

void weir_value_to_key(const weir_value *value, weir_buffer *key)
{
    char room[WEIR_VALUE_ROOM];
    weir_value shown = *value;
    size_t size;

    if (value->type == WEIR_NULL) {
        weir_buffer_append(key, &NOTHING, 1);
    } else if (value->type == WEIR_DECIMAL || value->type == WEIR_FLOAT) {
        add_number(key, *value);
    } else if (value->type == WEIR_BYTES) {
        weir_value_to_json(value, key);
    } else {
        shown.scale = 0; /* a timestamp's offset */
        const char *text = weir_value_print(&shown, room, &size);
        weir_buffer_append(key, text, size);
    }
}

uint64_t weir_value_hash(const weir_value *value, uint64_t seed, weir_buffer *scratch)
{
    if (value->type == WEIR_TEXT)
        return XXH3_64bits_withSeed(value->text, value->size, seed);
    scratch->size = 0;
    weir_value_to_key(value, scratch);
    return XXH3_64bits_withSeed(scratch->data, scratch->size, seed);
}
