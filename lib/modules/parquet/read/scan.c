#include "scan.h"

#include <stdlib.h>

enum {
    ALL_VECTOR_BYTES = 12 << 20,
    MOST_VECTOR_BYTES = 1 << 20,
    LEAST_VECTOR_BYTES = 2 << 10,
    LEAST_CELL_BYTES = 8, /* what a null is taken for, as it costs a value all the same */
    MARK_ROWS = 64,
};

typedef struct lane {
    pq_column column;
    weir_task task;
    pq_shared_vector *coming;
    weir_buffer coming_marks;
    size_t coming_rows, coming_start; /* the second is its `rows_done` to begin with */
    weir_status status;               /* of the task, with `error` */
    weir_error error;

    pq_shared_vector *current; /* NULL at first */
    pq_slice rest;             /* of that */
    weir_buffer marks;         /* what `rest` will be at every multiple of MARK_ROWS */
    size_t rows_done;          /* since the last such multiple before `current` */
    size_t rows_left;
    pq_slice taken, after; /* `rest`, as it is being cut for a block */
} lane;

struct pq_scan {
    weir_tasks *tasks;
    pq_vector_pool *pool;
    size_t row_bytes; /* in the last block */
    size_t count;
    lane lanes[];
};

/* Finding a row means adding up the lengths before it. With marks, helpers do most of that, and not
 * the one thread that cuts blocks. All leaves have their marks at the same rows, so a block that
 * ends at one leaves nothing to add up. */
static weir_status mark_rows(lane *own)
{
    const pq_node *leaf = own->column.decoder.leaf;
    pq_slice rest = pq_slice_of(leaf, &own->coming->vector);

    own->coming_rows = pq_slice_rows(leaf, &rest);
    own->coming_marks.size = 0;
    for (size_t left = own->coming_rows, step = MARK_ROWS - own->coming_start; left >= step;
         left -= step, step = MARK_ROWS) {
        pq_slice_take(leaf, &rest, step);
        weir_buffer_append(&own->coming_marks, &rest, sizeof rest);
    }
    return own->coming_marks.failed ? weir_error_no_memory(&own->error) : WEIR_OK;
}

static void read_ahead(void *arg)
{
    lane *own = arg;

    own->status = pq_column_read(&own->column, &own->coming->vector, &own->error);
    if (own->status == WEIR_OK)
        own->status = mark_rows(own);
}

pq_scan *pq_scan_open(pq_file *file, weir_tasks *tasks, pq_vector_pool *pool,
                      const pq_schema *schema, const pq_node *const *columns, size_t count)
{
    size_t leaves = 0;

    for (size_t i = 0; i < count; i++)
        leaves += columns[i]->leaf_count;

    pq_scan *scan = calloc(1, sizeof *scan + leaves * sizeof(lane));
    if (scan == NULL)
        return NULL;
    scan->tasks = tasks;
    scan->pool = pool;
    for (size_t i = 0; i < count; i++) {
        for (size_t leaf = 0; leaf < columns[i]->leaf_count; leaf++) {
            lane *own = &scan->lanes[scan->count++];
            own->column.file = file;
            own->column.group = file->first_group;
            own->column.decoder.leaf = schema->leaves[columns[i]->first_leaf + leaf];
            own->column.wanted =
                pq_max(LEAST_VECTOR_BYTES, pq_min(MOST_VECTOR_BYTES, ALL_VECTOR_BYTES / leaves));
            own->task = (weir_task){.run = read_ahead, .arg = own};
            if ((own->coming = pq_vector_pool_take(pool)) == NULL) {
                pq_scan_close(scan);
                return NULL;
            }
            weir_tasks_start(tasks, &own->task);
        }
    }
    return scan;
}

static weir_status refill(weir_context *context, pq_scan *scan, lane *own)
{
    const pq_node *leaf = own->column.decoder.leaf;

    weir_tasks_await(scan->tasks, &own->task);
    if (own->status != WEIR_OK) {
        *weir_context_error(context) = own->error;
        return own->status;
    }
    pq_shared_vector_leave(own->current);
    own->current = own->coming;
    if ((own->coming = pq_vector_pool_take(scan->pool)) == NULL)
        return WEIR_NO_MEMORY;
    own->rest = pq_slice_of(leaf, &own->current->vector);
    own->rows_done = own->coming_start;
    own->rows_left = own->coming_rows;
    own->coming_start = (own->rows_done + own->rows_left) % MARK_ROWS;

    weir_buffer spare = own->marks;
    own->marks = own->coming_marks;
    own->coming_marks = spare;
    weir_tasks_start(scan->tasks, &own->task);
    return WEIR_OK;
}

