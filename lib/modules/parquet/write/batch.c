#include "batch.h"

#include <stdlib.h>

pq_store *pq_store_create(size_t leaves)
{
    pq_store *store = calloc(1, sizeof *store + leaves * sizeof(pq_vector));

    if (store != NULL)
        store->vectors = (pq_vector *)(store + 1);
    return store;
}

void pq_store_free(pq_store *store, size_t leaves)
{
    if (store == NULL)
        return;
    for (size_t i = 0; i < leaves; i++)
        pq_vector_free(&store->vectors[i]);
    weir_buffer_free(&store->converted);
    weir_buffer_free(&store->unescaped);
    free(store);
}

/* Most texts are short, and two moves that overlap are faster than a call. */
static inline uint8_t *copy_text(uint8_t *to, const char *from, size_t size)
{
    if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4 && size < 8) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
        memcpy(to, from, size);
    }
    return to + size;
}

/* As pq_store_plain(), for an optional column of text. An empty cell is null. */
static size_t store_texts(pq_vector *vector, const weir_value *const *rows, size_t column,
                          size_t count)
{
    size_t done = 0, size = 0, values = 0;

    for (; done < count; done++) {
        const weir_value *value = &rows[done][column];
        if (value->type != WEIR_NULL && (value->type != WEIR_TEXT || value->size > UINT16_MAX))
            break;
        size += value->type == WEIR_TEXT ? value->size : 0;
    }

    uint8_t *definitions = pq_extend(&vector->definitions, done);
    pq_length *lengths = (pq_length *)pq_extend(&vector->lengths, done * sizeof *lengths);
    uint8_t *data = pq_extend(&vector->data, size);
    if (definitions == NULL || lengths == NULL || data == NULL)
        return done;
    for (size_t row = 0; row < done; row++) {
        weir_value value = rows[row][column];
        bool is_there = (value.type == WEIR_TEXT) & ((value.size | value.flags) != 0);
        definitions[row] = is_there;
        lengths[values] = value.size;
        values += is_there;
        data = copy_text(data, value.text, is_there ? value.size : 0);
    }
    vector->lengths.size -= (done - values) * sizeof *lengths;
    return done;
}

static weir_status store_column(pq_store *store, const pq_node *node, const weir_value *const *rows,
                                size_t column, size_t count)
{
    bool is_text = node->type->kind == PQ_TEXT && node->is_optional;
    weir_status status = WEIR_OK;

    for (size_t row = 0; row < count && status == WEIR_OK;) {
        size_t now = pq_min(count - row, WEIR_PLAIN_BATCH), end = row + now;
        row += is_text ? store_texts(&store->vectors[node->first_leaf], rows + row, column, now)
                       : pq_store_plain(store, node, rows + row, column, now);
        for (; row < end && status == WEIR_OK; row++)
            status = pq_store_row(store, node, &rows[row][column]);
    }
    return status;
}

static weir_status pack(weir_context *context, const pq_store *store, const pq_schema *schema,
                        size_t rows, weir_buffer *out)
{
    size_t size = PQ_BATCH_HEAD;

    for (size_t i = 0; i < schema->root.leaf_count; i++) {
        if (pq_vector_failed(&store->vectors[i]))
            return WEIR_NO_MEMORY;
        size += PQ_SLICE_HEAD + pq_vector_bytes(&store->vectors[i]);
    }
    if (size > INT32_MAX)
        return weir_context_fail(context, "records of 2 GiB are too large for Parquet's pages");

    uint8_t *at = pq_extend(out, size);
    if (at == NULL)
        return WEIR_NO_MEMORY;
    at = mempcpy(at, (uint32_t[]){(uint32_t)size, (uint32_t)rows}, PQ_BATCH_HEAD);
    for (size_t i = 0; i < schema->root.leaf_count; i++) {
        pq_slice slice = pq_slice_of(schema->leaves[i], &store->vectors[i]);
        at = pq_slice_pack(schema->leaves[i], &slice, at);
    }
    return WEIR_OK;
}

/* Returns WEIR_INVALID, with the reason in the context, if any value does not fit. */
static weir_status make_batch(weir_context *context, pq_store *store, const pq_schema *schema,
                              const weir_value *const *rows, size_t count, weir_buffer *out)
{
    for (size_t i = 0; i < schema->root.leaf_count; i++)
        pq_vector_clear(&store->vectors[i]);
    for (size_t i = 0; i < schema->root.child_count; i++) {
        const pq_node *column = &schema->root.children[i];
        weir_status status = store_column(store, column, rows, i, count);
        if (status == WEIR_INVALID)
            weir_error_set(weir_context_error(context), status, "column \"%s\": %s", column->name,
                           store->error.message);
        if (status != WEIR_OK)
            return status;
    }
    return pack(context, store, schema, count, out);
}

weir_status pq_batch_of_row(weir_context *context, pq_store *store, const pq_schema *schema,
                            const weir_value *values, weir_buffer *out)
{
    return make_batch(context, store, schema, &values, 1, out);
}

weir_status pq_batch_of_rows(weir_context *context, pq_store *store, const pq_schema *schema,
                             const weir_rows *rows, weir_buffer *out)
{
    weir_status status = make_batch(context, store, schema, rows->values, rows->count, out);

    if (status != WEIR_INVALID)
        return status;

    /* A block with a bad row is done again, with a batch for each good one. */
    status = WEIR_OK;
    for (size_t row = 0; row < rows->count && status == WEIR_OK; row++) {
        status = pq_batch_of_row(context, store, schema, rows->values[row], out);
        if (status == WEIR_INVALID) {
            weir_error reason = *weir_context_error(context);
            status = weir_record_reject(context, rows->records[row], "%s", reason.message);
        }
    }
    return status;
}
