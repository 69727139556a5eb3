/* What PostgreSQL's catalog says about a whole database. <weir/copier.h> has the rows' shapes. */
#include "copier.h"

/* clang-format off */

#define IN_SCOPE(schema) schema ".nspname = ANY (current_setting('weir.schemas')::name[])"
#define SCHEMA(schema) \
    "CASE WHEN " schema ".nspname = current_schema() THEN '' ELSE " schema ".nspname END"
#define NOT_OF_EXTENSION(class, id)                                                               \
    " NOT EXISTS (SELECT FROM pg_depend x WHERE x.classid = '" class "'::regclass AND x.objid = " \
    id " AND x.deptype = 'e')"

/* The tables. A partitioned one stands for its partitions. */
#define TABLES                                                                                    \
    "tables AS (SELECT c.oid, " SCHEMA("n") " AS schema, relname AS name, relkind"                \
    " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE " IN_SCOPE("n")           \
    " AND relkind IN ('r', 'p') AND NOT relispartition AND" NOT_OF_EXTENSION("pg_class", "c.oid") \
    ") "

/* Before version 14, each range of pages would cost a scan of the whole table. */
const char postgres_copy_tables[] =
    "WITH " TABLES "SELECT schema, name, coalesce(sum(size), 0)::bigint,"
    " CASE WHEN current_setting('server_version_num')::int < 140000 THEN 0"
    "  ELSE coalesce(max(size), 0) / current_setting('block_size')::int END,"
    " CASE WHEN relkind = 'r' THEN 'ONLY ' ELSE '' END, NULL"
    " FROM tables t, LATERAL (SELECT pg_relation_size(t.oid)"
    "  UNION ALL SELECT pg_relation_size(relid) FROM pg_partition_tree(t.oid)"
    "  WHERE t.relkind = 'p') s (size) GROUP BY schema, name, relkind ORDER BY 1, 2";

#define CAST "(::[\\w .\"]+(\\([\\d,]+\\))?[\\w ]*(\\[\\])*)"
/* Only the sequence itself tells a value that was set and has not been handed out. */
#define NEXT_VALUE(sequence)                                                                  \
    "CASE WHEN has_sequence_privilege(" sequence ".seqrelid, 'SELECT') THEN substring("       \
    " query_to_xml(format('SELECT last_value::numeric + is_called::int * (%s) AS n FROM %s'," \
    "  " sequence ".seqincrement, " sequence ".seqrelid::regclass), false, true, '')::text"   \
    " FROM '<n>(-?\\d+)</n>') END"
#define SEQUENCE_OPTIONS(s)                                                           \
    "format('INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %sCYCLE START %s', " s     \
    ".seqincrement, " s ".seqmin, " s ".seqmax, " s ".seqcache, CASE WHEN NOT " s     \
    ".seqcycle THEN 'NO ' END, greatest(" s ".seqmin, least(" s ".seqmax, coalesce((" \
    NEXT_VALUE(s) ")::numeric, " s ".seqstart))))"

/* A domain gives its column a default and NOT NULL. The binary form of a reg type is a number that
 * means something else in another database, and that of a user's array holds such a number. */
