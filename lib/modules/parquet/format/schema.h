/* A file's schema, as a tree of structs, lists and maps whose leaves are the stored columns.
 *
 * A leaf is stored as a run of entries. An entry's definition level counts the optional and
 * repeated things on its path that are there, so only an entry at the leaf's own level has a value.
 * Its repetition level says which list on the path it adds to, and is 0 where a row starts. */
#ifndef PQ_SCHEMA_H
#define PQ_SCHEMA_H

#include "bytes.h"
#include "numbers.h"

#include <weir/pool.h>

#define PQ_SYSTEM "parquet" /* in a weir_declaration */
#define PQ_UUID_PATTERN "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

enum { PQ_NANOSECONDS = 1000000000, PQ_JULIAN_1970 = 2440588 };

enum {
    PQ_MOST_DEPTH = 100,      /* so that a level fits a byte */
    PQ_MOST_PRECISION = 76,   /* of a decimal, as in Arrow */
    PQ_NARROW_PRECISION = 18, /* that a decimal can have in 64 bits */
};

typedef enum pq_kind {
    PQ_STRUCT,
    PQ_LIST,
    PQ_MAP,
    PQ_NULL,
    PQ_BOOLEAN,
    PQ_INTEGER,
    PQ_FLOAT,
    PQ_DECIMAL,
    PQ_DATE,
    PQ_TIME,
    PQ_TIMESTAMP,
    PQ_OLD_TIMESTAMP, /* INT96 */
    PQ_INTERVAL,
    PQ_UUID,
    PQ_TEXT,
    PQ_JSON,
    PQ_BYTES,
} pq_kind;

typedef struct pq_type {
    const char *name;
    pq_kind kind;
    pq_physical physical;
    int logical, converted;
    int size; /* the bits of a number, or a time's digits after the second */
    bool is_unsigned, is_zoned;
    size_t fixed_width;
} pq_type;

/** Ends with a row that has no name. */
extern const pq_type pq_types[];

/** The type of that name, or NULL. */
const pq_type *pq_type_named(const char *name);

typedef struct pq_node {
    const char *name;
    const pq_type *type;
    bool is_optional;
    struct pq_node *children; /* a list has its element, and a map its key and value */
    size_t child_count;

    int precision, scale; /* of a decimal */
    size_t most_depth;    /* of JSON that is read */
    pq_physical physical;
    size_t width; /* of a value in a vector; 0 if it varies */

    /* Set by pq_schema_index(). */
    uint8_t defined;  /* the definition level from which it is not null */
    uint8_t repeated; /* how many lists and maps it is in, itself included */
    size_t first_leaf, leaf_count;
    const struct pq_node *parent;
} pq_node;

typedef struct pq_schema {
    weir_pool pool; /* holds all the rest */
    pq_node root;
    const pq_node **leaves;
} pq_schema;

static inline bool pq_is_leaf(const pq_node *node)
{
    return node->type->kind > PQ_MAP;
}

/** The bytes that a value takes in a vector, where a boolean has one. */
size_t pq_width_of(pq_physical physical, size_t fixed_width);

/** Gives a node its type and the way that weir stores that. A decimal needs its precision first. */
void pq_node_set_type(pq_node *node, const pq_type *type);

/** Works out the levels and lists the leaves. Returns false if memory ran out. */
bool pq_schema_index(pq_schema *schema);

/** The column that a node is, or is a part of. */
const pq_node *pq_column_of(const pq_node *node);

/** Appends a node's type as text, such as list<struct<"a": int32 not null>>, and a NUL. */
void pq_type_print(const pq_node *node, weir_buffer *out);

/** The reverse. Returns WEIR_INVALID for other text. */
weir_status pq_type_parse(const char *text, weir_pool *pool, pq_node *node);

#endif
