/* The horizon: the value of the cursor column before which no more rows will be committed.
 *
 * A transaction gives a row its value some time before it commits, and others may commit greater
 * values meanwhile. So the newest value is the horizon only if no transaction is open. All of this
 * is found before the rows are read, and none of it compares the column with a clock.
 *
 * PostgreSQL shows any user which transactions are open, though not what they do. Those that begin
 * after the newest value was read give no less. So it becomes the horizon once the transactions
 * that were open just after that reading have ended, in this run or in a later one.
 *
 * MariaDB and MySQL let any user read uncommitted rows. There the horizon is the least value that
 * such a reading has, and that an earlier reading of committed rows lacks.
 *
 * A stray value must not become the horizon, or the rows that follow would lie before it. A time is
 * stray if it is in the future. No such test exists for numbers, but a horizon that is too low only
 * costs a longer window. So it stays below any wide gap among the newest rows. If more rows than
 * that lie beyond a gap, leaps.h takes over. */
#ifndef WEIR_SQL_HORIZON_H
#define WEIR_SQL_HORIZON_H

#include "relation.h"
#include "sql/common/hash_bag.h"

/** The newest value at some time, and the transactions of that time that may still be open. */
typedef struct weir__horizon_outlook {
    weir__bound newest;
    weir__bound trusted;      /* the newest that cannot be a stray */
    weir_buffer transactions; /* an array of hashes */
} weir__horizon_outlook;

typedef struct weir__horizon_outlook_request {
    bool is_timestamp; /* or a date: the column has that type on a server */
    weir__overlap overlap;
    unsigned wait_ms; /* for open transactions to end; with 0 they are not looked for */
} weir__horizon_outlook_request;

/** Fills a zeroed outlook. No target may have begun its transaction, or that would be counted. */
weir_status weir__horizon_outlook_take(weir_context *context, const weir__relation *relation,
                                       weir__horizon_outlook_request request,
                                       weir__horizon_outlook *outlook);

/** Finds the greatest value that is less than `limit`, in a column of numbers. */
weir_status weir__horizon_find_below(weir_context *context, const weir__relation *relation,
                                     double limit, weir__bound *greatest);

/** Lowers `horizon` to the least uncommitted value from `floor` on, if the database shows those. */
weir_status weir__horizon_mind_uncommitted(weir_context *context, const weir__relation *relation,
                                           const weir__bound *floor, weir__bound *horizon);

#endif