const char postgres_copy_columns[] =
    "WITH RECURSIVE " TABLES ", based (relation, number, type, required, fallback) AS ("
    " SELECT attrelid, attnum, atttypid, attnotnull, pg_get_expr(adbin, adrelid)"
    "  FROM tables t JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped"
    "  LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
    " UNION ALL SELECT relation, number, typbasetype, required OR typnotnull,"
    "  coalesce(fallback, pg_get_expr(typdefaultbin, 0))"
    "  FROM based JOIN pg_type y ON y.oid = type WHERE typtype = 'd')"
    " SELECT schema, name, attname, required::int,"
    " CASE WHEN attgenerated <> '' OR fallback IS NULL THEN NULL"
    "  WHEN fallback ~ '^\\(*(''([^'']|'''')*''|-?[\\d.]+|true|false|NULL)(\\)|" CAST ")*$'"
    "   THEN 'constant'"
    "  WHEN fallback ~ '^(now\\(\\)|(transaction|statement|clock)_timestamp\\(\\)"
    "|(CURRENT_|LOCAL)TIMESTAMP(\\(\\d\\))?)$' THEN 'now'"
    "  WHEN fallback = 'CURRENT_DATE' THEN 'today'"
    "  WHEN fallback ~ '^(CURRENT_|LOCAL)TIME(\\(\\d\\))?$' THEN 'clock' ELSE 'other' END,"
    " CASE WHEN attgenerated = '' THEN fallback END,"
    " CASE WHEN attgenerated = '' THEN NULL WHEN EXISTS (SELECT FROM pg_depend p"
    "  WHERE refclassid <> 'pg_class'::regclass AND refobjid >= 16384"
    "  AND (classid = 'pg_attrdef'::regclass AND objid = d.oid OR classid = 'pg_class'::regclass"
    "   AND objid = attrelid AND objsubid = attnum)) THEN ''"
    "  ELSE format('GENERATED ALWAYS AS (%s) STORED', fallback) END,"
    " CASE WHEN attcollation <> y.typcollation THEN attcollation::regcollation::text END, NULL,"
    " CASE WHEN attidentity = 'a' THEN 'always' WHEN attidentity = 'd' THEN 'column'"
    "  WHEN s.seqrelid IS NOT NULL THEN 'default' END,"
    " " NEXT_VALUE("s") ", s.seqincrement,"
    " CASE WHEN s.seqrelid IS NOT NULL THEN " SEQUENCE_OPTIONS("s") " END,"
    " (y.typtype = 'e' OR y.oid < 16384 AND y.typsend <> 0"
    "  AND y.typname !~ '^_?(reg|aclitem)')::int"
    " FROM based JOIN tables t ON t.oid = relation"
    " JOIN pg_type y ON y.oid = type AND y.typtype <> 'd'"
    " JOIN pg_attribute ON attrelid = relation AND attnum = number"
    " LEFT JOIN pg_attrdef d ON adrelid = relation AND adnum = number"
    " LEFT JOIN pg_sequence s ON s.seqrelid = CASE WHEN attidentity <> '' THEN"
    "  (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'i'"
    "   AND refclassid = classid AND refobjid = relation AND refobjsubid = number)"
    "  WHEN fallback ~ '^nextval\\(''([^'']|'''')*''::regclass\\)$' THEN"
    "  (SELECT min(refobjid) FROM pg_depend WHERE classid = 'pg_attrdef'::regclass"
    "   AND objid = d.oid AND refclassid = 'pg_class'::regclass AND refobjid <> relation) END"
    " ORDER BY relation, number";

/* The definition names the table in full, whatever the search path. */
const char postgres_copy_indexes[] =
    "WITH " TABLES "SELECT schema, name, i.relname, (place = 1)::int,"
    " CASE WHEN indisprimary THEN 'primary' WHEN contype = 'u' THEN 'unique'"
    "  WHEN indisunique THEN 'unique index' ELSE 'index' END,"
    " attname, indoption[place - 1] & 1, 0,"
    " (amname IN ('btree', 'hash') AND indpred IS NULL AND indexprs IS NULL)::int"
    "  * (1 + (NOT indimmediate OR indnatts > indnkeyatts"
    "   OR pg_get_indexdef(indexrelid) ~ ' (NULLS NOT DISTINCT|COLLATE)')::int),"
    " CASE WHEN contype IS NOT NULL THEN pg_get_constraintdef(k.oid) ELSE substr("
    "  pg_get_indexdef(indexrelid), length(format('CREATE %sINDEX %I ON %s%s.%I ',"
    "   CASE WHEN indisunique THEN 'UNIQUE ' END, i.relname, CASE WHEN t.relkind = 'p'"
    "   THEN 'ONLY ' END, quote_ident(coalesce(nullif(schema, ''), current_schema())), name)) + 1)"
    " END, NULL"
    " FROM tables t JOIN pg_index ON indrelid = t.oid AND indisvalid AND NOT indisexclusion"
    " JOIN pg_class i ON i.oid = indexrelid JOIN pg_am m ON m.oid = i.relam"
    " LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype IN ('p', 'u')"
    " CROSS JOIN generate_series(1, indnkeyatts) place"
    " LEFT JOIN pg_attribute ON attrelid = t.oid AND attnum = indkey[place - 1]"
    " ORDER BY t.oid, indexrelid, place";

#define ACTION(letter)                                                                \
    " CASE " letter " WHEN 'r' THEN 'RESTRICT' WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN" \
    " 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' ELSE 'NO ACTION' END"

const char postgres_copy_foreign_keys[] =
    "SELECT " SCHEMA("n") ", c.relname, (place = 1)::int, conname, a.attname, " SCHEMA("pn")
    ", p.relname, pa.attname," ACTION("confupdtype") ", concat(" ACTION("confdeltype") ","
    "  substring(pg_get_constraintdef(k.oid) FROM ' ON DELETE SET (?:NULL|DEFAULT)( \\(.*\\))')),"
    " concat(CASE WHEN condeferrable THEN ' DEFERRABLE' END,"
    "  CASE WHEN condeferred THEN ' INITIALLY DEFERRED' END),"
    " CASE WHEN confmatchtype = 'f' THEN ' MATCH FULL' ELSE '' END, convalidated::int"
    " FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid"
    " JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_class p ON p.oid = confrelid"
    " JOIN pg_namespace pn ON pn.oid = p.relnamespace"
    " CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY pair (child, parent, place)"
    " JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = child"
    " JOIN pg_attribute pa ON pa.attrelid = confrelid AND pa.attnum = parent"
    " WHERE contype = 'f' AND conparentid = 0 AND (" IN_SCOPE("n") " OR " IN_SCOPE("pn") ")"
    " ORDER BY conrelid, k.oid, place";

