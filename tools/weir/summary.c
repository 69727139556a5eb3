#include "summary.h"

#include "escapes.h"
#include "terminal.h"

#include <inttypes.h>
#include <string.h>

/* Both of a target's first two tallies are among the counts already. */
enum { COMMON_TALLIES = 2, MOST_COUNTERS = 10 };

/* No one needs advice on a run that is shorter than this. */
static const double ADVICE_SECONDS = 0.2;

/* Counts as a person reads them, and as the members of a line of JSON. */
typedef struct count_line {
    weir_buffer words, members;
} count_line;

static const char *text_of(const weir_buffer *buffer)
{
    return buffer->failed || buffer->size == 0 ? "" : buffer->data;
}

static void add_member(count_line *line, const char *name, uint64_t count)
{
    weir_buffer_printf(&line->members, ",");
    add_json_text(&line->members, name);
    weir_buffer_printf(&line->members, ":%" PRIu64, count);
}

static void add_words(count_line *line, const char *name, uint64_t count)
{
    static const char *const nouns[][2] = {
        {"files", "file"}, {"requests", "request"}, {"retries", "retry"}, {"tables", "table"}};

    for (size_t i = 0; count == 1 && i < sizeof nouns / sizeof *nouns; i++)
        if (strcmp(name, nouns[i][0]) == 0)
            name = nouns[i][1];
    weir_buffer_printf(&line->words, "%s%s %s", line->words.size > 0 ? ", " : "",
                       weir_group_digits(count).text, name);
}

/* People are not told of a count that is zero. */
static void add_count(count_line *line, const char *name, uint64_t count)
{
    add_member(line, name, count);
    if (count > 0)
        add_words(line, name, count);
}

static void add_written(count_line *line, uint64_t count, bool dry_run)
{
    add_member(line, "written", count);
    add_words(line, dry_run ? "would be written" : "written", count);
}

static void free_line(count_line *line)
{
    weir_buffer_free(&line->words);
    weir_buffer_free(&line->members);
}

static void show_counts(const weir_progress *progress, bool dry_run)
{
    const weir_job_counts *counts = &progress->counts;
    count_line line = {0};

    weir_buffer_printf(&line.members, "\"event\":\"done\",\"seconds\":%.3f", progress->seconds);
    add_member(&line, "read", counts->read);
    add_words(&line, "read", counts->read);
    add_count(&line, "aggregated", counts->aggregated);
    add_count(&line, "created", counts->created);
    add_written(&line, counts->written, dry_run);
    add_count(&line, "skipped", counts->skipped);
    add_count(&line, "dropped", counts->dropped - counts->aggregated);
    add_count(&line, "rejected", counts->rejected);
    say_with(text_of(&line.members), TONE_STRONG, "%s%s in %.2f s", dry_run ? "dry run: " : "",
             text_of(&line.words), progress->seconds);
    free_line(&line);
}

/* A lone target gets a line only if it has more to tell than the job's own counts. */
static void show_targets(const weir_execution *execution, size_t documents, bool dry_run)
{
    weir_target_result target;
    bool several = weir_execution_target(execution, 1, &target);

    for (size_t i = 0; weir_execution_target(execution, i, &target); i++) {
        const char *name = weir_execution_target_name(execution, i);
        count_line line = {0};

        weir_buffer_printf(&line.members, "\"event\":\"target\",\"target\":");
        add_json_text(&line.members, name);
        add_member(&line, "document", target.document);
        if (several)
            add_written(&line, target.tallies[0].value, dry_run && !target.kept);
        for (size_t j = several ? 1 : COMMON_TALLIES; j < target.tally_count; j++)
            add_count(&line, target.tallies[j].name, target.tallies[j].value);
        if (line.words.size > 0 && documents > 1)
            say_with(text_of(&line.members), TONE_PLAIN, "  document %zu, %s: %s", target.document,
                     name, text_of(&line.words));
        else if (line.words.size > 0)
            say_with(text_of(&line.members), TONE_PLAIN, "  %s: %s", name, text_of(&line.words));
        free_line(&line);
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
    show_targets(execution, progress.documents, options->dry_run);
    show_counters(weir_execution_stats(execution));
    show_notes(execution);
    if (bottleneck != NULL && progress.seconds >= ADVICE_SECONDS)
        say(TONE_FAINT, "  %s", bottleneck);
}
