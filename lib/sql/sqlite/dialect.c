/* SQLite's SQL. */
#include "sqlite.h"

#define ITSELF " FROM sqlite_schema WHERE name = ?2 COLLATE NOCASE"

const weir_db_dialect weir__sqlite_dialect = {
    .flags = WEIR_DB_IS_FILE | WEIR_DB_CASELESS_COLUMNS | WEIR_DB_BRACKETS | WEIR_DB_EXACT_CASE,
    .quote = '"',
    .max_columns = 2000,
    .rows_per_insert = 64,
    .types = {[WEIR_TEXT] = "TEXT",
              [WEIR_INTEGER] = "INTEGER",
              [WEIR_FLOAT] = "REAL",
              [WEIR_BOOLEAN] = "BOOLEAN",
              [WEIR_BYTES] = "BLOB"},
    .storage = {.system = "sqlite"},
    .table_options = "",
    /* A transaction that starts by reading fails at once, with no wait, if it then cannot write. */
    .begin = "BEGIN IMMEDIATE",
    .insert = "INSERT" WEIR__SQLITE_OVERRIDE,
    .update = "UPDATE" WEIR__SQLITE_OVERRIDE,
    .spare_triggers = WEIR__SQLITE_SPARE_TRIGGERS,
    .count_in_view = WEIR__SQLITE_COUNT_ROWS,
    .read_latest = "",
    .lock_rows = "",
    .differs = "%n IS NOT %?",
    .differs_exactly = "(%n IS NOT %? COLLATE BINARY OR typeof(%n) <> typeof(%?))",
    /* Outside a STRICT table, ANY is one more name that leans to numbers. From 3.41, SQLite
     * lists a view's column as BLOB also when it has no type. */
    .columns_query =
        "SELECT c.name, CASE WHEN c.type NOT IN ('ANY', 'BLOB') THEN c.type ELSE coalesce(("
        " SELECT CASE WHEN t.type = 'view' THEN weir_type_behind(t.schema, t.name, c.name)"
        "  WHEN t.strict AND c.type = 'ANY' THEN '' END"
        " FROM pragma_table_list(?2) t WHERE ?1 = '' OR t.schema = ?1 COLLATE NOCASE"
        " ORDER BY t.schema <> 'temp'), c.type) END"
        " FROM pragma_table_info(?2, iif(?1 = '', NULL, ?1)) c",
    .uniques_query = "SELECT 'i' || i.name, c.name"
                     " FROM pragma_index_list(?2) i, pragma_index_info(i.name) c"
                     " WHERE i.\"unique\" AND NOT i.partial"
                     " UNION ALL SELECT 'p', name FROM pragma_table_info(?2) WHERE pk ORDER BY 1",
    .traits_queries =
        {"SELECT 'view'" ITSELF " AND type = 'view'"
         " UNION SELECT 'conflicts'" ITSELF " AND type = 'table'"
         " AND (upper(sql) GLOB '*[^A-Z_]CONFLICT[^A-Z_]*' OR sql LIKE 'CREATE VIRTUAL%')"
         " UNION SELECT 'triggers' FROM sqlite_schema"
         " WHERE type = 'trigger' AND tbl_name = ?2 COLLATE NOCASE"},
    .defaults_query = "SELECT name, NULL FROM pragma_table_info(?2) WHERE dflt_value IS NOT NULL",
    .reach_query = "SELECT 'it is a view'" ITSELF " AND type = 'view'",
    .cascades_query =
        "SELECT '', t.name, t.name = ?2 COLLATE NOCASE, printf('\"%w\" weir_child WHERE %s', "
        "t.name,"
        "  group_concat(printf('weir_row.\"%w\" = weir_child.\"%w\"', coalesce(k.\"to\","
        "   (SELECT name FROM pragma_table_info(?2) WHERE pk = k.seq + 1)), k.\"from\"), ' AND '))"
        " FROM sqlite_schema t, pragma_foreign_key_list(t.name) k"
        " WHERE t.type = 'table' AND k.\"table\" = ?2 COLLATE NOCASE"
        " AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT') GROUP BY t.name, k.id",
    .referred_query =
        "SELECT DISTINCT c.name FROM sqlite_schema t, pragma_foreign_key_list(t.name) k,"
        " pragma_table_xinfo(?2) c WHERE t.type = 'table' AND k.\"table\" = ?2 COLLATE NOCASE"
        " AND iif(k.\"to\" IS NULL, c.pk > 0, c.name = k.\"to\" COLLATE NOCASE)",
    .defer_references = "PRAGMA defer_foreign_keys = ON",
    .orphan_query =
        "SELECT printf('a row of \"%s\" refers to one that \"%s\" lacks', \"table\", parent)"
        " FROM pragma_foreign_key_check LIMIT 1",
    .home_query = "SELECT 'main'",
};
