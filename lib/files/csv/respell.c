#include "respell.h"

#include <stdlib.h>
#include <string.h>

static bool is_signed_number(const char *text, size_t size)
{
    for (size_t i = 1; i < size; i++) {
        if ((text[i] < '0' || text[i] > '9') && text[i] != '.' && text[i] != ',')
            return false;
    }
    return text[0] == '-' || text[0] == '+';
}

/* Spreadsheets may trim a cell first, and in East Asia they take the signs' wide forms too. */
static bool could_run(const char *text, size_t size)
{
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};

    weir_text_trim(&text, &size);
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        if (size >= strlen(starts[i]) && memcmp(text, starts[i], strlen(starts[i])) == 0)
            return !is_signed_number(text, size);
    }
    return false;
}

static char *put_hexadecimal(char *out, const weir_value *bytes)
{
    static const char digits[] = "0123456789abcdef";

    *out++ = '\\';
    *out++ = 'x';
    for (size_t i = 0; i < bytes->size; i++) {
        *out++ = digits[(unsigned char)bytes->text[i] >> 4];
        *out++ = digits[bytes->text[i] & 0xF];
    }
    return out;
}

weir_value *weir__csv_respell(const weir_value *values, size_t count, bool for_spreadsheet)
{
    size_t room = 1;

    for (const weir_value *value = values; value < values + count; value++) {
        if (value->type == WEIR_BYTES || value->type == WEIR_TEXT)
            room += 2 * (size_t)value->size + 2;
    }
    weir_value *copy = malloc(count * sizeof *copy + room);
    if (copy == NULL)
        return NULL;

    char *out = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        const weir_value *value = &values[i];
        const char *start = out;
        if (value->type == WEIR_BYTES) {
            out = put_hexadecimal(out, value);
        } else if (for_spreadsheet && value->type == WEIR_TEXT &&
                   could_run(value->text, value->size)) {
            *out++ = '\'';
            out = mempcpy(out, value->text, value->size);
        }
        copy[i] = out > start ? weir_value_text(start, (size_t)(out - start)) : *value;
    }
    return copy;
}
