/* The `script` step, source and target. Each running copy of a script has a Lua state of its own.
 * Only the step can have several: a worker takes an idle one under the lock, uses it alone, and
 * puts it back. They are not worker state, because `finish` must reach them all. */
#include "script.h"

#include "flow/flow.h"
#include "user_code.h"

#include <pthread.h>
#include <stdlib.h>
#include <weir/ranks.h>

typedef struct copy {
    weir__state *state;
    struct copy *next;
} copy;

typedef struct script {
    const weir_node *node;
    bool per_rank;
    weir__code code;
    weir__state *state; /* of a source or target */
    bool finished;      /* a target's `close` has been run */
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

    if (status != WEIR_OK || self->per_rank || weir_step_is_parallel(context))
        return status;
    return weir_ranks_refuse(context, "it may keep state, and each rank's copy would see only that "
                                      "rank's records; `per_rank: true` beside `code` allows that");
}

static void discard_idle_copy(script *self)
{
    copy *first = self->idle;

    self->idle = first->next;
    weir__state_close(first->state);
    free(first);
}

static void destroy(void *arg)
{
    script *self = arg;

    while (self->idle != NULL)
        discard_idle_copy(self);
    weir__state_close(self->state);
    weir__code_free(&self->code);
    pthread_mutex_destroy(&self->lock);
}

static weir_status start(weir_context *context, script *self, weir__state **state)
{
    return weir__state_call(state, "open", &(weir__call){.context = context, .code = &self->code});
}

static weir_status feed(weir_context *context, script *self, weir__state **state,
                        weir_record *const *records, size_t count)
{
    weir__call call = {
        .context = context, .code = &self->code, .records = records, .record_count = count};

    return count == 0 ? WEIR_OK : weir__state_call(state, "process", &call);
}

static weir_status fill(weir_context *context, script *self, weir__state **state, weir_block *block,
                        bool *end)
{
    weir__call call = {.context = context, .code = &self->code, .block = block};
    weir_status status = weir__state_call(state, "produce", &call);

    *end = call.answer;
    return status;
}

/* The step. */

static weir_status configure_step(weir_context *context, void *self)
{
    return configure_across_ranks(context, self, "step");
}

static weir_status bind_step(weir_context *context, void *arg, weir_schema *schema)
{
    script *self = arg;

    return weir__code_bind_script(context, &self->code, schema);
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    script *self = arg;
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
        weir__state_close(mine->state);
        free(mine);
        return status;
    }

    pthread_mutex_lock(&self->lock);
    mine->next = self->idle;
    self->idle = mine;
    pthread_mutex_unlock(&self->lock);
    return WEIR_OK;
}

/* Starts the first copy, so that the script's `open` and `close` run also with no input. */
static weir_status open_step(weir_context *context, void *self)
{
    return process(context, self, NULL, 0);
}

static weir_status finish_step(weir_context *context, void *arg, weir_block *block, bool *end)
{
    script *self = arg;
    bool copy_ended = false;
    weir_status status = WEIR_OK;

    if (self->idle != NULL)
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
    return weir__state_call(&self->state, "close", &call);
}

/* On success the script's `close` runs here, where it can still fail the job. */
static weir_status finish_target(weir_context *context, void *self)
{
    return close_target(context, self, true);
}

static const weir_option options[] = {
    {"code", WEIR_OPTION_NODE, offsetof(script, node), "the Lua", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED | WEIR_OPTION_CODE, NULL},
    {"per_rank", WEIR_OPTION_FLAG, offsetof(script, per_rank),
     "across ranks, each may run a copy with state of its own", NULL, 0, NULL},
    {0},
};

#define ABOUT(configure_kind, line)                                                   \
    {                                                                                 \
        .name = "script", .help = (line), .options = options, .size = sizeof(script), \
        .ranks = WEIR_RANKS_SHARED, .configure = (configure_kind), .destroy = destroy \
    }

const weir_step_type weir__script_step = {
    .about = ABOUT(configure_step, "runs Lua that defines each(self, r) or batch(self, records)"),
    .flags = WEIR_STEP_ORDERED | WEIR_STEP_ROUTES,
    .bind = bind_step,
    .open = open_step,
    .process = process,
    .finish = finish_step,
};

const weir_source_type weir__script_source = {
    .about = ABOUT(configure_source, "makes records with Lua that defines read(self)"),
    .read = read_source,
};

const weir_target_type weir__script_target = {
    .about = ABOUT(configure_target, "gives each record to Lua that defines each(self, r)"),
    .internal = true,
    .bind = bind_target,
    .open = open_target,
    .write = write_target,
    .finish = finish_target,
    .close = close_target,
};
