/* Each reader here spoils `decoder->in` if the page is wrong, and gives up quietly if memory runs
 * out, which the vector remembers. */
#include "decoder.h"

static void expect(pq_decoder *decoder, bool holds)
{
    if (!holds)
        pq_spoil(&decoder->in);
}

/* Most texts are short, and one move of a fixed size is faster than a call. Both have padding. */
static inline void copy_padded(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size <= PQ_PADDING)
        memcpy(to, from, PQ_PADDING);
    else
        memcpy(to, from, size);
}

static void add_bytes(weir_buffer *out, pq_bytes bytes)
{
    uint8_t *room = pq_extend(out, pq_left(&bytes));

    if (room != NULL)
        copy_padded(room, bytes.at, pq_left(&bytes));
}

static pq_length *add_lengths(pq_vector *out, size_t count)
{
    return (pq_length *)pq_extend(&out->lengths, count * sizeof(pq_length));
}

static void read_plain_booleans(pq_decoder *decoder, size_t count, pq_vector *out)
{
    uint8_t *room = pq_extend(&out->data, count);

    expect(decoder, decoder->done + count <= pq_left(&decoder->in) * 8);
    for (size_t i = 0, bit = decoder->done; room != NULL && !decoder->in.bad && i < count; bit++)
        room[i++] = decoder->in.at[bit / 8] >> bit % 8 & 1;
}

static void read_plain(pq_decoder *decoder, size_t count, pq_vector *out)
{
    pq_bytes in = decoder->in;

    if (decoder->leaf->width > 0) {
        add_bytes(&out->data, pq_take(&decoder->in, count * decoder->leaf->width));
        return;
    }
    pq_length *lengths = add_lengths(out, count);
    for (size_t i = 0; lengths != NULL && i < count; i++) {
        uint32_t length = (uint32_t)pq_take_number(&in, sizeof length);
        lengths[i] = length;
        add_bytes(&out->data, pq_take(&in, length));
    }
    decoder->in = in;
}

static inline void gather(uint8_t *to, const uint8_t *from, size_t width, const uint32_t *indices,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, from + indices[i] * width, width);
}

