/* A chunk is a dictionary page if that pays, and then data pages of version 1, which every reader
 * knows. Each page holds whole rows and has a checksum. */
#include "chunk.h"

#include "../format/codec.h"
#include "../format/packing.h"
#include "../format/thrift.h"

#include <zlib.h>

enum { PAGE_BYTES = 512 << 10, TRIAL_VALUES = 4096 };

typedef struct encoding {
    const pq_node *leaf;
    pq_style style;
    pq_encoded *out;
    pq_vector distinct;
    weir_buffer indices, levels, page, packed;
    size_t indices_done;
} encoding;

static void add_page(encoding *work, int type, size_t entries)
{
    weir_buffer *pages = &work->out->pages;
    size_t start = pages->size;
    pq_struct header = {pages, 0};

    work->packed.size = 0;
    pq_compress(work->style.codec, &work->page, &work->packed);
    if (work->packed.failed)
        return;
    pq_write_integer(&header, 1, PQ_WIRE_I32, type);
    pq_write_integer(&header, 2, PQ_WIRE_I32, (int64_t)work->page.size);
    pq_write_integer(&header, 3, PQ_WIRE_I32, (int64_t)work->packed.size);
    pq_write_integer(&header, 4, PQ_WIRE_I32,
                     (int32_t)crc32_z(0, (const Bytef *)work->packed.data, work->packed.size));

    pq_struct details = pq_write_struct(&header, type == PQ_DATA_PAGE ? 5 : 7);
    pq_write_integer(&details, 1, PQ_WIRE_I32, (int64_t)entries);
    pq_write_integer(&details, 2, PQ_WIRE_I32,
                     type == PQ_DATA_PAGE ? work->out->encoding : PQ_PLAIN);
    for (int levels = 3; type == PQ_DATA_PAGE && levels <= 4; levels++)
        pq_write_integer(&details, levels, PQ_WIRE_I32, PQ_RLE);
    pq_end_struct(&details);
    pq_end_struct(&header);

    work->out->unpacked_size += pages->size - start + work->page.size;
    weir_buffer_append(pages, work->packed.data, work->packed.size);
    work->page.size = 0;
}

