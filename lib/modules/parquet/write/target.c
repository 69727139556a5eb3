/* The parquet target. Workers turn each block into a batch of columns (batch.h), and a writer makes
 * row groups of those (writer.h). Under a split path, the file target sorts batches of one row into
 * files, and each of those is then put through a writer. */
#include "batch.h"
#include "design.h"
#include "writer.h"

#include <stdlib.h>

typedef struct parquet_target {
    weir_file_target file;
    int compression;
    bool delta_encodings;
    uint64_t row_group_rows;

    pq_design design;
    weir_tasks *tasks;
    pq_writer *writer; /* NULL if the path is split */
} parquet_target;

/* A worker's store is made when it first encodes, since during a survey there is no schema. */
typedef struct worker {
    pq_store *store;
    size_t leaves;
} worker;

static const char *const compressions[] = {"zstd", "snappy", "gzip", "lz4", "brotli", "none", NULL};
static const pq_codec codecs[] = {PQ_ZSTD,    PQ_SNAPPY, PQ_GZIP,
                                  PQ_LZ4_RAW, PQ_BROTLI, PQ_UNCOMPRESSED};

static weir_status open_worker(weir_context *context, void *self, void **made)
{
    (void)context, (void)self;
    return (*made = calloc(1, sizeof(worker))) != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_worker(void *self, void *state)
{
    worker *own = state;

    (void)self;
    pq_store_free(own->store, own->leaves);
    free(own);
}

/* NULL if memory ran out. */
static pq_store *store_of(const weir_context *context, const pq_schema *schema)
{
    worker *own = weir_context_worker(context);

    if (own->store == NULL)
        own->store = pq_store_create(own->leaves = schema->root.leaf_count);
    return own->store;
}

static pq_writer *create_writer(const parquet_target *target, weir_output *output, int descriptor,
                                const char *name)
{
    return pq_writer_create((pq_plan){
        .schema = &target->design.schema,
        .style = {codecs[target->compression], target->delta_encodings},
        .group_rows = target->row_group_rows,
        .tasks = target->tasks,
        .output = output,
        .descriptor = descriptor,
        .name = name,
    });
}

static weir_status encode_row(weir_context *context, void *self, const weir_rows *rows,
                              size_t index, weir_buffer *out)
{
    const pq_schema *schema = &((parquet_target *)self)->design.schema;
    pq_store *store = store_of(context, schema);

    return store != NULL ? pq_batch_of_row(context, store, schema, rows->values[index], out)
                         : WEIR_NO_MEMORY;
}

/* Adds the whole batches at the start of `held` to the writer, and keeps the rest. */
static weir_status add_whole_batches(weir_context *context, pq_writer *writer, weir_buffer *held)
{
    weir_buffer whole = {.data = held->data};

    while (held->size - whole.size >= PQ_BATCH_HEAD &&
           held->size - whole.size >= *(const pq_length *)(held->data + whole.size))
        whole.size += *(const pq_length *)(held->data + whole.size);

    weir_status status = pq_writer_add(context, writer, &whole);
    if (whole.size > 0)
        memmove(held->data, held->data + whole.size, held->size -= whole.size);
    return status;
}

static weir_status pack(weir_context *context, void *self, weir_input *rows, int packed)
{
    enum { PORTION = 256 << 10 };
    pq_writer *writer = create_writer(self, NULL, packed, rows->name);
    weir_status status = writer != NULL ? WEIR_OK : WEIR_NO_MEMORY;
    weir_buffer held = {0};

    for (size_t size = 1; size > 0 && status == WEIR_OK;) {
        char *room = weir_buffer_reserve(&held, PORTION);
        status = room == NULL ? WEIR_NO_MEMORY
                 : weir_context_stopped(context)
                     ? WEIR_CANCELLED
                     : weir_input_read(context, rows, room, PORTION, &size);
        if (status == WEIR_OK) {
            held.size += size;
            status = add_whole_batches(context, writer, &held);
        }
    }
    if (status == WEIR_OK)
        status = pq_writer_finish(context, writer);
    weir_buffer_free(&held);
    pq_writer_destroy(writer);
    return status;
}

static void release(parquet_target *target)
{
    pq_writer_destroy(target->writer);
    weir_tasks_destroy(target->tasks);
    pq_design_free(&target->design);
    target->writer = NULL;
    target->tasks = NULL;
}

static weir_status open_target(weir_context *context, void *self, const weir_schema *schema,
                               unsigned *needs)
{
    parquet_target *target = self;
    bool needs_survey = false;
    weir_status status = pq_design_open(&target->design, schema, &needs_survey);

    if (status == WEIR_OK)
        status = weir_tasks_create(context, &target->tasks);
    if (status == WEIR_OK)
        status = weir_file_target_open(context, self, schema, needs);
    if (status != WEIR_OK)
        release(target);
    else if (needs_survey)
        *needs |= WEIR_NEEDS_SURVEY | (weir_file_target_may_guess(self) ? WEIR_MAY_GUESS : 0);
    return status;
}

static weir_status survey(weir_context *context, void *self, const weir_rows *rows)
{
    return pq_design_survey(context, &((parquet_target *)self)->design, rows);
}

static weir_status begin(weir_context *context, void *self, const weir_columns *columns)
{
    parquet_target *target = self;
    weir_output *output = weir_file_target_output(self);
    weir_status status = pq_design_make(context, &target->design, columns, target->file.path);

    if (status == WEIR_OK && output != NULL &&
        (target->writer = create_writer(target, output, -1, target->file.path)) == NULL)
        status = WEIR_NO_MEMORY;
    return status == WEIR_OK ? weir_file_target_begin(context, self, columns) : status;
}

static weir_status encode(weir_context *context, void *self, const weir_rows *rows)
{
    const parquet_target *target = self;
    const pq_schema *schema = &target->design.schema;

    if (rows->count > 0 && schema->root.child_count == 0)
        return weir_record_fail(context, rows->records[0],
                                "records with no columns cannot be written as Parquet");
    if (target->writer == NULL)
        return weir_file_target_encode(context, self, rows);

    pq_store *store = store_of(context, schema);
    return store != NULL ? pq_batch_of_rows(context, store, schema, rows, rows->encoded)
                         : WEIR_NO_MEMORY;
}

static weir_status write_rows(weir_context *context, void *self, const weir_rows *rows)
{
    parquet_target *target = self;
    weir_rows counted = *rows;

    if (target->writer == NULL)
        return weir_file_target_write(context, self, rows);
    counted.encoded = &(weir_buffer){0};

    weir_status status = weir_file_target_write(context, self, &counted);
    return status == WEIR_OK && rows->count > 0
               ? pq_writer_hand_over(context, target->writer, rows->encoded)
               : status;
}

static weir_status finish(weir_context *context, void *self)
{
    parquet_target *target = self;
    weir_status status = target->writer ? pq_writer_finish(context, target->writer) : WEIR_OK;

    if (status == WEIR_OK)
        status = pq_design_advise(context, &target->design);
    return status == WEIR_OK ? weir_file_target_finish(context, self) : status;
}

static weir_status close_target(weir_context *context, void *self, bool keep)
{
    release(self);
    return weir_file_target_close(context, self, keep);
}

static weir_status configure(weir_context *context, void *self)
{
    const parquet_target *target = self;
    weir_file_format format = {.table = true, .partitions = true, .encode = encode_row};

    if (target->row_group_rows == 0)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "`row_group_rows` must be at least 1");
    if (strchr(target->file.path, '{') != NULL)
        format.pack = pack;
    return weir_file_target_configure(context, self, &format);
}

static const weir_option options[] = {
    WEIR_FILE_TARGET_OPTIONS,
    {"compression", WEIR_OPTION_CHOICE, offsetof(parquet_target, compression),
     "how pages are compressed", "zstd", 0, compressions},
    {"delta_encodings", WEIR_OPTION_FLAG, offsetof(parquet_target, delta_encodings),
     "use them where they pay; turn this off for a reader that lacks them", "true", 0, NULL},
    {"row_group_rows", WEIR_OPTION_COUNT, offsetof(parquet_target, row_group_rows),
     "the most rows in a row group, which also ends at 32 MiB of values", "131072", 0, NULL},
    {0},
};

const weir_target_type pq_target_type = {
    .about = {.name = "parquet",
              .help = "writes Parquet, with the declared types or with those that every row fits",
              .options = options,
              .size = sizeof(parquet_target),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = weir_file_target_destroy,
              .worker_open = open_worker,
              .worker_close = close_worker},
    .bind = weir_file_target_bind,
    .open = open_target,
    .survey = survey,
    .begin = begin,
    .encode = encode,
    .write = write_rows,
    .finish = finish,
    .close = close_target,
};
