/* Each possible delimiter gives one reading of the first rows. This chooses among them: the header
 * decides, and the rows below it only count by majority. */
#include "guess.h"

#include "reading.h"
#include "titles.h"

#include <string.h>
#include <strings.h>

typedef weir__csv_shape shape;
typedef weir__csv_reading reading;

static bool is_supported(const reading *read)
{
    return weir__csv_is_most(read->agreeing, read->rows);
}

/* Whether `upper`'s delimiter is missing from `lower`'s header, or is punctuation there as it is in
 * `upper`'s own and not in the rows. */
static bool is_prose(const reading *upper, const reading *lower)
{
    const weir__csv_row *row = &lower->header.row;
    shape header = weir__csv_shape_of(upper->dialect, row->text, row->text + row->size);

    return header.row.fields == 1 ||
           (header.spaced && upper->header.spaced && 2 * upper->spaced <= upper->rows);
}

/* Whether what `upper` takes for a header is a title that happens to hold that delimiter. */
static bool displaces(const reading *lower, const reading *upper)
{
    int signs =
        !is_supported(upper) + (lower->header.tight > upper->header.tight) + is_prose(upper, lower);

    return is_supported(lower) && !lower->header.numeric && signs >= 2;
}

static bool is_better(const reading *a, const reading *b)
{
    if (a->header.misquoted != b->header.misquoted && is_supported(a) == is_supported(b) &&
        a->header.row.text == b->header.row.text)
        return b->header.misquoted;
    if (a->header.row.text != b->header.row.text)
        return a->header.row.text > b->header.row.text ? displaces(a, b) : !displaces(b, a);
    if (is_supported(a) != is_supported(b))
        return is_supported(a);
    if (a->header.tight != b->header.tight)
        return a->header.tight > b->header.tight;
    return a->header.row.fields > b->header.row.fields;
}

static const reading *choose_with_header(const reading *readings, size_t count)
{
    const reading *best = NULL;

    for (const reading *read = readings; read < readings + count; read++) {
        if (weir__csv_judge_header(read) != WEIR__CSV_NO_HEADER &&
            (best == NULL || is_better(read, best)))
            best = read;
    }
    return best;
}

/* If a table seems to stand below what cannot be taken for titles, its delimiter is chosen, so that
 * its rows are refused and do not pass for values. */
static const reading *choose_for_one_column(const reading *readings, size_t count)
{
    for (const reading *read = readings; read < readings + count; read++) {
        if (read->header.tight > 0 && read->rows > 0 && read->agreeing == read->rows &&
            (read->rows > 1 || read->header.numeric))
            return read;
        if (read->padded && read->header.numeric)
            return read;
        if (read->header.row.fields == 0 && read->first.bare_end && read->trailing == read->seen)
            return read;
    }
    return &readings[count - 1];
}

static const reading *choose_without_header(const reading *readings, size_t count)
{
    const reading *best = &readings[count - 1];
    size_t most = 0;

    for (const reading *read = readings; read < readings + count; read++) {
        if (read->agreeing + read->trailing > most && read->wide > 0) {
            best = read;
            most = read->agreeing + read->trailing;
        }
    }
    return best;
}

static void conclude_without_header(const reading *best, weir__csv_guess *guess)
{
    guess->dialect = best->dialect;
    guess->dialect.spaced = weir__csv_is_most(best->spaced, best->wide);
    guess->trailing = best->trailing > best->agreeing;
}

static void conclude(const reading *best, const shape *header, weir__csv_guess *guess)
{
    guess->dialect = guess->header_dialect = best->dialect;
    guess->header_dialect.spaced = header->spaced;
    guess->dialect.spaced =
        header->spaced && (best->wide == 0 || weir__csv_is_most(best->spaced, best->wide));
    guess->header = header->row;
    guess->trailing = header->bare_end && best->using_last == 0;
    if (header->row.fields > 0)
        guess->data = header->row.next;
}

