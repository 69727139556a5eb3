#include "packing.h"

#include <string.h>

enum { NUMBER_ROOM = 10, ABSENT = 0, INLINE = 1, IN_INPUT = 2 };

/* Packing. Numbers take seven bits a byte. */

typedef struct packer {
    weir_buffer *out;
    const weir_block *block;
    const weir_columns *columns; /* of the last record that had its values stored */
    size_t offset;               /* where the last reference into the input ended */
    uintptr_t holder;            /* of the last held record */
    uint64_t position;
} packer;

static void put_number(packer *packer, uint64_t number)
{
    weir_buffer *out = packer->out;

    if (out->capacity - out->size < NUMBER_ROOM && weir_buffer_reserve(out, NUMBER_ROOM) == NULL)
        return;

    char *at = out->data + out->size;
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    out->size = (size_t)(at - out->data);
}

static void put_signed(packer *packer, int64_t number)
{
    put_number(packer, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

static inline void put_bytes(packer *packer, const char *bytes, size_t size)
{
    size_t offset = (uintptr_t)bytes - (uintptr_t)packer->block->data;

    if (bytes == NULL) {
        put_number(packer, ABSENT);
    } else if (offset < packer->block->size && size <= packer->block->size - offset) {
        put_number(packer, size << 2 | IN_INPUT);
        put_signed(packer, (int64_t)offset - (int64_t)packer->offset);
        packer->offset = offset + size;
    } else {
        put_number(packer, size << 2 | INLINE);
        weir_buffer_append(packer->out, bytes, size);
    }
}

static void put_columns(packer *packer, const weir_columns *columns)
{
    put_number(packer, columns != packer->columns);
    if (columns == packer->columns)
        return;
    packer->columns = columns;
    put_number(packer, columns->id != 0 ? (uintptr_t)columns : 0);
    if (columns->id != 0)
        return;
    put_number(packer, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        put_bytes(packer, columns->names[i].text, columns->names[i].size);
}

/* Most values are plain text that follows the last in the input, after one separator. They need
 * only their size, and the lowest bit marks them. */
static void put_value(packer *packer, const weir_value *value)
{
    size_t next = packer->offset + 1;

    if (value->type == WEIR_TEXT && value->flags == 0 &&
        (uintptr_t)value->text - (uintptr_t)packer->block->data == next &&
        next + value->size <= packer->block->size) {
        put_number(packer, (uint64_t)value->size << 1 | 1);
        packer->offset = next + value->size;
        return;
    }
    put_number(packer, ((uint64_t)value->flags << 4 | value->type) << 1);
    if (value->type != WEIR_TEXT && value->type != WEIR_NULL)
        put_signed(packer, value->scale);
    if (weir_value_has_bytes(value)) {
        put_bytes(packer, value->size == 0 ? "" : value->text, value->size);
    } else if (value->type != WEIR_NULL) {
        put_signed(packer, value->integer);
        put_number(packer, value->size);
    }
}

static void put_record(packer *packer, const weir__record *record)
{
    bool shows_values = record->mark == WEIR__ARRIVED || record->mark >= WEIR__HELD ||
                        (record->mark == WEIR__REJECTED && record->raw == NULL);
    const weir_columns *columns = shows_values ? record->public.columns : weir__no_columns;

    put_number(packer, (uint64_t)record->flags << 4 | record->mark);
    if (record->flags & WEIR__INPUT) {
        put_signed(packer, (int64_t)(record->line - packer->block->line));
        put_bytes(packer, record->raw, record->raw_size);
    }
    put_columns(packer, columns);
    for (size_t i = 0; i < columns->count; i++)
        put_value(packer, &record->public.values[i]);
    if (record->mark == WEIR__ARRIVED) {
        put_number(packer, record->target);
    } else if (record->mark >= WEIR__HELD) {
        /* Neighbours mostly have the same holder, and positions that follow each other. */
        put_signed(packer, (int64_t)((uintptr_t)record->holder - packer->holder));
        put_signed(packer, (int64_t)(record->position - packer->position));
        packer->holder = (uintptr_t)record->holder;
        packer->position = record->position;
    } else if (record->mark == WEIR__REJECTED) {
        size_t size = sizeof *record->cause + strlen(record->cause->reason) + 1;
        put_number(packer, size);
        weir_buffer_append(packer->out, record->cause, size);
    }
}

static void put_array(packer *packer, const weir_buffer *array)
{
    put_number(packer, array->size);
    if (array->size > 0)
        weir_buffer_append(packer->out, array->data, array->size);
}

void weir__block_pack(const weir__block *block, weir_buffer *packed)
{
    packer packer = {.out = packed, .block = &block->public};

    put_number(&packer, block->public.line);
    put_array(&packer, &block->hashes);
    put_array(&packer, &block->files);
    for (const weir__record *record = block->first; record != NULL;
         record = weir__record_next(record))
        put_record(&packer, record);
}

/* Unpacking, in the same order. */

typedef struct unpacker {
    const char *at;
    weir__block *block;
    const weir_columns *columns;
    size_t offset;
    uintptr_t holder;
    uint64_t position;
} unpacker;

static uint64_t take_number(unpacker *unpacker)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t)*unpacker->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static int64_t take_signed(unpacker *unpacker)
{
    uint64_t number = take_number(unpacker);

    return (int64_t)(number >> 1 ^ (number & 1 ? UINT64_MAX : 0));
}

static inline weir_name take_bytes(unpacker *unpacker)
{
    uint64_t number = take_number(unpacker);
    weir_name bytes = {NULL, number >> 2};

    if (number & IN_INPUT) {
        unpacker->offset += (size_t)take_signed(unpacker);
        bytes.text = unpacker->block->public.data + unpacker->offset;
        unpacker->offset += bytes.size;
    } else if (number & INLINE) {
        bytes.text = unpacker->at;
        unpacker->at += bytes.size;
    }
    return bytes;
}

static const weir_columns *take_columns(unpacker *unpacker)
{
    if (take_number(unpacker) == 0)
        return unpacker->columns;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    unpacker->columns = (const weir_columns *)(uintptr_t)take_number(unpacker);
    if (unpacker->columns != NULL)
        return unpacker->columns;

    size_t count = take_number(unpacker);
    weir_name *names = weir_block_alloc(&unpacker->block->public, count * sizeof *names);
    if (names == NULL)
        return NULL;
    for (size_t i = 0; i < count; i++)
        names[i] = take_bytes(unpacker);
    return unpacker->columns = weir_block_columns(&unpacker->block->public, names, count);
}

/* It writes in place, as a value that is built field by field is slow to copy whole. */
static void take_value(unpacker *unpacker, weir_value *value)
{
    uint64_t kind = take_number(unpacker);

    if (kind & 1) {
        *value = (weir_value){.text = unpacker->block->public.data + unpacker->offset + 1,
                              .size = (uint32_t)(kind >> 1),
                              .type = WEIR_TEXT};
        unpacker->offset += 1 + (kind >> 1);
        return;
    }
    *value = (weir_value){.type = kind >> 1 & 0xf, .flags = (uint8_t)(kind >> 5)};
    if (value->type != WEIR_TEXT && value->type != WEIR_NULL)
        value->scale = (int16_t)take_signed(unpacker);
    if (weir_value_has_bytes(value)) {
        weir_name bytes = take_bytes(unpacker);
        value->text = bytes.text;
        value->size = (uint32_t)bytes.size;
    } else if (value->type != WEIR_NULL) {
        value->integer = take_signed(unpacker);
        value->size = (uint32_t)take_number(unpacker);
    }
}

/* A record that was made from another follows it, and has its origin. */
static weir__record *take_origin(unpacker *unpacker, bool is_input)
{
    weir__block *block = unpacker->block;
    uint64_t line = is_input ? block->public.line + (uint64_t)take_signed(unpacker) : 0;
    weir_name raw = is_input ? take_bytes(unpacker) : (weir_name){0};
    const weir_columns *columns = take_columns(unpacker);

    if (columns == NULL)
        return NULL;
    if (is_input)
        return weir__record_of(weir_block_add(&block->public, columns, line, raw.text, raw.size));
    block->last = weir__record_clone(block->last, block->last);
    if (block->last == NULL || weir_record_reshape(&block->last->public, columns, NULL) != WEIR_OK)
        return NULL;
    return block->last;
}

static weir_status take_record(unpacker *unpacker)
{
    uint64_t state = take_number(unpacker);
    weir__record *record = take_origin(unpacker, (state >> 4) & WEIR__INPUT);

    if (record == NULL)
        return WEIR_NO_MEMORY;
    record->mark = state & 0xf;
    record->flags = (uint8_t)(state >> 4);
    for (size_t i = 0; i < record->public.columns->count; i++)
        take_value(unpacker, &record->public.values[i]);
    if (record->mark == WEIR__ARRIVED) {
        record->target = take_number(unpacker);
    } else if (record->mark >= WEIR__HELD) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        record->holder = (void *)(unpacker->holder += (uintptr_t)take_signed(unpacker));
        record->position = unpacker->position += (uint64_t)take_signed(unpacker);
    } else if (record->mark == WEIR__REJECTED) {
        size_t size = take_number(unpacker);
        void *aligned = weir_block_alloc(&unpacker->block->public, size);
        if (aligned == NULL)
            return WEIR_NO_MEMORY;
        record->cause = memcpy(aligned, unpacker->at, size);
        unpacker->at += size;
    }
    return WEIR_OK;
}

static bool take_array(unpacker *unpacker, weir_buffer *array)
{
    size_t size = take_number(unpacker);

    if (size > 0)
        weir_buffer_append(array, unpacker->at, size);
    unpacker->at += size;
    return !array->failed;
}

weir_status weir__block_unpack(weir__block *block)
{
    unpacker unpacker = {.at = block->public.note, .block = block};
    weir_status status = WEIR_OK;

    block->public.line = take_number(&unpacker);
    if (!take_array(&unpacker, &block->hashes) || !take_array(&unpacker, &block->files))
        return WEIR_NO_MEMORY;
    while (unpacker.at < block->public.data + block->public.size && status == WEIR_OK)
        status = take_record(&unpacker);
    return status;
}
