/* The committer applies a target's rows in transactions. It finds the rows that the database
 * refuses, retries, and commits each step together with the load's position.
 *
 * The committers of a document's targets in one database share a connection and a transaction. So
 * a call on one of them may roll back, replay or commit the work of all.
 *
 * Rows are applied as they come, so rejects stay in input order, and are held until their commit in
 * case they must be replayed. Every call after connecting is made between weir__committer_enter()
 * and weir__committer_leave(), whose lock guards the fields of all that share the connection. */
#ifndef WEIR_SQL_COMMITTER_H
#define WEIR_SQL_COMMITTER_H

#include "resume.h"
#include "uncommitted.h"

typedef struct weir__commit_options {
    uint64_t commit_every; /* 0 is one transaction */
    uint64_t max_retries, debug;
    bool resume, once;
} weir__commit_options;

typedef struct weir__effects {
    uint64_t applied, inserted, updated;
    uint64_t spoiled; /* after a refusal: what `spoil` is to be given */
} weir__effects;

/** What the target does. All but `apply` may be NULL. */
typedef struct weir__committer_work {
    /** On each connection after the first. */
    weir_db_result (*on_reconnect)(void *target);
    /** Where DDL commits and the transaction is shared: does, before it opens, the part of
     *  `initialize` that would end it. */
    weir_db_result (*initialize_ahead)(void *target);
    /** In the first transaction of a load that is not resumed, and again if that is rolled back. */
    weir_db_result (*initialize)(void *target);
    /** Likewise, once all targets are initialized: removes old rows. The last target comes first,
     *  since its rows may refer to those of the others. */
    weir_db_result (*make_room)(void *target);
    /** Applies rows, and waits for the database. Only a success may change `memory`. */
    weir_db_result (*apply)(void *target, const weir_value *values, size_t count,
                            weir__effects *effects);
    /** See weir__committer_conclude(). It is repeated if its transaction is rolled back. */
    weir_db_result (*conclude)(void *target);
    /** Removes from `memory` the ids that a refused row would have replaced, so that later rows
     *  cannot use them. */
    void (*spoil)(void *target, uint64_t spoiled);
} weir__committer_work;

typedef struct weir__committer {
    weir__commit_options options;
    const weir__committer_work *work;
    void *target;                    /* what `work` is given */
    size_t width;                    /* values in a row */
    const weir__table_name *empties; /* the table that `make_room` empties, or NULL */
    const weir__table_name *made;    /* by DDL that committed; a failed load drops it if empty */
    bool names_things;               /* in its session, such as variables and temporary tables */
    bool always_initializes;         /* also if the load is resumed */
    weir__connection *connection;
    weir__resume resume;
    weir_buffer memory;    /* a string that is committed and rolled back with the rows */
    weir__effects effects; /* so far, with those of the open transaction */
    uint64_t commits;
    bool is_staged; /* so there is no `initialize`, and a commit delivers nothing yet */

    struct weir__transaction *transaction;
    struct weir__committer *previous, *next; /* that share it, in the order listed */
    weir_context *context;                   /* the target's, which lasts until it is closed */
    weir__saved_settings settings;
    bool has_begun, is_writing, concludes;
    bool is_initialized, is_concluded; /* in the open transaction */
    weir__uncommitted uncommitted;
    size_t replayed; /* how many of those a replay has come to */
    struct {
        size_t since_last, before_last; /* rows that were taken between refusals */
        bool any;
    } refusals;
    weir__effects committed_effects;
    weir_buffer committed_memory;
    struct {
        size_t rows;
        bool is_last;
    } commit;
} weir__committer;

/** Connects, or joins an earlier target on the same database. `options`, `work`, `target` and
 *  `names_things` must be set. A success must be followed by a close. */
weir_status weir__committer_connect(weir_context *context, weir__committer *self,
                                    const weir__address *address);
/** Leaves the connection. Work that was not kept is given up, that of the other targets too. */
void weir__committer_close(weir__committer *self);

void weir__committer_enter(weir_context *context, weir__committer *self);
void weir__committer_leave(weir__committer *self);

/** A number that all of the document's targets in one database have, and no others. */
uint64_t weir__committer_database(const weir__committer *self);

/* The next two functions may be called only once all targets are open. */

/** Whether other targets write in its transaction. */
bool weir__committer_is_shared(const weir__committer *self);
/** Whether a target that is listed later in its transaction empties that table; NULL means any. */
bool weir__committer_later_empties(const weir__committer *self, const weir__table_name *table);

/** Reads weir_progress, once no other run holds the load. `tracks` asks to record a position. */
weir_status weir__committer_open(weir__committer *self, const weir_schema *schema, bool tracks);

/** Looks at the tables that `resume` was given, and finds where the load stands in its input. */
weir_status weir__committer_consult(weir__committer *self, const weir__resume_facts *facts);

/** Repeats `attempt` for as long as it may be retried. It runs outside any transaction, unless an
 *  earlier target has begun one on a database whose DDL does not commit. Whatever changes the
 *  session's settings must run through this or `work`, or another target's turn undoes it. */
weir_status weir__committer_retry(weir__committer *self, weir_db_result (*attempt)(void *target));

/** Opens the first transaction. Where DDL commits, that waits for the last target that shares it.
 *  `commit_now` keeps what `initialize` did. */
weir_status weir__committer_begin(weir__committer *self, bool commit_now);

/** `values` has `width` values for each row. */
weir_status weir__committer_write(weir__committer *self, const weir_rows *rows,
                                  const weir_value *values);
/** Counts rows that were inserted without it, after which a transaction cannot be replayed. */
void weir__committer_count_bypass(weir__committer *self, size_t rows);
/** After the last row: finds what the last commit would refuse. */
weir_status weir__committer_finish(weir__committer *self);
/** After weir__committer_finish(): runs the target's `conclude` in the last transaction, unless
 *  there was nothing to load. */
weir_status weir__committer_conclude(weir__committer *self);
/** Makes the last commit, for all targets that share it. All ranks must come to it. */
weir_status weir__committer_keep(weir__committer *self);

#endif
