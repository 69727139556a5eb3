/* Copying whole databases: sessions, snapshots, and types between MariaDB and MySQL. */
#include "copier.h"

#include "mariadb.h"

#include <string.h>

/* The mode lets a column take back whatever it may hold, such as a zero date or the id 0. A source
 * waits for as long as the target takes, and MySQL would give yesterday's AUTO_INCREMENT. */
#define SET_UP                                                                             \
    "SET @weir_copy_zone = @@time_zone, time_zone = '+00:00', sql_select_limit = DEFAULT," \
    " sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO,"         \
    "ALLOW_INVALID_DATES', net_write_timeout = 86400, wait_timeout = 604800,"              \
    " sql_safe_updates = 0, sql_big_selects = 1, sql_quote_show_create = 1"                \
    " /*M! , max_statement_time = 0, idle_transaction_timeout = 0 */"                      \
    " /*!80000 , max_execution_time = 0, information_schema_stats_expiry = 0 */"

static weir_db_result run(maria *self, const char *sql)
{
    return mysql_query(self->connection, sql) == 0 ? WEIR_DB_OK : maria_fail(self, NULL);
}

static weir_db_result set_up(weir_db_link *link, bool is_source)
{
    maria *self = maria_enter(link);
    uint64_t has_database = 0;
    weir_db_result result = maria_ask_number(self, "SELECT DATABASE() IS NOT NULL", &has_database);

    if (result == WEIR_DB_OK && !has_database)
        return weir_db_fail(link, WEIR_DB_FAILED, "the address names no database");
    maria_forget_zone(self);
    if (result == WEIR_DB_OK)
        result = run(self, is_source ? SET_UP : SET_UP ", foreign_key_checks = 0");
    if (result == WEIR_DB_OK && is_source)
        result = run(self, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    return result;
}

/* Looks along a key's line in CREATE TABLE, except within names. An action that is not shown is the
 * usual one. */
static const char *find_action(const char *line, const char *event)
{
    static const char *const actions[] = {"CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT",
                                          "NO ACTION"};

    for (bool in_name = false; *line != '\0' && (in_name || *line != '\n'); line++) {
        in_name ^= *line == '`';
        if (in_name || strncmp(line, event, strlen(event)) != 0)
            continue;
        for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
            if (strncmp(line + strlen(event), actions[i], strlen(actions[i])) == 0)
                return actions[i];
    }
    return "";
}

/* What follows a key's name in CREATE TABLE, or NULL. MariaDB 10.11.18 does not double a backtick
 * within this name, so any run of them matches any other. */
static const char *find_key(const char *create, const char *key)
{
    static const char before[] = "\n  CONSTRAINT ", after[] = " FOREIGN KEY ";

    for (const char *at = create; (at = strstr(at, before)) != NULL;) {
        const char *name = key;
        for (at += strlen(before); *name != '\0' && *at == *name;) {
            at += *at == '`' ? strspn(at, "`") : 1;
            name += *name == '`' ? strspn(name, "`") : 1;
        }
        if (*name == '\0' && strncmp(at, after, strlen(after)) == 0)
            return at;
    }
    return NULL;
}

static weir_db_result find_actions(weir_db_link *link, const char *table, const char *key,
                                   const char **on_update, const char **on_delete)
{
    maria *self = maria_enter(link);
    weir_buffer sql = {0};

    weir_buffer_printf(&sql, "SHOW CREATE TABLE %s", table);
    weir_db_result result = sql.failed ? weir_db_no_memory(link) : run(self, sql.data);
    MYSQL_RES *answer = result == WEIR_DB_OK ? mysql_store_result(self->connection) : NULL;
    MYSQL_ROW row = answer == NULL ? NULL : mysql_fetch_row(answer);
    const char *line = row == NULL ? NULL : find_key(row[1], key);

    if (line != NULL) {
        *on_update = find_action(line, " ON UPDATE ");
        *on_delete = find_action(line, " ON DELETE ");
    } else if (result == WEIR_DB_OK) {
        result = weir_db_fail(link, WEIR_DB_FAILED, "table %s has no foreign key %s", table, key);
    }
    mysql_free_result(answer);
    weir_buffer_free(&sql);
    return result;
}

static weir_db_result has_collation(maria *self, const char *collation, bool *has)
{
    weir_buffer sql = {0};

    weir_buffer_printf(&sql, "DO CONVERT('' USING %.*s) COLLATE %s", (int)strcspn(collation, "_"),
                       collation, collation);
    weir_db_result result = sql.failed ? weir_db_no_memory(&self->link) : run(self, sql.data);
    *has = result == WEIR_DB_OK;
    result = result == WEIR_DB_LOST || sql.failed ? result : WEIR_DB_OK;
    weir_buffer_free(&sql);
    return result;
}

/* A type whose collation this server lacks gets the table's, which tells all texts apart. MySQL's
 * JSON does not keep all that MariaDB's does. */
static weir_db_result adopt_type(weir_db_link *link, const weir_declaration *declared,
                                 weir_pool *pool, const char **name, bool *keeps_collation)
{
    static const char *const unshared[] = {"json", "uuid", "inet", "vector", "geomcollection"};
    static const char collate[] = " COLLATE ";
    maria *self = maria_enter(link);
    bool is_mariadb = strcmp(declared->system, "mariadb") == 0;
    bool is_other = is_mariadb != (bool)mariadb_connection(self->connection);
    const char *end = strrchr(declared->name, ')');
    const char *clause = strstr(end == NULL ? declared->name : end, collate);

    *name = declared->name;
    for (size_t i = 0; is_other && i < sizeof unshared / sizeof *unshared; i++)
        if (strncmp(declared->name, unshared[i], strlen(unshared[i])) == 0)
            *name = NULL;
    if (*name == NULL || clause == NULL)
        return WEIR_DB_OK;

    weir_db_result result = has_collation(self, clause + strlen(collate), keeps_collation);
    if (result != WEIR_DB_OK || *keeps_collation)
        return result;
    *name = weir_pool_text(pool, declared->name, (size_t)(clause - declared->name));
    return *name == NULL ? weir_db_no_memory(link) : WEIR_DB_OK;
}

const weir_copier maria_copier = {
    .flags = WEIR_COPY_CLUSTERED | WEIR_COPY_LOCAL_INDEXES | WEIR_COPY_SHORT_KEYS |
             WEIR_COPY_UPDATE_JOINS | WEIR_COPY_NAMES_CHARACTERS,
    .max_name = 64,
    .set_up = set_up,
    .restore_zone = "SET time_zone = @weir_copy_zone",
    .queries = {[WEIR_COPY_TABLES] = maria_copy_tables,
                [WEIR_COPY_COLUMNS] = maria_copy_columns,
                [WEIR_COPY_INDEXES] = maria_copy_indexes,
                [WEIR_COPY_FOREIGN_KEYS] = maria_copy_foreign_keys,
                [WEIR_COPY_OUTSIDE_KEYS] = maria_copy_outside_keys,
                [WEIR_COPY_OTHERS] = maria_copy_others,
                [WEIR_COPY_NAMES] = maria_copy_names},
    .find_actions = find_actions,
    .begin_snapshot = "START TRANSACTION WITH CONSISTENT SNAPSHOT",
    .adopt_type = adopt_type,
    .sized_bytes = "VARBINARY(%s)",
    .now = "CURRENT_TIMESTAMP(%s)",
    .today = "(CURRENT_DATE)",
    .clock = "(CURRENT_TIME(%s))",
    .moment = "(UTC_TIMESTAMP(%s))",
    .bytes_literal = "x'%s'",
    .counter = " AUTO_INCREMENT",
    .counter_option = " AUTO_INCREMENT = %s",
};
