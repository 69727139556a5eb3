/* The first row that is not a title, a comment or a rule is taken for the header. A row further
 * down that looks more like a header is a contender. It becomes the header if the evidence is
 * strong, and the rows above it are only labels and values. Any other contender raises a doubt,
 * since a wrong choice would lose rows either way. */
#include "contenders.h"

typedef weir_sampled_row row;

enum { SHORT_TABLE = 4, TELLING_ROWS = 8, LONGEST_ALIKE = 12 };

/* The rows from the header so far down to the one that is being judged. */
typedef struct {
    const row *header, *second;
    size_t count, most_filled;
    size_t agreeing;       /* below the header, and as wide */
    size_t breaks;         /* gaps and lone cells between them */
    size_t colons, asides; /* labels with a colon; comments and sentences */
    bool labels;           /* each is one of those, or is a word and a value */
    bool worded;           /* each starts with words */
    bool uniform;          /* all below the header have as many numbers and other values */
} upper_rows;

/* A title, a rule, or a comment that could not be a row of the table. */
static bool is_aside(const weir__rows *rows, const row *at, const row *body)
{
    if (weir__row_is_rule(at))
        return true;
    if (at->filled == 1)
        return at->first <= rows->left || at + 1 == rows->end || at[1].after_gap;
    if (body == NULL)
        return (at->marks & WEIR__ROW_REMARK) && weir__row_is_sentence(at);
    return (at->marks & WEIR__ROW_COMMENT) &&
           (!weir__rows_agree(at, body) || (weir__row_is_prose(at) && !weir__row_is_prose(body)));
}

const row *weir__find_first_wide(const weir__rows *rows)
{
    const row *body = rows->first, *at = rows->first;

    while (body < rows->end &&
           (body->filled < 2 || (body->marks & WEIR__ROW_COMMENT) || weir__row_is_rule(body)))
        body++;
    if (body == rows->end)
        body = NULL;
    while (at < rows->end && is_aside(rows, at, body))
        at++;
    /* A commented line names the columns if records follow it at once. */
    if (at == body && at > rows->first &&
        (at[-1].marks & (WEIR__ROW_COMMENT | WEIR__ROW_WORDY)) == WEIR__ROW_COMMENT &&
        at[-1].fields == at->fields && at[-1].filled >= at->filled && weir__is_record(rows, at))
        return at - 1;
    return at;
}

static bool is_pair(const weir__rows *rows, const row *at)
{
    return at->filled <= 2 && at->last < at->first + 2 && weir__row_starts_with_words(rows, at);
}

static void add_upper(const weir__rows *rows, upper_rows *upper, const row *at)
{
    bool has_colon = at->marks & WEIR__ROW_COLON;
    bool is_aside = (at->marks & WEIR__ROW_COMMENT) || weir__row_is_sentence(at);

    if (upper->count++ == 0)
        *upper =
            (upper_rows){.header = at, .count = 1, .labels = true, .worded = true, .uniform = true};
    else if (upper->second == NULL)
        upper->second = at;
    if (at->filled > upper->most_filled && !is_aside)
        upper->most_filled = at->filled;
    upper->agreeing += at != upper->header && weir__rows_agree(at, upper->header);
    upper->breaks +=
        at != upper->header && (at->after_gap || at->filled == 1 || at[-1].filled == 1);
    upper->colons += has_colon;
    upper->asides += is_aside;
    upper->labels &= is_pair(rows, at) || has_colon || is_aside;
    upper->worded &= weir__row_starts_with_words(rows, at);
    upper->uniform &= upper->second == NULL ||
                      (at->fields == upper->second->fields && at->values == upper->second->values &&
                       at->amounts == upper->second->amounts);
}

static bool is_table(const upper_rows *upper)
{
    return upper->second != NULL && upper->uniform && upper->header->values == 0 &&
           2 * (upper->colons + upper->asides) < upper->count &&
           upper->count > (upper->second->amounts > 0 ? 2U : 4U);
}

