/* Beginning, committing and retrying a load's transactions. */
#include "transaction.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { FIRST_WAIT_MS = 10, LONGEST_WAIT_MS = 3000 };

/* Never 0, and unlike what any other run or call gets. */
static uint64_t fresh_number(const weir__load *load)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t parts[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uint64_t)getpid(),
                        load->resume.mine.stamp};
    return XXH3_64bits(parts, sizeof parts) | 1U;
}

static void copy_text(weir_buffer *to, const weir_buffer *from)
{
    to->size = 0;
    weir_buffer_printf(to, "%s", from->size == 0 ? "" : from->data);
}

static weir_status failure(weir__load *load, weir_db_result result)
{
    return weir__connection_status(load->context, load->connection, result);
}

weir_db_result weir__transaction_begin(weir__load *load)
{
    bool ddl_commits = load->connection->dialect->flags & WEIR_DB_DDL_COMMITS;
    bool is_first = load->commits == 0;
    weir_db_result result = WEIR_DB_OK;

    if (load->in_transaction)
        return WEIR_DB_OK;
    if (is_first && ddl_commits && load->resume.tracking && !load->resume.logbook.exists) {
        result = weir__logbook_create(&load->resume.logbook);
        load->resume.logbook.exists = result == WEIR_DB_OK;
    }
    if (result == WEIR_DB_OK)
        result = weir__begin(load->connection);
    load->in_transaction = result == WEIR_DB_OK;
    if (result == WEIR_DB_OK && is_first && !load->is_staged)
        result = weir__resume_tidy(&load->resume);
    if (result == WEIR_DB_OK && is_first && !load->resume.resuming && load->work->initialize)
        result = load->work->initialize(load->self);
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}

weir_db_result weir__transaction_apply(weir__load *load, weir__pending *rows, size_t count)
{
    weir__effects effects = {0};
    weir_db_result result = load->work->apply(load->self, rows->values, count, &effects);

    rows->spoiled = effects.spoiled;
    if (result == WEIR_DB_OK) {
        load->effects.applied += count;
        load->effects.inserted += effects.inserted;
        load->effects.updated += effects.updated;
    }
    return result;
}

static void spoil(weir__load *load, const weir__pending *row)
{
    if (load->work->spoil != NULL)
        load->work->spoil(load->self, row->spoiled);
}

weir_status weir__transaction_reject(weir__load *load, weir__pending *row)
{
    row->refusal = strdup(load->connection->link->error.message);
    if (row->refusal == NULL)
        return WEIR_NO_MEMORY;
    spoil(load, row);
    /* By then the counts have been validated. */
    if (load->ending)
        return weir_record_fail(load->context, row->record, "%s", row->refusal);
    return weir_record_reject(load->context, row->record, "%s", row->refusal);
}

weir_db_result weir__transaction_write_refusals(weir__load *load, const weir__pending *rows,
                                                size_t count, uint64_t *total)
{
    weir__resume *resume = &load->resume;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < count && resume->tracking && result == WEIR_DB_OK; i++) {
        if (rows[i].refusal != NULL)
            result = weir__logbook_write_refusal(&resume->logbook, resume->mine.id, ++*total,
                                                 &(weir__refusal){rows[i].at, rows[i].refusal});
    }
    return result;
}

static weir_db_result write_position(weir__load *load)
{
    weir__resume *resume = &load->resume;
    weir__logbook_entry *entry = &load->commit.entry;
    const weir__pending *rows = weir__pending_rows(load);

    *entry = resume->mine;
    entry->stamp = fresh_number(load);
    entry->finished = load->commit.is_last;
    entry->memory = load->memory.size == 0 ? "" : load->memory.data;
    if (load->commit.is_last)
        entry->at = resume->now;
    else if (load->commit.rows > 0)
        entry->at = rows[load->commit.rows - 1].at;

    weir_db_result result =
        weir__transaction_write_refusals(load, rows, load->commit.rows, &load->commit.refusals);
    return result == WEIR_DB_OK ? weir__logbook_write(&resume->logbook, entry, resume->mine.stamp)
                                : result;
}

static void note_commit(weir__load *load)
{
    uint64_t applied = load->effects.applied - load->committed_effects.applied;

    load->commit.sent = load->in_transaction = load->forgot_rows = false;
    load->finished = load->commit.is_last;
    load->commits++;
    load->failures = 0;
    load->committed_effects = load->effects;
    copy_text(&load->committed_memory, &load->memory);
    weir__pending_release(load, load->commit.rows);
    load->resume.refusal_count = load->commit.refusals;
    load->resume.mine.at = load->commit.entry.at;
    load->resume.mine.stamp = load->commit.entry.stamp;

    if (load->connection->depth == 0 && !load->is_staged)
        weir_context_delivered(load->context, applied);
    if (load->options.debug >= 1)
        weir_context_log(load->context, "commit of %ju records", (uintmax_t)applied);
}

/* Counts a retry and waits before it, for a random time that grows with each failure. */
static weir_db_result wait_to_retry(weir__load *load)
{
    weir_db_link *link = load->connection->link;
    uint64_t longest = FIRST_WAIT_MS;

    if (load->failures == load->options.max_retries)
        return weir_db_fail(link, WEIR_DB_FAILED, "%s; gave up after %ju retries (max_retries)",
                            link->error.message, (uintmax_t)load->failures);
    for (uint64_t i = 0; i < load->failures && longest < LONGEST_WAIT_MS; i++)
        longest += longest / 2;
    load->failures++;
    weir_context_tally(load->context, "retries", 1);
    if (load->options.debug >= 1)
        weir_context_log(load->context, "retry %ju after: %s", (uintmax_t)load->failures,
                         link->error.message);
    return weir__connection_pause(load->connection,
                                  (unsigned)(longest / 2 + fresh_number(load) % (longest / 2)));
}

