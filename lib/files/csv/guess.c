/* A few rows settle most files. The sample grows until the finding is clear, so that a preamble may
 * be long and a clean file costs little. */
#include "guess.h"

#include "choice.h"
#include "files/common/line_ends.h"
#include "files/finder/sample.h"

#include <string.h>
#include <strings.h>

typedef weir__csv_shape shape;
typedef weir__csv_reading reading;

enum { FIRST_ROWS = 12, GROWTH = 11, MOST_ROWS = 15972, PIPE_ROWS = 100, MANY_QUOTED = 3 };

/* Spreadsheets name the delimiter in a first line such as sep=; which may be quoted or padded. */
static void take_sep_line(weir__csv_top *top, weir__csv_dialect *dialect)
{
    const char *text = top->text, *end = weir__csv_line_end(text, top->end);
    size_t size = (size_t)(end - text), quotes = size > 0 && text[0] == '"',
           at = quotes + strlen("sep=");

    if (size <= at + quotes || strncasecmp(text + quotes, "sep=", at - quotes) != 0 ||
        (top->extent != WEIR__CSV_ALL &&
         (end == top->end || (*end == '\r' && end + 1 == top->end))))
        return;
    char delimiter = text[at++];
    if (delimiter == '\0' || (unsigned char)delimiter > '~' || delimiter == dialect->quote ||
        (quotes > 0 && text[at++] != '"'))
        return;
    while (at < size && text[at] == delimiter)
        at++;
    if (at < size)
        return;
    top->text = weir__csv_next_line(text, top->end);
    top->line++;
    if (dialect->delimiter_size == 0)
        *dialect = weir__csv_with_delimiter(*dialect, delimiter);
}

/* A line that has not ended tells nothing, and may be endless. One byte of it stays, to show that
 * no LF follows a CR. */
weir__csv_top weir__csv_whole_lines(weir__csv_top top)
{
    if (top.extent == WEIR__CSV_ALL) {
        top.end -= top.end > top.text && top.end[-1] == '\x1A';
        return top;
    }

    const char *feed = memrchr(top.text, '\n', (size_t)(top.end - top.text));
    const char *rest = feed != NULL ? feed + 1 : top.text;
    const char *last = memrchr(rest, '\r', (size_t)(top.end - rest));
    if (last == NULL)
        top.end = rest;
    else if (last + 1 < top.end)
        top.end = last + 2;
    return top;
}

/* Most files start so, and a slow pipe should not be waited on for more. */
static bool is_plain(const reading *read)
{
    const shape *header = read->shapes;

    if (read->sample.count < 2 || read->finding.header > 0 || header->row.fields < 2 ||
        header->spaced || header->bare_end || header->misquoted ||
        header[1].row.fields != header->row.fields ||
        (read->sample.rows->marks & (WEIR__ROW_COLON | WEIR__ROW_REMARK)))
        return false;
    for (const char *other = WEIR__CSV_DELIMITERS; *other != '\0'; other++) {
        if (*other != read->dialect.delimiter[0] &&
            memchr(header->row.text, *other, header->row.size) != NULL)
            return false;
    }
    return true;
}

/* Reads so many rows with each delimiter that they hold, and keeps the best reading. The last
 * delimiter comes first, since it stands for none too. */
static bool read_best(const weir__csv_options *options, const weir__csv_top *top, size_t rows,
                      reading *best, bool *starved)
{
    reading readings[sizeof WEIR__CSV_DELIMITERS] = {0};
    weir__csv_dialect given = options->dialect;
    size_t count = 0;

    if (given.delimiter_size > 0) {
        bool done = weir__csv_read_top(top, options, given, rows, best);
        *starved = best->starved;
        return done;
    }

    bool done = weir__csv_read_top(
        top, options, weir__csv_with_delimiter(given, given.quote == ',' ? ';' : ','), rows, best);
    const char *end = best->starved || best->sample.count < rows ? top->end : best->end;
    *starved = best->starved;
    for (const char *next = WEIR__CSV_DELIMITERS; *next != '\0' && done; next++) {
        if (*next == given.quote || *next == best->dialect.delimiter[0] ||
            (memchr(top->text, *next, (size_t)(end - top->text)) == NULL &&
             !(*next == '\t' && options->named_tsv)))
            continue;
        done = weir__csv_read_top(top, options, weir__csv_with_delimiter(given, *next), rows,
                                  &readings[count]);
        *starved |= readings[count++].starved;
    }
    readings[count++] = *best;

    size_t chosen = done ? weir__csv_choose(readings, count, options) : 0;
    *best = readings[chosen];
    for (size_t i = 0; i < count; i++) {
        if (i != chosen)
            weir__csv_reading_free(&readings[i]);
    }
    return done;
}

