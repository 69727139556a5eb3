#include "layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PLACINGS = 32 };

/* Where each column of one list stands in the layout. */
typedef struct placing {
    const weir_columns *columns;
    const size_t *at;
} placing;

void weir__layout_free(weir__layout *layout)
{
    weir_buffer_free(&layout->names);
    free(layout->index.slots);
}

static const weir_name *names_of(const weir__layout *layout, size_t *count)
{
    *count = layout->names.size / sizeof(weir_name);
    return (const weir_name *)layout->names.data;
}

static weir_status add_name(weir_context *context, weir__layout *layout, weir_name name)
{
    name.text = weir_context_text(context, name.text);
    weir_buffer_append(&layout->names, &name, sizeof name);
    if (name.text == NULL || layout->names.failed)
        return WEIR_NO_MEMORY;

    size_t count;
    const weir_name *names = names_of(layout, &count);
    size_t first_unindexed = count - 1;
    if (weir__name_index_slots(count) > layout->index.slot_count) {
        uint32_t *slots = calloc(weir__name_index_slots(count), sizeof *slots);
        if (slots == NULL)
            return WEIR_NO_MEMORY;
        free(layout->index.slots);
        layout->index = (weir__name_index){slots, weir__name_index_slots(count)};
        first_unindexed = 0;
    }
    for (size_t i = first_unindexed; i < count; i++)
        weir__name_index_add(&layout->index, names, i);
    return WEIR_OK;
}

weir_status weir__layout_expect(weir_context *context, weir__layout *layout,
                                const weir_schema *schema)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < schema->count && status == WEIR_OK; i++) {
        const char *name = schema->columns[i].name;
        status = add_name(context, layout, (weir_name){name, strlen(name)});
    }
    return status;
}

weir_status weir__layout_add(weir_context *context, weir__layout *layout, const weir_record *record,
                             weir_name name)
{
    uint64_t limit = weir_context_settings(context)->max_columns;
    size_t count;
    const weir_name *names = names_of(layout, &count);

    if (weir__name_index_find(&layout->index, names, count, name) >= 0)
        return WEIR_OK;
    if (count >= limit)
        return weir_record_fail(context, record,
                                "the records have more than %" PRIu64
                                " columns between them; max_columns raises the limit",
                                limit);
    if (memchr(name.text, '\0', name.size) != NULL)
        return weir_record_fail(context, record, "a column's name holds a NUL character");
    return add_name(context, layout, name);
}

weir_status weir__layout_cover(weir_context *context, weir__layout *layout,
                               const weir_record *record)
{
    const weir_columns *columns = record->columns;
    uint32_t *seen = &layout->seen[columns->id % WEIR__LAYOUT_MEMORY];
    weir_status status = WEIR_OK;

    if (*seen == columns->id && columns->id != 0)
        return WEIR_OK;
    *seen = columns->id;
    for (size_t i = 0; i < columns->count && status == WEIR_OK; i++)
        status = weir__layout_add(context, layout, record, columns->names[i]);
    return status;
}

weir_status weir__layout_publish(weir_context *context, weir__layout *layout)
{
    size_t count;
    const weir_name *names = names_of(layout, &count);

    if (layout->columns == NULL || layout->columns->count != count)
        layout->columns = weir_context_columns(context, names, count);
    return layout->columns == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

/* Two inputs may spell one column differently. A loose match will do for that, unless the record
 * has the table's spelling as well. */
static ptrdiff_t place_of(const weir_columns *table, const weir_columns *columns, size_t index)
{
    ptrdiff_t at = weir__columns_find_exactly(table, columns->names[index]);

    if (at >= 0)
        return at;
    at = weir_columns_find(table, columns->names[index].text);
    if (at >= 0 && weir_columns_find(columns, table->names[at].text) != (ptrdiff_t)index)
        return -1;
    return at;
}

static weir_status place(weir_context *context, const weir_columns *table,
                         const weir_record *record, placing *found)
{
    const weir_columns *columns = record->columns;
    size_t *at = weir_record_alloc(record, columns->count * sizeof *at);

    if (at == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < columns->count; i++) {
        ptrdiff_t index = place_of(table, columns, i);
        if (index < 0) {
            weir_record_fail(context, record,
                             "column \"%s\" was not there when the table was laid out",
                             columns->names[i].text);
            return WEIR_FAILED;
        }
        at[i] = (size_t)index;
    }
    *found = (placing){columns, at};
    return WEIR_OK;
}

static weir_status spread(weir_context *context, const weir_columns *table,
                          const weir_record *record, placing *placings, const weir_value **row)
{
    placing *known = &placings[record->columns->id % PLACINGS];

    if (known->at == NULL || known->columns != record->columns) {
        weir_status status = place(context, table, record, known);
        if (status != WEIR_OK)
            return status;
    }

    weir_value *values = weir_record_alloc(record, table->count * sizeof *values);
    if (values == NULL)
        return WEIR_NO_MEMORY;
    memset(values, 0, table->count * sizeof *values);
    for (size_t i = 0; i < record->columns->count; i++)
        values[known->at[i]] = record->values[i];
    *row = values;
    return WEIR_OK;
}

weir_status weir__layout_fill(weir_context *context, weir__share *share)
{
    weir_rows *rows = &share->rows;
    placing placings[PLACINGS] = {0};
    weir_status status = WEIR_OK;

    share->values.size = 0;
    const weir_value **values = (const weir_value **)weir_buffer_reserve(
        &share->values, (rows->count + 1) * sizeof(weir_value *));
    if (values == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        values[i] = rows->records[i]->values;
        if (rows->records[i]->columns != rows->columns)
            status = spread(context, rows->columns, rows->records[i], placings, &values[i]);
    }
    rows->values = values;
    return status;
}
