#include "vector.h"

void pq_vector_clear(pq_vector *vector)
{
    vector->definitions.size = vector->repetitions.size = 0;
    vector->lengths.size = vector->data.size = 0;
}

void pq_vector_free(pq_vector *vector)
{
    weir_buffer_free(&vector->definitions);
    weir_buffer_free(&vector->repetitions);
    weir_buffer_free(&vector->lengths);
    weir_buffer_free(&vector->data);
}

bool pq_vector_failed(const pq_vector *vector)
{
    return vector->definitions.failed || vector->repetitions.failed || vector->lengths.failed ||
           vector->data.failed;
}

size_t pq_vector_bytes(const pq_vector *vector)
{
    return vector->definitions.size + vector->repetitions.size + vector->lengths.size +
           vector->data.size;
}

static size_t repetitions_size(const pq_node *leaf, const pq_slice *slice)
{
    return leaf->repeated > 0 ? slice->entries : 0;
}

static size_t lengths_size(const pq_node *leaf, const pq_slice *slice)
{
    return leaf->width == 0 ? slice->values * sizeof(pq_length) : 0;
}

size_t pq_slice_bytes(const pq_node *leaf, const pq_slice *slice)
{
    return slice->entries + repetitions_size(leaf, slice) + lengths_size(leaf, slice) +
           slice->data_size;
}

static void append(weir_buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *room = size > 0 ? pq_extend(buffer, size) : NULL;

    if (room != NULL)
        memcpy(room, bytes, size);
}

void pq_vector_append(const pq_node *leaf, pq_vector *vector, const pq_slice *slice)
{
    append(&vector->definitions, slice->definitions, slice->entries);
    append(&vector->repetitions, slice->repetitions, repetitions_size(leaf, slice));
    append(&vector->lengths, slice->lengths, lengths_size(leaf, slice));
    append(&vector->data, slice->data, slice->data_size);
}

/* A slice has no null pointers, so that it may be copied and advanced by zero bytes. */
static const uint8_t *start_of(const weir_buffer *buffer)
{
    static const uint8_t nothing[PQ_PADDING];

    return buffer->data != NULL ? (const uint8_t *)buffer->data : nothing;
}

pq_slice pq_slice_of(const pq_node *leaf, const pq_vector *vector)
{
    return (pq_slice){.definitions = start_of(&vector->definitions),
                      .repetitions = start_of(&vector->repetitions),
                      .lengths = (const pq_length *)start_of(&vector->lengths),
                      .data = start_of(&vector->data),
                      .entries = vector->definitions.size,
                      .values = leaf->width > 0 ? vector->data.size / leaf->width
                                                : vector->lengths.size / sizeof(pq_length),
                      .data_size = vector->data.size};
}

size_t pq_count_level(const uint8_t *levels, size_t count, uint8_t level)
{
    uint32_t found = 0;

    for (size_t i = 0; i < count; i++)
        found += levels[i] == level;
    return found;
}

size_t pq_slice_rows(const pq_node *leaf, const pq_slice *slice)
{
    return leaf->repeated > 0 ? pq_count_level(slice->repetitions, slice->entries, 0)
                              : slice->entries;
}

static size_t entries_of_rows(const pq_slice *slice, size_t rows)
{
    size_t count = 0;

    while (count < slice->entries && (slice->repetitions[count] > 0 || rows-- > 0))
        count++;
    return count;
}

pq_slice pq_slice_take(const pq_node *leaf, pq_slice *rest, size_t rows)
{
    pq_slice taken = *rest;

    taken.entries = leaf->repeated > 0 ? entries_of_rows(rest, rows) : rows;
    if (taken.entries < rest->entries) {
        taken.values = rest->values == rest->entries
                           ? taken.entries
                           : pq_count_level(rest->definitions, taken.entries, leaf->defined);
        taken.data_size = taken.values * leaf->width;
        for (size_t i = 0; leaf->width == 0 && i < taken.values; i++)
            taken.data_size += rest->lengths[i];
    }
    rest->definitions += taken.entries;
    rest->repetitions += repetitions_size(leaf, &taken);
    rest->lengths += lengths_size(leaf, &taken) / sizeof(pq_length);
    rest->data += taken.data_size;
    rest->entries -= taken.entries;
    rest->values -= taken.values;
    rest->data_size -= taken.data_size;
    return taken;
}

uint8_t *pq_slice_pack(const pq_node *leaf, const pq_slice *slice, uint8_t *out)
{
    uint32_t head[] = {(uint32_t)slice->entries, (uint32_t)slice->values,
                       (uint32_t)slice->data_size};

    out = mempcpy(out, head, sizeof head);
    out = mempcpy(out, slice->definitions, slice->entries);
    out = mempcpy(out, slice->repetitions, repetitions_size(leaf, slice));
    out = mempcpy(out, slice->lengths, lengths_size(leaf, slice));
    return mempcpy(out, slice->data, slice->data_size);
}

pq_slice pq_slice_unpack(const pq_node *leaf, pq_bytes *in)
{
    pq_slice slice = {.entries = pq_take_number(in, sizeof(pq_length))};

    slice.values = pq_take_number(in, sizeof(pq_length));
    slice.data_size = pq_take_number(in, sizeof(pq_length));
    slice.definitions = pq_take(in, slice.entries).at;
    slice.repetitions = pq_take(in, repetitions_size(leaf, &slice)).at;
    slice.lengths = (const pq_length *)pq_take(in, lengths_size(leaf, &slice)).at;
    slice.data = pq_take(in, slice.data_size).at;
    return slice;
}
