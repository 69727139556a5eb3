/* Turning the rows of a database source into records. */
#include "query_source.h"

#include <weir/nested.h>

/* SQLite keeps a decimal as an integer or a double. This gives it back the column's decimals. */
static weir_status restore_decimal(weir__query_source *self, const weir_record *record, int scale,
                                   weir_value *value)
{
    weir_value zero = {.type = WEIR_DECIMAL,
                       .scale = (int16_t)(scale <= WEIR_DECIMAL_SCALE ? scale : 0)};
    weir_value number = *value;
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = value->type == WEIR_FLOAT ? weir_value_print(value, room, &size) : NULL;

    /* A number that prints with an exponent is not a fixed-point decimal, and is left as it is. */
    if (text != NULL ? !weir_value_read_plain_number(text, size, &number)
                     : value->type != WEIR_INTEGER)
        return WEIR_OK;
    weir_status status = weir_value_compute(WEIR_ADD, &number, &zero, value, &self->scratch, NULL);
    return status == WEIR_OK ? weir_record_adopt(record, value) : status;
}

/* Returns NULL, or what is wrong with the text. */
static const char *check_text(const weir_declaration *declared, size_t max_depth, weir_value *value)
{
    if (weir_text_valid_prefix(value->text, value->size) != value->size) {
        value->type = WEIR_BYTES;
        return "is not UTF-8";
    }
    if (declared->type == WEIR_JSON &&
        !weir_nested_read(value->text, value->size, max_depth, value))
        return "is not JSON, or is nested deeper than max_depth";
    return NULL;
}

/* A row's number stands in for its line. */
static weir_status add_row(weir_context *context, weir__query_source *self, const weir_value *row,
                           weir_block *block, size_t *size)
{
    weir_record *record = weir_block_add(block, self->columns, ++self->rows_read, NULL, 0);
    size_t max_depth = weir_context_settings(context)->max_depth;
    const char *bad_column = NULL, *fault = NULL;

    if (record == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < self->columns->count; i++) {
        const weir_declaration *declared = &self->outputs[i].declared;
        weir_value *value = &record->values[i];

        *value = row[i];
        *size += weir_value_has_bytes(value) ? value->size : 0;
        if (weir_record_adopt(record, value) != WEIR_OK)
            return WEIR_NO_MEMORY;
        if (declared->advisory && declared->type == WEIR_DECIMAL &&
            restore_decimal(self, record, declared->scale, value) != WEIR_OK)
            return WEIR_NO_MEMORY;

        const char *found =
            value->type == WEIR_TEXT ? check_text(declared, max_depth, value) : NULL;
        if (found != NULL) {
            fault = found;
            bad_column = self->columns->names[i].text;
        }
    }
    return bad_column == NULL
               ? WEIR_OK
               : weir_record_reject(context, record, "column \"%s\" %s", bad_column, fault);
}

/* `*row` stays NULL for one that an increment leaves out, and at the end. */
static weir_status next_row(weir_context *context, weir__query_source *self, const weir_value **row,
                            bool *end)
{
    weir__connection *connection = self->connection;
    weir_status status = WEIR_OK;
    bool is_new = true;

    if (!self->has_fetched_all) {
        weir_db_result result = connection->driver->fetch(
            connection->link, &self->query.statement.prepared, self->row, &self->has_fetched_all);
        if (result != WEIR_DB_OK)
            return weir__connection_status(context, connection, result);
    }
    if (self->has_fetched_all) {
        if (self->incremental != NULL)
            status = weir__increment_finish(context, &self->increment, row);
        *end = *row == NULL;
        return status;
    }
    if (self->incremental != NULL)
        status = weir__increment_judge(context, &self->increment, self->row, &is_new);
    *row = is_new ? self->row : NULL;
    return status;
}

weir_status weir__query_read(weir_context *context, void *arg, weir_block *block, bool *end)
{
    weir__query_source *self = arg;
    weir_status status = WEIR_OK;
    size_t size = 0;

    block->file = self->address.driver->name;
    block->line = self->rows_read + 1;
    self->connection->link->context = context;
    *end = false;
    while (status == WEIR_OK && !*end && !weir_block_is_full(block) && size <= block->wanted) {
        const weir_value *row = NULL;

        status = next_row(context, self, &row, end);
        if (status == WEIR_OK && row != NULL)
            status = add_row(context, self, row, block, &size);
        else
            size++; /* so that a long stretch of loaded rows does not keep the run from stopping */
    }
    return status;
}
