/* A doubt in words, and the options that could settle it. */
#include "contenders.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HEADER_ROWS = 10 };

weir_status weir_table_place_read(weir_context *context, const char *header_row, bool named,
                                  weir_table_place *place)
{
    char *end = NULL;

    place->headerless = named || (header_row != NULL && strcmp(header_row, "none") == 0);
    if (header_row == NULL || strcmp(header_row, "none") == 0 || strcmp(header_row, "0") == 0)
        return WEIR_OK;

    uint64_t first = strtoull(header_row, &end, 10), last = first;
    if (*end == '-')
        last = strtoull(end + 1, &end, 10);
    if (header_row[0] < '1' || header_row[0] > '9' || *end != '\0' || last < first ||
        last - first >= MOST_HEADER_ROWS)
        return weir_node_refuse(
            weir_context_node(context), weir_context_error(context),
            "`header_row` must be a number from 1, up to %d rows such as 2-3, or none",
            MOST_HEADER_ROWS);
    place->skip = named ? last : first - 1;
    place->header_first = named ? 0 : first;
    place->header_last = named ? 0 : last;
    return WEIR_OK;
}

static const char *word_for_line(const weir_table_sample *sample)
{
    return sample->delimiter != '\0' ? "line" : "row";
}

weir_status weir_table_finding_refuse(weir_context *context, const char *file,
                                      const weir_table_sample *sample,
                                      const weir_table_finding *finding)
{
    const char *line = word_for_line(sample);
    uint64_t header = sample->rows[finding->header].line, other = sample->rows[finding->other].line;
    char cause[200];

    if (finding->doubt == WEIR_DOUBT_NO_HEADER)
        snprintf(cause, sizeof cause,
                 "this %s looks like a record, so the table may have no header", line);
    else if (finding->doubt == WEIR_DOUBT_ONE_COLUMN)
        snprintf(cause, sizeof cause,
                 "this line could be a header below a title, or a value in a file of one column");
    else if (finding->doubt == WEIR_DOUBT_TALL_HEADER)
        snprintf(cause, sizeof cause,
                 "this %s looks like a header, and so does %s %" PRIu64 " above it", line, line,
                 header);
    else if (finding->doubt == WEIR_DOUBT_OTHER_HEADER)
        snprintf(cause, sizeof cause,
                 "this %s looks like a header, as %s %" PRIu64
                 " does; it may be the true one, or start a second table",
                 line, line, header);
    else
        snprintf(cause, sizeof cause,
                 "the %ss down to here are unlike those below, so %s %" PRIu64
                 " may not be the header",
                 line, line, header);
    return weir_context_fail(context, "%s:%" PRIu64 ": %s", file, other, cause);
}

typedef struct {
    const weir_table_sample *sample;
    const weir_table_place *place;
    weir_answer *answers;
    size_t count;
} answer_list;

static weir_answer *add(answer_list *list)
{
    weir_answer *answer = &list->answers[list->count++];

    *answer = (weir_answer){.place = *list->place};
    return answer;
}

static weir_answer *add_header(answer_list *list, size_t first_row, size_t last_row)
{
    uint64_t first = list->sample->rows[first_row].line, last = list->sample->rows[last_row].line;
    const char *line = word_for_line(list->sample);
    weir_answer *answer = add(list);

    answer->place.skip = first - 1;
    answer->place.header_first = first;
    answer->place.header_last = last;
    if (first == last) {
        snprintf(answer->flags, sizeof answer->flags, "--header-row %" PRIu64, first);
        snprintf(answer->reason, sizeof answer->reason, "%s %" PRIu64 " is the header", line,
                 first);
    } else {
        snprintf(answer->flags, sizeof answer->flags, "--header-row %" PRIu64 "-%" PRIu64, first,
                 last);
        snprintf(answer->reason, sizeof answer->reason,
                 "%ss %" PRIu64 " to %" PRIu64 " make the names together", line, first, last);
    }
    return answer;
}

/* A job may read many files, and skipping goes on finding each one's header. */
static void add_skip(answer_list *list, size_t header)
{
    weir_answer *answer = add_header(list, header, header);

    answer->place.header_first = answer->place.header_last = 0;
    snprintf(answer->flags, sizeof answer->flags, "--skip %" PRIu64, answer->place.skip);
}

static void add_headerless(answer_list *list, size_t record, size_t top)
{
    uint64_t line = list->sample->rows[record].line;
    weir_answer *answer = add(list);

    answer->place.headerless = true;
    if (record > top) {
        answer->place.skip = line - 1;
        snprintf(answer->flags, sizeof answer->flags, "--skip %" PRIu64 " --header-row none",
                 line - 1);
    } else {
        strcpy(answer->flags, "--header-row none");
    }
    snprintf(answer->reason, sizeof answer->reason, "%s %" PRIu64 " is the first record",
             word_for_line(list->sample), line);
}

