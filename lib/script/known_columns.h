/* The columns that a piece of code may name while it runs, as in r[name].
 *
 * Each of a `set`'s expressions knows one column more than the last, and there may be thousands.
 * So they share one list, which only grows, and each knows how much of it is its own. */
#ifndef WEIR_SCRIPT_KNOWN_COLUMNS_H
#define WEIR_SCRIPT_KNOWN_COLUMNS_H

#include <weir/schema.h>

typedef struct weir__known_columns {
    const weir_schema *list; /* the run's; NULL if any name will do */
    size_t count;
} weir__known_columns;

/** Takes the columns of a schema, which may be NULL. Not for use while records flow. */
weir_status weir__known_columns_set(weir_context *context, weir__known_columns *known,
                                    const weir_schema *schema);

/** Any thread: as weir_schema_require(). There must be a list. */
weir_status weir__known_columns_require(weir_context *context, const weir__known_columns *known,
                                        const char *name);

#endif
