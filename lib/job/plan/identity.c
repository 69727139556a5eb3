/* A document's identity: text that is the same for two runs just when they would turn the same
 * input into the same rows. Databases keep it with a load's progress, so a change to how it is
 * spelled makes every finished load look new.
 *
 * It leaves out secrets, tuning and labels, and paths too: the same file has many names, inputs
 * are identified apart from this, and the progress lies in the database that a path names. */
#include "planner.h"

#include <string.h>
#include <xxhash.h>

static void add_node(weir_buffer *out, const weir_node *node)
{
    if (node->kind == WEIR_NODE_TEXT) {
        weir_buffer_printf(out, "%zu:%s", strlen(node->text), node->text);
        return;
    }
    weir_buffer_printf(out, "(");
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == WEIR_NODE_MAP)
            add_node(out, &(weir_node){.text = node->items[i].key});
        add_node(out, &node->items[i]);
    }
    weir_buffer_printf(out, ")");
}

/* Options go in the order of their table, so the order and form of writing do not count. */
static void add_use(weir_buffer *out, const weir_component *about, const weir__use *use)
{
    weir_buffer_printf(out, "\n%s", about->name);
    for (const weir_option *option = about->options; option != NULL && option->name != NULL;
         option++) {
        const weir_node *value = weir__use_option(use, about, option);
        if (value == NULL || (option->flags & (WEIR_OPTION_SECRET | WEIR_OPTION_TUNING)) ||
            strcmp(option->name, "path") == 0)
            continue;
        weir_buffer_printf(out, " %s=", option->name);
        add_node(out, value);
    }
}

static void add_allow(weir_buffer *out, const weir__condition *allow)
{
    if (allow->test == NULL)
        return;
    weir_buffer_printf(out, " allow=");
    add_node(out, &((const weir__test *)allow->arg)->code);
}

static void add_steps(weir_buffer *out, const weir__step_plan *steps, size_t count)
{
    weir_buffer_printf(out, "[");
    for (size_t i = 0; i < count; i++) {
        if (steps[i].disabled)
            continue;
        if (steps[i].type != NULL)
            add_use(out, &steps[i].type->about, &steps[i].use);
        else
            add_steps(out, steps[i].steps, steps[i].step_count);
        add_allow(out, &steps[i].allow);
    }
    weir_buffer_printf(out, "]");
}

/* A parameter that was filled in already shows wherever it counts, and may be a password. */
static void add_params(weir_buffer *out, const weir__params *params)
{
    weir_buffer added = {0};

    for (size_t i = 0; !out->failed && i < params->map.count; i++) {
        const weir_node *param = &params->map.items[i];
        if (weir__params_was_used(params, param->key) &&
            !weir__code_reads_param(out->data, param->key))
            continue;
        weir_buffer_printf(&added, "\n$%s=", param->key);
        add_node(&added, param);
    }
    if (added.size > 0)
        weir_buffer_append(out, added.data, added.size);
    out->failed |= added.failed;
    weir_buffer_free(&added);
}

/* The steps and conditions before one target, as text. A filter may go by what any earlier step has
 * made, so all of the text up to the last filter decides which records arrive. */
typedef struct way {
    weir_buffer text;
    size_t filter_size;
} way;

static void follow_steps(way *path, const weir__step_plan *steps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const weir_step_type *type = steps[i].type;
        const weir_node *node = steps[i].use.node;

        if (steps[i].disabled)
            continue;
        add_allow(&path->text, &steps[i].allow);
        if (type == NULL) {
            follow_steps(path, steps[i].steps, steps[i].step_count);
            weir_buffer_printf(&path->text, "]");
            continue;
        }
        add_use(&path->text, &type->about, &steps[i].use);
        /* The data that it holds comes from elsewhere in its job, so another job's may differ. */
        if ((type->flags & WEIR_STEP_JOINS) && node != NULL && node->file != NULL)
            weir_buffer_printf(&path->text, " in %s", basename(node->file));
        if (!(type->flags & WEIR_STEP_KEEPS_ALL))
            path->filter_size = path->text.size;
    }
}

/* A parameter counts if that text reads it, or if nothing is known to. */
static uint64_t hash_with_params(const char *text, const char *identity, const weir__params *params)
{
    uint64_t hash = XXH3_64bits(text, strlen(text));

    for (size_t i = 0; i < params->map.count; i++) {
        const weir_node *param = &params->map.items[i];
        weir_buffer value = {0};

        if (!weir__code_reads_param(text, param->key) &&
            (weir__params_was_used(params, param->key) ||
             weir__code_reads_param(identity, param->key)))
            continue;
        add_node(&value, param);
        hash += XXH3_64bits_withSeed(value.data, value.size,
                                     XXH3_64bits(param->key, strlen(param->key)));
        bool has_failed = value.failed;
        weir_buffer_free(&value);
        if (has_failed)
            return 0;
    }
    return hash | 1U;
}

/* Cursors are stored with these hashes, so their spelling must not change either. Returns false if
 * memory ran out. */
static bool find_treatment(const weir__flow_plan *flow, weir__target_plan *target,
                           const weir__params *params)
{
    const char *identity = flow->settings.identity;
    weir_treatment *found = &target->treatment;
    way path = {0};

    for (size_t i = 0; i < flow->source_count; i++)
        follow_steps(&path, flow->sources[i].steps, flow->sources[i].step_count);
    follow_steps(&path, flow->steps.steps, flow->steps.step_count);
    add_allow(&path.text, &target->allow);
    if (target->allow.test != NULL)
        path.filter_size = path.text.size;
    follow_steps(&path, target->steps, target->step_count);
    weir_buffer_append(&path.text, "", 1);

    bool is_found = !path.text.failed &&
                    (found->whole = hash_with_params(path.text.data, identity, params)) != 0;
    if (is_found && path.filter_size > 0) {
        path.text.data[path.filter_size] = '\0';
        is_found = (found->filter = hash_with_params(path.text.data, identity, params)) != 0;
    }
    weir_buffer_free(&path.text);
    return is_found;
}

weir_status weir__plan_identity(weir__planner *planner, weir__document *document)
{
    weir__flow_plan *flow = &document->flow;
    weir_buffer out = {0};

    for (size_t i = 0; i < flow->source_count; i++) {
        add_use(&out, &flow->sources[i].type->about, &flow->sources[i].use);
        add_steps(&out, flow->sources[i].steps, flow->sources[i].step_count);
    }
    add_steps(&out, flow->steps.steps, flow->steps.step_count);
    for (size_t i = 0; i < flow->target_count; i++) {
        add_use(&out, &flow->targets[i].type->about, &flow->targets[i].use);
        add_allow(&out, &flow->targets[i].allow);
        add_steps(&out, flow->targets[i].steps, flow->targets[i].step_count);
    }
    add_params(&out, &planner->params);
    flow->settings.identity = out.failed ? NULL : weir_pool_text(planner->pool, out.data, out.size);
    weir_buffer_free(&out);

    bool is_found = flow->settings.identity != NULL;
    for (size_t i = 0; i < flow->target_count && is_found; i++)
        is_found = find_treatment(flow, (weir__target_plan *)&flow->targets[i], &planner->params);
    return is_found ? WEIR_OK : weir_error_no_memory(planner->error);
}
