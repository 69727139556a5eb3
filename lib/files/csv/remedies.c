/* Each trial reads the sample until something is wrong, and offers the changes that suit that. An
 * option that drops or pads rows could make any file read cleanly, so it is offered only where the
 * rows look as it would have them, and only if no change of dialect helps. */
#include "remedies.h"

#include "files/common/line_ends.h"
#include "other_dialects.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef weir__csv_trial trial;
typedef weir__csv_scene scene;

enum { LONG_ENOUGH = 8, SHORTEST_TABLE = 3 };

static weir__csv_change change_of(const weir_table_place *now, const weir_table_place *next)
{
    if (next->header_first != now->header_first || next->headerless != now->headerless)
        return WEIR__CSV_NEW_TOP;
    return next->skip != now->skip ? WEIR__CSV_NEW_SKIP : WEIR__CSV_NEW_AS_IS;
}

static void offer_answers(const scene *in)
{
    const weir__csv_reading *read = &in->guess->read;
    weir_answer answers[WEIR_MOST_ANSWERS];
    size_t count =
        weir_table_finding_answers(&read->sample, &read->finding, &in->now->options.place, answers);

    if (read->finding.doubt >= WEIR_DOUBT_OTHER_HEADER &&
        (in->now->changed & 1U << WEIR__CSV_NEW_END))
        return;
    if (read->shapes[0].row.text[0] == '\'' && read->dialect.quote == '"' &&
        weir__csv_offer_single_quotes(in))
        return;
    for (const weir_answer *answer = answers; answer < answers + count; answer++) {
        trial next = *in->now;
        next.options.place = answer->place;
        next.options.place.last = 0;
        if (answer->place.last > 0)
            weir__csv_offer_until(in->advice, in->now, in->guess, answer->place.last + 1,
                                  answer->reason);
        else if (!in->now->is_excerpt)
            weir__csv_offer(in->advice, &next, change_of(&in->now->options.place, &answer->place),
                            answer->flags, answer->reason);
    }
    if (read->finding.doubt == WEIR_DOUBT_TALL_HEADER && !in->now->is_excerpt &&
        !(in->now->changed & 1U << WEIR__CSV_NEW_SKIP))
        weir__csv_offer_columns(in->advice, in->now, in->guess,
                                read->sample.rows[read->finding.other].line, 0,
                                "only the first of them has names");
    if (read->finding.header > 0 && read->sample.rows[0].fields == 1 &&
        read->dialect.delimiter[0] >= ' ' && read->finding.doubt <= WEIR_DOUBT_ONE_COLUMN)
        weir__csv_offer_one_column(in);
}

/* Whether the rows from the fault on are something other than records, as far as is known. */
static bool ends_table(const scene *in)
{
    const weir__csv_rules *rules = &in->guess->rules;
    const char *end = weir__csv_whole_lines(in->now->top).end;
    size_t others = 0;
    bool apart = in->fault.after_gap || in->fault.verdict == WEIR__CSV_NOTE;

    for (weir__csv_row row = in->fault.row; row.text < end;
         row = weir__csv_read_row(&rules->dialect, row.next, end, NULL, 0)) {
        weir__csv_verdict verdict = weir__csv_judge_row(rules, &row);
        if (verdict == WEIR__CSV_RECORD && in->fault.verdict != WEIR__CSV_NOTE &&
            weir__csv_resemblance(rules, &row) >= (apart ? 1 : 0))
            return false;
        others += verdict > WEIR__CSV_DROPPED;
    }
    if (in->fault.records == 0 ||
        (!apart && in->fault.row.fields >= rules->count && others < SHORTEST_TABLE) ||
        (in->now->top.extent != WEIR__CSV_ALL && others < LONG_ENOUGH))
        return false;
    return apart || weir__csv_resemblance(rules, &in->fault.row) <= 0 ||
           strncasecmp(in->fault.row.text, "total", in->fault.row.size < 5 ? 1 : 5) == 0;
}

