/* Each possible delimiter gives one reading of the first rows: so many titles, a header, and rows
 * that agree with it or not. The header decides. Rows only count by majority, so that a bad one
 * changes nothing. */
#include "csv_guess.h"

#include <string.h>
#include <strings.h>
#include <weir/header.h>

enum {
    SAMPLE_ROWS = 100,
    SAMPLE_BYTES = 1 << 20,
    LEAST_ROWS = WEIR_MOST_TITLES + 3,
    MOST_CELLS = 1 << 18, /* a wider row is judged by its width alone, to refuse it quickly */
};

/* In order of preference, when all else is equal: the rarer in text, the likelier meant. */
static const char delimiters[] = "\t;|,";

typedef struct {
    const weir__csv_clues *clues;
    const char *text, *end;
    weir__csv_sample kind;
} sample;

typedef struct {
    weir__csv_row row;
    size_t filled;  /* up to the last cell that is not empty */
    size_t tight;   /* delimiters with no space after them, unlike the commas of a sentence */
    bool spaced;    /* a space follows every delimiter */
    bool numeric;   /* no cell has anything but digits and the marks of a number */
    bool misquoted; /* there are quotes that do not enclose a cell */
    bool bare_end;  /* nothing follows the last delimiter */
} shape;

typedef struct {
    weir__csv_dialect dialect;
    shape first, header; /* the first row with anything in it, and the first that is no title */
    size_t titles;
    bool padded, set_apart; /* a title has empty cells; a blank row is just above the header */
    size_t rows;            /* below the header; and of them: */
    size_t agreeing, wide, spaced, using_last, trailing;
    size_t seen, gap; /* rows with anything in them; empty ones since the last */
    bool starved;     /* it would have read on */
} reading;

static bool is_numeric(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\0' || strchr("0123456789+-.,", text[i]) == NULL)
            return false;
    }
    return true;
}

static void add_cell(const weir__csv_dialect *dialect, weir_value cell, size_t index, shape *found)
{
    bool quoted = cell.size > 0 && (unsigned char)cell.text[0] == dialect->quote;

    if (index > 0) {
        bool tight = cell.size > 0 && cell.text[0] != ' ' && cell.text[-1] != ' ';
        found->tight += tight;
        found->spaced |= cell.text[-1] == ' ' || (cell.size > 0 && !tight);
    }
    found->bare_end = index > 0 && cell.size == 0;
    found->misquoted |= quoted ? weir__csv_unquote(dialect, &cell) == WEIR__CSV_BROKEN
                               : dialect->quote != WEIR__CSV_NO_QUOTE &&
                                     memchr(cell.text, dialect->quote, cell.size) != NULL;

    size_t size = cell.size;
    weir_text_trim(&cell.text, &size);
    if (size > 0)
        found->filled = index + 1;
    found->numeric = found->numeric && is_numeric(cell.text, size);
}

static shape read_shape(const weir__csv_dialect *dialect, const char *text, const char *end)
{
    shape found = {.row = weir__csv_read_row(dialect, text, end, NULL, 0), .numeric = true};

    end = text + found.row.size;
    for (size_t i = 0; i < found.row.fields && i < MOST_CELLS; i++)
        add_cell(dialect, weir__csv_read_field(dialect, &text, end), i, &found);
    if (found.row.fields > MOST_CELLS)
        return (shape){.row = found.row, .filled = found.row.fields};
    found.spaced = found.spaced && found.tight == 0 && dialect->delimiter[0] != ' ';
    return found;
}

/* Each row is read with spaces after its delimiters if it has them throughout. */
static shape read_any_shape(weir__csv_dialect dialect, const char *text, const char *end)
{
    weir__csv_row row = weir__csv_read_row(&dialect, text, end, NULL, 0);

    /* A spreadsheet may add a million empty rows. */
    if (row.ended && weir__csv_row_is_empty(&dialect, &row))
        return (shape){.row = row};
    dialect.spaced = dialect.delimiter[0] != ' ';

    shape found = read_shape(&dialect, text, end);
    dialect.spaced = false;
    return found.spaced ? found : read_shape(&dialect, text, end);
}

static void add_row(reading *read, const shape *row, size_t columns)
{
    size_t fields = columns > 0 ? columns : read->header.row.fields;

    if (columns == 0 && read->header.row.fields == 0) {
        if (row->filled > 1) {
            read->header = *row;
            return;
        }
        read->titles++;
        read->padded |= row->row.fields > 1;
        read->set_apart = false;
        read->trailing += row->bare_end && row->row.fields == 2;
        return;
    }
    read->rows++;
    read->agreeing += row->row.fields == fields;
    read->wide += row->row.fields > 1;
    read->spaced += row->spaced;
    read->using_last += row->row.fields == fields && !row->bare_end;
    read->trailing += row->row.fields == fields + 1 && row->bare_end;
}

