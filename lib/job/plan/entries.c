/* Planning the entries of sources, steps and targets. An entry is a map in which one key names the
 * component and holds its options, and the others say how it is used. */
#include "planner.h"

#include "options/options.h"
#include "steps/steps.h"

#include <inttypes.h>
#include <string.h>

typedef struct entry {
    weir_role role;
    const weir_node *node;
    weir_node usage; /* a map of the keys beside the component */
    weir__entry_keys keys;
    weir__entry component; /* `about` is NULL for a pipe */
    weir_node *options;
} entry;

static const weir_option *usage_table(const entry *it)
{
    return weir_catalog_keys((weir_keys)it->role);
}

static weir_status append(weir__planner *planner, weir_node *map, weir_node item)
{
    if (weir_node_append(planner->pool, map, item) == NULL)
        return weir_error_no_memory(planner->error);
    return WEIR_OK;
}

static bool takes_option(const entry *it, const char *name)
{
    return weir_option_find(it->component.about->options, name) != NULL ||
           (it->role == WEIR_ROLE_SOURCE &&
            weir_option_find(weir_catalog_keys(WEIR_KEYS_READING), name) != NULL);
}

/* Takes `item` as the entry's component, or gives WEIR_NOT_FOUND. */
static weir_status take_component(weir__planner *planner, entry *it, weir_node item)
{
    const char *role = weir_role_name(it->role);
    weir__entry found;

    if (it->component.about != NULL && takes_option(it, item.key))
        return weir_node_refuse(&item, planner->error,
                                "%s is an option of %s; indent it under that", item.key,
                                it->component.about->name);
    weir_status status =
        weir__registry_find(&planner->job->registry, it->role, item.key, &found, planner->error);
    if (status == WEIR_OK)
        status = weir__entry_resize(&found, planner->pool, planner->error);
    if (status == WEIR_INVALID)
        return weir_node_refuse(&item, planner->error, "%s", planner->error->message);
    if (status != WEIR_OK)
        return status;
    if (it->component.about != NULL)
        return weir_node_refuse(&item, planner->error,
                                "%s and %s are both in one %s; list each under %ss, after a '-'",
                                it->component.about->name, item.key, role, role);
    it->component = found;
    it->options = weir_pool_alloc(planner->pool, 1, sizeof *it->options);
    if (it->options == NULL)
        return weir_error_no_memory(planner->error);
    *it->options = item;
    /* Calls have no other way to write a name with nothing after it. */
    if (item.kind == WEIR_NODE_TEXT && item.text[0] == '\0')
        it->options->quoted = false;
    return WEIR_OK;
}

static weir_status refuse_key(weir__planner *planner, const entry *it, const weir_node *item)
{
    bool is_end = it->role != WEIR_ROLE_STEP && it->component.about == NULL;
    bool is_file = it->node->kind == WEIR_NODE_TEXT && strpbrk(item->key, "./") != NULL;
    bool is_option = strcmp(item->key, "type") == 0 || strcmp(item->key, "format") == 0 ||
                     strcmp(item->key, "path") == 0;
    weir_status status = weir__refuse_component(&planner->job->registry, it->role, item->key,
                                                usage_table(it), item, planner->error);

    if (strstr(item->key, "\xc2\xa0") != NULL)
        weir_error_set(planner->error, status,
                       "%s; it holds a no-break space, which YAML does not take for a space",
                       planner->error->message);
    else if (is_end && (is_file || is_option))
        weir_error_set(planner->error, status,
                       "%s; the format is the key, as in %s: {csv: orders.csv}",
                       planner->error->message, weir_role_name(it->role));
    return status;
}

static weir_status sort_key(weir__planner *planner, entry *it, weir_node item)
{
    if (weir_option_find(usage_table(it), item.key) == NULL) {
        weir_status status = take_component(planner, it, item);
        return status == WEIR_NOT_FOUND ? refuse_key(planner, it, &item) : status;
    }
    if (strcmp(item.key, "steps") != 0)
        return append(planner, &it->usage, item);

    /* Nested steps are filled in as they are planned, each by its own table. */
    weir_node *steps = weir_pool_alloc(planner->pool, 1, sizeof *steps);
    if (steps == NULL)
        return weir_error_no_memory(planner->error);
    *steps = item;
    it->keys.steps = steps;
    return WEIR_OK;
}

