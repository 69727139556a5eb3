/* Following a load's position through its rows, and skipping those that are committed.
 *
 * A row is skipped by its place. Behind a step that waits for all the input, any change may put
 * other rows in the same places. So each commit also stores a digest of such rows, and a rerun
 * compares that with the rows that it has skipped, before it writes any. */
#include "resume.h"
#include "sql/common/fingerprint.h"

#include <stdlib.h>
#include <xxhash.h>

uint64_t weir__refused_row_key(uint64_t input, size_t rank, uint64_t records, uint64_t part)
{
    const uint64_t parts[] = {input, rank, records, part};

    return XXH3_64bits(parts, sizeof parts) | 1U;
}

void weir__resume_add_refusal(weir__resume *resume, weir__refused_row refusal)
{
    weir_buffer_append(&resume->refusals, &refusal, sizeof refusal);
}

void weir__resume_sort_refusals(weir__resume *resume)
{
    if (resume->refusals.size > 0)
        qsort(resume->refusals.data, resume->refusals.size / sizeof(weir__refused_row),
              sizeof(weir__refused_row), weir__by_hash);
}

static const weir__refused_row *find_refusal(const weir__resume *resume, uint64_t key)
{
    size_t count = resume->refusals.size / sizeof(weir__refused_row);

    return count == 0 ? NULL
                      : bsearch(&(weir__refused_row){.key = key}, resume->refusals.data, count,
                                sizeof(weir__refused_row), weir__by_hash);
}

static weir_status refuse_change(weir_context *context, const weir_position *from)
{
    if (weir_context_settings(context)->carry_on)
        return WEIR_OK;
    return weir_context_fail(context,
                             "%s has changed, or is now read differently, within the %ju records "
                             "that are already committed; --continue skips that many, --again "
                             "starts from the top",
                             from->name, (uintmax_t)from->records);
}

/* The block that holds an input's last committed record is checked before any row of it is written.
 */
static weir_status compare(weir_context *context, const weir__resume *resume, const weir_rows *rows)
{
    if (rows->input_count == 0)
        return WEIR_OK;

    weir_row_place first = weir_record_place(context, rows->inputs[0]);
    const weir_position *from = &resume->history.positions[first.input];
    if (weir__resume_is_unordered(resume, first.input) || from->is_settled || from->hash == 0 ||
        from->records < first.records || from->records - first.records >= rows->input_count ||
        weir_record_place(context, rows->inputs[from->records - first.records]).hash == from->hash)
        return WEIR_OK;
    return refuse_change(context, from);
}

static bool is_committed(const weir__resume *resume)
{
    const weir_row_place *place = &resume->now.place;

    if (place->input == resume->history.count)
        return resume->now.part <= resume->mine.added_rows;

    const weir_position *from = &resume->history.positions[place->input];
    return place->records != from->records ? place->records < from->records
                                           : from->part == 0 || resume->now.part <= from->part;
}

/* Version 1 counted the rows that steps add at their end as parts of the last record. */
static bool is_committed_by_count(weir__resume *resume, const weir_record *record)
{
    weir__old_position *now = &resume->old.now, from = resume->old.from;
    uint64_t number = weir_record_origin(record).number;

    if (resume->now.place.input < resume->history.count && number != now->records)
        *now = (weir__old_position){number, 0};
    now->part++;
    return now->records != from.records ? now->records < from.records : now->part <= from.part;
}

static weir_status pass_covered(weir_context *context, weir__resume *resume, weir_record *record)
{
    const weir_row_place *place = &resume->now.place;
    uint64_t id =
        place->input < resume->history.count ? resume->history.positions[place->input].id : 0;
    const weir__refused_row *refusal = find_refusal(
        resume, weir__refused_row_key(id, resume->rank, place->records, resume->now.part));

    if (refusal == NULL && resume->old.load_id != 0)
        refusal = find_refusal(resume, weir__refused_row_key(resume->old.load_id, resume->rank,
                                                             resume->old.now.records,
                                                             resume->old.now.part));
    if (refusal != NULL && weir_context_settings(context)->rejects)
        return weir_record_reject(context, record, "%s", refusal->reason);
    if (refusal != NULL)
        weir_context_note(context, "an earlier run rejected some of the skipped records");
    weir_record_skip(record);
    return WEIR_OK;
}

static weir_status check_skipped(weir_context *context, weir__resume *resume)
{
    if (resume->wanted_digest != 0 && resume->wanted_digest != resume->now.digest)
        return weir__resume_refuse_moved_rows(context);
    resume->wanted_digest = 0;
    return WEIR_OK;
}

weir_status weir__resume_pass(weir_context *context, weir__resume *resume, const weir_rows *rows,
                              size_t row, bool *covered)
{
    weir_record *record = rows->records[row];
    weir__position *now = &resume->now;

    *covered = false;
    if (resume->mode != WEIR__TRACKS)
        return WEIR_OK;

    weir_status status = row == 0 ? compare(context, resume, rows) : WEIR_OK;
    if (status != WEIR_OK)
        return status;

    weir_row_place place = weir_record_place(context, record);
    now->part =
        place.input == now->place.input && place.records == now->place.records ? now->part + 1 : 1;
    now->place = place;
    if (weir__resume_is_unordered(resume, place.input)) {
        *covered = !resume->by_key &&
                   weir__hash_bag_take(&resume->committed_rows, weir__resume_row_hash(resume, now));
        if (*covered)
            weir_record_skip(record);
        else if (!resume->by_key && resume->history.matches[place.input].lacks_key)
            resume->may_double = !weir_context_settings(context)->carry_on;
        return WEIR_OK;
    }
    *covered = resume->old.load_id != 0 && is_committed_by_count(resume, record);
    *covered = *covered || is_committed(resume);
    if (!*covered)
        status = check_skipped(context, resume);
    if (resume->digests && (resume->looks_ahead || place.input == resume->history.count))
        now->digest += weir__hash_values(1, record->values, record->columns->count);
    return *covered ? pass_covered(context, resume, record) : status;
}

weir_status weir__resume_end_block(weir_context *context, weir__resume *resume,
                                   const weir_rows *rows)
{
    if (resume->old.load_id != 0 && rows->input_count > 0) {
        uint64_t last = weir_record_origin(rows->inputs[rows->input_count - 1]).number;
        if (last != resume->old.now.records)
            resume->old.now = (weir__old_position){last, 0};
    }
    return resume->mode == WEIR__TRACKS && rows->count == 0 ? compare(context, resume, rows)
                                                            : WEIR_OK;
}

weir_status weir__resume_end_input(weir_context *context, weir__resume *resume)
{
    weir_status status = weir__resume_is_in_doubt(resume)
                             ? weir_context_fail(context, "%s", weir__resume_doubt)
                             : check_skipped(context, resume);

    for (size_t i = 0;
         status == WEIR_OK && resume->mode == WEIR__TRACKS && i < resume->history.count; i++) {
        const weir_position *from = &resume->history.positions[i];
        if (resume->inputs[i].is_read && !weir__resume_is_unordered(resume, i) &&
            weir_position_reached(context, i)->records < from->records)
            status = refuse_change(context, from);
    }
    return status;
}
