/* Copying a whole database. copy.c has the order of the work.
 *
 * The first failure is kept in `status`, with its message in the context. After it, no call here
 * runs any SQL, so a series of calls needs no check after each.
 *
 * Threads: one thread makes these calls. transfer.c, verify.c and recount.c start others for a
 * while. */
#ifndef WEIR_SQL_COPY_H
#define WEIR_SQL_COPY_H

#include "model.h"

#include <string.h>
#include <weir/tasks.h>

enum {
    WEIR__MAX_CONNECTIONS = 16,
    WEIR__KEY_ROOM = 768, /* in characters, with WEIR_COPY_SHORT_KEYS */
};

typedef enum weir__copy_mode {
    WEIR__COPY_CREATE,
    WEIR__COPY_APPEND,
    WEIR__COPY_REPLACE,
    WEIR__COPY_UPSERT,
} weir__copy_mode;

/** The source or the target. */
typedef struct weir__side {
    struct weir__copy_job *copy;
    const char *role;
    const char *place;
    weir__address address;
    weir__connection *connection;
    const weir_copier *copier;
    const weir_db_dialect *dialect;
    weir__statement sql; /* the next statement, as far as it is written */
    weir__copy_catalog catalog;
    /* The first is `connection`. The others serve only to move rows. */
    weir__connection *connections[WEIR__MAX_CONNECTIONS];
    size_t connection_count;
} weir__side;

typedef struct weir__copy_job {
    weir__side source, target;
    weir_texts wanted, unwanted;
    int mode;
    bool lowercase, verify;
    uint64_t connections;

    weir_context *context; /* of the call in progress */
    weir_status status;
    const weir__copy_table *table; /* that a failure is about, or NULL */
    bool same_driver;              /* also MariaDB and MySQL */
    bool same_system;
    weir__copy_table **tables; /* those chosen */
    size_t table_count;
    void *names;           /* see names.c */
    weir_buffer omissions; /* see report.c */
    weir_tasks *tasks;
    weir_pool pool;
} weir__copy_job;

static inline bool weir__is(const char *text, const char *word)
{
    return text != NULL && strcmp(text, word) == 0;
}

static inline bool weir__target_has(const weir__copy_job *copy, unsigned flag)
{
    return copy->target.copier->flags & flag;
}

/* copy.c */

/** Connects, reads both catalogs, and decides what to make. It changes nothing that lasts. */
void weir__copy_plan(weir__copy_job *copy);
/** Does all but keep the work. */
void weir__copy_run(weir__copy_job *copy);
/** Keeps or discards the work, and disconnects. It may be repeated. */
void weir__copy_end(weir__copy_job *copy, bool keep);

/* side.c */

void weir__copy_fail(weir__copy_job *copy, const char *format, ...) WEIR_PRINTF(2, 3);
/** Notes a failure of one of the side's connections. Returns whether the copy goes on. */
bool weir__side_check(weir__side *side, const weir__connection *connection, weir_db_result result);
/** If memory runs out, the copy fails, and these give NULL and empty text. */
void *weir__copy_alloc(weir__copy_job *copy, size_t count, size_t size);
const char *weir__copy_text(weir__copy_job *copy, const char *format, ...) WEIR_PRINTF(2, 3);

/** Adds to the side's next statement, as weir__statement_add() does. */
#define WEIR__WRITE(side, ...) weir__statement_add(&(side)->sql, __VA_ARGS__)
/** Likewise, and runs it. */
#define WEIR__RUN(side, ...) (WEIR__WRITE(side, __VA_ARGS__), weir__side_run(side))

/** Each of these ends the side's statement: by running it, or by giving its text. */
void weir__side_run(weir__side *side);
weir__texts weir__side_ask(weir__side *side);
uint64_t weir__side_count(weir__side *side);
const char *weir__side_take(weir__side *side);
/** Returns NULL, or else why the database would not run it, and the transaction then goes on. If
 *  `rows_must_pass`, a refusal of rows fails the copy. */
