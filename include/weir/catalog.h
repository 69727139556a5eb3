/* Lists the components and keys that a job may use, with their option tables, for help and editors.
 * Any thread may call. The tables last as long as the process. Their offsets are of no use to the
 * caller. */
#ifndef WEIR_CATALOG_H
#define WEIR_CATALOG_H

#include <weir/module.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Finds a component that is built in or in a module. An unknown name gives WEIR_INVALID and a
 *  message that suggests the nearest known name. */
WEIR_API weir_status weir_catalog_find(weir_role role, const char *name,
                                       const weir_component **component, weir_error *error);

/** Visits the built-in components of a role, then those of every module that can be loaded, until
 *  `visit` returns false. */
WEIR_API void weir_catalog_each(weir_role role,
                                bool (*visit)(const weir_component *component, void *arg),
                                void *arg);

typedef enum weir_keys {
    WEIR_KEYS_SOURCE = WEIR_ROLE_SOURCE, /* these three stand beside the component's name */
    WEIR_KEYS_STEP = WEIR_ROLE_STEP,
    WEIR_KEYS_TARGET = WEIR_ROLE_TARGET,
    WEIR_KEYS_READING,  /* options that every source takes besides its own */
    WEIR_KEYS_DOCUMENT, /* those marked WEIR_OPTION_TUNING can be overridden for a run */
    WEIR_KEYS_REJECTS,
    WEIR_KEYS_HOOKS,
} weir_keys;

WEIR_API const weir_option *weir_catalog_keys(weir_keys keys);

#ifdef __cplusplus
}
#endif

#endif
