/* Sources, steps and targets by name: the built-in ones, then the caller's, then modules'. */
#ifndef WEIR_OPTIONS_REGISTRY_H
#define WEIR_OPTIONS_REGISTRY_H

#include <weir/module.h>
#include <weir/pool.h>

typedef struct weir__entry {
    weir_role role;
    const weir_component *about; /* the first member of that role's type */
    void *arg;
    unsigned version; /* of its module, which gives the sizes of its table; 0 for this weir's */
    bool is_ours; /* from weir__registry_find(): built in, or from a module that comes with weir */
} weir__entry;

/** Threads may share one while nothing is added. */
typedef struct weir__registry {
    const weir_module *builtins;
    weir__entry *own;
    size_t own_count;
} weir__registry;

/** Refuses a name that is taken, since the entry would never be found. */
weir_status weir__registry_add(weir__registry *registry, weir__entry entry, weir_error *error);
void weir__registry_free(weir__registry *registry);

/** WEIR_NOT_FOUND, with no message, if nothing has that name. */
weir_status weir__registry_find(const weir__registry *registry, weir_role role, const char *name,
                                weir__entry *entry, weir_error *error);

/** Visits every entry of a role until `visit` returns false. It loads every module that it can. */
void weir__registry_each(const weir__registry *registry, weir_role role,
                         bool (*visit)(const weir__entry *entry, void *arg), void *arg);

/** The revision of the interface in a module's version. */
unsigned weir__module_revision(unsigned version);

/** Makes `about` lead to a table of this weir's size, in `pool` if the module's was another. It
 *  refuses a table that uses calls which this weir does not have. */
weir_status weir__entry_resize(weir__entry *entry, weir_pool *pool, weir_error *error);

/** What a module offers in a role, or NULL just past the last. */
const weir_component *weir__module_component(const weir_module *module, weir_role role,
                                             size_t index);

/* modules.c */

/** As weir_module_symbol(), for the module's table. */
weir_status weir__module_load(const char *name, const weir_module **module, weir_error *error);

/** Visits each module that can be loaded, until `visit` returns false. */
void weir__modules_each(bool (*visit)(const weir_module *module, void *arg), void *arg);

#endif
