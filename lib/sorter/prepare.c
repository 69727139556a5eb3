/* Between the last addition and the first read: leaving few enough runs for one merge. */
#include "sorter.h"

#include <stdlib.h>
#include <sys/param.h>

/* Even the smallest budget merges several runs at once, unless their entries are large. */
enum { LEAST_MERGE_MEMORY = 128 << 10 };

/* Less than this is sorted sooner than helpers are started. */
enum { WORTH_HELPERS = 64 << 10 };

/* A task that merges some runs into one in the file. */
typedef struct group {
    weir_task task;
    const weir_context *context;
    weir__merge_plan plan;
    weir__run_writer writer;
    weir_status status;
    weir_error error;
} group;

static void flush_last(void *arg)
{
    weir_sorter_writer *writer = arg;

    writer->status = weir__sorter_flush(writer, &writer->error);
    weir__entry_batch_free(&writer->batch, writer->sorter->spill);
}

static weir_status flush_writers(weir_sorter *sorter, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (weir_sorter_writer *writer = sorter->writers; writer != NULL; writer = writer->next) {
        writer->task = (weir_task){.run = flush_last, .arg = writer};
        weir_tasks_start(sorter->tasks, &writer->task);
    }
    for (weir_sorter_writer *writer = sorter->writers; writer != NULL; writer = writer->next) {
        weir_tasks_await(sorter->tasks, &writer->task);
        if (status == WEIR_OK && (status = writer->status) != WEIR_OK)
            *error = writer->error;
    }
    return status;
}

static weir_status append(void *arg, weir_entries entries)
{
    group *work = arg;

    return weir_context_stopped(work->context)
               ? WEIR_CANCELLED
               : weir__run_append(&work->writer, entries, &work->error);
}

static void merge_group(void *arg)
{
    group *work = arg;
    const weir__merge_plan *plan = &work->plan;
    weir__run *merged = work->writer.run;

    merged->offset = weir_spill_extend(plan->spill, merged->size);
    work->status = weir__merge_all(plan, append, work, &work->error);
    work->status = weir__run_end(&work->writer, work->status, &work->error);
    for (size_t i = 0; i < plan->run_count; i++)
        weir__run_free(&plan->runs[i], plan->spill);
}

/* What one of so many merges may need for its runs. */
static size_t share_of(size_t memory, size_t merges)
{
    return MAX(memory / MAX(merges, 2), LEAST_MERGE_MEMORY);
}

/* Takes runs off the front of those that are left, at least two, and while they need no more than
 * the plan's memory and less than `excess`. Returns what they need. */
static size_t take_group(weir__merge_plan *left, size_t excess, weir__merge_plan *plan,
                         weir__run *merged)
{
    size_t need = 0;

    *merged = (weir__run){0};
    for (plan->runs = left->runs; left->run_count > 0; left->run_count--, plan->run_count++) {
        size_t more = weir__merge_need(left->runs);
        if (plan->run_count >= 2 &&
            (need + more > plan->memory || need >= excess + weir__merge_need(merged)))
            break;
        need += more;
        merged->size += left->runs->size;
        merged->largest = MAX(merged->largest, left->runs->largest);
        left->runs++;
    }
    return need;
}

/* Merges the oldest runs, in as many groups as can go on at once, to lower `*need` towards `most`.
 * The results join the end, so that no entry is merged much more often than another. */
static weir_status merge_oldest(weir_context *context, weir_sorter *sorter, size_t *need,
                                size_t most)
{
    size_t width = weir_tasks_width(sorter->tasks), count = 0;
    weir__merge_plan *left = &sorter->last_merge;
    weir__run *merged = (weir__run *)weir_buffer_reserve(&sorter->runs, width * sizeof *merged);
    group *groups = merged != NULL ? calloc(width, sizeof *groups) : NULL;
    weir_status status = WEIR_OK;

    if (groups == NULL)
        return WEIR_NO_MEMORY;
    left->runs = merged - left->run_count;
    for (size_t in_use = 0; count < width && in_use <= left->memory / 2; count++) {
        if (*need <= most || left->run_count < 2)
            break;

        group *work = &groups[count];
        *work = (group){.task = {.run = merge_group, .arg = work},
                        .context = context,
                        .plan = {.spill = sorter->spill, .memory = share_of(left->memory, width)},
                        .writer = {.run = &merged[count], .spill = sorter->spill}};

        size_t taken = take_group(left, *need - most, &work->plan, &merged[count]);
        *need += weir__merge_need(&merged[count]) - taken;
        in_use += taken;
        weir_tasks_start(sorter->tasks, &work->task);
    }
    for (size_t i = 0; i < count; i++) {
        weir_tasks_await(sorter->tasks, &groups[i].task);
        if (status == WEIR_OK && (status = groups[i].status) != WEIR_OK)
            *weir_context_error(context) = groups[i].error;
    }
    sorter->runs.size += count * sizeof *merged;
    left->run_count += count;
    free(groups);
    return status;
}

static bool is_worth_helpers(const weir_sorter *sorter)
{
    size_t size = 0;

    for (const weir_sorter_writer *writer = sorter->writers; writer != NULL; writer = writer->next)
        size += writer->batch.size;
    return sorter->runs.size > 0 || size >= WORTH_HELPERS;
}

weir_status weir__sorter_prepare(weir_context *context, weir_sorter *sorter, size_t merges)
{
    weir__merge_plan *last = &sorter->last_merge;
    weir_status status =
        weir_tasks_create_up_to(context, is_worth_helpers(sorter) ? SIZE_MAX : 0, &sorter->tasks);
    size_t need = 0;

    sorter->is_reading = true;
    if (status != WEIR_OK ||
        (status = flush_writers(sorter, weir_context_error(context))) != WEIR_OK)
        return status;
    *last = (weir__merge_plan){.spill = sorter->spill,
                               .runs = (weir__run *)sorter->runs.data,
                               .run_count = sorter->runs.size / sizeof(weir__run),
                               .memory = weir__sorter_working_memory(sorter)};
    for (size_t i = 0; i < last->run_count; i++)
        need += weir__merge_need(&last->runs[i]);

    size_t most = share_of(last->memory, merges);
    while (status == WEIR_OK && need > most && last->run_count > 2)
        status = merge_oldest(context, sorter, &need, most);
    last->memory /= merges;
    return status;
}
