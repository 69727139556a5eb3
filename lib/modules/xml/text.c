#include "text.h"

#include <libxml/parserInternals.h>
#include <libxml/xmlstring.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

void xml_put(weir_buffer *out, const char *markup)
{
    weir_buffer_append(out, markup, strlen(markup));
}

/* A parser turns a bare carriage return into a line feed, and in attributes any of them into a
 * space. */
static const char *reference_for(unsigned char byte, bool in_attribute)
{
    switch (byte) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '\r':
        return "&#13;";
    case '"':
        return in_attribute ? "&quot;" : NULL;
    case '\n':
        return in_attribute ? "&#10;" : NULL;
    case '\t':
        return in_attribute ? "&#9;" : NULL;
    default:
        return NULL;
    }
}

/* libxml2's own escapers allocate for each value, stop at a NUL, and let through the characters
 * that no parser will take. */
int xml_append_text(const char *text, size_t size, bool in_attribute, weir_buffer *out)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t copied = 0;

    for (size_t i = 0; i < size; i++) {
        unsigned char byte = bytes[i];
        if (byte == 0xEF && size - i > 2 && bytes[i + 1] == 0xBF && bytes[i + 2] >= 0xBE)
            return 0xFFFE + (bytes[i + 2] & 1);
        if (byte > '>')
            continue;
        if (byte < ' ' && !IS_BLANK_CH(byte))
            return byte;

        const char *reference = reference_for(byte, in_attribute);
        if (reference != NULL) {
            weir_buffer_append(out, text + copied, i - copied);
            weir_buffer_append(out, reference, strlen(reference));
            copied = i + 1;
        }
    }
    if (copied < size)
        weir_buffer_append(out, text + copied, size - copied);
    return -1;
}

/* How many digits the escape at `text` has, or 0 if there is none. */
static size_t escape_digits(const char *text)
{
    size_t digits =
        text[0] == '_' && text[1] == 'x' ? strspn(text + 2, "0123456789ABCDEFabcdef") : 0;

    return digits == 4 || digits == 8 ? digits : 0;
}

static bool fits_in_name(unsigned character, bool first)
{
    if (IS_LETTER(character) || character == '_')
        return true;
    return !first && (IS_DIGIT(character) || IS_COMBINING(character) || IS_EXTENDER(character) ||
                      character == '-' || character == '.');
}

void xml_append_name(const char *name, size_t size, weir_buffer *out)
{
    size_t copied = 0;

    if (size == 0)
        weir_buffer_printf(out, "_x0000_");
    for (size_t at = 0; at < size;) {
        int length = 1, character = (unsigned char)name[at];
        if (character >= 0x80) {
            length = size - at < 4 ? (int)(size - at) : 4;
            character = xmlGetUTF8Char(BAD_CAST name + at, &length);
        }
        if (character < 0) {
            character = 0xFFFD;
            length = 1;
        }
        if (!fits_in_name((unsigned)character, at == 0) || escape_digits(name + at) > 0) {
            weir_buffer_append(out, name + copied, at - copied);
            weir_buffer_printf(out, "_x%0*X_", character > 0xFFFF ? 8 : 4, (unsigned)character);
            copied = at + (size_t)length;
        }
        at += (size_t)length;
    }
    weir_buffer_append(out, name + copied, size - copied);
}

void xml_append_column_name(const char *name, weir_buffer *out)
{
    while (*name != '\0') {
        size_t digits = escape_digits(name);
        unsigned long character = digits > 0 ? strtoul(name + 2, NULL, 16) : 0;
        if (digits == 0 || name[2 + digits] != '_' || character > 0x10FFFF ||
            (character >= 0xD800 && character <= 0xDFFF)) {
            weir_buffer_append(out, name++, 1);
            continue;
        }
        utf8proc_uint8_t bytes[4];
        if (character != 0)
            weir_buffer_append(out, bytes, (size_t)utf8proc_encode_char((int32_t)character, bytes));
        name += digits + 3;
    }
}

bool xml_is_blank(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!IS_BLANK_CH(text[i]))
            return false;
    return true;
}
