/* What may stand below a table: totals, notes and other tables. A row is dropped as a note only if
 * it could hardly be a record. Any lesser sign is a doubt. */
#include "cell.h"

#include <weir/finder.h>

enum { LONG_TABLE = 10, MANY_TYPED = 3 };

/* Gives the trimmed text of a cell, if it has words. */
static bool has_words(const weir_value *cell, const char **text, size_t *size)
{
    if (cell->type != WEIR_TEXT)
        return false;
    *text = cell->text;
    *size = cell->size;
    weir_text_trim(text, size);
    return !weir_cell_is_typed(*text, *size);
}

static bool is_filled(const weir_value *cell)
{
    return cell->type != WEIR_NULL && (cell->type != WEIR_TEXT || cell->size > 0);
}

/* Where records start with a number or a date, no name such as Total Recall can be meant. */
static bool labels_total(const weir_table_finding *table, const char *text, size_t size)
{
    static const char *const labels[] = {"totals", "totale", "totaal", "total",     "grand total",
                                         "summe",  "sum",    "gesamt", "insgesamt", NULL};
    static const char *const openings[] = {"total (", "total for ", "total all ", NULL};
    static const char *const results[] = {"total ", "closing balance", "ending balance", NULL};

    weir_text_trim(&text, &size);
    size -= size > 0 && text[size - 1] == ':';
    return size > 0 && text[0] < 'a' &&
           (weir__starts_with(text, size, labels) == size ||
            weir__starts_with(text, size, openings) > 0 ||
            ((table->typed & 1) && weir__starts_with(text, size, results) > 0));
}

/* A total has its label first, and no other words where the records have theirs. */
bool weir_row_is_total(const weir_table_finding *table, const weir_value *cells, size_t count)
{
    const char *text;
    size_t size, at = 0;

    count = count < WEIR_JUDGED_CELLS ? count : WEIR_JUDGED_CELLS;
    while (at < count && !is_filled(&cells[at]))
        at++;
    if (table->typed == 0 || table->records <= 2 || at == count || cells[at].type != WEIR_TEXT ||
        !labels_total(table, cells[at].text, cells[at].size))
        return false;
    if (table->typed >> at & 1)
        return true;
    while (++at < count) {
        if (!(table->typed >> at & 1) && has_words(&cells[at], &text, &size))
            return false;
    }
    return true;
}

bool weir_row_is_foreign(const weir_table_finding *table, const weir_value *cells, size_t count)
{
    size_t fitting = 0, unfit = 0, size;
    const char *text;

    for (size_t i = 0; i < count && i < WEIR_JUDGED_CELLS; i++) {
        bool is_words = has_words(&cells[i], &text, &size);
        if (i == 0 && is_words && weir__cell_of(text, size).hash == table->first_name)
            return true;
        if (table->typed >> i & 1) {
            unfit += is_words;
            fitting += !is_words && is_filled(&cells[i]);
        }
    }
    return unfit > 0 && unfit >= fitting;
}

/* Whether a row with a label such as "Note:", and nothing else, could not well be a record. */
static bool rules_out_record(const weir_table_finding *table, bool after_gap)
{
    if (table->has_lone_rows)
        return false;
    return after_gap || (table->typed & 1) ||
           (table->records >= LONG_TABLE && !table->has_prose &&
            __builtin_popcountll(table->typed) >= MANY_TYPED);
}

weir_footer weir_footer_judge(const weir_table_finding *table, size_t columns, bool after_gap,
                              const char *text, size_t size)
{
    static const char *const labels[] = {
        "note:", "notes:", "source:", "sources:", "footnote:", "footnotes:", "©", NULL};
    static const char *const headings[] = {"notes",  "note", "footnotes", "sources",
                                           "source", "end",  NULL};
    static const char *const openings[] = {
        "note ",   "source ",    "* ",       "** ",       "# ",         "(", "[",
        "end of ", "generated ", "printed ", "exported ", "copyright ", NULL};

    weir_text_trim(&text, &size);
    after_gap &= !table->has_gaps;
    if (columns < 2 || size == 0 || weir_cell_is_typed(text, size))
        return WEIR_FOOTER_NONE;
    if (weir__starts_with(text, size, labels) > 0)
        return rules_out_record(table, after_gap) ? WEIR_FOOTER_NOTES : WEIR_FOOTER_IN_DOUBT;

    bool is_long = weir__count_words(text, size) >= WEIR__WORDS_IN_A_SENTENCE;
    bool is_prose = is_long || text[size - 1] == ':';
    bool has_opening = weir__starts_with(text, size, openings) > 0;
    bool is_sentence = is_long && text[size - 1] == '.' && table->typed != 0 && !table->has_prose;
    int signs = after_gap + (int)(table->typed & 1) +
                (is_prose || has_opening || weir__starts_with(text, size, headings) == size) -
                table->has_lone_rows;

    if (signs == 3)
        return WEIR_FOOTER_NOTES;
    return signs == 2 || (signs == 1 && ((has_opening && is_prose) || is_sentence))
               ? WEIR_FOOTER_IN_DOUBT
               : WEIR_FOOTER_NONE;
}
