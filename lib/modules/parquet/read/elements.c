/* A footer lists the schema's elements depth first. This makes a tree of them, in which every old
 * way to write a list or a map has become the one of today, with the same levels. */
#include "footer.h"

#include "../format/thrift.h"

#include <inttypes.h>

enum { LONGEST_NAME = 1 << 16 };

typedef struct element {
    pq_bytes name;
    int64_t physical, length, repetition, converted, scale, precision;
    uint64_t child_count;
    /* Of the logical type. */
    int logical;
    int64_t size;
    bool is_unsigned, is_zoned;
} element;

typedef struct reading {
    pq_bytes *in;
    size_t elements_left, leaves;
    const weir_settings *limits;
    weir_pool *pool;
    weir_error *error;
} reading;

static int read_second_digits(pq_bytes *in, pq_field unit)
{
    int digits = 0;

    for (unit = pq_read_struct(in, unit); pq_next_field(in, &unit); pq_skip(in, unit))
        digits = 3 * unit.id;
    return digits;
}

static void read_logical_details(pq_bytes *in, pq_field field, element *into)
{
    bool is_time = into->logical == PQ_LOGICAL_TIME || into->logical == PQ_LOGICAL_TIMESTAMP;

    for (field = pq_read_struct(in, field); pq_next_field(in, &field);) {
        if (into->logical == PQ_LOGICAL_DECIMAL && field.id <= 2)
            *(field.id == 1 ? &into->scale : &into->precision) = pq_read_integer(in, field);
        else if (into->logical == PQ_LOGICAL_INTEGER && field.id == 1)
            into->size = pq_read_integer(in, field);
        else if (into->logical == PQ_LOGICAL_INTEGER && field.id == 2)
            into->is_unsigned = !pq_read_integer(in, field);
        else if (is_time && field.id == 1)
            into->is_zoned = pq_read_integer(in, field);
        else if (is_time && field.id == 2)
            into->size = read_second_digits(in, field);
        else
            pq_skip(in, field);
    }
}

static element read_element(reading *work)
{
    pq_bytes *in = work->in;
    element read = {
        .name = pq_take(in, 0), .physical = PQ_NO_PHYSICAL, .converted = PQ_NOT_CONVERTED};
    int64_t *const integers[] = {[1] = &read.physical,  [2] = &read.length, [3] = &read.repetition,
                                 [6] = &read.converted, [7] = &read.scale,  [8] = &read.precision};

    if (work->elements_left-- == 0)
        pq_spoil(in);
    for (pq_field field = {0}; pq_next_field(in, &field);) {
        if (field.id <= 8 && integers[field.id] != NULL) {
            *integers[field.id] = pq_read_integer(in, field);
        } else if (field.id == 4) {
            read.name = pq_read_binary(in, field);
        } else if (field.id == 5) {
            read.child_count = pq_read_count(in, field);
        } else if (field.id == 10) {
            for (pq_field member = pq_read_struct(in, field); pq_next_field(in, &member);) {
                read.logical = member.id;
                read_logical_details(in, member, &read);
            }
        } else {
            pq_skip(in, field);
        }
    }
    if (read.child_count > work->elements_left || read.repetition < PQ_REQUIRED ||
        read.repetition > PQ_REPEATED)
        pq_spoil(in);
    return read;
}

static bool is_annotated_as(const element *read, const pq_type *type)
{
    bool has_details =
        type->kind == PQ_INTEGER || type->kind == PQ_TIME || type->kind == PQ_TIMESTAMP;

    /* DuckDB gives an interval a logical type that the format only reserves. */
    if (read->logical == 0 || type->logical == 0)
        return type->converted != PQ_NOT_CONVERTED && read->converted == type->converted;
    return read->logical == type->logical &&
           (!has_details || (read->size == type->size && read->is_unsigned == type->is_unsigned &&
                             read->is_zoned == type->is_zoned));
}

