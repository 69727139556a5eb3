/* A file ends with the footer, its size in four bytes, and the same mark that it starts with.
 *
 * Nothing is allocated for what a count promises, only for what has been read, so memory follows
 * the footer's real size. */
#include "footer.h"

#include "../format/thrift.h"

#include <inttypes.h>
#include <stdlib.h>

enum { TAIL_SIZE = 4 + PQ_MAGIC_SIZE };

#define ENCRYPTED "the file is encrypted, and weir cannot decrypt Parquet"

typedef struct parsing {
    pq_bytes in;
    pq_footer *footer;
    weir_buffer groups, chunks;
    bool is_encrypted, is_elsewhere;
} parsing;

static void read_column_metadata(pq_bytes *in, pq_field field, pq_chunk *chunk)
{
    uint64_t dictionary = 0;

    for (field = pq_read_struct(in, field); pq_next_field(in, &field);) {
        if (field.id == 1)
            chunk->physical = (pq_physical)pq_min(pq_read_count(in, field), INT8_MAX);
        else if (field.id == 4)
            chunk->codec = (pq_codec)pq_min(pq_read_count(in, field), INT8_MAX);
        else if (field.id == 5)
            chunk->entries = pq_read_count(in, field);
        else if (field.id == 9)
            chunk->start = pq_read_count(in, field);
        else if (field.id == 11)
            dictionary = (uint64_t)pq_read_integer(in, field);
        else
            pq_skip(in, field);
    }
    /* Some writers give 0 for a dictionary that is not there, or is at the other offset. */
    if (dictionary > 0 && dictionary < chunk->start)
        chunk->start = dictionary;
}

static void read_chunk(parsing *work)
{
    pq_chunk chunk = {.physical = PQ_NO_PHYSICAL};
    pq_bytes *in = &work->in;

    for (pq_field field = {0}; pq_next_field(in, &field);) {
        work->is_encrypted |= field.id == 8 || field.id == 9;
        if (field.id == 1) {
            pq_bytes path = pq_read_binary(in, field);
            work->is_elsewhere |= pq_left(&path) > 0;
        } else if (field.id == 3) {
            read_column_metadata(in, field, &chunk);
        } else {
            pq_skip(in, field);
        }
    }
    if (chunk.physical == PQ_NO_PHYSICAL)
        pq_spoil(in);
    weir_buffer_append(&work->chunks, &chunk, sizeof chunk);
}

static void read_row_group(parsing *work)
{
    pq_row_group group = {work->footer->rows, UINT64_MAX, work->chunks.size / sizeof(pq_chunk)};
    pq_bytes *in = &work->in;

    for (pq_field field = {0}; pq_next_field(in, &field);) {
        if (field.id == 1)
            for (size_t left = pq_read_structs(in, field); left > 0 && !in->bad; left--)
                read_chunk(work);
        else if (field.id == 3)
            group.rows = pq_read_count(in, field);
        else
            pq_skip(in, field);
    }
    if (group.rows > INT64_MAX - group.rows_before)
        pq_spoil(in);
    work->footer->rows += group.rows;
    weir_buffer_append(&work->groups, &group, sizeof group);
}

