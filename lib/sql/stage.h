/* Staging: a new table is filled under another name and then renamed, where it cannot be made and
 * filled in one transaction. Its name holds the number that its run has claimed, so a stage whose
 * number can be claimed was left by a run that died. */
#ifndef WEIR_SQL_STAGE_H
#define WEIR_SQL_STAGE_H

#include "connection.h"

typedef struct weir__stage {
    weir__table_name table;
    char name[sizeof "weir_stage_0123456789abcdef"];
} weir__stage;

/** Names a stage for `table`. The connection must hold the claim on `key`. */
void weir__stage_name(weir__stage *stage, const weir__table_name *table, uint64_t key);
weir_db_result weir__stage_drop(weir__connection *connection, const weir__table_name *stage);
weir_db_result weir__stage_publish(weir__connection *connection, const weir__stage *stage,
                                   const weir__table_name *table);

/** Drops a stage whose claim was just let go, unless another run has taken it over. */
void weir__stage_discard(weir__connection *connection, const weir__stage *stage, uint64_t key);

/** Drops the stages that dead runs left, as far as it is allowed to. */
void weir__stage_sweep(weir__connection *connection);

#endif
