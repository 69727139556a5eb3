/* The transaction that a database's committers share: joining, beginning, committing and retrying.
 *
 * Its members write each block in the order listed, on one connection, so none can wait for
 * another. One COMMIT holds the rows and the position of each, so a crash keeps all or none. */
#ifndef WEIR_SQL_TRANSACTION_H
#define WEIR_SQL_TRANSACTION_H

#include "committer.h"

/** One of these serves for all of a connection's transactions, one after another. It lasts as long
 *  as it has members. */
typedef struct weir__transaction {
    weir__connection *connection;
    weir__committer *first, *last;
    weir__committer *caller; /* the member that is entered; failures go to its context */

    void **list; /* the document's transactions */
    struct weir__transaction *next;
    uint64_t database;
    bool has_rivals; /* other transactions of the document, in the same database */

    uint64_t rows_added;
    bool has_room;         /* the members' `make_room` has run in the open transaction */
    bool commit_first;     /* as soon as all members have begun */
    bool forgot_rows;      /* so it cannot be replayed */
    bool commit_sent;      /* and not answered */
    bool ending, finished; /* the last commit is under way, or made */
    uint64_t failures;     /* since the last commit */
    double failing_since;
    bool showed_wait;
} weir__transaction;

/* sharing.c */

/** Makes the member's settings those of the statements that follow. */
void weir__transaction_turn_to(weir__committer *member);
/** Remembers what the member has made of its settings. */
weir_db_result weir__transaction_save_settings(weir__committer *member);
/** Sets up a connection whose transaction has rivals, so that no wait for one of them is endless.
 */
weir_db_result weir__transaction_limit_waits(weir__transaction *transaction);
/** A target whose open transaction may hold locks that this one needs, or NULL. */
const weir__committer *weir__transaction_open_rival(const weir__transaction *transaction);

/* transaction.c */

/** Whether it commits as it goes, which it does only if every member asks for that. */
bool weir__transaction_in_steps(const weir__transaction *transaction);

/** Opens it, if need be, and initializes the members that have begun. */
weir_db_result weir__transaction_begin(weir__transaction *transaction);
weir_db_result weir__transaction_apply(weir__committer *member, weir__uncommitted_row *rows,
                                       size_t count);
/** Has the members that have come so far conclude, once in each transaction. */
weir_db_result weir__transaction_conclude(weir__transaction *transaction);
/** Passes over a row that was rejected. */
void weir__transaction_spoil(weir__committer *member, const weir__uncommitted_row *row);
/** Rejects a row with the link's message. */
weir_status weir__transaction_reject(weir__committer *member, weir__uncommitted_row *row);
/** Lets go of the uncommitted rows, after which there can be no replay. */
weir_db_result weir__transaction_forget_rows(weir__transaction *transaction);

/** Commits each member's first `commit.rows` rows, which are all that the transaction holds. */
weir_db_result weir__transaction_commit_chosen(weir__transaction *transaction, bool is_last);
/** Commits all the uncommitted rows. */
weir_db_result weir__transaction_commit(weir__transaction *transaction, bool is_last);
/** Takes note that the commit which was sent has taken effect. */
void weir__transaction_committed(weir__transaction *transaction);
/** Takes the members' counts and memory back to the last commit. */
void weir__transaction_rolled_back(weir__transaction *transaction);

/* committer.c */

/** As weir__transaction_begin(), and retried. */
weir_status weir__committer_ensure_begun(weir__committer *self);

/* committer_rows.c */

/** The bytes of the rows that are held for a replay. */
size_t weir__transaction_held_size(const weir__transaction *transaction);
bool weir__transaction_is_step_due(const weir__transaction *transaction);
/** Makes a commit that is not the last, and replays the rows if it fails. */
weir_status weir__transaction_commit_step(weir__transaction *transaction);

/* retry.c */

/** Counts a retry and waits before it, for a random time that grows with each failure. */
weir_db_result weir__transaction_wait_to_retry(weir__transaction *transaction);
/** Rolls back after a failure, and waits and reconnects as need be. Fails if it is no use. */
weir_status weir__transaction_back_off(weir__transaction *transaction, weir_db_result result);

/* replay.c */

/** Backs off and applies the uncommitted rows again. */
weir_status weir__transaction_replay(weir__transaction *transaction, weir_db_result result);

#endif
