#include "bytes.h"

#include <ctype.h>
#include <string.h>

enum { HEX_BITS = 4, BASE64_BITS = 6, BASE64_GROUP = 4 };

static int hex_worth(unsigned char digit)
{
    return !isxdigit(digit) ? -1 : digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

static int base64_worth(unsigned char digit)
{
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

/* Bits that are left over must be zeros, and fewer than a digit's. */
static bool read_digits(const char *text, size_t size, int (*worth_of)(unsigned char),
                        unsigned width, weir_buffer *out)
{
    unsigned bits = 0, count = 0;

    if (weir_buffer_reserve(out, size + 1) == NULL)
        return false;
    for (size_t i = 0; i < size; i++) {
        int worth = worth_of((unsigned char)text[i]);
        if (worth < 0)
            return false;
        bits = bits << width | (unsigned)worth;
        count += width;
        if (count >= 8) {
            count -= 8;
            out->data[out->size++] = (char)(bits >> count);
            bits &= (1U << count) - 1;
        }
    }
    return count < width && bits == 0;
}

bool weir__is_bytes_format(const char *format)
{
    return strcmp(format, "base64") == 0 || strcmp(format, "hex") == 0 ||
           strcmp(format, "text") == 0;
}

bool weir__bytes_read(const char *text, size_t size, const char *format, weir_buffer *out)
{
    size_t prefix = size >= 2 && text[0] == '\\' && text[1] == 'x' ? 2 : 0;

    if (format != NULL && strcmp(format, "text") == 0) {
        weir_buffer_append(out, text, size);
        return true;
    }
    if (format == NULL ? prefix > 0 : strcmp(format, "hex") == 0)
        return read_digits(text + prefix, size - prefix, hex_worth, HEX_BITS, out);
    if (size % BASE64_GROUP != 0)
        return false;
    for (int padding = 0; padding < 2 && size > 0 && text[size - 1] == '='; padding++)
        size--;
    return read_digits(text, size, base64_worth, BASE64_BITS, out);
}
