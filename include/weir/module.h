/* Finding modules: NAME.so in the installed module folder, then in each folder of
 * WEIR_MODULE_PATH. A module stays loaded until the process ends. Any thread may call. */
#ifndef WEIR_MODULE_H
#define WEIR_MODULE_H

#include <weir/component.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_role { WEIR_ROLE_SOURCE, WEIR_ROLE_STEP, WEIR_ROLE_TARGET } weir_role;

/** "source", "step" or "target". */
WEIR_API const char *weir_role_name(weir_role role);

/**
 * Finds something that a module exports beside its WEIR_MODULE(), such as a SQL driver.
 *
 * Returns: WEIR_NOT_FOUND if the module is not installed; WEIR_INVALID if it cannot be loaded, was
 *          built for another interface version, or lacks the symbol.
 */
WEIR_API weir_status weir_module_symbol(const char *module, const char *symbol,
                                        const void **address, weir_error *error);

#ifdef __cplusplus
}
#endif

#endif
