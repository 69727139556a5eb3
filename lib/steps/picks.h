/* Lists of columns in options: `a`, `[a, b]`, `{new: old}`, or `[a, {new: old}]`. */
#ifndef WEIR_STEPS_PICKS_H
#define WEIR_STEPS_PICKS_H

#include <weir/schema.h>

typedef struct weir__pick {
    const char *name;      /* that the result has */
    bool named;            /* by a key of its own */
    weir_column from;      /* the column that it reads */
    const weir_node *node; /* for messages */
} weir__pick;

/** Its holder frees `items`. */
typedef struct weir__picks {
    weir__pick *items;
    size_t count, room;
} weir__picks;

/** Adds one, and refuses a name that is there already. The names must outlive the list. */
weir_status weir__picks_add(weir_context *context, weir__picks *picks, const weir_node *node,
                            const char *name, const char *from);

/** Adds all that an option lists. `node` may be NULL. */
weir_status weir__picks_read(weir_context *context, weir__picks *picks, const weir_node *node);

/** Checks that the schema may have the column, and gives its type. */
weir_status weir__pick_bind(weir_context *context, const weir__pick *pick,
                            const weir_schema *schema, weir_type *type);

/** Sets a column made from `from` in `input` itself, or adds it to a new `schema`. One that would
 * merely pass on a column that `input` lacks is left out: while a job with routes is searched for
 * all its columns, a missing one is not refused yet, and a misspelt name must not vouch for itself.
 */
weir_status weir__bind_result(weir_context *context, const weir_schema *input, const char *from,
                              weir_schema *schema, const char *name, weir_type type);

/** As weir__pick_bind() for all, without their types. */
weir_status weir__picks_bind(weir_context *context, const weir__picks *picks,
                             const weir_schema *schema);

/** The record's value, which is null if it lacks the column. */
static inline weir_value weir__pick_value(weir__pick *pick, const weir_record *record)
{
    const weir_value *value = weir_record_get(record, &pick->from);

    return value != NULL ? *value : (weir_value){0};
}

/** Null, or text with nothing but spaces. */
bool weir__is_blank(const weir_value *value);

/** A list node's items, or any other node as a list of one. */
weir_texts weir__items_of(const weir_node *node);

#endif