/* The first table ends above the titles of the second. */
static void add_first_table(answer_list *list, const weir_table_finding *finding)
{
    const weir_sampled_row *rows = list->sample->rows;
    size_t next = finding->other;

    while (next > finding->data && rows[next - 1].filled == 1 &&
           !(rows[next].after_gap && rows[next].filled == 1 && !rows[next - 1].after_gap))
        next--;
    if (next == finding->data || rows[finding->header].filled == 1)
        return;

    weir_answer *answer = add(list);
    answer->place.last = rows[next].line - 1;
    snprintf(answer->reason, sizeof answer->reason, "only the table above %s %" PRIu64 " is wanted",
             word_for_line(list->sample), rows[next].line);
}

/* Whether another row of words stands between a header and the first numbers or dates. */
static bool may_be_tall(const weir_table_sample *sample, size_t header)
{
    const weir_sampled_row *next = &sample->rows[header + 1], *at = next,
                           *end = sample->rows + sample->count;

    while (at < end && at->values == 0 && !weir__row_is_rule(at))
        at++;
    return at > next && at < end && at - next < WEIR__TALLEST_HEADER && at->values > 0;
}

static void add_for_other_header(answer_list *list, const weir_table_finding *finding)
{
    const weir_sampled_row *rows = list->sample->rows;
    bool is_fixed = list->place->header_first > 0;
    bool is_second = is_fixed || finding->is_other_apart ||
                     finding->other - finding->header >= list->sample->count - finding->other;

    if (is_second)
        add_first_table(list, finding);
    if (!is_fixed && may_be_tall(list->sample, finding->other))
        add_skip(list, finding->other);
    else if (!is_fixed)
        add_header(list, finding->other, finding->other);
    if (!is_second)
        add_first_table(list, finding);
    if (rows[finding->other].hash == rows[finding->header].hash)
        return;
    if (!is_fixed && rows[finding->header].values > 0)
        add_headerless(list, finding->header, finding->top);

    weir_answer *answer = is_fixed ? add(list) : add_header(list, finding->header, finding->header);
    size_t size = strlen(answer->flags);
    answer->place.as_is = true;
    snprintf(answer->flags + size, sizeof answer->flags - size, "%s--as-is", is_fixed ? "" : " ");
    snprintf(answer->reason, sizeof answer->reason, "all below %s %" PRIu64 " are records",
             word_for_line(list->sample), rows[finding->data - 1].line);
}

/* Above a table of two columns, any line of a label and a value may raise a doubt by chance. The
 * table may well start below the blank line that ends them. */
static void add_below_labels(answer_list *list, const weir_table_finding *finding)
{
    const weir_table_sample *sample = list->sample;
    const weir__rows rows = {.sample = sample};
    size_t at = finding->header;

    do {
        if (sample->rows[at].filled > 2 || !weir__row_starts_with_words(&rows, &sample->rows[at]))
            return;
    } while (++at < sample->count && !sample->rows[at].after_gap);
    if (at + 1 >= sample->count ||
        at <= finding->other + (finding->doubt == WEIR_DOUBT_OTHER_ROWS) ||
        list->place->header_first > 0)
        return;
    if (sample->rows[at].values > 0)
        add_headerless(list, at, finding->top);
    else
        add_header(list, at, at);
}

size_t weir_table_finding_answers(const weir_table_sample *sample,
                                  const weir_table_finding *finding, const weir_table_place *place,
                                  weir_answer answers[WEIR_MOST_ANSWERS])
{
    answer_list list = {sample, place, answers, 0};
    size_t header = finding->header, other = finding->other, top = finding->top;

    if (finding->doubt != WEIR_DOUBT_NONE && finding->doubt != WEIR_DOUBT_ONE_COLUMN)
        add_below_labels(&list, finding);
    switch (finding->doubt) {
    case WEIR_DOUBT_NO_HEADER:
        /* The first records may have only one cell filled. */
        while (other > top && sample->rows[other - 1].values > 0 &&
               !sample->rows[other].after_gap &&
               sample->rows[other - 1].fields == sample->rows[header].fields)
            other--;
        add_headerless(&list, other, top);
        if (other > top && weir__rows_agree(&sample->rows[top], &sample->rows[header]) &&
            sample->rows[top].fields != 1) {
            add_headerless(&list, top, top);
            add_header(&list, header - 1, header - 1);
        }
        add_header(&list, header, header);
        break;
    case WEIR_DOUBT_ONE_COLUMN:
        add_skip(&list, header);
        break;
    case WEIR_DOUBT_TALL_HEADER:
        add_header(&list, header, other);
        add_header(&list, other, other);
        add_header(&list, header, header);
        break;
    case WEIR_DOUBT_OTHER_HEADER:
        add_for_other_header(&list, finding);
        break;
    case WEIR_DOUBT_OTHER_ROWS:
        add_headerless(&list, other + 1, top);
        add_header(&list, other + (sample->rows[other].values > 0),
                   other + (sample->rows[other].values > 0));
        if (sample->rows[header].values > 0)
            add_headerless(&list, header, top);
        if (header < other || sample->rows[other].values > 0)
            add_header(&list, header, header);
        break;
    case WEIR_DOUBT_NONE:
        break;
    }
    return list.count;
}
