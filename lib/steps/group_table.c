/* Open addressing. A slot holds the low half of a hash above a group's offset in units of 8 bytes,
 * plus one so that an empty slot is zero. */
#include "group_table.h"

#include <xxhash.h>

enum {
    FIRST_SLOTS = 16,
    FIRST_CAPACITY = 256,
    UNIT = 8,
    CACHE_LINE = 64,
    WRITTEN_SOON = 8 * CACHE_LINE,
    LARGE_COUNT = 1024,
    READY_AHEAD = 32 << 10,
    SMALL_PART = 1024
};

static const uint64_t MOST_CAPACITY = (uint64_t)UNIT << 31;

size_t weir__groups_hash(weir__groups *groups, weir__hashed *hashed, size_t most)
{
    size_t count = 0;

    for (const weir__group *group; count < most && (group = weir__groups_next(groups)) != NULL;)
        hashed[count++] = (weir__hashed){group, XXH3_64bits(group->bytes, group->key_size)};
    return count;
}

static uint64_t slot_for(uint64_t hash, size_t offset)
{
    return hash << 32 | (offset / UNIT + 1);
}

static bool has_hash(uint64_t slot, uint64_t hash)
{
    return slot >> 32 == (uint32_t)hash;
}

static weir__group *group_at(const weir__group_table *table, uint64_t slot)
{
    return (void *)(table->bytes + ((size_t)(uint32_t)slot - 1) * UNIT);
}

/* The key's slot, or the empty one where it belongs. */
static uint64_t *probe(const weir__group_table *table, const weir__hashed *item)
{
    const weir__group *wanted = item->group;

    for (size_t i = (uint32_t)item->hash;; i++) {
        uint64_t *slot = &table->slots[i & (table->slot_count - 1)];
        if (*slot == 0)
            return slot;
        if (!has_hash(*slot, item->hash))
            continue;

        const weir__group *group = group_at(table, *slot);
        if (group->key_size == wanted->key_size &&
            memcmp(group->bytes, wanted->bytes, wanted->key_size) == 0)
            return slot;
    }
}

void weir__group_table_prefetch(const weir__group_table *table, const weir__hashed *items,
                                size_t count)
{
    size_t mask = table->slot_count - 1;

    if (table->count < LARGE_COUNT)
        return;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&table->slots[items[i].hash & mask]);
        __builtin_prefetch(items[i].group);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = items[i].hash & mask;
        while (table->slots[at] != 0 && !has_hash(table->slots[at], items[i].hash))
            at = (at + 1) & mask;
        if (table->slots[at] == 0)
            continue;

        const char *found = (const char *)group_at(table, table->slots[at]);
        __builtin_prefetch(found);
        __builtin_prefetch(found + CACHE_LINE - 1);
    }
}

bool weir__group_table_has(const weir__group_table *table, const weir__hashed *item)
{
    return table->count > 0 && *probe(table, item) != 0;
}

static size_t held_by(const weir__group_table *table)
{
    return table->capacity + table->slot_count * sizeof *table->slots;
}

static bool may_take(weir__group_table *table, size_t more)
{
    size_t held = held_by(table) + more;

    if (table->count >= 2 && (held > table->most || held > MOST_CAPACITY))
        return false;
    if (table->count >= 2 && held > table->assured)
        return weir_spill_reserve(table->spill, more);
    weir_spill_charge(table->spill, more);
    return true;
}

static weir_status grow_slots(weir__group_table *table)
{
    size_t count = table->slot_count == 0 ? FIRST_SLOTS : 2 * table->slot_count;
    size_t more = (count - table->slot_count) * sizeof *table->slots;

    if (!may_take(table, more))
        return WEIR__FULL;

    uint64_t *slots = weir_spill_map(count * sizeof *slots);
    if (slots == NULL) {
        weir_spill_release(table->spill, more);
        return WEIR_NO_MEMORY;
    }
    /* A new page that is read before it is written faults twice, and interrupts the other cores. */
    weir_spill_populate(slots, count * sizeof *slots);
    explicit_bzero(slots, count * sizeof *slots);
    for (size_t i = 0; i < table->slot_count; i++) {
        size_t at = table->slots[i] >> 32;
        if (table->slots[i] == 0)
            continue;
        while (slots[at & (count - 1)] != 0)
            at++;
        slots[at & (count - 1)] = table->slots[i];
    }
    weir_spill_unmap(table->slots, table->slot_count * sizeof *slots);
    table->slots = slots;
    table->slot_count = count;
    return WEIR_OK;
}

/* This may move the groups. If `may_refuse`, the table may prove to be full. */
static weir_status grow_bytes(weir__group_table *table, size_t more, bool may_refuse)
{
    if (!may_refuse)
        weir_spill_charge(table->spill, more);
    else if (!may_take(table, more))
        return WEIR__FULL;

    char *bytes = weir_spill_remap(table->bytes, table->capacity, table->capacity + more);
    if (bytes == NULL) {
        weir_spill_release(table->spill, more);
        return WEIR_NO_MEMORY;
    }
    table->bytes = bytes;
    table->capacity += more;
    return WEIR_OK;
}

