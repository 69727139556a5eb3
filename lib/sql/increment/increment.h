/* Increments: reading only the rows that are new since the last run, by a cursor column.
 *
 * A run's cursor has a floor and a window. The floor is a value of the column, and every row before
 * it is loaded. It lies an overlap before the horizon (horizon.h). The window (window.h) lists the
 * rows from the floor on that are loaded too. The next run selects the rows from the floor on, and
 * leaves out those in the window. So ties and late commits are loaded, and loaded once.
 *
 * The targets commit the cursor with the rows, as the position of the source's one input. It is a
 * line of words: the floor, a newest value that is not yet the horizon, the transactions that it
 * waits for, the window, and the leaps (leaps.h). */
#ifndef WEIR_SQL_INCREMENT_H
#define WEIR_SQL_INCREMENT_H

#include "horizon.h"
#include "leaps.h"
#include "window.h"

#include <weir/position.h>

/** Hashes by which a source knows its cursor among those of its targets' tables. */
typedef struct weir__increment_identity {
    uint64_t source; /* the database, and the table or the query with its parameters */
    uint64_t column;
    uint64_t name, table; /* or 0 if it has none */
    uint64_t shape;       /* the columns by which an unfinished run knows its committed rows */
    /* Which job it is. All are 0 in a cursor that was stored without them. */
    weir_treatment treatment;
    uint64_t file; /* the last name of the job's file */
} weir__increment_identity;

typedef struct weir__increment {
    struct {
        const weir_node *node;
        const char *column, *overlap, *name;
        weir_texts key;
        bool hold_back;
    } options;
    weir__overlap overlap;
    weir_pool pool;

    /* From `describe`. */
    weir__relation relation;
    const weir_columns *columns;
    size_t cursor_column; /* its ordinal */
    bool is_timestamp;
    weir__row_window_column *hashed; /* one for each column */
    bool knows_key;
    const char *title; /* for people */
    weir__increment_identity identity;

    /* From `recognize`. */
    bool is_stored;                /* by some target */
    bool is_edited;                /* the cursor was made with another table, query or address */
    bool some_append, some_update; /* of the targets; one may do both */
    weir__horizon_outlook outlook;

    /* From `open`. */
    weir__bound new_floor, read_floor;
    weir__bound load_floor; /* a row before it is at most remembered */
    weir__row_window window;
    weir__leaps leaps;
    weir_buffer cursor;
} weir__increment;

/* describe.c */

/** Reads the option `incremental` into a zeroed increment. */
weir_status weir__increment_configure(weir_context *context, weir__increment *self,
                                      const weir_node *node);

/** In `describe`: fails unless the targets can store a cursor, or nothing will be loaded. */
weir_status weir__increment_check_targets(weir_context *context, const weir__increment *self);

/** What the source has found out. All but the connection and the statement outlast the increment.
 */
typedef struct weir__increment_source {
    weir__relation relation;       /* with no column */
    const weir__table_name *table; /* NULL for a query */
    weir__connection *connection;
    const weir_db_statement *statement; /* prepared, and gives all the columns */
    const weir_columns *columns;
    const weir_db_output *outputs;
} weir__increment_source;

/** In `describe`: finds the cursor column and the key, and offers the position. */
weir_status weir__increment_describe(weir_context *context, weir__increment *self,
                                     const weir__increment_source *source,
                                     const weir_position_calls *calls);

/* recognize.c */

weir_status weir__increment_recognize(weir_context *context, weir__increment *self,
                                      weir_stored_position *stored, size_t count,
                                      weir_input_match *match);

/* increment.c */

/** In `open`: sets `read_floor`, from which the source then selects the rows. */
weir_status weir__increment_open(weir_context *context, weir__increment *self);

/** For each of those rows: whether it is to become a record. */
weir_status weir__increment_judge(weir_context *context, weir__increment *self,
                                  const weir_value *row, bool *is_new);

/** After them, until it gives NULL: further rows that are to become records. The last call reports
 *  the cursor. */
weir_status weir__increment_finish(weir_context *context, weir__increment *self,
                                   const weir_value **row);

void weir__increment_free(weir__increment *self);

#endif
