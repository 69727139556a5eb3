/* What select, drop, rename and lookup share: working out a record's new columns once for each list
 * of old ones that a worker meets. */
#ifndef WEIR_STEPS_RESHAPE_H
#define WEIR_STEPS_RESHAPE_H

#include <weir/component.h>

/** New columns, and where each comes from as for weir_record_reshape(). */
typedef struct weir__layout {
    weir_name *names;
    ptrdiff_t *from;
    size_t count;
} weir__layout;

/** Changes a layout that starts as the old columns, and has room for as many more as were asked
 *  for. WEIR_INVALID rejects the record, with the context's message as the reason. */
typedef weir_status weir__planner(weir_context *context, void *self, const weir_columns *old,
                                  weir__layout *layout);

/** The `worker_open` and `worker_close` of a step that reshapes. */
weir_status weir__reshape_open(weir_context *context, void *self, void **worker);
void weir__reshape_close(void *self, void *worker);

/** Gives the records the columns that the planner lays out, which may be `more` than they have. */
weir_status weir__reshape(weir_context *context, void *self, weir__planner *planner, size_t more,
                          weir_record **records, size_t count);

/** Likewise for a step whose worker holds more, given what weir__reshape_open() made. */
weir_status weir__reshape_with(weir_context *context, void *worker, void *self,
                               weir__planner *planner, size_t more, weir_record **records,
                               size_t count);

/** Those names in a step's options that may be paths. All zeros is none. */
typedef struct weir__paths {
    weir_buffer columns; /* an array of weir_column */
} weir__paths;

/** Keeps the names that have a dot, which must outlive the list. */
weir_status weir__paths_add(weir__paths *paths, const char *name);
weir_status weir__paths_add_all(weir__paths *paths, weir_texts names);
void weir__paths_free(weir__paths *paths);

/** Makes a column of each, as weir_record_lift_path() does, so that a planner sees only columns. */
weir_status weir__paths_lift(const weir__paths *paths, bool removes, weir_record **records,
                             size_t count);

#endif
