#include "user_code.h"

#include <stdlib.h>

enum { HOOK_COUNT = WEIR_HOOK_WRITE + 1 };

struct weir_script_hooks {
    const weir_node *nodes[HOOK_COUNT];
    weir__code codes[HOOK_COUNT];
    weir__lua_state *state;
};

#define HOOK(hook, name, help)                          \
    [hook] = {name,                                     \
              WEIR_OPTION_NODE,                         \
              offsetof(weir_script_hooks, nodes[hook]), \
              help,                                     \
              NULL,                                     \
              WEIR_OPTION_CODE,                         \
              NULL}

static const weir_option options[HOOK_COUNT + 1] = {
    HOOK(WEIR_HOOK_START, "on_start", "runs before any target is opened"),
    HOOK(WEIR_HOOK_ERROR, "on_error", "runs if the job fails"),
    HOOK(WEIR_HOOK_END, "on_end", "runs last, whatever the outcome"),
    HOOK(WEIR_HOOK_LOADING, "on_loading", "runs before a record is handed to a target"),
    HOOK(WEIR_HOOK_LOADED, "on_loaded", "runs after a record is handed to a target"),
    HOOK(WEIR_HOOK_WRITE, "on_write", "runs after a record is written"),
};

weir_status weir_script_hooks_compile(weir_context *context, const weir_node *map,
                                      weir_script_hooks **hooks)
{
    weir_script_hooks *made = calloc(1, sizeof *made);

    *hooks = NULL;
    if (made == NULL)
        return weir_error_no_memory(weir_context_error(context));
    weir_status status = weir_options_read(options, map, made, weir_context_error(context));
    for (size_t i = 0; status == WEIR_OK && i < HOOK_COUNT; i++)
        if (made->nodes[i] != NULL)
            status =
                weir__code_compile_node(context, &made->codes[i], options[i].name, made->nodes[i]);
    if (status == WEIR_OK)
        *hooks = made;
    else
        weir_script_hooks_free(made);
    return status;
}

void weir_script_hooks_free(weir_script_hooks *hooks)
{
    if (hooks == NULL)
        return;
    weir__lua_state_close(hooks->state);
    for (size_t i = 0; i < HOOK_COUNT; i++)
        weir__code_free(&hooks->codes[i]);
    free(hooks);
}

bool weir_script_hooks_has(const weir_script_hooks *hooks, weir_script_hook hook)
{
    return hooks != NULL && hooks->nodes[hook] != NULL;
}

weir_status weir_script_hooks_bind(weir_context *context, weir_script_hooks *hooks,
                                   const weir_schema *schema)
{
    weir_status status = WEIR_OK;

    for (weir_script_hook hook = WEIR_HOOK_LOADING; status == WEIR_OK && hook <= WEIR_HOOK_WRITE;
         hook++)
        if (weir_script_hooks_has(hooks, hook))
            status = weir__code_bind(context, &hooks->codes[hook], schema);
    return status;
}

weir_status weir_script_hooks_call(weir_context *context, weir_script_hooks *hooks,
                                   weir_script_hook hook, const char *failure,
                                   const weir_named_count *counts, size_t count)
{
    if (!weir_script_hooks_has(hooks, hook))
        return WEIR_OK;
    weir__call call = {.context = context,
                       .code = &hooks->codes[hook],
                       .failure = failure,
                       .counts = counts,
                       .count_count = count};
    return weir__lua_state_call(&hooks->state, "hook", &call);
}

weir_status weir_script_hooks_call_each(weir_context *context, weir_script_hooks *hooks,
                                        weir_script_hook hook, weir_record *const *records,
                                        size_t count)
{
    if (!weir_script_hooks_has(hooks, hook) || count == 0)
        return WEIR_OK;
    weir__call call = {
        .context = context, .code = &hooks->codes[hook], .records = records, .record_count = count};
    return weir__lua_state_call(&hooks->state, "hook_each", &call);
}
