/* To keep the first record of each key, the step streams. Records with equal keys come to one
 * worker state in input order, and that has a table of the keys it has seen.
 *
 * Any other record is held: with another `keep`, across ranks, or when a new key finds its table
 * full. A full table never takes another key, so of the records with one key all are held or none.
 * A grouping then finds the position of the record to keep for each key, and one bit for each
 * position remembers it until the flow brings the held records back. */
#include "grouping.h"
#include "keep.h"
#include "key.h"
#include "record_key.h"
#include "steps.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <weir/ranks.h>

enum { DROP, REJECT };

enum { WORD_BITS = 64, PREFETCH_STEP = 3 };

typedef struct worker {
    weir_buffer groups;
    weir__record_keys record_keys;
    weir__group_table seen;
    bool is_full;
    weir__grouping_writer *writer;
    uint64_t start, end; /* of the positions that it has absorbed; `end` is 0 if there are none */
} worker;

typedef struct unique {
    const weir_node *key_node, *keep_node;
    int duplicates;
    weir__column_list columns; /* none for the whole record */
    weir__keep keep;
    weir_schema schema;
    weir_spill *spill;   /* counts the workers' tables, and `kept` */
    weir_buffer freeing; /* pointers to the tables that this round's tasks free */
    weir__grouping *held;
    _Atomic uint64_t *kept; /* a bit for each position from `start` on */
    uint64_t start;
    size_t kept_size;
    atomic_bool key_failed; /* memory ran out in `key`, which cannot say so */
} unique;

static weir_status configure(weir_context *context, void *arg)
{
    unique *self = arg;
    weir_status status = weir__keep_read(context, &self->keep, self->keep_node);

    if (self->keep.rule != WEIR__KEEP_FIRST || weir_rank_count(context) > 1)
        weir_step_set_flags(context, WEIR_STEP_HOLDS);
    return status == WEIR_OK ? weir__column_list_read(context, &self->columns, self->key_node)
                             : status;
}

static void let_go(unique *self)
{
    weir_buffer_free(&self->freeing);
    weir__grouping_destroy(self->held);
    weir_spill_unmap(self->kept, self->kept_size);
    if (self->kept_size > 0)
        weir_spill_release(self->spill, self->kept_size);
    self->held = NULL;
    self->kept = NULL;
    self->kept_size = 0;
}

static void destroy(void *arg)
{
    unique *self = arg;

    let_go(self);
    weir_spill_destroy(self->spill);
    weir_schema_free(&self->schema);
    weir__column_list_free(&self->columns);
    weir__column_list_free(&self->keep.column);
}

static weir_status open_worker(weir_context *context, void *arg, void **made)
{
    const unique *self = arg;
    worker *mine = *made = calloc(1, sizeof *mine);

    (void)context;
    if (mine == NULL)
        return WEIR_NO_MEMORY;
    mine->seen = (weir__group_table){.spill = self->spill, .most = SIZE_MAX};
    return WEIR_OK;
}

static void close_worker(void *self, void *arg)
{
    worker *mine = arg;

    (void)self;
    weir_buffer_free(&mine->groups);
    weir_buffer_free(&mine->record_keys.sorted);
    weir__group_table_free(&mine->seen);
    free(mine);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    unique *self = arg;
    weir_status status = weir__column_list_bind(context, &self->columns, schema);

    weir_schema_free(&self->schema);
    if (status == WEIR_OK)
        status = weir_schema_copy(&self->schema, schema);
    return status == WEIR_OK ? weir__keep_bind(context, &self->keep, schema) : status;
}

/* Relaxed, because the end of the round orders this before any `revisit`. */
static weir_status mark_kept(weir_context *context, void *arg, const weir__group *group)
{
    unique *self = arg;
    uint64_t bit = group->position - self->start;

    atomic_fetch_or_explicit(&self->kept[bit / WORD_BITS], UINT64_C(1) << bit % WORD_BITS,
                             memory_order_relaxed);
    return weir__keep_check(context, &self->keep, group);
}

static weir_status open_step(weir_context *context, void *arg)
{
    unique *self = arg;
    weir__grouping_use use = {weir__keep_merger(&self->keep), mark_kept, self, false};
    weir_status status = self->spill == NULL ? weir_spill_create(context, &self->spill) : WEIR_OK;

    let_go(self);
    return status == WEIR_OK ? weir__grouping_create(context, &use, &self->held) : status;
}

