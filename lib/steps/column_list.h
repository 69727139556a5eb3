/* Lists of columns in options: `a`, `[a, b]`, `{new: old}`, or `[a, {new: old}]`. */
#ifndef WEIR_STEPS_COLUMN_LIST_H
#define WEIR_STEPS_COLUMN_LIST_H

#include <weir/schema.h>

typedef struct weir__listed {
    const char *name;      /* that the result has */
    bool named;            /* by a key of its own */
    weir_column from;      /* the column that it reads */
    const weir_node *node; /* for messages */
} weir__listed;

/** All zeros is an empty list. */
typedef struct weir__column_list {
    weir__listed *items; /* in `memory` */
    size_t count;
    weir_buffer memory;
    weir_schema names; /* to find a repeated one quickly */
} weir__column_list;

/** Leaves it empty. */
void weir__column_list_free(weir__column_list *list);

/** Adds one, and refuses a name that is there already. The names must outlive the list. */
weir_status weir__column_list_add(weir_context *context, weir__column_list *list,
                                  const weir_node *node, const char *name, const char *from);

/** Adds all that an option lists. `node` may be NULL. */
weir_status weir__column_list_read(weir_context *context, weir__column_list *list,
                                   const weir_node *node);

/** Checks that the schema may have the column, and gives its type. */
weir_status weir__listed_bind(weir_context *context, const weir__listed *column,
                              const weir_schema *schema, weir_value_type *type);

/** Sets a column made from `from` in `input` itself, or adds it to a new `schema`. One that would
 * merely pass on a column that `input` lacks is left out: while a job with routes is searched for
 * all its columns, a missing one is not refused yet, and a misspelt name must not vouch for itself.
 */
weir_status weir__bind_result(weir_context *context, const weir_schema *input, const char *from,
                              weir_schema *schema, const char *name, weir_value_type type);

/** Likewise adds to a new `schema` a column whose values are those of `from`, unchanged. */
weir_status weir__bind_unchanged(weir_context *context, const weir_schema *input, const char *from,
                                 weir_schema *schema, const char *name);

/** An empty schema, for a step that makes all its columns from those of `input`. */
static inline weir_schema weir__schema_after(const weir_schema *input)
{
    return (weir_schema){
        .closed = true, .settled = true, .marks = input->marks, .marks_vary = input->marks_vary};
}

/** As weir__listed_bind() for all, without their types. */
weir_status weir__column_list_bind(weir_context *context, const weir__column_list *list,
                                   const weir_schema *schema);

/** The record's value, which is null if it lacks the column. */
static inline weir_value weir__listed_value(weir__listed *column, const weir_record *record)
{
    const weir_value *value = weir_record_get(record, &column->from);

    return value != NULL ? *value : (weir_value){0};
}

/** A list node's items, or any other node as a list of one. */
weir_texts weir__items_of(const weir_node *node);

#endif
