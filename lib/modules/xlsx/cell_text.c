/* The escapes by which a cell holds characters that XML cannot. */
#include "cell.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { ESCAPE_SIZE = sizeof "_x0000_" - 1 };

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
    return to + utf8proc_encode_char((utf8proc_int32_t)character, (utf8proc_uint8_t *)to);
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
