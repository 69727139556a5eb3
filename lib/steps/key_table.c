#include "key_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SLOTS = 64,
    LARGE_COUNT = 2048,
    CACHE_LINE = 64,
    USUAL_KEY = 32,
    SLAB_SIZE = 64 * 1024
};

/* Its payload follows it, and then its key. */
typedef struct entry {
    size_t key_size;
} entry;

typedef struct weir__slot {
    uint64_t hash;
    entry *entry;
} slot;

typedef struct weir__slab {
    struct weir__slab *older;
    size_t used, size;
    char bytes[];
} slab;

weir_status weir__key_table_charge(weir_context *context, weir__key_table *table,
                                   const weir_record *record, size_t size)
{
    uint64_t limit = weir_context_settings(context)->max_memory;

    table->held += size;
    if (table->held <= limit)
        return WEIR_OK;
    return weir_record_fail(context, record,
                            "holding %zu keys needs more than %" PRIu64
                            " bytes of memory; raise max_memory",
                            table->count + 1, limit);
}

weir_status weir__key_table_allocate(weir_context *context, weir__key_table *table,
                                     const weir_record *record, size_t size, void **memory)
{
    size = (size + 7) & ~(size_t)7;
    weir_status status = weir__key_table_charge(context, table, record, size);
    if (status != WEIR_OK)
        return status;

    slab *from = table->slab;
    if (from == NULL || from->size - from->used < size) {
        /* Something large gets a slab of its own, behind the one in use, so little goes unused. */
        bool large = size > SLAB_SIZE / 16;
        slab **place = large && from != NULL ? &from->older : &table->slab;
        from = calloc(1, sizeof *from + (large ? size : SLAB_SIZE));
        if (from == NULL)
            return WEIR_NO_MEMORY;
        *from = (slab){.older = *place, .size = large ? size : SLAB_SIZE};
        *place = from;
    }
    *memory = from->bytes + from->used;
    from->used += size;
    return WEIR_OK;
}

static char *key_of(const weir__key_table *table, entry *found)
{
    return (char *)(found + 1) + table->payload_size;
}

/* The key's slot, or the empty one where it belongs. */
static slot *probe(const weir__key_table *table, const weir__key *key)
{
    for (size_t i = key->hash;; i++) {
        slot *at = &table->slots[i & (table->slot_count - 1)];
        if (at->entry == NULL ||
            (at->hash == key->hash && at->entry->key_size == key->size &&
             (key->size == 0 || memcmp(key_of(table, at->entry), key->bytes, key->size) == 0)))
            return at;
    }
}

void *weir__key_table_find(const weir__key_table *table, const weir__key *key)
{
    if (table->count == 0)
        return NULL;
    entry *found = probe(table, key)->entry;
    return found != NULL ? found + 1 : NULL;
}

static void prefetch_entry(const weir__key_table *table, uint64_t hash)
{
    size_t mask = table->slot_count - 1, at = hash & mask;

    while (table->slots[at].entry != NULL && table->slots[at].hash != hash)
        at = (at + 1) & mask;

    entry *found = table->slots[at].entry;
    size_t size = sizeof *found + table->payload_size + USUAL_KEY;
    if (found == NULL)
        return;
    for (size_t i = 0; i < size; i += CACHE_LINE)
        __builtin_prefetch((char *)found + i);
    __builtin_prefetch((char *)found + size - 1);
}

void weir__key_table_prefetch(const weir__key_table *table, const weir__key *keys, size_t count)
{
    if (table->count < LARGE_COUNT)
        return;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&table->slots[keys[i].hash & (table->slot_count - 1)]);
    for (size_t i = 0; i < count; i++)
        prefetch_entry(table, keys[i].hash);
}

static weir_status grow(weir_context *context, weir__key_table *table, const weir_record *record)
{
    size_t count = table->slot_count == 0 ? FIRST_SLOTS : 2 * table->slot_count;
    weir_status status = weir__key_table_charge(
        context, table, record, (count - table->slot_count) * (sizeof(slot) + sizeof(entry *)));
    if (status != WEIR_OK)
        return status;
    slot *slots = calloc(count, sizeof *slots);
    if (slots == NULL)
        return WEIR_NO_MEMORY;

    for (size_t i = 0; i < table->slot_count; i++) {
        if (table->slots[i].entry == NULL)
            continue;
        size_t at = table->slots[i].hash;
        while (slots[at & (count - 1)].entry != NULL)
            at++;
        slots[at & (count - 1)] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    return WEIR_OK;
}

static weir_status add(weir_context *context, weir__key_table *table, const weir_record *record,
                       const weir__key *key, entry **added)
{
    void *memory = NULL;
    weir_status status = weir__key_table_allocate(
        context, table, record, sizeof(entry) + table->payload_size + key->size, &memory);

    if (status != WEIR_OK)
        return status;
    weir_buffer_append(&table->entries, &memory, sizeof memory);
    if (table->entries.failed)
        return WEIR_NO_MEMORY;
    *added = memory;
    (*added)->key_size = key->size;
    if (key->size > 0)
        memcpy(key_of(table, *added), key->bytes, key->size);
    table->count++;
    return WEIR_OK;
}

weir_status weir__key_table_enter(weir_context *context, weir__key_table *table,
                                  const weir_record *record, const weir__key *key, void **payload,
                                  bool *added)
{
    bool is_crowded = table->count >= table->slot_count / 4 * 3;
    weir_status status = is_crowded ? grow(context, table, record) : WEIR_OK;

    if (status != WEIR_OK)
        return status;
    slot *at = probe(table, key);
    *added = at->entry == NULL;
    if (*added) {
        at->hash = key->hash;
        status = add(context, table, record, key, &at->entry);
    }
    if (status == WEIR_OK)
        *payload = at->entry + 1;
    return status;
}

void *weir__key_table_at(const weir__key_table *table, size_t index)
{
    return ((entry **)table->entries.data)[index] + 1;
}

weir_name weir__key_table_key(const weir__key_table *table, size_t index)
{
    entry *found = ((entry **)table->entries.data)[index];

    return (weir_name){key_of(table, found), found->key_size};
}

void weir__key_table_free(weir__key_table *table)
{
    while (table->slab != NULL) {
        slab *older = table->slab->older;
        free(table->slab);
        table->slab = older;
    }
    free(table->slots);
    weir_buffer_free(&table->entries);
    *table = (weir__key_table){.payload_size = table->payload_size};
}
