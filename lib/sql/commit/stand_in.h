/* Leaving the stand-in for a database file that does not exist yet. See sqlite/pages.h. */
#ifndef WEIR_SQL_STAND_IN_H
#define WEIR_SQL_STAND_IN_H

#include "committer.h"

/** Before a target connects: a stand-in cannot be shared, so any of the `transactions` that has one
 *  for the same file connects to the file itself. None of them has begun. */
weir_status weir__stand_in_make_way(weir_context *context, void **transactions,
                                    const weir__address *address);

/** Connects a committer that has begun to the file itself, and begins again there. The rows that it
 *  has counted are forgotten. */
weir_status weir__stand_in_leave(weir__committer *committer);

#endif
