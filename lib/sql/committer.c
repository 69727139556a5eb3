/* A load's way through its rows. */
#include "staging.h"
#include "transaction.h"

#include <string.h>
#include <weir/ranks.h>

enum { MAX_HELD_SIZE = 32 << 20 };

weir_status weir__committer_connect(weir_context *context, weir__committer *committer,
                                    const weir__address *address)
{
    weir_context_tally(context, "retries", 0);
    weir_status status = weir__connection_open(context, address, &committer->connection);

    if (status == WEIR_OK) {
        weir__committer_enter(context, committer);
        weir__staging_sweep(committer->connection);
        weir__committer_leave(committer);
    }
    return status;
}

void weir__committer_enter(weir_context *context, weir__committer *committer)
{
    weir__connection_enter(committer->connection, context);
    committer->context = context;
}

void weir__committer_leave(weir__committer *committer)
{
    weir__connection_leave(committer->connection);
}

void weir__committer_close(weir__committer *committer)
{
    weir__connection *connection = committer->connection;

    /* Disconnecting rolls back too, without waiting for a server that may not answer. */
    if (committer->in_transaction && connection->users > 1)
        (void)weir__rollback(connection);
    if (committer->finished)
        weir__staging_sweep(connection);
    weir__resume_close(&committer->resume);
    weir__pending_release(committer, weir__pending_count(committer));
    weir_buffer_free(&committer->pending);
    weir_buffer_free(&committer->memory);
    weir_buffer_free(&committer->committed_memory);
    weir__committer_leave(committer);
    weir__connection_close(connection);
    committer->connection = NULL;
}

static weir_status retry(weir__committer *committer, weir_db_result (*attempt)(void *arg),
                         void *arg)
{
    for (;;) {
        weir_db_result result = attempt(arg);
        if (result == WEIR_DB_OK)
            return WEIR_OK;

        weir_status status = weir__transaction_back_off(
            committer, result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result);
        if (status != WEIR_OK)
            return status;
    }
}

weir_status weir__committer_retry(weir__committer *committer, weir_db_result (*attempt)(void *self))
{
    return retry(committer, attempt, committer->self);
}

static weir_db_result read_history(void *arg)
{
    weir__committer *committer = arg;

    return weir__resume_read(&committer->resume, committer->connection);
}

weir_status weir__committer_open(weir__committer *committer, const weir_schema *schema, bool tracks)
{
    weir_status status =
        weir__resume_open(committer->context, &committer->resume, committer->connection, schema,
                          tracks, committer->options.resume);

    return status == WEIR_OK ? retry(committer, read_history, committer) : status;
}

static weir_db_result begin_transaction(void *committer)
{
    return weir__transaction_begin(committer);
}

static weir_status commit_pending(weir__committer *committer)
{
    weir_db_result result =
        weir__transaction_commit(committer, weir__pending_count(committer), false);

    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(committer, result);
}

/* The transactions of targets that share a connection must nest, so steps end with each call.
 * Likewise across ranks, where one must hold no lock while it waits for another. */
static bool must_commit_now(const weir__committer *committer)
{
    return committer->in_transaction && committer->options.commit_every != 0 &&
           (committer->connection->users > 1 || weir_rank_count(committer->context) > 1 ||
            committer->held_size > MAX_HELD_SIZE);
}

weir_status weir__committer_begin(weir__committer *committer, bool commit_now)
{
    weir_buffer_printf(&committer->memory, "%s", committer->resume.mine.memory);
    weir_buffer_printf(&committer->committed_memory, "%s", committer->resume.mine.memory);
    if (committer->resume.resuming)
        return WEIR_OK;

    weir_status status = retry(committer, begin_transaction, committer);
    if (status == WEIR_OK && committer->options.commit_every != 0 &&
        (commit_now || must_commit_now(committer)))
        status = commit_pending(committer);
    return status;
}

/* Applies rows, halving them until each one that the database refuses stands alone. A result other
 * than OK means that the whole transaction is void; `*status` is that of rejecting. */
static weir_db_result bisect(weir__committer *committer, weir__uncommitted_row *rows, size_t count,
                             weir_status *status)
{
    weir_db_result result = weir__savepoint(committer->connection);

    if (result != WEIR_DB_OK)
        return result;
    result = weir__transaction_apply(committer, rows, count);
    weir_db_result ended = weir__savepoint_end(committer->connection, result);
    if (ended != WEIR_DB_OK || result == WEIR_DB_OK)
        return ended;

    if (count == 1) {
        *status = weir__transaction_reject(committer, rows);
        return WEIR_DB_OK;
    }
    result = bisect(committer, rows, count / 2, status);
    if (result == WEIR_DB_OK && *status == WEIR_OK)
        result = bisect(committer, rows + count / 2, count - count / 2, status);
    return result;
}

