/* What a document does around its flow: the job's hooks and validators, the caller's, and the
 * rejects file. */
#include "execution.h"

#include <inttypes.h>
#include <string.h>
#include <weir/ranks.h>

static const weir_job_hooks *callers(const weir__document_run *part)
{
    return &part->execution->job->hooks;
}

static void *callers_arg(const weir__document_run *part)
{
    return callers(part)->arg != NULL ? callers(part)->arg : part->execution->options.arg;
}

static weir_status call_script(weir_context *context, weir__document_run *part,
                               weir_script_hook hook, const char *failure)
{
    if (!weir_script_hooks_has(part->script, hook))
        return WEIR_OK;

    weir__progress progress = weir__flow_progress(part->flow);
    weir_buffer list = {0};
    weir_status status = weir__list_counts(context, part, NULL, &progress.counts, &list);
    if (status == WEIR_OK)
        status = weir_script_hooks_call(context, part->script, hook, failure,
                                        (const weir_named_count *)list.data,
                                        list.size / sizeof(weir_named_count));
    weir_buffer_free(&list);
    return status;
}

static weir_status bind(weir_context *context, void *arg, const weir_schema *schema)
{
    return weir_script_hooks_bind(context, ((weir__document_run *)arg)->script, schema);
}

static weir_status on_start(weir_context *context, void *arg)
{
    weir__document_run *part = arg;
    weir_status status;

    if ((status = call_script(context, part, WEIR_HOOK_START, NULL)) ||
        (callers(part)->on_start != NULL &&
         (status = callers(part)->on_start(context, callers_arg(part)))))
        return status;
    return weir__rejects_open(context, part);
}

static weir_status on_records(weir_context *context, void *arg, weir__moment moment,
                              weir_record *const *records, size_t count)
{
    weir__document_run *part = arg;
    const struct {
        weir_script_hook script;
        weir_status (*own)(weir_context *context, const weir_record *record, void *arg);
    } hooks[] = {
        [WEIR__ON_LOADING] = {WEIR_HOOK_LOADING, callers(part)->on_loading},
        [WEIR__ON_LOADED] = {WEIR_HOOK_LOADED, callers(part)->on_loaded},
        [WEIR__ON_WRITE] = {WEIR_HOOK_WRITE, callers(part)->on_write},
    };
    weir_status status =
        weir_script_hooks_call_each(context, part->script, hooks[moment].script, records, count);

    for (size_t i = 0; status == WEIR_OK && hooks[moment].own != NULL && i < count; i++)
        status = hooks[moment].own(context, records[i], callers_arg(part));
    return status;
}

static weir_status on_reject(weir_context *context, void *arg, const weir__rejection *rejection)
{
    weir__document_run *part = arg;
    weir_status status = weir__rejects_add(context, part, rejection);

    if (status != WEIR_OK || callers(part)->on_reject == NULL || weir_rank(context) > 0)
        return status;
    weir_rejection shown = {rejection->origin, rejection->segment, rejection->reason};
    return callers(part)->on_reject(context, &shown, callers_arg(part));
}

static weir_status refuse_counts(weir_context *context, const weir__test *test,
                                 const weir_named_count *counts, size_t count)
{
    weir_error *error = weir_context_error(context);
    const char *joint = ", with";

    weir_node_refuse(&test->code, error, "validate refused the output: %.*s is false",
                     (int)strcspn(test->code.text, "\n"), test->code.text);
    for (size_t i = 0; i < count; i++) {
        bool hidden = false;
        for (size_t j = 0; j < i && !hidden; j++)
            hidden = strcmp(counts[j].name, counts[i].name) == 0;
        if (hidden || strstr(test->code.text, counts[i].name) == NULL)
            continue;
        weir_error_set(error, WEIR_FAILED, "%s%s %s = %" PRId64, error->message, joint,
                       counts[i].name, counts[i].value);
        joint = ",";
    }
    return error->status = WEIR_FAILED;
}

