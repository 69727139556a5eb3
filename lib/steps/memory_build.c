#include "memory_build.h"

#include "key.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <weir/tasks.h>

/* The sorter's key is the hash and the key's size as one number, the key, and the position. */
enum { NUMBER_SIZE = 8, HASH_SIZE = 4 };

/* Each partition may take temporary files of its own, so there are not many. */
enum { LEAST_PARTITION_RECORDS = 16 << 10, MOST_PARTITIONS = 16 };

/* What the tasks share, and only read. */
typedef struct build {
    weir_context *context;
    weir__store *store;
    const weir__store_uses *uses;
    weir__duplicates duplicates;
    weir_sorter *sorted;
    weir_sorter *kept, *rejected; /* which put some records back in input order, or NULL */
    size_t partition_count;
} build;

/* The task of one partition. */
typedef struct builder {
    weir_task task;
    const build *all;
    size_t index;
    weir_sorter_writer *kept, *rejected;
    weir_drops drops;
    weir_status status;
    weir_error error;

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
static weir_status reorder(builder *work, weir_sorter_writer *into, const char *key_end,
                           weir_name data)
{
    return weir_sorter_add(into, key_end - NUMBER_SIZE, NUMBER_SIZE, data.text, data.size,
                           &work->error);
}

static weir__table_partition *partition_of(const builder *work)
{
    return &work->all->store->table.partitions[work->index];
}

static weir_record *view(builder *work, const char *sorted)
{
    const weir__store *store = work->all->store;

    return weir_spill_view(store->packer,
                           store->kept != NULL ? sorted + weir__item_size(sorted) : sorted,
                           &work->view);
}

/* What the table keeps of a sorted record. */
static weir_name kept_part(const builder *work, weir_name sorted)
{
    if (work->all->store->kept == NULL)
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

    if (work->all->uses->is_searched)
        status = weir__partition_add(partition_of(work), key, kept_part(work, work->record),
                                     &work->error);
    if (status == WEIR_OK && work->all->uses->is_read)
        status = reorder(work, work->kept, work->key.text + work->key.size, work->record);
    work->key.size = 0;
    return status;
}

static weir_status keep_duplicate(builder *work, const weir_entry *entry)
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
                                : reorder(work, work->rejected, entry->key + entry->key_size,
                                          (weir_name){work->scratch.data, work->scratch.size});
}

static weir_status take_duplicate(builder *work, const weir_entry *entry)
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
        if ((dropped = view(work, entry->data)) == NULL)
            return WEIR_NO_MEMORY;
        weir_drops_add(&work->drops, dropped);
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

/* The sorter's entries last only for one visit, and the next may bring more of the key in hand. */
static bool copy_key_in_hand(builder *work)
{
    return work->key.size == 0 || (move_to_copy(&work->key, &work->key_copy) &&
                                   move_to_copy(&work->record, &work->record_copy));
}

static weir_status visit_sorted(void *arg, weir_entries entries)
{
    builder *work = arg;
    weir_status status = weir_context_stopped(work->all->context) ? WEIR_CANCELLED : WEIR_OK;

    for (weir_entry entry; status == WEIR_OK && weir_entries_next(&entries, &entry);)
        status = take_sorted(work, &entry);
    return status == WEIR_OK && !copy_key_in_hand(work) ? WEIR_NO_MEMORY : status;
}

static weir_name start_of(const build *all, size_t partition, char number[NUMBER_SIZE])
{
    if (partition == all->partition_count)
        return (weir_name){0};
    weir_sorter_put_number(number, (uint64_t)weir__partition_start(partition, all->partition_count)
                                       << 32);
    return (weir_name){number, HASH_SIZE};
}

static void fill_partition(void *arg)
{
    builder *work = arg;
    const build *all = work->all;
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

static void seal_partition(void *arg)
{
    builder *work = arg;

    work->status = weir__partition_seal(partition_of(work), &work->all->store->table, &work->error);
}

static weir_status run_tasks(const build *all, weir_tasks *tasks, builder *builders,
                             void (*run)(void *builder))
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < all->partition_count; i++) {
        builders[i].task = (weir_task){.run = run, .arg = &builders[i]};
        weir_tasks_start(tasks, &builders[i].task);
    }
    for (size_t i = 0; i < all->partition_count; i++) {
        weir_tasks_await(tasks, &builders[i].task);
        if (status == WEIR_OK && (status = builders[i].status) != WEIR_OK)
            *weir_context_error(all->context) = builders[i].error;
    }
    weir__memory_table_sum_up(&all->store->table);
    return status;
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
    return weir__key_reject(work->all->context, record, &work->all->store->key, "", after.message);
}

