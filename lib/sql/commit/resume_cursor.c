/* What an input with a cursor keeps in weir_progress beside its entry, and when it may start.
 *
 * A cursor may be longer than a server takes in one statement, so a long one is stored in pieces.
 *
 * The records after the cursor may come in another order each time, so a count cannot say which of
 * them an unfinished run has committed. Each of its commits stores a hash of each row instead, and
 * a rerun skips one row for each hash. The last commit deletes them. An upsert needs none. */
#include "resume.h"
#include "sql/common/fingerprint.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT_CURSOR = 4096, PIECE_SIZE = WEIR__HASH_LETTERS * 40000 };

/* The entry holds this in place of a cursor that is stored in pieces. No real cursor has a line
 * feed. */
static const char in_pieces[] = "\n";

static uint64_t pieces_id(uint64_t input)
{
    return weir__hash_text(input, "cursor");
}

static uint64_t rows_id(uint64_t input)
{
    return weir__hash_text(input, "rows");
}

bool weir__resume_is_unordered(const weir__resume *resume, size_t input)
{
    return input < resume->history.count && resume->history.matches[input].hash_record != NULL;
}

static int by_entry(const void *a, const void *b)
{
    uint64_t x = ((const weir__progress_row *)a)->entry, y = ((const weir__progress_row *)b)->entry;

    return (x > y) - (x < y);
}

static const char *join_pieces(weir_pool *pool, weir__progress_row *rows, size_t count)
{
    size_t size = 0;

    qsort(rows, count, sizeof *rows, by_entry);
    for (size_t i = 0; i < count; i++)
        size += strlen(rows[i].memory);

    char *whole = weir_pool_alloc(pool, size + 1, 1), *end = whole;
    for (size_t i = 0; whole != NULL && i < count; i++)
        end = stpcpy(end, rows[i].memory);
    return whole;
}

weir_status weir__resume_read_cursor(weir_context *context, weir__resume *resume,
                                     weir_position *position)
{
    weir_buffer list = {0};

    if (position->cursor == NULL || strcmp(position->cursor, in_pieces) != 0)
        return WEIR_OK;

    weir_status status = weir__resume_read_rows(context, resume, pieces_id(position->id), &list);
    weir__progress_row *rows = (weir__progress_row *)list.data;
    size_t count = list.size / sizeof *rows;
    if (status == WEIR_OK && (count == 0 || rows->records != count))
        status = weir_context_fail(context,
                                   "weir_progress has lost a part of the cursor of %s; delete all "
                                   "of that load's rows there to start from the top",
                                   position->name);
    else if (status == WEIR_OK && !(position->cursor = join_pieces(&resume->pool, rows, count)))
        status = WEIR_NO_MEMORY;
    weir_buffer_free(&list);
    return status;
}

/* The pieces' entries count up from `first`. */
static weir_db_result write_pieces(weir__resume *resume, uint64_t id, uint64_t first,
                                   const char *text, size_t size)
{
    weir_buffer *piece = &resume->progress.text;
    size_t count = (size + PIECE_SIZE - 1) / PIECE_SIZE;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < count && result == WEIR_DB_OK; i++) {
        piece->size = 0;
        weir_buffer_printf(piece, "%.*s", PIECE_SIZE, text + i * PIECE_SIZE);
        weir__progress_row row = {.load_id = id,
                                  .entry = first + i,
                                  .targets = resume->mine.tables,
                                  .records = count,
                                  .memory = piece->data};
        result = weir__progress_write(&resume->progress, &row, 0);
    }
    return result;
}

weir_db_result weir__resume_store_cursor(weir__resume *resume, weir_position *position, bool is_new)
{
    const char *cursor = position->cursor;
    weir_db_result result = WEIR_DB_OK;

    if (cursor == NULL)
        return WEIR_DB_OK;
    if (is_new)
        result = weir__progress_delete(&resume->progress, pieces_id(position->id));
    if (is_new && result == WEIR_DB_OK)
        result = weir__progress_delete(&resume->progress, rows_id(position->id));
    if (result != WEIR_DB_OK || strnlen(cursor, SHORT_CURSOR) < SHORT_CURSOR)
        return result;
    position->cursor = in_pieces;
    return is_new ? write_pieces(resume, pieces_id(position->id), 1, cursor, strlen(cursor))
                  : WEIR_DB_OK;
}