weir_db_result weir__transaction_commit(weir__load *load, size_t count, bool is_last)
{
    weir__connection *connection = load->connection;
    weir_db_result result = WEIR_DB_OK;

    load->commit.rows = count;
    load->commit.refusals = load->resume.refusal_count;
    load->commit.is_last = is_last;
    if (load->memory.failed || load->committed_memory.failed)
        return weir_db_no_memory(connection->link);
    if (load->resume.tracking)
        result = write_position(load);

    while (result == WEIR_DB_OK) {
        result = weir__commit(connection);
        load->commit.sent = result == WEIR_DB_LOST;
        if (result != WEIR_DB_BUSY || !(connection->dialect->flags & WEIR_DB_IS_FILE))
            break;
        result = wait_to_retry(load);
    }
    if (result == WEIR_DB_OK)
        note_commit(load);
    return result;
}

/* The claim is granted only when the old session has ended, so the stamp is then final. */
static weir_db_result reconnect(weir__load *load)
{
    weir__resume *resume = &load->resume;
    uint64_t stamp = 0;

    if (weir__connection_reopen(load->connection) != WEIR_DB_OK)
        return WEIR_DB_LOST;
    weir_db_result result = WEIR_DB_OK;
    if (resume->tracking)
        result = weir__resume_claim(load->context, resume, load->connection);
    if (result == WEIR_DB_OK && load->commit.sent)
        result = weir__logbook_read_stamp(&resume->logbook, resume->mine.id, &stamp);
    if (result == WEIR_DB_OK && load->commit.sent && stamp == load->commit.entry.stamp)
        note_commit(load);
    if (result == WEIR_DB_OK)
        load->commit.sent = false;
    if (result == WEIR_DB_OK && load->work->greet != NULL)
        result = load->work->greet(load->self);
    return result == WEIR_DB_BUSY ? WEIR_DB_LOST : result;
}

/* Adds to the link's message why a failure that could pass is not retried. */
static bool is_final(weir__load *load, weir_db_result result)
{
    weir_db_link *link = load->connection->link;

    if (result == WEIR_DB_FAILED || weir_context_stopped(load->context) ||
        (result == WEIR_DB_REFUSED && load->options.commit_every == 0))
        return true;
    if (load->commit.sent && !load->resume.tracking)
        return weir_db_fail(link, WEIR_DB_FAILED,
                            "%s; this was during a commit, so it is not known whether its %ju "
                            "records were kept",
                            link->error.message,
                            (uintmax_t)(load->effects.applied - load->committed_effects.applied));
    if (load->forgot_rows)
        return weir_db_fail(link, WEIR_DB_FAILED, "%s; a load with commit_every would be retried",
                            link->error.message);
    return false;
}

weir_status weir__transaction_back_off(weir__load *load, weir_db_result result)
{
    if (is_final(load, result))
        return failure(load, result);
    if (load->in_transaction && result != WEIR_DB_LOST) {
        weir_db_result undone = weir__rollback(load->connection);
        result = undone == WEIR_DB_OK ? result : undone;
    }
    load->in_transaction = false;

    while (result == WEIR_DB_BUSY || result == WEIR_DB_LOST) {
        bool lost = result == WEIR_DB_LOST;
        result = wait_to_retry(load);
        if (result == WEIR_DB_OK && lost)
            result = reconnect(load);
        result = result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
    }
    load->effects = load->committed_effects;
    copy_text(&load->memory, &load->committed_memory);
    return result == WEIR_DB_FAILED ? failure(load, result) : WEIR_OK;
}

static weir_db_result replay_row(weir__load *load, weir__pending *row)
{
    weir_db_result result = weir__transaction_begin(load);

    if (result == WEIR_DB_OK && row->refusal != NULL)
        spoil(load, row);
    else if (result == WEIR_DB_OK)
        result = weir__transaction_apply(load, row, 1);
    return result;
}

static weir_status replay_together(weir__load *load, weir_db_result result)
{
    while (result != WEIR_DB_OK) {
        weir_status status = weir__transaction_back_off(load, result);
        if (status != WEIR_OK)
            return status;
        result = WEIR_DB_OK;
        for (size_t i = 0; i < weir__pending_count(load) && result == WEIR_DB_OK; i++)
            result = replay_row(load, &weir__pending_rows(load)[i]);
    }
    return WEIR_OK;
}

weir_status weir__transaction_replay(weir__load *load, weir_db_result result)
{
    if (load->options.commit_every == 0)
        return replay_together(load, result);

    weir_status status = weir__transaction_back_off(load, result);
    while (status == WEIR_OK && weir__pending_count(load) > 0) {
        weir__pending *row = weir__pending_rows(load);

        result = replay_row(load, row);
        if (result == WEIR_DB_OK)
            result = weir__transaction_commit(load, 1, false);
        if (result == WEIR_DB_REFUSED)
            status =
                row->refusal == NULL ? weir__transaction_reject(load, row) : failure(load, result);
        if (result != WEIR_DB_OK && status == WEIR_OK)
            status = weir__transaction_back_off(load, result);
    }
    return status;
}
