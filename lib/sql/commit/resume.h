/* Exactly once: deciding what a run makes of weir_progress, and storing its positions there.
 *
 * A load is known by its tables, and has an entry for each input that any job has loaded into them.
 * Settled records never reach the target. Those that an unfinished run committed come through the
 * steps again, so steps that keep state or reject come out as they did before, and the target then
 * skips their rows.
 *
 * An advisory lock keeps two runs of one job apart. The server holds it until the session ends, so
 * it outlives a client that dies during COMMIT. Runs of different jobs may share a load. Each
 * commit compares and replaces the stamp of every entry that it writes, and a new input's id
 * follows from its name and content, so only one of those runs can commit an input. */
#ifndef WEIR_SQL_RESUME_H
#define WEIR_SQL_RESUME_H

#include "progress_table.h"
#include "sql/common/hash_bag.h"

#include <weir/component.h>

/** How far a load has come, at one row. It does not depend on where blocks were cut. */
typedef struct weir__position {
    weir_row_place place;
    uint64_t part;   /* rows so far of that record, or of those that steps add at their end */
    uint64_t digest; /* of the rows so far; see resume_position.c */
} weir__position;

typedef struct weir__loaded_table {
    weir__table_name name;
    const char *line; /* in a list of tables */
    bool is_updated;
    uint64_t statement;  /* a hash of the one that changes it */
    bool may_be_emptied; /* by the load's own statements */
    bool takes_doubles;  /* a row is inserted even if the table has it already */
    bool is_inserted_into, exists, is_empty, is_unreadable;
} weir__loaded_table;

typedef struct weir__resume_input {
    bool is_read; /* it is not settled */
    bool is_due;  /* its entry is written with the first commit, even if no row of it is */
    uint64_t order;
    uint64_t stamp, share_stamp; /* of its entry and of this rank's, as committed; 0 for none */
} weir__resume_input;

typedef struct weir__refused_row {
    uint64_t key; /* see weir__refused_row_key() */
    const char *reason;
    bool is_due; /* it is stored under an id that the first commit deletes */
} weir__refused_row;

/** How version 1 counted: through all of a rank's input. */
typedef struct weir__old_position {
    uint64_t records, part;
} weir__old_position;

typedef enum weir__resume_mode {
    WEIR__CANNOT_TRACK, /* the input or the settings allow no positions */
    WEIR__MAY_TRACK,    /* none are recorded, unless an unfinished run is in the way */
    WEIR__TRACKS,
} weir__resume_mode;

/** How a run stands to the earlier runs of its load. */
typedef enum weir__resume_course {
    WEIR__STARTS,  /* it initializes the load */
    WEIR__FOLLOWS, /* a run that has finished did that, or rank 0 does */
    WEIR__RESUMES, /* a run did that and stopped short */
    WEIR__IS_DONE, /* there is nothing to load or to record */
} weir__resume_course;

typedef struct weir__resume {
    weir__resume_mode mode;
    weir__resume_course course;
    bool by_key; /* as in the facts */

    uint64_t home; /* a hash of the schema of weir_progress, mixed into each advisory lock's key */
    uint64_t database;
    weir__progress_table progress;
    weir__run_entry mine; /* as last committed */
    weir_pool pool;

    weir_buffer tables; /* an array of weir__loaded_table */
    bool only_changes;  /* it inserts into none of them */
    uint64_t load;      /* the id of their load */
    weir_buffer rows;   /* that load's, as read */

    weir__input_entry *entries; /* one for each stored position */
    struct weir__taken_entries *taken;
    weir_history history;
    bool has_unordered;            /* among its inputs; see weir__resume_is_unordered() */
    weir__resume_input *inputs;    /* one for each of its positions */
    weir_buffer retired;           /* ids whose rows the first commit deletes */
    weir_buffer forgotten;         /* loads whose inputs it forgets */
    weir_buffer refusals;          /* an array of weir__refused_row, sorted once all is decided */
    weir__hash_bag committed_rows; /* of unordered inputs, by an unfinished run */
    bool may_double; /* a row with no key has come that is not among those, but may have been */

    size_t rank, rank_count;
    weir_context *context; /* of the target, for what the run has reached */
    weir__position now;
    bool looks_ahead;       /* as weir_steps_look_ahead() says */
    bool digests;           /* its rows, because a rerun may have to check them */
    uint64_t wanted_digest; /* of the rows that are skipped; 0 once they are checked */
    uint64_t earlier_rows;  /* the `increment_rows` that this run started with */
    size_t first_open;      /* the inputs before it are stored as complete */
    bool has_committed;
    struct {
        weir__run_entry run;
        size_t first_open;
        weir_buffer stamps; /* pointers to those that it replaces */
    } commit;

    struct {
        uint64_t seed; /* of its hash of the records */
        const char *tables;
        uint64_t load_id; /* not 0 while its rows are skipped by count */
        weir__old_position from, now;
        bool is_followed; /* this run goes on from one of its loads */
    } old;
} weir__resume;

