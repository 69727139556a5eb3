#include "cell.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DAY_MILLISECONDS = 86400000,
    DAYS_1900_TO_1904 = 1462,
    AFTER_LAST_SERIAL = 2958466, /* 10000-01-01 */
    PLAIN_EXPONENT = 30,         /* within which a number is written out */
    ROUND_DIGITS = 12,           /* so few, of 15, are no accident */
    MOST_PADDING = 32,
    ESCAPE_SIZE = sizeof "_x0000_" - 1,
};

/* Formats. */

static const char *past(const char *at, char closer)
{
    const char *found = strchr(at, closer);

    return found != NULL ? found + 1 : at + strlen(at);
}

xlsx_format xlsx_format_of_code(const char *code)
{
    size_t zeros = strspn(code, "0");
    bool date = false, month = false, time = false;

    if (code[zeros] == '\0' && zeros > 1 && zeros <= MOST_PADDING)
        return (xlsx_format){.padded_to = (uint8_t)zeros};
    for (const char *at = code; *at != '\0' && *at != ';';) {
        char mark = (char)tolower((unsigned char)*at++);
        size_t units = strspn(at, "hHmMsS");
        if (mark == '[' && units > 0 && at[units] == ']')
            return (xlsx_format){.shown_as = XLSX_DURATION};
        if (mark == '"' || mark == '[')
            at = past(at, mark == '"' ? '"' : ']');
        else if (strchr("\\_*", mark) != NULL && *at != '\0')
            at++;
        if (strchr("0#?", mark) != NULL && !date && !month && !time)
            return (xlsx_format){0}; /* letters after it are a unit, as in 0.00 USD */
        date |= mark == 'y' || mark == 'd';
        month |= mark == 'm';
        time |= mark == 'h' || mark == 's';
    }
    if (time)
        return (xlsx_format){.shown_as = date ? XLSX_TIMESTAMP : XLSX_TIME};
    return (xlsx_format){.shown_as = date || month ? XLSX_DATE : XLSX_NUMBER};
}

/* From 27 on are those of East Asian and Thai editions. */
xlsx_format xlsx_format_built_in(unsigned long id)
{
    static const struct {
        unsigned first, last;
        xlsx_shown_as shown_as;
    } ranges[] = {
        {14, 17, XLSX_DATE},      {18, 21, XLSX_TIME},     {22, 22, XLSX_TIMESTAMP},
        {27, 31, XLSX_DATE},      {32, 35, XLSX_TIME},     {36, 36, XLSX_DATE},
        {45, 45, XLSX_TIME},      {46, 46, XLSX_DURATION}, {47, 47, XLSX_TIME},
        {50, 58, XLSX_DATE},      {71, 74, XLSX_DATE},     {75, 76, XLSX_TIME},
        {77, 77, XLSX_TIMESTAMP}, {78, 78, XLSX_TIME},     {79, 79, XLSX_DURATION},
        {80, 80, XLSX_TIME},      {81, 81, XLSX_DATE},
    };

    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (id >= ranges[i].first && id <= ranges[i].last)
            return (xlsx_format){.shown_as = (uint8_t)ranges[i].shown_as};
    return (xlsx_format){0};
}

/* Numbers. */

size_t xlsx_significant_digits(const char *text, size_t size)
{
    size_t count = 0, seen = 0;

    for (size_t i = 0; i < size && text[i] != 'e' && text[i] != 'E'; i++) {
        bool nonzero = text[i] >= '1' && text[i] <= '9';
        seen += nonzero || (text[i] == '0' && seen > 0);
        count = nonzero ? seen : count;
    }
    return count;
}

double xlsx_as_meant(double number)
{
    char shown[WEIR_VALUE_ROOM];
    int size = snprintf(shown, sizeof shown, "%.*e", XLSX_DIGITS - 1, number);

    return number != floor(number) && xlsx_significant_digits(shown, (size_t)size) <= ROUND_DIGITS
               ? strtod(shown, NULL)
               : number;
}

