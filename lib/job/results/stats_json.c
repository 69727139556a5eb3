/* A run's statistics as JSON. */
#include "writers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_text(weir_buffer *out, const char *before, const char *text)
{
    weir_buffer_printf(out, "%s", before);
    if (text != NULL)
        weir_text_to_json(text, strlen(text), out);
    else
        weir_buffer_printf(out, "null");
}

static void add_count(weir_buffer *out, const char *before, const char *key, uint64_t count)
{
    add_text(out, before, key);
    weir_buffer_printf(out, ": %" PRIu64, count);
}

/* Not with %f, whose decimal mark is the calling program's locale's. */
static void add_seconds(weir_buffer *out, const char *before, const char *key, uint64_t ns)
{
    add_count(out, before, key, ns / 1000000000);
    weir_buffer_printf(out, ".%06" PRIu64, ns % 1000000000 / 1000);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const weir_statistic *)a)->name, ((const weir_statistic *)b)->name);
}

static void add_entries(weir_buffer *out, weir_stats *stats, const weir_statistic *list)
{
    weir_buffer_printf(out, ": [");
    for (size_t i = 0; i < list->kept; i++) {
        size_t size = 0;
        const char *entry = weir_stats_entry(stats, list->name, i, &size);
        weir_buffer_printf(out, "%s", i > 0 ? ", " : "");
        weir_text_to_json(entry, size, out);
    }
    weir_buffer_printf(out, "]");
}

/* Sorted, since the order of first use depends on the threads. */
static void add_statistics(weir_buffer *out, weir_stats *stats)
{
    enum { COUNTERS, LISTS, LIST_SIZES };
    static const char *const keys[] = {"counters", "lists", "list_sizes"};
    weir_buffer array = {0};
    weir_statistic statistic;

    for (size_t i = 0; weir_stats_at(stats, i, &statistic); i++)
        weir_buffer_append(&array, &statistic, sizeof statistic);
    weir_statistic *all = (weir_statistic *)array.data;
    size_t count = array.size / sizeof *all;
    if (count > 0)
        qsort(all, count, sizeof *all, by_name);

    for (int key = COUNTERS; key <= LIST_SIZES; key++) {
        bool empty = true;
        weir_buffer_printf(out, ",\n  \"%s\": {", keys[key]);
        for (size_t i = 0; i < count; i++) {
            if (all[i].is_list != (key != COUNTERS))
                continue;
            add_text(out, empty ? "\n    " : ",\n    ", all[i].name);
            if (key == LISTS)
                add_entries(out, stats, &all[i]);
            else
                weir_buffer_printf(out, ": %" PRId64, (int64_t)all[i].count);
            empty = false;
        }
        weir_buffer_printf(out, "%s}", empty ? "" : "\n  ");
    }
    out->failed |= array.failed;
    weir_buffer_free(&array);
}

static void add_segment(weir_buffer *out, const weir_segment_result *segment)
{
    const weir_figures *figures = &segment->figures;
    uint64_t room = figures->batches * figures->batch_size;
    uint64_t fill = room > 0 ? figures->items_in * 1000 / room : 0;

    add_text(out, "{\"path\": ", segment->path);
    add_text(out, ", \"label\": ", basename(segment->path));
    add_count(out, ", ", "document", segment->document);
    add_count(out, ", ", "pass", segment->pass);
    add_count(out, ", ", "skipped", figures->skipped);
    if (figures->kind == WEIR_STAGE_PIPE) {
        weir_buffer_printf(out, "}");
        return;
    }
    add_count(out, ", ", "in", figures->items_in);
    add_count(out, ", ", "out", figures->items_out);
    add_count(out, ", ", "workers", figures->workers);
    add_count(out, ", ", "batch_size", figures->batch_size);
    add_count(out, ", ", "batches", figures->batches);
    weir_buffer_printf(out, ", \"batch_fill\": %" PRIu64 ".%03" PRIu64, fill / 1000, fill % 1000);
    add_seconds(out, ", ", "busy_seconds", figures->busy_ns);
    add_seconds(out, ", ", "waiting_seconds", figures->waiting_ns);
    add_count(out, ", ", "peak_queued", figures->peak_queued);
    weir_buffer_printf(out, "}");
}

static void add_target(weir_buffer *out, const weir_target_result *target)
{
    add_text(out, "{\"label\": ", target->label);
    add_text(out, ", \"type\": ", target->type);
    add_count(out, ", ", "document", target->document);
    weir_buffer_printf(out, ", \"kept\": %s", target->kept ? "true" : "false");
    for (size_t i = 0; i < target->tally_count; i++)
        add_count(out, ", ", target->tallies[i].name, target->tallies[i].value);
    weir_buffer_printf(out, "}");
}

static void add_arrays(weir_buffer *out, const weir__results *results)
{
    const weir_segment_result *segment;
    const weir_target_result *target;
    const char *note;

    weir_buffer_printf(out, ",\n  \"segments\": [");
    for (size_t i = 0; (segment = weir__segment_at(results, i)) != NULL; i++) {
        weir_buffer_printf(out, "%s\n    ", i > 0 ? "," : "");
        add_segment(out, segment);
    }
    weir_buffer_printf(out, "\n  ],\n  \"targets\": [");
    for (size_t i = 0; (target = weir__target_at(results, i)) != NULL; i++) {
        weir_buffer_printf(out, "%s\n    ", i > 0 ? "," : "");
        add_target(out, target);
    }
    weir_buffer_printf(out, "\n  ],\n  \"notes\": [");
    for (size_t i = 0; (note = weir__note_at(results, i)) != NULL; i++)
        add_text(out, i > 0 ? ",\n    " : "\n    ", note);
    weir_buffer_printf(out, "\n  ]");
}

void weir__write_stats(weir__results *results, weir_buffer *out)
{
    weir_progress progress = weir__results_progress(results);
    weir_status status = results->outcome.status;

    add_text(out, "{\n  \"status\": ",
             status == WEIR_OK          ? "done"
             : status == WEIR_CANCELLED ? "cancelled"
                                        : "failed");
    add_text(out, ",\n  \"error\": ", status != WEIR_OK ? results->outcome.message : NULL);
    add_seconds(out, ",\n  ", "seconds", (uint64_t)(progress.seconds * 1e9));
    add_count(out, ",\n  ", "read", progress.counts.read);
    add_count(out, ",\n  ", "created", progress.counts.created);
    add_count(out, ",\n  ", "written", progress.counts.written);
    add_count(out, ",\n  ", "dropped", progress.counts.dropped);
    add_count(out, ",\n  ", "rejected", progress.counts.rejected);
    add_count(out, ",\n  ", "skipped", progress.counts.skipped);
    add_statistics(out, results->stats);
    add_arrays(out, results);
    add_text(out, ",\n  \"bottleneck\": ", results->bottleneck);
    weir_buffer_printf(out, "\n}\n");
}
