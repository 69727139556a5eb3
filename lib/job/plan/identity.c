/* A document's identity: text that is the same for two runs just when they would turn the same
 * input into the same rows. Databases keep it with a load's progress, so a change to how it is
 * spelled makes every finished load look new.
 *
 * It leaves out secrets, tuning and labels, and paths too: the same file has many names, inputs
 * are identified apart from this, and the progress lies in the database that a path names. */
#include "identity.h"

#include <string.h>

void weir__spell_node(weir_buffer *out, const weir_node *node)
{
    if (node->kind == WEIR_NODE_TEXT) {
        weir_buffer_printf(out, "%zu:%s", strlen(node->text), node->text);
        return;
    }
    weir_buffer_printf(out, "(");
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == WEIR_NODE_MAP)
            weir__spell_node(out, &(weir_node){.text = node->items[i].key});
        weir__spell_node(out, &node->items[i]);
    }
    weir_buffer_printf(out, ")");
}

/* Options go in the order of their table, so the order and form of writing do not count. */
void weir__spell_use(weir_buffer *out, const weir_component *about, const weir__use *use)
{
    weir_buffer_printf(out, "\n%s", about->name);
    for (const weir_option *option = about->options; option != NULL && option->name != NULL;
         option++) {
        const weir_node *value = weir__use_option(use, about, option);
        if (value == NULL || (option->flags & (WEIR_OPTION_SECRET | WEIR_OPTION_TUNING)) ||
            strcmp(option->name, "path") == 0)
            continue;
        weir_buffer_printf(out, " %s=", option->name);
        weir__spell_node(out, value);
    }
}

void weir__spell_allow(weir_buffer *out, const weir__condition *allow)
{
    if (allow->test == NULL)
        return;
    weir_buffer_printf(out, " allow=");
    weir__spell_node(out, &((const weir__test *)allow->arg)->code);
}

static void add_steps(weir_buffer *out, const weir__step_plan *steps, size_t count)
{
    weir_buffer_printf(out, "[");
    for (size_t i = 0; i < count; i++) {
        if (steps[i].disabled)
            continue;
        if (steps[i].type != NULL)
            weir__spell_use(out, &steps[i].type->about, &steps[i].use);
        else
            add_steps(out, steps[i].steps, steps[i].step_count);
        weir__spell_allow(out, &steps[i].allow);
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
        weir__spell_node(&added, param);
    }
    if (added.size > 0)
        weir_buffer_append(out, added.data, added.size);
    out->failed |= added.failed;
    weir_buffer_free(&added);
}

weir_status weir__plan_identity(weir__planner *planner, weir__document *document)
{
    weir__flow_plan *flow = &document->flow;
    weir_buffer out = {0};

    for (size_t i = 0; i < flow->source_count; i++) {
        weir__spell_use(&out, &flow->sources[i].type->about, &flow->sources[i].use);
        add_steps(&out, flow->sources[i].steps, flow->sources[i].step_count);
    }
    add_steps(&out, flow->steps.steps, flow->steps.step_count);
    for (size_t i = 0; i < flow->target_count; i++) {
        weir__spell_use(&out, &flow->targets[i].type->about, &flow->targets[i].use);
        weir__spell_allow(&out, &flow->targets[i].allow);
        add_steps(&out, flow->targets[i].steps, flow->targets[i].step_count);
    }
    add_params(&out, &planner->params);
    flow->settings.identity = out.failed ? NULL : weir_pool_text(planner->pool, out.data, out.size);
    weir_buffer_free(&out);

    bool is_found = flow->settings.identity != NULL;
    for (size_t i = 0; i < flow->target_count && is_found; i++)
        is_found =
            weir__find_treatment(flow, (weir__target_plan *)&flow->targets[i], &planner->params);
    return is_found ? WEIR_OK : weir_error_no_memory(planner->error);
}
