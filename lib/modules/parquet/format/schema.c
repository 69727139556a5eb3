#include "schema.h"

#include <math.h>

enum { NONE = PQ_NOT_CONVERTED };

#define TIME(name, kind, physical, converted, digits, zoned)                             \
    {                                                                                    \
        name, PQ_##kind, physical, PQ_LOGICAL_##kind, converted, digits, false, zoned, 0 \
    }
#define INTEGER(name, physical, converted, bits, is_unsigned)                                  \
    {                                                                                          \
        name, PQ_INTEGER, physical, PQ_LOGICAL_INTEGER, converted, bits, is_unsigned, false, 0 \
    }
#define OTHER(name, kind, physical, logical, converted, bits, width)        \
    {                                                                       \
        name, kind, physical, logical, converted, bits, false, false, width \
    }

/* The first row of each physical type is what a column with no annotation holds. */
const pq_type pq_types[] = {
    OTHER("struct", PQ_STRUCT, PQ_NO_PHYSICAL, 0, NONE, 0, 0),
    OTHER("list", PQ_LIST, PQ_NO_PHYSICAL, PQ_LOGICAL_LIST, PQ_CONVERTED_LIST, 0, 0),
    OTHER("map", PQ_MAP, PQ_NO_PHYSICAL, PQ_LOGICAL_MAP, PQ_CONVERTED_MAP, 0, 0),
    OTHER("boolean", PQ_BOOLEAN, PQ_BIT, 0, NONE, 0, 0),
    INTEGER("int32", PQ_INT32, 17, 32, false),
    INTEGER("int64", PQ_INT64, 18, 64, false),
    OTHER("int96", PQ_OLD_TIMESTAMP, PQ_INT96, 0, NONE, 9, 0),
    OTHER("float32", PQ_FLOAT, PQ_FLOAT32, 0, NONE, 32, 0),
    OTHER("float64", PQ_FLOAT, PQ_FLOAT64, 0, NONE, 64, 0),
    OTHER("binary", PQ_BYTES, PQ_BYTE_ARRAY, 0, NONE, 0, 0),
    OTHER("fixed", PQ_BYTES, PQ_FIXED_ARRAY, 0, NONE, 0, 0),

    INTEGER("int8", PQ_INT32, 15, 8, false),
    INTEGER("int16", PQ_INT32, 16, 16, false),
    INTEGER("uint8", PQ_INT32, 11, 8, true),
    INTEGER("uint16", PQ_INT32, 12, 16, true),
    INTEGER("uint32", PQ_INT32, 13, 32, true),
    INTEGER("uint64", PQ_INT64, 14, 64, true),
    OTHER("float16", PQ_FLOAT, PQ_FIXED_ARRAY, PQ_LOGICAL_FLOAT16, NONE, 16, 2),
    OTHER("decimal", PQ_DECIMAL, PQ_FIXED_ARRAY, PQ_LOGICAL_DECIMAL, 5, 0, 0),
    OTHER("date", PQ_DATE, PQ_INT32, PQ_LOGICAL_DATE, 6, 0, 0),
    TIME("time(3)", TIME, PQ_INT32, NONE, 3, false),
    TIME("time(6)", TIME, PQ_INT64, NONE, 6, false),
    TIME("time(9)", TIME, PQ_INT64, NONE, 9, false),
    TIME("timetz(3)", TIME, PQ_INT32, 7, 3, true),
    TIME("timetz(6)", TIME, PQ_INT64, 8, 6, true),
    TIME("timetz(9)", TIME, PQ_INT64, NONE, 9, true),
    TIME("timestamp(3)", TIMESTAMP, PQ_INT64, NONE, 3, false),
    TIME("timestamp(6)", TIMESTAMP, PQ_INT64, NONE, 6, false),
    TIME("timestamp(9)", TIMESTAMP, PQ_INT64, NONE, 9, false),
    TIME("timestamptz(3)", TIMESTAMP, PQ_INT64, 9, 3, true),
    TIME("timestamptz(6)", TIMESTAMP, PQ_INT64, 10, 6, true),
    TIME("timestamptz(9)", TIMESTAMP, PQ_INT64, NONE, 9, true),
    OTHER("interval", PQ_INTERVAL, PQ_FIXED_ARRAY, 0, 21, 0, 12),
    OTHER("uuid", PQ_UUID, PQ_FIXED_ARRAY, PQ_LOGICAL_UUID, NONE, 0, 16),
    OTHER("string", PQ_TEXT, PQ_BYTE_ARRAY, PQ_LOGICAL_STRING, 0, 0, 0),
    OTHER("enum", PQ_TEXT, PQ_BYTE_ARRAY, PQ_LOGICAL_ENUM, 4, 0, 0),
    OTHER("json", PQ_JSON, PQ_BYTE_ARRAY, PQ_LOGICAL_JSON, 19, 0, 0),
    OTHER("bson", PQ_BYTES, PQ_BYTE_ARRAY, PQ_LOGICAL_BSON, 20, 0, 0),
    OTHER("null", PQ_NULL, PQ_INT32, PQ_LOGICAL_NULL, NONE, 0, 0),
    {0},
};

