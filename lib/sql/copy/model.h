/* A database's tables, as its catalog describes them, and what a copy makes of each. All of it lies
 * in the copy's pool. <weir/copier.h> explains the texts, which are NULL where it says null. */
#ifndef WEIR_SQL_COPY_MODEL_H
#define WEIR_SQL_COPY_MODEL_H

#include "sql/commit/staging.h"

#include <stdatomic.h>
#include <weir/copier.h>

/** What a survey has seen of a column's values. */
typedef struct weir__seen {
    unsigned kinds;
    int whole, scale; /* the most digits before and after the point */
    size_t longest;   /* in characters, or bytes */
} weir__seen;

typedef struct weir__copy_column {
    const char *name;
    bool not_null, is_binary;
    const char *default_kind, *default_sql, *generation, *collation, *attributes;
    struct {
        const char *kind, *next, *step, *options;
    } counter;
    weir_declaration declared;

    /* In the target. */
    const char *new_name, *type_sql;
    weir_declaration design;
    weir__seen seen;
    uint32_t key_length; /* the most that its keys have room for, or 0 */
    bool must_be_short;  /* because of a primary or a foreign key */
    bool has_new_type;   /* the copy makes its type */
    bool is_own;         /* it has the source's type */
    bool is_computed;    /* so it takes no values */
    bool keeps_collation, is_counted;
} weir__copy_column;

typedef struct weir__index_part {
    weir__copy_column *column; /* NULL for an expression */
    bool descends;
    int prefix;
} weir__index_part;

typedef struct weir__copy_index {
    const char *name, *definition, *method;
    bool is_primary, is_unique, is_constraint;
    bool is_plain, has_settings;
    weir__index_part *parts;
    size_t part_count;

    const char *new_name; /* NULL unless it is carried */
    bool is_own;          /* it is made by its definition */
} weir__copy_index;

typedef struct weir__copy_table {
    weir__table_name name;
    uint64_t size, pages;
    const char *only, *options;
    weir__copy_column *columns;
    weir__copy_index *indexes;
    size_t column_count, index_count;

    bool is_chosen, has_new_names;
    const char *label; /* for messages */
    weir__table_name target;
    struct weir__copy_table *existing; /* in the target's catalog, or NULL */
    weir__staging_table staging;
    uint64_t staging_key;    /* 0 unless there may be a staging table */
    weir__table_name filled; /* where the rows go: the table, a staging or a temporary table */

    /* The columns that take values: as the source names them, as the target does, and each one. */
    weir__column_set read, loaded;
    weir__copy_column **carried;
    bool is_raw, is_binary; /* its rows pass in the system's own form */
    bool is_divided;        /* it is read in several pieces */
    _Atomic uint64_t rows;
} weir__copy_table;

typedef struct weir__foreign_key {
    weir__table_name child_name, parent_name;
    weir__copy_table *child, *parent; /* NULL if the catalog does not list it */
    weir__column_set columns, referred;
    const char *name, *on_update, *on_delete, *deferral, *attributes;
    bool holds;

    const char *new_name; /* NULL unless it is carried */
} weir__foreign_key;

/** The answer to a query. */
typedef struct weir__texts {
    const char **cells;
    size_t count, width;
} weir__texts;

typedef struct weir__copy_catalog {
    const char *home;
    weir__copy_table *tables; /* by schema and name */
    weir__foreign_key *keys;
    size_t table_count, key_count;
    weir__texts objects, extensions;
} weir__copy_catalog;

/** The cells of a row of WEIR_COPY_OBJECTS. */
enum {
    WEIR__OBJECT_KIND = 2,
    WEIR__OBJECT_SCHEMA,
    WEIR__OBJECT_NAME,
    WEIR__OBJECT_SQL,
    WEIR__OBJECT_COLUMN,
    WEIR__OBJECT_LAST,
};

/** Each gives NULL if there is none. `name` may be NULL. */
weir__copy_table *weir__find_table(const weir__copy_catalog *catalog, const char *schema,
                                   const char *name);
weir__copy_column *weir__find_column(const weir__copy_table *table, const char *name);
const weir__copy_index *weir__primary_key(const weir__copy_table *table);

static inline const char *const *weir__row_at(const weir__texts *texts, size_t row)
{
    return texts->cells + row * texts->width;
}

static inline bool weir__is_new(const weir__copy_table *table)
{
    return table != NULL && table->is_chosen && table->existing == NULL;
}

#endif
