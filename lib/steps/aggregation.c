#include "aggregation.h"

#include "values.h"

#include <stdlib.h>
#include <strings.h>

#define MEASURE(name, measure, help)                                                     \
    {                                                                                    \
        name, WEIR_OPTION_NODE, offsetof(weir__aggregation, nodes[measure]), help, NULL, \
            (measure) == WEIR__KEY ? 0 : WEIR_OPTION_BY_COLUMN, NULL                     \
    }

/* In the order of weir__measure. */
const weir_option weir__aggregation_options[] = {
    MEASURE("key", WEIR__KEY, "the column or columns to group by; without it there is one result"),
    MEASURE("count", WEIR__COUNT,
            "a name for the number of records, or {new: old} to count values"),
    MEASURE("count_distinct", WEIR__COUNT_DISTINCT,
            "the columns of which to count the different values"),
    MEASURE("sum", WEIR__SUM, "the columns to add up exactly, as a list or {new: old}"),
    MEASURE("mean", WEIR__MEAN, "the columns to average"),
    MEASURE("min", WEIR__MIN, "the columns of which to keep the least value"),
    MEASURE("max", WEIR__MAX, "the columns of which to keep the greatest value"),
    MEASURE("first", WEIR__FIRST, "the columns of which to keep the first value"),
    MEASURE("last", WEIR__LAST, "the columns of which to keep the last value"),
    {0},
};

static const char *result_name(weir_context *context, weir__measure measure,
                               const weir__listed *column)
{
    weir_buffer name = {0};

    if (column->named || measure == WEIR__KEY)
        return column->name;
    if (measure == WEIR__COUNT)
        return strcasecmp(column->name, "true") == 0 ? "count" : column->name;
    weir_buffer_printf(&name, "%s_%s", weir__aggregation_options[measure].name, column->name);
    const char *lasting = name.failed ? NULL : weir_context_text(context, name.data);
    weir_buffer_free(&name);
    return lasting;
}

static bool counts_records(weir__measure measure, const weir__listed *column)
{
    const char *from = column->from.name;

    return measure == WEIR__COUNT &&
           (!column->named || strcmp(from, "*") == 0 || strcmp(from, "true") == 0);
}

static weir_status add_result(weir_context *context, weir__aggregation *self, weir__measure measure,
                              const weir__listed *column)
{
    if (measure == WEIR__COUNT && !column->named && strcasecmp(column->name, "false") == 0)
        return WEIR_OK;

    const char *name = result_name(context, measure, column);
    weir__measurer *all = reallocarray(self->measurers, self->outputs.count + 1, sizeof *all);
    if (all != NULL)
        self->measurers = all;
    if (all == NULL || name == NULL)
        return WEIR_NO_MEMORY;
    all[self->outputs.count] = (weir__measurer){measure, self->outputs.count, {0}};
    return weir__column_list_add(context, &self->outputs, column->node, name,
                                 counts_records(measure, column) ? NULL : column->from.name);
}

static weir_status add_results(weir_context *context, weir__aggregation *self,
                               weir__measure measure)
{
    weir__column_list list = {0};
    weir_status status = weir__column_list_read(context, &list, self->nodes[measure]);

    for (size_t i = 0; status == WEIR_OK && i < list.count; i++)
        status = add_result(context, self, measure, &list.items[i]);
    weir__column_list_free(&list);
    return status;
}

/* Options are items of one array, so their addresses are in the order of writing. */
static weir__measure next_written(const weir__aggregation *self, const weir_node *after)
{
    weir__measure next = WEIR__KEY;

    for (weir__measure measure = WEIR__COUNT; measure <= WEIR__LAST; measure++) {
        const weir_node *node = self->nodes[measure];
        if (node != NULL && (after == NULL || node > after) &&
            (next == WEIR__KEY || node < self->nodes[next]))
            next = measure;
    }
    return next;
}

/* Counts and sums go first, because they can mostly be merged in place. The keys go last. */
static int place_of(const weir__measurer *by)
{
    return by->measure == WEIR__KEY ? 2 : by->measure > WEIR__MEAN;
}

static int compare_places(const void *left, const void *right)
{
    const weir__measurer *a = left, *b = right;

    return place_of(a) != place_of(b) ? place_of(a) - place_of(b)
                                      : (a->output > b->output) - (a->output < b->output);
}

weir_status weir__aggregation_read(weir_context *context, weir__aggregation *self)
{
    weir_status status = weir__column_list_read(context, &self->key, self->nodes[WEIR__KEY]);

    if (status == WEIR_OK)
        status = add_results(context, self, WEIR__KEY);
    for (weir__measure measure = next_written(self, NULL);
         status == WEIR_OK && measure != WEIR__KEY;
         measure = next_written(self, self->nodes[measure]))
        status = add_results(context, self, measure);
    if (status != WEIR_OK)
        return status;
    if (self->outputs.count == 0)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "aggregate needs a key, or something to count or add up");
    qsort(self->measurers, self->outputs.count, sizeof *self->measurers, compare_places);
    return WEIR_OK;
}

void weir__aggregation_free(weir__aggregation *self)
{
    free(self->measurers);
    weir__column_list_free(&self->key);
    weir__column_list_free(&self->outputs);
}

static weir_value_type result_type(weir__measure measure, weir_value_type input)
{
    if (measure == WEIR__COUNT || measure == WEIR__COUNT_DISTINCT)
        return WEIR_INTEGER;
    if (measure == WEIR__SUM || measure == WEIR__MEAN)
        return input == WEIR_DECIMAL || input == WEIR_FLOAT ? input : WEIR_NULL;
    return input;
}

static weir__measurer *measurer_of(const weir__aggregation *self, size_t output)
{
    weir__measurer *by = self->measurers;

    while (by->output != output)
        by++;
    return by;
}

weir_status weir__aggregation_bind(weir_context *context, weir__aggregation *self,
                                   weir_schema *schema)
{
    weir_schema made = weir__schema_after(schema);
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->outputs.count; i++) {
        const weir__listed *output = &self->outputs.items[i];
        weir__measurer *by = measurer_of(self, i);
        weir_value_type type = WEIR_NULL;
        if (output->from.name == NULL) {
            status = weir_schema_add(context, &made, output->name, WEIR_INTEGER);
            continue;
        }
        by->marks = weir__marks_in(schema, output->from.name);
        status = weir__listed_bind(context, output, schema, &type);
        if (status == WEIR_OK && by->measure == WEIR__KEY)
            status = weir__bind_unchanged(context, schema, output->from.name, &made, output->name);
        else if (status == WEIR_OK)
            status = weir__bind_result(context, schema, output->from.name, &made, output->name,
                                       result_type(by->measure, type));
    }
    weir_schema_free(status == WEIR_OK ? schema : &made);
    if (status == WEIR_OK)
        *schema = made;
    return status;
}

const weir_columns *weir__aggregation_columns(weir_context *context, const weir__aggregation *self)
{
    weir_name *names = calloc(self->outputs.count, sizeof *names);

    if (names == NULL)
        return NULL;
    for (size_t i = 0; i < self->outputs.count; i++)
        names[i] = (weir_name){self->outputs.items[i].name, strlen(self->outputs.items[i].name)};
    const weir_columns *columns = weir_context_columns(context, names, self->outputs.count);
    free(names);
    return columns;
}
