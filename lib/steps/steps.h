/* The built-in steps, and the memory store that lookups read. */
#ifndef WEIR_STEPS_STEPS_H
#define WEIR_STEPS_STEPS_H

#include <weir/component.h>

extern const weir_step_type weir__aggregate_step;
extern const weir_step_type weir__check_step;
extern const weir_step_type weir__drop_step;
extern const weir_step_type weir__explode_step;
extern const weir_step_type weir__filter_step;
extern const weir_step_type weir__flatten_step;
extern const weir_step_type weir__lookup_step;
extern const weir_step_type weir__rename_step;
extern const weir_step_type weir__select_step;
extern const weir_step_type weir__set_step;
extern const weir_step_type weir__sort_step;
extern const weir_step_type weir__types_step;
extern const weir_step_type weir__unique_step;

/** Runs on each block that a source decodes. Its options are those that every source takes. */
extern const weir_step_type weir__source_step;

extern const weir_source_type weir__memory_source;
extern const weir_target_type weir__memory_target;

#endif
