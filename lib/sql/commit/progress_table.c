#include "progress_table.h"

#include <string.h>

#define COLUMNS                                                                                \
    "version, job, paths, targets, content, content_size, records, part, consumed, finished, " \
    "stamp, memory, reason, load_id, entry"

enum { COLUMN_COUNT = 15 };

static weir_value number(uint64_t bits)
{
    return weir_value_integer((int64_t)bits);
}

static weir_value text(const char *string)
{
    return string == NULL ? (weir_value){.type = WEIR_NULL}
                          : weir_value_text(string, weir_text_valid_prefix(string, strlen(string)));
}

static uint64_t bits_of(const weir_value *value)
{
    return value->type == WEIR_INTEGER ? (uint64_t)value->integer : 0;
}

static const char *text_of(weir_pool *pool, const weir_value *value)
{
    return value->type == WEIR_NULL ? "" : weir__pool_value(pool, value);
}

static weir__statement new_statement(const weir__progress_table *progress)
{
    return (weir__statement){.dialect = progress->connection->dialect, .prepared.once = true};
}

typedef struct reading {
    weir_pool *pool;
    weir_buffer *rows;
} reading;

static bool read_number(void *found, const weir_value *row, size_t width)
{
    (void)width;
    *(uint64_t *)found = bits_of(&row[0]);
    return true;
}

static bool read_row(void *arg, const weir_value *values, size_t width)
{
    const reading *into = arg;
    weir__progress_row row = {.version = bits_of(&values[0]),
                              .job = bits_of(&values[1]),
                              .paths = text_of(into->pool, &values[2]),
                              .targets = text_of(into->pool, &values[3]),
                              .content = bits_of(&values[4]),
                              .content_size = bits_of(&values[5]),
                              .records = bits_of(&values[6]),
                              .part = bits_of(&values[7]),
                              .consumed = bits_of(&values[8]),
                              .finished = bits_of(&values[9]),
                              .stamp = bits_of(&values[10]),
                              .memory = text_of(into->pool, &values[11]),
                              .reason = text_of(into->pool, &values[12]),
                              .load_id = bits_of(&values[13]),
                              .entry = bits_of(&values[14])};

    (void)width;
    weir_buffer_append(into->rows, &row, sizeof row);
    return row.paths && row.targets && row.memory && row.reason && !into->rows->failed;
}

static weir_db_result check_version(weir__progress_table *progress)
{
    weir__statement query = new_statement(progress);
    uint64_t version = 0;

    weir__statement_add(&query, "SELECT max(version) FROM %t", &progress->name);
    weir_db_result result =
        weir__query_once(progress->connection, &query, NULL, read_number, &version);
    if (result != WEIR_DB_OK || version <= WEIR__PROGRESS_VERSION)
        return result;
    return weir_db_fail(progress->connection->link, WEIR_DB_FAILED,
                        "weir_progress has format version %ju, and this weir reads up to "
                        "version %d; use a newer weir",
                        (uintmax_t)version, WEIR__PROGRESS_VERSION);
}

/* Leaves the rows of version 1 in their list, and moves the others to theirs. */
static weir_db_result read_runs(weir__progress_table *progress)
{
    weir__statement query = new_statement(progress);
    size_t old_count = 0;

    weir__statement_add(&query, "SELECT " COLUMNS " FROM %t WHERE entry = 0", &progress->name);
    weir_db_result result = weir__query_once(progress->connection, &query, NULL, read_row,
                                             &(reading){&progress->pool, &progress->old_list});
    if (result != WEIR_DB_OK)
        return result;

    weir__progress_row *rows = (weir__progress_row *)progress->old_list.data;
    for (size_t i = 0; i < progress->old_list.size / sizeof *rows; i++) {
        weir__run_entry run = weir__run_entry_of(&rows[i]);
        if (rows[i].version == WEIR__PROGRESS_VERSION)
            weir_buffer_append(&progress->run_list, &run, sizeof run);
        else
            rows[old_count++] = rows[i];
    }
    if (progress->run_list.failed)
        return weir_db_no_memory(progress->connection->link);
    progress->old_loads = rows;
    progress->old_count = old_count;
    progress->runs = (const weir__run_entry *)progress->run_list.data;
    progress->run_count = progress->run_list.size / sizeof *progress->runs;
    return WEIR_DB_OK;
}

weir_db_result weir__progress_prepare(weir__progress_table *progress)
{
    weir__connection *connection = progress->connection;
    const weir_db_dialect *dialect = connection->dialect;
    weir_buffer unused = {0};

    if (dialect->prepare_progress == NULL || connection->where.read_only)
        return WEIR_DB_OK;
    weir_db_result result =
        weir__ask_text(connection, dialect->name_progress, &progress->name.schema, 1, &unused);
    weir_buffer_free(&unused);
    if (result == WEIR_DB_OK)
        result = weir__execute(connection, dialect->prepare_progress);
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}

weir_db_result weir__progress_open(weir__progress_table *progress, weir__connection *connection)
{
    weir_buffer home = {0};

    /* The schema is spelled out, as a job's own statements may go on to choose another. */
    *progress = (weir__progress_table){.connection = connection,
                                       .insert.dialect = connection->dialect,
                                       .update.dialect = connection->dialect};
    weir_db_result result =
        weir__ask_text(connection, connection->dialect->home_query, NULL, 0, &home);
    progress->name = (weir__table_name){
        weir_pool_text(&progress->pool, home.data == NULL ? "" : home.data, home.size),
        "weir_progress"};
    weir_buffer_free(&home);

    if (result == WEIR_DB_OK && progress->name.schema == NULL)
        result = weir_db_no_memory(connection->link);
    if (result == WEIR_DB_OK)
        result = weir__catalog_exists(connection, &progress->name, &progress->exists);
    if (result != WEIR_DB_OK || !progress->exists)
        return result;
    result = weir__progress_prepare(progress);
    if (result == WEIR_DB_OK)
        result = check_version(progress);
    return result == WEIR_DB_OK ? read_runs(progress) : result;
}

