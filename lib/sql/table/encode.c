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

static weir__complaint check_absence(const weir__table_target *self, size_t ordinal)
{
    if (self->defaults.exist == NULL || !self->defaults.exist[ordinal])
        return NULL;
    /* Its default could be an old row's key, whose children would then change their parent. */
    for (size_t i = 0; i < self->referred.count; i++) {
        if (self->referred.items[i] == ordinal)
            return "is absent, and other rows refer to this column";
    }
    if (self->route->is_staged && !weir__table_can_stage_default(self, ordinal))
        return "is absent, and the staging table of this load cannot compute its default";
    return NULL;
}

/* Fits each stretch of values between absent ones, which stay as they are. */
static weir__complaint fit_sparse(const weir__table_target *self, const weir_record *record,
                                  const weir_value *values, weir_value *fitted, size_t *failed)
{
    const weir__column_set *loaded = &self->loaded;

    for (size_t first = 0, end = 0; first < loaded->count; first = ++end) {
        while (end < loaded->count && !weir__is_absent(&values[end]))
            end++;

        weir__complaint complaint =
            end == first
                ? NULL
                : weir__fit_row(self->address.driver->dialect, loaded->types + first, end - first,
                                record, values + first, fitted + first, failed);
        if (complaint != NULL) {
            *failed += first;
            return complaint;
        }
        if (end == loaded->count)
            break;
        *failed = end;
        complaint = check_absence(self, end);
        if (complaint != NULL)
            return complaint;
        fitted[end] = values[end];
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
        weir_record *record = rows->records[i];
        weir__complaint complaint = record->columns == rows->columns
                                        ? weir__fit_row(dialect, loaded->types, loaded->count,
                                                        record, rows->values[i], fitted, &at)
                                        : fit_sparse(self, record, rows->values[i], fitted, &at);
        if (complaint == NULL)
            complaint = check_key(self, fitted, &at);
        if (complaint == NULL)
            rows->encoded->size += row_size;
        else
            status =
                reject_misfit(context, record, loaded->names[at], &rows->values[i][at], complaint);
    }
    return status;
}