static void offer_end(const scene *in)
{
    char reason[64];

    snprintf(reason, sizeof reason, "the table ends above line %" PRIu64, in->fault.line);
    if (ends_table(in))
        weir__csv_offer_until(in->advice, in->now, in->guess, in->fault.line, reason);
}

static void offer_either_table(const scene *in)
{
    char flags[48], reason[64];
    trial next = *in->now;

    snprintf(reason, sizeof reason, "the table ends above line %" PRIu64, in->fault.title_line);
    weir__csv_offer_until(in->advice, in->now, in->guess, in->fault.title_line, reason);
    if (in->now->options.place.headerless)
        return;
    next.options.place.skip = in->fault.line - 1;
    next.options.place.header_first = next.options.place.header_last = in->fault.line;
    snprintf(flags, sizeof flags, "--header-row %" PRIu64, in->fault.line);
    snprintf(reason, sizeof reason, "line %" PRIu64 " is the header", in->fault.line);
    weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_TOP, flags, reason);
}

/* A long run of rows of another width may be the table, and all above it a preamble. */
static void offer_later_table(const scene *in)
{
    const weir__csv_reading *read = &in->guess->read;
    const weir_sampled_row *rows = read->sample.rows;
    size_t end = read->sample.count;

    while (end > 0 && rows[end - 1].filled == 1)
        end--;

    size_t start = end - (end > 0);
    while (start > 0 && rows[start - 1].fields == rows[start].fields && !rows[start].after_gap)
        start--;
    if (in->now->is_excerpt || end - start < SHORTEST_TABLE || rows[start].line < in->fault.line ||
        rows[start].fields == in->guess->rules.count + in->guess->rules.trailing ||
        (start <= read->finding.data && in->guess->header != NULL &&
         rows[start].fields + 1 >= rows[read->finding.header].fields &&
         rows[read->finding.header].values == 0) ||
        (end - start < in->fault.records && !rows[start].after_gap && rows[start - 1].filled > 1))
        return;

    char flags[32], reason[64];
    trial next = *in->now;
    next.options.place.skip = rows[start].line - 1;
    snprintf(flags, sizeof flags, "--skip %" PRIu64, next.options.place.skip);
    snprintf(reason, sizeof reason, "the table starts on line %" PRIu64, rows[start].line);
    if (next.options.place.header_first == 0 && start > 0)
        weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_SKIP, flags, reason);
}

static void offer_for_width(const scene *in)
{
    const weir__csv_rules *rules = &in->guess->rules;
    const weir__csv_row *row = &in->fault.row;
    weir__csv_tally below = weir__csv_count_rows(&in->guess->read, rules->count + 1);
    bool spans = weir__count_line_ends(row->text, row->size, true) > 0;
    bool is_short = row->fields < rules->count + rules->trailing;
    trial next = *in->now;

    if (rules->count == 1)
        weir__csv_offer_one_column(in);
    if (in->guess->header != NULL && rules->count > 1 && in->fault.records == 0 &&
        row->fields == rules->count + 1 && 10 * below.agreeing >= 9 * below.wide &&
        !in->now->is_excerpt) {
        next.options.row_names = true;
        weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_WIDTH, "--row-names",
                        "the header has no name for the first column");
        weir__csv_offer_columns(in->advice, in->now, in->guess, in->guess->data_line - 1, 1,
                                "it has none for the last");
        return;
    }
    if (row->fields == rules->count + 1 && rules->trailing && in->guess->header != NULL &&
        !in->now->is_excerpt)
        weir__csv_offer_columns(in->advice, in->now, in->guess, in->guess->data_line - 1, 1,
                                "that is one more column");

    size_t count = in->advice->count;
    offer_end(in);
    next.options.short_rows = true;
    if ((is_short ? !spans && weir__csv_resemblance(rules, row) >= 0 &&
                        !(row->fields == 1 && in->fault.after_gap && in->advice->count > count)
                  : in->guess->header == NULL ||
                        (row->fields == rules->count + 1 &&
                         row->text[row->size - 1] == rules->dialect.delimiter[0])))
        weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_WIDTH, "--short-rows",
                        "rows leave out their last empty cells");
    offer_later_table(in);
}

