/* Each record becomes a group whose state has a total for each column of the result. A grouping
 * merges those, and a sorter puts the merged groups in the order of their first records.
 *
 * For `count_distinct`, each value becomes a group in a second grouping, with a key made of the
 * record's key, the column and the value. That grouping is finished first, and each of its groups
 * adds one to a count. So the values of one key spread over all partitions, however many they are.
 */
#include "aggregation.h"
#include "grouping.h"
#include "key.h"
#include "steps.h"

#include <stdlib.h>
#include <weir/ranks.h>
#include <weir/sorter.h>

enum { ADDED_AT_ONCE = 32 << 10 };

/* Groups on their way into a grouping. */
typedef struct feed {
    weir_buffer groups;
    weir__grouping_writer *writer;
} feed;

typedef struct worker {
    feed totals, values;
    weir_sorter_writer *results;
} worker;

typedef struct aggregate {
    weir__aggregation wanted;
    const weir_columns *columns;
    weir__grouping *totals;
    weir__grouping *values; /* NULL without `count_distinct`, and once it is finished */
    weir_spill *spill;
    weir_sorter *results;
    worker planner; /* for the calls that get no worker's state */
} aggregate;

/* How the key of a distinct value ends. */
typedef struct value_suffix {
    uint32_t key_size, output;
} value_suffix;

static const weir_value NO_VALUE = {0}, ONE = {.integer = 1, .type = WEIR_INTEGER};

static weir_status configure(weir_context *context, void *arg)
{
    return weir__aggregation_read(context, &((aggregate *)arg)->wanted);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    return weir__aggregation_bind(context, &((aggregate *)arg)->wanted, schema);
}

