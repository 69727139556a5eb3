#include "bound.h"

#include <math.h>
#include <string.h>

/* The default overlap is an hour, which also covers the night when clocks go back, for times that
 * have no zone. */
enum { MINUTE = 60, HOUR = 3600, USUAL_SECONDS = HOUR, USUAL_NUMBERS = 1000 };

static const double largest_overlap = 1e18;

/* The letter that stands before a bound's value in its word. */
enum { NONE = '-', EXACT = 'n', INEXACT = 'f', TIME = 't', TEXT = 's' };

static double seconds_in(const char *unit)
{
    static const struct {
        const char *names[3];
        double seconds;
    } units[] = {{{"s", "sec", "second"}, 1},
                 {{"m", "min", "minute"}, MINUTE},
                 {{"h", "hr", "hour"}, HOUR},
                 {{"d", "day", "day"}, WEIR_DAY_SECONDS}};
    size_t size = strlen(unit);

    size -= size > 2 && unit[size - 1] == 's';
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        for (size_t at = 0; at < sizeof units->names / sizeof *units->names; at++)
            if (strlen(units[i].names[at]) == size && memcmp(units[i].names[at], unit, size) == 0)
                return units[i].seconds;
    return 0;
}

bool weir__overlap_read(const char *text, weir__overlap *overlap)
{
    size_t size = strspn(text, "0123456789.");
    const char *unit = text + size + strspn(text + size, " ");
    double factor = *unit == '\0' ? 1 : seconds_in(unit), amount = 0;
    weir_value number;

    if (size == 0 || factor == 0 || !weir_value_read_plain_number(text, size, &number))
        return false;
    (void)weir_value_to_double(&number, &amount);
    *overlap = (weir__overlap){fmin(amount * factor, largest_overlap), true, *unit != '\0'};
    return true;
}

bool weir__bound_is_time(const weir__bound *bound)
{
    return bound->value.type == WEIR_DATE || bound->value.type == WEIR_TIMESTAMP;
}

bool weir__bounds_are_alike(const weir__bound *a, const weir__bound *b)
{
    return weir__bound_is_time(a) == weir__bound_is_time(b) && a->is_text == b->is_text;
}

static weir__bound at_real(double real)
{
    return isfinite(real) ? (weir__bound){weir_value_float(real), false} : (weir__bound){0};
}

weir__bound weir__bound_at(const weir_value *value)
{
    weir_value time;
    double real = 0;

    switch (value->type) {
    case WEIR_INTEGER:
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        return (weir__bound){*value, false};
    case WEIR_FLOAT:
        return at_real(value->real);
    case WEIR_DECIMAL:
        if (!weir_value_has_bytes(value))
            return (weir__bound){*value, false};
        (void)weir_value_to_double(value, &real);
        return at_real(nextafter(real, -INFINITY));
    case WEIR_TEXT:
        return weir_value_read_iso_time(value->text, value->size, &time) ? (weir__bound){time, true}
                                                                         : (weir__bound){0};
    default:
        return (weir__bound){0};
    }
}

weir__bound weir__bound_at_second(int64_t second)
{
    return (weir__bound){{.type = WEIR_TIMESTAMP, .integer = second}, false};
}

static int64_t second_of(const weir_value *time)
{
    return time->type == WEIR_DATE ? time->integer * WEIR_DAY_SECONDS : time->integer;
}

bool weir__bound_is_below(const weir__bound *a, const weir__bound *b)
{
    int order = 0;

    if (!weir__bound_exists(a) || !weir__bound_exists(b) ||
        weir__bound_is_time(a) != weir__bound_is_time(b))
        return false;
    if (!weir__bound_is_time(a))
        return weir_value_compare(&a->value, &b->value, &order) && order < 0;

    int64_t first = second_of(&a->value), second = second_of(&b->value);
    return first != second ? first < second : a->value.size < b->value.size;
}

double weir__bound_number(const weir__bound *bound)
{
    double number = NAN;

    if (weir__bound_exists(bound) && !weir__bound_is_time(bound))
        (void)weir_value_to_double(&bound->value, &number);
    return number;
}

