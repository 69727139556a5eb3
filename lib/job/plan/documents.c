/* Planning a job's documents. */
#include "planner.h"

#include "options/options.h"

#include <string.h>
#include <weir/output.h>

/* A key that starts with x- is free for the job's author, to hold anchors. */
static bool is_extension(const weir_node *entry)
{
    return strncmp(entry->key, "x-", 2) == 0;
}

weir_status weir__refuse_zero(weir__planner *planner, const weir_node *node, uint64_t value)
{
    if (node == NULL || value > 0)
        return WEIR_OK;
    return weir_node_refuse(node, planner->error, "%s must be at least 1", node->key);
}

static weir_status apply_overrides(weir__planner *planner, weir__document_keys *keys)
{
    const weir_option *table = weir_catalog_keys(WEIR_KEYS_DOCUMENT);
    weir_status status = WEIR_OK;

    for (const char *const *pair = planner->options->overrides;
         status == WEIR_OK && pair != NULL && pair[0] != NULL; pair += 2) {
        const weir_option *option = weir_option_find(table, pair[0]);
        if (option == NULL || !(option->flags & WEIR_OPTION_TUNING) || pair[1] == NULL)
            return weir_node_refuse(NULL, planner->error,
                                    "\"%s\" cannot be overridden, or has no value", pair[0]);
        weir_node value = {.key = pair[0], .text = pair[1]};
        status = weir__option_read(option, &value, keys, planner->error);
        if (status == WEIR_OK && strcmp(value.key, "batch_size") == 0)
            status = weir__refuse_zero(planner, &value, keys->batch_size);
        if (status == WEIR_OK && strcmp(value.key, "max_list") == 0)
            status = weir__refuse_zero(planner, &value, keys->max_list);
    }
    return status;
}

static weir_status refuse_key(weir__planner *planner, const weir_node *entry)
{
    /* What other tools call these, which is no spelling's distance from ours. */
    static const char *const habits[][2] = {
        {"input", "source"},    {"inputs", "sources"},     {"extract", "source"},
        {"transform", "steps"}, {"transforms", "steps"},   {"pipeline", "steps"},
        {"output", "target"},   {"outputs", "targets"},    {"load", "target"},
        {"sink", "target"},     {"destination", "target"},
    };
    weir_nearest nearest = {.wanted = entry->key};

    weir__options_offer(weir_catalog_keys(WEIR_KEYS_DOCUMENT), &nearest);
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (strcmp(entry->key, habits[i][0]) == 0)
            nearest.best = habits[i][1];
    if (strcmp(entry->key, "threads") == 0)
        return weir_node_refuse(entry, planner->error,
                                "unknown key \"threads\"; give the run --threads N");
    return weir__node_refuse_unknown(entry, planner->error, "key", &nearest);
}

static weir_status read_keys(weir__planner *planner, const weir_node *node,
                             weir__document_keys *keys)
{
    const weir_option *table = weir_catalog_keys(WEIR_KEYS_DOCUMENT);
    weir_node map = {WEIR_NODE_MAP, .file = node->file, .line = node->line};

    if (node->kind != WEIR_NODE_MAP)
        return weir_node_refuse(node, planner->error,
                                "a job must be a map with a source and a target, not %s",
                                weir__node_kind_name(node));
    for (size_t i = 0; i < node->count; i++) {
        weir_node entry = node->items[i];
        const weir_option *option = weir_option_find(table, entry.key);
        if (option == NULL && !is_extension(&entry))
            return refuse_key(planner, &entry);
        /* A section whose lines are all commented out is no section. */
        if (option == NULL || (option->kind == WEIR_OPTION_NODE && weir__node_is_null(&entry)))
            continue;
        weir_status status = option->flags & WEIR_OPTION_TUNING
                                 ? weir__params_fill(&planner->params, &entry)
                                 : WEIR_OK;
        if (status != WEIR_OK)
            return status;
        if (weir_node_append(planner->pool, &map, entry) == NULL)
            return weir_error_no_memory(planner->error);
    }
    weir_status status;
    if ((status = weir_options_read(table, &map, keys, planner->error)) ||
        (status =
             weir__refuse_zero(planner, weir_node_get(&map, "batch_size"), keys->batch_size)) ||
        (status = weir__refuse_zero(planner, weir_node_get(&map, "max_list"), keys->max_list)))
        return status;
    return apply_overrides(planner, keys);
}

