#include "memory_table.h"

#include <string.h>

/* An entry is this header, the key, the span of its further records if it has any, and its first
 * record. */
typedef struct header {
    uint32_t size, hash;
    uint32_t key_size : 31, has_further : 1;
} header;

typedef struct span {
    uint64_t start, end;
} span;

enum { HASH_BITS = 32, LEAST_RANGE = 16, LEAST_SPILLED_RANGE = 512 };

static size_t directory_size(unsigned bits)
{
    return (((size_t)1 << bits) + 1) * sizeof(uint64_t);
}

static size_t range_of(const weir__memory_table *table, uint32_t hash)
{
    return (uint64_t)hash >> (HASH_BITS - table->bits);
}

static weir_status make_directory(weir__memory_table *table, unsigned bits)
{
    if ((table->directory = weir_spill_map(directory_size(bits))) == NULL)
        return WEIR_NO_MEMORY;
    table->bits = bits;
    weir_spill_charge(table->spill, directory_size(bits));
    return WEIR_OK;
}

/* A range has one or two entries, unless that would take more than an eighth of the budget. */
weir_status weir__memory_table_start(weir_context *context, weir__memory_table *table,
                                     uint64_t count)
{
    uint64_t room = weir_context_settings(context)->max_memory / 8;
    weir_status status = weir_spill_create(context, &table->spill);
    unsigned bits = 0;

    while (bits < HASH_BITS && count >> (bits + 1) > 0 && directory_size(bits + 1) <= room)
        bits++;
    return status == WEIR_OK ? make_directory(table, bits) : status;
}

static weir_status add_scratch(weir_context *context, weir__memory_table *table, weir__bytes *to)
{
    return table->scratch.failed
               ? WEIR_NO_MEMORY
               : weir__bytes_add(context, to, table->scratch.data, table->scratch.size);
}

weir_status weir__memory_table_add_further(weir_context *context, weir__memory_table *table,
                                           weir_name record)
{
    uint32_t size = (uint32_t)(sizeof size + record.size);

    table->further_count++;
    table->scratch.size = 0;
    weir_buffer_append(&table->scratch, &size, sizeof size);
    weir_buffer_append(&table->scratch, record.text, record.size);
    return add_scratch(context, table, &table->further);
}

static void start_ranges(weir__memory_table *table, size_t last)
{
    while (table->ranges_started <= last)
        table->directory[table->ranges_started++] = table->entries.size;
}

weir_status weir__memory_table_add(weir_context *context, weir__memory_table *table,
                                   weir__table_key key, weir_name record)
{
    span further = {table->further_start, table->further.size};
    size_t span_size = further.end > further.start ? sizeof further : 0;
    header head = {.size = (uint32_t)(sizeof head + key.size + span_size + record.size),
                   .hash = key.hash,
                   .key_size = key.size & INT32_MAX,
                   .has_further = span_size > 0};
    double count = (double)(table->further_count + 1);

    table->records += count;
    table->pairs += count * count;
    table->further_count = 0;
    table->further_start = further.end;
    start_ranges(table, range_of(table, key.hash));
    table->scratch.size = 0;

    char *at = weir_buffer_reserve(&table->scratch, head.size);
    if (at == NULL)
        return WEIR_NO_MEMORY;
    at = mempcpy(mempcpy(at, &head, sizeof head), key.bytes, key.size);
    memcpy(mempcpy(at, &further, span_size), record.text, record.size);
    table->scratch.size = head.size;
    return add_scratch(context, table, &table->entries);
}

/* There may have been far fewer keys than records. And a table in a file is mostly read in order,
 * so its directory can leave the memory to others. */