static bool can_store(const element *read, const pq_type *type)
{
    if (type->kind == PQ_DECIMAL)
        return read->physical == PQ_INT32 || read->physical == PQ_INT64 ||
               read->physical >= PQ_BYTE_ARRAY;
    return type->kind == PQ_NULL ||
           (read->physical == type->physical &&
            (type->fixed_width == 0 || (int64_t)type->fixed_width == read->length));
}

/* An annotation that is unknown, or makes no sense, leaves the physical type. */
static const pq_type *type_of_leaf(const element *read)
{
    const pq_type *type;

    for (type = pq_types; type->name != NULL; type++)
        if (is_annotated_as(read, type) && can_store(read, type))
            return type;
    for (type = pq_types; type->physical != read->physical;)
        type++;
    return type;
}

static weir_status refuse(const reading *work, const pq_node *node, const char *fault)
{
    return weir_error_set(work->error, WEIR_FAILED, "the schema is corrupt: \"%s\" %s", node->name,
                          fault);
}

static weir_status make_leaf(reading *work, const element *read, pq_node *node)
{
    if (read->physical < PQ_BIT || read->physical > PQ_FIXED_ARRAY ||
        (read->physical == PQ_FIXED_ARRAY && (read->length < 1 || read->length > INT32_MAX)))
        return refuse(work, node, "has no type and no fields");
    if (++work->leaves > work->limits->max_columns)
        return weir_error_set(work->error, WEIR_FAILED,
                              "it has more columns than the limit of %" PRIu64
                              "; `max_columns` raises it",
                              work->limits->max_columns);
    node->type = type_of_leaf(read);
    node->most_depth = work->limits->max_depth;
    node->physical = (pq_physical)read->physical;
    node->width = pq_width_of(node->physical, (size_t)read->length);
    if (node->type->kind != PQ_DECIMAL)
        return WEIR_OK;
    if (read->precision < 1 || read->scale < 0 || read->scale > read->precision)
        return refuse(work, node, "is a decimal with an impossible precision or scale");
    if (read->precision > PQ_MOST_PRECISION)
        return weir_error_set(work->error, WEIR_FAILED,
                              "\"%s\" is a decimal of more than the limit of %d digits", node->name,
                              PQ_MOST_PRECISION);
    node->precision = (int)read->precision;
    node->scale = (int)read->scale;
    return WEIR_OK;
}

/* Turns a node into a list of what it was. */
static weir_status wrap_in_list(reading *work, pq_node *node)
{
    pq_node *item = weir_pool_alloc(work->pool, 1, sizeof *item);

    if (item == NULL)
        return WEIR_NO_MEMORY;
    *item = *node;
    *node = (pq_node){
        .name = item->name, .type = pq_type_named("list"), .children = item, .child_count = 1};
    return WEIR_OK;
}

static bool is_named_as_tuple(const pq_node *item, const pq_node *list)
{
    size_t size = strlen(list->name);

    return strcmp(item->name, "array") == 0 ||
           (strncmp(item->name, list->name, size) == 0 && strcmp(item->name + size, "_tuple") == 0);
}

/* What repeats in a list or a map is either its item, or only a wrapper around that. */
static void unwrap(pq_node *node, bool is_map, bool holds_repeated)
{
    const pq_node *item = node->children;
    bool is_struct = item->type->kind == PQ_STRUCT;
    bool has_pairs = is_map && is_struct && item->child_count == 2;

    node->type = pq_type_named(has_pairs ? "map" : "list");
    if (has_pairs || (is_struct && item->child_count == 1 &&
                      (is_map || !(holds_repeated || is_named_as_tuple(item, node))))) {
        node->child_count = item->child_count;
        node->children = item->children;
    }
}

/* How the elements were marked, which the tree no longer shows. */
typedef struct repeats {
    bool itself, first_child;
} repeats;

