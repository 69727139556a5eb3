/* The `types` step, and the wider step that gives every source its common options. */
#include "picks.h"
#include "steps.h"

#include <stdlib.h>
#include <string.h>

typedef struct conversion {
    const weir_node *node;
    const char *type_name;
    weir_type type;
    weir_spelling spelling;
    weir_texts nulls;
    weir_column column;
} conversion;

typedef struct typing {
    const weir_node *map;
    const char *decimal_mark, *thousands_mark;
    weir_texts nulls;
    bool trim;
    weir_column file, line;
    conversion *conversions;
    size_t count;
} typing;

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

    for (weir_type type = WEIR_TEXT; type <= WEIR_TIMESTAMP; type++)
        weir_nearest_offer(&nearest, weir_type_name(type));
    return weir_node_refuse(column->node, weir_context_error(context),
                            "unknown type \"%s\"; the nearest is \"%s\"", column->type_name,
                            nearest.best != NULL ? nearest.best : "text");
}

static bool find_type(const char *name, weir_type *type)
{
    static const struct {
        const char *name;
        weir_type type;
    } others[] = {{"string", WEIR_TEXT},  {"int", WEIR_INTEGER},  {"numeric", WEIR_DECIMAL},
                  {"double", WEIR_FLOAT}, {"bool", WEIR_BOOLEAN}, {"datetime", WEIR_TIMESTAMP}};

    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strcmp(name, others[i].name) == 0)
            name = weir_type_name(others[i].type);
    return weir_type_find(name, type);
}

