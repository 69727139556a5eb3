/* The driver for MySQL 8 and later. It is MariaDB's, except for what is set here. */
#include "catalog_sql.h"

#include <pthread.h>

static weir_db_dialect dialect;
static weir_db_driver driver, driver_rounding_twice;

static void set_statements(void)
{
    dialect.flags |= WEIR_DB_SHORT_KEYS | WEIR_DB_OPENS_ONCE | WEIR_DB_JOINS_UPDATES;
    dialect.flags &= ~(unsigned)WEIR_DB_FILLS_SERIALLY; /* more of its work is outside InnoDB */
    dialect.storage.max_scale = 30;
    dialect.storage.system = "mysql";
    dialect.rows_per_insert = 200; /* it takes no arrays of parameters */
    dialect.table_options = " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin";
    dialect.before_create = "";
    dialect.max_row_size = 8126; /* with pages of the usual size */
    dialect.lift_row_size = "SET innodb_strict_mode = OFF";
    dialect.lift_timeout = "SET max_execution_time = 0";
    dialect.differs_exactly = BYTES("CONVERT(%n USING utf8mb4)") " <> " BYTES("%?");
    dialect.keep_own_values =
        "SET sql_mode = REGEXP_REPLACE(@@sql_mode, 'NO_ZERO_(IN_)?DATE|TRADITIONAL',"
        " 'STRICT_ALL_TABLES')";
    dialect.login_query = LOGIN_QUERY("performance_schema");
    dialect.settings_query = SETTINGS_QUERY("', max_execution_time = ', @@max_execution_time");
}

static void set_catalog_queries(void)
{
    dialect.columns_query =
        "SELECT column_name, CONCAT(" MARIA_TYPE_NAME
        ", IF(is_nullable = 'NO', ' not null', ''))" ITS_COLUMNS " ORDER BY ordinal_position";
    /* A key whose starts are unique is unique, but only these two kinds are sure to be meant so. */
    dialect.uniques_query =
        "SELECT index_name, IF(sub_part IS NULL OR index_name = 'PRIMARY'"
        "  OR LEFT(index_name, 9) = 'weir_key_', column_name, '')"
        " FROM information_schema.statistics WHERE" TABLE " AND NOT non_unique ORDER BY 1";
    /* The catalog shows constants without quotes, bytes only up to the first zero, an emoji as "?",
     * and expressions in a form that cannot be run. */
    dialect.defaults_query =
        "SELECT column_name, CASE WHEN INSTR(extra, 'DEFAULT_GENERATED')"
        "  THEN IF(LEFT(column_default, 17) = 'CURRENT_TIMESTAMP', column_default, NULL)"
        " WHEN data_type = 'bit' THEN column_default"
        " WHEN column_default IS NOT NULL AND NOT INSTR(data_type, 'binary')"
        "  AND NOT INSTR(column_default, '?') THEN QUOTE(column_default) END" ITS_COLUMNS
        " AND NOT INSTR(extra, 'auto_increment')"
        " AND (is_nullable = 'NO' OR column_default IS NOT NULL OR generation_expression <> '')";
    dialect.sequences_query = dialect.move_sequence = NULL;
    dialect.numbered_query = dialect.counter_query;
    dialect.inert_query =
        "SELECT 1 FROM information_schema.tables k WHERE" TABLE " AND table_type = 'BASE TABLE'"
        " AND NOT EXISTS (SELECT 1 FROM information_schema.triggers"
        "  WHERE event_object_schema = k.table_schema AND event_object_table = k.table_name)";
    dialect.forgetful_query = FORGETFUL_QUERY("");
    dialect.opened_query = NULL;
    dialect.changes_query =
        "SELECT CAST(SUM(variable_value) AS SIGNED) FROM performance_schema.global_status"
        " WHERE variable_name IN ('Innodb_rows_deleted', 'Innodb_rows_updated')"
        " HAVING NOT " HAS_ON_ALL_TABLES("'REFERENCES', 'DELETE'");
    dialect.grant_query =
        "SELECT CONCAT('GRANT REFERENCES ON *.* TO ', QUOTE(REGEXP_REPLACE(CURRENT_USER(),"
        " '@[^@]*$', '')), '@', QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', -1)))";
}

static void classify(const char *declared, weir_db_column *column)
{
    maria_classify(declared, column);
    if (column->type == WEIR_JSON) {
        column->traits |= WEIR_DB_PARSED;
        column->vet = maria_vet_json_numbers;
    }
}

static void classify_rounding_twice(const char *declared, weir_db_column *column)
{
    classify(declared, column);
    if (column->type == WEIR_JSON)
        column->vet = maria_vet_json_numbers_rounded_twice;
}

static void make_driver(void)
{
    dialect = maria_dialect;
    set_statements();
    set_catalog_queries();
    driver = weir_db_driver_entry;
    driver.name = "mysql";
    driver.dialect = &dialect;
    driver.classify = classify;
    driver_rounding_twice = driver;
    driver_rounding_twice.classify = classify_rounding_twice;
}

const weir_db_driver *maria_driver_for_mysql(bool rounds_twice)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_driver);
    return rounds_twice ? &driver_rounding_twice : &driver;
}