static bool is_csv(const char *path)
{
    return weir_path_has_extension(path, ".csv") || weir_path_has_extension(path, ".tsv");
}

static weir_status plan_rejects(weir__planner *planner, const weir_node *written)
{
    const weir_option *table = weir_catalog_keys(WEIR_KEYS_REJECTS);
    weir__rejects_keys keys = {.limit = UINT64_MAX};
    weir__document *document = planner->document;

    if (written == NULL)
        return WEIR_OK;
    /* `rejects: false` must not set records aside in a file of that name. */
    bool flag;
    if (weir__option_read(&(weir_option){"rejects", .kind = WEIR_OPTION_FLAG}, written, &flag,
                          NULL) == WEIR_OK)
        return weir_node_refuse(
            written, planner->error,
            "rejects takes a path; leave it out to stop at the first bad record");
    weir_node node = *written;
    weir_status status = weir__params_fill_options(&planner->params, table, &node);
    if (status == WEIR_OK)
        status = weir_options_read(table, &node, &keys, planner->error);
    if (status == WEIR_OK && keys.path == NULL && planner->job->hooks.on_reject == NULL)
        return weir_node_refuse(written, planner->error,
                                "rejects needs a path, so that no bad record is lost");
    document->rejects = written;
    document->rejects_path = keys.path;
    if (status == WEIR_OK && keys.path != NULL && is_csv(keys.path) &&
        !(document->reasons_path = weir_pool_format(planner->pool, "%s.reasons.jsonl", keys.path)))
        return weir_error_no_memory(planner->error);
    document->flow.settings.rejects = true;
    document->flow.settings.max_rejects = keys.limit;
    return status;
}

static weir_status plan_hooks(weir__planner *planner, const weir_node *written)
{
    if (written == NULL)
        return WEIR_OK;
    planner->document->hooks = written;
    weir_node checked = *written;
    return weir__params_fill_options(&planner->params, weir_catalog_keys(WEIR_KEYS_HOOKS),
                                     &checked);
}

/* Whichever of `source` and `sources`, or of `target` and `targets`, is given. */
static weir_status pick(weir__planner *planner, const weir_node *document, weir_role role,
                        const weir_node *one, const weir_node *many, const weir_node **picked)
{
    const char *name = weir_role_name(role);

    *picked = one != NULL ? one : many;
    if (one != NULL && many != NULL)
        return weir_node_refuse(many, planner->error, "give %s or %ss, not both", name, name);
    if (*picked == NULL || ((*picked)->kind == WEIR_NODE_LIST && (*picked)->count == 0))
        return weir_node_refuse(*picked != NULL ? *picked : document, planner->error,
                                "the job has no %s; `weir help` lists them", name);
    return WEIR_OK;
}

/* The other half is for blocks on their way, for scripts and for the system's cache of files. */
static uint64_t default_memory(void)
{
    const uint64_t most = UINT64_C(2) << 30, half = weir_memory_size() / 2;

    return half < most ? half : most;
}

static weir_settings settings_of(const weir__planner *planner, const weir__document_keys *keys)
{
    const weir_job_options *options = planner->options;

    return (weir_settings){
        .threads = options->threads,
        .dry_run = options->dry_run,
        .preview = options->dry_run && options->preview,
        .again = options->again,
        .carry_on = options->carry_on,
        .max_record = keys->max_record,
        .max_columns = keys->max_columns,
        .max_depth = keys->max_depth,
        .max_hops = keys->max_hops,
        .max_script_memory = keys->max_script_memory,
        .max_memory = keys->max_memory > 0 ? keys->max_memory : default_memory(),
        .max_fetch = keys->max_fetch,
        .max_silence = keys->max_silence,
    };
}

