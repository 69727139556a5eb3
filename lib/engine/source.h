/* The stages of a source: `read` on the caller's thread, and `decode` on the pool. */
#ifndef WEIR_ENGINE_SOURCE_H
#define WEIR_ENGINE_SOURCE_H

#include "engine.h"

typedef struct {
    weir_source description; /* With `label` and `arg` filled in. */
    weir_instance *read, *decode;
    bool started, opened;
} weir__source;

/* What is wrong with the description, or NULL. */
const char *weir__source_fault(const weir_source *description);

/* Adds the source's stages to `stages`, which owns them. Returns false if there is no memory. */
bool weir__source_build(weir__source *source, weir__pipeline *pipeline, weir__stages *stages);

/* Opens it, reads it to its end and decodes it all, unless the pipeline stops. */
void weir__source_read(weir__source *source);

/* Closes it, if it is open, and says how it ended, if it started. */
void weir__source_end(weir__source *source);

#endif
