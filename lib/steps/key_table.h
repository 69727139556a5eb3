/* The hash table of every step that holds data by key, with the count of the memory held.
 *
 * Entries keep their address and their order of arrival. A key is plain bytes and its hash is the
 * same in every process, so a table can be split up or exchanged by key. Any number of threads may
 * read a table that none is changing. */
#ifndef WEIR_STEPS_KEY_TABLE_H
#define WEIR_STEPS_KEY_TABLE_H

#include <weir/context.h>
#include <xxhash.h>

/** Bytes that stand for a key, and which it does not own. See key.h for how they are made. */
typedef struct weir__key {
    const char *bytes;
    size_t size;
    uint64_t hash;
} weir__key;

static inline weir__key weir__key_of(const char *bytes, size_t size)
{
    return (weir__key){bytes, size, XXH3_64bits(bytes, size)};
}

/** Set `payload_size`, a multiple of 8, and zero the rest. */
typedef struct weir__key_table {
    size_t payload_size;
    size_t count;
    size_t held; /* bytes, with what the table's owner has charged */
    weir_buffer entries;
    struct weir__slot *slots;
    size_t slot_count;
    struct weir__slab *slab;
} weir__key_table;

/** The key's payload, or NULL. */
void *weir__key_table_find(const weir__key_table *table, const weir__key *key);

/** Finds the key's payload, or adds a zeroed one. It fails as weir__key_table_charge() does. */
weir_status weir__key_table_enter(weir_context *context, weir__key_table *table,
                                  const weir_record *record, const weir__key *key, void **payload,
                                  bool *added);

/** For speed alone, before these keys are looked for. Finding a key in a large table is mostly
 *  waiting for memory, and for several keys those waits can overlap. */
void weir__key_table_prefetch(const weir__key_table *table, const weir__key *keys, size_t count);

/** The payload of the entry that came `index`th. */
void *weir__key_table_at(const weir__key_table *table, size_t index);

/** That entry's key. */
weir_name weir__key_table_key(const weir__key_table *table, size_t index);

/** Counts more memory as held. Past max_memory it fails the run by name, at that record. */
weir_status weir__key_table_charge(weir_context *context, weir__key_table *table,
                                   const weir_record *record, size_t size);

/** Zeroed memory, aligned to 8, that is charged and lasts as long as the table. */
weir_status weir__key_table_allocate(weir_context *context, weir__key_table *table,
                                     const weir_record *record, size_t size, void **memory);

/** Leaves it empty, to be filled again. */
void weir__key_table_free(weir__key_table *table);

#endif