static weir_status sort_keys(weir__planner *planner, entry *it)
{
    const weir_node *node = it->node;
    weir_status status = WEIR_OK;

    if (node->kind == WEIR_NODE_LIST || weir__node_is_blank(node))
        return weir_node_refuse(node, planner->error, "a %s must be a map with its name as a key",
                                weir_role_name(it->role));
    if (node->kind == WEIR_NODE_TEXT)
        return sort_key(
            planner, it,
            (weir_node){.key = node->text, .text = "", .file = node->file, .line = node->line});
    for (size_t i = 0; status == WEIR_OK && i < node->count; i++)
        status = sort_key(planner, it, node->items[i]);
    return status;
}

/* For text where there is no option that may stand alone, as in `sqlite: shop.db`. */
static weir_status refuse_short_form(weir__planner *planner, const entry *it)
{
    const weir_component *about = it->component.about;
    weir_error needed = {0};

    for (const weir_option *option = about->options; option != NULL && option->name != NULL;
         option++)
        if (option->flags & WEIR_OPTION_REQUIRED)
            weir_error_set(&needed, WEIR_OK, "%s%s%s", needed.message,
                           needed.message[0] == '\0' ? "; it needs " : " and ", option->name);
    return weir_node_refuse(it->options, planner->error, "%s must be a map of options, not %s%s",
                            about->name, weir__node_kind_name(it->options), needed.message);
}

/* Names the options that the component lacks, where more can be said than its own table knows. */
static weir_status check_option_names(weir__planner *planner, const entry *it)
{
    const weir_component *about = it->component.about;
    const weir_node *options = it->options;

    if (weir__node_is_blank(options) || weir__option_for_whole(about->options, options) != NULL)
        return WEIR_OK;
    /* A parameter may yet turn out to be a map. */
    if (options->kind == WEIR_NODE_TEXT && strstr(options->text, "${") != NULL)
        return WEIR_OK;
    if (options->kind != WEIR_NODE_MAP)
        return refuse_short_form(planner, it);
    for (size_t i = 0; i < options->count; i++) {
        const weir_node *item = &options->items[i];
        if (takes_option(it, item->key))
            continue;
        if (weir_option_find(usage_table(it), item->key) != NULL)
            return weir_node_refuse(item, planner->error, "%s belongs beside %s, not inside it",
                                    item->key, about->name);
        weir_nearest nearest = {.wanted = item->key};
        weir__options_offer(about->options, &nearest);
        if (it->role == WEIR_ROLE_SOURCE)
            weir__options_offer(weir_catalog_keys(WEIR_KEYS_READING), &nearest);
        return weir__node_refuse_unknown(item, planner->error, "option", &nearest);
    }
    return WEIR_OK;
}

static weir_status read_entry(weir__planner *planner, weir_role role, const weir_node *node,
                              entry *it, weir__use *use)
{
    weir_status status;

    *it = (entry){role, node, .usage = {.kind = WEIR_NODE_MAP}};
    if (++planner->entries > planner->max_entries)
        return weir_node_refuse(node, planner->error,
                                "the job has more than %" PRIu64
                                " sources, steps and targets; max_steps raises the limit",
                                planner->max_entries);
    if ((status = sort_keys(planner, it)) ||
        (status = weir__params_fill_options(&planner->params, usage_table(it), &it->usage)) ||
        (status = weir_options_read(usage_table(it), &it->usage, &it->keys, planner->error)))
        return status;

    const weir_component *about = it->component.about;
    bool is_pipe = role == WEIR_ROLE_STEP && it->keys.steps != NULL;
    *use = (weir__use){.label = it->keys.label,
                       .node = about != NULL ? it->options : node,
                       .options = it->options};
    if (about == NULL)
        return is_pipe ? WEIR_OK
                       : weir_node_refuse(node, planner->error,
                                          "this entry names no %s; `weir help` lists them",
                                          weir_role_name(role));
    if (is_pipe)
        return weir_node_refuse(it->options, planner->error,
                                "%s and steps are both in one step; put a '-' before each",
                                about->name);
    planner->has_add_ons |= !it->component.is_ours;
    if ((status = weir__plan_resolve_aliases(planner, about, it->options)) ||
        (status = check_option_names(planner, it)) ||
        (status = weir__params_fill_options(&planner->params, about->options, it->options)))
        return status;
    return weir__entry_arg(planner->pool, &it->component, planner->options->arg, &use->arg,
                           planner->error);
}

