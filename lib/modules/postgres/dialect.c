/* PostgreSQL's SQL. */
#include "postgres.h"

#define TABLE "to_regclass(concat(quote_ident(nullif($1, '')) || '.', quote_ident($2)))"

const weir_db_dialect postgres_dialect = {
    .flags = WEIR_DB_NUMBERED | WEIR_DB_LOWERS_NAMES | WEIR_DB_NO_NUL | WEIR_DB_NAN |
             WEIR_DB_DOLLAR_QUOTES,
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
    .zoned_type = "timestamptz",
    .max_digits = 131072,
    .max_scale = 16383,
    .table_options = "",
    .begin = "BEGIN",
    .insert = "INSERT",
    .update = "UPDATE",
    .read_latest = "",
    /* A plan that was made while the table was small would scan it for every row. */
    .use_indexes = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off",
    .differs = "%n IS DISTINCT FROM %?",
    /* Not every type has equality. The CASE gives the parameter the column's type. */
    .differs_untyped = "%n::text IS DISTINCT FROM (CASE WHEN false THEN %n ELSE %? END)::text",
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
    .cascades_query = "SELECT conrelid::regclass FROM pg_constraint WHERE confrelid = " TABLE
                      " AND conrelid <> confrelid AND confdeltype IN ('c', 'n', 'd')",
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
    .home_query = "SELECT current_schema()",
    .schema_query = "SELECT 1 FROM pg_namespace WHERE nspname = $1",
    .stages_query =
        "SELECT n.nspname, relname FROM pg_class JOIN pg_namespace n"
        " ON n.oid = relnamespace WHERE relname LIKE 'weir\\_stage\\_%' AND relkind = 'r'",
};