/* A row that may be a header, and why. */
typedef struct {
    const row *at;
    weir__header_evidence evidence;
    bool evident;     /* it has names where the rows below have numbers or dates */
    bool leads;       /* and the very next row is such a record */
    bool fuller;      /* than any row above */
    bool widens;      /* and so is one of the next rows */
    bool other_width; /* the rows below are as wide as it, and those above are not as the header */
    bool titled, apart;
    bool complete; /* it names all columns of the next row */
} contender;

static contender contender_of(const weir__rows *rows, const upper_rows *upper, const row *at)
{
    const row *next = at + 1 < rows->end && weir__row_is_rule(at + 1) ? at + 2 : at + 1;
    contender made = {.at = at, .evidence = weir__compare(rows, at, at + 1)};
    size_t corner = upper->header->first == rows->left + 1; /* row names often have no name */

    made.evident = weir__is_header(&made.evidence);
    if (made.evident && next < rows->end) {
        weir__header_evidence below = weir__compare(rows, next, next + 1);
        made.leads = below.alike > 0 || below.unlike < made.evidence.unlike;
    }
    made.fuller = at->filled > upper->most_filled + corner;
    for (const row *below = next; below < rows->end && below < next + TELLING_ROWS; below++)
        made.widens |= made.fuller && below->filled > upper->most_filled;
    made.other_width = !weir__rows_agree(at, upper->header) && upper->agreeing == 0 &&
                       weir__is_most(made.evidence.agreeing, made.evidence.rows);
    made.titled =
        at[-1].filled == 1 && at - 1 != upper->header && weir__row_starts_with_words(rows, at - 1);
    made.apart =
        (at->after_gap || weir__row_is_rule(at - 1)) && next < rows->end && !next->after_gap;
    /* Where such breaks are usual, one more sets nothing apart. */
    if (!upper->labels && upper->breaks > 1 && 10 * upper->breaks > upper->count)
        made.titled = made.apart = false;
    made.complete = next < rows->end && at->filled >= next->filled;
    return made;
}

/* Whether the rows above are a preamble beyond doubt. */
static bool displaces(const upper_rows *upper, const contender *made)
{
    bool marked = upper->colons + upper->asides == upper->count || 2 * upper->colons > upper->count;
    bool lone = upper->most_filled == 1;

    if (!upper->labels || is_table(upper) ||
        !weir__is_most(made->evidence.agreeing, made->evidence.rows))
        return false;
    if (made->evident)
        return (made->fuller && ((made->complete && (made->widens || marked)) || made->apart ||
                                 made->other_width)) ||
               (made->leads && (marked || (made->apart && made->evidence.unlike > 1 &&
                                           made->evidence.first_unlike && upper->worded)));
    if (made->at->values > 0 || weir__row_is_prose(made->at) || !made->complete || lone)
        return false;
    return (made->apart && (made->fuller || marked)) ||
           (marked && (made->other_width || (made->fuller && upper->most_filled > 0)));
}

/* Names of groups above the names of columns, or units below them. */
static bool is_second_header_row(const upper_rows *upper, const contender *made)
{
    const row *top = upper->header, *at = made->at;
    bool has_holes = top->filled + (top->first > at->first) < at->filled || top->filled == 1;
    bool has_units = (at->marks & WEIR__ROW_UNITS) || made->evidence.units > 0 ||
                     (made->evidence.rows > 1 &&
                      ((made->evidence.unique > 1 && made->evidence.varied) ||
                       (made->evidence.unique == at->words && at->words < top->filled)));

    if (at - top >= WEIR__TALLEST_HEADER)
        return false;
    for (const row *above = top; above < at; above++) {
        if (above[1].after_gap || !weir__rows_agree(above, at) ||
            (above > top && above->amounts > 0))
            return false;
    }
    if (!made->evident)
        return at == top + 1 && at->values == 0 && made->evidence.rows > 0 &&
               at->filled >= top->filled + 2 && at->filled >= 2 * top->filled;
    return made->leads && (has_holes || has_units);
}

