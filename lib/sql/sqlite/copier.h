/* Copying whole databases. */
#ifndef WEIR_SQL_SQLITE_COPIER_H
#define WEIR_SQL_SQLITE_COPIER_H

#include <sqlite3.h>
#include <weir/copier.h>

extern const weir_copier weir__sqlite_copier;

/**
 * Adds functions for what only the text of a CREATE statement tells:
 *
 *   weir_clauses(sql, word)   a JSON array with an item for each use of a keyword: the name of its
 *                             constraint, or else the brackets or the word that follow it
 *   weir_defers(sql, n)       whether the statement's nth foreign key, from the last, is deferred
 *   weir_from_bracket(sql)    the statement from its first bracket on
 *   weir_collation(t, c)      a column's collation
 */
int weir__sqlite_add_clause_functions(sqlite3 *database);

#endif
