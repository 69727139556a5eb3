#include "memory_table.h"

#include <stdlib.h>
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

static const weir__table_partition *partition_of(const weir__memory_table *table, uint32_t hash)
{
    return &table->partitions[(uint64_t)hash * table->partition_count >> HASH_BITS];
}

static size_t range_of(const weir__table_partition *part, uint32_t hash)
{
    return (uint64_t)(uint32_t)(hash * part->scale) >> (HASH_BITS - part->bits);
}

/* A range has one or two records, or a few more if the directory would pass its room. */
static weir_status start_partition(weir__table_partition *part, weir_spill *spill, uint64_t count,
                                   uint64_t room, weir_error *error)
{
    part->entries.spill = part->further.spill = part->directory.spill = spill;
    while (part->bits < HASH_BITS && count >> (part->bits + 1) > 0 &&
           (directory_size(part->bits + 1) <= room || count >> part->bits > MOST_RANGE_RECORDS))
        part->bits++;
    return directory_size(part->bits) > room ? weir__bytes_spill(&part->directory, error) : WEIR_OK;
}

weir_status weir__memory_table_start(weir_context *context, weir__memory_table *table,
                                     uint64_t count, size_t partition_count)
{
    uint64_t room = weir_context_settings(context)->max_memory / 8;

    if ((table->partitions = calloc(partition_count, sizeof *table->partitions)) == NULL)
        return WEIR_NO_MEMORY;
    table->partition_count = partition_count;

    weir_status status = weir_spill_create(context, &table->spill);
    for (size_t i = 0; status == WEIR_OK && i < partition_count; i++) {
        table->partitions[i].scale = (uint32_t)partition_count;
        status = start_partition(&table->partitions[i], table->spill, count / partition_count,
                                 room / partition_count, weir_context_error(context));
    }
    return status;
}

weir_status weir__partition_add_further(weir__table_partition *part, weir_name record,
                                        weir_error *error)
{
    part->further_count++;
    return weir__bytes_add_item(&part->further, record, error);
}

static weir_status start_ranges(weir__table_partition *part, size_t last, weir_error *error)
{
    for (; part->ranges_started <= last; part->ranges_started++) {
        char *at;
        weir_status status = weir__bytes_extend(&part->directory, sizeof(uint64_t), &at, error);
        if (status != WEIR_OK)
            return status;
        memcpy(at, &part->entries.size, sizeof(uint64_t));
    }
    return WEIR_OK;
}

weir_status weir__partition_add(weir__table_partition *part, weir__table_key key, weir_name record,
                                weir_error *error)
{
    span further = {part->further_start, part->further.size};
    size_t span_size = further.end > further.start ? sizeof further : 0;
    header head = {.size = (uint32_t)(sizeof head + key.size + span_size + record.size),
                   .hash = key.hash,
                   .key_size = key.size & INT32_MAX,
                   .has_further = span_size > 0};
    double count = (double)(part->further_count + 1);

    part->records += count;
    part->pairs += count * count;
    part->further_count = 0;
    part->further_start = further.end;

    char *at;
    weir_status status = start_ranges(part, range_of(part, key.hash), error);
    if (status != WEIR_OK ||
        (status = weir__bytes_extend(&part->entries, head.size, &at, error)) != WEIR_OK)
        return status;
    at = mempcpy(mempcpy(at, &head, sizeof head), key.bytes, key.size);
    if (span_size > 0)
        at = mempcpy(at, &further, sizeof further);
    memcpy(at, record.text, record.size);
    return WEIR_OK;
}

/* There may have been far fewer keys than records. And one read of a file brings in many entries,
 * so the directory of a table in a file can leave the memory to others. */
static weir_status thin_directory(weir__table_partition *part, weir_error *error)
{
    uint64_t least_range = part->entries.has_spilled ? LEAST_SPILLED_RANGE : LEAST_RANGE;
    unsigned fine_bits = part->bits;

    while (part->bits > 0 && part->entries.size >> part->bits < least_range)
        part->bits--;
    if (part->bits == fine_bits)
        return WEIR_OK;

    weir__bytes *fine = &part->directory, thin = {.spill = fine->spill};
    weir__bytes_window window = {0};
    weir_status status = fine->has_spilled ? weir__bytes_spill(&thin, error) : WEIR_OK;
    for (uint64_t at = 0; status == WEIR_OK && at < fine->size;
         at += sizeof(uint64_t) << (fine_bits - part->bits)) {
        const char *offset;
        status = weir__bytes_at(fine, &window, at, sizeof(uint64_t), &offset, error);
        if (status == WEIR_OK)
            status = weir__bytes_add(&thin, offset, sizeof(uint64_t), error);
    }
    weir_buffer_free(&window.copy);
    weir__bytes_free(fine);
    *fine = thin;
    return status == WEIR_OK ? weir__bytes_seal(fine, error) : status;
}

