/* The `script` step, source and target. Each running copy of a script has a Lua state of its own.
 * Only the step can have several: a worker takes an idle one under the lock, uses it alone, and
 * puts it back. They are not worker state, because `finish` must reach them all.
 *
 * With a `key`, each of the flow's partitions keeps one copy for itself, and calls on a partition
 * never overlap. The copies stay on the idle list, where only `finish` looks for them. */
#include "script.h"

#include "flow/flow.h"
#include "user_code.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <weir/ranks.h>

typedef struct copy {
    weir__lua_state *state;
    uint64_t first_key; /* with a key: the hash of that of its first record */
    struct copy *next;
} copy;

typedef struct script {
    const weir_node *node;
    weir_texts key;
    bool per_rank;
    weir_column *key_columns;
    atomic_bool key_failed; /* memory ran out in `key`, which cannot say so */
    weir__code code;
    weir__lua_state *state; /* of a source or target */
    bool finished;          /* a target's `close` has been run */
    pthread_mutex_t lock;
    copy *idle;
} script;

static weir_status configure(weir_context *context, script *self, const char *kind)
{
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return weir__code_compile_node(context, &self->code, kind, self->node);
}

static weir_status configure_across_ranks(weir_context *context, script *self, const char *kind)
{
    weir_status status = configure(context, self, kind);

    if (status != WEIR_OK || self->per_rank ||
        (weir_step_is_parallel(context) && self->key.count == 0))
        return status;
    return weir_ranks_refuse(context, "it may keep state, and each rank's copy would see only that "
                                      "rank's records; `per_rank: true` beside `code` allows that");
}

static void discard_idle_copy(script *self)
{
    copy *first = self->idle;

    self->idle = first->next;
    weir__lua_state_close(first->state);
    free(first);
}

static void destroy(void *arg)
{
    script *self = arg;

    while (self->idle != NULL)
        discard_idle_copy(self);
    weir__lua_state_close(self->state);
    weir__code_free(&self->code);
    free(self->key_columns);
    pthread_mutex_destroy(&self->lock);
}

static weir_status start(weir_context *context, script *self, weir__lua_state **state)
{
    return weir__lua_state_call(state, "open",
                                &(weir__call){.context = context, .code = &self->code});
}

static weir_status feed(weir_context *context, script *self, weir__lua_state **state,
                        weir_record *const *records, size_t count)
{
    weir__call call = {
        .context = context, .code = &self->code, .records = records, .record_count = count};

    return count == 0 ? WEIR_OK : weir__lua_state_call(state, "process", &call);
}

static weir_status fill(weir_context *context, script *self, weir__lua_state **state,
                        weir_block *block, bool *end)
{
    weir__call call = {.context = context, .code = &self->code, .block = block};
    weir_status status = weir__lua_state_call(state, "produce", &call);

    *end = call.answer;
    return status;
}

/* The step. */

static weir_status configure_step(weir_context *context, void *arg)
{
    script *self = arg;
    weir_status status = configure_across_ranks(context, self, "step");

    if (status != WEIR_OK || self->key.count == 0)
        return status;
    self->key_columns = calloc(self->key.count, sizeof *self->key_columns);
    if (self->key_columns == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < self->key.count; i++)
        self->key_columns[i].name = self->key.items[i].text;
    weir_step_set_flags(context, WEIR_STEP_KEYED | WEIR_STEP_ROUTES);
    return WEIR_OK;
}

static weir_status bind_step(weir_context *context, void *arg, weir_schema *schema)
{
    script *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < self->key.count && status == WEIR_OK; i++)
        status = weir_schema_require(context, schema, &self->key.items[i], self->key.items[i].text,
                                     NULL);
    return status == WEIR_OK ? weir__code_bind_script(context, &self->code, schema) : status;
}

static uint64_t hash_key(void *arg, const weir_record *record)
{
    script *self = arg;
    weir_buffer scratch = {0};
    uint64_t hash = 0;

    for (size_t i = 0; i < self->key.count; i++) {
        const weir_value *value = weir_record_get(record, &self->key_columns[i]);
        hash = weir_value_hash(value != NULL ? value : &(weir_value){0}, hash, &scratch);
    }
    if (scratch.failed)
        atomic_store(&self->key_failed, true);
    weir_buffer_free(&scratch);
    return hash;
}