/* What belongs to a partition is listed under the table that stands for it. */
const char postgres_copy_others[] =
    "WITH " TABLES ", parts AS (SELECT schema, name, t.oid AS root, id FROM tables t, LATERAL ("
    "  SELECT t.oid UNION SELECT relid FROM pg_partition_tree(t.oid)) p (id))"
    " SELECT schema, name, kind, what FROM parts JOIN pg_class c ON c.oid = id, LATERAL ("
    "  SELECT CASE contype WHEN 'c' THEN 'check' WHEN 'x' THEN 'exclusion constraint'"
    "   ELSE 'key of a partition' END, conname::text FROM pg_constraint WHERE conrelid = id"
    "   AND (contype IN ('c', 'x') AND (id = root OR conislocal)"
    "    OR contype IN ('p', 'u', 'f') AND id <> root AND conparentid = 0)"
    "  UNION SELECT 'trigger', tgname FROM pg_trigger WHERE tgrelid = id AND NOT tgisinternal"
    "  UNION SELECT 'rule', rulename FROM pg_rewrite WHERE ev_class = id"
    "  UNION SELECT 'policy', polname FROM pg_policy WHERE polrelid = id"
    "  UNION SELECT 'row-level security', '' WHERE relrowsecurity"
    "  UNION SELECT 'partition', relname WHERE id <> root"
    "  UNION SELECT 'inheritance', inhparent::regclass::text FROM pg_inherits"
    "   WHERE inhrelid = id AND id = root"
    "  UNION SELECT 'index', i.relname FROM pg_index JOIN pg_class i ON i.oid = indexrelid"
    "   WHERE indrelid = id AND (NOT indisvalid OR id <> root AND NOT i.relispartition)"
    "  UNION SELECT 'statistics object', stxname FROM pg_statistic_ext WHERE stxrelid = id"
    "  UNION SELECT 'grants', '' FROM aclexplode(relacl) WHERE grantee <> relowner"
    "  UNION SELECT 'grants', '' FROM pg_attribute WHERE attrelid = id AND attacl IS NOT NULL"
    "  UNION SELECT 'storage settings', '' WHERE reloptions IS NOT NULL OR reltablespace <> 0"
    "   OR relpersistence = 'u' OR relreplident <> 'd'"
    "  UNION SELECT 'comments', '' FROM pg_description"
    "   WHERE objoid = id AND classoid = 'pg_class'::regclass"
    "  UNION SELECT 'domain', atttypid::regtype::text FROM pg_attribute JOIN pg_type y"
    "   ON y.oid = atttypid WHERE attrelid = id AND typtype = 'd') o (kind, what)"
    " UNION SELECT " SCHEMA("n") ", NULL, kind, what FROM pg_namespace n, LATERAL ("
    "  SELECT CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'"
    "   WHEN 'f' THEN 'foreign table' ELSE 'type' END, relname::text FROM pg_class c"
    "   WHERE relnamespace = n.oid AND relkind IN ('v', 'm', 'f', 'c') AND NOT relispartition"
    "   AND" NOT_OF_EXTENSION("pg_class", "c.oid")
    "  UNION SELECT 'routine', proname FROM pg_proc p WHERE pronamespace = n.oid"
    "   AND" NOT_OF_EXTENSION("pg_proc", "p.oid")
    "  UNION SELECT 'type', typname FROM pg_type y WHERE typnamespace = n.oid"
    "   AND typtype IN ('d', 'r') AND" NOT_OF_EXTENSION("pg_type", "y.oid")
    "  UNION SELECT 'value of the unreadable sequence', relname FROM pg_sequence"
    "   JOIN pg_class c ON c.oid = seqrelid WHERE CASE WHEN relnamespace = n.oid"
    "   THEN NOT has_sequence_privilege(seqrelid, 'SELECT') END"
    "  ) o (kind, what) WHERE " IN_SCOPE("n")
    " UNION SELECT '', NULL, 'schema outside the search path', nspname FROM pg_namespace n"
    "  WHERE nspname !~ '^pg_|^information_schema$' AND NOT " IN_SCOPE("n")
    "  AND EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid)"
    " UNION SELECT '', NULL, 'large objects', '' WHERE EXISTS (SELECT FROM pg_largeobject_metadata)"
    " UNION SELECT '', NULL, 'publication', pubname FROM pg_publication"
    " UNION SELECT '', NULL, 'event trigger', evtname FROM pg_event_trigger ORDER BY 1, 2, 3, 4";