static weir_status thin_directory(weir_context *context, weir__memory_table *table)
{
    bool has_spilled = table->entries.has_spilled;
    uint64_t room = has_spilled ? weir_context_settings(context)->max_memory / 128 : UINT64_MAX;
    uint64_t least_range = has_spilled ? LEAST_SPILLED_RANGE : LEAST_RANGE;
    uint64_t *fine = table->directory;
    unsigned fine_bits = table->bits, bits = fine_bits;

    while (bits > 0 && (table->entries.size >> bits < least_range || directory_size(bits) > room))
        bits--;
    if (bits == fine_bits)
        return WEIR_OK;

    weir_status status = make_directory(table, bits);
    for (size_t i = 0; status == WEIR_OK && i <= (size_t)1 << bits; i++)
        table->directory[i] = fine[i << (fine_bits - bits)];
    weir_spill_unmap(fine, directory_size(fine_bits));
    weir_spill_release(table->spill, directory_size(fine_bits));
    return status;
}

weir_status weir__memory_table_seal(weir_context *context, weir__memory_table *table)
{
    weir_status status = weir__bytes_seal(context, &table->entries);

    start_ranges(table, (size_t)1 << table->bits);
    weir_buffer_free(&table->scratch);
    if (status == WEIR_OK)
        status = weir__bytes_seal(context, &table->further);
    return status == WEIR_OK ? thin_directory(context, table) : status;
}

void weir__memory_table_free(weir__memory_table *table)
{
    weir__bytes_free(&table->entries);
    weir__bytes_free(&table->further);
    weir_spill_unmap(table->directory, directory_size(table->bits));
    weir_spill_destroy(table->spill);
    weir_buffer_free(&table->scratch);
    *table = (weir__memory_table){0};
}

void weir__memory_table_prefetch(const weir__memory_table *table, const weir__table_key *keys,
                                 size_t count)
{
    enum { CACHE_LINE = 64, MOST_PREFETCHED = 6 * CACHE_LINE };

    if (table->entries.memory == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&table->directory[range_of(table, keys[i].hash)]);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *range = &table->directory[range_of(table, keys[i].hash)];
        uint64_t end =
            range[1] - range[0] < MOST_PREFETCHED ? range[1] : range[0] + MOST_PREFETCHED;
        for (uint64_t at = range[0] / CACHE_LINE * CACHE_LINE; at < end; at += CACHE_LINE)
            __builtin_prefetch(table->entries.memory + at);
    }
}

weir_status weir__memory_table_find(weir_context *context, const weir__memory_table *table,
                                    weir__table_cursor *cursor, weir__table_key key,
                                    const char **entry)
{
    const uint64_t *range = &table->directory[range_of(table, key.hash)];
    header head;

    if (key.hash < cursor->hash || cursor->offset < range[0])
        cursor->offset = range[0];
    cursor->hash = key.hash;
    for (uint64_t offset = cursor->offset; offset < range[1]; offset += head.size) {
        weir_status status =
            weir__bytes_item(context, &table->entries, &cursor->entries, offset, entry);
        if (status != WEIR_OK)
            return status;
        memcpy(&head, *entry, sizeof head);
        if (head.hash > key.hash)
            break;
        if (head.hash < key.hash)
            cursor->offset = offset + head.size;
        else if (head.key_size == key.size &&
                 memcmp(*entry + sizeof head, key.bytes, key.size) == 0)
            return WEIR_OK;
    }
    *entry = NULL;
    return WEIR_OK;
}

weir__matches weir__matches_of(const char *entry)
{
    span further = {0};
    header head;

    memcpy(&head, entry, sizeof head);
    entry += sizeof head + head.key_size;
    if (head.has_further) {
        memcpy(&further, entry, sizeof further);
        entry += sizeof further;
    }
    return (weir__matches){entry, further.start, further.end, NULL};
}

weir_status weir__matches_advance(weir_context *context, const weir__memory_table *table,
                                  weir__table_cursor *cursor, weir__matches *matches)
{
    const char *item = matches->copied;
    weir_status status = item != NULL ? WEIR_OK
                                      : weir__bytes_item(context, &table->further, &cursor->further,
                                                         matches->next, &item);

    if (status == WEIR_OK) {
        matches->record = item + sizeof(uint32_t);
        matches->next += weir__item_size(item);
        matches->copied = matches->copied != NULL ? item + weir__item_size(item) : NULL;
    }
    return status;
}
