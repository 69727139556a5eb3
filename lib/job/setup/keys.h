/* The keys of a job file that belong to no component, as their tables read them. */
#ifndef WEIR_JOB_KEYS_H
#define WEIR_JOB_KEYS_H

#include "options/registry.h"

#include <weir/catalog.h>

typedef struct weir__document_keys {
    const weir_node *params, *source, *sources, *steps, *target, *targets, *rejects, *hooks;
    weir_texts validate;
    uint64_t batch_size;
    uint64_t max_record, max_columns, max_depth, max_hops, max_script_memory, max_memory;
    uint64_t max_fetch, max_silence, max_list, max_steps;
} weir__document_keys;

/** Of an entry of sources, steps or targets. Each takes some of them. */
typedef struct weir__entry_keys {
    const char *label, *workers;
    const weir_node *allow, *steps;
    weir_texts validate;
    bool enabled;
    uint64_t batch_size;
} weir__entry_keys;

typedef struct weir__rejects_keys {
    const char *path;
    uint64_t limit;
} weir__rejects_keys;

/** Refuses `name` as an unknown component, giving the nearest of them and of `other_keys`. */
weir_status weir__refuse_component(const weir__registry *registry, weir_role role, const char *name,
                                   const weir_option *other_keys, const weir_node *node,
                                   weir_error *error);

#endif
