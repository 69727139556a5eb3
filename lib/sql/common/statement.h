/* The text of a statement, made so that a name is always quoted and a value always bound. */
#ifndef WEIR_SQL_STATEMENT_H
#define WEIR_SQL_STATEMENT_H

#include <weir/database.h>

/** Set `dialect` and zero the rest. A connection prepares it when it is first run. */
typedef struct weir__statement {
    const weir_db_dialect *dialect;
    weir_buffer text; /* `failed` is checked when the statement is run */
    weir_db_statement prepared;
    struct weir__connection *connection; /* on which it is prepared, or NULL */
    struct weir__statement *next;        /* prepared on the same connection */
} weir__statement;

typedef struct weir__table_name {
    const char *schema; /* empty for the usual one */
    const char *name;
} weir__table_name;

/** Some columns of a table. */
typedef struct weir__column_set {
    const char **names;
    weir_db_column *types;
    size_t count;
} weir__column_set;

/** Some columns of a row, each given by its ordinal, which is its number in the row from 0. */
typedef struct weir__ordinals {
    size_t *items, count;
} weir__ordinals;

/** The ordinal of the column with just that name, or -1. */
ptrdiff_t weir__column_set_find(const weir__column_set *set, weir_name name);

/**
 * Appends `format`, in which %s takes text as it is, %n a name, %t a weir__table_name pointer,
 * %c a weir__column_set pointer, %d an int, and %? is the next parameter.
 */
void weir__statement_add(weir__statement *statement, const char *format, ...);
void weir__statement_append(weir__statement *statement, const char *text, size_t size);

/** Appends what follows VALUES: rows of parameters. */
void weir__statement_add_rows(weir__statement *statement, size_t rows, size_t width);
/** How many such rows one statement should list: at least one, and at most `wanted`. */
size_t weir__rows_per_statement(size_t width, size_t wanted);

#endif
