/* Every column type goes to each database and each file format, and back into its own type. A value
 * comes back equal, as its server judges that, or is rejected.
 *
 * Each row holds one value, so that a reject costs only that one. */
#include "column_samples.h"

#include <stdlib.h>
#include <string.h>

TestSuite(round_trips, .timeout = 240);

enum { SEED = 20240229, DRAWS = 6, IDS_PER_TYPE = 100 };

#define REJECTS "--rejects", "rejects.jsonl", STATS

typedef struct trip {
    database *home;
    const char *place; /* of `home`, for weir */
    const column_sample *samples;
    const char *format; /* NULL through a database */
    bool is_own;
    bool parses_json; /* the other database keeps its worth, and not its spelling */
} trip;

static void make_tables(database *db, const column_sample *samples)
{
    test_random random = {SEED + db->kind};
    const char *columns = "id INTEGER";

    if (db->kind == POSTGRES)
        db_run(db, "CREATE TYPE mood AS ENUM ('glad', '007'); CREATE TYPE pair AS (n int, s text)");
    for (int i = 0; samples[i].type != NULL; i++)
        columns = test_format("%s, c%d %s", columns, i, samples[i].type);
    db_run(db, "CREATE TABLE a (%s); CREATE TABLE b (%s); BEGIN", columns, columns);
    for (int i = 0; samples[i].type != NULL; i++) {
        int id = i * IDS_PER_TYPE;
        const char *value;
        for (const char *const *each = samples[i].values; *each != NULL; each++)
            db_run(db, "INSERT INTO a (id, c%d) VALUES (%d, %s)", i, id++, *each);
        for (int n = 0; n < DRAWS && (value = column_sample_draw(samples[i].family, &random)); n++)
            db_run(db, "INSERT INTO a (id, c%d) VALUES (%d, %s)", i, id++, value);
    }
    db_run(db, "COMMIT");
}

static bool is_json_file(const trip *way)
{
    return way->format != NULL && strncmp(way->format, "json", strlen("json")) == 0;
}

/* Whether a.v and b.v are the same, as SQL. */
static const char *sameness(const trip *way, const column_sample *sample)
{
    bool by_worth =
        !way->is_own && sample->family >= FAMILY_NUMBER && sample->family <= FAMILY_DOUBLE;
    /* A JSON file is compact, and has only one null. */
    bool is_rewritten = sample->family == FAMILY_JSON && is_json_file(way);

    if (sample->family == FAMILY_JSON && way->parses_json && !way->is_own &&
        way->home->kind != SQLITE)
        return way->home->kind == POSTGRES ? "a.v::jsonb IS NOT DISTINCT FROM b.v::jsonb"
                                           : "JSON_COMPACT(a.v) <=> JSON_COMPACT(b.v)";
    if (way->home->kind == POSTGRES)
        return is_rewritten ? "nullif(a.v::jsonb, 'null') IS NOT DISTINCT FROM b.v::jsonb"
               : by_worth   ? "a.v IS NOT DISTINCT FROM b.v"
                            : "a.v::text IS NOT DISTINCT FROM b.v::text";
    if (way->home->is_mysql && is_rewritten)
        return "NULLIF(CAST(a.v AS CHAR), 'null') <=> CAST(b.v AS CHAR)";
    if (way->home->kind == MARIADB)
        return is_rewritten ? "NULLIF(JSON_COMPACT(a.v), 'null') <=> JSON_COMPACT(b.v)"
                            : "a.v <=> b.v AND BINARY a.v <=> BINARY b.v";
    if (sample->family == FAMILY_TIMESTAMP && !way->is_own)
        return "rtrim(replace(a.v, 'T', ' '), '0') IS rtrim(replace(b.v, 'T', ' '), '0')";
    return "a.v IS b.v AND typeof(a.v) = typeof(b.v)";
}

/* A sheet has only one kind of empty cell, which is null. */
static const char *exemption(const trip *way)
{
    if (way->format == NULL || strcmp(way->format, "xlsx") != 0)
        return "";
    return way->home->kind == POSTGRES ? " AND NOT (b.v IS NULL AND a.v::text IN ('', '\\x'))"
                                       : " AND NOT (b.v IS NULL AND length(a.v) = 0)";
}

