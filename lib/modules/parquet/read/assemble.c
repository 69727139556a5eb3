/* Putting a nested value together from its leaves' entries, as JSON.
 *
 * A node's first leaf says whether the node is null, is empty, or has another item. Every entry of
 * every leaf is checked to have the levels that follow from that, so leaves that disagree are found
 * and never mixed up. */
#include "values.h"

typedef struct assembly {
    pq_slice *leaves; /* by a leaf's index, less `first_leaf` */
    size_t first_leaf, limit;
    weir_buffer *out, *scratch;
    const char *fault;
    bool is_corrupt;
} assembly;

static void put(assembly *work, char byte)
{
    pq_put_number(work->out, (uint8_t)byte, 1);
}

static pq_slice *slice_of(const assembly *work, const pq_node *node)
{
    return &work->leaves[node->first_leaf - work->first_leaf];
}

static bool goes_on(const assembly *work)
{
    return !work->is_corrupt && work->out->size <= work->limit && !work->out->failed;
}

/* Passes one entry in each leaf under the node. */
static void pass(assembly *work, const pq_node *node, uint8_t repetition, uint8_t definition)
{
    pq_slice *slice = slice_of(work, node);

    if (!pq_is_leaf(node)) {
        for (size_t i = 0; i < node->child_count; i++)
            pass(work, &node->children[i], repetition, definition);
    } else if (slice->entries == 0 || *slice->definitions++ != definition ||
               (node->repeated > 0 && *slice->repetitions++ != repetition)) {
        work->is_corrupt = true;
        slice->entries = 0;
    } else {
        slice->entries--;
    }
}

static void put_leaf(assembly *work, const pq_node *leaf, uint8_t repetition)
{
    weir_value value;

    pass(work, leaf, repetition, leaf->defined);
    if (work->is_corrupt)
        return;
    work->scratch->size = 0;

    const char *fault = pq_value_read(leaf, slice_of(work, leaf), &value, work->scratch);
    if (fault == NULL && !work->scratch->failed)
        weir_value_to_json(&value, work->out);
    else if (work->fault == NULL)
        work->fault = fault;
}

static void put_node(assembly *work, const pq_node *node, uint8_t repetition);

/* JSON's keys are strings, so any other key is quoted. */
static void put_key(assembly *work, const pq_node *key, uint8_t repetition)
{
    weir_buffer *out = work->out, *scratch = work->scratch;
    size_t start = out->size;

    put_node(work, key, repetition);
    if (out->size > start && (out->data[start] != '"' || key->type->kind == PQ_JSON)) {
        scratch->size = 0;
        weir_text_to_json(out->data + start, out->size - start, scratch);
        out->size = start;
        weir_buffer_append(out, scratch->data, scratch->size);
    }
    put(work, ':');
}

static void put_items(assembly *work, const pq_node *node, uint8_t repetition)
{
    const pq_slice *first = slice_of(work, node);

    for (;; repetition = node->repeated) {
        if (node->type->kind == PQ_MAP)
            put_key(work, &node->children[0], repetition);
        put_node(work, &node->children[node->child_count - 1], repetition);
        if (!goes_on(work) || first->entries == 0 || *first->repetitions != node->repeated)
            return;
        put(work, ',');
    }
}

static void put_fields(assembly *work, const pq_node *node, uint8_t repetition)
{
    for (size_t i = 0; i < node->child_count && goes_on(work); i++) {
        const pq_node *field = &node->children[i];
        if (i > 0)
            put(work, ',');
        weir_text_to_json(field->name, strlen(field->name), work->out);
        put(work, ':');
        put_node(work, field, repetition);
    }
}

static void put_node(assembly *work, const pq_node *node, uint8_t repetition)
{
    const pq_slice *first = slice_of(work, node);
    pq_kind kind = node->type->kind;

    if (first->entries == 0) {
        work->is_corrupt = true;
    } else if (node->is_optional && *first->definitions < node->defined) {
        pass(work, node, repetition, node->defined - 1);
        weir_buffer_append(work->out, "null", strlen("null"));
    } else if (pq_is_leaf(node)) {
        put_leaf(work, node, repetition);
    } else {
        put(work, kind == PQ_LIST ? '[' : '{');
        if (kind == PQ_STRUCT)
            put_fields(work, node, repetition);
        else if (*first->definitions > node->defined)
            put_items(work, node, repetition);
        else
            pass(work, node, repetition, node->defined);
        put(work, kind == PQ_LIST ? ']' : '}');
    }
}

weir_status pq_assemble(const pq_node *column, pq_slice *leaves, size_t limit, weir_buffer *out,
                        weir_buffer *scratch, const char **fault)
{
    assembly work = {leaves, column->first_leaf, limit, out, scratch, NULL, false};

    put_node(&work, column, 0);
    *fault = work.fault;
    if (out->failed || scratch->failed)
        return WEIR_NO_MEMORY;
    return work.is_corrupt ? WEIR_FAILED : work.fault != NULL ? WEIR_INVALID : WEIR_OK;
}
