/* Loading tables that the target already has. Their rows wait in temporary tables, and go in last.
 *
 * Where foreign keys stay in force they are checked at the end of each statement, so one statement
 * changes all tables, and circular keys need no order. Elsewhere checks.c checks them afterwards.
 */
#include "copy.h"
#include "sql/table/reach.h"

#include <inttypes.h>

void weir__check_existing(weir__copy_job *copy, const weir__copy_table *table)
{
    weir__side *target = &copy->target;
    weir__connection *connection = target->connection;

    if (copy->mode == WEIR__COPY_CREATE) {
        WEIR__WRITE(target, "SELECT 1 FROM %t LIMIT 1", &table->target);
        if (weir__side_count(target) != 0)
            weir__copy_fail(copy,
                            "the target's table already holds rows; give mode replace, upsert "
                            "or append (--mode), or exclude it");
    }
    if (copy->mode == WEIR__COPY_UPSERT && weir__primary_key(table->existing) == NULL)
        weir__copy_fail(copy, "mode upsert finds rows by their primary key, and the target's table "
                              "has none; exclude it, and copy it with mode replace");
    if (copy->status == WEIR_OK)
        weir__side_check(target, connection,
                         weir__catalog_require_rollback(connection, &table->target));
    if (copy->status == WEIR_OK && copy->mode == WEIR__COPY_REPLACE)
        weir__side_check(target, connection,
                         weir__reach_check_table(connection, &table->target, "mode replace"));
}

bool weir__is_loaded(const weir__copy_table *table, const char *column)
{
    return weir__column_set_find(&table->loaded, (weir_name){column, strlen(column)}) >= 0;
}

const weir__copy_index *weir__loaded_key(const weir__copy_table *table)
{
    const weir__copy_index *key = weir__primary_key(table->existing);

    for (size_t i = 0; key != NULL && i < key->part_count; i++)
        if (!weir__is_loaded(table, key->parts[i].column->name))
            return NULL;
    return key;
}

/* Starts a change, as a statement or as a part of the one statement. */
static void start_change(weir__copy_job *copy, const char *kind, size_t number)
{
    weir__side *target = &copy->target;

    if (weir__target_has(copy, WEIR_COPY_CHECKS_KEYS))
        WEIR__WRITE(target, "%s weir_%s_%d AS (", target->sql.text.size == 0 ? "WITH" : ",", kind,
                    (int)number);
    else
        copy->table = copy->tables[number];
}

static void end_change(weir__copy_job *copy)
{
    if (weir__target_has(copy, WEIR_COPY_CHECKS_KEYS))
        WEIR__WRITE(&copy->target, " RETURNING 1)");
    else
        weir__side_run(&copy->target);
}

/* With a key, it deletes only the rows that the source lacks. */
static void delete_rows(weir__copy_job *copy, size_t number, const weir__copy_index *key)
{
    const weir__copy_table *table = copy->tables[number];
    weir__side *target = &copy->target;

    start_change(copy, "deleted", number);
    WEIR__WRITE(target, "DELETE FROM %t", &table->target);
    if (key != NULL) {
        WEIR__WRITE(target, " AS weir_old WHERE NOT EXISTS (SELECT 1 FROM %t weir_new",
                    &table->filled);
        weir__write_match(target, " WHERE ", key);
        WEIR__WRITE(target, ")");
    }
    end_change(copy);
}

static bool is_updated(const weir__copy_table *table, size_t place)
{
    const weir__copy_column *old = weir__find_column(table->existing, table->loaded.names[place]);

    return !weir__is(old->counter.kind, "always");
}

static void write_row(weir__side *target, const weir__copy_table *table, const char *alias)
{
    for (size_t i = 0; i < table->loaded.count; i++)
        WEIR__WRITE(target, "%s%s.%n", i == 0 ? "ROW(" : ", ", alias, table->loaded.names[i]);
    WEIR__WRITE(target, ")::text COLLATE \"C\"");
}

