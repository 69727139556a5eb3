/* MariaDB's SQL. */
#include "mariadb.h"

#define SCHEMA "COALESCE(NULLIF(?, ''), DATABASE())"
#define TABLE " table_schema = " SCHEMA " AND table_name = ?"

const weir_db_dialect maria_dialect = {
    .flags =
        WEIR_DB_DDL_COMMITS | WEIR_DB_CASELESS_COLUMNS | WEIR_DB_BACKSLASHES | WEIR_DB_RENAME_MOVES,
    .quote = '`',
    .max_columns = 1017,
    .rows_per_insert = 1,
    .types = {[WEIR_TEXT] = "LONGTEXT",
              [WEIR_INTEGER] = "BIGINT",
              [WEIR_DECIMAL] = "DECIMAL",
              [WEIR_FLOAT] = "DOUBLE",
              [WEIR_BOOLEAN] = "BOOLEAN",
              [WEIR_DATE] = "DATE",
              [WEIR_TIMESTAMP] = "DATETIME",
              [WEIR_BYTES] = "LONGBLOB"},
    .fraction_type = "DATETIME(6)",
    .max_digits = 65,
    .max_scale = 38,
    .sized_decimals = true,
    /* Other collations take a and A, trailing spaces, or any two emoji for the same. */
    .table_options = " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin",
    /* Else a few hundred text columns are refused, for a row that could be too large. */
    .before_create = "SET STATEMENT innodb_strict_mode = OFF FOR ",
    .index_prefix = "(100)",
    .begin = "START TRANSACTION",
    .insert = "INSERT",
    .read_latest = " FOR UPDATE",
    .update = "UPDATE",
    /* Else an AUTO_INCREMENT column takes 0 as a request for the next number. */
    .keep_values = "SET sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')",
    .use_utc = "SET time_zone = '+00:00'",
    .columns_query = "SELECT column_name, CONCAT_WS(' ', column_type, collation_name,"
                     " IF(is_nullable = 'NO', 'not null', NULL)) FROM information_schema.columns"
                     " WHERE" TABLE " ORDER BY ordinal_position",
    .uniques_query =
        "SELECT index_name, IF(sub_part IS NULL, column_name, '')"
        " FROM information_schema.statistics WHERE" TABLE " AND NOT non_unique ORDER BY 1",
    .cascades_query = "SELECT table_name FROM information_schema.referential_constraints"
                      " WHERE unique_constraint_schema = " SCHEMA " AND referenced_table_name = ?"
                      " AND table_name <> referenced_table_name"
                      " AND delete_rule NOT IN ('NO ACTION', 'RESTRICT')",
    .forgetful_query = "SELECT engine FROM information_schema.tables"
                       " JOIN information_schema.engines USING (engine)"
                       " WHERE" TABLE " AND transactions <> 'YES' AND temporary <> 'Y'",
    /* A target that has TLS must not send its rows over a network without it. */
    .login_query = "SELECT CONCAT(REGEXP_REPLACE(USER(), '@[^@]*$', ''), ' ', variable_value <> ''"
                   " OR SUBSTRING_INDEX(USER(), '@', -1) IN ('localhost', '127.0.0.1', '::1'))"
                   " FROM information_schema.session_status WHERE variable_name = 'SSL_CIPHER'",
    .settings_query =
        "SELECT CONCAT('USE `', REPLACE(DATABASE(), '`', '``'), '`') FROM DUAL"
        " WHERE DATABASE() IS NOT NULL UNION ALL SELECT CONCAT('SET time_zone = ',"
        " QUOTE(@@time_zone), ', sql_mode = ', QUOTE(@@sql_mode), ', lc_time_names = ',"
        " QUOTE(@@lc_time_names), ', foreign_key_checks = ', @@foreign_key_checks + 0,"
        " ', unique_checks = ', @@unique_checks + 0, ', check_constraint_checks = ',"
        " @@check_constraint_checks + 0, ', auto_increment_increment = ',"
        " @@auto_increment_increment, ', auto_increment_offset = ', @@auto_increment_offset)",
    .limit_lock_waits = "SET innodb_lock_wait_timeout = 4, lock_wait_timeout = 4",
    .home_query = "SELECT DATABASE()",
    .schema_query = "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?",
    .stages_query = "SELECT table_schema, table_name FROM information_schema.tables"
                    " WHERE table_name LIKE 'weir_stage_%'",
};