/* With the fewest digits that give the number back: a workbook stores 1.1 as 1.1000000000000001. */
static size_t print_number(double number, char room[XLSX_NUMBER_ROOM])
{
    char printed[WEIR_VALUE_ROOM], digits[DBL_DECIMAL_DIG];
    char *to = room;
    int count = XLSX_DIGITS - 1;

    do
        snprintf(printed, sizeof printed, "%.*e", count++, fabs(number));
    while (count < DBL_DECIMAL_DIG && strtod(printed, NULL) != fabs(number));
    const char *mark = strchr(printed, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    digits[0] = printed[0];
    memcpy(digits + 1, mark - (count - 1), (size_t)count - 1);
    while (count > 1 && digits[count - 1] == '0')
        count--;

    int shift = abs(exponent) > PLAIN_EXPONENT ? exponent : 0, units = exponent - shift;
    if (number < 0)
        *to++ = '-';
    for (int i = units < 0 ? units : 0; i < count || i <= units; i++) {
        if (i == units + 1)
            *to++ = '.';
        *to++ = i >= 0 && i < count ? digits[i] : '0';
    }
    if (shift != 0)
        to += snprintf(to, sizeof "e-9999", "e%d", shift % 10000);
    return (size_t)(to - room);
}

static weir_value length_of_time(int64_t milliseconds, char room[XLSX_NUMBER_ROOM])
{
    int64_t length = llabs(milliseconds), seconds = length / 1000;
    int size = snprintf(room, XLSX_NUMBER_ROOM, "%s%02" PRId64 ":%02d:%02d.%03d",
                        milliseconds < 0 ? "-" : "", seconds / 3600, (int)(seconds / 60 % 60),
                        (int)(seconds % 60), (int)(length % 1000));

    return weir_value_text(room, (size_t)size - (length % 1000 == 0 ? sizeof ".000" - 1 : 0));
}

static const char *read_time(double serial, xlsx_shown_as shown_as, bool from_1904,
                             char room[XLSX_NUMBER_ROOM], weir_value *value)
{
    static const char no_such_day[] = "is shown as a date, but its number stands for no day";

    if (fabs(serial) >= AFTER_LAST_SERIAL)
        return no_such_day;

    int64_t milliseconds = llround(serial * DAY_MILLISECONDS);
    int64_t day = milliseconds / DAY_MILLISECONDS, time = milliseconds % DAY_MILLISECONDS;
    if (shown_as == XLSX_DURATION || (shown_as == XLSX_TIME && serial <= 1)) {
        *value = length_of_time(milliseconds, room);
        return NULL;
    }
    if (serial < 0 || (!from_1904 && (day == 0 || day == XLSX_MARCH_1900 - 1)))
        return no_such_day;
    day += (from_1904 ? DAYS_1900_TO_1904 : day < XLSX_MARCH_1900) - XLSX_SERIAL_1970;

    if (shown_as == XLSX_DATE && time == 0)
        *value = (weir_value){.type = WEIR_DATE, .integer = day};
    else
        *value = (weir_value){.type = WEIR_TIMESTAMP,
                              .integer = day * (DAY_MILLISECONDS / 1000) + time / 1000,
                              .size = (uint32_t)(time % 1000 * 1000000)};
    return NULL;
}

static bool read_double(const char *text, size_t size, double *number)
{
    weir_value value = weir_value_text(text, size);
    weir_buffer scratch = {0};
    bool read = weir_value_convert(&value, WEIR_DECIMAL, NULL, &scratch, NULL) == WEIR_OK &&
                value.type != WEIR_NULL;

    if (read)
        (void)weir_value_to_double(&value, number);
    weir_buffer_free(&scratch);
    return read && isfinite(*number);
}

const char *xlsx_read_number(const char *text, size_t size, xlsx_format format, bool from_1904,
                             char room[XLSX_NUMBER_ROOM], weir_value *value)
{
    /* A whole number keeps every digit, since other programs store long identifiers so. */
    bool as_stored =
        format.shown_as == XLSX_NUMBER && size < XLSX_NUMBER_ROOM &&
        weir_value_read_plain_number(memcpy(room, text, size), size, value) &&
        (memchr(text, '.', size) == NULL || (size <= XLSX_DIGITS + 1 && text[size - 1] != '0'));
    double number = 0;

    if (!as_stored && !read_double(text, size, &number))
        return "should hold a number, but does not";
    if (format.shown_as != XLSX_NUMBER)
        return read_time(number, format.shown_as, from_1904, room, value);
    if (!as_stored)
        *value = weir_value_number(room, print_number(xlsx_as_meant(number), room));
    if (format.padded_to > 0 && value->type == WEIR_INTEGER && value->integer >= 0)
        *value = weir_value_text(room, (size_t)snprintf(room, XLSX_NUMBER_ROOM, "%0*" PRId64,
                                                        format.padded_to % 64, value->integer));
    return NULL;
}

/* Text. */

/* The UTF-16 unit that is spelled at `at`, or -1. */
static long escaped_unit(const char *at, const char *end)
{
    if (end - at < ESCAPE_SIZE || at[0] != '_' || at[1] != 'x' || at[ESCAPE_SIZE - 1] != '_' ||
        strspn(at + 2, "0123456789ABCDEFabcdef") != 4)
        return -1;
    return strtol(at + 2, NULL, 16);
}

static char *put_character(char *to, long character)
{
    static const long leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

    *to++ = (char)(leads[more] | character >> 6 * more);
    while (more-- > 0)
        *to++ = (char)(0x80 | (character >> 6 * more & 0x3F));
    return to;
}

size_t xlsx_unescape(char *text, size_t size)
{
    char *to = size > 0 ? memchr(text, '_', size) : NULL;

    if (to == NULL)
        return size;
    for (const char *at = to, *end = text + size; at < end;) {
        long unit = escaped_unit(at, end);
        long low = unit >> 10 == 0xD800 >> 10 ? escaped_unit(at + ESCAPE_SIZE, end) : -1;
        if (low >> 10 == 0xDC00 >> 10) {
            to = put_character(to, 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF)));
            at += 2 * ESCAPE_SIZE;
        } else if (unit >= 0 && (unit < 0xD800 || unit > 0xDFFF)) {
            to = put_character(to, unit);
            at += ESCAPE_SIZE;
        } else {
            *to++ = *at++;
        }
    }
    return (size_t)(to - text);
}

void xlsx_escape(const char *text, size_t size, weir_buffer *out)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t copied = 0;

    for (size_t i = 0; i < size; i++) {
        unsigned unit = bytes[i];
        bool is_control = unit < ' ' && unit != '\n' && unit != '\t';
        /* The underscore that closes an escape may itself come from the next one. */
        bool like_escape = unit == '_' && size - i >= ESCAPE_SIZE && text[i + 1] == 'x' &&
                           isxdigit(bytes[i + 2]) && isxdigit(bytes[i + 5]);
        bool no_character =
            unit == 0xEF && size - i > 2 && bytes[i + 1] == 0xBF && bytes[i + 2] >= 0xBE;
        if (!is_control && !like_escape && !no_character)
            continue;
        weir_buffer_append(out, text + copied, i - copied);
        weir_buffer_printf(out, "_x%04X_", no_character ? 0xFFFE + (bytes[i + 2] & 1u) : unit);
        copied = i + (no_character ? 3 : 1);
    }
    if (copied < size)
        weir_buffer_append(out, text + copied, size - copied);
    if (weir_buffer_reserve(out, 1) != NULL)
        out->data[out->size] = '\0';
}
