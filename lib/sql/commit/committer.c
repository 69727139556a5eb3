/* The committer's way through the rows. */
#include "staging.h"
#include "transaction.h"

#include <string.h>
#include <weir/ranks.h>

enum { MAX_HELD_SIZE = 32 << 20 };

weir_status weir__committer_connect(weir_context *context, weir__committer *self,
                                    const weir__address *address)
{
    weir_context_tally(context, "retries", 0);
    weir_status status = weir__connection_open(context, address, &self->connection);

    if (status == WEIR_OK) {
        weir__committer_enter(context, self);
        weir__staging_sweep(self->connection);
        weir__committer_leave(self);
    }
    return status;
}

void weir__committer_enter(weir_context *context, weir__committer *self)
{
    weir__connection_enter(self->connection, context);
    self->context = context;
}

void weir__committer_leave(weir__committer *self)
{
    weir__connection_leave(self->connection);
}

void weir__committer_close(weir__committer *self)
{
    weir__connection *connection = self->connection;

    /* Disconnecting rolls back too, without waiting for a server that may not answer. */
    if (self->in_transaction && connection->users > 1)
        (void)weir__rollback(connection);
    if (self->finished)
        weir__staging_sweep(connection);
    weir__resume_close(&self->resume);
    weir__uncommitted_free(&self->uncommitted);
    weir_buffer_free(&self->memory);
    weir_buffer_free(&self->committed_memory);
    weir__committer_leave(self);
    weir__connection_close(connection);
    self->connection = NULL;
}

static weir_status retry(weir__committer *self, weir_db_result (*attempt)(void *arg), void *arg)
{
    for (;;) {
        weir_db_result result = attempt(arg);
        if (result == WEIR_DB_OK)
            return WEIR_OK;

        weir_status status =
            weir__transaction_back_off(self, result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result);
        if (status != WEIR_OK)
            return status;
    }
}

weir_status weir__committer_retry(weir__committer *self, weir_db_result (*attempt)(void *target))
{
    return retry(self, attempt, self->target);
}

static weir_db_result read_history(void *arg)
{
    weir__committer *self = arg;

    return weir__resume_read(&self->resume, self->connection);
}

weir_status weir__committer_open(weir__committer *self, const weir_schema *schema, bool tracks)
{
    weir_status status = weir__resume_open(self->context, &self->resume, self->connection, schema,
                                           tracks, self->options.resume);

    return status == WEIR_OK ? retry(self, read_history, self) : status;
}

static weir_db_result begin_transaction(void *self)
{
    return weir__transaction_begin(self);
}

static weir_status commit_step(weir__committer *self)
{
    weir_db_result result = weir__transaction_commit(self, self->uncommitted.count, false);

    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(self, result);
}

/* The transactions of targets that share a connection must nest, so steps end with each call.
 * Likewise across ranks, where one must hold no lock while it waits for another. */
static bool must_commit_now(const weir__committer *self)
{
    return self->in_transaction && self->options.commit_every != 0 &&
           (self->connection->users > 1 || weir_rank_count(self->context) > 1 ||
            self->uncommitted.copied_size > MAX_HELD_SIZE);
}

weir_status weir__committer_begin(weir__committer *self, bool commit_now)
{
    weir_buffer_printf(&self->memory, "%s", self->resume.mine.memory);
    weir_buffer_printf(&self->committed_memory, "%s", self->resume.mine.memory);
    if (self->resume.resuming)
        return WEIR_OK;

    weir_status status = retry(self, begin_transaction, self);
    if (status == WEIR_OK && self->options.commit_every != 0 &&
        (commit_now || must_commit_now(self)))
        status = commit_step(self);
    return status;
}

/* Applies rows, halving them until each one that the database refuses stands alone. A result other
 * than OK means that the whole transaction is void; `*status` is that of rejecting. */
static weir_db_result bisect(weir__committer *self, weir__uncommitted_row *rows, size_t count,
                             weir_status *status)
{
    weir_db_result result = weir__savepoint(self->connection);

    if (result != WEIR_DB_OK)
        return result;
    result = weir__transaction_apply(self, rows, count);
    weir_db_result ended = weir__savepoint_end(self->connection, result);
    if (ended != WEIR_DB_OK || result == WEIR_DB_OK)
        return ended;

    if (count == 1) {
        *status = weir__transaction_reject(self, rows);
        return WEIR_DB_OK;
    }
    result = bisect(self, rows, count / 2, status);
    if (result == WEIR_DB_OK && *status == WEIR_OK)
        result = bisect(self, rows + count / 2, count - count / 2, status);
    return result;
}

