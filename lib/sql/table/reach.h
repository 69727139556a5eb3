/* Proving that deleting rows of a table changes no other table. Each call fails, with a message for
 * the user, if that is untrue or cannot be known. `asker` is the option that would delete. */
#ifndef WEIR_SQL_REACH_H
#define WEIR_SQL_REACH_H

#include "sql/connection/catalog.h"

/** Checks that the table's rows are its own, and not those of a view or of tables that inherit. */
weir_db_result weir__reach_check_table(weir__connection *connection, const weir__table_name *table,
                                       const char *asker);

/** A foreign key by which deleting a row deletes or changes others. */
typedef struct weir__cascade {
    weir__table_name child;
    bool is_own; /* the child is the table itself */
    /* What follows FROM in a query for the rows, called weir_child, that refer to the row called
     * weir_row. It is empty if some of them may be hidden. */
    const char *children;
} weir__cascade;

typedef struct weir__cascades {
    const weir__cascade *items;
    size_t count;
    weir_buffer list;
    weir_pool pool;
} weir__cascades;

/** Fills `cascades`, which starts as zeros and is to be freed also after a failure. It fails if
 *  there may be some that this user cannot see. */
weir_db_result weir__reach_find_cascades(weir__connection *connection,
                                         const weir__table_name *table, const char *asker,
                                         weir__cascades *cascades);
void weir__cascades_free(weir__cascades *cascades);

/** The failure for a cascade that would be followed. */
weir_db_result weir__reach_refuse(weir__connection *connection, const weir__table_name *table,
                                  const char *asker, const weir__cascade *cascade,
                                  const char *advice);

#endif
