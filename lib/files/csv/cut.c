/* Cutting CSV among ranks. The readers start at a row's start, so text that starts between quotes
 * is given to them with a quote in front. */
#include "csv.h"
#include "files/common/line_ends.h"

weir__stretch weir__csv_whole_rows(const void *arg, const char *text, size_t size)
{
    const weir__csv_layout *layout = arg;
    const char *at = text, *end = text + size;

    if (layout->vector != NULL)
        return layout->vector->find_rows(&layout->rules.dialect, text, size);
    for (weir__csv_row row;
         at < end && (row = weir__csv_read_row(&layout->rules.dialect, at, end, NULL, 0)).ended;)
        at = row.next;
    size = (size_t)(at - text);
    return (weir__stretch){size, weir__count_line_ends(text, size, true)};
}

/* A CR at the very end would prove nothing to a reader. */
static size_t with_line_feed(const char *text, size_t size)
{
    return size + (text[size - 1] != '\n');
}

static uint64_t follow(const void *arg, char *text, size_t size, bool *inside)
{
    const weir__csv_layout *layout = arg;

    text[-1] = (char)layout->rules.dialect.quote;
    size = with_line_feed(text, size) + *inside;
    text -= *inside;

    weir__stretch rows = weir__csv_whole_rows(layout, text, size);
    *inside = rows.size < size;
    return rows.lines + weir__count_line_ends(text + rows.size, size - rows.size, true);
}

static size_t rest_of_record(const void *arg, char *text, size_t size)
{
    const weir__csv_layout *layout = arg;

    text[-1] = (char)layout->rules.dialect.quote;
    weir__csv_row row = weir__csv_read_row(&layout->rules.dialect, text - 1,
                                           text + with_line_feed(text, size), NULL, 0);
    if (!row.ended)
        return 0;
    return row.next < text + size ? (size_t)(row.next - text) : size;
}

weir__cut_rules weir__csv_cut_rules(const weir__csv_layout *layout)
{
    bool quotes = layout->rules.dialect.quote != WEIR__CSV_NO_QUOTE;

    return (weir__cut_rules){.possible = layout->columns != NULL &&
                                         layout->rules.dialect.escape == WEIR__CSV_BY_DOUBLING,
                             .cr_ends_line = true,
                             .data_offset = layout->data_offset,
                             .data_line = layout->data_line,
                             .arg = layout,
                             .quote = layout->rules.dialect.quote,
                             .follow = quotes ? follow : NULL,
                             .rest_of_record = quotes ? rest_of_record : NULL};
}