static void gather_texts(const pq_dictionary *dictionary, const uint32_t *indices, size_t count,
                         pq_vector *out)
{
    const pq_length *starts = (const pq_length *)dictionary->starts.data;
    const uint8_t *data = (const uint8_t *)dictionary->values.data.data;
    pq_length *lengths = add_lengths(out, count);
    size_t total = 0;

    if (lengths == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        total += lengths[i] = starts[indices[i] + 1] - starts[indices[i]];

    uint8_t *room = pq_extend(&out->data, total);
    for (size_t i = 0; room != NULL && i < count; room += lengths[i++])
        copy_padded(room, data + starts[indices[i]], lengths[i]);
}

static void read_indices(pq_decoder *decoder, size_t count, pq_vector *out)
{
    const pq_dictionary *dictionary = &decoder->dictionary;
    const uint8_t *data = (const uint8_t *)dictionary->values.data.data;
    size_t width = decoder->leaf->width;
    uint32_t indices[PQ_STEP];
    uint32_t largest = pq_runs_read(&decoder->runs, indices, count);
    uint8_t *room;

    expect(decoder, !decoder->runs.in.bad && largest < dictionary->count);
    if (decoder->in.bad)
        return;
    if (width == 0)
        gather_texts(dictionary, indices, count, out);
    else if ((room = pq_extend(&out->data, count * width)) == NULL)
        return;
    else if (width == 4)
        gather(room, data, 4, indices, count);
    else if (width == 8)
        gather(room, data, 8, indices, count);
    else
        gather(room, data, width, indices, count);
}

static void read_boolean_runs(pq_decoder *decoder, size_t count, pq_vector *out)
{
    uint8_t *room = pq_extend(&out->data, count);

    if (room != NULL)
        expect(decoder, pq_runs_read_bytes(&decoder->runs, room, count) <= 1);
    expect(decoder, !decoder->runs.in.bad);
}

static void read_deltas(pq_decoder *decoder, size_t count, pq_vector *out)
{
    uint8_t *room = pq_extend(&out->data, count * decoder->leaf->width);

    if (room != NULL)
        pq_deltas_read(&decoder->numbers, room, decoder->leaf->width, count);
    expect(decoder, !decoder->numbers.in.bad);
}

static void read_delta_lengths(pq_decoder *decoder, size_t count, pq_vector *out)
{
    pq_length *lengths = add_lengths(out, count);
    size_t total = 0;

    if (lengths == NULL)
        return;
    pq_deltas_read(&decoder->numbers, (uint8_t *)lengths, sizeof *lengths, count);
    expect(decoder, !decoder->numbers.in.bad);
    for (size_t i = 0; !decoder->in.bad && i < count; i++)
        total += lengths[i];
    add_bytes(&out->data, pq_take(&decoder->in, total));
}

/* Each value is some of the one before it, and then bytes of its own. */
static void read_prefixed(pq_decoder *decoder, size_t count, pq_vector *out)
{
    weir_buffer *value = &decoder->previous;
    uint32_t prefixes[PQ_STEP + 1], suffixes[PQ_STEP + 1];

    pq_deltas_read(&decoder->prefixes, (uint8_t *)prefixes, sizeof *prefixes, count);
    pq_deltas_read(&decoder->numbers, (uint8_t *)suffixes, sizeof *suffixes, count);
    expect(decoder, !decoder->prefixes.in.bad && !decoder->numbers.in.bad);
    for (size_t i = 0; i < count && !decoder->in.bad; i++) {
        expect(decoder, prefixes[i] <= value->size);
        value->size = pq_min(prefixes[i], value->size);
        add_bytes(value, pq_take(&decoder->in, suffixes[i]));
        if (value->failed || value->data == NULL)
            return;
        add_bytes(&out->data, pq_bytes_of(value->data, value->size));
        if (decoder->leaf->width == 0)
            pq_put_number(&out->lengths, value->size, sizeof(pq_length));
        else
            expect(decoder, value->size == decoder->leaf->width);
    }
}

/* All the first bytes of the values come first, then all the second ones, and so on. */
static void read_split(pq_decoder *decoder, size_t count, pq_vector *out)
{
    size_t width = decoder->leaf->width, total = pq_left(&decoder->in) / width;

    expect(decoder, decoder->done + count <= total && total * width == pq_left(&decoder->in));
    uint8_t *room = decoder->in.bad ? NULL : pq_extend(&out->data, count * width);
    for (size_t byte = 0; room != NULL && byte < width; byte++) {
        const uint8_t *stream = decoder->in.at + byte * total + decoder->done;
        for (size_t i = 0; i < count; i++)
            room[i * width + byte] = stream[i];
    }
}

weir_status pq_decoder_read(pq_decoder *decoder, size_t count, pq_vector *out)
{
    static void (*const readers[])(pq_decoder *, size_t, pq_vector *) = {
        [PQ_PLAIN] = read_plain,
        [PQ_PLAIN_DICTIONARY] = read_indices,
        [PQ_RLE] = read_boolean_runs,
        [PQ_DELTA_BINARY_PACKED] = read_deltas,
        [PQ_DELTA_LENGTH_BYTE_ARRAY] = read_delta_lengths,
        [PQ_DELTA_BYTE_ARRAY] = read_prefixed,
        [PQ_RLE_DICTIONARY] = read_indices,
        [PQ_BYTE_STREAM_SPLIT] = read_split,
    };
    bool is_bits = decoder->encoding == PQ_PLAIN && decoder->leaf->physical == PQ_BIT;

    /* A page of nulls may lack even the header that its encoding has. */
    if (count > 0)
        (is_bits ? read_plain_booleans : readers[decoder->encoding])(decoder, count, out);
    decoder->done += count;
    if (pq_vector_failed(out) || decoder->previous.failed)
        return WEIR_NO_MEMORY;
    return count > 0 && decoder->in.bad ? WEIR_INVALID : WEIR_OK;
}

static size_t longest_prefix(pq_deltas prefixes, size_t entries)
{
    uint32_t lengths[PQ_STEP + 1];
    size_t longest = 0;

    for (size_t left = pq_min(entries, prefixes.total_left); left > 0 && !prefixes.in.bad;) {
        size_t count = pq_min(left, PQ_STEP);
        pq_deltas_read(&prefixes, (uint8_t *)lengths, sizeof *lengths, count);
        for (size_t i = 0; i < count && !prefixes.in.bad; i++)
            longest = pq_max(longest, lengths[i]);
        left -= count;
    }
    return longest;
}

weir_status pq_decoder_start(pq_decoder *decoder, pq_encoding encoding, pq_bytes in, size_t entries)
{
    pq_physical physical = decoder->leaf->physical;
    size_t longest = decoder->leaf->width;
    bool suits = true;

    switch (encoding) {
    case PQ_PLAIN:
        break;
    case PQ_PLAIN_DICTIONARY:
    case PQ_RLE_DICTIONARY:
        decoder->runs = (pq_runs){.width = (unsigned)pq_take_number(&in, 1)};
        if (decoder->runs.width > 32)
            pq_spoil(&in);
        decoder->runs.in = in;
        longest = decoder->dictionary.longest;
        break;
    case PQ_RLE:
        suits = physical == PQ_BIT;
        decoder->runs = (pq_runs){.in = pq_take(&in, pq_take_number(&in, 4)), .width = 1};
        break;
    case PQ_DELTA_BINARY_PACKED:
        suits = physical == PQ_INT32 || physical == PQ_INT64;
        decoder->numbers = pq_deltas_open(in);
        break;
    case PQ_DELTA_LENGTH_BYTE_ARRAY:
        suits = physical == PQ_BYTE_ARRAY;
        in = pq_deltas_rest(decoder->numbers = pq_deltas_open(in));
        break;
    case PQ_DELTA_BYTE_ARRAY:
        suits = physical == PQ_BYTE_ARRAY || physical == PQ_FIXED_ARRAY;
        in = pq_deltas_rest(decoder->prefixes = pq_deltas_open(in));
        in = pq_deltas_rest(decoder->numbers = pq_deltas_open(in));
        decoder->previous.size = 0;
        longest += longest_prefix(decoder->prefixes, entries);
        break;
    default:
        suits = encoding == PQ_BYTE_STREAM_SPLIT && physical != PQ_BYTE_ARRAY && physical != PQ_BIT;
    }
    decoder->encoding = encoding;
    decoder->in = in;
    decoder->done = 0;
    decoder->longest = longest;
    return suits ? WEIR_OK : WEIR_NOT_FOUND;
}

weir_status pq_decoder_set_dictionary(pq_decoder *decoder, pq_bytes in, size_t count)
{
    pq_dictionary *dictionary = &decoder->dictionary;
    weir_status status = pq_decoder_start(decoder, PQ_PLAIN, in, count);

    pq_vector_clear(&dictionary->values);
    dictionary->count = dictionary->starts.size = 0;
    dictionary->longest = decoder->leaf->width;
    while (status == WEIR_OK && decoder->done < count)
        status =
            pq_decoder_read(decoder, pq_min(PQ_STEP, count - decoder->done), &dictionary->values);
    if (status != WEIR_OK)
        return status;

    const pq_length *lengths = (const pq_length *)dictionary->values.lengths.data;
    pq_put_number(&dictionary->starts, 0, sizeof *lengths);
    for (size_t i = 0, end = 0; decoder->leaf->width == 0 && i < count; i++) {
        pq_put_number(&dictionary->starts, end += lengths[i], sizeof *lengths);
        dictionary->longest = pq_max(dictionary->longest, lengths[i]);
    }
    dictionary->count = count;
    return dictionary->starts.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

void pq_decoder_free(pq_decoder *decoder)
{
    pq_vector_free(&decoder->dictionary.values);
    weir_buffer_free(&decoder->dictionary.starts);
    weir_buffer_free(&decoder->previous);
}
