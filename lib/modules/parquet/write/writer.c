/* The writing thread is a serial stage, so it copies no large batch. It notes where each leaf's
 * rows lie, and keeps the batch's buffer with the group that is filling after it. Groups are
 * emptied in order, so every task that reads the buffer has ended before that group gives it up. */
#include "writer.h"

#include "batch.h"
#include "metadata.h"

#include <stdlib.h>

enum { GROUP_BYTES = 32 << 20, MOST_GROUPS = 8, THREADS_PER_GROUP = 4, LEAST_KEPT_SLICE = 512 };

/* What a row group has of one leaf. From its task's start until the wait, only that touches it. */
typedef struct chunk {
    const pq_node *leaf;
    pq_style style;
    pq_vector rows;
    weir_buffer slices; /* the rows that follow those, which still lie in their batches */
    pq_encoded encoded;
    weir_task task;
} chunk;

typedef struct kept_batch {
    weir_buffer bytes;
    struct kept_batch *next;
} kept_batch;

typedef struct group {
    chunk *chunks;
    kept_batch *kept;
    size_t rows, bytes;
} group;

struct pq_writer {
    pq_plan plan;
    size_t leaves;
    weir_pool pool;
    pq_slice *rest; /* of the batch in hand, for each leaf */
    group groups[MOST_GROUPS];
    size_t group_count, filling;
    kept_batch *spare; /* to give in exchange */

    uint64_t offset, rows_written;
    size_t groups_written;
    weir_buffer described_groups, described_chunks;
};

static void gather(chunk *own)
{
    const pq_slice *slices = (const pq_slice *)own->slices.data;
    size_t count = own->slices.size / sizeof *slices, size = PQ_PADDING;

    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        size += slices[i].data_size;
    (void)weir_buffer_reserve(&own->rows.data, size); /* a failure stays in the buffer */
    for (size_t i = 0; i < count; i++)
        pq_vector_append(own->leaf, &own->rows, &slices[i]);
    own->slices.size = 0;
}

static void encode(void *arg)
{
    chunk *own = arg;

    gather(own);
    if (own->slices.failed || pq_vector_failed(&own->rows))
        own->encoded.pages.failed = true;
    else
        pq_chunk_encode(own->leaf, pq_slice_of(own->leaf, &own->rows), own->style, &own->encoded);
    pq_vector_free(&own->rows);
}

pq_writer *pq_writer_create(pq_plan plan)
{
    pq_writer *writer = calloc(1, sizeof *writer);
    size_t leaves = plan.schema->root.leaf_count;
    size_t count = pq_min(MOST_GROUPS, 2 + weir_tasks_width(plan.tasks) / THREADS_PER_GROUP);

    if (writer == NULL)
        return NULL;
    *writer = (pq_writer){.plan = plan, .leaves = leaves};
    writer->rest = weir_pool_alloc(&writer->pool, leaves, sizeof *writer->rest);

    chunk *chunks = weir_pool_alloc(&writer->pool, count * leaves, sizeof *chunks);
    if (writer->rest == NULL || chunks == NULL) {
        pq_writer_destroy(writer);
        return NULL;
    }
    for (size_t i = 0; i < count * leaves; i++)
        chunks[i] = (chunk){.leaf = plan.schema->leaves[i % leaves],
                            .style = plan.style,
                            .task = {.run = encode, .arg = &chunks[i]}};
    for (; writer->group_count < count; writer->group_count++)
        writer->groups[writer->group_count].chunks = chunks + writer->group_count * leaves;
    return writer;
}

static weir_status put(weir_context *context, pq_writer *writer, weir_buffer *bytes)
{
    const pq_plan *plan = &writer->plan;
    weir_error *error = weir_context_error(context);

    if (bytes->failed)
        return weir_error_no_memory(error);
    writer->offset += bytes->size;
    return plan->output != NULL
               ? weir_output_hand_over(context, plan->output, bytes, error)
               : weir_write_all(plan->descriptor, plan->name, bytes->data, bytes->size, error);
}

