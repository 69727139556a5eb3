#include "progress_table.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

void weir__share_append(weir_buffer *paths, size_t rank, size_t count)
{
    if (count > 1)
        weir_buffer_printf(paths, "rank %zu of %zu\n", rank, count);
}

/* Real paths start with a slash. */
weir__share weir__share_of(const weir__progress_entry *entry)
{
    const char *line = strstr(entry->paths, "\nrank ");
    char *end;

    if (line == NULL)
        return (weir__share){strlen(entry->paths), 0, 1};

    weir__share share = {(size_t)(line + 1 - entry->paths),
                         strtoul(line + strlen("\nrank "), &end, 10), 0};
    if (strncmp(end, " of ", strlen(" of ")) == 0)
        share.count = strtoul(end + strlen(" of "), NULL, 10);
    return share;
}

static weir_value number(uint64_t bits)
{
    return weir_value_integer((int64_t)bits);
}

static weir_value text(const char *string)
{
    return weir_value_text(string, strlen(string));
}

static uint64_t bits_of(const weir_value *value)
{
    return value->type == WEIR_INTEGER ? (uint64_t)value->integer : 0;
}

static weir__statement new_statement(const weir__progress_table *progress)
{
    return (weir__statement){.dialect = progress->connection->dialect, .prepared.once = true};
}

typedef struct reading {
    weir_pool *pool;
    weir_buffer *list;
} reading;

static bool read_number(void *found, const weir_value *row, size_t width)
{
    (void)width;
    *(uint64_t *)found = bits_of(&row[0]);
    return true;
}

static bool read_entry(void *arg, const weir_value *row, size_t width)
{
    const reading *into = arg;
    weir__progress_entry entry = {
        .id = bits_of(&row[0]),
        .job = bits_of(&row[1]),
        .paths = weir__pool_value(into->pool, &row[2]),
        .tables = weir__pool_value(into->pool, &row[3]),
        .content = bits_of(&row[4]),
        .content_size = bits_of(&row[5]),
        .at = {bits_of(&row[6]), bits_of(&row[7]), bits_of(&row[8])},
        .finished = bits_of(&row[9]) != 0,
        .stamp = bits_of(&row[10]),
        .memory = weir__pool_value(into->pool, &row[11]),
    };

    (void)width;
    weir_buffer_append(into->list, &entry, sizeof entry);
    return entry.paths && entry.tables && entry.memory && !into->list->failed;
}

static bool read_refusal(void *arg, const weir_value *row, size_t width)
{
    const reading *into = arg;
    weir__refusal refusal = {{bits_of(&row[0]), bits_of(&row[1]), 0},
                             weir__pool_value(into->pool, &row[2])};

    (void)width;
    weir_buffer_append(into->list, &refusal, sizeof refusal);
    return refusal.reason != NULL && !into->list->failed;
}

static weir_db_result read_entries(weir__progress_table *progress)
{
    weir__statement query = new_statement(progress);
    uint64_t version = 0;

    weir__statement_add(&query, "SELECT max(version) FROM %t", &progress->name);
    weir_db_result result =
        weir__query_once(progress->connection, &query, NULL, read_number, &version);
    if (result != WEIR_DB_OK)
        return result;
    if (version > FORMAT_VERSION)
        return weir_db_fail(progress->connection->link, WEIR_DB_FAILED,
                            "weir_progress has format version %ju, and this weir reads up to "
                            "version %d; use a newer weir",
                            (uintmax_t)version, FORMAT_VERSION);
    weir__statement_add(&query,
                        "SELECT load_id, job, paths, targets, content, content_size, records, part,"
                        " consumed, finished, stamp, memory FROM %t WHERE entry = 0",
                        &progress->name);
    result = weir__query_once(progress->connection, &query, NULL, read_entry,
                              &(reading){&progress->pool, &progress->list});
    progress->entries = (const weir__progress_entry *)progress->list.data;
    progress->count = result == WEIR_DB_OK ? progress->list.size / sizeof *progress->entries : 0;
    return result;
}

weir_db_result weir__progress_open(weir__progress_table *progress, weir__connection *connection)
{
    weir_buffer home = {0};

    /* The schema is spelled out, as a job's own statements may go on to choose another. */
    *progress = (weir__progress_table){.connection = connection,
                                       .update.dialect = connection->dialect,
                                       .refuse.dialect = connection->dialect};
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
    return result == WEIR_DB_OK && progress->exists ? read_entries(progress) : result;
}

