/* Running a statement for rows that lack some of their columns.
 *
 * A row's shape is the set of columns that it has, and each shape needs a statement of its own. The
 * first shapes keep theirs. Input can have any number of them, so later ones share a
 * general statement, which is told what each row has, or else get one that is used once. */
#ifndef WEIR_SQL_SHAPES_H
#define WEIR_SQL_SHAPES_H

#include "sql/connection/connection.h"

static inline bool weir__is_absent(const weir_value *value)
{
    return value->type == WEIR_NULL && (value->flags & WEIR_ABSENT);
}

typedef struct weir__shape {
    weir__statement statement; /* empty if there is nothing to do for such a row */
    weir_buffer picks;         /* for each parameter, what it takes from a row */
    uint64_t hash;
    bool is_general; /* it `has` every column */
    bool has[];      /* for each column */
} weir__shape;

/** Says that the parameters which the statement has gained take the value at `ordinal` in a row. */
void weir__shape_pick(weir__shape *shape, size_t ordinal);
/** Likewise, but they take whether the row has that value. */
void weir__shape_pick_presence(weir__shape *shape, size_t ordinal);

/** Set the first six fields, and zero the rest. */
typedef struct weir__shapes {
    const weir_db_dialect *dialect;
    size_t width;
    const bool *optional; /* in other columns, absent is just null; NULL if all are optional */
    /** Writes the statement for `shape->has`. */
    void (*write)(const void *arg, weir__shape *shape);
    const void *arg;
    bool may_generalize;

    weir_buffer kept; /* pointers to shapes */
    size_t kept_size; /* in columns */
    weir__shape *general;
    weir_buffer parameters;
} weir__shapes;

/** Runs each row's statement, in order. It may return before the database has answered. */
weir_db_result weir__shapes_queue(weir__shapes *shapes, weir__connection *connection,
                                  const weir_value *const *rows, size_t count);
void weir__shapes_free(weir__shapes *shapes);

#endif
