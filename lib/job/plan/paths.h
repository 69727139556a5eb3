/* The files that a job names. A source reads those of its option `path` and a target writes them.
 */
#ifndef WEIR_JOB_PATHS_H
#define WEIR_JOB_PATHS_H

#include "plan.h"

/** What the job gave for one of the component's options, which may be NULL. */
weir_texts weir__option_paths(const weir__use *use, const weir_component *about,
                              const weir_option *option);

/** Each is empty if the component has no `path`. */
weir_texts weir__source_paths(const weir__source_plan *source);
weir_texts weir__target_paths(const weir__target_plan *target);

/** Whether two paths name one regular file, which need not exist yet. */
bool weir__same_path(const char *a, const char *b);

/** Whether no file has that name, or matches it as a glob. */
bool weir__finds_nothing(const char *input);

#endif
