#include "sample.h"

#include <string.h>

enum {
    MOST_CELLS = 256, /* of a row, that are compared */
    COMPARED_ROWS = 16,
    WORDS_IN_A_NAME = 2,
};

bool weir_table_sample_add_row(weir_table_sample *sample, weir_sampled_row row)
{
    row.start = sample->cells.size / sizeof(weir__cell);
    row.traits = row.quoted ? WEIR__TRAIT_QUOTES : 0;
    weir_buffer_append(&sample->row_list, &row, sizeof row);
    sample->rows = (weir_sampled_row *)sample->row_list.data;
    sample->count = sample->row_list.size / sizeof row;
    return !sample->row_list.failed;
}

static unsigned marks_of_first(const char *text, size_t size)
{
    size_t sign = text[0] == '#' || text[0] == '%'         ? 1
                  : size > 1 && memcmp(text, "//", 2) == 0 ? 2
                                                           : 0;
    unsigned marks = text[size - 1] == ':' || text[size - 1] == '=' ? WEIR__ROW_COLON : 0;

    if (weir__count_words(text, size) >= WEIR__WORDS_IN_A_SENTENCE)
        marks |= WEIR__ROW_PROSE;
    if (sign > 0)
        marks |= WEIR__ROW_COMMENT;
    if (sign > 0 && sign < size && (text[sign] == ' ' || text[sign] == text[0]))
        marks |= WEIR__ROW_REMARK;
    return marks;
}

static unsigned marks_of(const char *text, size_t size)
{
    unsigned marks = weir__count_words(text, size) > WORDS_IN_A_NAME ? WEIR__ROW_WORDY : 0;
    size_t dashes = 0;

    if ((text[0] == '(' && text[size - 1] == ')') || (text[0] == '[' && text[size - 1] == ']'))
        marks |= WEIR__ROW_UNITS;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\0' || strchr("-=_+: ", text[i]) == NULL)
            return marks | WEIR__ROW_UNRULED;
        dashes += text[i] != ' ';
    }
    return marks | (dashes >= 3 ? WEIR__ROW_DASHES : 0);
}

bool weir_table_sample_add_cell(weir_table_sample *sample, size_t column, const char *text,
                                size_t size)
{
    weir_sampled_row *row = &sample->rows[sample->count - 1];

    weir_text_trim(&text, &size);
    if (size == 0)
        return true;
    if (row->filled++ == 0) {
        row->first = column;
        row->marks |= marks_of_first(text, size);
    } else if (row->filled == 2 && text[size - 1] == ':') {
        row->marks &= ~(unsigned)WEIR__ROW_COLON; /* a header may have one after every name */
    }
    row->last = column;
    if (row->kept == MOST_CELLS || column > UINT16_MAX)
        return true;

    weir__cell cell = weir__cell_of(text, size);
    cell.column = (uint16_t)column;
    row->kept++;
    row->marks |= marks_of(text, size);
    row->traits |= cell.traits;
    row->value_bytes += cell.kind > WEIR__CELL_WORDS ? size : 0;
    if (cell.kind == WEIR__CELL_WORDS)
        row->word_count += weir__count_words(text, size);
    row->words += cell.kind == WEIR__CELL_WORDS;
    row->values += cell.kind > WEIR__CELL_WORDS;
    row->amounts += cell.kind == WEIR__CELL_NUMBER && !weir__cell_is_year(&cell);
    row->hash = (row->hash + cell.hash + column) * 0x9E3779B97F4A7C15;
    weir_buffer_append(&sample->cells, &cell, sizeof cell);
    return !sample->cells.failed;
}

void weir_table_sample_free(weir_table_sample *sample)
{
    weir_buffer_free(&sample->row_list);
    weir_buffer_free(&sample->cells);
    *sample = (weir_table_sample){0};
}

bool weir__rows_agree(const weir_sampled_row *a, const weir_sampled_row *b)
{
    const weir_sampled_row *wider = a->fields > b->fields ? a : b;

    return a->fields == b->fields ||
           (a->fields + b->fields + 1 == 2 * wider->fields && wider->last + 1 < wider->fields);
}

/* What the rows below have in the column of one cell. */
typedef struct {
    unsigned kinds[WEIR__CELL_KINDS], years, same, same_initial;
    bool initials_vary;
    char initial;
} column_counts;

static void count_row(const weir__rows *rows, const weir_sampled_row *row,
                      const weir_sampled_row *below, column_counts *columns)
{
    const weir__cell *cells = weir__row_cells(rows, row), *other = weir__row_cells(rows, below);
    const weir__cell *end = other + below->kept;

    for (size_t i = 0; i < row->kept; i++) {
        while (other < end && other->column < cells[i].column)
            other++;
        if (other == end || other->column != cells[i].column)
            continue;
        if (other->kind == WEIR__CELL_CODE) {
            columns[i].initials_vary |=
                columns[i].kinds[WEIR__CELL_CODE] > 0 && other->initial != columns[i].initial;
            columns[i].initial = other->initial;
        }
        columns[i].kinds[other->kind]++;
        columns[i].years += weir__cell_is_year(other);
        columns[i].same += other->stem == cells[i].stem;
        columns[i].same_initial += other->initial == cells[i].initial;
    }
}

