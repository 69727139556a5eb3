/* Reads a sample's rows as a load would, and makes no records. */
#include "files/common/line_ends.h"
#include "footer.h"
#include "remedies.h"

/* The rows from `odd` on are those that could be a footer. */
static bool is_note(const weir__csv_rules *rules, const weir__csv_row *row, const char *odd,
                    const char *end, weir__csv_footer *footer)
{
    if (row->text < odd)
        return false;
    if (footer->text == NULL)
        *footer = weir__csv_find_footer(rules, row->text, end);
    return row->text >= footer->text;
}

/* The first row that the pattern matches, or the end. */
static const char *find_stop(const weir__csv_rules *rules, weir__csv_until *until, const char *at,
                             const char *end)
{
    if (until == NULL)
        return end;
    while (at < end && !weir__csv_until_matches(until, at, end))
        at = weir__csv_read_row(&rules->dialect, at, end, NULL, 0).next;
    return at;
}

weir__csv_fault weir__csv_first_fault(const weir__csv_guess *guess, weir__csv_top top,
                                      weir__csv_until *until)
{
    const weir__csv_rules *rules = &guess->rules;
    weir__csv_fault fault = {.line = guess->data_line};
    weir__csv_footer footer = {0};
    weir__csv_gap gap = {.top = guess->data_line};
    const char *at = guess->data, *end = weir__csv_whole_lines(top).end, *odd = end;
    const char *stop = find_stop(rules, until, at, end);

    if (top.extent == WEIR__CSV_ALL && stop == end && at < end)
        odd = at + weir__csv_odd_lines(rules, at, (size_t)(end - at), false);
    for (; at < stop; at = fault.row.next) {
        fault.row = weir__csv_read_row(&rules->dialect, at, end, NULL, 0);
        if (!fault.row.ended && top.extent != WEIR__CSV_ALL)
            break;
        fault.verdict = weir__csv_follow_gap(rules, &gap, &fault.row, fault.line,
                                             weir__csv_judge_row(rules, &fault.row));
        fault.title_line = gap.line > 0 ? gap.line : fault.line;
        if (is_note(rules, &fault.row, odd, end, &footer) && fault.verdict == WEIR__CSV_RECORD)
            fault.verdict =
                footer.verdict == WEIR_FOOTER_NOTES ? WEIR__CSV_DROPPED : WEIR__CSV_NOTE;
        if (fault.verdict != WEIR__CSV_NO_ROW &&
            weir_text_valid_prefix(at, fault.row.size) < fault.row.size)
            fault.verdict = WEIR__CSV_NOT_UTF8;
        if (fault.verdict == WEIR__CSV_RECORD &&
            weir__csv_broken_field(&rules->dialect, &fault.row) > 0)
            fault.verdict = WEIR__CSV_AFTER_QUOTE;
        if (fault.verdict > WEIR__CSV_DROPPED)
            return fault;
        fault.records += fault.verdict == WEIR__CSV_RECORD;
        fault.after_gap = fault.verdict != WEIR__CSV_RECORD;
        fault.line += 1 + weir__count_line_ends(at, fault.row.size, true);
    }
    fault.verdict = WEIR__CSV_RECORD;
    return fault;
}