/* A worker's state is a pointer to its partition's copy of the script. */
static weir_status open_worker(weir_context *context, void *self, void **worker)
{
    (void)context, (void)self;
    *worker = calloc(1, sizeof(copy *));
    return *worker != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_worker(void *self, void *worker)
{
    (void)self;
    free(worker);
}

/* The copies are closed in the order of the list, so that order must not depend on which thread
 * came first. No two partitions have a key in common, and each always gets the same first record.
 */
static weir_status start_partition(weir_context *context, script *self, uint64_t first_key,
                                   copy **made)
{
    copy *mine = *made = calloc(1, sizeof *mine), **place = &self->idle;

    if (mine == NULL)
        return WEIR_NO_MEMORY;
    mine->first_key = first_key;
    pthread_mutex_lock(&self->lock);
    while (*place != NULL && (*place)->first_key < first_key)
        place = &(*place)->next;
    mine->next = *place;
    *place = mine;
    pthread_mutex_unlock(&self->lock);
    return start(context, self, &mine->state);
}

static weir_status process_partition(weir_context *context, script *self, weir_record **records,
                                     size_t count)
{
    copy **mine = weir_context_worker(context);
    weir_status status = atomic_load(&self->key_failed) ? WEIR_NO_MEMORY : WEIR_OK;

    if (status != WEIR_OK || count == 0)
        return status;
    if (*mine == NULL)
        status = start_partition(context, self, hash_key(self, records[0]), mine);
    return status == WEIR_OK ? feed(context, self, &(*mine)->state, records, count) : status;
}

static weir_status process_with_any_copy(weir_context *context, script *self, weir_record **records,
                                         size_t count)
{
    weir_status status = WEIR_OK;

    pthread_mutex_lock(&self->lock);
    copy *mine = self->idle;
    if (mine != NULL)
        self->idle = mine->next;
    pthread_mutex_unlock(&self->lock);

    if (mine == NULL) {
        mine = calloc(1, sizeof *mine);
        if (mine == NULL)
            return WEIR_NO_MEMORY;
        status = start(context, self, &mine->state);
    }
    if (status == WEIR_OK)
        status = feed(context, self, &mine->state, records, count);
    if (status != WEIR_OK) {
        weir__lua_state_close(mine->state);
        free(mine);
        return status;
    }

    pthread_mutex_lock(&self->lock);
    mine->next = self->idle;
    self->idle = mine;
    pthread_mutex_unlock(&self->lock);
    return WEIR_OK;
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    script *self = arg;

    return self->key.count > 0 ? process_partition(context, self, records, count)
                               : process_with_any_copy(context, self, records, count);
}

/* Starts the first copy, so that the script's `open` and `close` run also with no input. With a
 * key, `finish` does that if no partition has started one. */
static weir_status open_step(weir_context *context, void *arg)
{
    script *self = arg;

    return self->key.count > 0 ? WEIR_OK : process_with_any_copy(context, self, NULL, 0);
}

static weir_status finish_step(weir_context *context, void *arg, weir_block *block, bool *end)
{
    script *self = arg;
    bool copy_ended = false;
    weir_status status = WEIR_OK;

    if (self->idle == NULL)
        status = process_with_any_copy(context, self, NULL, 0);
    if (status == WEIR_OK)
        status = fill(context, self, &self->idle->state, block, &copy_ended);
    if (copy_ended)
        discard_idle_copy(self);
    *end = self->idle == NULL;
    return status;
}

/* The source. */

static weir_status configure_source(weir_context *context, void *self)
{
    weir__context_expect_pauses(context);
    return configure(context, self, "source");
}

static weir_status read_source(weir_context *context, void *arg, weir_block *block, bool *end)
{
    script *self = arg;

    block->file = "script";
    return fill(context, self, &self->state, block, end);
}

/* The target. */

static weir_status configure_target(weir_context *context, void *self)
{
    return configure_across_ranks(context, self, "target");
}

static weir_status bind_target(weir_context *context, void *arg, const weir_schema *schema)
{
    script *self = arg;
    weir_schema own = {0};
    weir_status status = weir_schema_copy(&own, schema);

    if (status == WEIR_OK)
        status = weir__code_bind_script(context, &self->code, &own);
    weir_schema_free(&own);
    return status;
}

static weir_status open_target(weir_context *context, void *arg, const weir_schema *schema,
                               unsigned *needs)
{
    script *self = arg;

    (void)schema;
    *needs = 0;
    return start(context, self, &self->state);
}

static weir_status write_target(weir_context *context, void *arg, const weir_rows *rows)
{
    script *self = arg;

    return feed(context, self, &self->state, rows->records, rows->count);
}

static weir_status close_target(weir_context *context, void *arg, bool keep)
{
    script *self = arg;
    weir__call call = {
        .context = context, .code = &self->code, .failure = keep ? NULL : "the job failed"};

    if (self->finished)
        return WEIR_OK;
    self->finished = true;
    return weir__lua_state_call(&self->state, "close", &call);
}

/* On success the script's `close` runs here, where it can still fail the job. */
static weir_status finish_target(weir_context *context, void *self)
{
    return close_target(context, self, true);
}

/* Only the step has the first option. The tables of the source and the target start after it. */
static const weir_option options[] = {
    {"key", WEIR_OPTION_TEXTS, offsetof(script, key),
     "runs on every core, and gives all records with the same values here to one copy, in order",
     NULL, 0, NULL},
    {"code", WEIR_OPTION_NODE, offsetof(script, node), "the Lua", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED | WEIR_OPTION_CODE, NULL},
    {"per_rank", WEIR_OPTION_FLAG, offsetof(script, per_rank),
     "across ranks, each may run a copy with state of its own", NULL, 0, NULL},
    {0},
};

#define ABOUT(configure_kind, first_option, line)                                        \
    .name = "script", .help = (line), .options = (first_option), .size = sizeof(script), \
    .ranks = WEIR_RANKS_SHARED, .configure = (configure_kind), .destroy = destroy

const weir_step_type weir__script_step = {
    .about = {ABOUT(configure_step, options,
                    "runs Lua that defines each(self, r) or batch(self, records)"),
              .worker_open = open_worker, .worker_close = close_worker},
    .flags = WEIR_STEP_ORDERED | WEIR_STEP_ROUTES,
    .bind = bind_step,
    .open = open_step,
    .key = hash_key,
    .process = process,
    .finish = finish_step,
};

const weir_source_type weir__script_source = {
    .about = {ABOUT(configure_source, options + 1,
                    "makes records with Lua that defines read(self)")},
    .read = read_source,
};

const weir_target_type weir__script_target = {
    .about = {ABOUT(configure_target, options + 1,
                    "gives each record to Lua that defines each(self, r)")},
    .internal = true,
    .bind = bind_target,
    .open = open_target,
    .write = write_target,
    .finish = finish_target,
    .close = close_target,
};
