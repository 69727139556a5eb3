/* What the files of the sql target share. */
#ifndef WEIR_SQL_SQL_TARGET_H
#define WEIR_SQL_SQL_TARGET_H

#include "last_id.h"
#include "sql/commit/committer.h"
#include "template.h"

typedef struct weir__sql_item {
    const weir_node *node;
    weir__sql_template template;
    size_t first_value;   /* where its markers start in a row of values */
    uint64_t feeds;       /* the last ids that it returns */
    size_t returning_at;  /* where the SQL that gives those ids begins */
    const char *numbered; /* see inserted_row.c; NULL until it is known, and empty for no column */
} weir__sql_item;

typedef struct weir__sql_list {
    weir__sql_item *items;
    size_t count;
    size_t width; /* markers in all */
    uint64_t feeds;
} weir__sql_list;

typedef struct weir__sql_job {
    const char *address_text;
    weir_texts initialize_texts, query_texts;
    bool per_rank;
    weir__address address;
    weir__committer committer;

    weir_pool pool;
    weir__sql_list initialize, queries;
    weir__last_ids ids;
    weir_value *initial_values, *parameters;
    size_t leading; /* statements of `initialize` that only set up a session, at its start */
    size_t next_initializer; /* those before it were committed by the database itself */
    size_t next_in_session;
    weir_buffer values, scratch;
    struct {
        bool considered;
        size_t rows; /* of the statement; 0 if rows go one by one */
        weir__statement statement;
    } fold;
    struct {
        size_t known; /* statements whose text columns have been found */
        weir_buffer values;
    } empty_text;
} weir__sql_job;

/* Bytes with this flag hold the message of a Lua error, which counts only if the value is used. */
enum { WEIR__FAILED_VALUE = 0x80 };

static inline bool weir__is_failed(const weir_value *value)
{
    return value->type == WEIR_BYTES && (value->flags & WEIR__FAILED_VALUE);
}

static inline bool weir__is_quoted_empty(const weir_value *value)
{
    return value->type == WEIR_TEXT && value->size == 0 &&
           (value->flags & (WEIR_QUOTED | WEIR_CONVERTED)) == WEIR_QUOTED;
}

/* compile.c */
weir_status weir__sql_compile(weir_context *context, weir__sql_job *self);
weir_status weir__sql_bind(weir_context *context, weir__sql_list *list, const weir_schema *schema);
void weir__sql_list_free(weir__sql_list *list);

/* empty_text.c */

/** Points `*values` at rows in which each of CSV's "" is null, unless it is for a text column. */
weir_db_result weir__sql_settle_empty_text(weir__sql_job *self, const weir_value **values,
                                           size_t count);

/* fold.c */

/** Queues the first `*sent` rows, perhaps none, several to a statement. */
weir_db_result weir__sql_fold(weir__sql_job *self, const weir_value *values, size_t count,
                              size_t *sent);

/* inserted_row.c */

/** Runs an INSERT with `parameters`, and sets one of `found` for each id that it feeds. */
weir_db_result weir__sql_insert_and_find(weir__sql_job *self, weir__sql_item *item,
                                         weir__last_id *found);

/* reruns.c */

/** In `configure`: tells the run what a rerun does to the target. */
void weir__sql_declare(weir_context *context, const weir__sql_job *self);
/** Called before connecting. A load that can record no position becomes one transaction, unless the
 *  job sets commit_every. */
void weir__sql_choose_steps(weir_context *context, weir__sql_job *self);
weir_status weir__sql_consult_history(weir_context *context, weir__sql_job *self,
                                      const weir_schema *schema);

/* ranks.c */
weir_status weir__sql_check_ranks(weir_context *context, const weir__sql_job *self);
/** Waits until rank 0 has begun. */
weir_status weir__sql_share_ids(weir_context *context, weir__sql_job *self);

/* run.c */

/** Computes a list's markers, for a record or for NULL. */
weir_status weir__sql_evaluate(weir_context *context, weir__sql_job *self, weir__sql_list *list,
                               const weir_record *record, weir_value *values);
/** `*skipped` gains the ids that the statement would have fed, had its conditions let it run. */
weir_db_result weir__sql_run_item(weir__sql_job *self, weir__sql_item *item, const weir_value *row,
                                  uint64_t *skipped);
/** Reads `ids` from the committer's memory. */
weir_db_result weir__sql_recall_ids(weir__sql_job *self);
weir_db_result weir__sql_apply(void *arg, const weir_value *values, size_t count,
                               weir__effects *effects);
void weir__sql_spoil(void *arg, uint64_t spoiled);

/* initialize.c */

/** Runs it up to the last statement that the database commits by itself. */
weir_db_result weir__sql_initialize_ahead(void *arg);
weir_db_result weir__sql_initialize(void *arg);
weir_db_result weir__sql_on_reconnect(void *arg);
/** Runs the statements of `initialize` that must come before anything else on a connection. */
weir_db_result weir__sql_start_session(void *arg);
/** Runs its later SET and USE statements, whether they work or not. */
void weir__sql_try_settings(weir__sql_job *self);
/** Repeats the rest of what `initialize` has done to a session. */
weir_db_result weir__sql_restore_session(void *arg);
bool weir__sql_commits_by_itself(const weir__sql_job *self, const weir__sql_item *item);
/** Whether `initialize` makes that table with CREATE TEMP. */
bool weir__sql_is_temporary(const weir__sql_job *self, const weir__table_name *table);

#endif
