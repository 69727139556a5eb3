/* A reading is offered only if it has taken every value. Most text fails them all at its first
 * value, and a column of plain numbers is never tried, so a clean load pays nothing for this. */
#include "readings.h"

#include "evidence.h"
#include "value/number.h"

#include <string.h>

typedef struct reading {
    weir_value_type type;
    const char *format;
} reading;

#define DAYS(format)                                                                              \
    {WEIR_DATE, format}, {WEIR_TIMESTAMP, format " %H:%M"}, {WEIR_TIMESTAMP, format " %H:%M:%S"}, \
        {WEIR_TIMESTAMP, format " %I:%M %p"},                                                     \
    {                                                                                             \
        WEIR_TIMESTAMP, format " %I:%M:%S %p"                                                     \
    }

enum {
    PLAIN_INTEGER,
    PLAIN_DECIMAL,
    POINT_INTEGER,
    POINT_DECIMAL,
    COMMA_INTEGER,
    COMMA_DECIMAL,
    ISO_DATE,
    ISO_TIMESTAMP,
    FIRST_FORMAT,
};

static const reading all[] = {
    {WEIR_INTEGER, NULL},      {WEIR_DECIMAL, NULL},    {WEIR_INTEGER, "1,234"},
    {WEIR_DECIMAL, "1,234.5"}, {WEIR_INTEGER, "1.234"}, {WEIR_DECIMAL, "1.234,5"},
    {WEIR_DATE, NULL},         {WEIR_TIMESTAMP, NULL},  DAYS("%d/%m/%Y"),
    DAYS("%m/%d/%Y"),          DAYS("%d.%m.%Y"),        DAYS("%d-%m-%Y"),
    DAYS("%m-%d-%Y"),          DAYS("%Y/%m/%d"),        DAYS("%d/%m/%y"),
    DAYS("%m/%d/%y"),          DAYS("%d %b %Y"),        DAYS("%d-%b-%Y"),
    DAYS("%b %d, %Y"),
};

static const char *const null_words[] = {"NULL", "null", "Null", "NA",  "N/A", "n/a",
                                         "#N/A", "None", "none", "NaN", "nan", "nil",
                                         "\\N",  "-",    "--",   "?",   "."};

enum {
    READING_COUNT = sizeof all / sizeof *all,
    WORD_COUNT = sizeof null_words / sizeof *null_words,
    LONGEST_WORD = 4,
    LONGEST_VALUE = 64,
};
_Static_assert(READING_COUNT < 64, "each has a bit");

#define BIT(index) (UINT64_C(1) << (index))
static const uint64_t EVERY = BIT(READING_COUNT) - 1, NUMBERS = BIT(ISO_DATE) - 1;

static bool take_null_word(weir__readings *readings, const weir_value *text)
{
    for (size_t i = 0; text->size <= LONGEST_WORD && i < WORD_COUNT; i++) {
        if (strlen(null_words[i]) == text->size &&
            memcmp(null_words[i], text->text, text->size) == 0) {
            readings->null_words |= 1U << i;
            return true;
        }
    }
    return false;
}

/* Dollars and euros are not one column of numbers. */
static void take_sign(weir__readings *readings, const char *sign, size_t size)
{
    if (size == 0)
        return;
    if (readings->sign[0] == '\0' && size < sizeof readings->sign)
        memcpy(readings->sign, sign, size);
    else if (strlen(readings->sign) != size || memcmp(readings->sign, sign, size) != 0)
        readings->failed |= NUMBERS;
}

/* Such as 007, +49, 1e5 or ABC123, which would convert but are more likely names than amounts. */
static bool is_code(const weir__money *amount)
{
    size_t minus = amount->size > 0 && *amount->number == '-', size = amount->size - minus;
    const char *at = amount->number + minus;
    bool is_lettered = amount->sign_size > 0 && amount->sign[amount->sign_size - 1] >= 'A' &&
                       amount->sign[amount->sign_size - 1] <= 'Z';

    return size == 0 || *at == '+' || (size > 1 && at[0] == '0' && at[1] >= '0' && at[1] <= '9') ||
           memchr(at, 'e', size) != NULL || memchr(at, 'E', size) != NULL ||
           (is_lettered && memchr(at, '.', size) == NULL && memchr(at, ',', size) == NULL);
}

