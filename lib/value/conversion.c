#include "conversion.h"

#include "bytes.h"
#include "moment.h"
#include "number.h"

#include <math.h>
#include <stdio.h>
#include <weir/nested.h>

/* One value that is being converted. Whatever its type was, it is read from the text that it prints
 * as. */
typedef struct {
    const char *text;
    size_t size;
    weir_value_type type;
    const weir_spelling *spelling;
    weir_buffer *scratch;
    weir_error *error;
} conversion;

const weir_spelling weir__any_spelling = {0};

static const char *article_of(weir_value_type type)
{
    if (type == WEIR_TEXT || type == WEIR_JSON || type == WEIR_BYTES)
        return "";
    return type == WEIR_INTEGER ? "an " : "a ";
}

static weir_status refuse(const conversion *task, const char *reason)
{
    weir_buffer *quoted = task->scratch;

    quoted->size = 0;
    weir_text_quote(task->text, task->size, quoted);
    weir_error_set(task->error, WEIR_INVALID, "%s is not %s%s%s%s",
                   quoted->failed ? "the value" : quoted->data, article_of(task->type),
                   weir_type_name(task->type), *reason != '\0' ? ": " : "", reason);
    quoted->size = 0;
    return WEIR_INVALID;
}

static weir_status refuse_by_format(const conversion *task)
{
    refuse(task, "");
    if (task->error != NULL)
        weir_error_set(task->error, WEIR_INVALID, "%s in the format \"%s\"", task->error->message,
                       task->spelling->format);
    return WEIR_INVALID;
}

/* Numbers */

static const number_marks english = {".", ",", 1, 1}, continental = {",", ".", 1, 1};

/* Names the options under which the text would be a number. */
static const char *advice_on_marks(const conversion *task)
{
    numeral number;
    bool as_english = weir__numeral_read(task->text, task->size, &english, &number);
    bool as_continental = weir__numeral_read(task->text, task->size, &continental, &number);
    bool has_comma = memchr(task->text, ',', task->size) != NULL;
    bool has_point = memchr(task->text, '.', task->size) != NULL;

    if (as_english && as_continental && (has_comma || has_point))
        return has_comma ? "say what its comma is, with thousands_mark or decimal_mark"
                         : "say what its point is, with thousands_mark or decimal_mark";
    if (as_english)
        return has_comma ? "it needs decimal_mark \".\" and thousands_mark \",\""
                         : "it needs decimal_mark \".\"";
    if (as_continental)
        return has_point ? "it needs decimal_mark \",\" and thousands_mark \".\""
                         : "it needs decimal_mark \",\"";
    return "";
}

/* Offers a format if the text is an amount with signs around it. Of CR and DR, it offers the one
 * that is negative on a bank's statement. */
static weir_status refuse_number(const conversion *task)
{
    const char *format = task->spelling->format;
    weir__money amount = weir__money_read(task->text, task->size);
    weir__book_sign negative = amount.book_sign == WEIR__CREDIT ? WEIR__DEBIT : amount.book_sign;
    numeral number;
    char advice[128];

    bool is_english = weir__money_to_numeral(&amount, &english, negative, &number);
    bool is_amount = is_english || weir__money_to_numeral(&amount, &continental, negative, &number);
    bool lacks_book_sign = negative != WEIR__NO_BOOK_SIGN &&
                           (format == NULL || weir__money_read(format, strlen(format)).book_sign ==
                                                  WEIR__NO_BOOK_SIGN);

    if (!is_amount || !(lacks_book_sign || (format == NULL && amount.sign_size > 0)))
        return format != NULL ? refuse_by_format(task) : refuse(task, advice_on_marks(task));
    (void)snprintf(advice, sizeof advice, "give a format that shows %s, such as \"%s%.*s%s%s\"",
                   lacks_book_sign ? "a negative amount" : "its currency sign",
                   weir__book_sign_before(negative), (int)amount.sign_size, amount.sign,
                   is_english ? "1,234.5" : "1.234,5", weir__book_sign_after(negative));
    return refuse(task, advice);
}

static bool read_float_word(const conversion *task, weir_value *result)
{
    cursor text = {task->text, task->text + task->size};
    bool negative = !cursor_take(&text, "+") && cursor_take_minus(&text);

    if (cursor_take_word(&text, "inf") || cursor_take_word(&text, "infinity"))
        *result = weir_value_float(negative ? -INFINITY : INFINITY);
    else if (cursor_take_word(&text, "nan"))
        *result = weir_value_float(NAN);
    else
        return false;
    return text.at == text.end;
}

