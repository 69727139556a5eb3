/* Double quotes.
 *
 * SQLite takes "x" for a string if there is no such column. Triggers and views may rely on that,
 * so it stays on, but in a job's own statement it would hide a misspelt name. Each statement is
 * therefore first compiled with its double quotes turned into backticks, which only names have. */
#include "quotes.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *open, *close;
} enclosures[] = {{"\"", "\""}, {"'", "'"}, {"`", "`"}, {"[", "]"}, {"--", "\n"}, {"/*", "*/"}};

/* The end of the string, name or comment that starts at `at`, or else the next character. */
static char *skip(char *at)
{
    for (size_t i = 0; i < sizeof enclosures / sizeof *enclosures; i++) {
        size_t size = strlen(enclosures[i].open);

        if (strncmp(at, enclosures[i].open, size) != 0)
            continue;
        char *close = strstr(at + size, enclosures[i].close);
        return close == NULL ? at + strlen(at) : close + strlen(enclosures[i].close);
    }
    return at + 1;
}

/* A name that holds either kind of quote stays as it is. */
static void use_backticks(char *sql)
{
    for (char *at = sql, *end; *at != '\0'; at = end) {
        end = skip(at);
        while (*at == '"' && *end == '"')
            end = skip(end);
        if (*at == '"' && end - at > 1 && end[-1] == '"' && strpbrk(at + 1, "\"`") == end - 1)
            *at = end[-1] = '`';
    }
}

static int compile(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *handle = NULL;
    int code = sqlite3_prepare_v2(database, sql, -1, &handle, NULL);

    sqlite3_finalize(handle);
    return code;
}

static bool compiles_strictly(sqlite3 *database, const char *sql)
{
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    int code = compile(database, sql);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
    return code == SQLITE_OK;
}

/* `sql` is one statement, which compiles. A definition may hold such strings, as in a CHECK, and
 * passes the second test. Only a failure is compiled again, for its message. */
static int check_names(sqlite3 *database, const char *sql, size_t size)
{
    if (memchr(sql, '"', size) == NULL)
        return SQLITE_OK;
    char *copy = strndup(sql, size);
    if (copy == NULL)
        return SQLITE_NOMEM;
    use_backticks(copy);

    int code = compile(database, copy);
    if (code == SQLITE_ERROR)
        code = compiles_strictly(database, sql) ? SQLITE_OK : compile(database, copy);
    free(copy);
    return code;
}

int weir__sqlite_prepare(sqlite3 *database, const char *sql, sqlite3_stmt **handle,
                         const char **rest)
{
    int code = sqlite3_prepare_v2(database, sql, -1, handle, rest);

    return code == SQLITE_OK ? check_names(database, sql, (size_t)(*rest - sql)) : code;
}

int weir__sqlite_exec(sqlite3 *database, const char *sql)
{
    int code = SQLITE_OK;

    while (code == SQLITE_OK && *sql != '\0') {
        sqlite3_stmt *handle = NULL;

        code = weir__sqlite_prepare(database, sql, &handle, &sql);
        while (handle != NULL && (code == SQLITE_OK || code == SQLITE_ROW))
            code = sqlite3_step(handle);
        sqlite3_finalize(handle);
        code = code == SQLITE_DONE ? SQLITE_OK : code;
    }
    return code;
}
