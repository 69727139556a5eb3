/* The caller's own sources, steps and targets. A lone function is dressed as a whole component. */
#include "job.h"

#include <string.h>

typedef struct callback {
    union {
        weir_source_function *source;
        weir_step_function *each; /* a step's or a target's */
    };
    void *arg;
} callback;

static weir_status configure(weir_context *context, void *self)
{
    *(callback *)self = *(const callback *)weir_context_arg(context);
    return WEIR_OK;
}

static weir_status read_block(weir_context *context, void *self, weir_block *block, bool *end)
{
    const callback *call = self;
    return call->source(context, block, end, call->arg);
}

static weir_status call_each(weir_context *context, const callback *call,
                             weir_record *const *records, size_t count)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < count; i++)
        status = call->each(context, records[i], call->arg);
    return status;
}

static weir_status process(weir_context *context, void *self, weir_record **records, size_t count)
{
    return call_each(context, self, records, count);
}

static weir_status write_rows(weir_context *context, void *self, const weir_rows *rows)
{
    return call_each(context, self, rows->records, rows->count);
}

static weir_status define(weir_job *job, weir_role role, const char *name, callback call)
{
    if (weir__job_status(job) != WEIR_OK)
        return weir__job_status(job);
    if (name == NULL || call.each == NULL)
        return weir_error_set(&job->error, WEIR_INVALID, "a %s needs a name and a function",
                              weir_role_name(role));

    weir_component about = {.name = weir_pool_text(&job->pool, name, strlen(name)),
                            .help = "a function of the calling program",
                            .size = sizeof call,
                            .configure = configure};
    struct {
        union {
            weir_source_type source;
            weir_step_type step;
            weir_target_type target;
        };
        callback call;
    } *made = weir_pool_alloc(&job->pool, 1, sizeof *made);
    if (made == NULL || about.name == NULL)
        return weir_error_no_memory(&job->error);

    if (role == WEIR_ROLE_SOURCE)
        made->source = (weir_source_type){about, .read = read_block};
    else if (role == WEIR_ROLE_STEP)
        made->step =
            (weir_step_type){about, WEIR_STEP_ORDERED | WEIR_STEP_ROUTES, .process = process};
    else
        made->target = (weir_target_type){about, .write = write_rows};
    made->call = call;
    return weir__registry_add(
        &job->registry, (weir__entry){role, &made->source.about, .arg = &made->call}, &job->error);
}

weir_status weir_job_define_source(weir_job *job, const char *name, weir_source_function *function,
                                   void *arg)
{
    return define(job, WEIR_ROLE_SOURCE, name, (callback){.source = function, .arg = arg});
}

weir_status weir_job_define_step(weir_job *job, const char *name, weir_step_function *function,
                                 void *arg)
{
    return define(job, WEIR_ROLE_STEP, name, (callback){.each = function, .arg = arg});
}

weir_status weir_job_define_target(weir_job *job, const char *name, weir_target_function *function,
                                   void *arg)
{
    return define(job, WEIR_ROLE_TARGET, name, (callback){.each = function, .arg = arg});
}

weir_status weir_job_define_module(weir_job *job, const weir_module *module, void *arg)
{
    if (weir__job_status(job) != WEIR_OK)
        return weir__job_status(job);
    if (weir__module_revision(module->version) != WEIR_MODULE_REVISION)
        return weir_error_set(&job->error, WEIR_INVALID,
                              "a module's version is %u, and must be WEIR_MODULE_VERSION (%d)",
                              module->version, WEIR_MODULE_VERSION);

    for (weir_role role = WEIR_ROLE_SOURCE; role <= WEIR_ROLE_TARGET; role++) {
        weir__entry entry = {.role = role, .arg = arg, .version = module->version};
        for (size_t i = 0; (entry.about = weir__module_component(module, role, i)) != NULL; i++)
            if (weir__registry_add(&job->registry, entry, &job->error) != WEIR_OK)
                return job->error.status;
    }
    return WEIR_OK;
}

weir_status weir__entry_arg(weir_pool *pool, const weir__entry *entry, void *run_arg, void **arg,
                            weir_error *error)
{
    if (entry->about->configure != configure) {
        *arg = entry->arg != NULL ? entry->arg : run_arg;
        return WEIR_OK;
    }
    callback *call = weir_pool_alloc(pool, 1, sizeof *call);
    if (call == NULL)
        return weir_error_no_memory(error);
    *call = *(const callback *)entry->arg;
    if (call->arg == NULL)
        call->arg = run_arg;
    *arg = call;
    return WEIR_OK;
}
