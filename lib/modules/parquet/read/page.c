/* Loading a column's next page: its header, its checksum, its compression and its levels. */
#include "column.h"

#include "../format/codec.h"
#include "../format/thrift.h"

#include <inttypes.h>
#include <zlib.h>

/* A header has no stated size. Statistics in it can make it long. */
enum { USUAL_HEADER = 256, LONGEST_HEADER = 16 << 20 };

/* A fuzzer's changes must get past the checksum to reach the rest. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { CHECKS_CHECKSUMS = false };
#else
enum { CHECKS_CHECKSUMS = true };
#endif

typedef struct header {
    uint64_t type, size, stored_size;
    uint32_t checksum;
    bool has_checksum, is_compressed, has_details;
    uint64_t entries, encoding;
    /* In version 1 the encodings of the levels, and in version 2 their sizes. */
    uint64_t definitions, repetitions;
} header;

weir_status pq_column_corrupt(const pq_column *column, const char *fault, weir_error *error)
{
    return weir_error_set(error, WEIR_FAILED, "%s: column \"%s\" is corrupt in row group %zu: %s",
                          column->file->bytes->name, pq_column_of(column->decoder.leaf)->name,
                          column->group, fault);
}

static void read_details(pq_bytes *in, pq_field outer, header *page)
{
    enum { VERSION_1 = 5, DICTIONARY = 7, VERSION_2 = 8, FIELDS = 7 };
    uint64_t *const fields[][FIELDS] = {
        [VERSION_1] = {[1] = &page->entries,
                       &page->encoding,
                       &page->definitions,
                       &page->repetitions},
        [DICTIONARY] = {[1] = &page->entries, &page->encoding},
        [VERSION_2] =
            {[1] = &page->entries, [4] = &page->encoding, &page->definitions, &page->repetitions},
    };

    page->has_details = page->type == (outer.id == VERSION_1   ? PQ_DATA_PAGE
                                       : outer.id == VERSION_2 ? PQ_DATA_PAGE_V2
                                                               : PQ_DICTIONARY_PAGE);
    for (pq_field field = pq_read_struct(in, outer); pq_next_field(in, &field);) {
        if (field.id < FIELDS && fields[outer.id][field.id] != NULL)
            *fields[outer.id][field.id] = pq_read_count(in, field);
        else if (field.id == 7 && outer.id == VERSION_2)
            page->is_compressed = pq_read_integer(in, field);
        else
            pq_skip(in, field);
    }
}

static header parse_header(pq_bytes *in)
{
    header page = {.size = UINT64_MAX, .stored_size = UINT64_MAX, .is_compressed = true};

    for (pq_field field = {0}; pq_next_field(in, &field);) {
        page.has_checksum |= field.id == 4;
        if (field.id == 1)
            page.type = pq_read_count(in, field);
        else if (field.id == 2)
            page.size = pq_read_count(in, field);
        else if (field.id == 3)
            page.stored_size = pq_read_count(in, field);
        else if (field.id == 4)
            page.checksum = (uint32_t)pq_read_integer(in, field);
        else if (field.id == 5 || field.id == 7 || field.id == 8)
            read_details(in, field, &page);
        else
            pq_skip(in, field);
    }
    return page;
}

static weir_status fetch(pq_column *column, size_t size, pq_bytes *bytes, weir_error *error)
{
    column->stored.size = 0;
    uint8_t *room = pq_extend(&column->stored, size);

    if (room == NULL)
        return weir_error_no_memory(error);
    *bytes = pq_bytes_of(room, size);
    return weir_seekable_read(column->file->bytes, column->offset, room, size, error);
}

/* Old writers understate a chunk's size, so its pages are bounded by the footer instead. */
static weir_status read_header(pq_column *column, header *page, weir_error *error)
{
    uint64_t left = column->file->footer->start - column->offset;
    pq_bytes in;

    for (size_t size = USUAL_HEADER;; size *= 16) {
        weir_status status = fetch(column, pq_min(size, left), &in, error);
        if (status != WEIR_OK)
            return status;
        *page = parse_header(&in);
        if (!in.bad || size >= pq_min(left, LONGEST_HEADER))
            break;
    }

    size_t header_size = column->stored.size - pq_left(&in);
    if (in.bad || page->size > INT32_MAX || page->entries > INT32_MAX ||
        page->encoding > INT8_MAX || (!page->has_details && page->type != PQ_INDEX_PAGE))
        return pq_column_corrupt(column, "a page's header cannot be read", error);
    if (page->stored_size > pq_min(left - header_size, INT32_MAX))
        return pq_column_corrupt(column, "a page reaches past the end of the data", error);
    column->offset += header_size;
    return WEIR_OK;
}

