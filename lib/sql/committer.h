/* A load applies rows of values in transactions. It finds the rows that the database refuses,
 * retries, and commits each step together with its position.
 *
 * Rows are applied as they come, so rejects stay in input order, and are held until their commit in
 * case they must be replayed. Each call is made with the connection entered. */
#ifndef WEIR_SQL_COMMITTER_H
#define WEIR_SQL_COMMITTER_H

#include "resume.h"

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
    weir_db_result (*on_reconnect)(void *self);
    /** In the first transaction of a load that is not resumed, and again if that is rolled back. */
    weir_db_result (*initialize)(void *self);
    /** Applies rows, and waits for the database. If it succeeds it may change the load's `memory`.
     */
    weir_db_result (*apply)(void *self, const weir_value *values, size_t count,
                            weir__effects *effects);
    /** Takes out of `memory` what a refused row would have replaced. */
    void (*spoil)(void *self, uint64_t spoiled);
} weir__committer_work;

/** A row of the open transaction. */
typedef struct weir__uncommitted_row {
    weir_record *record;
    const weir_value *values;
    weir__position at;
    char *refusal; /* why it was rejected, or NULL */
    uint64_t spoiled;
    bool is_copy;
} weir__uncommitted_row;

typedef struct weir__committer {
    weir__commit_options options;
    const weir__committer_work *work;
    void *self;
    size_t width; /* values in a row */
    weir__connection *connection;
    weir__resume resume;
    weir_buffer memory;    /* a string that is committed and rolled back with the rows */
    weir__effects effects; /* so far, with those of the open transaction */
    uint64_t commits;

    weir_context *context; /* of the call in progress */
    weir_buffer pending;
    size_t first_pending, held_size;
    bool in_transaction, ending, finished;
    bool is_staged;   /* so there is no `initialize`, and a commit delivers nothing yet */
    bool forgot_rows; /* so the transaction cannot be replayed */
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

/** Connects. `options`, `work` and `self` must be set. If this succeeds the load must be closed. */
weir_status weir__committer_connect(weir_context *context, weir__committer *committer,
                                    const weir__address *address);
/** Gives up the open transaction, and leaves and closes the connection. */
void weir__committer_close(weir__committer *committer);

void weir__committer_enter(weir_context *context, weir__committer *committer);
void weir__committer_leave(weir__committer *committer);

/** Reads weir_progress, once no other run holds the load. `tracks` asks for a position to be kept.
 */
weir_status weir__committer_open(weir__committer *committer, const weir_schema *schema,
                                 bool tracks);

/** Repeats `attempt`, outside any transaction, for as long as it may be retried. */
weir_status weir__committer_retry(weir__committer *committer,
                                  weir_db_result (*attempt)(void *self));

/** Opens the first transaction. `commit_now` keeps what `initialize` did. */
weir_status weir__committer_begin(weir__committer *committer, bool commit_now);

/** `values` has `width` values for each row. */
weir_status weir__committer_write(weir__committer *committer, const weir_rows *rows,
                                  const weir_value *values);
/** Counts rows that were inserted without it, after which a transaction cannot be replayed. */
void weir__committer_count_bypass(weir__committer *committer, size_t rows);
weir_status weir__committer_finish(weir__committer *committer);
weir_status weir__committer_keep(weir__committer *committer);

#endif
