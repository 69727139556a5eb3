/* Beginning, committing and retrying a load's transactions. */
#include "transaction.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { FIRST_WAIT_MS = 10, LONGEST_WAIT_MS = 3000 };

/* Never 0, and unlike what any other run or call gets. */
static uint64_t fresh_number(const weir__committer *committer)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t parts[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uint64_t)getpid(),
                        committer->resume.mine.stamp};
    return XXH3_64bits(parts, sizeof parts) | 1U;
}

static void copy_text(weir_buffer *to, const weir_buffer *from)
{
    to->size = 0;
    weir_buffer_printf(to, "%s", from->size == 0 ? "" : from->data);
}

static weir_status failure(weir__committer *committer, weir_db_result result)
{
    return weir__connection_status(committer->context, committer->connection, result);
}

weir_db_result weir__transaction_begin(weir__committer *committer)
{
    bool ddl_commits = committer->connection->dialect->flags & WEIR_DB_DDL_COMMITS;
    bool is_first = committer->commits == 0 && !committer->is_staged;
    weir_db_result result = WEIR_DB_OK;

    if (committer->in_transaction)
        return WEIR_DB_OK;
    if (is_first && ddl_commits && committer->resume.tracking &&
        !committer->resume.progress.exists) {
        result = weir__progress_create(&committer->resume.progress);
        committer->resume.progress.exists = result == WEIR_DB_OK;
    }
    if (result == WEIR_DB_OK)
        result = weir__begin(committer->connection);
    committer->in_transaction = result == WEIR_DB_OK;
    if (result == WEIR_DB_OK && is_first)
        result = weir__resume_tidy(&committer->resume);
    if (result == WEIR_DB_OK && is_first && !committer->resume.resuming &&
        committer->work->initialize)
        result = committer->work->initialize(committer->self);
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}

weir_db_result weir__transaction_apply(weir__committer *committer, weir__uncommitted_row *rows,
                                       size_t count)
{
    weir__effects effects = {0};
    weir_db_result result = committer->work->apply(committer->self, rows->values, count, &effects);

    rows->spoiled = effects.spoiled;
    if (result == WEIR_DB_OK) {
        committer->effects.applied += count;
        committer->effects.inserted += effects.inserted;
        committer->effects.updated += effects.updated;
    }
    return result;
}

static void spoil(weir__committer *committer, const weir__uncommitted_row *row)
{
    if (committer->work->spoil != NULL)
        committer->work->spoil(committer->self, row->spoiled);
}

weir_status weir__transaction_reject(weir__committer *committer, weir__uncommitted_row *row)
{
    row->refusal = strdup(committer->connection->link->error.message);
    if (row->refusal == NULL)
        return WEIR_NO_MEMORY;
    spoil(committer, row);
    /* By then the counts have been validated. */
    if (committer->ending)
        return weir_record_fail(committer->context, row->record, "%s", row->refusal);
    return weir_record_reject(committer->context, row->record, "%s", row->refusal);
}

weir_db_result weir__transaction_write_refusals(weir__committer *committer,
                                                const weir__uncommitted_row *rows, size_t count,
                                                uint64_t *total)
{
    weir__resume *resume = &committer->resume;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < count && resume->tracking && result == WEIR_DB_OK; i++) {
        if (rows[i].refusal != NULL)
            result = weir__progress_write_refusal(&resume->progress, resume->mine.id, ++*total,
                                                  &(weir__refusal){rows[i].at, rows[i].refusal});
    }
    return result;
}

static weir_db_result write_position(weir__committer *committer)
{
    weir__resume *resume = &committer->resume;
    weir__progress_entry *entry = &committer->commit.entry;
    const weir__uncommitted_row *rows = weir__pending_rows(committer);

    *entry = resume->mine;
    entry->stamp = fresh_number(committer);
    entry->finished = committer->commit.is_last;
    entry->memory = committer->memory.size == 0 ? "" : committer->memory.data;
    if (committer->commit.is_last)
        entry->at = resume->now;
    else if (committer->commit.rows > 0)
        entry->at = rows[committer->commit.rows - 1].at;

    weir_db_result result = weir__transaction_write_refusals(
        committer, rows, committer->commit.rows, &committer->commit.refusals);
    return result == WEIR_DB_OK ? weir__progress_write(&resume->progress, entry, resume->mine.stamp)
                                : result;
}

static void note_commit(weir__committer *committer)
{
    uint64_t applied = committer->effects.applied - committer->committed_effects.applied;

    committer->commit.sent = committer->in_transaction = committer->forgot_rows = false;
    committer->finished = committer->commit.is_last;
    committer->commits++;
    committer->failures = 0;
    committer->committed_effects = committer->effects;
    copy_text(&committer->committed_memory, &committer->memory);
    weir__pending_release(committer, committer->commit.rows);
    committer->resume.refusal_count = committer->commit.refusals;
    committer->resume.mine.at = committer->commit.entry.at;
    committer->resume.mine.stamp = committer->commit.entry.stamp;

    if (committer->connection->depth == 0 && !committer->is_staged)
        weir_context_delivered(committer->context, applied);
    if (committer->options.debug >= 1)
        weir_context_log(committer->context, "commit of %ju records", (uintmax_t)applied);
}

/* Counts a retry and waits before it, for a random time that grows with each failure. */
static weir_db_result wait_to_retry(weir__committer *committer)
{
    weir_db_link *link = committer->connection->link;
    uint64_t longest = FIRST_WAIT_MS;

    if (committer->failures == committer->options.max_retries)
        return weir_db_fail(link, WEIR_DB_FAILED, "%s; gave up after %ju retries (max_retries)",
                            link->error.message, (uintmax_t)committer->failures);
    for (uint64_t i = 0; i < committer->failures && longest < LONGEST_WAIT_MS; i++)
        longest += longest / 2;
    committer->failures++;
    weir_context_tally(committer->context, "retries", 1);
    if (committer->options.debug >= 1)
        weir_context_log(committer->context, "retry %ju after: %s", (uintmax_t)committer->failures,
                         link->error.message);
    return weir__connection_pause(
        committer->connection, (unsigned)(longest / 2 + fresh_number(committer) % (longest / 2)));
}

