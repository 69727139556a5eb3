/* Taking a value apart into entries of its column's leaves: the reverse of read/assemble.c. A
 * nested type comes only from the parquet source, so its values are as that spelled them. */
#include "store.h"

#include <weir/nested.h>

#define MISFIT "does not fit"

/* Adds one entry to each leaf under the node. */
static void put_levels(pq_store *store, const pq_node *node, uint8_t repetition, uint8_t definition)
{
    pq_vector *vector = &store->vectors[node->first_leaf];

    for (size_t i = 0; i < node->child_count; i++)
        put_levels(store, &node->children[i], repetition, definition);
    if (node->child_count > 0)
        return;
    pq_put_number(&vector->definitions, definition, 1);
    if (node->repeated > 0)
        pq_put_number(&vector->repetitions, repetition, 1);
}

static weir_status shred(pq_store *store, const pq_node *node, weir_value value,
                         uint8_t repetition);

static bool next_part(pq_store *store, const weir_value *whole, size_t *at, weir_value *part)
{
    return weir_nested_next(whole, at, part, &store->unescaped);
}

static weir_status shred_fields(pq_store *store, const pq_node *node, const weir_value *value,
                                uint8_t repetition)
{
    weir_status status = WEIR_OK;
    weir_value part;
    size_t at = 0;

    for (size_t i = 0; i < node->child_count && status == WEIR_OK; i++) {
        const pq_node *field = &node->children[i];
        if (!next_part(store, value, &at, &part) || part.size != strlen(field->name) ||
            memcmp(part.text, field->name, part.size) != 0 || !next_part(store, value, &at, &part))
            return pq_store_refuse(store, node, value, MISFIT);
        status = shred(store, field, part, repetition);
    }
    if (status == WEIR_OK && next_part(store, value, &at, &part))
        return pq_store_refuse(store, node, value, MISFIT);
    return status;
}

/* A key that is itself nested was quoted, and is taken apart from a copy. */
static weir_status shred_key(pq_store *store, const pq_node *key, weir_value text,
                             uint8_t repetition)
{
    if (pq_is_leaf(key) && key->type->kind != PQ_JSON)
        return shred(store, key, text, repetition);

    weir_buffer copy = {0};
    weir_value nested;
    weir_buffer_append(&copy, text.text, text.size);
    weir_status status =
        copy.failed ? WEIR_NO_MEMORY
        : copy.size > 0 && weir_nested_read(copy.data, copy.size, SIZE_MAX, &nested)
            ? shred(store, key, nested, repetition)
            : pq_store_refuse(store, key, &text, MISFIT);
    weir_buffer_free(&copy);
    return status;
}

static weir_status shred_items(pq_store *store, const pq_node *node, const weir_value *value,
                               uint8_t repetition)
{
    weir_status status = WEIR_OK;
    size_t count = 0;
    weir_value part;

    for (size_t at = 0; status == WEIR_OK && next_part(store, value, &at, &part); count++) {
        uint8_t level = count < node->child_count ? repetition : node->repeated;
        status = node->type->kind == PQ_MAP && count % 2 == 0
                     ? shred_key(store, &node->children[0], part, level)
                     : shred(store, &node->children[node->child_count - 1], part, level);
    }
    if (count == 0)
        put_levels(store, node, repetition, node->defined);
    return status;
}

/* Inside JSON, bytes are base64. */
static weir_status shred_bytes(pq_store *store, const pq_node *leaf, weir_value value)
{
    weir_status status = value.size == 0 ? WEIR_OK
                                         : weir_value_convert(&value, WEIR_BYTES, NULL,
                                                              &store->converted, &store->error);

    return status == WEIR_OK ? pq_store_value(store, leaf, value) : status;
}

static weir_status shred(pq_store *store, const pq_node *node, weir_value value, uint8_t repetition)
{
    pq_kind kind = node->type->kind;

    if (value.type == WEIR_NULL && (node->is_optional || kind != PQ_JSON)) {
        if (!node->is_optional)
            return pq_store_refuse(store, node, &value, MISFIT " a required");
        put_levels(store, node, repetition, node->defined - 1);
        return WEIR_OK;
    }
    if (pq_is_leaf(node)) {
        put_levels(store, node, repetition, node->defined);
        return kind == PQ_BYTES && node->parent->parent != NULL
                   ? shred_bytes(store, node, value)
                   : pq_store_value(store, node, value);
    }
    if (weir_nested_opening(&value) != (kind == PQ_LIST ? '[' : '{'))
        return pq_store_refuse(store, node, &value, MISFIT);
    return kind == PQ_STRUCT ? shred_fields(store, node, &value, repetition)
                             : shred_items(store, node, &value, repetition);
}

/* An empty cell is null, as it is in a table. So is "" in a column that does not hold text. */
static bool stands_for_null(const pq_node *column, const weir_value *value)
{
    pq_kind kind = column->type->kind;

    return value->type == WEIR_TEXT && value->size == 0 && column->is_optional &&
           (value->flags == 0 || (kind != PQ_TEXT && kind != PQ_BYTES && kind != PQ_JSON));
}

weir_status pq_store_row(pq_store *store, const pq_node *column, const weir_value *value)
{
    weir_status status =
        shred(store, column, stands_for_null(column, value) ? (weir_value){0} : *value, 0);

    return store->unescaped.failed ? WEIR_NO_MEMORY : status;
}
