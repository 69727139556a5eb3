/* Each key's entry in the table holds a total for each column of the result. */
#include "key.h"
#include "steps.h"
#include "total.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <weir/ranks.h>

typedef struct result {
    weir__measure measure;
    bool counts_records;
    /* For the record in hand, so that a rejected one changes no total. */
    bool skipped, inexact;
    weir_value next;
    weir_buffer scratch;
} result;

typedef struct aggregate {
    const weir_node *nodes[WEIR__LAST + 1];
    weir__picks key, outputs; /* the outputs start with the key */
    result *results;          /* for each output */
    weir__table groups;
    weir_buffer key_bytes;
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

static const char *result_name(weir_context *context, weir__measure measure, const weir__pick *pick)
{
    weir_buffer name = {0};

    if (pick->named || measure == WEIR__KEY)
        return pick->name;
    if (measure == WEIR__COUNT)
        return strcasecmp(pick->name, "true") == 0 ? "count" : pick->name;
    weir_buffer_printf(&name, "%s_%s", options[measure].name, pick->name);
    const char *lasting = name.failed ? NULL : weir_context_text(context, name.data);
    weir_buffer_free(&name);
    return lasting;
}

static weir_status add_result(weir_context *context, aggregate *self, weir__measure measure,
                              const weir__pick *pick)
{
    const char *name = result_name(context, measure, pick);
    result *results = reallocarray(self->results, self->outputs.count + 1, sizeof *results);

    if (results != NULL)
        self->results = results;
    if (results == NULL || name == NULL)
        return WEIR_NO_MEMORY;
    if (measure == WEIR__COUNT && !pick->named && strcasecmp(name, "false") == 0)
        return WEIR_OK;
    bool of_all =
        !pick->named || strcmp(pick->from.name, "*") == 0 || strcmp(pick->from.name, "true") == 0;
    results[self->outputs.count] =
        (result){.measure = measure, .counts_records = measure == WEIR__COUNT && of_all};
    return weir__picks_add(context, &self->outputs, pick->node, name, pick->from.name);
}

static weir_status add_results(weir_context *context, aggregate *self, weir__measure measure)
{
    weir__picks picks = {0};
    weir_status status = weir__picks_read(context, &picks, self->nodes[measure]);

    for (size_t i = 0; status == WEIR_OK && i < picks.count; i++)
        status = add_result(context, self, measure, &picks.items[i]);
    free(picks.items);
    return status;
}

/* Options are items of one array, so their addresses are in the order in which they were written.
 */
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
    weir_status status = weir__picks_read(context, &self->key, self->nodes[WEIR__KEY]);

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
        weir_buffer_free(&self->results[i].scratch);
    free(self->results);
    free(self->key.items);
    free(self->outputs.items);
    free(self->no_totals);
    weir__table_free(&self->groups);
    weir_buffer_free(&self->key_bytes);
    weir_buffer_free(&self->firsts);
}

static weir_type result_type(weir__measure measure, weir_type input)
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
    weir_schema made = {.closed = true, .settled = true};
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->outputs.count; i++) {
        const weir__pick *output = &self->outputs.items[i];
        weir_type type = WEIR_NULL;
        if (self->results[i].counts_records) {
            status = weir_schema_add(context, &made, output->name, WEIR_INTEGER);
            continue;
        }
        status = weir__pick_bind(context, output, schema, &type);
        if (status == WEIR_OK)
            status = weir__bind_result(context, schema, output->from.name, &made, output->name,
                                       result_type(self->results[i].measure, type));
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
    weir__table_free(&self->groups);
    self->finished = self->firsts.size = 0;
    return WEIR_OK;
}

static weir_status try_one(aggregate *self, size_t index, const weir_record *record,
                           const weir__total *total, weir_error *error)
{
    result *next = &self->results[index];
    weir_value value = next->counts_records ? weir_value_integer(1)
                                            : weir__pick_value(&self->outputs.items[index], record);

    next->skipped = next->measure == WEIR__KEY ? total->count > 0 : weir__is_blank(&value);
    next->inexact = value.type == WEIR_FLOAT;
    return next->skipped
               ? WEIR_OK
               : weir__total_try(total, next->measure, &value, &next->next, &next->scratch, error);
}

static weir_status absorb(weir_context *context, aggregate *self, weir_record *record)
{
    weir_status status = WEIR_OK;
    weir_error error;
    bool added;

    weir__key_make(&self->key_bytes, &self->key, record);
    if (self->key_bytes.failed)
        return WEIR_NO_MEMORY;
    void *payload = weir__table_find(&self->groups, &self->key_bytes);
    weir__total *totals = payload != NULL ? payload : self->no_totals;
    for (size_t i = 0; status == WEIR_OK && i < self->outputs.count; i++) {
        status = try_one(self, i, record, &totals[i], &error);
        if (status == WEIR_INVALID)
            return weir_record_reject(context, record, "column \"%s\": %s",
                                      self->outputs.items[i].from.name, error.message);
    }
    if (status == WEIR_OK && payload == NULL)
        status =
            weir__table_enter(context, &self->groups, record, &self->key_bytes, &payload, &added);
    totals = payload;
    for (size_t i = 0; status == WEIR_OK && i < self->outputs.count; i++) {
        const result *next = &self->results[i];
        totals[i].inexact |= next->inexact;
        if (!next->skipped)
            status = weir__total_take(context, &self->groups, record, &totals[i], &next->next);
    }
    weir_record_drop(record);
    return status;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    aggregate *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < count; i++) {
        weir__key_look_ahead(&self->key_bytes, &self->key, &self->groups, records, count, i);
        status = absorb(context, self, records[i]);
    }
    return status;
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
        status = weir__total_result(&totals[i], self->results[i].measure, &record->values[i],
                                    &self->results[i].scratch, weir_context_error(context));
        if (status == WEIR_OK)
            status = weir_record_adopt(record, &record->values[i]);
    }
    return status;
}

static weir_status join_ranks(weir_context *context, aggregate *self)
{
    weir__measure *measures = calloc(self->outputs.count, sizeof *measures);
    weir_status status = measures != NULL ? WEIR_OK : WEIR_NO_MEMORY;
    void *payload;
    bool added;

    for (size_t i = 0; status == WEIR_OK && i < self->outputs.count; i++)
        measures[i] = self->results[i].measure;
    /* With no key there is one result, also of no records. */
    if (status == WEIR_OK && self->key.count == 0)
        status =
            weir__table_enter(context, &self->groups, NULL, &(weir_buffer){0}, &payload, &added);
    if (status == WEIR_OK)
        status = weir__totals_join(context, &self->groups, measures, &self->firsts);
    free(measures);
    return status;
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
                                        ? weir__table_at(&self->groups, self->finished)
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
    .flags = WEIR_STEP_SERIAL,
    .bind = bind,
    .open = open_step,
    .process = process,
    .finish = finish,
};