weir_db_result weir__transaction_commit(weir__committer *committer, size_t count, bool is_last)
{
    weir__connection *connection = committer->connection;
    weir_db_result result = WEIR_DB_OK;

    committer->commit.rows = count;
    committer->commit.refusals = committer->resume.refusal_count;
    committer->commit.is_last = is_last;
    if (committer->memory.failed || committer->committed_memory.failed)
        return weir_db_no_memory(connection->link);
    if (committer->resume.tracking)
        result = write_position(committer);

    while (result == WEIR_DB_OK) {
        result = weir__commit(connection);
        committer->commit.sent = result == WEIR_DB_LOST;
        if (result != WEIR_DB_BUSY || !(connection->dialect->flags & WEIR_DB_IS_FILE))
            break;
        result = wait_to_retry(committer);
    }
    if (result == WEIR_DB_OK)
        note_commit(committer);
    return result;
}

/* The claim is granted only when the old session has ended, so the stamp is then final. */
static weir_db_result reconnect(weir__committer *committer)
{
    weir__resume *resume = &committer->resume;
    uint64_t stamp = 0;

    if (weir__connection_reopen(committer->connection) != WEIR_DB_OK)
        return WEIR_DB_LOST;
    weir_db_result result = WEIR_DB_OK;
    if (resume->tracking)
        result = weir__resume_claim(committer->context, resume, committer->connection);
    if (result == WEIR_DB_OK && committer->commit.sent)
        result = weir__progress_read_stamp(&resume->progress, resume->mine.id, &stamp);
    if (result == WEIR_DB_OK && committer->commit.sent && stamp == committer->commit.entry.stamp)
        note_commit(committer);
    if (result == WEIR_DB_OK)
        committer->commit.sent = false;
    if (result == WEIR_DB_OK && committer->work->on_reconnect != NULL)
        result = committer->work->on_reconnect(committer->self);
    return result == WEIR_DB_BUSY ? WEIR_DB_LOST : result;
}

/* Adds to the link's message why a failure that could pass is not retried. */
static bool is_final(weir__committer *committer, weir_db_result result)
{
    weir_db_link *link = committer->connection->link;

    if (result == WEIR_DB_FAILED || weir_context_stopped(committer->context) ||
        (result == WEIR_DB_REFUSED && committer->options.commit_every == 0))
        return true;
    if (committer->commit.sent && !committer->resume.tracking)
        return weir_db_fail(
            link, WEIR_DB_FAILED,
            "%s; this was during a commit, so it is not known whether its %ju "
            "records were kept",
            link->error.message,
            (uintmax_t)(committer->effects.applied - committer->committed_effects.applied));
    if (committer->forgot_rows)
        return weir_db_fail(link, WEIR_DB_FAILED, "%s; a load with commit_every would be retried",
                            link->error.message);
    return false;
}

weir_status weir__transaction_back_off(weir__committer *committer, weir_db_result result)
{
    if (is_final(committer, result))
        return failure(committer, result);
    if (committer->in_transaction && result != WEIR_DB_LOST) {
        weir_db_result undone = weir__rollback(committer->connection);
        result = undone == WEIR_DB_OK ? result : undone;
    }
    committer->in_transaction = false;

    while (result == WEIR_DB_BUSY || result == WEIR_DB_LOST) {
        bool lost = result == WEIR_DB_LOST;
        result = wait_to_retry(committer);
        if (result == WEIR_DB_OK && lost)
            result = reconnect(committer);
        result = result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
    }
    committer->effects = committer->committed_effects;
    copy_text(&committer->memory, &committer->committed_memory);
    return result == WEIR_DB_FAILED ? failure(committer, result) : WEIR_OK;
}

static weir_db_result replay_row(weir__committer *committer, weir__uncommitted_row *row)
{
    weir_db_result result = weir__transaction_begin(committer);

    if (result == WEIR_DB_OK && row->refusal != NULL)
        spoil(committer, row);
    else if (result == WEIR_DB_OK)
        result = weir__transaction_apply(committer, row, 1);
    return result;
}

static weir_status replay_together(weir__committer *committer, weir_db_result result)
{
    while (result != WEIR_DB_OK) {
        weir_status status = weir__transaction_back_off(committer, result);
        if (status != WEIR_OK)
            return status;
        result = WEIR_DB_OK;
        for (size_t i = 0; i < weir__pending_count(committer) && result == WEIR_DB_OK; i++)
            result = replay_row(committer, &weir__pending_rows(committer)[i]);
    }
    return WEIR_OK;
}

weir_status weir__transaction_replay(weir__committer *committer, weir_db_result result)
{
    if (committer->options.commit_every == 0)
        return replay_together(committer, result);

    weir_status status = weir__transaction_back_off(committer, result);
    while (status == WEIR_OK && weir__pending_count(committer) > 0) {
        weir__uncommitted_row *row = weir__pending_rows(committer);

        result = replay_row(committer, row);
        if (result == WEIR_DB_OK)
            result = weir__transaction_commit(committer, 1, false);
        if (result == WEIR_DB_REFUSED)
            status = row->refusal == NULL ? weir__transaction_reject(committer, row)
                                          : failure(committer, result);
        if (result != WEIR_DB_OK && status == WEIR_OK)
            status = weir__transaction_back_off(committer, result);
    }
    return status;
}