/* Applies the last `count` uncommitted rows, and commits if they complete a step. */
static weir_status apply_last(weir__committer *self, size_t count)
{
    size_t first = self->uncommitted.count - count;
    weir_status status = retry(self, begin_transaction, self);

    if (status != WEIR_OK)
        return status;
    weir_db_result result = bisect(self, self->uncommitted.rows + first, count, &status);
    if (status != WEIR_OK)
        return status;
    if (result != WEIR_DB_OK)
        return weir__transaction_replay(self, result);
    return first + count == self->options.commit_every ? commit_step(self) : WEIR_OK;
}

/* A load in one transaction holds rows only while they are few, and only if it can lose them. */
static bool may_replay(const weir__committer *self)
{
    if (self->options.commit_every != 0)
        return true;
    return !self->forgot_rows && self->uncommitted.copied_size <= MAX_HELD_SIZE &&
           !(self->connection->dialect->flags & WEIR_DB_IS_FILE);
}

static weir_status forget_rows(weir__committer *self)
{
    size_t count = self->uncommitted.count;
    weir_db_result result = weir__transaction_write_refusals(self, self->uncommitted.rows, count,
                                                             &self->resume.refusal_count);

    self->forgot_rows |= count > 0;
    weir__uncommitted_release(&self->uncommitted, count);
    return weir__connection_status(self->context, self->connection, result);
}

/* The rows' block is about to go. */
static weir_status hold_or_forget(weir__committer *self)
{
    if (!may_replay(self))
        return forget_rows(self);
    return weir__uncommitted_copy(&self->uncommitted, self->width) ? WEIR_OK : WEIR_NO_MEMORY;
}

weir_status weir__committer_write(weir__committer *self, const weir_rows *rows,
                                  const weir_value *values)
{
    weir_status status = WEIR_OK;
    size_t added = 0;

    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        bool covered;

        status = weir__resume_pass(self->context, &self->resume, rows, i, &covered);
        if (status != WEIR_OK || covered)
            continue;
        weir__uncommitted_row row = {
            .record = rows->records[i], .values = values + i * self->width, .at = self->resume.now};
        if (!weir__uncommitted_add(&self->uncommitted, row))
            return WEIR_NO_MEMORY;
        added++;
        if (i + 1 == rows->count || self->uncommitted.count == self->options.commit_every) {
            status = apply_last(self, added);
            added = 0;
        }
    }
    if (status == WEIR_OK)
        status = weir__resume_end_block(self->context, &self->resume, rows);
    if (status == WEIR_OK && must_commit_now(self))
        status = commit_step(self);
    return status == WEIR_OK ? hold_or_forget(self) : status;
}

void weir__committer_count_bypass(weir__committer *self, size_t rows)
{
    self->forgot_rows = true;
    self->effects.applied += rows;
    self->effects.inserted += rows;
}

weir_status weir__committer_finish(weir__committer *self)
{
    weir_status status = weir__resume_end_input(self->context, &self->resume);

    if (status != WEIR_OK || !self->in_transaction)
        return status;
    weir_db_result result = weir__check_deferred(self->connection);
    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(self, result);
}

static weir_status commit_last(weir__committer *self)
{
    weir_status status = WEIR_OK;

    self->ending = true;
    self->finished = self->resume.is_done;
    while (status == WEIR_OK && !self->finished) {
        weir_db_result result = weir__transaction_begin(self);
        if (result == WEIR_DB_OK)
            result = weir__transaction_commit(self, self->uncommitted.count, true);
        if (result == WEIR_DB_REFUSED && self->uncommitted.count == 0)
            result = WEIR_DB_FAILED;
        if (result != WEIR_DB_OK)
            status = weir__transaction_replay(self, result);
    }
    return status;
}

/* Rank 0 commits last, so that when its part of a load is finished, all are. */
weir_status weir__committer_keep(weir__committer *self)
{
    bool is_last = weir_rank(self->context) == 0;
    weir_status status = is_last ? WEIR_OK : commit_last(self);

    if (status == WEIR_OK)
        status = weir_ranks_wait(self->context);
    return status == WEIR_OK && is_last ? commit_last(self) : status;
}
