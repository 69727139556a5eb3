/* Stepping through text that should be UTF-8 but may not be. */
#ifndef WEIR_VALUE_CHARACTER_H
#define WEIR_VALUE_CHARACTER_H

#include <stddef.h>
#include <utf8proc.h>

enum { NOT_UTF8 = -1 };

/* Returns the length of the character that `size` > 0 bytes begin with; a bad byte counts as one
 * character, NOT_UTF8. */
static inline size_t read_character(const char *text, size_t size, int32_t *character)
{
    if ((unsigned char)*text < 0x80) {
        *character = (unsigned char)*text;
        return 1;
    }

    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, character);
    if (length < 0)
        *character = NOT_UTF8;
    return length < 0 ? 1 : (size_t)length;
}

/* Copies the leading ASCII with the case of the 26 letters from `first` swapped, and counts it. */
static inline size_t swap_ascii_case(char *to, const char *text, size_t size, char first)
{
    size_t at = 0;

    for (; at < size && (unsigned char)text[at] < 0x80; at++)
        to[at] = (char)(text[at] ^ ((unsigned char)(text[at] - first) < 26 ? 0x20 : 0));
    return at;
}

#endif