/* Takes `date:%d.%m.%Y` apart, which also may have a space for its colon. */
static weir_status split_format(weir_context *context, conversion *column)
{
    const char *whole = column->type_name, *gap = whole + strcspn(whole, ": ");
    const char *format = gap + strspn(gap, ": ");
    weir_buffer name = {0};

    if (strchr(format, '%') == NULL || column->spelling.format != NULL)
        return WEIR_OK;
    weir_buffer_printf(&name, "%.*s", (int)(gap - whole), whole);
    column->type_name = name.failed ? NULL : weir_context_text(context, name.data);
    column->spelling.format = format;
    weir_buffer_free(&name);
    return column->type_name != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status read_column(weir_context *context, const typing *self, conversion *column)
{
    weir_error *error = weir_context_error(context);
    weir_spelling *spelling = &column->spelling;

    column->column.name = column->node->key;
    column->nulls = self->nulls;
    weir_status status = weir_options_read(column_options, column->node, column, error);
    if (status != WEIR_OK || (status = split_format(context, column)) != WEIR_OK)
        return status;
    if (!find_type(column->type_name, &column->type) || column->type == WEIR_NULL ||
        column->type == WEIR_JSON)
        return refuse_type(context, column);

    bool is_number = column->type >= WEIR_INTEGER && column->type <= WEIR_FLOAT;
    if (is_number && spelling->format == NULL && spelling->decimal_mark == NULL &&
        spelling->thousands_mark == NULL)
        *spelling = (weir_spelling){NULL, self->decimal_mark, self->thousands_mark};
    if (weir_spelling_check(spelling, column->type, error) != WEIR_OK)
        return weir_node_refuse(column->node, error, "%s: %s", column->node->key, error->message);
    return WEIR_OK;
}

static weir_status configure(weir_context *context, void *arg)
{
    typing *self = arg;
    weir_status status = WEIR_OK;

    if (self->map == NULL)
        return WEIR_OK;
    if (self->map->kind != WEIR_NODE_MAP)
        return weir_node_refuse(self->map, weir_context_error(context),
                                "types takes a map from columns to types, such as {id: integer}");
    self->conversions = calloc(self->map->count + 1, sizeof *self->conversions);
    if (self->conversions == NULL)
        return WEIR_NO_MEMORY;
    for (; status == WEIR_OK && self->count < self->map->count; self->count++) {
        self->conversions[self->count].node = &self->map->items[self->count];
        status = read_column(context, self, &self->conversions[self->count]);
    }
    return status;
}

static void destroy(void *arg)
{
    typing *self = arg;

    free(self->conversions);
}

static weir_status refuse_taken(weir_context *context, const weir_record *record, const char *name)
{
    weir_error *error = weir_context_error(context);

    weir_node_refuse(weir_context_node(context), error,
                     "the input has a column \"%s\" already; give file_column or line_column "
                     "another name",
                     name);
    return record != NULL ? weir_record_fail(context, record, "%s", error->message) : WEIR_INVALID;
}

static weir_status bind_origin(weir_context *context, weir_schema *schema, const char *name,
                               weir_type type)
{
    if (name == NULL)
        return WEIR_OK;
    if (weir_schema_find(schema, name) >= 0)
        return refuse_taken(context, NULL, name);
    return weir_schema_add(context, schema, name, type);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    typing *self = arg;
    weir_status status = bind_origin(context, schema, self->file.name, WEIR_TEXT);

    if (status == WEIR_OK)
        status = bind_origin(context, schema, self->line.name, WEIR_INTEGER);
    for (size_t i = 0; status == WEIR_OK && i < self->count; i++) {
        const conversion *column = &self->conversions[i];
        status = weir_schema_require(context, schema, column->node, column->column.name, NULL);
        if (status == WEIR_OK)
            status = weir__bind_result(context, schema, column->column.name, schema,
                                       column->column.name, column->type);
    }
    return status;
}

static bool is_mark(const weir_texts *marks, const char *text, size_t size)
{
    for (size_t i = 0; i < marks->count; i++) {
        const char *mark = marks->items[i].text;
        if (strlen(mark) == size && (size == 0 || memcmp(mark, text, size) == 0))
            return true;
    }
    return false;
}

static void clean(const typing *self, weir_record *record)
{
    for (size_t i = 0; i < record->columns->count; i++) {
        weir_value *value = &record->values[i];
        if (value->type != WEIR_TEXT)
            continue;
        size_t size = value->size;
        if (self->trim)
            weir_text_trim(&value->text, &size);
        value->size = (uint32_t)size;
        if (is_mark(&self->nulls, value->text, size))
            *value = (weir_value){0};
    }
}

static weir_status add_origin(weir_context *context, weir_record *record, weir_column *column,
                              weir_value value)
{
    if (column->name == NULL)
        return WEIR_OK;
    if (weir_record_get(record, column) != NULL)
        return refuse_taken(context, record, column->name);
    return weir_record_set(record, column, value);
}

static weir_status add_origins(weir_context *context, typing *self, weir_record *record)
{
    weir_origin origin = weir_record_origin(record);
    weir_value file = {0}, line = {0};

    if (origin.file != NULL)
        file = weir_value_text(origin.file, strlen(origin.file));
    if (origin.line != 0)
        line = weir_value_integer((int64_t)origin.line);
    if (self->file.name != NULL && weir_text_valid_prefix(file.text, file.size) != file.size)
        return weir_record_fail(context, record, "the file's name is not UTF-8");
    weir_status status = add_origin(context, record, &self->file, file);
    return status == WEIR_OK ? add_origin(context, record, &self->line, line) : status;
}

static bool means_null(const conversion *column, const weir_value *value)
{
    const char *text = value->text;
    size_t size = value->size;

    if (value->type != WEIR_TEXT)
        return false;
    weir_text_trim(&text, &size);
    return is_mark(&column->nulls, text, size);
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
static weir_status convert_batch(weir_context *context, typing *self, weir_record **records,
                                 size_t count, weir_buffer *scratch)
{
    bool rejected[WEIR_PLAIN_BATCH] = {0};
    weir_value *values[WEIR_PLAIN_BATCH], nothing = {0};
    weir_status status = WEIR_OK;

    for (size_t at = 0; status == WEIR_OK && at < self->count; at++) {
        conversion *column = &self->conversions[at];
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
    }
    return status;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    typing *self = arg;
    bool cleans = self->trim || self->nulls.count > 0;
    bool has_origins = self->file.name != NULL || self->line.name != NULL;
    weir_buffer scratch = {0};
    weir_status status = WEIR_OK;

    for (size_t i = 0; cleans && i < count; i++)
        clean(self, records[i]);
    for (size_t i = 0; has_origins && status == WEIR_OK && i < count; i++)
        status = add_origins(context, self, records[i]);
    for (size_t at = 0; status == WEIR_OK && at < count; at += WEIR_PLAIN_BATCH)
        status =
            convert_batch(context, self, records + at,
                          count - at < WEIR_PLAIN_BATCH ? count - at : WEIR_PLAIN_BATCH, &scratch);
    weir_buffer_free(&scratch);
    return status;
}

#define TYPES_HELP                                                                            \
    "a map from columns to text, integer, decimal, float, boolean, date or timestamp, or to " \
    "{type, format}"

static const weir_option step_options[] = {
    {"types", WEIR_OPTION_NODE, offsetof(typing, map), TYPES_HELP, NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {0},
};

static const weir_option source_options[] = {
    {"types", WEIR_OPTION_NODE, offsetof(typing, map), TYPES_HELP, NULL, 0, NULL},
    {"decimal_mark", WEIR_OPTION_TEXT, offsetof(typing, decimal_mark),
     "what stands before the decimals of a typed number, if not a point", NULL, 0, NULL},
    {"thousands_mark", WEIR_OPTION_TEXT, offsetof(typing, thousands_mark),
     "what groups the digits of a typed number", NULL, 0, NULL},
    {"nulls", WEIR_OPTION_TEXTS, offsetof(typing, nulls), "the marks that mean null", NULL, 0,
     NULL},
    {"trim", WEIR_OPTION_FLAG, offsetof(typing, trim), "removes the spaces around each value",
     "false", 0, NULL},
    {"file_column", WEIR_OPTION_TEXT, offsetof(typing, file.name),
     "adds a column of this name with each record's file", NULL, 0, NULL},
    {"line_column", WEIR_OPTION_TEXT, offsetof(typing, line.name),
     "adds a column of this name with each record's line", NULL, 0, NULL},
    {0},
};

const weir_step_type weir__types_step = {
    .about = {.name = "types",
              .help = "converts columns, and rejects a record with a value that does not fit",
              .options = step_options,
              .size = sizeof(typing),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .bind = bind,
    .process = process,
};

const weir_step_type weir__source_step = {
    .about = {.name = "types",
              .help = "the options that every source takes",
              .options = source_options,
              .size = sizeof(typing),
              .configure = configure,
              .destroy = destroy},
    .bind = bind,
    .process = process,
};
