#include "survey.h"

#include "sql/common/digits.h"

#include <math.h>
#include <string.h>

enum {
    INTEGER = 1 << 0,
    DECIMAL = 1 << 1,
    FLOAT = 1 << 2,
    BOOLEAN = 1 << 3,
    DATE = 1 << 4,
    LOCAL_TIME = 1 << 5,
    UTC_TIME = 1 << 6,
    OFFSET_TIME = 1 << 7,
    JSON = 1 << 8,
    BYTES = 1 << 9,
    TEXT = 1 << 10,
    KINDS = (1 << 11) - 1,
    NUMBERS = INTEGER | DECIMAL | FLOAT,

    BEYOND_FLOAT = 1 << 11,  /* a number whose worth a double cannot keep */
    TRAILING_ZERO = 1 << 12, /* text such as 1.10 */
    FRACTION = 1 << 13,      /* of a second */
    ASKED_TEXT = 1 << 14,    /* text from `types`, or from a format that tells it from numbers */
    SETTLED = 1 << 15,       /* more text can teach nothing */
};

enum {
    /* A column of text is watched for numbers, only for the summary, over this many records. */
    WATCHED_RECORDS = 10000,
    INTEGER_DIGITS = 19,
    LONGEST_ISO_TIME = sizeof "2000-01-01T00:00:00.000000" - 1, /* less its Z */
};

static const int64_t small_integer = 1000000000000000; /* a double keeps 15 digits */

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

static uint32_t measure_number(weir__finding *finding, const weir_value *number)
{
    uint32_t seen = number->type == WEIR_INTEGER ? INTEGER : DECIMAL;
    double unused;

    if (!(number->flags & WEIR_SPELLED) && number->integer > -small_integer &&
        number->integer < small_integer) {
        finding->scale = larger(finding->scale, number->scale);
        return seen;
    }
    weir__digits digits = weir__digits_of(number);
    finding->whole = larger(finding->whole, digits.whole);
    finding->scale = larger(finding->scale, digits.written);
    return weir_value_to_double(number, &unused) ? seen : seen | BEYOND_FLOAT;
}

static uint32_t measure_written(weir__finding *finding, const weir_value *text,
                                const weir_value *number)
{
    int32_t decimals =
        number->flags & WEIR_SPELLED ? weir__digits_of(number).written : number->scale;
    bool trails = decimals > 1 && text->text[text->size - 1] == '0';

    finding->fewest_gap = larger(finding->fewest_gap, INT32_MAX - decimals);
    return measure_number(finding, number) | (trails ? (uint32_t)TRAILING_ZERO : 0);
}

static uint32_t kind_of_time(const weir_value *time)
{
    if (time->type == WEIR_DATE)
        return time->integer < WEIR_FIRST_DAY || time->integer > WEIR_LAST_DAY ? TEXT : DATE;
    if (time->integer < (int64_t)WEIR_FIRST_DAY * WEIR_DAY_SECONDS ||
        time->integer >= (int64_t)(WEIR_LAST_DAY + 1) * WEIR_DAY_SECONDS || time->size % 1000 != 0)
        return TEXT;

    uint32_t fraction = time->size != 0 ? FRACTION : 0;
    if (!(time->flags & WEIR_ZONED))
        return LOCAL_TIME | fraction;
    return (time->scale == 0 ? UTC_TIME : OFFSET_TIME) | fraction;
}

static uint32_t kind_of_text(weir__finding *finding, const weir_value *value, bool has_times)
{
    uint32_t asked = value->flags & WEIR_CONVERTED ? ASKED_TEXT : 0;
    weir_value read;

    if (value->size == 0)
        return asked ? TEXT | asked : 0;
    if (value->text[0] > '9')
        return TEXT | asked;
    if (!asked && weir_value_read_plain_number(value->text, value->size, &read))
        return measure_written(finding, value, &read);

    bool is_utc = value->text[value->size - 1] == 'Z';
    if (!has_times || (finding->seen & TEXT) || value->size - is_utc > LONGEST_ISO_TIME ||
        !weir_value_read_iso_time(value->text, value->size, &read))
        return TEXT | asked;

    bool has_offset = (read.flags & WEIR_ZONED) && !is_utc;
    return (has_offset ? TEXT : kind_of_time(&read)) | asked;
}

static uint32_t kind_of_typed(weir__finding *finding, const weir_db_dialect *dialect,
                              const weir_value *value)
{
    switch (value->type) {
    case WEIR_INTEGER:
    case WEIR_DECIMAL:
        return measure_number(finding, value);
    case WEIR_FLOAT:
        return isfinite(value->real) || (dialect->flags & WEIR_DB_NAN) ? FLOAT : TEXT;
    case WEIR_BOOLEAN:
        return BOOLEAN;
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        return kind_of_time(value);
    case WEIR_JSON:
        return JSON;
    case WEIR_BYTES:
        return BYTES;
    default:
        return 0;
    }
}

static uint64_t last_watched(const weir__finding *finding)
{
    return finding->text.number > WATCHED_RECORDS ? finding->text.number : WATCHED_RECORDS;
}

static void note_kinds(weir__finding *finding, uint32_t seen, const weir_record *record)
{
    finding->seen |= seen;
    if (seen & NUMBERS)
        note_sighting(&finding->number, record);
    if (seen & KINDS & ~(uint32_t)NUMBERS)
        note_sighting(&finding->text, record);
    if (seen & (BEYOND_FLOAT | TRAILING_ZERO))
        note_sighting(&finding->float_loss, record);
}