const char *weir__side_try(weir__side *side, bool rows_must_pass);

/** The text as a string of the side's SQL. */
const char *weir__side_string(weir__side *side, const char *text);

/* catalog.c */

void weir__read_tables(weir__side *side);
/** Follows that, for the tables' columns, indexes and keys. */
void weir__read_details(weir__side *side);
void weir__read_keys(weir__side *side, weir_copy_query query);
weir__texts weir__ask_catalog(weir__side *side, weir_copy_query query);

/* sessions.c */

void weir__side_connect(weir__side *side);
/** Begins the source's snapshot, and reads its catalog in it. */
void weir__take_snapshot(weir__copy_job *copy);
/** Each leaves the side with up to that many connections. */
void weir__add_readers(weir__copy_job *copy, size_t wanted);
void weir__add_writers(weir__copy_job *copy, size_t wanted);
/** Closes all but the first `count`. */
void weir__side_keep(weir__side *side, size_t count);

/* choice.c */

/** Marks and lists the source's tables that the options ask for. */
void weir__choose_tables(weir__copy_job *copy);
/** Names each in the target, and finds whether it is there. */
void weir__match_tables(weir__copy_job *copy);

/* names.c */

/** Kinds of names that must differ among themselves, within a schema or a table. */
typedef enum weir__name_space {
    WEIR__OLD_NAMES, /* of the target's tables, indexes, sequences and types, before the copy */
    WEIR__NEW_NAMES,
    WEIR__MADE_NAMES,      /* of the schemas, types and sequences that have been made */
    WEIR__EXTENSION_NAMES, /* of those that the copy installs */
    WEIR__KEY_NAMES,
    WEIR__INDEX_NAMES,
    WEIR__COLUMN_NAMES,
} weir__name_space;

bool weir__has_name(weir__copy_job *copy, weir__name_space space, const char *scope,
                    const char *name);
/** Returns false if it was taken. */
bool weir__take_name(weir__copy_job *copy, weir__name_space space, const char *scope,
                     const char *name);
/** The name in lower case, if that is asked for. */
const char *weir__spell_name(weir__copy_job *copy, const char *name);
bool weir__name_fits(const weir__copy_job *copy, const char *name);
/** Takes a free name for a table's index or key, as near to `name` as there is. Where that is empty
 *  or NULL, the name ends in `ending`. */
const char *weir__invent_name(weir__copy_job *copy, weir__name_space space,
                              const weir__copy_table *table, const char *name, const char *ending);
void weir__free_names(weir__copy_job *copy);

/* keys.c */

/** Decides which indexes and foreign keys are carried, and names them. */
void weir__plan_keys(weir__copy_job *copy);
/** For CREATE TABLE: those that it must have. */
void weir__write_inline_keys(weir__copy_job *copy, const weir__copy_table *table);
void weir__build_indexes(weir__copy_job *copy, const weir__copy_table *table);
void weir__build_foreign_keys(weir__copy_job *copy);

/* key_types.c */

/** Whether it is text or bytes, whose length a key may limit. */
bool weir__is_string(const weir_declaration *design);
/** Sets the `key_length` of such columns. */
void weir__shorten_keys(weir__copy_job *copy);
/** Gives the columns of foreign keys the types of those that they refer to. */
void weir__follow_parents(const weir__copy_job *copy);

/* survey.c */

/** Reads the values of the table's columns whose declarations leave a doubt, and designs them. */
void weir__survey_table(weir__copy_job *copy, weir__copy_table *table);

/* design.c */

/** Gives each column its declaration in the source, and its type in the target. */
void weir__design_columns(weir__copy_job *copy);
/** Whether its type in the target holds text or bytes of any length. */
bool weir__is_unsized(const weir__copy_column *column);
/** Once the table that is filled exists: finds which columns take values, and how. */
void weir__bind_columns(weir__copy_job *copy, weir__copy_table *table);

/* defaults.c */

/** For CREATE TABLE: a column's default, as far as it can be given there. */
void weir__write_default(weir__copy_job *copy, const weir__copy_table *table,
                         const weir__copy_column *column);
