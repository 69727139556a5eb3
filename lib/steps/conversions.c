#include "conversions.h"

#include "column_list.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

typedef struct weir__conversion {
    const weir_node *node;
    const char *type_name;
    weir_value_type type;
    weir_spelling spelling;
    bool has_common_marks, may_be_path;
    weir_texts nulls;
    weir_column column;
} conversion;

static const weir_option column_options[] = {
    {"type", WEIR_OPTION_TEXT, offsetof(conversion, type_name), "the column's type", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {"format", WEIR_OPTION_TEXT, offsetof(conversion, spelling.format), "", NULL, 0, NULL},
    {"decimal_mark", WEIR_OPTION_TEXT, offsetof(conversion, spelling.decimal_mark), "", NULL, 0,
     NULL},
    {"thousands_mark", WEIR_OPTION_TEXT, offsetof(conversion, spelling.thousands_mark), "", NULL, 0,
     NULL},
    {"nulls", WEIR_OPTION_TEXTS, offsetof(conversion, nulls), "", NULL, 0, NULL},
    {0},
};

static weir_status refuse_type(weir_context *context, const conversion *column)
{
    weir_nearest nearest = {.wanted = column->type_name};

    for (weir_value_type type = WEIR_TEXT; type <= WEIR_BYTES; type++)
        weir_nearest_offer(&nearest, weir_type_name(type));
    if (nearest.best == NULL)
        return weir_node_refuse(
            column->node, weir_context_error(context),
            "unknown type \"%s\"; the commonest are text, integer, decimal, date and timestamp",
            column->type_name);
    return weir_node_refuse(column->node, weir_context_error(context),
                            "unknown type \"%s\"; the nearest is \"%s\"", column->type_name,
                            nearest.best);
}

static bool find_type(const char *name, weir_value_type *type)
{
    static const struct {
        const char *name;
        weir_value_type type;
    } others[] = {{"string", WEIR_TEXT},  {"int", WEIR_INTEGER},  {"numeric", WEIR_DECIMAL},
                  {"double", WEIR_FLOAT}, {"bool", WEIR_BOOLEAN}, {"datetime", WEIR_TIMESTAMP},
                  {"base64", WEIR_BYTES}};

    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strcmp(name, others[i].name) == 0)
            name = weir_type_name(others[i].type);
    return weir_type_find(name, type);
}

/* Takes `decimal:1.234,5` apart. A date's or bytes' format may also follow a space, but other words
 * after one, as in `integer unsigned`, are a part of the type's name. */
static weir_status split_format(weir_context *context, conversion *column)
{
    const char *whole = column->type_name, *gap = whole + strcspn(whole, ": ");
    const char *format = gap + strspn(gap, ": ");
    weir_buffer name = {0};
    bool is_bytes = *format != '\0' && strncmp(whole, "bytes", strlen("bytes")) == 0;
    bool has_format = (*gap == ':' && *format != '\0') || strchr(format, '%') != NULL || is_bytes;

    if (!has_format || column->spelling.format != NULL)
        return WEIR_OK;
    weir_buffer_printf(&name, "%.*s", (int)(gap - whole), whole);
    column->type_name = name.failed ? NULL : weir_context_text(context, name.data);
    column->spelling.format = format;
    weir_buffer_free(&name);
    return column->type_name != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status read_column(weir_context *context, const weir__conversions *self,
                               conversion *column)
{
    weir_error *error = weir_context_error(context);
    weir_spelling *spelling = &column->spelling;

    column->column.name = column->node->key;
    column->may_be_path = strchr(column->column.name, '.') != NULL;
    column->nulls = self->nulls;
    weir_status status = weir_options_read(column_options, column->node, column, error);
    if (status != WEIR_OK || (status = split_format(context, column)) != WEIR_OK)
        return status;
    if (!find_type(column->type_name, &column->type) || column->type == WEIR_NULL)
        return refuse_type(context, column);

    bool is_number = column->type >= WEIR_INTEGER && column->type <= WEIR_FLOAT;
    column->has_common_marks = is_number && spelling->format == NULL &&
                               spelling->decimal_mark == NULL && spelling->thousands_mark == NULL;
    if (weir_spelling_check(spelling, column->type, error) != WEIR_OK)
        return weir_node_refuse(column->node, error, "%s: %s", column->node->key, error->message);
    return WEIR_OK;
}

weir_status weir__conversions_read(weir_context *context, weir__conversions *self)
{
    weir_status status = WEIR_OK;

    if (self->map == NULL)
        return WEIR_OK;
    if (self->map->kind != WEIR_NODE_MAP)
        return weir_node_refuse(self->map, weir_context_error(context),
                                "types takes a map from columns to types, such as {id: integer}");
    self->items = calloc(self->map->count + 1, sizeof *self->items);
    if (self->items == NULL)
        return WEIR_NO_MEMORY;
    for (; status == WEIR_OK && self->count < self->map->count; self->count++) {
        self->items[self->count].node = &self->map->items[self->count];
        status = read_column(context, self, &self->items[self->count]);
    }
    return status;
}

void weir__conversions_free(weir__conversions *self)
{
    free(self->items);
}

weir_status weir__conversions_bind(weir_context *context, weir__conversions *self,
                                   weir_schema *schema)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->count; i++) {
        conversion *column = &self->items[i];
        if (column->has_common_marks)
            column->spelling = weir__marks_in(schema, column->column.name);
        status = weir_schema_require(context, schema, column->node, column->column.name, NULL);
        if (status == WEIR_OK)
            status = weir__bind_result(context, schema, column->column.name, schema,
                                       column->column.name, column->type);
    }
    return status;
}

