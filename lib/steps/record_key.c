#include "record_key.h"

#include "key.h"
#include "values.h"

#include <stdlib.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const weir_name *const *)a)->text, (*(const weir_name *const *)b)->text);
}

static bool are_usual(const weir_columns *columns, const weir_schema *usual)
{
    for (size_t i = 0; i < columns->count && columns->count == usual->count; i++) {
        ptrdiff_t found = weir_schema_find(usual, columns->names[i].text);
        if (found < 0 || strcmp(usual->columns[found].name, columns->names[i].text) != 0)
            return false;
    }
    return columns->count == usual->count;
}

static bool remember(weir__record_keys *memory, const weir_schema *usual,
                     const weir_columns *columns)
{
    const weir_name **sorted = (const weir_name **)(void *)weir_buffer_reserve(
        &memory->sorted, (columns->count + 1) * sizeof(const weir_name *));

    if (sorted == NULL)
        return false;
    for (size_t i = 0; i < columns->count; i++)
        sorted[i] = &columns->names[i];
    qsort(sorted, columns->count, sizeof(const weir_name *), compare_names);
    memory->columns_id = columns->id;
    memory->are_usual = are_usual(columns, usual);
    return true;
}

void weir__record_key_add(weir__record_keys *memory, const weir_schema *usual,
                          const weir_record *record, weir_buffer *key)
{
    const weir_columns *columns = record->columns;

    if ((columns->id == 0 || columns->id != memory->columns_id) &&
        !remember(memory, usual, columns)) {
        key->failed = true;
        return;
    }

    const weir_name *const *sorted = (const weir_name *const *)(void *)memory->sorted.data;
    weir__append(key, &memory->are_usual, 1);
    for (size_t i = 0; i < columns->count && !memory->are_usual; i++) {
        weir_value name = weir_value_text(sorted[i]->text, sorted[i]->size);
        weir__key_add(key, 1, &name);
    }
    for (size_t i = 0; i < columns->count; i++)
        weir__key_add(key, 1, &record->values[sorted[i] - columns->names]);
}

/* A sum does not depend on the order of the columns. */
uint64_t weir__record_key_hash(const weir_record *record, weir_buffer *scratch)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < record->columns->count; i++)
        sum += weir_value_hash(&record->values[i], 0, scratch);
    return sum;
}
