#include "reading.h"

#include "files/common/line_ends.h"

#include <string.h>

typedef weir__csv_shape shape;
typedef weir__csv_reading reading;

enum {
    SAMPLE_BYTES = 1 << 20,
    LEAST_ROWS = 13,
    MANY_BLANKS = 100,
    MOST_CELLS = 1 << 18, /* a wider row is judged by its width alone, to refuse it quickly */
    MOST_WIDTHS = 256,    /* of the fields of fixed width, those that are looked at */
};

/* Goes through the fields of a row that has been read. */
typedef struct {
    const weir__csv_dialect *dialect;
    const char *at, *end;
    size_t index, count;
    weir_value fixed[MOST_WIDTHS];
} field_walk;

static void start_walk(field_walk *walk, const weir__csv_dialect *dialect, const weir__csv_row *row)
{
    walk->dialect = dialect;
    walk->at = row->text;
    walk->end = row->text + row->size;
    walk->index = 0;
    walk->count = row->fields < MOST_CELLS ? row->fields : MOST_WIDTHS;
    while (dialect->runs && walk->at < walk->end && (*walk->at == ' ' || *walk->at == '\t'))
        walk->at++;
    if (dialect->width_count > 0) {
        weir__csv_read_row(dialect, walk->at, walk->end, walk->fixed, MOST_WIDTHS);
        walk->count = walk->count < MOST_WIDTHS ? walk->count : MOST_WIDTHS;
    }
}

static weir_value next_field(field_walk *walk)
{
    size_t index = walk->index++;

    return walk->dialect->width_count > 0
               ? walk->fixed[index]
               : weir__csv_read_field(walk->dialect, &walk->at, walk->end);
}

static void add_cell(const weir__csv_dialect *dialect, weir_value cell, size_t index, shape *found)
{
    size_t spaces = 0;

    if (index > 0) {
        bool tight = cell.size > 0 && cell.text[0] != ' ' && cell.text[-1] != ' ';
        found->tight += tight || dialect->delimiter[0] == ' ';
        found->spaced |= cell.text[-1] == ' ' || (cell.size > 0 && !tight);
    }
    found->bare_end = index > 0 && cell.size == 0 && dialect->width_count == 0;
    if (cell.size == 0 || dialect->quote == WEIR__CSV_NO_QUOTE)
        return;
    while (spaces + 1 < cell.size && cell.text[spaces] == ' ')
        spaces++;
    if ((unsigned char)cell.text[0] == dialect->quote) {
        found->quoted++;
        found->misquoted |= weir__csv_unquote(dialect, &cell) == WEIR__CSV_BROKEN;
    } else {
        found->misquoted |= memchr(cell.text, dialect->quote, cell.size) != NULL;
        found->single_quoted +=
            cell.size > 1 && cell.text[0] == '\'' && cell.text[cell.size - 1] == '\'';
        found->spaced_quote |= index > 0 && spaces + 1 < cell.size &&
                               cell.text[spaces] == dialect->quote &&
                               cell.text[cell.size - 1] == dialect->quote;
    }
}

static shape read_shape(const weir__csv_dialect *dialect, const char *text, const char *end)
{
    shape found = {.row = weir__csv_read_row(dialect, text, end, NULL, 0)};
    field_walk walk;

    start_walk(&walk, dialect, &found.row);
    for (size_t i = 0; i < walk.count; i++)
        add_cell(dialect, next_field(&walk), i, &found);
    found.spaced = found.spaced && found.tight == 0 && dialect->spaced;
    return found;
}

shape weir__csv_shape_of(weir__csv_dialect dialect, const char *text, const char *end)
{
    dialect.spaced = false;

    shape found = read_shape(&dialect, text, end);
    const char *delimiter = memchr(text, dialect.delimiter[0], found.row.size);
    if (delimiter == NULL || dialect.delimiter[0] == ' ' ||
        memchr(delimiter, ' ', found.row.size - (size_t)(delimiter - text)) == NULL)
        return found;
    dialect.spaced = true;

    shape spaced = read_shape(&dialect, text, end);
    return spaced.spaced ? spaced : found;
}

