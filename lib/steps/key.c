#include "key.h"

#include <string.h>

/* Neither byte is found in UTF-8. Bytes of any other kind are added in base64. */
static const char END = '\xFF', NOTHING = '\xFE';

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

void weir__key_add(weir_buffer *key, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    weir_value shown = *value;
    size_t size;

    if (value->type == WEIR_TEXT) {
        weir_buffer_append(key, value->text, value->size);
    } else if (value->type == WEIR_NULL) {
        weir_buffer_append(key, &NOTHING, 1);
    } else if (value->type == WEIR_DECIMAL || value->type == WEIR_FLOAT) {
        add_number(key, *value);
    } else if (value->type == WEIR_BYTES) {
        weir_value_to_json(value, key);
    } else {
        shown.scale = 0;
        const char *text = weir_value_print(&shown, room, &size);
        weir_buffer_append(key, text, size);
    }
    weir_buffer_append(key, &END, 1);
}

void weir__key_make(weir_buffer *key, const weir__picks *columns, const weir_record *record)
{
    key->size = 0;
    for (size_t i = 0; i < columns->count; i++) {
        weir_value value = weir__pick_value(&columns->items[i], record);
        weir__key_add(key, &value);
    }
}

void weir__key_look_ahead(weir_buffer *key, const weir__picks *columns, const weir__table *table,
                          weir_record *const *records, size_t count, size_t at)
{
    enum { AHEAD = 32 };
    uint64_t hashes[AHEAD];
    size_t made = 0;

    if (at % AHEAD != 0 || columns->count == 0 || !weir__table_is_large(table))
        return;
    for (; made < AHEAD && at + made < count; made++) {
        weir__key_make(key, columns, records[at + made]);
        hashes[made] = weir__table_fetch_slot(table, key);
    }
    for (size_t i = 0; i < made; i++)
        weir__table_fetch_entry(table, hashes[i]);
}

void weir__value_quote(const weir_value *value, weir_buffer *out)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);

    if (value->type == WEIR_NULL)
        weir_buffer_printf(out, "null");
    else
        weir_text_quote(text, size, out);
}

weir_status weir__key_reject(weir_context *context, weir_record *record, const weir__picks *columns,
                             const char *before, const char *after)
{
    weir_buffer shown = {0};

    weir_buffer_printf(&shown, "%s", before);
    for (size_t i = 0; i < columns->count; i++) {
        weir_value value = weir__pick_value(&columns->items[i], record);
        weir_buffer_printf(&shown, "%s%s ", i > 0 ? ", " : "", columns->items[i].from.name);
        weir__value_quote(&value, &shown);
    }
    weir_status status = shown.failed
                             ? WEIR_NO_MEMORY
                             : weir_record_reject(context, record, "%s%s", shown.data, after);
    weir_buffer_free(&shown);
    return status;
}
