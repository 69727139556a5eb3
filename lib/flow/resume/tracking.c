#include "tracking.h"

#include "flow/operators/target.h"

#include <string.h>
#include <xxhash.h>

static uint64_t chain(uint64_t hash, uint64_t next)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);

    hash = (hash + next + 1) * odd;
    return hash ^ hash >> 32;
}

void weir_sample_add(weir_sample *sample, uint32_t hash)
{
    size_t at = sample->count;

    while (at > 0 && sample->hashes[at - 1] > hash)
        at--;
    if (at == WEIR_SAMPLE_SIZE || (at > 0 && sample->hashes[at - 1] == hash))
        return;
    sample->count += sample->count < WEIR_SAMPLE_SIZE;
    memmove(&sample->hashes[at + 1], &sample->hashes[at], (sample->count - 1 - at) * sizeof hash);
    sample->hashes[at] = hash;
}

void weir_position_advance(weir_position *position, uint64_t record_hash)
{
    position->records++;
    position->hash = chain(position->hash, record_hash);
    weir_sample_add(&position->sample, (uint32_t)record_hash);
}

bool weir_position_is_pending(const weir_position *position)
{
    return !position->is_settled &&
           (position->is_complete || position->records > position->settled);
}

/* Null and empty values are left out, as a program that saves a file again may swap them. */
static inline bool hash_value(const weir_value *value, uint64_t *hash)
{
    char room[WEIR_VALUE_ROOM];
    size_t size = value->size;

    if (value->type == WEIR_NULL)
        return false;
    const char *text =
        weir_value_has_bytes(value) ? value->text : weir_value_print(value, room, &size);
    if (size > 0)
        *hash = XXH3_64bits(text, size);
    return size > 0;
}

uint64_t weir__record_hash(const weir_record *record)
{
    const weir__record *whole = weir__record_of(record);
    uint64_t hash = 0, next = 0;

    if (whole->mark != WEIR__ONWARD)
        return XXH3_64bits(whole->raw, whole->raw == NULL ? 0 : whole->raw_size);
    for (size_t i = 0; i < record->columns->count; i++)
        if (hash_value(&record->values[i], &next))
            hash = chain(hash, next);
    return hash;
}

uint64_t weir__record_variants(const weir_record *record, uint64_t hashes[WEIR__VARIANTS])
{
    enum { EDGE = 24, SINGLES = 2 * EDGE, MOST_AT_END = WEIR__VARIANTS - 1 - SINGLES };
    size_t count = weir__record_of(record)->mark == WEIR__ONWARD ? record->columns->count : 0;
    size_t singles = 0, last = 0;
    uint64_t next = 0;

    hashes[0] = count > 0 ? 0 : weir__record_hash(record);
    for (size_t i = 0; i < count; i++) {
        size_t left = count - i, chained = singles;
        if (i > 0 && left <= MOST_AT_END) {
            hashes[SINGLES + left] = hashes[0];
            last = last > 0 ? last : left;
        }
        if (left > 1 && (i < EDGE || left <= EDGE))
            hashes[++singles] = hashes[0];
        if (!hash_value(&record->values[i], &next))
            continue;
        for (size_t at = 0; at <= chained; at++)
            hashes[at] = chain(hashes[at], next);
    }
    return ((UINT64_C(2) << singles) - 1) | ((UINT64_C(1) << last) - 1) << (SINGLES + 1);
}

bool weir__tracking_skips(const weir__tracking *tracking, size_t input)
{
    if (tracking->scanned != NULL)
        return !tracking->scanned[input];
    return weir__tracking_is_on(tracking) && tracking->inputs[input].withheld == WEIR__ALL_RECORDS;
}

void weir__tracking_rewind(weir__tracking *tracking)
{
    tracking->reading = 0;
    tracking->counted = 0;
}

bool weir__tracking_tag(weir__tracking *tracking, weir__block *block, size_t input)
{
    if (input != tracking->reading)
        tracking->counted = 0;
    tracking->reading = input;
    block->start = (weir__block_start){input, tracking->counted};
    return tracking->counted < tracking->inputs[input].horizon;
}

void weir__tracking_count(weir__tracking *tracking, const weir__block *block)
{
    size_t count;

    weir__block_added(block, &count);
    tracking->counted += count;
}

