#include "held_record.h"

#include "record/block.h"

#include <string.h>

weir_status weir__assign(weir_record *record, const weir_record *held)
{
    const weir_columns *columns = held->columns;

    if (columns->id == 0)
        columns = weir_record_columns(record, columns->names, columns->count);
    if (columns == NULL)
        return WEIR_NO_MEMORY;
    weir_status status = weir_record_reshape(record, columns, NULL);
    for (size_t i = 0; status == WEIR_OK && i < columns->count; i++) {
        record->values[i] = held->values[i];
        status = weir_record_adopt(record, &record->values[i]);
    }
    return status;
}

bool weir__take_origin(weir_record *copy, const weir__held_record *held)
{
    weir__record *whole = weir__record_of(copy);
    bool same_file = weir_record_origin(copy).file == held->file;

    whole->raw = NULL;
    whole->raw_size = 0;
    if (same_file)
        whole->line = held->line;
    return same_file;
}

size_t weir__held_record_size(const weir_record *record)
{
    const weir_columns *columns = record->columns;
    size_t size = sizeof(weir__held_record) + columns->count * sizeof(weir_value);

    if (columns->id == 0)
        size += weir__columns_size(columns->names, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        if (weir_value_has_bytes(&record->values[i]))
            size += record->values[i].size;
    return size;
}

void weir__hold(const weir_record *record, weir__held_record *held)
{
    const weir_columns *columns = record->columns;
    weir_origin origin = weir_record_origin(record);
    weir_value *values = (weir_value *)(held + 1);
    char *end = (char *)(values + columns->count);

    if (columns->id == 0) {
        columns = weir__columns_place(end, columns->names, columns->count);
        end += weir__columns_size(columns->names, columns->count);
    }
    *held = (weir__held_record){{columns, values}, origin.file, origin.line};
    for (size_t i = 0; i < columns->count; i++) {
        values[i] = record->values[i];
        if (weir_value_has_bytes(&values[i]) && values[i].size > 0) {
            values[i].text = memcpy(end, values[i].text, values[i].size);
            end += values[i].size;
        }
    }
}
