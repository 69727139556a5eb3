/* Values and records as bytes. Numbers take seven bits a byte.
 *
 * A value starts with a tag. Most values are short text with no flags, and their tag is their size.
 * Any other tag holds the type, and the flags and the rest follow it.
 *
 * A record is its columns, its origin and its values. A list of columns and a file's name last as
 * long as the run, so they are stored as addresses, each XORed with the first of its kind to make
 * the usual one a single byte. Where the raw text is stored, values that lie in it refer to it. */
#include "record/block.h"
#include "spill.h"

#include <string.h>

enum { TAG_TYPED = 0xE0, TAG_IN_RAW = 0xF0, TAG_TYPE = 0x0F };
enum { HAS_NAMES = 1, HAS_RAW = 2, IS_FANNED = 4 };
enum { NUMBER_ROOM = 10, VALUE_ROOM = 2 + 3 * NUMBER_ROOM, HEAD_ROOM = 1 + 5 * NUMBER_ROOM };

/* Text is so common that it is worth sparing it the call. */
static bool has_bytes(const weir_value *value)
{
    return value->type == WEIR_TEXT || weir_value_has_bytes(value);
}

/* Most values are a few bytes long, and a call to memcpy() would cost more than the copy. */
static inline char *put_bytes(char *at, const char *bytes, size_t size)
{
    if (size > 32) {
        memcpy(at, bytes, size);
    } else if (size >= 16) {
        memcpy(at, bytes, 16);
        memcpy(at + size - 16, bytes + size - 16, 16);
    } else if (size >= 8) {
        memcpy(at, bytes, 8);
        memcpy(at + size - 8, bytes + size - 8, 8);
    } else if (size >= 4) {
        memcpy(at, bytes, 4);
        memcpy(at + size - 4, bytes + size - 4, 4);
    } else if (size > 0) {
        at[0] = bytes[0];
        at[size / 2] = bytes[size / 2];
        at[size - 1] = bytes[size - 1];
    }
    return at + size;
}

static char *put_number(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static char *put_signed(char *at, int64_t number)
{
    return put_number(at, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

static char *put_value(char *at, const weir_value *value, weir_name raw)
{
    size_t offset = (uintptr_t)value->text - (uintptr_t)raw.text;
    bool is_in_raw = offset < raw.size && has_bytes(value) && value->size > 4 &&
                     value->size <= raw.size - offset;

    if (value->type == WEIR_TEXT && value->flags == 0 && value->size < TAG_TYPED && !is_in_raw) {
        *at = (char)value->size;
        return put_bytes(at + 1, value->text, value->size);
    }
    *at++ = (char)((is_in_raw ? TAG_IN_RAW : TAG_TYPED) | value->type);
    *at++ = (char)value->flags;
    if (value->type == WEIR_NULL)
        return at;
    at = put_number(at, value->size);
    if (value->type != WEIR_TEXT)
        at = put_signed(at, value->scale);
    if (is_in_raw)
        return put_number(at, offset);
    return has_bytes(value) ? put_bytes(at, value->text, value->size)
                            : put_signed(at, value->integer);
}

static void put_values(const weir_value *values, size_t count, weir_name raw, weir_buffer *out)
{
    size_t room = count * VALUE_ROOM;

    for (size_t i = 0; i < count; i++)
        room += has_bytes(&values[i]) ? values[i].size : 0;

    char *at = weir_buffer_reserve(out, room);
    if (at == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        at = put_value(at, &values[i], raw);
    out->size = (size_t)(at - out->data);
}

void weir_values_pack(const weir_value *values, size_t count, weir_buffer *out)
{
    put_values(values, count, (weir_name){0}, out);
}

/* Whoever unpacks has got the bytes from the thread that packed them, and so sees `first` too. */
static uintptr_t shorten(atomic_uintptr_t *first, const void *address)
{
    uintptr_t known = atomic_load_explicit(first, memory_order_relaxed);

    if (known == 0 && atomic_compare_exchange_strong(first, &known, (uintptr_t)address | 1))
        known = (uintptr_t)address | 1;
    return known ^ (uintptr_t)address;
}

static void put_names(const weir_columns *columns, weir_buffer *out)
{
    for (size_t i = 0; i < columns->count; i++) {
        weir_value name = weir_value_text(columns->names[i].text, columns->names[i].size);
        weir_values_pack(&name, 1, out);
    }
}

static void put_record(weir_spill *spill, const weir_record *record, const weir_columns *columns,
                       const weir_value *values, bool keeps_raw, weir_buffer *out)
{
    weir_origin origin = weir_record_origin(record);
    bool has_raw = keeps_raw && origin.raw != NULL;
    bool is_fanned = weir__record_of(record)->flags & (WEIR__FANNED | WEIR__TWIN);
    weir_name raw = {origin.raw, has_raw ? origin.raw_size : 0};
    char *at = weir_buffer_reserve(out, HEAD_ROOM + raw.size);

    if (at == NULL)
        return;
    *at++ = (char)((columns->id == 0 ? HAS_NAMES : 0) | (has_raw ? HAS_RAW : 0) |
                   (is_fanned ? IS_FANNED : 0));
    at = put_number(at, shorten(&spill->first_file, origin.file));
    at = put_number(at, origin.line);
    if (is_fanned)
        at = put_number(at, origin.number);
    if (has_raw)
        at = put_bytes(put_number(at, raw.size), raw.text, raw.size);
    at =
        put_number(at, columns->id == 0 ? columns->count : shorten(&spill->first_columns, columns));
    out->size = (size_t)(at - out->data);
    if (columns->id == 0)
        put_names(columns, out);
    put_values(values, columns->count, raw, out);
}

void weir_spill_pack(weir_spill *spill, const weir_record *record, weir_buffer *out)
{
    put_record(spill, record, record->columns, record->values, spill->keeps_raw, out);
}

void weir_spill_pack_as(weir_spill *spill, const weir_record *record, const weir_columns *columns,
                        const weir_value *values, weir_buffer *out)
{
    put_record(spill, record, columns, values, false, out);
}

/* Unpacking, in the same order. */

static inline uint64_t take_number(const char **at)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t)(*at)[0];
        ++*at;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static int64_t take_signed(const char **at)
{
    uint64_t number = take_number(at);

    return (int64_t)(number >> 1 ^ (number & 1 ? UINT64_MAX : 0));
}

static const char *take_typed(const char *at, uint8_t tag, const char *raw, weir_value *value)
{
    *value = (weir_value){.type = tag & TAG_TYPE, .flags = (uint8_t)*at++};
    if (value->type == WEIR_NULL)
        return at;
    value->size = (uint32_t)take_number(&at);
    if (value->type != WEIR_TEXT)
        value->scale = (int16_t)take_signed(&at);
    if (tag >= TAG_IN_RAW) {
        value->text = raw + take_number(&at);
    } else if (has_bytes(value)) {
        value->text = at;
        at += value->size;
    } else {
        value->integer = take_signed(&at);
    }
    return at;
}

static const char *take_values(const char *at, const char *raw, weir_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t tag = (uint8_t)*at++;
        if (tag < TAG_TYPED) {
            values[i] = (weir_value){.text = at, .size = tag, .type = WEIR_TEXT};
            at += tag;
        } else {
            at = take_typed(at, tag, raw, &values[i]);
        }
    }
    return at;
}

const char *weir_values_unpack(const char *bytes, weir_value *values, size_t count)
{
    return take_values(bytes, NULL, values, count);
}

static const void *take_address(const char **at, const atomic_uintptr_t *first)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (const void *)(take_number(at) ^ atomic_load_explicit(first, memory_order_relaxed));
}

/* All that comes before a record's names, if it has them, and its values. */
typedef struct head {
    weir_origin origin;
    bool is_fanned;
    const weir_columns *columns; /* NULL if the names follow */
    size_t count;
} head;

static inline const char *take_head(const weir_spill *spill, const char *at, head *taken)
{
    char flags = *at++;

    *taken = (head){.is_fanned = flags & IS_FANNED};
    taken->origin.file = take_address(&at, &spill->first_file);
    taken->origin.line = take_number(&at);
    if (flags & IS_FANNED)
        taken->origin.number = take_number(&at);
    if (flags & HAS_RAW) {
        taken->origin.raw_size = take_number(&at);
        taken->origin.raw = at;
        at += taken->origin.raw_size;
    }
    if (flags & HAS_NAMES) {
        taken->count = take_number(&at);
    } else {
        taken->columns = take_address(&at, &spill->first_columns);
        taken->count = taken->columns->count;
    }
    return at;
}

static const char *take_names(const char *at, weir_name *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weir_value name;
        at = weir_values_unpack(at, &name, 1);
        names[i] = (weir_name){name.text, name.size};
    }
    return at;
}

