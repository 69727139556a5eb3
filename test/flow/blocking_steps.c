#include "blocking_steps.h"

#include <stdlib.h>

typedef struct entry {
    uint64_t position;
    int64_t n;
} entry;

typedef struct lists {
    weir_buffer by_key[KEYS]; /* arrays of entries */
    uint64_t last_position;
} lists;

typedef struct state {
    const method *method;
    weir_column place;
    int64_t streamed[KEYS];
    lists all;
    weir_round round;
    size_t key, at, given; /* how far `finish` has come */
} state;

typedef struct slice {
    const entry *entries;
    size_t count;
} slice;

static int64_t key_of(const state *self, const weir_record *record)
{
    return record->values[0].integer % self->method->keys;
}

static slice entries_of(const lists *held, size_t key)
{
    return (slice){(const entry *)held->by_key[key].data, held->by_key[key].size / sizeof(entry)};
}

static weir_status configure(weir_context *context, void *arg)
{
    state *self = arg;

    self->method = weir_context_arg(context);
    self->place.name = weir_context_label(context);
    if (*self->method->way == HOLDING)
        weir_step_set_flags(context, WEIR_STEP_HOLDS);
    else if (*self->method->way == HOLDING_LATE && self->method->keys > 1)
        weir_step_set_flags(context, WEIR_STEP_KEYED);
    return WEIR_OK;
}

static void free_lists(lists *held)
{
    for (size_t key = 0; key < KEYS; key++)
        weir_buffer_free(&held->by_key[key]);
}

static void destroy(void *self)
{
    free_lists(&((state *)self)->all);
}

static weir_status open_worker(weir_context *context, void *self, void **worker)
{
    (void)context, (void)self;
    *worker = calloc(1, sizeof(lists));
    return WEIR_OK;
}

static void close_worker(void *self, void *worker)
{
    (void)self;
    free_lists(worker);
    free(worker);
}

static uint64_t hash(void *self, const weir_record *record)
{
    return (uint64_t)key_of(self, record);
}

static weir_status absorb(weir_context *context, void *self, weir_record **records,
                          const uint64_t *positions, size_t count)
{
    lists *own = weir_context_worker(context);

    for (size_t i = 0; i < count; i++) {
        if (positions[i] <= own->last_position)
            return weir_context_fail(context, "the positions do not rise");
        own->last_position = positions[i];
        weir_buffer_append(&own->by_key[key_of(self, records[i])],
                           &(entry){positions[i], records[i]->values[0].integer}, sizeof(entry));
    }
    return WEIR_OK;
}

static weir_status plan(weir_context *context, void *arg, weir_round *round)
{
    (void)context;
    round->tasks = round->number == 0 ? KEYS : 0;
    ((state *)arg)->round = *round;
    return WEIR_OK;
}

static int compare(const void *one, const void *other)
{
    uint64_t left = ((const entry *)one)->position, right = ((const entry *)other)->position;

    return (left > right) - (left < right);
}

static weir_status combine(weir_context *context, void *arg, size_t key)
{
    state *self = arg;
    weir_buffer *all = &self->all.by_key[key];

    if (self->method->fails && key == 2)
        return weir_context_fail(context, "the states do not fit");
    for (size_t i = 0; i < self->round.worker_count; i++) {
        slice own = entries_of(self->round.workers[i], key);
        if (own.count > 0)
            weir_buffer_append(all, own.entries, own.count * sizeof(entry));
    }
    if (all->size > 0)
        qsort(all->data, all->size / sizeof(entry), sizeof(entry), compare);
    return WEIR_OK;
}

/* Numbering. */

static weir_status number(weir_context *context, state *self, weir_record *record, int64_t place)
{
    return place % 41 == 0 ? weir_record_reject(context, record, "an unlucky place")
                           : weir_record_set(record, &self->place, weir_value_integer(place));
}

static weir_status number_in_turn(weir_context *context, void *arg, weir_record **records,
                                  size_t count)
{
    state *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        int64_t key = key_of(self, records[i]);
        if (*self->method->way == HOLDING_LATE && self->streamed[key] == self->method->start + key)
            weir_record_hold(records[i]);
        else
            status = number(context, self, records[i], ++self->streamed[key]);
    }
    return status;
}

