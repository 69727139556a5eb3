#include "cell.h"

#include <string.h>
#include <strings.h>
#include <weir/finder.h>
#include <xxhash.h>

enum { TELLING_BYTES = 128, LONGEST_DATE = 40 };

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool is_among(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte) != NULL;
}

size_t weir__starts_with(const char *text, size_t size, const char *const *words)
{
    for (; *words != NULL; words++) {
        if (((*words)[0] | 0x20) == (text[0] | 0x20) && strlen(*words) <= size &&
            strncasecmp(text, *words, strlen(*words)) == 0)
            return strlen(*words);
    }
    return 0;
}

static const char *pass_ornaments(const char *at, const char *end)
{
    static const char *const ornaments[] = {"+", "-", "(", ")", "$", "%",        " ", "<",
                                            ">", "€", "£", "¥", "−", "\xC2\xA0", NULL};

    for (size_t size; at < end && !is_digit(*at) &&
                      (size = weir__starts_with(at, (size_t)(end - at), ornaments)) > 0;)
        at += size;
    return at;
}

/* Two points are in a number only as 1.234.567 has them, and not as in a date. */
static bool is_number(const char *at, const char *end)
{
    size_t digits = 0, marks = 0, group = 0;

    for (at = pass_ornaments(at, end); at < end; at++) {
        if (is_digit(*at)) {
            digits++;
            group++;
        } else if (!is_among(*at, ".,'")) {
            break;
        } else if (marks++ > 0 && group != 3) {
            return false;
        } else {
            group = 0;
        }
    }
    if (end - at > 1 && (*at | 0x20) == 'e' && is_digit(end[-1])) {
        for (at += 1 + is_among(at[1], "+-"); at < end && is_digit(*at);)
            at++;
    }
    return digits > 0 && pass_ornaments(at, end) == end;
}

static bool is_date(const char *text, size_t size)
{
    static const char *const words[] = {
        "january", "february", "march",    "april", "june", "july", "august", "september",
        "october", "november", "december", "jan",   "feb",  "mar",  "apr",    "may",
        "jun",     "jul",      "aug",      "sept",  "sep",  "oct",  "nov",    "dec",
        "mon",     "tue",      "wed",      "thu",   "fri",  "sat",  "sun",    "utc",
        "gmt",     "am",       "pm",       "t",     "z",    NULL};
    bool spaced = false, may_be_spaced = is_among(text[0], "+(");

    for (size_t at = 0, word; at < size; at += word) {
        word = is_letter(text[at]) ? weir__starts_with(text + at, size - at, words) : 1;
        if (word == 0 || (word == 1 && at == 0 && is_letter(text[0])) ||
            (is_letter(text[at]) ? at + word < size && is_letter(text[at + word])
                                 : !is_digit(text[at]) && !is_among(text[at], "-/.:+(), ")))
            return false;
        spaced |= text[at] == ' ';
        may_be_spaced |= text[at] == ':' || word > 1;
    }
    return size <= LONGEST_DATE && (!spaced || may_be_spaced);
}

static bool is_code(const char *text, size_t size, size_t digits)
{
    if (digits < 3 || 5 * digits < 2 * size)
        return false;
    for (size_t i = 0; i < size; i++) {
        if (!is_digit(text[i]) && !is_letter(text[i]) && !is_among(text[i], "-_./#"))
            return false;
    }
    return true;
}

