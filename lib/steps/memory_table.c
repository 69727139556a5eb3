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

enum { HASH_BITS = 32, LEAST_RANGE = 16, LEAST_SPILLED_RANGE = 512, MOST_RANGE_RECORDS = 32 };

static size_t directory_size(unsigned bits)
{
    return (((size_t)1 << bits) + 1) * sizeof(uint64_t);
}

static size_t range_of(const weir__memory_table *table, uint32_t hash)
{
    return (uint64_t)hash >> (HASH_BITS - table->bits);
}

/* A range has one or two records, or a few more if that would take an eighth of the budget. */
weir_status weir__memory_table_start(weir_context *context, weir__memory_table *table,
                                     uint64_t count)
{
    uint64_t room = weir_context_settings(context)->max_memory / 8;
    unsigned bits = 0;

    while (bits < HASH_BITS && count >> (bits + 1) > 0 &&
           (directory_size(bits + 1) <= room || count >> bits > MOST_RANGE_RECORDS))
        bits++;
    table->bits = bits;
    return directory_size(bits) > room ? weir__bytes_spill(context, &table->directory) : WEIR_OK;
}

weir_status weir__memory_table_add_further(weir_context *context, weir__memory_table *table,
                                           weir_name record)
{
    uint32_t size = (uint32_t)(sizeof size + record.size);
    char *at;
    weir_status status = weir__bytes_extend(context, &table->further, size, &at);

    table->further_count++;
    if (status == WEIR_OK)
        memcpy(mempcpy(at, &size, sizeof size), record.text, record.size);
    return status;
}

static weir_status start_ranges(weir_context *context, weir__memory_table *table, size_t last)
{
    for (; table->ranges_started <= last; table->ranges_started++) {
        char *at;
        weir_status status = weir__bytes_extend(context, &table->directory, sizeof(uint64_t), &at);
        if (status != WEIR_OK)
            return status;
        memcpy(at, &table->entries.size, sizeof(uint64_t));
    }
    return WEIR_OK;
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

    char *at;
    weir_status status = start_ranges(context, table, range_of(table, key.hash));
    if (status != WEIR_OK ||
        (status = weir__bytes_extend(context, &table->entries, head.size, &at)) != WEIR_OK)
        return status;
    at = mempcpy(mempcpy(at, &head, sizeof head), key.bytes, key.size);
    if (span_size > 0)
        at = mempcpy(at, &further, sizeof further);
    memcpy(at, record.text, record.size);
    return WEIR_OK;
}

/* There may have been far fewer keys than records. And one read of a file brings in many entries,
 * so the directory of a table in a file can leave the memory to others. */
static weir_status thin_directory(weir_context *context, weir__memory_table *table)
{
    uint64_t least_range = table->entries.has_spilled ? LEAST_SPILLED_RANGE : LEAST_RANGE;
    unsigned fine_bits = table->bits, bits = fine_bits;

    while (bits > 0 && table->entries.size >> bits < least_range)
        bits--;
    if (bits == fine_bits)
        return WEIR_OK;

    weir__bytes fine = table->directory;
    weir__bytes_window window = {0};
    table->directory = (weir__bytes){0};
    table->bits = bits;

    weir_status status = fine.has_spilled ? weir__bytes_spill(context, &table->directory) : WEIR_OK;
    for (uint64_t at = 0; status == WEIR_OK && at < fine.size;
         at += sizeof(uint64_t) << (fine_bits - bits)) {
        const char *offset;
        status = weir__bytes_at(context, &fine, &window, at, sizeof(uint64_t), &offset);
        if (status == WEIR_OK)
            status = weir__bytes_add(context, &table->directory, offset, sizeof(uint64_t));
    }
    weir_buffer_free(&window.copy);
    weir__bytes_free(&fine);
    return status == WEIR_OK ? weir__bytes_seal(context, &table->directory) : status;
}

weir_status weir__memory_table_seal(weir_context *context, weir__memory_table *table)
{
    weir_status status;

    if ((status = start_ranges(context, table, (size_t)1 << table->bits)) == WEIR_OK &&
        (status = weir__bytes_seal(context, &table->directory)) == WEIR_OK &&
        (status = weir__bytes_seal(context, &table->entries)) == WEIR_OK &&
        (status = weir__bytes_seal(context, &table->further)) == WEIR_OK)
        status = thin_directory(context, table);
    return status;
}

void weir__memory_table_free(weir__memory_table *table)
{
    weir__bytes_free(&table->entries);
    weir__bytes_free(&table->further);
    weir__bytes_free(&table->directory);
    *table = (weir__memory_table){0};
}

void weir__memory_table_prefetch(const weir__memory_table *table, const weir__table_key *keys,
                                 size_t count)
{
    enum { CACHE_LINE = 64, MOST_PREFETCHED = 6 * CACHE_LINE };
    const uint64_t *directory = (const uint64_t *)table->directory.memory;

    if (table->entries.memory == NULL || directory == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&directory[range_of(table, keys[i].hash)]);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *range = &directory[range_of(table, keys[i].hash)];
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
    const char *offsets;
    uint64_t range[2];
    header head;
    weir_status status =
        weir__bytes_at(context, &table->directory, &cursor->directory,
                       range_of(table, key.hash) * sizeof *range, sizeof range, &offsets);

    if (status != WEIR_OK)
        return status;
    memcpy(range, offsets, sizeof range);
    if (key.hash < cursor->hash || cursor->offset < range[0])
        cursor->offset = range[0];
    cursor->hash = key.hash;
    for (uint64_t offset = cursor->offset; offset < range[1]; offset += head.size) {
        status = weir__bytes_item(context, &table->entries, &cursor->entries, offset, entry);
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
