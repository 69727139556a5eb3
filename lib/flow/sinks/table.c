#include "table.h"

#include "flow/operators/operator.h"

#include <inttypes.h>
#include <string.h>

enum { PLACINGS = 32 };

/* Where each column of one list stands in the layout. */
typedef struct placing {
    const weir_columns *columns;
    const size_t *at;
} placing;

static weir_status add_name(weir_context *context, weir__table_layout *layout, const char *name)
{
    const weir_columns *wider =
        weir__columns_extend(layout->columns, name, &context->op->common->session->texts);

    if (wider == NULL)
        return WEIR_NO_MEMORY;
    layout->columns = wider;
    return WEIR_OK;
}

weir_status weir__layout_expect(weir_context *context, weir__table_layout *layout,
                                const weir_schema *schema)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < schema->count && status == WEIR_OK; i++)
        status = add_name(context, layout, schema->columns[i].name);
    return status;
}

weir_status weir__layout_add(weir_context *context, weir__table_layout *layout,
                             const weir_record *record, weir_name name)
{
    uint64_t limit = weir_context_settings(context)->max_columns;

    if (weir__columns_find_exactly(layout->columns, name) >= 0)
        return WEIR_OK;
    if (layout->columns->count >= limit)
        return weir_record_fail(context, record,
                                "the records have more than %" PRIu64
                                " columns between them; max_columns raises the limit",
                                limit);
    if (memchr(name.text, '\0', name.size) != NULL)
        return weir_record_fail(context, record, "a column's name holds a NUL character");
    return add_name(context, layout, name.text);
}

weir_status weir__layout_cover(weir_context *context, weir__table_layout *layout,
                               const weir_record *record)
{
    const weir_columns *columns = record->columns;
    weir_status status = WEIR_OK;

    if (weir__layout_has_seen(layout, columns))
        return WEIR_OK;
    atomic_store_explicit(&layout->seen[columns->id % WEIR__LAYOUT_MEMORY], columns->id,
                          memory_order_relaxed);
    for (size_t i = 0; i < columns->count && status == WEIR_OK; i++)
        status = weir__layout_add(context, layout, record, columns->names[i]);
    /* Records whose list is the layout's own are rows as they are. */
    if (columns->id != 0 && weir__columns_have(layout->columns, columns->names, columns->count))
        layout->columns = columns;
    return status;
}

weir_status weir__layout_publish(weir_context *context, weir__table_layout *layout)
{
    const weir_columns *listed =
        weir_context_columns(context, layout->columns->names, layout->columns->count);

    if (listed == NULL)
        return WEIR_NO_MEMORY;
    layout->columns = listed;
    return WEIR_OK;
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

/* Gives a row of `cells` to each record whose columns are not the table's. */
static weir_status spread(weir_context *context, const weir_rows *rows, const weir_value **values,
                          weir_value *cells)
{
    const weir_columns *table = rows->columns;
    placing placings[PLACINGS] = {0};

    for (size_t row = 0; row < rows->count; row++) {
        const weir_record *record = rows->records[row];
        placing *known = &placings[record->columns->id % PLACINGS];

        if (record->columns == table)
            continue;
        if (known->at == NULL || known->columns != record->columns) {
            weir_status status = place(context, table, record, known);
            if (status != WEIR_OK)
                return status;
        }
        values[row] = cells;
        for (size_t i = 0; i < table->count; i++)
            cells[i] = (weir_value){.flags = WEIR_ABSENT};
        for (size_t i = 0; i < record->columns->count; i++)
            cells[known->at[i]] = record->values[i];
        cells += table->count;
    }
    return WEIR_OK;
}

weir_status weir__layout_fill(weir_context *context, weir__target_batch *batch, weir_rows *rows)
{
    const weir_value **values = (const weir_value **)weir_buffer_reserve(
        &batch->values, (rows->count + 1) * sizeof(weir_value *));
    size_t misfits = 0;

    if (values == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < rows->count; i++) {
        values[i] = rows->records[i]->values;
        misfits += rows->records[i]->columns != rows->columns;
    }
    rows->values = values;
    if (misfits == 0)
        return WEIR_OK;

    weir_value *cells = (weir_value *)weir_buffer_reserve(
        &batch->cells, (misfits * rows->columns->count + 1) * sizeof *cells);
    return cells == NULL ? WEIR_NO_MEMORY : spread(context, rows, values, cells);
}
