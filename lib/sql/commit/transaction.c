/* Beginning and committing a transaction for all its members. */
#include "transaction.h"

#include "sql/common/fingerprint.h"

#include <stdlib.h>
#include <string.h>

bool weir__transaction_in_steps(const weir__transaction *transaction)
{
    for (const weir__committer *member = transaction->first; member != NULL; member = member->next)
        if (member->options.commit_every == 0)
            return false;
    return true;
}

static void copy_text(weir_buffer *to, const weir_buffer *from)
{
    to->size = 0;
    weir_buffer_printf(to, "%s", from->size == 0 ? "" : from->data);
}

/* Stops at the first failure. */
static weir_db_result for_each_member(weir__transaction *transaction,
                                      weir_db_result (*act)(weir__committer *member))
{
    weir_db_result result = WEIR_DB_OK;

    for (weir__committer *member = transaction->first; member != NULL && result == WEIR_DB_OK;
         member = member->next) {
        weir__transaction_turn_to(member);
        result = act(member);
    }
    weir__transaction_turn_to(transaction->caller);
    return result;
}

static bool is_starting(const weir__committer *member)
{
    return member->has_begun && member->commits == 0 && !member->is_staged &&
           member->resume.course != WEIR__IS_DONE;
}

static weir_db_result make_progress_table(weir__committer *member)
{
    weir__resume *resume = &member->resume;

    if (!is_starting(member) || resume->mode != WEIR__TRACKS || resume->progress.exists)
        return WEIR_DB_OK;
    weir_db_result result = weir__progress_create(&resume->progress);
    resume->progress.exists = result == WEIR_DB_OK;
    return result;
}

static weir_db_result initialize(weir__committer *member)
{
    if (!is_starting(member) || member->is_initialized)
        return WEIR_DB_OK;
    member->is_initialized = true;

    weir_db_result result = weir__resume_tidy(&member->resume);
    if (result == WEIR_DB_OK &&
        (member->resume.course == WEIR__STARTS || member->always_initializes) &&
        member->work->initialize != NULL)
        result = member->work->initialize(member->target);
    return result == WEIR_DB_OK ? weir__transaction_save_settings(member) : result;
}

static weir_db_result make_room(weir__transaction *transaction)
{
    weir_db_result result = WEIR_DB_OK;

    for (weir__committer *member = transaction->last; member != NULL && result == WEIR_DB_OK;
         member = member->previous) {
        weir__transaction_turn_to(member);
        if (is_starting(member) && member->resume.course == WEIR__STARTS &&
            member->work->make_room != NULL)
            result = member->work->make_room(member->target);
    }
    weir__transaction_turn_to(transaction->caller);
    transaction->has_room = true;
    return result;
}

weir_db_result weir__transaction_begin(weir__transaction *transaction)
{
    weir__connection *connection = transaction->connection;
    weir_db_result result = WEIR_DB_OK;

    if (connection->in_transaction && transaction->has_room)
        return WEIR_DB_OK;
    if (!connection->in_transaction && (connection->dialect->flags & WEIR_DB_DDL_COMMITS))
        result = for_each_member(transaction, make_progress_table);
    if (!connection->in_transaction && result == WEIR_DB_OK)
        result = weir__begin(connection);
    if (result == WEIR_DB_OK)
        result = for_each_member(transaction, initialize);
    if (result == WEIR_DB_OK && transaction->last->has_begun)
        result = make_room(transaction);
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}

weir_db_result weir__transaction_apply(weir__committer *member, weir__uncommitted_row *rows,
                                       size_t count)
{
    weir__effects effects = {0};

    weir__transaction_turn_to(member);
    weir_db_result result = member->work->apply(member->target, rows->values, count, &effects);
    weir__transaction_turn_to(member->transaction->caller);

    rows->spoiled = effects.spoiled;
    if (result == WEIR_DB_OK) {
        member->effects.applied += count;
        member->effects.inserted += effects.inserted;
        member->effects.updated += effects.updated;
    }
    return result;
}

static weir_db_result conclude(weir__committer *member)
{
    if (!member->concludes || member->is_concluded)
        return WEIR_DB_OK;
    member->is_concluded = true;

    weir_db_result result = member->work->conclude(member->target);
    return result == WEIR_DB_OK ? weir__transaction_save_settings(member) : result;
}

weir_db_result weir__transaction_conclude(weir__transaction *transaction)
{
    return for_each_member(transaction, conclude);
}

void weir__transaction_spoil(weir__committer *member, const weir__uncommitted_row *row)
{
    if (member->work->spoil != NULL)
        member->work->spoil(member->target, row->spoiled);
}

weir_status weir__transaction_reject(weir__committer *member, weir__uncommitted_row *row)
{
    const weir__transaction *transaction = member->transaction;
    weir_context *context = member->context;

    row->refusal = strdup(member->connection->link->error.message);
    if (row->refusal == NULL)
        return WEIR_NO_MEMORY;
    weir__transaction_spoil(member, row);

    /* The job's counts are validated before the last commit. A reject after that would escape the
     * validation, so it fails the load instead. */
    weir_status status = transaction->ending
                             ? weir_record_fail(context, row->record, "%s", row->refusal)
                             : weir_record_reject(context, row->record, "%s", row->refusal);
    if (status != WEIR_OK && member != transaction->caller)
        *weir_context_error(transaction->caller->context) = *weir_context_error(context);
    return status;
}

