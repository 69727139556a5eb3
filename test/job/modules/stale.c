/* A module as one built for another interface version looks. */
#include <weir/component.h>

WEIR_API const weir_module weir_module_entry = {.version = WEIR_MODULE_VERSION + 1};
