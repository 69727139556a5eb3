/* What a number format says of the cells that have it. */
#include "cell.h"

#include <ctype.h>
#include <string.h>

enum { MOST_PADDING = 32 };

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