static weir_status read_node(reading *work, pq_node *node, size_t depth, bool is_pairs,
                             repeats *marks);

static weir_status make_group(reading *work, const element *read, pq_node *node, size_t depth,
                              bool is_pairs, repeats *marks)
{
    bool is_list = read->logical == PQ_LOGICAL_LIST || read->converted == PQ_CONVERTED_LIST;
    bool is_map = read->logical == PQ_LOGICAL_MAP || read->converted == PQ_CONVERTED_MAP ||
                  read->converted == PQ_CONVERTED_PAIRS;
    bool is_collection = (is_list || is_map) && read->child_count == 1 && depth > 0 && !is_pairs;
    weir_status status = WEIR_OK;

    /* Each child brings a leaf, so the limit on those bounds what is allocated here. */
    node->type = pq_type_named("struct");
    node->child_count = pq_min(read->child_count - 1, work->limits->max_columns) + 1;
    if ((node->children = weir_pool_alloc(work->pool, node->child_count, sizeof *node)) == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < node->child_count && status == WEIR_OK; i++) {
        repeats child = {0};
        status = read_node(work, &node->children[i], depth + 1, is_collection && is_map, &child);
        marks->first_child |= i == 0 && child.itself;
        if (status == WEIR_OK && child.itself && is_collection)
            unwrap(node, is_map, child.first_child);
        else if (status == WEIR_OK && child.itself)
            status = wrap_in_list(work, &node->children[i]);
        if (is_collection)
            break;
    }
    return status;
}

static weir_status read_node(reading *work, pq_node *node, size_t depth, bool is_pairs,
                             repeats *marks)
{
    element read = read_element(work);
    const char *name = (const char *)read.name.at;
    size_t size = pq_left(&read.name);

    if (work->in->bad)
        return weir_error_set(work->error, WEIR_FAILED, "the footer is corrupt in its schema");
    if (size > LONGEST_NAME || weir_text_valid_prefix(name, size) != size ||
        memchr(name, '\0', size) != NULL)
        return weir_error_set(work->error, WEIR_FAILED,
                              "a column's name is not UTF-8 text of at most %d bytes",
                              LONGEST_NAME);
    if (depth > PQ_MOST_DEPTH)
        return weir_error_set(work->error, WEIR_FAILED,
                              "the schema is nested deeper than the limit of %d levels",
                              PQ_MOST_DEPTH);
    if ((node->name = weir_pool_text(work->pool, name, size)) == NULL)
        return WEIR_NO_MEMORY;
    node->is_optional = read.repetition == PQ_OPTIONAL && depth > 0;
    marks->itself = read.repetition == PQ_REPEATED;
    if (read.child_count > 0)
        return make_group(work, &read, node, depth, is_pairs, marks);
    node->type = pq_type_named("struct");
    return depth > 0 ? make_leaf(work, &read, node) : WEIR_OK;
}

static size_t nesting_of(const pq_node *node)
{
    size_t deepest = 0;

    for (size_t i = 0; i < node->child_count; i++)
        deepest = pq_max(deepest, 1 + nesting_of(&node->children[i]));
    return deepest;
}

weir_status pq_schema_read(pq_bytes *in, size_t count, const weir_settings *limits,
                           pq_schema *schema, weir_error *error)
{
    reading work = {in, count, 0, limits, &schema->pool, error};
    weir_status status = read_node(&work, &schema->root, 0, false, &(repeats){0});

    if (status != WEIR_OK)
        return status;
    if (work.elements_left > 0)
        return weir_error_set(error, WEIR_FAILED, "the footer is corrupt in its schema");
    if (nesting_of(&schema->root) > limits->max_depth)
        return weir_error_set(error, WEIR_FAILED,
                              "a column is nested deeper than the limit of %" PRIu64
                              "; `max_depth` raises it",
                              limits->max_depth);
    return pq_schema_index(schema) ? WEIR_OK : WEIR_NO_MEMORY;
}
