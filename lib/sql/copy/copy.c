/* The order of a copy's work, and how it is kept all at once.
 *
 * All that changes the target happens in one transaction, on one connection. Only staging tables
 * are made and filled before it, over several connections, and nobody else uses those. They become
 * the new tables by being renamed: in the transaction, or, where DDL commits, in one statement
 * right after it. */
#include "copy.h"

#include "sql/commit/resume.h"
#include "sql/common/fingerprint.h"
#include "sql/connection/catalog.h"

/* Below this size, in bytes, more connections cost more than they save. */
enum { LARGE_TABLE = 1 << 20 };
enum { BUSY_TRIES = 300, BUSY_PAUSE_MS = 100, DISCARD_TRIES = 500, DISCARD_PAUSE_MS = 20 };

typedef void table_step(weir__copy_job *copy, const weir__copy_table *table);

static bool ddl_commits(const weir__copy_job *copy)
{
    return copy->target.dialect->flags & WEIR_DB_DDL_COMMITS;
}

static void for_tables(weir__copy_job *copy, table_step *step, bool only_new)
{
    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++) {
        copy->table = copy->tables[i];
        if (!only_new || weir__is_new(copy->table))
            step(copy, copy->table);
    }
    copy->table = NULL;
}

static bool try_advisory_lock(weir__side *side, uint64_t key)
{
    weir__connection *connection = side->connection;
    bool taken = true;

    if (side->copy->status == WEIR_OK)
        weir__side_check(side, connection,
                         connection->driver->claim(connection->link, key, &taken));
    return taken;
}

/* However the two addresses are spelt, only one database would refuse the same advisory lock twice.
 * Then copies into one database take turns. */
static void lock_target(weir__copy_job *copy)
{
    weir__side *source = &copy->source, *target = &copy->target;
    uint64_t key = weir__fresh_number();

    try_advisory_lock(target, weir__hash_text(key, target->catalog.home));
    if (copy->same_driver && !try_advisory_lock(source, weir__hash_text(key, source->catalog.home)))
        weir__copy_fail(copy, "the source and the target are the same database");
    key = weir__hash_text(weir__hash_text(0, "copy"), target->catalog.home);
    if (copy->status == WEIR_OK)
        weir__side_check(target, target->connection,
                         weir__advisory_lock_wait(copy->context, target->connection, key));
}

void weir__copy_plan(weir__copy_job *copy)
{
    weir__side *source = &copy->source, *target = &copy->target;
    bool changes_rows = copy->mode == WEIR__COPY_REPLACE || copy->mode == WEIR__COPY_UPSERT;

    weir__side_connect(source);
    weir__side_connect(target);
    if (copy->status != WEIR_OK)
        return;
    copy->same_driver = source->copier == target->copier;
    copy->same_system = weir__is(source->dialect->storage.system, target->dialect->storage.system);
    lock_target(copy);
    if (copy->status == WEIR_OK && !weir_context_settings(copy->context)->dry_run)
        weir__staging_sweep(target->connection);

    weir__take_snapshot(copy);
    weir__omit_others(copy);
    weir__match_tables(copy);
    if (changes_rows)
        weir__read_keys(target, WEIR_COPY_OUTSIDE_KEYS);
    if (copy->status != WEIR_OK)
        return;
    weir__plan_extensions(copy);
    weir__plan_objects(copy);
    weir__plan_keys(copy);
    weir__design_columns(copy);
    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++) {
        weir__copy_table *table = copy->tables[i];

        table->filled = table->target;
        if (weir__is_new(table))
            weir__plan_counters(copy, table);
    }
}

static void create_table(weir__copy_job *copy, weir__copy_table *table)
{
    copy->table = table;
    weir__write_table(copy, table);
    weir__side_run(&copy->target);
    weir__start_counter(copy, table);
    weir__bind_columns(copy, table);
}

/* Other connections cannot see a schema or a type that the transaction is to make, and a replica
 * would stop at the rows of a table that it lacks. */
