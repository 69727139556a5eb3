/* Each partition has a lock, and a thread holds one at a time. It first sorts its groups by
 * partition, so it takes each lock once for many groups.
 *
 * A partition that has spilled is drained through a smaller store, which divides its groups by the
 * next bits of their hashes. That store may spill and be divided in its turn. A key with very many
 * records does no harm, because its groups merge into one in each table that they pass. */
#include "group_store.h"

#include <pthread.h>
#include <stdlib.h>
#include <weir/component.h>

enum {
    FIRST_BITS = 8,
    FURTHER_BITS = 4,
    FREE_BITS = 32,   /* of a hash, which a table does not use */
    ASSURED_PART = 8, /* of max_memory, for a store's tables together */
    MOST_ASSURED = 4 << 20,
    WORTH_DISCARDING = 16 << 10, /* the disk frees only whole blocks, and that is slow */
    SORTED_AT_ONCE = 32 << 10,
};

/* A table as it was written. In the file it is followed by the extent of the one before it. */
typedef struct extent {
    uint64_t offset, size;
} extent;

typedef struct partition {
    pthread_mutex_t lock;
    weir__group_table table;
    extent written; /* the last table; its size is 0 if there is none */
} partition;

struct weir__group_store {
    weir_spill *spill;
    weir__merger merger;
    size_t rank_count;
    unsigned skipped_bits, bits; /* of a hash: those that led to this store, and its own */
    size_t count;
    partition partitions[];
};

static weir__group_store *create(weir_context *context, const weir__group_store *shape)
{
    weir__group_store *store = calloc(1, sizeof *store + shape->count * sizeof(partition));
    uint64_t part = weir_context_settings(context)->max_memory / ASSURED_PART;
    size_t assured = (part < MOST_ASSURED ? part : MOST_ASSURED) >> FIRST_BITS;

    if (store == NULL)
        return NULL;
    *store = *shape;
    /* With no bits left to divide by, these tables have to hold whatever comes. */
    if (shape->skipped_bits + shape->bits >= FREE_BITS)
        assured = SIZE_MAX;
    for (size_t i = 0; i < store->count; i++) {
        pthread_mutex_init(&store->partitions[i].lock, NULL);
        store->partitions[i].table =
            (weir__group_table){.spill = store->spill, .assured = assured, .most = SIZE_MAX};
    }
    return store;
}

weir__group_store *weir__group_store_create(weir_context *context, weir_spill *spill,
                                            weir__merger merger, size_t rank_count)
{
    weir__group_store shape = {spill, merger, rank_count, .bits = FIRST_BITS};

    while (shape.bits > 1 && rank_count << shape.bits > 1U << FIRST_BITS)
        shape.bits--;
    shape.count = (rank_count > 0 ? rank_count : 1) << shape.bits;
    return create(context, &shape);
}

void weir__group_store_destroy(weir__group_store *store)
{
    for (size_t i = 0; store != NULL && i < store->count; i++) {
        weir__group_table_free(&store->partitions[i].table);
        pthread_mutex_destroy(&store->partitions[i].lock);
    }
    free(store);
}

size_t weir__group_store_partitions(const weir__group_store *store)
{
    return store->count;
}

static size_t partition_of(const weir__group_store *store, const weir__hashed *item)
{
    size_t by_hash = item->hash << store->skipped_bits >> (64 - store->bits);

    return store->rank_count == 0
               ? by_hash
               : by_hash * store->rank_count + (item->group->position >> WEIR_POSITION_RANK_SHIFT);
}

static weir_status write_table(weir_context *context, weir_spill *spill, partition *part)
{
    weir__groups groups = weir__group_table_groups(&part->table);
    weir_error *error = weir_context_error(context);

    if (groups.size == 0)
        return WEIR_OK;

    uint64_t offset = weir_spill_extend(spill, groups.size + sizeof part->written);
    weir_status status = weir_spill_write(spill, offset, groups.bytes, groups.size, error);
    if (status == WEIR_OK)
        status = weir_spill_write(spill, offset + groups.size, &part->written, sizeof part->written,
                                  error);
    part->written = (extent){offset, groups.size};
    weir__group_table_clear(&part->table);
    return status;
}

static weir_status add_to(weir_context *context, weir__group_store *store, partition *part,
                          const weir__hashed *items, size_t count)
{
    weir_status status = WEIR_OK;

    pthread_mutex_lock(&part->lock);
    for (size_t done = 0; done < count && status == WEIR_OK;) {
        status = weir__group_table_merge(&part->table, &store->merger, items, count, &done);
        if (status == WEIR__FULL)
            status = write_table(context, store->spill, part);
    }
    pthread_mutex_unlock(&part->lock);
    return status;
}

