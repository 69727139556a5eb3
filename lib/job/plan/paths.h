/* The files that a job names. A source reads those of its option `path` and a target writes them.
 */
#ifndef WEIR_JOB_PATHS_H
#define WEIR_JOB_PATHS_H

#include "plan.h"

/** Each is empty if the component has no `path`. */
weir_texts weir__source_paths(const weir__source_plan *source);
weir_texts weir__target_paths(const weir__target_plan *target);

/** Whether two paths name one regular file, which need not exist yet. */
bool weir__same_path(const char *a, const char *b);

/** Whether no file has that name, or matches it as a glob. */
bool weir__finds_nothing(const char *input);

/* Whether a document names the file in that way. Globs are not expanded. */

/** In an option with WEIR_OPTION_READS, such as a stylesheet. */
bool weir__document_consults(const weir__document *document, const char *path);
/** So, or as a source's input. */
bool weir__document_reads(const weir__document *document, const char *path);
/** As a target's output, or as the database file in its `dsn`. */
bool weir__document_writes(const weir__document *document, const char *path);

#endif
