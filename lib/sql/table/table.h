/* What the files of the table target share.
 *
 * Two choices shape a load, and each is a table of functions. The mode says what becomes of the
 * rows that the table holds. The route says how the new rows get there. */
#ifndef WEIR_SQL_TABLE_H
#define WEIR_SQL_TABLE_H

#include "lanes.h"
#include "seen_keys.h"
#include "sequences.h"
#include "sql/commit/staging.h"
#include "upsert.h"
#include "user_sql.h"

#include <weir/survey.h>

/* The values of the options `mode`, `missing` and `new_columns`. */
enum { WEIR__CREATE, WEIR__APPEND, WEIR__REPLACE, WEIR__UPSERT };
enum { WEIR__KEEP_MISSING, WEIR__DELETE_MISSING };
enum { WEIR__REFUSE_COLUMNS, WEIR__ADD_COLUMNS, WEIR__IGNORE_COLUMNS };

typedef struct weir__table_target weir__table_target;

/** The functions are in the order of a run. All but `apply` and `finish` may be NULL. */
typedef struct weir__table_mode {
    const char *removes_rows; /* if it does, the option that asks for that */
    bool only_adds;           /* so other loads may be at work on the table too */
    bool by_key;              /* so the order of the rows matters */

    /** Only for a table that exists. */
    weir_status (*open)(weir_context *context, weir__table_target *self);
    weir_status (*survey)(weir_context *context, weir__table_target *self, const weir_rows *rows);
    /** Only for a table that exists, once `loaded` is known and before the route is chosen. */
    weir_status (*begin)(weir_context *context, weir__table_target *self);
    /** Adds what the mode needs to the definition of the table that is filled. */
    weir_db_result (*equip)(weir__table_target *self);
    /** In the transaction, before any new row is in the table. */
    weir_db_result (*make_room)(weir__table_target *self);
    weir_status (*plan)(weir_context *context, weir__table_target *self);
    weir_db_result (*apply)(weir__table_target *self, const weir_value *values, size_t count,
                            weir__effects *effects);
    /** Judges the whole load before it is kept, and reports on it. */
    weir_status (*finish)(weir_context *context, weir__table_target *self);
} weir__table_mode;

typedef struct weir__table_route {
    bool is_staged;
    /** Makes the table that is filled, if need be, and begins the committer. */
    weir_status (*begin)(weir_context *context, weir__table_target *self);
    /** After the last row: does all that can be done short of changing the table. May be NULL. */
    weir_status (*finish)(weir_context *context, weir__table_target *self);
    weir_status (*keep)(weir_context *context, weir__table_target *self);
} weir__table_route;

typedef struct weir__designed_column {
    const char *name;                 /* in the rows */
    const weir_schema_column *source; /* NULL if the schema lacks it */
    weir_finding finding;
    weir_declaration declared; /* the type that it gets */
    bool is_key;
} weir__designed_column;

/** What a column's values need as text: see narrow.h. */
typedef struct weir__text_measure {
    _Atomic uint32_t length; /* in characters */
    _Atomic bool is_beyond_ascii;
} weir__text_measure;

/** A target's entry in the list of its document's targets that may lock a table. See turns.c. */
typedef struct weir__turn {
    void **list; /* NULL if it never locks one */
    struct weir__turn *next;
    uint64_t key;
    weir__connection *holder; /* once it has been taken */
} weir__turn;

struct weir__table_target {
    struct {
        int mode, missing, new_columns;
        weir_texts key;
        bool allow_empty;
        uint64_t connections;
    } options;
    const char *address_text, *table;
    weir__user_sql before, after;
    weir__address address;
    weir__committer committer;
    const weir__table_mode *mode;
    bool is_preview; /* see preview.c */
    weir__turn turn;

    /* From `open`. */
    weir_pool pool;
    weir_schema schema;
    weir__table_name name;
    weir__catalog_table found;
    weir__table_traits traits;
    bool is_new;
    bool is_published;              /* a new table's rows will go to replicas */
    bool shows_rows, may_hold_rows; /* they differ if rows can be hidden from this user */
    uint64_t lock_key;              /* of the table's advisory lock */
    void **lock_holder; /* the run's note of who has that lock; NULL unless this target does */

