/* The built-in driver. */
#ifndef WEIR_SQL_SQLITE_H
#define WEIR_SQL_SQLITE_H

#include "syncer.h"

#include <sqlite3.h>
#include <weir/database.h>

/* The override holds for a statement's triggers too. After that comment, the driver undoes this. */
#define WEIR__SQLITE_OVERRIDE " OR ABORT"
#define WEIR__SQLITE_SPARE_TRIGGERS "/* weir: triggers keep their rules */ "
#define WEIR__SQLITE_COUNT_ROWS " RETURNING 1"
#define WEIR__SQLITE_NAN_REFUSAL "SQLite would store NaN as null"

extern const weir_db_driver weir__sqlite_driver;
extern const weir_db_dialect weir__sqlite_dialect;

/* The columns. */
void weir__sqlite_classify(const char *declared, weir_db_column *column);
weir_db_result weir__sqlite_describe(weir_db_link *link, const weir_db_statement *statement,
                                     weir_pool *pool, weir_db_output *outputs);
void weir__sqlite_name_type(weir_db_new_column *column, weir_buffer *sql);
/** Adds the SQL function that the dialect's `columns_query` calls. Returns SQLite's code. */
int weir__sqlite_add_column_function(sqlite3 *database);

/** Whether the value has one of the five types that SQLite stores. */
static inline bool weir__sqlite_is_stored(const weir_value *value)
{
    return value->type == WEIR_TEXT || value->type == WEIR_INTEGER || value->type == WEIR_NULL ||
           value->type == WEIR_FLOAT || value->type == WEIR_BYTES;
}

/** What SQLite is given for any other value. Text may lie in `room`. */
weir_value weir__sqlite_to_stored(const weir_value *value, char room[WEIR_VALUE_ROOM]);

typedef struct weir__sqlite {
    weir_db_link link;
    sqlite3 *database;
    weir_buffer advisory_locks;
    bool is_open, read_only, made_file;
    bool is_stand_in;   /* see pages.h */
    bool is_superseded; /* its draft is kept, so the load has succeeded and nothing may fail */
    bool has_begun;
    weir__syncer *syncer; /* only for a large load into a new file */
} weir__sqlite;

weir_db_result weir__sqlite_fail(weir__sqlite *self, int code);

/** Runs a statement to its end for one row of parameters, and counts what it changed. */
weir_db_result weir__sqlite_run(weir__sqlite *self, weir_db_statement *statement,
                                const weir_value *parameters);
/** For a statement that was just refused. If only its override of a trigger's conflict rule was to
 *  blame, runs it without. */
weir_db_result weir__sqlite_spare_triggers(weir__sqlite *self, weir_db_statement *statement,
                                           const weir_value *parameters);

/* The file. */
weir_db_result weir__sqlite_connect(weir_db_link *link, const weir_db_address *address);
void weir__sqlite_disconnect(weir_db_link *link);
weir_db_result weir__sqlite_advisory_lock(weir_db_link *link, uint64_t key, bool *taken);
weir_db_result weir__sqlite_advisory_unlock(weir_db_link *link, uint64_t key);
/** Takes the result of a BEGIN, and returns what it should be. */
weir_db_result weir__sqlite_after_begin(weir__sqlite *self, weir_db_result result);

#endif
