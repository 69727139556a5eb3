#include "counts.h"

#include "script/counters.h"

#include <inttypes.h>
#include <string.h>
#include <weir/ranks.h>

/* Figures that a target has only in some modes, and that are 0 in the others. */
static const char *const target_figures[] = {"updated", "unchanged", "deleted",
                                             "retries", "files",     "requests"};

static void add_count(weir__counts *list, const char *name, uint64_t value, bool counter)
{
    weir_buffer_append(&list->room, &(weir_named_count){name, (int64_t)value, counter},
                       sizeof(weir_named_count));
}

/* The first of a name wins, so a source's or target's own counts come before the document's. */
weir_status weir__counts_list(weir_context *context, const weir__document_run *run,
                              const weir__test *test, const weir_job_counts *totals,
                              weir__counts *list)
{
    bool of_target = test != NULL && test->target >= 0;
    weir_stats *tallies = of_target ? weir__flow_tallies(run->flow, (size_t)test->target) : NULL;
    weir_statistic statistic;
    const char *name;

    if (test != NULL && test->source >= 0 && run->document->flow.source_count > 1)
        add_count(list, "read", weir__flow_read_from(run->flow, (size_t)test->source), false);
    for (size_t i = 0; tallies != NULL && weir_stats_at(tallies, i, &statistic); i++)
        add_count(list, statistic.name, statistic.count, false);
    add_count(list, "read", totals->read, false);
    add_count(list, "created", totals->created, false);
    add_count(list, "written", totals->written, false);
    add_count(list, "dropped", totals->dropped, false);
    add_count(list, "rejected", totals->rejected, false);
    for (size_t i = 0; weir_stats_at(run->results->stats, i, &statistic); i++)
        if (!statistic.is_list)
            add_count(list, statistic.name, statistic.count, true);
    /* After the counters, as a job may have one of that name. */
    add_count(list, "skipped", totals->skipped, false);
    if (of_target)
        add_count(list, "inserted", weir_stats_counter(tallies, "written"), false);
    for (size_t i = 0; of_target && i < sizeof target_figures / sizeof *target_figures; i++)
        add_count(list, target_figures[i], 0, false);
    for (size_t i = 0; (name = weir__named_counter(context, i)) != NULL; i++)
        add_count(list, name, 0, true);
    list->items = (const weir_named_count *)list->room.data;
    list->count = list->room.size / sizeof *list->items;
    return list->room.failed ? weir_error_no_memory(weir_context_error(context)) : WEIR_OK;
}

void weir__counts_free(weir__counts *list)
{
    weir_buffer_free(&list->room);
}

/* A user's C may count under names that are written nowhere in the job. */
static bool has_unknown_counters(const weir__document_run *run)
{
    const weir_job_hooks *hooks = &run->job->hooks;

    return run->document->has_add_ons || hooks->on_start != NULL || hooks->on_loading != NULL ||
           hooks->on_loaded != NULL || hooks->on_write != NULL || hooks->on_reject != NULL ||
           hooks->on_end != NULL;
}

weir_status weir__validator_bind(weir_context *context, const weir__document_run *run,
                                 const weir__test *test)
{
    weir_error *error = weir_context_error(context);
    weir__counts seen = {0};

    if (test->source >= 0 && run->document->flow.source_count > 1 && weir_rank_count(context) > 1)
        return weir_node_refuse(
            &test->code, error,
            "across ranks, one source of several has no count of its own; validate the document");

    weir_status status = weir__counts_list(context, run, test, &(weir_job_counts){0}, &seen);
    if (status == WEIR_OK)
        status = weir_expression_bind_counts(context, test->expression, seen.items, seen.count);
    weir__counts_free(&seen);
    if (status != WEIR_INVALID || !has_unknown_counters(run))
        return status;

    weir_error doubt = *error;
    status = weir_expression_bind(context, test->expression, NULL, NULL);
    if (status == WEIR_OK && weir_context_settings(context)->checking)
        weir__results_note(run->results, "a mistake, unless a module counts under that name: %s",
                           doubt.message);
    return status;
}

static weir_status refuse_counts(weir_context *context, const weir__test *test,
                                 const weir_named_count *counts, size_t count)
{
    weir_error *error = weir_context_error(context);
    const char *joint = ", with";

    weir_node_refuse(&test->code, error, "validate refused the output: %.*s is false",
                     (int)strcspn(test->code.text, "\n"), test->code.text);
    for (size_t i = 0; i < count; i++) {
        bool hidden = false;
        for (size_t j = 0; j < i && !hidden; j++)
            hidden = strcmp(counts[j].name, counts[i].name) == 0;
        if (hidden || strstr(test->code.text, counts[i].name) == NULL)
            continue;
        weir_error_set(error, WEIR_FAILED, "%s%s %s = %" PRId64, error->message, joint,
                       counts[i].name, counts[i].value);
        joint = ",";
    }
    return error->status = WEIR_FAILED;
}

weir_status weir__validator_test(weir_context *context, const weir__document_run *run,
                                 const weir__test *test, const weir_job_counts *totals)
{
    weir__counts seen = {0};
    weir_status status = weir__counts_list(context, run, test, totals, &seen);
    bool holds = false;

    if (status == WEIR_OK)
        status =
            weir_expression_test_counts(context, test->expression, seen.items, seen.count, &holds);
    if (status == WEIR_OK && !holds)
        status = refuse_counts(context, test, seen.items, seen.count);
    weir__counts_free(&seen);
    return status;
}