static void offer_for_fault(const scene *in)
{
    weir__csv_verdict verdict = in->fault.verdict;
    trial next = *in->now;

    if (verdict == WEIR__CSV_NOT_UTF8) {
        weir__csv_offer_encodings(in->advice, in->now);
    } else if (verdict == WEIR__CSV_HEADER_AGAIN) {
        next.options.skip_headers = true;
        weir__csv_offer(in->advice, &next, WEIR__CSV_NEW_HEADERS, "--skip-headers",
                        "the same table goes on below it");
        weir__csv_offer_until(in->advice, in->now, in->guess, in->fault.title_line,
                              "only the table above it is wanted");
    } else if (verdict == WEIR__CSV_APART) {
        offer_either_table(in);
    } else if (verdict == WEIR__CSV_NOTE) {
        offer_end(in);
    } else if (!weir__csv_offer_comments(in) && !weir__csv_offer_dialects(in)) {
        if (verdict == WEIR__CSV_WRONG_WIDTH)
            offer_for_width(in);
        else if (verdict != WEIR__CSV_SWALLOWS && !in->fault.row.unclosed)
            offer_end(in);
    }
    if (verdict == WEIR__CSV_SWALLOWS || verdict == WEIR__CSV_NOTE || verdict == WEIR__CSV_REMARK ||
        verdict == WEIR__CSV_APART)
        weir__csv_offer_as_is(in, "that row is a record as it stands");
}

static bool try_guess(weir_advice *advice, const trial *now, const weir__csv_guess *guess)
{
    scene in = {advice, now, guess, weir__csv_first_fault(guess, now->top, now->options.until)};
    const weir__csv_row *header = guess->header != NULL ? &guess->header->row : NULL;
    const weir_table_finding *finding = &guess->read.finding;
    weir__csv_unusual unusual;

    advice->out_of_memory |= !weir__csv_find_unusual(&now->options, now->top, guess, &unusual);
    if (header != NULL &&
        (header->unclosed || weir_text_valid_prefix(header->text, header->size) < header->size))
        in.fault = (weir__csv_fault){
            .verdict = header->unclosed ? WEIR__CSV_UNCLOSED : WEIR__CSV_NOT_UTF8, .row = *header};

    /* Nothing else can be judged in the wrong encoding. */
    bool is_text = in.fault.verdict != WEIR__CSV_NOT_UTF8, is_clean = false;
    if (is_text && unusual.cause != NULL)
        weir__csv_offer_unusual(&in, &unusual);
    else if (is_text && finding->doubt != WEIR_DOUBT_NONE)
        offer_answers(&in);
    else if (in.fault.verdict != WEIR__CSV_RECORD)
        offer_for_fault(&in);
    else
        is_clean = in.fault.records > 0 || (now->is_excerpt && now->options.until != NULL);
    if (is_clean && (now->changed & 1U << WEIR__CSV_NEW_TOP))
        weir__csv_offer_dump(&in);
    return is_clean;
}

static bool try_options(weir_advice *advice, const void *options)
{
    trial now = *(const trial *)options;
    weir__csv_guess guess = {0};

    if (weir__csv_wide_encoding(now.top) != NULL) {
        weir__csv_offer_encodings(advice, &now);
        return false;
    }
    for (; now.top.line <= now.options.place.skip && now.top.text < now.top.end; now.top.line++)
        now.top.text = weir__csv_next_line(now.top.text, now.top.end);

    weir_status status = weir__csv_make_guess(&now.options, now.top, &guess);
    bool clean = status == WEIR_OK && guess.rules.count > 0 && try_guess(advice, &now, &guess);
    advice->out_of_memory |= status == WEIR_NO_MEMORY;
    weir__csv_guess_free(&guess);
    return clean;
}

void weir__csv_advise(const trial *first, weir_advice *advice)
{
    *advice = (weir_advice){.trial = try_options};
    try_options(advice, first);
}
