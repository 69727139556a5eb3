/* The committer's transactions: beginning, committing and retrying them. */
#ifndef WEIR_SQL_TRANSACTION_H
#define WEIR_SQL_TRANSACTION_H

#include "committer.h"

/** Does nothing if one is open. */
weir_db_result weir__transaction_begin(weir__committer *self);
weir_db_result weir__transaction_apply(weir__committer *self, weir__uncommitted_row *rows,
                                       size_t count);
/** Rejects a row with the link's message. */
weir_status weir__transaction_reject(weir__committer *self, weir__uncommitted_row *row);
/** Records the rejected ones among the rows for a rerun, and adds them to the load's `*total`. */
weir_db_result weir__transaction_write_refusals(weir__committer *self,
                                                const weir__uncommitted_row *rows, size_t count,
                                                uint64_t *total);
/** Commits the first `count` uncommitted rows, which are all that the transaction holds. */
weir_db_result weir__transaction_commit(weir__committer *self, size_t count, bool is_last);

/** Rolls back after a failure, and waits and reconnects as need be. Fails if it is no use. */
weir_status weir__transaction_back_off(weir__committer *self, weir_db_result result);

/** Backs off and applies the uncommitted rows again: in a load that commits in steps, each in a
 *  transaction of its own. */
weir_status weir__transaction_replay(weir__committer *self, weir_db_result result);

#endif