static weir_status add_test(weir__planner *planner, const weir_node *code, weir__test **test)
{
    *test = weir_pool_alloc(planner->pool, 1, sizeof **test);
    if (*test == NULL)
        return weir_error_no_memory(planner->error);
    (*test)->code = *code;
    *planner->last_test = *test;
    planner->last_test = &(*test)->next;

    const weir_option table[] = {
        {code->key != NULL ? code->key : "validate", WEIR_OPTION_TEXT,
         .flags = WEIR_OPTION_MAIN | WEIR_OPTION_CODE},
        {0},
    };
    const char *text = NULL;
    weir_status status = weir__option_read(table, code, &text, planner->error);
    return status == WEIR_OK ? weir__params_fill_options(&planner->params, table, &(*test)->code)
                             : status;
}

weir_status weir__plan_validators(weir__planner *planner, weir_texts code, ptrdiff_t source,
                                  ptrdiff_t target)
{
    for (size_t i = 0; i < code.count; i++) {
        weir__test *test = NULL;
        weir_status status = add_test(planner, &code.items[i], &test);
        if (status != WEIR_OK)
            return status;
        test->validates = true;
        test->source = source;
        test->target = target;
    }
    return WEIR_OK;
}

static weir_status bind_allow(weir_context *context, void *test, const weir_schema *schema)
{
    return weir_expression_bind(context, ((weir__test *)test)->expression, schema, NULL);
}

static weir_status test_allow(weir_context *context, void *test, const weir_record *record,
                              bool *holds)
{
    return weir_expression_test(context, ((weir__test *)test)->expression, record, holds);
}

static weir_status plan_allow(weir__planner *planner, const weir_node *code, weir__condition *allow)
{
    weir__test *test = NULL;

    if (code == NULL)
        return WEIR_OK;
    weir_status status = add_test(planner, code, &test);
    *allow = (weir__condition){bind_allow, test_allow, test};
    return status;
}

/* Room for the plans of a list, or of a lone entry written without its '-'. */
static void *make_list(weir__planner *planner, const weir_node *node, size_t size,
                       weir_texts *entries)
{
    if (node == NULL || weir__node_is_null(node))
        *entries = (weir_texts){0};
    else if (node->kind == WEIR_NODE_LIST)
        *entries = (weir_texts){node->items, node->count};
    else
        *entries = (weir_texts){node, 1};
    return weir_pool_alloc(planner->pool, entries->count, size);
}

/* Moves the options that every source takes to a step that is part of reading. */
static weir_status plan_reading(weir__planner *planner, const entry *it, weir__source_plan *source)
{
    weir_node written = *it->options;

    if (written.kind != WEIR_NODE_MAP ||
        weir__option_for_whole(source->type->about.options, &written) != NULL)
        return WEIR_OK;
    weir__step_plan *step = weir_pool_alloc(planner->pool, 1, sizeof *step);
    weir_node *reading = weir_pool_alloc(planner->pool, 1, sizeof *reading);
    if (step == NULL || reading == NULL)
        return weir_error_no_memory(planner->error);

    *reading = (weir_node){WEIR_NODE_MAP, written.key, .file = written.file, .line = written.line};
    *it->options = *reading;
    for (size_t i = 0; i < written.count; i++) {
        bool own = weir_option_find(source->type->about.options, written.items[i].key) != NULL;
        weir_status status = append(planner, own ? it->options : reading, written.items[i]);
        if (status != WEIR_OK)
            return status;
    }
    *step = (weir__step_plan){.use = {.label = "types", .node = reading, .options = reading},
                              .type = &weir__source_step};
    source->steps = step;
    source->step_count = reading->count > 0;
    return WEIR_OK;
}

