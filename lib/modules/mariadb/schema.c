/* What the catalog of MariaDB or MySQL says about a whole database. <weir/copier.h> has the rows'
 * shapes. Each server takes the other's parts of a query for comments. */
#include "copier.h"

/* clang-format off */

#define ON_MARIADB(sql) " /*M! " sql " */ "
#define ON_MYSQL(sql) " /*!80000 " sql " */ "

/* The catalog's own collations ignore letter case, and differ among its tables. */
#define EXACT(text) "CONVERT(" text " USING utf8mb4) COLLATE utf8mb4_bin"
#define TABLE_NAME EXACT("table_name")
#define FROM_OF(view, schema) " FROM information_schema." view " WHERE " schema " = DATABASE()"
#define FROM(view) FROM_OF(view, "table_schema")
#define IS_TABLE " table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"

const char maria_copy_tables[] =
    "SELECT '', table_name, COALESCE(data_length, 0), 0, '',"
    " CONCAT(' ENGINE = InnoDB COLLATE ', table_collation)" FROM("tables") " AND" IS_TABLE;

/* MariaDB shows a default as SQL. MySQL shows a constant bare, and an expression with its quotes
 * escaped. Both show "?" for a character that the catalog cannot hold, and MySQL cuts bytes at a
 * zero. */
#define UNESCAPED(sql) "REGEXP_REPLACE(" sql ", '\\\\\\\\(.)', '$1')"
#define DEFAULT_SQL                                                                           \
    ON_MARIADB("NULLIF(" EXACT("column_default") ", 'NULL')")                                 \
    ON_MYSQL("CASE WHEN column_default IS NULL OR data_type = 'bit' THEN column_default"      \
             " WHEN extra NOT LIKE '%DEFAULT_GENERATED%' THEN QUOTE(column_default)"          \
             " WHEN column_default LIKE 'CURRENT_TIMESTAMP%' THEN column_default"             \
             " ELSE CONCAT('(', " UNESCAPED("column_default") ", ')') END")
#define FORMULA ON_MARIADB("generation_expression") ON_MYSQL(UNESCAPED("generation_expression"))
#define IS_LIKE(pattern) " LOWER(fallback) REGEXP '^[(]?(" pattern ")[)]?$'"
#define DECIMALS "([(][0-6]?[)])?"

const char maria_copy_columns[] =
    "SELECT '', table_name, column_name, is_nullable = 'NO',"
    " CASE WHEN fallback IS NULL OR formula <> '' OR fallback LIKE 'nextval(%' THEN NULL"
    "  WHEN" IS_LIKE("(_[a-z0-9]+|[bx])?''([^''\\\\\\\\]|''''|\\\\\\\\.)*''"
                     "|-?[0-9.]+(e[-+]?[0-9]+)?|0x[0-9a-f]+|true|false") " THEN 'constant'"
    "  WHEN" IS_LIKE("(current_timestamp|now)" DECIMALS)
    "   OR column_comment = 'UTC' AND" IS_LIKE("utc_timestamp" DECIMALS) " THEN 'now'"
    "  WHEN" IS_LIKE("curdate[(][)]") " THEN 'today'"
    "  WHEN" IS_LIKE("curtime" DECIMALS) " THEN 'clock' ELSE 'other' END,"
    " CASE WHEN INSTR(fallback, '?') OR INSTR(fallback, 'nextval(')"
       ON_MYSQL("OR data_type LIKE '%binary' AND fallback <> QUOTE('')") " THEN NULL"
    "  WHEN fallback LIKE 'b''%'"
    "   THEN CONV(SUBSTRING(fallback, 3, CHAR_LENGTH(fallback) - 3), 2, 10) ELSE fallback END,"
    " CASE WHEN formula = '' THEN NULL WHEN INSTR(formula, '?') OR formula LIKE 'ROW %' THEN ''"
    "  ELSE CONCAT('GENERATED ALWAYS AS (', formula, ') ',"
    "   IF(extra LIKE '%VIRTUAL%', 'VIRTUAL', 'STORED')) END,"
    " IF(collation_name LIKE '%\\_bin', NULL, collation_name),"
    " NULLIF(REGEXP_SUBSTR(extra, 'on update [A-Za-z_]+" DECIMALS "'), ''),"
    " IF(extra LIKE '%auto_increment%' OR fallback LIKE 'nextval(%', 'column', NULL),"
    " IF(extra LIKE '%auto_increment%', next_id, NULL), 1, NULL, 0"
    " FROM (SELECT " TABLE_NAME " AS table_name, column_name, is_nullable, data_type, extra,"
    "  collation_name, column_comment, ordinal_position, " EXACT(DEFAULT_SQL) " AS fallback,"
    "  COALESCE(" EXACT(FORMULA) ", '') AS formula" FROM("columns") ") c"
    " JOIN (SELECT " TABLE_NAME " AS table_name, MAX(auto_increment) AS next_id" FROM("tables")
    "  AND" IS_TABLE " GROUP BY " TABLE_NAME ") t USING (table_name)"
    " ORDER BY table_name, ordinal_position";

