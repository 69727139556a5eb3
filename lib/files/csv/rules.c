#include "rules.h"

#include "files/common/line_ends.h"

#include <inttypes.h>
#include <string.h>
#include <weir/input.h>

/* "" is a value, unless the file puts quotes around everything. In a file of one column, nothing
 * else could show an empty value. */
bool weir__csv_is_empty_row(const weir__csv_rules *rules, const weir__csv_row *row)
{
    if (rules->count == 1 && row->fields == 1)
        return weir__csv_is_blank(row->text, row->size);
    return weir__csv_row_is_empty(&rules->dialect, row) &&
           (rules->quotes_all || memchr(row->text, rules->dialect.quote, row->size) == NULL);
}

static bool has_empty_last_field(const weir__csv_dialect *dialect, const weir__csv_row *row)
{
    const char *at = row->text, *end = at + row->size;
    weir_value field = {0};

    for (size_t i = 0; i < row->fields; i++)
        field = weir__csv_read_field(dialect, &at, end);
    weir__csv_unquote(dialect, &field);
    return field.size == 0;
}

static bool has_right_width(const weir__csv_rules *rules, const weir__csv_row *row)
{
    if (row->fields == rules->count + 1 && (rules->trailing || rules->short_rows))
        return has_empty_last_field(&rules->dialect, row);
    return rules->short_rows ? row->fields <= rules->count
                             : row->fields == rules->count && !rules->trailing;
}

size_t weir__csv_first_cells(const weir__csv_rules *rules, const weir__csv_row *row,
                             weir_value cells[static WEIR_JUDGED_CELLS])
{
    size_t count = row->fields < WEIR_JUDGED_CELLS ? row->fields : WEIR_JUDGED_CELLS;

    weir__csv_read_row(&rules->dialect, row->text, row->text + row->size, cells, WEIR_JUDGED_CELLS);
    for (size_t i = 0; i < count; i++)
        weir__csv_unquote(&rules->dialect, &cells[i]);
    return count;
}

int weir__csv_resemblance(const weir__csv_rules *rules, const weir__csv_row *row)
{
    weir_value cells[WEIR_JUDGED_CELLS];
    size_t count = weir__csv_first_cells(rules, row, cells);
    int found = 0;

    for (size_t i = 0; i < count; i++) {
        if (!(rules->finding.typed >> i & 1) || cells[i].size == 0)
            continue;
        if (!weir_cell_is_typed(cells[i].text, cells[i].size))
            return -1;
        found = 1;
    }
    return found;
}

/* Whether each line of the row would be a record by itself. Text with line breaks has commas too,
 * so there it takes numbers or dates in their places to tell. */
static bool swallows_rows(const weir__csv_rules *rules, const weir__csv_row *row)
{
    const char *end = row->text + row->size;
    bool by_commas = rules->dialect.delimiter[0] == ',';

    if (rules->count < (by_commas ? 3U : 2U) || weir__csv_line_end(row->text, end) == end ||
        memchr(row->text, rules->dialect.quote, row->size) == NULL)
        return false;

    weir__csv_rules unquoted = *rules;
    unquoted.dialect.quote = WEIR__CSV_NO_QUOTE;
    for (const char *at = row->text; at < end;) {
        weir__csv_row line = weir__csv_read_row(&unquoted.dialect, at, end, NULL, 0);
        if (line.fields != row->fields ||
            weir__csv_resemblance(&unquoted, &line) < (by_commas ? 1 : 0))
            return false;
        at = line.next;
    }
    return true;
}