static void put_levels(encoding *work, const uint8_t *levels, size_t count, uint8_t highest)
{
    weir_buffer *page = &work->page;
    uint32_t *wide =
        highest > 0 ? (uint32_t *)weir_buffer_reserve(&work->levels, count * sizeof *wide) : NULL;
    size_t start = page->size;

    if (wide == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        wide[i] = levels[i];
    pq_put_number(page, 0, sizeof(pq_length));
    pq_runs_write(wide, count, pq_bit_width(highest), page);
    if (!page->failed)
        *(pq_length *)(page->data + start) = (uint32_t)(page->size - start - sizeof(pq_length));
}

static void put_plain(const pq_node *leaf, pq_slice values, weir_buffer *page)
{
    if (leaf->physical == PQ_BIT) {
        for (size_t i = 0, byte = 0; i < values.values; i++) {
            byte = (i % 8 == 0 ? 0 : byte) | (size_t)values.data[i] << i % 8;
            if (i % 8 == 7 || i + 1 == values.values)
                pq_put_number(page, byte, 1);
        }
    } else if (leaf->width > 0) {
        weir_buffer_append(page, values.data, values.data_size);
    } else {
        for (size_t i = 0; i < values.values; i++) {
            pq_bytes value = pq_slice_next_value(leaf, &values);
            pq_put_number(page, pq_left(&value), sizeof(pq_length));
            weir_buffer_append(page, value.at, pq_left(&value));
        }
    }
}

static void put_indices(encoding *work, size_t count)
{
    size_t distinct = pq_slice_of(work->leaf, &work->distinct).values;
    unsigned width = pq_bit_width((distinct - 1) | 1);

    pq_put_number(&work->page, width, 1);
    pq_runs_write((const uint32_t *)work->indices.data + work->indices_done, count, width,
                  &work->page);
    work->indices_done += count;
}

static void add_data_page(encoding *work, pq_slice rows)
{
    const pq_node *leaf = work->leaf;

    put_levels(work, rows.repetitions, rows.entries, leaf->repeated);
    put_levels(work, rows.definitions, rows.entries, leaf->defined);
    switch (work->out->encoding) {
    case PQ_RLE_DICTIONARY:
        put_indices(work, rows.values);
        break;
    case PQ_DELTA_BINARY_PACKED:
        pq_deltas_write(rows.data, leaf->width, rows.values, &work->page);
        break;
    case PQ_DELTA_LENGTH_BYTE_ARRAY:
        pq_deltas_write((const uint8_t *)rows.lengths, sizeof(pq_length), rows.values, &work->page);
        weir_buffer_append(&work->page, rows.data, rows.data_size);
        break;
    default:
        put_plain(leaf, rows, &work->page);
    }
    add_page(work, PQ_DATA_PAGE, rows.entries);
}

/* Deltas are tried on the first values, and must save a quarter. */
static pq_encoding choose_direct_encoding(encoding *work, pq_slice rows)
{
    const pq_node *leaf = work->leaf;
    size_t tried = pq_min(rows.values, TRIAL_VALUES), width = leaf->width;
    bool is_integer = leaf->physical == PQ_INT32 || leaf->physical == PQ_INT64;

    if (!work->style.uses_deltas || (!is_integer && width > 0))
        return PQ_PLAIN;
    width = is_integer ? width : sizeof(pq_length);
    pq_deltas_write(is_integer ? rows.data : (const uint8_t *)rows.lengths, width, tried,
                    &work->page);

    bool pays = 4 * work->page.size < 3 * tried * width;
    work->page.size = 0;
    return !pays ? PQ_PLAIN : is_integer ? PQ_DELTA_BINARY_PACKED : PQ_DELTA_LENGTH_BYTE_ARRAY;
}

/* The rest is cut into pages of equal rows, so that no page is left tiny. */
static void add_data_pages(encoding *work, pq_slice rest)
{
    size_t bytes = work->out->encoding == PQ_RLE_DICTIONARY ? 2 * rest.entries
                                                            : pq_slice_bytes(work->leaf, &rest);
    size_t rows = pq_slice_rows(work->leaf, &rest);

    for (size_t pages = pq_min(1 + bytes / PAGE_BYTES, rows); pages > 0; pages--) {
        add_data_page(work, pq_slice_take(work->leaf, &rest, rows / pages));
        rows -= rows / pages;
    }
}

void pq_chunk_encode(const pq_node *leaf, pq_slice rows, pq_style style, pq_encoded *out)
{
    encoding work = {.leaf = leaf, .style = style, .out = out};
    weir_buffer *const buffers[] = {&work.indices, &work.levels, &work.page, &work.packed};
    bool has_dictionary = pq_dictionary_build(leaf, rows, &work.distinct, &work.indices) &&
                          !pq_vector_failed(&work.distinct);
    pq_slice values = has_dictionary ? pq_slice_of(leaf, &work.distinct) : rows;

    out->pages.size = out->unpacked_size = 0;
    out->entries = rows.entries;
    out->nulls = rows.entries - rows.values;
    out->bounds = pq_bounds_of(leaf, values);
    out->encoding = has_dictionary ? PQ_RLE_DICTIONARY : choose_direct_encoding(&work, rows);
    if (has_dictionary) {
        put_plain(leaf, values, &work.page);
        add_page(&work, PQ_DICTIONARY_PAGE, values.values);
    }
    out->dictionary_size = out->pages.size;
    add_data_pages(&work, rows);

    out->pages.failed |= pq_vector_failed(&work.distinct);
    pq_vector_free(&work.distinct);
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) {
        out->pages.failed |= buffers[i]->failed;
        weir_buffer_free(buffers[i]);
    }
}