static weir_status put_start(weir_context *context, pq_writer *writer)
{
    weir_buffer magic = {0};

    if (writer->offset > 0)
        return WEIR_OK;
    weir_buffer_append(&magic, PQ_MAGIC, PQ_MAGIC_SIZE);

    weir_status status = put(context, writer, &magic);
    weir_buffer_free(&magic);
    return status;
}

static void move_first(kept_batch **from, kept_batch **to)
{
    kept_batch *first = *from;

    *from = first->next;
    first->next = *to;
    *to = first;
}

/* Writes a group that was handed to its tasks, and leaves it empty. */
static weir_status write_group(weir_context *context, pq_writer *writer, group *done)
{
    weir_status status = put_start(context, writer);
    pq_extent extent = {.rows = done->rows, .offset = writer->offset};

    writer->described_chunks.size = 0;
    for (chunk *each = done->chunks; each < done->chunks + writer->leaves && status == WEIR_OK;
         each++) {
        weir_tasks_await(writer->plan.tasks, &each->task);
        pq_describe_chunk(each->leaf, &each->encoded, each->style.codec, writer->offset,
                          &writer->described_chunks);
        extent.unpacked_size += each->encoded.unpacked_size;

        weir_buffer *pages = &each->encoded.pages;
        size_t size = pages->size;
        status = put(context, writer, pages);
        /* Otherwise columns that are large in turn would each keep their largest memory. */
        if (size < pages->capacity / 4)
            weir_buffer_free(pages);
    }
    if (status != WEIR_OK)
        return status;
    while (done->kept != NULL)
        move_first(&done->kept, &writer->spare);
    extent.size = writer->offset - extent.offset;
    pq_describe_group(writer->plan.schema, &writer->described_chunks, extent,
                      &writer->described_groups);
    writer->groups_written++;
    writer->rows_written += done->rows;
    done->rows = done->bytes = 0;
    return WEIR_OK;
}

/* Hands the group that was filling to its tasks, and makes the next one ready to fill. */
static weir_status turn(weir_context *context, pq_writer *writer)
{
    group *full = &writer->groups[writer->filling];

    for (size_t i = 0; full->rows > 0 && i < writer->leaves; i++)
        weir_tasks_start(writer->plan.tasks, &full->chunks[i].task);
    writer->filling = (writer->filling + 1) % writer->group_count;

    group *next = &writer->groups[writer->filling];
    return next->rows > 0 ? write_group(context, writer, next) : WEIR_OK;
}

static void add_rows(pq_writer *writer, group *to, size_t rows, bool is_kept)
{
    for (size_t i = 0; i < writer->leaves; i++) {
        chunk *each = &to->chunks[i];
        pq_slice taken = pq_slice_take(each->leaf, &writer->rest[i], rows);
        if (is_kept) {
            weir_buffer_append(&each->slices, &taken, sizeof taken);
        } else {
            gather(each);
            pq_vector_append(each->leaf, &each->rows, &taken);
        }
        to->bytes += pq_slice_bytes(each->leaf, &taken);
    }
    to->rows += rows;
}

/* A group ends with the row that brings it to either limit. */
static weir_status add_batch(weir_context *context, pq_writer *writer, pq_bytes *in, bool is_kept)
{
    size_t bytes = pq_take_number(in, sizeof(pq_length)),
           rows = pq_take_number(in, sizeof(pq_length));
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < writer->leaves; i++)
        writer->rest[i] = pq_slice_unpack(writer->plan.schema->leaves[i], in);
    while (rows > 0 && status == WEIR_OK) {
        group *to = &writer->groups[writer->filling];
        size_t now =
            to->bytes + bytes < GROUP_BYTES ? pq_min(rows, writer->plan.group_rows - to->rows) : 1;
        add_rows(writer, to, now, is_kept);
        rows -= now;
        if (to->rows == writer->plan.group_rows || to->bytes >= GROUP_BYTES)
            status = turn(context, writer);
    }
    return status;
}