/* Records the rejected ones among the first `count` rows for a rerun. */
static weir_db_result write_refusals(weir__committer *member, size_t count)
{
    const weir__uncommitted_row *rows = member->uncommitted.rows;
    weir_db_result result = WEIR_DB_OK;

    for (size_t i = 0; i < count && result == WEIR_DB_OK; i++)
        if (rows[i].refusal != NULL)
            result = weir__resume_store_refusal(&member->resume, &rows[i].at, rows[i].refusal);
    return result;
}

static weir_db_result forget_rows(weir__committer *member)
{
    size_t count = member->uncommitted.count;
    weir_db_result result = write_refusals(member, count);

    member->transaction->forgot_rows |= count > 0;
    weir__uncommitted_release(&member->uncommitted, count);
    return result;
}

weir_db_result weir__transaction_forget_rows(weir__transaction *transaction)
{
    return for_each_member(transaction, forget_rows);
}

/* Records which rows of unordered inputs the commit holds, for a rerun. */
static weir_db_result write_hashes(weir__committer *member, size_t count)
{
    const weir__uncommitted_row *rows = member->uncommitted.rows;
    weir__resume *resume = &member->resume;
    weir_db_result result = WEIR_DB_OK;
    weir_buffer hashes = {0};

    for (size_t i = 0; i < count && result == WEIR_DB_OK; i++) {
        size_t input = rows[i].at.place.input;
        if (!weir__resume_is_unordered(resume, input))
            continue;
        if (rows[i].refusal == NULL)
            weir__hash_spell(weir__resume_row_hash(resume, &rows[i].at), &hashes);
        if (i + 1 < count && rows[i + 1].at.place.input == input)
            continue;
        result = weir__resume_store_committed(resume, input, &hashes);
        hashes.size = 0;
    }
    weir_buffer_free(&hashes);
    return result;
}

static weir_db_result write_position(weir__committer *member)
{
    size_t rows = member->commit.rows;

    if (member->memory.failed || member->committed_memory.failed)
        return weir_db_no_memory(member->connection->link);
    if (weir__resume_is_in_doubt(&member->resume))
        return weir_db_fail(member->connection->link, WEIR_DB_FAILED, "%s", weir__resume_doubt);

    weir_db_result result = write_refusals(member, rows);
    if (result == WEIR_DB_OK && !member->commit.is_last && !member->resume.by_key)
        result = write_hashes(member, rows);
    if (result != WEIR_DB_OK)
        return result;
    return weir__resume_store(
        &member->resume, rows > 0 ? &member->uncommitted.rows[rows - 1].at : NULL,
        member->commit.is_last, member->memory.size == 0 ? "" : member->memory.data,
        member->resume.by_key ? member->effects.inserted : member->effects.applied);
}

/* Returns how many rows the commit held. */
static uint64_t note_commit(weir__committer *member)
{
    uint64_t applied = member->effects.applied - member->committed_effects.applied;

    member->commits++;
    member->committed_effects = member->effects;
    copy_text(&member->committed_memory, &member->memory);
    weir__uncommitted_release(&member->uncommitted, member->commit.rows);
    weir__resume_committed(&member->resume);
    if (member->options.debug >= 1)
        weir_context_log(member->context, "commit of %ju records", (uintmax_t)applied);
    return applied;
}

void weir__transaction_committed(weir__transaction *transaction)
{
    uint64_t most = 0;

    transaction->commit_sent = transaction->forgot_rows = transaction->has_room = false;
    transaction->finished = transaction->caller->commit.is_last;
    transaction->failures = 0;
    /* The members' rows come from the same records, so the largest count is reported, and not the
     * sum. */
    for (weir__committer *member = transaction->first; member != NULL; member = member->next) {
        uint64_t applied = note_commit(member);
        most = applied > most && !member->is_staged ? applied : most;
    }
    weir_context_delivered(transaction->caller->context, most);
}

void weir__transaction_rolled_back(weir__transaction *transaction)
{
    transaction->has_room = false;
    for (weir__committer *member = transaction->first; member != NULL; member = member->next) {
        member->is_initialized = member->is_concluded = false;
        member->effects = member->committed_effects;
        copy_text(&member->memory, &member->committed_memory);
    }
}

weir_db_result weir__transaction_commit_chosen(weir__transaction *transaction, bool is_last)
{
    weir__connection *connection = transaction->connection;

    for (weir__committer *member = transaction->first; member != NULL; member = member->next)
        member->commit.is_last = is_last;

    weir_db_result result = for_each_member(transaction, write_position);
    while (result == WEIR_DB_OK) {
        result = weir__commit(connection);
        transaction->commit_sent = result == WEIR_DB_LOST;
        if (result != WEIR_DB_BUSY || !(connection->dialect->flags & WEIR_DB_IS_FILE))
            break;
        result = weir__transaction_wait_to_retry(transaction);
    }
    if (result == WEIR_DB_OK)
        weir__transaction_committed(transaction);
    return result;
}

weir_db_result weir__transaction_commit(weir__transaction *transaction, bool is_last)
{
    for (weir__committer *member = transaction->first; member != NULL; member = member->next)
        member->commit.rows = member->uncommitted.count;
    return weir__transaction_commit_chosen(transaction, is_last);
}