const char maria_copy_indexes[] =
    "SELECT '', table_name, index_name, seq_in_index = 1,"
    " CASE WHEN index_name = 'PRIMARY' THEN 'primary' WHEN non_unique THEN 'index'"
    "  ELSE 'unique' END, column_name, collation <=> 'D',"
    " IF(index_type = 'SPATIAL', 0, COALESCE(sub_part, 0)),"
    " index_type IN ('BTREE', 'HASH'), NULL,"
    " IF(index_type IN ('FULLTEXT', 'SPATIAL'), index_type, NULL)" FROM("statistics")
    " ORDER BY " TABLE_NAME ", index_name, seq_in_index";

/* The catalog hides a key's actions from a user who may only read, so copier.c finds those. */
#define IS_HERE(schema) EXACT(schema) " = DATABASE()"
#define KEYS(schema)                                                                           \
    "SELECT " schema ", table_name, ordinal_position = 1, constraint_name, column_name,"       \
    " IF(" IS_HERE("referenced_table_schema") ", '', referenced_table_schema),"                \
    " referenced_table_name, referenced_column_name, 'NO ACTION', 'NO ACTION', '', '', 1"      \
    " FROM information_schema.key_column_usage WHERE referenced_column_name IS NOT NULL AND "
#define BY_KEY " ORDER BY " EXACT("table_schema") ", " TABLE_NAME ", constraint_name, ordinal_position"

const char maria_copy_foreign_keys[] = KEYS("''") "table_schema = DATABASE()" BY_KEY;

/* To answer this, the server opens every table of every database. */
const char maria_copy_outside_keys[] =
    KEYS("table_schema") IS_HERE("referenced_table_schema")
    " AND NOT " IS_HERE("table_schema") BY_KEY;

#define OTHER(table, kind, name) " UNION SELECT '', " EXACT(table) ", " EXACT(kind) ", " EXACT(name)
#define UNLESS_GRANTED(right)                                                                 \
    " FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM information_schema.user_privileges"           \
    "  WHERE privilege_type = '" right "') AND NOT EXISTS (SELECT 1"                          \
    "  FROM information_schema.schema_privileges WHERE privilege_type = '" right "'"          \
    "  AND DATABASE() LIKE table_schema)"

/* MariaDB's JSON is text with a check, and is carried as a type. */
const char maria_copy_others[] =
    "SELECT '', " EXACT("NULL") ", " EXACT("LOWER(table_type)") ", " TABLE_NAME
        FROM("tables") " AND NOT" IS_TABLE
    OTHER("table_name", "'history'", "''") FROM("tables") " AND table_type = 'SYSTEM VERSIONED'"
    OTHER("table_name", "'engine'", "CONCAT(engine, ' (read outside the snapshot)')")
        FROM("tables") " AND" IS_TABLE " AND engine <> 'InnoDB'"
    OTHER("table_name", "'comments'", "''") FROM("tables") " AND" IS_TABLE " AND table_comment <> ''"
    OTHER("table_name", "'comments'", "''") FROM("columns") " AND column_comment NOT IN ('', 'UTC')"
    OTHER("table_name", "'invisibility'", "column_name")
        FROM("columns") " AND extra LIKE '%INVISIBLE%'"
    ON_MYSQL(OTHER("table_name", "'SRID'", "column_name") FROM("columns") " AND srs_id IS NOT NULL")
    OTHER("table_name", "'partition'", "partition_name")
        FROM("partitions") " AND partition_name IS NOT NULL"
    OTHER("event_object_table", "'trigger'", "trigger_name") FROM_OF("triggers", "trigger_schema")
    OTHER("table_name", "'check'", "constraint_name")
        ON_MARIADB(FROM_OF("check_constraints", "constraint_schema")
                   " AND check_clause <> CONCAT('json_valid(`', constraint_name, '`)')")
        ON_MYSQL(FROM("table_constraints") " AND constraint_type = 'CHECK'")
    OTHER("table_name", "'grants'", "''") FROM("table_privileges")
    OTHER("NULL", "'routine'", "routine_name") FROM_OF("routines", "routine_schema")
    OTHER("NULL", "'event'", "event_name") FROM_OF("events", "event_schema")
    OTHER("NULL", "'any triggers, routines or events that are hidden from this user'", "''")
        UNLESS_GRANTED("TRIGGER")
    OTHER("NULL", "'any tables or columns that are hidden from this user'", "''")
        UNLESS_GRANTED("SELECT");

const char maria_copy_names[] =
    "SELECT '', " TABLE_NAME ", 0" FROM("tables")
    " UNION SELECT '', " EXACT("constraint_name") ", 1" FROM("key_column_usage")
    " AND referenced_column_name IS NOT NULL";

/* clang-format on */
