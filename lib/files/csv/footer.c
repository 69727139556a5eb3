#include "footer.h"

#include "files/input/ahead.h"

enum { LONGEST_FOOTER = 16 << 10 };
_Static_assert(LONGEST_FOOTER < (int)WEIR__AHEAD_MARGIN,
               "rows read ahead are taken to be no footer");

typedef enum { EMPTY, LONE, TOTAL, MISFIT, FULL } row_form;

static bool is_total(const weir__csv_rules *rules, const weir__csv_row *row)
{
    weir_value cells[WEIR_JUDGED_CELLS];

    return weir_row_is_total(&rules->finding, cells, weir__csv_first_cells(rules, row, cells));
}

/* `first` gets the text of a lone cell. */
static row_form form_of(const weir__csv_rules *rules, const weir__csv_row *row, weir_value *first)
{
    const char *end = row->text + row->size;

    if (row->is_comment)
        return EMPTY;
    if (row->fields == rules->count + rules->trailing && is_total(rules, row))
        return TOTAL;
    weir__csv_read_row(&rules->dialect, row->text, end, first, 1);
    for (const char *at = first->text + first->size; at < end; at++) {
        if (*at != ' ' && *at != rules->dialect.delimiter[0] && *at != rules->dialect.quote)
            return row->fields == rules->count + rules->trailing ||
                           (rules->short_rows && row->fields < rules->count)
                       ? FULL
                       : MISFIT;
    }
    weir__csv_unquote(&rules->dialect, first);
    if (weir__csv_is_blank(first->text, first->size))
        return EMPTY;
    return row->fields == rules->count + rules->trailing || rules->short_rows ? LONE : MISFIT;
}

size_t weir__csv_odd_lines(const weir__csv_rules *rules, const char *text, size_t size,
                           bool only_padded)
{
    const char *end = text + size, *odd = end;

    while (rules->count > 1 && odd > text) {
        const char *line = odd - (odd[-1] == '\n');
        line -= line > text && line[-1] == '\r';
        while (line > text && line[-1] != '\n' && line[-1] != '\r' && end - line <= LONGEST_FOOTER)
            line--;
        if (end - line > LONGEST_FOOTER)
            break;

        weir_value first;
        weir__csv_row row = weir__csv_read_row(&rules->dialect, line, odd, NULL, 0);
        row_form form = row.unclosed ? MISFIT : form_of(rules, &row, &first);
        if (form == FULL ||
            (only_padded &&
             (form == MISFIT || (form == LONE && weir_cell_is_typed(first.text, first.size)))))
            break;
        odd = line;
    }
    return (size_t)(odd - text);
}

weir__csv_footer weir__csv_find_footer(const weir__csv_rules *rules, const char *text,
                                       const char *end)
{
    weir__csv_footer footer = {WEIR_FOOTER_NONE, end};
    bool after_gap = false;

    for (const char *at = text; at < end && !rules->as_is;) {
        weir_value first;
        weir__csv_row row = weir__csv_read_row(&rules->dialect, at, end, NULL, 0);
        row_form form = form_of(rules, &row, &first);
        if (form == FULL || (form == LONE && weir_cell_is_typed(first.text, first.size)))
            footer = (weir__csv_footer){WEIR_FOOTER_NONE, end};
        else if (form == TOTAL && footer.verdict == WEIR_FOOTER_NONE)
            footer = (weir__csv_footer){WEIR_FOOTER_IN_DOUBT, at};
        else if (footer.verdict == WEIR_FOOTER_NOTES && (form == MISFIT || form == TOTAL))
            footer.verdict = WEIR_FOOTER_IN_DOUBT;
        else if (form == LONE && footer.verdict == WEIR_FOOTER_NONE &&
                 (footer.verdict = weir_footer_judge(&rules->finding, rules->count, after_gap,
                                                     first.text, first.size)) != WEIR_FOOTER_NONE)
            footer.text = at;
        after_gap = form == EMPTY;
        at = row.next;
    }
    return footer;
}