weir_record *weir_spill_unpack(const weir_spill *spill, const char *bytes, weir_block *block)
{
    head head;
    const char *at = take_head(spill, bytes, &head);

    if (head.columns == NULL) {
        weir_name *names = weir_block_alloc(block, head.count * sizeof *names);
        if (names == NULL)
            return NULL;
        at = take_names(at, names, head.count);
        if ((head.columns = weir_block_columns(block, names, head.count)) == NULL)
            return NULL;
    }

    weir_record *record = weir_block_add(block, head.columns, head.origin.line, head.origin.raw,
                                         head.origin.raw_size);
    if (record == NULL)
        return NULL;
    take_values(at, head.origin.raw, record->values, head.count);
    if (weir__record_of(record)->index == 0)
        block->file = head.origin.file;
    return head.origin.file == block->file ||
                   weir_record_set_file(record, head.origin.file) == WEIR_OK
               ? record
               : NULL;
}

/* The room holds the record, its values and then, if it has its own, its names and columns. */
weir_record *weir_spill_view(const weir_spill *spill, const char *bytes, weir_buffer *room)
{
    head head;
    const char *at = take_head(spill, bytes, &head);
    size_t names_at = sizeof(weir__kept_record) + head.count * sizeof(weir_value);
    size_t columns_at = names_at + (head.columns == NULL ? head.count * sizeof(weir_name) : 0);

    room->size = 0;
    if (weir_buffer_reserve(room, columns_at) == NULL)
        return NULL;
    if (head.columns == NULL) {
        at = take_names(at, (weir_name *)(room->data + names_at), head.count);
        room->size = columns_at;
        char *list = weir_buffer_reserve(
            room, weir__columns_size((weir_name *)(room->data + names_at), head.count));
        if (list == NULL)
            return NULL;
        head.columns = weir__columns_place(list, (weir_name *)(room->data + names_at), head.count);
    }

    weir__kept_record *kept = (weir__kept_record *)room->data;
    kept->record.public = (weir_record){head.columns, (weir_value *)(kept + 1)};
    kept->record.block = NULL;
    kept->record.mark = WEIR__ONWARD;
    kept->record.flags = head.is_fanned ? WEIR__FANNED : 0;
    kept->origin = head.origin;
    take_values(at, head.origin.raw, kept->record.public.values, head.count);
    return &kept->record.public;
}
