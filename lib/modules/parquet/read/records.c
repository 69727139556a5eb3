/* Records are filled a column at a time, so that each loop deals with one type. */
#include "records.h"

#include "values.h"

#include <weir/input.h>

typedef struct filling {
    weir_context *context;
    weir_block *block;
    const pq_note *note;
    weir_record **records;
    bool *is_rejected;
    pq_bytes slices;
    weir_buffer scratch, json;
} filling;

static weir_status reject(filling *work, size_t row, size_t column, const char *fault)
{
    weir_record *record = work->records[row];

    record->values[column] = (weir_value){0};
    if (work->is_rejected[row])
        return WEIR_OK;
    work->is_rejected[row] = true;
    return weir_record_reject(work->context, record, "a value in column \"%s\" %s",
                              work->note->columns->names[column].text, fault);
}

/* All the values are checked as one text, and so each must also start where a character does.
 * Returns false if any is not UTF-8. */
static bool fill_texts(const filling *work, size_t column, const pq_node *leaf, pq_slice slice)
{
    const char *text = (const char *)slice.data;
    bool is_valid = weir_text_valid_prefix(text, slice.data_size) == slice.data_size;
    weir_record *const *records = work->records;
    uint8_t defined = leaf->defined;

    for (size_t row = 0; row < slice.entries; row++) {
        if (slice.definitions[row] != defined)
            continue;
        uint32_t size = *slice.lengths++;
        records[row]->values[column] =
            (weir_value){.text = text, .size = size, .type = WEIR_TEXT, .flags = WEIR_CONVERTED};
        is_valid &= (size == 0) | ((*text & 0xC0) != 0x80);
        text += size;
    }
    return is_valid;
}

/* Whether each value is an integer just as it is stored, perhaps with a scale. */
static bool is_plain_number(const pq_node *leaf)
{
    pq_kind kind = leaf->type->kind;

    return (kind == PQ_INTEGER && !leaf->type->is_unsigned) ||
           (kind == PQ_DECIMAL && leaf->physical < PQ_BYTE_ARRAY &&
            leaf->scale <= WEIR_DECIMAL_SCALE);
}

static void fill_numbers(const filling *work, size_t column, const pq_node *leaf, pq_slice slice)
{
    weir_value number = {.type = leaf->type->kind == PQ_INTEGER ? WEIR_INTEGER : WEIR_DECIMAL,
                         .scale = (int16_t)leaf->scale};
    weir_record *const *records = work->records;
    size_t width = leaf->width;
    uint8_t defined = leaf->defined;

    for (size_t row = 0; row < slice.entries; row++) {
        if (slice.definitions[row] != defined)
            continue;
        number.integer = pq_load(slice.data, width);
        records[row]->values[column] = number;
        slice.data += width;
    }
}

static weir_status fill_flat(filling *work, size_t column, const pq_node *leaf)
{
    pq_slice slice = pq_slice_unpack(leaf, &work->slices);
    weir_status status = WEIR_OK;

    if (is_plain_number(leaf)) {
        fill_numbers(work, column, leaf, slice);
        return WEIR_OK;
    }
    if (leaf->type->kind == PQ_TEXT && fill_texts(work, column, leaf, slice))
        return WEIR_OK;
    for (size_t row = 0; row < slice.entries && status == WEIR_OK; row++) {
        weir_value *value = &work->records[row]->values[column];
        if (slice.definitions[row] != leaf->defined)
            continue;

        const char *fault = pq_value_read(leaf, &slice, value, &work->scratch);
        if (work->scratch.failed)
            status = WEIR_NO_MEMORY;
        else if (fault != NULL)
            status = reject(work, row, column, fault);
        else if (work->scratch.size > 0)
            status = weir_record_adopt(work->records[row], value);
        work->scratch.size = 0;
    }
    return status;
}

static weir_status refuse_levels(filling *work, const pq_node *node)
{
    return weir_context_fail(work->context,
                             "%s: column \"%s\" is corrupt: its parts do not fit together",
                             work->block->file, node->name);
}

static weir_status fill_nested_row(filling *work, size_t row, size_t column, const pq_node *node,
                                   pq_slice *leaves)
{
    size_t limit = pq_min(weir_context_settings(work->context)->max_record, INT32_MAX);
    weir_value *value = &work->records[row]->values[column];
    weir_buffer *json = &work->json;
    const char *fault;

    json->size = 0;
    weir_status status = pq_assemble(node, leaves, limit, json, &work->scratch, &fault);
    work->scratch.size = 0;
    if (json->size > limit)
        return weir_input_too_long(work->context, work->block->file, work->block->line + row);
    if (status == WEIR_FAILED)
        return refuse_levels(work, node);
    if (status == WEIR_INVALID)
        return reject(work, row, column, fault);
    if (status != WEIR_OK || json->data[0] == 'n')
        return status;
    *value = (weir_value){.text = json->data, .size = (uint32_t)json->size, .type = WEIR_JSON};
    return weir_record_adopt(work->records[row], value);
}

static weir_status fill_nested(filling *work, size_t column, const pq_node *node)
{
    pq_slice *leaves = weir_block_alloc(work->block, node->leaf_count * sizeof *leaves);
    weir_status status = leaves != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    for (size_t i = 0; i < node->leaf_count && status == WEIR_OK; i++)
        leaves[i] = pq_slice_unpack(work->note->leaves[node->first_leaf + i], &work->slices);
    for (size_t row = 0; row < work->note->rows && status == WEIR_OK; row++)
        status = fill_nested_row(work, row, column, node, leaves);
    for (size_t i = 0; i < node->leaf_count && status == WEIR_OK; i++)
        if (leaves[i].entries > 0)
            return refuse_levels(work, node);
    return status;
}

static weir_status add_records(filling *work)
{
    const pq_note *note = work->note;

    work->records = weir_block_alloc(work->block, note->rows * sizeof *work->records);
    work->is_rejected = weir_block_alloc(work->block, note->rows);
    if (work->records == NULL || work->is_rejected == NULL)
        return WEIR_NO_MEMORY;
    memset(work->is_rejected, false, note->rows);
    for (size_t row = 0; row < note->rows; row++) {
        /* A record that has no raw text starts with nulls. */
        weir_record *record = work->records[row] =
            weir_block_add(work->block, note->columns, work->block->line + row, NULL, 0);
        if (record == NULL)
            return WEIR_NO_MEMORY;
        for (size_t i = note->stored_count; i < note->columns->count; i++)
            record->values[i] = note->constants[i - note->stored_count];
    }
    return WEIR_OK;
}

weir_status pq_decode(weir_context *context, void *self, weir_block *block)
{
    const pq_note *note = block->note;

    (void)self;
    if (note == NULL)
        return WEIR_OK;
    pq_cut_copy(note->cut, block);

    filling work = {.context = context,
                    .block = block,
                    .note = note,
                    .slices = pq_bytes_of(block->data, block->size)};
    weir_status status = add_records(&work);
    for (size_t i = 0; i < note->stored_count && status == WEIR_OK; i++)
        status = pq_is_leaf(note->stored[i]) ? fill_flat(&work, i, note->stored[i])
                                             : fill_nested(&work, i, note->stored[i]);
    weir_buffer_free(&work.scratch);
    weir_buffer_free(&work.json);
    return status;
}