/* The row is left out again if all its cells prove to be blank. */
static bool add_row(reading *read, const shape *found, uint64_t line, bool after_gap)
{
    weir__csv_dialect dialect = read->dialect;
    weir_sampled_row row = {.line = line,
                            .fields = found->row.fields,
                            .tight = found->tight,
                            .after_gap = after_gap,
                            .quoted = found->quoted > 0};
    bool added = false;
    field_walk walk;

    dialect.spaced = found->spaced;
    start_walk(&walk, &dialect, &found->row);
    for (size_t i = 0; i < walk.count; i++) {
        weir_value cell = next_field(&walk);
        weir__csv_unquote(&dialect, &cell);

        size_t size = cell.size;
        weir_text_trim(&cell.text, &size);
        if (size == 0)
            continue;
        if ((!added && !weir_table_sample_add_row(&read->sample, row)) ||
            !weir_table_sample_add_cell(&read->sample, i, cell.text, size))
            return false;
        added = true;
    }
    if (added)
        weir_buffer_append(&read->shape_list, found, sizeof *found);
    return !read->shape_list.failed;
}

static bool has_read_enough(const reading *read, size_t bytes, size_t blanks)
{
    const weir_table_sample *sample = &read->sample;

    return bytes > SAMPLE_BYTES &&
           (sample->count >= LEAST_ROWS || (blanks > MANY_BLANKS && sample->count > 0 &&
                                            sample->rows[sample->count - 1].filled > 1));
}

bool weir__csv_read_top(const weir__csv_top *top, const weir__csv_options *options,
                        weir__csv_dialect dialect, size_t rows, reading *read)
{
    const char *at = top->text;
    uint64_t line = top->line;
    size_t blanks = 0; /* since the last row with anything in it */
    bool has_table = options->place.headerless;

    weir__csv_reading_free(read);
    read->dialect = dialect;
    read->sample.delimiter = dialect.delimiter[0];
    while (!(read->is_full = read->sample.count == rows) &&
           !has_read_enough(read, (size_t)(at - top->text), blanks)) {
        weir__csv_row row = weir__csv_read_row(&dialect, at, top->end, NULL, 0);
        size_t count = read->sample.count;
        read->starved = !row.ended && top->extent != WEIR__CSV_ALL;
        if (read->starved || at == top->end ||
            (has_table && options->until != NULL &&
             weir__csv_until_matches(options->until, at, top->end)))
            break;
        /* A spreadsheet may add a million empty rows. */
        if (!row.is_comment && !weir__csv_row_is_empty(&dialect, &row)) {
            shape found = weir__csv_shape_of(dialect, at, top->end);
            read->starved = !found.row.ended && top->extent != WEIR__CSV_ALL;
            if (read->starved)
                break;
            if (!add_row(read, &found, line, blanks > 0))
                return false;
            row = found.row;
        }
        line += 1 + weir__count_line_ends(at, row.size, true);
        at = row.next;
        if (read->sample.count > count) {
            const weir_sampled_row *last = &read->sample.rows[count];
            has_table |= count > 0 && last->filled > 1 && !last->after_gap &&
                         last->fields == last[-1].fields && last[-1].filled > 1;
            blanks = 0;
        } else {
            blanks += !row.is_comment;
        }
    }
    read->end = at;
    read->shapes = (shape *)read->shape_list.data;
    read->sample.is_cut = read->starved;
    read->finding = weir_table_sample_find(&read->sample, &options->place);
    return true;
}

void weir__csv_reading_free(reading *read)
{
    weir_table_sample_free(&read->sample);
    weir_buffer_free(&read->shape_list);
    *read = (reading){0};
}

weir__csv_tally weir__csv_count_rows(const reading *read, size_t fields)
{
    weir__csv_tally tally = {0};

    for (size_t i = read->finding.data; i < read->sample.count; i++) {
        const shape *row = &read->shapes[i];
        bool trailing = row->row.fields == fields + 1 && row->bare_end;
        tally.rows++;
        tally.agreeing += row->row.fields == fields;
        tally.using_last += row->row.fields == fields && !row->bare_end;
        tally.trailing += trailing;
        tally.longer += row->row.fields > fields && !trailing;
        tally.one_short += row->row.fields + 1 == fields;
        tally.wide += row->row.fields > 1;
        tally.spaced += row->spaced;
    }
    return tally;
}