static weir_status number_held(weir_context *context, void *arg, weir_record **records,
                               const uint64_t *positions, size_t count)
{
    state *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        int64_t key = key_of(self, records[i]);
        slice all = entries_of(&self->all, (size_t)key);
        const entry *found = bsearch(&(entry){.position = positions[i]}, all.entries, all.count,
                                     sizeof *found, compare);
        status = number(context, self, records[i], self->streamed[key] + (found - all.entries) + 1);
    }
    return status;
}

#define ABOUT(its_name)                                                                        \
    {                                                                                          \
        .name = (its_name), .size = sizeof(state), .configure = configure, .destroy = destroy, \
        .worker_open = open_worker, .worker_close = close_worker                               \
    }

const weir_step_type numbering_step = {.about = ABOUT("numbering"),
                                       .flags = WEIR_STEP_SERIAL,
                                       .key = hash,
                                       .process = number_in_turn,
                                       .absorb = absorb,
                                       .plan = plan,
                                       .combine = combine,
                                       .revisit = number_held};

/* Sorting. */

static weir_status configure_sorting(weir_context *context, void *arg)
{
    state *self = arg;

    self->method = weir_context_arg(context);
    if (*self->method->way != PLAIN)
        weir_step_set_flags(context, WEIR_STEP_HOLDS);
    return WEIR_OK;
}

static weir_status sort_in_turn(weir_context *context, void *arg, weir_record **records,
                                size_t count)
{
    state *self = arg;

    (void)context;
    for (size_t i = 0; i < count; i++) {
        weir_buffer_append(&self->all.by_key[key_of(self, records[i])],
                           &(entry){++self->all.last_position, records[i]->values[0].integer},
                           sizeof(entry));
        weir_record_drop(records[i]);
    }
    return WEIR_OK;
}

static weir_status absorb_to_sort(weir_context *context, void *self, weir_record **records,
                                  const uint64_t *positions, size_t count)
{
    for (size_t i = 0; i < count && !((state *)self)->method->gives_back; i++)
        weir_record_drop(records[i]);
    return absorb(context, self, records, positions, count);
}

/* A slice goes on from one key to the next, so that its records come from two files. */
static weir_status next_slice(weir_context *context, void *arg, weir_block *block, bool *end)
{
    enum { MOST = 23 };
    state *self = arg;
    slice *next = block->note = weir_block_alloc(block, sizeof *next);
    entry *entries = weir_block_alloc(block, MOST * sizeof *entries);
    size_t limit = self->method->limit > 0 ? self->method->limit : SIZE_MAX;

    (void)context;
    *next = (slice){entries, 0};
    while (next->count < MOST && self->key < KEYS && self->given < limit) {
        slice all = entries_of(&self->all, self->key);
        if (self->at < all.count) {
            entries[next->count++] = all.entries[self->at++];
            self->given++;
        } else {
            self->key++;
            self->at = 0;
        }
    }
    *end = self->key == KEYS || self->given == limit;
    return WEIR_OK;
}

static weir_status fill(weir_context *context, void *self, weir_block *block)
{
    static const char *const files[KEYS] = {"0.txt", "1.txt", "2.txt", "3.txt", "4.txt"};
    const slice *own = block->note;
    const weir_columns *columns = weir_block_columns(block, &(weir_name){"n", 1}, 1);
    weir_status status = WEIR_OK;

    (void)context;
    for (size_t i = 0; i < own->count && status == WEIR_OK; i++) {
        int64_t n = own->entries[i].n;
        weir_record *record = weir_block_add(block, columns, (uint64_t)n, NULL, 0);
        record->values[0] = weir_value_integer(n);
        status = weir_record_set_file(record, files[key_of(self, record)]);
    }
    return status;
}

const weir_step_type sorting_step = {.about = {.name = "sorting",
                                               .size = sizeof(state),
                                               .configure = configure_sorting,
                                               .destroy = destroy,
                                               .worker_open = open_worker,
                                               .worker_close = close_worker},
                                     .flags = WEIR_STEP_SERIAL,
                                     .process = sort_in_turn,
                                     .absorb = absorb_to_sort,
                                     .plan = plan,
                                     .combine = combine,
                                     .finish = next_slice,
                                     .fill = fill};
