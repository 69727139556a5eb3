/* What SQLite's catalog says about a whole database. <weir/copier.h> has the rows' shapes. */
#include "copier.h"

#include "sqlite.h"

#define TABLES                                                                                \
    "WITH tables AS MATERIALIZED (SELECT s.name, s.sql, l.wr, l.strict FROM sqlite_schema s"  \
    " JOIN pragma_table_list l ON l.schema = 'main' AND l.name = s.name AND l.type = 'table'" \
    " WHERE s.type = 'table' AND s.name NOT LIKE 'sqlite\\_%' ESCAPE '\\') "

/* Counting a table's pages would mean reading it, so each gets an equal share of the file. */
static const char tables_query[] = TABLES
    "SELECT '', name, (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)"
    " / count(*) OVER (), 0, '', iif(wr, ' WITHOUT ROWID', '') FROM tables ORDER BY name";

/* A key that has no index of its own is the row's id, which numbers itself. A default in double
 * quotes, or a bare word, is a string. */
static const char columns_query[] = TABLES
    ", columns AS (SELECT t.name AS parent, t.sql, c.*, c.pk AND NOT EXISTS ("
    "  SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk') AS is_id,"
    "  upper(dflt_value) AS word FROM tables t, pragma_table_xinfo(t.name) c)"
    " SELECT '', parent, name, \"notnull\" OR is_id,"
    " CASE WHEN word IS NULL OR word = 'NULL' OR is_id THEN NULL"
    "  WHEN word IN ('CURRENT_TIMESTAMP', 'DATETIME(''NOW'')') THEN 'now'"
    "  WHEN word IN ('CURRENT_DATE', 'DATE(''NOW'')') THEN 'today'"
    "  WHEN word IN ('CURRENT_TIME', 'TIME(''NOW'')') THEN 'clock'"
    "  WHEN weir_from_bracket(word) IS NULL AND NOT instr(word, 'CURRENT_') THEN 'constant'"
    "  ELSE 'other' END,"
    " CASE WHEN word GLOB '\"*\"' THEN"
    "   quote(replace(substr(dflt_value, 2, length(word) - 2), '\"\"', '\"'))"
    "  WHEN word GLOB '[A-Z_]*' AND word NOT GLOB '*[^A-Z_0-9]*'"
    "   AND word NOT IN ('TRUE', 'FALSE') AND word NOT GLOB 'CURRENT_*' THEN quote(dflt_value)"
    "  ELSE '(' || dflt_value || iif(instr(word, '--'), char(10), '') || ')' END,"
    " iif(hidden > 1, '', NULL), nullif(printf('\"%w\"', upper(weir_collation(parent, name))), "
    "'\"BINARY\"'), NULL,"
    " iif(is_id, iif(weir_clauses(sql, 'AUTOINCREMENT') = '[]', 'reusing', 'column'), NULL),"
    " iif(is_id, weir_next_id(parent), NULL), 1, NULL, 0 FROM columns ORDER BY parent, cid";

#define PARTS                                                                   \
    "(SELECT '(' || group_concat(printf('\"%w\" COLLATE \"%w\"%s', name, coll," \
    " iif(\"desc\", ' DESC', '')), ', ') || ')' FROM pragma_index_xinfo(i.name) WHERE key)"

static const char indexes_query[] =
    TABLES "SELECT '', parent, name, place = 0, kind, part, descends, 0, is_plain, own, NULL FROM ("
           " SELECT t.name AS parent, iif(origin = 'c', i.name, '') AS name, i.seq,"
           "  CASE WHEN origin = 'pk' THEN 'primary' WHEN origin = 'u' THEN 'unique'"
           "   WHEN \"unique\" THEN 'unique index' ELSE 'index' END AS kind,"
           "  p.name AS part, p.\"desc\" AS descends, p.seqno AS place,"
           "  iif(partial, 0, 1 + EXISTS (SELECT 1 FROM pragma_index_xinfo(i.name) x WHERE x.key"
           "   AND x.coll <> weir_collation(t.name, x.name) COLLATE NOCASE)) AS is_plain,"
           "  iif(origin = 'c', (SELECT weir_from_bracket(sql) FROM sqlite_schema"
           "   WHERE type = 'index' AND name = i.name), " PARTS ") AS own"
           " FROM tables t, pragma_index_list(t.name) i, pragma_index_xinfo(i.name) p WHERE p.key"
           " UNION ALL SELECT t.name, '', -1, 'primary', c.name, 0, 0, 1, NULL"
           " FROM tables t, pragma_table_info(t.name) c WHERE c.pk AND NOT EXISTS ("
           "  SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk'))"
           " ORDER BY parent, seq DESC, place";

