/* Running statements on SQLite. */
#include "sqlite.h"

#include "copier.h"
#include "quotes.h"

#include <math.h>
#include <string.h>

weir_db_result weir__sqlite_fail(weir__sqlite *self, int code)
{
    const char *message = sqlite3_errmsg(self->database);
    int cause = sqlite3_system_errno(self->database);

    switch (code) {
    case SQLITE_NOMEM:
        return weir_db_no_memory(&self->link);
    case SQLITE_BUSY:
        return weir_db_fail(&self->link, WEIR_DB_BUSY, "%s", message);
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
        return weir_db_fail(&self->link, WEIR_DB_REFUSED, "%s", message);
    case SQLITE_CORRUPT: /* which is what it makes of a read that failed */
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        if (code == SQLITE_CORRUPT || cause == 0) {
            cause = 0;
            sqlite3_file_control(self->database, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
        }
        if (cause != 0)
            return weir_db_fail(&self->link, WEIR_DB_FAILED, "%s: %s", message, strerror(cause));
        break;
    }
    return weir_db_fail(&self->link, WEIR_DB_FAILED, "%s", message);
}

static weir_status check_address(const weir_db_address *address, weir_error *error)
{
    /* SQLite would load into a temporary file, and delete it. */
    return address->place[0] == '\0'
               ? weir_error_set(error, WEIR_INVALID, "the database's path is empty")
               : WEIR_OK;
}

/* sqlite3_changes() keeps its last value through statements that are not row changes. */
static void count_changes(weir__sqlite *self, sqlite3_int64 total_before)
{
    if (sqlite3_total_changes64(self->database) != total_before)
        self->link.changed += (uint64_t)sqlite3_changes64(self->database);
}

static weir_db_result execute(weir_db_link *link, const char *sql)
{
    weir__sqlite *self = (weir__sqlite *)link;
    sqlite3_int64 total = sqlite3_total_changes64(self->database);

    if (self->is_superseded)
        return WEIR_DB_OK;
    /* Some errors roll back by themselves. */
    if (strcmp(sql, "ROLLBACK") == 0 && sqlite3_get_autocommit(self->database))
        return WEIR_DB_OK;
    int code = weir__sqlite_exec(self->database, sql);
    weir_db_result result = code == SQLITE_OK ? WEIR_DB_OK : weir__sqlite_fail(self, code);
    count_changes(self, total);
    return strcmp(sql, weir__sqlite_dialect.begin) == 0 ? weir__sqlite_after_begin(self, result)
                                                        : result;
}

static weir_db_result check_deferred(weir_db_link *link)
{
    int broken = 0, unused;

    sqlite3_db_status(((weir__sqlite *)link)->database, SQLITE_DBSTATUS_DEFERRED_FKS, &broken,
                      &unused, 0);
    return broken ? weir_db_fail(link, WEIR_DB_REFUSED, "FOREIGN KEY constraint failed")
                  : WEIR_DB_OK;
}

/* SQLite can take RETURNING for the trigger that a view lacks, and then changes nothing in silence.
 * Without that clause, it refuses the statement. */
static int check_without_count(sqlite3 *database, const char *sql)
{
    size_t size = strlen(sql), clause = strlen(WEIR__SQLITE_COUNT_ROWS);
    sqlite3_stmt *handle = NULL;

    if (size <= clause || strcmp(sql + size - clause, WEIR__SQLITE_COUNT_ROWS) != 0)
        return SQLITE_OK;
    int code = sqlite3_prepare_v2(database, sql, (int)(size - clause), &handle, NULL);
    sqlite3_finalize(handle);
    return code;
}

static weir_db_result prepare(weir_db_link *link, weir_db_statement *statement)
{
    weir__sqlite *self = (weir__sqlite *)link;
    sqlite3_stmt *handle = NULL;
    const char *rest = NULL;
    int code = weir__sqlite_prepare(self->database, statement->sql, &handle, &rest);

    statement->handle = handle;
    if (code == SQLITE_OK)
        code = check_without_count(self->database, statement->sql);
    if (code != SQLITE_OK)
        return weir__sqlite_fail(self, code);
    if (handle == NULL || rest[strspn(rest, "; \t\r\n")] != '\0')
        return weir_db_fail(link, WEIR_DB_FAILED, "expected one statement");
    if ((size_t)sqlite3_bind_parameter_count(handle) != statement->parameter_count)
        return weir_db_fail(link, WEIR_DB_FAILED, "a parameter has no value; use a marker");
    statement->column_count = (size_t)sqlite3_column_count(handle);
    return WEIR_DB_OK;
}

static void release(weir_db_link *link, weir_db_statement *statement)
{
    (void)link;
    sqlite3_finalize(statement->handle);
}

static const char *column_name(const weir_db_statement *statement, size_t column)
{
    return sqlite3_column_name(statement->handle, (int)column);
}

weir_value weir__sqlite_to_stored(const weir_value *value, char room[WEIR_VALUE_ROOM])
{
    size_t size;
    double real;

    if (value->type == WEIR_BOOLEAN ||
        (value->type == WEIR_DECIMAL && value->scale == 0 && !(value->flags & WEIR_SPELLED)))
        return weir_value_integer(value->integer);
    if (value->type == WEIR_DECIMAL && weir_value_to_double(value, &real))
        return weir_value_float(real);

    const char *text = weir_value_print(value, room, &size);
    return weir_value_text(text, size);
}

static weir_db_result start(weir_db_link *link, weir_db_statement *statement,
                            const weir_value *parameters)
{
    sqlite3_stmt *handle = statement->handle;
    int count = (int)statement->parameter_count;

    for (int index = 1; index <= count; index++) {
        const weir_value *given = &parameters[index - 1];
        bool is_stored = weir__sqlite_is_stored(given);
        char room[WEIR_VALUE_ROOM];
        weir_value value = is_stored ? *given : weir__sqlite_to_stored(given, room);
        int code;

        if (value.type == WEIR_TEXT) /* a null pointer would bind NULL */
            code = sqlite3_bind_text64(handle, index, value.size == 0 ? "" : value.text, value.size,
                                       is_stored ? SQLITE_STATIC : SQLITE_TRANSIENT, SQLITE_UTF8);
        else if (value.type == WEIR_INTEGER)
            code = sqlite3_bind_int64(handle, index, value.integer);
        else if (value.type == WEIR_NULL)
            code = sqlite3_bind_null(handle, index);
        else if (value.type == WEIR_BYTES)
            code = sqlite3_bind_blob64(handle, index, value.size == 0 ? "" : value.text, value.size,
                                       SQLITE_STATIC);
        else if (isnan(value.real))
            return weir_db_fail(link, WEIR_DB_REFUSED, WEIR__SQLITE_NAN_REFUSAL);
        else
            code = sqlite3_bind_double(handle, index, value.real);
        if (code != SQLITE_OK)
            return weir__sqlite_fail((weir__sqlite *)link, code);
    }
    return WEIR_DB_OK;
}

static weir_db_result end_run(weir__sqlite *self, sqlite3_stmt *handle, int code)
{
    weir_db_result result = code == SQLITE_DONE ? WEIR_DB_OK : weir__sqlite_fail(self, code);

    sqlite3_reset(handle);
    return result;
}

/* Returns false if memory ran out. */
static bool read_column(sqlite3_stmt *handle, int column, weir_value *value)
{
    int type = sqlite3_column_type(handle, column);

    if (type == SQLITE_INTEGER) {
        *value = weir_value_integer(sqlite3_column_int64(handle, column));
    } else if (type == SQLITE_FLOAT) {
        *value = weir_value_float(sqlite3_column_double(handle, column));
    } else if (type == SQLITE_NULL) {
        *value = (weir_value){0};
    } else {
        const void *bytes = type == SQLITE_TEXT ? sqlite3_column_text(handle, column)
                                                : sqlite3_column_blob(handle, column);
        if (bytes == NULL && sqlite3_errcode(sqlite3_db_handle(handle)) == SQLITE_NOMEM)
            return false;
        *value =
            weir_db_value(type == SQLITE_TEXT ? WEIR_TEXT : WEIR_BYTES, bytes == NULL ? "" : bytes,
                          (size_t)sqlite3_column_bytes(handle, column));
    }
    return true;
}

static weir_db_result fetch(weir_db_link *link, weir_db_statement *statement, weir_value *row,
                            bool *end)
{
    sqlite3_stmt *handle = statement->handle;
    int code = sqlite3_step(handle);

    for (size_t i = 0; i < statement->column_count && code == SQLITE_ROW; i++) {
        if (!read_column(handle, (int)i, &row[i]))
            code = SQLITE_NOMEM;
    }
    *end = code != SQLITE_ROW;
    return *end ? end_run((weir__sqlite *)link, handle, code) : WEIR_DB_OK;
}

/* SQLite counts no changes of a view, so where a statement returns its rows, those are counted. */
weir_db_result weir__sqlite_run(weir__sqlite *self, weir_db_statement *statement,
                                const weir_value *parameters)
{
    sqlite3_int64 total = sqlite3_total_changes64(self->database);
    weir_db_result result = start(&self->link, statement, parameters);
    uint64_t returned = 0;
    int code;

    if (result != WEIR_DB_OK)
        return result;
    while ((code = sqlite3_step(statement->handle)) == SQLITE_ROW)
        returned++;
    result = end_run(self, statement->handle, code);
    if (result == WEIR_DB_OK && returned > 0)
        self->link.changed += returned;
    else if (result == WEIR_DB_OK)
        count_changes(self, total);
    return result;
}

static weir_db_result queue(weir_db_link *link, weir_db_statement *statement,
                            const weir_value *parameters, size_t count)
{
    weir__sqlite *self = (weir__sqlite *)link;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < count && result == WEIR_DB_OK; i++) {
        const weir_value *row = parameters + i * statement->parameter_count;

        result = weir__sqlite_run(self, statement, row);
        if (result == WEIR_DB_REFUSED)
            result = weir__sqlite_spare_triggers(self, statement, row);
    }
    return result;
}

const weir_db_driver weir__sqlite_driver = {
    .version = WEIR_DB_VERSION,
    .name = "sqlite",
    .link_size = sizeof(weir__sqlite),
    .dialect = &weir__sqlite_dialect,
    .check_address = check_address,
    .connect = weir__sqlite_connect,
    .disconnect = weir__sqlite_disconnect,
    .execute = execute,
    .check_deferred = check_deferred,
    .prepare = prepare,
    .release = release,
    .column_name = column_name,
    .start = start,
    .fetch = fetch,
    .queue = queue,
    .claim = weir__sqlite_advisory_lock,
    .unclaim = weir__sqlite_advisory_unlock,
    .classify = weir__sqlite_classify,
    .declare = weir__sqlite_describe,
    .name_type = weir__sqlite_name_type,
    .copier = &weir__sqlite_copier,
};