static weir_status plan_document(weir__planner *planner, const weir_node *node,
                                 const weir__document_keys *keys)
{
    weir__flow_plan *flow = &planner->document->flow;
    const weir_node *sources = NULL, *targets = NULL;
    weir_status status;

    planner->last_test = &planner->document->tests;
    planner->max_entries = keys->max_steps;
    flow->settings = settings_of(planner, keys);
    flow->steps.use = (weir__use){.label = "job", .node = node};
    flow->steps.batch_size = keys->batch_size;
    if ((status = pick(planner, node, WEIR_ROLE_SOURCE, keys->source, keys->sources, &sources)) ||
        (status = weir__plan_sources(planner, sources)) ||
        (status =
             weir__plan_steps(planner, keys->steps, &flow->steps.steps, &flow->steps.step_count)) ||
        (status = pick(planner, node, WEIR_ROLE_TARGET, keys->target, keys->targets, &targets)) ||
        (status = weir__plan_targets(planner, targets)) ||
        (status = weir__plan_validators(planner, keys->validate, -1, -1)) ||
        (status = plan_rejects(planner, keys->rejects)) ||
        (status = plan_hooks(planner, keys->hooks)) ||
        (status = weir__plan_check_copy(planner, node)))
        return status;
    planner->document->has_add_ons = planner->has_add_ons;
    return weir__plan_labels(planner);
}

/* A document may hold just the parameters and anchors of those after it. */
static bool is_preamble(const weir_node *node)
{
    for (size_t i = 0; i < node->count; i++)
        if (strcmp(node->items[i].key, "params") != 0 && !is_extension(&node->items[i]))
            return false;
    return true;
}

bool weir__only_fills_stores(const weir__document *document)
{
    for (size_t i = 0; i < document->flow.target_count; i++)
        if (!document->flow.targets[i].type->internal)
            return false;
    return true;
}

/* The settings that depend on the whole job. */
static weir_status finish_documents(weir__planner *planner, weir__plan *plan)
{
    weir_node *params = weir_pool_alloc(planner->pool, 1, sizeof *params);
    weir_status status = WEIR_OK;

    if (params == NULL)
        return weir_error_no_memory(planner->error);
    *params = planner->params.map;
    for (size_t i = 0; status == WEIR_OK && i < plan->count; i++) {
        weir__document *document = &plan->documents[i];
        weir_settings *settings = &document->flow.settings;
        settings->params = params;
        /* Half a lookup table would make good records look bad. */
        settings->limited = planner->options->limited &&
                            (i + 1 == plan->count || !weir__only_fills_stores(document));
        settings->limit = planner->options->limit;
        status = weir__plan_identity(planner, document);
    }
    return status;
}

static weir_status plan_documents(weir__planner *planner, weir__plan *plan)
{
    const weir_node *documents = &planner->job->documents;

    plan->documents = weir_pool_alloc(planner->pool, documents->count, sizeof *plan->documents);
    if (plan->documents == NULL)
        return weir_error_no_memory(planner->error);
    for (size_t i = 0; i < documents->count; i++) {
        const weir_node *node = &documents->items[i];
        weir__document_keys keys = {0};
        weir_status status = read_keys(planner, node, &keys);
        if (status == WEIR_OK && !is_preamble(node)) {
            planner->document = &plan->documents[plan->count++];
            status = plan_document(planner, node, &keys);
        }
        if (status != WEIR_OK)
            return status;
        /* Documents share their lists, so one that sets the limit sets it for all. */
        if (plan->max_list == 0 || weir_node_get(node, "max_list") != NULL)
            plan->max_list = keys.max_list;
    }
    if (plan->count == 0)
        return weir_node_refuse(&(weir_node){.file = planner->job->path, .line = 1}, planner->error,
                                "the job is empty: it needs a source and a target");
    return finish_documents(planner, plan);
}

weir_status weir__plan_make(weir__plan *plan, const weir_job *job, const weir_job_options *options,
                            weir_error *error)
{
    weir__planner planner = {
        .job = job,
        .options = options,
        .pool = &plan->pool,
        .error = error,
        .params = {job, &plan->pool, .error = error},
    };

    if (options->again && options->carry_on)
        return weir_node_refuse(NULL, error, "give --again or --continue, not both");
    weir_status status = weir__params_settle(&planner.params, options->params);
    if (status == WEIR_OK)
        status = plan_documents(&planner, plan);
    weir__params_free(&planner.params);
    return status;
}

const weir_node *weir__use_option(const weir__use *use, const weir_component *about,
                                  const weir_option *option)
{
    const weir_option *whole = weir__option_for_whole(about->options, use->options);

    if (whole == NULL)
        return weir_node_get(use->options, option->name);
    return option == whole ? use->options : NULL;
}
