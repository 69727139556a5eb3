/* The hash table of every step that holds data by key, with the count of the memory held.
 *
 * Entries keep their address and their order of arrival. A key is plain bytes and its hash is the
 * same in every process, so a table can be split up or exchanged by key. Any number of threads may
 * read a table that none is changing. */
#ifndef WEIR_STEPS_TABLE_H
#define WEIR_STEPS_TABLE_H

#include <weir/context.h>

/** Set `payload_size`, a multiple of 8, and zero the rest. */
typedef struct weir__table {
    size_t payload_size;
    size_t count;
    size_t held; /* bytes, with what the table's owner has charged */
    weir_buffer entries;
    struct weir__slot *slots;
    size_t slot_count;
    struct weir__slab *slab;
} weir__table;

/** The key's payload, or NULL. */
void *weir__table_find(const weir__table *table, const weir_buffer *key);

/** Finds the key's payload, or adds a zeroed one. It fails as weir__table_charge() does. */
weir_status weir__table_enter(weir_context *context, weir__table *table, const weir_record *record,
                              const weir_buffer *key, void **payload, bool *added);

/* Finding a key in a large table is mostly waiting for memory. For several keys, those waits can
 * overlap: first fetch all their slots, then all their entries, then find them. */

bool weir__table_is_large(const weir__table *table);

/** Returns the hash for weir__table_fetch_entry(). The table must not be empty. */
uint64_t weir__table_fetch_slot(const weir__table *table, const weir_buffer *key);
void weir__table_fetch_entry(const weir__table *table, uint64_t hash);

/** The payload of the entry that came `index`th. */
void *weir__table_at(const weir__table *table, size_t index);

/** That entry's key. */
weir_name weir__table_key(const weir__table *table, size_t index);

/** Counts more memory as held. Past max_memory it fails the run by name, at that record. */
weir_status weir__table_charge(weir_context *context, weir__table *table, const weir_record *record,
                               size_t size);

/** Zeroed memory, aligned to 8, that is charged and lasts as long as the table. */
weir_status weir__table_allocate(weir_context *context, weir__table *table,
                                 const weir_record *record, size_t size, void **memory);

/** Leaves it empty, to be filled again. */
void weir__table_free(weir__table *table);

#endif
