#include "titles.h"

/* Any one weak sign may be chance, so it takes two of them, or a strong one. */
enum { WEAK = 1, STRONG = 2, ENOUGH = 2 };

enum { FEW_TITLES = 10, COUNTED_ROWS = 100 };

typedef struct {
    const weir__rows *rows;
    const weir_sampled_row *header;
    weir__header_evidence evidence;
    size_t titles;
    bool wordy;     /* one has more words than a column's name usually has */
    bool set_apart; /* a gap or a rule is just above the header, and no gap just below it */

    size_t below;    /* rows; of them, those that: */
    size_t agreeing; /* are as wide as the header */
    size_t wide;     /* have several cells; and of these, those that: */
    size_t unlike;   /* have any trait that the header lacks */
} signs;

static signs gather(const weir__rows *rows, const weir_sampled_row *header)
{
    signs found = {.rows = rows,
                   .header = header,
                   .evidence = weir__compare(rows, header, header + 1),
                   .titles = (size_t)(header - rows->first)};

    for (const weir_sampled_row *title = rows->first; title < header; title++)
        found.wordy |= (title->marks & (WEIR__ROW_WORDY | WEIR__ROW_COLON)) != 0;
    found.set_apart = (header->after_gap || weir__row_is_rule(header - 1)) &&
                      (header + 1 == rows->end || !header[1].after_gap);
    for (const weir_sampled_row *row = header + 1; row < rows->end && found.below < COUNTED_ROWS;
         row++) {
        bool wide = row->filled > 1 || (row->fields > 1 && rows->first->fields == 1);
        found.below++;
        found.agreeing += weir__rows_agree(header, row);
        found.wide += wide;
        found.unlike += wide && (row->traits & ~header->traits) != 0;
    }
    return found;
}

/* The values of one column are all of a kind, and a header is not like the rows below it. */
static int signs_of_contrast(const signs *found)
{
    if (weir__is_header(&found->evidence))
        return STRONG;
    if (!weir__is_most(found->unlike, found->wide))
        return 0;
    return found->unlike == found->wide && found->wide > 1 ? STRONG : WEAK;
}

/* A value that is a list has its items again in other rows, and in any place. */
static bool has_cell_again(const signs *found)
{
    const weir__rows *rows = found->rows;
    const weir__cell *names = weir__row_cells(rows, found->header);

    for (const weir_sampled_row *row = found->header + 1; row <= found->header + found->below;
         row++) {
        const weir__cell *cells = weir__row_cells(rows, row);
        for (size_t i = 0; i < row->kept * found->header->kept && row->hash != found->header->hash;
             i++) {
            if (cells[i % row->kept].hash == names[i / row->kept].hash)
                return true;
        }
    }
    return false;
}

/* One short line that could name a column, above what could be lists such as red|blue. */
static bool could_be_lists(const signs *found)
{
    const weir__rows *rows = found->rows;

    if (found->titles > 1 || found->wordy || found->set_apart)
        return false;
    return rows->sample->delimiter == '|' || !(rows->first->traits & WEIR__TRAIT_CAPITAL) ||
           has_cell_again(found);
}

/* People put a space after a comma, or write it inside a number. Programs that save tables do not.
 */
static int signs_of_a_program(const signs *found)
{
    const weir_sampled_row *header = found->header;

    if ((unsigned char)found->rows->sample->delimiter < ' ')
        return STRONG;
    if (header->tight == 0 ||
        (header->values == header->filled && !weir__is_header(&found->evidence)))
        return 0;

    bool is_grid = header->amounts == 0 && weir__is_most(found->agreeing, found->below) &&
                   !could_be_lists(found);
    return is_grid || header->quoted ? STRONG : WEAK;
}

static int signs_of_a_title(const signs *found)
{
    return WEAK * found->set_apart + WEAK * found->wordy;
}

/* Most rows have one field: they are the values of one column, or a table's bad rows. */
static weir__titles judge_among_narrow_rows(const signs *found)
{
    int program = signs_of_a_program(found), contrast = signs_of_contrast(found);
    int all = program + contrast + signs_of_a_title(found) + WEAK * (found->agreeing > 0);

    if (found->titles > FEW_TITLES)
        return WEIR__VALUES;
    if (program > 0 && contrast == STRONG && 8 * found->agreeing >= found->below)
        return WEIR__TITLES;
    /* One column may hold any other delimiter, but a bare comma would be refused there anyway. */
    return all + WEAK * (found->rows->sample->delimiter == ',') > ENOUGH ? WEIR__TITLES_IN_DOUBT
                                                                         : WEIR__VALUES;
}

/* The titles are as wide as the table, so either they have empty cells, or its first rows do. */
static weir__titles judge_padded(const signs *found)
{
    if (found->set_apart || weir__is_header(&found->evidence))
        return WEIR__TITLES;
    if (found->below == 0)
        return found->header->amounts > 0 ? WEIR__VALUES : WEIR__TITLES;
    if (2 * found->wide < found->below)
        return WEIR__VALUES;
    return !found->wordy && !(found->rows->first->traits & WEIR__TRAIT_CAPITAL) &&
                   signs_of_contrast(found) == 0
               ? WEIR__TITLE_OR_NAME
               : WEIR__TITLES;
}

weir__titles weir__judge_titles(const weir__rows *rows, const weir_sampled_row *header)
{
    const weir_sampled_row *first = rows->first;
    bool padded = false;

    for (const weir_sampled_row *title = first; title < header; title++)
        padded |= title->filled == 1 && title->fields != 1;
    if (header == first || first->filled > 1 || (first->marks & WEIR__ROW_REMARK) ||
        (header + 1 == rows->end && rows->sample->is_cut))
        return WEIR__TITLES;

    signs found = gather(rows, header);
    if (padded)
        return judge_padded(&found);
    if (found.below == 0 && !found.set_apart)
        return WEIR__VALUES;
    if (found.below > 0 && !weir__is_most(found.wide, found.below))
        return judge_among_narrow_rows(&found);

    int contrast = signs_of_contrast(&found), title = signs_of_a_title(&found);
    /* Many short lines above a few wide ones are a list, unless the header leaves no doubt. */
    if (found.titles > FEW_TITLES && found.titles > found.below &&
        !weir__is_header(&found.evidence) && !found.set_apart)
        return WEIR__TITLES_IN_DOUBT;
    return contrast + signs_of_a_program(&found) + title >= ENOUGH ? WEIR__TITLES
                                                                   : WEIR__TITLES_IN_DOUBT;
}