static uint64_t hash_key(void *arg, const weir_record *record)
{
    unique *self = arg;
    weir_buffer scratch = {0};
    uint64_t hash = self->columns.count == 0 ? weir__record_key_hash(record, &scratch) : 0;

    for (size_t i = 0; i < self->columns.count; i++) {
        weir_value value = weir__listed_value(&self->columns.items[i], record);
        hash = weir_value_hash(&value, hash, &scratch);
    }
    if (scratch.failed)
        atomic_store(&self->key_failed, true);
    weir_buffer_free(&scratch);
    return hash;
}

static void add_group(const unique *self, worker *mine, const weir_record *record,
                      uint64_t position)
{
    size_t start = weir__group_begin(&mine->groups, position);

    if (self->columns.count > 0)
        weir__key_add_columns(&mine->groups, &self->columns, record);
    else
        weir__record_key_add(&mine->record_keys, &self->schema, record, &mine->groups);
    weir__group_end_key(&mine->groups, start);
    weir__keep_add_state(&self->keep, record, &mine->groups);
    weir__group_end(&mine->groups, start);
}

static weir_status end_duplicate(weir_context *context, const unique *self, weir_record *record)
{
    static const char *const reasons[] = {
        [WEIR__KEEP_FIRST] = " came before",
        [WEIR__KEEP_LAST] = " comes again later",
        [WEIR__KEEP_MIN] = " is kept from another record",
        [WEIR__KEEP_MAX] = " is kept from another record",
    };

    if (self->duplicates == REJECT)
        return weir__key_reject(context, record, &self->columns,
                                self->columns.count > 0 ? "" : "the record",
                                reasons[self->keep.rule]);
    weir_record_drop(record);
    return WEIR_OK;
}

static weir_status judge(weir_context *context, const unique *self, worker *mine,
                         weir_record *record, const weir__hashed *key)
{
    weir_status status = WEIR_OK;

    if (weir__key_is_lacking(context, record, &self->columns, &status))
        return status;
    if (weir__group_table_has(&mine->seen, key))
        return end_duplicate(context, self, record);
    status = mine->is_full ? WEIR__FULL : weir__group_table_add(&mine->seen, key);
    if (status != WEIR__FULL)
        return status;
    mine->is_full = true;
    weir_record_hold(record);
    return WEIR_OK;
}

/* A partition's records lie far apart, and another core may have decoded them. Each is three waits
 * for memory, one after another, but the waits of several records can overlap. */
static void prefetch(weir_record *const *records, size_t count)
{
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(records[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < records[i]->columns->count; at += PREFETCH_STEP)
            __builtin_prefetch(&records[i]->values[at]);
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < records[i]->columns->count; at += PREFETCH_STEP)
            if (records[i]->values[at].type == WEIR_TEXT)
                __builtin_prefetch(records[i]->values[at].text);
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    unique *self = arg;
    worker *mine = weir_context_worker(context);
    weir_status status = atomic_load(&self->key_failed) ? WEIR_NO_MEMORY : WEIR_OK;
    weir__hashed keys[WEIR__PREFETCH_COUNT];

    for (size_t at = 0, some; at < count && status == WEIR_OK; at += some) {
        some = count - at < WEIR__PREFETCH_COUNT ? count - at : WEIR__PREFETCH_COUNT;
        prefetch(records + at, some);
        mine->groups.size = 0;
        for (size_t i = 0; i < some; i++)
            add_group(self, mine, records[at + i], 0);
        if (mine->groups.failed)
            return WEIR_NO_MEMORY;

        weir__groups groups = weir__groups_in(&mine->groups);
        weir__group_table_prefetch(&mine->seen, keys, weir__groups_hash(&groups, keys, some));
        for (size_t i = 0; i < some && status == WEIR_OK; i++)
            status = judge(context, self, mine, records[at + i], &keys[i]);
    }
    return status;
}

static weir_status absorb(weir_context *context, void *arg, weir_record **records,
                          const uint64_t *positions, size_t count)
{
    const unique *self = arg;
    worker *mine = weir_context_worker(context);
    weir_status status = WEIR_OK;

    mine->groups.size = 0;
    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        if (weir__key_is_lacking(context, records[i], &self->columns, &status) ||
            weir__keep_rejects(context, &self->keep, records[i], &status))
            continue;
        add_group(self, mine, records[i], positions[i]);
        mine->start = mine->end == 0 ? positions[i] : mine->start;
        mine->end = positions[i] + 1;
    }
    return status == WEIR_OK ? weir__grouping_add(context, self->held, &mine->writer, &mine->groups)
                             : status;
}

