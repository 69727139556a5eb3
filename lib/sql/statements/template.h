/* One statement of the sql target, with its conditions, turned into SQL with parameters. */
#ifndef WEIR_SQL_TEMPLATE_H
#define WEIR_SQL_TEMPLATE_H

#include "sql/common/statement.h"

#include <weir/expression.h>
#include <weir/pool.h>

typedef enum weir__marker_kind { WEIR__FIELD, WEIR__CODE, WEIR__LAST_ID } weir__marker_kind;

typedef struct weir__marker {
    weir__marker_kind kind;
    weir_column field;
    weir_name code; /* lies in the template's text */
    weir__table_name table;
    const char *column; /* of that table, as SQL */
    /* If the field is stored in a column unchanged, `stored_in` is that column's name. Where the
     * statement does not name it, `stored_at` is its number, from 1. Otherwise both are zero. */
    const char *stored_in;
    size_t stored_at;

    /* For the target. */
    bool takes_empty; /* CSV's "" is not null here */
    weir_expression *expression;
    size_t last_id;
} weir__marker;

/** The statement, or one of its conditions. */
typedef struct weir__clause {
    weir__statement statement;
    bool skips;          /* a condition that must not hold */
    size_t first_marker; /* of the template's; it has one for each parameter */
} weir__clause;

/** What the statement's first words say. */
typedef enum weir__verb {
    WEIR__INSERTS,
    WEIR__UPDATES,
    WEIR__DELETES,
    WEIR__SELECTS,
    WEIR__DROPS,      /* or truncates */
    WEIR__SETS,       /* SET and USE */
    WEIR__SETS_EARLY, /* PRAGMA and ATTACH, which a transaction would hinder */
    WEIR__MAKES_TEMP,
    WEIR__DOES_OTHER,
} weir__verb;

/** Whether it reads or changes rows, and not the schema or the session. */
static inline bool weir__verb_takes_rows(weir__verb verb)
{
    return verb <= WEIR__SELECTS;
}

typedef struct weir__sql_template {
    weir__clause *clauses;
    size_t clause_count;
    weir__marker *markers;
    size_t marker_count;
    weir__verb verb;
    weir__table_name table; /* that it acts on; `name` is NULL if that is not known */
    bool has_returning;
    /* In a lone INSERT ... VALUES whose one row is fields and code alone, where that row starts in
     * the SQL; else 0. */
    size_t plain_row_at;
} weir__sql_template;

typedef struct weir__sql_template_rules {
    const weir_db_dialect *dialect;
    weir_pool *pool; /* in which the template lies */
    /** Computes NAME(<<< code >>>), as a string in the pool. */
    weir_status (*name)(void *arg, weir_name code, const char **name);
    void *arg;
} weir__sql_template_rules;

/** `node` must outlive the template, which must be freed also after a failure. */
weir_status weir__sql_template_parse(weir__sql_template *template, const weir_node *node,
                                     const weir__sql_template_rules *rules, weir_error *error);
/** Parses it, computes its names and compiles its code. */
weir_status weir__sql_template_compile(weir_context *context, weir__sql_template *template,
                                       const weir_node *node, const weir_db_dialect *dialect,
                                       weir_pool *pool);
void weir__sql_template_free(weir__sql_template *template);

/** Computes a marker's code with no record. The value's bytes lie in `pool`. */
weir_status weir__marker_constant(weir_context *context, const weir__marker *marker,
                                  weir_pool *pool, weir_value *value);

#endif
