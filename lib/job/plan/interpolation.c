/* Interpolation: putting parameters in place of their ${markers}. A default may hold markers too,
 * and is filled in when it is first needed, so the order of declaration does not count. */
#include "params.h"

#include "options/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Each parameter whose default names another is a call deeper. */
typedef struct filling {
    weir__params *params;
    unsigned depth;
} filling;

static weir_status fill_node(filling in, weir_node *node);

weir_status weir__params_refuse_unknown(const weir__params *params, const weir_node *node,
                                        const char *name)
{
    weir_nearest nearest = {.wanted = name};

    for (size_t i = 0; i < params->map.count; i++)
        weir_nearest_offer(&nearest, params->map.items[i].key);
    if (node != NULL)
        weir_nearest_offer(&nearest, "job_dir");
    weir__node_refuse_unknown(node, params->error, "parameter", &nearest);
    if (node == NULL)
        return WEIR_INVALID;
    return weir_error_set(params->error, WEIR_INVALID,
                          "%s; declare it under params, or write $${ for the text itself",
                          params->error->message);
}

static weir_status settle(filling in, weir__param *entry)
{
    weir_node *value = &entry->value;

    if (entry->state == WEIR__SETTLED)
        return WEIR_OK;
    if (entry->state == WEIR__FILLING || ++in.depth > WEIR__MAX_JOB_DEPTH)
        return weir_node_refuse(value, in.params->error,
                                "the parameter \"%s\" depends on itself, or on too long a chain",
                                value->key);
    if (weir__node_is_null(value))
        return weir_node_refuse(value, in.params->error,
                                "the parameter \"%s\" has no default; give it with --set %s=VALUE",
                                value->key, value->key);
    entry->state = WEIR__FILLING;
    weir_status status = fill_node(in, value);
    entry->state = WEIR__SETTLED;
    return status;
}

static const char *job_folder(const weir__params *params)
{
    const char *path = params->job->path;
    const char *slash = path != NULL ? strrchr(path, '/') : NULL;

    if (slash == NULL)
        return ".";
    return weir_pool_text(params->pool, path, slash == path ? 1 : (size_t)(slash - path));
}

static weir_status look_up(filling in, const weir_node *place, const char *name, weir_node *value)
{
    weir__params *params = in.params;
    weir__param *entry = weir__dictionary_get(&params->by_name, name);

    *value = (weir_node){.quoted = true};
    if (entry != NULL) {
        weir_status status = settle(in, entry);
        entry->is_used = true;
        *value = entry->value;
        return status;
    }
    if (strcmp(name, "job_dir") == 0)
        return (value->text = job_folder(params)) != NULL ? WEIR_OK
                                                          : weir_error_no_memory(params->error);
    if (strncmp(name, "env:", 4) != 0)
        return weir__params_refuse_unknown(params, place, name);
    const char *text = getenv(name + 4);
    if (text == NULL)
        return weir_node_refuse(place, params->error, "the environment variable %s is not set",
                                name + 4);
    value->text = weir_pool_text(params->pool, text, strlen(text));
    return value->text != NULL ? WEIR_OK : weir_error_no_memory(params->error);
}

/* Counts an inserted value, whose lists and maps are shared, at the size and depth it has in full.
 */
static weir_status charge(filling in, const weir_node *place, const weir_node *value)
{
    weir__params *params = in.params;
    weir_status status = WEIR_OK;

    params->interpolated += 1 + (value->kind == WEIR_NODE_TEXT ? strlen(value->text) : 0);
    if (++in.depth > 2 * WEIR__MAX_JOB_DEPTH)
        return weir_node_refuse(place, params->error, "the job's parameters nest too deeply");
    if (params->interpolated > params->job->max_size)
        return weir_node_refuse(place, params->error,
                                "the job is over the limit of %" PRIu64
                                " bytes with its parameters filled in; --max-job-size raises it",
                                params->job->max_size);
    for (size_t i = 0; status == WEIR_OK && i < value->count; i++)
        status = charge(in, place, &value->items[i]);
    return status;
}

/* Looks up the ${name} at `*at`, and moves past it. */
static weir_status take_marker(filling in, const weir_node *place, const char **at,
                               weir_node *value)
{
    const char *start = *at + 2, *end = strchr(start, '}');

    if (end == NULL)
        return weir_node_refuse(place, in.params->error,
                                "a ${ is never closed; write $${ for the text itself");
    const char *name = weir_pool_text(in.params->pool, start, (size_t)(end - start));
    if (name == NULL)
        return weir_error_no_memory(in.params->error);
    *at = end + 1;
    weir_status status = look_up(in, place, name, value);
    return status == WEIR_OK ? charge(in, place, value) : status;
}

