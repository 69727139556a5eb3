/* Turning records into rows for the table. */
#include "sql/common/column_fit.h"
#include "table.h"

static weir_status reject_misfit(weir_context *context, weir_record *record, const char *column,
                                 const weir_value *value, weir__complaint complaint)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);
    weir_buffer quoted = {0};

    weir_text_quote(text, size, &quoted);
    weir_status status = quoted.failed || complaint == weir__fit_no_memory
                             ? WEIR_NO_MEMORY
                             : weir_record_reject(context, record, "column \"%s\": %s %s", column,
                                                  quoted.data, complaint);
    weir_buffer_free(&quoted);
    return status;
}

static weir__complaint check_key(const weir__table_target *self, const weir_value *row,
                                 size_t *failed)
{
    for (size_t i = 0; i < self->required.count; i++) {
        *failed = self->required.items[i];
        if (row[*failed].type == WEIR_NULL)
            return "is empty, and a key cannot be";
    }
    return NULL;
}

weir_status weir__table_encode(weir_context *context, void *arg, const weir_rows *rows)
{
    const weir__table_target *self = arg;
    const weir__column_set *loaded = &self->loaded;
    const weir_db_dialect *dialect = self->address.driver->dialect;
    size_t row_size = loaded->count * sizeof(weir_value);
    weir_status status = WEIR_OK;

    if (rows->count > 0 && weir_buffer_reserve(rows->encoded, rows->count * row_size) == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        weir_value *fitted = (weir_value *)(rows->encoded->data + rows->encoded->size);
        size_t at;
        weir__complaint complaint = weir__fit_row(dialect, loaded->types, loaded->count,
                                                  rows->records[i], rows->values[i], fitted, &at);
        if (complaint == NULL)
            complaint = check_key(self, fitted, &at);
        if (complaint == NULL)
            rows->encoded->size += row_size;
        else
            status = reject_misfit(context, rows->records[i], loaded->names[at],
                                   &rows->values[i][at], complaint);
    }
    return status;
}