static weir_status take_kept(builder *work, const weir_entry *entry)
{
    uint32_t size = (uint32_t)(sizeof size + entry->size);
    char *at;
    weir_status status = weir__bytes_extend(&work->all->store->records, size, &at,
                                            weir_context_error(work->all->context));

    if (status == WEIR_OK)
        memcpy(mempcpy(at, &size, sizeof size), entry->data, entry->size);
    return status;
}

static weir_status read_all(builder *work, weir_sorter *sorter,
                            weir_status (*take)(builder *, const weir_entry *))
{
    weir_context *context = work->all->context;
    weir_status status = WEIR_OK;

    for (bool end = sorter == NULL; !end && status == WEIR_OK;) {
        weir_entries entries = {0};
        status = weir_context_stopped(context)
                     ? WEIR_CANCELLED
                     : weir_sorter_read(context, sorter, SIZE_MAX, &entries);
        end = entries.size == 0;
        for (weir_entry entry; status == WEIR_OK && weir_entries_next(&entries, &entry);)
            status = take(work, &entry);
    }
    return status;
}

static weir_status start(build *all, weir_spill *spill, uint64_t count, size_t width)
{
    weir_context *context = all->context;
    const weir_settings *settings = weir_context_settings(context);
    uint64_t tolerated = settings->rejects ? settings->max_rejects : 0;
    size_t threads = settings->threads > 0 ? (size_t)settings->threads : width;

    all->partition_count = MIN(MIN(threads, MOST_PARTITIONS), count / LEAST_PARTITION_RECORDS + 1);

    weir_status status = weir_sorter_divide(context, all->sorted, MIN(all->partition_count, width));
    /* The first reject past the limit stops the job, so no later one is needed. */
    if (status == WEIR_OK && all->duplicates == WEIR__DUPLICATES_REJECTED)
        status = weir_sorter_create(context, spill, tolerated < count ? tolerated + 1 : UINT64_MAX,
                                    &all->rejected);
    if (status == WEIR_OK && all->uses->is_read)
        status = weir_sorter_create(context, spill, UINT64_MAX, &all->kept);
    if (status == WEIR_OK && all->uses->is_searched)
        status = weir__memory_table_start(context, &all->store->table, count, all->partition_count);
    return status;
}

weir_status weir__store_build(weir_context *context, weir__store *store,
                              const weir__store_uses *uses, weir__duplicates duplicates,
                              weir_spill *spill, weir_sorter *sorter, uint64_t count)
{
    build all = {context, store, uses, duplicates, .sorted = sorter};
    builder *builders = calloc(MOST_PARTITIONS, sizeof *builders);
    weir_tasks *tasks = NULL;

    if (builders == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < MOST_PARTITIONS; i++)
        builders[i] = (builder){.all = &all, .index = i};

    weir_status status = weir_tasks_create(context, &tasks);
    if (status == WEIR_OK &&
        (status = start(&all, spill, count, weir_tasks_width(tasks))) == WEIR_OK &&
        (status = run_tasks(&all, tasks, builders, fill_partition)) == WEIR_OK &&
        (status = read_all(builders, all.rejected, take_rejected)) == WEIR_OK &&
        (status = read_all(builders, all.kept, take_kept)) == WEIR_OK && uses->is_searched)
        status = run_tasks(&all, tasks, builders, seal_partition);
    for (builder *work = builders; work < builders + all.partition_count; work++) {
        weir_context_count_drops(context, work->drops);
        weir_buffer_free(&work->key_copy);
        weir_buffer_free(&work->record_copy);
        weir_buffer_free(&work->view);
        weir_buffer_free(&work->scratch);
    }
    weir_tasks_destroy(tasks);
    weir_sorter_destroy(all.kept);
    weir_sorter_destroy(all.rejected);
    free(builders);
    return status;
}
