#include "transaction.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { FIRST_WAIT_MS = 10, LONGEST_WAIT_MS = 3000 };

/* Never 0, and unlike what any other run or call gets. */
static uint64_t fresh_number(const weir__committer *self)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t parts[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uint64_t)getpid(),
                        self->resume.mine.stamp};
    return XXH3_64bits(parts, sizeof parts) | 1U;
}

static void copy_text(weir_buffer *to, const weir_buffer *from)
{
    to->size = 0;
    weir_buffer_printf(to, "%s", from->size == 0 ? "" : from->data);
}

static weir_status failure(weir__committer *self, weir_db_result result)
{
    return weir__connection_status(self->context, self->connection, result);
}

weir_db_result weir__transaction_begin(weir__committer *self)
{
    bool ddl_commits = self->connection->dialect->flags & WEIR_DB_DDL_COMMITS;
    bool is_first = self->commits == 0 && !self->is_staged;
    weir_db_result result = WEIR_DB_OK;

    if (self->in_transaction)
        return WEIR_DB_OK;
    if (is_first && ddl_commits && self->resume.tracking && !self->resume.progress.exists) {
        result = weir__progress_create(&self->resume.progress);
        self->resume.progress.exists = result == WEIR_DB_OK;
    }
    if (result == WEIR_DB_OK)
        result = weir__begin(self->connection);
    self->in_transaction = result == WEIR_DB_OK;
    if (result == WEIR_DB_OK && is_first)
        result = weir__resume_tidy(&self->resume);
    if (result == WEIR_DB_OK && is_first && !self->resume.resuming && self->work->initialize)
        result = self->work->initialize(self->target);
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}

weir_db_result weir__transaction_apply(weir__committer *self, weir__uncommitted_row *rows,
                                       size_t count)
{
    weir__effects effects = {0};
    weir_db_result result = self->work->apply(self->target, rows->values, count, &effects);

    rows->spoiled = effects.spoiled;
    if (result == WEIR_DB_OK) {
        self->effects.applied += count;
        self->effects.inserted += effects.inserted;
        self->effects.updated += effects.updated;
    }
    return result;
}

static void spoil(weir__committer *self, const weir__uncommitted_row *row)
{
    if (self->work->spoil != NULL)
        self->work->spoil(self->target, row->spoiled);
}

weir_status weir__transaction_reject(weir__committer *self, weir__uncommitted_row *row)
{
    row->refusal = strdup(self->connection->link->error.message);
    if (row->refusal == NULL)
        return WEIR_NO_MEMORY;
    spoil(self, row);
    /* By then the counts have been validated. */
    if (self->ending)
        return weir_record_fail(self->context, row->record, "%s", row->refusal);
    return weir_record_reject(self->context, row->record, "%s", row->refusal);
}

weir_db_result weir__transaction_write_refusals(weir__committer *self,
                                                const weir__uncommitted_row *rows, size_t count,
                                                uint64_t *total)
{
    weir__resume *resume = &self->resume;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < count && resume->tracking && result == WEIR_DB_OK; i++) {
        if (rows[i].refusal != NULL)
            result = weir__progress_write_refusal(&resume->progress, resume->mine.id, ++*total,
                                                  &(weir__refusal){rows[i].at, rows[i].refusal});
    }
    return result;
}

static weir_db_result write_position(weir__committer *self)
{
    weir__resume *resume = &self->resume;
    weir__progress_entry *entry = &self->commit.entry;
    const weir__uncommitted_row *rows = self->uncommitted.rows;

    *entry = resume->mine;
    entry->stamp = fresh_number(self);
    entry->finished = self->commit.is_last;
    entry->memory = self->memory.size == 0 ? "" : self->memory.data;
    if (self->commit.is_last)
        entry->at = resume->now;
    else if (self->commit.rows > 0)
        entry->at = rows[self->commit.rows - 1].at;

    weir_db_result result =
        weir__transaction_write_refusals(self, rows, self->commit.rows, &self->commit.refusals);
    return result == WEIR_DB_OK ? weir__progress_write(&resume->progress, entry, resume->mine.stamp)
                                : result;
}

static void note_commit(weir__committer *self)
{
    uint64_t applied = self->effects.applied - self->committed_effects.applied;

    self->commit.sent = self->in_transaction = self->forgot_rows = false;
    self->finished = self->commit.is_last;
    self->commits++;
    self->failures = 0;
    self->committed_effects = self->effects;
    copy_text(&self->committed_memory, &self->memory);
    weir__uncommitted_release(&self->uncommitted, self->commit.rows);
    self->resume.refusal_count = self->commit.refusals;
    self->resume.mine.at = self->commit.entry.at;
    self->resume.mine.stamp = self->commit.entry.stamp;

    if (self->connection->depth == 0 && !self->is_staged)
        weir_context_delivered(self->context, applied);
    if (self->options.debug >= 1)
        weir_context_log(self->context, "commit of %ju records", (uintmax_t)applied);
}

/* Counts a retry and waits before it, for a random time that grows with each failure. */
static weir_db_result wait_to_retry(weir__committer *self)
{
    weir_db_link *link = self->connection->link;
    uint64_t longest = FIRST_WAIT_MS;

    if (self->failures == self->options.max_retries)
        return weir_db_fail(link, WEIR_DB_FAILED, "%s; gave up after %ju retries (max_retries)",
                            link->error.message, (uintmax_t)self->failures);
    for (uint64_t i = 0; i < self->failures && longest < LONGEST_WAIT_MS; i++)
        longest += longest / 2;
    self->failures++;
    weir_context_tally(self->context, "retries", 1);
    if (self->options.debug >= 1)
        weir_context_log(self->context, "retry %ju after: %s", (uintmax_t)self->failures,
                         link->error.message);
    return weir__connection_pause(self->connection,
                                  (unsigned)(longest / 2 + fresh_number(self) % (longest / 2)));
}

