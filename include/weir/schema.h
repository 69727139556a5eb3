/* A schema is what is known about the records before any is read. It is passed from the sources
 * through the steps to the targets, so that mistakes show before any output is touched. Only the
 * call that was given a schema may use it. */
#ifndef WEIR_SCHEMA_H
#define WEIR_SCHEMA_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Further detail of a declared type, where a weir_value_type is not enough. */
typedef enum weir_kind {
    WEIR_KIND_PLAIN,
    WEIR_KIND_TIME,     /* text such as 15:04:05.25, with an offset if `zoned` */
    WEIR_KIND_INTERVAL, /* text: a length of time, as its system writes one */
    WEIR_KIND_UUID,     /* text of 36 characters */
    WEIR_KIND_JSON,     /* each value is WEIR_JSON, even one that is a string, number or null */
    WEIR_KIND_FIXED,    /* text or bytes that are padded to `length` */
    WEIR_KIND_OTHER,    /* text or bytes in a form that only `name` explains, such as a range */
} weir_kind;

/** A column's type as its source declares it. A field of zero means no limit, or that the source
 *  does not say. A value that `type` cannot hold, such as the date `infinity` or the decimal `NaN`,
 *  comes as text. */
typedef struct weir_declaration {
    weir_value_type type; /* WEIR_NULL if the column takes any value */
    weir_kind kind;
    uint32_t length;  /* most characters of text, or most bytes */
    int precision;    /* most digits of a decimal; with 0, its scale is free too */
    int scale;        /* decimals of a number, or of a second; from 0 to a number's precision */
    unsigned bits;    /* of an integer or a float; 0 counts as 64 */
    bool is_unsigned; /* an integer; one of 64 bits comes as a decimal if it is 2^63 or more */
    bool zoned;       /* a timestamp that is a moment, or a time with an offset */
    bool advisory;    /* the source does not enforce it, so values of other types may come */
    /* The source's own name for the type, and the system that it belongs to, such as
     * "numeric(10,2)" and "postgres". Either both are NULL or neither is. The name may have any
     * length, and only a target of the same system may use it. */
    const char *name, *system;
} weir_declaration;

typedef struct weir_schema_column {
    const char *name;     /* lasts as long as the run */
    weir_value_type type; /* WEIR_NULL if it is not known, or varies */
    bool stray;           /* not expected here, but a routed record may bring it */
    bool computed;        /* a step made its values, so the sources' marks do not hold for them */
    /* These two hold only while no step may have changed the column. See weir_schema_forget(). */
    bool not_null;                    /* every record has a value here */
    const weir_declaration *declared; /* or NULL; lasts as long as the run */
} weir_schema_column;

typedef struct weir_schema {
    weir_schema_column *columns;
    size_t count;
    bool closed;     /* no record has any other column, so naming one is a mistake */
    bool settled;    /* closed, and these are the columns to write, though a record may lack some */
    bool sparse;     /* the columns were picked from records that each had their own */
    uint32_t *index; /* weir's own */
    weir_spelling marks; /* how the sources write numbers in text */
    bool marks_vary;     /* the sources' marks differ, or a step may have rewritten any column */
} weir_schema;

/** Adds a column at the end, without looking for one of that name. The name is copied. */
WEIR_API weir_status weir_schema_add(weir_context *context, weir_schema *schema, const char *name,
                                     weir_value_type type);

/** Does to the schema what weir_record_set() does to a record. The column becomes `computed`, and
 *  loses its declaration. */
WEIR_API weir_status weir_schema_set(weir_context *context, weir_schema *schema, const char *name,
                                     weir_value_type type);

/** Gives the column at `index` a copy of the declaration, its texts included. */
WEIR_API weir_status weir_schema_declare(weir_context *context, weir_schema *schema, size_t index,
                                         const weir_declaration *declaration);

/** For a column whose values may become anything: clears its type, declaration and `not_null`. */
WEIR_API void weir_schema_forget(weir_schema_column *column);

/** Loosens `column` so that it also describes the values of `other`. */
WEIR_API void weir_schema_widen(weir_schema_column *column, const weir_schema_column *other);

/** Whether two declarations, of which either may be NULL, say the same. */
WEIR_API bool weir_declarations_equal(const weir_declaration *a, const weir_declaration *b);

WEIR_API void weir_schema_remove(weir_schema *schema, size_t index);

/** Rebuilds the index of names. You must call it after changing names in place, before you look one
 *  up. After removing columns, it only makes lookups fast again. weir calls it after each step's
 *  `bind`. */
WEIR_API weir_status weir_schema_index(weir_schema *schema);

/** As weir_columns_find(). */
WEIR_API ptrdiff_t weir_schema_find(const weir_schema *schema, const char *name);

/** For a path such as address.city: the column that may hold its object, or -1. */
WEIR_API ptrdiff_t weir_schema_find_holder(const weir_schema *schema, const char *path);

/** Finds a column as weir_schema_find() does, and sets `*index` unless `index` is NULL. If the
 *  schema is closed, and has neither the column nor one that could hold it as a path, it returns
 *  WEIR_INVALID. The message gives the file and line of `node`, and the nearest name. */
WEIR_API weir_status weir_schema_require(weir_context *context, const weir_schema *schema,
                                         const weir_node *node, const char *name, ptrdiff_t *index);

/** In the `bind` of a step with WEIR_STEP_NAMES_COLUMNS: says that with these options it may look
 *  at any column. */
WEIR_API weir_status weir_schema_require_all(weir_context *context, const weir_schema *schema);

/** From a source's `open` on: whether anything in the job may see the column. If not, the source
 *  may leave it out of its records. */
WEIR_API bool weir_context_uses_column(const weir_context *context, const char *name);

/** Fills `copy`, which must be empty. Whoever makes a schema frees it; freeing leaves it empty. */
WEIR_API weir_status weir_schema_copy(weir_schema *copy, const weir_schema *schema);
WEIR_API void weir_schema_free(weir_schema *schema);

#ifdef __cplusplus
}
#endif

#endif
