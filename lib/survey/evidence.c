#include "evidence.h"

#include "value/number.h"

#include <float.h>
#include <math.h>

enum {
    /* A column of text is watched for numbers, only for the summary, over this many records. */
    WATCHED_RECORDS = 10000,
    NANOSECOND_DIGITS = 9,
    FIRST_OF_2038 = 2145916800,
    LAST_BIT = 31,
    BEFORE_FRACTION = sizeof "2000-01-01T00:00:00." - 1,
};

static int32_t larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static void keep_first(weir__sighting *first, weir__sighting other)
{
    if (other.number != 0 && (first->number == 0 || other.number < first->number))
        *first = other;
}

static void note_sighting(weir__sighting *first, const weir_record *record)
{
    weir_origin origin = weir_record_origin(record);

    keep_first(first, (weir__sighting){origin.number, origin.line, origin.file});
}

/* It is kept apart, so that the usual case below is small enough to be compiled into its callers.
 */
static __attribute__((noinline)) uint32_t measure_long_number(weir__evidence *evidence,
                                                              const weir_value *number)
{
    weir_digit_count digits = weir_value_digits(number);
    double unused;

    evidence->whole = larger(evidence->whole, digits.whole);
    evidence->scale = larger(evidence->scale, digits.written);
    return weir_value_to_double(number, &unused) ? 0 : WEIR__SAW_BEYOND_FLOAT;
}

static inline uint32_t measure_number(weir__evidence *evidence, const weir_value *number)
{
    uint32_t seen = number->type == WEIR_INTEGER ? WEIR__SAW_INTEGER : WEIR__SAW_DECIMAL;
    int32_t known = evidence->whole + number->scale;
    int64_t limit = weir_powers_of_ten[known < 0 ? 0 : known < DBL_DIG ? known : DBL_DIG];

    /* Nearly every number is no longer than one before it. */
    if ((number->flags & WEIR_SPELLED) || number->integer <= -limit || number->integer >= limit)
        return seen | measure_long_number(evidence, number);
    evidence->scale = larger(evidence->scale, number->scale);
    return seen;
}

static int32_t decimals_of(const weir_value *number)
{
    return number->flags & WEIR_SPELLED ? weir_value_digits(number).written
                                        : larger(number->scale, 0);
}

static uint32_t measure_typed(weir__evidence *evidence, const weir_value *number)
{
    uint32_t seen = measure_number(evidence, number);

    evidence->fewest_gap = larger(evidence->fewest_gap, INT32_MAX - decimals_of(number));
    if (number->type == WEIR_INTEGER)
        return seen | ((uint64_t)number->integer > 1 ? WEIR__SAW_BEYOND_BIT : 0U);
    bool is_padded = number->scale > 0 && number->integer % 10 == 0;
    return seen | (is_padded ? WEIR__SAW_PADDED_DECIMAL : 0U);
}

static uint32_t bit_for(int32_t decimals)
{
    return 1U << (decimals < LAST_BIT ? decimals : LAST_BIT);
}

uint32_t weir__evidence_add_number(weir__evidence *evidence, uint64_t entry)
{
    weir__number_verdict verdict = weir__number_set_add(evidence->numbers, entry);

    return verdict == WEIR__NUMBER_KEPT       ? 0
           : verdict == WEIR__NUMBER_IN_DOUBT ? WEIR__SAW_RESPELLING
                                              : WEIR__SAW_NO_MEMORY;
}

/* 1.0 counts as written like 1, since many programs print a whole number either way. */
static inline uint32_t compare_with_others(weir__evidence *evidence, const weir_value *number,
                                           int32_t needed)
{
    int64_t digits = number->integer;

    if ((evidence->seen & WEIR__SAW_RESPELLING) || (number->flags & WEIR_SPELLED))
        return WEIR__SAW_RESPELLING;
    for (int32_t zeros = number->scale - needed; zeros > 0; zeros--)
        digits /= 10;
    return weir__evidence_add_number(
        evidence, weir__number_entry(digits, needed, number->scale == 1 ? needed : number->scale));
}