/** Sets those that may need something that the target lacks. */
void weir__add_defaults(weir__copy_job *copy, const weir__copy_table *table);

/* counters.c */

void weir__plan_counters(weir__copy_job *copy, weir__copy_table *table);
/** The next value of the table's first counter, or NULL if that is not known. */
const char *weir__next_id(const weir__copy_table *table);
/** These come before and after a new table's rows. */
void weir__start_counter(weir__copy_job *copy, const weir__copy_table *table);
void weir__add_counters(weir__copy_job *copy, const weir__copy_table *table);
/** Moves a table's sequences past its ids. No rollback undoes this. */
void weir__move_counters(weir__copy_job *copy, const weir__copy_table *table);

/* create.c */

void weir__plan_objects(weir__copy_job *copy);
bool weir__has_schema(weir__copy_job *copy, const char *schema);
/** Makes it, unless it is there. */
void weir__create_schema(weir__copy_job *copy, const char *schema);
/** Makes the schemas, types and sequences that new tables need. */
void weir__create_objects(weir__copy_job *copy);
/** Ties new sequences to their columns, and moves on those that were there. */
void weir__finish_objects(weir__copy_job *copy);
/** Writes the statement that makes a new table, as `filled`. */
void weir__write_table(weir__copy_job *copy, const weir__copy_table *table);

/* extensions.c */

void weir__plan_extensions(weir__copy_job *copy);
void weir__install_extensions(weir__copy_job *copy);

/* transfer.c */

/** Moves the rows of the tables that have a staging table, or of the others, over all of the
 *  target's connections. */
void weir__transfer(weir__copy_job *copy, bool staged);

/* merge.c */

/** Refuses a table of the target that the mode cannot load. */
void weir__check_existing(weir__copy_job *copy, const weir__copy_table *table);
/** Takes the rows of temporary tables into the tables that were there. */
void weir__merge(weir__copy_job *copy);
/** Whether the source has values for that column of the target. */
bool weir__is_loaded(const weir__copy_table *table, const char *column);
/** The target's primary key, if the source has values for all of it, and else NULL. */
const weir__copy_index *weir__loaded_key(const weir__copy_table *table);

/* in_place.c */

/** Writes `start`, and the condition that `weir_old` and `weir_new` have the same key. */
void weir__write_match(weir__side *target, const char *start, const weir__copy_index *key);
/** Whether a foreign key's action changes the rows that refer to a parent. */
bool weir__changes_rows(const char *action);
/** NULL if the table's rows can be updated by their key. */
const char *weir__why_not_in_place(weir__copy_job *copy, const weir__copy_table *table);

/* checks.c */

void weir__check_count(weir__copy_job *copy, const weir__copy_table *table);
/** Fails if a row of `child` refers to one that `parent` lacks. */
void weir__check_key(weir__copy_job *copy, const weir__foreign_key *key,
                     const weir__table_name *child, const weir__table_name *parent);
/** Does so for each key that the target was not checking. */
void weir__check_keys(weir__copy_job *copy);
/** Writes FROM and what follows, for the target's rows that must now equal the source's. */
void weir__write_copied_rows(weir__copy_job *copy, const weir__copy_table *table);

/* recount.c */

typedef struct weir__recount weir__recount;

/** Ends the snapshot once it has counted. Between these two calls, leave the source alone. */
weir__recount *weir__start_recount(weir__copy_job *copy);
void weir__finish_recount(weir__copy_job *copy, weir__recount *recount);

/* verify.c */

void weir__verify_table(weir__copy_job *copy, const weir__copy_table *table);

/* report.c */

/** Notes something that is not carried. `table` may be NULL, and `name` empty. */
void weir__omit(weir__copy_job *copy, const char *kind, const weir__copy_table *table,
                const char *name);
/** Notes what the source's catalog has besides tables, indexes and keys. */
void weir__omit_others(weir__copy_job *copy);
void weir__report(weir__copy_job *copy);

#endif