/* Below two rows of a header there may be more: of units, or of the name of the rows' labels. */
static const row *last_header_row(const weir__rows *rows, const row *top, const row *at)
{
    for (const row *next = at + 1; next + 1 < rows->end && next - top < WEIR__TALLEST_HEADER;
         at = next++) {
        weir__header_evidence evidence = weir__compare(rows, next, next + 1);
        bool fills_corner =
            next->filled == 1 && next->first < top->first && next->first < at->first;
        if (next->after_gap || next->values > 0 || !weir__rows_agree(next, at) ||
            !(fills_corner || (weir__is_header(&evidence) && next->filled < next[1].filled &&
                               next->last > rows->left)))
            break;
    }
    return at;
}

static bool is_other_header(const weir__rows *rows, const upper_rows *upper, const contender *made)
{
    const weir__header_evidence *evidence = &made->evidence;

    if (made->at->hash == upper->header->hash)
        return made->titled;
    if (evidence->rows == 0 || 2 * evidence->wider > evidence->rows ||
        (!made->evident && made->at->values > 0))
        return false;
    if (made->fuller && weir__is_most(evidence->agreeing, evidence->rows) &&
        (made->evident || made->apart || (made->other_width && made->complete)))
        return true;
    /* One record is little to go by below a long table. */
    if (evidence->rows == 1 && upper->agreeing > SHORT_TABLE && evidence->unlike < 2 &&
        !(made->titled && made->at[-1].after_gap))
        return false;
    if (made->leads)
        return made->apart || made->titled || made->other_width ||
               (upper->worded &&
                (upper->header->values > 0
                     ? upper->labels
                     : evidence->unique > 1 && evidence->first_unlike && upper->count > 1));
    return (made->other_width &&
            (made->apart || made->titled || (made->evident && upper->header->values > 0))) ||
           (made->titled && made->at[-1].after_gap && made->at[-1].first == rows->left &&
            evidence->rows > 1 &&
            weir__compare(rows, upper->header, upper->header + 1).typed == 0 &&
            (made->at->traits != made->at[1].traits) && made->at->traits == upper->header->traits);
}

/* Whether lines of labels end here, and records follow with no header. */
static bool follows_labels(const weir__rows *rows, const upper_rows *upper, const contender *made)
{
    const row *at = made->at;
    bool could_be_header = upper->count == 1 && upper->header->values == 0 && !made->apart;

    if (!upper->labels || is_table(upper) || made->evident || (at->marks & WEIR__ROW_COLON) ||
        !weir__is_record(rows, at))
        return false;
    if (upper->colons == upper->count && upper->most_filled == 2)
        return true;
    if (could_be_header || upper->most_filled < 2)
        return false;
    return (made->fuller && !is_pair(rows, at) &&
            weir__is_most(made->evidence.agreeing, made->evidence.rows)) ||
           (made->apart && upper->count > 1 && upper->worded && at->values > 0 &&
            !weir__row_starts_with_words(rows, at) && made->evidence.rows > 1);
}

/* An instrument writes its settings, and then its readings with no header. */
static bool ends_settings(const weir__rows *rows, const upper_rows *upper, const contender *made)
{
    return upper->worded && upper->count > 1 && weir__row_starts_with_words(rows, made->at) &&
           made->evidence.first_unlike && made->evidence.unique > 0 &&
           made->evidence.rows >= TELLING_ROWS && made->at[1].values == made->at[1].kept &&
           (!upper->uniform || upper->header->values > 0 || upper->colons > 0);
}

size_t weir__index_of(const weir__rows *rows, const row *at)
{
    return (size_t)(at - rows->sample->rows);
}

void weir__set_header(const weir__rows *rows, const row *header, size_t height,
                      weir_table_finding *found)
{
    const row *data = header + height;

    found->header = weir__index_of(rows, header);
    found->header_rows = height;
    found->data =
        weir__index_of(rows, data) + (height > 0 && data < rows->end && weir__row_is_rule(data));
}

void weir__set_doubt(const weir__rows *rows, weir_doubt what, const row *other,
                     weir_table_finding *found)
{
    found->doubt = what;
    found->other = weir__index_of(rows, other);
}

