/* What weir_progress needs on PostgreSQL, beyond being a table.
 *
 * Its owner leaves a function that acts with the owner's rights, so that any role which comes later
 * can have two things done, each only once it is needed.
 *
 * Sharing. A role that may write to some other table, or make one, is granted this one, under a
 * policy that shows each row only to those who may write to the tables that the row speaks of.
 *
 * Staying out of publications. One for all tables, or for a schema, sends every logged table to
 * subscribers, which stop at a table that they lack. An unlogged table is not sent, but a crash
 * empties it. So the table is made unlogged, and a trigger copies each row into a large object in
 * the same transaction. Those are logged, and no publication sends them. An empty table is filled
 * from them before it is read. */
#include "postgres.h"

/* A publication that names the table is someone's wish. */
#define IS_PUBLISHED                                                       \
    "(EXISTS (SELECT FROM pg_publication_tables p WHERE schemaname = home" \
    " AND tablename = 'weir_progress' AND NOT EXISTS (SELECT FROM"         \
    " pg_publication_rel r JOIN pg_publication o ON o.oid = prpubid"       \
    " WHERE prrelid = t AND o.pubname = p.pubname)))"

#define IS_SHARED "EXISTS (SELECT FROM pg_policy WHERE polrelid = t AND polname = 'weir')"

#define POLICY                                                                                    \
    "targets IS NOT NULL AND NOT EXISTS (SELECT FROM unnest(string_to_array(targets, chr(10))) l" \
    " JOIN pg_class c ON relname = substr(l, strpos(l, '.') + 1)::name"                           \
    " JOIN pg_namespace n ON n.oid = relnamespace AND nspname ="                                  \
    "  CASE WHEN strpos(l, '.') > 0 THEN split_part(l, '.', 1) ELSE %L END"                       \
    " WHERE NOT has_any_column_privilege(c.oid, 'INSERT, UPDATE')"                                \
    " AND NOT has_table_privilege(c.oid, 'DELETE'))"

/* The functions outlive the table. On one that someone else has made in its place, they would run
 * that role's triggers with their owner's rights. */
#define REQUIRE_OWN(table)                                                                       \
    " IF (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = " table ") <> current_user" \
    " THEN RAISE 'this function of weir serves only a table that % owns', current_user; END IF;"

#define CALLER "coalesce(nullif(current_setting('role'), 'none'), session_user)"

#define CALLER_MAY_LOAD                                                                 \
    "EXISTS (SELECT FROM pg_namespace n WHERE nspname !~ '^pg_' AND"                    \
    " (has_schema_privilege(caller, n.oid, 'CREATE') OR EXISTS (SELECT FROM pg_class c" \
    "  WHERE relnamespace = n.oid AND relkind IN ('r', 'p', 'v', 'f')"                  \
    "  AND relname <> 'weir_progress' AND has_schema_privilege(caller, n.oid, 'USAGE')" \
    "  AND (has_any_column_privilege(caller, c.oid, 'INSERT, UPDATE')"                  \
    "   OR has_table_privilege(caller, c.oid, 'DELETE')))))"

/* A copy is the table's mark, the row as JSON, and a line feed. Each deleted object takes a lock
 * until the commit, so after some hundreds they are only struck out. */
#define COPY_ROW                                                                                \
    "DECLARE copy bytea;"                                                                       \
    " gone int := coalesce(nullif(current_setting('weir.unlinked', true), ''), '0');"           \
    " BEGIN" REQUIRE_OWN(                                                                       \
        "TG_RELID") " IF TG_OP = 'TRUNCATE' THEN EXECUTE format('DELETE FROM %s', "             \
                    "TG_RELID::regclass);"                                                      \
                    "  RETURN NULL; END IF;"                                                    \
                    " IF TG_OP = 'DELETE' THEN"                                                 \
                    "  IF gone < 500 THEN PERFORM lo_unlink(OLD.backup),"                       \
                    "   set_config('weir.unlinked', (gone + 1)::text, true);"                   \
                    "  ELSE PERFORM lo_put(OLD.backup, 0, '-'); END IF;"                        \
                    "  RETURN OLD; END IF;"                                                     \
                    " IF TG_OP = 'UPDATE' THEN NEW.backup := OLD.backup; END IF;"               \
                    " IF NEW.backup IS NULL THEN NEW.backup := lo_create(0);"                   \
                    " ELSIF TG_OP = 'INSERT' THEN"                                              \
                    "  copy := convert_to(TG_ARGV[0] || to_jsonb(NEW) || chr(10), 'UTF8');"     \
                    "  IF lo_get(NEW.backup, 0, length(copy)) = copy THEN RETURN NEW; END IF;"  \
                    "  NEW.backup := lo_create(0); END IF;"                                     \
                    " PERFORM lo_put(NEW.backup, 0, convert_to(TG_ARGV[0] || to_jsonb(NEW) || " \
                    "chr(10), 'UTF8'));"                                                        \
                    " RETURN NEW; END"

#define DEFINER " LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %L"

/* Two grants at once would fail, so they take turns under a lock that lets loads go on. */
#define SHARE                                                                                 \
    " IF shares THEN"                                                                         \
    "  IF NOT " CALLER_MAY_LOAD " THEN RAISE 'role % may write to no table, so to record its" \
    " progress it needs GRANT SELECT, INSERT, UPDATE, DELETE ON %', caller, t; END IF;"       \
    "  EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', t);"                    \
    "  IF NOT " IS_SHARED " THEN"                                                             \
    "   EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t);"                       \
    "   EXECUTE format($p$CREATE POLICY weir ON %s USING (" POLICY ")$p$, t, home); END IF;"  \
    "  EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %I', t, caller);"        \
    " END IF;"

