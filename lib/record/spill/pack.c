/* Records as bytes. A record is its origin, its columns and its values. A list of columns and a
 * file's name last as long as the run, so they are stored as addresses, each XORed with the first
 * of its kind to make the usual one a single byte. */
#include "pack.h"

#include <string.h>

enum { HAS_NAMES = 1, HAS_RAW = 2, IS_FANNED = 4 };
enum { HEAD_ROOM = 1 + 5 * WEIR__NUMBER_ROOM };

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

void weir__record_pack(weir_spill *spill, const weir_record *record, const weir_record *content,
                       weir__raw_text raw_text, weir_buffer *out)
{
    const weir_columns *columns = content->columns;
    weir_origin origin = weir_record_origin(record);
    bool has_names = columns->id == 0 && columns != weir__no_columns;
    bool has_raw = raw_text == WEIR__RAW_PACKED && origin.raw != NULL;
    bool is_fanned = weir__record_of(record)->flags & (WEIR__FANNED | WEIR__TWIN);
    weir_name raw = {origin.raw,
                     raw_text != WEIR__RAW_LEFT_OUT && origin.raw != NULL ? origin.raw_size : 0};
    char *at = weir_buffer_reserve(out, HEAD_ROOM + raw.size);

    if (at == NULL)
        return;
    *at++ =
        (char)((has_names ? HAS_NAMES : 0) | (has_raw ? HAS_RAW : 0) | (is_fanned ? IS_FANNED : 0));
    at = weir__put_number(at, shorten(&spill->first_file, origin.file));
    at = weir__put_number(at, origin.line);
    if (is_fanned)
        at = weir__put_number(at, origin.number);
    if (has_raw)
        at = mempcpy(weir__put_number(at, raw.size), raw.text, raw.size);
    at = weir__put_number(at, has_names ? columns->count : shorten(&spill->first_columns, columns));
    out->size = (size_t)(at - out->data);
    if (has_names)
        put_names(columns, out);
    weir__put_values(content->values, columns->count, raw, out);
}

void weir_spill_pack(weir_spill *spill, const weir_record *record, weir_buffer *out)
{
    weir__record_pack(spill, record, record,
                      spill->keeps_raw ? WEIR__RAW_PACKED : WEIR__RAW_LEFT_OUT, out);
}

void weir_spill_pack_as(weir_spill *spill, const weir_record *record, const weir_columns *columns,
                        const weir_value *values, weir_buffer *out)
{
    weir__record_pack(spill, record, &(weir_record){columns, (weir_value *)values},
                      WEIR__RAW_LEFT_OUT, out);
}

/* Unpacking, in the same order. */

static const void *take_address(const char **at, const atomic_uintptr_t *first)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (const void *)(weir__take_number(at) ^
                          atomic_load_explicit(first, memory_order_relaxed));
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
    taken->origin.line = weir__take_number(&at);
    if (flags & IS_FANNED)
        taken->origin.number = weir__take_number(&at);
    if (flags & HAS_RAW) {
        taken->origin.raw_size = weir__take_number(&at);
        taken->origin.raw = at;
        at += taken->origin.raw_size;
    }
    if (flags & HAS_NAMES) {
        taken->count = weir__take_number(&at);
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

static const char *take_columns(const char *at, weir_block *block, head *taken)
{
    weir_name *names = weir_block_alloc(block, taken->count * sizeof *names);

    if (names == NULL)
        return NULL;
    at = take_names(at, names, taken->count);
    taken->columns = weir_block_columns(block, names, taken->count);
    return taken->columns != NULL ? at : NULL;
}

static weir_status add_input(weir_block *block, const weir_columns *columns,
                             const weir_origin *origin)
{
    weir_record *record =
        weir_block_add(block, columns, origin->line, origin->raw, origin->raw_size);

    if (record == NULL)
        return WEIR_NO_MEMORY;
    if (weir__record_of(record)->index == 0)
        block->file = origin->file;
    return origin->file == block->file ? WEIR_OK : weir_record_set_file(record, origin->file);
}

static weir_status add_copy(weir__block *block, const weir_columns *columns)
{
    weir__record *copy = weir__record_clone(block->last, block->last);

    if (copy == NULL)
        return WEIR_NO_MEMORY;
    block->last = copy;
    return copy->public.columns == columns ? WEIR_OK
                                           : weir_record_reshape(&copy->public, columns, NULL);
}

const char *weir__record_unpack(const weir_spill *spill, const char *bytes, weir__block *block,
                                bool is_copy)
{
    head head;
    const char *at = take_head(spill, bytes, &head);

    if (head.columns == NULL && (at = take_columns(at, &block->public, &head)) == NULL)
        return NULL;
    weir_status status = is_copy ? add_copy(block, head.columns)
                                 : add_input(&block->public, head.columns, &head.origin);
    return status == WEIR_OK
               ? weir__take_values(at, block->last->raw, block->last->public.values, head.count)
               : NULL;
}

weir_record *weir_spill_unpack(const weir_spill *spill, const char *bytes, weir_block *block)
{
    weir__block *whole = (weir__block *)block;

    return weir__record_unpack(spill, bytes, whole, false) != NULL ? &whole->last->public : NULL;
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
    weir__take_values(at, head.origin.raw, kept->record.public.values, head.count);
    return &kept->record.public;
}