weir_status pq_column_hold(pq_column *column, size_t *largest, size_t size, weir_error *error)
{
    pq_file *file = column->file;
    size_t more = size - pq_min(size, *largest);

    *largest += more;
    if (atomic_fetch_add(&file->held, more) + more <= pq_most_held(file->limits))
        return WEIR_OK;
    return weir_error_set(error, WEIR_FAILED,
                          "%s: its columns, at a page of each, take more than the limit of %" PRIu64
                          " bytes; `max_memory` raises it",
                          file->bytes->name, pq_most_held(file->limits));
}

static weir_status decompress(pq_column *column, const header *page, size_t size, pq_bytes *in,
                              weir_error *error)
{
    /* What would be empty may be left out, though no codec's output is empty. */
    if (column->codec == PQ_UNCOMPRESSED || !page->is_compressed || (size == 0 && pq_left(in) == 0))
        return WEIR_OK;

    column->unpacked.size = 0;
    uint8_t *room = pq_extend(&column->unpacked, size);
    weir_status status = room ? pq_decompress(column->codec, *in, room, size) : WEIR_NO_MEMORY;
    if (status != WEIR_OK)
        return status == WEIR_NO_MEMORY
                   ? weir_error_no_memory(error)
                   : pq_column_corrupt(column, "a page cannot be decompressed", error);
    *in = pq_bytes_of(room, size);
    return WEIR_OK;
}

static pq_runs take_old_levels(pq_bytes *in, uint8_t highest, uint64_t encoding, size_t count)
{
    unsigned width = pq_bit_width(highest);

    if (width > 0 && encoding == PQ_BIT_PACKED)
        return pq_runs_of_old_levels(in, width, count);
    if (width > 0 && encoding != PQ_RLE)
        pq_spoil(in);
    return (pq_runs){.in = pq_take(in, width > 0 ? pq_take_number(in, 4) : 0), .width = width};
}

static weir_status open_data(pq_column *column, const header *page, pq_bytes in, weir_error *error)
{
    const pq_node *leaf = column->decoder.leaf;
    size_t levels_size = 0;

    if (page->type == PQ_DATA_PAGE_V2) {
        column->repetitions =
            (pq_runs){.in = pq_take(&in, page->repetitions), .width = pq_bit_width(leaf->repeated)};
        column->definitions =
            (pq_runs){.in = pq_take(&in, page->definitions), .width = pq_bit_width(leaf->defined)};
        levels_size = page->repetitions + page->definitions;
    }
    if (in.bad || levels_size > page->size || page->entries > column->entries_left)
        return pq_column_corrupt(column, "a page's header does not fit its column", error);

    weir_status status = decompress(column, page, page->size - levels_size, &in, error);
    if (status != WEIR_OK || page->entries == 0)
        return status;
    if (page->type == PQ_DATA_PAGE) {
        column->repetitions =
            take_old_levels(&in, leaf->repeated, page->repetitions, page->entries);
        column->definitions = take_old_levels(&in, leaf->defined, page->definitions, page->entries);
    }
    if (in.bad)
        return pq_column_corrupt(column, "a page's levels cannot be read", error);
    if (pq_decoder_start(&column->decoder, (pq_encoding)page->encoding, in, page->entries) !=
        WEIR_OK)
        return weir_error_set(error, WEIR_FAILED,
                              "%s: column \"%s\" has encoding %" PRIu64
                              ", which weir does not know for its type",
                              column->file->bytes->name, pq_column_of(leaf)->name, page->encoding);
    column->page_left = page->entries;
    column->entries_left -= page->entries;
    return WEIR_OK;
}

static weir_status open_dictionary(pq_column *column, const header *page, pq_bytes in,
                                   weir_error *error)
{
    weir_status status = decompress(column, page, page->size, &in, error);

    if (status != WEIR_OK)
        return status;
    status = page->encoding == PQ_PLAIN || page->encoding == PQ_PLAIN_DICTIONARY
                 ? pq_decoder_set_dictionary(&column->decoder, in, page->entries)
                 : WEIR_INVALID;
    if (status == WEIR_INVALID)
        return pq_column_corrupt(column, "its dictionary cannot be read", error);
    return status == WEIR_OK ? WEIR_OK : weir_error_no_memory(error);
}

weir_status pq_column_next_page(pq_column *column, weir_error *error)
{
    header page;
    pq_bytes in;
    weir_status status = read_header(column, &page, error);

    if (status == WEIR_OK)
        status = pq_column_hold(column, &column->largest_page, page.size + page.stored_size, error);
    if (status == WEIR_OK)
        status = fetch(column, page.stored_size, &in, error);
    if (status != WEIR_OK)
        return status;
    column->offset += page.stored_size;
    if (CHECKS_CHECKSUMS && page.has_checksum &&
        crc32_z(0, in.at, page.stored_size) != page.checksum)
        return pq_column_corrupt(column, "a page does not match its checksum", error);
    if (page.type == PQ_DICTIONARY_PAGE)
        return open_dictionary(column, &page, in, error);
    return page.type == PQ_INDEX_PAGE ? WEIR_OK : open_data(column, &page, in, error);
}
