/* What the catalog of MariaDB or MySQL says about a whole database. <weir/copier.h> has the rows'
 * shapes. Each server takes the other's parts of a query for comments. */
#include "copier.h"

#define ON_MARIADB(sql) " /*M! " sql " */ "
#define ON_MYSQL(sql) " /*!80000 " sql " */ "
#define EITHER(mariadb, mysql) ON_MARIADB(mariadb) ON_MYSQL(mysql)

/* The catalog's own collations ignore letter case, and differ among its tables. */
#define EXACT(name) "CONVERT(" name " USING utf8mb4) COLLATE utf8mb4_bin"
#define FROM(view, schema) " FROM information_schema." view " WHERE " schema " = DATABASE()"
#define IS_TABLE " table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"
#define SCHEMA(name) "IF(" EXACT(name) " = DATABASE(), '', " name ")"

const char maria_copy_tables[] =
    "SELECT '', table_name, COALESCE(data_length, 0), 0, '',"
    " CONCAT(' ENGINE = InnoDB COLLATE ', table_collation)" FROM(
        "tables", "table_schema") " AND" IS_TABLE " ORDER BY " EXACT("table_name");

/* MariaDB shows a default as SQL. MySQL shows a constant bare, and an expression with its quotes
 * escaped. Both show "?" for a character that the catalog cannot hold, and MySQL cuts bytes at a
 * zero. */
#define MYSQL_DEFAULT                                                                       \
    "CASE WHEN column_default IS NULL THEN NULL WHEN extra LIKE '%DEFAULT_GENERATED%' THEN" \
    " IF(column_default LIKE 'CURRENT_TIMESTAMP%', column_default,"                         \
    "  CONCAT('(', REGEXP_REPLACE(column_default, '\\\\\\\\(.)', '$1'), ')'))"              \
    " WHEN data_type = 'bit' THEN column_default ELSE QUOTE(column_default) END"
#define MARIADB_DEFAULT "NULLIF(" EXACT("column_default") ", 'NULL')"
#define DEFAULT_SQL EXACT(EITHER(MARIADB_DEFAULT, MYSQL_DEFAULT))
#define CALLS_SEQUENCE "fallback LIKE 'nextval(%'"

const char maria_copy_columns[] =
    "SELECT '', table_name, column_name, is_nullable = 'NO',"
    " CASE WHEN fallback IS NULL OR formula <> '' OR " CALLS_SEQUENCE " THEN NULL"
    "  WHEN fallback REGEXP "
    "'^[(]?((_[a-z0-9]+|[bxX])?''([^''\\\\\\\\]|''''|\\\\\\\\.)*''"
    "|-?[0-9.]+(e[-+]?[0-9]+)?|0x[0-9A-Fa-f]+|true|false)[)]?$' THEN "
    "'constant'"
    "  WHEN LOWER(fallback) REGEXP "
    "'^[(]?(current_timestamp|now)([(][0-6]?[)])?[)]?$'"
    "   OR column_comment = 'UTC' AND fallback REGEXP "
    "'^[(]?utc_timestamp[(][0-6]?[)][)]?$'"
    "   THEN 'now'"
    "  WHEN fallback REGEXP '^[(]?curdate[(][)][)]?$' THEN 'today'"
    "  WHEN fallback REGEXP '^[(]?curtime[(][0-6]?[)][)]?$' THEN 'clock' "
    "ELSE 'other' END,"
    " CASE WHEN INSTR(fallback, '?') OR INSTR(fallback, "
    "'nextval(')" ON_MYSQL(
        "OR data_type LIKE '%binary' AND fallback <> "
        "QUOTE('')") " THEN NULL"
                     "  WHEN data_type = 'bit' THEN "
                     "CONV(SUBSTRING(fallback, 3, "
                     "CHAR_LENGTH(fallback) - 3), 2, 10)"
                     "  ELSE fallback END,"
                     " CASE WHEN formula = '' THEN NULL "
                     "WHEN INSTR(formula, '?') OR "
                     "formula LIKE 'ROW %' THEN ''"
                     "  ELSE CONCAT('GENERATED ALWAYS AS "
                     "(', formula, ') ',"
                     "   IF(extra LIKE '%VIRTUAL%', "
                     "'VIRTUAL', 'STORED')) END,"
                     " IF(collation_name LIKE '%\\_bin', "
                     "NULL, collation_name),"
                     " NULLIF(REGEXP_SUBSTR(extra, 'on "
                     "update "
                     "[A-Za-z_]+([(][0-6]?[)])?'), ''),"
                     " IF(extra LIKE '%auto_increment%' "
                     "OR " CALLS_SEQUENCE ", 'column', NULL),"
                     " IF(extra LIKE '%auto_increment%', "
                     "(SELECT auto_increment"
                     "  FROM information_schema.tables t "
                     "WHERE t.table_schema = DATABASE()"
                     "  AND t.table_name = c.table_name "
                     "AND " EXACT(
                         "t.table_name") " = "
                                         "c.table_name), "
                                         "NULL),"
                                         " 1, NULL, 0"
                                         " FROM (SELECT "
                                         "table_name, "
                                         "column_name, "
                                         "is_nullable, "
                                         "data_type, "
                                         "extra, "
                                         "collation_name,"
                                         "  "
                                         "column_comment,"
                                         " ordinal_"
                                         "position,"
                                         " " DEFAULT_SQL " AS fallback, "
                                         "COALESCE"
                                         "(" EXACT(EITHER(
                                             "generation_"
                                             "expression",
                                             "REGEXP_"
                                             "REPLACE("
                                             "generation_"
                                             "expression,"
                                             " '\\\\\\\\("
                                             ".)', "
                                             "'$1')")) ","
                                                       " "
                                                       " "
                                                       "'"
                                                       "'"
                                                       ")"
                                                       " "
                                                       "A"
                                                       "S"
                                                       " "
                                                       "f"
                                                       "o"
                                                       "r"
                                                       "m"
                                                       "u"
                                                       "l"
                                                       "a" FROM(
                                                           "columns",
                                                           "table_schema") ") c"
                                                                           " ORDER BY " EXACT(
                                                                               "table_name") ", "
                                                                                             "ordin"
                                                                                             "al_"
                                                                                             "posit"
                                                                                             "ion";