static weir_status interpolate(filling in, weir_node *node, weir_buffer *text)
{
    for (const char *at = node->text; *at != '\0';) {
        if (strncmp(at, "${", 2) != 0) {
            bool escape = strncmp(at, "$${", 3) == 0;
            weir_buffer_append(text, at + escape, escape ? 2 : 1);
            at += escape ? 3 : 1;
            continue;
        }
        weir_node value = {.text = ""};
        bool first = at == node->text;
        weir_status status = take_marker(in, node, &at, &value);
        if (status != WEIR_OK)
            return status;
        if (first && *at == '\0') {
            /* A marker that stands alone is the value itself, which may be a list or a map. */
            node->kind = value.kind;
            node->items = value.items;
            node->count = value.count;
            node->quoted = value.quoted;
        } else if (value.kind != WEIR_NODE_TEXT) {
            return weir_node_refuse(node, in.params->error, "the parameter \"%s\" is %s, not text",
                                    value.key, weir__node_kind_name(&value));
        }
        if (value.kind == WEIR_NODE_TEXT)
            weir_buffer_append(text, value.text, strlen(value.text));
    }
    return WEIR_OK;
}

static weir_status fill_text(filling in, weir_node *node)
{
    weir_buffer text = {0};
    weir_status status = interpolate(in, node, &text);

    if (status == WEIR_OK) {
        node->text = weir_pool_text(in.params->pool, text.data, text.size);
        node->quoted |= text.size == 0;
        if (text.failed || node->text == NULL)
            status = weir_error_no_memory(in.params->error);
    }
    weir_buffer_free(&text);
    return status;
}

static bool has_marker(const weir_node *node)
{
    if (node->kind == WEIR_NODE_TEXT)
        return strstr(node->text, "${") != NULL;
    for (size_t i = 0; i < node->count; i++)
        if (has_marker(&node->items[i]))
            return true;
    return false;
}

/* Gives the node a copy of its items, to be changed. */
static weir_node *own_items(weir__params *params, weir_node *node)
{
    weir_node *items = weir_pool_alloc(params->pool, node->count, sizeof *items);

    for (size_t i = 0; items != NULL && i < node->count; i++)
        items[i] = node->items[i];
    if (items != NULL)
        node->items = items;
    return items;
}

static weir_status fill_node(filling in, weir_node *node)
{
    if (!has_marker(node))
        return WEIR_OK;
    if (node->kind == WEIR_NODE_TEXT)
        return fill_text(in, node);

    weir_node *items = own_items(in.params, node);
    weir_status status = items != NULL ? WEIR_OK : weir_error_no_memory(in.params->error);
    in.depth++;
    for (size_t i = 0; status == WEIR_OK && i < node->count; i++)
        status = fill_node(in, &items[i]);
    return status;
}

weir_status weir__params_fill(weir__params *params, weir_node *node)
{
    return fill_node((filling){params, 0}, node);
}

weir_status weir__params_fill_default(weir__params *params, weir__param *entry)
{
    return settle((filling){params, 0}, entry);
}

/* Left alone, "${country}" in code would quietly be just those ten characters. */
static weir_status refuse_markers(weir__params *params, const weir_node *code)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < code->count; i++)
        status = refuse_markers(params, &code->items[i]);
    if (code->kind != WEIR_NODE_TEXT)
        return status;

    weir_node place = *code;
    place.line = code->text_line;
    for (const char *at = code->text; *at != '\0'; place.line += *at++ == '\n') {
        char name[128] = "";
        size_t size = strncmp(at, "${", 2) == 0 ? strcspn(at + 2, "}$") : sizeof name;
        if (size >= sizeof name)
            continue;
        memcpy(name, at + 2, size);
        if (weir__dictionary_get(&params->by_name, name) != NULL)
            return weir_node_refuse(&place, params->error,
                                    "${%s} is never pasted into Lua or SQL; write params.%s, or "
                                    "<<< params.%s >>> in SQL",
                                    name, name, name);
        if (strcmp(name, "job_dir") == 0 || strncmp(name, "env:", 4) == 0)
            return weir_node_refuse(&place, params->error,
                                    "${%s} is never pasted into Lua or SQL; make it the default of "
                                    "a parameter, and write params.NAME",
                                    name);
    }
    return WEIR_OK;
}

static weir_status fill_option(weir__params *params, const weir_option *option, weir_node *node)
{
    if (option != NULL && (option->flags & WEIR_OPTION_CODE))
        return refuse_markers(params, node);
    return weir__params_fill(params, node);
}

weir_status weir__params_fill_options(weir__params *params, const weir_option *table,
                                      weir_node *options)
{
    const weir_option *whole = weir__option_for_whole(table, options);

    if (whole != NULL || options->kind != WEIR_NODE_MAP)
        return fill_option(params, whole, options);

    weir_node *items = own_items(params, options);
    weir_status status = items != NULL ? WEIR_OK : weir_error_no_memory(params->error);
    for (size_t i = 0; status == WEIR_OK && i < options->count; i++)
        status = fill_option(params, weir_option_find(table, items[i].key), &items[i]);
    return status;
}