static bool gains_by_staging(weir__copy_job *copy, const weir__copy_table *table)
{
    weir__side *target = &copy->target;
    bool is_published = false;

    if (table->size < LARGE_TABLE || copy->connections == 1 ||
        (target->dialect->flags & WEIR_DB_IS_FILE) || !weir__has_schema(copy, table->target.schema))
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].has_new_type)
            return false;
    return copy->status == WEIR_OK &&
           weir__side_check(target, target->connection,
                            weir__catalog_test(target->connection, target->dialect->published_query,
                                               &table->target, &is_published)) &&
           !is_published;
}

static void fill_staging_tables(weir__copy_job *copy)
{
    uint64_t size = 0;

    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++) {
        weir__copy_table *table = copy->tables[i];

        if (!weir__is_new(table) || !(ddl_commits(copy) || gains_by_staging(copy, table)))
            continue;
        table->staging_key = weir__fresh_number();
        try_advisory_lock(&copy->target, table->staging_key);
        weir__staging_name(&table->staging, &table->target, table->staging_key);
        table->filled = table->staging.table;
        create_table(copy, table);
        size += table->size;
    }
    copy->table = NULL;

    size_t wanted = weir_tasks_width(copy->tasks);
    if (size >= LARGE_TABLE) {
        weir__add_writers(copy, wanted < copy->connections ? wanted : copy->connections);
        weir__add_readers(copy, copy->target.connection_count);
    }
    weir__transfer(copy, true);
    weir__side_keep(&copy->target, 1);
    weir__side_keep(&copy->source, 1);
}

/* Only a file says that it is busy in place of waiting. */
static weir_db_result insist(weir__connection *connection,
                             weir_db_result (*call)(weir__connection *connection))
{
    weir_db_result result = call(connection);

    for (int i = 0;
         result == WEIR_DB_BUSY && (connection->dialect->flags & WEIR_DB_IS_FILE) &&
         i < BUSY_TRIES && weir__connection_pause(connection, BUSY_PAUSE_MS) == WEIR_DB_OK;
         i++)
        result = call(connection);
    return result;
}

static void make_room(weir__copy_job *copy, weir__copy_table *table, size_t number)
{
    weir__side *target = &copy->target;

    copy->table = table;
    if (table->existing != NULL) {
        table->filled = (weir__table_name){"", weir__copy_text(copy, "weir_copy_%zu", number)};
        weir__bind_columns(copy, table);
        WEIR__RUN(target, "CREATE TEMPORARY TABLE %t AS SELECT %c FROM %t LIMIT 0", &table->filled,
                  &table->loaded, &table->target);
    } else if (table->staging_key == 0) {
        create_table(copy, table);
    } else if (!ddl_commits(copy)) {
        weir__side_check(target, target->connection,
                         weir__staging_rename(target->connection, &table->staging, &table->target));
        table->filled = table->target;
    }
    copy->table = NULL;
}

static void build(weir__copy_job *copy)
{
    for_tables(copy, weir__build_indexes, true);
    weir__build_foreign_keys(copy);
    for_tables(copy, weir__add_defaults, true);
    for_tables(copy, weir__add_counters, true);
}

/* What weir_progress says of a table is untrue once the copy has filled it anew, and an increment
 * that went on from its cursor would double rows. So the transaction starts by forgetting it. */
static void begin(weir__copy_job *copy)
{
    weir__side *target = &copy->target;
    weir__connection *connection = target->connection;
    weir__resume resume = {0};
    weir_db_result result = weir__resume_read(&resume, connection);

    for (size_t i = 0; i < copy->table_count && result == WEIR_DB_OK; i++) {
        const weir__copy_table *table = copy->tables[i];
        bool is_anew = weir__is_new(table) || copy->mode == WEIR__COPY_REPLACE;

        result = weir__resume_add_copied(&resume, &table->target, is_anew);
    }
    if (result == WEIR_DB_OK)
        result = insist(connection, weir__begin);
    if (result == WEIR_DB_OK)
        result = weir__resume_forget_refilled(&resume);
    weir__side_check(target, connection, result);
    weir__resume_close(&resume);
}

