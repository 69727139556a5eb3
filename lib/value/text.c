/* Letter case and white space, by Unicode's rules. */
#include "character.h"

#include <string.h>
#include <weir/value.h>

enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2, DOTTED_CAPITAL_I = 0x130, LONGEST_FOLDING = 3 };

static void append_character(int32_t character, weir_buffer *out)
{
    char *room = weir_buffer_reserve(out, 4);

    if (room != NULL)
        out->size += (size_t)utf8proc_encode_char(character, (utf8proc_uint8_t *)room);
}

static size_t append_ascii(const char *text, size_t size, char first, weir_buffer *out)
{
    char *room = weir_buffer_reserve(out, size);

    if (room == NULL)
        return size;
    size_t count = swap_ascii_case(room, text, size, first);
    out->size += count;
    return count;
}

static bool has_case(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);

    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
           category == UTF8PROC_CATEGORY_LT;
}

/* utf8proc maps one letter to one, but folding first spells out those that need more: ß, ﬁ. */
static void append_upper(int32_t character, weir_buffer *out)
{
    int32_t letters[LONGEST_FOLDING];
    int boundary = 0;
    utf8proc_ssize_t count = utf8proc_category(character) == UTF8PROC_CATEGORY_LU
                                 ? 1
                                 : utf8proc_decompose_char(character, letters, LONGEST_FOLDING,
                                                           UTF8PROC_CASEFOLD, &boundary);

    if (count < 2 || count > LONGEST_FOLDING) {
        letters[0] = character;
        count = 1;
    }
    for (utf8proc_ssize_t i = 0; i < count; i++)
        append_character(utf8proc_toupper(letters[i]), out);
}

void weir_text_upper(const char *text, size_t size, weir_buffer *out)
{
    for (size_t at = append_ascii(text, size, 'a', out); at < size;) {
        int32_t character;
        size_t length = read_character(text + at, size - at, &character);

        if (character == NOT_UTF8)
            weir_buffer_append(out, text + at, length);
        else
            append_upper(character, out);
        at += length;
        at += append_ascii(text + at, size - at, 'a', out);
    }
}

/* Like read_character(), for the one that the text ends with. */
static size_t read_last_character(const char *text, size_t size, int32_t *character)
{
    size_t length = 1;

    while (length < size && length < 4 && (text[size - length] & 0xC0) == 0x80)
        length++;
    if (read_character(text + size - length, length, character) == length)
        return length;
    *character = NOT_UTF8;
    return 1;
}

/* Whether the character from `start` to `end` is the last of several letters. */
static bool ends_word(const char *text, size_t size, size_t start, size_t end)
{
    int32_t before = ' ', after = ' ';

    if (start > 0)
        read_last_character(text, start, &before);
    if (end < size)
        read_character(text + end, size - end, &after);
    return has_case(before) && !has_case(after);
}

void weir_text_lower(const char *text, size_t size, weir_buffer *out)
{
    for (size_t at = append_ascii(text, size, 'A', out); at < size;) {
        int32_t character;
        size_t length = read_character(text + at, size - at, &character);

        if (character == NOT_UTF8)
            weir_buffer_append(out, text + at, length);
        else if (character == DOTTED_CAPITAL_I)
            weir_buffer_append(out, "i\u0307", strlen("i\u0307"));
        else if (character == CAPITAL_SIGMA && ends_word(text, size, at, at + length))
            append_character(FINAL_SIGMA, out);
        else
            append_character(utf8proc_tolower(character), out);
        at += length;
        at += append_ascii(text + at, size - at, 'A', out);
    }
}

static bool is_white_space(int32_t character)
{
    enum { NEXT_LINE = 0x85 };

    if (character <= NEXT_LINE)
        return character == ' ' || (character >= '\t' && character <= '\r') ||
               character == NEXT_LINE;

    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
           category == UTF8PROC_CATEGORY_ZP;
}

void weir_text_trim(const char **text, size_t *size)
{
    int32_t character;

    while (*size > 0) {
        size_t length = read_character(*text, *size, &character);
        if (!is_white_space(character))
            break;
        *text += length;
        *size -= length;
    }
    while (*size > 0) {
        size_t length = read_last_character(*text, *size, &character);
        if (!is_white_space(character))
            break;
        *size -= length;
    }
}

size_t weir_text_width(const char *text, size_t size)
{
    size_t width = 0;

    for (size_t at = 0; at < size;) {
        int32_t character;
        at += read_character(text + at, size - at, &character);
        width += character == NOT_UTF8 ? 1 : (size_t)utf8proc_charwidth(character);
    }
    return width;
}
