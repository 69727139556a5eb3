#include "other_dialects.h"

#include "files/common/line_ends.h"

#include <stdio.h>
#include <string.h>

typedef weir__csv_trial trial;
typedef weir__csv_scene scene;

void weir__csv_offer_one_column(const scene *in)
{
    trial next = *in->now;

    next.options.dialect = weir__csv_with_delimiter(next.options.dialect, WEIR__CSV_NO_DELIMITER);
    if (in->now->options.dialect.delimiter_size == 0 || in->now->is_excerpt)
        weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_DELIMITER, "--delimiter none",
                        "there is one column");
}

void weir__csv_offer_as_is(const scene *in, const char *reason)
{
    trial next = *in->now;

    next.options.place.as_is = true;
    weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_AS_IS, "--as-is", reason);
}

static bool offer_quote(const scene *in, int quote, const char *flags, const char *reason)
{
    trial next = *in->now;

    next.options.dialect.quote = quote;
    return weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_QUOTING, flags, reason);
}

bool weir__csv_offer_single_quotes(const scene *in)
{
    return offer_quote(in, '\'', "--quote \"'\"", "apostrophes are the quotes");
}

static bool offer_space_before_quote(const scene *in)
{
    trial next = *in->now;

    next.options.dialect.space_before_quote = true;
    return weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_SPACING, "--space-before-quote",
                           "spaces before a quote mean nothing");
}

static bool offer_escape(const scene *in, weir__csv_escape escape, const char *flags,
                         const char *reason)
{
    trial next = *in->now;

    next.options.dialect.escape = (int)escape;
    return weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_QUOTING, flags, reason);
}

void weir__csv_offer_dump(const scene *in)
{
    const weir__csv_reading *read = &in->guess->read;
    const char *text = in->now->top.text;
    const char null[] = {read->dialect.delimiter[0], '\\', 'N'};

    if (read->dialect.escape != WEIR__CSV_ALL_BY_BACKSLASH &&
        memmem(text, (size_t)(read->end - text), null, sizeof null) != NULL)
        offer_escape(in, WEIR__CSV_ALL_BY_BACKSLASH, "--escape backslash",
                     "backslashes are escapes, as in \\n and \\N");
}

static void offer_widths(const scene *in, const weir__csv_unusual *found)
{
    char flags[16 + 5 * WEIR__CSV_MOST_ALIGNED] = "--widths";
    trial next = *in->now;

    for (size_t i = 0, size = strlen(flags); i < found->width_count; i++)
        size += (size_t)snprintf(flags + size, sizeof flags - size, "%c%zu", i == 0 ? ' ' : ',',
                                 found->widths[i]);
    next.options.dialect =
        weir__csv_with_widths(next.options.dialect, found->widths, found->width_count);
    weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_DELIMITER, flags,
                    "the columns have fixed widths");
}

void weir__csv_offer_unusual(const scene *in, const weir__csv_unusual *found)
{
    size_t count = in->advice->count;
    char flags[32] = "--delimiter spaces";
    trial next = *in->now;

    if (found->single_quotes || found->space_before_quote) {
        (found->single_quotes ? weir__csv_offer_single_quotes : offer_space_before_quote)(in);
        weir__csv_offer_as_is(in, "those marks are part of the values");
        return;
    }
    next.options.dialect = weir__csv_with_delimiter(next.options.dialect, found->delimiter);
    next.options.dialect.runs = found->delimiter == ' ';
    if (found->delimiter > ' ')
        weir_advice_spell(flags, sizeof flags, "--delimiter", &found->delimiter, 1);
    if (found->delimiter != 0)
        weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_DELIMITER, flags,
                        "that parts the columns");
    if (found->width_count > 0 && in->advice->count == count)
        offer_widths(in, found);
    weir__csv_offer_one_column(in);
}

static bool has(const weir__csv_row *row, char one, char next)
{
    return memmem(row->text, row->size, (char[]){one, next}, 2) != NULL;
}

/* With no quoting, a cell that is rightly in quotes would keep them. Between tabs they are seldom
 * needed, so there a few may be text. A quote that is open at the very end was cut off. */