const pq_type *pq_type_named(const char *name)
{
    for (const pq_type *type = pq_types; type->name != NULL; type++)
        if (strcmp(type->name, name) == 0)
            return type;
    return NULL;
}

size_t pq_width_of(pq_physical physical, size_t fixed_width)
{
    static const size_t widths[] = {
        [PQ_BIT] = 1,     [PQ_INT32] = 4,   [PQ_INT64] = 8,     [PQ_INT96] = 12,
        [PQ_FLOAT32] = 4, [PQ_FLOAT64] = 8, [PQ_BYTE_ARRAY] = 0};

    return physical == PQ_NO_PHYSICAL   ? 0
           : physical == PQ_FIXED_ARRAY ? fixed_width
                                        : widths[physical];
}

void pq_node_set_type(pq_node *node, const pq_type *type)
{
    size_t fixed_width = type->fixed_width;

    node->type = type;
    node->physical = type->physical;
    if (type->kind == PQ_DECIMAL && node->precision <= PQ_NARROW_PRECISION)
        node->physical = node->precision <= 9 ? PQ_INT32 : PQ_INT64;
    else if (type->kind == PQ_DECIMAL)
        fixed_width = (size_t)ceil((node->precision * log2(10) + 1) / 8);
    node->width = pq_width_of(node->physical, fixed_width);
}

static void set_levels(pq_node *node, unsigned defined, unsigned repeated, size_t first_leaf)
{
    bool repeats = node->type->kind == PQ_LIST || node->type->kind == PQ_MAP;

    node->defined = (uint8_t)(defined + node->is_optional);
    node->repeated = (uint8_t)(repeated + repeats);
    node->first_leaf = first_leaf;
    node->leaf_count = pq_is_leaf(node);
    for (size_t i = 0; i < node->child_count; i++) {
        pq_node *child = &node->children[i];
        child->parent = node;
        set_levels(child, (unsigned)node->defined + repeats, node->repeated,
                   first_leaf + node->leaf_count);
        node->leaf_count += child->leaf_count;
    }
}

static void list_leaves(const pq_node *node, const pq_node **leaves)
{
    if (pq_is_leaf(node))
        leaves[node->first_leaf] = node;
    for (size_t i = 0; i < node->child_count; i++)
        list_leaves(&node->children[i], leaves);
}

bool pq_schema_index(pq_schema *schema)
{
    set_levels(&schema->root, 0, 0, 0);
    schema->leaves = weir_pool_alloc(&schema->pool, schema->root.leaf_count, sizeof(pq_node *));
    if (schema->leaves != NULL)
        list_leaves(&schema->root, schema->leaves);
    return schema->leaves != NULL;
}

const pq_node *pq_column_of(const pq_node *node)
{
    while (node->parent->parent != NULL)
        node = node->parent;
    return node;
}
