/* Choosing a column's type from its declaration and the evidence of its values. */
#include "evidence.h"

#include <float.h>
#include <string.h>

enum { INTEGER_DIGITS = 19, MICROSECOND_DIGITS = 6, NANOSECOND_DIGITS = 9 };

static bool is_own(const weir_storage *storage, const weir_declaration *declared)
{
    return storage->system != NULL && declared->system != NULL &&
           strcmp(storage->system, declared->system) == 0;
}

static bool holds_decimal(const weir_storage *storage, int precision, int scale)
{
    return scale <= storage->max_scale && precision <= storage->max_digits;
}

/* A decimal that may be too large for the storage is judged by its values, as most are not. */
static bool holds(const weir_storage *storage, const weir_declaration *declared)
{
    if (declared->type == WEIR_TIMESTAMP && storage->second_digits != 0)
        return declared->scale <= storage->second_digits;
    if (declared->type == WEIR_INTEGER && declared->is_unsigned && declared->bits % 64 == 0)
        return storage->max_digits > INTEGER_DIGITS;
    if (declared->type != WEIR_DECIMAL)
        return declared->type != WEIR_NULL;
    if (declared->precision == 0)
        return storage->unsized_decimals;
    if (storage->max_digits == 0)
        return declared->precision <= (declared->scale == 0 ? INTEGER_DIGITS - 1 : DBL_DIG);
    return holds_decimal(storage, declared->precision, declared->scale);
}

bool weir__is_known(const weir_storage *storage, const weir_schema_column *column)
{
    const weir_declaration *declared = column == NULL ? NULL : column->declared;

    if (declared == NULL)
        return false;
    bool may_be_far =
        storage->recent_moments && declared->type == WEIR_TIMESTAMP && declared->zoned;
    return is_own(storage, declared) ||
           (!declared->advisory && !may_be_far && holds(storage, declared));
}

/* Whether the values are what the declaration says, where that is in doubt. */
static bool bears_out(const weir__evidence *evidence, const weir_declaration *declared)
{
    static const uint32_t allowed[WEIR_BYTES + 1] = {
        [WEIR_TEXT] = WEIR__SAW_KINDS & ~WEIR__SAW_BYTES,
        [WEIR_INTEGER] = WEIR__SAW_INTEGER,
        [WEIR_DECIMAL] = WEIR__SAW_INTEGER | WEIR__SAW_DECIMAL,
        [WEIR_FLOAT] = WEIR__SAW_FLOAT,
        [WEIR_BOOLEAN] = WEIR__SAW_BOOLEAN,
        [WEIR_DATE] = WEIR__SAW_DATE,
        [WEIR_TIMESTAMP] = WEIR__SAW_LOCAL_TIME,
        [WEIR_BYTES] = WEIR__SAW_BYTES,
    };
    uint32_t kinds = evidence->seen & WEIR__SAW_KINDS;

    if (declared->type == WEIR_TIMESTAMP && declared->zoned)
        return (kinds & ~(uint32_t)WEIR__SAW_UTC_TIME) == 0 &&
               !(evidence->seen & WEIR__SAW_FAR_TIME);
    if (declared->type == WEIR_BOOLEAN && kinds == WEIR__SAW_INTEGER)
        return !(evidence->seen & WEIR__SAW_BEYOND_BIT);
    if (kinds & ~allowed[declared->type])
        return false;
    if (declared->type == WEIR_TIMESTAMP)
        return !(evidence->seen & WEIR__SAW_NANOSECONDS);
    return declared->type != WEIR_DECIMAL || declared->precision == 0 ||
           (evidence->scale <= declared->scale &&
            evidence->whole <= declared->precision - declared->scale);
}

static bool has_fixed_decimals(const weir__evidence *evidence)
{
    return INT32_MAX - evidence->fewest_gap == evidence->scale;
}

/* Whether two of the numbers differ only in their trailing zeros, as 1.1 and 1.10 do. Where there
 * were too many to compare, it is whether two could. */
static bool zeros_matter(const weir__evidence *evidence)
{
    return (evidence->seen & WEIR__SAW_RESPELLING) &&
           ((evidence->bare & evidence->padded) != 0 ||
            (evidence->padded_to & (evidence->padded_to - 1)) != 0);
}

static bool float_holds(const weir__evidence *evidence)
{
    return !(evidence->seen & WEIR__SAW_BEYOND_FLOAT) &&
           (has_fixed_decimals(evidence) || !(evidence->seen & WEIR__SAW_TRAILING_ZERO));
}