static uint32_t measure_zeros(weir__evidence *evidence, int32_t decimals, int32_t needed)
{
    if (needed == decimals || decimals == 1) {
        evidence->bare |= bit_for(needed);
        return needed == decimals ? 0 : WEIR__SAW_POINT_ZERO;
    }
    evidence->padded |= bit_for(needed);
    evidence->padded_to |= bit_for(decimals);
    return WEIR__SAW_TRAILING_ZERO;
}

static uint32_t measure_written(weir__evidence *evidence, const weir_value *text,
                                const weir_value *number)
{
    if (number->type == WEIR_INTEGER) {
        evidence->fewest_gap = INT32_MAX;
        evidence->bare |= bit_for(0);
        return measure_number(evidence, number) | compare_with_others(evidence, number, 0);
    }

    int32_t decimals = decimals_of(number), needed = decimals;
    for (const char *last = text->text + text->size - 1; needed > 0 && *last == '0'; last--)
        needed--;
    evidence->fewest_gap = larger(evidence->fewest_gap, INT32_MAX - decimals);
    return measure_number(evidence, number) | measure_zeros(evidence, decimals, needed) |
           compare_with_others(evidence, number, needed);
}

static uint32_t kind_of_time(const weir_storage *storage, const weir_value *time)
{
    if (time->type == WEIR_DATE)
        return time->integer < WEIR_FIRST_DAY || time->integer > WEIR_LAST_DAY ? WEIR__SAW_TEXT
                                                                               : WEIR__SAW_DATE;
    if (time->integer < (int64_t)WEIR_FIRST_DAY * WEIR_DAY_SECONDS ||
        time->integer >= (int64_t)(WEIR_LAST_DAY + 1) * WEIR_DAY_SECONDS)
        return WEIR__SAW_TEXT;

    uint32_t detail = time->size % 1000 != 0 ? WEIR__SAW_NANOSECONDS
                      : time->size != 0      ? WEIR__SAW_MICROSECONDS
                                             : 0;
    if (detail == WEIR__SAW_NANOSECONDS && storage->second_digits < NANOSECOND_DIGITS)
        return WEIR__SAW_TEXT;
    if (time->integer < 1 || time->integer >= FIRST_OF_2038)
        detail |= WEIR__SAW_FAR_TIME;
    if (!(time->flags & WEIR_ZONED))
        return WEIR__SAW_LOCAL_TIME | detail;
    return (time->scale == 0 ? WEIR__SAW_UTC_TIME : WEIR__SAW_OFFSET_TIME) | detail;
}

static uint32_t kind_of_text(weir__evidence *evidence, const weir_storage *storage,
                             const weir_value *value)
{
    uint32_t asked = value->flags & WEIR_CONVERTED ? WEIR__SAW_ASKED_TEXT : 0;
    weir_value read;

    if (value->size == 0)
        return asked ? WEIR__SAW_TEXT | asked : 0;
    if (value->text[0] > '9')
        return WEIR__SAW_TEXT | asked;
    if (!asked && weir_value_read_plain_number(value->text, value->size, &read))
        return measure_written(evidence, value, &read);

    bool is_utc = value->text[value->size - 1] == 'Z';
    if (storage->second_digits == 0 || (evidence->seen & WEIR__SAW_TEXT) ||
        value->size - is_utc > BEFORE_FRACTION + (uint32_t)storage->second_digits ||
        !weir_value_read_iso_time(value->text, value->size, &read))
        return WEIR__SAW_TEXT | asked;

    bool has_offset = (read.flags & WEIR_ZONED) && !is_utc;
    return (has_offset ? WEIR__SAW_TEXT : kind_of_time(storage, &read)) | asked;
}

