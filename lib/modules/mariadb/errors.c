/* What the server's errors and warnings mean for a load. */
#include "mariadb.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <stdlib.h>
#include <string.h>

/* MySQL's own errors, which MariaDB's headers lack. */
enum {
    WRONG_SRID_FOR_COLUMN = 3643,
    INDEXED_VALUE_TRUNCATED = 3751,
    CHECK_VIOLATED = 3819,
    CANNOT_CONVERT_STRING = 3854,
    IMPOSSIBLE_CONVERSION = 3988,
    IDLE_TOO_LONG = 4031,
    NOT_A_VECTOR = 6136,
    INVALID_VECTOR = 6138,
};

static weir_db_result classify_for_mysql(unsigned code)
{
    switch (code) {
    case WRONG_SRID_FOR_COLUMN:
    case INDEXED_VALUE_TRUNCATED:
    case CHECK_VIOLATED:
    case CANNOT_CONVERT_STRING:
    case IMPOSSIBLE_CONVERSION:
    case NOT_A_VECTOR:
    case INVALID_VECTOR:
        return WEIR_DB_REFUSED;
    default:
        return code == IDLE_TOO_LONG ? WEIR_DB_LOST : WEIR_DB_FAILED;
    }
}

static bool changes_a_value(unsigned long code)
{
    switch (code) {
    case WARN_DATA_TRUNCATED:
    case ER_WARN_DATA_OUT_OF_RANGE:
    case ER_WARN_NULL_TO_NOTNULL:
    case ER_BAD_NULL_ERROR:
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_TRUNCATED_WRONG_VALUE:
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_DATA_TOO_LONG:
        return true;
    default:
        return false;
    }
}

static weir_db_result classify(const maria *self, unsigned code, const char *state)
{
    if (self->is_mysql && classify_for_mysql(code) != WEIR_DB_FAILED)
        return classify_for_mysql(code);
    switch (code) {
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SSL_CONNECTION_ERROR:
    case ER_SERVER_SHUTDOWN:
    case ER_CONNECTION_KILLED:
    case ER_QUERY_INTERRUPTED: /* as the first sign of a shutdown */
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
        return WEIR_DB_LOST;
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_CHECKREAD:
        return WEIR_DB_BUSY;
    case ER_CANT_AGGREGATE_2COLLATIONS: /* a key has a character that its column lacks */
    case ER_TOO_BIG_ROWSIZE:
    case ER_VIEW_CHECK_FAILED:
    case ER_NO_PARTITION_FOR_GIVEN_VALUE:
    case ER_NO_DEFAULT_FOR_VIEW_FIELD:
        return WEIR_DB_REFUSED;
    default:
        return changes_a_value(code) || strncmp(state, "22", 2) == 0 ||
                       strncmp(state, "23", 2) == 0 || strncmp(state, "45", 2) == 0
                   ? WEIR_DB_REFUSED
                   : WEIR_DB_FAILED;
    }
}

weir_db_result maria_fail(maria *self, MYSQL_STMT *statement)
{
    if (self->is_mysql && statement == NULL && mysql_errno(self->connection) == ER_TOO_BIG_ROWSIZE)
        return weir_db_fail(&self->link, WEIR_DB_REFUSED,
                            "the table is too wide for MySQL, unless the user has the privilege "
                            "SESSION_VARIABLES_ADMIN: %s",
                            mysql_error(self->connection));
    if (statement != NULL && mysql_stmt_errno(statement) != 0)
        return weir_db_fail(
            &self->link,
            classify(self, mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement)), "%s",
            mysql_stmt_error(statement));
    return weir_db_fail(
        &self->link,
        classify(self, mysql_errno(self->connection), mysql_sqlstate(self->connection)), "%s",
        mysql_error(self->connection));
}

weir_db_result maria_check_warnings(maria *self)
{
    weir_db_result result = WEIR_DB_OK;
    unsigned count = mysql_warning_count(self->connection);

    if (count == 0)
        return WEIR_DB_OK;
    MYSQL_RES *warnings = mysql_query(self->connection, "SHOW WARNINGS") == 0
                              ? mysql_store_result(self->connection)
                              : NULL;
    if (warnings == NULL)
        return maria_fail(self, NULL);
    for (MYSQL_ROW row; result == WEIR_DB_OK && (row = mysql_fetch_row(warnings)) != NULL;) {
        if (changes_a_value(strtoul(row[1], NULL, 10)))
            result = weir_db_fail(&self->link, WEIR_DB_REFUSED, "%s", row[2]);
    }
    if (result == WEIR_DB_OK && mysql_num_rows(warnings) < count)
        result = weir_db_fail(&self->link, WEIR_DB_REFUSED,
                              "the server gave more warnings than max_error_count lets it list, "
                              "and any could be of a changed value");
    mysql_free_result(warnings);
    return result;
}