static bool has_other_delimiter(const weir__csv_row *row, const weir__csv_dialect *dialect)
{
    for (const char *other = delimiters; *other != '\0'; other++) {
        if (*other != dialect->delimiter[0] && memchr(row->text, *other, row->size) != NULL)
            return true;
    }
    return false;
}

/* Most files leave no doubt after two rows, and a slow pipe should not be waited on for more. */
static bool is_plain(const reading *read)
{
    const shape *header = &read->header;

    return read->seen == 2 && read->titles == 0 && header->row.fields > 0 && read->agreeing == 1 &&
           !header->spaced && !header->bare_end && !header->misquoted &&
           !has_other_delimiter(&header->row, &read->dialect);
}

static reading read_sample(const sample *from, weir__csv_dialect dialect)
{
    const weir__csv_clues *clues = from->clues;
    reading read = {.dialect = dialect};

    for (const char *at = from->text; read.seen < SAMPLE_ROWS && !is_plain(&read);) {
        bool has_data = read.rows > 0 || (read.titles == 0 && read.seen > 0);
        if (at - from->text > SAMPLE_BYTES &&
            (read.seen >= LEAST_ROWS || (has_data && read.gap > SAMPLE_ROWS)))
            break;
        shape row = read_any_shape(dialect, at, from->end);
        read.starved = !row.row.ended && from->kind != WEIR__CSV_ALL;
        if (read.starved || at == from->end)
            break;
        if ((read.header.row.fields > 0 || clues->columns > 0) && clues->ends_data != NULL &&
            clues->ends_data(clues->arg, at, from->end))
            break;
        at = row.row.next;
        if (row.filled == 0) {
            read.set_apart |= read.header.row.fields == 0;
            read.gap++;
            while (clues->ends_data == NULL && at < from->end && *at == '\n')
                at++;
            continue;
        }
        read.gap = 0;
        if (read.seen++ == 0)
            read.first = row;
        add_row(&read, &row, clues->columns);
    }
    return read;
}

static bool is_most(size_t part, size_t rows)
{
    return part > 0 && 2 * part >= rows;
}

static bool is_supported(const reading *read)
{
    return is_most(read->agreeing, read->rows);
}

/* Titles look just like the top of a file of one column in which a value has a delimiter. */
static bool has_header(const reading *read)
{
    if (read->header.row.fields == 0 || read->titles > WEIR_MOST_TITLES)
        return false;
    if (read->titles == 0)
        return true;
    /* With nothing below them, numbers are the one record under a header that lacks a name. */
    if (read->padded && !read->first.misquoted)
        return read->rows > 0 || read->starved || read->set_apart || !read->header.numeric;
    if (read->rows == 0)
        return read->set_apart || read->starved;

    bool one_number = read->header.numeric && read->dialect.delimiter[0] == ',';
    return is_most(read->wide, read->rows) && (read->set_apart || !one_number);
}

/* Whether `upper`'s delimiter is missing from `lower`'s header, or is punctuation there as it is in
 * `upper`'s own and not in the rows. */
static bool is_prose(const reading *upper, const reading *lower)
{
    const weir__csv_row *row = &lower->header.row;
    shape header = read_any_shape(upper->dialect, row->text, row->text + row->size);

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
        if (has_header(read) && (best == NULL || is_better(read, best)))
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
    guess->dialect.spaced = is_most(best->spaced, best->wide);
    guess->trailing = best->trailing > best->agreeing;
}

static void conclude(const reading *best, const shape *header, weir__csv_guess *guess)
{
    guess->dialect = guess->header_dialect = best->dialect;
    guess->header_dialect.spaced = header->spaced;
    guess->dialect.spaced =
        header->spaced && (best->wide == 0 || is_most(best->spaced, best->wide));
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

    if (clues->columns > 0)
        conclude_without_header(best = choose_without_header(readings, count), guess);
    else if ((best = choose_with_header(readings, count)) != NULL)
        conclude(best, &best->header, guess);
    else {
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
static void take_sep_line(sample *from, weir__csv_dialect *dialect)
{
    const weir__csv_dialect lines = {.delimiter = "\n", .delimiter_size = 1, .quote = -1};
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
    sample from = {clues, text, kind == WEIR__CSV_ALL ? text + size : end_of_lines(text, size),
                   kind};
    weir__csv_dialect given = clues->dialect;
    reading readings[sizeof delimiters];
    size_t count = 0;
    bool starved = false;

    take_sep_line(&from, &given);
    *guess = (weir__csv_guess){.top = from.text, .data = from.text};
    for (const char *next = delimiters; *next != '\0'; next++) {
        if (*next == given.quote)
            continue;
        reading *read = &readings[count++];
        *read = read_sample(&from, given.delimiter_size > 0 ? given : with_delimiter(given, *next));
        if (is_plain(read))
            return choose(read, 1, clues, guess);
        starved |= read->starved;
        if (given.delimiter_size > 0)
            break;
    }
    if (starved && kind == WEIR__CSV_PART)
        return false;
    return choose(readings, clues->named_tsv && is_tsv(readings, count) ? 1 : count, clues, guess);
}