/* Later rows may be larger, so there is room for any integer. */
static int precision_of(const weir__evidence *evidence)
{
    return (evidence->whole > INTEGER_DIGITS ? evidence->whole : INTEGER_DIGITS) + evidence->scale;
}

static weir_value_type choose_number(const weir__evidence *evidence, uint32_t kinds,
                                     const weir_storage *storage)
{
    if (kinds == WEIR__SAW_INTEGER)
        return WEIR_INTEGER;
    if (zeros_matter(evidence) && !has_fixed_decimals(evidence))
        return WEIR_TEXT;
    if ((kinds & WEIR__SAW_FLOAT) || storage->max_digits == 0)
        return float_holds(evidence) ? WEIR_FLOAT : WEIR_TEXT;
    return holds_decimal(storage, precision_of(evidence), evidence->scale) ? WEIR_DECIMAL
                                                                           : WEIR_TEXT;
}

static weir_value_type choose_type(const weir__evidence *evidence, weir_value_type expected,
                                   const weir_storage *storage)
{
    uint32_t kinds = evidence->seen & WEIR__SAW_KINDS;

    if (kinds & WEIR__SAW_BYTES)
        return WEIR_BYTES;
    if (expected == WEIR_TEXT && (evidence->seen & WEIR__SAW_ASKED_TEXT))
        return WEIR_TEXT;
    if (expected == WEIR_DECIMAL && (kinds & ~(uint32_t)WEIR__SAW_INTEGER) == 0)
        kinds |= WEIR__SAW_DECIMAL;
    if (kinds == 0)
        return expected;
    if ((kinds & ~(uint32_t)WEIR__SAW_NUMBERS) == 0)
        return choose_number(evidence, kinds, storage);
    if (kinds == WEIR__SAW_LOCAL_TIME || kinds == WEIR__SAW_UTC_TIME ||
        (storage->offsets && (kinds & ~(uint32_t)WEIR__SAW_UTC_TIME) == WEIR__SAW_OFFSET_TIME))
        return WEIR_TIMESTAMP;
    return kinds == WEIR__SAW_BOOLEAN ? WEIR_BOOLEAN
           : kinds == WEIR__SAW_DATE  ? WEIR_DATE
           : kinds == WEIR__SAW_JSON  ? WEIR_JSON
                                      : WEIR_TEXT;
}

static weir_declaration declare(const weir__evidence *evidence, weir_value_type type)
{
    uint32_t seen = evidence->seen;
    /* Only a zero at the end shows that the decimals are fixed on purpose. */
    bool is_fixed =
        (seen & (WEIR__SAW_TRAILING_ZERO | WEIR__SAW_POINT_ZERO | WEIR__SAW_PADDED_DECIMAL)) &&
        !(seen & WEIR__SAW_FLOAT) && has_fixed_decimals(evidence);
    weir_declaration found = {.type = type};

    if (type == WEIR_DECIMAL || (type == WEIR_FLOAT && is_fixed)) {
        found.precision = precision_of(evidence);
        found.scale = evidence->scale;
    }
    if (type == WEIR_TIMESTAMP) {
        found.zoned = seen & (WEIR__SAW_UTC_TIME | WEIR__SAW_OFFSET_TIME);
        found.scale = seen & WEIR__SAW_NANOSECONDS    ? NANOSECOND_DIGITS
                      : seen & WEIR__SAW_MICROSECONDS ? MICROSECOND_DIGITS
                                                      : 0;
    }
    return found;
}

weir_finding weir__choose(const weir__evidence *evidence, const weir_storage *storage,
                          const weir_schema_column *column)
{
    const weir_declaration *declared = column == NULL ? NULL : column->declared;
    weir_value_type expected = declared != NULL ? declared->type
                               : column != NULL ? column->type
                                                : WEIR_NULL;

    if (declared != NULL && (weir__is_known(storage, column) ||
                             (holds(storage, declared) && bears_out(evidence, declared))))
        return (weir_finding){.declared = *declared};

    weir_value_type type = choose_type(evidence, expected, storage);
    weir_finding finding = {
        .declared = declare(evidence, type), .whole_digits = evidence->whole, .surveyed = true};
    if (type == WEIR_TEXT) {
        weir__sighting cause = weir__evidence_cause_of_text(evidence);
        finding.cause =
            (weir_origin){.file = cause.file, .line = cause.line, .number = cause.number};
    } else {
        finding.may_merge =
            (evidence->seen & WEIR__SAW_POINT_ZERO) && (evidence->seen & WEIR__SAW_INTEGER);
    }
    return finding;
}