static weir_status run_validator(weir_context *context, const weir__document_run *part,
                                 const weir__test *test, const weir_job_counts *counts)
{
    weir_buffer list = {0};
    weir_status status = weir__list_counts(context, part, test, counts, &list);
    const weir_named_count *named = (const weir_named_count *)list.data;
    size_t count = list.size / sizeof *named;
    bool holds = false;

    if (status == WEIR_OK)
        status = weir_expression_test_counts(context, test->expression, named, count, &holds);
    if (status == WEIR_OK && !holds)
        status = refuse_counts(context, test, named, count);
    weir_buffer_free(&list);
    return status;
}

static weir_status validate(weir_context *context, void *arg, const weir_job_counts *counts)
{
    weir__document_run *part = arg;
    weir_status status = weir__rejects_finish(context, part);
    /* A target that was never opened has no counts of its own. */
    bool dry_run = part->document->flow.settings.dry_run;

    for (const weir__test *test = part->document->tests; status == WEIR_OK && test != NULL;
         test = test->next)
        if (test->validates && !(dry_run && test->target >= 0))
            status = run_validator(context, part, test, counts);
    if (status == WEIR_OK && callers(part)->validate != NULL)
        status = callers(part)->validate(context, counts, callers_arg(part));
    return status;
}

/* Every hook runs, even after another has failed. */
static weir_status on_end(weir_context *context, void *arg, const weir_error *failure)
{
    weir__document_run *part = arg;
    weir_error shown = failure != NULL ? *failure : (weir_error){0};
    const char *message = failure != NULL ? shown.message : NULL;

    part->kept = failure == NULL;
    weir__hide_in_error(&shown);
    weir_status status =
        failure != NULL ? call_script(context, part, WEIR_HOOK_ERROR, message) : WEIR_OK;
    weir_status ended = call_script(context, part, WEIR_HOOK_END, message);
    status = ended != WEIR_OK ? ended : status;
    if (callers(part)->on_end != NULL)
        ended = callers(part)->on_end(context, failure != NULL ? &shown : NULL, callers_arg(part));
    return ended != WEIR_OK ? ended : status;
}

static bool watches_records(const weir__document_run *part)
{
    const weir_node *script = part->document->hooks;
    const weir_job_hooks *own = callers(part);

    return own->on_loading != NULL || own->on_loaded != NULL || own->on_write != NULL ||
           weir_node_get(script, "on_loading") != NULL ||
           weir_node_get(script, "on_loaded") != NULL || weir_node_get(script, "on_write") != NULL;
}

void weir__hooks_attach(weir__document_run *part)
{
    part->document->flow.hooks = (weir__flow_hooks){
        .arg = part,
        .bind = bind,
        .on_start = on_start,
        .on_records = watches_records(part) ? on_records : NULL,
        .on_reject = on_reject,
        .gather = weir__rejects_gather,
        .validate = validate,
        .on_end = on_end,
    };
}

weir_status weir__hooks_compile(weir__document_run *part, weir_error *error)
{
    weir_context *context = weir__flow_context(part->flow);
    weir_status status = WEIR_OK;

    if (weir_rank_count(context) > 1 && watches_records(part))
        return weir_node_refuse(part->document->hooks, error,
                                "the hooks on_loading, on_loaded and on_write cannot run across "
                                "ranks: hooks run on rank 0, which has only some of the records");
    for (weir__test *test = part->document->tests; status == WEIR_OK && test != NULL;
         test = test->next) {
        status = weir_expression_compile(context, &test->code, &test->expression);
        if (status == WEIR_OK && test->validates)
            status = weir__bind_validator(context, part, test);
    }
    if (status == WEIR_OK && part->document->hooks != NULL)
        status = weir_script_hooks_compile(context, part->document->hooks, &part->script);
    if (status != WEIR_OK)
        weir_error_set(error, status, "%s", weir_context_error(context)->message);
    return status;
}

void weir__hooks_free(weir__document_run *part)
{
    for (weir__test *test = part->document->tests; test != NULL; test = test->next) {
        weir_expression_free(test->expression);
        test->expression = NULL;
    }
    weir_script_hooks_free(part->script);
    part->script = NULL;
}
