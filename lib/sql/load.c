/* A load's way through its rows. */
#include "stage.h"
#include "transaction.h"

#include <string.h>
#include <weir/ranks.h>

enum { MAX_HELD_SIZE = 32 << 20 };

weir_status weir__load_connect(weir_context *context, weir__load *load,
                               const weir__address *address)
{
    weir_context_tally(context, "retries", 0);
    weir_status status = weir__connection_open(context, address, &load->connection);

    if (status == WEIR_OK) {
        weir__load_enter(context, load);
        weir__stage_sweep(load->connection);
        weir__load_leave(load);
    }
    return status;
}

void weir__load_enter(weir_context *context, weir__load *load)
{
    weir__connection_enter(load->connection, context);
    load->context = context;
}

void weir__load_leave(weir__load *load)
{
    weir__connection_leave(load->connection);
}

void weir__load_close(weir__load *load)
{
    weir__connection *connection = load->connection;

    /* Disconnecting rolls back too, without waiting for a server that may not answer. */
    if (load->in_transaction && connection->users > 1)
        (void)weir__rollback(connection);
    if (load->finished)
        weir__stage_sweep(connection);
    weir__resume_close(&load->resume);
    weir__pending_release(load, weir__pending_count(load));
    weir_buffer_free(&load->pending);
    weir_buffer_free(&load->memory);
    weir_buffer_free(&load->committed_memory);
    weir__load_leave(load);
    weir__connection_close(connection);
    load->connection = NULL;
}

static weir_status persist(weir__load *load, weir_db_result (*attempt)(void *arg), void *arg)
{
    for (;;) {
        weir_db_result result = attempt(arg);
        if (result == WEIR_DB_OK)
            return WEIR_OK;

        weir_status status =
            weir__transaction_back_off(load, result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result);
        if (status != WEIR_OK)
            return status;
    }
}

weir_status weir__load_persist(weir__load *load, weir_db_result (*attempt)(void *self))
{
    return persist(load, attempt, load->self);
}

static weir_db_result read_history(void *arg)
{
    weir__load *load = arg;

    return weir__resume_read(&load->resume, load->connection);
}

weir_status weir__load_open(weir__load *load, const weir_schema *schema, bool tracks)
{
    weir_status status = weir__resume_open(load->context, &load->resume, load->connection, schema,
                                           tracks, load->options.resume);

    return status == WEIR_OK ? persist(load, read_history, load) : status;
}

static weir_db_result begin_transaction(void *load)
{
    return weir__transaction_begin(load);
}

static weir_status commit_pending(weir__load *load)
{
    weir_db_result result = weir__transaction_commit(load, weir__pending_count(load), false);

    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(load, result);
}

/* The transactions of targets that share a connection must nest, so steps end with each call.
 * Likewise across ranks, where one must hold no lock while it waits for another. */
static bool must_commit_now(const weir__load *load)
{
    return load->in_transaction && load->options.commit_every != 0 &&
           (load->connection->users > 1 || weir_rank_count(load->context) > 1 ||
            load->held_size > MAX_HELD_SIZE);
}

weir_status weir__load_begin(weir__load *load, bool commit_now)
{
    weir_buffer_printf(&load->memory, "%s", load->resume.mine.memory);
    weir_buffer_printf(&load->committed_memory, "%s", load->resume.mine.memory);
    if (load->resume.resuming)
        return WEIR_OK;

    weir_status status = persist(load, begin_transaction, load);
    if (status == WEIR_OK && load->options.commit_every != 0 &&
        (commit_now || must_commit_now(load)))
        status = commit_pending(load);
    return status;
}

/* Applies rows, halving them until each one that the database refuses stands alone. A result other
 * than OK means that the whole transaction is void; `*status` is that of rejecting. */
static weir_db_result sift(weir__load *load, weir__pending *rows, size_t count, weir_status *status)
{
    weir_db_result result = weir__savepoint(load->connection);

    if (result != WEIR_DB_OK)
        return result;
    result = weir__transaction_apply(load, rows, count);
    weir_db_result ended = weir__savepoint_end(load->connection, result);
    if (ended != WEIR_DB_OK || result == WEIR_DB_OK)
        return ended;

    if (count == 1) {
        *status = weir__transaction_reject(load, rows);
        return WEIR_DB_OK;
    }
    result = sift(load, rows, count / 2, status);
    if (result == WEIR_DB_OK && *status == WEIR_OK)
        result = sift(load, rows + count / 2, count - count / 2, status);
    return result;
}

