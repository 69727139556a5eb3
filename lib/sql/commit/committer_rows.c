/* What a committer does with rows: it applies them, finds those that the database refuses, and
 * commits when a step is due. */
#include "transaction.h"

#include <weir/ranks.h>

enum { MAX_HELD_SIZE = 32 << 20 };

weir_status weir__transaction_commit_step(weir__transaction *transaction)
{
    weir_db_result result = weir__transaction_commit(transaction, false);

    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(transaction, result);
}

size_t weir__transaction_held_size(const weir__transaction *transaction)
{
    size_t size = 0;

    for (const weir__committer *member = transaction->first; member != NULL; member = member->next)
        size += member->uncommitted.copied_size;
    return size;
}

/* This is asked when all members have written the same blocks. With a rival or other ranks a commit
 * is always due, because no database lock may be held while one of them is waited for. */
bool weir__transaction_is_step_due(const weir__transaction *transaction)
{
    if (!transaction->connection->in_transaction || !weir__transaction_in_steps(transaction))
        return false;

    bool is_full = false, must_wait = false;
    for (const weir__committer *member = transaction->first; member != NULL;
         member = member->next) {
        is_full |= member->uncommitted.count >= member->options.commit_every;
        must_wait |= weir__resume_is_in_doubt(&member->resume);
    }
    return (is_full && !must_wait) || transaction->has_rivals ||
           weir_rank_count(transaction->caller->context) > 1 ||
           weir__transaction_held_size(transaction) > MAX_HELD_SIZE;
}

/* How many rows to send at once. Each refusal undoes all that were sent with it, so the more often
 * rows have been refused, the fewer go together. */
static size_t choose_stride(const weir__committer *self, size_t left)
{
    size_t stride = (self->refusals.since_last + self->refusals.before_last) / 2;

    if (!self->refusals.any || stride > left)
        return left;
    return stride > 0 ? stride : 1;
}

/* Applies rows, and rejects each one that the database refuses alone. A result other than OK means
 * that the whole transaction is void; `*status` is that of rejecting. */
static weir_db_result apply_or_reject(weir__committer *self, weir__uncommitted_row *rows,
                                      size_t count, weir_status *status)
{
    weir__connection *connection = self->connection;
    size_t suspects = 0; /* among this many of the next rows, one is known to be refused */
    bool has_savepoint = false;

    for (size_t done = 0; done < count && *status == WEIR_OK;) {
        size_t stride = suspects > 0 ? (suspects + 1) / 2 : choose_stride(self, count - done);
        weir_db_result result = has_savepoint ? WEIR_DB_OK : weir__savepoint(connection);

        if (result != WEIR_DB_OK)
            return result;
        result = weir__transaction_apply(self, rows + done, stride);
        has_savepoint = result == WEIR_DB_REFUSED;
        result = has_savepoint ? weir__savepoint_undo(connection)
                               : weir__savepoint_end(connection, result);
        if (result != WEIR_DB_OK)
            return result;

        if (!has_savepoint) {
            done += stride;
            suspects -= suspects > 0 ? stride : 0;
            self->refusals.since_last += stride;
        } else if (stride > 1) {
            suspects = stride;
        } else {
            *status = weir__transaction_reject(self, &rows[done++]);
            suspects = 0;
            self->refusals.before_last = self->refusals.since_last;
            self->refusals.since_last = 0;
            self->refusals.any = true;
        }
    }
    return has_savepoint && *status == WEIR_OK ? weir__savepoint_end(connection, WEIR_DB_OK)
                                               : WEIR_DB_OK;
}

/* Applies the last `count` uncommitted rows. */
static weir_status apply_last(weir__committer *self, size_t count)
{
    weir__uncommitted_row *rows = self->uncommitted.rows + self->uncommitted.count - count;
    weir_status status = weir__committer_ensure_begun(self);

    if (status != WEIR_OK)
        return status;
    weir_db_result result = apply_or_reject(self, rows, count, &status);
    if (status != WEIR_OK || result == WEIR_DB_OK)
        return status;
    return weir__transaction_replay(self->transaction, result);
}

/* A load in one transaction keeps its rows for a replay only while they are few, and only on a
 * server, where a deadlock or a lost connection can undo them. */
static bool may_replay(const weir__transaction *transaction)
{
    if (weir__transaction_in_steps(transaction))
        return true;
    return !transaction->forgot_rows && weir__transaction_held_size(transaction) <= MAX_HELD_SIZE &&
           !(transaction->connection->dialect->flags & WEIR_DB_IS_FILE);
}

/* The block that holds the rows is about to be freed, so they are copied or given up. */
static weir_status hold_or_forget(weir__committer *self)
{
    if (may_replay(self->transaction))
        return weir__uncommitted_copy(&self->uncommitted, self->width) ? WEIR_OK : WEIR_NO_MEMORY;
    return weir__connection_status(self->context, self->connection,
                                   weir__transaction_forget_rows(self->transaction));
}

weir_status weir__committer_write(weir__committer *self, const weir_rows *rows,
                                  const weir_value *values)
{
    weir__transaction *transaction = self->transaction;
    /* A shared step ends only where all members have written the same blocks. */
    bool is_shared = weir__committer_is_shared(self);
    uint64_t step = is_shared ? 0 : self->options.commit_every;
    bool may_end_step = !is_shared || (self->next == NULL && !rows->continues);
    weir_status status = WEIR_OK;
    size_t added = 0;

    self->is_writing = true;
    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        bool covered;

        status = weir__resume_pass(self->context, &self->resume, rows, i, &covered);
        if (status != WEIR_OK || covered)
            continue;
        weir__uncommitted_row row = {.record = rows->records[i],
                                     .values = values + i * self->width,
                                     .at = self->resume.now,
                                     .turn = transaction->rows_added++};
        if (!weir__uncommitted_add(&self->uncommitted, row))
            return WEIR_NO_MEMORY;
        added++;
        if (i + 1 == rows->count || self->uncommitted.count == step) {
            status = apply_last(self, added);
            added = 0;
        }
        if (status == WEIR_OK && step != 0 && self->uncommitted.count == step &&
            !weir__resume_is_in_doubt(&self->resume))
            status = weir__transaction_commit_step(transaction);
    }
    if (status == WEIR_OK)
        status = weir__resume_end_block(self->context, &self->resume, rows);
    if (status == WEIR_OK && may_end_step && weir__transaction_is_step_due(transaction))
        status = weir__transaction_commit_step(transaction);
    return status == WEIR_OK ? hold_or_forget(self) : status;
}

void weir__committer_count_bypass(weir__committer *self, size_t rows)
{
    self->transaction->forgot_rows = true;
    self->effects.applied += rows;
    self->effects.inserted += rows;
}
