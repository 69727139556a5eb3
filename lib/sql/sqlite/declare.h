/* Putting a SQLite database on the list of the files that a job touches. */
#ifndef WEIR_SQL_SQLITE_DECLARE_H
#define WEIR_SQL_SQLITE_DECLARE_H

#include <weir/context.h>

/** `name` is what SQLite will be asked to open: a path, a file: URI, or one that means no file. */
weir_status weir__sqlite_declare(weir_context *context, const char *name);

#endif