static void try_marks(weir__readings *readings, const weir__money *amount,
                      const number_marks *marks, int as_integer, int as_decimal)
{
    numeral number;
    int64_t integer;

    if (readings->failed & BIT(as_decimal))
        return;
    if (!weir__money_to_numeral(amount, marks, amount->book_sign, &number))
        readings->failed |= BIT(as_integer) | BIT(as_decimal);
    else if (number.exponent != 0 || !weir__numeral_to_integer(&number, &integer))
        readings->failed |= BIT(as_integer);
}

static void try_numbers(weir__readings *readings, const char *text, size_t size)
{
    static const number_marks point = {".", ",", 1, 1}, comma = {",", ".", 1, 1};
    weir__money amount = weir__money_read(text, size);
    weir_value plain;

    if (is_code(&amount)) {
        readings->failed |= NUMBERS;
        return;
    }
    if (!weir_value_read_plain_number(text, size, &plain))
        readings->failed |= BIT(PLAIN_INTEGER) | BIT(PLAIN_DECIMAL);
    else if (plain.type != WEIR_INTEGER)
        readings->failed |= BIT(PLAIN_INTEGER);
    else
        return; /* an integer is one with any marks */
    readings->has_mark |= memchr(text, ',', size) != NULL || memchr(text, '.', size) != NULL;
    take_sign(readings, amount.sign, amount.sign_size);
    readings->book_signs |= (uint8_t)BIT(amount.book_sign);
    try_marks(readings, &amount, &point, POINT_INTEGER, POINT_DECIMAL);
    try_marks(readings, &amount, &comma, COMMA_INTEGER, COMMA_DECIMAL);
}

static void try_times(weir__readings *readings, weir_value text, weir_buffer *scratch)
{
    weir_value time;

    /* A time with an offset is text on purpose, since a table would lose the offset. */
    if (!weir_value_read_iso_time(text.text, text.size, &time) || time.scale != 0)
        readings->failed |= BIT(ISO_DATE) | BIT(ISO_TIMESTAMP);
    else
        readings->failed |= BIT(time.type == WEIR_DATE ? ISO_TIMESTAMP : ISO_DATE);
    for (uint64_t left = ~readings->failed & EVERY & ~(BIT(FIRST_FORMAT) - 1); left != 0;
         left &= left - 1) {
        int index = __builtin_ctzll(left);
        time = text;
        if (weir_value_convert(&time, all[index].type,
                               &(weir_spelling){.format = all[index].format}, scratch,
                               NULL) != WEIR_OK)
            readings->failed |= BIT(index);
    }
}

static void try_value(weir__readings *readings, const weir_value *value, weir_buffer *scratch)
{
    const char *text = value->text;
    size_t size = value->size;

    if (value->type != WEIR_TEXT) {
        static const uint32_t kinds[WEIR_BYTES + 1] = {[WEIR_INTEGER] = WEIR__SAW_INTEGER,
                                                       [WEIR_DECIMAL] = WEIR__SAW_DECIMAL,
                                                       [WEIR_DATE] = WEIR__SAW_DATE};
        if (value->type != WEIR_NULL)
            weir__readings_skip(readings,
                                kinds[value->type] != 0 ? kinds[value->type] : WEIR__SAW_JSON);
        return;
    }
    if (take_null_word(readings, value))
        return;
    weir_text_trim(&text, &size);
    if (size == 0)
        return;
    readings->has_value = true;
    if (size > LONGEST_VALUE)
        readings->failed = EVERY;
    if (~readings->failed & NUMBERS)
        try_numbers(readings, text, size);
    if (~readings->failed & EVERY & ~NUMBERS)
        try_times(readings, weir_value_text(text, size), scratch);
}

void weir__readings_try(weir__readings *readings, const weir_storage *storage,
                        const weir_rows *rows, size_t index)
{
    weir_buffer scratch = {0};

    /* Such a storage would hold just the same text. */
    if (storage->second_digits == 0)
        readings->failed |= BIT(ISO_DATE) | BIT(ISO_TIMESTAMP);
    for (size_t row = 0; row < rows->count && readings->failed != EVERY; row++)
        try_value(readings, &rows->values[row][index], &scratch);
    weir_buffer_free(&scratch);
}

