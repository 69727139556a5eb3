/* The committer applies a target's rows in transactions. It finds the rows that the database
 * refuses, retries, and commits each step together with the load's position.
 *
 * Rows are applied as they come, so rejects stay in input order, and are held until their commit in
 * case they must be replayed. Every call after connecting is made between weir__committer_enter()
 * and weir__committer_leave(), whose lock guards all of the fields. */
#ifndef WEIR_SQL_COMMITTER_H
#define WEIR_SQL_COMMITTER_H

#include "resume.h"
#include "uncommitted.h"

typedef struct weir__commit_options {
    uint64_t commit_every; /* 0 is one transaction */
    uint64_t max_retries, debug;
    bool resume;
} weir__commit_options;

typedef struct weir__effects {
    uint64_t applied, inserted, updated;
    uint64_t spoiled; /* after a refusal: what `spoil` is to be given */
} weir__effects;

/** What the target does. All but `apply` may be NULL. */
typedef struct weir__committer_work {
    /** On each connection after the first. */
    weir_db_result (*on_reconnect)(void *target);
    /** In the first transaction of a load that is not resumed, and again if that is rolled back. */
    weir_db_result (*initialize)(void *target);
    /** Applies rows, and waits for the database. Only a success may change `memory`. */
    weir_db_result (*apply)(void *target, const weir_value *values, size_t count,
                            weir__effects *effects);
    /** Takes out of `memory` what a refused row would have replaced. */
    void (*spoil)(void *target, uint64_t spoiled);
} weir__committer_work;

typedef struct weir__committer {
    weir__commit_options options;
    const weir__committer_work *work;
    void *target; /* what `work` is given */
    size_t width; /* values in a row */
    weir__connection *connection;
    weir__resume resume;
    weir_buffer memory;    /* a string that is committed and rolled back with the rows */
    weir__effects effects; /* so far, with those of the open transaction */
    uint64_t commits;

    weir_context *context; /* of the call in progress */
    weir__uncommitted uncommitted;
    bool in_transaction;
    bool ending, finished; /* the last commit is under way, or made */
    bool is_staged;        /* so there is no `initialize`, and a commit delivers nothing yet */
    bool forgot_rows;      /* so the transaction cannot be replayed */
    weir__effects committed_effects;
    weir_buffer committed_memory;
    struct {
        bool sent; /* and not answered */
        size_t rows;
        uint64_t refusals;
        bool is_last;
        weir__progress_entry entry;
    } commit;
    uint64_t failures; /* since the last commit */
} weir__committer;

/** Connects. `options`, `work` and `target` must be set. A success must be followed by a close. */
weir_status weir__committer_connect(weir_context *context, weir__committer *self,
                                    const weir__address *address);
/** Gives up the open transaction, and leaves and closes the connection. */
void weir__committer_close(weir__committer *self);

void weir__committer_enter(weir_context *context, weir__committer *self);
void weir__committer_leave(weir__committer *self);

/** Reads weir_progress, once no other run holds the load. `tracks` asks to record a position. */
weir_status weir__committer_open(weir__committer *self, const weir_schema *schema, bool tracks);

/** Repeats `attempt`, outside any transaction, for as long as it may be retried. */
weir_status weir__committer_retry(weir__committer *self, weir_db_result (*attempt)(void *target));

/** Opens the first transaction. `commit_now` keeps what `initialize` did. */
weir_status weir__committer_begin(weir__committer *self, bool commit_now);

/** `values` has `width` values for each row. */
weir_status weir__committer_write(weir__committer *self, const weir_rows *rows,
                                  const weir_value *values);
/** Counts rows that were inserted without it, after which a transaction cannot be replayed. */
void weir__committer_count_bypass(weir__committer *self, size_t rows);
/** After the last row: finds what the last commit would refuse. */
weir_status weir__committer_finish(weir__committer *self);
/** Makes the last commit. All ranks must come to it. */
weir_status weir__committer_keep(weir__committer *self);

#endif