weir_status weir__tracking_decoded(const weir__tracking *tracking, weir__block *block)
{
    size_t count;
    weir_record **records = weir__block_added(block, &count);

    if (!weir__tracking_is_on(tracking) || count == 0)
        return WEIR_OK;

    uint64_t withheld = tracking->inputs[block->start.input].withheld;
    const weir_input_match *match = tracking->inputs[block->start.input].match;
    uint64_t *hashes = (uint64_t *)weir_buffer_reserve(&block->hashes, count * sizeof *hashes);
    if (hashes == NULL)
        return WEIR_NO_MEMORY;
    block->hashes.size = count * sizeof *hashes;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = match != NULL && match->hash_record != NULL
                        ? match->hash_record(match->arg, records[i])
                        : weir__record_hash(records[i]);
        if (block->start.before + i < withheld)
            weir__record_of(records[i])->mark = WEIR__SKIPPED;
    }
    return WEIR_OK;
}

static size_t input_of(const weir__tracking *tracking, const weir__block *block)
{
    return block->from_step ? tracking->count : block->start.input;
}

void weir__tracking_arrived(const weir__tracking *tracking, weir__block *block)
{
    if (!weir__tracking_is_on(tracking))
        return;

    size_t input = input_of(tracking, block);
    const uint64_t *floors = &tracking->floors[input * tracking->target_count];
    uint64_t highest = 0, before = block->start.before;
    for (size_t i = 0; i < tracking->target_count; i++)
        highest = floors[i] > highest ? floors[i] : highest;

    for (weir__record *record = block->first; record != NULL && before + record->index < highest;
         record = weir__record_next(record)) {
        uint64_t floor = record->mark == WEIR__ARRIVED ? floors[record->target]
                                                       : tracking->inputs[input].needless;
        if (before + record->index < floor && record->mark != WEIR__RETRACTED)
            record->mark = WEIR__SKIPPED;
    }
}

static weir_status turn_to(weir__tracking *tracking, size_t input)
{
    const char *text = weir__record_filter_spell(tracking->filter);
    weir_position *left = &tracking->inputs[tracking->following].reached;

    if (text != NULL && !(left->filter = weir_pool_text(&tracking->filters, text, strlen(text))))
        return WEIR_NO_MEMORY;
    tracking->filter->count = tracking->filter->level = 0;
    tracking->following = input;
    return WEIR_OK;
}

/* Each record's hash becomes that of the input up to it, if the input has a fixed order. */
weir_status weir__tracking_follow(weir__tracking *tracking, weir__block *block)
{
    if (!weir__tracking_is_on(tracking) || block->hashes.size == 0)
        return WEIR_OK;
    if (block->start.input != tracking->following &&
        turn_to(tracking, block->start.input) != WEIR_OK)
        return WEIR_NO_MEMORY;

    weir_position *reached = &tracking->inputs[block->start.input].reached;
    const weir_input_match *match = tracking->inputs[block->start.input].match;
    uint64_t *hashes = (uint64_t *)block->hashes.data;
    block->start.before = reached->records;
    for (size_t i = 0; i < block->hashes.size / sizeof *hashes; i++) {
        weir_position_advance(reached, hashes[i]);
        weir__record_filter_add(tracking->filter, (uint32_t)hashes[i]);
        if (match == NULL || match->hash_record == NULL)
            hashes[i] = reached->hash;
    }
    return WEIR_OK;
}

static bool has_further_row(const weir__record *record, size_t target)
{
    for (const weir__record *next = weir__record_next(record);
         next != NULL && next->index == record->index; next = weir__record_next(next))
        if (next->mark == WEIR__ARRIVED && next->target == target)
            return true;
    return false;
}

weir_row_place weir_record_place(const weir_context *context, const weir_record *record)
{
    const weir__record *whole = weir__record_of(record);
    const weir__block *block = whole->block;

    if (block->from_step)
        return (weir_row_place){.input = context->op->common->tracking.count};
    return (weir_row_place){block->start.input, block->start.before + whole->index + 1,
                            ((const uint64_t *)block->hashes.data)[whole->index],
                            !has_further_row(whole, context->op->target->index)};
}

const weir_position *weir_position_reached(const weir_context *context, size_t input)
{
    return &context->op->common->tracking.inputs[input].reached;
}

const char *weir_position_filter(const weir_context *context, size_t input)
{
    const weir__tracking *tracking = &context->op->common->tracking;

    return tracking->filter != NULL && input == tracking->following
               ? weir__record_filter_spell(tracking->filter)
               : tracking->inputs[input].reached.filter;
}

void weir_record_skip(weir_record *record)
{
    weir__record_end(weir__record_of(record), WEIR__SKIPPED);
}
