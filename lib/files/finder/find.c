/* Puts the finding together: the header of a table of several columns, or else of one, and then
 * what its records are like. */
#include "contenders.h"
#include "titles.h"

typedef weir_sampled_row row;

enum { CLEAR_ROWS = 8, LONG_TABLE = 100 };

static void find_in_one_column(const weir__rows *rows, bool fixed, weir_table_finding *found)
{
    const row *header = rows->first;

    while (header + 1 < rows->end && (header->marks & WEIR__ROW_REMARK) &&
           (weir__row_is_sentence(header) || !weir__is_record(rows, header + 1)))
        header++;
    weir__set_header(rows, header, 1, found);
    found->doubt = WEIR_DOUBT_NONE;
    for (const row *at = header + 1;
         !fixed && at + 2 < rows->end && at <= header + WEIR__TALLEST_HEADER; at++) {
        weir__header_evidence evidence = weir__compare(rows, at, at + 1);
        bool evident = evidence.unique > 0, apart = at->after_gap && !at[1].after_gap;
        if (at->values > 0)
            break;
        if (!(at->marks & WEIR__ROW_WORDY) &&
            evident + apart + ((header->marks & WEIR__ROW_WORDY) != 0) >= 2)
            weir__set_doubt(rows, WEIR_DOUBT_OTHER_HEADER, at, found);
    }
}

static void find_header(const weir__rows *rows, const weir_table_place *place,
                        weir_table_finding *found)
{
    const row *all = rows->sample->rows, *header = weir__find_first_wide(rows);
    bool fixed = place->skip > 0 && header == rows->first;

    if (header < rows->end) {
        weir__set_header(rows, header, 1, found);
        if (!(fixed && place->as_is))
            weir__weigh_contenders(rows, fixed ? WEIR__TOP_GIVEN : WEIR__NOTHING_GIVEN, found);
        header = &all[found->header];
    }

    weir__titles titles = header < rows->end ? weir__judge_titles(rows, header) : WEIR__VALUES;
    if (titles == WEIR__VALUES)
        find_in_one_column(rows, place->skip > 0, found);
    if (place->as_is && found->doubt == WEIR_DOUBT_OTHER_HEADER &&
        all[found->other].hash == header->hash)
        found->doubt = WEIR_DOUBT_NONE;
    if (found->doubt == WEIR_DOUBT_NONE && weir__is_record(rows, &all[found->header]))
        weir__set_doubt(rows, WEIR_DOUBT_NO_HEADER, &all[found->header], found);
    else if (found->doubt == WEIR_DOUBT_NONE && titles == WEIR__TITLES_IN_DOUBT)
        weir__set_doubt(rows, WEIR_DOUBT_ONE_COLUMN, header, found);
    if (found->doubt == WEIR_DOUBT_NONE && titles == WEIR__TITLE_OR_NAME) {
        weir__set_header(rows, rows->first, 1, found);
        weir__set_doubt(rows, WEIR_DOUBT_OTHER_HEADER, header, found);
    }
}

/* Titles, comments and lines of a label and a value may go on for long. Other rows are a table once
 * there are many, or a few that all fit an evident header. */
static bool is_clear(const row *header, const weir__header_evidence *evidence, size_t agreeing,
                     size_t rows, weir_doubt doubt)
{
    bool evident = doubt == WEIR_DOUBT_NONE && weir__is_header(evidence);

    if (header->filled < 2 || (header->marks & (WEIR__ROW_COLON | WEIR__ROW_REMARK)))
        return false;
    if (agreeing >= LONG_TABLE)
        return (evident && header->fields <= 2) || header->filled > 2;
    return evident && agreeing == rows && rows >= CLEAR_ROWS &&
           header->last + 1 >= header->fields && (header->filled > 2 || evidence->first_unlike);
}

static void describe_records(const weir__rows *rows, weir_table_finding *found)
{
    const row *all = rows->sample->rows, *data = &all[found->data], *header = &all[found->header];
    const row *end = rows->end;
    size_t lone = 0, agreeing = 0, gaps = 0;

    while (end > data && end[-1].filled == 1)
        end--;
    for (const row *at = data; at < end; at++) {
        lone += at->filled == 1 && at->first == rows->left;
        agreeing += at->fields == header->fields;
        gaps += at->after_gap && at->filled > 1 && at->values == data->values;
        found->has_prose |= (at->marks & WEIR__ROW_PROSE) != 0;
    }
    found->has_gaps = gaps > 1;
    if (found->header_rows > 0 && header->kept > 0 && header->first == rows->left)
        found->first_name = weir__row_cells(rows, header)->hash;
    found->has_lone_rows = lone > 0 && 20 * lone >= (size_t)(end - data);

    weir__header_evidence evidence = weir__compare(rows, header, data);
    found->typed = evidence.typed;
    found->records = (size_t)(rows->end - data);
    found->is_clear =
        is_clear(header, &evidence, agreeing, (size_t)(rows->end - data), found->doubt);
}

static weir__rows rows_in_place(const weir_table_sample *sample, const weir_table_place *place)
{
    weir__rows rows = {sample, sample->rows, sample->rows + sample->count, SIZE_MAX};

    while (rows.first < rows.end && rows.first->line <= place->skip)
        rows.first++;
    while (rows.end > rows.first && place->last > 0 && rows.end[-1].line > place->last)
        rows.end--;
    for (const row *at = rows.first; at < rows.end; at++) {
        if (at->first < rows.left && (at->filled > 1 || sample->delimiter != '\0'))
            rows.left = at->first;
    }
    if (rows.left == SIZE_MAX && rows.first < rows.end)
        rows.left = rows.first->first;
    return rows;
}

weir_table_finding weir_table_sample_find(const weir_table_sample *sample,
                                          const weir_table_place *place)
{
    weir_table_finding found = {0};

    if (sample->count == 0)
        return found;

    weir__rows rows = rows_in_place(sample, place);
    if (rows.first == rows.end)
        return (weir_table_finding){
            .top = sample->count, .header = sample->count, .data = sample->count};
    found.top = weir__index_of(&rows, rows.first);
    if (place->headerless || place->header_first > 0) {
        size_t height = !place->headerless;
        while (height > 0 && rows.first + height < rows.end &&
               rows.first[height].line <= place->header_last)
            height++;
        weir__set_header(&rows, rows.first, height, &found);
        if (!place->as_is && !place->headerless && rows.first[height - 1].filled > 1)
            weir__weigh_contenders(&rows, WEIR__HEADER_GIVEN, &found);
    } else {
        find_header(&rows, place, &found);
    }
    describe_records(&rows, &found);
    return found;
}