static const char *find_changes(const trip *way, const char *table)
{
    const char *changes = "";

    for (int i = 0; way->samples[i].type != NULL; i++) {
        const char *rows =
            db_run(way->home,
                   "SELECT a.id, a.v, b.v FROM (SELECT id, c%d AS v FROM a) a"
                   " JOIN (SELECT id, c%d AS v FROM %s) b ON a.id = b.id WHERE NOT (%s)%s",
                   i, i, table, sameness(way, &way->samples[i]), exemption(way));
        if (*rows != '\0')
            changes = test_format("%s%s:\n%.500s", changes, way->samples[i].type, rows);
    }
    return changes;
}

static void judge(const trip *way, const char *table, long rejected, const char *rejects)
{
    database *db = way->home;
    const char *changes = find_changes(way, table);
    const char *lost =
        db_run(db, "SELECT id FROM a WHERE id NOT IN (SELECT id FROM %s) AND id %% %d = 0", table,
               way->is_own ? 1 : IDS_PER_TYPE);

    cr_expect_str_empty(changes, "changed:\n%s", changes);
    cr_expect_str_empty(lost, "these must not be rejected:\n%s%.9000s", lost, rejects);
    cr_expect_eq(db_count(db, table) + rejected, db_count(db, "a"));
    assert_rows(db, test_format("SELECT id FROM %s GROUP BY id HAVING count(*) > 1", table), "");
}

/* Returns the messages, and adds to the count. */
static const char *note_rejects(test_result result, long *rejected)
{
    assert_done(result, "");
    *rejected += stat_of("stats.json", "rejected");
    return result.err;
}

static void set_out(trip *way)
{
    way->samples = column_samples(way->home);
    make_tables(way->home, way->samples);
    /* No value may depend on the session's zone or style. */
    way->place = place_with_summer_time(way->home);
    setenv("PGDATESTYLE", "German", 1);
}

static void through_database(database *db, database_kind kind, bool is_mysql)
{
    trip way = {.home = db,
                .is_own = kind == db->kind && is_mysql == db->is_mysql,
                .parses_json = is_mysql};
    database away = way.is_own ? *db : is_mysql ? database_open_mysql() : database_open(kind);
    long rejected = 0;

    set_out(&way);
    const char *away_place = place_with_summer_time(&away);
    const char *out = note_rejects(test_weir("load", way.place, away_place, "--table", "m",
                                             "--query", "SELECT * FROM a", REJECTS),
                                   &rejected);
    if (way.is_own) {
        cr_expect_str_eq(db_types(db, "m"), db_types(db, "a"));
        judge(&way, "m", rejected, out);
    }
    const char *back = note_rejects(test_weir("load", away_place, way.place, "--table", "b",
                                              "--query", "SELECT * FROM m", REJECTS),
                                    &rejected);
    judge(&way, "b", rejected, test_format("%s%s", out, back));
    if (!way.is_own)
        database_disconnect(&away);
}

static void through_file(database *db, const char *format)
{
    trip way = {.home = db, .format = format};
    const char *file = test_format("m.%s", format), *types = "id: integer";
    long rejected = 0;

    set_out(&way);
    for (int i = 0; way.samples[i].type != NULL; i++)
        if (way.samples[i].family == FAMILY_BYTES && strcmp(format, "csv") != 0 &&
            strcmp(format, "parquet") != 0)
            types = test_format("%s, c%d: bytes", types, i);
    const char *out = note_rejects(
        test_weir("load", way.place, file, "--query", "SELECT * FROM a", REJECTS), &rejected);
    const char *job =
        test_format("source: {%s: {path: %s, types: {%s}}}\ntarget: {%s: {%s: '%s', table: b}}\n"
                    "rejects: {path: rejects.jsonl}\n",
                    format, file, types, db->name, db->kind == SQLITE ? "path" : "url", way.place);
    const char *back = note_rejects(run_job(db, job, STATS), &rejected);
    judge(&way, "b", rejected, test_format("%s%s", out, back));
}

#define THROUGH_DATABASE(name, kind, is_mysql) \
    ON_ALL(round_trips, through_##name)        \
    {                                          \
        through_database(db, kind, is_mysql);  \
    }
#define THROUGH_FILE(format)              \
    ON_ALL(round_trips, through_##format) \
    {                                     \
        through_file(db, #format);        \
    }

THROUGH_DATABASE(sqlite, SQLITE, false)
THROUGH_DATABASE(postgres, POSTGRES, false)
THROUGH_DATABASE(mariadb, MARIADB, false)
THROUGH_DATABASE(mysql, MARIADB, true)
THROUGH_FILE(csv)
THROUGH_FILE(json)
THROUGH_FILE(jsonl)
THROUGH_FILE(xml)
THROUGH_FILE(xlsx)
THROUGH_FILE(parquet)
