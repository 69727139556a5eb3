/* MariaDB's SQL. MySQL gets the same, except for what mysql.c sets. */
#include "catalog_sql.h"

#define QUOTED(name) "CONCAT('`', REPLACE(" name ", '`', '``'), '`')"
#define FULL_NAME "CONCAT(" QUOTED("k.table_schema") ", '.', " QUOTED("k.table_name") ")"
#define PARENT_COLUMN QUOTED("referenced_column_name")
#define CHILD_COLUMN QUOTED("column_name")
#define SEQUENCE "SUBSTRING(column_default, 9, CHAR_LENGTH(column_default) - 9)"

const weir_db_dialect maria_dialect = {
    .flags = WEIR_DB_DDL_COMMITS | WEIR_DB_CASELESS_COLUMNS | WEIR_DB_BACKSLASHES |
             WEIR_DB_RENAME_MOVES | WEIR_DB_LISTS_DEFAULT | WEIR_DB_FILLS_SERIALLY,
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
    .storage = {.second_digits = 6,
                .recent_moments = true,
                .max_digits = 65,
                .max_scale = 38,
                .system = "mariadb"},
    /* Other collations take a and A, trailing spaces, or any two emoji for the same. */
    .table_options = " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin",
    /* Else a few hundred text columns are refused, for a row that could be too large. */
    .before_create = "SET STATEMENT innodb_strict_mode = OFF FOR ",
    .index_prefix = "(100)",
    .begin = "START TRANSACTION",
    .insert = "INSERT",
    .read_latest = " FOR UPDATE",
    .lock_rows = " FOR UPDATE",
    .update = "UPDATE",
    .lift_timeout = "SET max_statement_time = 0",
    .differs_exactly = "BINARY CONVERT(%n USING utf8mb4) <> BINARY %?",
    /* Else an AUTO_INCREMENT column takes 0 as a request for the next number. */
    .keep_values = "SET sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')",
    /* JSON is stored as text with a check, which is slow to look for and so is looked for
       last. */
    .columns_query = "SELECT column_name, CONCAT(IF(data_type = 'longtext' AND collation_name = "
                     "'utf8mb4_bin',"
                     " IF(EXISTS (SELECT 1 FROM information_schema.check_constraints k"
                     "  WHERE k.constraint_schema = c.table_schema AND k.table_name = c.table_name"
                     "  AND k.constraint_name = column_name AND check_clause LIKE 'json_valid(%'),"
                     " 'json', " MARIA_TYPE_NAME "), " MARIA_TYPE_NAME
                     "), IF(is_nullable = 'NO', ' not null', ''))"
                     " FROM information_schema.columns c WHERE" TABLE " ORDER BY ordinal_position",
    /* A key whose starts are unique is unique, but only a primary one is sure to be meant
       so. */
    .uniques_query =
        "SELECT index_name, IF(sub_part IS NULL OR index_name = 'PRIMARY', column_name, '')"
        " FROM information_schema.statistics WHERE" TABLE " AND NOT non_unique ORDER BY 1",
    .twin_query = "SELECT table_name FROM information_schema.tables WHERE table_schema = " SCHEMA
                  " AND " BYTES("LOWER(table_name)") " = " BYTES("LOWER(?)"),
    /* A view may hide triggers, and DEFAULT in one gives 0 to a column that numbers itself.
       Where a default names another column, DEFAULT does not see a value that is listed
       after it. */
    .traits_queries = {"SELECT word FROM information_schema.views JOIN (SELECT 'view' word"
                       " UNION SELECT 'triggers' UNION SELECT 'single') words WHERE" TABLE,
                       "SELECT 'triggers' FROM information_schema.triggers"
                       " WHERE event_object_schema = " SCHEMA " AND event_object_table = ?",
                       "SELECT word FROM (SELECT NOT MAX(FIND_IN_SET('select', "
                       "privileges)) is_unreadable,"
                       " MAX(INSTR(column_default, '`') AND LEFT(column_default, 8) <> "
                       "'nextval(') names_column" ITS_COLUMNS ") facts"
                       " JOIN (SELECT 'unreadable' word UNION SELECT 'single') words"
                       " WHERE IF(word = 'single', names_column, is_unreadable)"},
    /* A column that numbers itself takes a null as it takes a gap. One that is NOT NULL may
     * have a default that is not shown. Another table cannot use a default that names a
     * column. */
    .defaults_query =
        "SELECT column_name, IF(INSTR(column_default, '`') AND LEFT(column_default, 1) <> "
        "CHAR(39)"
        "  AND column_default NOT LIKE 'nextval(`%`)', NULL, column_default)" ITS_COLUMNS
        " AND extra NOT LIKE '%auto_increment%'"
        " AND (is_nullable = 'NO' OR BINARY column_default <> 'NULL' OR is_generated = "
        "'ALWAYS')",
    .counter_query = "SELECT column_name" ITS_COLUMNS " AND INSTR(extra, 'auto_increment')",
    .sequences_query = "SELECT column_name, " SEQUENCE ", 1, 1, 1, 9223372036854775806" ITS_COLUMNS
                       " AND column_default LIKE 'nextval(`%`)'",
    .move_sequence = "DO SETVAL(%s, %s)",
    .reach_query = "SELECT 'it is a view' FROM information_schema.tables WHERE" TABLE
                   " AND table_type = 'VIEW'",
    .cascades_query =
        "SELECT MIN(k.table_schema), MIN(k.table_name),"
        " MIN(" BYTES(
            "k.table_schema") " = k.referenced_table_schema"
                              "  AND " BYTES(
                                  "k.table_name") " = "
                                                  "k.referenced_table_name),"
                                                  " CONCAT(MIN(" FULL_NAME
                                                  "), ' weir_child WHERE ', "
                                                  "GROUP_CONCAT('weir_row.',"
                                                  " " PARENT_COLUMN ","
                                                  "  ' = "
                                                  "weir_child.',"
                                                  " " CHILD_COLUMN " SEPARATOR ' AND '))"
                                                  " FROM "
                                                  "information_schema.key_"
                                                  "column_usage k"
                                                  " JOIN "
                                                  "information_schema."
                                                  "referential_constraints r"
                                                  "  USING "
                                                  "(constraint_schema, "
                                                  "constraint_name)"
                                                  " WHERE " BYTES(
                                                      "k."
                                                      "referenced"
                                                      "_table_"
                                                      "schema") " = " SCHEMA
                                                                " AND " BYTES(
                                                                    "k.referenced_table_"
                                                                    "name") " = ? AND "
                                                                            "delete_rule "
                                                                            "NOT IN ('NO "
                                                                            "ACTION', "
                                                                            "'RESTRICT')"
                                                                            " GROUP "
                                                                            "BY " BYTES(
                                                                                "k."
                                                                                "ta"
                                                                                "bl"
                                                                                "e_"
                                                                                "sc"
                                                                                "he"
                                                                                "m"
                                                                                "a") ", " BYTES("k."
                                                                                                "ta"
                                                                                                "bl"
                                                                                                "e_"
                                                                                                "na"
                                                                                                "m"
                                                                                                "e") ", constraint_name ORDER BY " BYTES("MIN(k."
                                                                                                                                         "table_"
                                                                                                                                         "schema)") ", " BYTES("MIN(k.table_name)"),
    .opened_query = "SELECT IF(" HAS_ON_ALL_TABLES(
        "'DELETE'") ","
                    " 0, CAST(SUM(variable_value) AS SIGNED)) FROM "
                    "information_schema.session_status"
                    " WHERE variable_name IN ('TABLE_OPEN_CACHE_HITS', "
                    "'TABLE_OPEN_CACHE_MISSES')",
    .forgetful_query = FORGETFUL_QUERY(" AND temporary <> 'Y'"),
    /* A view's definition names its tables in full. */
    .behind_query = "SELECT table_schema, table_name FROM information_schema.tables k WHERE INSTR(("
                    " SELECT " BYTES("view_definition") " FROM information_schema.views WHERE" TABLE
                                                        "), " FULL_NAME ")",
    .probe_view = "INSERT INTO %t (%n) SELECT NULL FROM DUAL WHERE 0",
    .login_query = LOGIN_QUERY("information_schema"),
    .settings_query =
        SETTINGS_QUERY("', check_constraint_checks = ', @@check_constraint_checks + 0,"
                       " ', max_statement_time = ', @@max_statement_time"),
    .limit_lock_waits = "SET innodb_lock_wait_timeout = 4, lock_wait_timeout = 4",
    .read_uncommitted = "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
    .prepare_sort = "SET sort_buffer_size = GREATEST(@@sort_buffer_size, 32 << 20)",
    .no_time = "0",
    .compares_in_utc = true,
    .home_query = "SELECT DATABASE()",
    .schema_query = "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?",
    .stages_query = "SELECT table_schema, table_name FROM information_schema.tables"
                    " WHERE table_name LIKE 'weir_stage_%'",
};