weir_status weir__plan_sources(weir__planner *planner, const weir_node *node)
{
    weir_texts entries;
    weir__source_plan *sources = make_list(planner, node, sizeof *sources, &entries);
    weir_status status = sources != NULL ? WEIR_OK : weir_error_no_memory(planner->error);

    for (size_t i = 0; status == WEIR_OK && i < entries.count; i++) {
        entry it;
        status = read_entry(planner, WEIR_ROLE_SOURCE, &entries.items[i], &it, &sources[i].use);
        sources[i].type = (const weir_source_type *)it.component.about;
        if (status == WEIR_OK && it.options != NULL)
            status = plan_reading(planner, &it, &sources[i]);
        if (status == WEIR_OK)
            status = weir__plan_validators(planner, it.keys.validate, (ptrdiff_t)i, -1);
    }
    planner->document->flow.sources = planner->document->sources = sources;
    planner->document->flow.source_count = entries.count;
    return status;
}

static weir_status plan_workers(weir__planner *planner, const entry *it, int *workers)
{
    const weir_node *node = weir_node_get(&it->usage, "workers");
    const weir_option as_count = {"workers", .kind = WEIR_OPTION_COUNT};
    uint64_t count = 0;

    if (node == NULL)
        return WEIR_OK;
    if (strcmp(node->text, "all") == 0) {
        *workers = -1;
        return WEIR_OK;
    }
    if (weir__option_read(&as_count, node, &count, NULL) != WEIR_OK || count == 0 ||
        count > WEIR_MAX_THREADS)
        return weir_node_refuse(node, planner->error, "workers must be all, or from 1 to %d",
                                WEIR_MAX_THREADS);
    *workers = (int)count;
    return WEIR_OK;
}

static weir_status plan_step(weir__planner *planner, const weir_node *node, weir__step_plan *step)
{
    entry it;
    weir_status status;

    if ((status = read_entry(planner, WEIR_ROLE_STEP, node, &it, &step->use)) ||
        (status = plan_allow(planner, it.keys.allow, &step->allow)) ||
        (status = weir__refuse_zero(planner, weir_node_get(&it.usage, "batch_size"),
                                    it.keys.batch_size)) ||
        (status = plan_workers(planner, &it, &step->workers)))
        return status;
    step->type = (const weir_step_type *)it.component.about;
    step->disabled = !it.keys.enabled;
    step->batch_size = it.keys.batch_size;
    if (step->type != NULL)
        return WEIR_OK;
    return weir__plan_steps(planner, it.keys.steps, &step->steps, &step->step_count);
}

weir_status weir__plan_steps(weir__planner *planner, const weir_node *node,
                             const weir__step_plan **steps, size_t *count)
{
    weir_texts entries;
    weir__step_plan *plans = make_list(planner, node, sizeof *plans, &entries);
    weir_status status = plans != NULL ? WEIR_OK : weir_error_no_memory(planner->error);

    /* As one map, `filter: ...` and `set: ...` would be taken for a single step. */
    if (node != NULL && node->kind == WEIR_NODE_MAP && node->count > 1)
        return weir_node_refuse(node, planner->error,
                                "steps must be a list; put a '-' before each");
    for (size_t i = 0; status == WEIR_OK && i < entries.count; i++)
        status = plan_step(planner, &entries.items[i], &plans[i]);
    *steps = plans;
    *count = entries.count;
    return status;
}

weir_status weir__plan_targets(weir__planner *planner, const weir_node *node)
{
    weir_texts entries;
    weir__target_plan *targets = make_list(planner, node, sizeof *targets, &entries);

    if (targets == NULL)
        return weir_error_no_memory(planner->error);
    planner->document->flow.targets = targets;
    planner->document->flow.target_count = entries.count;
    for (size_t i = 0; i < entries.count; i++) {
        weir__target_plan *target = &targets[i];
        entry it;
        weir_status status;
        if ((status =
                 read_entry(planner, WEIR_ROLE_TARGET, &entries.items[i], &it, &target->use)) ||
            (status = plan_allow(planner, it.keys.allow, &target->allow)) ||
            (status =
                 weir__plan_steps(planner, it.keys.steps, &target->steps, &target->step_count)) ||
            (status = weir__plan_validators(planner, it.keys.validate, -1, (ptrdiff_t)i)))
            return status;
        target->type = (const weir_target_type *)it.component.about;
    }
    return WEIR_OK;
}