/* If some entries are in a file, lookups do better with the memory of the rest. */
weir_status weir__partition_seal(weir__table_partition *part, const weir__memory_table *table,
                                 weir_error *error)
{
    weir_status status =
        table->entries_have_spilled ? weir__bytes_spill(&part->entries, error) : WEIR_OK;

    if (status == WEIR_OK &&
        (status = start_ranges(part, (size_t)1 << part->bits, error)) == WEIR_OK &&
        (status = weir__bytes_seal(&part->directory, error)) == WEIR_OK &&
        (status = weir__bytes_seal(&part->entries, error)) == WEIR_OK &&
        (status = weir__bytes_seal(&part->further, error)) == WEIR_OK)
        status = thin_directory(part, error);
    return status;
}

void weir__memory_table_sum_up(weir__memory_table *table)
{
    table->size = 0;
    table->records = table->pairs = 0;
    table->has_spilled = false;
    for (size_t i = 0; i < table->partition_count; i++) {
        const weir__table_partition *part = &table->partitions[i];
        table->entries_have_spilled |= part->entries.has_spilled;
        table->has_spilled |=
            part->entries.has_spilled || part->further.has_spilled || part->directory.has_spilled;
        table->size += part->entries.size + part->further.size;
        table->records += part->records;
        table->pairs += part->pairs;
    }
}

void weir__memory_table_free(weir__memory_table *table)
{
    for (size_t i = 0; i < table->partition_count; i++) {
        weir__bytes_free(&table->partitions[i].entries);
        weir__bytes_free(&table->partitions[i].further);
        weir__bytes_free(&table->partitions[i].directory);
    }
    free(table->partitions);
    weir_spill_destroy(table->spill);
    *table = (weir__memory_table){0};
}

static const uint64_t *range_in_memory(const weir__table_partition *part, uint32_t hash)
{
    return (const uint64_t *)part->directory.memory + range_of(part, hash);
}

void weir__memory_table_prefetch(const weir__memory_table *table, const weir__table_key *keys,
                                 size_t count)
{
    enum { CACHE_LINE = 64, MOST_PREFETCHED = 6 * CACHE_LINE };

    for (size_t i = 0; i < count; i++) {
        const weir__table_partition *part = partition_of(table, keys[i].hash);
        if (part->entries.memory == NULL || part->directory.memory == NULL)
            count = i;
        else
            __builtin_prefetch(range_in_memory(part, keys[i].hash));
    }
    for (size_t i = 0; i < count; i++) {
        const weir__table_partition *part = partition_of(table, keys[i].hash);
        const uint64_t *range = range_in_memory(part, keys[i].hash);
        uint64_t end =
            range[1] - range[0] < MOST_PREFETCHED ? range[1] : range[0] + MOST_PREFETCHED;
        for (uint64_t at = range[0] / CACHE_LINE * CACHE_LINE; at < end; at += CACHE_LINE)
            __builtin_prefetch(part->entries.memory + at);
    }
}

weir_status weir__memory_table_find(weir_context *context, const weir__memory_table *table,
                                    weir__table_cursor *cursor, weir__table_key key,
                                    const char **entry)
{
    const weir__table_partition *part = partition_of(table, key.hash);
    weir_error *error = weir_context_error(context);
    const char *offsets;
    uint64_t range[2];
    header head;
    weir_status status =
        weir__bytes_at(&part->directory, &cursor->directory,
                       range_of(part, key.hash) * sizeof *range, sizeof range, &offsets, error);

    if (status != WEIR_OK)
        return status;
    memcpy(range, offsets, sizeof range);
    if (key.hash < cursor->hash || cursor->offset < range[0] ||
        partition_of(table, cursor->hash) != part)
        cursor->offset = range[0];
    cursor->hash = key.hash;
    for (uint64_t offset = cursor->offset; offset < range[1]; offset += head.size) {
        status = weir__bytes_item(&part->entries, &cursor->entries, offset, entry, error);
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
    return (weir__matches){entry, further.start, further.end, head.hash, NULL};
}

weir_status weir__matches_advance(weir_context *context, const weir__memory_table *table,
                                  weir__table_cursor *cursor, weir__matches *matches)
{
    const weir__bytes *further = &partition_of(table, matches->hash)->further;
    const char *item = matches->copied;
    weir_status status = item != NULL ? WEIR_OK
                                      : weir__bytes_item(further, &cursor->further, matches->next,
                                                         &item, weir_context_error(context));

    if (status == WEIR_OK) {
        matches->record = item + sizeof(uint32_t);
        matches->next += weir__item_size(item);
        matches->copied = matches->copied != NULL ? item + weir__item_size(item) : NULL;
    }
    return status;
}
