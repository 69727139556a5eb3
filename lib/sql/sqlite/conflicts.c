/* Overriding a table's conflict clauses, but not those of its triggers.
 *
 * OR ABORT keeps a table from dropping or replacing rows in silence, but also turns a trigger's
 * INSERT OR IGNORE into an error. So a statement that is refused for a conflict is tried again with
 * triggers off, and undone. If it passes then, the table's own clauses have nothing to act on, and
 * it is safe to run without the override. */
#include "sqlite.h"

#include <string.h>

static bool was_conflict(sqlite3 *database)
{
    int code = sqlite3_extended_errcode(database);

    return code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY ||
           code == SQLITE_CONSTRAINT_ROWID || code == SQLITE_CONSTRAINT_NOTNULL ||
           code == SQLITE_CONSTRAINT_CHECK;
}

static weir_db_result execute(weir__sqlite *self, const char *sql)
{
    int code = sqlite3_exec(self->database, sql, NULL, NULL, NULL);

    return code == SQLITE_OK ? WEIR_DB_OK : weir__sqlite_fail(self, code);
}

static weir_db_result try_without_triggers(weir__sqlite *self, weir_db_statement *statement,
                                           const weir_value *parameters)
{
    uint64_t changed = self->link.changed;
    weir_db_result result = execute(self, "SAVEPOINT weir_trial");

    if (result != WEIR_DB_OK)
        return result;
    sqlite3_db_config(self->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    result = weir__sqlite_run(self, statement, parameters);
    /* A row that a foreign key refers to may be one that a trigger would have added. */
    if (result == WEIR_DB_REFUSED && !was_conflict(self->database))
        result = WEIR_DB_OK;
    sqlite3_db_config(self->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 1, NULL);
    self->link.changed = changed;
    if (result != WEIR_DB_OK && result != WEIR_DB_REFUSED)
        return result;

    weir_db_result undone = execute(self, "ROLLBACK TO weir_trial; RELEASE weir_trial");
    return undone == WEIR_DB_OK ? result : undone;
}

static weir_db_result run_without_override(weir__sqlite *self, weir_db_statement plain,
                                           const weir_value *parameters)
{
    const char *sql = sqlite3_sql(plain.handle), *override = strstr(sql, WEIR__SQLITE_OVERRIDE);
    weir_buffer text = {0};
    sqlite3_stmt *handle = NULL;

    if (override == NULL)
        return WEIR_DB_REFUSED;
    weir_buffer_printf(&text, "%.*s%s", (int)(override - sql), sql,
                       override + strlen(WEIR__SQLITE_OVERRIDE));

    int code = text.failed ? SQLITE_NOMEM
                           : sqlite3_prepare_v2(self->database, text.data, -1, &handle, NULL);
    plain.handle = handle;
    weir_db_result result = code == SQLITE_OK ? weir__sqlite_run(self, &plain, parameters)
                                              : weir__sqlite_fail(self, code);
    sqlite3_finalize(handle);
    weir_buffer_free(&text);
    return result;
}

weir_db_result weir__sqlite_spare_triggers(weir__sqlite *self, weir_db_statement *statement,
                                           const weir_value *parameters)
{
    static const char mark[] = WEIR__SQLITE_SPARE_TRIGGERS;

    if (strncmp(sqlite3_sql(statement->handle), mark, strlen(mark)) != 0 ||
        !was_conflict(self->database))
        return WEIR_DB_REFUSED;

    weir_db_result result = try_without_triggers(self, statement, parameters);
    return result == WEIR_DB_OK ? run_without_override(self, *statement, parameters) : result;
}