static inline weir_status make_room(weir__group_table *table, size_t size)
{
    if (size <= table->capacity - table->size)
        return WEIR_OK;

    size_t larger = table->capacity / 2 * 3 + 1 + (size > FIRST_CAPACITY ? size : FIRST_CAPACITY);
    /* Each move is costly, so a table that is small beside the budget takes longer strides. */
    if (4 * table->capacity > larger && 4 * table->capacity < table->most / 2 &&
        4 * table->capacity < weir_spill_allowance(table->spill) / SMALL_PART)
        larger = 4 * table->capacity;
    return grow_bytes(table, larger - table->capacity, true);
}

static bool is_crowded(const weir__group_table *table)
{
    return table->count >= table->slot_count / 8 * 5;
}

static void make_ready(const weir__group_table *table, size_t offset)
{
    size_t left = table->capacity - offset;

    weir_spill_populate(table->bytes + offset, left < READY_AHEAD ? left : READY_AHEAD);
}

static weir_status add_at(weir__group_table *table, uint64_t *slot, const weir__hashed *item)
{
    size_t size = weir__group_size(item->group);
    weir_status status = make_room(table, size);

    if (status != WEIR_OK)
        return status;
    if ((table->size + size) / READY_AHEAD != table->size / READY_AHEAD)
        make_ready(table, (table->size + size) / READY_AHEAD * READY_AHEAD);
    if (table->capacity - table->size > WRITTEN_SOON)
        __builtin_prefetch(table->bytes + table->size + WRITTEN_SOON, 1);
    memcpy(table->bytes + table->size, item->group, size);
    *slot = slot_for(item->hash, table->size);
    table->size += size;
    table->count++;
    return WEIR_OK;
}

weir_status weir__group_table_add(weir__group_table *table, const weir__hashed *item)
{
    weir_status status = is_crowded(table) ? grow_slots(table) : WEIR_OK;

    return status == WEIR_OK ? add_at(table, probe(table, item), item) : status;
}

/* Moves a group to the end, with room for a larger state. It gets some to spare, so that the bytes
 * left behind by a state that keeps growing stay in proportion to it. */
static weir_status enlarge(weir__group_table *table, uint64_t *slot, size_t state_size)
{
    size_t kept = sizeof(weir__group) + group_at(table, *slot)->key_size;
    size_t size = (kept + state_size + state_size / 4 + UNIT - 1) / UNIT * UNIT;
    weir_status status = size <= UINT32_MAX ? WEIR_OK : WEIR_NO_MEMORY;

    if (status == WEIR_OK && size > table->capacity - table->size)
        status = grow_bytes(table, size, false);
    if (status != WEIR_OK)
        return status;

    weir__group *old = group_at(table, *slot), *moved = (void *)(table->bytes + table->size);
    memcpy(moved, old, kept);
    moved->state_size = (uint32_t)(size - kept);
    old->position = WEIR__MOVED;
    *slot = slot_for(*slot >> 32, table->size);
    table->size += size;
    return WEIR_OK;
}

/* A merge cannot be undone, so a full table must say so beforehand. It asks for the room that the
 * merged group is likely to need if it moves. */
static weir_status merge_at(weir__group_table *table, uint64_t *slot, const weir__merger *merger,
                            const weir__group *other, weir_buffer *state)
{
    weir__group *own = group_at(table, *slot);

    if (merger->merge == NULL) {
        own->position = other->position < own->position ? other->position : own->position;
        return WEIR_OK;
    }

    weir_status status = make_room(table, 2 * (weir__group_size(own) + other->state_size));
    if (status != WEIR_OK)
        return status;
    own = group_at(table, *slot);
    state->size = 0;
    merger->merge(merger->arg, own, other, state);
    if (state->failed || state->size == 0)
        return state->failed ? WEIR_NO_MEMORY : WEIR_OK;
    if (state->size > own->state_size && (status = enlarge(table, slot, state->size)) != WEIR_OK)
        return status;
    own = group_at(table, *slot);
    memcpy(own->bytes + own->key_size, state->data, state->size);
    return WEIR_OK;
}

weir_status weir__group_table_merge(weir__group_table *table, const weir__merger *merger,
                                    const weir__hashed *items, size_t count, size_t *done)
{
    weir_status status = WEIR_OK;
    weir_buffer state = {0};
    size_t at = *done;

    for (size_t fetched = at; at < count; at++) {
        if (at == fetched) {
            fetched = count - at > WEIR__PREFETCH_COUNT ? at + WEIR__PREFETCH_COUNT : count;
            weir__group_table_prefetch(table, &items[at], fetched - at);
        }
        if (is_crowded(table) && (status = grow_slots(table)) != WEIR_OK)
            break;

        uint64_t *slot = probe(table, &items[at]);
        status = *slot == 0 ? add_at(table, slot, &items[at])
                            : merge_at(table, slot, merger, items[at].group, &state);
        if (status != WEIR_OK)
            break;
    }
    *done = at;
    weir_buffer_free(&state);
    return status;
}

void weir__group_table_clear(weir__group_table *table)
{
    if (table->count > 0)
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->size = table->count = 0;
}

void weir__group_table_free(weir__group_table *table)
{
    if (held_by(table) == 0)
        return;
    weir_spill_release(table->spill, held_by(table));
    weir_spill_unmap(table->bytes, table->capacity);
    weir_spill_unmap(table->slots, table->slot_count * sizeof *table->slots);
    *table =
        (weir__group_table){.spill = table->spill, .assured = table->assured, .most = table->most};
}
