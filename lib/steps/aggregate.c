/* Each key's entry in the table holds a total for each column of the result. */
#include "key.h"
#include "steps.h"
#include "total.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <weir/ranks.h>

typedef struct aggregate {
    const weir_node *nodes[WEIR__LAST + 1];
    weir__column_list key,
        outputs;               /* these start with the key; a count of records reads no column */
    weir__measurer *measurers; /* for each output */
    weir__key_table groups;
    weir__total *no_totals;
    size_t finished;
    weir_buffer firsts; /* across ranks: for each group, whether this rank writes it */
} aggregate;

#define MEASURE(name, measure, help)                                             \
    {                                                                            \
        name, WEIR_OPTION_NODE, offsetof(aggregate, nodes[measure]), help, NULL, \
            (measure) == WEIR__KEY ? 0 : WEIR_OPTION_BY_COLUMN, NULL             \
    }

/* In the order of weir__measure. */
static const weir_option options[] = {
    MEASURE("key", WEIR__KEY, "the column or columns to group by; without it there is one result"),
    MEASURE("count", WEIR__COUNT,
            "a name for the number of records, or {new: old} to count values"),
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
    weir_buffer_printf(&name, "%s_%s", options[measure].name, column->name);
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

static weir_status add_result(weir_context *context, aggregate *self, weir__measure measure,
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
    all[self->outputs.count] = (weir__measurer){.measure = measure};
    return weir__column_list_add(context, &self->outputs, column->node, name,
                                 counts_records(measure, column) ? NULL : column->from.name);
}

static weir_status add_results(weir_context *context, aggregate *self, weir__measure measure)
{
    weir__column_list list = {0};
    weir_status status = weir__column_list_read(context, &list, self->nodes[measure]);

    for (size_t i = 0; status == WEIR_OK && i < list.count; i++)
        status = add_result(context, self, measure, &list.items[i]);
    weir__column_list_free(&list);
    return status;
}

/* Options are items of one array, so their addresses are in the order of writing. */
static weir__measure next_written(const aggregate *self, const weir_node *after)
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

static weir_status configure(weir_context *context, void *arg)
{
    aggregate *self = arg;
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
    self->groups.payload_size = self->outputs.count * sizeof(weir__total);
    self->no_totals = calloc(self->outputs.count, sizeof(weir__total));
    return self->no_totals != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void destroy(void *arg)
{
    aggregate *self = arg;

    for (size_t i = 0; i < self->outputs.count; i++)
        weir_buffer_free(&self->measurers[i].scratch);
    free(self->measurers);
    weir__column_list_free(&self->key);
    weir__column_list_free(&self->outputs);
    free(self->no_totals);
    weir__key_table_free(&self->groups);
    weir_buffer_free(&self->firsts);
}

static weir_value_type result_type(weir__measure measure, weir_value_type input)
{
    if (measure == WEIR__COUNT)
        return WEIR_INTEGER;
    if (measure == WEIR__SUM || measure == WEIR__MEAN)
        return input == WEIR_DECIMAL || input == WEIR_FLOAT ? input : WEIR_NULL;
    return input;
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    aggregate *self = arg;
    weir_schema made = weir__schema_after(schema);
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->outputs.count; i++) {
        const weir__listed *output = &self->outputs.items[i];
        weir_value_type type = WEIR_NULL;
        if (output->from.name == NULL) {
            status = weir_schema_add(context, &made, output->name, WEIR_INTEGER);
            continue;
        }
        self->measurers[i].marks = weir__marks_in(schema, output->from.name);
        status = weir__listed_bind(context, output, schema, &type);
        if (status == WEIR_OK && self->measurers[i].measure == WEIR__KEY)
            status = weir__bind_unchanged(context, schema, output->from.name, &made, output->name);
        else if (status == WEIR_OK)
            status = weir__bind_result(context, schema, output->from.name, &made, output->name,
                                       result_type(self->measurers[i].measure, type));
    }
    weir_schema_free(status == WEIR_OK ? schema : &made);
    if (status == WEIR_OK)
        *schema = made;
    return status;
}

static weir_status open_step(weir_context *context, void *arg)
{
    aggregate *self = arg;

    (void)context;
    weir__key_table_free(&self->groups);
    self->finished = self->firsts.size = 0;
    return WEIR_OK;
}

static weir_status absorb(weir_context *context, void *arg, weir_record *record,
                          const weir__key *key)
{
    static const weir_value one = {.integer = 1, .type = WEIR_INTEGER};
    aggregate *self = arg;
    void *payload = weir__key_table_find(&self->groups, key);
    weir__total *totals = payload != NULL ? payload : self->no_totals;
    size_t first = payload != NULL ? self->key.count : 0; /* a group takes its key only once */
    weir_status status = WEIR_OK;
    weir_error error;
    bool added;

    for (size_t i = first; status == WEIR_OK && i < self->outputs.count; i++) {
        weir__listed *output = &self->outputs.items[i];
        weir_value value = output->from.name != NULL ? weir__listed_value(output, record) : one;
        status = weir__total_try(&totals[i], &self->measurers[i], &value, &error);
        if (status == WEIR_INVALID)
            return weir_record_reject(context, record, "column \"%s\": %s", output->from.name,
                                      error.message);
    }
    if (status == WEIR_OK && payload == NULL)
        status = weir__key_table_enter(context, &self->groups, record, key, &payload, &added);
    totals = payload;
    for (size_t i = first; status == WEIR_OK && i < self->outputs.count; i++)
        status = weir__total_take(context, &self->groups, record, &totals[i], &self->measurers[i]);
    weir_record_drop(record);
    return status;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    aggregate *self = arg;

    return weir__keys_visit(context, &self->key, &self->groups, records, count, absorb, self);
}

static const weir_columns *result_columns(weir_context *context, const aggregate *self)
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

static weir_status fill(weir_context *context, aggregate *self, weir_record *record,
                        const weir__total *totals)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->outputs.count; i++) {
        status = weir__total_result(&totals[i], &self->measurers[i], &record->values[i],
                                    weir_context_error(context));
        if (status == WEIR_OK)
            status = weir_record_adopt(record, &record->values[i]);
    }
    return status;
}

