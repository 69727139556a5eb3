/* The hash table of a memory store. It has the same form in memory and in a temporary file.
 *
 * There is one entry for each key, with the key's first record. The entries lie one after another
 * in the order of their hashes, and a directory says where each range of hashes starts. A key's
 * further records lie elsewhere, so a key with very many slows no search for another. A range
 * is short however large the table is, so the directory may have to be in a file too.
 *
 * So that it can be built on every core, a table is divided by hash into partitions, each of which
 * has all of the above. Once it is sealed, any number of threads may search it. */
#ifndef WEIR_STEPS_MEMORY_TABLE_H
#define WEIR_STEPS_MEMORY_TABLE_H

#include "memory_bytes.h"

#include <xxhash.h>

/** Bytes from weir__key_add(), which it does not own. */
typedef struct weir__table_key {
    const char *bytes;
    uint32_t size, hash;
} weir__table_key;

static inline weir__table_key weir__table_key_of(const char *bytes, size_t size)
{
    return (weir__table_key){bytes, (uint32_t)size, (uint32_t)XXH3_64bits(bytes, size)};
}

/** One thread at a time builds a partition. */
typedef struct weir__table_partition {
    weir__bytes entries;
    weir__bytes further;   /* items that each hold a packed record */
    weir__bytes directory; /* the offset of the first entry of each range, and of the end */
    uint32_t scale;        /* the number of partitions, which a hash is multiplied by */
    unsigned bits;         /* the top bits of that product's low half, which give its range */

    /* While it is built. */
    double records, pairs;
    size_t ranges_started;
    uint64_t further_start, further_count; /* of the next entry's key */
} weir__table_partition;

/** All zeros is a table that is not started. */
typedef struct weir__memory_table {
    weir_spill *spill; /* of all partitions */
    weir__table_partition *partitions;
    size_t partition_count;

    /* Once it is summed up. */
    bool has_spilled, entries_have_spilled;
    uint64_t size; /* without the directories */
    /* How many records it has, and how many a join with itself would make. Their ratio is the
     * number of matches to expect, if keys are looked for as often as they were stored. */
    double records, pairs;
} weir__memory_table;

/** `count` is at least the number of keys. */
weir_status weir__memory_table_start(weir_context *context, weir__memory_table *table,
                                     uint64_t count, size_t partition_count);

/** The least hash in a partition. */
static inline uint32_t weir__partition_start(size_t index, size_t partition_count)
{
    return (uint32_t)((((uint64_t)index << 32) + partition_count - 1) / partition_count);
}

/** Adds a record that follows the first of the key that will be added next. */
weir_status weir__partition_add_further(weir__table_partition *part, weir_name record,
                                        weir_error *error);

/** Adds a new key with its first record. Hashes must come in rising order. */
weir_status weir__partition_add(weir__table_partition *part, weir__table_key key, weir_name record,
                                weir_error *error);

/** Call this when all keys have been added, and again when all partitions have been sealed. */
void weir__memory_table_sum_up(weir__memory_table *table);

/** `table` is the partition's own. */
weir_status weir__partition_seal(weir__table_partition *part, const weir__memory_table *table,
                                 weir_error *error);

/** Leaves it all zeros. */
void weir__memory_table_free(weir__memory_table *table);

/** One thread's place in a table. All zeros is a new one, and its owner frees the copies. */
typedef struct weir__table_cursor {
    weir__bytes_window directory, entries, further;
    uint64_t offset; /* every entry of its partition before this has a hash below `hash` */
    uint32_t hash;
} weir__table_cursor;

/** For speed alone, before these keys are looked for: the waits for memory can then overlap. */
void weir__memory_table_prefetch(const weir__memory_table *table, const weir__table_key *keys,
                                 size_t count);

/** Gives the key's entry, an item as in memory_bytes.h, or NULL. A table that has spilled is fast
 *  only for keys in the order of their hashes. */
weir_status weir__memory_table_find(weir_context *context, const weir__memory_table *table,
                                    weir__table_cursor *cursor, weir__table_key key,
                                    const char **entry);

/** The records of one key, in input order. */
typedef struct weir__matches {
    const char *record; /* as the store keeps it */
    uint64_t next, end; /* in the `further` of the hash's partition */
    uint32_t hash;
    const char *copied; /* or NULL: a copy of those items, which is read in their place */
} weir__matches;

/** Starts at the first record of an entry, or of a copy of one. That record ends the entry. */
weir__matches weir__matches_of(const char *entry);

/** Moves on to the next record. There is one if `next` is before `end`. */
weir_status weir__matches_advance(weir_context *context, const weir__memory_table *table,
                                  weir__table_cursor *cursor, weir__matches *matches);

#endif
