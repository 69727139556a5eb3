#include "unusual.h"

#include "files/finder/sample.h"

#include <string.h>

typedef weir__csv_reading reading;

enum { ROWS = 132, LONGEST_ALIGNED = 1024, LEAST_ALIGNED = 3 };

/* Every cell of the header is between apostrophes, or every cell of words below it. */
static void find_single_quotes(const reading *read, weir__csv_unusual *found)
{
    size_t header = read->finding.header, words = 0, quoted = 0;

    for (size_t i = header; i < read->sample.count; i++) {
        const weir_sampled_row *row = &read->sample.rows[i];
        if (read->shapes[i].quoted > 0)
            return;
        words += i > header ? row->kept - row->values : 0;
        quoted += i > header ? read->shapes[i].single_quoted : 0;
    }
    if (read->shapes[header].single_quoted < read->sample.rows[header].filled &&
        (quoted < 2 || 4 * quoted < 3 * words || read->sample.rows[header].filled == 1))
        return;
    found->single_quotes = true;
    found->cause = "the cells are between apostrophes, which may be quotes";
}

static void find_spaced_quote(const reading *read, weir__csv_unusual *found)
{
    for (size_t i = read->finding.header; i < read->sample.count && found->cause == NULL; i++) {
        if (!read->shapes[i].spaced_quote)
            continue;
        found->space_before_quote = true;
        found->line = read->sample.rows[i].line;
        found->cause =
            "a space stands before a cell's opening quote, so the quotes would be taken as text";
    }
}

/* Spaces and colons are common in text, so with them it takes a column of numbers or dates. */
static bool is_table(const reading *read, const reading *column)
{
    size_t header = read->finding.header;

    if (header == read->sample.count)
        return false;

    const weir_sampled_row *names = &read->sample.rows[header];
    weir__csv_tally below = weir__csv_count_rows(read, names->fields);
    bool is_rare = strchr(" :", read->dialect.delimiter[0]) == NULL;
    if (names->fields < 2 || below.rows == 0 || 10 * below.agreeing < 9 * below.rows ||
        column->finding.typed != 0)
        return false;
    if (names->line != column->sample.rows[column->finding.top].line &&
        names->line != column->sample.rows[column->finding.header].line)
        return names->fields > 2 && read->finding.doubt == WEIR_DOUBT_NONE &&
               read->finding.typed != 0;
    return is_rare || (read->finding.typed != 0 && below.rows + names->fields > 3);
}

static bool find_delimiter(const weir__csv_options *options, const weir__csv_top *top,
                           const reading *column, weir__csv_unusual *found)
{
    reading read = {0};
    bool done = true;

    for (const char *next = "~^ :"; *next != '\0' && done && found->delimiter == 0; next++) {
        weir__csv_dialect dialect = weir__csv_with_delimiter(options->dialect, *next);
        dialect.runs = *next == ' ';
        if (*next == dialect.quote ||
            memchr(top->text, *next, (size_t)(column->end - top->text)) == NULL)
            continue;
        done = weir__csv_read_top(top, options, dialect, ROWS, &read);
        if (done && is_table(&read, column))
            found->delimiter = *next;
    }
    weir__csv_reading_free(&read);
    return done;
}

/* Marks the places at which a line has anything but a space. Returns its length in characters. */
static size_t mark_places(const weir__csv_row *line, bool used[LONGEST_ALIGNED])
{
    size_t place = 0;

    for (size_t i = 0; i < line->size && place < LONGEST_ALIGNED; i++) {
        if ((line->text[i] & 0xC0) != 0x80)
            used[place++] |= line->text[i] != ' ';
    }
    return place;
}

/* A column starts after a place where every line has a space, if it has a name of its own and that
 * is not just the next word of the name before. */
static void find_widths(const reading *read, weir__csv_unusual *found)
{
    bool named[LONGEST_ALIGNED + 1] = {0}, used[LONGEST_ALIGNED + 1] = {0};
    size_t first = read->finding.top, length = 0, start = 0, count = 0;
    bool is_padded = false, has_name = false;

    if (read->sample.count - first < LEAST_ALIGNED)
        return;
    mark_places(&read->shapes[first].row, named);
    for (size_t i = first; i < read->sample.count; i++) {
        size_t own = mark_places(&read->shapes[i].row, used);
        length = own > length ? own : length;
    }
    for (size_t place = 0; place < length && count + 1 < WEIR__CSV_MOST_ALIGNED; place++) {
        size_t name = place;
        while (used[name] && !named[name])
            name++;
        bool is_set_off = place > 1 && (!named[place - 2] || name > place);
        if (has_name && used[place] && !used[place - 1] && named[name] &&
            (is_set_off || read->finding.data > first + 1)) {
            found->widths[count++] = place - start;
            start = place;
            is_padded |= is_set_off;
        }
        has_name |= named[place];
    }
    found->widths[count++] = length - start;
    found->width_count = is_padded && length < LONGEST_ALIGNED ? count : 0;
}

bool weir__csv_find_unusual(const weir__csv_options *options, weir__csv_top top,
                            const weir__csv_guess *guess, weir__csv_unusual *found)
{
    const reading *read = &guess->read;
    const weir_table_finding *finding = &read->finding;

    *found = (weir__csv_unusual){0};
    if (finding->header == read->sample.count || options->place.as_is)
        return true;
    found->line = read->sample.rows[finding->header].line;
    if (read->dialect.quote == '"')
        find_single_quotes(read, found);
    if (!read->dialect.space_before_quote)
        find_spaced_quote(read, found);
    if (found->cause != NULL || options->dialect.delimiter_size > 0 || options->columns > 0 ||
        read->sample.rows[finding->top].fields > 1 ||
        (guess->rules.count > 1 && (finding->doubt == WEIR_DOUBT_NONE || finding->header > 1 ||
                                    read->dialect.delimiter[0] != ',')))
        return true;

    top = weir__csv_whole_lines(top);
    reading column = {0};
    bool done = weir__csv_read_top(
        &top, options, weir__csv_with_delimiter(options->dialect, WEIR__CSV_NO_DELIMITER), ROWS,
        &column);
    if (done && column.sample.count > 0) {
        done = find_delimiter(options, &top, &column, found);
        find_widths(&column, found);
        found->line = column.sample.rows[column.finding.top].line;
    }
    weir__csv_reading_free(&column);
    if (found->delimiter != 0 || found->width_count > 0)
        found->cause = "the lines have no usual delimiter, but they look like several columns";
    return done;
}
