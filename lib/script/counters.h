/* The counters that a run's Lua names. They are listed so that one which is never counted still
 * shows as 0. */
#ifndef WEIR_SCRIPT_COUNTERS_H
#define WEIR_SCRIPT_COUNTERS_H

#include <weir/context.h>

/** For code that is being compiled. Not while records flow. */
weir_status weir__name_counter(weir_context *context, const char *name);

/** The name of that index, which lasts as long as the run, or NULL past the last. */
const char *weir__named_counter(const weir_context *context, size_t index);

#endif
