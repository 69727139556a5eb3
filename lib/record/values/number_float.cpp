/* Doubles to and from text. C++ has the exact, fast and locale-free conversions that C lacks. */
#include "number.h"

#include <charconv>
#include <cmath>
#include <string_view>

size_t weir__float_print(double real, bool scientific, char room[WEIR_VALUE_ROOM])
{
    if (!std::isfinite(real)) {
        std::string_view word = std::isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity";
        return word.copy(room, WEIR_VALUE_ROOM);
    }

    /* Further up, the fixed form spells the double's exact worth, not the number that was read. */
    double magnitude = std::fabs(real);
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
