#include "memory_builder.h"

#include <string.h>

/* The sorter's key is the hash and the key's size as one number, the key, and the position. */
enum { NUMBER_SIZE = 8, HASH_SIZE = 4 };

weir_status weir__store_sort(weir_context *context, weir_sorter_writer *writer, weir_name key,
                             uint64_t position, weir_name record, weir_buffer *scratch)
{
    weir__table_key hashed = weir__table_key_of(key.text, key.size);
    size_t size = NUMBER_SIZE + key.size + NUMBER_SIZE;
    char *bytes = weir_buffer_reserve(scratch, size);

    if (bytes == NULL)
        return WEIR_NO_MEMORY;
    weir_sorter_put_number(bytes, (uint64_t)hashed.hash << 32 | hashed.size);
    weir_sorter_put_number(mempcpy(bytes + NUMBER_SIZE, key.text, key.size), position);
    return weir_sorter_add(writer, bytes, size, record.text, record.size,
                           weir_context_error(context));
}

/* `key_end` is the end of a sorter's key, where the position is. */
static weir_status reorder(weir__builder *work, weir_sorter_writer *into, const char *key_end,
                           weir_name data)
{
    return weir_sorter_add(into, key_end - NUMBER_SIZE, NUMBER_SIZE, data.text, data.size,
                           &work->error);
}

static weir__table_partition *partition_of(const weir__builder *work)
{
    return &work->all->store->table.partitions[work->index];
}

weir_record *weir__builder_view(weir__builder *work, const char *sorted)
{
    const weir__store *store = work->all->store;

    return weir_spill_view(store->packer,
                           store->kept != NULL ? sorted + weir__item_size(sorted) : sorted,
                           &work->view);
}

/* What the table keeps of a sorted record. */
static weir_name kept_part(const weir__builder *work, weir_name sorted)
{
    if (work->all->store->kept == NULL)
        return sorted;
    return (weir_name){sorted.text + sizeof(uint32_t),
                       weir__item_size(sorted.text) - sizeof(uint32_t)};
}

/* A record that replaces the first of its key also takes that one's place in the order. */
static weir_status end_key(weir__builder *work)
{
    if (work->key.size == 0)
        return WEIR_OK;

    uint64_t start = weir_sorter_get_number(work->key.text);
    weir__table_key key = {work->key.text + NUMBER_SIZE, (uint32_t)start, (uint32_t)(start >> 32)};
    weir_status status = WEIR_OK;

    if (work->all->uses->is_searched)
        status = weir__partition_add(partition_of(work), key, kept_part(work, work->record),
                                     &work->error);
    if (status == WEIR_OK && work->all->uses->is_read)
        status = reorder(work, work->kept, work->key.text + work->key.size, work->record);
    work->key.size = 0;
    return status;
}

static weir_status keep_duplicate(weir__builder *work, const weir_entry *entry)
{
    weir_name record = {entry->data, entry->size};
    weir_status status = WEIR_OK;

    if (work->all->uses->is_searched)
        status =
            weir__partition_add_further(partition_of(work), kept_part(work, record), &work->error);
    if (status == WEIR_OK && work->all->uses->is_read)
        status = reorder(work, work->kept, entry->key + entry->key_size, record);
    return status;
}

static weir_status set_duplicate_aside(weir__builder *work, const weir_entry *entry)
{
    const weir_record *first = weir__builder_view(work, work->record.text);

    if (first == NULL)
        return WEIR_NO_MEMORY;

    weir_origin origin = weir_record_origin(first);
    work->scratch.size = 0;
    weir_buffer_append(&work->scratch, &(weir__first_seen){origin.file, origin.line},
                       sizeof(weir__first_seen));
    weir_buffer_append(&work->scratch, entry->data, entry->size);
    return work->scratch.failed ? WEIR_NO_MEMORY
                                : reorder(work, work->rejected, entry->key + entry->key_size,
                                          (weir_name){work->scratch.data, work->scratch.size});
}

static weir_status take_duplicate(weir__builder *work, const weir_entry *entry)
{
    const weir_record *dropped;

    switch (work->all->duplicates) {
    case WEIR__DUPLICATES_ALL:
        return keep_duplicate(work, entry);
    case WEIR__DUPLICATES_REJECTED:
        return set_duplicate_aside(work, entry);
    case WEIR__DUPLICATES_LAST:
        work->record = (weir_name){entry->data, entry->size};
        return WEIR_OK;
    default:
        if ((dropped = weir__builder_view(work, entry->data)) == NULL)
            return WEIR_NO_MEMORY;
        weir_drops_add(&work->drops, dropped);
        return WEIR_OK;
    }
}

/* The hashes nearly always differ, and comparing them first needs no call. */
static bool has_key_in_hand(const weir__builder *work, const weir_entry *entry)
{
    return work->key.size > 0 && entry->key_size == work->key.size &&
           memcmp(entry->key, work->key.text, NUMBER_SIZE) == 0 &&
           memcmp(entry->key, work->key.text, entry->key_size - NUMBER_SIZE) == 0;
}

static weir_status take_sorted(weir__builder *work, const weir_entry *entry)
{
    if (has_key_in_hand(work, entry))
        return take_duplicate(work, entry);

    weir_status status = end_key(work);
    work->key = (weir_name){entry->key, entry->key_size};
    work->record = (weir_name){entry->data, entry->size};
    return status;
}

static bool move_to_copy(weir_name *bytes, weir_buffer *copy)
{
    if (bytes->text != copy->data) {
        copy->size = 0;
        weir_buffer_append(copy, bytes->text, bytes->size);
        bytes->text = copy->data;
    }
    return !copy->failed;
}

/* The sorter's entries last only for one visit, and the next may bring more of the key in hand. */
static bool copy_key_in_hand(weir__builder *work)
{
    return work->key.size == 0 || (move_to_copy(&work->key, &work->key_copy) &&
                                   move_to_copy(&work->record, &work->record_copy));
}

static weir_status visit_sorted(void *arg, weir_entries entries)
{
    weir__builder *work = arg;
    weir_status status = weir_context_stopped(work->all->context) ? WEIR_CANCELLED : WEIR_OK;

    for (weir_entry entry; status == WEIR_OK && weir_entries_next(&entries, &entry);)
        status = take_sorted(work, &entry);
    return status == WEIR_OK && !copy_key_in_hand(work) ? WEIR_NO_MEMORY : status;
}

static weir_name start_of(const weir__build *all, size_t partition, char number[NUMBER_SIZE])
{
    if (partition == all->partition_count)
        return (weir_name){0};
    weir_sorter_put_number(number, (uint64_t)weir__partition_start(partition, all->partition_count)
                                       << 32);
    return (weir_name){number, HASH_SIZE};
}

void weir__builder_fill(void *arg)
{
    weir__builder *work = arg;
    const weir__build *all = work->all;
    char from[NUMBER_SIZE], to[NUMBER_SIZE];

    if ((all->kept != NULL && (work->kept = weir_sorter_add_writer(all->kept)) == NULL) ||
        (all->rejected != NULL && (work->rejected = weir_sorter_add_writer(all->rejected)) == NULL))
        work->status = WEIR_NO_MEMORY;
    if (work->status == WEIR_OK)
        work->status =
            weir_sorter_scan(all->sorted, start_of(all, work->index, from),
                             start_of(all, work->index + 1, to), visit_sorted, work, &work->error);
    if (work->status == WEIR_OK)
        work->status = end_key(work);
}