/* Applies the last `count` pending rows, and commits if they complete a step. */
static weir_status apply_last(weir__committer *committer, size_t count)
{
    size_t first = weir__pending_count(committer) - count;
    weir_status status = retry(committer, begin_transaction, committer);

    if (status != WEIR_OK)
        return status;
    weir_db_result result =
        bisect(committer, weir__pending_rows(committer) + first, count, &status);
    if (status != WEIR_OK)
        return status;
    if (result != WEIR_DB_OK)
        return weir__transaction_replay(committer, result);
    return first + count == committer->options.commit_every ? commit_pending(committer) : WEIR_OK;
}

/* A load in one transaction holds rows only while they are few, and only if it can lose them. */
static weir_status hold_or_forget(weir__committer *committer)
{
    size_t count = weir__pending_count(committer);
    const weir__uncommitted_row *rows = weir__pending_rows(committer);

    if (committer->options.commit_every != 0 ||
        !(committer->forgot_rows || committer->held_size > MAX_HELD_SIZE ||
          (committer->connection->dialect->flags & WEIR_DB_IS_FILE)))
        return weir__pending_hold(committer) ? WEIR_OK : WEIR_NO_MEMORY;

    weir_db_result result =
        weir__transaction_write_refusals(committer, rows, count, &committer->resume.refusal_count);
    committer->forgot_rows |= count > 0;
    weir__pending_release(committer, count);
    return weir__connection_status(committer->context, committer->connection, result);
}

weir_status weir__committer_write(weir__committer *committer, const weir_rows *rows,
                                  const weir_value *values)
{
    weir_status status = WEIR_OK;
    size_t added = 0;

    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        bool covered;

        status = weir__resume_pass(committer->context, &committer->resume, rows, i, &covered);
        if (status != WEIR_OK || covered)
            continue;
        weir__uncommitted_row row = {.record = rows->records[i],
                                     .values = values + i * committer->width,
                                     .at = committer->resume.now};
        weir_buffer_append(&committer->pending, &row, sizeof row);
        if (committer->pending.failed)
            return WEIR_NO_MEMORY;
        added++;
        if (i + 1 == rows->count ||
            weir__pending_count(committer) == committer->options.commit_every) {
            status = apply_last(committer, added);
            added = 0;
        }
    }
    if (status == WEIR_OK)
        status = weir__resume_end_block(committer->context, &committer->resume, rows);
    if (status == WEIR_OK && must_commit_now(committer))
        status = commit_pending(committer);
    return status == WEIR_OK ? hold_or_forget(committer) : status;
}

void weir__committer_count_bypass(weir__committer *committer, size_t rows)
{
    committer->forgot_rows = true;
    committer->effects.applied += rows;
    committer->effects.inserted += rows;
}

weir_status weir__committer_finish(weir__committer *committer)
{
    weir_status status = weir__resume_end_input(committer->context, &committer->resume);

    if (status != WEIR_OK || !committer->in_transaction)
        return status;
    weir_db_result result = weir__check_deferred(committer->connection);
    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(committer, result);
}

static weir_status commit_last(weir__committer *committer)
{
    weir_status status = WEIR_OK;

    committer->ending = true;
    committer->finished = committer->resume.is_done;
    while (status == WEIR_OK && !committer->finished) {
        weir_db_result result = weir__transaction_begin(committer);
        if (result == WEIR_DB_OK)
            result = weir__transaction_commit(committer, weir__pending_count(committer), true);
        if (result == WEIR_DB_REFUSED && weir__pending_count(committer) == 0)
            result = WEIR_DB_FAILED;
        if (result != WEIR_DB_OK)
            status = weir__transaction_replay(committer, result);
    }
    return status;
}

/* Rank 0 commits last, so that when its part of a load is finished, all are. */
weir_status weir__committer_keep(weir__committer *committer)
{
    bool is_last = weir_rank(committer->context) == 0;
    weir_status status = is_last ? WEIR_OK : commit_last(committer);

    if (status == WEIR_OK)
        status = weir_ranks_wait(committer->context);
    return status == WEIR_OK && is_last ? commit_last(committer) : status;
}