#define UNPUBLISH                                                                              \
    " IF " IS_PUBLISHED " THEN EXECUTE format('ALTER TABLE %s SET UNLOGGED', t);"              \
    "  IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = t AND tgname = 'weir_copy') THEN" \
    "   mark := 'weir_progress ' || md5(random()::text || clock_timestamp());"                 \
    "   EXECUTE format('ALTER TABLE %s ADD backup oid', t);"                                   \
    "   EXECUTE format('CREATE TRIGGER weir_copy BEFORE INSERT OR UPDATE OR DELETE ON %s"      \
    "    FOR EACH ROW EXECUTE FUNCTION %s_copy(%L)', t, own, mark);"                           \
    "   EXECUTE format('CREATE TRIGGER weir_truncate BEFORE TRUNCATE ON %s"                    \
    "    EXECUTE FUNCTION %s_copy()', t, own);"                                                \
    "   EXECUTE format('UPDATE %s SET stamp = stamp', t);"                                     \
    "  END IF; END IF;"

#define RESTORE                                                                                  \
    " SELECT convert_from(btrim(tgargs, decode('00', 'hex')), 'UTF8') INTO mark FROM pg_trigger" \
    "  WHERE tgrelid = t AND tgname = 'weir_copy';"                                              \
    " IF mark IS NOT NULL THEN EXECUTE format('INSERT INTO %1$s SELECT r.*"                      \
    "  FROM (SELECT oid FROM pg_largeobject_metadata WHERE CASE"                                 \
    "   WHEN pg_get_userbyid(lomowner) = current_user"                                           \
    "   THEN lo_get(oid, 0, length($1)) = $1 END OFFSET 0) o, lo_get(o.oid) copy,"               \
    "  jsonb_populate_record(NULL::%1$s, convert_from(substring(copy FROM length($1) + 1"        \
    "   FOR position($2 IN copy) - length($1)), ''UTF8'')::jsonb) r"                             \
    "  WHERE NOT EXISTS (SELECT FROM %1$s) ON CONFLICT DO NOTHING', t)"                          \
    "  USING convert_to(mark, 'UTF8'), decode('0a', 'hex'); END IF;"

const char postgres_name_progress[] = "SELECT set_config('weir.schema', $1, false)";

/* A function is trusted only if it is that of the table's owner. */
const char postgres_prepare_progress[] =
    "DO $weir$ DECLARE home text := current_setting('weir.schema');"
    " t regclass := format('%I.weir_progress', home);"
    " holder oid := (SELECT relowner FROM pg_class WHERE oid = t);"
    " who text := pg_get_userbyid(holder);"
    " own text := format('%I.weir_progress_%s', home, left(md5(who), 8));"
    " may boolean := has_table_privilege(t, 'SELECT') AND has_table_privilege(t, 'INSERT')"
    "  AND has_table_privilege(t, 'UPDATE') AND has_table_privilege(t, 'DELETE');"
    " BEGIN"
    " IF to_regprocedure(own || '(boolean)') IS NULL AND pg_has_role(holder, 'USAGE')"
    "  AND has_schema_privilege(holder, home, 'CREATE') THEN BEGIN"
    "  EXECUTE format('CREATE FUNCTION %s_copy() RETURNS trigger" DEFINER "',"
    "   own, $copy$" COPY_ROW "$copy$);"
    "  EXECUTE format('CREATE FUNCTION %s(shares boolean) RETURNS void" DEFINER "', own,"
    "   format('DECLARE home text := %L; own text := %L;', home, own) || $body$"
    "    t regclass := format('%I.weir_progress', home); mark text;"
    "    caller name := " CALLER ";"
    "    BEGIN" REQUIRE_OWN("t") SHARE UNPUBLISH RESTORE
    " END$body$);"
    "  EXECUTE format('REVOKE ALL ON FUNCTION %1$s_copy FROM PUBLIC;"
    "   GRANT EXECUTE ON FUNCTION %1$s TO PUBLIC; ALTER FUNCTION %1$s_copy OWNER TO %2$I;"
    "   ALTER FUNCTION %1$s OWNER TO %2$I', own, who);"
    "  EXCEPTION WHEN duplicate_function OR unique_violation THEN NULL; END; END IF;"
    " IF EXISTS (SELECT FROM pg_proc WHERE oid = to_regprocedure(own || '(boolean)')"
    "  AND proowner = holder AND prosecdef) THEN"
    "  EXECUTE format('SELECT %s($1)', own) USING NOT may;"
    " ELSIF NOT may THEN RAISE 'weir_progress belongs to %, who can share it by running one load"
    " with this weir, or by GRANT SELECT, INSERT, UPDATE, DELETE ON % TO %',"
    "  who, t, quote_ident(current_user);"
    " ELSIF " IS_PUBLISHED " OR (SELECT relpersistence FROM pg_class WHERE oid = t) <> 'p' THEN"
    "  RAISE 'weir_progress must be kept out of a publication, whose subscribers it would stop;"
    " that takes one load by its owner %, with the right to create functions in schema %',"
    "  who, home;"
    " END IF; END $weir$";
