/* Gathering the parameters that a job declares and a run sets. */
#include "params.h"

#include <ctype.h>
#include <string.h>

bool weir__code_reads_param(const char *code, const char *name)
{
    size_t size = strlen(name);

    for (const char *at = code; (at = strstr(at, "params")) != NULL;) {
        at += strlen("params");
        size_t gap = strspn(at, ".[\"' ");
        if (gap > 0 && strncmp(at + gap, name, size) == 0 &&
            !isalnum((unsigned char)at[gap + size]) && at[gap + size] != '_')
            return true;
    }
    return false;
}

static bool mentions(const weir_node *node, const char *name, const char *marker)
{
    if (node->kind == WEIR_NODE_TEXT)
        return strstr(node->text, marker) != NULL || weir__code_reads_param(node->text, name);
    for (size_t i = 0; i < node->count; i++)
        if (mentions(&node->items[i], name, marker))
            return true;
    return false;
}

static weir__param *add(weir__params *params, weir_node value)
{
    weir__param *entry = weir_pool_alloc(params->pool, 1, sizeof *entry);

    if (entry == NULL || !weir__dictionary_put(&params->by_name, value.key, entry) ||
        weir_node_append(params->pool, &params->map, value) == NULL)
        return NULL;
    entry->value = value;
    return entry;
}

static weir_status declare(weir__params *params, const weir_node *map)
{
    if (weir__node_is_null(map))
        return WEIR_OK;
    if (map->kind != WEIR_NODE_MAP)
        return weir_node_refuse(map, params->error, "params must be a map of names to defaults");
    for (size_t i = 0; i < map->count; i++) {
        const weir_node *value = &map->items[i];
        const weir__param *earlier = weir__dictionary_get(&params->by_name, value->key);
        if (earlier == NULL && add(params, *value) == NULL)
            return weir_error_no_memory(params->error);
        if (earlier != NULL &&
            (value->kind != WEIR_NODE_TEXT || earlier->value.kind != WEIR_NODE_TEXT ||
             strcmp(value->text, earlier->value.text) != 0))
            return weir_node_refuse(
                value, params->error,
                "the parameter \"%s\" has another default on line %u; documents "
                "share their parameters",
                value->key, earlier->value.line);
    }
    return WEIR_OK;
}

/* A parameter need not be declared if the job uses it, but a misspelt one must not pass. */
static weir_status assign(weir__params *params, const char *name, const char *text)
{
    weir__param *entry = weir__dictionary_get(&params->by_name, name);

    if (entry == NULL) {
        const char *marker = weir_pool_format(params->pool, "${%s}", name);
        if (marker != NULL && !mentions(&params->job->documents, name, marker))
            return weir__params_refuse_unknown(params, NULL, name);
        if (marker == NULL || (entry = add(params, (weir_node){.key = name})) == NULL)
            return weir_error_no_memory(params->error);
    }
    entry->value = (weir_node){.key = name,
                               .text = text,
                               .file = entry->value.file,
                               .line = entry->value.line,
                               .quoted = entry->value.quoted || text[0] == '\0'};
    entry->state = WEIR__SETTLED;
    return WEIR_OK;
}

weir_status weir__params_settle(weir__params *params, const char *const *pairs)
{
    const weir_job *job = params->job;
    weir_status status = WEIR_OK;

    params->map.kind = WEIR_NODE_MAP;
    for (size_t i = 0; status == WEIR_OK && i < job->documents.count; i++)
        status = declare(params, weir_node_get(&job->documents.items[i], "params"));
    for (size_t i = 0; status == WEIR_OK && i < job->params.count; i++)
        status = assign(params, job->params.items[i].key, job->params.items[i].text);
    for (; status == WEIR_OK && pairs != NULL && pairs[0] != NULL; pairs += 2)
        status = pairs[1] != NULL ? assign(params, pairs[0], pairs[1])
                                  : weir_node_refuse(NULL, params->error,
                                                     "the parameter \"%s\" has no value", pairs[0]);

    for (size_t i = 0; status == WEIR_OK && i < params->map.count; i++) {
        weir__param *entry = weir__dictionary_get(&params->by_name, params->map.items[i].key);
        status = weir__params_fill_default(params, entry);
        ((weir_node *)params->map.items)[i] = entry->value;
    }
    return status;
}

bool weir__params_was_used(const weir__params *params, const char *name)
{
    const weir__param *entry = weir__dictionary_get(&params->by_name, name);
    return entry != NULL && entry->is_used;
}

void weir__params_free(weir__params *params)
{
    weir__dictionary_free(&params->by_name);
}
