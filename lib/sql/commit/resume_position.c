/* Following a load's position through its input. */
#include "resume.h"
#include "sql/common/fingerprint.h"

#include <xxhash.h>

static bool is_after(weir__position a, weir__position b)
{
    return a.records != b.records ? a.records > b.records : a.part > b.part;
}

/* Called before the position first moves beyond the stored one, so before any row is written. */
static weir_status compare(weir_context *context, weir__resume *resume)
{
    resume->must_match = false;
    if (resume->now.records == resume->from.records && resume->now.hash == resume->from.hash)
        return WEIR_OK;
    return weir_context_fail(context,
                             "the input has changed within the %ju records that are already "
                             "committed; --continue skips that many, --again starts from the top",
                             (uintmax_t)resume->from.records);
}

static weir_status read_inputs(weir_context *context, weir__resume *resume, const weir_rows *rows,
                               uint64_t last_number)
{
    weir__position *now = &resume->now;

    for (; resume->next_input < rows->input_count; resume->next_input++) {
        weir_origin origin = weir_record_origin(rows->inputs[resume->next_input]);
        if (origin.number > last_number)
            break;
        if (resume->must_match && now->records == resume->from.records &&
            compare(context, resume) != WEIR_OK)
            return WEIR_FAILED;
        *now = (weir__position){now->records + 1, 0,
                                XXH3_64bits_withSeed(origin.raw, origin.raw_size, now->hash)};
    }
    return WEIR_OK;
}

static weir_status pass_covered(weir_context *context, weir__resume *resume, weir_record *record)
{
    const weir__refusal *refusals = (const weir__refusal *)resume->refusals.data;
    size_t count = resume->refusals.size / sizeof *refusals;
    size_t *next = &resume->next_refusal;

    while (*next < count && is_after(resume->now, refusals[*next].at))
        ++*next;
    if (*next < count && !is_after(refusals[*next].at, resume->now)) {
        if (weir_context_settings(context)->rejects)
            return weir_record_reject(context, record, "%s", refusals[*next].reason);
        weir_context_note(context, "an earlier run rejected %zu of the skipped records", count);
    }
    weir_record_drop(record);
    return WEIR_OK;
}

weir_status weir__resume_pass(weir_context *context, weir__resume *resume, const weir_rows *rows,
                              size_t row, bool *covered)
{
    weir_record *record = rows->records[row];

    *covered = false;
    if (!resume->tracking)
        return WEIR_OK;

    weir_origin origin = weir_record_origin(record);
    weir_status status = read_inputs(context, resume, rows, origin.number);
    if (status != WEIR_OK)
        return status;
    resume->now.part++;
    *covered = resume->is_done || !is_after(resume->now, resume->from);
    if (!*covered && resume->must_match && compare(context, resume) != WEIR_OK)
        return WEIR_FAILED;
    if (origin.raw == NULL)
        resume->now.hash =
            weir__hash_values(resume->now.hash, record->values, record->columns->count);
    return *covered ? pass_covered(context, resume, record) : WEIR_OK;
}

weir_status weir__resume_end_block(weir_context *context, weir__resume *resume,
                                   const weir_rows *rows)
{
    weir_status status =
        resume->tracking ? read_inputs(context, resume, rows, UINT64_MAX) : WEIR_OK;

    resume->next_input = 0;
    return status;
}

weir_status weir__resume_end_input(weir_context *context, weir__resume *resume)
{
    return resume->must_match ? compare(context, resume) : WEIR_OK;
}
