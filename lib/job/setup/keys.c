/* <weir/catalog.h>: the tables of those keys, and the components by name. */
#include "keys.h"

#include "builtins.h"
#include "options/node.h"
#include "options/options.h"
#include "steps/steps.h"

#define KEY(type, field, option_kind, ...)                                                  \
    {                                                                                       \
        .name = #field, .kind = WEIR_OPTION_##option_kind, .offset = offsetof(type, field), \
        .help = __VA_ARGS__                                                                 \
    }
#define DOCUMENT(...) KEY(weir__document_keys, __VA_ARGS__)
#define LIMIT(field, help, value) \
    DOCUMENT(field, COUNT, help, .initial = (value), .flags = WEIR_OPTION_TUNING)
#define ENTRY(...) KEY(weir__entry_keys, __VA_ARGS__)
#define HOOK(hook, text)                                                                    \
    {                                                                                       \
        .name = (hook), .kind = WEIR_OPTION_TEXT, .help = (text), .flags = WEIR_OPTION_CODE \
    }

static const weir_option document_keys[] = {
    DOCUMENT(params, NODE, "parameters and their defaults; one with none must be set"),
    DOCUMENT(source, NODE, "where the records come from"),
    DOCUMENT(sources, NODE, "a list of sources, read in turn"),
    DOCUMENT(steps, NODE, "a list of steps that each record passes"),
    DOCUMENT(target, NODE, "where the records go"),
    DOCUMENT(targets, NODE, "a list of targets, each of which is offered every record"),
    DOCUMENT(rejects, NODE, "sets bad records aside; without it, the first stops the job"),
    DOCUMENT(hooks, NODE, "Lua that runs at the start, at the end and around each write"),
    DOCUMENT(validate, TEXTS, "expressions over the counts that must hold to keep the output",
             .flags = WEIR_OPTION_CODE),
    DOCUMENT(batch_size, COUNT, "records per call of a step", .flags = WEIR_OPTION_TUNING),
    LIMIT(max_record, "the largest record, in bytes", "64MiB"),
    LIMIT(max_columns, "the most columns", "32768"),
    LIMIT(max_depth, "the deepest nesting of a value", "256"),
    LIMIT(max_hops, "how often a record may be sent backwards", "1000"),
    LIMIT(max_script_memory, "memory for each Lua state", "1GiB"),
    LIMIT(max_memory,
          "memory for the records that the run holds; by default 2GiB, or half of what there is",
          NULL),
    LIMIT(max_fetch, "the most bytes of one download, or unpacked from one archive", "64GiB"),
    LIMIT(max_silence, "the seconds that a download may stall", "60"),
    LIMIT(max_list, "entries kept in each statistics list; the rest are counted", "100000"),
    LIMIT(max_steps, "the most sources, steps and targets in a job", "4000"),
    {0},
};

static const weir_option source_keys[] = {
    ENTRY(label, TEXT, "its name in messages and statistics"),
    ENTRY(validate, TEXTS, "expressions that must hold, in which read is this source's own count",
          .flags = WEIR_OPTION_CODE),
    {0},
};

static const weir_option step_keys[] = {
    ENTRY(label, TEXT, "its name in messages, statistics and routes"),
    ENTRY(allow, NODE, "an expression; records for which it is false skip the step",
          .flags = WEIR_OPTION_CODE),
    ENTRY(enabled, FLAG, "false makes every record skip the step", .initial = "true"),
    ENTRY(batch_size, COUNT, "records per call; nested steps inherit it",
          .flags = WEIR_OPTION_TUNING),
    ENTRY(workers, TEXT, "the most calls at a time: a number, or all", .flags = WEIR_OPTION_TUNING),
    ENTRY(steps, NODE, "makes the step a nested pipe of these"),
    {0},
};

static const weir_option target_keys[] = {
    ENTRY(label, TEXT, "its name in messages and statistics"),
    ENTRY(allow, NODE, "an expression; the target takes only records for which it is true",
          .flags = WEIR_OPTION_CODE),
    ENTRY(steps, NODE, "steps for this target's records alone"),
    ENTRY(validate, TEXTS, "expressions over this target's counts that must hold",
          .flags = WEIR_OPTION_CODE),
    {0},
};

static const weir_option rejects_keys[] = {
    KEY(weir__rejects_keys, path, TEXT, "the file that gets a JSON line for each bad record",
        .flags = WEIR_OPTION_MAIN),
    KEY(weir__rejects_keys, limit, COUNT, "more bad records than this fail the job"),
    {0},
};

static const weir_option hook_keys[] = {
    HOOK("on_start", "before any target is opened"),
    HOOK("on_loading", "for each record r, before it is handed to a target"),
    HOOK("on_loaded", "for each record r, after it is handed to a target"),
    HOOK("on_write", "for each record r, after it is written"),
    HOOK("on_error", "after a failure, which is in message"),
    HOOK("on_end", "last of all; ok says whether the output was kept"),
    {0},
};

const weir_option *weir_catalog_keys(weir_keys keys)
{
    const weir_option *const tables[] = {
        [WEIR_KEYS_SOURCE] = source_keys,     [WEIR_KEYS_STEP] = step_keys,
        [WEIR_KEYS_TARGET] = target_keys,     [WEIR_KEYS_READING] = weir__source_step.about.options,
        [WEIR_KEYS_DOCUMENT] = document_keys, [WEIR_KEYS_REJECTS] = rejects_keys,
        [WEIR_KEYS_HOOKS] = hook_keys,
    };
    return keys <= WEIR_KEYS_HOOKS ? tables[keys] : NULL;
}

static bool offer_name(const weir__entry *entry, void *nearest)
{
    weir_nearest_offer(nearest, entry->about->name);
    return true;
}

weir_status weir__refuse_component(const weir__registry *registry, weir_role role, const char *name,
                                   const weir_option *other_keys, const weir_node *node,
                                   weir_error *error)
{
    weir_nearest nearest = {.wanted = name};

    weir__registry_each(registry, role, offer_name, &nearest);
    weir__options_offer(other_keys, &nearest);
    bool meant_key = nearest.best != NULL && weir_option_find(other_keys, nearest.best) != NULL;
    return weir__node_refuse_unknown(node, error, meant_key ? "key" : weir_role_name(role),
                                     &nearest);
}

static const weir__registry shipped = {.builtins = &weir__builtins};

weir_status weir_catalog_find(weir_role role, const char *name, const weir_component **component,
                              weir_error *error)
{
    weir__entry entry;
    weir_status status = weir__registry_find(&shipped, role, name, &entry, error);

    *component = entry.about;
    if (status == WEIR_NOT_FOUND)
        return weir__refuse_component(&shipped, role, name, NULL, NULL, error);
    return status;
}

typedef struct visitor {
    bool (*visit)(const weir_component *component, void *arg);
    void *arg;
} visitor;

static bool visit_component(const weir__entry *entry, void *arg)
{
    const visitor *caller = arg;
    return caller->visit(entry->about, caller->arg);
}

void weir_catalog_each(weir_role role, bool (*visit)(const weir_component *component, void *arg),
                       void *arg)
{
    weir__registry_each(&shipped, role, visit_component, &(visitor){visit, arg});
}