    struct {
        _Atomic uint64_t
            rows;         /* blocks are surveyed on any worker, also while others are written */
        bool finds_types; /* as the table is new, or may gain columns */
        weir_survey *types;
        weir__designed_column *designed;
        size_t designed_count;
        weir__text_measure *measures; /* NULL where no table is too wide */
        bool is_narrowed;
    } survey;

    /* From `begin`. */
    const weir__table_route *route;
    const weir__table_name *filled; /* `name`, or that of `staging` */
    weir__staging_table staging;
    weir__statement create;
    weir__column_set loaded; /* one for each column of the rows that is kept */
    weir__ordinals kept;     /* their ordinals in the rows, if some columns are left out */
    struct {
        const char **names, **sql; /* the columns that the table gains, and what adds each */
        size_t count, row_size;
    } added;
    weir__ordinals required; /* where a row may not be null */
    weir__defaults defaults;
    weir__sequences sequences;
    weir__inserter inserter;
    weir__lanes lanes;
    struct weir__pages *pages; /* NULL unless the rows go there: see route_paged.h */

    /* For mode replace: the columns that other rows refer to, if the input has them all. */
    weir__ordinals referred;

    /* For mode upsert. */
    weir__column_set key;
    _Atomic bool has_long_key; /* the survey met one that is too long for a primary key */
    weir__upsert upsert;
    weir__seen_keys seen;

    uint64_t all_rows; /* from `finish`: those applied, on all ranks */
};

/* configure.c */

extern const weir_option weir__sqlite_table_options[], weir__server_table_options[];
weir_status weir__table_configure(weir_context *context, weir__table_target *self,
                                  const char *driver);
void weir__table_destroy(void *arg);

/* Unless it says otherwise, each function below is called with the committer entered. */

/* open.c */

/** Looks at the table, takes its advisory lock if need be, and consults earlier loads. */
weir_status weir__table_open(weir_context *context, weir__table_target *self);
/** Whether the load records its progress. */
bool weir__table_tracks(const weir_context *context, const weir__table_target *self);
/** Only looks at the table, which sets `name`, `found`, `traits` and `is_new`. */
weir_db_result weir__table_inspect(void *arg);
/** Readies a session, at first and after each new connection. */
weir_db_result weir__table_lift_timeout(void *arg);
/** Reads `found` from the table that is filled. */
weir_db_result weir__table_describe(void *arg);

/* turns.c */

/** Called from `configure`, for a target that may take its table's advisory lock. */
weir_status weir__turn_enlist(weir_context *context, weir__table_target *self);
/** Called from the target's `destroy`. The list outlasts a target that is made again, as happens
 *  after a wrong guess. */
void weir__turn_delist(void *arg);
/** Before a table is locked, waits for the turns of all the document's tables. It may be
 *  repeated. */
weir_db_result weir__turns_take(void *arg);
/** After `open`, without the committer entered. The document's last target gives them back. */
void weir__turns_pass(const weir_context *context, weir__table_target *self);

/* design.c */

/** Whether the schema says all that a new table needs, so that no row need be seen first. */
bool weir__table_is_declared(const weir__table_target *self);
/** Whether the rows' column of that name comes unchanged from a column of the same type. */
bool weir__table_has_own_type(const weir__table_target *self, const char *name,
                              const weir_db_column *column);
/** On any worker, without the committer entered. */
weir_status weir__table_survey(weir_context *context, void *arg, const weir_rows *rows);
/** Leaves each rank with the survey of all. */
weir_status weir__table_join_surveys(weir_context *context, weir__table_target *self,
                                     const weir_columns *columns);
/** Appends the name and type of the rows' column at `index` to both texts. `column` is as the one
 *  before left it. */
weir_status weir__table_define_column(weir_context *context, weir__table_target *self,
                                      const weir_columns *columns, size_t index,
                                      weir_db_new_column *column, weir__statement *sql,
                                      weir_buffer *summary);