static void cut_lane(lane *own, size_t rows)
{
    size_t end = own->rows_done + rows;
    bool passes_mark = end % MARK_ROWS < rows;

    own->after = passes_mark ? ((const pq_slice *)own->marks.data)[end / MARK_ROWS - 1] : own->rest;
    if (!passes_mark || end % MARK_ROWS > 0)
        pq_slice_take(own->column.decoder.leaf, &own->after, passes_mark ? end % MARK_ROWS : rows);
    own->taken = own->rest;
    own->taken.entries -= own->after.entries;
    own->taken.values -= own->after.values;
    own->taken.data_size -= own->after.data_size;
}

/* Returns the bytes that so many rows take. */
static size_t cut(pq_scan *scan, size_t rows)
{
    size_t bytes = 0;

    for (lane *own = scan->lanes; own < scan->lanes + scan->count; own++) {
        cut_lane(own, rows);
        bytes += pq_slice_bytes(own->column.decoder.leaf, &own->taken);
    }
    return bytes;
}

weir_status pq_scan_next(weir_context *context, pq_scan *scan, weir_block *block, size_t *rows,
                         const pq_cut **made)
{
    size_t limit = pq_min(weir_context_settings(context)->max_record, INT32_MAX), bytes;
    size_t count =
        1 + block->wanted / (1 + pq_max(scan->row_bytes, scan->count * LEAST_CELL_BYTES));

    *rows = 0;
    if (count > MARK_ROWS && scan->count > 0)
        count -= (scan->lanes[0].rows_done + count) % MARK_ROWS;
    for (lane *own = scan->lanes; own < scan->lanes + scan->count; own++) {
        weir_status status = own->rows_left == 0 ? refill(context, scan, own) : WEIR_OK;
        if (status != WEIR_OK)
            return status;
        count = pq_min(count, own->rows_left);
    }
    if (count == 0 || scan->count == 0)
        return WEIR_OK;

    while ((bytes = cut(scan, count)) > pq_min(2 * block->wanted, limit) && count > 1)
        count /= 2;
    if (bytes > limit)
        return weir_input_too_long(context, block->file, block->line);

    pq_cut *taken = weir_block_alloc(block, sizeof *taken + scan->count * sizeof *taken->leaves);
    size_t size = bytes + scan->count * PQ_SLICE_HEAD;
    if (taken == NULL || weir_block_reserve(block, size) != WEIR_OK)
        return WEIR_NO_MEMORY;
    taken->count = 0;
    for (lane *own = scan->lanes; own < scan->lanes + scan->count; own++) {
        taken->leaves[taken->count++] =
            (struct pq_cut_leaf){own->column.decoder.leaf, own->current, own->taken};
        own->current->users++;
        own->rest = own->after;
        own->rows_done += count;
        own->rows_left -= count;
    }
    block->size = size;
    *made = taken;
    scan->row_bytes = bytes / count;
    *rows = count;
    return WEIR_OK;
}

void pq_cut_copy(const pq_cut *cut, weir_block *block)
{
    uint8_t *end = (uint8_t *)block->data;

    for (const struct pq_cut_leaf *each = cut->leaves; each < cut->leaves + cut->count; each++) {
        end = pq_slice_pack(each->leaf, &each->slice, end);
        pq_shared_vector_leave(each->vector);
    }
}

void pq_scan_close(pq_scan *scan)
{
    for (size_t i = 0; scan != NULL && i < scan->count; i++) {
        lane *own = &scan->lanes[i];
        weir_tasks_wait(scan->tasks, &own->task);
        pq_column_free(&own->column);
        weir_buffer_free(&own->marks);
        weir_buffer_free(&own->coming_marks);
        pq_shared_vector_leave(own->current);
        pq_shared_vector_leave(own->coming);
    }
    free(scan);
}
