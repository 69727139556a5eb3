/* The hash table of a memory store. It has the same form in memory and in a temporary file.
 *
 * There is one entry for each key, with the key's first record. The entries lie one after another
 * in the order of their hashes, and a directory says where each range of hashes starts. A key's
 * further records lie elsewhere, so a key with very many slows no search for another. A range
 * is short however large the table is, so the directory may have to be in a file too.
 *
 * One thread builds a table and seals it. After that any number may search it. */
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

/** All zeros is a table that is not started. */
typedef struct weir__memory_table {
    weir__bytes entries;
    weir__bytes further;   /* items that each hold a packed record */
    weir__bytes directory; /* the offset of the first entry of each range, and of the end */
    unsigned bits;         /* the top bits of a hash that give its range */
    /* How many records it has, and how many a join with itself would make. Their ratio is the
     * number of matches to expect, if keys are looked for as often as they were stored. */
    double records, pairs;

    /* While it is built. */
    uint64_t further_count; /* of the next entry's key */
    size_t ranges_started;
    uint64_t further_start; /* of the next entry's key */
} weir__memory_table;

/** `count` is at least the number of keys. */
weir_status weir__memory_table_start(weir_context *context, weir__memory_table *table,
                                     uint64_t count);

/** Adds a record that follows the first of the key that will be added next. */
weir_status weir__memory_table_add_further(weir_context *context, weir__memory_table *table,
                                           weir_name record);

/** Adds a new key with its first record. Hashes must come in rising order. */
weir_status weir__memory_table_add(weir_context *context, weir__memory_table *table,
                                   weir__table_key key, weir_name record);

weir_status weir__memory_table_seal(weir_context *context, weir__memory_table *table);

static inline bool weir__memory_table_has_spilled(const weir__memory_table *table)
{
    return table->entries.has_spilled || table->further.has_spilled || table->directory.has_spilled;
}

/** Leaves it all zeros. */
void weir__memory_table_free(weir__memory_table *table);

/** One thread's place in a table. All zeros is a new one, and its owner frees the copies. */
typedef struct weir__table_cursor {
    weir__bytes_window directory, entries, further;
    uint64_t offset; /* every entry before this has a hash below `hash` */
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
    uint64_t next, end; /* in the table's `further` */
    const char *copied; /* or NULL: a copy of those items, which is read in their place */
} weir__matches;

/** Starts at the first record of an entry, or of a copy of one. That record ends the entry. */
weir__matches weir__matches_of(const char *entry);

/** Moves on to the next record. There is one if `next` is before `end`. */
weir_status weir__matches_advance(weir_context *context, const weir__memory_table *table,
                                  weir__table_cursor *cursor, weir__matches *matches);

#endif