/* Returns false if the chosen reading never got to the end of its first row. */
static bool choose(const reading *readings, size_t count, const weir__csv_clues *clues,
                   weir__csv_guess *guess)
{
    const reading *best;

    if (clues->columns > 0) {
        best = choose_without_header(readings, count);
        conclude_without_header(best, guess);
    } else if ((best = choose_with_header(readings, count)) != NULL) {
        conclude(best, &best->header, guess);
        guess->in_doubt = weir__csv_judge_header(best) == WEIR__CSV_IN_DOUBT;
    } else {
        best = choose_for_one_column(readings, count);
        conclude(best, &best->first, guess);
        guess->trailing &= !(best->padded && best->header.numeric);
    }
    return best->seen > 0 || !best->starved;
}

static weir__csv_dialect with_delimiter(weir__csv_dialect dialect, char delimiter)
{
    dialect.delimiter[0] = delimiter;
    dialect.delimiter_size = 1;
    return dialect;
}

/* Spreadsheets name the delimiter in a first line such as sep=; which may be quoted or padded. */
static void take_sep_line(weir__csv_top *from, weir__csv_dialect *dialect)
{
    const weir__csv_dialect lines = {
        .delimiter = "\n", .delimiter_size = 1, .quote = WEIR__CSV_NO_QUOTE};
    weir__csv_row line = weir__csv_read_row(&lines, from->text, from->end, NULL, 0);
    size_t quotes = line.size > 0 && line.text[0] == '"', at = quotes + strlen("sep=");

    if (line.size <= at + quotes || strncasecmp(line.text + quotes, "sep=", at - quotes) != 0 ||
        (!line.ended && from->kind != WEIR__CSV_ALL))
        return;
    char delimiter = line.text[at++];
    if (delimiter == '\0' || (unsigned char)delimiter > '~' || delimiter == dialect->quote ||
        (quotes > 0 && line.text[at++] != '"'))
        return;
    while (at < line.size && line.text[at] == delimiter)
        at++;
    if (at < line.size)
        return;
    from->text = line.next;
    if (dialect->delimiter_size == 0)
        *dialect = with_delimiter(*dialect, delimiter);
}

/* The name stands unless the file has no tab, and plainly has another delimiter. */
static bool is_tsv(const reading *readings, size_t count)
{
    for (size_t i = 1; i < count && readings[0].header.row.fields + readings[0].wide == 0; i++) {
        const reading *other = &readings[i];
        if (other->header.tight > 0 && other->titles == 0 && other->agreeing == other->rows)
            return false;
    }
    return true;
}

/* A line that has not ended tells nothing, and may be endless. One byte of it stays, to show that
 * no LF follows a CR. */
static const char *end_of_lines(const char *text, size_t size)
{
    const char *end = text + size, *feed = memrchr(text, '\n', size);
    const char *rest = feed != NULL ? feed + 1 : text;
    const char *last = memrchr(rest, '\r', (size_t)(end - rest));

    if (last == NULL)
        return rest;
    return last + 1 < end ? last + 2 : end;
}

bool weir__csv_make_guess(const weir__csv_clues *clues, const char *text, size_t size,
                          weir__csv_sample kind, weir__csv_guess *guess)
{
    weir__csv_top from = {clues, text,
                          kind == WEIR__CSV_ALL ? text + size : end_of_lines(text, size), kind};
    weir__csv_dialect given = clues->dialect;
    reading readings[sizeof WEIR__CSV_DELIMITERS];
    size_t count = 0;
    bool starved = false;

    take_sep_line(&from, &given);
    *guess = (weir__csv_guess){.top = from.text, .data = from.text};
    for (const char *next = WEIR__CSV_DELIMITERS; *next != '\0'; next++) {
        if (*next == given.quote)
            continue;
        reading *read = &readings[count++];
        *read = weir__csv_read_top(&from,
                                   given.delimiter_size > 0 ? given : with_delimiter(given, *next));
        if (weir__csv_is_plain(read))
            return choose(read, 1, clues, guess);
        starved |= read->starved;
        if (given.delimiter_size > 0)
            break;
    }
    if (starved && kind == WEIR__CSV_PART)
        return false;
    return choose(readings, clues->named_tsv && is_tsv(readings, count) ? 1 : count, clues, guess);
}
