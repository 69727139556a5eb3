/* What PostgreSQL's columns do to values. */
#include "postgres.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MICROSECOND_DIGITS = 6, CENT_DIGITS = 2, CLOCK_DIGITS = 6, GROUP_DIGITS = 3 };
enum { YEAR_DIGITS = 4, ERA_SIZE = sizeof " BC" - 1 };

typedef const char *vetter(const weir_db_column *column, weir_name text);

static const char digits[] = "0123456789";
static const char rounded[] = "would be rounded";

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether the declared type, or that of its elements, has this first word or words. */
static bool is(const char *declared, const char *name)
{
    return starts_with(declared, name) && strchr("([ ", declared[strlen(name)]) != NULL;
}

static bool is_word(weir_name text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.text, word, text.size) == 0;
}

/* No number, time or sum of money that makes sense is cut by this. */
typedef struct string {
    char text[4 * WEIR_VALUE_ROOM];
} string;

static string string_of(weir_name text)
{
    string copy;

    snprintf(copy.text, sizeof copy.text, "%.*s", (int)text.size, text.text);
    return copy;
}

static const char *vet_byte(const weir_db_column *column, weir_name text)
{
    (void)column;
    return text.size > 1 ? "is longer than the one byte that the column keeps" : NULL;
}

static const char *vet_name(const weir_db_column *column, weir_name text)
{
    (void)column;
    return text.size > POSTGRES_MAX_NAME ? "is too long" : NULL;
}

/* The server refuses other text that is too long, but cuts spaces in silence. */
static const char *vet_spaces(const weir_db_column *column, weir_name text)
{
    const char *open = strchr(column->declared, '(');
    size_t count = 0;

    for (size_t i = 0; i < text.size; i++) {
        i += text.text[i] == '\\' && i + 1 < text.size;
        count += ((unsigned char)text.text[i] & 0xC0U) != 0x80U;
    }
    return open != NULL && count > strtoul(open + 1, NULL, 10) && text.text[text.size - 1] == ' '
               ? "is too long"
               : NULL;
}

/* Text that fills the column is as the server shows it. In shorter text, spaces at the end could
 * not be told from the padding. */
static const char *vet_padding(const weir_db_column *column, weir_name text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.size; i++)
        count += ((unsigned char)text.text[i] & 0xC0U) != 0x80U;
    return count > 0 && count < column->length && text.text[text.size - 1] == ' '
               ? "would lose its trailing spaces"
               : NULL;
}

static const char *vet_unsigned(const weir_db_column *column, weir_name text)
{
    weir_value number;

    (void)column;
    return weir_value_read_plain_number(text.text, text.size, &number) && text.text[0] != '-'
               ? NULL
               : "is not a plain number, or is below zero";
}

/* From the first digit that is not zero to the last, without the point. */
static string significant_digits(const char *number)
{
    string found;
    size_t count = 0, kept = 0;

    for (const char *at = number; isdigit((unsigned char)*at) || *at == '.'; at++) {
        if (*at == '.' || (*at == '0' && count == 0))
            continue;
        found.text[count++] = *at;
        kept = *at == '0' ? kept : count;
    }
    found.text[kept] = '\0';
    return found;
}

/* Whether the stored float has all the digits of `number`. The server does not always print the
 * fewest, and what it prints must load again. */
static bool float_keeps(const char *number, double stored)
{
    string given = significant_digits(number), printed;

    snprintf(printed.text, sizeof printed.text, "%.*e", (int)strlen(given.text) - 1, stored);
    return strcmp(given.text, significant_digits(printed.text).text) == 0;
}

static bool is_shape(const char *declared)
{
    return is(declared, "point") || is(declared, "line") || is(declared, "lseg") ||
           is(declared, "box") || is(declared, "path") || is(declared, "polygon") ||
           is(declared, "circle");
}

/* For the elements of an array, a range or a shape. */
static const char *vet_number(const weir_db_column *column, weir_name text)
{
    string copy = string_of(text);
    const char *number = copy.text + strspn(copy.text, " +-");

    if (number[0] == '0' && strchr(".eE ", number[1]) == NULL)
        return "holds something that is not a plain number";
    if (column->scale != WEIR_DB_ANY_SCALE && strpbrk(number, "eE") != NULL)
        return "holds an exponent, which could hide decimals that would be rounded";
    if (is(column->declared, "real"))
        return float_keeps(number, strtof(number, NULL)) ? NULL : rounded;
    if (is(column->declared, "double") || is_shape(column->declared))
        return float_keeps(number, strtod(number, NULL)) ? NULL : rounded;
    return NULL;
}

