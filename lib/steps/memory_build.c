#include "memory_build.h"

#include "key.h"

#include <string.h>

/* The sorter's key is the hash and the key's size as one number, the key, and the position. */
enum { NUMBER_SIZE = 8 };

/* A sorter that puts some of the records back in input order. */
typedef struct reordered {
    weir_sorter *sorter;
    weir_sorter_writer *writer;
} reordered;

typedef struct builder {
    weir_context *context;
    weir__store *store;
    const weir__store_uses *uses;
    weir__duplicates duplicates;
    reordered kept, rejected;

    /* The key in hand: the sorter's key of its first record, which is empty if there is none, and
     * the record that its entry gets. Each lies among the sorter's entries, or in its copy. */
    weir_name key, record;
    weir_buffer key_copy, record_copy;
    weir_buffer view, scratch;
} builder;

/* Where a key's first record was read. It is stored before each rejected duplicate. */
typedef struct first_seen {
    const char *file;
    uint64_t line;
} first_seen;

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
static weir_status reorder(builder *work, reordered *into, const char *key_end, weir_name data)
{
    return weir_sorter_add(into->writer, key_end - NUMBER_SIZE, NUMBER_SIZE, data.text, data.size,
                           weir_context_error(work->context));
}

static weir_record *view(builder *work, const char *sorted)
{
    const char *record = work->store->kept != NULL ? sorted + weir__item_size(sorted) : sorted;

    return weir_spill_view(work->store->packer, record, &work->view);
}

/* What the table keeps of a sorted record. */
static weir_name kept_part(const builder *work, weir_name sorted)
{
    if (work->store->kept == NULL)
        return sorted;
    return (weir_name){sorted.text + sizeof(uint32_t),
                       weir__item_size(sorted.text) - sizeof(uint32_t)};
}

/* A record that replaces the first of its key also takes that one's place in the order. */
static weir_status end_key(builder *work)
{
    if (work->key.size == 0)
        return WEIR_OK;

    uint64_t start = weir_sorter_get_number(work->key.text);
    weir__table_key key = {work->key.text + NUMBER_SIZE, (uint32_t)start, (uint32_t)(start >> 32)};
    weir_status status = WEIR_OK;

    if (work->uses->is_searched)
        status = weir__memory_table_add(work->context, &work->store->table, key,
                                        kept_part(work, work->record));
    if (status == WEIR_OK && work->uses->is_read)
        status = reorder(work, &work->kept, work->key.text + work->key.size, work->record);
    work->key.size = 0;
    return status;
}

static weir_status keep_duplicate(builder *work, const weir_entry *entry)
{
    weir_name record = {entry->data, entry->size};
    weir_status status = WEIR_OK;

    if (work->uses->is_searched)
        status = weir__memory_table_add_further(work->context, &work->store->table,
                                                kept_part(work, record));
    if (status == WEIR_OK && work->uses->is_read)
        status = reorder(work, &work->kept, entry->key + entry->key_size, record);
    return status;
}

static weir_status set_duplicate_aside(builder *work, const weir_entry *entry)
{
    const weir_record *first = view(work, work->record.text);

    if (first == NULL)
        return WEIR_NO_MEMORY;

    weir_origin origin = weir_record_origin(first);
    work->scratch.size = 0;
    weir_buffer_append(&work->scratch, &(first_seen){origin.file, origin.line}, sizeof(first_seen));
    weir_buffer_append(&work->scratch, entry->data, entry->size);
    return work->scratch.failed ? WEIR_NO_MEMORY
                                : reorder(work, &work->rejected, entry->key + entry->key_size,
                                          (weir_name){work->scratch.data, work->scratch.size});
}

static weir_status take_duplicate(builder *work, const weir_entry *entry)
{
    const weir_record *dropped;

    switch (work->duplicates) {
    case WEIR__DUPLICATES_ALL:
        return keep_duplicate(work, entry);
    case WEIR__DUPLICATES_REJECTED:
        return set_duplicate_aside(work, entry);
    case WEIR__DUPLICATES_LAST:
        work->record = (weir_name){entry->data, entry->size};
        return WEIR_OK;
    default:
        if ((dropped = view(work, entry->data)) == NULL)
            return WEIR_NO_MEMORY;
        weir_context_drop_kept(work->context, dropped);
        return WEIR_OK;
    }
}

/* The hashes nearly always differ, and comparing them first needs no call. */
static bool has_key_in_hand(const builder *work, const weir_entry *entry)
{
    return work->key.size > 0 && entry->key_size == work->key.size &&
           memcmp(entry->key, work->key.text, NUMBER_SIZE) == 0 &&
           memcmp(entry->key, work->key.text, entry->key_size - NUMBER_SIZE) == 0;
}