bool weir__is_mark(const weir_texts *marks, const char *text, size_t size)
{
    for (size_t i = 0; i < marks->count; i++) {
        const char *mark = marks->items[i].text;
        if (strlen(mark) == size && (size == 0 || memcmp(mark, text, size) == 0))
            return true;
    }
    return false;
}

static bool means_null(const conversion *column, const weir_value *value)
{
    const char *text = value->text;
    size_t size = value->size;

    if (value->type != WEIR_TEXT)
        return false;
    weir_text_trim(&text, &size);
    return weir__is_mark(&column->nulls, text, size);
}

/* Sets `*rejected` if the value does not fit. */
static weir_status convert(weir_context *context, const conversion *column, weir_record *record,
                           weir_value *value, weir_buffer *scratch, bool *rejected)
{
    weir_error error;

    if (column->nulls.count > 0 && means_null(column, value))
        *value = (weir_value){0};
    weir_status status =
        weir_value_convert(value, column->type, &column->spelling, scratch, &error);
    *rejected = status == WEIR_INVALID;
    if (*rejected)
        return weir_record_reject(context, record, "column \"%s\": %s", column->column.name,
                                  error.message);
    return status == WEIR_OK && scratch->size > 0 ? weir_record_adopt(record, value) : status;
}

/* A column at a time, for up to WEIR_PLAIN_BATCH records. */
static weir_status convert_batch(weir_context *context, const weir__conversions *self,
                                 weir_record **records, size_t count, weir_buffer *scratch)
{
    bool rejected[WEIR_PLAIN_BATCH] = {0};
    weir_value *values[WEIR_PLAIN_BATCH], nothing = {0};
    weir_status status = WEIR_OK;

    for (size_t at = 0; status == WEIR_OK && at < self->count; at++) {
        conversion *column = &self->items[at];
        uint64_t left = UINT64_MAX;
        for (size_t i = 0; i < count; i++) {
            weir_value *value = rejected[i] ? NULL : weir_record_get(records[i], &column->column);
            values[i] = value != NULL ? value : &nothing;
        }
        if (column->nulls.count == 0)
            left = weir_values_convert_plain(values, count, column->type, &column->spelling);
        for (size_t i = 0; status == WEIR_OK && i < count && left != 0; i++, left >>= 1)
            if ((left & 1) && values[i] != &nothing)
                status = convert(context, column, records[i], values[i], scratch, &rejected[i]);
        for (size_t i = 0; column->may_be_path && status == WEIR_OK && i < count; i++)
            if (!rejected[i] && values[i] != &nothing &&
                !weir_record_has(records[i], &column->column))
                status = weir_record_put_path(records[i], column->column.name, values[i]);
    }
    return status;
}

weir_status weir__conversions_apply(weir_context *context, const weir__conversions *self,
                                    weir_record **records, size_t count)
{
    weir_buffer scratch = {0};
    weir_status status = WEIR_OK;

    for (size_t at = 0; status == WEIR_OK && at < count; at += WEIR_PLAIN_BATCH)
        status =
            convert_batch(context, self, records + at,
                          count - at < WEIR_PLAIN_BATCH ? count - at : WEIR_PLAIN_BATCH, &scratch);
    weir_buffer_free(&scratch);
    return status;
}