static weir_status to_float(const conversion *task, const numeral *number, weir_value *result)
{
    weir_value exact = weir__numeral_to_decimal(number, task->scratch);
    double real = 0;

    if (task->scratch->failed)
        return WEIR_NO_MEMORY;
    bool same = weir_value_to_double(&exact, &real);
    task->scratch->size = 0;
    if (isinf(real) || (real == 0 && number->count > 0))
        return refuse(task, "it is beyond a float's range; use decimal");

    /* A fraction is expected to be rounded, but a long whole number may be an identifier. */
    if (!same && number->exponent == 0)
        return refuse(task, "it would lose digits; use integer or decimal");
    *result = weir_value_float(number->negative ? -fabs(real) : real);
    return WEIR_OK;
}

/* A value may have the currency sign that its format has, on either side, and no other. */
static bool read_numeral(const conversion *task, numeral *number)
{
    const char *format = task->spelling->format;
    number_marks marks;

    weir__marks_of(task->spelling, &marks);
    if (weir__numeral_read(task->text, task->size, &marks, number))
        return true;
    if (format == NULL)
        return false;

    weir__money sample = weir__money_read(format, strlen(format));
    weir__money amount = weir__money_read(task->text, task->size);
    bool is_foreign =
        amount.sign_size > 0 && (amount.sign_size != sample.sign_size ||
                                 memcmp(amount.sign, sample.sign, sample.sign_size) != 0);
    return !is_foreign && weir__money_to_numeral(&amount, &marks, sample.book_sign, number);
}

static weir_status to_number(const conversion *task, weir_value *result)
{
    numeral number;
    int64_t integer;

    if (!read_numeral(task, &number)) {
        if (task->type == WEIR_FLOAT && read_float_word(task, result))
            return WEIR_OK;
        return refuse_number(task);
    }
    if (task->type == WEIR_FLOAT)
        return to_float(task, &number, result);
    if (task->type == WEIR_DECIMAL) {
        _Static_assert(WEIR_DECIMAL_DIGITS == 100000, "the message below gives the limit");
        if (!weir__numeral_in_range(&number))
            return refuse(task, "it has more than 100000 digits on one side of its point");
        *result = weir__numeral_to_decimal(&number, task->scratch);
        return WEIR_OK;
    }
    if (!weir__numeral_to_integer(&number, &integer))
        return refuse(task, number.zeros + number.exponent < 0
                                ? "it has a fraction; use decimal"
                                : "it needs over 64 bits; use decimal");
    *result = weir_value_integer(integer);
    return WEIR_OK;
}

/* Booleans */

/* Whether the text is that word, in any letter case. */
static bool is_word(const conversion *task, const char *word, size_t size)
{
    weir_buffer *both = task->scratch;

    weir_text_trim(&word, &size);
    weir_text_upper(word, size, both);
    size_t half = both->size;
    weir_text_upper(task->text, task->size, both);
    bool same =
        !both->failed && both->size == 2 * half && memcmp(both->data, both->data + half, half) == 0;
    both->size = 0;
    return same;
}

static weir_status to_boolean(const conversion *task, weir_value *result)
{
    static const char *const words[] = {"false", "true", "no", "yes", "f",
                                        "t",     "n",    "y",  "off", "on"};
    const char *format = task->spelling->format;
    numeral number;
    int64_t integer;

    if (format != NULL) {
        const char *slash = strchrnul(format, '/');
        *result = weir_value_boolean(is_word(task, format, (size_t)(slash - format)));
        if (result->integer || (*slash == '/' && is_word(task, slash + 1, strlen(slash + 1))))
            return WEIR_OK;
        return refuse_by_format(task);
    }
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        cursor text = {task->text, task->text + task->size};
        if (cursor_take_word(&text, words[i]) && text.at == text.end) {
            *result = weir_value_boolean(i % 2 == 1);
            return WEIR_OK;
        }
    }
    if (!weir__numeral_read(task->text, task->size, NULL, &number) ||
        !weir__numeral_to_integer(&number, &integer) || (integer != 0 && integer != 1))
        return refuse(task, "for words other than true and false or yes and no, give a format such "
                            "as \"ja/nein\"");
    *result = weir_value_boolean(integer == 1);
    return WEIR_OK;
}

/* Dates and timestamps */

