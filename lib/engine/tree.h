/* Making instances from descriptions. */
#ifndef WEIR_ENGINE_TREE_H
#define WEIR_ENGINE_TREE_H

#include "engine.h"

/* Copies a struct from a caller built against another version: what it lacks is zero. */
void weir__copy_sized(void *to, size_t to_size, const void *from, size_t from_size);

/*
 * Checks a shape and makes the pipeline's `root`, `output` and `shape_stages`. After a failure,
 * weir__tree_free() still frees what was made.
 */
weir_status weir__tree_build(weir__pipeline *pipeline, const weir_segment *shape,
                             size_t segment_size, weir_error *error);
void weir__tree_free(weir__pipeline *pipeline);

/*
 * Makes an instance whose path is `prefix`, unless that is NULL, and the segment's label. It has
 * no place in the tree or the flow yet. Returns NULL if there is no memory.
 */
weir_instance *weir__instance_create(weir__pipeline *pipeline, const weir_segment *segment,
                                     weir_stage_kind kind, const char *prefix);

/* An empty list with room for `capacity`, or NULL. */
weir__stages *weir__stages_create(size_t capacity);

#endif