weir_status pq_writer_add(weir_context *context, pq_writer *writer, const weir_buffer *batches)
{
    weir_status status = WEIR_OK;

    if (batches->size == 0)
        return WEIR_OK;
    for (pq_bytes in = pq_bytes_of(batches->data, batches->size);
         pq_left(&in) > 0 && status == WEIR_OK;)
        status = add_batch(context, writer, &in, false);
    return status;
}

/* Notes on many short slices would hold much memory for few rows. One short batch among long ones
 * is still kept, since adding its rows would mean copying all those before them first. */
static bool is_worth_keeping(const pq_writer *writer, const weir_buffer *batches)
{
    const group *to = &writer->groups[writer->filling];
    size_t noted = to->chunks[0].slices.size / sizeof(pq_slice);
    size_t least = LEAST_KEPT_SLICE * writer->leaves;

    return batches->size >= PQ_BATCH_HEAD && batches->size == *(const pq_length *)batches->data &&
           (batches->size >= least || (noted > 0 && noted < to->bytes / least));
}

/* A buffer that is mostly unused is copied, to hold no more memory than its rows need. */
static void take_bytes(kept_batch *own, weir_buffer *batches)
{
    weir_buffer spare = own->bytes;

    if (batches->size >= batches->capacity / 3) {
        own->bytes = *batches;
        *batches = spare;
    } else {
        weir_buffer_free(&own->bytes);
        weir_buffer_append(&own->bytes, batches->data, batches->size);
    }
    batches->size = 0;
}

weir_status pq_writer_hand_over(weir_context *context, pq_writer *writer, weir_buffer *batches)
{
    if (!is_worth_keeping(writer, batches))
        return pq_writer_add(context, writer, batches);

    kept_batch *own = writer->spare;
    if (own != NULL)
        writer->spare = own->next;
    else if ((own = calloc(1, sizeof *own)) == NULL)
        return weir_error_no_memory(weir_context_error(context));
    take_bytes(own, batches);

    pq_bytes in = pq_bytes_of(own->bytes.data, own->bytes.size);
    weir_status status = own->bytes.failed ? weir_error_no_memory(weir_context_error(context))
                                           : add_batch(context, writer, &in, true);
    move_first(&own, &writer->groups[writer->filling].kept);
    return status;
}

weir_status pq_writer_finish(weir_context *context, pq_writer *writer)
{
    weir_status status = put_start(context, writer);
    weir_buffer footer = {0};

    for (size_t i = 0; i < writer->group_count && status == WEIR_OK; i++)
        status = turn(context, writer);
    if (status != WEIR_OK)
        return status;
    pq_describe_file(writer->plan.schema, &writer->described_groups, writer->groups_written,
                     writer->rows_written, &footer);
    status = footer.size <= INT32_MAX
                 ? put(context, writer, &footer)
                 : weir_context_fail(context, "%s: its footer would pass 2 GiB; split the file",
                                     writer->plan.name);
    weir_buffer_free(&footer);
    return status;
}

static void free_batches(kept_batch *first)
{
    for (kept_batch *each = first, *next; each != NULL; each = next) {
        next = each->next;
        weir_buffer_free(&each->bytes);
        free(each);
    }
}

void pq_writer_destroy(pq_writer *writer)
{
    if (writer == NULL)
        return;
    for (size_t i = 0; i < writer->group_count * writer->leaves; i++) {
        chunk *each = &writer->groups[0].chunks[i];
        weir_tasks_wait(writer->plan.tasks, &each->task);
        pq_vector_free(&each->rows);
        weir_buffer_free(&each->slices);
        weir_buffer_free(&each->encoded.pages);
    }
    for (size_t i = 0; i < writer->group_count; i++)
        free_batches(writer->groups[i].kept);
    free_batches(writer->spare);
    weir_buffer_free(&writer->described_groups);
    weir_buffer_free(&writer->described_chunks);
    weir_pool_free(&writer->pool);
    free(writer);
}