static bool may_lack_quoting(const scene *in)
{
    const weir__csv_reading *read = &in->guess->read;
    const weir__csv_row *bad = &in->fault.row;
    bool spans = weir__count_line_ends(bad->text, bad->size, true) > 0;
    size_t proper = 0;

    if (!spans && (bad->unclosed || weir__csv_broken_field(&read->dialect, bad) == 0))
        return false;
    for (size_t i = read->finding.header; i < read->sample.count; i++) {
        const weir__csv_shape *shape = &read->shapes[i];
        if (shape->quoted == 0 || shape->misquoted ||
            weir__count_line_ends(shape->row.text, shape->row.size, true) > 0)
            continue;
        if (read->dialect.delimiter[0] != '\t' || i < read->finding.data)
            return false;
        proper++;
    }
    return 4 * proper <= read->sample.count;
}

bool weir__csv_offer_dialects(const scene *in)
{
    const weir__csv_dialect *dialect = &in->guess->rules.dialect;
    const weir__csv_row *row = &in->fault.row;
    const char *text = in->guess->data, *end = in->now->top.end;
    char quote = (char)dialect->quote, delimiter = dialect->delimiter[0];
    bool has_quote =
        dialect->quote != WEIR__CSV_NO_QUOTE && memchr(row->text, quote, row->size) != NULL;
    bool helped = false;

    if (has_quote && has(row, '\\', quote))
        helped = offer_escape(in, WEIR__CSV_QUOTES_BY_BACKSLASH, "--escape backslash-quote",
                              "a backslash escapes only quotes and itself");
    if (has(row, '\\', delimiter) || (row->size > 0 && row->text[row->size - 1] == '\\') ||
        (has_quote && has(row, '\\', quote) &&
         (!helped || (text < end && (memmem(text, (size_t)(end - text), "\\N", 2) != NULL ||
                                     memmem(text, (size_t)(end - text), "\\n", 2) != NULL)))))
        helped |= offer_escape(in, WEIR__CSV_ALL_BY_BACKSLASH, "--escape backslash",
                               "backslashes are escapes, as in \\n and \\N");
    if (!helped && has_quote && has(row, ' ', quote) && has(row, delimiter, ' '))
        helped = offer_space_before_quote(in);
    if (!helped && !has_quote && (has(row, delimiter, '\'') || row->text[0] == '\''))
        helped = weir__csv_offer_single_quotes(in);
    if (helped || !has_quote)
        return helped;
    if (may_lack_quoting(in))
        helped = offer_quote(in, WEIR__CSV_NO_QUOTE, "--quote none", "quotes are ordinary text");
    if (!row->unclosed && weir__csv_broken_field(dialect, row) > 0)
        helped |= offer_escape(in, WEIR__CSV_NOT_ESCAPED, "--escape none",
                               "quotes inside quotes are not doubled");
    return helped;
}

static bool offer_comment(const scene *in, const char *start)
{
    const weir__csv_rules *rules = &in->guess->rules;
    size_t size = strlen(start);
    trial next = *in->now;
    char flags[32];

    if (in->fault.row.size < size || memcmp(in->fault.row.text, start, size) != 0 ||
        (rules->header_size >= size && memcmp(rules->header, start, size) == 0))
        return false;
    next.options.dialect.comment = start;
    weir_advice_spell(flags, sizeof flags, "--comment", start, size);
    return weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_COMMENT, flags,
                           "such lines are comments");
}

/* Whether a row that is a record starts with that byte. */
static bool has_record_with(const scene *in, char first)
{
    const weir__csv_reading *read = &in->guess->read;

    for (size_t i = read->finding.header; i < read->sample.count; i++) {
        const weir__csv_row *row = &read->shapes[i].row;
        if (row->text[0] == first &&
            (i < read->finding.data ||
             weir__csv_judge_row(&in->guess->rules, row) == WEIR__CSV_RECORD))
            return true;
    }
    return false;
}

bool weir__csv_offer_comments(const scene *in)
{
    return offer_comment(in, "# ") || (!has_record_with(in, '#') && offer_comment(in, "#")) ||
           offer_comment(in, "//") || offer_comment(in, "-- ") || offer_comment(in, "% ");
}
