#include "column_list.h"
#include "flattener.h"
#include "steps.h"

#include <string.h>
#include <weir/nested.h>

typedef struct explode {
    weir_column from, into;
    const char *separator;
    bool trim, flatten;
    bool replaces; /* the parts take the place of the whole */
    weir__flattening parts;
} explode;

/* One call's work on one record at a time. */
typedef struct splitting {
    weir_context *context;
    explode *step;
    weir_record *record;
    weir__flattener flattener;
} splitting;

static weir_status configure(weir_context *context, void *arg)
{
    explode *self = arg;

    if (self->into.name == NULL)
        self->into.name = self->from.name;
    self->replaces = strcmp(self->into.name, self->from.name) == 0;
    self->parts = (weir__flattening){.separator = ".", .columns = &self->into, .count = 1};
    if (*self->separator == '\0')
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "the separator is empty");
    return WEIR_OK;
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    explode *self = arg;
    weir__listed column = {.from = self->from, .node = weir_context_node(context)};
    weir_value_type type;
    weir_status status = weir__listed_bind(context, &column, schema, &type);

    if (status == WEIR_OK && self->replaces && weir_schema_find(schema, self->from.name) < 0 &&
        weir_schema_find_holder(schema, self->from.name) >= 0)
        status = weir_schema_add(context, schema, self->from.name, WEIR_NULL);
    if (status == WEIR_OK)
        status = weir__bind_result(context, schema, self->from.name, schema, self->into.name,
                                   type == WEIR_JSON ? WEIR_NULL : type);
    return status == WEIR_OK && self->flatten ? weir__flattening_bind(context, &self->parts, schema)
                                              : status;
}

static weir_status flatten_part(splitting *work, weir_record *record)
{
    return work->step->flatten ? weir__flatten(work->context, &work->flattener, record) : WEIR_OK;
}

/* The first part goes into the record itself, and each other into a copy. The record is flattened
 * last, so that no copy gets the members of the first part. */
static weir_status add_part(splitting *work, bool first, weir_value part)
{
    weir_record *own = first ? work->record : weir_record_copy(work->context, work->record);
    weir_status status =
        own != NULL ? weir_record_set(own, &work->step->into, part) : WEIR_NO_MEMORY;

    return status == WEIR_OK && !first ? flatten_part(work, own) : status;
}

static weir_status split_text(splitting *work, weir_value whole)
{
    const explode *self = work->step;
    size_t gap = strlen(self->separator);
    weir_status status = WEIR_OK;

    for (size_t at = 0; status == WEIR_OK && at <= whole.size;) {
        const char *text = whole.text + at;
        const char *end = memmem(text, whole.size - at, self->separator, gap);
        size_t length = end != NULL ? (size_t)(end - text) : whole.size - at, size = length;
        if (self->trim)
            weir_text_trim(&text, &size);
        status = add_part(work, at == 0, weir_value_text(text, size));
        at += length + gap;
    }
    return status;
}

static weir_status split_array(splitting *work, weir_value array)
{
    weir_buffer scratch = {0};
    weir_status status = WEIR_OK;
    weir_value element = {0};
    size_t at = 0, count = 0;

    while (status == WEIR_OK && weir_nested_next(&array, &at, &element, &scratch)) {
        if (scratch.size > 0)
            status = weir_record_adopt(work->record, &element);
        if (status == WEIR_OK)
            status = add_part(work, count++ == 0, element);
    }
    if (scratch.failed)
        status = WEIR_NO_MEMORY;
    weir_buffer_free(&scratch);
    return status == WEIR_OK && count == 0 ? add_part(work, true, (weir_value){0}) : status;
}

static weir_status split(splitting *work)
{
    explode *self = work->step;
    weir_status status =
        self->replaces ? weir_record_lift_path(work->record, &self->from, true) : WEIR_OK;
    const weir_value *value = weir_record_get(work->record, &self->from);

    if (status != WEIR_OK || value == NULL)
        return status;
    if (value->type == WEIR_TEXT && value->size > 0)
        status = split_text(work, *value);
    else if (weir_nested_opening(value) == '[')
        status = split_array(work, *value);
    else
        status = add_part(work, true, *value);
    return status == WEIR_OK ? flatten_part(work, work->record) : status;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    explode *self = arg;
    splitting work = {context, self, .flattener.how = &self->parts};
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < count; i++) {
        work.record = records[i];
        status = split(&work);
    }
    weir__flattener_free(&work.flattener);
    return status;
}

static const weir_option options[] = {
    {"column", WEIR_OPTION_TEXT, offsetof(explode, from.name), "the text or JSON array to split",
     NULL, WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {"separator", WEIR_OPTION_TEXT, offsetof(explode, separator),
     "what stands between parts of text", ",", 0, NULL},
    {"into", WEIR_OPTION_TEXT, offsetof(explode, into.name),
     "the column for each part; by default, the one that is split", NULL, 0, NULL},
    {"trim", WEIR_OPTION_FLAG, offsetof(explode, trim), "removes the spaces around each part",
     "true", 0, NULL},
    {"flatten", WEIR_OPTION_FLAG, offsetof(explode, flatten),
     "makes columns, such as items.price, of each part that is an object", "false", 0, NULL},
    {0},
};

const weir_step_type weir__explode_step = {
    .about = {.name = "explode",
              .help = "makes one record for each part of a value",
              .options = options,
              .size = sizeof(explode),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure},
    .flags = WEIR_STEP_NAMES_COLUMNS,
    .bind = bind,
    .process = process,
};