const char maria_copy_indexes[] =
    "SELECT '', table_name, index_name, seq_in_index = 1,"
    " CASE WHEN index_name = 'PRIMARY' THEN 'primary' WHEN non_unique THEN 'index'"
    "  ELSE 'unique' END, column_name, collation <=> 'D',"
    " IF(index_type = 'SPATIAL', 0, COALESCE(sub_part, 0)),"
    " index_type IN ('BTREE', 'HASH'), NULL,"
    " IF(index_type IN ('FULLTEXT', 'SPATIAL'), index_type, NULL)" FROM(
        "statistics", "table_schema") " ORDER BY " EXACT("table_name") ", index_name, seq_in_index";

const char maria_copy_foreign_keys[] = "SELECT " SCHEMA(
    "k.table_schema") ", k.table_name, ordinal_position = 1, k.constraint_name,"
                      " column_name, " SCHEMA(
                          "referenced_table_schema") ", k.referenced_table_name,"
                                                     " referenced_column_name, update_rule, "
                                                     "delete_rule, '', '', 1"
                                                     " FROM information_schema.key_column_usage k "
                                                     "JOIN "
                                                     "information_schema.referential_constraints r"
                                                     " ON r.constraint_schema = "
                                                     "k.constraint_schema AND r.constraint_name = "
                                                     "k.constraint_name"
                                                     " AND " EXACT(
                                                         "r.table_name") " = k.table_name"
                                                                         " WHERE "
                                                                         "referenced_column_name "
                                                                         "IS NOT NULL"
                                                                         " AND k.table_schema = "
                                                                         "DATABASE() AND "
                                                                         "r.constraint_schema = "
                                                                         "DATABASE()"
                                                                         " ORDER BY " EXACT(
                                                                             "k.table_name") ", "
                                                                                             "k."
                                                                                             "const"
                                                                                             "raint"
                                                                                             "_name"
                                                                                             ", "
                                                                                             "ordin"
                                                                                             "al_"
                                                                                             "posit"
                                                                                             "ion";

/* To answer this, the server opens every table of every database. */
const char
    maria_copy_outside_keys
        [] =
            "SELECT table_schema, table_name, ordinal_position = 1, constraint_name, column_name, "
            "'',"
            " referenced_table_name, referenced_column_name, '', '', '', '', 1"
            " FROM information_schema.key_column_usage WHERE " EXACT(
                "referenced_table_schema") " = DATABASE()"
                                           " AND " EXACT(
                                               "table_schema") " <> DATABASE()"
                                                               " ORDER BY " EXACT("table_schema") ", " EXACT(
                                                                   "table_name") ", "
                                                                                 "constraint_name, "
                                                                                 "ordinal_position";

#define OTHER(table, kind, name) " UNION SELECT '', " EXACT(table) ", " EXACT(kind) ", " EXACT(name)

/* MariaDB's JSON is text with a check, and is carried as a type. */
const char maria_copy_others[] = "SELECT '', " EXACT("NULL") ", " EXACT(
    "LOWER(table_type)") ", " EXACT("table_name")
    FROM("tables", "table_schema") " AND NOT" IS_TABLE OTHER("table_name", "'history'", "''") FROM(
        "tables",
        "table_schema") " AND table_type = 'SYSTEM VERSIONED'" OTHER("table_name", "'engine'",
                                                                     "CONCAT(engine, ' (read "
                                                                     "outside the snapshot)')")
        FROM("tables", "table_schema") " AND" IS_TABLE " AND engine <> 'InnoDB'" OTHER(
            "table_name", "'comments'", "''")
            FROM("tables", "table_schema") " AND" IS_TABLE " AND table_comment <> ''" OTHER(
                "table_name", "'comments'", "''")
                FROM("columns", "table_schema") " AND column_comment NOT IN ('', 'UTC')" OTHER(
                    "table_name", "'invisibility'", "column_name")
                    FROM("columns", "table_schema") " AND extra LIKE '%INVISIBLE%'" OTHER(
                        "table_name", "'partition'", "partition_name")
                        FROM("partitions", "table_schema") " AND partition_name IS NOT NULL" OTHER(
                            "event_object_table", "'trigger'", "trigger_name")
                            FROM("triggers", "trigger_schema") OTHER("table_name", "'check'",
                                                                     "constraint_name")
                                EITHER(FROM("check_constraints",
                                            "constraint_schema") " AND check_clause <> "
                                                                 "CONCAT('json_valid(`', "
                                                                 "constraint_name, '`)')",
                                       FROM("table_constraints",
                                            "table_schema") " AND constraint_type = 'CHECK'")
                                    OTHER("table_name", "'grants'", "''")
                                        FROM("table_privileges", "table_schema")
                                            OTHER("NULL", "'routine'", "routine_name")
                                                FROM("routines", "routine_schema")
                                                    OTHER("NULL", "'event'", "event_name")
                                                        FROM("events",
                                                             "event_schema") " ORDER BY 2, 3, 4";

const char maria_copy_names[] = "SELECT '', " EXACT("table_name") ", 0" FROM(
    "tables",
    "table_schema") " UNION SELECT '', " EXACT("constraint_name") ", 1" FROM("referential_"
                                                                             "constraints",
                                                                             "constraint_schema");
