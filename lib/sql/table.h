/* The target that loads a table, for its parts. */
#ifndef WEIR_SQL_TABLE_H
#define WEIR_SQL_TABLE_H

#include "load.h"
#include "stage.h"
#include "survey.h"

enum { WEIR__CREATE, WEIR__APPEND, WEIR__REPLACE, WEIR__UPSERT };
enum { WEIR__KEEP_MISSING, WEIR__DELETE_MISSING };
enum { WEIR__MAX_LANES = 16 };

/** Adds rows to some columns of a table, in the fastest way that the driver has. */
typedef struct weir__inserter {
    weir__statement into, many, one;
    const weir_db_column *types;
    size_t width, rows_in_many;
} weir__inserter;

void weir__inserter_make(weir__inserter *inserter, const weir_db_dialect *dialect,
                         const weir__table_name *table, const char *const *names,
                         const weir_db_column *types, size_t width);
/** May return before the database has answered. */
weir_db_result weir__inserter_send(weir__inserter *inserter, weir__connection *connection,
                                   const weir_value *values, size_t count);
/** Likewise, but waits, and says how many rows the table gained. */
weir_db_result weir__inserter_run(weir__inserter *inserter, weir__connection *connection,
                                  const weir_value *values, size_t count, uint64_t *inserted);
void weir__inserter_free(weir__inserter *inserter);

/** Some columns of the table. */
typedef struct weir__column_set {
    const char **names;
    weir_db_column *types;
    size_t count;
} weir__column_set;

typedef struct weir__upsert {
    weir__column_set key;
    size_t *key_places; /* among the loaded columns */
    weir__statement find_many, find_one, update;
    weir_buffer update_picks; /* for each parameter, its place in a row */
    weir_buffer candidates, parameters;

    /* For `missing: delete`: the input's keys, in a temporary table. */
    weir__table_name seen;
    weir__inserter seen_inserter;
    bool key_refused;
    uint64_t deleted;
} weir__upsert;

typedef struct weir__table_target {
    const char *place, *table;
    int mode, missing;
    weir_texts key;
    bool allow_empty;
    uint64_t connections;
    weir__address address;
    weir__load load;

    weir_pool pool;
    weir__table_name name;
    const weir__table_name *filled; /* `name`, or the stage */
    weir__catalog_table found;
    bool is_new, holds_rows;
    void **claimed_as;
    uint64_t claim;
    weir_schema schema;

    /* The survey, under the connection's lock. */
    weir_buffer findings;
    const weir_columns *surveyed_columns; /* one for each finding */
    uint64_t surveyed;
    uint64_t all_rows; /* once finished: those applied, on all ranks */

    weir__statement create;
    weir__stage stage;
    weir__column_set loaded; /* one for each column of the rows */
    weir__inserter inserter;
    weir__upsert upsert;

    /* Into a large table of its own making, which has no reason to refuse a row, the target streams
     * rows past the load, in turn on each of these connections. The first is the load's. */
    weir__connection *lanes[WEIR__MAX_LANES];
    size_t lane_count, next_lane;
} weir__table_target;

/* table_columns.c */

/** The names that the rows' columns have in a table, in the target's pool. */
weir_status weir__table_name_columns(weir_context *context, weir__table_target *self,
                                     const weir_columns *columns, const char ***names);
/** Finds a column of the table for each name. */
weir_status weir__table_match(weir_context *context, weir__table_target *self,
                              const char *const *names, size_t count, weir__column_set *set);
/** Writes `create` from the survey, and tells the summary. */
weir_status weir__table_design(weir_context *context, weir__table_target *self,
                               const weir_columns *columns, const char *const *names);

/* table_key.c */

/** Finds the key among the columns of the table that was found. */
weir_status weir__upsert_find_key(weir_context *context, weir__table_target *self);
weir_db_result weir__upsert_make_unique(weir__table_target *self);
weir_db_result weir__upsert_begin_keys(weir__table_target *self);
weir_status weir__upsert_add_keys(weir_context *context, weir__table_target *self,
                                  const weir_rows *rows);
weir_db_result weir__upsert_delete_missing(weir__table_target *self);

/* table_upsert.c */

weir_status weir__upsert_plan(weir_context *context, weir__table_target *self);
weir_db_result weir__upsert_apply(weir__table_target *self, const weir_value *values, size_t count,
                                  weir__effects *effects);
void weir__upsert_free(weir__upsert *upsert);

/* table_ranks.c, in the order of a run. On one machine they meet no one, and change no table. */

weir_status weir__table_check_ranks(weir_context *context, const weir__table_target *self);
bool weir__table_is_staged_by_ranks(const weir_context *context, const weir__table_target *self);
weir_status weir__table_join_surveys(weir_context *context, weir__table_target *self,
                                     const weir_columns *columns);
/** Puts a stage in the place of a table that was there before. */
weir_status weir__table_stage_rows(weir_context *context, weir__table_target *self);
weir_status weir__table_count_ranks_rows(weir_context *context, weir__table_target *self);
weir_status weir__table_finish_stage(weir_context *context, weir__table_target *self);
/** Only for a table that is staged by ranks. */
weir_status weir__table_keep_stage(weir_context *context, weir__table_target *self);

/* table_open.c: these are called with the load entered. */

weir_status weir__table_open(weir_context *context, weir__table_target *self,
                             const weir_schema *schema, unsigned *needs);
weir_status weir__table_begin(weir_context *context, weir__table_target *self,
                              const weir_columns *columns);
extern const weir__load_work weir__table_work;

#endif
