/* A load applies rows of values in transactions. It finds the rows that the database refuses,
 * retries, and commits each step together with its position.
 *
 * Rows are applied as they come, so rejects stay in input order, and are held until their commit in
 * case they must be replayed. Each call is made with the connection entered. */
#ifndef WEIR_SQL_LOAD_H
#define WEIR_SQL_LOAD_H

#include "resume.h"

#define WEIR__ONE_WRITER "a database file has one writer; load a server, or run on one machine"

typedef struct weir__load_options {
    uint64_t commit_every; /* 0 is one transaction */
    uint64_t max_retries, debug;
    bool resume;
} weir__load_options;

typedef struct weir__effects {
    uint64_t applied, inserted, updated;
    uint64_t spoiled; /* after a refusal: what `spoil` is to be given */
} weir__effects;

/** What the target does. All but `apply` may be NULL. */
typedef struct weir__load_work {
    /** On each connection after the first. */
    weir_db_result (*greet)(void *self);
    /** In the first transaction of a load that is not resumed, and again if that is rolled back. */
    weir_db_result (*initialize)(void *self);
    /** Applies rows, and waits for the database. If it succeeds it may change the load's `memory`.
     */
    weir_db_result (*apply)(void *self, const weir_value *values, size_t count,
                            weir__effects *effects);
    /** Takes out of `memory` what a refused row would have replaced. */
    void (*spoil)(void *self, uint64_t spoiled);
} weir__load_work;

/** A row of the open transaction. */
typedef struct weir__pending {
    weir_record *record;
    const weir_value *values;
    weir__position at;
    char *refusal; /* why it was rejected, or NULL */
    uint64_t spoiled;
    bool is_copy;
} weir__pending;

typedef struct weir__load {
    weir__load_options options;
    const weir__load_work *work;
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
    bool is_staged;   /* so a commit delivers nothing yet */
    bool forgot_rows; /* so the transaction cannot be replayed */
    weir__effects committed_effects;
    weir_buffer committed_memory;
    struct {
        bool sent; /* and not answered */
        size_t rows;
        uint64_t refusals;
        bool is_last;
        weir__logbook_entry entry;
    } commit;
    uint64_t failures; /* since the last commit */
} weir__load;

/** Connects. `options`, `work` and `self` must be set. If this succeeds the load must be closed. */
weir_status weir__load_connect(weir_context *context, weir__load *load,
                               const weir__address *address);
/** Gives up the open transaction, and leaves and closes the connection. */
void weir__load_close(weir__load *load);

void weir__load_enter(weir_context *context, weir__load *load);
void weir__load_leave(weir__load *load);

/** Reads weir_progress, once no other run holds the load. `tracks` asks for a position to be kept.
 */
weir_status weir__load_open(weir__load *load, const weir_schema *schema, bool tracks);

/** Repeats `attempt`, outside any transaction, for as long as it may be retried. */
weir_status weir__load_persist(weir__load *load, weir_db_result (*attempt)(void *self));

/** Opens the first transaction. `commit_now` keeps what `initialize` did. */
weir_status weir__load_begin(weir__load *load, bool commit_now);

/** `values` has `width` values for each row. */
weir_status weir__load_write(weir__load *load, const weir_rows *rows, const weir_value *values);
weir_status weir__load_finish(weir__load *load);
weir_status weir__load_keep(weir__load *load);

#endif
