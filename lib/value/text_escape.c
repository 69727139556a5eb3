/* Text in quotes, for JSON and for messages. */
#include "character.h"

#include <string.h>
#include <weir/value.h>

enum { QUOTED_CHARACTERS = 48 };

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
}

/* is_plain() for eight bytes at once. Subtracting sets the top bit of a byte that was too small. */
static bool are_plain(uint64_t bytes)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t marked = bytes | (bytes - each * ' ') | ((bytes ^ each * '"') - each) |
                      ((bytes ^ each * '\\') - each);

    return (marked & each * 0x80) == 0;
}

static inline bool copy_word(char *to, const char *from)
{
    uint64_t bytes;

    memcpy(&bytes, from, sizeof bytes);
    memcpy(to, &bytes, sizeof bytes);
    return are_plain(bytes);
}

/* Copies the leading bytes that need no escape, and counts them. May write up to `size` bytes. */
static inline size_t copy_plain(char *to, const char *from, size_t size)
{
    size_t at = 0;

    while (size - at >= 8 && copy_word(to + at, from + at))
        at += 8;
    if (size >= 8 && size - at < 8 && copy_word(to + size - 8, from + size - 8))
        return size;
    for (; at < size && is_plain((unsigned char)from[at]); at++)
        to[at] = from[at];
    return at;
}

static void append_escape(int32_t character, weir_buffer *out)
{
    static const char letters[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                   ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};

    if (character < (int32_t)sizeof letters && letters[character] != '\0')
        weir_buffer_append(out, (const char[]){'\\', letters[character]}, 2);
    else
        weir_buffer_printf(out, "\\u%04x", (unsigned)character);
}

/* Appends one character that is not plain, and returns its length. */
static size_t append_special(const char *text, size_t size, weir_buffer *out)
{
    int32_t character;
    size_t length = read_character(text, size, &character);

    if (character == NOT_UTF8)
        weir_buffer_append(out, "\uFFFD", strlen("\uFFFD"));
    else if (character < 0x80)
        append_escape(character, out);
    else
        weir_buffer_append(out, text, length);
    return length;
}

void weir_text_to_json(const char *text, size_t size, weir_buffer *out)
{
    char *room = weir_buffer_reserve(out, size + 2);

    if (room == NULL)
        return;
    *room++ = '"';
    for (;;) {
        size_t plain = copy_plain(room, text, size);
        room[plain] = '"';
        out->size = (size_t)(room - out->data) + plain + (plain == size);
        if (plain == size)
            return;

        size_t taken = plain + append_special(text + plain, size - plain, out);
        text += taken;
        size -= taken;
        room = weir_buffer_reserve(out, size + 1);
        if (room == NULL)
            return;
    }
}

/* What a terminal would act on, or not show. */
static bool is_hidden(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);

    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

void weir_text_quote(const char *text, size_t size, weir_buffer *out)
{
    size_t at = 0;

    weir_buffer_append(out, "\"", 1);
    for (int shown = 0; at < size && shown < QUOTED_CHARACTERS; shown++) {
        int32_t character;
        size_t length = read_character(text + at, size - at, &character);

        if (character == NOT_UTF8)
            weir_buffer_printf(out, "\\x%02x", (unsigned char)text[at]);
        else if (character == '"' || character == '\\' || is_hidden(character))
            append_escape(character, out);
        else
            weir_buffer_append(out, text + at, length);
        at += length;
    }
    weir_buffer_printf(out, "%s\"", at < size ? "..." : "");
}