/** What a target does to the rows that its tables hold. */
typedef struct weir__resume_facts {
    bool wipes;       /* a run starts by removing them all */
    bool deletes;     /* or some of them */
    bool by_key;      /* it replaces them, so it cannot double any */
    bool updates;     /* some of its statements may change them */
    bool needs_empty; /* it refuses them, unless they are its own */
    bool initializes; /* it has statements that run once for each load */
} weir__resume_facts;

typedef struct weir__resume_request {
    bool wanted, allowed, is_once, in_steps;
    uint64_t database; /* the same for all of a document's targets in one database */
} weir__resume_request;

/** Whether its commits write to weir_progress. */
static inline bool weir__resume_records(const weir__resume *resume)
{
    return resume->mode == WEIR__TRACKS && resume->course != WEIR__IS_DONE;
}

/** Whether a source reads increments, which grow as a log does but are no file. */
bool weir__inputs_have_cursor(const weir_context *context);

/** Why no position can be recorded, or NULL. From the target's `open` on. */
const char *weir__resume_obstacle(const weir_context *context, bool allowed);

/** Decides whether positions are recorded and, if so, waits until no other run holds the job.
 *  `resume` is zeroed, and must be closed also after a failure. */
weir_status weir__resume_open(weir_context *context, weir__resume *resume,
                              weir__connection *connection, const weir_schema *schema,
                              weir__resume_request request);
void weir__resume_close(weir__resume *resume);

/** Takes the job's advisory lock, waiting for whoever has it. */
weir_db_result weir__resume_lock_job(weir_context *context, const weir__resume *resume,
                                     weir__connection *connection);

/** Reads the runs in weir_progress. It may be repeated. */
weir_db_result weir__resume_read(weir__resume *resume, weir__connection *connection);

/** Deletes and forgets what is stale, and makes the table. It may be repeated. */
weir_db_result weir__resume_tidy(weir__resume *resume);

/** Goes on with what an unfinished run carried from one row to the next. */
void weir__resume_take_up(weir__resume *resume, const weir__run_entry *run);

/** Has the first commit delete the rows under an id; or a run's, with its refusals. */
void weir__resume_retire(weir__resume *resume, uint64_t id);
void weir__resume_retire_run(weir__resume *resume, const weir__run_entry *run);
/** Reads the rows under an id into a buffer, which the caller frees. */
weir_status weir__resume_read_rows(weir_context *context, weir__resume *resume, uint64_t id,
                                   weir_buffer *rows);

/* resume_tables.c */

/** Names a table that the load writes to, and says how. The name must outlive `resume`. */
void weir__resume_add_table(weir__resume *resume, weir__loaded_table table);
/** Then looks at those tables, and reads their load's entries. It may be repeated. */
weir_db_result weir__resume_inspect(weir__resume *resume);
/** In a transaction: which of them are still empty. */
weir_db_result weir__resume_find_empty(weir__resume *resume, uint64_t *empty_tables);

/** Whether two lists of tables have one in common, and whether the first is part of the second. */
bool weir__tables_overlap(const char *some, const char *others);
bool weir__tables_within(const char *some, const char *others);

typedef struct weir__table_news {
    bool all_lost;    /* so no earlier run counts */
    const char *lost; /* one that is gone or was emptied, if only some are */
    const char *fate; /* of that one, in words */
    bool is_drained;  /* all are empty, but may be landing tables */
} weir__table_news;

weir__table_news weir__resume_judge_tables(const weir__resume *resume);
/** Has the first commit forget all loads into no other tables than these. */
void weir__resume_forget_loads(weir__resume *resume);

/** A copy calls these two, with a zeroed `resume` after weir__resume_read(). The first names one of
 *  its tables, which `is_anew` if the copy makes or replaces it. In its transaction, the second
 *  forgets the loads into those tables that it fills from nothing. */
weir_db_result weir__resume_add_copied(weir__resume *resume, const weir__table_name *name,
                                       bool is_anew);
weir_db_result weir__resume_forget_refilled(weir__resume *resume);

/* resume_decide.c */

/** Finds where each input stands, or refuses. */
weir_status weir__resume_decide(weir_context *context, weir__resume *resume,
                                const weir__resume_facts *facts);

/** A dry run into one table calls this in place of all the functions above. It finds the inputs'
 *  cursors, takes no advisory lock and writes nothing. `resume` is zeroed, and must be closed also
 *  after a failure. */
weir_status weir__resume_preview(weir_context *context, weir__resume *resume,
                                 weir__connection *connection, const weir_schema *schema,
                                 const weir__table_name *table, const weir__resume_facts *facts);

/* resume_inputs.c */

/** Fills `history` and `inputs`. */
weir_status weir__resume_find_inputs(weir_context *context, weir__resume *resume,
                                     weir_recall memory, const weir__resume_facts *facts);
/** Once positions are final: fills in the rest of `inputs`, and keeps them from the run's later
 *  targets. */
