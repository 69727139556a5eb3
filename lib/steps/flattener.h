/* Making columns of the members of objects, for `flatten`, `explode` and every source. */
#ifndef WEIR_STEPS_FLATTENER_H
#define WEIR_STEPS_FLATTENER_H

#include <weir/component.h>

typedef struct weir__flattening {
    const char *separator;
    uint64_t depth;       /* levels of objects to open; 0 for all */
    weir_column *columns; /* with none, all are flattened */
    size_t count;
} weir__flattening;

/** Set `how` and zero the rest. It serves one thread, during one call into a step. */
typedef struct weir__flattener {
    const weir__flattening *how;
    weir_buffer path, scratch;
    /* The record in hand: its new values, and their names, each after a mark and before a NUL. */
    weir_buffer values, names;
    /* The names of the last record, and the columns that they gave. */
    weir_buffer last_names;
    const weir_columns *last_columns;
} weir__flattener;

/** Rejects a record that would pass a limit. */
weir_status weir__flatten(weir_context *context, weir__flattener *self, weir_record *record);
void weir__flattener_free(weir__flattener *self);

/** For whole batches, with a flattener of its own. */
weir_status weir__flatten_all(weir_context *context, const weir__flattening *how,
                              weir_record **records, size_t count);

/** Does to a schema what flattening does to records. */
weir_status weir__flattening_bind(weir_context *context, const weir__flattening *how,
                                  weir_schema *schema);

#endif