const char postgres_copy_names[] =
    "SELECT " SCHEMA("n") ", name, 0 FROM pg_namespace n, LATERAL ("
    " SELECT relname FROM pg_class WHERE relnamespace = n.oid UNION SELECT typname FROM pg_type"
    " WHERE typnamespace = n.oid AND typtype IN ('e', 'd', 'r')) o (name) WHERE " IN_SCOPE("n");

const char postgres_copy_objects[] =
    "WITH RECURSIVE " TABLES ", used (relation, part, type) AS ("
    " SELECT attrelid, attname, atttypid FROM tables t JOIN pg_attribute ON attrelid = t.oid"
    " UNION SELECT relation, part, greatest(typbasetype, typelem) FROM used"
    "  JOIN pg_type y ON y.oid = type)"
    " SELECT t.schema, t.name, 'TYPE', " SCHEMA("n") ", typname, format('AS ENUM (%s)',"
    "  (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum"
    "   WHERE enumtypid = y.oid)), part, NULL"
    " FROM pg_type y JOIN pg_namespace n ON n.oid = typnamespace"
    " LEFT JOIN used ON type = y.oid LEFT JOIN tables t ON t.oid = relation"
    " WHERE typtype = 'e' AND " IN_SCOPE("n") " AND" NOT_OF_EXTENSION("pg_type", "y.oid")
    " UNION ALL SELECT t.schema, t.name, 'SEQUENCE', " SCHEMA("n") ", c.relname,"
    "  format('AS %s %s', seqtypid::regtype, " SEQUENCE_OPTIONS("s") "),"
    "  (SELECT attname FROM pg_depend JOIN pg_attribute ON attrelid = refobjid"
    "   AND attnum = refobjsubid WHERE classid = 'pg_class'::regclass AND objid = c.oid"
    "   AND refclassid = classid AND refobjid = t.oid),"
    "  CASE WHEN has_sequence_privilege(c.oid, 'SELECT, USAGE')"
    "   THEN pg_sequence_last_value(c.oid) END"
    " FROM pg_sequence s JOIN pg_class c ON c.oid = seqrelid"
    " JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN LATERAL ("
    "  SELECT DISTINCT t.* FROM pg_depend JOIN pg_attrdef d ON d.oid = objid"
    "  JOIN tables t ON t.oid = adrelid WHERE classid = 'pg_attrdef'::regclass"
    "  AND refclassid = 'pg_class'::regclass AND refobjid = c.oid) t ON true"
    " WHERE " IN_SCOPE("n") " AND NOT EXISTS (SELECT FROM pg_depend"
    "  WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype IN ('i', 'e'))";

const char postgres_copy_extensions[] =
    "WITH RECURSIVE " TABLES ", typed (relation, part, type) AS ("
    " SELECT attrelid, attname, atttypid FROM tables t JOIN pg_attribute ON attrelid = t.oid"
    " UNION SELECT relation, part, typbasetype FROM typed JOIN pg_type y ON y.oid = type"
    "  WHERE typtype = 'd'), needs (relation, part, class, id) AS ("
    " SELECT relation, part, 'pg_type'::regclass::oid, unnest(ARRAY[type, typelem])"
    "  FROM typed JOIN pg_type y ON y.oid = type"
    " UNION SELECT adrelid, NULL, refclassid, refobjid FROM pg_attrdef d"
    "  JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid"
    " UNION SELECT indrelid, NULL, refclassid, refobjid FROM pg_index"
    "  JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = indexrelid)"
    " SELECT t.schema, t.name, extname, " SCHEMA("n") ", part FROM pg_extension e"
    " JOIN pg_namespace n ON n.oid = extnamespace LEFT JOIN (needs"
    "  JOIN pg_depend ON classid = class AND objid = id AND deptype = 'e'"
    "  JOIN tables t ON t.oid = relation) ON refobjid = e.oid"
    " WHERE " IN_SCOPE("n") " ORDER BY e.oid";

const char postgres_copy_offered_extensions[] =
    "SELECT extname, 1 FROM pg_extension UNION ALL SELECT name, 0 FROM pg_available_extensions"
    " JOIN pg_available_extension_versions USING (name)"
    " WHERE version = default_version AND installed_version IS NULL"
    " AND (current_setting('is_superuser')::boolean"
    "  OR trusted AND has_database_privilege(current_database(), 'CREATE'))";

/* clang-format on */
