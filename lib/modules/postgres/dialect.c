/* PostgreSQL's SQL. */
#include "postgres.h"

#define TABLE "to_regclass(concat(quote_ident(nullif($1, '')) || '.', quote_ident($2)))"

/* The table and all that hold its rows: its partitions, and tables that inherit. */
#define TREE                                             \
    "WITH RECURSIVE tree (id) AS (SELECT " TABLE "::oid" \
    " UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id) "
#define IN_TREE " IN (SELECT id FROM tree)"

const weir_db_dialect postgres_dialect = {
    .flags = WEIR_DB_NUMBERED | WEIR_DB_LOWERS_NAMES | WEIR_DB_NO_NUL | WEIR_DB_DOLLAR_QUOTES |
             WEIR_DB_LISTS_DEFAULT | WEIR_DB_KEEPS_VERSIONS | WEIR_DB_EXACT_CASE,
    .quote = '"',
    .max_name = POSTGRES_MAX_NAME,
    .max_columns = 1600,
    .rows_per_insert = 1,
    .types = {[WEIR_TEXT] = "text",
              [WEIR_INTEGER] = "bigint",
              [WEIR_DECIMAL] = "numeric",
              [WEIR_FLOAT] = "double precision",
              [WEIR_BOOLEAN] = "boolean",
              [WEIR_DATE] = "date",
              [WEIR_TIMESTAMP] = "timestamp",
              [WEIR_JSON] = "json",
              [WEIR_BYTES] = "bytea"},
    .storage = {.second_digits = 6,
                .offsets = true,
                .nan = true,
                .max_digits = 131072,
                .max_scale = 16383,
                .unsized_decimals = true,
                .system = "postgres"},
    .table_options = "",
    .begin = "BEGIN",
    .insert = "INSERT",
    .update = "UPDATE",
    .keep_ids = " OVERRIDING SYSTEM VALUE",
    .read_latest = "",
    .lock_rows = " FOR UPDATE",
    .lift_timeout = "SET statement_timeout = 0",
    /* A plan that was made while the table was small would scan it for every row. */
    .use_indexes = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off",
    .differs = "%n IS DISTINCT FROM %?",
    /* Not every type has equality. The CASE gives the parameter the column's type. */
    .differs_exactly =
        "%n::text COLLATE \"C\" IS DISTINCT FROM (CASE WHEN false THEN %n ELSE %? END)::text",
    /* A domain is followed down to the type that it stands on. */
    .columns_query =
        "WITH RECURSIVE c (number, name, type, modifier) AS ("
        " SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute"
        "  WHERE attrelid = " TABLE " AND attnum > 0 AND NOT attisdropped"
        " UNION ALL SELECT number, name, typbasetype, typtypmod"
        "  FROM c JOIN pg_type t ON t.oid = type WHERE typtype = 'd')"
        " SELECT name, concat(format_type(type, modifier),"
        "  CASE WHEN type IN ('money'::regtype, 'money[]'::regtype) THEN ' ' || 0.5::money END)"
        " FROM c JOIN pg_type t ON t.oid = type WHERE typtype <> 'd' ORDER BY number",
    .uniques_query = "SELECT indexrelid, attname FROM pg_index"
                     " CROSS JOIN unnest(indkey[0:indnkeyatts - 1]) k"
                     " LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = k"
                     " WHERE indrelid = " TABLE " AND indisunique AND indisvalid AND indimmediate"
                     " AND indpred IS NULL ORDER BY 1",
    .twin_query = "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                  " WHERE CASE $1::text WHEN '' THEN nspname = ANY (current_schemas(false))"
                  " ELSE nspname = $1 END AND relkind IN ('r', 'p', 'v', 'm', 'f')"
                  " AND lower(relname::text COLLATE \"default\") = lower($2::text)",
    /* A publication of a schema is found by its dependency, which older servers just lack. */
    .published_query =
        "SELECT $1::text, $2::text FROM pg_publication WHERE puballtables OR EXISTS ("
        " SELECT FROM pg_depend JOIN pg_namespace n ON n.oid = refobjid"
        " WHERE classid = to_regclass('pg_catalog.pg_publication_namespace')"
        " AND nspname = coalesce(nullif($1, ''), current_schema()))",
    .unpublish = "ALTER TABLE %t SET UNLOGGED",
    /* COPY passes over rules, and refuses policies and most views. It runs AFTER triggers only at
     * its end, and a function in a default or a check may not see the rows before. In a trigger's
     * type, 7 masks its level, its timing and INSERT, and 5 is AFTER INSERT FOR EACH ROW. */
    .traits_queries =
        {TREE "SELECT word FROM pg_class c, LATERAL (VALUES ('view', relkind = 'v'),"
              " ('unreadable', NOT has_any_column_privilege(c.oid, 'SELECT')),"
              " ('hides', row_security_active(c.oid)),"
              " ('triggers', relhasrules OR EXISTS ("
              "  SELECT FROM pg_trigger WHERE NOT tgisinternal AND tgrelid" IN_TREE ")),"
              " ('single', relhasrules OR row_security_active(c.oid) OR EXISTS ("
              "  SELECT FROM pg_trigger WHERE NOT tgisinternal AND tgtype & 7 = 5"
              "  AND tgrelid" IN_TREE ") OR EXISTS ("
              "  SELECT FROM pg_depend part JOIN pg_depend used USING (classid, objid)"
              "  JOIN pg_proc f ON f.oid = used.refobjid JOIN pg_language l ON l.oid = prolang"
              "  WHERE part.refobjid = c.oid AND used.refclassid = 'pg_proc'::regclass"
              "  AND classid IN ('pg_attrdef'::regclass, 'pg_constraint'::regclass)"
              "  AND provolatile <> 'i' AND lanname <> 'c'))"
              ") traits (word, holds) WHERE holds AND c.oid = " TABLE},
    /* A view's columns take the defaults of its table. */
    .defaults_query =
        "SELECT attname, CASE WHEN attgenerated <> '' THEN NULL WHEN attidentity <> '' THEN"
        "  format('nextval(%L)', pg_get_serial_sequence(attrelid::regclass::text, attname))"
        " ELSE coalesce(pg_get_expr(adbin, adrelid), pg_get_expr(typdefaultbin, 0)) END"
        " FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid"
        " LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
        " WHERE attrelid = " TABLE " AND attnum > 0 AND NOT attisdropped AND"
        " (atthasdef OR attidentity <> '' OR typdefaultbin IS NOT NULL OR relkind = 'v')",
    /* A column may be numbered in the table, in one that it is a partition of, or under the same
     * name in one behind a view. The sequence belongs to the column, or its default names it. */
    .sequences_query =
        "WITH RECURSIVE above (id) AS (SELECT " TABLE
        "::oid UNION SELECT next FROM above, LATERAL ("
        "  SELECT inhparent FROM pg_inherits WHERE inhrelid = id"
        "  UNION SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON objid = r.oid"
        "  WHERE ev_class = id AND ev_type = '1' AND classid = 'pg_rewrite'::regclass) n (next))"
        " SELECT DISTINCT attname, quote_literal(seqrelid::regclass),"
        "  (has_sequence_privilege(seqrelid, 'UPDATE')"
        "   AND has_sequence_privilege(seqrelid, 'SELECT, USAGE'))::int,"
        "  (seqincrement > 0)::int, seqmin, seqmax"
        " FROM above JOIN pg_attribute ON attrelid = id, LATERAL ("
        "  SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass"
        "  AND refobjid = attrelid AND refobjsubid = attnum AND classid = 'pg_class'::regclass"
        "  UNION SELECT refobjid FROM pg_attrdef d JOIN pg_depend"
        "  ON classid = 'pg_attrdef'::regclass AND objid = d.oid"
        "  WHERE adrelid = attrelid AND adnum = attnum) s (sequence)"
        " JOIN pg_sequence ON seqrelid = sequence",
    /* One that has given no number since it was made or restarted does not tell where it stands,
     * so a number is taken, and put back if the sequence is past the id already. */
    .move_sequence = "WITH state AS (SELECT name, id, seqincrement > 0 AS rises, last,"
                     "  coalesce(last, nextval(name)) AS at"
                     "  FROM (VALUES (%s::regclass, '%s'::bigint)) given (name, id)"
                     "  JOIN pg_sequence ON seqrelid = name, pg_sequence_last_value(name) last)"
                     " SELECT CASE WHEN at = id OR (at < id) = rises THEN setval(name, id)"
                     "  WHEN last IS NULL THEN setval(name, at, false) END FROM state",
    .reach_query =
        TREE "SELECT reason FROM pg_class c, LATERAL (SELECT CASE"
             " WHEN relkind = 'v' THEN 'it is a view'"
             " WHEN relkind = 'f' THEN format('the rows of \"%s\" are on another server', relname)"
             " WHEN c.oid <> " TABLE " THEN CASE WHEN NOT relispartition"
             "  THEN format('\"%s\" inherits from it', relname) END"
             " WHEN EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '4')"
             "  THEN 'it has a rule for DELETE' END) r (reason)"
             " WHERE reason IS NOT NULL AND c.oid" IN_TREE,
    /* A key between partitioned tables has a copy for each partition. */
    .cascades_query =
        TREE "SELECT nspname, relname, (conrelid" IN_TREE ")::int,"
             " CASE WHEN NOT row_security_active(conrelid) THEN"
             "  format('%s weir_child WHERE %s', conrelid::regclass, ("
             "   SELECT string_agg(format('weir_row.%I = weir_child.%I', p.attname, f.attname),"
             "    ' AND ') FROM unnest(confkey, conkey) pair (parent, child)"
             "   JOIN pg_attribute p ON p.attrelid = confrelid AND p.attnum = parent"
             "   JOIN pg_attribute f ON f.attrelid = conrelid AND f.attnum = child)) END"
             " FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid"
             " JOIN pg_namespace n ON n.oid = relnamespace"
             " WHERE confrelid" IN_TREE " AND confdeltype IN ('c', 'n', 'd') AND NOT EXISTS ("
             "  SELECT FROM pg_constraint up WHERE up.oid = k.conparentid"
             "  AND up.confrelid" IN_TREE ") ORDER BY 1, 2",
    /* query_to_xml() is how a query runs another that it has put together. A table that may not be
     * read is taken to refer, unless it takes no room. */
    .referred_query =
        "SELECT DISTINCT attname FROM pg_constraint JOIN pg_attribute"
        " ON attrelid = confrelid AND attnum = ANY (confkey) WHERE CASE"
        " WHEN confrelid IS DISTINCT FROM " TABLE " OR conrelid = confrelid OR condeferred"
        "  THEN false WHEN pg_relation_size(conrelid) = 0 THEN false"
        " WHEN has_schema_privilege(connamespace, 'USAGE')"
        "  AND has_table_privilege(conrelid, 'SELECT') THEN query_to_xml(format("
        "   'SELECT FROM ONLY %s WHERE ROW(%s) IS NOT NULL LIMIT 1', conrelid::regclass,"
        "   (SELECT string_agg(quote_ident(attname), ',') FROM pg_attribute"
        "    WHERE attrelid = conrelid AND attnum = ANY (conkey))), false, true, '')::text <> ''"
        " ELSE true END",
    /* The count makes the DELETE run first. Another target of the same job may hold a lock on an
     * old row until this one has finished, so the wait must end. */
    .swap_rows = "SET LOCAL lock_timeout = '1min'; WITH gone AS (DELETE FROM %t RETURNING 1)"
                 " INSERT INTO %t (%c) OVERRIDING SYSTEM VALUE SELECT %c FROM %t"
                 " WHERE (SELECT count(*) FROM gone) >= 0",
    .inert_query = "SELECT 1 FROM pg_class c WHERE c.oid = " TABLE " AND relkind = 'r'"
                   " AND NOT (relhastriggers OR relhasrules OR relrowsecurity) AND NOT EXISTS ("
                   "SELECT 1 FROM pg_depend part JOIN pg_depend used USING (classid, objid)"
                   " WHERE part.refobjid = c.oid AND used.refclassid = 'pg_proc'::regclass)",
    /* A target that has TLS must not send its rows over a network without it. */
    .login_query = "SELECT concat(session_user, ' ', ssl OR inet_client_addr() IS NULL"
                   " OR inet_client_addr() = inet_server_addr())"
                   " FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
    /* Setting only what differs spares those that need a privilege. */
    .settings_query =
        "SELECT format('SELECT set_config(n, v, false) FROM (VALUES %s) s (n, v)"
        " WHERE current_setting(n) <> v', string_agg(format('(%L, %L)', n, current_setting(n)), "
        "','))"
        " FROM unnest('{role, search_path, TimeZone, DateStyle, IntervalStyle, lc_monetary,"
        " lc_numeric, lc_time, default_text_search_config, default_tablespace, row_security,"
        " session_replication_role, statement_timeout}'::text[]) n",
    .limit_lock_waits = "SET lock_timeout = '4s'",
    .name_progress = postgres_name_progress,
    .prepare_progress = postgres_prepare_progress,
    /* A prepared transaction has no process, and a vacuum has no user. */
    .transactions_query =
        "SELECT DISTINCT virtualtransaction"
        " FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_stat_activity a ON a.pid = l.pid"
        " JOIN pg_catalog.pg_database d ON d.oid = coalesce(a.datid, l.database)"
        " WHERE d.datname = current_database() AND NOT pg_is_in_recovery()"
        " AND (l.pid IS NULL AND mode <> 'SIReadLock'"
        "  OR locktype = 'virtualxid' AND l.pid <> pg_backend_pid() AND usesysid IS NOT NULL)",
    .no_time = "'-infinity'",
    .origin_query = "SELECT concat_ws(' ', system_identifier, current_database(), current_user,"
                    " current_schema()) FROM pg_catalog.pg_control_system()",
    .home_query = "SELECT current_schema()",
    .schema_query = "SELECT 1 FROM pg_namespace WHERE nspname = $1",
    .type_query = "SELECT 1 WHERE to_regtype($1) IS NOT NULL",
    .stages_query =
        "SELECT n.nspname, relname FROM pg_class JOIN pg_namespace n"
        " ON n.oid = relnamespace WHERE relname LIKE 'weir\\_stage\\_%' AND relkind = 'r'",
};