/* Files that were joined keep their byte-order marks. One name alone may well be a value too. */
static bool repeats_header(const weir__csv_rules *rules, const weir__csv_row *row)
{
    size_t mark = row->size > 3 && memcmp(row->text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;

    return rules->header != NULL && row->size - mark == rules->header_size &&
           memcmp(row->text + mark, rules->header, rules->header_size) == 0 &&
           (rules->count > 1 || rules->finding.typed != 0 || rules->skip_headers || mark > 0);
}

weir__csv_verdict weir__csv_judge_row(const weir__csv_rules *rules, const weir__csv_row *row)
{
    bool is_dos_end = row->size == 1 && row->text[0] == '\x1A';

    if (row->is_comment || is_dos_end ||
        (rules->count > 1 && (row->fields == 1 || rules->dialect.width_count > 0) &&
         weir__csv_is_blank(row->text, row->size)))
        return WEIR__CSV_NO_ROW;
    if (row->unclosed)
        return WEIR__CSV_UNCLOSED;
    if (weir__csv_is_empty_row(rules, row))
        return rules->as_is && has_right_width(rules, row) ? WEIR__CSV_RECORD : WEIR__CSV_DROPPED;
    if (repeats_header(rules, row) && (rules->skip_headers || !rules->as_is))
        return rules->skip_headers ? WEIR__CSV_DROPPED : WEIR__CSV_HEADER_AGAIN;
    if (!has_right_width(rules, row))
        return row->text[0] == '#' && row->fields < rules->count ? WEIR__CSV_REMARK
                                                                 : WEIR__CSV_WRONG_WIDTH;
    if (rules->as_is)
        return WEIR__CSV_RECORD;
    if (row->size > 2 && memcmp(row->text, "# ", 2) == 0 && weir__csv_resemblance(rules, row) < 0)
        return WEIR__CSV_REMARK;
    return rules->distrusts_quotes && swallows_rows(rules, row) ? WEIR__CSV_SWALLOWS
                                                                : WEIR__CSV_RECORD;
}

weir__csv_verdict weir__csv_follow_gap(const weir__csv_rules *rules, weir__csv_gap *gap,
                                       const weir__csv_row *row, uint64_t line,
                                       weir__csv_verdict verdict)
{
    if (!gap->is_open)
        gap->line = 0;
    if (verdict == WEIR__CSV_NO_ROW || verdict == WEIR__CSV_DROPPED) {
        gap->top += line == gap->top;
        gap->is_open |= line >= gap->top && !row->is_comment && rules->count > 1 && !rules->as_is &&
                        !rules->finding.has_gaps && weir__csv_row_is_empty(&rules->dialect, row);
        return verdict;
    }
    if (!gap->is_open)
        return verdict;

    weir_value cells[WEIR_JUDGED_CELLS];
    size_t count = weir__csv_first_cells(rules, row, cells);
    gap->line = gap->line > 0 ? gap->line : line;
    for (size_t i = 1; i < count; i++)
        gap->is_open &= weir__csv_is_blank(cells[i].text, cells[i].size);
    return verdict == WEIR__CSV_RECORD && !gap->is_open &&
                   weir_row_is_foreign(&rules->finding, cells, count)
               ? WEIR__CSV_APART
               : verdict;
}

size_t weir__csv_broken_field(const weir__csv_dialect *dialect, const weir__csv_row *row)
{
    const char *at = row->text, *end = at + row->size;

    if (dialect->quote == WEIR__CSV_NO_QUOTE || memchr(at, dialect->quote, row->size) == NULL)
        return 0;
    while (dialect->runs && (*at == ' ' || *at == '\t'))
        at++;
    for (size_t i = 0; i < row->fields; i++) {
        weir_value field = weir__csv_read_field(dialect, &at, end);
        if (weir__csv_unquote(dialect, &field) == WEIR__CSV_BROKEN)
            return i + 1;
    }
    return 0;
}

static void explain_width(const weir__csv_rules *rules, const weir__csv_row *row, uint64_t line,
                          uint64_t breaks, weir_error *cause)
{
    size_t fields = row->fields, wanted = rules->count + rules->trailing;

    if (fields == wanted) {
        weir_error_set(
            cause, WEIR_FAILED,
            "a value follows the delimiter that ends the other lines, and has no column");
        return;
    }
    weir_error_set(cause, WEIR_FAILED, "the row has %zu field%s, not %zu", fields,
                   fields == 1 ? "" : "s", wanted);
    if (breaks > 0)
        weir_error_set(cause, WEIR_FAILED,
                       "%s; quotes carry it on to line %" PRIu64
                       ", so a closing quote may be missing",
                       cause->message, line + breaks);
    else if (fields > wanted)
        weir_error_set(cause, WEIR_FAILED, "%s; a value that holds the delimiter needs quotes",
                       cause->message);
}

void weir__csv_explain(const weir__csv_rules *rules, const weir__csv_row *row, uint64_t line,
                       weir__csv_verdict fault, weir_error *cause)
{
    uint64_t breaks = weir__count_line_ends(row->text, row->size, true);

    if (fault == WEIR__CSV_NOT_UTF8) {
        weir_error_set(cause, WEIR_FAILED, WEIR_NOT_UTF8,
                       (unsigned char)row->text[weir_text_valid_prefix(row->text, row->size)]);
    } else if (fault == WEIR__CSV_UNCLOSED) {
        weir_error_set(cause, WEIR_FAILED, WEIR__CSV_UNCLOSED_CAUSE);
    } else if (fault == WEIR__CSV_AFTER_QUOTE) {
        weir_error_set(
            cause, WEIR_FAILED,
            "field %zu has text after its closing quote; a quote inside quotes must be doubled",
            weir__csv_broken_field(&rules->dialect, row));
    } else if (fault == WEIR__CSV_SWALLOWS) {
        weir_error_set(cause, WEIR_FAILED,
                       "a quote makes one value of the text from here to line %" PRIu64
                       ", though each of those lines looks like a row",
                       line + breaks);
    } else if (fault == WEIR__CSV_HEADER_AGAIN) {
        weir_error_set(cause, WEIR_FAILED, "the row repeats the header");
    } else if (fault == WEIR__CSV_APART) {
        weir_error_set(cause, WEIR_FAILED, WEIR_ROW_APART);
    } else if (fault == WEIR__CSV_NOTE) {
        weir_error_set(cause, WEIR_FAILED, "the row looks like a total or a note below the table");
    } else if (fault == WEIR__CSV_REMARK && has_right_width(rules, row)) {
        weir_error_set(cause, WEIR_FAILED, "the row looks like a comment");
    } else {
        explain_width(rules, row, line, breaks, cause);
        if (fault == WEIR__CSV_REMARK)
            weir_error_set(cause, WEIR_FAILED, "%s; it looks like a comment", cause->message);
    }
}
