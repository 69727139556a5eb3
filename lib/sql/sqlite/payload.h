/* A row as SQLite stores it: a header with the type and size of each value, then the values. */
#ifndef WEIR_SQL_SQLITE_PAYLOAD_H
#define WEIR_SQL_SQLITE_PAYLOAD_H

#include <sqlite3.h>
#include <weir/value.h>

/** SQLite's usual limit. Some builds allow more, and such a table is loaded by statements. */
enum { WEIR__PAYLOAD_MOST_COLUMNS = 2000 };

typedef struct weir__payload_column {
    weir_value_type affinity; /* as weir__sqlite_classify() gives it */
    char *null_refusal;       /* NULL unless the column is NOT NULL */
} weir__payload_column;

typedef struct weir__payload_format {
    weir__payload_column *columns;
    size_t width;
    size_t longest;     /* SQLite's limit on a row, in bytes */
    sqlite3_stmt *echo; /* gives back its parameter; its connection's mutex guards it */
} weir__payload_format;

/** Readies a zeroed format, but for its columns, or returns false if memory ran out. It must be
 *  freed either way, which frees the columns too. */
bool weir__payload_format_open(weir__payload_format *format);
void weir__payload_format_free(weir__payload_format *format);

/**
 * Appends what an INSERT of the row would store. The values must have been fitted to the columns,
 * which leaves no text that SQLite would change and no number in a TEXT column. Any thread may
 * call.
 *
 * Returns: NULL, or why the INSERT would be refused. If memory runs out, `out` has failed.
 */
const char *weir__payload_add(const weir__payload_format *format, const weir_value *row,
                              weir_buffer *out);

#endif
