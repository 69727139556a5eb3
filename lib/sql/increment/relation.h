/* The table or query that an increment is taken from, and the statements that select from it. */
#ifndef WEIR_SQL_RELATION_H
#define WEIR_SQL_RELATION_H

#include "bound.h"
#include "sql/connection/catalog.h"

typedef struct weir__relation {
    const weir__address *address;
    const char *from;             /* as it follows FROM */
    const weir_value *parameters; /* that `from` takes */
    size_t parameter_count;
    const char *column; /* the cursor column, as the database names it */
} weir__relation;

/** A statement on a relation with its parameters. All zeros is an empty one. */
typedef struct weir__selection {
    weir__statement statement;
    weir_buffer parameters;
    char room[WEIR_VALUE_ROOM];
} weir__selection;

/** Starts the statement with `SELECT * FROM …`, or with only the cursor column. */
void weir__selection_start(weir__selection *selection, const weir__relation *relation,
                           const weir_db_dialect *dialect, bool only_cursor);
/** Ends the statement. It gives, in the cursor's order, the rows from `floor` on and those whose
 *  cursor value is null or is not a time. */
void weir__selection_end(weir__selection *selection, const weir__relation *relation,
                         const weir__bound *floor);
/** Runs a statement that has been prepared. Its rows are then the caller's to fetch. */
weir_db_result weir__selection_run(weir__selection *selection, weir__connection *connection);
void weir__selection_free(weir__selection *selection);

#endif