/* Most rows are records at first sight: they have values, and so has the next row. */
static bool may_contend(const weir__rows *rows, const upper_rows *upper, const row *at)
{
    const row *next = at + 1;

    if (next == rows->end || (at->filled == 1 && upper->count > 1 && upper->header->filled > 1))
        return false;
    if (upper->labels && is_pair(rows, at) &&
        ((at->marks & WEIR__ROW_COLON) ||
         (next->filled > 2 && (upper->count > 1 || upper->header->values > 0))))
        return false;
    return at->after_gap || (at[-1].marks & WEIR__ROW_COLON) || at->filled > upper->most_filled ||
           at->fields != at[-1].fields || at[-1].filled == 1 || at->amounts < next->amounts ||
           at->values < next->values || (upper->count == 1 && at->amounts == 0) ||
           (upper->count < WEIR__TALLEST_HEADER && at->values == 0 && next->filled < at->filled) ||
           weir__row_is_rule(next) || weir__row_is_rule(at - 1);
}

/* Among lines of labels, any may look like a header by chance. If a wider table follows them and
 * they hold no long table themselves, this gives its first row. */
static const row *find_end_of_labels(const weir__rows *rows, const row *first)
{
    const row *at = first;
    size_t alike = 0, wide = 0, below = 0;
    bool has_pairs = false;

    for (; at < rows->end; at++) {
        if (at->filled == 1 || (at->marks & (WEIR__ROW_COLON | WEIR__ROW_REMARK)) ||
            weir__row_is_sentence(at))
            continue;
        if (!is_pair(rows, at) || (at->first > rows->left))
            break;
        if (!has_pairs && at > first && at->values == 0 && at + 1 < rows->end &&
            !weir__row_starts_with_words(rows, at + 1))
            return at;
        alike = at > first && at->values == at[-1].values && at->amounts == at[-1].amounts
                    ? alike + 1
                    : 0;
        has_pairs = true;
        if (alike > LONGEST_ALIKE)
            return first;
    }
    for (; at + below < rows->end && below < TELLING_ROWS; below++)
        wide += at[below].last > at[below].first + 1 || !has_pairs;
    return below > 1 && weir__is_most(wide, below) ? at : first;
}

void weir__weigh_contenders(const weir__rows *rows, weir__given given, weir_table_finding *found)
{
    const bool fixed = given != WEIR__NOTHING_GIVEN;
    const row *all = rows->sample->rows;
    upper_rows upper = {0};

    add_upper(rows, &upper, &all[found->header + found->header_rows - (found->header_rows > 0)]);

    const row *labels_end = fixed ? upper.header : find_end_of_labels(rows, upper.header);
    for (const row *at = upper.header + 1; at < rows->end && found->doubt == WEIR_DOUBT_NONE;
         at++) {
        if (is_aside(rows, at, upper.header))
            continue;
        if ((at >= labels_end || at->after_gap || upper.most_filled == 1) &&
            may_contend(rows, &upper, at) && (given != WEIR__HEADER_GIVEN || upper.count > 1)) {
            contender made = contender_of(rows, &upper, at);
            if (!fixed && displaces(&upper, &made)) {
                weir__set_header(rows, at, 1, found);
                upper.count = 0;
            } else if (given != WEIR__HEADER_GIVEN && is_second_header_row(&upper, &made)) {
                weir__set_doubt(rows, WEIR_DOUBT_TALL_HEADER,
                                last_header_row(rows, upper.header, at), found);
            } else if ((!fixed || upper.count > 1) && is_other_header(rows, &upper, &made)) {
                weir__set_doubt(rows, WEIR_DOUBT_OTHER_HEADER, at, found);
                found->is_other_apart = upper.agreeing > 0 && !weir__rows_agree(at, upper.header);
            } else if (!fixed && follows_labels(rows, &upper, &made)) {
                weir__set_doubt(rows, WEIR_DOUBT_OTHER_ROWS, at - 1, found);
            } else if (!fixed && ends_settings(rows, &upper, &made)) {
                weir__set_doubt(rows, WEIR_DOUBT_OTHER_ROWS, at, found);
            }
        }
        add_upper(rows, &upper, at);
    }
}
