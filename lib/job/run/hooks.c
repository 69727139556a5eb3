#include "hooks.h"

#include "counts.h"

#include <string.h>
#include <weir/ranks.h>

static const weir_job_hooks *callers(const weir__document_run *run)
{
    return &run->job->hooks;
}

static void *callers_arg(const weir__document_run *run)
{
    return callers(run)->arg != NULL ? callers(run)->arg : run->options->arg;
}

static weir_status call_script(weir_context *context, weir__document_run *run,
                               weir_script_hook hook, const char *failure)
{
    if (!weir_script_hooks_has(run->script, hook))
        return WEIR_OK;

    weir__progress progress = weir__flow_progress(run->flow);
    weir__counts seen = {0};
    weir_status status = weir__counts_list(context, run, NULL, &progress.counts, &seen);
    if (status == WEIR_OK)
        status =
            weir_script_hooks_call(context, run->script, hook, failure, seen.items, seen.count);
    weir__counts_free(&seen);
    return status;
}

static weir_status bind(weir_context *context, void *arg, const weir_schema *schema)
{
    const weir__document_run *run = arg;
    weir_status status = weir_script_hooks_bind(context, run->script, schema);

    /* By now all the job's Lua is compiled, so every counter that it names is known. */
    for (const weir__test *test = run->document->tests; status == WEIR_OK && test != NULL;
         test = test->next)
        if (test->validates)
            status = weir__validator_bind(context, run, test);
    return status;
}

static weir_status on_start(weir_context *context, void *arg)
{
    weir__document_run *run = arg;
    weir_status status;

    if ((status = call_script(context, run, WEIR_HOOK_START, NULL)) ||
        (callers(run)->on_start != NULL &&
         (status = callers(run)->on_start(context, callers_arg(run)))))
        return status;
    return weir__rejects_open(context, &run->rejects);
}

static weir_status on_records(weir_context *context, void *arg, weir__hook_point moment,
                              weir_record *const *records, size_t count)
{
    weir__document_run *run = arg;
    const struct {
        weir_script_hook script;
        weir_status (*own)(weir_context *context, const weir_record *record, void *arg);
    } hooks[] = {
        [WEIR__ON_LOADING] = {WEIR_HOOK_LOADING, callers(run)->on_loading},
        [WEIR__ON_LOADED] = {WEIR_HOOK_LOADED, callers(run)->on_loaded},
        [WEIR__ON_WRITE] = {WEIR_HOOK_WRITE, callers(run)->on_write},
    };
    weir_status status =
        weir_script_hooks_call_each(context, run->script, hooks[moment].script, records, count);

    for (size_t i = 0; status == WEIR_OK && hooks[moment].own != NULL && i < count; i++)
        status = hooks[moment].own(context, records[i], callers_arg(run));
    return status;
}

static weir_status on_reject(weir_context *context, void *arg, const weir__rejection *rejection)
{
    weir__document_run *run = arg;
    weir_status status = weir__rejects_add(context, &run->rejects, rejection);

    if (status != WEIR_OK || callers(run)->on_reject == NULL || weir_rank(context) > 0)
        return status;
    weir_rejection shown = {rejection->origin, rejection->segment, rejection->reason};
    return callers(run)->on_reject(context, &shown, callers_arg(run));
}

static weir_status on_reject_ahead(weir_context *context, void *arg,
                                   const weir__rejection *rejection)
{
    return weir__rejects_add_ahead(context, &((weir__document_run *)arg)->rejects, rejection);
}

static weir_status gather(weir_context *context, void *arg)
{
    weir__document_run *run = arg;
    return weir__rejects_gather(context, &run->rejects, &run->document->flow.hooks);
}

static weir_status validate(weir_context *context, void *arg, const weir_job_counts *counts)
{
    weir__document_run *run = arg;
    weir_status status = weir__rejects_finish(context, &run->rejects);
    /* A target that was never opened has no counts of its own. */
    bool dry_run = run->document->flow.settings.dry_run;

    for (const weir__test *test = run->document->tests; status == WEIR_OK && test != NULL;
         test = test->next)
        if (test->validates && !(dry_run && test->target >= 0))
            status = weir__validator_test(context, run, test, counts);
    if (status == WEIR_OK && callers(run)->validate != NULL)
        status = callers(run)->validate(context, counts, callers_arg(run));
    return status == WEIR_OK ? weir__rejects_secure(context, &run->rejects) : status;
}

/* Every hook runs, even after another has failed. */
static weir_status on_end(weir_context *context, void *arg, const weir_error *failure)
{
    weir__document_run *run = arg;
    weir_error shown = failure != NULL ? *failure : (weir_error){0};
    const char *message = failure != NULL ? shown.message : NULL;

    run->kept = failure == NULL;
    weir__hide_in_error(&shown);
    weir_status status =
        failure != NULL ? call_script(context, run, WEIR_HOOK_ERROR, message) : WEIR_OK;
    weir_status ended = call_script(context, run, WEIR_HOOK_END, message);
    status = ended != WEIR_OK ? ended : status;
    if (callers(run)->on_end != NULL)
        ended = callers(run)->on_end(context, failure != NULL ? &shown : NULL, callers_arg(run));
    return ended != WEIR_OK ? ended : status;
}

static bool watches_records(const weir__document_run *run)
{
    const weir_node *script = run->document->hooks;
    const weir_job_hooks *own = callers(run);

    return own->on_loading != NULL || own->on_loaded != NULL || own->on_write != NULL ||
           weir_node_get(script, "on_loading") != NULL ||
           weir_node_get(script, "on_loaded") != NULL || weir_node_get(script, "on_write") != NULL;
}

weir__flow_hooks weir__hooks_for(weir__document_run *run)
{
    return (weir__flow_hooks){
        .arg = run,
        .bind = bind,
        .on_start = on_start,
        .on_records = watches_records(run) ? on_records : NULL,
        .on_reject = on_reject,
        .on_reject_ahead = on_reject_ahead,
        .gather = gather,
        .validate = validate,
        .on_end = on_end,
    };
}

weir_status weir__hooks_compile(weir__document_run *run, weir_error *error)
{
    weir_context *context = weir__flow_context(run->flow);
    weir_status status = WEIR_OK;

    if (weir_rank_count(context) > 1 && watches_records(run))
        return weir_node_refuse(run->document->hooks, error,
                                "the hooks on_loading, on_loaded and on_write cannot run across "
                                "ranks: hooks run on rank 0, which has only some of the records");
    for (weir__test *test = run->document->tests; status == WEIR_OK && test != NULL;
         test = test->next)
        status = weir_expression_compile(context, &test->code, &test->expression);
    if (status == WEIR_OK && run->document->hooks != NULL)
        status = weir_script_hooks_compile(context, run->document->hooks, &run->script);
    if (status != WEIR_OK)
        weir_error_set(error, status, "%s", weir_context_error(context)->message);
    return status;
}

void weir__hooks_free(weir__document_run *run)
{
    for (weir__test *test = run->document->tests; test != NULL; test = test->next) {
        weir_expression_free(test->expression);
        test->expression = NULL;
    }
    weir_script_hooks_free(run->script);
    run->script = NULL;
}
