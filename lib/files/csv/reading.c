#include "reading.h"

#include <string.h>
#include <weir/header.h>

typedef weir__csv_shape shape;
typedef weir__csv_reading reading;

enum {
    SAMPLE_ROWS = 100,
    SAMPLE_BYTES = 1 << 20,
    LEAST_ROWS = WEIR_MOST_TITLES + 3,
    MOST_CELLS = 1 << 18, /* a wider row is judged by its width alone, to refuse it quickly */
    TELLING_BYTES = 256,  /* of a cell, for its traits */
    WORDS_IN_A_NAME = 2,
};

static bool is_numeric(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\0' || strchr("0123456789+-.,", text[i]) == NULL)
            return false;
    }
    return true;
}

static unsigned traits_of(const char *text, size_t size)
{
    unsigned traits = 0;

    for (const char *at = text; at < text + size && at < text + TELLING_BYTES; at++) {
        if (*at >= '0' && *at <= '9')
            traits |= WEIR__CSV_DIGIT;
        else if (*at >= 'A' && *at <= 'Z')
            traits |= WEIR__CSV_CAPITAL;
        else if (*at >= 'a' && *at <= 'z')
            traits |= WEIR__CSV_SMALL_LETTER;
    }

    bool is_year = size == 4 && (memcmp(text, "19", 2) == 0 || memcmp(text, "20", 2) == 0);
    bool is_amount = traits == WEIR__CSV_DIGIT && !is_year && is_numeric(text, size);
    return is_amount ? traits | WEIR__CSV_AMOUNT : traits;
}

static void add_cell(const weir__csv_dialect *dialect, weir_value cell, size_t index, shape *found)
{
    if (index > 0) {
        bool tight = cell.size > 0 && cell.text[0] != ' ' && cell.text[-1] != ' ';
        found->tight += tight;
        found->spaced |= cell.text[-1] == ' ' || (cell.size > 0 && !tight);
    }
    found->bare_end = index > 0 && cell.size == 0;
    if (cell.size > 0 && (unsigned char)cell.text[0] == dialect->quote) {
        found->traits |= WEIR__CSV_QUOTES;
        found->misquoted |= weir__csv_unquote(dialect, &cell) == WEIR__CSV_BROKEN;
    } else if (dialect->quote != WEIR__CSV_NO_QUOTE) {
        found->misquoted |= memchr(cell.text, dialect->quote, cell.size) != NULL;
    }

    size_t size = cell.size;
    weir_text_trim(&cell.text, &size);
    if (size > 0)
        found->filled = index + 1;
    found->numeric = found->numeric && is_numeric(cell.text, size);
    found->traits |= traits_of(cell.text, size);
}

static shape read_shape(const weir__csv_dialect *dialect, const char *text, const char *end)
{
    shape found = {.row = weir__csv_read_row(dialect, text, end, NULL, 0), .numeric = true};

    if (found.row.fields > MOST_CELLS)
        return (shape){.row = found.row, .filled = found.row.fields};
    end = text + found.row.size;
    for (size_t i = 0; i < found.row.fields; i++)
        add_cell(dialect, weir__csv_read_field(dialect, &text, end), i, &found);
    found.spaced = found.spaced && found.tight == 0 && dialect->delimiter[0] != ' ';
    return found;
}

shape weir__csv_shape_of(weir__csv_dialect dialect, const char *text, const char *end)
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

static size_t count_words(const char *text, size_t size)
{
    size_t words = 0;

    for (size_t i = 0; i < size && i < TELLING_BYTES; i++)
        words += text[i] != ' ' && (i == 0 || text[i - 1] == ' ');
    return words;
}

static void add_title(reading *read, const shape *title)
{
    read->titles++;
    read->padded |= title->row.fields > 1;
    read->wordy |= count_words(title->row.text, title->row.size) > WORDS_IN_A_NAME;
    read->trailing += title->bare_end && title->row.fields == 2;
}

static void add_data(reading *read, const shape *row, size_t fields)
{
    unsigned own_traits = row->traits & ~read->header.traits;

    read->rows++;
    read->agreeing += row->row.fields == fields;
    read->using_last += row->row.fields == fields && !row->bare_end;
    read->trailing += row->row.fields == fields + 1 && row->bare_end;
    if (row->row.fields == 1)
        return;
    read->wide++;
    read->spaced += row->spaced;
    read->unlike += own_traits != 0;
    read->measuring += (own_traits & WEIR__CSV_AMOUNT) != 0;
}

/* `fields` is 0 until the header is found, unless the options name the columns. */
static void add_row(reading *read, const shape *row, size_t fields, bool after_blank)
{
    if (read->seen++ == 0)
        read->first = *row;
    if (fields > 0) {
        read->set_apart &= read->rows > 0 || !after_blank;
        add_data(read, row, fields);
    } else if (row->filled > 1) {
        read->header = *row;
        read->set_apart = after_blank;
    } else {
        add_title(read, row);
    }
}

static bool has_other_delimiter(const weir__csv_row *row, const weir__csv_dialect *dialect)
{
    for (const char *other = WEIR__CSV_DELIMITERS; *other != '\0'; other++) {
        if (*other != dialect->delimiter[0] && memchr(row->text, *other, row->size) != NULL)
            return true;
    }
    return false;
}

/* Most files are so, and a slow pipe should not be waited on for more. */
bool weir__csv_is_plain(const reading *read)
{
    const shape *header = &read->header;

    return read->seen == 2 && read->titles == 0 && header->row.fields > 0 && read->agreeing == 1 &&
           !header->spaced && !header->bare_end && !header->misquoted &&
           !has_other_delimiter(&header->row, &read->dialect);
}

static bool has_read_enough(const reading *read, size_t bytes, size_t blanks)
{
    bool has_data = read->rows > 0 || (read->titles == 0 && read->seen > 0);

    return read->seen == SAMPLE_ROWS || weir__csv_is_plain(read) ||
           (bytes > SAMPLE_BYTES &&
            (read->seen >= LEAST_ROWS || (has_data && blanks > SAMPLE_ROWS)));
}

reading weir__csv_read_top(const weir__csv_top *top, weir__csv_dialect dialect)
{
    const weir__csv_clues *clues = top->clues;
    reading read = {.dialect = dialect};
    size_t blanks = 0; /* since the last row with anything in it */

    for (const char *at = top->text; !has_read_enough(&read, (size_t)(at - top->text), blanks);) {
        size_t fields = clues->columns > 0 ? clues->columns : read.header.row.fields;
        shape row = weir__csv_shape_of(dialect, at, top->end);

        read.starved = !row.row.ended && top->kind != WEIR__CSV_ALL;
        if (read.starved || at == top->end ||
            (fields > 0 && clues->ends_data != NULL && clues->ends_data(clues->arg, at, top->end)))
            break;
        at = row.row.next;
        if (row.filled > 0)
            add_row(&read, &row, fields, blanks > 0);
        blanks = row.filled > 0 ? 0 : blanks + 1;
        while (blanks > 0 && clues->ends_data == NULL && at < top->end && *at == '\n')
            at++;
    }
    return read;
}
