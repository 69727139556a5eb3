/* The driver table: all that weir needs to know about one kind of database.
 *
 * Types, retry, rejects, progress and templates are written once, above it. A module NAME offers a
 * driver by exporting `const weir_db_driver weir_db_driver_entry`; a DSN that starts with
 * `dbi:NAME:` then finds it.
 *
 * Threads: calls on one link never overlap, though they may come from different threads. */
#ifndef WEIR_DATABASE_H
#define WEIR_DATABASE_H

#include <weir/pool.h>
#include <weir/survey.h>

#ifdef __cplusplus
extern "C" {
#endif

/** How a call ended. Any result but the first leaves a message in the link. */
typedef enum weir_db_result {
    WEIR_DB_OK,
    WEIR_DB_REFUSED, /* a row is at fault, and other rows may succeed */
    WEIR_DB_BUSY,    /* a deadlock or a lock: the same work may succeed in a new transaction */
    WEIR_DB_LOST,    /* the connection is gone */
    WEIR_DB_FAILED,
} weir_db_result;

/** Where to connect. It outlives the link. */
typedef struct weir_db_address {
    const char *place; /* a file's path, a URL, or the settings that follow dbi:NAME: */
    bool is_url;
    const char *user, *pass; /* may be NULL; they win over `place` */
    bool read_only;
    bool bulk;      /* a large load in one transaction is coming */
    bool may_draft; /* a file that does not exist need not be made yet */
} weir_db_address;

/** A connection. It stands first in the driver's own struct, which weir allocates zeroed. */
typedef struct weir_db_link {
    const weir_context *context; /* for weir_db_stopped(); NULL when waiting must go on */
    uint64_t changed;            /* the driver adds the rows that each statement changed */
    weir_error error;            /* never holds a password */
    unsigned patience_ms;        /* weir's: a longer wait is shown */
    /* A driver that serves several kinds of server sets this in `connect`. weir then uses it in
     * place of the driver, with the same link. */
    const struct weir_db_driver *variant;
    /* Where the dialect has a `numbered_query`: how many rows the last INSERT made, and the number
     * of the first. */
    struct {
        uint64_t rows, number;
    } inserted;
} weir_db_link;

typedef struct weir_db_statement {
    const char *sql;
    size_t parameter_count;
    bool once;       /* it is released before any other statement is prepared */
    bool is_untyped; /* its parameters were not fitted to columns, so any may be for a moment */
    /* If the parameters are one row that an INSERT stores as it is, their columns; else NULL. */
    const struct weir_db_column *stored_in;
    size_t column_count; /* of its rows; set by `prepare`, or at the latest by `start` */
    void *handle;        /* the driver's; set by `prepare` */
} weir_db_statement;

enum {
    WEIR_DB_ZONED = 1,   /* a timestamp column that holds instants */
    WEIR_DB_INEXACT = 2, /* a decimal column that holds an integer or else a double */
    WEIR_DB_LOOSE = 4,   /* such a column that also holds text, unless that looks like a number */
    WEIR_DB_STAMPS_NULL = 8, /* a timestamp column that stores the present time for a null */
    WEIR_DB_WORDS = 16,      /* a column with no type that takes a boolean as true or false */
    WEIR_DB_HAS_EMPTY = 32,  /* a column with no type of which empty text is a value */
    WEIR_DB_FLEXIBLE = 64,   /* it can also hold values of other types, and infinity */
    WEIR_DB_PARSED = 128,    /* a JSON column that would drop a repeated key */
    WEIR_DB_OWN = 256,       /* set by weir: its values come from a column of just this type */
};

/** A flag of a timestamp with no offset that is for a column of moments. */
enum { WEIR_DB_SESSION_TIME = 64 };

enum { WEIR_DB_ANY_SCALE = INT16_MAX, WEIR_DB_TRAITS_QUERIES = 3 };

/** What a table's column can hold unchanged. Limits that the database enforces may be left out. */
typedef struct weir_db_column {
    weir_value_type type; /* WEIR_NULL leaves each value to the database */
    unsigned traits;
    uint32_t length; /* most characters of text, or bytes of an integer or float; 0 for no limit */
    int scale;       /* most decimals of a number or of a second, or WEIR_DB_ANY_SCALE */
    const char *declared; /* as `columns_query` gave it; weir sets and owns it */
    /** For what the fields above cannot say. It gets the text of each value that fits them and is
     * not null, on any thread. Returns NULL, or how the column would change it, in static words
     * that follow the value in a message. May be NULL, and must be for text with no `length`. */
    const char *(*vet)(const struct weir_db_column *column, weir_name text);
    /** Whether the column keeps a value that `type` has no room for, such as the date `infinity`,
     *  if it is sent as this text. On any thread. May be NULL. */
    bool (*takes)(const struct weir_db_column *column, weir_name text);
} weir_db_column;

/** A column of a query's rows. */
typedef struct weir_db_output {
    bool is_declared;
    bool not_null;
    /* Its name is what `columns_query` gives for such a column, less any " not null" at the end. */
    weir_declaration declared;
} weir_db_output;

/** A column of a table that is being made. */
typedef struct weir_db_new_column {
    weir_declaration declared; /* it has a name only if that is one of this database's types */
    bool surveyed, not_null;
    size_t
        row_size; /* the driver's, for a limit on rows: 0 at first, then as the last one left it */
} weir_db_new_column;

/** Rows for `copy`. Each value is null, text or of its column's type; an integer is a decimal. */
typedef struct weir_db_rows {
    const char *into; /* the table and its list of columns, as SQL */
    const weir_db_column *columns;
    size_t width, count;
    const weir_value *values;
} weir_db_rows;

/** One column of some rows, as a parameter. The values are as in weir_db_rows. */
typedef struct weir_db_array {
    const weir_db_column *column;
    const weir_value *const *rows;
    size_t count, place; /* at least one row; the column's place in each */
} weir_db_array;

enum {
    WEIR_DB_IS_FILE = 1 << 0,          /* one writer at a time; a busy COMMIT can be repeated */
    WEIR_DB_DDL_COMMITS = 1 << 1,      /* CREATE, DROP and the like end the transaction */
    WEIR_DB_NUMBERED = 1 << 2,         /* parameters are $1, $2, and not ? */
    WEIR_DB_LOWERS_NAMES = 1 << 3,     /* a name without quotes means its lower case */
    WEIR_DB_CASELESS_COLUMNS = 1 << 4, /* `a` and `A` are one column */
    WEIR_DB_NO_NUL = 1 << 5,           /* text cannot hold a NUL */
    WEIR_DB_RENAME_MOVES = 1 << 7,     /* RENAME TO moves a table unless it names the schema */
    WEIR_DB_BACKSLASHES = 1 << 8,      /* \ escapes in strings, "x" is one, # starts a comment */
    WEIR_DB_DOLLAR_QUOTES = 1 << 9,    /* $a$text$a$, E'text' and nested comments */
    WEIR_DB_BRACKETS = 1 << 10,        /* [name] */
    WEIR_DB_LISTS_DEFAULT = 1 << 11,   /* DEFAULT may stand for a value in VALUES */
    WEIR_DB_KEEPS_VERSIONS = 1 << 12,  /* each update of a row slows the next, until the commit */
    WEIR_DB_EXACT_CASE = 1 << 13,      /* CASE passes on a column or a parameter unchanged */
    WEIR_DB_SHORT_KEYS = 1 << 14,      /* even a unique index covers only the start of long text */
    WEIR_DB_OPENS_ONCE = 1 << 15,      /* a statement can name a temporary table only once */
    WEIR_DB_FILLS_SERIALLY = 1 << 16,  /* sessions that fill one table mostly wait for each other */
    WEIR_DB_JOINS_UPDATES = 1 << 17,   /* it has MySQL's UPDATE of a join, and `queue` is slow */
};

/** The database's SQL, where databases differ. */
typedef struct weir_db_dialect {
    unsigned flags;
    char quote;             /* around a name */
    size_t max_name;        /* in bytes, if the database would cut a longer one; else 0 */
    size_t max_columns;     /* of a table */
    size_t rows_per_insert; /* how many rows an INSERT should list, where there is no `copy` */

    /* Where a table is refused if its widest row could pass a size: that size as InnoDB counts it,
     * and a statement that lifts the check, which a user may not be allowed. Else 0 and NULL. */
    size_t max_row_size;
    const char *lift_row_size;

    /* A new column's type, by weir_value_type; NULL where there is none, so that text is used. */
    const char *types[WEIR_BYTES + 1];
    weir_storage storage;
    const char *before_create; /* stands before CREATE TABLE and CREATE INDEX, or NULL */
    const char *table_options; /* follows the columns of CREATE TABLE */
    const char *index_prefix;  /* follows unlimited text in an index, if that needs one */

    const char *begin;           /* the statement */
    const char *insert, *update; /* first words that override a table's own conflict clauses */
    const char *spare_triggers;  /* precedes those words, so that triggers keep their own rules */
    const char *count_in_view;   /* ends a change of a view, so that its rows count; may be NULL */
    const char *keep_ids;        /* precedes VALUES, so that given ids are taken; may be NULL */
    const char *read_latest;     /* follows a SELECT that must see all that is committed */
    const char *lock_rows;       /* follows a SELECT whose rows others must not change */
    const char *lift_timeout;    /* lets a session's statements take any time; may be NULL */
    const char *use_indexes;     /* run before rows are found by their key, or NULL */
    const char *keep_values;     /* run before a table is loaded, or NULL */
    const char *keep_own_values; /* likewise, if its dates come from columns of the same type */
    /* Whether a column differs from a value. Each may name the column (%n) twice, and every
     * parameter (%?) is the value. The second also tells a from A and 1.1 from 1.10, whatever the
     * column's type and collation. The first is NULL if an UPDATE counts only the rows that it
     * really changed. */
    const char *differs, *differs_exactly;

    /* Queries with two parameters, a schema (empty for the usual one) and a table. */
    const char *columns_query; /* each column's name and declared type; none if it is missing */
    const char *uniques_query; /* index and column of each whole unique index, by index */
    const char *twin_query;    /* a table whose name differs only in letter case; may be NULL */
    const char
        *published_query;  /* a row if replicas would get this new table's rows; may be NULL */
    const char *unpublish; /* with that query: keeps table %t from them */
    /* Between them, a row for each of these words that holds. "view". "unreadable": the user may
     * not read it. "hides": a policy may hide rows. "triggers": a change may run a trigger or a
     * rule. "single": only an INSERT for each row does what that would. "conflicts": it has
     * conflict clauses. */
    const char *traits_queries[WEIR_DB_TRAITS_QUERIES];
    /* Each column that may get something other than null when it is left out, and what it gets, as
     * SQL that another table could use, or null if there is none. */
    const char *defaults_query;
    /* For each column that a sequence numbers: the column, the sequence as SQL, whether the user
     * may move it, whether it rises, and its least and greatest values. May be NULL. */
    const char *sequences_query;
    const char *move_sequence; /* with that query: moves %s past number %s, and never back */
    const char *reach_query;   /* why a DELETE could take another table's rows, in words */
    /* For each foreign key by which a DELETE changes other rows, by table: that table's schema and
     * name, whether it is this one, and what follows FROM in a query for its rows (weir_child) that
     * refer to one of these (weir_row), or null if some may be hidden. */
    const char *cascades_query;
    /* Without parameters, where that query may miss keys: how many tables the session has opened,
     * or always 0 for a user who sees every key. */
    const char *opened_query;
    /* In place of that, also without parameters: how many rows all sessions have deleted or
     * updated, or no row for a user who sees every key. The second query gives the statement
     * that would let this user see them. */
    const char *changes_query, *grant_query;
    /* Only where an INSERT has no RETURNING: the column that numbers itself. */
    const char *numbered_query;
    /* The column that answers a null with the number after its highest so far. May be NULL. */
    const char *counter_query;
    /* Its engine, if that has no transactions, or null if it is a view. May be NULL. With it go the
     * schema and name of each table that a view is seen to use, and, for a view that shows none, a
     * statement on the view (%t) and a column (%n) for the driver's `probe`. */
    const char *forgetful_query, *behind_query, *probe_view;
    /* A row if inserting runs no trigger, rule, policy or function of the user's. Set it only where
     * an INSERT of several rows is faster and, given that, does the same as one for each. */
    const char *inert_query;
    const char *referred_query; /* each column that other rows may refer to; may be NULL */

    /* With that query, one of two ways to replace such rows. The first puts off the checks of
     * foreign keys until the commit. The second deletes all rows and inserts others in one
     * statement; it takes the table twice (%t), its columns twice (%c) and a table of new rows
     * (%t). */
    const char *defer_references, *swap_rows;
    const char *orphan_query; /* says which reference `check_deferred` refused; may be NULL */

    /* For a document's targets in one database on a server. They share a connection if the first
     * query gives each the same text, and never if it is NULL. The second gives statements that
     * restore the session's settings, one in each row. Those that cannot share run the third, after
     * which a wait of a few seconds for a lock ends as WEIR_DB_BUSY. */
    const char *login_query, *settings_query, *limit_lock_waits;

    /* Where weir_progress needs more than being a table; else NULL. The query takes the table's
     * schema, for the statement that follows it on each connection before the table is used. */
    const char *name_progress, *prepare_progress;

    /* For increments; each may be NULL. The query names each open transaction of other sessions,
     * for any user. The first statement lets a session read uncommitted rows, and the second lets
     * it sort large ones. */
    const char *transactions_query, *read_uncommitted, *prepare_sort;
    const char *no_time; /* a literal for a date that stands for none and sorts first, or NULL */
    const char
        *origin_query;    /* tells a session's rows from another's; if NULL, `home_query` does */
    bool compares_in_utc; /* after `declare`, a column of moments takes UTC with no offset */

    const char *home_query;   /* the schema in which a new table is made */
    const char *schema_query; /* a row if the schema in its parameter exists; may be NULL */
    const char *type_query;   /* a row if the type in its parameter exists; may be NULL */
    const char *stages_query; /* schema and name of each weir_stage_ table; may be NULL */
} weir_db_dialect;

enum { WEIR_DB_VERSION = 4 };

typedef struct weir_db_driver {
    unsigned version;
    const char *name;
    size_t link_size;
    const weir_db_dialect *dialect;

    /** Checks an address and touches nothing outside. May be NULL. */
    weir_status (*check_address)(const weir_db_address *address, weir_error *error);
    /** Connects, with each statement committing by itself until `begin`. */
    weir_db_result (*connect)(weir_db_link *link, const weir_db_address *address);
    /** Follows each `connect`, also one that failed, once all statements are released. It gives up
     *  the open transaction and all claims. */
    void (*disconnect)(weir_db_link *link);

    /** Runs SQL with no parameters and ignores its rows. A COMMIT that rolled back is a failure. */
    weir_db_result (*execute)(weir_db_link *link, const char *sql);
    /** Runs the dialect's `probe_view`, and refuses it if the view's table has no transactions. */
    weir_db_result (*probe)(weir_db_link *link, const char *sql);
    /** Finds what a COMMIT would refuse, such as a deferred constraint. May be NULL. */
    weir_db_result (*check_deferred)(weir_db_link *link);

    weir_db_result (*prepare)(weir_db_link *link, weir_db_statement *statement);
    /** For each statement whose `handle` was set. It leaves the link's message alone. */
    void (*release)(weir_db_link *link, weir_db_statement *statement);
    const char *(*column_name)(const weir_db_statement *statement, size_t column);

    /** Runs a statement. Its rows are then fetched, to the end or to a failure, before any call but
     *  `release` and `disconnect`. The parameters last that long. */
    weir_db_result (*start)(weir_db_link *link, weir_db_statement *statement,
                            const weir_value *parameters);
    /** Like `start`, with an array for each parameter. It may be NULL, and must be unless the
     *  database has PostgreSQL's SQL for arrays. */
    weir_db_result (*start_with_arrays)(weir_db_link *link, weir_db_statement *statement,
                                        const weir_db_array *arrays);
    /** Fills `row` with values that are good until the next call, or sets `*end`. */
    weir_db_result (*fetch)(weir_db_link *link, weir_db_statement *statement, weir_value *row,
                            bool *end);

    /* The next two need not wait for the database, though they are done with their values when they
     * return. Only more of the same call, `drain` or `disconnect` follows them. A failure may show
     * in any of these, and ends the series. */

    /** Runs a statement `count` times, each with the next parameters. */
    weir_db_result (*queue)(weir_db_link *link, weir_db_statement *statement,
                            const weir_value *parameters, size_t count);
    /** Adds rows faster than INSERT does, also from several links at once. May be NULL. */
    weir_db_result (*copy)(weir_db_link *link, const weir_db_rows *rows);
    /** Waits until all that was sent has run. May be NULL. */
    weir_db_result (*drain)(weir_db_link *link);

    /** These two take and release an advisory lock: a lock on a number, which keeps out only other
     *  links that ask for the same number. It outlasts transactions, but not the link. `claim` does
     *  not wait, and sets `*taken` to false if another link has the lock. */
    weir_db_result (*claim)(weir_db_link *link, uint64_t key, bool *taken);
    weir_db_result (*unclaim)(weir_db_link *link, uint64_t key);

    /** Reads a type as `columns_query` gave it, into a column with no type and no limits. */
    void (*classify)(const char *declared, weir_db_column *column);
    /** For a source: fills a zeroed output for each column of a prepared query, with texts from
     *  `pool`, and sees that its values will come in one style whatever the server's settings. The
     *  outputs outlast the statement. */
    weir_db_result (*declare)(weir_db_link *link, const weir_db_statement *statement,
                              weir_pool *pool, weir_db_output *outputs);
    /** For a table target: appends the type of a column that the dialect's `storage` holds. */
    void (*name_type)(weir_db_new_column *column, weir_buffer *sql);

    /** What `weir copy` needs besides; see <weir/copier.h>. May be NULL. */
    const struct weir_copier *copier;
} weir_db_driver;

/* For drivers. */

/** Sets the link's message and returns `result`. An argument may be the old message. */
WEIR_API weir_db_result weir_db_fail(weir_db_link *link, weir_db_result result, const char *format,
                                     ...) WEIR_PRINTF(3, 4);
WEIR_API weir_db_result weir_db_no_memory(weir_db_link *link);

/** Whether a call that is waiting should give up and fail. */
WEIR_API bool weir_db_stopped(const weir_db_link *link);

/** Says that a wait for the database has gone from `before_ms` to `now_ms`. A long one is shown. */
WEIR_API void weir_db_waiting(const weir_db_link *link, uint64_t before_ms, uint64_t now_ms);

/** Cuts the next `key=value` off writable settings that `separator` divides, and moves `*rest` past
 *  it. `*key` is empty if there was no `=`. Returns false at the end. */
WEIR_API bool weir_db_next_setting(char **rest, char separator, const char **key, char **value);

/** A value that a server sent as text, as `type` if it is one and else as text, which it may point
 *  into. JSON stays text. */
WEIR_API weir_value weir_db_value(weir_value_type type, const char *text, size_t size);

/** Whether a query has a word, such as LEFT, by which a NOT NULL column could give nulls. */
WEIR_API bool weir_db_may_add_nulls(const char *sql);

#ifdef __cplusplus
}
#endif

#endif