/* The server would drop a date, and an offset unless the column keeps one. */
static const char *vet_time(const weir_db_column *column, weir_name text)
{
    string copy = string_of(text);
    const char *at = copy.text + strspn(copy.text, " T");
    size_t size = strspn(at, "0123456789:");
    bool has_colon = memchr(at, ':', size) != NULL;
    bool has_seconds = has_colon ? strchr(at, ':') != memrchr(at, ':', size) : size == CLOCK_DIGITS;

    if (!has_seconds && (!has_colon || at[size] == '.'))
        return "is not a time such as 15:04:05";
    at += strspn(at, "0123456789:.");
    at += strspn(at, " aApPmM");
    if (strstr(column->declared, " with ") != NULL)
        return NULL;
    at += strncasecmp(at, "UTC", strlen("UTC")) == 0 ? strlen("UTC") : 0;
    return at[strspn(at, "zZ+0: ")] == '\0' ? NULL : "would lose what follows the time";
}

/* For the elements of an array or a range. */
static const char *vet_moment(const weir_db_column *column, weir_name text)
{
    const char *declared = column->declared;
    weir_value moment;

    if (is_word(text, "infinity") || is_word(text, "-infinity") || is_word(text, "empty"))
        return NULL;
    if (!weir_value_read_iso_time(text.text, text.size, &moment))
        return "holds something that is not an ISO 8601 date or time";
    if (moment.type == WEIR_TIMESTAMP && starts_with(declared, "date"))
        return "would lose a time of day";
    bool keeps_offset = starts_with(declared, "tstz") || strstr(declared, " with ") != NULL;
    return (moment.flags & WEIR_ZONED) && moment.scale != 0 && !keeps_offset
               ? "would lose an offset"
               : NULL;
}

/* The declared type is followed by a sample, with the server's decimal mark. The other mark is
 * passed over wherever it stands, so 1,5 could become 15. */
static const char *vet_money(const weir_db_column *column, weir_name text)
{
    string copy = string_of(text);
    char grouping = strstr(column->declared, "0,5") != NULL ? '.' : ',';

    if (strpbrk(copy.text, digits) == NULL)
        return "has no digits, and would become zero";
    for (const char *at = copy.text; (at = strchr(at, grouping)) != NULL;) {
        size_t size = strspn(++at, digits);
        if (size != 0 && size != GROUP_DIGITS)
            return "has a decimal mark that the server would pass over";
    }
    return NULL;
}

static vetter *find_vetter(const char *declared)
{
    static const struct {
        const char *name;
        vetter *vet;
    } vetters[] = {{"\"char\"", vet_byte},
                   {"name", vet_name},
                   {"character", vet_spaces},
                   {"oid", vet_unsigned},
                   {"xid", vet_unsigned},
                   {"time", vet_time},
                   {"interval", postgres_vet_interval},
                   {"money", vet_money},
                   {"date", vet_moment},
                   {"timestamp", vet_moment},
                   {"daterange", vet_moment},
                   {"datemultirange", vet_moment},
                   {"tsrange", vet_moment},
                   {"tsmultirange", vet_moment},
                   {"tstzrange", vet_moment},
                   {"tstzmultirange", vet_moment},
                   {"smallint", vet_number},
                   {"integer", vet_number},
                   {"bigint", vet_number},
                   {"numeric", vet_number},
                   {"real", vet_number},
                   {"double", vet_number},
                   {"int4range", vet_number},
                   {"int8range", vet_number},
                   {"numrange", vet_number},
                   {"int4multirange", vet_number},
                   {"int8multirange", vet_number},
                   {"nummultirange", vet_number}};

    for (size_t i = 0; i < sizeof vetters / sizeof *vetters; i++) {
        if (is(declared, vetters[i].name))
            return vetters[i].vet;
    }
    return is_shape(declared) ? vet_number : NULL;
}

/* Takes the next element off an array or a range, without its quotes. */
static bool take_element(weir_name *rest, const char *brackets, weir_name *element)
{
    const char *at = rest->text, *end = at + rest->size;

    while (at < end && (*at == ' ' || strchr(brackets, *at) != NULL))
        at++;
    if (at == end)
        return false;

    bool quoted = *at == '"';
    const char *start = at += quoted;
    while (at < end && strchr(quoted ? "\"" : brackets, *at) == NULL)
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    *element = (weir_name){start, (size_t)(at - start)};
    if (!quoted)
        weir_text_trim(&element->text, &element->size);
    at += at < end;
    *rest = (weir_name){at, (size_t)(end - at)};
    return true;
}

static const char *vet_elements(const weir_db_column *column, weir_name text)
{
    vetter *vet = find_vetter(column->declared);
    bool is_range = strstr(column->declared, "range") != NULL || is_shape(column->declared);
    const char *complaint = NULL;
    weir_name element;

    /* An array may start with its bounds, as in [0:1]={a,b}. */
    if (!is_range && text.size > 0 && text.text[0] == '[')
        take_element(&text, "{", &element);
    while (complaint == NULL && take_element(&text, is_range ? "{}[]()<>,;\"\\" : "{},", &element))
        complaint = is_word(element, "NULL") ? NULL : vet(column, element);
    return complaint;
}

