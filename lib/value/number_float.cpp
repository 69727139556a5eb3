/* Doubles to and from text. C++ has the exact, fast and locale-free conversions that C lacks. */
#include "number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

/* For a large whole number the fixed form spells the double's exact worth, which is not the number
 * that was read. So this takes the fewest digits, and pads them with zeros. */
static size_t print_padded(double real, char room[WEIR_VALUE_ROOM])
{
    char *end =
        std::to_chars(room, room + WEIR_VALUE_ROOM, real, std::chars_format::scientific).ptr;
    char *mark = std::find(room, end, 'e');
    size_t exponent = 0;

    std::from_chars(mark + 2, end, exponent);
    size_t size = (real < 0) + 1 + exponent;
    std::fill(std::remove(room, mark, '.'), room + size, '0');
    return size;
}

size_t weir__float_print(double real, bool scientific, char room[WEIR_VALUE_ROOM])
{
    if (!std::isfinite(real)) {
        std::string_view word = std::isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity";
        return word.copy(room, WEIR_VALUE_ROOM);
    }

    double magnitude = std::fabs(real);
    if (!scientific && magnitude >= 1e16 && magnitude < 1e21)
        return print_padded(real, room);

    bool ordinary = magnitude == 0 || (magnitude >= 1e-6 && magnitude < 1e16);
    auto format =
        ordinary && !scientific ? std::chars_format::fixed : std::chars_format::scientific;
    return static_cast<size_t>(std::to_chars(room, room + WEIR_VALUE_ROOM, real, format).ptr -
                               room);
}

bool weir__float_read(const char *text, size_t size, double *real)
{
    return std::from_chars(text, text + size, *real).ec == std::errc();
}

double weir_float_widen(float single)
{
    char text[WEIR_VALUE_ROOM];
    char *end = std::to_chars(text, text + sizeof text, single, std::chars_format::scientific).ptr;
    double real = single;

    std::from_chars(text, end, real);
    return real;
}