static weir_status to_time(const conversion *task, weir_value *result)
{
    const char *format = task->spelling->format, *reason = NULL;
    moment time;

    if (format == NULL)
        reason = weir__moment_read(task->text, task->size, &time);
    else if (!weir__moment_read_format(task->text, task->size, format, &time))
        return refuse_by_format(task);
    if (reason != NULL && *reason == '\0')
        reason = "write it like 2024-01-31, or give its format";
    if (reason == NULL)
        reason = weir__moment_to_timestamp(&time, result);
    if (reason == NULL && task->type == WEIR_DATE && !weir__timestamp_to_date(result))
        reason = "it has a time of day; use timestamp";
    return reason == NULL ? WEIR_OK : refuse(task, reason);
}

/* Text, bytes and JSON */

static weir_status to_text(const conversion *task, const weir_value *value, weir_value *result)
{
    if (value->type == WEIR_BYTES && weir_text_valid_prefix(task->text, task->size) != task->size)
        return refuse(task, "it is not UTF-8");

    *result = weir_value_text(task->text, task->size);
    if (!weir_value_has_bytes(value)) {
        weir_buffer_append(task->scratch, task->text, task->size);
        result->text = task->scratch->data;
    }
    return WEIR_OK;
}

static weir_status to_bytes(const conversion *task, const weir_value *value, weir_value *result)
{
    weir_buffer *bytes = task->scratch;
    const char *format = task->spelling->format;

    /* An empty cell is null, but empty text is base64 for no bytes. */
    if (task->size == 0 && !(value->flags & (WEIR_CONVERTED | WEIR_QUOTED))) {
        *result = (weir_value){.type = WEIR_NULL};
        return WEIR_OK;
    }
    if (!weir__bytes_read(task->text, task->size, format, bytes))
        return format != NULL ? refuse_by_format(task)
                              : refuse(task, "write it like \\x00ff or in base64, or give the "
                                             "format \"hex\" or \"text\"");
    *result = weir_value_text(bytes->size > 0 ? bytes->data : "", bytes->size);
    result->type = WEIR_BYTES;
    return WEIR_OK;
}

static weir_status to_json(const conversion *task, const weir_value *value, weir_value *result)
{
    weir_status status = to_text(task, value, result);

    if (status != WEIR_OK || task->scratch->failed ||
        weir_nested_read(result->text, result->size, WEIR_NESTED_DEPTH, result))
        return status;
    return refuse(task, "");
}

/* Choosing */

static weir_status read_as_type(conversion *task, const weir_value *value, weir_value *result)
{
    if (task->type == WEIR_TEXT)
        return to_text(task, value, result);
    if (task->type == WEIR_BYTES)
        return to_bytes(task, value, result);

    weir_text_trim(&task->text, &task->size);
    if (task->size == 0) {
        *result = (weir_value){.type = WEIR_NULL};
        return WEIR_OK;
    }
    switch (task->type) {
    case WEIR_INTEGER:
    case WEIR_DECIMAL:
    case WEIR_FLOAT:
        /* The spelling describes the input's text, so it does not apply to a number that weir has
         * just printed. */
        if (weir__is_number(value))
            task->spelling = &weir__any_spelling;
        return to_number(task, result);
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        if (value->type == WEIR_DATE || value->type == WEIR_TIMESTAMP)
            task->spelling = &weir__any_spelling;
        return to_time(task, result);
    case WEIR_BOOLEAN:
        return to_boolean(task, result);
    case WEIR_JSON:
        return to_json(task, value, result);
    default:
        return refuse(task, "nothing converts to that type");
    }
}

weir_status weir__convert_any(weir_value *value, weir_value_type type,
                              const weir_spelling *spelling, weir_buffer *scratch,
                              weir_error *error)
{
    conversion task = {.type = type, .spelling = spelling, .scratch = scratch, .error = error};
    char room[WEIR_VALUE_ROOM];
    weir_value result = *value;
    weir_status status = WEIR_OK;

    if (value->type != type && value->type != WEIR_NULL) {
        task.text = weir_value_print(value, room, &task.size);
        status = read_as_type(&task, value, &result);
    }
    if (scratch->failed)
        return weir_error_no_memory(error);
    if (status != WEIR_OK)
        return status;

    /* An empty cell stays what it was, so that a database still takes it as null. */
    if (result.type != WEIR_NULL && (result.type != WEIR_TEXT || result.size > 0))
        result.flags |= WEIR_CONVERTED;
    *value = result;
    return WEIR_OK;
}
