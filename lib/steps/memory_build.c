#include "memory_build.h"

#include "key.h"
#include "memory_builder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LEAST_PARTITION_RECORDS = 16 << 10 };

static void seal_partition(void *arg)
{
    weir__builder *work = arg;
    weir__memory_table *table = &work->all->store->table;

    work->status = weir__partition_seal(&table->partitions[work->index], table, &work->error);
}

static weir_status run_tasks(const weir__build *all, weir__builder *builders,
                             void (*run)(void *builder))
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < all->partition_count; i++) {
        builders[i].task = (weir_task){.run = run, .arg = &builders[i]};
        weir_tasks_start(all->tasks, &builders[i].task);
    }
    for (size_t i = 0; i < all->partition_count; i++) {
        weir_tasks_await(all->tasks, &builders[i].task);
        if (status == WEIR_OK && (status = builders[i].status) != WEIR_OK)
            *weir_context_error(all->context) = builders[i].error;
    }
    weir__memory_table_sum_up(&all->store->table);
    return status;
}

static weir_status take_rejected(weir__builder *work, const weir_entry *entry)
{
    weir_record *record = weir__builder_view(work, entry->data + sizeof(weir__first_seen));
    weir__first_seen first;
    weir_error after;

    if (record == NULL)
        return WEIR_NO_MEMORY;
    memcpy(&first, entry->data, sizeof first);
    weir_error_set(&after, WEIR_INVALID,
                   " is a duplicate of the key at %s:%llu; set duplicates to first, last or all",
                   first.file != NULL ? first.file : "line", (unsigned long long)first.line);
    return weir__key_reject(work->all->context, record, &work->all->store->key, "", after.message);
}

static weir_status report_rejected(weir__builder *work)
{
    weir_context *context = work->all->context;
    weir_status status = WEIR_OK;

    for (bool end = work->all->rejected == NULL; !end && status == WEIR_OK;) {
        weir_entries entries = {0};
        status = weir_context_stopped(context)
                     ? WEIR_CANCELLED
                     : weir_sorter_read(context, work->all->rejected, SIZE_MAX, &entries);
        end = entries.size == 0;
        for (weir_entry entry; status == WEIR_OK && weir_entries_next(&entries, &entry);)
            status = take_rejected(work, &entry);
    }
    return status;
}

static weir_status visit_kept(void *arg, weir_entries entries)
{
    weir__builder *work = arg;
    weir__bytes *records = &work->all->store->records[work->index];
    weir_status status = weir_context_stopped(work->all->context) ? WEIR_CANCELLED : WEIR_OK;

    for (weir_entry entry; status == WEIR_OK && weir_entries_next(&entries, &entry);)
        status = weir__bytes_add_item(records, (weir_name){entry.data, entry.size}, &work->error);
    return status;
}

static void fill_records(void *arg)
{
    weir__builder *work = arg;
    const weir__build *all = work->all;
    char from[sizeof all->count], to[sizeof all->count];

    weir_sorter_put_number(from, all->count * work->index / all->partition_count);
    weir_sorter_put_number(to, all->count * (work->index + 1) / all->partition_count);
    work->status = weir_sorter_scan(all->kept, (weir_name){from, sizeof from},
                                    (weir_name){to, sizeof to}, visit_kept, work, &work->error);
    if (work->status == WEIR_OK)
        work->status = weir__bytes_seal(&all->store->records[work->index], &work->error);
}

static weir_status divide(const weir__build *all, weir_sorter *sorter)
{
    return weir_sorter_divide(all->context, sorter,
                              MIN(all->partition_count, weir_tasks_width(all->tasks)));
}

static weir_status start(weir__build *all, weir_spill *spill)
{
    weir_context *context = all->context;
    const weir_settings *settings = weir_context_settings(context);
    uint64_t count = all->count, tolerated = settings->rejects ? settings->max_rejects : 0;
    size_t most = MIN(WEIR__MOST_PARTITIONS, count / LEAST_PARTITION_RECORDS + 1);
    weir_status status = weir_tasks_create_up_to(context, most > 1 ? most : 0, &all->tasks);

    if (status != WEIR_OK)
        return status;
    all->partition_count =
        MIN(most, settings->threads > 0 ? (size_t)settings->threads : weir_tasks_width(all->tasks));
    status = divide(all, all->sorted);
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
    weir__build all = {context, store, uses, duplicates, .sorted = sorter, .count = count};
    weir__builder *builders = calloc(WEIR__MOST_PARTITIONS, sizeof *builders);

    if (builders == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < WEIR__MOST_PARTITIONS; i++)
        builders[i] = (weir__builder){.all = &all, .index = i};

    weir_status status = start(&all, spill);
    if (status == WEIR_OK && (status = run_tasks(&all, builders, weir__builder_fill)) == WEIR_OK)
        status = report_rejected(builders);
    if (status == WEIR_OK && uses->is_searched)
        status = run_tasks(&all, builders, seal_partition);
    if (status == WEIR_OK && uses->is_read && (status = divide(&all, all.kept)) == WEIR_OK)
        status = run_tasks(&all, builders, fill_records);
    for (weir__builder *work = builders; work < builders + all.partition_count; work++) {
        weir_context_count_drops(context, work->drops);
        weir_buffer_free(&work->key_copy);
        weir_buffer_free(&work->record_copy);
        weir_buffer_free(&work->view);
        weir_buffer_free(&work->scratch);
    }
    weir_tasks_destroy(all.tasks);
    weir_sorter_destroy(all.kept);
    weir_sorter_destroy(all.rejected);
    free(builders);
    return status;
}
