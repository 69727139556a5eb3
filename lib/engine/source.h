/* The stages of a source: `read` on the caller's thread or its own, and `decode` on the pool. */
#ifndef WEIR_ENGINE_SOURCE_H
#define WEIR_ENGINE_SOURCE_H

#include "engine.h"

typedef struct {
    weir_source description; /* With `label` and `arg` filled in. */
    weir_instance *read, *decode;
    bool started, opened;
    bool is_reading; /* Among concurrent sources: it has a thread, or inline has more to read. */
    pthread_t thread;
} weir__source;

/* What is wrong with the description, or NULL. */
const char *weir__source_fault(const weir_source *description);

/* Adds the source's stages to `stages`, which owns them. Returns false if there is no memory. */
bool weir__source_build(weir__source *source, weir__pipeline *pipeline, weir__stages *stages);

/* Its life, in order. Each does nothing once the pipeline has stopped. */
void weir__source_open(weir__source *source);
bool weir__source_read_once(weir__source *source); /* Returns whether there is more. */
void weir__source_drain(weir__source *source);     /* Waits until all that it read is decoded. */

/* Closes it, if it is open, and says how it ended, if it started. */
void weir__source_end(weir__source *source);

#endif
