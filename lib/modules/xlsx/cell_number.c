/* A cell's stored number as the number, date or time that it stands for. */
#include "cell.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DAY_MILLISECONDS = 1000 * WEIR_DAY_SECONDS,
    DAYS_1900_TO_1904 = 1462,
    AFTER_LAST_SERIAL = 2958466, /* 10000-01-01 */
    ROUND_DIGITS = 12,           /* so few, of 15, are no accident */
    PLAIN_EXPONENT = 30,         /* within which a number is written out */
};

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

/* Once in a CSV file, 5e-07 would be loaded as text. A sum is printed with no exponent. */
static weir_value written_out(weir_value number, char room[XLSX_NUMBER_ROOM])
{
    weir_value zero = weir_value_integer(0), sum;
    weir_buffer scratch = {0};

    if (weir_value_compute(WEIR_ADD, &number, &zero, &sum, &scratch, NULL) == WEIR_OK) {
        size_t size;
        const char *text = weir_value_print(&sum, room, &size);
        number = weir_value_number(memmove(room, text, size), size);
    }
    weir_buffer_free(&scratch);
    return number;
}

/* With the fewest digits that give the number back: a workbook stores 1.1 as 1.1000000000000001. */
static weir_value shortest(double number, char room[XLSX_NUMBER_ROOM])
{
    weir_value real = weir_value_float(number == 0 ? 0 : number); /* never -0 */
    size_t size;
    const char *text = weir_value_print(&real, room, &size);

    if (xlsx_significant_digits(text, size) > XLSX_DIGITS) {
        real.real = xlsx_as_meant(number);
        text = weir_value_print(&real, room, &size);
    }
    if (memchr(text, 'e', size) != NULL && fabs(log10(fabs(number))) <= PLAIN_EXPONENT)
        return written_out(weir_value_number(text, size), room);
    return weir_value_number(text, size);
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
        *value = shortest(number, room);
    if (format.padded_to > 0 && value->type == WEIR_INTEGER && value->integer >= 0)
        *value = weir_value_text(room, (size_t)snprintf(room, XLSX_NUMBER_ROOM, "%0*" PRId64,
                                                        format.padded_to % 64, value->integer));
    return NULL;
}
