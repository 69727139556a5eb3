#include "key.h"

#include "values.h"

#include <stdlib.h>
#include <string.h>

/* Neither byte is found in UTF-8. Bytes of any other kind are added in base64. */
static const char BETWEEN = '\xFF', NOTHING = '\xFE';

enum { KEYS_AT_ONCE = 32 };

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

void weir__key_add(weir_buffer *key, size_t index, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    weir_value shown = *value;
    size_t size;

    if (index > 0)
        weir_buffer_append(key, &BETWEEN, 1);
    if (value->type == WEIR_TEXT) {
        weir_buffer_append(key, value->text, value->size);
    } else if (value->type == WEIR_NULL) {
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

typedef struct key_maker {
    const weir__column_list *columns;
    weir_buffer bytes;
    /* For whole records: pointers to the names of `sorted_columns`, in alphabetical order. */
    weir_buffer sorted;
    const weir_columns *sorted_columns;
} key_maker;

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const weir_name *const *)a)->text, (*(const weir_name *const *)b)->text);
}

static void add_whole_record(key_maker *maker, const weir_record *record)
{
    const weir_columns *columns = record->columns;
    const weir_name **sorted = (const weir_name **)weir_buffer_reserve(
        &maker->sorted, (columns->count + 1) * sizeof *sorted);

    if (sorted == NULL)
        return;
    if (columns != maker->sorted_columns) {
        for (size_t i = 0; i < columns->count; i++)
            sorted[i] = &columns->names[i];
        qsort(sorted, columns->count, sizeof *sorted, compare_names);
        maker->sorted_columns = columns;
    }
    for (size_t i = 0; i < columns->count; i++) {
        weir_value name = weir_value_text(sorted[i]->text, sorted[i]->size);
        weir__key_add(&maker->bytes, 2 * i, &name);
        weir__key_add(&maker->bytes, 2 * i + 1, &record->values[sorted[i] - columns->names]);
    }
}

/* A key whose `bytes` are NULL has been added to the maker's, which may still move. */
static void draft_key(key_maker *maker, const weir_record *record, weir__key *key)
{
    const weir__column_list *columns = maker->columns;
    size_t start = maker->bytes.size;

    if (columns == NULL)
        add_whole_record(maker, record);
    for (size_t i = 0; columns != NULL && i < columns->count; i++) {
        weir_value value = weir__listed_value(&columns->items[i], record);
        if (columns->count == 1 && value.type == WEIR_TEXT) {
            *key = (weir__key){.bytes = value.text, .size = value.size};
            return;
        }
        weir__key_add(&maker->bytes, i, &value);
    }
    *key = (weir__key){.size = maker->bytes.size - start};
}

static weir_status make_keys(key_maker *maker, weir_record *const *records, size_t count,
                             weir__key *keys)
{
    maker->bytes.size = 0;
    for (size_t i = 0; i < count; i++)
        draft_key(maker, records[i], &keys[i]);
    if (maker->bytes.failed || maker->sorted.failed)
        return WEIR_NO_MEMORY;

    for (size_t i = 0, used = 0; i < count; i++) {
        if (keys[i].bytes == NULL && keys[i].size > 0) {
            keys[i].bytes = maker->bytes.data + used;
            used += keys[i].size;
        }
        keys[i] = weir__key_of(keys[i].bytes, keys[i].size);
    }
    return WEIR_OK;
}

weir_status weir__keys_visit(weir_context *context, const weir__column_list *columns,
                             const weir__key_table *table, weir_record *const *records,
                             size_t count, weir__key_visitor *visit, void *self)
{
    key_maker maker = {.columns = columns};
    weir_status status = WEIR_OK;

    for (size_t at = 0; status == WEIR_OK && at < count; at += KEYS_AT_ONCE) {
        size_t some = count - at < KEYS_AT_ONCE ? count - at : KEYS_AT_ONCE;
        weir__key keys[KEYS_AT_ONCE];

        status = make_keys(&maker, records + at, some, keys);
        if (status == WEIR_OK)
            weir__key_table_prefetch(table, keys, some);
        for (size_t i = 0; status == WEIR_OK && i < some; i++)
            status = visit(context, self, records[at + i], &keys[i]);
    }
    weir_buffer_free(&maker.bytes);
    weir_buffer_free(&maker.sorted);
    return status;
}

bool weir__key_is_lacking(weir_context *context, weir_record *record,
                          const weir__column_list *columns, weir_status *status)
{
    for (size_t i = 0; i < columns->count; i++) {
        weir_column *column = &columns->items[i].from;
        if (weir_record_get(record, column) == NULL) {
            *status = weir_record_reject(context, record, "the record has no column \"%s\"",
                                         column->name);
            return true;
        }
    }
    return false;
}

weir_status weir__key_reject(weir_context *context, weir_record *record,
                             const weir__column_list *columns, const char *before,
                             const char *after)
{
    weir_buffer shown = {0};

    weir_buffer_printf(&shown, "%s", before);
    for (size_t i = 0; i < columns->count; i++) {
        weir_value value = weir__listed_value(&columns->items[i], record);
        weir_buffer_printf(&shown, "%s%s ", i > 0 ? ", " : "", columns->items[i].from.name);
        weir__value_quote(&value, &shown);
    }
    weir_status status = shown.failed
                             ? WEIR_NO_MEMORY
                             : weir_record_reject(context, record, "%s%s", shown.data, after);
    weir_buffer_free(&shown);
    return status;
}
