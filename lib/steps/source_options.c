/* The options that every source takes, as a step that runs on each block that it decodes. */
#include "conversions.h"
#include "flattener.h"
#include "steps.h"

#include <string.h>

typedef struct reading {
    weir__conversions types;
    weir_spelling marks;
    bool trim, flatten;
    weir_column file, line;
} reading;

static const weir__flattening all_objects = {.separator = "."};

static weir_status configure(weir_context *context, void *arg)
{
    reading *self = arg;
    weir_error *error = weir_context_error(context);

    if (weir_spelling_check(&self->marks, WEIR_DECIMAL, error) != WEIR_OK)
        return weir_node_refuse(weir_context_node(context), error, "%s", error->message);
    return weir__conversions_read(context, &self->types);
}

static void destroy(void *arg)
{
    reading *self = arg;

    weir__conversions_free(&self->types);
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
                               weir_value_type type)
{
    if (name == NULL)
        return WEIR_OK;
    if (weir_schema_find(schema, name) >= 0)
        return refuse_taken(context, NULL, name);
    return weir_schema_add(context, schema, name, type);
}

static void bind_cleaning(const reading *self, weir_schema_column *column)
{
    column->computed = false;
    if (self->types.nulls.count > 0)
        column->not_null = false;
    if (self->trim && column->declared != NULL && column->declared->type == WEIR_TEXT)
        column->declared = NULL;
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    reading *self = arg;
    weir_status status =
        self->flatten ? weir__flattening_bind(context, &all_objects, schema) : WEIR_OK;

    if (status == WEIR_OK)
        status = bind_origin(context, schema, self->file.name, WEIR_TEXT);
    schema->marks = self->marks;
    schema->marks_vary = false;
    for (size_t i = 0; i < schema->count; i++)
        bind_cleaning(self, &schema->columns[i]);
    if (status == WEIR_OK)
        status = bind_origin(context, schema, self->line.name, WEIR_INTEGER);
    return status == WEIR_OK ? weir__conversions_bind(context, &self->types, schema) : status;
}

static void clean(const reading *self, weir_record *record)
{
    for (size_t i = 0; i < record->columns->count; i++) {
        weir_value *value = &record->values[i];
        if (value->type != WEIR_TEXT)
            continue;
        size_t size = value->size;
        if (self->trim)
            weir_text_trim(&value->text, &size);
        value->size = (uint32_t)size;
        if (weir__is_mark(&self->types.nulls, value->text, size))
            *value = (weir_value){0};
    }
}

static weir_status add_origin(weir_context *context, weir_record *record, weir_column *column,
                              weir_value value)
{
    if (column->name == NULL)
        return WEIR_OK;
    if (weir_record_has(record, column))
        return refuse_taken(context, record, column->name);
    return weir_record_set(record, column, value);
}

static weir_status add_origins(weir_context *context, reading *self, weir_record *record)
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

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    reading *self = arg;
    bool cleans = self->trim || self->types.nulls.count > 0;
    bool has_origins = self->file.name != NULL || self->line.name != NULL;
    weir_status status =
        self->flatten ? weir__flatten_all(context, &all_objects, records, count) : WEIR_OK;

    for (size_t i = 0; cleans && i < count; i++)
        clean(self, records[i]);
    for (size_t i = 0; has_origins && status == WEIR_OK && i < count; i++)
        status = add_origins(context, self, records[i]);
    return status == WEIR_OK ? weir__conversions_apply(context, &self->types, records, count)
                             : status;
}

static const weir_option options[] = {
    {"types", WEIR_OPTION_NODE, offsetof(reading, types.map), WEIR__TYPES_HELP, NULL, 0, NULL},
    {"decimal_mark", WEIR_OPTION_TEXT, offsetof(reading, marks.decimal_mark),
     "what stands before the decimals of a number, if not a point", NULL, 0, NULL},
    {"thousands_mark", WEIR_OPTION_TEXT, offsetof(reading, marks.thousands_mark),
     "what groups the digits of a number", NULL, 0, NULL},
    {"nulls", WEIR_OPTION_TEXTS, offsetof(reading, types.nulls), "the marks that mean null", NULL,
     0, NULL},
    {"trim", WEIR_OPTION_FLAG, offsetof(reading, trim), "removes the spaces around each value",
     "false", 0, NULL},
    {"flatten", WEIR_OPTION_FLAG, offsetof(reading, flatten),
     "makes a column, such as address.city, of each member of an object", "false", 0, NULL},
    {"file_column", WEIR_OPTION_TEXT, offsetof(reading, file.name),
     "adds a column of this name with each record's file", NULL, 0, NULL},
    {"line_column", WEIR_OPTION_TEXT, offsetof(reading, line.name),
     "adds a column of this name with each record's line", NULL, 0, NULL},
    {0},
};

const weir_step_type weir__source_step = {
    .about = {.name = "types",
              .help = "the options that every source takes",
              .options = options,
              .size = sizeof(reading),
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_NAMES_COLUMNS | WEIR_STEP_KEEPS_ALL,
    .bind = bind,
    .process = process,
};