const char weir__resume_doubt[] =
    "a run stopped after it had committed some rows, and not all of those were found again; "
    "with no key, one that has changed cannot be told from a new one; --continue appends such "
    "rows, and incremental's `key` spares later runs the question";

bool weir__resume_is_in_doubt(const weir__resume *resume)
{
    return resume->may_double && resume->committed_rows.left > 0;
}

uint64_t weir__resume_row_hash(const weir__resume *resume, const weir__position *at)
{
    return weir__refused_row_key(resume->history.positions[at->place.input].id, 0, at->place.hash,
                                 at->part);
}

weir_status weir__resume_read_committed(weir_context *context, weir__resume *resume)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < resume->history.count && status == WEIR_OK; i++) {
        const weir_position *position = &resume->history.positions[i];
        weir_buffer list = {0};

        if (!weir__resume_is_unordered(resume, i) || !resume->progress.exists)
            continue;
        if (weir_position_is_pending(position))
            status = weir__resume_read_rows(context, resume, rows_id(position->id), &list);
        else
            weir__resume_retire(resume, rows_id(position->id));

        const weir__progress_row *rows = (const weir__progress_row *)list.data;
        for (size_t at = 0; at < list.size / sizeof *rows; at++)
            weir__hash_bag_read(&resume->committed_rows, rows[at].memory);
        weir_buffer_free(&list);
    }
    return status == WEIR_OK && !weir__hash_bag_seal(&resume->committed_rows) ? WEIR_NO_MEMORY
                                                                              : status;
}

weir_db_result weir__resume_store_committed(weir__resume *resume, size_t input,
                                            const weir_buffer *hashes)
{
    if (hashes->failed)
        return weir_db_no_memory(resume->progress.connection->link);
    return write_pieces(resume, rows_id(resume->history.positions[input].id), weir__fresh_number(),
                        hashes->data, hashes->size);
}

static bool starts_an_increment(const weir__resume *resume)
{
    for (size_t i = 0; i < resume->history.count; i++)
        if (weir__resume_is_unordered(resume, i) && resume->history.matches[i].stored == SIZE_MAX)
            return true;
    return false;
}

static uint64_t count_increment_rows(const weir__progress_table *progress, const char *line)
{
    uint64_t rows = 0;

    for (size_t i = 0; i < progress->run_count; i++)
        if (weir__tables_overlap(line, progress->runs[i].tables))
            rows += progress->runs[i].increment_rows;
    return rows;
}

/* Rows that other increments have added come from other sources or jobs, as their cursors show.
 * Nothing says where any further rows came from. */
weir_status weir__resume_check_first_increment(weir_context *context, weir__resume *resume)
{
    weir__connection *connection = resume->progress.connection;
    const weir__loaded_table *tables = (const weir__loaded_table *)resume->tables.data;
    size_t count = resume->tables.size / sizeof *tables;

    if (weir_context_settings(context)->again || !starts_an_increment(resume))
        return WEIR_OK;
    for (size_t i = 0; i < count; i++) {
        if (!tables[i].takes_doubles || tables[i].is_empty)
            continue;

        uint64_t known = count_increment_rows(&resume->progress, tables[i].line);
        if (known >= WEIR__UNCOUNTED_ROWS)
            continue;

        bool has_others = true;
        weir_db_result result =
            known == 0 || tables[i].is_unreadable
                ? WEIR_DB_OK
                : weir__catalog_has_more_rows(connection, &tables[i].name, known, &has_others);
        if (result != WEIR_DB_OK)
            return weir__connection_status(context, connection, result);
        if (has_others)
            return weir_context_fail(
                context,
                "table \"%s\" %s rows from another load, and a first increment reads all of its "
                "source, so it could double them; if they came from this source, upsert by a key "
                "or empty the table, and if they did not, give --again once",
                tables[i].name.name,
                tables[i].is_unreadable ? "cannot be read by this user and may hold" : "holds");
    }
    return WEIR_OK;
}
