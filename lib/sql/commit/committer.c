/* What a committer does before the first row and after the last. */
#include "transaction.h"

#include <weir/ranks.h>

static weir_status retry(weir__committer *self, weir_db_result (*attempt)(void *arg), void *arg)
{
    weir__transaction *transaction = self->transaction;
    bool was_open = self->connection->in_transaction;

    for (;;) {
        /* If a rollback ended the transaction, it is begun again, because the attempt may need what
         * an earlier target made in it. */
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

static weir_db_result begin_transaction(void *transaction)
{
    return weir__transaction_begin(transaction);
}

weir_status weir__committer_ensure_begun(weir__committer *self)
{
    return retry(self, begin_transaction, self->transaction);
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
                                    self->options.commit_every != 0,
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
    /* An increment's rows may come in another order next time. If a step keeps state, a rerun could
     * then not tell which of that step's rows are committed, so the load is one transaction. */
    if (status == WEIR_OK && self->options.commit_every != 0 && self->resume.has_unordered &&
        weir_steps_keep_state(self->context)) {
        self->options.commit_every = 0;
        if (weir_context_option(self->context, "commit_every") != NULL)
            weir_context_note(
                self->context,
                "the increment is loaded in one transaction, since a step keeps state");
    }
    return status;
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
        if (member->has_begun &&
            (member->resume.course == WEIR__STARTS || member->always_initializes))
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
    if (self->memory.failed || self->committed_memory.failed)
        return WEIR_NO_MEMORY;
    note_lost_steps(self);
    self->has_begun = true;
    transaction->commit_first |= commit_now && self->resume.course == WEIR__STARTS;
    if (puts_off && self->resume.course == WEIR__STARTS && self->work->initialize_ahead != NULL)
        status = retry(self, initialize_ahead, self);
    if (status != WEIR_OK || all_resume(transaction) || (puts_off && self->next != NULL))
        return status;

    status = weir__committer_ensure_begun(self);
    if (status == WEIR_OK && self->next == NULL && weir__transaction_in_steps(transaction) &&
        (transaction->commit_first || weir__transaction_is_step_due(transaction)))
        status = weir__transaction_commit_step(transaction);
    return status;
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

    self->concludes = self->resume.course != WEIR__IS_DONE;
    while (self->concludes && status == WEIR_OK &&
           (result = conclude(self->transaction)) != WEIR_DB_OK)
        status = weir__transaction_replay(self->transaction, result);
    return status;
}

static bool all_done_before(const weir__transaction *transaction)
{
    for (const weir__committer *member = transaction->first; member != NULL; member = member->next)
        if (member->resume.course != WEIR__IS_DONE)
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
        if (result == WEIR_DB_REFUSED && weir__transaction_held_size(transaction) == 0)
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