static weir_status read_schema(parsing *work, pq_field field, const weir_settings *limits,
                               weir_error *error)
{
    pq_footer *footer = work->footer;
    const char *start = (const char *)work->in.at;
    size_t count = pq_read_structs(&work->in, field);

    if ((footer->schema = calloc(1, sizeof *footer->schema)) == NULL)
        return WEIR_NO_MEMORY;

    weir_status status = pq_schema_read(&work->in, count, limits, footer->schema, error);
    size_t size = (size_t)((const char *)work->in.at - start);
    if (status != WEIR_OK)
        return status;
    footer->schema_bytes = (weir_name){weir_pool_text(&footer->schema->pool, start, size), size};
    return footer->schema_bytes.text != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static const char *check_chunks(const pq_footer *footer, size_t chunk_count)
{
    size_t leaves = footer->schema->root.leaf_count;

    if (chunk_count != footer->group_count * leaves)
        return "the footer is corrupt: its row groups do not have the schema's columns";
    for (size_t i = 0; i < chunk_count; i++) {
        const pq_chunk *chunk = &footer->chunks[i];
        const pq_row_group *group = &footer->groups[i / leaves];
        const pq_node *leaf = footer->schema->leaves[i % leaves];

        if (group->first_chunk != i - i % leaves || chunk->physical != leaf->physical)
            return "the footer is corrupt: its row groups do not have the schema's columns";
        if (chunk->entries < group->rows ||
            (chunk->entries > group->rows && (leaf->repeated == 0 || group->rows == 0)))
            return "the footer is corrupt: a column and its row group differ in length";
        if (chunk->entries > 0 && (chunk->start < PQ_MAGIC_SIZE || chunk->start >= footer->start))
            return "the footer is corrupt, or the file is incomplete: a column lies outside it";
        if (chunk->codec == PQ_LZO || chunk->codec > PQ_LZ4_RAW)
            return "a column is compressed with LZO or an unknown codec, which weir cannot read";
    }
    return NULL;
}

/* The file's own count of rows is passed over, since some writers leave it 0. */
static weir_status parse(pq_bytes bytes, const weir_settings *limits, pq_footer *footer,
                         weir_error *error)
{
    parsing work = {.in = bytes, .footer = footer};
    weir_status status = WEIR_OK;
    bool has_groups = false;

    for (pq_field field = {0}; status == WEIR_OK && pq_next_field(&work.in, &field);) {
        work.is_encrypted |= field.id == 8;
        has_groups |= field.id == 4;
        if (field.id == 2 && footer->schema == NULL)
            status = read_schema(&work, field, limits, error);
        else if (field.id == 4)
            for (size_t left = pq_read_structs(&work.in, field); left > 0 && !work.in.bad; left--)
                read_row_group(&work);
        else
            pq_skip(&work.in, field);
    }
    footer->groups = (pq_row_group *)work.groups.data;
    footer->group_count = work.groups.size / sizeof(pq_row_group);
    footer->chunks = (pq_chunk *)work.chunks.data;
    if (status != WEIR_OK || work.groups.failed || work.chunks.failed)
        return status != WEIR_OK ? status : WEIR_NO_MEMORY;

    const char *fault =
        work.is_encrypted                                      ? ENCRYPTED
        : work.in.bad || footer->schema == NULL || !has_groups ? "the footer is corrupt"
        : work.is_elsewhere ? "it only describes other files; name those instead"
                            : check_chunks(footer, work.chunks.size / sizeof(pq_chunk));
    return fault == NULL ? WEIR_OK : weir_error_set(error, WEIR_FAILED, "%s", fault);
}

static weir_status find(const weir_seekable *file, const weir_settings *limits, pq_footer *footer,
                        weir_error *error)
{
    char head[PQ_MAGIC_SIZE] = "", tail[TAIL_SIZE] = "";
    const char *fault = NULL;
    uint32_t size;
    weir_status status = weir_seekable_read(file, 0, head, pq_min(file->size, sizeof head), error);

    if (status == WEIR_OK && file->size >= sizeof head + sizeof tail)
        status = weir_seekable_read(file, file->size - sizeof tail, tail, sizeof tail, error);
    if (status != WEIR_OK)
        return status;
    memcpy(&size, tail, sizeof size);

    if (memcmp(head, PQ_ENCRYPTED_MAGIC, PQ_MAGIC_SIZE) == 0 ||
        memcmp(tail + sizeof size, PQ_ENCRYPTED_MAGIC, PQ_MAGIC_SIZE) == 0)
        fault = ENCRYPTED;
    else if (memcmp(head, PQ_MAGIC, PQ_MAGIC_SIZE) != 0)
        fault = file->size == 0 ? "the file is empty, so it is not Parquet"
                                : "it is not a Parquet file";
    else if (memcmp(tail + sizeof size, PQ_MAGIC, PQ_MAGIC_SIZE) != 0)
        fault = "the file is cut off, or still being written: it has no Parquet footer";
    else if (size > file->size - sizeof head - sizeof tail)
        fault = "the footer is corrupt: it claims to be larger than the file";
    if (fault != NULL)
        return weir_error_set(error, WEIR_FAILED, "%s: %s", file->name, fault);
    if (size > pq_most_held(limits))
        return weir_error_set(error, WEIR_FAILED,
                              "%s: the footer is larger than the limit of %" PRIu64
                              " bytes; `max_memory` raises it",
                              file->name, pq_most_held(limits));
    footer->start = file->size - sizeof tail - size;
    return WEIR_OK;
}

weir_status pq_footer_read(const weir_seekable *file, const weir_settings *limits,
                           pq_footer *footer, weir_error *error)
{
    weir_status status = find(file, limits, footer, error);

    if (status != WEIR_OK)
        return status;

    size_t size = file->size - TAIL_SIZE - footer->start;
    uint8_t *bytes = malloc(size + 1);
    status = bytes == NULL ? WEIR_NO_MEMORY
                           : weir_seekable_read(file, footer->start, bytes, size, error);
    if (status == WEIR_OK &&
        (status = parse(pq_bytes_of(bytes, size), limits, footer, error)) == WEIR_FAILED)
        weir_error_set(error, status, "%s: %s", file->name, error->message);
    free(bytes);
    return status == WEIR_NO_MEMORY ? weir_error_no_memory(error) : status;
}

void pq_schema_destroy(pq_schema *schema)
{
    if (schema != NULL)
        weir_pool_free(&schema->pool);
    free(schema);
}

void pq_footer_free(pq_footer *footer)
{
    pq_schema_destroy(footer->schema);
    free(footer->groups);
    free(footer->chunks);
    *footer = (pq_footer){0};
}