void weir__copy_run(weir__copy_job *copy)
{
    copy->status = weir_tasks_create(copy->context, &copy->tasks);
    if (copy->status != WEIR_OK)
        return;
    fill_staging_tables(copy);
    if (ddl_commits(copy))
        build(copy);

    if (copy->status == WEIR_OK)
        begin(copy);
    weir__install_extensions(copy);
    weir__create_objects(copy);
    for (size_t i = 0; i < copy->table_count && copy->status == WEIR_OK; i++)
        make_room(copy, copy->tables[i], i);
    weir__transfer(copy, false);
    weir__merge(copy);
    for_tables(copy, weir__check_count, false);
    if (copy->verify)
        for_tables(copy, weir__verify_table, false);

    weir__recount *recount = weir__start_recount(copy);
    if (!ddl_commits(copy))
        build(copy);
    weir__finish_recount(copy, recount);
    weir__side_keep(&copy->source, 0);
    weir__check_keys(copy);
    weir__finish_objects(copy);
    for_tables(copy, weir__move_counters, false);
}

static void commit(weir__copy_job *copy)
{
    weir__side *target = &copy->target;
    weir__connection *connection = target->connection;
    weir_db_result result = insist(connection, weir__commit);
    size_t renamed = 0;

    if (result == WEIR_DB_LOST)
        weir__copy_fail(copy, "the connection to the target was lost during the commit, so look "
                              "whether the copy is there");
    if (!weir__side_check(target, connection, result))
        return;
    for (size_t i = 0; ddl_commits(copy) && i < copy->table_count; i++)
        if (weir__is_new(copy->tables[i]))
            WEIR__WRITE(target, renamed++ == 0 ? "RENAME TABLE %t TO %t" : ", %t TO %t",
                        &copy->tables[i]->filled, &copy->tables[i]->target);
    connection->link->context = NULL;
    if (renamed == 0 || (result = weir__execute_once(connection, &target->sql)) == WEIR_DB_OK)
        return;
    if (renamed < copy->table_count)
        weir__copy_fail(copy,
                        "the tables that the target had were loaded, but the new ones could not be "
                        "put in place: %s",
                        connection->link->error.message);
    weir__side_check(target, connection, result);
}

/* The old connection may be lost, or in the middle of its rows. Its advisory locks end with it.
 * Returns whether all are gone. */
static bool drop_staging_tables(weir__copy_job *copy)
{
    weir__connection *connection = copy->target.connection;
    bool is_fresh = false;

    connection->link->context = NULL;
    for (size_t i = 0; i < copy->table_count; i++) {
        const weir__copy_table *table = copy->tables[i];
        bool taken = false;

        if (table->staging_key == 0)
            continue;
        if (!is_fresh && (weir__connection_reopen(connection) != WEIR_DB_OK ||
                          copy->target.copier->set_up(connection->link, false) != WEIR_DB_OK))
            return false;
        is_fresh = true;
        for (int tries = 0; connection->driver->claim(connection->link, table->staging_key,
                                                      &taken) == WEIR_DB_OK &&
                            !taken && tries < DISCARD_TRIES;
             tries++)
            (void)weir__connection_pause(connection, DISCARD_PAUSE_MS);
        if (!taken || weir__staging_drop(connection, &table->staging.table) != WEIR_DB_OK)
            return false;
    }
    return true;
}

void weir__copy_end(weir__copy_job *copy, bool keep)
{
    weir__side_keep(&copy->source, 0);
    if (copy->target.connection != NULL) {
        weir__side_keep(&copy->target, 1);
        if (keep)
            commit(copy);
        if ((!keep || copy->status != WEIR_OK) && !drop_staging_tables(copy))
            weir_context_log(copy->context,
                             "tables named weir_stage_... could not be dropped from the target; "
                             "the next copy tries again");
    }
    weir__side_keep(&copy->target, 0);
    weir_tasks_destroy(copy->tasks);
    copy->tasks = NULL;
}
