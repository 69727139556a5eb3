/* The counts that validators and hooks see by name. */
#include "execution.h"

#include <string.h>
#include <weir/ranks.h>

/* Figures that a target has only in some modes, and that are 0 in the others. */
static const char *const target_figures[] = {"updated", "unchanged", "deleted", "retries", "files"};

static void add_count(weir_buffer *list, const char *name, uint64_t value, bool counter)
{
    weir_buffer_append(list, &(weir_named_count){name, (int64_t)value, counter},
                       sizeof(weir_named_count));
}

/* Adds a 0 for each name that the job gives in `:count("name"`, as its turn may never come. */
static void add_named_counters(weir_pool *pool, const weir_node *node, weir_buffer *list)
{
    static const char call[] = ":count";

    for (size_t i = 0; node->kind != WEIR_NODE_TEXT && i < node->count; i++)
        add_named_counters(pool, &node->items[i], list);
    for (const char *at = node->kind == WEIR_NODE_TEXT ? node->text : "";
         (at = strstr(at, call)) != NULL;) {
        at += strlen(call);
        at += strspn(at, " (");
        const char *end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
        if (end == NULL)
            continue;
        const char *name = weir_pool_text(pool, at + 1, (size_t)(end - at - 1));
        list->failed |= name == NULL;
        add_count(list, name, 0, true);
    }
}

/* The first of a name wins, so a source's or target's own counts come before the document's. */
weir_status weir__list_counts(weir_context *context, const weir__document_run *part,
                              const weir__test *test, const weir_job_counts *counts,
                              weir_buffer *list)
{
    weir_execution *execution = part->execution;
    bool of_target = test != NULL && test->target >= 0;
    size_t tally_count = 0;
    const weir_tally *tallies =
        of_target ? weir__flow_tallies(part->flow, (size_t)test->target, &tally_count) : NULL;
    weir_statistic statistic;

    if (test != NULL && test->source >= 0 && part->document->flow.source_count > 1)
        add_count(list, "read", weir__flow_read_from(part->flow, (size_t)test->source), false);
    for (size_t i = 0; i < tally_count; i++)
        add_count(list, tallies[i].name, tallies[i].value, false);
    add_count(list, "read", counts->read, false);
    add_count(list, "created", counts->created, false);
    add_count(list, "written", counts->written, false);
    add_count(list, "dropped", counts->dropped, false);
    add_count(list, "rejected", counts->rejected, false);
    for (size_t i = 0; weir_stats_at(execution->stats, i, &statistic); i++)
        if (!statistic.is_list)
            add_count(list, statistic.name, statistic.count, true);
    if (of_target)
        add_count(list, "inserted", tallies[0].value, false);
    for (size_t i = 0; of_target && i < sizeof target_figures / sizeof *target_figures; i++)
        add_count(list, target_figures[i], 0, false);
    add_named_counters(&execution->plan.pool, &execution->job->documents, list);
    return list->failed ? weir_error_no_memory(weir_context_error(context)) : WEIR_OK;
}

/* The caller's C may count under names that are written nowhere in the job. */
static bool has_unknown_counters(const weir_execution *execution)
{
    const weir_job_hooks *hooks = &execution->job->hooks;

    return execution->plan.has_add_ons || hooks->on_start != NULL || hooks->on_loading != NULL ||
           hooks->on_loaded != NULL || hooks->on_write != NULL || hooks->on_reject != NULL ||
           hooks->on_end != NULL;
}

weir_status weir__bind_validator(weir_context *context, const weir__document_run *part,
                                 const weir__test *test)
{
    if (test->source >= 0 && part->document->flow.source_count > 1 && weir_rank_count(context) > 1)
        return weir_node_refuse(
            &test->code, weir_context_error(context),
            "across ranks, one source of several has no count of its own; validate the document");
    if (has_unknown_counters(part->execution))
        return weir_expression_bind(context, test->expression, NULL, NULL);

    weir_buffer list = {0};
    weir_status status = weir__list_counts(context, part, test, &(weir_job_counts){0}, &list);
    if (status == WEIR_OK)
        status = weir_expression_bind_counts(context, test->expression,
                                             (const weir_named_count *)list.data,
                                             list.size / sizeof(weir_named_count));
    weir_buffer_free(&list);
    return status;
}