static void update_rows(weir__copy_job *copy, size_t number, const weir__copy_index *key,
                        const char *condition)
{
    const weir__copy_table *table = copy->tables[number];
    weir__side *target = &copy->target;
    bool joins = weir__target_has(copy, WEIR_COPY_UPDATE_JOINS);
    size_t count = 0;

    for (size_t i = 0; i < table->loaded.count; i++) {
        if (!is_updated(table, i))
            continue;
        if (count++ == 0) {
            start_change(copy, "updated", number);
            WEIR__WRITE(target, "%s %t AS weir_old", target->dialect->update, &table->target);
            WEIR__WRITE(target, joins ? ", %t weir_new" : "", &table->filled);
        }
        WEIR__WRITE(target, "%s%s%n = weir_new.%n", count == 1 ? " SET " : ", ",
                    joins ? "weir_old." : "", table->loaded.names[i], table->loaded.names[i]);
    }
    if (count == 0)
        return;
    WEIR__WRITE(target, joins ? "" : " FROM %t weir_new", &table->filled);
    weir__write_match(target, " WHERE ", key);
    /* There, even an update that changes nothing writes the row again. */
    if (target->dialect->flags & WEIR_DB_KEEPS_VERSIONS) {
        WEIR__WRITE(target, " AND %s AND ", condition);
        write_row(target, table, "weir_old");
        WEIR__WRITE(target, " <> ");
        write_row(target, table, "weir_new");
    }
    end_change(copy);
}

/* With a key, it inserts only the rows that the target lacks. */
static void insert_rows(weir__copy_job *copy, size_t number, const weir__copy_index *key,
                        const char *condition)
{
    const weir__copy_table *table = copy->tables[number];
    weir__side *target = &copy->target;
    const char *keep_ids = target->dialect->keep_ids;

    start_change(copy, "inserted", number);
    WEIR__WRITE(target, "%s INTO %t (%c)%s SELECT %c FROM %t weir_new WHERE %s",
                target->dialect->insert, &table->target, &table->loaded,
                keep_ids == NULL ? "" : keep_ids, &table->loaded, &table->filled, condition);
    if (key != NULL) {
        WEIR__WRITE(target, " AND NOT EXISTS (SELECT 1 FROM %t weir_old", &table->target);
        weir__write_match(target, " WHERE ", key);
        WEIR__WRITE(target, ")");
    }
    end_change(copy);
}

static bool is_referred_to(const weir__copy_job *copy, const weir__copy_table *table)
{
    const weir__copy_catalog *catalog = &copy->target.catalog;

    for (size_t i = 0; i < catalog->key_count; i++)
        if (catalog->keys[i].parent == table->existing)
            return true;
    return false;
}

/* Deleting a row costs a search of each table that may refer to it, and can take rows of those with
 * it. So where keys are in force, rows that the source still has are updated in place. */
static void write_changes(weir__copy_job *copy, bool deletes)
{
    bool is_one_statement = weir__target_has(copy, WEIR_COPY_CHECKS_KEYS);

    for (size_t i = 0; i < copy->table_count; i++) {
        const weir__copy_table *table = copy->tables[i];
        const char *condition = "1 = 1";

        if (table->existing == NULL)
            continue;
        bool is_keyed = copy->mode == WEIR__COPY_UPSERT ||
                        (deletes && is_one_statement && is_referred_to(copy, table));
        const weir__copy_index *key = is_keyed ? weir__loaded_key(table) : NULL;

        if (deletes)
            delete_rows(copy, i, key);
        /* This puts the parts of the one statement in order. */
        if (deletes && is_one_statement)
            condition = weir__copy_text(copy, "(SELECT count(*) FROM weir_deleted_%zu) >= 0", i);
        if (key != NULL)
            update_rows(copy, i, key, condition);
        insert_rows(copy, i, key, condition);
    }
    if (is_one_statement)
        WEIR__WRITE(&copy->target, " SELECT");
    copy->table = NULL;
}