/* Applies the last `count` pending rows, and commits if they complete a step. */
static weir_status apply_last(weir__load *load, size_t count)
{
    size_t first = weir__pending_count(load) - count;
    weir_status status = persist(load, begin_transaction, load);

    if (status != WEIR_OK)
        return status;
    weir_db_result result = sift(load, weir__pending_rows(load) + first, count, &status);
    if (status != WEIR_OK)
        return status;
    if (result != WEIR_DB_OK)
        return weir__transaction_replay(load, result);
    return first + count == load->options.commit_every ? commit_pending(load) : WEIR_OK;
}

/* A load in one transaction holds rows only while they are few, and only if it can lose them. */
static weir_status hold_or_forget(weir__load *load)
{
    size_t count = weir__pending_count(load);
    const weir__pending *rows = weir__pending_rows(load);

    if (load->options.commit_every != 0 || !(load->forgot_rows || load->held_size > MAX_HELD_SIZE ||
                                             (load->connection->dialect->flags & WEIR_DB_IS_FILE)))
        return weir__pending_hold(load) ? WEIR_OK : WEIR_NO_MEMORY;

    weir_db_result result =
        weir__transaction_write_refusals(load, rows, count, &load->resume.refusal_count);
    load->forgot_rows |= count > 0;
    weir__pending_release(load, count);
    return weir__connection_status(load->context, load->connection, result);
}

weir_status weir__load_write(weir__load *load, const weir_rows *rows, const weir_value *values)
{
    weir_status status = WEIR_OK;
    size_t added = 0;

    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        bool covered;

        status = weir__resume_pass(load->context, &load->resume, rows, i, &covered);
        if (status != WEIR_OK || covered)
            continue;
        weir__pending row = {
            .record = rows->records[i], .values = values + i * load->width, .at = load->resume.now};
        weir_buffer_append(&load->pending, &row, sizeof row);
        if (load->pending.failed)
            return WEIR_NO_MEMORY;
        added++;
        if (i + 1 == rows->count || weir__pending_count(load) == load->options.commit_every) {
            status = apply_last(load, added);
            added = 0;
        }
    }
    if (status == WEIR_OK)
        status = weir__resume_end_block(load->context, &load->resume, rows);
    if (status == WEIR_OK && must_commit_now(load))
        status = commit_pending(load);
    return status == WEIR_OK ? hold_or_forget(load) : status;
}

weir_status weir__load_finish(weir__load *load)
{
    weir__connection *connection = load->connection;
    weir_status status = weir__resume_end_input(load->context, &load->resume);

    if (status != WEIR_OK || !load->in_transaction || connection->driver->check_deferred == NULL)
        return status;
    weir_db_result result = weir__drain(connection);
    /* Another target's rows, still to come, may be what these refer to. */
    if (result == WEIR_DB_OK && connection->depth == 1)
        result = connection->driver->check_deferred(connection->link);
    return result == WEIR_DB_OK ? WEIR_OK : weir__transaction_replay(load, result);
}

static weir_status commit_last(weir__load *load)
{
    weir_status status = WEIR_OK;

    load->ending = true;
    load->finished = load->resume.is_done;
    while (status == WEIR_OK && !load->finished) {
        weir_db_result result = weir__transaction_begin(load);
        if (result == WEIR_DB_OK)
            result = weir__transaction_commit(load, weir__pending_count(load), true);
        if (result == WEIR_DB_REFUSED && weir__pending_count(load) == 0)
            result = WEIR_DB_FAILED;
        if (result != WEIR_DB_OK)
            status = weir__transaction_replay(load, result);
    }
    return status;
}

/* Rank 0 commits last, so that when its part of a load is finished, all are. */
weir_status weir__load_keep(weir__load *load)
{
    bool is_last = weir_rank(load->context) == 0;
    weir_status status = is_last ? WEIR_OK : commit_last(load);

    if (status == WEIR_OK)
        status = weir_ranks_wait(load->context);
    return status == WEIR_OK && is_last ? commit_last(load) : status;
}