void weir__findings_add(weir__finding *findings, const weir_db_dialect *dialect,
                        const weir_rows *rows)
{
    uint64_t first = weir_record_origin(rows->records[0]).number;
    bool has_times = dialect->types[WEIR_DATE] != NULL;
    size_t width = rows->columns->count;

    /* Blocks come in any order, so each notes its own first sightings. */
    for (size_t i = 0; i < width; i++) {
        weir__finding *finding = &findings[i];
        finding->seen =
            (finding->seen & TEXT) && first > last_watched(finding) ? TEXT | SETTLED : 0;
    }
    for (size_t row = 0; row < rows->count; row++) {
        const weir_value *values = rows->values[row];

        for (size_t i = 0; i < width; i++) {
            weir__finding *finding = &findings[i];
            if (values[i].type == WEIR_TEXT && (finding->seen & SETTLED))
                continue;

            uint32_t seen = values[i].type == WEIR_TEXT
                                ? kind_of_text(finding, &values[i], has_times)
                                : kind_of_typed(finding, dialect, &values[i]);
            if (seen & ~finding->seen)
                note_kinds(finding, seen, rows->records[row]);
        }
    }
}

void weir__finding_merge(weir__finding *finding, const weir__finding *other)
{
    finding->seen |= other->seen;
    finding->whole = larger(finding->whole, other->whole);
    finding->scale = larger(finding->scale, other->scale);
    finding->fewest_gap = larger(finding->fewest_gap, other->fewest_gap);
    keep_first(&finding->number, other->number);
    keep_first(&finding->text, other->text);
    keep_first(&finding->float_loss, other->float_loss);
}

static bool float_holds(const weir__finding *finding)
{
    bool same_decimals = INT32_MAX - finding->fewest_gap == finding->scale;

    return !(finding->seen & BEYOND_FLOAT) && (same_decimals || !(finding->seen & TRAILING_ZERO));
}

/* Small integers are not measured, and later rows may be larger, so there is room for any. */
static int whole_digits(const weir__finding *finding)
{
    return larger(finding->whole, INTEGER_DIGITS);
}

static weir_type choose_number(const weir__finding *finding, uint32_t kinds,
                               const weir_db_dialect *dialect)
{
    if (kinds == INTEGER)
        return WEIR_INTEGER;
    if ((kinds & FLOAT) || dialect->types[WEIR_DECIMAL] == NULL)
        return float_holds(finding) ? WEIR_FLOAT : WEIR_TEXT;
    return finding->scale <= dialect->max_scale &&
                   whole_digits(finding) <= dialect->max_digits - finding->scale
               ? WEIR_DECIMAL
               : WEIR_TEXT;
}

static weir_type choose(const weir__finding *finding, weir_type declared,
                        const weir_db_dialect *dialect)
{
    uint32_t kinds = finding->seen & KINDS;

    if (kinds & BYTES)
        return WEIR_BYTES;
    if (declared == WEIR_TEXT && (finding->seen & ASKED_TEXT))
        return WEIR_TEXT;
    if (declared == WEIR_DECIMAL && (kinds & ~(uint32_t)INTEGER) == 0)
        kinds |= DECIMAL;
    if (kinds == 0)
        return declared;
    if ((kinds & ~(uint32_t)NUMBERS) == 0)
        return choose_number(finding, kinds, dialect);
    if (kinds == LOCAL_TIME || kinds == UTC_TIME ||
        (dialect->zoned_type != NULL && (kinds & ~(uint32_t)UTC_TIME) == OFFSET_TIME))
        return WEIR_TIMESTAMP;
    return kinds == BOOLEAN ? WEIR_BOOLEAN
           : kinds == DATE  ? WEIR_DATE
           : kinds == JSON  ? WEIR_JSON
                            : WEIR_TEXT;
}

static const char *name_of(weir_type type, const weir__finding *finding,
                           const weir_db_dialect *dialect)
{
    if (type == WEIR_TIMESTAMP && (finding->seen & (UTC_TIME | OFFSET_TIME)) && dialect->zoned_type)
        return dialect->zoned_type;
    if (type == WEIR_TIMESTAMP && (finding->seen & FRACTION) && dialect->fraction_type)
        return dialect->fraction_type;
    return dialect->types[dialect->types[type] != NULL ? type : WEIR_TEXT];
}

static weir__sighting cause_of_text(const weir__finding *finding)
{
    if (!(finding->seen & NUMBERS))
        return (weir__sighting){0};
    if (finding->text.number == 0)
        return finding->float_loss;
    return finding->number.number <= last_watched(finding) ? finding->text : (weir__sighting){0};
}

weir__choice weir__finding_choose(const weir__finding *finding, weir_type declared,
                                  const weir_db_dialect *dialect)
{
    weir_type type = choose(finding, declared, dialect);
    weir__choice choice = {.type = name_of(type, finding, dialect)};

    if (type == WEIR_DECIMAL && dialect->sized_decimals) {
        choice.digits = whole_digits(finding) + finding->scale;
        choice.scale = finding->scale;
    }
    if (type == WEIR_TEXT)
        choice.cause = cause_of_text(finding);
    return choice;
}

bool weir__choices_agree(weir__choice a, weir__choice b)
{
    return strcmp(a.type, b.type) == 0 && a.digits == b.digits && a.scale == b.scale &&
           a.cause.number == b.cause.number;
}