static weir_status open_worker(weir_context *context, void *self, void **made)
{
    (void)context, (void)self;
    *made = calloc(1, sizeof(worker));
    return *made != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void clear_worker(worker *mine)
{
    weir_buffer_free(&mine->totals.groups);
    weir_buffer_free(&mine->values.groups);
    *mine = (worker){0};
}

static void close_worker(void *self, void *mine)
{
    (void)self;
    clear_worker(mine);
    free(mine);
}

static worker *worker_of(weir_context *context, aggregate *self)
{
    worker *mine = weir_context_worker(context);

    return mine != NULL ? mine : &self->planner;
}

static void let_go(aggregate *self)
{
    weir__grouping_destroy(self->values);
    weir__grouping_destroy(self->totals);
    weir_sorter_destroy(self->results);
    weir_spill_destroy(self->spill);
    clear_worker(&self->planner);
    self->values = self->totals = NULL;
    self->results = NULL;
    self->spill = NULL;
}

static void destroy(void *arg)
{
    aggregate *self = arg;

    let_go(self);
    weir__aggregation_free(&self->wanted);
}

static weir_status pass_on(weir_context *context, weir__grouping *grouping, feed *from)
{
    return weir__grouping_add(context, grouping, &from->writer, &from->groups);
}

/* Adds a group that stands for no record. Its total number `counted`, if it has one, is 1. */
static void add_bare_group(const aggregate *self, weir_buffer *out, uint64_t position,
                           weir_name key, size_t counted)
{
    size_t start = weir__group_begin(out, position);

    weir__append(out, key.text, key.size);
    weir__group_end_key(out, start);
    for (size_t i = 0; i < self->wanted.outputs.count; i++)
        (void)weir__total_start(&self->wanted.measurers[i], i == counted ? &ONE : &NO_VALUE,
                                position, out, NULL);
    weir__group_end(out, start);
}

static weir_status count_value(weir_context *context, void *arg, const weir__group *group)
{
    aggregate *self = arg;
    feed *totals = &worker_of(context, self)->totals;
    value_suffix suffix;

    memcpy(&suffix, group->bytes + group->key_size - sizeof suffix, sizeof suffix);
    add_bare_group(self, &totals->groups, WEIR__LATEST, (weir_name){group->bytes, suffix.key_size},
                   suffix.output);
    return totals->groups.size >= ADDED_AT_ONCE ? pass_on(context, self->totals, totals) : WEIR_OK;
}

static void merge_totals(const void *arg, weir__group *own, const weir__group *other,
                         weir_buffer *state)
{
    const weir__aggregation *wanted = arg;
    bool own_is_earlier = own->position <= other->position;

    weir__totals_merge(wanted->measurers, wanted->outputs.count, own->bytes + own->key_size,
                       weir__group_state(other), own_is_earlier, state);
    own->position = own_is_earlier ? own->position : other->position;
}

/* The first byte of a position is left out. It is the same for all of a rank's groups, and keys of
 * seven bytes sort fastest. */
static weir_status add_result(weir_context *context, void *arg, const weir__group *group)
{
    aggregate *self = arg;
    worker *mine = worker_of(context, self);
    char key[sizeof group->position];

    if (mine->results == NULL && (mine->results = weir_sorter_add_writer(self->results)) == NULL)
        return WEIR_NO_MEMORY;
    weir_sorter_put_number(key, group->position);
    return weir_sorter_add(mine->results, key + 1, sizeof key - 1, weir__group_state(group),
                           group->state_size, weir_context_error(context));
}

static weir_status open_step(weir_context *context, void *arg)
{
    aggregate *self = arg;
    weir__grouping_use totals = {{merge_totals, &self->wanted}, add_result, self, false};
    weir__grouping_use values = {.take = count_value, .arg = self, .on_any_rank = true};

    let_go(self);
    self->columns = weir__aggregation_columns(context, &self->wanted);

    weir_status status =
        self->columns != NULL ? weir_spill_create(context, &self->spill) : WEIR_NO_MEMORY;
    if (status == WEIR_OK)
        status = weir_sorter_create(context, self->spill, UINT64_MAX, &self->results);
    if (status == WEIR_OK)
        status = weir__grouping_create(context, &totals, &self->totals);
    if (status == WEIR_OK && self->wanted.nodes[WEIR__COUNT_DISTINCT] != NULL)
        status = weir__grouping_create(context, &values, &self->values);
    if (status != WEIR_OK || self->wanted.key.count > 0 || weir_rank(context) > 0)
        return status;

    /* With no key there is one result, also of no records. */
    add_bare_group(self, &self->planner.totals.groups, 0, (weir_name){0}, SIZE_MAX);
    return pass_on(context, self->totals, &self->planner.totals);
}

static void add_values(const aggregate *self, const weir_record *record, const weir__group *group,
                       weir_buffer *out)
{
    for (size_t i = 0; i < self->wanted.outputs.count; i++) {
        const weir__measurer *by = &self->wanted.measurers[i];
        if (by->measure != WEIR__COUNT_DISTINCT)
            continue;

        weir_value value = weir__listed_value(&self->wanted.outputs.items[by->output], record);
        if (weir__is_blank(&value))
            continue;

        size_t start = weir__group_begin(out, group->position);
        weir__append(out, group->bytes, group->key_size);
        weir__key_add(out, 0, &value);
        weir__append(out, &(value_suffix){group->key_size, (uint32_t)i}, sizeof(value_suffix));
        weir__group_end_key(out, start);
        weir__group_end(out, start);
    }
}

static const weir_value *value_for(const aggregate *self, const weir__measurer *by,
                                   const weir_record *record)
{
    weir_column *from = &self->wanted.outputs.items[by->output].from;

    if (from->name == NULL || by->measure == WEIR__COUNT_DISTINCT)
        return from->name == NULL ? &ONE : &NO_VALUE;

    const weir_value *value = weir_record_get(record, from);
    return value != NULL ? value : &NO_VALUE;
}

static weir_status reject(weir_context *context, const aggregate *self, weir_record *record,
                          const weir__measurer *by, const weir_error *why)
{
    return weir_record_reject(context, record, "column \"%s\": %s",
                              self->wanted.outputs.items[by->output].from.name, why->message);
}

/* A record that is rejected adds to no total. The reason is that of its first bad column. */
static weir_status add_record(weir_context *context, const aggregate *self, worker *mine,
                              weir_record *record, uint64_t position)
{
    const weir__measurer *by = self->wanted.measurers, *end = by + self->wanted.outputs.count;
    const weir__measurer *bad = NULL;
    weir_buffer *out = &mine->totals.groups;
    size_t start = weir__group_begin(out, position);
    weir_error error;

    weir__key_add_columns(out, &self->wanted.key, record);
    weir__group_end_key(out, start);
    for (; by < end; by++) {
        if (bad != NULL && bad->output < by->output)
            continue;

        weir_status status =
            weir__total_start(by, value_for(self, by, record), position, out, &error);
        if (status != WEIR_OK && status != WEIR_INVALID)
            return status;
        bad = status == WEIR_INVALID ? by : bad;
    }
    if (bad != NULL) {
        out->size = start;
        return reject(context, self, record, bad, &error);
    }
    weir__group_end(out, start);
    if (self->values != NULL && !out->failed)
        add_values(self, record, (const void *)(out->data + start), &mine->values.groups);
    weir_record_drop(record);
    return WEIR_OK;
}

static weir_status absorb(weir_context *context, void *arg, weir_record **records,
                          const uint64_t *positions, size_t count)
{
    aggregate *self = arg;
    worker *mine = worker_of(context, self);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = add_record(context, self, mine, records[i], positions[i]);
    if (status == WEIR_OK && self->values != NULL)
        status = pass_on(context, self->values, &mine->values);
    return status == WEIR_OK ? pass_on(context, self->totals, &mine->totals) : status;
}

static weir_status plan(weir_context *context, void *arg, weir_round *round)
{
    aggregate *self = arg;

    if (self->values != NULL && weir__grouping_plan(context, self->values, round))
        return WEIR_OK;
    weir__grouping_destroy(self->values);
    self->values = NULL;
    (void)weir__grouping_plan(context, self->totals, round);
    return WEIR_OK;
}

static weir__grouping *grouping_in_hand(const aggregate *self)
{
    return self->values != NULL ? self->values : self->totals;
}

static weir_status combine(weir_context *context, void *arg, size_t task)
{
    aggregate *self = arg;
    feed *totals = &worker_of(context, self)->totals;
    weir_status status = weir__grouping_combine(context, grouping_in_hand(self), task);

    return status == WEIR_OK && self->values != NULL ? pass_on(context, self->totals, totals)
                                                     : status;
}

static weir_status pack(weir_context *context, void *arg, size_t rank, weir_buffer *message)
{
    return weir__grouping_pack(context, grouping_in_hand(arg), rank, message);
}

static weir_status unpack(weir_context *context, void *arg, size_t rank, weir_buffer message)
{
    (void)rank;
    return weir__grouping_unpack(context, grouping_in_hand(arg), message);
}

static weir_status finish(weir_context *context, void *arg, weir_block *block, bool *end)
{
    aggregate *self = arg;
    weir_status status = weir_sorter_read_block(context, self->results, block, end);

    if (status == WEIR_OK && *end)
        let_go(self);
    return status;
}

/* A group whose total has no result is rejected, with null in its place. */
static weir_status fill_record(weir_context *context, const aggregate *self, weir_record *record,
                               const char *totals, weir_buffer *scratch)
{
    weir_status status = WEIR_OK;
    weir_error error;

    for (size_t i = 0; i < self->wanted.outputs.count && status == WEIR_OK; i++) {
        const weir__measurer *by = &self->wanted.measurers[i];
        weir_value *value = &record->values[by->output];
        scratch->size = 0;
        status = weir__total_result(by, &totals, value, scratch, &error);
        if (status == WEIR_INVALID) {
            *value = NO_VALUE;
            status = reject(context, self, record, by, &error);
        } else if (status == WEIR_OK && scratch->size > 0) {
            status = weir_record_adopt(record, value);
        }
    }
    return status;
}

static weir_status fill(weir_context *context, void *arg, weir_block *block)
{
    const aggregate *self = arg;
    weir_entries entries = {block->data, block->size};
    weir_status status = WEIR_OK;
    weir_buffer scratch = {0};

    for (weir_entry entry; status == WEIR_OK && weir_entries_next(&entries, &entry);) {
        weir_record *record = weir_block_add(block, self->columns, 0, NULL, 0);
        status = record != NULL ? fill_record(context, self, record, entry.data, &scratch)
                                : WEIR_NO_MEMORY;
    }
    weir_buffer_free(&scratch);
    return status;
}

const weir_step_type weir__aggregate_step = {
    .about = {.name = "aggregate",
              .help = "replaces the records with one for each key, with counts, sums and extremes",
              .options = weir__aggregation_options,
              .size = sizeof(aggregate),
              .ranks = WEIR_RANKS_ADDS,
              .configure = configure,
              .destroy = destroy,
              .worker_open = open_worker,
              .worker_close = close_worker},
    .flags = WEIR_STEP_HOLDS | WEIR_STEP_NAMES_COLUMNS,
    .bind = bind,
    .open = open_step,
    .absorb = absorb,
    .plan = plan,
    .combine = combine,
    .pack = pack,
    .unpack = unpack,
    .finish = finish,
    .fill = fill,
};