/* A counting sort. It leaves in `starts` where each partition's items begin, and then the end. */
static void sort_by_partition(const weir__group_store *store, const weir__hashed *items,
                              size_t count, weir__hashed *sorted, size_t *starts)
{
    memset(starts, 0, (store->count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[partition_of(store, &items[i])]++;
    for (size_t i = 0; i < store->count; i++)
        starts[i + 1] += starts[i];
    for (size_t i = count; i-- > 0;)
        sorted[--starts[partition_of(store, &items[i])]] = items[i];
}

weir_status weir__group_store_add(weir_context *context, weir__group_store *store,
                                  weir__groups groups)
{
    size_t most = groups.size / sizeof(weir__group);

    most = most < SORTED_AT_ONCE ? most : SORTED_AT_ONCE;
    if (most == 0)
        return WEIR_OK;

    weir__hashed *items = malloc(2 * most * sizeof *items);
    size_t *starts = malloc((store->count + 1) * sizeof *starts);
    weir_status status = items != NULL && starts != NULL ? WEIR_OK : WEIR_NO_MEMORY;
    for (size_t count;
         status == WEIR_OK && (count = weir__groups_hash(&groups, items, most)) > 0;) {
        /* Threads start at different partitions, so that they do not queue behind each other. */
        size_t first = partition_of(store, items);
        sort_by_partition(store, items, count, items + most, starts);
        for (size_t i = 0; i < store->count && status == WEIR_OK; i++) {
            size_t at = (first + i) % store->count;
            if (starts[at + 1] > starts[at])
                status = add_to(context, store, &store->partitions[at], items + most + starts[at],
                                starts[at + 1] - starts[at]);
        }
    }
    free(items);
    free(starts);
    return status;
}

bool weir__group_store_is_empty(const weir__group_store *store, size_t index)
{
    return store->partitions[index].table.count == 0 && store->partitions[index].written.size == 0;
}

weir_status weir__group_store_take(weir_context *context, weir__group_store *store, size_t index,
                                   weir_buffer *out)
{
    partition *part = &store->partitions[index];
    weir__groups groups = weir__group_table_groups(&part->table);
    extent last = part->written;

    if (groups.size > 0)
        weir_buffer_append(out, groups.bytes, groups.size);
    weir__group_table_free(&part->table);
    if (groups.size > 0 || last.size == 0)
        return out->failed ? WEIR_NO_MEMORY : WEIR_OK;

    char *room = weir_buffer_reserve(out, last.size + sizeof last);
    if (room == NULL)
        return WEIR_NO_MEMORY;

    weir_status status = weir_spill_read(store->spill, last.offset, room, last.size + sizeof last,
                                         weir_context_error(context));
    if (status != WEIR_OK)
        return status;
    if (last.size >= WORTH_DISCARDING)
        weir_spill_discard(store->spill, last.offset, last.size + sizeof last);
    memcpy(&part->written, room + last.size, sizeof last);
    out->size += last.size;
    return WEIR_OK;
}

bool weir__group_store_has_spilled(const weir__group_store *store)
{
    for (size_t i = 0; i < store->count; i++)
        if (store->partitions[i].written.size > 0)
            return true;
    return false;
}

weir_status weir__group_store_evict(weir_context *context, weir__group_store *store, size_t index)
{
    partition *part = &store->partitions[index];

    if (part->written.size == 0)
        return WEIR_OK;

    weir_status status = write_table(context, store->spill, part);
    weir__group_table_free(&part->table);
    return status;
}

static weir_status divide(weir_context *context, weir__group_store *store, size_t index,
                          weir__group_store *smaller)
{
    weir_buffer some = {0};
    weir_status status;

    do {
        some.size = 0;
        status = weir_context_stopped(context)
                     ? WEIR_CANCELLED
                     : weir__group_store_take(context, store, index, &some);
        if (status == WEIR_OK)
            status = weir__group_store_add(context, smaller, weir__groups_in(&some));
    } while (status == WEIR_OK && some.size > 0);
    weir_buffer_free(&some);
    return status;
}

static weir_status drain_spilled(weir_context *context, weir__group_store *store, size_t index,
                                 weir__group_visitor *visit, void *arg)
{
    weir__group_store shape = {store->spill, store->merger,
                               .skipped_bits = store->skipped_bits + store->bits,
                               .bits = FURTHER_BITS, .count = 1U << FURTHER_BITS};
    weir__group_store *smaller = create(context, &shape);
    weir_status status = smaller != NULL ? divide(context, store, index, smaller) : WEIR_NO_MEMORY;

    for (size_t i = 0; i < shape.count && status == WEIR_OK; i++)
        status = weir__group_store_evict(context, smaller, i);
    for (size_t i = 0; i < shape.count && status == WEIR_OK; i++)
        status = weir__group_store_drain(context, smaller, i, visit, arg);
    weir__group_store_destroy(smaller);
    return status;
}

weir_status weir__group_store_drain(weir_context *context, weir__group_store *store, size_t index,
                                    weir__group_visitor *visit, void *arg)
{
    partition *part = &store->partitions[index];
    weir__groups groups = weir__group_table_groups(&part->table);
    weir_status status = WEIR_OK;

    if (part->written.size > 0)
        return drain_spilled(context, store, index, visit, arg);
    for (const weir__group *group; status == WEIR_OK && (group = weir__groups_next(&groups));)
        status = visit(context, arg, group);
    weir__group_table_free(&part->table);
    return status;
}
