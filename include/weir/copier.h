/* What a driver adds so that `weir copy` can copy whole databases from it and into it: how to take
 * a snapshot, what the catalog says, and where its SQL for making tables differs.
 *
 * Threads: as for <weir/database.h>. */
#ifndef WEIR_COPIER_H
#define WEIR_COPIER_H

#include <weir/database.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEIR_COPY_SCHEMAS = 1 << 0,       /* a database has several schemas */
    WEIR_COPY_INLINE_KEYS = 1 << 1,   /* keys can be given only in CREATE TABLE */
    WEIR_COPY_CLUSTERED = 1 << 2,     /* rows lie in the primary key, so that is made before them */
    WEIR_COPY_LOCAL_INDEXES = 1 << 3, /* an index's name need only be unique within its table */
    WEIR_COPY_SHORT_KEYS = 1 << 4,    /* an index holds 3,072 bytes, at four for each character */
    WEIR_COPY_CHECKS_KEYS = 1 << 5,   /* foreign keys stay in force, until each statement's end */
    WEIR_COPY_DEFERS = 1 << 6,        /* a foreign key may be deferred, and may SET DEFAULT */
    WEIR_COPY_UPDATE_JOINS = 1 << 7,  /* UPDATE a, b SET, in place of UPDATE a SET ... FROM b */
    WEIR_COPY_NAMES_CHARACTERS = 1 << 8, /* `max_name` counts characters, and not bytes */
};

/** The queries of the catalog. They have no parameters. Each row starts with a schema, which is
 *  empty for the one in which new tables are made, and a table. "Own" SQL is for a database of the
 *  same system, and truth is 1 or 0. */
typedef enum weir_copy_query {
    /* Its size in bytes, roughly; its pages, if `page_range` can divide it; what precedes its name
     * after FROM; and its own table options, or null. */
    WEIR_COPY_TABLES,
    /* In their order: the name; NOT NULL; the kind of default, which is "constant", "now", "today",
     * "clock", "other" or null; its SQL, or null if that is not exact; the own clause that
     * generates the column, which is empty if it cannot be given, or null; its collation, or null
     * for the usual one; more own attributes, or null; the kind of counter that numbers it, which
     * is "default" for one that its default calls, "column", "always", "reusing" for one that
     * counts from the greatest id, or null; the counter's next value, or null; its step; its own
     * options; and whether its values have a binary form that another database reads alike. */
    WEIR_COPY_COLUMNS,
    /* For each part of each index, in their order: the index, which may be empty; whether this is
     * its first part; "primary", "unique" for a constraint, "unique index" or "index"; the column,
     * or null for an expression; whether it descends; how long a prefix is indexed, or 0; 1 if the
     * index is just those parts, 2 if it has further settings, or 0 if it is something else; its
     * own definition, which follows the table in CREATE INDEX or the name of a constraint, or null;
     * and a word that stands before INDEX, or null. */
    WEIR_COPY_INDEXES,
    /* For each column of each foreign key, in their order, by table: whether this is its first
     * column; the key's name, or null; the column; the parent's schema, table and column; the
     * actions on update and on delete; words that defer it; more own attributes; and whether it
     * holds for all rows. */
    WEIR_COPY_FOREIGN_KEYS,
    /* Likewise for keys from tables that are not listed, if that query leaves them out, or NULL. */
    WEIR_COPY_OUTSIDE_KEYS,
    /* What a copy does not carry: its kind and its name. The table is null if it has none. */
    WEIR_COPY_OTHERS,
    /* Each name that a new table or index cannot have, in place of a table, and whether it is
     * instead one that a new foreign key cannot have. */
    WEIR_COPY_NAMES,
    /* What columns may need, once for each use, or with a null table: "TYPE" or
     * "SEQUENCE"; its schema and name; what follows the name in CREATE; the column that has the
     * type or owns the sequence, or null; and the last value that a sequence gave, or null. The
     * query may be NULL. */
    WEIR_COPY_OBJECTS,
    /* Each extension, once for each use, or with a null table: its name; its schema; and the column
     * whose type it gives, or null. The query may be NULL. */
    WEIR_COPY_EXTENSIONS,
    /* In place of a schema and a table: each extension that is installed or that this user may
     * install, and whether it is installed. The query may be NULL. */
    WEIR_COPY_OFFERED_EXTENSIONS,
    WEIR_COPY_QUERY_COUNT,
} weir_copy_query;

/** Where SQL has a %, it is filled in as a table (%t), a name (%n) or other SQL (%s). */
typedef struct weir_copier {
    unsigned flags;
    size_t max_name; /* or 0 */

    /** Readies a new connection: no timeouts, times in UTC, and on a target no checks of foreign
     *  keys unless it has WEIR_COPY_CHECKS_KEYS. */
    weir_db_result (*set_up)(weir_db_link *link, bool is_source);
    const char *restore_zone; /* before triggers and defaults run; may be NULL */
    const char *queries[WEIR_COPY_QUERY_COUNT];

    /** Where the query of foreign keys cannot tell their actions, and else NULL: finds those of a
     *  table's key, as static text, which is empty for the usual one. Both names are as SQL. */
    weir_db_result (*find_actions)(weir_db_link *link, const char *table, const char *key,
                                   const char **on_update, const char **on_delete);

    const char *begin_snapshot;
    /* Where connections can share one, and else NULL: a query for the snapshot's name; a statement
     * that joins it (%s); one that keeps a table (%s%t) from being changed other than by rows,
     * which does not start the snapshot; and a condition for the rows from page %s to before %s. */
    const char *name_snapshot, *join_snapshot, *hold_table, *page_range;

    /** Takes a column's type as a database of this driver declared it, and leaves in `*name` what
     *  this one calls it, or NULL if it has no such type. `*keeps_collation` starts as true. */
    weir_db_result (*adopt_type)(weir_db_link *link, const weir_declaration *declared,
                                 weir_pool *pool, const char **name, bool *keeps_collation);
    const char *sized_bytes; /* a type for up to %s bytes; only with WEIR_COPY_SHORT_KEYS */
    /* The defaults "now", "today" and "clock", with the column's decimals (%s), and "now" for a
     * column of moments. */
    const char *now, *today, *clock, *moment;
    const char *bytes_literal; /* around hex digits (%s) */

    /* A column that numbers itself either has `counter` in its definition, or gets `add_counter`
     * after the rows, with the table, the column, ALWAYS or BY DEFAULT, and options. */
    const char *counter, *add_counter;
    /* With `counter`, one of these gives it its next value (%s). The first is a table option. The
     * second is a statement, which takes the table's name as a string before that. */
    const char *counter_option, *record_counter;

    /* Rows in the system's own form, or NULL. A `binary` form is smaller and faster. */

    /** Starts on the rows of a SELECT. */
    weir_db_result (*start_export)(weir_db_link *link, const char *select, bool binary);
    /** Appends whole rows until there are `wanted` bytes, or sets `*end`. Adds to `*count`. */
    weir_db_result (*export_rows)(weir_db_link *link, bool binary, size_t wanted, weir_buffer *rows,
                                  uint64_t *count, bool *end);
    /** Like the driver's `copy`. */
    weir_db_result (*import_rows)(weir_db_link *link, const char *into, bool binary,
                                  const weir_buffer *rows);
} weir_copier;

#ifdef __cplusplus
}
#endif

#endif
