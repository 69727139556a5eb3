/* The committer's way through the rows. */
#include "transaction.h"

#include <weir/ranks.h>

enum { MAX_HELD_SIZE = 32 << 20 };

static weir_status retry(weir__committer *self, weir_db_result (*attempt)(void *arg), void *arg)
{
    weir__transaction *transaction = self->transaction;
    bool was_open = self->connection->in_transaction;

    for (;;) {
        /* The attempt may need what an earlier target made in the transaction. */
        weir_db_result result = was_open && !self->connection->in_transaction
                                    ? weir__transaction_begin(transaction)
                                    : WEIR_DB_OK;
        if (result == WEIR_DB_OK)
            result = attempt(arg);
        if (result == WEIR_DB_OK && !self->is_writing)
            result = weir__transaction_save_settings(self);
        if (result == WEIR_DB_OK)
            return WEIR_OK;

        weir_status status = weir__transaction_back_off(
            transaction, result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result);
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
    weir__resume_request request = {tracks, self->options.resume, self->options.once,
                                    weir__committer_database(self)};
    weir_status status =
        weir__resume_open(self->context, &self->resume, self->connection, schema, request);

    return status == WEIR_OK ? retry(self, read_history, self) : status;
}

static weir_db_result inspect_tables(void *resume)
{
    return weir__resume_inspect(resume);
}

weir_status weir__committer_consult(weir__committer *self, const weir__resume_facts *facts)
{
    weir_status status = retry(self, inspect_tables, &self->resume);

    if (status == WEIR_OK)
        status = weir__resume_decide(self->context, &self->resume, facts);
    /* A rerun could not tell which of such a step's rows are committed. */
    if (status == WEIR_OK && self->options.commit_every != 0 &&
        weir__resume_has_unordered(&self->resume) && weir_steps_keep_state(self->context)) {
        self->options.commit_every = 0;
        if (weir_context_option(self->context, "commit_every") != NULL)
            weir_context_note(
                self->context,
                "the increment is loaded in one transaction, since a step keeps state");
    }
    return status;
}

static weir_db_result begin_transaction(void *transaction)
{
    return weir__transaction_begin(transaction);
}

static weir_status commit_step(weir__transaction *transaction)
{
    weir_db_result result = weir__transaction_commit(transaction, false);

    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(transaction, result);
}

static size_t held_size(const weir__transaction *transaction)
{
    size_t size = 0;

    for (const weir__committer *member = transaction->first; member != NULL; member = member->next)
        size += member->uncommitted.copied_size;
    return size;
}

/* Asked when all members have come equally far. No lock may be held while a rival or another rank
 * is waited for. */
static bool is_step_due(const weir__transaction *transaction)
{
    if (!transaction->connection->in_transaction || !weir__transaction_in_steps(transaction))
        return false;
    for (const weir__committer *member = transaction->first; member != NULL; member = member->next)
        if (member->uncommitted.count >= member->options.commit_every)
            return true;
    return transaction->has_rivals || weir_rank_count(transaction->caller->context) > 1 ||
           held_size(transaction) > MAX_HELD_SIZE;
}

static weir_db_result initialize_ahead(void *arg)
{
    weir__committer *self = arg;
    weir_db_result result = weir__begin(self->connection);

    if (result == WEIR_DB_OK)
        result = self->work->initialize_ahead(self->target);
    return result == WEIR_DB_OK ? weir__commit(self->connection) : result;
}

static bool all_resume(const weir__transaction *transaction)
{
    for (const weir__committer *member = transaction->first; member != NULL; member = member->next)
        if (member->has_begun && (!member->resume.resuming || member->always_initializes))
            return false;
    return true;
}

static void note_lost_steps(const weir__committer *self)
{
    if (self->options.commit_every != 0 && !weir__transaction_in_steps(self->transaction))
        weir_context_note(self->context,
                          "%s is loaded in one transaction, since it shares its database with a "
                          "target that has no commit_every",
                          weir_context_label(self->context));
}

weir_status weir__committer_begin(weir__committer *self, bool commit_now)
{
    weir__transaction *transaction = self->transaction;
    bool puts_off =
        weir__committer_is_shared(self) && (self->connection->dialect->flags & WEIR_DB_DDL_COMMITS);
    weir_status status = WEIR_OK;

    weir_buffer_printf(&self->memory, "%s", self->resume.mine.memory);
    weir_buffer_printf(&self->committed_memory, "%s", self->resume.mine.memory);
    note_lost_steps(self);
    self->has_begun = true;
    transaction->commit_first |= commit_now && !self->resume.resuming;
    if (puts_off && !self->resume.resuming && self->work->initialize_ahead != NULL)
        status = retry(self, initialize_ahead, self);
    if (status != WEIR_OK || all_resume(transaction) || (puts_off && self->next != NULL))
        return status;

    status = retry(self, begin_transaction, transaction);
    if (status == WEIR_OK && self->next == NULL && weir__transaction_in_steps(transaction) &&
        (transaction->commit_first || is_step_due(transaction)))
        status = commit_step(transaction);
    return status;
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
    weir_status status = retry(self, begin_transaction, self->transaction);

    if (status != WEIR_OK)
        return status;
    weir_db_result result = apply_or_reject(self, rows, count, &status);
    if (status != WEIR_OK || result == WEIR_DB_OK)
        return status;
    return weir__transaction_replay(self->transaction, result);
}

/* A load in one transaction holds rows only while they are few, and only if it can lose them. */
static bool may_replay(const weir__transaction *transaction)
{
    if (weir__transaction_in_steps(transaction))
        return true;
    return !transaction->forgot_rows && held_size(transaction) <= MAX_HELD_SIZE &&
           !(transaction->connection->dialect->flags & WEIR_DB_IS_FILE);
}

/* The rows' block is about to go. */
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
        if (status == WEIR_OK && step != 0 && self->uncommitted.count == step)
            status = commit_step(transaction);
    }
    if (status == WEIR_OK)
        status = weir__resume_end_block(self->context, &self->resume, rows);
    if (status == WEIR_OK && may_end_step && is_step_due(transaction))
        status = commit_step(transaction);
    return status == WEIR_OK ? hold_or_forget(self) : status;
}