/* The kind of at least two in three of the column's values, else words; or none if it has none. */
static weir__cell_kind usual_kind(const column_counts *column)
{
    unsigned all = 0;

    for (int kind = WEIR__CELL_WORDS; kind < WEIR__CELL_KINDS; kind++)
        all += column->kinds[kind];
    for (int kind = WEIR__CELL_WORDS; kind < WEIR__CELL_KINDS && all > 0; kind++) {
        if (3U * column->kinds[kind] >= 2 * all)
            return (weir__cell_kind)kind;
    }
    return all > 0 ? WEIR__CELL_WORDS : WEIR__CELL_MISSING;
}

typedef enum { NO_SERIES, SOME_YEARS, EVEN_STEPS } series;

/* Numbers name columns if they are years in order, or go on in even steps, as 0, 1, 2 do. */
static series find_series(const weir__rows *rows, const weir_sampled_row *row)
{
    const weir__cell *cells = weir__row_cells(rows, row), *last = NULL;
    bool years = true, even = true;
    size_t count = 0;
    int32_t start = -1, step = 0;

    if (row->kept == 0)
        return NO_SERIES;
    for (const weir__cell *cell = cells; cell < cells + row->kept; cell++) {
        if (cell->kind != WEIR__CELL_NUMBER)
            continue;
        if (cell->whole < 0 || (last != NULL && cell->whole == last->whole))
            return NO_SERIES;
        if (count > 1 && (cell->whole > last->whole) != (step > 0))
            return NO_SERIES;
        even &= count < 2 || cell->whole - last->whole == step;
        step = last != NULL ? cell->whole - last->whole : 0;
        start = count == 0 ? cell->whole : start;
        years &= weir__cell_is_year(cell);
        last = cell;
        count++;
    }

    /* Columns are numbered from 0, or from 1 beside one that has a name. */
    bool is_numbering =
        step == 1 && (start == 0 || (start == 1 && cells->kind == WEIR__CELL_WORDS));
    bool has_corner = row->first == rows->left + 1 && start == 0 && count == row->kept &&
                      (count == 1 || step == 1);
    if (even && (has_corner || count >= (years || is_numbering ? 3 : 5)))
        return EVEN_STEPS;
    /* The first column holds what the rows are about, so one year alone is no name for it. */
    return years && count > (cells->kind == WEIR__CELL_NUMBER && row->first == rows->left)
               ? SOME_YEARS
               : NO_SERIES;
}

static bool has_series_of_names(const weir__rows *rows, const weir_sampled_row *row,
                                const weir_sampled_row *below, const column_counts *columns)
{
    series found = find_series(rows, row);

    if (found == EVEN_STEPS)
        return below == rows->end || find_series(rows, below) != EVEN_STEPS;
    for (size_t i = 0; i < row->kept && found == SOME_YEARS; i++) {
        if (weir__cell_is_year(&weir__row_cells(rows, row)[i]) &&
            3 * columns[i].years < 2 * columns[i].kinds[WEIR__CELL_NUMBER])
            return true;
    }
    return false;
}

weir__header_evidence weir__compare(const weir__rows *rows, const weir_sampled_row *row,
                                    const weir_sampled_row *below)
{
    const weir__cell *cells = weir__row_cells(rows, row);
    column_counts columns[MOST_CELLS];
    weir__header_evidence found = {0};
    uint32_t last_unlike = 0;

    memset(columns, 0, row->kept * sizeof *columns);
    for (const weir_sampled_row *other = below; other < rows->end && other < below + COMPARED_ROWS;
         other++) {
        if (other->hash == row->hash || weir__row_is_rule(other) ||
            (other->filled == 1 && other->first == rows->left && row->filled > 1) ||
            (other->marks & WEIR__ROW_REMARK))
            continue;
        found.rows++;
        found.agreeing += weir__rows_agree(row, other);
        found.wider += other->fields > row->fields && !weir__rows_agree(row, other);
        count_row(rows, row, other, columns);
    }

    bool numbers_are_names = has_series_of_names(rows, row, below, columns);
    for (size_t i = 0; i < row->kept; i++) {
        weir__cell_kind usual = usual_kind(&columns[i]), own = cells[i].kind;
        if (usual <= WEIR__CELL_WORDS) {
            found.recurring += own != WEIR__CELL_MISSING && columns[i].same >= 2;
            continue;
        }
        if (cells[i].column - rows->left < 64)
            found.typed |= UINT64_C(1) << (cells[i].column - rows->left);
        if (own == usual && !(own == WEIR__CELL_NUMBER && numbers_are_names)) {
            /* A name such as Q100 looks like a code, but not like those below it. */
            found.alike +=
                own != WEIR__CELL_CODE || columns[i].same_initial > 0 || columns[i].initials_vary;
            found.first_alike |= cells[i].column == rows->left && found.alike > 0;
        } else if (own != WEIR__CELL_MISSING) {
            found.varied |= found.unlike++ > 0 && cells[i].hash != last_unlike;
            last_unlike = cells[i].hash;
            found.units += cells[i].is_unit;
            found.unique += columns[i].kinds[own] == 0;
            found.first_unlike |= cells[i].column == rows->left;
        }
    }
    return found;
}

bool weir__is_record(const weir__rows *rows, const weir_sampled_row *row)
{
    weir__header_evidence evidence = weir__compare(rows, row, row + 1);

    if (evidence.rows == 0)
        return row->amounts > 0 && find_series(rows, row) == NO_SERIES;
    if (evidence.unlike == 0)
        return evidence.alike + evidence.recurring > 0;
    return !evidence.first_unlike && evidence.alike + evidence.first_alike > evidence.unlike &&
           find_series(rows, row) != EVEN_STEPS;
}