void weir__progress_close(weir__progress_table *progress)
{
    weir__statement_free(&progress->update);
    weir__statement_free(&progress->refuse);
    weir_buffer_free(&progress->list);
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
    return weir__execute_once(progress->connection, &create);
}

weir_db_result weir__progress_read_refusals(weir__progress_table *progress, uint64_t id,
                                            weir_buffer *refusals)
{
    weir__statement query = new_statement(progress);

    weir__statement_add(&query,
                        "SELECT records, part, reason FROM %t WHERE load_id = %? AND entry > 0"
                        " ORDER BY records, part",
                        &progress->name);
    return weir__query_once(progress->connection, &query, (weir_value[]){number(id)}, read_refusal,
                            &(reading){&progress->pool, refusals});
}

weir_db_result weir__progress_read_stamp(weir__progress_table *progress, uint64_t id,
                                         uint64_t *stamp)
{
    weir__statement query = new_statement(progress);
    bool exists;

    *stamp = 0;
    weir_db_result result = weir__catalog_exists(progress->connection, &progress->name, &exists);
    if (result != WEIR_DB_OK || !exists)
        return result;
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
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}

static weir_db_result insert(weir__progress_table *progress, const weir__progress_entry *entry)
{
    weir__statement statement = new_statement(progress);

    weir__statement_add(&statement,
                        "INSERT INTO %t (load_id, entry, version, job, paths, targets, records,"
                        " part, stamp) VALUES (%?, 0, %d, %?, %?, %?, 0, 0, 0)",
                        &progress->name, FORMAT_VERSION);
    return change(progress, &statement,
                  (weir_value[]){number(entry->id), number(entry->job), text(entry->paths),
                                 text(entry->tables)});
}

weir_db_result weir__progress_write(weir__progress_table *progress,
                                    const weir__progress_entry *entry, uint64_t previous)
{
    weir_db_link *link = progress->connection->link;
    weir_db_result result = previous == 0 ? insert(progress, entry) : WEIR_DB_OK;

    if (result != WEIR_DB_OK)
        return result;
    if (progress->update.text.size == 0)
        weir__statement_add(&progress->update,
                            "UPDATE %t SET job = %?, paths = %?, targets = %?, content = %?,"
                            " content_size = %?,"
                            " records = %?, part = %?, consumed = %?, finished = %?, stamp = %?,"
                            " memory = %? WHERE load_id = %? AND entry = 0 AND stamp = %?",
                            &progress->name);
    link->changed = 0;
    result =
        change(progress, &progress->update,
               (weir_value[]){number(entry->job), text(entry->paths), text(entry->tables),
                              number(entry->content), number(entry->content_size),
                              number(entry->at.records), number(entry->at.part),
                              number(entry->at.hash), number(entry->finished), number(entry->stamp),
                              text(entry->memory), number(entry->id), number(previous)});
    if (result == WEIR_DB_OK && link->changed != 1)
        return weir_db_fail(link, WEIR_DB_FAILED,
                            "another run has changed this load's row in weir_progress");
    return result;
}

weir_db_result weir__progress_write_refusal(weir__progress_table *progress, uint64_t id,
                                            uint64_t entry, const weir__refusal *refusal)
{
    size_t size = weir_text_valid_prefix(refusal->reason, strlen(refusal->reason));

    if (progress->refuse.text.size == 0)
        weir__statement_add(&progress->refuse,
                            "INSERT INTO %t (load_id, entry, version, records, part, reason)"
                            " VALUES (%?, %?, %d, %?, %?, %?)",
                            &progress->name, FORMAT_VERSION);
    return change(progress, &progress->refuse,
                  (weir_value[]){number(id), number(entry), number(refusal->at.records),
                                 number(refusal->at.part), weir_value_text(refusal->reason, size)});
}

weir_db_result weir__progress_forget(weir__progress_table *progress, uint64_t id)
{
    weir__statement statement = new_statement(progress);

    weir__statement_add(&statement, "DELETE FROM %t WHERE load_id = %?", &progress->name);
    return change(progress, &statement, (weir_value[]){number(id)});
}

weir_db_result weir__progress_rename(weir__progress_table *progress, uint64_t id, uint64_t new_id)
{
    weir__statement statement = new_statement(progress);

    weir__statement_add(&statement, "UPDATE %t SET load_id = %? WHERE load_id = %?",
                        &progress->name);
    return change(progress, &statement, (weir_value[]){number(new_id), number(id)});
}