weir_db_result weir__transaction_commit(weir__committer *self, size_t count, bool is_last)
{
    weir__connection *connection = self->connection;
    weir_db_result result = WEIR_DB_OK;

    self->commit.rows = count;
    self->commit.refusals = self->resume.refusal_count;
    self->commit.is_last = is_last;
    if (self->memory.failed || self->committed_memory.failed)
        return weir_db_no_memory(connection->link);
    if (self->resume.tracking)
        result = write_position(self);

    while (result == WEIR_DB_OK) {
        result = weir__commit(connection);
        self->commit.sent = result == WEIR_DB_LOST;
        if (result != WEIR_DB_BUSY || !(connection->dialect->flags & WEIR_DB_IS_FILE))
            break;
        result = wait_to_retry(self);
    }
    if (result == WEIR_DB_OK)
        note_commit(self);
    return result;
}

/* The claim is granted only when the old session has ended, so the stamp is then final. */
static weir_db_result reconnect(weir__committer *self)
{
    weir__resume *resume = &self->resume;
    uint64_t stamp = 0;

    if (weir__connection_reopen(self->connection) != WEIR_DB_OK)
        return WEIR_DB_LOST;
    weir_db_result result = WEIR_DB_OK;
    if (resume->tracking)
        result = weir__resume_claim(self->context, resume, self->connection);
    if (result == WEIR_DB_OK && self->commit.sent)
        result = weir__progress_read_stamp(&resume->progress, resume->mine.id, &stamp);
    if (result == WEIR_DB_OK && self->commit.sent && stamp == self->commit.entry.stamp)
        note_commit(self);
    if (result == WEIR_DB_OK)
        self->commit.sent = false;
    if (result == WEIR_DB_OK && self->work->on_reconnect != NULL)
        result = self->work->on_reconnect(self->target);
    return result == WEIR_DB_BUSY ? WEIR_DB_LOST : result;
}

/* Adds to the link's message why a failure that could pass is not retried. */
static bool is_final(weir__committer *self, weir_db_result result)
{
    weir_db_link *link = self->connection->link;

    if (result == WEIR_DB_FAILED || weir_context_stopped(self->context) ||
        (result == WEIR_DB_REFUSED && self->options.commit_every == 0))
        return true;
    if (self->commit.sent && !self->resume.tracking)
        return weir_db_fail(link, WEIR_DB_FAILED,
                            "%s; this was during a commit, so it is not known whether its %ju "
                            "records were kept",
                            link->error.message,
                            (uintmax_t)(self->effects.applied - self->committed_effects.applied));
    if (self->forgot_rows)
        return weir_db_fail(link, WEIR_DB_FAILED, "%s; a load with commit_every would be retried",
                            link->error.message);
    return false;
}

weir_status weir__transaction_back_off(weir__committer *self, weir_db_result result)
{
    if (is_final(self, result))
        return failure(self, result);
    if (self->in_transaction && result != WEIR_DB_LOST) {
        weir_db_result undone = weir__rollback(self->connection);
        result = undone == WEIR_DB_OK ? result : undone;
    }
    self->in_transaction = false;

    while (result == WEIR_DB_BUSY || result == WEIR_DB_LOST) {
        bool lost = result == WEIR_DB_LOST;
        result = wait_to_retry(self);
        if (result == WEIR_DB_OK && lost)
            result = reconnect(self);
        result = result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
    }
    self->effects = self->committed_effects;
    copy_text(&self->memory, &self->committed_memory);
    return result == WEIR_DB_FAILED ? failure(self, result) : WEIR_OK;
}

static weir_db_result replay_row(weir__committer *self, weir__uncommitted_row *row)
{
    weir_db_result result = weir__transaction_begin(self);

    if (result == WEIR_DB_OK && row->refusal != NULL)
        spoil(self, row);
    else if (result == WEIR_DB_OK)
        result = weir__transaction_apply(self, row, 1);
    return result;
}

static weir_status replay_together(weir__committer *self, weir_db_result result)
{
    while (result != WEIR_DB_OK) {
        weir_status status = weir__transaction_back_off(self, result);
        if (status != WEIR_OK)
            return status;
        result = WEIR_DB_OK;
        for (size_t i = 0; i < self->uncommitted.count && result == WEIR_DB_OK; i++)
            result = replay_row(self, &self->uncommitted.rows[i]);
    }
    return WEIR_OK;
}

weir_status weir__transaction_replay(weir__committer *self, weir_db_result result)
{
    if (self->options.commit_every == 0)
        return replay_together(self, result);

    weir_status status = weir__transaction_back_off(self, result);
    while (status == WEIR_OK && self->uncommitted.count > 0) {
        weir__uncommitted_row *row = self->uncommitted.rows;

        result = replay_row(self, row);
        if (result == WEIR_DB_OK)
            result = weir__transaction_commit(self, 1, false);
        if (result == WEIR_DB_REFUSED)
            status =
                row->refusal == NULL ? weir__transaction_reject(self, row) : failure(self, result);
        if (result != WEIR_DB_OK && status == WEIR_OK)
            status = weir__transaction_back_off(self, result);
    }
    return status;
}