void weir__progress_close(weir__progress_table *progress)
{
    weir__statement_free(&progress->insert);
    weir__statement_free(&progress->update);
    weir_buffer_free(&progress->run_list);
    weir_buffer_free(&progress->old_list);
    weir_buffer_free(&progress->text);
    weir_pool_free(&progress->pool);
}

weir_db_result weir__progress_create(weir__progress_table *progress)
{
    weir__statement create = new_statement(progress);
    const char *long_text = create.dialect->types[WEIR_TEXT];

    weir__statement_add(&create,
                        "CREATE TABLE IF NOT EXISTS %t (load_id BIGINT NOT NULL,"
                        " entry BIGINT NOT NULL, version INTEGER NOT NULL, job BIGINT, paths %s,"
                        " targets %s, content BIGINT, content_size BIGINT, records BIGINT NOT NULL,"
                        " part BIGINT NOT NULL, consumed BIGINT, finished INTEGER, stamp BIGINT,"
                        " memory %s, reason %s, PRIMARY KEY (load_id, entry))%s",
                        &progress->name, long_text, long_text, long_text, long_text,
                        create.dialect->table_options);
    weir_db_result result = weir__execute_once(progress->connection, &create);
    return result == WEIR_DB_OK ? weir__progress_prepare(progress) : result;
}

weir_db_result weir__progress_read(weir__progress_table *progress, uint64_t load_id,
                                   weir_buffer *rows)
{
    weir__statement query = new_statement(progress);

    weir__statement_add(&query, "SELECT " COLUMNS " FROM %t WHERE load_id = %? AND entry <> 0",
                        &progress->name);
    return weir__query_once(progress->connection, &query, (weir_value[]){number(load_id)}, read_row,
                            &(reading){&progress->pool, rows});
}

weir_db_result weir__progress_read_stamp(weir__progress_table *progress, uint64_t id,
                                         uint64_t *stamp)
{
    weir__statement query = new_statement(progress);

    *stamp = 0;
    weir__statement_add(&query, "SELECT stamp FROM %t WHERE load_id = %? AND entry = 0",
                        &progress->name);
    return weir__query_once(progress->connection, &query, (weir_value[]){number(id)}, read_number,
                            stamp);
}

static weir_db_result change(weir__progress_table *progress, weir__statement *statement,
                             const weir_value *parameters)
{
    weir_db_result result = weir__queue(progress->connection, statement, parameters, 1);

    if (result == WEIR_DB_OK)
        result = weir__drain(progress->connection);
    if (statement->prepared.once)
        weir__statement_free(statement);
    return result;
}

static void compose_writes(weir__progress_table *progress)
{
    weir__statement_add(&progress->insert, "INSERT INTO %t (" COLUMNS ") VALUES ", &progress->name);
    weir__statement_add_rows(&progress->insert, 1, COLUMN_COUNT);
    weir__statement_add(&progress->update,
                        "UPDATE %t SET version = %?, job = %?, paths = %?, targets = %?,"
                        " content = %?, content_size = %?, records = %?, part = %?, consumed = %?,"
                        " finished = %?, stamp = %?, memory = %?, reason = %?"
                        " WHERE load_id = %? AND entry = %? AND stamp = %?",
                        &progress->name);
}

weir_db_result weir__progress_write(weir__progress_table *progress, const weir__progress_row *row,
                                    uint64_t previous)
{
    weir_db_link *link = progress->connection->link;

    if (progress->text.failed)
        return weir_db_no_memory(link);
    if (progress->update.prepared.parameter_count == 0)
        compose_writes(progress);

    const weir_value values[] = {number(WEIR__PROGRESS_VERSION),
                                 number(row->job),
                                 text(row->paths),
                                 text(row->targets),
                                 number(row->content),
                                 number(row->content_size),
                                 number(row->records),
                                 number(row->part),
                                 number(row->consumed),
                                 number(row->finished),
                                 number(row->stamp),
                                 text(row->memory),
                                 text(row->reason),
                                 number(row->load_id),
                                 number(row->entry),
                                 number(previous)};
    link->changed = 0;
    weir_db_result result =
        change(progress, previous == 0 ? &progress->insert : &progress->update, values);
    if (result == WEIR_DB_REFUSED)
        return weir_db_fail(link, WEIR_DB_FAILED,
                            "another run may have loaded the same input, as weir_progress refused "
                            "this one's row: %s",
                            link->error.message);
    if (result == WEIR_DB_OK && previous != 0 && link->changed != 1)
        return weir_db_fail(link, WEIR_DB_FAILED,
                            "another run has changed this load's row in weir_progress");
    return result;
}

static weir_db_result change_load(weir__progress_table *progress, const char *format, uint64_t id)
{
    weir__statement statement = new_statement(progress);

    weir__statement_add(&statement, format, &progress->name);
    weir_db_result result = change(progress, &statement, (weir_value[]){number(id)});
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}

weir_db_result weir__progress_delete(weir__progress_table *progress, uint64_t load_id)
{
    return change_load(progress, "DELETE FROM %t WHERE load_id = %?", load_id);
}

weir_db_result weir__progress_forget(weir__progress_table *progress, uint64_t load_id)
{
    return change_load(progress, "UPDATE %t SET memory = '' WHERE load_id = %? AND memory <> ''",
                       load_id);
}
