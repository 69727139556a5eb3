#include "key.h"

#include "values.h"

/* This byte is found in no value's key. */
static const char BETWEEN = '\xFF';

void weir__key_add(weir_buffer *key, size_t index, const weir_value *value)
{
    if (index > 0)
        weir__append(key, &BETWEEN, 1);
    if (value->type == WEIR_TEXT)
        weir__append(key, value->text, value->size);
    else
        weir_value_to_key(value, key);
}

void weir__key_add_columns(weir_buffer *key, const weir__column_list *columns,
                           const weir_record *record)
{
    for (size_t i = 0; i < columns->count; i++) {
        weir_value value = weir__listed_value(&columns->items[i], record);
        weir__key_add(key, i, &value);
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