static uint32_t kind_of_typed(weir__evidence *evidence, const weir_storage *storage,
                              const weir_value *value)
{
    switch (value->type) {
    case WEIR_INTEGER:
    case WEIR_DECIMAL:
        return measure_typed(evidence, value);
    case WEIR_FLOAT:
        return isfinite(value->real) || storage->nan ? WEIR__SAW_FLOAT : WEIR__SAW_TEXT;
    case WEIR_BOOLEAN:
        return WEIR__SAW_BOOLEAN;
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        return kind_of_time(storage, value);
    case WEIR_JSON:
        return WEIR__SAW_JSON;
    case WEIR_BYTES:
        return WEIR__SAW_BYTES;
    default:
        return 0;
    }
}

static uint64_t last_watched(const weir__evidence *evidence)
{
    return evidence->text.number > WATCHED_RECORDS ? evidence->text.number : WATCHED_RECORDS;
}

static void note_kinds(weir__evidence *evidence, uint32_t seen, const weir_record *record)
{
    evidence->seen |= seen;
    if (seen & WEIR__SAW_NUMBERS)
        note_sighting(&evidence->number, record);
    if (seen & WEIR__SAW_KINDS & ~(uint32_t)WEIR__SAW_NUMBERS)
        note_sighting(&evidence->text, record);
    if (seen & (WEIR__SAW_BEYOND_FLOAT | WEIR__SAW_TRAILING_ZERO))
        note_sighting(&evidence->float_loss, record);
}

void weir__evidence_gather(weir__evidence *columns, const weir_storage *storage,
                           const weir_rows *rows)
{
    uint64_t first = weir_record_origin(rows->records[0]).number;
    size_t width = rows->columns->count;

    /* Blocks come in any order, so each notes its own first sightings. */
    for (size_t i = 0; i < width; i++) {
        weir__evidence *evidence = &columns[i];
        evidence->seen = (evidence->seen & WEIR__SAW_TEXT) && first > last_watched(evidence)
                             ? WEIR__SAW_TEXT | WEIR__SAW_ENOUGH
                             : evidence->seen & WEIR__SAW_RESPELLING;
    }
    for (size_t row = 0; row < rows->count; row++) {
        const weir_value *value = rows->values[row];

        for (weir__evidence *evidence = columns; evidence < columns + width; evidence++, value++) {
            if (value->type == WEIR_TEXT && (evidence->seen & WEIR__SAW_ENOUGH))
                continue;

            uint32_t seen = value->type == WEIR_TEXT ? kind_of_text(evidence, storage, value)
                                                     : kind_of_typed(evidence, storage, value);
            if (seen & ~evidence->seen)
                note_kinds(evidence, seen, rows->records[row]);
        }
    }
    for (size_t i = 0; i < width; i++) {
        if (columns[i].seen & WEIR__SAW_TEXT)
            weir__readings_try(&columns[i].readings, storage, rows, i);
        else
            weir__readings_skip(&columns[i].readings, columns[i].seen);
    }
}

void weir__evidence_merge(weir__evidence *evidence, const weir__evidence *other)
{
    evidence->seen |= other->seen;
    evidence->whole = larger(evidence->whole, other->whole);
    evidence->scale = larger(evidence->scale, other->scale);
    evidence->bare |= other->bare;
    evidence->padded |= other->padded;
    evidence->padded_to |= other->padded_to;
    evidence->fewest_gap = larger(evidence->fewest_gap, other->fewest_gap);
    keep_first(&evidence->number, other->number);
    keep_first(&evidence->text, other->text);
    keep_first(&evidence->float_loss, other->float_loss);
    weir__readings_merge(&evidence->readings, &other->readings);
}

weir__sighting weir__evidence_cause_of_text(const weir__evidence *evidence)
{
    if (!(evidence->seen & WEIR__SAW_NUMBERS))
        return (weir__sighting){0};
    if (evidence->text.number == 0)
        return evidence->float_loss;
    return evidence->number.number <= last_watched(evidence) ? evidence->text : (weir__sighting){0};
}