/* A key may spell its parent in another letter case, and leave out the parent's primary key. */
static const char foreign_keys_query[] =
    TABLES "SELECT '', t.name, k.seq = 0, NULL, k.\"from\", '', coalesce(p.name, k.\"table\"),"
           " (SELECT name FROM pragma_table_xinfo(k.\"table\")"
           "  WHERE iif(k.\"to\" IS NULL, pk = k.seq + 1, name = k.\"to\" COLLATE NOCASE)),"
           " on_update, on_delete,"
           " iif(weir_defers(t.sql, k.id), ' DEFERRABLE INITIALLY DEFERRED', ''), '', 1"
           " FROM tables t, pragma_foreign_key_list(t.name) k"
           " LEFT JOIN tables p ON p.name = k.\"table\" COLLATE NOCASE"
           " ORDER BY t.name, k.id DESC, k.seq";

static const char others_query[] = TABLES
    "SELECT '', NULL, iif(type = 'view', type, 'virtual table'), name FROM pragma_table_list"
    "  WHERE schema = 'main' AND type IN ('view', 'virtual')"
    " UNION SELECT '', (SELECT name FROM tables WHERE name = tbl_name COLLATE NOCASE),"
    "  type, name FROM sqlite_schema WHERE type = 'trigger'"
    " UNION SELECT '', name, 'check', value FROM tables, json_each(weir_clauses(sql, 'CHECK'))"
    " UNION SELECT '', name, 'ON CONFLICT', value"
    "  FROM tables, json_each(weir_clauses(sql, 'CONFLICT'))"
    "  WHERE upper(value) IN ('IGNORE', 'REPLACE', 'ROLLBACK', 'FAIL')"
    " UNION SELECT '', name, 'STRICT', '' FROM tables WHERE strict"
    " UNION SELECT '', NULL, 'user_version', user_version FROM pragma_user_version"
    "  WHERE user_version ORDER BY 2, 3, 4";

/* A file has no sqlite_sequence until a table needs it, so a query cannot name that. */
static void find_next_id(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    sqlite3_stmt *query = NULL;

    (void)count;
    if (sqlite3_prepare_v2(sqlite3_context_db_handle(context),
                           "SELECT seq + 1 FROM sqlite_sequence WHERE name = ?", -1, &query,
                           NULL) == SQLITE_OK &&
        sqlite3_bind_value(query, 1, arguments[0]) == SQLITE_OK &&
        sqlite3_step(query) == SQLITE_ROW)
        sqlite3_result_int64(context, sqlite3_column_int64(query, 0));
    sqlite3_finalize(query);
}

static weir_db_result set_up(weir_db_link *link, bool is_source)
{
    weir__sqlite *self = (weir__sqlite *)link;
    int code = weir__sqlite_add_clause_functions(self->database);

    (void)is_source;
    if (code == SQLITE_OK)
        code = sqlite3_create_function(self->database, "weir_next_id", 1,
                                       SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, find_next_id, NULL,
                                       NULL);
    if (code == SQLITE_OK)
        code = sqlite3_db_config(self->database, SQLITE_DBCONFIG_ENABLE_FKEY, 0, NULL);
    return code == SQLITE_OK ? WEIR_DB_OK : weir__sqlite_fail(self, code);
}

static weir_db_result adopt_type(weir_db_link *link, const weir_declaration *declared,
                                 weir_pool *pool, const char **name, bool *keeps_collation)
{
    (void)link, (void)pool, (void)keeps_collation;
    *name = declared->name;
    return WEIR_DB_OK;
}

const weir_copier weir__sqlite_copier = {
    .flags = WEIR_COPY_INLINE_KEYS | WEIR_COPY_DEFERS,
    .set_up = set_up,
    .queries = {[WEIR_COPY_TABLES] = tables_query,
                [WEIR_COPY_COLUMNS] = columns_query,
                [WEIR_COPY_INDEXES] = indexes_query,
                [WEIR_COPY_FOREIGN_KEYS] = foreign_keys_query,
                [WEIR_COPY_OTHERS] = others_query,
                [WEIR_COPY_NAMES] = "SELECT '', name, 0 FROM sqlite_schema"},
    .begin_snapshot = "BEGIN",
    .adopt_type = adopt_type,
    .now = "CURRENT_TIMESTAMP",
    .today = "CURRENT_DATE",
    .clock = "CURRENT_TIME",
    .moment = "(date() || 'T' || time() || 'Z')",
    .bytes_literal = "x'%s'",
    .counter = " AUTOINCREMENT",
    .record_counter = "INSERT INTO sqlite_sequence VALUES (%s, %s - 1)",
};
