/* The parts of a load, for each other. */
#ifndef WEIR_SQL_TRANSACTION_H
#define WEIR_SQL_TRANSACTION_H

#include "load.h"

/* The pending rows. */

weir__pending *weir__pending_rows(const weir__load *load);
size_t weir__pending_count(const weir__load *load);
/** Lets go of the first `count`. */
void weir__pending_release(weir__load *load, size_t count);
/** Copies those that still lie in their block. Returns false if memory ran out. */
bool weir__pending_hold(weir__load *load);

/* Transactions. */

/** Does nothing if one is open. */
weir_db_result weir__transaction_begin(weir__load *load);
weir_db_result weir__transaction_apply(weir__load *load, weir__pending *rows, size_t count);
/** Rejects a row with the link's message. */
weir_status weir__transaction_reject(weir__load *load, weir__pending *row);
/** Records the rejected ones among the rows for a rerun, and adds them to the load's `*total`. */
weir_db_result weir__transaction_write_refusals(weir__load *load, const weir__pending *rows,
                                                size_t count, uint64_t *total);
/** Commits the first `count` pending rows, which are all that the transaction holds. */
weir_db_result weir__transaction_commit(weir__load *load, size_t count, bool is_last);

/** Rolls back after a failure, and waits and reconnects as need be. Fails if it is no use. */
weir_status weir__transaction_back_off(weir__load *load, weir_db_result result);

/** Backs off and applies the pending rows again: in a load that commits in steps, each in a
 *  transaction of its own. */
weir_status weir__transaction_replay(weir__load *load, weir_db_result result);

#endif
