#include "chunk.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    /* With fewer uses of each value than this, compression alone does about as well. */
    LEAST_USES = 8,
    MOST_BYTES = 1 << 20,
    /* Values that crowd one place in the table get no dictionary, so time stays linear. */
    MOST_PROBES = 200,
};

typedef struct entry {
    const uint8_t *bytes;
    uint32_t size, hash;
} entry;

typedef struct table {
    uint32_t *slots; /* one more than an entry's index, or 0 */
    size_t mask;
    entry *entries;
    size_t count, most;
} table;

/* Returns false if the table will take no more. */
static inline bool enter(table *known, pq_bytes value, uint32_t *index)
{
    entry own = {value.at, (uint32_t)pq_left(&value),
                 (uint32_t)XXH3_64bits(value.at, pq_left(&value))};

    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t *slot = &known->slots[(own.hash + probe) & known->mask];
        if (*slot == 0) {
            if (known->count == known->most)
                return false;
            known->entries[known->count] = own;
            *slot = (uint32_t)++known->count;
        }
        const entry *other = &known->entries[ *index = *slot - 1];
        if (other->hash == own.hash && other->size == own.size &&
            memcmp(other->bytes, own.bytes, own.size) == 0)
            return true;
    }
    return false;
}

static bool fill(const pq_node *leaf, pq_slice rows, table *known, uint32_t *indices,
                 pq_vector *distinct)
{
    size_t bytes = 0;

    for (size_t i = 0; i < rows.values; i++)
        if (!enter(known, pq_slice_next_value(leaf, &rows), &indices[i]))
            return false;
    for (size_t i = 0; i < known->count; i++)
        bytes += known->entries[i].size;
    for (size_t i = 0; i < known->count && bytes <= MOST_BYTES; i++) {
        const entry *each = &known->entries[i];
        pq_vector_append(
            leaf, distinct,
            &(pq_slice){
                .lengths = &each->size, .data = each->bytes, .values = 1, .data_size = each->size});
    }
    return bytes <= MOST_BYTES;
}

bool pq_dictionary_build(const pq_node *leaf, pq_slice rows, pq_vector *distinct,
                         weir_buffer *indices)
{
    table known = {.most = pq_min(rows.values / LEAST_USES, MOST_BYTES / sizeof(entry))};

    if (known.most == 0 || leaf->physical == PQ_BIT)
        return false;
    known.mask = ((size_t)2 << pq_bit_width(known.most)) - 1;
    known.slots = calloc(known.mask + 1, sizeof *known.slots);
    known.entries = malloc(known.most * sizeof *known.entries);
    indices->failed |= known.slots == NULL || known.entries == NULL;

    uint32_t *room = (uint32_t *)weir_buffer_reserve(indices, rows.values * sizeof *room);
    bool pays = room != NULL && known.slots != NULL && known.entries != NULL &&
                fill(leaf, rows, &known, room, distinct);
    free(known.slots);
    free(known.entries);
    return pays;
}