static weir_status read_enough(const weir__csv_options *options, const weir__csv_top *top,
                               reading *best)
{
    for (size_t rows = FIRST_ROWS;; rows *= GROWTH) {
        bool starved;
        if (!read_best(options, top, rows, best, &starved))
            return WEIR_NO_MEMORY;
        if (starved && (top->extent == WEIR__CSV_PART || best->sample.count == 0 ||
                        (top->extent == WEIR__CSV_ARRIVED && best->sample.count < PIPE_ROWS &&
                         !is_plain(best))))
            return WEIR_NOT_FOUND;
        if (!best->is_full || best->finding.is_clear || rows == MOST_ROWS ||
            (options->place.headerless && rows > FIRST_ROWS))
            return WEIR_OK;
    }
}

/* Quotes that carry a row over several lines prove nothing by themselves, unless many do. */
static bool shows_use_of_quotes(const reading *read)
{
    size_t spanning = 0;

    for (size_t i = read->finding.header; i < read->sample.count; i++) {
        const weir__csv_row *row = &read->shapes[i].row;
        bool spans = weir__csv_line_end(row->text, row->text + row->size) < row->text + row->size;
        spanning += spans;
        if (read->shapes[i].quoted > spans || spanning == MANY_QUOTED)
            return true;
    }
    return false;
}

static void conclude_without_header(const weir__csv_options *options, weir__csv_guess *guess)
{
    weir__csv_rules *rules = &guess->rules;
    size_t fields = weir__csv_usual_width(&guess->read, options);
    weir__csv_tally below = weir__csv_count_rows(&guess->read, fields);
    bool last_unused = options->columns == 0 && fields > 1 && below.using_last == 0;

    rules->dialect.spaced = weir__is_most(below.spaced, below.wide);
    rules->trailing = last_unused || below.trailing > below.agreeing;
    rules->count = fields - last_unused;
}

static void conclude_from_header(const weir__csv_options *options, weir__csv_guess *guess)
{
    const reading *read = &guess->read;
    const shape *header = &read->shapes[read->finding.header], *widest = header;
    weir__csv_rules *rules = &guess->rules;
    bool bare_end = true;

    guess->header = header;
    guess->header_rows = read->finding.header_rows;
    for (size_t i = 0; i < guess->header_rows; i++)
        widest = header[i].row.fields > widest->row.fields ? &header[i] : widest;
    for (size_t i = 0; i < guess->header_rows; i++)
        bare_end &= header[i].bare_end || header[i].row.fields < widest->row.fields;

    size_t fields = widest->row.fields + options->row_names;
    weir__csv_tally below = weir__csv_count_rows(read, fields);
    bool last_unused = bare_end && below.using_last == 0;
    rules->dialect.spaced =
        header->spaced && (below.wide == 0 || weir__is_most(below.spaced, below.wide));
    rules->count = fields - last_unused;
    rules->trailing = last_unused ? below.agreeing >= below.one_short
                                  : below.trailing > below.agreeing && below.longer == 0;
    rules->quotes_all = header->quoted >= rules->count;
    rules->header = header->row.text;
    rules->header_size = header->row.size;

    const weir__csv_row *last = &read->shapes[read->finding.data - 1].row;
    guess->data = last->next;
    guess->data_line = read->sample.rows[read->finding.data - 1].line + 1 +
                       weir__count_line_ends(last->text, last->size, true);
}

weir_status weir__csv_make_guess(const weir__csv_options *given, weir__csv_top top,
                                 weir__csv_guess *guess)
{
    weir__csv_options options = *given;

    weir__csv_guess_free(guess);
    top = weir__csv_whole_lines(top);
    take_sep_line(&top, &options.dialect);
    guess->data = top.text;
    guess->data_line = top.line;

    weir_status status = read_enough(&options, &top, &guess->read);
    if (status != WEIR_OK)
        return status;
    guess->rules = (weir__csv_rules){.dialect = guess->read.dialect,
                                     .distrusts_quotes = !shows_use_of_quotes(&guess->read),
                                     .short_rows = options.short_rows,
                                     .skip_headers = options.skip_headers,
                                     .as_is = options.place.as_is,
                                     .finding = guess->read.finding};
    if (options.row_names)
        guess->rules.finding.typed = 0;
    if (options.place.headerless)
        conclude_without_header(&options, guess);
    else if (guess->read.sample.count > 0)
        conclude_from_header(&options, guess);
    return WEIR_OK;
}

void weir__csv_guess_free(weir__csv_guess *guess)
{
    weir__csv_reading_free(&guess->read);
    *guess = (weir__csv_guess){0};
}
