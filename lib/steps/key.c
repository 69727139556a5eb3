#include "key.h"

#include "values.h"

/* This byte is found in no value's key. */
static const char BETWEEN = '\xFF';

void weir__key_add(weir_buffer *key, size_t index, const weir_value *value)
{
    size_t size = value->type == WEIR_TEXT ? value->size : 0, gap = index > 0;
    char *at = size + gap > 0 ? weir__extend(key, size + gap) : NULL;

    if (at != NULL) {
        *at = BETWEEN;
        if (size > 0)
            memcpy(at + gap, value->text, size);
    }
    if (value->type != WEIR_TEXT)
        weir_value_to_key(value, key);
}

void weir__key_add_columns(weir_buffer *key, const weir__column_list *columns,
                           const weir_record *record)
{
    for (size_t i = 0; i < columns->count; i++) {
        static const weir_value none = {0};
        const weir_value *value = weir_record_get(record, &columns->items[i].from);
        weir__key_add(key, i, value != NULL ? value : &none);
    }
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
