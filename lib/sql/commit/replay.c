/* Applying the uncommitted rows again, after their transaction was rolled back. */
#include "transaction.h"

static weir__uncommitted_row *next_row(const weir__committer *member)
{
    return member->replayed < member->uncommitted.count
               ? &member->uncommitted.rows[member->replayed]
               : NULL;
}

static uint64_t turn_of(const weir__uncommitted_row *row)
{
    return row->turn;
}

static uint64_t record_of(const weir__uncommitted_row *row)
{
    return weir_record_origin(row->record).number;
}

/* The first member whose next row has the least `key`, or NULL if none has a row. */
static weir__committer *find_least(const weir__transaction *transaction,
                                   uint64_t (*key)(const weir__uncommitted_row *row))
{
    weir__committer *least = NULL;

    for (weir__committer *member = transaction->first; member != NULL; member = member->next) {
        if (next_row(member) != NULL &&
            (least == NULL || key(next_row(member)) < key(next_row(least))))
            least = member;
    }
    return least;
}

static void rewind_members(const weir__transaction *transaction)
{
    for (weir__committer *member = transaction->first; member != NULL; member = member->next)
        member->replayed = 0;
}

static weir_db_result replay_next(weir__committer *member)
{
    weir__uncommitted_row *row = &member->uncommitted.rows[member->replayed++];

    if (row->refusal == NULL)
        return weir__transaction_apply(member, row, 1);
    weir__transaction_spoil(member, row);
    return WEIR_DB_OK;
}

/* Replays the rows in the order in which they were first applied, so that each statement finds the
 * same rows as it did then. */
static weir_db_result replay_together(weir__transaction *transaction)
{
    weir_db_result result = WEIR_DB_OK;
    weir__committer *member;

    rewind_members(transaction);
    if (!transaction->finished)
        result = weir__transaction_begin(transaction);
    while (result == WEIR_DB_OK && (member = find_least(transaction, turn_of)) != NULL)
        result = replay_next(member);
    return result;
}

/* Commits the next row, or in a shared transaction all rows of the next input record. `*culprit` is
 * the member whose last replayed row failed, or NULL if the commit did. */
static weir_db_result commit_record(weir__transaction *transaction, weir__committer **culprit)
{
    weir__committer *member = find_least(transaction, record_of);
    uint64_t record = record_of(next_row(member));
    weir_db_result result = weir__transaction_begin(transaction);

    for (bool more = true; more && result == WEIR_DB_OK;) {
        result = replay_next(*culprit = member);
        member = find_least(transaction, record_of);
        more = member != NULL && weir__committer_is_shared(member) &&
               record_of(next_row(member)) == record;
    }
    if (result != WEIR_DB_OK)
        return result;
    *culprit = NULL;
    for (member = transaction->first; member != NULL; member = member->next)
        member->commit.rows = member->replayed;
    return weir__transaction_commit_chosen(transaction, false);
}

/* The database does not say which row made it refuse a commit, so all the commit's rows are
 * rejected. If all were rejected already, no row was at fault, and the load fails. */
static weir_status reject_replayed(weir__transaction *transaction)
{
    weir_status status = WEIR_OK;
    bool any = false;

    for (weir__committer *member = transaction->first; member != NULL; member = member->next) {
        for (size_t i = 0; i < member->replayed && status == WEIR_OK; i++) {
            weir__uncommitted_row *row = &member->uncommitted.rows[i];
            any |= row->refusal == NULL;
            status = row->refusal == NULL ? weir__transaction_reject(member, row) : WEIR_OK;
        }
    }
    return any ? status
               : weir__connection_status(transaction->caller->context, transaction->connection,
                                         WEIR_DB_REFUSED);
}

static bool has_rows(const weir__transaction *transaction)
{
    rewind_members(transaction);
    return find_least(transaction, turn_of) != NULL;
}

/* Short transactions hold few locks, and show which record a commit refuses. */
static weir_status replay_apart(weir__transaction *transaction)
{
    weir_status status = WEIR_OK;

    while (status == WEIR_OK && has_rows(transaction)) {
        weir__committer *culprit = NULL;
        weir_db_result result = commit_record(transaction, &culprit);

        if (result == WEIR_DB_REFUSED && culprit != NULL)
            status = weir__transaction_reject(culprit,
                                              &culprit->uncommitted.rows[culprit->replayed - 1]);
        else if (result == WEIR_DB_REFUSED)
            status = reject_replayed(transaction);
        if (result != WEIR_DB_OK && status == WEIR_OK)
            status = weir__transaction_back_off(transaction, result);
    }
    return status;
}

/* Targets that share a transaction may be halfway through a block, and a commit would then keep
 * parents without their children. So they go record by record only to find a refused row. */
weir_status weir__transaction_replay(weir__transaction *transaction, weir_db_result result)
{
    bool is_shared = weir__committer_is_shared(transaction->first);

    while (result != WEIR_DB_OK) {
        weir_status status = weir__transaction_back_off(transaction, result);
        if (status != WEIR_OK)
            return status;
        if (weir__transaction_in_steps(transaction) && (!is_shared || result == WEIR_DB_REFUSED))
            return replay_apart(transaction);
        result = replay_together(transaction);
    }
    return WEIR_OK;
}
