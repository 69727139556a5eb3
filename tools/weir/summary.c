#include "summary.h"

#include "terminal.h"

/* Both of a target's first two tallies are among the counts already. */
enum { COMMON_TALLIES = 2, MOST_COUNTERS = 10 };

/* No one needs advice on a run that is shorter than this. */
static const double ADVICE_SECONDS = 0.2;

static void add_count(weir_buffer *line, uint64_t count, const char *name)
{
    weir_buffer_printf(line, "%s%s %s", line->size > 0 ? ", " : "", weir_group_digits(count).text,
                       name);
}

static const char *text_of(const weir_buffer *line)
{
    return line->failed || line->size == 0 ? "" : line->data;
}

static void show_counts(const weir_progress *progress, bool dry_run)
{
    const weir_job_counts *counts = &progress->counts;
    weir_buffer line = {0};

    add_count(&line, counts->read, "read");
    if (counts->created > 0)
        add_count(&line, counts->created, "created");
    add_count(&line, counts->written, dry_run ? "would be written" : "written");
    if (counts->skipped > 0)
        add_count(&line, counts->skipped, "skipped");
    if (counts->dropped > 0)
        add_count(&line, counts->dropped, "dropped");
    if (counts->rejected > 0)
        add_count(&line, counts->rejected, "rejected");
    say(TONE_STRONG, "%s%s in %.2f s", dry_run ? "dry run: " : "", text_of(&line),
        progress->seconds);
    weir_buffer_free(&line);
}

static void show_targets(const weir_execution *execution, size_t documents)
{
    weir_target_result target;
    bool several = weir_execution_target(execution, 1, &target);

    for (size_t i = 0; weir_execution_target(execution, i, &target); i++) {
        weir_buffer line = {0};
        for (size_t j = several ? 0 : COMMON_TALLIES; j < target.tally_count; j++)
            if (j == 0 || target.tallies[j].value > 0)
                add_count(&line, target.tallies[j].value, target.tallies[j].name);
        if (line.size > 0 && documents > 1)
            say(TONE_PLAIN, "  document %zu, %s: %s", target.document, target.label,
                text_of(&line));
        else if (line.size > 0)
            say(TONE_PLAIN, "  %s: %s", target.label, text_of(&line));
        weir_buffer_free(&line);
    }
}

static void show_counters(weir_stats *stats)
{
    weir_statistic statistic;
    size_t i = 0;

    for (; i < MOST_COUNTERS && weir_stats_at(stats, i, &statistic); i++) {
        bool negative = (int64_t)statistic.count < 0;
        say(TONE_PLAIN, "  %s: %s%s%s", statistic.name, negative ? "-" : "",
            weir_group_digits(negative ? -statistic.count : statistic.count).text,
            statistic.is_list ? " collected" : "");
    }
    if (weir_stats_at(stats, i, &statistic))
        say(TONE_PLAIN, "  and more counters, which --stats lists");
}

void show_notes(const weir_execution *execution)
{
    const char *note;

    for (size_t i = 0; (note = weir_execution_note(execution, i)) != NULL; i++)
        say(TONE_PLAIN, "  %s", note);
}

void show_summary(weir_execution *execution, const weir_job_options *options)
{
    weir_progress progress = weir_execution_progress(execution);
    const char *bottleneck = weir_execution_bottleneck(execution);

    show_counts(&progress, options->dry_run);
    show_targets(execution, progress.documents);
    show_counters(weir_execution_stats(execution));
    show_notes(execution);
    if (bottleneck != NULL && progress.seconds >= ADVICE_SECONDS)
        say(TONE_FAINT, "  %s", bottleneck);
}