void weir__readings_skip(weir__readings *readings, uint32_t seen)
{
    uint32_t kinds = seen & WEIR__SAW_KINDS;
    uint64_t left = 0;

    if (kinds == 0)
        return;
    if (kinds == WEIR__SAW_INTEGER)
        left = NUMBERS;
    else if ((kinds & ~(uint32_t)WEIR__SAW_INTEGER) == WEIR__SAW_DECIMAL)
        left = BIT(PLAIN_DECIMAL) | BIT(POINT_DECIMAL);
    else if (kinds == WEIR__SAW_DATE)
        left = BIT(ISO_DATE);
    else if (kinds == WEIR__SAW_LOCAL_TIME || kinds == WEIR__SAW_UTC_TIME)
        left = BIT(ISO_TIMESTAMP);
    readings->failed |= EVERY & ~left;
    readings->has_value = true;
}

void weir__readings_merge(weir__readings *readings, const weir__readings *other)
{
    readings->failed |= other->failed;
    readings->null_words |= other->null_words;
    readings->book_signs |= other->book_signs;
    readings->has_value |= other->has_value;
    readings->has_mark |= other->has_mark;
    take_sign(readings, other->sign, strlen(other->sign));
}

/* The one that marks negative amounts. Returns false if those that were seen show no single one. */
static bool find_book_sign(const weir__readings *readings, weir__book_sign *sign)
{
    uint64_t seen = readings->book_signs & ~BIT(WEIR__NO_BOOK_SIGN);

    if (seen & BIT(WEIR__DEBIT))
        seen &= ~BIT(WEIR__CREDIT);
    *sign = seen == 0 ? WEIR__NO_BOOK_SIGN : (weir__book_sign)__builtin_ctzll(seen);
    return (seen & (seen - 1)) == 0 && *sign != WEIR__CREDIT;
}

/* Of readings that give the same numbers, only the simplest is worth offering. */
static uint64_t worth_offering(const weir__readings *readings)
{
    uint64_t left = readings->has_value ? ~readings->failed & EVERY : 0;
    weir__book_sign negative;

    if (!find_book_sign(readings, &negative))
        left &= ~NUMBERS;
    if (left & BIT(PLAIN_DECIMAL))
        return left & -left;
    /* Digits that only spaces part are as likely a telephone's. */
    if (!readings->has_mark)
        left &= readings->sign[0] != '\0' ? ~(BIT(COMMA_INTEGER) | BIT(COMMA_DECIMAL)) : ~NUMBERS;
    if (left & BIT(POINT_INTEGER))
        left &= ~BIT(POINT_DECIMAL);
    if (left & BIT(COMMA_INTEGER))
        left &= ~BIT(COMMA_DECIMAL);
    return left;
}

static void add_flag(weir_buffer *flags, const char *flag, const char *value)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-=:,./%";
    const char *quote = value[strspn(value, harmless)] == '\0' ? "" : "'";

    weir_buffer_printf(flags, " %s %s", flag, quote);
    for (; *value != '\0'; value++)
        weir_buffer_printf(flags, *value == '\'' ? "'\\'%c" : "%c", *value);
    weir_buffer_printf(flags, "%s", quote);
}

static weir_status note_one(weir_context *context, const weir__readings *readings,
                            const char *column, const reading *way)
{
    weir_buffer flags = {0}, type = {0};
    weir__book_sign negative;
    bool is_number = way->type == WEIR_INTEGER || way->type == WEIR_DECIMAL;

    for (size_t i = 0; i < WORD_COUNT; i++)
        if (readings->null_words & (1U << i))
            add_flag(&flags, "--nulls", null_words[i]);
    weir_buffer_printf(&type, "%s=%s", column, weir_type_name(way->type));
    if (way->format != NULL && is_number && find_book_sign(readings, &negative))
        weir_buffer_printf(&type, ":%s%s%s%s", weir__book_sign_before(negative), readings->sign,
                           way->format, weir__book_sign_after(negative));
    else if (way->format != NULL)
        weir_buffer_printf(&type, ":%s", way->format);
    if (!type.failed)
        add_flag(&flags, "--type", type.data);

    bool failed = flags.failed || type.failed;
    if (!failed)
        weir_context_note(context, "column \"%s\" is text, but would be %s %s with:%s", column,
                          way->type == WEIR_INTEGER ? "an" : "a", weir_type_name(way->type),
                          flags.data);
    weir_buffer_free(&flags);
    weir_buffer_free(&type);
    return failed ? WEIR_NO_MEMORY : WEIR_OK;
}

weir_status weir__readings_note(weir_context *context, const weir__readings *readings,
                                const char *column)
{
    weir_status status = WEIR_OK;

    for (uint64_t left = worth_offering(readings); left != 0 && status == WEIR_OK; left &= left - 1)
        status = note_one(context, readings, column, &all[__builtin_ctzll(left)]);
    return status;
}