bool weir__bounds_are_apart(const weir__bound *low, const weir__bound *high, weir__overlap overlap)
{
    return weir__bound_number(high) - weir__bound_number(low) > fmax(overlap.amount, USUAL_NUMBERS);
}

/* The result has whole seconds, so that no database rounds it up to its column's precision. */
static weir__bound earlier(weir__bound bound, double seconds)
{
    weir_value *time = &bound.value;

    time->integer -= (int64_t)ceil(time->type == WEIR_DATE ? seconds / WEIR_DAY_SECONDS : seconds);
    time->size = 0;
    time->scale = 0;
    return second_of(time) > (WEIR_FIRST_DAY + 1) * (int64_t)WEIR_DAY_SECONDS ? bound
                                                                              : (weir__bound){0};
}

/* The result stops at zero, because a parameter must fit its column, which may be small or
 * unsigned. */
static weir__bound smaller(weir__bound bound, double amount)
{
    weir_value *number = &bound.value;

    if (number->type == WEIR_FLOAT)
        return at_real(number->real - amount);

    int64_t least = number->integer >= 0 ? 0 : INT64_MIN;
    int64_t steps = (int64_t)fmin(ceil(amount * pow(10, number->scale)), largest_overlap);
    number->integer = number->integer > least + steps ? number->integer - steps : least;
    return bound;
}

weir__bound weir__bound_less(weir__bound bound, weir__overlap overlap)
{
    if (!weir__bound_exists(&bound))
        return bound;
    if (weir__bound_is_time(&bound))
        return earlier(bound, overlap.is_given ? overlap.amount : USUAL_SECONDS);
    return smaller(bound, overlap.is_given ? overlap.amount : USUAL_NUMBERS);
}

weir_value weir__bound_parameter(const weir__bound *bound, const weir_db_dialect *dialect,
                                 char room[WEIR_VALUE_ROOM])
{
    weir_value value = bound->value;
    size_t size;

    if (value.type == WEIR_TIMESTAMP && dialect->compares_in_utc)
        value.flags = 0;
    if (!bound->is_text)
        return value;

    /* The database compares text letter by letter, and a time in text may have any offset, and a T
     * or a space. So the parameter is only a date, that of the day before. */
    int64_t second = second_of(&value) - WEIR_DAY_SECONDS;
    weir_value day = {.type = WEIR_DATE,
                      .integer = second / WEIR_DAY_SECONDS - (second % WEIR_DAY_SECONDS < 0)};
    const char *text = weir_value_print(&day, room, &size);
    return weir_value_text(text, size);
}

const char *weir__bound_print(const weir__bound *bound, char room[WEIR_VALUE_ROOM + 1])
{
    size_t size;
    const char *text = weir_value_print(&bound->value, room, &size);

    memmove(room, text, size);
    room[size] = '\0';
    return room;
}

void weir__bound_spell(const weir__bound *bound, weir_buffer *text)
{
    char room[WEIR_VALUE_ROOM + 1];
    int kind = !weir__bound_exists(bound)        ? NONE
               : bound->is_text                  ? TEXT
               : weir__bound_is_time(bound)      ? TIME
               : bound->value.type == WEIR_FLOAT ? INEXACT
                                                 : EXACT;

    weir_buffer_printf(text, "%c%s", kind, weir__bound_print(bound, room));
}

weir__bound weir__bound_read(const char *word)
{
    size_t size = strcspn(word, " ");
    weir__bound bound = {.is_text = *word == TEXT};

    if (size < 2)
        return (weir__bound){0};
    if (*word == TIME || *word == TEXT)
        return weir_value_read_iso_time(word + 1, size - 1, &bound.value) ? bound
                                                                          : (weir__bound){0};

    weir_value number =
        weir_db_value(*word == INEXACT ? WEIR_FLOAT : WEIR_DECIMAL, word + 1, size - 1);
    return weir__bound_at(&number);
}