/* Rows of other tables must still find their parents. Returns a key by which emptying a table would
 * change such rows, or NULL. */
static const weir__foreign_key *check_other_tables(weir__copy_job *copy,
                                                   const weir__copy_table *table)
{
    const weir__copy_catalog *catalog = &copy->target.catalog;
    const weir__foreign_key *cascade = NULL;

    for (const weir__foreign_key *key = catalog->keys; key < catalog->keys + catalog->key_count;
         key++) {
        if (key->parent != table->existing || (key->child != NULL && key->child->is_chosen))
            continue;
        weir__check_key(copy, key, &key->child_name, &table->filled);
        cascade = weir__changes_rows(key->on_delete) ? key : cascade;
    }
    return cascade;
}

/* Updates in place fail if two rows trade a unique value. All tables are then emptied first. */
static void replace_under_keys(weir__copy_job *copy)
{
    weir__side *target = &copy->target;
    const weir__foreign_key *cascade = NULL;
    const char *cause = NULL;

    for (size_t i = 0; i < copy->table_count; i++) {
        const weir__copy_table *table = copy->tables[i];
        const weir__foreign_key *found =
            table->existing == NULL ? NULL : check_other_tables(copy, table);

        cascade = found != NULL ? found : cascade;
        if (cause == NULL && table->existing != NULL && is_referred_to(copy, table))
            cause = weir__why_not_in_place(copy, table);
    }
    if (cause == NULL) {
        write_changes(copy, true);
        cause = weir__side_try(target, false);
    }
    if (cause == NULL)
        return;
    if (cascade != NULL)
        weir__copy_fail(copy,
                        "the rows cannot be replaced in place (%s), and deleting them would change "
                        "table \"%s\", through a foreign key",
                        cause, cascade->child_name.name);
    for (size_t i = 0; i < copy->table_count; i++)
        if (copy->tables[i]->existing != NULL)
            delete_rows(copy, i, NULL);
    WEIR__RUN(target, " SELECT");
    write_changes(copy, false);
    weir__side_run(target);
}

static void add_under_keys(weir__copy_job *copy)
{
    for (size_t i = 0; copy->mode == WEIR__COPY_UPSERT && i < copy->table_count; i++) {
        const char *cause = copy->tables[i]->existing == NULL
                                ? NULL
                                : weir__why_not_in_place(copy, copy->tables[i]);

        if (cause != NULL)
            weir__copy_fail(copy, "the rows cannot be updated in place (%s); give mode replace",
                            cause);
    }
    write_changes(copy, false);
    weir__side_run(&copy->target);
}

void weir__merge(weir__copy_job *copy)
{
    weir__side *target = &copy->target;
    bool has_any = false, is_upsert = copy->mode == WEIR__COPY_UPSERT;

    for (size_t i = 0; i < copy->table_count; i++) {
        copy->table = copy->tables[i];
        has_any |= copy->table->existing != NULL;
        if (copy->table->existing != NULL && is_upsert && weir__loaded_key(copy->table) == NULL)
            weir__copy_fail(copy, "the source lacks a column of the target's primary key");
    }
    copy->table = NULL;
    if (!has_any || copy->status != WEIR_OK)
        return;
    if (target->copier->restore_zone != NULL)
        WEIR__RUN(target, "%s", target->copier->restore_zone);
    if (!weir__target_has(copy, WEIR_COPY_CHECKS_KEYS))
        write_changes(copy, copy->mode == WEIR__COPY_REPLACE);
    else if (copy->mode == WEIR__COPY_REPLACE)
        replace_under_keys(copy);
    else
        add_under_keys(copy);
    if (copy->status == WEIR_OK)
        weir__side_check(target, target->connection, weir__check_deferred(target->connection));
}
