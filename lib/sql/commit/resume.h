/* Exactly once: deciding what a run makes of the loads in weir_progress, and following its
 * position.
 *
 * A rerun feeds all of its input through the steps again, so steps that keep state or reject come
 * out as they did before. The target then drops the rows that the stored position covers. A claim
 * keeps two runs of one load apart, and outlives a client's COMMIT; should it be lost, the stamp
 * that each commit compares and replaces still lets only one of them go on. */
#ifndef WEIR_SQL_RESUME_H
#define WEIR_SQL_RESUME_H

#include "progress_table.h"

#include <weir/component.h>

typedef struct weir__resume {
    bool can_track; /* the input and the settings allow a position */
    bool tracking;  /* a position is recorded */
    bool resuming;  /* from an earlier run, which has initialized the load */

    uint64_t home; /* a hash of the schema of weir_progress, which is mixed into each claim */
    weir__progress_table progress;
    weir__progress_entry mine; /* its position and stamp are those last committed */
    weir_buffer paths, tables;
    weir_buffer stale;   /* ids of loads to forget with the first commit */
    uint64_t stored_as;  /* the id under which the resumed load stands until then */
    bool grows, is_done; /* `is_done`: it finished before, on the same content */

    weir__position now, from;
    bool must_match;   /* the input up to `from` is yet to be compared */
    size_t next_input; /* of the block that is being written */
    weir_buffer refusals;
    size_t next_refusal;
    uint64_t refusal_count; /* committed */
} weir__resume;

/** What a target knows about its tables. */
typedef struct weir__resume_facts {
    bool all_gone;    /* so no earlier load into them counts */
    const char *gone; /* one of them, if only some are gone */
    bool wipes;       /* a new load starts by removing their rows */
} weir__resume_facts;

/** Decides whether a position is recorded and, if so, waits until no other run holds the load.
 *  `resume` is zeroed, and must be closed also after a failure. */
weir_status weir__resume_open(weir_context *context, weir__resume *resume,
                              weir__connection *connection, const weir_schema *schema, bool wanted,
                              bool allowed);
void weir__resume_close(weir__resume *resume);

/** Takes the load's claim, waiting for whoever has it. */
weir_db_result weir__resume_claim(weir_context *context, const weir__resume *resume,
                                  weir__connection *connection);

/** Reads weir_progress. It may be repeated. */
weir_db_result weir__resume_read(weir__resume *resume, weir__connection *connection);

/** Names a table that the load writes to. */
void weir__resume_add_table(weir__resume *resume, const weir__table_name *table);

/** Whether a stored load wrote to one of those, and whether it also read one of the same files. */
bool weir__resume_shares_table(const weir__resume *resume, const weir__progress_entry *entry);
bool weir__resume_overlaps(const weir__resume *resume, const weir__progress_entry *entry);

/** Resumes from that entry. */
weir_status weir__resume_go_on(weir_context *context, weir__resume *resume,
                               const weir__progress_entry *entry, bool same_content);
weir_status weir__resume_mark_stale(weir__resume *resume, const weir__progress_entry *entry);

/** Forgets stale loads and makes the table. It may be repeated. */
weir_db_result weir__resume_tidy(weir__resume *resume);

/* resume_decide.c */

/** Resumes, starts a new load, or refuses. */
weir_status weir__resume_decide(weir_context *context, weir__resume *resume,
                                const weir__resume_facts *facts);

/* resume_ranks.c */

/** On rank 0, or on one machine, once it has decided by its own entry: judges those of other ranks,
 *  and of other numbers of ranks. `forgets` says that no earlier load counts. */
weir_status weir__resume_weigh_ranks(weir_context *context, weir__resume *resume, bool forgets);
/** Gives the other ranks that decision. */
weir_status weir__resume_agree(weir_context *context, weir__resume *resume);

/* resume_position.c */

/** Moves the position past one row. One that is `*covered` has been dropped or rejected. */
weir_status weir__resume_pass(weir_context *context, weir__resume *resume, const weir_rows *rows,
                              size_t row, bool *covered);
/** Moves it past the rest of the block. */
weir_status weir__resume_end_block(weir_context *context, weir__resume *resume,
                                   const weir_rows *rows);
weir_status weir__resume_end_input(weir_context *context, weir__resume *resume);

#endif
