/* What follows a deadlock, a busy lock or a lost connection: waiting, reconnecting or giving up. */
#include "transaction.h"

#include "sql/common/fingerprint.h"

#include <time.h>

enum { FIRST_WAIT_MS = 10, LONGEST_WAIT_MS = 3000 };

static double now_ms(void)
{
    const double ms_per_second = 1e3, ns_per_ms = 1e6;
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * ms_per_second + (double)now.tv_nsec / ns_per_ms;
}

/* A database that refuses to wait for a lock turns one long wait into many retries. */
static void show_long_wait(weir__transaction *transaction)
{
    const weir_db_link *link = transaction->connection->link;

    if (transaction->failures == 0) {
        transaction->failing_since = now_ms();
        transaction->showed_wait = false;
    } else if (!transaction->showed_wait &&
               now_ms() - transaction->failing_since >= link->patience_ms) {
        transaction->showed_wait = true;
        weir_context_log(transaction->caller->context, "still waiting to go on after: %s",
                         link->error.message);
    }
}

weir_db_result weir__transaction_wait_to_retry(weir__transaction *transaction)
{
    const weir__committer *caller = transaction->caller;
    weir_db_link *link = transaction->connection->link;
    uint64_t longest = FIRST_WAIT_MS;

    if (transaction->failures >= caller->options.max_retries)
        return weir_db_fail(link, WEIR_DB_FAILED, "%s; gave up after %ju retries (max_retries)",
                            link->error.message, (uintmax_t)transaction->failures);
    show_long_wait(transaction);
    for (uint64_t i = 0; i < transaction->failures && longest < LONGEST_WAIT_MS; i++)
        longest += longest / 2;
    transaction->failures++;
    weir_context_tally(caller->context, "retries", 1);
    if (caller->options.debug >= 1)
        weir_context_log(caller->context, "retry %ju after: %s", (uintmax_t)transaction->failures,
                         link->error.message);
    return weir__connection_pause(transaction->connection,
                                  (unsigned)(longest / 2 + weir__fresh_number() % (longest / 2)));
}

/* A member whose stored position shows whether a commit took effect, or NULL. */
static weir__committer *find_witness(const weir__transaction *transaction)
{
    weir__committer *member = transaction->first;

    while (member != NULL && !weir__resume_records(&member->resume))
        member = member->next;
    return member;
}

/* Finds whether the unanswered commit took effect. The job's advisory lock is granted only when the
 * old session has ended, so the stamp that is read then is final. */
static weir_db_result learn_outcome(weir__transaction *transaction)
{
    weir__committer *witness = find_witness(transaction);
    bool was_committed;

    weir__transaction_turn_to(witness);
    weir_db_result result = weir__resume_reconnect(&witness->resume, &was_committed);
    if (result == WEIR_DB_OK && transaction->commit_sent && was_committed)
        weir__transaction_committed(transaction);
    if (result == WEIR_DB_OK)
        transaction->commit_sent = false;
    return result;
}

static weir_db_result reconnect(weir__transaction *transaction)
{
    weir__connection *connection = transaction->connection;
    weir__committer *member;

    if (weir__connection_reopen(connection) != WEIR_DB_OK)
        return WEIR_DB_LOST;
    weir_db_result result = weir__transaction_limit_waits(transaction);
    for (member = transaction->first; member != NULL && result == WEIR_DB_OK; member = member->next)
        if (member->resume.mode == WEIR__TRACKS)
            result =
                weir__resume_lock_job(transaction->caller->context, &member->resume, connection);
    if (result == WEIR_DB_OK && find_witness(transaction) != NULL)
        result = learn_outcome(transaction);
    for (member = transaction->first; member != NULL && result == WEIR_DB_OK;
         member = member->next) {
        weir__transaction_turn_to(member);
        if (member->work->on_reconnect != NULL)
            result = member->work->on_reconnect(member->target);
    }
    weir__transaction_turn_to(transaction->caller);
    return result == WEIR_DB_BUSY ? WEIR_DB_LOST : result;
}

/* Whether a failure must end the load. If it is of a kind that could be retried, the link's message
 * gains the reason why it is not. */
static bool is_final(weir__transaction *transaction, weir_db_result result)
{
    const weir__committer *caller = transaction->caller;
    const weir__committer *rival = weir__transaction_open_rival(transaction);
    weir_db_link *link = transaction->connection->link;

    if (result == WEIR_DB_FAILED || weir_context_stopped(caller->context) ||
        (result == WEIR_DB_REFUSED && !weir__transaction_in_steps(transaction)))
        return true;
    if (transaction->commit_sent && find_witness(transaction) == NULL)
        return weir_db_fail(
            link, WEIR_DB_FAILED,
            "%s; this was during a commit, so it is not known whether its %ju records were kept",
            link->error.message,
            (uintmax_t)(caller->effects.applied - caller->committed_effects.applied));
    if (result == WEIR_DB_BUSY && rival != NULL)
        return weir_db_fail(link, WEIR_DB_FAILED,
                            "%s; %s has another session in this database and may hold the lock: "
                            "give both one user, or commit_every, or a document each",
                            link->error.message, weir_context_label(rival->context));
    if (transaction->forgot_rows)
        return weir_db_fail(link, WEIR_DB_FAILED, "%s; a load with commit_every would be retried",
                            link->error.message);
    return false;
}

weir_status weir__transaction_back_off(weir__transaction *transaction, weir_db_result result)
{
    weir__connection *connection = transaction->connection;
    weir_context *context = transaction->caller->context;

    if (is_final(transaction, result))
        return weir__connection_status(context, connection, result);
    if (connection->in_transaction && result != WEIR_DB_LOST) {
        weir_db_result undone = weir__rollback(connection);
        result = undone == WEIR_DB_OK ? result : undone;
    }
    while (result == WEIR_DB_BUSY || result == WEIR_DB_LOST) {
        bool lost = result == WEIR_DB_LOST;
        result = weir__transaction_wait_to_retry(transaction);
        if (result == WEIR_DB_OK && lost)
            result = reconnect(transaction);
        result = result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
    }
    weir__transaction_rolled_back(transaction);
    return result == WEIR_DB_FAILED ? weir__connection_status(context, connection, result)
                                    : WEIR_OK;
}
