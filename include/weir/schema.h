/* A schema is what is known of a stream's records before any is read. It is passed down a job, from
 * sources through steps to targets, so that mistakes show before any output is touched.
 * It belongs to the call that was given it. */
#ifndef WEIR_SCHEMA_H
#define WEIR_SCHEMA_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_schema_column {
    const char *name; /* lasts as long as the run */
    weir_type type;   /* WEIR_NULL if it is not known, or varies */
    bool stray;       /* not expected here, but a routed record may bring it */
    bool computed;    /* a step made its values, so the sources' marks do not hold for them */
} weir_schema_column;

typedef struct weir_schema {
    weir_schema_column *columns;
    size_t count;
    bool closed;     /* no record has any other column, so naming one is a mistake */
    bool settled;    /* closed, and these are the columns to write, though a record may lack some */
    uint32_t *index; /* weir's own */
    weir_spelling marks; /* how the sources write numbers in text */
    bool marks_vary;     /* they do not agree, or a step may have rewritten any column */
} weir_schema;

/** Adds a column at the end, without looking for one of that name. The name is copied. */
WEIR_API weir_status weir_schema_add(weir_context *context, weir_schema *schema, const char *name,
                                     weir_type type);

/** Does to the schema what weir_record_set() does to a record. The column becomes `computed`. */
WEIR_API weir_status weir_schema_set(weir_context *context, weir_schema *schema, const char *name,
                                     weir_type type);

WEIR_API void weir_schema_remove(weir_schema *schema, size_t index);

/** Call this after changing names in place, before looking for any. After removing columns, it
 *  makes finding quick again. Weir calls it after each step's `bind`. */
WEIR_API weir_status weir_schema_index(weir_schema *schema);

/** As weir_columns_find(). */
WEIR_API ptrdiff_t weir_schema_find(const weir_schema *schema, const char *name);

/** Likewise, into `*index` unless that is NULL. If a closed schema lacks the column, it returns
 *  WEIR_INVALID with the place of `node` and the nearest name. */
WEIR_API weir_status weir_schema_require(weir_context *context, const weir_schema *schema,
                                         const weir_node *node, const char *name, ptrdiff_t *index);

/** Fills `copy`, which must be empty. Whoever makes a schema frees it; freeing leaves it empty. */
WEIR_API weir_status weir_schema_copy(weir_schema *copy, const weir_schema *schema);
WEIR_API void weir_schema_free(weir_schema *schema);

#ifdef __cplusplus
}
#endif

#endif