static weir_status join_ranks(weir_context *context, aggregate *self)
{
    weir__key no_key = weir__key_of(NULL, 0);
    weir_status status = WEIR_OK;
    void *payload;
    bool added;

    /* With no key there is one result, also of no records. */
    if (self->key.count == 0)
        status = weir__key_table_enter(context, &self->groups, NULL, &no_key, &payload, &added);
    return status == WEIR_OK
               ? weir__totals_join(context, &self->groups, self->measurers, &self->firsts)
               : status;
}

static weir_status finish(weir_context *context, void *arg, weir_block *block, bool *end)
{
    aggregate *self = arg;
    size_t count = self->key.count == 0 ? 1 : self->groups.count;
    const weir_columns *columns = result_columns(context, self);
    weir_status status = columns != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    if (status == WEIR_OK && self->finished == 0 && weir_rank_count(context) > 1)
        status = join_ranks(context, self);
    for (; status == WEIR_OK && self->finished < count && !weir_block_is_full(block);
         self->finished++) {
        if (self->firsts.size > 0 && !self->firsts.data[self->finished])
            continue;
        weir_record *record = weir_block_add(block, columns, 0, NULL, 0);
        const weir__total *totals = self->groups.count > 0
                                        ? weir__key_table_at(&self->groups, self->finished)
                                        : self->no_totals;
        status = record != NULL ? fill(context, self, record, totals) : WEIR_NO_MEMORY;
    }
    *end = self->finished == count;
    return status;
}

const weir_step_type weir__aggregate_step = {
    .about = {.name = "aggregate",
              .help = "replaces the records with one for each key, with counts, sums and extremes",
              .options = options,
              .size = sizeof(aggregate),
              .ranks = WEIR_RANKS_ADDS,
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_SERIAL | WEIR_STEP_NAMES_COLUMNS,
    .bind = bind,
    .open = open_step,
    .process = process,
    .finish = finish,
};
