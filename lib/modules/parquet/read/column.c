#include "column.h"

#include <inttypes.h>

static void start_group(pq_column *column)
{
    const pq_footer *footer = column->file->footer;
    const pq_row_group *group = &footer->groups[column->group++];
    const pq_chunk *chunk = &footer->chunks[group->first_chunk + column->decoder.leaf->first_leaf];

    column->codec = chunk->codec;
    column->offset = chunk->start;
    column->entries_left = chunk->entries;
    column->rows_left = group->rows;
    column->at_start = true;
    column->decoder.dictionary.count = 0;
}

/* Leaves `page_left` 0 only at the end of the row group. */
static weir_status find_entries(pq_column *column, weir_error *error)
{
    weir_status status = WEIR_OK;

    while (status == WEIR_OK && column->page_left == 0 && column->entries_left > 0)
        status = pq_column_next_page(column, error);
    return status;
}

static bool read_levels(pq_runs *runs, uint8_t highest, uint8_t *out, size_t count)
{
    if (highest == 0)
        memset(out, 0, count);
    return highest == 0 || (pq_runs_read_bytes(runs, out, count) <= highest && !runs->in.bad);
}

static weir_status read_entries(pq_column *column, size_t count, pq_vector *out, weir_error *error)
{
    const pq_node *leaf = column->decoder.leaf;
    uint8_t *definitions = pq_extend(&out->definitions, count);
    uint8_t *repetitions = pq_extend(&out->repetitions, leaf->repeated > 0 ? count : 0);
    size_t rows = count;

    if (definitions == NULL || repetitions == NULL)
        return weir_error_no_memory(error);
    if (!read_levels(&column->definitions, leaf->defined, definitions, count) ||
        (leaf->repeated > 0 &&
         (!read_levels(&column->repetitions, leaf->repeated, repetitions, count) ||
          (column->at_start && repetitions[0] != 0))))
        return pq_column_corrupt(column, "a page's levels cannot be read", error);
    if (leaf->repeated > 0)
        rows = pq_count_level(repetitions, count, 0);

    column->at_start = false;
    column->page_left -= count;
    bool is_last = column->page_left == 0 && column->entries_left == 0;
    if (rows > column->rows_left || (is_last && rows < column->rows_left))
        return pq_column_corrupt(column, "it does not have as many rows as the row group", error);
    column->rows_left -= rows;

    weir_status status =
        pq_decoder_read(&column->decoder, pq_count_level(definitions, count, leaf->defined), out);
    if (status == WEIR_INVALID)
        return pq_column_corrupt(column, "a page's values cannot be read", error);
    return status == WEIR_OK ? WEIR_OK : weir_error_no_memory(error);
}

/* A few bytes of a page can stand for many long values, so fewer of those are read at once. */
static size_t step_of(const pq_column *column)
{
    size_t fitting = 1 + column->wanted / (column->decoder.longest + sizeof(pq_length));

    return pq_min(pq_min(column->page_left, PQ_STEP), fitting);
}

/* How many of the next step's entries go on with the row in hand. Levels that cannot be read are
 * all counted, so that reading them says what is wrong. */
static size_t rest_of_row(const pq_column *column)
{
    pq_runs ahead = column->repetitions;
    size_t count = step_of(column);
    uint8_t levels[PQ_STEP];

    pq_runs_read_bytes(&ahead, levels, count);
    const uint8_t *next_row = ahead.in.bad ? NULL : memchr(levels, 0, count);
    return next_row != NULL ? (size_t)(next_row - levels) : count;
}

static weir_status check_row(pq_column *column, size_t size, weir_error *error)
{
    const pq_file *file = column->file;
    const pq_row_group *group = &file->footer->groups[column->group - 1];

    if (size <= pq_min(file->limits->max_record, INT32_MAX))
        return pq_column_hold(column, &column->largest_row, size, error);
    return weir_error_set(error, WEIR_FAILED,
                          "%s:%" PRIu64 ": a record is longer than the limit of %" PRIu64
                          " bytes; `max_record` raises it",
                          file->bytes->name, group->rows_before + group->rows - column->rows_left,
                          file->limits->max_record);
}

static weir_status finish_row(pq_column *column, pq_vector *out, weir_error *error)
{
    size_t before = pq_vector_bytes(out), count;
    weir_status status = WEIR_OK;

    while (status == WEIR_OK && (status = find_entries(column, error)) == WEIR_OK &&
           (count = rest_of_row(column)) > 0) {
        status = read_entries(column, count, out, error);
        if (status == WEIR_OK)
            status = check_row(column, pq_vector_bytes(out) - before, error);
    }
    return status;
}

weir_status pq_column_read(pq_column *column, pq_vector *out, weir_error *error)
{
    weir_status status = WEIR_OK;

    pq_vector_clear(out);
    while (pq_vector_bytes(out) < column->wanted && status == WEIR_OK &&
           (status = find_entries(column, error)) == WEIR_OK) {
        if (column->page_left > 0)
            status = read_entries(column, step_of(column), out, error);
        else if (column->group < column->file->end_group)
            start_group(column);
        else
            break;
    }
    if (status != WEIR_OK || column->decoder.leaf->repeated == 0)
        return status;
    return finish_row(column, out, error);
}

void pq_column_free(pq_column *column)
{
    pq_decoder_free(&column->decoder);
    weir_buffer_free(&column->stored);
    weir_buffer_free(&column->unpacked);
}