/* Also of the elements of an array. */
static int decimals_kept(const char *declared)
{
    const char *open = strchr(declared, '('), *comma = strchr(declared, ',');

    if (is(declared, "numeric") && comma != NULL)
        return (int)strtol(comma + 1, NULL, 10);
    if (is(declared, "interval") || is(declared, "time") || is(declared, "timestamp") ||
        (starts_with(declared, "ts") && find_vetter(declared) != NULL))
        return open == NULL ? MICROSECOND_DIGITS : (int)strtol(open + 1, NULL, 10);
    return is(declared, "money") && !strstr(declared, "0,5") ? CENT_DIGITS : WEIR_DB_ANY_SCALE;
}

/* Binary COPY checks no types, so a column gets one here only if it is exactly that. */
static void find_type(const char *declared, weir_db_column *column)
{
    static const struct {
        const char *name;
        weir_value_type type;
        uint32_t length;
    } types[] = {{"text", WEIR_TEXT, 0},       {"character", WEIR_TEXT, 0},
                 {"bpchar", WEIR_TEXT, 0},     {"smallint", WEIR_INTEGER, 2},
                 {"integer", WEIR_INTEGER, 4}, {"bigint", WEIR_INTEGER, 8},
                 {"real", WEIR_FLOAT, 4},      {"double precision", WEIR_FLOAT, 8},
                 {"numeric", WEIR_DECIMAL, 0}, {"boolean", WEIR_BOOLEAN, 0},
                 {"date", WEIR_DATE, 0},       {"timestamp", WEIR_TIMESTAMP, 0},
                 {"bytea", WEIR_BYTES, 0},     {"json", WEIR_JSON, 0},
                 {"jsonb", WEIR_JSON, 0},      {"name", WEIR_TEXT, POSTGRES_MAX_NAME}};
    const char *open = strchr(declared, '(');

    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (is(declared, types[i].name)) {
            column->type = types[i].type;
            column->length = types[i].length;
        }
    }
    if (column->type == WEIR_TEXT && open != NULL)
        column->length = (uint32_t)strtoul(open + 1, NULL, 10);
    if (column->type == WEIR_TIMESTAMP && strstr(declared, " with ") != NULL)
        column->traits = WEIR_DB_ZONED;
}

static bool has_empty(const char *declared)
{
    static const char *const names[] = {"citext", "\"char\"", "xml",      "bit varying",
                                        "ltree",  "hstore",   "tsvector", "tsquery"};
    const char *dot = strrchr(declared, '.');

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (is(dot == NULL ? declared : dot + 1, names[i]))
            return true;
    return false;
}

static bool takes_number(const weir_db_column *column, weir_name text)
{
    (void)column;
    return is_word(text, "NaN") || is_word(text, "Infinity") || is_word(text, "-Infinity");
}

/* Infinity, or a year before 1 or after 9999 as the server prints it. */
static bool takes_time(const weir_db_column *column, weir_name text)
{
    string copy = string_of(text), usual;
    size_t year = strspn(copy.text, digits), size = strlen(copy.text);
    bool is_bc = size > year + ERA_SIZE && strcmp(copy.text + size - ERA_SIZE, " BC") == 0;
    weir_value time;

    if (is_word(text, "infinity") || is_word(text, "-infinity"))
        return true;
    if (size != text.size || year < YEAR_DIGITS || (year == YEAR_DIGITS && !is_bc))
        return false;
    snprintf(usual.text, sizeof usual.text, "2000%.*s", (int)(size - year - (is_bc ? ERA_SIZE : 0)),
             copy.text + year);
    return weir_value_read_iso_time(usual.text, strlen(usual.text), &time) &&
           (time.type == WEIR_DATE || column->type == WEIR_TIMESTAMP) &&
           (time.scale == 0 || (column->traits & WEIR_DB_ZONED));
}

void postgres_classify(const char *declared, weir_db_column *column)
{
    vetter *vet = find_vetter(declared);

    column->scale = decimals_kept(declared);
    if (strchr(declared, '[') != NULL || strstr(declared, "range") != NULL || is_shape(declared)) {
        column->vet = vet == NULL ? NULL : vet_elements;
        return;
    }
    find_type(declared, column);
    if (column->type == WEIR_NULL || is(declared, "name"))
        column->vet = vet;
    if (column->type == WEIR_NULL && !is(declared, "bit"))
        column->traits = WEIR_DB_WORDS;
    if (has_empty(declared))
        column->traits |= WEIR_DB_HAS_EMPTY;
    if (is(declared, "jsonb"))
        column->traits = WEIR_DB_PARSED;
    if (starts_with(declared, "character("))
        column->vet = vet_padding;
    if (column->type == WEIR_DECIMAL)
        column->takes = takes_number;
    if (column->type == WEIR_DATE || column->type == WEIR_TIMESTAMP)
        column->takes = takes_time;
}