static weir__cell_kind kind_of(const char *text, size_t size, size_t digits)
{
    static const char *const missing[] = {"nan", "na",  "n/a", "#n/a", "null", "none",
                                          "nil", "\\n", "---", "--",   "-",    "...",
                                          "..",  ".",   "*",   "?",    NULL};
    static const char *const truths[] = {"true", "false", NULL};
    static const char *const schemes[] = {"http://", "https://", NULL};
    const char *sign = memchr(text, '@', size);
    bool spaced = memchr(text, ' ', size) != NULL;

    if (digits > 0 && is_number(text, text + size))
        return WEIR__CELL_NUMBER;
    if (digits > 0 && is_date(text, size))
        return WEIR__CELL_DATE;
    if (size <= 4 && weir__starts_with(text, size, missing) == size)
        return WEIR__CELL_MISSING;
    if (size <= 5 && weir__starts_with(text, size, truths) == size)
        return WEIR__CELL_TRUTH;
    if (!spaced && (weir__starts_with(text, size, schemes) > 0 ||
                    (sign > text && memchr(sign, '.', size - (size_t)(sign - text)) != NULL)))
        return WEIR__CELL_ADDRESS;
    return is_code(text, size, digits) ? WEIR__CELL_CODE : WEIR__CELL_WORDS;
}

static bool is_unit(const char *text, size_t size)
{
    static const char *const units[] = {
        "%",    "$",       "€",     "£",      "°C",     "°F",    "K",      "degC",   "deg C",
        "mm",   "cm",      "m",     "km",     "nm",     "ft",    "m²",     "km²",    "ha",
        "mg",   "g",       "kg",    "t",      "lb",     "ml",    "l",      "mg/l",   "m/s",
        "km/h", "ms",      "s",     "sec",    "min",    "h",     "Hz",     "mV",     "V",
        "mA",   "W",       "kW",    "kWh",    "MW",     "Pa",    "hPa",    "kPa",    "ppm",
        "EUR",  "USD",     "GBP",   "metres", "meters", "years", "count",  "number", "percent",
        "int",  "integer", "float", "double", "string", "value", "points", "score",  NULL};

    for (const char *const *unit = units; *unit != NULL && size < 8; unit++) {
        /* A single letter in the other case is more likely a grade or a flag. */
        if (((*unit)[0] | 0x20) == (text[0] | 0x20) && strlen(*unit) == size &&
            (size == 1 ? (*unit)[0] == text[0] : strncasecmp(text, *unit, size) == 0))
            return true;
    }
    return false;
}

/* Each run of digits counts as one mark. */
static uint32_t stem_of(const char *text, size_t size)
{
    uint32_t stem = 0;

    for (size_t i = 0; i < size; i++) {
        if (!is_digit(text[i]) || i == 0 || !is_digit(text[i - 1]))
            stem = (stem ^ (is_digit(text[i]) ? '0' : (unsigned char)text[i])) * 0x01000193;
    }
    return stem;
}

weir__cell weir__cell_of(const char *text, size_t size)
{
    weir__cell cell = {.hash = (uint32_t)XXH3_64bits(text, size), .whole = -1};
    size_t digits = 0;

    cell.initial = (char)(is_digit(text[0]) ? 0 : text[0]);
    size = size < TELLING_BYTES ? size : TELLING_BYTES;
    for (size_t i = 0; i < size; i++) {
        digits += is_digit(text[i]);
        if (is_letter(text[i]))
            cell.traits |= text[i] & 0x20 ? WEIR__TRAIT_SMALL : WEIR__TRAIT_CAPITAL;
    }
    cell.traits |= digits > 0 ? WEIR__TRAIT_DIGIT : 0;
    cell.kind = (uint8_t)kind_of(text, size, digits);
    cell.stem = cell.kind == WEIR__CELL_WORDS && digits > 0 ? stem_of(text, size) : cell.hash;
    cell.is_unit = cell.kind == WEIR__CELL_WORDS && is_unit(text, size);
    if (digits == size && size <= 9) {
        cell.whole = 0;
        for (size_t i = 0; i < size; i++)
            cell.whole = 10 * cell.whole + (text[i] - '0');
    }
    return cell;
}

size_t weir__count_words(const char *text, size_t size)
{
    size_t words = 0;

    for (size_t i = 0; i < size && i < TELLING_BYTES; i++)
        words += text[i] != ' ' && (i == 0 || text[i - 1] == ' ');
    return words;
}

bool weir_cell_is_typed(const char *text, size_t size)
{
    weir_text_trim(&text, &size);
    return size == 0 || weir__cell_of(text, size).kind != WEIR__CELL_WORDS;
}
