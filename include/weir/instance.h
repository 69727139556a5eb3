/*
 * The tree of instances and its settings. Any thread may call these, also while the pipeline
 * runs. Strings and instances last until weir_destroy().
 */
#ifndef WEIR_INSTANCE_H
#define WEIR_INSTANCE_H

#include <weir/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

WEIR_API const char *weir_label(const weir_instance *self);

/** A name that no other instance in this program has. */
WEIR_API const char *weir_id(const weir_instance *self);

/** The labels from the root down to `self`, joined by '/'. */
WEIR_API const char *weir_path(const weir_instance *self);

/** The root of the shape, also for the stages of a source or target. */
WEIR_API weir_instance *weir_root(const weir_instance *self);

/** Each gives NULL if there is no such instance. weir_next() is the next sibling. */
WEIR_API weir_instance *weir_parent(const weir_instance *self);
WEIR_API weir_instance *weir_next(const weir_instance *self);
WEIR_API weir_instance *weir_child(const weir_instance *self, size_t index);
WEIR_API size_t weir_child_count(const weir_instance *self);

/** Finds the nearest instance at `location`, which is labels joined by '/'. NULL if none is. */
WEIR_API weir_instance *weir_find(const weir_instance *self, const char *location);

/** The pipeline's `args`. */
WEIR_API void *weir_args(const weir_instance *self);

/** The size of the items that `self` takes. For a source, the size that the shape takes. */
WEIR_API size_t weir_item_size(const weir_instance *self);

/** The size of the pool; 1 with WEIR_INLINE. */
WEIR_API unsigned weir_thread_count(const weir_instance *self);

/**
 * In a handler, `on_tick` or `worker_finish`, returns the state that `worker_open` made for this
 * call. In the `close` of a serial process with no `key`, returns its one state, or NULL if no
 * batch ever came. Anywhere else, returns NULL.
 */
WEIR_API void *weir_worker_state(const weir_instance *self);

/** The queued items plus the open deferred results, of `self` and every segment inside it. */
WEIR_API size_t weir_pending(const weir_instance *self);

/** The batch size in force, which may be inherited. */
WEIR_API size_t weir_batch_size(const weir_instance *self);

/** Whether the instance has a batch size of its own. */
WEIR_API bool weir_has_batch_size(const weir_instance *self);

/** Gives the instance a batch size of its own. With 0, it inherits one again. */
WEIR_API void weir_set_batch_size(weir_instance *self, size_t batch_size);

/** Items skip an instance that is not enabled. Those already in its queue are still processed. */
WEIR_API bool weir_enabled(const weir_instance *self);
WEIR_API void weir_set_enabled(weir_instance *self, bool enabled);
WEIR_API void weir_inherit_enabled(weir_instance *self);

WEIR_API bool weir_has_allow(const weir_instance *self);

#ifdef __cplusplus
}
#endif
#endif
