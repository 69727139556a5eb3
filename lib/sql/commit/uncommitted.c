#include "uncommitted.h"

#include <stdlib.h>
#include <string.h>

bool weir__uncommitted_add(weir__uncommitted *list, weir__uncommitted_row row)
{
    weir_buffer *storage = &list->storage;

    weir_buffer_append(storage, &row, sizeof row);
    if (storage->failed)
        return false;
    list->rows = (weir__uncommitted_row *)(storage->data + storage->size) - ++list->count;
    return true;
}

static weir_value *copy_values(const weir_value *values, size_t count, size_t *size)
{
    *size = count * sizeof *values;
    for (size_t i = 0; i < count; i++)
        *size += weir_value_has_bytes(&values[i]) ? values[i].size : 0;

    weir_value *copy = malloc(*size + 1);
    if (copy == NULL)
        return NULL;
    char *bytes = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = values[i];
        if (weir_value_has_bytes(&values[i]) && values[i].size > 0) {
            copy[i].text = memcpy(bytes, values[i].text, values[i].size);
            bytes += values[i].size;
        }
    }
    return copy;
}

bool weir__uncommitted_copy(weir__uncommitted *list, size_t width)
{
    for (size_t i = list->count; i > 0 && !list->rows[i - 1].is_copy; i--) {
        weir__uncommitted_row *row = &list->rows[i - 1];
        size_t size, raw_size = weir_record_origin(row->record).raw_size;

        row->is_copy = true;
        row->values = copy_values(row->values, width, &size);
        size += row->record->columns->count * sizeof(weir_value) + 2 * raw_size + 2 * sizeof *row;
        row->record = weir_record_keep(row->record);
        list->copied_size += size;
        if (row->values == NULL || row->record == NULL)
            return false;
    }
    return true;
}

void weir__uncommitted_release(weir__uncommitted *list, size_t count)
{
    for (; count > 0; count--, list->count--, list->rows++) {
        free(list->rows->refusal);
        if (list->rows->is_copy) {
            free(list->rows->record);
            free((void *)list->rows->values);
        }
    }
    if (list->count == 0)
        list->storage.size = list->copied_size = 0;
}

void weir__uncommitted_free(weir__uncommitted *list)
{
    weir__uncommitted_release(list, list->count);
    weir_buffer_free(&list->storage);
}