weir_status weir__resume_settle_inputs(weir__resume *resume);
/** Keeps the entries that have this stamp from them too. */
void weir__resume_mark_taken(weir__resume *resume, uint64_t mark);
/** Whether an earlier target of this run loads just those tables. */
bool weir__resume_has_opened(const weir_context *context, const char *tables);
/** The unfinished run that has this token, or NULL. */
const weir__run_entry *weir__resume_live_run(const weir__resume *resume, uint64_t token);
/** Whether that run, or any, stopped short in input that seems to be this run's. */
weir_status weir__resume_is_in_the_way(weir_context *context, weir__resume *resume,
                                       const weir__run_entry *run, bool *is);
weir_status weir__resume_has_stopped_short(weir_context *context, weir__resume *resume, bool *has);

/* resume_version_1.c */

/** Gives the inputs that have no position the one that version 1 recorded, or refuses. With
 *  `afresh`, or for finished loads with `repeats`, it only retires what it finds. */
weir_status weir__resume_migrate(weir_context *context, weir__resume *resume, bool afresh,
                                 bool repeats);
/** Across ranks: skips by count, if version 1 left this rank unfinished. */
weir_status weir__resume_migrate_share(weir_context *context, weir__resume *resume);

/* resume_unfinished.c */

/** Refuses to resume a run whose committed rows the steps may no longer give first. */
weir_status weir__resume_refuse_moved_rows(weir_context *context);

/* resume_ranks.c */

/** On rank 0, or on one machine: judges unfinished runs across ranks, and resumes its own. */
weir_status weir__resume_weigh_ranks(weir_context *context, weir__resume *resume, bool afresh,
                                     bool may_restart);
weir_status weir__resume_refuse_ranks(weir_context *context, size_t count);
/** Gives the other ranks rank 0's decision, and each its position in its share. */
weir_status weir__resume_agree(weir_context *context, weir__resume *resume);
/** The id of a rank's run, and of its entry for an input. */
uint64_t weir__rank_id(uint64_t id, size_t rank, size_t count);
/** In rank 0's last transaction: adds the other ranks' shares to `totals`, which has a position for
 *  each input that is read, and deletes their rows. */
weir_db_result weir__resume_join_shares(weir__resume *resume, weir_position *totals);

/* resume_position.c */

/** Moves the position past one row. One that is `*covered` has been skipped or rejected. */
weir_status weir__resume_pass(weir_context *context, weir__resume *resume, const weir_rows *rows,
                              size_t row, bool *covered);
/** Moves it past the rest of the block. */
weir_status weir__resume_end_block(weir_context *context, weir__resume *resume,
                                   const weir_rows *rows);
weir_status weir__resume_end_input(weir_context *context, weir__resume *resume);

/** `input` is the input's id, or 0. */
uint64_t weir__refused_row_key(uint64_t input, size_t rank, uint64_t records, uint64_t part);
void weir__resume_add_refusal(weir__resume *resume, weir__refused_row refusal);
void weir__resume_sort_refusals(weir__resume *resume);

/* resume_cursor.c */

/** Whether that input's records may come in another order the next time. */
bool weir__resume_is_unordered(const weir__resume *resume, size_t input);

/** Completes the cursor of a position that was read, if that is stored in pieces. */
weir_status weir__resume_read_cursor(weir_context *context, weir__resume *resume,
                                     weir_position *position);
/** Before a position is written: leaves in it what stands for its cursor. One that `is_new` takes
 *  the place of the old one, and of the hashes of committed rows. */
weir_db_result weir__resume_store_cursor(weir__resume *resume, weir_position *position,
                                         bool is_new);

/** Whether a row that this run has taken for new may be a changed one that is committed. That is so
 *  until all committed rows have come, and nothing may be committed meanwhile. */
bool weir__resume_is_in_doubt(const weir__resume *resume);
extern const char weir__resume_doubt[]; /* the refusal */

/** Once positions are found: refuses to append an increment from its top to a table that may hold
 *  its rows already. */
weir_status weir__resume_check_first_increment(weir_context *context, weir__resume *resume);

/** For a row of an unordered input. */
uint64_t weir__resume_row_hash(const weir__resume *resume, const weir__position *at);
/** Once positions are final: fills `committed_rows`. */
weir_status weir__resume_read_committed(weir_context *context, weir__resume *resume);
/** In a transaction that is not the last: stores the spelled hashes of some of its rows. */
weir_db_result weir__resume_store_committed(weir__resume *resume, size_t input,
                                            const weir_buffer *hashes);

/* resume_store.c */

/** In the transaction: records a row that the database refused, for a rerun's rejects. */
weir_db_result weir__resume_store_refusal(weir__resume *resume, const weir__position *at,
                                          const char *reason);
/** Just before the commit: records the position of its last row, which may be NULL for none. It may
 *  be repeated after a rollback. `added` is the number of rows that the run has added so far. */
weir_db_result weir__resume_store(weir__resume *resume, const weir__position *at, bool is_last,
                                  const char *memory, uint64_t added);
/** Takes note that that commit took effect. */
void weir__resume_committed(weir__resume *resume);
/** Call this on a new connection that holds the job's advisory lock. It makes weir_progress fit for
 *  use, and finds whether the last position that was stored is committed. */
weir_db_result weir__resume_reconnect(weir__resume *resume, bool *was_committed);

#endif