static weir_status take_sorted(builder *work, const weir_entry *entry)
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

/* The sorter's entries last only until its next read, which may bring more of the key in hand. */
static bool copy_key_in_hand(builder *work)
{
    return work->key.size == 0 || (move_to_copy(&work->key, &work->key_copy) &&
                                   move_to_copy(&work->record, &work->record_copy));
}

static weir_status take_rejected(builder *work, const weir_entry *entry)
{
    weir_record *record = view(work, entry->data + sizeof(first_seen));
    first_seen first;
    weir_error after;

    if (record == NULL)
        return WEIR_NO_MEMORY;
    memcpy(&first, entry->data, sizeof first);
    weir_error_set(&after, WEIR_INVALID,
                   " is a duplicate of the key at %s:%llu; set duplicates to first, last or all",
                   first.file != NULL ? first.file : "line", (unsigned long long)first.line);
    return weir__key_reject(work->context, record, &work->store->key, "", after.message);
}

static weir_status take_kept(builder *work, const weir_entry *entry)
{
    uint32_t size = (uint32_t)(sizeof size + entry->size);
    weir__bytes *records = &work->store->records;
    weir_status status = weir__bytes_add(work->context, records, &size, sizeof size);

    return status == WEIR_OK ? weir__bytes_add(work->context, records, entry->data, entry->size)
                             : status;
}

static weir_status read_all(builder *work, weir_sorter *sorter,
                            weir_status (*take)(builder *, const weir_entry *))
{
    weir_status status = WEIR_OK;

    for (bool end = sorter == NULL; !end && status == WEIR_OK;) {
        weir_entries entries = {0};
        status = weir_context_stopped(work->context)
                     ? WEIR_CANCELLED
                     : weir_sorter_read(work->context, sorter, SIZE_MAX, &entries);
        end = entries.size == 0;
        for (weir_entry entry; status == WEIR_OK && weir_entries_next(&entries, &entry);)
            status = take(work, &entry);
        if (status == WEIR_OK && !copy_key_in_hand(work))
            status = WEIR_NO_MEMORY;
    }
    return status;
}

static weir_status start_reordering(weir_context *context, weir_spill *spill, uint64_t limit,
                                    reordered *into)
{
    weir_status status = weir_sorter_create(context, spill, limit, &into->sorter);

    if (status == WEIR_OK && (into->writer = weir_sorter_add_writer(into->sorter)) == NULL)
        return WEIR_NO_MEMORY;
    return status;
}

static weir_status start(builder *work, weir_spill *spill, uint64_t count)
{
    weir_context *context = work->context;
    const weir_settings *settings = weir_context_settings(context);
    uint64_t tolerated = settings->rejects ? settings->max_rejects : 0;
    weir_status status = WEIR_OK;

    /* The first reject past the limit stops the job, so no later one is needed. */
    if (work->duplicates == WEIR__DUPLICATES_REJECTED)
        status = start_reordering(context, spill, tolerated < count ? tolerated + 1 : UINT64_MAX,
                                  &work->rejected);
    if (status == WEIR_OK && work->uses->is_read)
        status = start_reordering(context, spill, UINT64_MAX, &work->kept);
    if (status == WEIR_OK && work->uses->is_searched)
        status = weir__memory_table_start(context, &work->store->table, count);
    return status;
}

weir_status weir__store_build(weir_context *context, weir__store *store,
                              const weir__store_uses *uses, weir__duplicates duplicates,
                              weir_spill *spill, weir_sorter *sorter, uint64_t count)
{
    builder work = {.context = context, .store = store, .uses = uses, .duplicates = duplicates};
    weir_status status;

    if ((status = start(&work, spill, count)) == WEIR_OK &&
        (status = read_all(&work, sorter, take_sorted)) == WEIR_OK &&
        (status = end_key(&work)) == WEIR_OK &&
        (status = read_all(&work, work.rejected.sorter, take_rejected)) == WEIR_OK &&
        (status = read_all(&work, work.kept.sorter, take_kept)) == WEIR_OK && uses->is_searched)
        status = weir__memory_table_seal(context, &store->table);
    weir_sorter_destroy(work.kept.sorter);
    weir_sorter_destroy(work.rejected.sorter);
    weir_buffer_free(&work.key_copy);
    weir_buffer_free(&work.record_copy);
    weir_buffer_free(&work.view);
    weir_buffer_free(&work.scratch);
    return status;
}
