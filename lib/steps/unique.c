#include "key.h"
#include "key_ranks.h"
#include "steps.h"

#include <weir/ranks.h>

enum { DROP, REJECT };

typedef struct unique {
    const weir_node *key_node;
    int duplicates;
    weir__column_list columns; /* none for the whole record */
    weir__key_table seen;

    /* Across ranks, a rehearsal gathers this rank's keys, and the ranks compare them. From then on
     * a key's payload is the last pass in which it came, or ELSEWHERE if an earlier rank has it. */
    bool compared;
    uint64_t pass;
    size_t own_keys, own_keys_met;
} unique;

static const uint64_t ELSEWHERE = UINT64_MAX;

static weir_status configure(weir_context *context, void *arg)
{
    unique *self = arg;

    self->seen.payload_size = weir_rank_count(context) > 1 ? sizeof self->pass : 0;
    return weir__column_list_read(context, &self->columns, self->key_node);
}

static void destroy(void *arg)
{
    unique *self = arg;

    weir__column_list_free(&self->columns);
    weir__key_table_free(&self->seen);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    unique *self = arg;

    return weir__column_list_bind(context, &self->columns, schema);
}

static weir_status open_step(weir_context *context, void *arg)
{
    unique *self = arg;

    (void)context;
    if (!self->compared)
        weir__key_table_free(&self->seen);
    self->pass++;
    self->own_keys_met = 0;
    return WEIR_OK;
}

static weir_status settle_key(weir_context *context, void *arg, void *payload, bool is_first,
                              weir_buffer *message)
{
    unique *self = arg;

    (void)context, (void)message;
    *(uint64_t *)payload = is_first ? 0 : ELSEWHERE;
    self->own_keys += is_first;
    return WEIR_OK;
}

static weir_status compare(weir_context *context, void *arg)
{
    unique *self = arg;

    self->compared = true;
    return weir__exchange_keys(context, &self->seen, &(weir__exchange){self, .settle = settle_key});
}

static weir_status fail_changed(weir_context *context, const weir_record *record)
{
    return weir_record_fail(context, record,
                            "across ranks the input is read twice, and its keys were not the same");
}

/* In a rehearsal no record goes on, as it is not yet known which are the first. */
static weir_status judge_across_ranks(weir_context *context, unique *self, weir_record *record,
                                      uint64_t *last_pass, bool *first)
{
    if (!self->compared) {
        weir_record_drop(record);
        *first = true;
        return WEIR_OK;
    }
    if (*first)
        return fail_changed(context, record);
    *first = *last_pass < self->pass;
    *last_pass = *first ? self->pass : *last_pass;
    self->own_keys_met += *first;
    return WEIR_OK;
}

static weir_status finish(weir_context *context, void *arg, weir_block *block, bool *end)
{
    const unique *self = arg;

    (void)block;
    *end = true;
    return self->own_keys_met == self->own_keys ? WEIR_OK : fail_changed(context, NULL);
}

static weir_status judge(weir_context *context, void *arg, weir_record *record,
                         const weir__key *key)
{
    unique *self = arg;
    weir_status status = WEIR_OK;
    void *payload = NULL;
    bool first = true;

    if (weir__key_is_lacking(context, record, &self->columns, &status))
        return status;
    status = weir__key_table_enter(context, &self->seen, record, key, &payload, &first);
    if (status == WEIR_OK && self->seen.payload_size > 0)
        status = judge_across_ranks(context, self, record, payload, &first);
    if (status != WEIR_OK || first)
        return status;
    if (self->duplicates == REJECT)
        return weir__key_reject(context, record, &self->columns,
                                self->columns.count > 0 ? "" : "the record", " came before");
    weir_record_drop(record);
    return WEIR_OK;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    unique *self = arg;

    return weir__keys_visit(context, self->columns.count > 0 ? &self->columns : NULL, &self->seen,
                            records, count, judge, self);
}

static const weir_option options[] = {
    {"key", WEIR_OPTION_NODE, offsetof(unique, key_node),
     "the column or columns to compare; without it, whole records", NULL, WEIR_OPTION_MAIN, NULL},
    {"duplicates", WEIR_OPTION_CHOICE, offsetof(unique, duplicates),
     "what becomes of a later record with the same key", "drop", 0,
     (const char *const[]){"drop", "reject", NULL}},
    {0},
};

const weir_step_type weir__unique_step = {
    .about = {.name = "unique",
              .help = "keeps the first record for each key",
              .options = options,
              .size = sizeof(unique),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_SERIAL,
    .bind = bind,
    .open = open_step,
    .process = process,
    .finish = finish,
    .compare = compare,
};
