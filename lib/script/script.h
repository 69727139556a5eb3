/* The components that run a user's Lua. */
#ifndef WEIR_SCRIPT_SCRIPT_H
#define WEIR_SCRIPT_SCRIPT_H

#include <weir/component.h>

extern const weir_source_type weir__script_source;
extern const weir_step_type weir__script_step;
extern const weir_target_type weir__script_target;

#endif