void weir__committer_count_bypass(weir__committer *self, size_t rows)
{
    self->transaction->forgot_rows = true;
    self->effects.applied += rows;
    self->effects.inserted += rows;
}

weir_status weir__committer_finish(weir__committer *self)
{
    weir_status status = weir__resume_end_input(self->context, &self->resume);

    if (status != WEIR_OK || !self->connection->in_transaction)
        return status;
    weir_db_result result = weir__check_deferred(self->connection);
    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(self->transaction, result);
}

static weir_db_result conclude(weir__transaction *transaction)
{
    weir_db_result result = weir__transaction_begin(transaction);

    return result == WEIR_DB_OK ? weir__transaction_conclude(transaction) : result;
}

weir_status weir__committer_conclude(weir__committer *self)
{
    weir_status status = WEIR_OK;
    weir_db_result result;

    self->concludes = !self->resume.is_done;
    while (self->concludes && status == WEIR_OK &&
           (result = conclude(self->transaction)) != WEIR_DB_OK)
        status = weir__transaction_replay(self->transaction, result);
    return status;
}

static bool all_done_before(const weir__transaction *transaction)
{
    for (const weir__committer *member = transaction->first; member != NULL; member = member->next)
        if (!member->resume.is_done)
            return false;
    return true;
}

static weir_status commit_last(weir__transaction *transaction)
{
    weir_status status = WEIR_OK;

    transaction->ending = true;
    transaction->finished |= all_done_before(transaction);
    while (status == WEIR_OK && !transaction->finished) {
        weir_db_result result = conclude(transaction);
        if (result == WEIR_DB_OK)
            result = weir__transaction_commit(transaction, true);
        if (result == WEIR_DB_REFUSED && held_size(transaction) == 0)
            result = WEIR_DB_FAILED;
        if (result != WEIR_DB_OK)
            status = weir__transaction_replay(transaction, result);
    }
    return status;
}

/* Rank 0 commits last, so that when its part of a load is finished, all are. */
weir_status weir__committer_keep(weir__committer *self)
{
    bool is_last = weir_rank(self->context) == 0;
    weir_status status = is_last ? WEIR_OK : commit_last(self->transaction);

    if (status == WEIR_OK)
        status = weir_ranks_wait(self->context);
    return status == WEIR_OK && is_last ? commit_last(self->transaction) : status;
}