/* The tables of streamed keys have done their work, and the grouping can use their memory. Giving
 * back that much takes long, so each table is freed by a task of the first round. */
static weir_status end_input(unique *self, const weir_round *round)
{
    uint64_t end = 0;

    self->start = UINT64_MAX;
    for (size_t i = 0; i < round->worker_count; i++) {
        worker *each = round->workers[i];
        weir__group_table *table = &each->seen;
        if (table->count > 0)
            weir_buffer_append(&self->freeing, &table, sizeof(weir__group_table *));
        else
            weir__group_table_free(table);
        if (each->end > 0 && each->start < self->start)
            self->start = each->start;
        end = each->end > end ? each->end : end;
    }
    if (self->freeing.failed)
        return WEIR_NO_MEMORY;
    if (end == 0)
        return WEIR_OK;

    size_t size = ((end - self->start) / WORD_BITS + 1) * sizeof *self->kept;
    self->kept = weir_spill_map(size);
    if (self->kept == NULL)
        return WEIR_NO_MEMORY;
    weir_spill_charge(self->spill, self->kept_size = size);
    return WEIR_OK;
}

static weir_status plan(weir_context *context, void *arg, weir_round *round)
{
    unique *self = arg;

    self->freeing.size = 0;

    weir_status status = round->number == 0 ? end_input(self, round) : WEIR_OK;
    round->tasks = self->freeing.size / sizeof(weir__group_table *);
    if (status != WEIR_OK || round->tasks > 0 ||
        (self->kept == NULL && weir_rank_count(context) == 1))
        return status;
    if (!weir__grouping_plan(context, self->held, round)) {
        weir__grouping_destroy(self->held);
        self->held = NULL;
    }
    return WEIR_OK;
}

static weir_status combine(weir_context *context, void *arg, size_t task)
{
    const unique *self = arg;

    if (self->freeing.size == 0)
        return weir__grouping_combine(context, self->held, task);
    weir__group_table_free(((weir__group_table **)(void *)self->freeing.data)[task]);
    return WEIR_OK;
}

static weir_status pack(weir_context *context, void *arg, size_t rank, weir_buffer *message)
{
    return weir__grouping_pack(context, ((unique *)arg)->held, rank, message);
}

static weir_status unpack(weir_context *context, void *arg, size_t rank, weir_buffer message)
{
    (void)rank;
    return weir__grouping_unpack(context, ((unique *)arg)->held, message);
}

static weir_status revisit(weir_context *context, void *arg, weir_record **records,
                           const uint64_t *positions, size_t count)
{
    const unique *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        uint64_t bit = positions[i] - self->start;
        uint64_t word = atomic_load_explicit(&self->kept[bit / WORD_BITS], memory_order_relaxed);
        if (!(word >> bit % WORD_BITS & 1))
            status = end_duplicate(context, self, records[i]);
    }
    return status;
}

static const weir_option options[] = {
    {"key", WEIR_OPTION_NODE, offsetof(unique, key_node),
     "the column or columns to compare; without it, whole records", NULL, WEIR_OPTION_MAIN, NULL},
    {"keep", WEIR_OPTION_NODE, offsetof(unique, keep_node),
     "which record of a key to keep: first (the default), last, {max: COLUMN} or {min: COLUMN}",
     NULL, 0, NULL},
    {"duplicates", WEIR_OPTION_CHOICE, offsetof(unique, duplicates),
     "what becomes of the other records with that key", "drop", 0,
     (const char *const[]){"drop", "reject", NULL}},
    {0},
};

const weir_step_type weir__unique_step = {
    .about = {.name = "unique",
              .help = "keeps one record for each key, in input order",
              .options = options,
              .size = sizeof(unique),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy,
              .worker_open = open_worker,
              .worker_close = close_worker},
    .flags = WEIR_STEP_KEYED,
    .bind = bind,
    .open = open_step,
    .key = hash_key,
    .process = process,
    .absorb = absorb,
    .plan = plan,
    .combine = combine,
    .pack = pack,
    .unpack = unpack,
    .revisit = revisit,
};