/** Writes `create` from the survey, and tells the summary. */
weir_status weir__table_design(weir_context *context, weir__table_target *self,
                               const weir_columns *columns);
/** After the last row: tells the summary which text an option would have given a type. */
weir_status weir__table_advise(weir_context *context, const weir__table_target *self);

/* columns.c */

/** The columns that the schema foretells, or NULL if memory ran out. */
const weir_columns *weir__table_expected_columns(weir_context *context, weir__table_target *self);
/** Gives `set` the names that the rows' columns would have in a new table. */
weir_status weir__table_name_columns(weir_context *context, weir__table_target *self,
                                     const weir_columns *columns, weir__column_set *set);
/** Finds each of the set's names in `found`, and takes its spelling and type from there. */
weir_status weir__table_match(weir_context *context, weir__table_target *self,
                              weir__column_set *set);

/** Likewise, but passes over the names that the table lacks, which get no type. */
weir_status weir__table_match_some(weir_context *context, weir__table_target *self,
                                   weir__column_set *set);

/* new_columns.c */

/** Once the table has been looked at: whether the rows may bring columns that it is to gain. */
bool weir__table_may_add_columns(weir_context *context, const weir__table_target *self);
/** For a table that exists: fills `added`, or narrows `loaded` and sets `kept`. */
weir_status weir__table_weigh_new_columns(weir_context *context, weir__table_target *self,
                                          const weir_columns *columns);
/** Adds those of `added` that the table lacks, and reads `found` again. */
weir_db_result weir__table_add_columns(void *arg);
/** As weir__table_encode(), for the columns that are kept. */
weir_status weir__table_encode_kept(weir_context *context, weir__table_target *self,
                                    const weir_rows *rows);

/* mode.c */

const weir__table_mode *weir__table_choose_mode(int mode, int missing, bool has_key);

/* mode_upsert.c */

/** On any worker, without the committer entered. */
void weir__table_measure_keys(weir__table_target *self, const weir_rows *rows);
/** Appends to `create` the primary key that the mode wants, where that can stand among columns. */
void weir__table_add_key(weir__table_target *self, const weir_columns *columns);

/* route.c */

const weir__table_route *weir__table_choose_route(const weir_context *context,
                                                  const weir__table_target *self, size_t lanes);
/** Whether a staging table can give a column the default that it has in the table. */
bool weir__table_can_stage_default(const weir__table_target *self, size_t ordinal);
/** The work of the first transaction. A staging table is part of it only if it is shared. */
weir_db_result weir__table_initialize(void *arg);
weir_db_result weir__table_make_room(void *arg);

/* begin.c */

/** Whether the load's transaction has more to do than to fill the table. */
bool weir__table_has_own_statements(const weir__table_target *self);
/** Whether the table is new, and nothing of it is seen until all its rows are in. */
bool weir__table_is_made_at_once(const weir__table_target *self);
/** Joins the ranks' surveys, and names `loaded` after the columns, which it may replace. */
weir_status weir__table_settle_columns(weir_context *context, weir__table_target *self,
                                       const weir_columns **columns);
weir_status weir__table_begin(weir_context *context, weir__table_target *self,
                              const weir_columns *columns);
/** Moves the sequences past the ids that have been applied. All ranks must come to it. */
weir_status weir__table_move_sequences(weir_context *context, weir__table_target *self);
extern const weir__committer_work weir__table_work;

/* encode.c */

/** Fits rows to `loaded`, or rejects them. On any worker, without the committer entered. */
weir_status weir__table_encode(weir_context *context, void *arg, const weir_rows *rows);

/* preview.c, which stands in for the target's calls of these names. It has no committer. */

weir_status weir__preview_open(weir_context *context, weir__table_target *self,
                               const weir_schema *schema, unsigned *needs);
weir_status weir__preview_begin(weir_context *context, weir__table_target *self,
                                const weir_columns *columns);
weir_status weir__preview_encode(weir_context *context, weir__table_target *self,
                                 const weir_rows *rows);
weir_status weir__preview_finish(weir_context *context, weir__table_target *self);
void weir__preview_close(weir__table_target *self);

#endif
